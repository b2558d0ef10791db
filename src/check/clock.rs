//! Vector clocks. A strand is a thread, or an OpenMP section that another thread might have run.

use std::cell::RefCell;
use std::rc::Rc;

pub type Strand = usize;

/// For each strand, how much of it is known to have happened.
#[derive(Clone, Default)]
pub struct Clock(Vec<u32>);

/// A moment of one strand.
#[derive(Clone, Copy)]
pub struct Stamp {
    strand: Strand,
    tick: u32,
}

impl Clock {
    pub fn stamp(&self, strand: Strand) -> Stamp {
        Stamp { strand, tick: self.0.get(strand).copied().unwrap_or(0) }
    }

    pub fn follows(&self, stamp: Stamp) -> bool {
        self.stamp(stamp.strand).tick >= stamp.tick
    }

    pub fn covers(&self, other: &Self) -> bool {
        (0..other.0.len()).all(|strand| self.follows(other.stamp(strand)))
    }

    pub fn tick(&mut self, strand: Strand) {
        self.0.resize(self.0.len().max(strand + 1), 0);
        self.0[strand] += 1;
    }

    pub fn join(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own = (*own).max(*other));
    }
}

/// When some accesses ended, as far as the replay has come. Several threads may each complete the same transfer.
#[derive(Clone, Default)]
pub struct Completion(Rc<RefCell<Vec<Stamp>>>);

impl Completion {
    pub fn at(stamp: Stamp) -> Self {
        Self(RefCell::new(vec![stamp]).into())
    }

    pub fn complete(&self, clock: &Clock, strand: Strand) {
        if !self.precedes(clock) {
            self.0.borrow_mut().push(clock.stamp(strand));
        }
    }

    pub fn precedes(&self, clock: &Clock) -> bool {
        self.0.borrow().iter().any(|&stamp| clock.follows(stamp))
    }

    pub fn is_open(&self) -> bool {
        self.0.borrow().is_empty()
    }

    pub fn is(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}
