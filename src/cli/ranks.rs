//! `callscape ranks`: the clusters of ranks, and a node's value on each.

use std::io::Write;

use serde_json::{Value, json};

use super::arguments::PlaceArguments;
use super::output::{self, Basis};
use super::request::Request;
use super::table::{TableArguments, row_limit};
use crate::error::Result;
use crate::progress::Progress;
use crate::query::ranks::{Cluster, Clusters};
use crate::query::tables::Table;
use crate::query::{Detail, Distribution, Needs, Over};
use crate::text::times;

#[derive(clap::Args)]
pub struct RanksArguments {
    /// How many ranks to list, highest first; 0 is all. JSON has all, in order
    #[arg(short = 'n', value_name = "N", default_value_t = 10)]
    count: usize,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    table: TableArguments,
    #[command(flatten)]
    request: Request,
    #[command(flatten)]
    place: PlaceArguments,
}

pub fn run(arguments: &RanksArguments) -> Result<()> {
    let (format, count, progress) = (arguments.table.format()?, row_limit(arguments.count), Progress::default());
    let mut opened = arguments.request.open(None, Some(&arguments.place), Needs::Least, arguments.table.file())?;
    let picture = opened.picture()?;
    let (measure, tree, node) =
        (&picture.measure, picture.tree(), opened.selection().unwrap_or(picture.zoom_root(&opened.state.zoom)));
    if let Some(format) = format {
        return arguments.table.write(format, &Table::ranks(measure, node, count, &progress)?);
    }
    let (clusters, detail) = (Clusters::new(&picture.sizes, &progress)?, Detail::new(measure, node, &progress)?);
    let Distribution { run, slots, totals, own, range, .. } = &detail.runs[0];
    let (unit, over) = (&measure.series.metric.unit, measure.series.over);
    if arguments.json {
        let cluster = |cluster: &Cluster| {
            let differences = cluster
                .differences
                .iter()
                .map(|&(node, difference)| json!({ "name": tree.name(node), "difference": difference }));
            json!({ "ranks": cluster.subject.ranks, "size": cluster.size, "outlier": cluster.is_outlier, "mean": cluster.total, "differences": Value::from_iter(differences) })
        };
        let value = |at: usize| json!({ "rank": slots[at].rank, "thread": (over == Over::Threads).then_some(slots[at].thread), "self": own[at], "total": totals[at] });
        let mut report = json!(Basis::of(measure));
        (report["run"], report["name"]) = (run.about.name.as_str().into(), tree.name(node).into());
        (report["values"], report["clusters"]) =
            ((0..slots.len()).map(value).collect(), clusters.all.iter().map(cluster).collect());
        return output::print_json(&report);
    }

    let order = detail.runs[0].highest_first().into_iter().take(count);
    let row = |at: usize| {
        let thread = (over == Over::Threads).then(|| format!(" thread {}", slots[at].thread));
        let host = run.locations().host(slots[at].rank).map(|host| format!(", {}", output::name(host)));
        let name = format!("rank {}{}{}", slots[at].rank, thread.unwrap_or_default(), host.unwrap_or_default());
        (vec![unit.format(totals[at]), times(totals[at] / range.mean()), unit.format(own[at])], name)
    };
    let titles = (["total", "÷ mean", "self"].map(String::from).into(), String::new());
    output::print(|out| {
        writeln!(
            out,
            "{} of {} in {}\n",
            output::name(&measure.series.metric.name),
            output::name(tree.label(node)),
            output::name(&run.about.name)
        )?;
        output::write_table(out, &[titles].into_iter().chain(order.map(row)).collect::<Vec<_>>())?;
        writeln!(out, "\n{}", output::name(&clusters.title))?;
        for (cluster, number) in clusters.all.iter().zip(1..) {
            let mark = if cluster.is_outlier { " (outlier)" } else { "" };
            writeln!(
                out,
                "\n{number:>2}  {}{mark}: {}",
                output::name(&cluster.subject.title),
                cluster.subject.numbers
            )?;
            for &(node, difference) in &cluster.differences {
                let way = if difference > 0.0 { "more" } else { "less" };
                writeln!(
                    out,
                    "    {} {way} than the rest in {}",
                    clusters.unit.format(difference.abs()),
                    output::short_path(tree, node)
                )?;
            }
        }
        Ok(())
    })
}
