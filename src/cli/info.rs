//! `callscape info`: what was loaded.

use std::io::{self, Write};
use std::sync::Arc;

use serde_json::{Value, json};

use super::arguments::{InputArguments, RunArguments};
use super::output::{self, Out};
use crate::error::Result;
use crate::model::{Metric, Run};
use crate::query::{MenuEntry, describe_run, describe_runs, metric_menu};
use crate::text::{counted, printable};

#[derive(clap::Args)]
pub struct InfoArguments {
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    inputs: InputArguments,
    #[command(flatten)]
    choice: RunArguments,
}

pub fn run(arguments: &InfoArguments) -> Result<()> {
    let runs = arguments.choice.among(super::load(&arguments.inputs.inputs(), &[])?.0.runs)?;
    if arguments.json {
        let described: Vec<Value> = runs.iter().map(|run| as_json(run)).collect();
        return output::print_json(&json!({ "reading": describe_runs(&runs), "runs": described }));
    }
    output::print(|out| {
        writeln!(out, "{}", describe_runs(&runs))?;
        runs.iter().try_for_each(|run| write_run(out, run))
    })
}

fn as_json(run: &Run) -> Value {
    let metric = |(index, metric): (usize, &Metric)| {
        json!({
            "name": metric.name,
            "unit": metric.unit.stated(),
            "total": metric.is_additive().then(|| run.total(index)),
            "unattributed": metric.is_additive().then_some(metric.unattributed),
            "combine": metric.combine.label(),
            "combined": run.total(index),
            "part_of": metric.part_of,
        "computed": metric.is_computed,
        })
    };
    let about = &run.about;
    json!({
        "name": about.name,
        "path": about.path.to_string_lossy(),
        "format": about.format,
        "processes": run.locations().processes(),
    "shape": about.shape,
        "locations": run.locations().all().len(),
        "contexts": run.tree().contexts(),
        "wall_time_s": run.wall_time(),
        "warnings": run.warnings(),
        "notes": run.notes(),
        "metadata": Value::from_iter(about.metadata.iter().cloned()),
        "metrics": Value::from_iter(run.listed_metrics().map(metric)),
    })
}

pub fn write_summary(out: &mut Out, run: &Arc<Run>) -> io::Result<()> {
    let contexts = counted(run.tree().contexts(), "context");
    writeln!(out, "{} ({}): {}, {contexts}", printable(&run.about.name), run.about.format, describe_run(run))
}

fn write_run(out: &mut Out, run: &Arc<Run>) -> io::Result<()> {
    writeln!(out)?;
    write_summary(out, run)?;
    run.notes().iter().try_for_each(|note| writeln!(out, "  note: {}", printable(note)))?;
    let row = |&MenuEntry { metric, depth, .. }: &MenuEntry<'_>| {
        let index = run.metric_named(&metric.name).expect("the menu is of this run");
        let remark = match metric.unattributed {
            _ if !metric.is_additive() => format!(" (the {}; not a sum)", metric.combine.label()),
            0.0 => String::new(),
            outside => format!(" (and {} outside any call path)", metric.unit.format(outside)),
        };
        let indent = "  ".repeat(depth);
        let cells = vec![String::new(), printable(&metric.unit.format(run.total(index))).into_owned()];
        (cells, format!("{indent}{}{remark}", output::name(&metric.name)))
    };
    let menu = metric_menu(std::slice::from_ref(run));
    let rows: Vec<_> = menu.iter().filter(|entry| entry.has_data).map(row).collect();
    output::write_table(out, &rows)?;
    match menu.len() - rows.len() {
        0 => Ok(()),
        empty => writeln!(out, "  and {} with no data", counted(empty, "metric")),
    }
}
