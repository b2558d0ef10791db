//! From a command's options to loaded runs and a view state.

use std::path::{Path, PathBuf};

use super::arguments::{DataArguments, LookArguments, PlaceArguments, ReadingArguments};
use super::{filters, output};
use crate::diagnose::Diagnosis;
use crate::error::{Error, Result};
use crate::export::write_atomically;
use crate::import::{Inputs, Loaded, check_not_input};
use crate::model::NodeId;
use crate::progress::Progress;
use crate::query::compare::Comparison;
use crate::query::ranks::Clusters;
use crate::query::recipe::{Panel, Recipe};
use crate::query::{DataChoice, Evaluator, Measure, Needs, Picture, SavedView, View, ViewState};

#[derive(clap::Args)]
pub struct Request {
    /// Profiles, or folders of them; `-` is standard input
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Start from a saved view, which also names the inputs
    #[arg(long, value_name = "FILE")]
    view_file: Option<PathBuf>,
    /// Save the view that the options describe
    #[arg(long, value_name = "FILE")]
    save_view: Option<PathBuf>,
    #[command(flatten)]
    reading: ReadingArguments,
    #[command(flatten)]
    data: DataArguments,
    #[command(flatten)]
    filters: filters::Filters,
    #[command(flatten)]
    pub timing: super::tracing::TimingArguments,
    #[command(flatten)]
    pub comparing: super::arguments::ComparingArguments,
}

pub struct Opened {
    pub loaded: Loaded,
    pub evaluator: Evaluator,
    pub state: ViewState,
    pub measure: Measure,
    pub figure: Recipe,
}

impl Opened {
    pub fn picture(&mut self) -> Result<Picture> {
        let picture = self.evaluator.picture(&self.state, Needs::Least, &Progress::default())?;
        picture
            .emptiness()
            .map_or(Ok(picture), |reason| Err(Error::Request(format!("there is nothing to show: {reason}"))))
    }

    pub fn selection(&self) -> Option<NodeId> {
        self.measure.tree().find(self.state.selection.as_ref()?)
    }
}

impl Request {
    /// The saved view, if there is one, with the options laid over it. Its inputs are empty if none are named.
    pub fn view(&self, look: Option<&LookArguments>) -> Result<SavedView> {
        let (findings, paths): (Vec<PathBuf>, Vec<PathBuf>) =
            self.paths.iter().cloned().partition(|path| look.is_some() && Diagnosis::is_in(path));
        let (file, paths) = match &paths[..] {
            [path] if self.view_file.is_none() && SavedView::is_one(path) => (Some(path), &[][..]),
            paths => (self.view_file.as_ref(), paths),
        };
        if let Some(view) = paths.iter().find(|path| SavedView::is_one(path)) {
            return Err(Error::file(view, "is a saved view; to use it on other inputs, give it as --view-file"));
        }
        let mut view = file.map_or_else(
            || Ok(SavedView::new(Inputs::default(), ViewState::default())),
            |file| SavedView::read(file),
        )?;
        if !paths.is_empty() {
            // New data is held against the view's own baseline, unless it brings one.
            let keeps_baseline =
                paths.len() == 1 && view.inputs.paths.len() == 2 && view.state.data.comparison.is_some();
            let baseline = view.inputs.paths.first().filter(|_| keeps_baseline).cloned();
            view.inputs = Inputs::new(paths.into(), view.inputs.options);
            view.inputs.paths.splice(..0, baseline);
        }
        if !self.comparing.baseline.is_empty() && !view.inputs.paths.is_empty() {
            view.inputs.paths = vec![self.comparing.baseline.clone(), view.inputs.paths.pop().unwrap_or_default()];
            // Its runs are named once they are read.
            view.state.data.comparison.get_or_insert_default();
        }
        self.reading.apply(&mut view.inputs.options);
        self.data.apply(&mut view.state.data);
        self.timing.apply(&mut view.state.data);
        if self.comparing.against_measured {
            if view.state.data.what_if.is_empty() {
                return Err(Error::Request("there is no prediction to compare; ask for one, as with --balance".into()));
            }
            view.state.data.comparison.get_or_insert_default();
        }
        self.comparing.apply(&mut view.state.data, self.data.reduce)?;
        view.state.data.transforms.extend(self.filters.0.iter().cloned());
        view.figure.findings |= !findings.is_empty() || look.is_some_and(|look| look.findings.are_asked_for());
        if !findings.is_empty() {
            view.state.findings.files = findings;
        }
        look.into_iter().for_each(|look| look.apply(&mut view.state));
        Ok(view)
    }

    /// Whether the runs have to be read before the view state is known.
    pub fn needs_runs(&self) -> bool {
        self.data.cluster.is_some()
            || self.save_view.is_some()
            || self.comparing.against_measured
            || !self.comparing.baseline.is_empty()
    }

    /// `output` is what the command is about to write.
    pub fn open(
        &self,
        look: Option<&LookArguments>,
        place: Option<&PlaceArguments>,
        needs: Needs,
        output: Option<&Path>,
    ) -> Result<Opened> {
        self.open_view(self.view(look)?, look, place, needs, output)
    }

