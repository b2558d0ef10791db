//! Who has touched which bytes of a rank's memory.
//!
//! Accesses are kept by kind: one line, on one strand, in one mode. Within a kind, a later access to a byte ends no
//! earlier than the one before it, so it takes that one's place. That bounds the history by the memory touched.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashMap;

use super::clock::{Clock, Completion, Strand};
use super::findings::At;
use super::intervals::Intervals;
use super::locks::exclude_each_other;
use crate::import::recording::codes::{Lock, Reduction};
use crate::import::recording::datatypes::Basic;
use crate::import::recording::events::{Rank, WindowId};

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Mode {
    Read,
    Write,
    /// Compare-and-swap has no reduction. `phase` is where its elements begin, modulo their size.
    Atomic {
        reduction: Option<Reduction>,
        basic: Arc<Basic>,
        phase: i64,
    },
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Kind {
    pub at: At,
    pub strand: Strand,
    pub mode: Mode,
    /// The lock that it holds on the rank whose memory this is.
    pub guard: Option<(WindowId, Lock)>,
    /// Of a transfer: its window and its target.
    pub channel: Option<(WindowId, Rank)>,
}

struct History {
    kind: Kind,
    /// By start: the end, and when the access there ended. They do not overlap.
    pieces: BTreeMap<i64, (i64, Completion)>,
    hull: Range<i64>,
    /// All pieces have ended by then. Requests may end in any order, and so have none.
    latest: Option<Completion>,
}

#[derive(Default)]
pub struct Memory {
    histories: Vec<History>,
    index: HashMap<Kind, usize>,
    /// Of the histories, by whether they are of transfers and whether they write.
    hulls: [[Intervals; 2]; 2],
    /// The histories of what went through each window, or was under a lock on it.
    of_windows: HashMap<WindowId, Vec<usize>>,
    /// By a kind without its channel, the history that was begun last.
    recent: HashMap<Kind, usize>,
}

/// An earlier access that a new one races with.
pub struct Rival {
    pub at: At,
    pub strand: Strand,
    /// The end of a sentence.
    pub cause: &'static str,
    pub bytes: Range<i64>,
}

/// A look at each of so many is quicker than a search by address.
const FEW_HISTORIES: usize = 16;
const NOWHERE: Range<i64> = Range { start: i64::MAX, end: i64::MIN };

/// From the first of their bytes to the last.
fn hull_of(ranges: &[Range<i64>]) -> Range<i64> {
    let filled = ranges.iter().filter(|range| !range.is_empty());
    filled.fold(NOWHERE, |hull, range| hull.start.min(range.start)..hull.end.max(range.end))
}

impl Mode {
    fn writes(&self) -> bool {
        !matches!(self, Self::Read | Self::Atomic { reduction: Some(Reduction::NoOp), .. })
    }
}

impl Kind {
    /// Why the two must be ordered, as the end of a sentence. `None` if they need not be.
    fn conflict(&self, other: &Self) -> Option<&'static str> {
        if let (Some((window, lock)), Some((other_window, other_lock))) = (self.guard, other.guard)
            && (window == other_window && self.at.rank != other.at.rank && exclude_each_other(lock, other_lock))
        {
            return None;
        }
        match (&self.mode, &other.mode) {
            (first, second) if !first.writes() && !second.writes() => None,
            (Mode::Atomic { basic, .. }, Mode::Atomic { basic: other, .. }) if basic != other => {
                Some(", as different types")
            }
            (Mode::Atomic { phase, .. }, Mode::Atomic { phase: other, .. }) if phase != other => {
                Some(", with elements out of line")
            }
            (first @ Mode::Atomic { reduction, .. }, second @ Mode::Atomic { reduction: another, .. }) => {
                // MPI keeps the order of one origin's accumulates.
                let is_safe =
                    reduction == another || !first.writes() || !second.writes() || self.at.rank == other.at.rank;
                (!is_safe).then_some(", with different operations")
            }
            _ => Some(""),
        }
    }
}

impl History {
    fn is_over(&self, clock: &Clock) -> bool {
        self.latest.as_ref().is_some_and(|latest| latest.precedes(clock))
    }

    /// Some bytes of `range` whose access has not ended by `clock`.
    fn unfinished(&self, range: &Range<i64>, clock: &Clock) -> Option<Range<i64>> {
        (self.hull.start < range.end && range.start < self.hull.end && !range.is_empty()).then_some(())?;
        let mut pieces = self.pieces.range(..range.end).rev().take_while(|(_, (end, _))| *end > range.start);
        let (&start, &(end, _)) = pieces.find(|(_, (_, completion))| !completion.precedes(clock))?;
        Some(start.max(range.start)..end.min(range.end))
    }

    fn add(&mut self, Range { mut start, mut end }: Range<i64>, completion: &Completion) {
        let mut below = end;
        while let Some((&first, (last, old))) =
            self.pieces.range_mut(..=below).next_back().filter(|(_, (last, _))| *last >= start)
        {
            if first <= start && end <= *last && (old.is(completion) || (first, *last) == (start, end)) {
                *old = completion.clone();
                return;
            } else if old.is(completion) {
                (start, end) = (start.min(first), end.max(*last));
                self.pieces.remove(&first);
            } else if first < end && *last > start {
                let tail = (*last > end).then(|| (end, (*last, old.clone())));
                *last = start;
                if first >= start {
                    self.pieces.remove(&first);
                }
                self.pieces.extend(tail);
            }
            if first <= start {
                break;
            }
            below = first - 1;
        }
        self.pieces.insert(start, (end, completion.clone()));
    }
}

