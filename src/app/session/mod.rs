//! What the views share: the runs, the view state, and the last picture that a worker made of them.

mod choosing;
mod comparing;
mod following;
mod loading;
mod navigation;
mod steps;

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use eframe::egui::{Context, Ui};

pub use choosing::Trial;
pub use loading::Placing;

use super::commands::Command;
use super::history::History;
use super::preferences::Preferences;
use super::style;
use super::task::Task;
use crate::error::Error;
use crate::import::{Inputs, Options};
use crate::model::{NodeId, Run};
use crate::query::recipe::Recipe;
use crate::query::{Bookmark, Evaluator, Needs, Picture, SavedView, ViewState};
use crate::views::{Labels, Stage, Target};
use following::{Move, Trail};
use loading::Load;

/// Below this many values, statistics over ranks come with the first picture and not after it.
const QUICK_SPREAD: usize = 2_000_000;

pub struct Shown {
    pub picture: Picture,
    pub labels: Arc<Labels>,
    /// Differs for each new picture.
    pub serial: u64,
    /// As far as it bears on the picture.
    state: ViewState,
    /// Where new transforms have moved the zoom root and the selection to.
    moves: Vec<Move>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Staging(u64, NodeId, bool, f32);

/// What a worker is doing, for the status line.
#[derive(Clone)]
pub struct Activity {
    pub label: String,
    pub fraction: f32,
    pub age: Duration,
}

pub struct Session {
    pub state: ViewState,
    pub(super) commands: Vec<Command>,
    /// An error, until it is dismissed.
    pub(super) banner: Option<String>,
    /// Good news or a remark, for the status line.
    pub(super) notice: Option<String>,
    pub(super) history: History,
    pub(super) saving: Option<Activity>,
    pub(super) bookmarks: Vec<Bookmark>,
    pub(super) figure: Recipe,
    pub(super) last_saved: Option<std::path::PathBuf>,
    pub(super) findings: super::findings::Findings,
    pub(super) preferences: Preferences,
    /// From a view that has just been opened, for the tiles to take.
    pub(super) wanted_layout: Option<serde_json::Value>,
    context: Context,
    options: Options,
    inputs: Inputs,
    /// Those that were read.
    pub(super) files: Vec<std::path::PathBuf>,
    trial: Option<Trial>,
    has_click_made_step: bool,
    trail: Trail,
    /// Whether this frame brought back a whole state, whose paths need no following.
    is_restored: bool,
    /// What some pane is waiting for, in this frame and in the last.
    lookups: [Option<Activity>; 2],
    runs: Vec<Arc<Run>>,
    loads: Vec<Load>,
    /// A load that one bad file failed, with its message.
    refused: Option<(String, SavedView, Placing)>,
    evaluator: Arc<Mutex<Evaluator>>,
    evaluation: Option<Task<Shown>>,
    evaluations: u64,
    /// The state that is being evaluated, or else was last. `None` when the runs have changed since.
    requested: Option<ViewState>,
    shown: Option<Arc<Shown>>,
    /// Whether `shown` is of the current runs.
    is_current: bool,
    zoom: NodeId,
    selection: Option<NodeId>,
    /// Counts the requests to frame the zoom root afresh.
    framings: u64,
    hover: Option<Target>,
    next_hover: Option<Target>,
}

impl Session {
    pub(super) fn new(context: &Context, options: Options, preferences: Preferences) -> Self {
        Self {
            history: History::default(),
            state: ViewState::default(),
            bookmarks: Vec::new(),
            figure: Recipe::default(),
            last_saved: None,
            findings: Default::default(),
            preferences,
            wanted_layout: None,
            inputs: Inputs::default(),
            files: Vec::new(),
            trial: None,
            has_click_made_step: false,
            trail: Trail::default(),
            is_restored: false,
            lookups: [None, None],
            commands: Vec::new(),
            banner: None,
            notice: None,
            saving: None,
            context: context.clone(),
            options,
            runs: Vec::new(),
            loads: Vec::new(),
            refused: None,
            evaluator: Arc::new(Mutex::new(Evaluator::new(Vec::new()))),
            evaluation: None,
            evaluations: 0,
            requested: None,
            shown: None,
            is_current: false,
            zoom: NodeId::ROOT,
            selection: None,
            framings: 0,
            hover: None,
            next_hover: None,
        }
    }

    pub fn runs(&self) -> &[Arc<Run>] {
        &self.runs
    }

    pub fn picture(&self) -> Option<&Picture> {
        self.shown.as_ref().map(|shown| &shown.picture)
    }

    pub fn diagnosis(&self) -> Option<Arc<crate::diagnose::Diagnosis>> {
        self.findings.diagnosis()
    }

    pub(super) fn evaluator(&self) -> Arc<Mutex<Evaluator>> {
        self.evaluator.clone()
    }

    pub(super) fn shown(&self) -> Option<Arc<Shown>> {
        self.shown.clone()
    }

    pub(super) fn stage<'a>(&self, shown: &'a Shown, ui: &Ui) -> Stage<'a> {
        let (theme, pixel) = (style::theme(ui), 1.0 / ui.pixels_per_point());
        Stage { picture: &shown.picture, labels: &shown.labels, theme, zoom: self.zoom, pixel, is_figure: false }
    }

    /// Equal for as long as [`Session::stage`] is.
    pub(super) fn staging(&self, shown: &Shown, ui: &Ui) -> Staging {
        Staging(shown.serial, self.zoom, ui.visuals().dark_mode, ui.pixels_per_point())
    }

    pub(super) fn is_busy(&self) -> bool {
        !self.loads.is_empty()
            || self.evaluation.is_some()
            || self.lookups[1].is_some()
            || self.findings.activity().is_some()
    }

    pub(super) fn wait_for(&mut self, lookup: Activity) {
        self.lookups[0] = Some(lookup);
    }

    /// A pane's own work ends when the pane is asked for something else.
    pub(super) fn can_cancel(&self) -> bool {
        !self.loads.is_empty() || self.saving.is_some() || self.evaluation.is_some()
    }

    pub(super) fn activity(&self) -> Option<Activity> {
        let loading = self.loads.first().map(Load::activity).or_else(|| self.saving.clone());
        loading
            .or(self.evaluation.as_ref().map(|task| task.activity("Computing")))
            .or(self.lookups[1].clone())
            .or(self.findings.activity())
    }

    pub(super) fn cancel(&mut self) {
        if !self.loads.is_empty() {
            self.loads.clear();
        } else if self.saving.take().is_some() {
            self.commands.push(Command::StopSaving);
        } else if self.evaluation.take().is_some() && !self.return_to_shown() {
            self.set_runs(Vec::new());
        }
        self.notice = Some("Cancelled".into());
    }

    /// Takes in what the workers have finished.
    pub(super) fn receive(&mut self) {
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

    fn return_to_shown(&mut self) -> bool {
        let Some(shown) = self.shown.as_ref().filter(|_| self.is_current) else { return false };
        let (state, good) = (&mut self.state, shown.state.clone());
        (state.data, state.colouring, state.order, state.search) = (good.data, good.colouring, good.order, good.search);
        let (channels, good) = (&mut state.polymetric, good.polymetric);
        (channels.width, channels.height, channels.colour) = (good.width, good.height, good.colour);
        self.requested = Some(shown.state.clone());
        true
    }

    /// Sets a worker going if this frame changed what the picture depends on.
    pub(super) fn finish_frame(&mut self) {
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
