//! `callscape [PATH...]`: the window or, where none can open, a summary.

use std::io::Write;

use super::arguments::LookArguments;
use super::request::Request;
use super::{info, output, tree};
use crate::error::Result;
use crate::import::Loaded;
use crate::model::NodeId;
use crate::progress::Progress;
use crate::query::tables::TreeRow;
use crate::query::{DataChoice, Evaluator, Needs, SavedView};

/// A longer hot path shows only its end.
const MAX_HOT_PATH: usize = 80;

#[derive(clap::Args)]
pub struct WindowArguments {
    #[command(flatten)]
    request: Request,
    #[command(flatten)]
    look: LookArguments,
}

pub fn run(WindowArguments { request, look }: WindowArguments) -> Result<()> {
    let mut view = request.view(Some(&look))?;
    // A slip of the keyboard should not cost a window.
    if view.inputs.paths.iter().flatten().any(|path| path != "-" && !path.exists()) {
        view.inputs.load(&Progress::default())?;
    }
    // A function's bare name stands for a call path only once the tree is known.
    let mut loaded = None;
    if request.needs_runs() || look.place.names_nodes() || look.findings.names_one() {
        let opened = request.open(Some(&look), Some(&look.place), Needs::Least, None)?;
        (view.state, loaded) = (opened.state, Some(opened.loaded));
    }
    let Err(reason) = open(view.clone(), &mut loaded, &look) else { return Ok(()) };
    let subject = if view.inputs.paths.is_empty() { "the bundled example" } else { "the input" };
    output::say(format_args!("No window can open ({reason}), so here is a summary of {subject}."));
    view.inputs.paths.resize(view.inputs.paths.len().max(1), Vec::new());
    let loaded = loaded.map_or_else(|| super::load(&view.inputs, &[]).map(|(loaded, _)| loaded), Ok)?;
    summarise(Evaluator::new(loaded.runs), &view.state.data)
}

/// A window that opens takes the runs, so that it can free them.
#[cfg(feature = "gui")]
fn open(view: SavedView, loaded: &mut Option<Loaded>, look: &LookArguments) -> Result<(), String> {
    let is_dark = look.theme.map(|theme| theme == crate::query::recipe::Palette::Dark);
    let preferences = dirs::data_dir().map(|folder| folder.join("callscape/window.json"));
    let mut start = crate::app::Start { view, loaded: loaded.take(), is_dark, preferences };
    crate::app::run(&mut start).inspect_err(|_| *loaded = start.loaded)
}

#[cfg(not(feature = "gui"))]
fn open(_: SavedView, _: &mut Option<Loaded>, _: &LookArguments) -> Result<(), String> {
    Err("this build has only the command line".into())
}

fn summarise(mut evaluator: Evaluator, choice: &DataChoice) -> Result<()> {
    if let Some(change) = evaluator.change(choice, &Progress::default())? {
        return super::diff::print_summary(&change);
    }
    let measure = evaluator.measure(choice, Needs::Spread, &Progress::default())?;
    measure.series.notes.iter().for_each(|note| output::warn(note));
    let hot_path = measure.hot_path(NodeId::ROOT);
    let end = &hot_path[hot_path.len().saturating_sub(MAX_HOT_PATH)..];
    output::print(|out| {
        measure.series.profile.runs().iter().try_for_each(|run| info::write_summary(out, run))?;
        writeln!(out, "\nHot path of {}\n", output::heading(&measure))?;
        tree::write_rows(out, &measure, end.iter().copied().map(TreeRow::Node).collect())?;
        writeln!(out, "\nFor more: callscape top, tree or render. See callscape --help.")
    })
}
