//! Keeping the picture in step with the view state, and falling back when a state cannot be shown.

use std::sync::{Arc, PoisonError};

use super::following::Move;
use super::{Session, Shown, Trial};
use crate::app::task::Task;
use crate::error::Error;
use crate::query::{Needs, ViewState};
use crate::views::Labels;

/// Below this many values, statistics over ranks come with the first picture and not after it.
const QUICK_SPREAD: usize = 2_000_000;

impl Session {
    /// Takes in what the workers have finished.
    pub(in crate::app) fn receive(&mut self) {
        self.receive_loads();
        let Some(outcome) = self.evaluation.as_ref().and_then(Task::poll) else { return };
        self.evaluation = None;
        match outcome {
            Ok(shown) => {
                let shown = Arc::new(shown);
                // Freeing a large picture would hold up the frame.
                let old = self.shown.replace(shown.clone());
                rayon::spawn(move || drop(old));
                (self.is_current, self.hover) = (true, None);
                self.trail.follow(&shown.moves, &mut self.state);
                self.resolve();
                let measure = &shown.picture.measure;
                if measure.spread.is_none() && measure.series.has_spread() {
                    self.evaluate(shown.state.clone(), Needs::Spread);
                }
            }
            Err(error) => self.recover(&error),
        }
    }

    /// Goes back to the last state that worked or, failing that, to ever plainer ones.
    fn recover(&mut self, error: &Error) {
        match &mut self.trial {
            Some(trial @ Trial::Running) => *trial = Trial::Failed(error.to_string()),
            _ => drop(self.banner.get_or_insert_with(|| error.to_string())),
        }
        if self.return_to_shown() {
            return;
        }
        let mut plain = ViewState::default();
        let mut first_alone = ViewState::default();
        first_alone.data.run = self.runs.first().map(|run| run.about.name.clone());
        if picture_part(&self.state) == plain {
            plain = first_alone;
        } else if picture_part(&self.state) == first_alone {
            // Not even one run can be shown.
            return self.set_runs(Vec::new());
        }
        self.state = plain;
    }

    pub(super) fn return_to_shown(&mut self) -> bool {
        let Some(shown) = self.shown.as_ref().filter(|_| self.is_current) else { return false };
        let (state, good) = (&mut self.state, shown.state.clone());
        (state.data, state.colouring, state.order, state.search) = (good.data, good.colouring, good.order, good.search);
        let (channels, good) = (&mut state.polymetric, good.polymetric);
        (channels.width, channels.height, channels.colour) = (good.width, good.height, good.colour);
        self.requested = Some(shown.state.clone());
        true
    }

    /// Sets a worker going if this frame changed what the picture depends on.
    pub(in crate::app) fn finish_frame(&mut self) {
        let wanted = picture_part(&self.state);
        if self.requested.as_ref() != Some(&wanted) && !self.runs.is_empty() {
            let values: usize = self.runs.iter().map(|run| run.tree().size() * run.locations().all().len()).sum();
            let needs = if values < QUICK_SPREAD { Needs::Spread } else { Needs::Least };
            self.evaluate(wanted.clone(), needs);
            self.requested = Some(wanted);
            self.context.request_repaint();
        }
        let is_shown =
            self.is_current && self.shown.as_ref().is_some_and(|shown| Some(&shown.state) == self.requested.as_ref());
        if is_shown && self.trial == Some(Trial::Running) {
            self.trial = Some(Trial::Passed);
            self.context.request_repaint();
        }
        if is_shown || self.runs.is_empty() {
            self.record_at_rest();
        }
        if self.lookups[0].is_some() != self.lookups[1].is_some() {
            self.context.request_repaint();
        }
        (self.lookups[1], self.is_restored) = (self.lookups[0].take(), false);
        if self.hover != self.next_hover {
            self.context.request_repaint();
        }
        self.hover = self.next_hover.take();
    }

    fn evaluate(&mut self, state: ViewState, needs: Needs) {
        self.evaluations += 1;
        let (evaluator, serial) = (self.evaluator.clone(), self.evaluations);
        let labels = self.shown.as_ref().map(|shown| shown.labels.clone());
        let is_reshaped = |old: &Arc<Shown>| old.state.data.transforms != state.data.transforms && !self.is_restored;
        let old = self.shown.clone().filter(is_reshaped);
        let nodes = [Some(self.zoom).filter(|_| self.state.zoom != Default::default()), self.selection];
        self.evaluation = Some(Task::spawn(&self.context, move |progress| {
            // The caches hold only finished results, so a panic leaves them sound.
            let mut evaluator = evaluator.lock().unwrap_or_else(PoisonError::into_inner);
            progress.check()?;
            let picture = evaluator.picture(&state, needs, progress)?;
            let tree = picture.measure.tree();
            let labels = labels.filter(|labels| labels.is_for(tree)).unwrap_or_else(|| Arc::new(Labels::new(tree)));
            let moves = old
                .iter()
                .flat_map(|old| nodes.iter().flatten().map(|&node| Move::new(node, &old.picture, &picture)))
                .collect();
            Ok(Shown { picture, labels, serial, state, moves })
        }));
    }
}

/// Without what the views work out for themselves.
fn picture_part(state: &ViewState) -> ViewState {
    let mut part = ViewState {
        data: state.data.clone(),
        colouring: state.colouring,
        order: state.order,
        search: state.search.clone(),
        ..ViewState::default()
    };
    let channels = &state.polymetric;
    (part.polymetric.width, part.polymetric.height) = (channels.width.clone(), channels.height.clone());
    part.polymetric.colour = channels.colour.clone();
    if state.colouring == Some(crate::query::Colouring::Loss) {
        part.scaling = state.scaling.clone();
    }
    part
}
