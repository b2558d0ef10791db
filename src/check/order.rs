//! The clock of each strand, and the order among the threads of a rank.

use hashbrown::HashMap;

use super::clock::{Clock, Stamp, Strand};
use crate::import::recording::events::Rank;

pub struct Order {
    /// A run without windows has no races, and its clocks stay empty.
    is_needed: bool,
    clocks: Vec<Clock>,
    /// By rank, thread and section.
    strands: HashMap<(Rank, u32, Option<u32>), Strand>,
    /// For each strand, its thread's own.
    threads: Vec<Strand>,
    /// By a thread's own strand: the sections that it has run in the present construct.
    sections: HashMap<Strand, Vec<Strand>>,
    /// What has been released under each of a rank's keys.
    keys: HashMap<(Rank, i64), Clock>,
}

impl Order {
    pub fn new(is_needed: bool) -> Self {
        let (clocks, strands, threads, sections, keys) = Default::default();
        Self { is_needed, clocks, strands, threads, sections, keys }
    }

    fn named(&mut self, rank: Rank, thread: u32, section: Option<u32>) -> Strand {
        let fresh = self.clocks.len();
        let strand = *self.strands.entry((rank, thread, section)).or_insert(fresh);
        if strand == fresh {
            self.clocks.push(Clock::default());
            self.threads.push(self.strands[&(rank, thread, None)]);
            self.tick(strand);
        }
        strand
    }

    /// The one that the thread is running.
    pub fn strand(&mut self, rank: Rank, thread: u32) -> Strand {
        let own = self.named(rank, thread, None);
        self.sections.get(&own).and_then(|sections| sections.last().copied()).unwrap_or(own)
    }

    pub fn share_thread(&self, first: Strand, second: Strand) -> bool {
        self.threads[first] == self.threads[second]
    }

    pub fn clock(&self, strand: Strand) -> &Clock {
        &self.clocks[strand]
    }

    pub fn stamp(&self, strand: Strand) -> Stamp {
        self.clocks[strand].stamp(strand)
    }

    fn tick(&mut self, strand: Strand) {
        if self.is_needed {
            self.clocks[strand].tick(strand);
        }
    }

    /// What the strand has done so far comes before whoever acquires the result.
    pub fn release(&mut self, strand: Strand) -> Clock {
        let clock = self.clocks[strand].clone();
        self.tick(strand);
        clock
    }

    pub fn acquire(&mut self, strand: Strand, clock: &Clock) {
        self.clocks[strand].join(clock);
    }

    pub fn release_key(&mut self, strand: Strand, rank: Rank, key: i64) {
        self.keys.entry((rank, key)).or_default().join(&self.clocks[strand]);
        self.tick(strand);
    }

    pub fn acquire_key(&mut self, strand: Strand, rank: Rank, key: i64) {
        self.keys.get(&(rank, key)).into_iter().for_each(|clock| self.clocks[strand].join(clock));
    }

    /// Each section follows what came before the construct, and what comes after follows them all.
    pub fn go_to_section(&mut self, rank: Rank, thread: u32, section: Option<u32>) {
        let own = self.named(rank, thread, None);
        if section.is_some() {
            let (strand, before) = (self.named(rank, thread, section), self.release(own));
            self.acquire(strand, &before);
            self.sections.entry(own).or_default().push(strand);
        } else {
            for strand in self.sections.remove(&own).unwrap_or_default() {
                let done = self.release(strand);
                self.acquire(own, &done);
            }
        }
    }
}
