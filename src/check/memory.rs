//! Who has touched which bytes of a rank's memory, and the races among them.
//!
//! Accesses are kept by kind: one line, on one strand, in one mode. Within a kind, a later access to a byte ends no
//! earlier than the one before it, so it takes that one's place. That bounds the history by the memory touched.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashMap;

use super::clock::{Clock, Completion, Strand};
use super::findings::At;
use super::locks::exclude_each_other;
use super::replay::{Now, Replay};
use super::rules::Rule;
use crate::import::recording::codes::{Flavour, Lock, Reduction, Touch};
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
    /// Those that the rank has now.
    pub windows: Vec<WindowId>,
    /// Of plain accesses, and of transfers.
    histories: [Vec<History>; 2],
    index: HashMap<Kind, usize>,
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
    /// Some bytes of `range` whose access has not ended by `clock`.
    fn unfinished(&self, range: &Range<i64>, clock: &Clock) -> Option<Range<i64>> {
        (self.hull.start < range.end && range.start < self.hull.end && !range.is_empty()).then_some(())?;
        let mut pieces = self.pieces.range(..range.end).rev().take_while(|(_, (end, _))| *end > range.start);
        let (&start, &(end, _)) = pieces.find(|(_, (_, completion))| !completion.precedes(clock))?;
        Some(start.max(range.start)..end.min(range.end))
    }

    fn add(&mut self, Range { mut start, mut end }: Range<i64>, completion: &Completion) {
        self.hull = self.hull.start.min(start)..self.hull.end.max(end);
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
    /// All that went through the window is over.
    pub fn forget(&mut self, window: WindowId) {
        self.windows.retain(|&own| own != window);
        let (has_windows, is_its) = (!self.windows.is_empty(), |kind: &Kind| {
            kind.guard.is_some_and(|(of, _)| of == window) || kind.channel.is_some_and(|(of, _)| of == window)
        });
        self.histories
            .iter_mut()
            .for_each(|histories| histories.retain(|history| has_windows && !is_its(&history.kind)));
        let positions = self.histories.iter().flat_map(|histories| histories.iter().enumerate());
        self.index = positions.map(|(position, history)| (history.kind.clone(), position)).collect();
    }

    fn history(&mut self, kind: Kind) -> &mut History {
        let histories = &mut self.histories[usize::from(kind.channel.is_some())];
        let position = *self.index.entry(kind).or_insert_with_key(|kind| {
            let hull = Range { start: i64::MAX, end: i64::MIN };
            histories.push(History { kind: kind.clone(), pieces: BTreeMap::new(), hull, latest: None });
            histories.len() - 1
        });
        &mut histories[position]
    }
}

impl Replay<'_> {
    /// Takes an access to the memory of `owner`, which begins now.
    pub fn access(
        &mut self,
        owner: Rank,
        kind: Kind,
        ranges: &[Range<i64>],
        completion: &Completion,
        is_requested: bool,
    ) {
        if !self.knows_order {
            return;
        }
        let (memory, clock) = (self.memories.entry(owner).or_default(), self.order.clock(kind.strand));
        // Races between two plain accesses are not MPI's business.
        let rivals = memory.histories[usize::from(kind.channel.is_none())..].iter().flatten();
        let race = |history: &History| {
            let cause = history
                .kind
                .conflict(&kind)
                .filter(|_| !history.latest.as_ref().is_some_and(|latest| latest.precedes(clock)))?;
            let bytes = ranges.iter().find_map(|range| history.unfinished(range, clock))?;
            Some((history.kind.at, history.kind.strand, cause, bytes))
        };
        let races: Vec<_> = rivals.filter_map(race).collect();

        let (at, strand, history) = (kind.at, kind.strand, memory.history(kind));
        ranges.iter().filter(|range| !range.is_empty()).for_each(|range| history.add(range.clone(), completion));
        history.latest = (!is_requested).then(|| completion.clone());
        for (other, other_strand, cause, bytes) in races {
            let window = self.live_windows(owner).find(|(_, member)| member.overlaps(&bytes));
            let base = window.map(|(_, member)| member.window.base);
            // Sections that one thread runs in turn use the same stack, as those on two threads would not.
            if base.is_none() && strand != other_strand && self.order.share_thread(strand, other_strand) {
                continue;
            }
            self.findings.add(Rule::Race, &[other, at], || {
                let place = match base {
                    Some(0) => format!("at {:#x} in rank {owner}'s window", bytes.start),
                    Some(base) => format!(
                        "on bytes {} to {} of rank {owner}'s window",
                        bytes.start.max(base) - base,
                        bytes.end - 1 - base
                    ),
                    None => "on a local buffer".into(),
                };
                format!("{{0}} races with {{1}} {place}{cause}")
            });
        }
    }

    /// Loads, stores and frees, which end as they begin.
    pub fn touch(&mut self, now: Now, touch: Touch, ranges: &[Range<i64>]) {
        let rank = now.at.rank;
        if self.live_windows(rank).next().is_none() {
            return;
        }
        let touched = self.live_windows(rank).filter(|(_, member)| ranges.iter().any(|range| member.overlaps(range)));
        let touched: Vec<_> = touched
            .map(|(id, member)| {
                (id, member.made, member.window.flavour, member.state.lock_on(rank).map(|held| held.lock))
            })
            .collect();
        for &(window, made, flavour, _) in &touched {
            match touch {
                Touch::Store => self.epochs(window, rank).into_iter().for_each(|state| state.stored = Some(now.at)),
                // Attached memory may go once nobody uses it any more.
                Touch::Free if flavour != Flavour::Dynamic => {
                    if let Some(member) = self.member_mut(window, rank) {
                        member.given_up.extend(ranges.iter().map(|range| (range.clone(), now.at)));
                    }
                    self.findings.add(Rule::FreedMemory, &[now.at, made], || {
                        "{0} gives up memory that the window of {1} still exposes".into()
                    });
                }
                _ => {}
            }
        }
        let guard = touched.iter().find_map(|&(window, .., lock)| Some((window, lock?)));
        let mode = if touch == Touch::Load { Mode::Read } else { Mode::Write };
        let completion = Completion::at(self.order.stamp(now.strand));
        self.access(
            rank,
            Kind { at: now.at, strand: now.strand, mode, guard, channel: None },
            ranges,
            &completion,
            false,
        );
    }

    /// A send reads its buffer at least when it begins, and a receive has written it when it ends.
    pub fn touch_message(&mut self, now: Now, touch: Touch, address: i64, bytes: u64) {
        if address != 0 {
            self.touch(now, touch, std::slice::from_ref(&(address..address.saturating_add_unsigned(bytes))));
        }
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
        let history = memory.history(kind);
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
