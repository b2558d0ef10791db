//! `callscape phases`: the phases and loops of a trace.

use std::io::Write;
use std::process::ExitCode;
use std::sync::Arc;

use serde::Serialize;

use super::output;
use super::request::{Opened, Request};
use crate::error::Result;
use crate::model::{NodeId, Run};
use crate::progress::Progress;
use crate::query::Needs;
use crate::query::timeline::duration;
use crate::text::{counted, grouped, percent};
use crate::trace::phases::{Loop, Phase, Phases, efficiencies};
use crate::trace::{Span, Trace, seconds};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Find a trace's start-up, loops and output, with periods and iteration counts
    Phases(Box<Arguments>),
}

#[derive(clap::Args)]
pub struct Arguments {
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    request: Request,
}

#[derive(Serialize)]
struct Report<'a> {
    run: &'a str,
    /// Whose calls give the times.
    rank: u32,
    thread: u32,
    phases: Vec<Entry<'a>>,
    flushes: Vec<Stretch>,
}

#[derive(Serialize, Default)]
struct Stretch {
    start_s: f64,
    end_s: f64,
}

#[derive(Serialize, Default)]
struct Entry<'a> {
    kind: &'static str,
    #[serde(flatten)]
    span: Stretch,
    period_s: Option<f64>,
    iterations: Option<usize>,
    function: Option<&'a str>,
    path: Option<Vec<&'a str>>,
    counted_by: Option<Vec<&'a str>>,
    representative: Option<Representative>,
    /// Without the perturbed iterations.
    steady: Option<Efficiencies>,
    iteration_starts_s: Vec<f64>,
    perturbed_iterations: &'a [usize],
    perturbed: Vec<Stretch>,
    children: Vec<Entry<'a>>,
}

#[derive(Serialize)]
struct Representative {
    #[serde(flatten)]
    span: Stretch,
    #[serde(flatten)]
    efficiencies: Efficiencies,
}

#[derive(Serialize)]
struct Efficiencies {
    load_balance: f64,
    communication_efficiency: f64,
    parallel_efficiency: f64,
}

impl From<Span> for Stretch {
    fn from(span: Span) -> Self {
        Self { start_s: seconds(span.start), end_s: seconds(span.end) }
    }
}

impl Efficiencies {
    fn of(trace: &Trace, stretches: &[Span]) -> Self {
        let [load_balance, communication_efficiency] = efficiencies(trace, stretches);
        Self { load_balance, communication_efficiency, parallel_efficiency: load_balance * communication_efficiency }
    }
}

impl<'a> Entry<'a> {
    fn of_phase(trace: &'a Trace, phase: &'a Phase) -> Self {
        let plain = || Self { kind: phase.kind.label(), span: phase.span.into(), ..Self::default() };
        phase.as_loop().map_or_else(plain, |found| Self::of_loop(trace, found))
    }

    fn of_loop(trace: &'a Trace, found: &'a Loop) -> Self {
        let path = |node: NodeId| trace.tree.stack(node).into_iter().map(|node| trace.tree.name(node)).collect();
        let efficiencies = Efficiencies::of(trace, &[found.representative]);
        Self {
            kind: "iterative",
            span: found.span().into(),
            period_s: Some(seconds(found.period)),
            iterations: Some(found.iterations.len()),
            function: (found.node != NodeId::ROOT).then(|| trace.tree.name(found.node)),
            path: Some(path(found.node)),
            counted_by: found.marker.map(path),
            representative: Some(Representative { span: found.representative.into(), efficiencies }),
            steady: Some(Efficiencies::of(trace, &found.steady_stretches())),
            iteration_starts_s: found.iterations.iter().map(|iteration| seconds(iteration.start)).collect(),
            perturbed_iterations: &found.perturbed,
            perturbed: found.perturbed_stretches().into_iter().map(Stretch::from).collect(),
            children: found.children.iter().map(|child| Self::of_loop(trace, child)).collect(),
        }
    }
}

