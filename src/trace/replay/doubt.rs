//! How much of a run lies in calls of which a replay does not know for sure what they wait for.

use std::collections::BTreeSet;

use rayon::prelude::*;

use crate::model::{Class, NodeId};
use crate::text::{listed, percent};
use crate::trace::polling::PollingLoop;
use crate::trace::{Call, Manner, Span, Time, Trace, Track};

/// A smaller share of a thread's time does not put a replay in doubt.
const NEGLIGIBLE: f64 = 0.01;

/// Shares of the time, each on the thread that has the most.
pub struct Doubt {
    /// In calls that have no known partner, and in polling that is mixed with work or finds nothing.
    pub unfollowed: f64,
    /// In calls whose partners are inferred from their times.
    pub inferred: f64,
    pub warnings: Vec<String>,
}

impl Trace {
    /// Whether it records enough of who waits for whom.
    pub fn can_be_replayed(&self) -> bool {
        self.gaps.is_empty() && self.tracks.iter().any(|track| !track.calls.is_empty()) || self.is_nearly_all_matched()
    }

    /// Whether its threads spend next to no time in communication that has no known partner.
    pub fn is_nearly_all_matched(&self) -> bool {
        self.tracks.iter().enumerate().all(|(index, track)| {
            let is_followed = self.followed_steps(index);
            let unknown =
                track.steps().filter(|&step| self.communicates(track.node(step)) && !is_followed[step as usize]);
            let time: Time = unknown.map(|step| track.span_of_step(step).length()).sum();
            time as f64 <= NEGLIGIBLE * self.span.length() as f64
        })
    }

    fn communicates(&self, node: NodeId) -> bool {
        (Class::MpiPointToPoint..=Class::MpiSynchronisation).contains(&self.classes[node.index()])
    }

    /// By step, whether it enters a call with known partners, or lies in a polling loop that has them.
    fn followed_steps(&self, index: usize) -> Vec<bool> {
        let (track, dependencies) = (&self.tracks[index], self.dependencies());
        let mut is_followed = vec![false; track.times.len()];
        dependencies.each(self, index, |it| {
            [it.call, it.started].iter().for_each(|call| is_followed[call.enter as usize] = true)
        });
        for Call { enter, leave } in dependencies.loops[index].iter().map(PollingLoop::as_call) {
            let is_known = is_followed[enter as usize];
            is_followed[enter as usize..leave as usize].fill(is_known);
        }
        let on_windows = track.window_calls.iter().map(|it| track.call(it.call));
        on_windows.for_each(|call| is_followed[call.enter as usize] = true);
        is_followed
    }

    pub fn doubt(&self, window: Span) -> Doubt {
        let loops = &self.dependencies().loops;
        let of_track = |(index, track): (usize, &Track)| {
            let is_followed = self.followed_steps(index);
            let mut sums: [(Time, BTreeSet<&str>); 2] = Default::default();
            for (step, span) in track.stretches(window).filter(|(step, _)| track.node(*step) != NodeId::ROOT) {
                let node = track.node(step);
                let (time, names) = match self.manner(node) {
                    Manner::SharesFile | Manner::Neighbours => &mut sums[1],
                    _ if is_followed[step as usize] => continue,
                    Manner::Tests | Manner::Peeks => &mut sums[0],
                    _ if self.communicates(node) && track.enters(step) => &mut sums[0],
                    _ => continue,
                };
                *time += span.length();
                names.insert(self.tree.name(node));
            }
            for polling in &loops[index] {
                let work = track.stretches(
                    Span::new(track.time(polling.working.start), track.time(polling.working.end)).within(window),
                );
                let work = work.filter(|(step, _)| !self.manner(track.node(*step)).polls());
                let time: Time = work.map(|(_, span)| span.length()).sum();
                sums[0].0 += time;
                sums[0].1.extend((time > 0).then(|| self.tree.name(track.node(polling.last.enter))));
            }
            sums
        };
        let all: Vec<_> = self.tracks.par_iter().enumerate().map(of_track).collect();
        let mut warnings = Vec::new();
        let [unfollowed, inferred] = [(0, "cannot follow"), (1, "infers from their times")].map(|(kind, verb)| {
            let Some((time, names)) = all.iter().map(|sums| &sums[kind]).max_by_key(|sum| sum.0) else { return 0.0 };
            let share = *time as f64 / window.length().max(1) as f64;
            if share > NEGLIGIBLE {
                let (share, names) = (percent(share), listed(names.iter().collect::<Vec<_>>(), 4));
                warnings.push(format!(
                    "the prediction is unsure: up to {share} of a thread's time lies in calls whose waiting the replay \
                     {verb} ({names})"
                ));
            }
            share
        });
        Doubt { unfollowed, inferred, warnings }
    }
}
