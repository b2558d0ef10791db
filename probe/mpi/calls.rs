//! The calls that are recorded, each with the roles of its arguments, and their wrappers.
//!
//! Both `MPI_` and `PMPI_` names are wrapped. Fortran's three bindings end in one or the other, with C's arguments.

use std::ffi::c_int;

use crate::codes::{Flavour, Flow, Movement, Synchronisation};
use crate::intercept::{intercept, pause};
use crate::system::Function;

macro_rules! roles {
    ($($role:ident)*) => {
        /// `A` to `I` are not looked at. `Each...` counts hold for each member, and `...At` points to a handle.
        #[derive(Clone, Copy)]
        pub enum Role { $($role),* }
        const ROLES: usize = [$(Role::$role),*].len();
    };
}

roles! {
    A B C D E F G H I
    Buffer Count EachCount Counts Type Types InBuffer InCount InEachCount InCounts InType InTypes Compare Operation
    Comm CommAt NewComm Peer Tag Source InTag Root Group Info
    Length Requests Request NewRequest Status Statuses Flag Index Indices Done
    Window WindowAt NewWindow Base NewBase Size Unit Displacement TargetCount TargetType LockType Assertion
    TypeAt NewType Stride ByteStride Displacements ByteDisplacements Sizes Starts Order
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Only its time and its stack are recorded.
    Plain,
    Init,
    Finalize,
    Message,
    /// Returns only once the receive has been posted.
    SynchronousMessage,
    Peek,
    Start,
    Completion,
    FreeRequest,
    Collective(Flow),
    Read,
    Write,
    FreeComm,
    Strided,
    Listed,
    Subarray,
    Copy,
    Commit,
    FreeType,
    /// Hands out datatypes that the probe has not seen being made.
    Disclosure,
    Window(Flavour),
    Attach,
    FreeMemory,
    Transfer(Movement),
    Synchronise(Synchronisation),
}

pub struct Call {
    pub name: &'static str,
    pub kind: Kind,
    pub is_persistent: bool,
    /// By role, from 1.
    pub positions: [u8; ROLES],
}

impl Call {
    const fn new(name: &'static str, kind: Kind, roles: &[Role]) -> Self {
        let (mut positions, mut position) = ([0; ROLES], 0);
        while position < roles.len() {
            positions[roles[position] as usize] = position as u8 + 1;
            position += 1;
        }
        Self { name, kind, positions, is_persistent: matches!(name.as_bytes(), [.., b'_', b'i', b'n', b'i', b't']) }
    }
}

macro_rules! wrapper {
    ($symbol:expr, $is_wide:expr, ($($role:ident)*)) => {
        const _: () = {
            #[allow(non_snake_case)]
            #[unsafe(export_name = $symbol)]
            unsafe extern "C-unwind" fn wrapper($($role: usize),*) -> c_int {
                static REAL: Function = Function::named(concat!($symbol, "\0"));
                // SAFETY: these are the program's own arguments to this function.
                unsafe { intercept(&CALL, &REAL, $is_wide, &[$($role),*]) }
            }
        };
    };
}

/// Names before `+` also have a variant for large counts.
macro_rules! calls {
    ($($kind:expr => $roles:tt $($name:ident)* $(+ $($plain:ident)*)?;)*) => {$(
        $(calls!(@one $name, $kind, $roles, "" false "_c" true);)*
        $($(calls!(@one $plain, $kind, $roles, "" false);)*)?
    )*};
    (@one $name:ident, $kind:expr, $roles:tt, $($suffix:literal $is_wide:literal)*) => {
        const _: () = {
            static CALL: Call = Call::new(concat!("MPI_", stringify!($name)), $kind, calls!(@roles $roles));
            $(
                wrapper!(concat!("MPI_", stringify!($name), $suffix), $is_wide, $roles);
                wrapper!(concat!("PMPI_", stringify!($name), $suffix), $is_wide, $roles);
            )*
        };
    };
    (@roles ($($role:ident)*)) => { &[$(Role::$role),*] };
}

/// The blocking, the immediate and the persistent form.
macro_rules! collectives {
    ($($flow:ident => ($($role:ident)*) $blocking:ident $immediate:ident $persistent:ident;)*) => {$(
        calls! {
            Kind::Collective(Flow::$flow) => ($($role)*) $blocking;
            Kind::Collective(Flow::$flow) => ($($role)* NewRequest) $immediate;
            Kind::Collective(Flow::$flow) => ($($role)* Info NewRequest) $persistent;
        }
    )*};
}

