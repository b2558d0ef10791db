//! What differs between Open MPI and the MPIs that follow MPICH, and the questions that the probe asks of them.

use std::ffi::CString;

use crate::codes::{ANY, Lock, NO_RANK, OWN_ROOT, Reduction, mode};
use crate::system::{Function, first_symbol, next_symbol};

#[derive(Clone, Copy)]
pub enum Object {
    Comm,
    Group,
    Type,
    Window,
    Request,
    Info,
}

pub struct Abi {
    pub is_open_mpi: bool,
    pub world: usize,
    /// `MPI_COMM_SELF`.
    pub alone: usize,
    /// By `Object`.
    nulls: [usize; 6],
    /// By `Reduction`.
    reductions: Vec<usize>,
}

/// Room for an `MPI_Status` of either kind.
pub type Status = [i32; 6];

/// Calls MPI past the wrappers. The handles must be valid; `&raw mut` arguments take the answers.
macro_rules! ask {
    ($name:literal $(, $argument:expr)*) => {{
        static FUNCTION: Function = Function::named(concat!("PMPI_", $name, "\0"));
        // SAFETY: each use follows the function's prototype.
        unsafe { FUNCTION.call(&[$($argument as usize),*]) }
    }};
}

#[derive(Clone, Copy)]
pub struct Extents {
    pub size: i64,
    pub extent: i64,
    pub true_start: i64,
    pub true_extent: i64,
}

impl Abi {
    /// `None` for an MPI of a third kind.
    pub fn detect() -> Option<Self> {
        let global = |name: String| first_symbol(&CString::new(format!("ompi_{name}")).ok()?);
        if let Some(world) = global("mpi_comm_world".into()) {
            let nulls = ["mpi_comm", "mpi_group", "mpi_datatype", "mpi_win", "request", "mpi_info"];
            let nulls = nulls.map(|name| global(format!("{name}_null")).unwrap_or(0));
            let reductions = "max min sum prod land band lor bor lxor bxor minloc maxloc replace no_op".split(' ');
            let reductions = reductions.map(|name| global(format!("mpi_op_{name}")).unwrap_or(0)).collect();
            return Some(Self { is_open_mpi: true, world, alone: global("mpi_comm_self".into())?, nulls, reductions });
        }
        // MPICH's `mpi.h` makes `MPI_DUP_FN` this function, so every library with its ABI has it.
        next_symbol(c"MPIR_Dup_fn").map(|_| Self {
            is_open_mpi: false,
            world: 0x4400_0000,
            alone: 0x4400_0001,
            nulls: [0x0400_0000, 0x0800_0000, 0x0c00_0000, 0x2000_0000, 0x2c00_0000, 0x1c00_0000],
            reductions: (0x5800_0001..=0x5800_000e).collect(),
        })
    }

    fn either<T>(&self, open_mpi: T, mpich: T) -> T {
        if self.is_open_mpi { open_mpi } else { mpich }
    }

    /// MPICH's handles are `int`s, and leave the upper half of a word undefined.
    pub fn handle(&self, word: usize) -> usize {
        self.either(word, word as u32 as usize)
    }

    /// A handle as it is recorded: the null handle is 0.
    pub fn code(&self, object: Object, handle: usize) -> i64 {
        handle.wrapping_sub(self.nulls[object as usize]) as i64
    }

    /// Whether it could be a handle of that kind, and is not the null handle.
    pub fn is_plausible(&self, object: Object, handle: usize) -> bool {
        const KIND: usize = 0x3c00_0000;
        let null = self.nulls[object as usize];
        handle != null && self.either(handle >= 4096, handle & KIND == null && handle >> 30 != 0)
    }

    pub fn rank(&self, rank: i32) -> i64 {
        let special = self.either([-2, -1, -4], [-1, -2, -3]).into_iter().zip([NO_RANK, ANY, OWN_ROOT]);
        special.into_iter().find(|&(number, _)| number == rank).map_or(rank.into(), |(_, code)| code)
    }

    pub fn in_place(&self) -> usize {
        self.either(1, usize::MAX)
    }

    pub fn ignored_status(&self) -> usize {
        self.either(0, 1)
    }

