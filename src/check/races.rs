//! Judges each access to memory against those before it.

use std::ops::Range;

use super::clock::Completion;
use super::memory::{Kind, Mode, Rival};
use super::replay::{Now, Replay};
use super::rules::Rule;
use crate::import::recording::codes::{Flavour, Touch};
use crate::import::recording::events::Rank;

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
        let (at, strand, rivals) = (kind.at, kind.strand, memory.rivals(&kind, ranges, clock));
        memory.add(kind, ranges, completion, is_requested, clock);
        for Rival { at: other, strand: other_strand, cause, bytes } in rivals {
            let window = self.windows_at(owner, bytes.clone()).next();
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
        if !self.has_windows(rank) {
            return;
        }
        let mut touched: Vec<_> = ranges.iter().flat_map(|range| self.windows_at(rank, range.clone())).collect();
        touched.sort_unstable_by_key(|(_, member)| member.number);
        touched.dedup_by_key(|(id, _)| *id);
        let touched: Vec<_> = touched
            .into_iter()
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