collectives! {
    All => (Comm) Barrier Ibarrier Barrier_init;
    All => (Buffer InBuffer Count Type A Comm) Allreduce Iallreduce Allreduce_init;
    All => (Buffer Count Type InBuffer InEachCount InType Comm) Allgather Iallgather Allgather_init;
    All => (Buffer Count Type InBuffer InCounts A InType Comm) Allgatherv Iallgatherv Allgatherv_init;
    All => (Buffer EachCount Type InBuffer InEachCount InType Comm) Alltoall Ialltoall Alltoall_init;
    All => (Buffer Counts A Type InBuffer InCounts B InType Comm) Alltoallv Ialltoallv Alltoallv_init;
    All => (Buffer Counts A Types InBuffer InCounts B InTypes Comm) Alltoallw Ialltoallw Alltoallw_init;
    All => (Buffer InBuffer Counts Type A Comm) Reduce_scatter Ireduce_scatter Reduce_scatter_init;
    All => (Buffer InBuffer EachCount Type A Comm) Reduce_scatter_block Ireduce_scatter_block Reduce_scatter_block_init;
    FromRoot => (Buffer Count Type Root Comm) Bcast Ibcast Bcast_init;
    FromRoot => (Buffer EachCount Type InBuffer InCount InType Root Comm) Scatter Iscatter Scatter_init;
    FromRoot => (Buffer Counts A Type InBuffer InCount InType Root Comm) Scatterv Iscatterv Scatterv_init;
    ToRoot => (Buffer InBuffer Count Type A Root Comm) Reduce Ireduce Reduce_init;
    ToRoot => (Buffer Count Type InBuffer InEachCount InType Root Comm) Gather Igather Gather_init;
    ToRoot => (Buffer Count Type InBuffer InCounts A InType Root Comm) Gatherv Igatherv Gatherv_init;
    Prefix => (Buffer InBuffer Count Type A Comm) Scan Iscan Scan_init;
    Prefix => (Buffer InBuffer Count Type A Comm) Exscan Iexscan Exscan_init;
    Loose => (A B C D E F Comm) Neighbor_allgather Ineighbor_allgather Neighbor_allgather_init;
    Loose => (A B C D E F G Comm) Neighbor_allgatherv Ineighbor_allgatherv Neighbor_allgatherv_init;
    Loose => (A B C D E F Comm) Neighbor_alltoall Ineighbor_alltoall Neighbor_alltoall_init;
    Loose => (A B C D E F G H Comm) Neighbor_alltoallv Ineighbor_alltoallv Neighbor_alltoallv_init;
    Loose => (A B C D E F G H Comm) Neighbor_alltoallw Ineighbor_alltoallw Neighbor_alltoallw_init;
}

const MAKES_COMM: Kind = Kind::Collective(Flow::Loose);