impl Memory {
    /// The accesses that one of this kind must come after, and does not by `clock`.
    pub fn rivals(&self, kind: &Kind, ranges: &[Range<i64>], clock: &Clock) -> Vec<Rival> {
        let rival = |position: usize| {
            let history = &self.histories[position];
            // Races between two plain accesses are not MPI's business.
            history.kind.channel.or(kind.channel)?;
            let cause = history.kind.conflict(kind).filter(|_| !history.is_over(clock))?;
            let bytes = ranges.iter().find_map(|range| history.unfinished(range, clock))?;
            let Kind { at, strand, channel, .. } = history.kind;
            Some(((channel.is_some(), position), Rival { at, strand, cause, bytes }))
        };
        let mut rivals: Vec<_> = if self.histories.len() <= FEW_HISTORIES {
            (0..self.histories.len()).filter_map(rival).collect()
        } else {
            let hulls = self.hulls[usize::from(kind.channel.is_none())..].iter();
            let (hulls, hull) = (hulls.flat_map(|hulls| &hulls[usize::from(!kind.mode.writes())..]), hull_of(ranges));
            hulls.flat_map(|hulls| hulls.overlapping(hull.clone())).filter_map(rival).collect()
        };
        rivals.sort_unstable_by_key(|(order, _)| *order);
        rivals.into_iter().map(|(_, rival)| rival).collect()
    }

    /// `clock` is that of the access's beginning.
    pub fn add(
        &mut self,
        kind: Kind,
        ranges: &[Range<i64>],
        completion: &Completion,
        is_requested: bool,
        clock: &Clock,
    ) {
        let position = self.position(&kind);
        // A buffer that serves one window after another needs only its last history.
        if kind.channel.is_some()
            && self.histories[position].pieces.is_empty()
            && let Some(before) = self.recent.insert(Kind { channel: None, ..kind }, position)
            && let old = &self.histories[before]
            && before != position
            && old.is_over(clock)
            && ranges.iter().any(|range| range.start <= old.hull.start && old.hull.end <= range.end)
        {
            self.clear(before);
        }
        let history = &mut self.histories[position];
        let mut hull = history.hull.clone();
        for range in ranges.iter().filter(|range| !range.is_empty()) {
            history.add(range.clone(), completion);
            hull = hull.start.min(range.start)..hull.end.max(range.end);
        }
        history.latest = (!is_requested).then(|| completion.clone());
        self.set_hull(position, hull);
    }

    /// All that went through the window is over.
    pub fn forget(&mut self, window: WindowId) {
        self.of_windows.remove(&window).into_iter().flatten().for_each(|position| self.clear(position));
    }

    fn clear(&mut self, position: usize) {
        self.histories[position].pieces.clear();
        self.set_hull(position, NOWHERE);
    }

    fn set_hull(&mut self, position: usize, hull: Range<i64>) {
        let History { kind, hull: old, .. } = &mut self.histories[position];
        if hull != *old {
            let hulls = &mut self.hulls[usize::from(kind.channel.is_some())][usize::from(kind.mode.writes())];
            hulls.remove(old, position);
            hulls.insert(&hull, position);
            *old = hull;
        }
    }

    fn position(&mut self, kind: &Kind) -> usize {
        self.index.get(kind).copied().unwrap_or_else(|| {
            let fresh = self.histories.len();
            self.index.insert(kind.clone(), fresh);
            self.histories.push(History { kind: kind.clone(), pieces: BTreeMap::new(), hull: NOWHERE, latest: None });
            let window = kind.channel.map(|(window, _)| window).or(kind.guard.map(|(window, _)| window));
            window.into_iter().for_each(|window| self.of_windows.entry(window).or_default().push(fresh));
            fresh
        })
    }
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(2027), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn each_byte_keeps_its_latest(accesses in proptest::collection::vec((0..30i64, 1..10i64, 0..3usize), 1..30)) {
        let kind = Kind { at: At { rank: 0, path: 0 }, strand: 0, mode: Mode::Read, guard: None, channel: None };
        let (completions, mut memory, mut bytes) = (<[Completion; 3]>::default(), Memory::default(), [None; 40]);
        let position = memory.position(&kind);
        let history = &mut memory.histories[position];
        for (start, length, which) in accesses {
            history.add(start..start + length, &completions[which]);
            bytes[start as usize..][..length as usize].fill(Some(which));
        }
        let mut kept = [None; 40];
        for (&start, (end, completion)) in &history.pieces {
            assert!(start < *end && kept[start as usize..*end as usize].iter().all(Option::is_none));
            kept[start as usize..*end as usize].fill(completions.iter().position(|known| known.is(completion)));
        }
        assert_eq!(kept, bytes);
    }
}
