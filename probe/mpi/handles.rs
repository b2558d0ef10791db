//! Communicators and datatypes. Each is described once. MPI is never asked about one that has been freed.

use std::sync::{LazyLock, Mutex};

use crate::abi::{Abi, Extents, Object};
use crate::arguments::{Arguments, read};
use crate::calls::{Kind, Role};
use crate::log::{Log, text};
use crate::record;
use crate::system::{Map, locked};

#[derive(Clone, Copy)]
pub struct Comm {
    pub rank: i64,
    pub size: usize,
    /// Of an intercommunicator.
    pub remote_size: Option<usize>,
}

/// A freed handle stays as `None`, until MPI hands it out again.
#[derive(Default)]
struct Known {
    comms: Map<usize, Option<Comm>>,
    types: Map<usize, Option<Extents>>,
    /// MPI has handed out datatypes unseen, so a freed handle may be in use again.
    has_disclosed: bool,
}

static KNOWN: LazyLock<Mutex<Known>> = LazyLock::new(Mutex::default);

/// Runs of ranks, each as its first, its step and its length.
pub fn runs(ranks: &[i32]) -> Vec<i64> {
    let mut runs: Vec<[i64; 3]> = Vec::new();
    for rank in ranks.iter().map(|&rank| i64::from(rank.max(-1))) {
        match runs.last_mut() {
            Some([first, step, length @ 1]) => (*step, *length) = (rank - *first, 2),
            Some([first, step, length]) if *first + *step * *length == rank => *length += 1,
            _ => runs.push([rank, 0, 1]),
        }
    }
    runs.concat()
}

#[cold]
fn describe_comm(abi: &Abi, handle: usize, log: &mut Log) -> Option<Comm> {
    abi.is_plausible(Object::Comm, handle).then_some(())?;
    let [local, remote] = abi.sides(handle);
    record!(log, Members, abi.code(Object::Comm, handle), local.len(); [runs(&local), runs(&remote)].concat());
    let remote_size = Some(remote.len()).filter(|&size| size > 0);
    Some(Comm { rank: abi.rank_and_size(handle).0.into(), size: local.len(), remote_size })
}

pub fn comm(abi: &Abi, handle: usize, log: &mut Log) -> Option<Comm> {
    *locked(&KNOWN).comms.entry(handle).or_insert_with(|| describe_comm(abi, handle, log))
}

pub fn new_comm(arguments: &Arguments, log: &mut Log) {
    let (abi, handle) = (arguments.abi, arguments.handle_at(Role::NewComm, 0));
    // Until its request completes, nothing may be asked about a duplicate.
    let described = if arguments.has(Role::NewRequest) {
        record!(log, Duplicate, abi.code(Object::Comm, handle), arguments.code(Object::Comm, Role::Comm));
        comm(abi, arguments.handle(Role::Comm), log)
    } else {
        describe_comm(abi, handle, log)
    };
    locked(&KNOWN).comms.insert(handle, described);
}

#[cold]
fn describe_type(abi: &Abi, handle: usize, is_committed: bool, log: &mut Log) -> Option<Extents> {
    abi.is_plausible(Object::Type, handle).then_some(())?;
    let extents @ Extents { size, extent, true_start, true_extent } = abi.extents(handle);
    let name = text(&abi.type_name(handle));
    record!(log, Type, abi.code(Object::Type, handle), is_committed, size, extent, true_start, true_extent; name);
    Some(extents)
}

pub fn datatype(abi: &Abi, handle: usize, log: &mut Log) -> Option<Extents> {
    *locked(&KNOWN).types.entry(handle).or_insert_with(|| describe_type(abi, handle, true, log))
}

/// Describes a datatype if it is new, and gives its code.
fn part(abi: &Abi, handle: usize, log: &mut Log) -> i64 {
    datatype(abi, handle, log);
    abi.code(Object::Type, handle)
}

pub fn new_type(arguments: &Arguments, log: &mut Log) {
    let (abi, kind, handle) = (arguments.abi, arguments.call.kind, arguments.handle_at(Role::NewType, 0));
    let described = describe_type(abi, handle, kind == Kind::Copy, log);
    locked(&KNOWN).types.insert(handle, described);
    let new = abi.code(Object::Type, handle);
    let old = if arguments.has(Role::Type) { part(abi, arguments.handle(Role::Type), log) } else { 0 };
    let or_one = |role| if arguments.has(role) { arguments.count(role) } else { 1 };
    match kind {
        Kind::Strided | Kind::Copy => {
            let in_bytes = arguments.has(Role::ByteStride);
            let stride = if in_bytes { arguments.word(Role::ByteStride) as i64 } else { arguments.count(Role::Stride) };
            record!(log, Strided, new, old, or_one(Role::Count), or_one(Role::EachCount), stride, in_bytes);
        }
        Kind::Listed => {
            let in_bytes = arguments.has(Role::ByteDisplacements);
            let block = |at| {
                [
                    if arguments.has(Role::Counts) {
                        arguments.count_at(Role::Counts, at)
                    } else {
                        or_one(Role::EachCount)
                    },
                    read::<i64>(arguments.word(Role::ByteDisplacements), at)
                        + arguments.count_at(Role::Displacements, at),
                    if arguments.has(Role::Types) { part(abi, arguments.handle_at(Role::Types, at), log) } else { old },
                ]
            };
            let blocks: Vec<i64> = (0..arguments.count(Role::Count) as usize).flat_map(block).collect();
            record!(log, Listed, new, in_bytes; blocks);
        }
        Kind::Subarray => {
            let dimension = |at| [Role::Sizes, Role::Counts, Role::Starts].map(|role| arguments.count_at(role, at));
            let dimensions: Vec<i64> = (0..arguments.int(Role::Length) as usize).flat_map(dimension).collect();
            record!(log, Subarray, new, old, abi.is_fortran_order(arguments.int(Role::Order)); dimensions);
        }
        _ => {}
    }
}

pub fn change(arguments: &Arguments, log: &mut Log) {
    let mut known = locked(&KNOWN);
    match arguments.call.kind {
        Kind::FreeComm => {
            known.comms.insert(arguments.handle_at(Role::CommAt, 0), None);
            record!(log, FreeComm, arguments.code_at(Object::Comm, Role::CommAt, 0));
        }
        Kind::Commit => record!(log, Commit, arguments.code_at(Object::Type, Role::TypeAt, 0)),
        Kind::FreeType => {
            let handle = arguments.handle_at(Role::TypeAt, 0);
            _ = if known.has_disclosed { known.types.remove(&handle) } else { known.types.insert(handle, None) };
            record!(log, FreeType, arguments.abi.code(Object::Type, handle));
        }
        _ => {
            known.has_disclosed = true;
            known.types.retain(|_, extents| extents.is_some());
        }
    }
}
