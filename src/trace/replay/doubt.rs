//! How much of a run lies in calls of which a replay does not know for sure what they wait for.

use std::collections::BTreeSet;

use rayon::prelude::*;

use crate::model::{Class, NodeId};
use crate::text::{listed, percent};
use crate::trace::{Manner, Span, Time, Trace, Track};

/// A smaller share is not worth a warning.
const NEGLIGIBLE: f64 = 0.01;

/// Shares of the time, each on the thread that has the most.
pub struct Doubt {
    /// In calls that poll, or that have no known partner.
    pub unfollowed: f64,
    /// In calls whose partners are inferred from their times.
    pub inferred: f64,
    pub warnings: Vec<String>,
}

impl Trace {
    pub fn doubt(&self, window: Span) -> Doubt {
        let dependencies = self.dependencies();
        let of_track = |(index, track): (usize, &Track)| {
            let mut is_followed = vec![false; track.times.len()];
            dependencies.each(self, index, |it| {
                [it.call, it.started].iter().for_each(|call| is_followed[call.enter as usize] = true)
            });
            track.window_calls.iter().for_each(|it| is_followed[track.call(it.call).enter as usize] = true);
            let mut sums: [(Time, BTreeSet<&str>); 2] = Default::default();
            for (step, span) in track.stretches(window).filter(|(step, _)| track.node(*step) != NodeId::ROOT) {
                let node = track.node(step);
                let communicates =
                    (Class::MpiPointToPoint..=Class::MpiSynchronisation).contains(&self.classes[node.index()]);
                let (time, names) = match self.manner(node) {
                    Manner::Polls => &mut sums[0],
                    Manner::SharesFile | Manner::Neighbours => &mut sums[1],
                    _ if communicates && track.enters(step) && !is_followed[step as usize] => &mut sums[0],
                    _ => continue,
                };
                *time += span.length();
                names.insert(self.tree.name(node));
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
