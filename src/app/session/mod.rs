//! What the views share: the runs, the view state, and the last picture that a worker made of them.

mod choosing;
mod comparing;
mod evaluating;
mod following;
mod loading;
mod navigation;
mod steps;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use eframe::egui::{Context, Ui};

pub use choosing::Trial;
pub use loading::Placing;

use super::commands::Command;
use super::history::History;
use super::preferences::Preferences;
use super::style;
use super::task::Task;
use crate::import::{Inputs, Options};
use crate::model::{NodeId, Run};
use crate::query::recipe::Recipe;
use crate::query::{Bookmark, Evaluator, Picture, SavedView, ViewState};
use crate::views::{Labels, Stage, Target};
use following::{Move, Trail};
use loading::Load;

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
}
