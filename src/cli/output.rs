//! Writing to the terminal, as text or JSON.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use serde::Serialize;

use crate::error::{Error, Result, describe};
use crate::export::write_atomically;
use crate::model::{NodeId, Tree};
use crate::query::{Measure, Reduction, describe_runs};
use crate::text::{clipped, printable};

/// Longer names are cut in text, and whole in JSON.
const MAX_NAME: usize = 160;

pub type Out = BufWriter<io::StdoutLock<'static>>;

/// A reader that stops early, as `head` does, is no error.
pub fn print(write: impl FnOnce(&mut Out) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::File { file: "standard output".into(), cause: describe(&error) })
        }
        _ => Ok(()),
    }
}

/// `-` is standard output.
pub fn write_to(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    if ["-", "/dev/stdout", "/dev/fd/1"].map(Path::new).contains(&path) {
        print(|out| write(out))
    } else {
        write_atomically(path, write)
    }
}

/// NaN becomes `null`.
pub fn print_json(value: &impl Serialize) -> Result<()> {
    print(|out| serde_json::to_writer(&mut *out, value).map_err(io::Error::from).and_then(|()| writeln!(out)))
}

/// To standard error, of whose own failure nothing more can be said.
pub fn say(line: impl Display) {
    _ = writeln!(io::stderr(), "{line}");
}

pub fn warn(text: &str) {
    say(format_args!("warning: {}", printable(text)));
}

pub fn note(text: &str) {
    say(format_args!("note: {}", printable(text)));
}

pub fn name(text: &str) -> String {
    printable(&clipped(text, MAX_NAME)).into_owned()
}

/// The node after its caller.
pub fn short_path(tree: &Tree, node: NodeId) -> String {
    let label = |node| printable(&clipped(tree.label(node), 70)).into_owned();
    match tree.parent(node).filter(|&caller| caller != NodeId::ROOT) {
        Some(caller) => {
            format!("{}{} › {}", if tree.depth(node) > 2 { "… › " } else { "" }, label(caller), label(node))
        }
        None => label(node),
    }
}

/// Says what was read and what the numbers are.
pub fn heading(measure: &Measure) -> String {
    let reading = match measure.series.profile.runs() {
        runs @ [run] => format!("{} ({})", run.about.name, describe_runs(runs)),
        runs => describe_runs(runs),
    };
    let filters = measure.choice.filters().map(|filters| format!(" ({filters})"));
    printable(&format!("{reading}: {}{}", measure.heading(), filters.unwrap_or_default())).into_owned()
}

/// The keys that say what the numbers in a JSON result are.
#[derive(Serialize)]
pub struct Basis<'a> {
    metric: &'a str,
    unit: Option<&'a str>,
    reduction: Reduction,
    basis: String,
    runs: Vec<&'a str>,
    /// What filters took out.
    dropped: f64,
}

impl<'a> Basis<'a> {
    pub fn of(measure: &'a Measure) -> Self {
        let (series, choice) = (&measure.series, &measure.choice);
        Self {
            metric: &series.metric.name,
            unit: series.metric.unit.stated(),
            reduction: choice.reduction,
            basis: series.basis(choice),
            dropped: measure.column.dropped,
            runs: series.runs().map(|run| run.about.name.as_str()).collect(),
        }
    }
}

/// Numbers aligned right, and then one free text.
pub fn write_table(out: &mut Out, rows: &[(Vec<String>, String)]) -> io::Result<()> {
    let mut widths = vec![0; rows.first().map_or(0, |(cells, _)| cells.len())];
    for (cells, _) in rows {
        widths.iter_mut().zip(cells).for_each(|(width, cell)| *width = cell.chars().count().max(*width));
    }
    for (cells, text) in rows {
        cells.iter().zip(&widths).try_for_each(|(cell, width)| write!(out, "{cell:>width$}  "))?;
        writeln!(out, "{text}")?;
    }
    Ok(())
}
