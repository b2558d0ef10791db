//! `callscape export`: the tree in another tool's format, or a stretch of a trace as a trace.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use clap::ValueEnum;
use clap::builder::PossibleValue;

use super::output;
use super::phases::traced_run;
use super::request::{Opened, Request};
use crate::error::{Error, Result};
use crate::export::{TreeExport, TreeFormat, save_otf2};
use crate::progress::Progress;
use crate::query::timeline::from_to;
use crate::query::{Needs, Window};
use crate::text::counted;
use crate::trace::phases::Phases;

#[derive(Clone, Copy)]
enum Format {
    Tree(TreeFormat),
    Otf2,
}

impl ValueEnum for Format {
    fn value_variants<'a>() -> &'a [Self] {
        static ALL: LazyLock<Vec<Format>> = LazyLock::new(|| {
            TreeFormat::value_variants().iter().copied().map(Format::Tree).chain([Format::Otf2]).collect()
        });
        &ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        match self {
            Self::Tree(format) => format.to_possible_value(),
            Self::Otf2 => Some(PossibleValue::new("otf2").help("A trace, as a new folder or as NAME.otf2")),
        }
    }
}

#[derive(clap::Args)]
pub struct ExportArguments {
    /// [default: what the name of FILE suggests]
    #[arg(long, value_name = "FORMAT")]
    format: Option<Format>,
    /// `-` is standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Of a trace, only the two iterations that stand for its longest loop
    #[arg(long)]
    representative: bool,
    #[command(flatten)]
    request: Request,
}

pub fn run(arguments: &ExportArguments) -> Result<()> {
    let (path, progress) = (&arguments.output, Progress::default());
    let is_anchor = path.extension().is_some_and(|extension| extension == "otf2");
    let format = arguments.format.or(TreeFormat::of_path(path).map(Format::Tree)).or(is_anchor.then_some(Format::Otf2));
    let format = format.ok_or_else(|| {
        Error::Request("say which format to write: --format folded, pprof, speedscope, csv or otf2".into())
    })?;
    if matches!(format, Format::Otf2) && path == Path::new("-") {
        return Err(Error::Request("an OTF2 trace is several files; name a new folder for them with -o".into()));
    }
    let mut opened = arguments.request.open(None, None, Needs::Least, Some(path))?;
    if arguments.representative {
        let (run, trace) = traced_run(&opened, "--representative")?;
        let phases = Phases::find(trace, run.window().unwrap_or(trace.span), &progress)?;
        let lacking = || Error::Request(format!("{} has no period, so no stretch stands for it", run.about.name));
        opened.state.data.window = Some(Window::of_span(run, phases.main_loop().ok_or_else(lacking)?.representative));
        opened.measure = opened.evaluator.measure(&opened.state.data, Needs::Least, &progress)?;
    }
    let Format::Tree(format) = format else { return write_trace(&opened, path) };
    let export = TreeExport::new(format, &mut opened.evaluator, &opened.state.data, &progress)?;
    export.notes.iter().for_each(|note| output::note(note));
    output::write_to(path, |out| export.write(out))
}

fn write_trace(opened: &Opened, path: &Path) -> Result<()> {
    let ((run, trace), data) = (traced_run(opened, "writing OTF2")?, &opened.state.data);
    if data.ranks.is_some() || !data.transforms.is_empty() || !data.renames.is_empty() {
        let cause = "a trace is written with all its ranks and calls, so --ranks, --rename and filters do not apply";
        return Err(Error::Request(cause.into()));
    }
    let events = save_otf2(run, path, &Progress::default())?;
    output::note(&format!(
        "wrote {}, from {}",
        counted(events as usize, "event"),
        from_to(run.window().unwrap_or(trace.span))
    ));
    Ok(())
}
