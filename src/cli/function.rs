//! `callscape calls` and `callscape source`: two looks at one function.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::arguments::PlaceArguments;
use super::output::{self, Basis};
use super::request::Request;
use super::table::TableArguments;
use crate::error::Result;
use crate::model::NodeId;
use crate::query::tables::Table;
use crate::query::{Flow, Listing, Measure, Needs, Station, ViewState};
use crate::text::{percent, printable};

/// Lines before and after one with a cost.
const CONTEXT: u32 = 2;

#[derive(clap::Args)]
pub struct FunctionArguments {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// A folder in which to look for source files
    #[arg(long, value_name = "FOLDER")]
    source_path: Vec<PathBuf>,
    #[command(flatten)]
    request: Request,
    #[command(flatten)]
    place: PlaceArguments,
}

#[derive(clap::Args)]
pub struct CallsArguments {
    #[command(flatten)]
    table: TableArguments,
    #[command(flatten)]
    function: FunctionArguments,
}

/// With no selection, the node with the most self cost.
fn open(arguments: &FunctionArguments, output: Option<&Path>) -> Result<(Measure, NodeId, ViewState)> {
    let mut opened = arguments.request.open(None, Some(&arguments.place), Needs::Least, output)?;
    let sizes = opened.picture()?.sizes;
    if sizes.series.metric.name != opened.measure.series.metric.name {
        return Err(crate::error::Error::Request(format!(
            "{} is no cost that can be shared out; `top` and `tree` show it",
            opened.measure.series.metric.name
        )));
    }
    let node = opened.selection().or(sizes.hottest(0..sizes.tree().size(), 1).pop()).unwrap_or(NodeId::new(1));
    Ok((sizes, node, opened.state))
}

pub fn calls(CallsArguments { table, function: arguments }: &CallsArguments) -> Result<()> {
    let format = table.format()?;
    let (sizes, node, _) = open(arguments, table.file())?;
    if let Some(format) = format {
        return table.write(format, &Table::calls(&sizes, Some(node)));
    }
    let flow = Flow::through_function(&sizes, node);
    let side = |column: usize| flow.stations.iter().filter(move |station| station.column == column);
    let whole = flow.stations[0].value;
    if arguments.json {
        let entry = |station: &Station| json!({ "label": station.subject.title, "value": station.value });
        let mut report = json!(Basis::of(&sizes));
        (report["label"], report["total"]) = (flow.stations[0].subject.title.as_str().into(), whole.into());
        (report["callers"], report["callees"]) = (side(0).map(entry).collect(), side(2).map(entry).collect::<Value>());
        return output::print_json(&report);
    }
    let row = |station: &Station| {
        let arrow = ["  from ", "", "  to "][station.column];
        (
            vec![sizes.format(station.value), percent(station.value / whole)],
            format!("{arrow}{}", output::name(&station.subject.title)),
        )
    };
    output::print(|out| {
        writeln!(out, "{}\n", output::heading(&sizes))?;
        output::write_table(out, &(0..3).flat_map(side).map(row).collect::<Vec<_>>())
    })
}

pub fn source(arguments: &FunctionArguments) -> Result<()> {
    let (sizes, node, state) = open(arguments, None)?;
    let listing = Listing::new(&sizes, node, &[&arguments.source_path[..], &state.source_path].concat())?;
    let text = |line: u32| listing.lines.get(line as usize - 1);
    if listing.found.is_none() {
        output::warn(&format!("{} was not found; --source-path says where to look", listing.stated));
    }
    if arguments.json {
        let lines = listing
            .costs
            .iter()
            .map(|(&line, cost)| json!({ "line": line, "self": cost.own, "total": cost.total, "text": text(line) }));
        let mut report = json!(Basis::of(&sizes));
        (report["file"], report["lines"]) = (listing.stated.as_str().into(), lines.collect());
        report["found"] = json!(listing.found.as_ref().map(|path| path.to_string_lossy()));
        return output::print_json(&report);
    }
    let around = |&line: &u32| {
        (line.saturating_sub(CONTEXT).max(1)..=line.saturating_add(CONTEXT))
            .filter(move |&near| near == line || text(near).is_some())
    };
    let lines: std::collections::BTreeSet<u32> = listing.costs.keys().flat_map(around).collect();
    let row = |line: u32| {
        let [own, total] = listing
            .costs
            .get(&line)
            .map_or([0.0; 2], |cost| [cost.own, cost.total])
            .map(|value| if value == 0.0 { String::new() } else { sizes.format(value) });
        (vec![own, total, line.to_string()], text(line).map(|text| printable(text).into()).unwrap_or_default())
    };
    let titles = (["self", "total", "line"].map(String::from).into(), output::name(&listing.stated));
    output::print(|out| {
        writeln!(out, "{}\n", output::heading(&sizes))?;
        output::write_table(out, &[titles].into_iter().chain(lines.into_iter().map(row)).collect::<Vec<_>>())
    })
}