/// The one run on show, and its trace.
pub(super) fn traced_run<'a>(opened: &'a Opened, purpose: &str) -> Result<(&'a Arc<Run>, &'a Arc<Trace>)> {
    let run = super::tracing::sole_run(&opened.measure)?;
    Ok((run, run.needed_trace(purpose)?))
}

pub fn run(Command::Phases(arguments): Command) -> Result<ExitCode> {
    let opened = arguments.request.open(None, None, Needs::Least, None)?;
    let (run, trace) = traced_run(&opened, "finding phases")?;
    let phases = Phases::find(trace, run.window().unwrap_or(trace.span), &Progress::default())?;
    let location = trace.tracks.get(phases.track).map(|track| track.location).unwrap_or_default();
    if arguments.json {
        output::print_json(&Report {
            run: &run.about.name,
            rank: location.rank,
            thread: location.thread,
            phases: phases.all.iter().map(|phase| Entry::of_phase(trace, phase)).collect(),
            flushes: phases.flushes.iter().copied().map(Stretch::from).collect(),
        })?;
    } else {
        output::print(|out| {
            let found = match phases.loops().count() {
                0 => "no period".into(),
                count => counted(count, "iterative phase"),
            };
            writeln!(out, "{}: {found}, as seen on rank {}\n", output::name(&run.about.name), location.rank)?;
            output::write_table(out, &rows(trace, &phases))?;
            phases.loops().try_for_each(|found| writeln!(out, "\n{}", remarks(trace, found)))
        })?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Exact enough to be given to `--between`.
fn exactly(span: Span) -> String {
    let decimals = (4.0 - span.seconds().max(1e-9).log10()).clamp(0.0, 9.0) as usize;
    format!("{:.decimals$}..{:.decimals$}", seconds(span.start), seconds(span.end))
}

fn name(trace: &Trace, found: &Loop) -> String {
    match found.marker {
        Some(marker) if found.node == NodeId::ROOT => format!("of {}", output::name(trace.tree.label(marker))),
        None if found.node == NodeId::ROOT => "outside any function".into(),
        _ => format!("in {}", output::short_path(&trace.tree, found.node)),
    }
}

fn rows(trace: &Trace, phases: &Phases) -> Vec<(Vec<String>, String)> {
    let mut rows = vec![(["Start", "End", "Period", "Iterations"].map(String::from).into(), "Phase".into())];
    for phase in &phases.all {
        let mut open: Vec<(usize, &Loop)> = phase.as_loop().map(|found| (0, found)).into_iter().collect();
        if open.is_empty() {
            let cells = vec![duration(phase.span.start), duration(phase.span.end), String::new(), String::new()];
            rows.push((cells, phase.kind.label().into()));
        }
        while let Some((level, found)) = open.pop() {
            let times = [found.span().start, found.span().end, found.period].map(duration);
            let cells = times.into_iter().chain([grouped(found.iterations.len() as u64)]).collect();
            rows.push((cells, format!("{}loop {}", "  ".repeat(level), name(trace, found))));
            open.extend(found.children.iter().rev().map(|child| (level + 1, child)));
        }
    }
    rows
}

fn remarks(trace: &Trace, found: &Loop) -> String {
    let [part, whole] = [vec![found.representative], found.steady_stretches()]
        .map(|stretches| percent(Efficiencies::of(trace, &stretches).parallel_efficiency));
    let mut text = format!(
        "Loop {}\n  representative: {} s, with a parallel efficiency of {part} against {whole} in all steady iterations",
        name(trace, found),
        exactly(found.representative),
    );
    if !found.perturbed.is_empty() {
        let stretches =
            crate::text::listed(found.perturbed_stretches().into_iter().map(|span| exactly(span) + " s"), 3);
        text += &format!("\n  set aside: {}, at {stretches}", counted(found.perturbed.len(), "perturbed iteration"));
    }
    text
}
