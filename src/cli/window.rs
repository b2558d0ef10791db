//! `callscape [PATH...]`: the window or, where none can open, a summary.

use std::io::Write;

use super::arguments::LookArguments;
use super::request::Request;
use super::{info, output, tree};
use crate::error::Result;
use crate::model::NodeId;
use crate::progress::Progress;
use crate::query::tables::TreeRow;
use crate::query::{Evaluator, Needs, SavedView};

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
    let is_piped = view.inputs.paths.iter().flatten().any(|path| path == "-");
    if is_piped && request.needs_runs() {
        return Err(crate::error::Error::Request(
            "with these options the window cannot read standard input; save it to a file".into(),
        ));
    }
    // A function's bare name stands for a call path only once the tree is known.
    if request.needs_runs() || (!is_piped && (look.place.names_nodes() || look.findings.names_one())) {
        view.state = request.open(Some(&look), Some(&look.place), Needs::Least, None)?.state;
    }
    let Err(reason) = open(view.clone(), &look) else { return Ok(()) };
    let subject = if view.inputs.paths.is_empty() { "the bundled example" } else { "the input" };
    output::say(format_args!("No window can open ({reason}), so here is a summary of {subject}."));
    view.inputs.paths.resize(view.inputs.paths.len().max(1), Vec::new());
    summarise(&view)
}

#[cfg(feature = "gui")]
fn open(view: SavedView, look: &LookArguments) -> Result<(), String> {
    let is_dark = look.theme.map(|theme| theme == crate::query::recipe::Palette::Dark);
    let preferences = dirs::data_dir().map(|folder| folder.join("callscape/window.json"));
    crate::app::run(crate::app::Start { view, is_dark, preferences })
}

#[cfg(not(feature = "gui"))]
fn open(_: SavedView, _: &LookArguments) -> Result<(), String> {
    Err("this build has only the command line".into())
}

fn summarise(view: &SavedView) -> Result<()> {
    let measure = Evaluator::new(super::load(&view.inputs, &[])?).measure(
        &view.state.data,
        Needs::Spread,
        &Progress::default(),
    )?;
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
