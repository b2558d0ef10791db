//! Compares the ranks step by step, where a step ends at each call that shows the symptom.

use rayon::prelude::*;

use super::case::ranked;
use super::{Case, Evidence, once};
use crate::error::Result;
use crate::model::Sink;
use crate::trace::{Track, seconds};

/// A quantile under the median, since the first turn of a round also holds the work before the round.
const TYPICAL: f64 = 0.4;

pub struct Steps {
    /// The waiting that unequal time in the cause accounts for, as a share of all time.
    pub imbalance: f64,
    /// How many ranks' worth of work a typical unequal step holds, in units of its busiest rank.
    pub working_ranks: f64,
}

impl Evidence<'_> {
    pub(super) fn steps<'c>(&self, case: &'c Case) -> Result<Option<&'c Steps>> {
        once(&case.steps, || self.compare_steps(case)).map(Option::as_ref)
    }

    fn compare_steps(&self, case: &Case) -> Result<Option<Steps>> {
        let (subject, site) = (&self.subject, case.node());
        let Some(((trace, window), cause)) = subject.traced().zip(self.cause(case)?) else { return Ok(None) };
        let is_cause: Vec<bool> = subject.tree().nodes().map(|node| self.is_in(cause, node)).collect();
        // For each step, the time in the cause and in all work.
        let of_track = |track: &Track| {
            let (mut steps, mut open) = (Vec::new(), [0.0; 2]);
            for (step, span) in track.stretches(window) {
                let node = track.node(step);
                if node == site && track.enters(step) {
                    steps.push(std::mem::take(&mut open));
                } else if trace.is_useful(track, node) {
                    let length = seconds(span.length());
                    open = [open[0] + if is_cause[node.index()] { length } else { 0.0 }, open[1] + length];
                }
            }
            steps
        };
        let main_threads =
            trace.tracks.par_iter().zip(&subject.slot_of_main_thread).filter(|it| *it.1 != Sink::LEFT_OUT);
        let mut ranks: Vec<Vec<[f64; 2]>> = main_threads.map(|(track, _)| of_track(track)).collect();
        // Only ranks that make the call equally often can be lined up.
        let counts = ranked(ranks.iter().filter(|steps| !steps.is_empty()).map(|steps| (steps.len(), 1.0)));
        let is_on_workers = subject.threads > 1.0 && ranks.iter().flatten().all(|step| step[0] == 0.0);
        let Some(&(count, lined_up)) = counts.first().filter(|_| !is_on_workers) else { return Ok(None) };
        ranks.retain(|steps| steps.len() == count);
        // For each unequal step, how many ranks work in it, and by how much it is unequal.
        let mut unequal = Vec::new();
        for step in 0..count {
            let [(most, all), (most_work, all_work)] = [0, 1].map(|which| {
                ranks
                    .iter()
                    .fold((0.0f64, 0.0), |(most, all), steps| (most.max(steps[step][which]), all + steps[step][which]))
            });
            unequal.extend((most > all / lined_up).then(|| (all_work / most_work, most - all / lined_up)));
        }
        unequal.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let (excess, mut passed) = (unequal.iter().map(|(_, excess)| excess).sum::<f64>(), 0.0);
        let typical = unequal.iter().find(|(_, part)| {
            passed += part;
            passed >= TYPICAL * excess
        });
        let imbalance = subject.share(excess * subject.ranks.len() as f64 / subject.second().unwrap_or(1.0));
        Ok(Some(Steps { imbalance, working_ranks: typical.map_or(lined_up, |(working, _)| *working) }))
    }
}
