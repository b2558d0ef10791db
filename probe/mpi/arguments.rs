//! The arguments of one call, by the role that they play.

use crate::abi::{Abi, Object};
use crate::calls::{Call, Role};
use crate::system::MAX_ARGUMENTS;

pub struct Arguments {
    pub abi: &'static Abi,
    pub call: &'static Call,
    /// The variant that ends in `_c`, whose counts have 64 bits.
    pub is_wide: bool,
    pub words: [usize; MAX_ARGUMENTS],
}

/// Element `index` of the program's array, or 0 if there is no array.
pub fn read<T: Default>(array: usize, index: usize) -> T {
    // SAFETY: only what MPI itself reads or has written is read, so a bad pointer would crash the call anyway.
    if array == 0 { T::default() } else { unsafe { (array as *const T).add(index).read_unaligned() } }
}

impl Arguments {
    fn position(&self, role: Role) -> Option<usize> {
        usize::from(self.call.positions[role as usize]).checked_sub(1)
    }

    pub fn has(&self, role: Role) -> bool {
        self.position(role).is_some()
    }

    /// A pointer or an address-sized number. 0 if the call has no such argument.
    pub fn word(&self, role: Role) -> usize {
        self.position(role).map_or(0, |position| self.words[position])
    }

    pub fn replace(&mut self, role: Role, word: usize) {
        self.position(role).into_iter().for_each(|position| self.words[position] = word);
    }

    /// The first of two roles that the call has.
    pub fn either(&self, first: Role, second: Role) -> Role {
        if self.has(first) { first } else { second }
    }

    pub fn int(&self, role: Role) -> i32 {
        self.word(role) as i32
    }

    pub fn rank(&self, role: Role) -> i64 {
        self.abi.rank(self.int(role))
    }

    pub fn count(&self, role: Role) -> i64 {
        if self.is_wide { self.word(role) as i64 } else { self.int(role).into() }
    }

    pub fn count_at(&self, role: Role, index: usize) -> i64 {
        if self.is_wide { read(self.word(role), index) } else { read::<i32>(self.word(role), index).into() }
    }

    pub fn handle(&self, role: Role) -> usize {
        self.abi.handle(self.word(role))
    }

    pub fn handle_at(&self, role: Role, index: usize) -> usize {
        if self.abi.is_open_mpi { read(self.word(role), index) } else { read::<u32>(self.word(role), index) as usize }
    }

    pub fn code(&self, object: Object, role: Role) -> i64 {
        self.abi.code(object, self.handle(role))
    }

    /// Of the handle that the argument points to.
    pub fn code_at(&self, object: Object, role: Role, index: usize) -> i64 {
        self.abi.code(object, self.handle_at(role, index))
    }
}