calls! {
    Kind::Init => (A B) + Init;
    Kind::Init => (A B C D) + Init_thread;
    Kind::Finalize => () + Finalize;
    Kind::Plain => (A B) + Abort;

    Kind::Message => (Buffer Count Type Peer Tag Comm) Send Bsend Rsend;
    Kind::Message => (Buffer Count Type Peer Tag Comm NewRequest) Isend Ibsend Irsend Send_init Bsend_init Rsend_init;
    Kind::SynchronousMessage => (Buffer Count Type Peer Tag Comm) Ssend;
    Kind::SynchronousMessage => (Buffer Count Type Peer Tag Comm NewRequest) Issend Ssend_init;
    Kind::Message => (InBuffer InCount InType Source InTag Comm Status) Recv;
    Kind::Message => (InBuffer InCount InType Source InTag Comm NewRequest) Irecv Recv_init;
    Kind::Message => (Buffer Count Type Peer Tag InBuffer InCount InType Source InTag Comm Status) Sendrecv;
    Kind::Message => (Buffer Count Type Peer Tag InBuffer InCount InType Source InTag Comm NewRequest) Isendrecv;
    Kind::Message => (Buffer Count Type Peer Tag Source InTag Comm Status) Sendrecv_replace;
    Kind::Message => (Buffer Count Type Peer Tag Source InTag Comm NewRequest) Isendrecv_replace;
    Kind::Message => (Source InTag Comm A Status) + Mprobe;
    Kind::Message => (Source InTag Comm Flag A Status) + Improbe;
    Kind::Plain => (A B C D E) Mrecv Imrecv;
    Kind::Peek => (Source InTag Comm A) + Probe;
    Kind::Peek => (Source InTag Comm Flag A) + Iprobe;

    Kind::Start => (Requests) + Start;
    Kind::Start => (Length Requests) + Startall;
    Kind::Completion => (Requests Status) + Wait;
    Kind::Completion => (Length Requests Statuses) + Waitall;
    Kind::Completion => (Length Requests Index Status) + Waitany;
    Kind::Completion => (Length Requests Done Indices Statuses) + Waitsome;
    Kind::Completion => (Requests Flag Status) + Test;
    Kind::Completion => (Length Requests Flag Statuses) + Testall;
    Kind::Completion => (Length Requests Index Flag Status) + Testany;
    Kind::Completion => (Length Requests Flag Indices Statuses) + Testsome;
    Kind::Completion => (Request Flag Status) + Request_get_status;
    Kind::FreeRequest => (Requests) + Request_free;
    Kind::Plain => (A) + Cancel;

    MAKES_COMM => (Comm NewComm) + Comm_dup;
    MAKES_COMM => (Comm NewComm NewRequest) + Comm_idup;
    MAKES_COMM => (Comm A NewComm NewRequest) + Comm_idup_with_info;
    MAKES_COMM => (Comm A NewComm) + Comm_dup_with_info Comm_create Cart_sub Intercomm_merge;
    MAKES_COMM => (Comm A B NewComm) + Comm_split;
    MAKES_COMM => (Comm A B C NewComm) + Comm_split_type;
    MAKES_COMM => (Comm A B C D NewComm) + Cart_create Graph_create Intercomm_create;
    MAKES_COMM => (Comm A B C D E F G NewComm) + Dist_graph_create;
    MAKES_COMM => (Comm A B C D E F G H NewComm) + Dist_graph_create_adjacent;
    Kind::Plain => (A B C NewComm) + Comm_create_group;
    Kind::Plain => (A B C D NewComm) + Comm_accept Comm_connect Comm_create_from_group;
    Kind::Plain => (A B C D E F NewComm G) + Comm_spawn;
    Kind::Plain => (A B C D E F G NewComm I) + Comm_spawn_multiple;
    Kind::FreeComm => (CommAt) + Comm_free Comm_disconnect;

    Kind::Strided => (EachCount Type NewType) Type_contiguous;
    Kind::Strided => (Count EachCount Stride Type NewType) Type_vector;
    Kind::Strided => (Count EachCount ByteStride Type NewType) Type_create_hvector + Type_hvector;
    Kind::Strided => (Type A B NewType) Type_create_resized;
    Kind::Listed => (Count Counts Displacements Type NewType) Type_indexed;
    Kind::Listed => (Count Counts ByteDisplacements Type NewType) Type_create_hindexed + Type_hindexed;
    Kind::Listed => (Count EachCount Displacements Type NewType) Type_create_indexed_block;
    Kind::Listed => (Count EachCount ByteDisplacements Type NewType) Type_create_hindexed_block;
    Kind::Listed => (Count Counts ByteDisplacements Types NewType) Type_create_struct + Type_struct;
    Kind::Subarray => (Length Sizes Counts Starts Order Type NewType) Type_create_subarray;
    Kind::Plain => (A B C D E F G H I NewType) Type_create_darray;
    Kind::Copy => (Type NewType) + Type_dup;
    Kind::Commit => (TypeAt) + Type_commit;
    Kind::FreeType => (TypeAt) + Type_free;
    Kind::Disclosure => (A B C D E F G H I) Type_get_contents;
    Kind::Disclosure => (A B C D E) + File_get_view;

    Kind::Window(Flavour::Create) => (Base Size Unit Info Comm NewWindow) Win_create;
    Kind::Window(Flavour::Allocate) => (Size Unit Info Comm NewBase NewWindow) Win_allocate;
    Kind::Window(Flavour::Shared) => (Size Unit Info Comm NewBase NewWindow) Win_allocate_shared;
    Kind::Window(Flavour::Dynamic) => (Info Comm NewWindow) + Win_create_dynamic;
    Kind::Attach => (Window Base Size) + Win_attach;
    Kind::Attach => (Window Base) + Win_detach;
    Kind::FreeMemory => (Base) + Free_mem;

    Kind::Transfer(Movement::Put) => (Buffer Count Type Peer Displacement TargetCount TargetType Window) Put;
    Kind::Transfer(Movement::Put) =>
        (Buffer Count Type Peer Displacement TargetCount TargetType Window NewRequest) Rput;
    Kind::Transfer(Movement::Get) => (InBuffer InCount InType Peer Displacement TargetCount TargetType Window) Get;
    Kind::Transfer(Movement::Get) =>
        (InBuffer InCount InType Peer Displacement TargetCount TargetType Window NewRequest) Rget;
    Kind::Transfer(Movement::Accumulate) =>
        (Buffer Count Type Peer Displacement TargetCount TargetType Operation Window) Accumulate;
    Kind::Transfer(Movement::Accumulate) =>
        (Buffer Count Type Peer Displacement TargetCount TargetType Operation Window NewRequest) Raccumulate;
    Kind::Transfer(Movement::GetAccumulate) =>
        (Buffer Count Type InBuffer InCount InType Peer Displacement TargetCount TargetType Operation Window)
        Get_accumulate;
    Kind::Transfer(Movement::GetAccumulate) =>
        (Buffer Count Type InBuffer InCount InType Peer Displacement TargetCount TargetType Operation Window NewRequest)
        Rget_accumulate;
    Kind::Transfer(Movement::GetAccumulate) => (Buffer InBuffer Type Peer Displacement Operation Window) + Fetch_and_op;
    Kind::Transfer(Movement::CompareAndSwap) =>
        (Buffer Compare InBuffer Type Peer Displacement Window) + Compare_and_swap;

    Kind::Synchronise(Synchronisation::Fence) => (Assertion Window) + Win_fence;
    Kind::Synchronise(Synchronisation::Post) => (Group Assertion Window) + Win_post;
    Kind::Synchronise(Synchronisation::Start) => (Group Assertion Window) + Win_start;
    Kind::Synchronise(Synchronisation::Complete) => (Window) + Win_complete;
    Kind::Synchronise(Synchronisation::Wait) => (Window) + Win_wait;
    Kind::Synchronise(Synchronisation::Wait) => (Window Flag) + Win_test;
    Kind::Synchronise(Synchronisation::Lock) => (LockType Peer Assertion Window) + Win_lock;
    Kind::Synchronise(Synchronisation::Unlock) => (Peer Window) + Win_unlock;
    Kind::Synchronise(Synchronisation::LockAll) => (Assertion Window) + Win_lock_all;
    Kind::Synchronise(Synchronisation::UnlockAll) => (Window) + Win_unlock_all;
    Kind::Synchronise(Synchronisation::Flush) => (Peer Window) + Win_flush;
    Kind::Synchronise(Synchronisation::FlushAll) => (Window) + Win_flush_all;
    Kind::Synchronise(Synchronisation::FlushLocal) => (Peer Window) + Win_flush_local;
    Kind::Synchronise(Synchronisation::FlushLocalAll) => (Window) + Win_flush_local_all;
    Kind::Synchronise(Synchronisation::Sync) => (Window) + Win_sync;
    Kind::Synchronise(Synchronisation::Free) => (WindowAt) + Win_free;

    Kind::Collective(Flow::Loose) => (Comm A B C D) + File_open;
    Kind::Plain => (A) + File_close File_sync;
    Kind::Plain => (A B) + File_delete File_set_size File_preallocate;
    Kind::Plain => (A B C) + File_seek File_seek_shared File_read_all_end File_read_at_all_end File_read_ordered_end
        File_write_all_end File_write_at_all_end File_write_ordered_end;
    Kind::Plain => (A B C D E F) + File_set_view;
    Kind::Read => (A B Count Type) File_read_all_begin File_read_ordered_begin;
    Kind::Read => (A B C Count Type) File_read_at_all_begin;
    Kind::Read => (A B Count Type C)
        File_read File_read_all File_read_shared File_read_ordered File_iread File_iread_all File_iread_shared;
    Kind::Read => (A B C Count Type D) File_read_at File_read_at_all File_iread_at File_iread_at_all;
    Kind::Write => (A B Count Type) File_write_all_begin File_write_ordered_begin;
    Kind::Write => (A B C Count Type) File_write_at_all_begin;
    Kind::Write => (A B Count Type C)
        File_write File_write_all File_write_shared File_write_ordered File_iwrite File_iwrite_all File_iwrite_shared;
    Kind::Write => (A B C Count Type D) File_write_at File_write_at_all File_iwrite_at File_iwrite_at_all;
}

/// A sleeping thread is not sampled, so these are recorded as calls.
macro_rules! pauses {
    ($($name:ident($($argument:ident)*))*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C-unwind" fn $name($($argument: usize),*) -> c_int {
            static REAL: Function = Function::named(concat!(stringify!($name), "\0"));
            // SAFETY: these are the program's own arguments to this function.
            pause(stringify!($name), &|| unsafe { REAL.call(&[$($argument),*]) })
        }
    )*};
}

pauses!(sleep(seconds) usleep(microseconds) nanosleep(time rest) clock_nanosleep(clock flags time rest));
