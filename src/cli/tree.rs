//! `callscape tree`: the calling-context tree, pruned as text or whole as JSON.

use std::io::{self, Write};

use serde::{Serialize, Serializer};

use super::output::{self, Basis, Out};
use super::request::Request;
use super::table::TableArguments;
use crate::error::Result;
use crate::model::FrameKind;
use crate::query::tables::{Table, TreeRow, pruned_tree};
use crate::query::{Measure, Needs, Reduction};
use crate::text::{counted, percent, times};

/// Deeper rows state their depth in place of more indentation.
const MAX_INDENT: usize = 60;

#[derive(clap::Args)]
pub struct TreeArguments {
    /// Print JSON, with every node
    #[arg(long)]
    json: bool,
    /// Levels below the outermost frames
    #[arg(long, value_name = "N")]
    depth: Option<u32>,
    /// Leave out of the text the nodes under this share of all
    #[arg(long, value_name = "PERCENT", default_value = "0.5%", value_parser = crate::text::parse_percent)]
    min_share: f64,
    #[command(flatten)]
    table: TableArguments,
    #[command(flatten)]
    request: Request,
}

pub fn run(arguments: &TreeArguments) -> Result<()> {
    let format = arguments.table.format()?;
    let measure = arguments.request.open(None, None, Needs::Spread, arguments.table.file())?.measure;
    let deepest = arguments.depth.map_or(u32::MAX, |depth| depth.saturating_add(1));
    if arguments.json {
        return output::print_json(&Report { basis: Basis::of(&measure), nodes: Nodes { measure: &measure, deepest } });
    }
    let rows = pruned_tree(&measure, deepest, arguments.min_share);
    if let Some(format) = format {
        return arguments.table.write(format, &Table::tree(&measure, rows));
    }
    output::print(|out| {
        writeln!(out, "{}\n", output::heading(&measure))?;
        write_rows(out, &measure, rows)
    })
}

#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    basis: Basis<'a>,
    nodes: Nodes<'a>,
}

/// Written one at a time, since there may be millions.
struct Nodes<'a> {
    measure: &'a Measure,
    deepest: u32,
}

#[derive(Serialize)]
struct Node<'a> {
    id: usize,
    parent: Option<usize>,
    name: &'a str,
    label: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    module: &'a str,
    #[serde(skip_serializing_if = "FrameKind::is_function")]
    kind: FrameKind,
    #[serde(skip_serializing_if = "str::is_empty")]
    file: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u32>,
    #[serde(rename = "self")]
    own: f64,
    total: f64,
    min: f64,
    mean: f64,
    max: f64,
}

impl Serialize for Nodes<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (measure, tree) = (self.measure, self.measure.tree());
        serializer.collect_seq(tree.nodes().skip(1).filter(|&node| tree.depth(node) <= self.deepest).map(|node| {
            let (frame, range) = (tree.frame(node), measure.total_range(node));
            Node {
                id: node.index() - 1,
                parent: tree.parent(node).and_then(|parent| parent.index().checked_sub(1)),
                name: frame.name,
                label: tree.label(node),
                kind: frame.kind,
                file: frame.file,
                line: frame.line,
                module: frame.module,
                own: measure.own(node),
                total: measure.total(node),
                min: range.min(),
                mean: range.mean(),
                max: range.max(),
            }
        }))
    }
}

pub fn write_rows(out: &mut Out, measure: &Measure, rows: Vec<TreeRow>) -> io::Result<()> {
    let (tree, column, unit) = (measure.tree(), &measure.column, &measure.series.metric.unit);
    let has_ranks = measure.spread.is_some() && measure.choice.reduction != Reduction::Imbalance;
    let line = |[total, share, own, max, imbalance]: [String; 5], depth: u32, text: String| {
        let cells = [
            Some(total),
            measure.nests().then_some(share),
            Some(own),
            has_ranks.then_some(max),
            has_ranks.then_some(imbalance),
        ];
        let level = depth as usize - 1;
        let marker = if level > MAX_INDENT { format!("[{level}] ") } else { String::new() };
        (cells.into_iter().flatten().collect(), format!("{:1$}{marker}{text}", "", 2 * level.min(MAX_INDENT)))
    };
    let row = |row: TreeRow| match row {
        TreeRow::Node(node) => {
            let (range, share) = (measure.total_range(node), percent(column.share(column.total(node))));
            let [total, own] = [measure.total(node), measure.own(node)].map(|value| measure.format(value));
            let cells = [total, share, own, unit.format(range.max()), times(range.imbalance())];
            line(cells, tree.depth(node), output::name(tree.label(node)))
        }
        TreeRow::Others { depth, count, total } => {
            let cost = if measure.nests() { measure.format(total) } else { String::new() };
            let cells = [cost, percent(column.share(total)), String::new(), String::new(), String::new()];
            line(cells, depth, format!("({})", counted(count, "other")))
        }
    };
    let slowest = format!("max {}", measure.series.over.label());
    let titles = line(
        ["total", measure.of_what(), &measure.own_title().to_lowercase(), &slowest, "imbalance"].map(Into::into),
        1,
        "call path".into(),
    );
    output::write_table(out, &[titles].into_iter().chain(rows.into_iter().map(row)).collect::<Vec<_>>())
}
