//! `callscape top`: functions by self value.

use std::io::Write;

use serde::Serialize;

use super::output::{self, Basis};
use super::request::Request;
use super::table::{TableArguments, row_limit};
use crate::error::Result;
use crate::model::NodeId;
use crate::query::tables::Table;
use crate::query::{FunctionCost, Measure, Needs, functions};
use crate::text::percent;

#[derive(clap::Args)]
pub struct TopArguments {
    /// How many functions to list; 0 is all
    #[arg(short = 'n', value_name = "N", default_value_t = 20)]
    count: usize,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    table: TableArguments,
    #[command(flatten)]
    request: Request,
}

#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    basis: Basis<'a>,
    total: Option<f64>,
    functions: Vec<Function<'a>>,
}

#[derive(Serialize)]
struct Function<'a> {
    name: &'a str,
    label: &'a str,
    module: Option<&'a str>,
    #[serde(rename = "self")]
    own: f64,
    total: f64,
}

pub fn run(arguments: &TopArguments) -> Result<()> {
    let (format, count) = (arguments.table.format()?, row_limit(arguments.count));
    let measure = arguments.request.open(None, None, Needs::Least, arguments.table.file())?.measure;
    if let Some(format) = format {
        return arguments.table.write(format, &Table::functions(&measure, NodeId::ROOT, count)?);
    }
    let costs = functions(&measure, count)?;
    let total =
        (measure.series.metric.is_additive() || measure.series.metric.is_computed).then(|| measure.total(NodeId::ROOT));
    if !arguments.json {
        return print_text(&measure, total, &costs);
    }
    let function = |cost: &FunctionCost| {
        let frame = measure.tree().frames().get(cost.frame);
        let module = Some(frame.module).filter(|module| !module.is_empty());
        Function {
            name: frame.name,
            label: measure.tree().frames().label(cost.frame),
            module,
            own: cost.own,
            total: cost.total,
        }
    };
    output::print_json(&Report { basis: Basis::of(&measure), total, functions: costs.iter().map(function).collect() })
}

fn print_text(measure: &Measure, total: Option<f64>, costs: &[FunctionCost]) -> Result<()> {
    let frames = measure.tree().frames();
    let cells = |value: String, share: String| [Some(value), measure.nests().then_some(share)].into_iter().flatten();
    let row = |cost: &FunctionCost| {
        let numbers =
            [cost.own, cost.total].map(|value| cells(measure.format(value), percent(measure.column.share(value))));
        let frame = frames.get(cost.frame);
        let module =
            if frames.has_namesakes(cost.frame) { format!(" [{}]", output::name(frame.module)) } else { String::new() };
        (numbers.into_iter().flatten().collect(), output::name(frames.label(cost.frame)) + &module)
    };
    let titles = ["self", "total"].into_iter().flat_map(|title| cells(title.into(), measure.of_what().into()));
    let rows: Vec<_> = [(titles.collect(), "function".into())].into_iter().chain(costs.iter().map(row)).collect();
    output::print(|out| {
        let whole = total
            .filter(|total| !total.is_nan())
            .map(|total| format!("; {} in all", output::name(&measure.format(total))));
        writeln!(out, "{}{}\n", output::heading(measure), whole.unwrap_or_default())?;
        output::write_table(out, &rows)
    })
}
