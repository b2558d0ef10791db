//! `callscape diagnose`: findings, worst first.

use std::io::{self, Write};
use std::path::PathBuf;

use super::output::{self, Out};
use super::request::Request;
use super::scaling::SeriesArguments;
use super::table::TableArguments;
use crate::diagnose::{Catalog, Diagnosis, Experiment, Finding, Place, Verdict, diagnose, table};
use crate::error::{Error, Result};
use crate::export::write_atomically;
use crate::model::Tree;
use crate::progress::Progress;
use crate::query::{DiagnosisSettings, Measure, Needs};
use crate::text::{clipped, counted, listed, percent, printable};

const WIDTH: usize = 110;
const FRAMES_SHOWN: usize = 4;

#[derive(clap::Args)]
pub struct DiagnoseArguments {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Also print every hypothesis that was tested
    #[arg(long, conflicts_with = "json")]
    show_search: bool,
    /// Write a filter file for Score-P, if measuring costs too much
    #[arg(long, value_name = "FILE")]
    filter_file: Option<PathBuf>,
    /// Print the built-in rules and strategies, and do nothing else
    #[arg(long, exclusive = true)]
    print_rules: bool,
    #[command(flatten)]
    table: TableArguments,
    #[command(flatten)]
    search: SearchArguments,
    #[command(flatten)]
    request: Request,
    #[command(flatten)]
    series: SeriesArguments,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Diagnosis")]
pub struct SearchArguments {
    /// A TOML file that adds rules or changes thresholds
    #[arg(long, value_name = "FILE")]
    rules: Vec<PathBuf>,
    /// top-down, worst-first, baseline, series, or one from a rule file [default: what suits the inputs]
    #[arg(long, value_name = "NAME")]
    strategy: Option<String>,
    /// Refine this hypothesis, whatever the strategy would do
    #[arg(long, value_name = "ID")]
    refine: Vec<String>,
}

impl SearchArguments {
    pub fn apply(&self, settings: &mut DiagnosisSettings) {
        settings.rules.extend(self.rules.iter().cloned());
        settings.refine.extend(self.refine.iter().cloned());
        settings.strategy = self.strategy.clone().or(settings.strategy.take());
    }
}

pub fn run(arguments: &DiagnoseArguments) -> Result<()> {
    if arguments.print_rules {
        let mut files = Catalog::built_in().iter();
        return output::print(|out| files.try_for_each(|(name, text)| writeln!(out, "# ---- {name}\n\n{text}")));
    }
    let (format, mut view) = (arguments.table.format()?, arguments.request.view(None)?);
    arguments.search.apply(&mut view.state.findings.search);
    let settings = view.state.findings.search.clone();
    arguments.series.apply(&mut view.state.scaling);
    // A slip in these shows before a long read.
    let catalog = Catalog::load(&settings.rules)?;
    settings.strategy.iter().try_for_each(|name| catalog.strategy(name).map(drop))?;
    if arguments.filter_file.is_some() && format.is_some() {
        return Err(Error::Request("--filter-file does not go with a table".into()));
    }
    let file = arguments.filter_file.as_deref().or(arguments.table.file());
    if view.state.data.filters().is_some() || view.state.data.metric.is_some() {
        output::note("a diagnosis is of all the time in the whole tree, whatever the filters and the metric");
    }
    let mut opened = arguments.request.open_view(view, None, None, Needs::Least, file)?;
    let diagnosis = diagnose(&mut opened.evaluator, &opened.state.as_diagnosed(), &settings, &Progress::default())?;
    if let Some(path) = &arguments.filter_file {
        match diagnosis.findings.iter().find_map(|finding| finding.filter_file.as_ref()) {
            Some(text) => write_atomically(path, |out| out.write_all(text.as_bytes()))?,
            None => output::warn(&format!("no function needs filtering, so {} is not written", path.display())),
        }
    }
    match format {
        Some(format) => arguments.table.write(format, &table(&diagnosis)),
        None if arguments.json => output::print_json(&diagnosis),
        None => output::print(|out| {
            write_text(out, &diagnosis, &opened.measure)?;
            if arguments.show_search { write_search(out, &diagnosis) } else { Ok(()) }
        }),
    }
}

/// Wraps `text` beside `head`.
fn paragraph(out: &mut Out, head: &str, text: &str) -> io::Result<()> {
    let (indent, text) = (head.chars().count(), printable(text));
    let mut column = indent;
    for (position, word) in text.split_whitespace().enumerate() {
        let length = word.chars().count();
        if position == 0 {
            write!(out, "{head}")?;
        } else if column + length >= WIDTH {
            write!(out, "\n{:indent$}", "")?;
            column = indent;
        } else {
            write!(out, " ")?;
        }
        write!(out, "{word}")?;
        column += length + 1;
    }
    if column > indent { writeln!(out) } else { Ok(()) }
}

fn place(tree: &Tree, place: &Place, has_ranks: bool) -> String {
    let labels: Vec<&str> = match tree.find(&place.node_path()) {
        Some(node) => tree.stack(node).into_iter().map(|node| tree.label(node)).collect(),
        None => place.path.iter().map(String::as_str).collect(),
    };
    let hidden = labels.len().saturating_sub(FRAMES_SHOWN);
    let shown = (hidden > 0).then_some("…").into_iter().chain(labels[hidden..].iter().copied());
    let path = shown.map(|label| clipped(label, 60)).collect::<Vec<_>>().join(" › ");
    let ranks = place.rank_set().filter(|_| has_ranks).map(|ranks| format!(", on {}", ranks.describe()));
    format!("{}{}", if path.is_empty() { "outside the recorded calls" } else { &path }, ranks.unwrap_or_default())
}

fn write_finding(out: &mut Out, number: usize, finding: &Finding, tree: &Tree, has_ranks: bool) -> io::Result<()> {
    let doubt = finding.confidence.filter(|it| *it < 1.0).map(|it| format!(", confidence {it}")).unwrap_or_default();
    let title = format!("{} ({} of all time{doubt})", finding.title, percent(finding.severity));
    writeln!(out)?;
    paragraph(out, &format!("{number}. "), &title)?;
    paragraph(out, "   ", &finding.explanation)?;
    let evidence = finding.evidence.iter().map(|it| it.text.as_str()).collect::<Vec<_>>().join("; ");
    let lines = [
        ("Symptom", Some(place(tree, &finding.symptom(), has_ranks))),
        ("Cause", finding.cause.as_ref().map(|cause| place(tree, cause, has_ranks))),
        ("When", finding.time.as_ref().map(|time| time.describe())),
        ("Evidence", Some(evidence)),
        ("Gain", finding.gain.as_ref().map(|gain| gain.text.clone())),
        ("Advice", Some(finding.advice.clone())),
    ];
    lines.into_iter().try_for_each(|(name, text)| paragraph(out, &format!("   {name:<9} "), &text.unwrap_or_default()))
}

fn write_text(out: &mut Out, diagnosis: &Diagnosis, measure: &Measure) -> io::Result<()> {
    let (tree, has_ranks) = (measure.tree(), measure.series.runs().any(|run| run.locations().ranks().len() > 1));
    let found =
        if diagnosis.findings.is_empty() { "no findings".into() } else { counted(diagnosis.findings.len(), "finding") };
    let tested = format!("{} tested", diagnosis.search.len());
    writeln!(out, "{}", printable(&format!("{}: {found} ({} search, {tested})", diagnosis.run, diagnosis.strategy)))?;
    paragraph(out, "", &diagnosis.notes.join(" "))?;
    diagnosis
        .findings
        .iter()
        .zip(1..)
        .try_for_each(|(finding, number)| write_finding(out, number, finding, tree, has_ranks))?;

    let share = |finding: &Finding| format!("  {:>6}  ", percent(finding.severity));
    if !diagnosis.improvements.is_empty() {
        writeln!(out, "\nBetter than the baseline:")?;
    }
    for better in &diagnosis.improvements {
        paragraph(out, &share(better), &better.explanation)?;
    }
    if !diagnosis.hot_spots.is_empty() {
        writeln!(out, "\nHot spots, which need not be problems:")?;
    }
    diagnosis
        .hot_spots
        .iter()
        .try_for_each(|spot| paragraph(out, &share(spot), &place(tree, &spot.symptom(), false)))?;

    let mut unknown: Vec<(&Experiment, Vec<&str>)> = Vec::new();
    for (hypothesis, experiment) in diagnosis.search.iter().filter_map(|it| Some((it, it.experiment.as_ref()?))) {
        match unknown.iter_mut().find(|(known, _)| *known == experiment) {
            Some((_, labels)) if labels.contains(&hypothesis.label.as_str()) => {}
            Some((_, labels)) => labels.push(&hypothesis.label),
            None => unknown.push((experiment, vec![&hypothesis.label])),
        }
    }
    if !unknown.is_empty() {
        writeln!(out, "\nThis data cannot decide:")?;
    }
    for (Experiment { measurement, command }, labels) in unknown {
        let labels = crate::text::capitalised(&listed(labels, 4));
        paragraph(out, "  ", &format!("{labels}. That takes {measurement}:"))?;
        writeln!(out, "      {}", printable(command))?;
    }
    Ok(())
}

fn write_search(out: &mut Out, diagnosis: &Diagnosis) -> io::Result<()> {
    writeln!(out, "\nThe search (+ accepted, - rejected, ? unknown; an id in brackets is for --refine):")?;
    for one in &diagnosis.search {
        let mark = match one.verdict {
            Verdict::Accepted => '+',
            Verdict::Rejected => '-',
            Verdict::Unknown => '?',
        };
        let evidence = one.evidence.iter().map(|it| it.text.as_str()).collect::<Vec<_>>().join("; ");
        let id = if one.can_refine { format!(" [{}]", one.id) } else { String::new() };
        let line = format!("{mark} {}{}{evidence}{id}", one.label, if evidence.is_empty() { "" } else { ": " });
        writeln!(out, "{:indent$}{}", "", printable(&line), indent = 2 * one.depth + 2)?;
    }
    Ok(())
}
