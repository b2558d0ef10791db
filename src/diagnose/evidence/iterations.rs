//! The evidence over time: phases, and iterations that take longer than the rest of their loop.

use std::rc::Rc;
use std::sync::Arc;

use super::columns::{Column, Rows};
use super::{Case, Cause, Evidence, Others, Subject, once};
use crate::diagnose::Stretch;
use crate::diagnose::features::Style;
use crate::error::Result;
use crate::model::{RankSet, Sample};
use crate::text::{clipped, counted};
use crate::trace::phases::{Loop, Phases};
use crate::trace::{Span, seconds};

/// Only the longest are looked at.
const MOST_PHASES: usize = 8;
/// In nanoseconds. Any interrupt perturbs a shorter iteration.
const LEAST_PERIOD: i64 = 100_000;

fn stretch(span: Span, label: String) -> Stretch {
    Stretch { start_s: seconds(span.start), end_s: seconds(span.end), label }
}

fn is_perturbed(found: &Loop) -> bool {
    !found.perturbed.is_empty() && found.period >= LEAST_PERIOD
}

fn extra_seconds(found: &Loop) -> f64 {
    found.perturbed.iter().map(|&index| seconds((found.iterations[index].length() - found.period).max(0))).sum()
}

impl<'a> Evidence<'a> {
    fn phases(&self) -> Result<Option<&Phases>> {
        let find =
            || self.subject.traced().map(|(trace, window)| Phases::find(trace, window, self.progress)).transpose();
        once(&self.phases, find).map(Option::as_ref)
    }

    /// Empty unless the run has several.
    pub fn in_phases(&self) -> Result<&[(Stretch, Rc<Self>)]> {
        let split = || {
            let mut phases: Vec<_> = self.phases()?.into_iter().flat_map(|it| &it.all).collect();
            phases.sort_by_key(|phase| std::cmp::Reverse(phase.span.length()));
            phases.truncate(if phases.len() > 1 { MOST_PHASES } else { 0 });
            phases.sort_by_key(|phase| phase.span.start);
            let during = |phase: &crate::trace::phases::Phase| {
                let subject =
                    Subject::new(Arc::new(self.subject.run.during(phase.span)?), self.subject.chosen.clone())?;
                let evidence = Self::new(self.catalog, subject, &Others::None, self.progress);
                Ok((stretch(phase.span, format!("the {} phase", phase.kind.label())), Rc::new(evidence)))
            };
            phases.into_iter().map(during).collect()
        };
        once(&self.in_phases, split).map(Vec::as_slice)
    }

    pub(super) fn perturbation(&self) -> Result<Option<Column>> {
        let Some((phases, (_, window))) = self.phases()?.zip(self.subject.traced()) else { return Ok(None) };
        let mut loops: Vec<&Loop> = phases.loops().filter(|found| is_perturbed(found)).collect();
        loops.sort_by(|a, b| extra_seconds(a).total_cmp(&extra_seconds(b)));
        let shares = loops.iter().map(|found| (found.node, extra_seconds(found) / window.seconds()));
        let words = |found: &&Loop| {
            let (numbers, time): (RankSet, _) = (found.perturbed.iter().map(|&it| it as u32).collect(), Style::Seconds);
            let text = format!(
                "{} of {} (counted from 0: {}) took {} longer in all than the usual {} each.",
                found.perturbed.len(),
                counted(found.iterations.len(), "iteration"),
                clipped(&numbers.to_string(), 40),
                time.format(extra_seconds(found)),
                time.format(seconds(found.period)),
            );
            (found.node, text)
        };
        let column = Column::sparse(self.subject.tree().size(), shares, Rows::Even);
        Ok(Some(Column { details: loops.iter().map(words).collect(), ..column }))
    }

    fn perturbed_loop(&self, case: &Case) -> Result<Option<&Loop>> {
        let loops = self.phases()?.into_iter().flat_map(Phases::loops);
        let here = loops.filter(|found| found.node == case.node() && is_perturbed(found));
        Ok(here.max_by(|a, b| extra_seconds(a).total_cmp(&extra_seconds(b))))
    }

    /// The longest run of slow iterations, for a case that is about them.
    pub fn slow_stretch(&self, case: &Case) -> Result<Option<Stretch>> {
        if case.blame != Some(crate::diagnose::catalog::Blame::Iterations) {
            return Ok(None);
        }
        let stretches = self.perturbed_loop(case)?.into_iter().flat_map(Loop::perturbed_stretches);
        Ok(stretches.max_by_key(|span| span.length()).map(|span| stretch(span, "slow iterations".into())))
    }

    /// The work that slow iterations hold beyond as many usual ones.
    pub(super) fn by_iterations(&self, case: &Case) -> Result<Option<Cause>> {
        let Some((found, (trace, _))) = self.perturbed_loop(case)?.zip(self.subject.traced()) else { return Ok(None) };
        let slow = found.perturbed.len() as f64;
        let usual = -slow / (found.iterations.len() as f64 - slow).max(1.0);
        let mut excess: Vec<Sample> = trace.tabulate(1e9, |_, track, tally| {
            for (index, &iteration) in found.iterations.iter().enumerate() {
                let weight = if found.perturbed.binary_search(&index).is_ok() { 1.0 } else { usual };
                for (step, span) in track.stretches(iteration).filter(|it| trace.is_useful(track, track.node(it.0))) {
                    tally.add(track.node(step).index() as u32, weight * span.length() as f64);
                }
            }
        });
        excess.retain(|sample| sample.value > 0.0);
        let explained = excess.iter().map(|sample| sample.value).sum::<f64>() / extra_seconds(found);
        Ok(self.blamed(&excess, 0.3).map(|cause| Cause { explained: (cause.explained * explained).min(1.0), ..cause }))
    }
}