    pub fn status_words(&self) -> usize {
        self.either(6, 5)
    }

    /// Source, tag and bytes. The bytes are -1 if the request was cancelled.
    pub fn status(&self, words: &[i32]) -> [i64; 3] {
        let wide = |low: i32, high: i32| i64::from(low as u32) | i64::from(high) << 32;
        let (source, tag, is_cancelled, bytes) = match *words {
            [source, tag, _, cancelled, low, high] => (source, tag, cancelled != 0, wide(low, high)),
            [low, high, source, tag, _] => (source, tag, high & 1 != 0, wide(low, high >> 1)),
            _ => return [NO_RANK, 0, 0],
        };
        [self.rank(source), tag.into(), if is_cancelled { -1 } else { bytes }]
    }

    pub fn assertion(&self, bits: i32) -> i64 {
        let own = self.either([1, 2, 4, 8, 16], [1024, 8192, 4096, 2048, 16384]);
        let codes = [mode::NO_CHECK, mode::NO_PRECEDE, mode::NO_PUT, mode::NO_STORE, mode::NO_SUCCEED];
        let known: i64 = own.iter().zip(codes).filter(|&(bit, _)| bits & bit != 0).map(|(_, code)| code).sum();
        known | if bits & !own.iter().sum::<i32>() == 0 { 0 } else { mode::UNDEFINED }
    }

    pub fn lock(&self, kind: i32) -> Option<Lock> {
        Lock::from_code(i64::from(kind) - self.either(0, 233))
    }

    pub fn reduction(&self, handle: usize) -> i64 {
        self.reductions.iter().position(|&known| known == handle).map_or(Reduction::Other as i64, |at| at as i64 + 1)
    }

    pub fn is_fortran_order(&self, order: i32) -> bool {
        order == self.either(1, 57)
    }

    pub fn rank_and_size(&self, comm: usize) -> (i32, i32) {
        let (mut rank, mut size) = (0, 0);
        ask!("Comm_rank", comm, &raw mut rank);
        ask!("Comm_size", comm, &raw mut size);
        (rank, size)
    }

    /// The world ranks of a group's members. Those of another job are negative.
    pub fn members(&self, group: usize) -> Vec<i32> {
        let (mut size, mut world) = (0i32, 0usize);
        ask!("Group_size", group, &raw mut size);
        let ranks: Vec<i32> = (0..size).collect();
        let mut members = ranks.clone();
        if size > 0 {
            ask!("Comm_group", self.world, &raw mut world);
            ask!("Group_translate_ranks", group, size, ranks.as_ptr(), world, members.as_mut_ptr());
            ask!("Group_free", &raw mut world);
        }
        members
    }

    /// The local members, and the remote ones of an intercommunicator.
    pub fn sides(&self, comm: usize) -> [Vec<i32>; 2] {
        let (mut is_inter, mut groups) = (0i32, [0usize; 2]);
        ask!("Comm_test_inter", comm, &raw mut is_inter);
        ask!("Comm_group", comm, &raw mut groups[0]);
        if is_inter != 0 {
            ask!("Comm_remote_group", comm, &raw mut groups[1]);
        }
        groups.map(|mut group| {
            if group == 0 {
                return Vec::new();
            }
            let members = self.members(group);
            ask!("Group_free", &raw mut group);
            members
        })
    }

    pub fn extents(&self, datatype: usize) -> Extents {
        let (mut size, mut start, mut extent, mut true_start, mut true_extent) = (0i64, 0i64, 0i64, 0i64, 0i64);
        ask!("Type_size_x", datatype, &raw mut size);
        ask!("Type_get_extent_x", datatype, &raw mut start, &raw mut extent);
        ask!("Type_get_true_extent_x", datatype, &raw mut true_start, &raw mut true_extent);
        Extents { size, extent, true_start, true_extent }
    }

    pub fn type_name(&self, datatype: usize) -> Vec<u8> {
        let (mut name, mut length) = (vec![0u8; 1024], 0i32);
        ask!("Type_get_name", datatype, name.as_mut_ptr(), &raw mut length);
        name.truncate(length as usize);
        name
    }
}
