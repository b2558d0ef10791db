//! Choosing the run, the metric, the ranks and the transforms.

use std::sync::Arc;

use super::Session;
use crate::app::filters::Filter;
use crate::model::{RankSet, Run};
use crate::query::{Colouring, DataChoice, Reduction, Transform, default_metric, find_metric, other_ranks};

/// How a choice that the user typed has fared. Its error belongs beside the field, not in the banner.
#[derive(PartialEq)]
pub enum Trial {
    Running,
    Passed,
    Failed(String),
}

impl Session {
    /// The runs on show.
    pub(in crate::app) fn chosen_runs(&self) -> &[Arc<Run>] {
        let chosen = self.runs.iter().find(|run| Some(&run.about.name) == self.state.data.run.as_ref());
        chosen.map_or(&self.runs, std::slice::from_ref)
    }

    pub(in crate::app) fn choose_run(&mut self, name: Option<String>) {
        (self.state.data.run, self.state.data.comparison) = (name, None);
        self.drop_missing_choices();
    }

    /// The main metric is not named, so that it stays chosen in a run that calls it something else.
    pub(in crate::app) fn choose_metric(&mut self, name: String) {
        self.state.data.metric = Some(name).filter(|name| Some(name) != default_metric(self.chosen_runs()));
    }

    /// A reduction that widths cannot show takes over the colour.
    pub(in crate::app) fn choose_reduction(&mut self, reduction: Reduction) {
        self.state.data.reduction = reduction;
        if !reduction.nests() {
            self.state.colouring = None;
        }
    }

    pub(in crate::app) fn choose_colouring(&mut self, colouring: Colouring) {
        if colouring == Colouring::Rest && self.state.data.ranks.is_none() {
            self.notice = Some("Choose some ranks first, in Ranks, Heat map or Clusters".into());
        } else {
            self.state.colouring = Some(colouring);
        }
    }

    /// All of the ranks is the same as no choice.
    pub(in crate::app) fn choose_ranks(&mut self, ranks: Option<RankSet>) {
        self.state.data.ranks = ranks.filter(|ranks| other_ranks(self.chosen_runs(), ranks).is_some());
        if self.state.data.ranks.is_none() {
            self.state.colouring.take_if(|colouring| *colouring == Colouring::Rest);
        }
    }

    pub(in crate::app) fn brush(&mut self, ranks: RankSet, adds: bool) {
        if self.state.data.over == crate::query::Over::Threads {
            self.notice = Some("A thread is chosen with its whole rank".into());
        }
        let kept = self.state.data.ranks.as_ref().filter(|_| adds);
        self.choose_ranks(Some(RankSet::union(kept.into_iter().chain([&ranks]))));
    }

    /// `span` is on the time axis of `run`, which is on show.
    pub(in crate::app) fn choose_time(&mut self, run: &Run, span: crate::trace::Span) {
        let is_part = run.trace().is_some_and(|trace| span.within(trace.span) != trace.span);
        self.state.data.window = is_part.then(|| crate::query::Window::of_span(run, span));
    }

    pub(in crate::app) fn choose_other_ranks(&mut self) {
        self.choose_ranks(self.state.data.ranks.as_ref().and_then(|chosen| other_ranks(self.chosen_runs(), chosen)));
    }

    /// One that is in the stack already is taken out, so that its key switches it.
    pub(in crate::app) fn filter(&mut self, filter: Filter) {
        let Some(shown) = self.shown() else { return };
        let stack = &mut self.state.data.transforms;
        match filter.transform(shown.picture.tree(), self.selection) {
            Ok(transform) if stack.contains(&transform) => stack.retain(|known| *known != transform),
            Ok(transform) => {
                stack.pop_if(|last| matches!((&*last, &transform), (Transform::Group(_), Transform::Group(_))));
                stack.push(transform);
            }
            Err(lack) => self.notice = Some(lack.into()),
        }
    }

    pub(in crate::app) fn remove_derivation(&mut self, position: usize) {
        self.state.data.derived.remove(position);
        self.drop_missing_choices();
        self.notice = None;
    }

    pub(in crate::app) fn try_data(&mut self, data: DataChoice) {
        if data.metric != self.state.data.metric {
            self.state.colouring = None;
        }
        (self.state.data, self.trial) = (data, Some(Trial::Running));
    }

    pub(in crate::app) fn take_trial(&mut self) -> Option<Trial> {
        self.trial.take_if(|trial| *trial != Trial::Running)
    }

    /// Falls back to the main metric where the runs on show lack the chosen one, and says so.
    pub(super) fn drop_missing_choices(&mut self) {
        self.drop_missing_sides();
        let names: Vec<&String> = self.runs.iter().map(|run| &run.about.name).collect();
        self.state.data.run.take_if(|chosen| !names.contains(&&*chosen));
        let (runs, state) = (self.chosen_runs().to_vec(), &mut self.state);
        let is_missing = |name: &mut String| {
            !runs.iter().any(|run| find_metric(&runs, run, name).is_some())
                && !state.data.derived.iter().any(|derivation| derivation.name == *name)
        };
        let channels = &mut state.polymetric;
        let colour = channels.colour.as_mut().map(|channel| &mut channel.metric);
        let others = [&mut state.rank_chart.against, &mut channels.width.metric, &mut channels.height.metric];
        for metric in others.into_iter().chain(colour).chain([&mut state.data.metric]) {
            if let Some(name) = metric.take_if(is_missing) {
                self.notice = Some(format!("{name} was not measured here; showing the main metric"));
            }
        }
    }
}