    pub fn open_view(
        &self,
        mut view: SavedView,
        look: Option<&LookArguments>,
        place: Option<&PlaceArguments>,
        needs: Needs,
        output: Option<&Path>,
    ) -> Result<Opened> {
        if view.inputs.paths.is_empty() {
            return Err(Error::Request("name a PATH to read, or a --view-file".into()));
        }
        let whole = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
        if let Some(both) =
            output.filter(|&output| self.save_view.as_deref().is_some_and(|it| whole(it) == whole(output)))
        {
            return Err(Error::file(both, "cannot be both the output and the saved view"));
        }
        let outputs: Vec<&Path> = output.into_iter().chain(self.save_view.as_deref()).collect();
        // Only a view may replace the view that it came from.
        let views = self.view_file.iter().chain(self.paths.iter().filter(|path| SavedView::is_one(path)));
        output.into_iter().try_for_each(|output| check_not_input(output, views.clone()))?;
        let knowledge = view.state.findings.files.iter().chain(&view.state.findings.search.rules);
        outputs.iter().try_for_each(|output| check_not_input(output, knowledge.clone()))?;
        let (loaded, sets) = super::load(&view.inputs, &outputs)?;
        let (mut evaluator, progress, state) =
            (Evaluator::new(loaded.runs.clone()), Progress::default(), &mut view.state);
        if let (Some(comparison), [before, after], [_, ..]) =
            (&mut state.data.comparison, &sets[..], &self.comparing.baseline[..])
        {
            (comparison.before.runs, comparison.after.runs) = (before.clone(), after.clone());
        }
        if self.data.run.is_none() && !self.paths.is_empty() {
            adopt_runs(&mut state.data, &sets);
        }
        if state.data.comparison.as_ref().is_some_and(|comparison| comparison.after.runs.is_empty()) {
            state.data.compare_with_prediction(evaluator.runs());
        }
        if let Some(number) = self.data.cluster {
            if state.data.over == crate::query::Over::Threads {
                return Err(Error::Request(
                    "--cluster chooses whole ranks, so it does not go with --over threads".into(),
                ));
            }
            let all = evaluator.picture(
                &ViewState { data: DataChoice { ranks: None, ..state.data.clone() }, ..ViewState::default() },
                Needs::Least,
                &progress,
            )?;
            let clusters = Clusters::new(&all.sizes, &progress)?.all;
            let missing = || Error::Request(format!("there is no cluster {number}; there are {}", clusters.len()));
            state
                .data
                .ranks
                .clone_from(&clusters.get((number as usize).wrapping_sub(1)).ok_or_else(missing)?.subject.ranks);
        }
        evaluator.change(&state.data, &progress)?;
        let measure = evaluator.measure(&state.data, needs, &progress)?;
        measure.series.notes.iter().for_each(|note| output::warn(note));
        warn_of_idle_transforms(&mut evaluator, &state.data)?;
        for name in state.data.renames.keys().filter(|name| evaluator.runs().iter().all(|run| run.about.name != **name))
        {
            let frames = measure.tree().frames();
            if !frames.ids().any(|id| frames.is_called(id, name) || frames.origin(id) == name) {
                output::warn(&format!("there is no function, module or run `{name}` to rename"));
            }
        }
        if let Some(place) = place {
            let find = |text: &String| measure.find(text);
            state.zoom = place.zoom.as_ref().map(find).transpose()?.unwrap_or(state.zoom.clone());
            state.selection = place.select.as_ref().map(find).transpose()?.or(state.selection.take());
            place
                .note
                .chunks_exact(2)
                .try_for_each(|note| find(&note[0]).map(|node| state.set_note(node, &note[1])))?;
            state.highlights.extend(place.highlight.iter().map(find).collect::<Result<Vec<_>>>()?);
        }
        if let Some(proof) = look.map(|look| look.findings.choose(&mut evaluator, state)).transpose()?.flatten()
            && view.figure.panels.is_empty()
        {
            // Only a view of the tree shows the cause beside the symptom.
            let tree = (!proof.nests() && proof != View::Polymetric).then_some(View::Icicle);
            view.figure.panels = tree.into_iter().chain([proof]).map(Panel::of).collect();
        }
        if let Some(path) = &self.save_view {
            let text = view.text(path)?;
            write_atomically(path, |out| out.write_all(text.as_bytes()))?;
        }
        Ok(Opened { loaded, evaluator, state: view.state, measure, figure: view.figure })
    }
}

/// A saved view names its runs. On new data, the runs that stand in their places take over.
fn adopt_runs(data: &mut DataChoice, sets: &super::Sets) {
    let all = sets.concat();
    data.run.take_if(|run| all.len() == 1 && *run != all[0]);
    let Some(Comparison { before, after, .. }) = &mut data.comparison else { return };
    match (&sets[..], &all[..]) {
        _ if before.runs.iter().chain(&after.runs).all(|run| all.contains(run)) => {}
        (_, [only]) if before.runs == after.runs => {
            (before.runs, after.runs) = (vec![only.clone()], vec![only.clone()])
        }
        ([old, new], _) => (before.runs, after.runs) = (old.clone(), new.clone()),
        (_, [old, new]) => (before.runs, after.runs) = (vec![old.clone()], vec![new.clone()]),
        _ => {}
    }
}

/// A pattern that matches nothing is most likely a slip.
fn warn_of_idle_transforms(evaluator: &mut Evaluator, data: &DataChoice) -> Result<()> {
    for (position, transform) in data.transforms.iter().enumerate() {
        let before = DataChoice { transforms: data.transforms[..position].into(), ..data.clone() };
        if transform.finds_nothing(evaluator.profile(&before, &Progress::default())?.tree()) {
            output::warn(&format!("{}: nothing matches", transform.describe()));
        }
    }
    Ok(())
}
