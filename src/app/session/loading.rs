//! Opening, adding, reloading and removing runs.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::{Activity, Session};
use crate::app::history::History;
use crate::app::task::Task;
use crate::diagnose::Diagnosis;
use crate::error::Error;
use crate::import::{Inputs, Loaded, with_more_runs};
use crate::model::Run;
use crate::query::{Evaluator, SavedView, ViewState, describe_runs};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placing {
    Replace,
    Add,
    /// The open runs give way to the same ones, read afresh. The view stays.
    Renew,
}

pub(super) struct Load {
    task: Task<Loaded>,
    placing: Placing,
    view: SavedView,
}

impl Load {
    pub fn activity(&self) -> Activity {
        self.task.activity(&format!("Reading {}", self.view.inputs.describe()))
    }
}

impl Session {
    /// No paths at all are the bundled example.
    pub(in crate::app) fn open(&mut self, paths: Vec<PathBuf>, placing: Placing) {
        match &paths[..] {
            [path] if SavedView::is_one(path) => match SavedView::read(path) {
                Ok(view) => self.open_view(view, Placing::Replace),
                Err(error) => self.banner = Some(error.to_string()),
            },
            [path] if Diagnosis::is_in(path) => match Diagnosis::read(path) {
                Ok(_) if self.runs.is_empty() => self.banner = Some("open the run first, and then its findings".into()),
                Ok(_) => self.state.findings.files = paths,
                Err(error) => self.banner = Some(error.to_string()),
            },
            _ => {
                let is_more = placing == Placing::Add && !self.runs.is_empty();
                let options = if is_more { &self.inputs.options } else { &self.options };
                self.open_inputs(Inputs::new(paths, options.clone()), placing);
            }
        }
    }

    pub(in crate::app) fn open_inputs(&mut self, inputs: Inputs, placing: Placing) {
        self.open_view(SavedView::new(inputs, ViewState::default()), placing);
    }

    pub(in crate::app) fn open_view(&mut self, view: SavedView, placing: Placing) {
        if placing == Placing::Replace {
            self.loads.clear();
        }
        let inputs = view.inputs.clone();
        (self.banner, self.notice) = (None, None);
        self.loads.push(Load {
            task: Task::spawn(&self.context, move |progress| inputs.load(progress)),
            placing,
            view,
        });
    }

    pub(in crate::app) fn reload(&mut self) {
        if self.inputs.paths.iter().flatten().any(|path| path == "-") {
            self.banner = Some("standard input cannot be read again".into());
        } else if !self.runs.is_empty() {
            self.open_inputs(self.inputs.clone(), Placing::Renew);
        }
    }

    pub(in crate::app) fn saved_view(&self) -> SavedView {
        let mut view = SavedView::new(self.inputs.clone(), self.state.clone());
        (view.bookmarks, view.layout) = (self.bookmarks.clone(), self.preferences.layout.clone());
        view.figure = self.figure.clone();
        view
    }

    /// Whether the banner is about one bad file among others.
    pub(in crate::app) fn can_skip_broken(&self) -> bool {
        self.refused.as_ref().is_some_and(|(message, ..)| Some(message) == self.banner.as_ref())
    }

    pub(in crate::app) fn skip_broken(&mut self) {
        if let Some((_, mut view, placing)) = self.refused.take() {
            view.inputs.options.skips_broken = true;
            self.open_view(view, placing);
        }
    }

    /// In the order in which they were asked for.
    pub(super) fn receive_loads(&mut self) {
        while let Some(outcome) = self.loads.first().and_then(|load| load.task.poll()) {
            let Load { placing, view, .. } = self.loads.remove(0);
            match outcome {
                Ok(loaded) => self.place(loaded, view, placing),
                Err(error) => {
                    self.refused = matches!(error, Error::OneOfSet { .. }).then(|| (error.to_string(), view, placing));
                    self.banner = Some(error.to_string());
                }
            }
        }
    }

    pub(in crate::app) fn place(&mut self, mut loaded: Loaded, mut view: SavedView, placing: Placing) {
        let reading = format!("Read {}", describe_runs(&loaded.runs));
        self.notice = Some(loaded.ignored_note().map_or(reading.clone(), |note| format!("{reading}; {note}")));
        if placing == Placing::Add && !self.runs.is_empty() {
            self.inputs.paths.append(&mut view.inputs.paths);
            self.files.append(&mut loaded.files);
            self.inputs.options = view.inputs.options;
            self.set_runs(with_more_runs(self.runs.clone(), loaded.runs));
            self.inputs.without.retain(|name| self.runs.iter().all(|run| run.about.name != *name));
            self.state.data.run = None;
            return;
        }
        self.set_runs(loaded.runs);
        (self.inputs, self.files) = (view.inputs, loaded.files);
        if placing == Placing::Renew {
            self.drop_missing_choices();
        } else {
            (self.state, self.bookmarks, self.wanted_layout) = (view.state, view.bookmarks, view.layout);
            self.figure = view.figure;
            // The example is a run before and after tuning, whose mean would say little.
            if self.inputs.paths == [Vec::<PathBuf>::new()] && self.state == ViewState::default() {
                self.state.data.run = self.runs.first().map(|run| run.about.name.clone());
            }
            let mut remembered = self.preferences.bookmarks_of(&self.inputs);
            remembered.retain(|bookmark| !self.bookmarks.contains(bookmark));
            self.bookmarks.append(&mut remembered);
            (self.framings, self.is_restored) = (self.framings + 1, true);
        }
        self.history = History::starting_at(self.step());
        self.preferences.remember(&self.inputs, &self.bookmarks);
    }

    pub(in crate::app) fn remove_run(&mut self, name: &str) {
        self.inputs.without.push(name.into());
        self.set_runs(self.runs.iter().filter(|run| run.about.name != name).cloned().collect());
        self.drop_missing_choices();
    }

    /// The old picture stays until the new one is ready.
    pub(super) fn set_runs(&mut self, runs: Vec<Arc<Run>>) {
        if runs.is_empty() {
            (self.shown, self.state, self.selection, self.next_hover) = (None, ViewState::default(), None, None);
            (self.inputs, self.bookmarks) = (Inputs::default(), Vec::new());
        }
        self.evaluator = Arc::new(Mutex::new(Evaluator::new(runs.clone())));
        (self.runs, self.evaluation, self.requested, self.is_current) = (runs, None, None, false);
    }
}
