//! `callscape indices`: efficiencies, normalized indices and wait states.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::series::Series;
use crate::cli::arguments::PlaceArguments;
use crate::cli::output::{self, Out};
use crate::cli::request::{Opened, Request};
use crate::cli::table::TableArguments;
use crate::error::Result;
use crate::model::{NodeId, Unit};
use crate::progress::Progress;
use crate::query::tables::{Cell, Kind, Table};
use crate::query::{DataChoice, Index, Indices, Measure, Needs, Reduction, describe_run};
use crate::text::{NOT_MEASURED, percent, printable};
use crate::trace::{Alignment, Efficiencies, Network, Pattern, seconds};

/// So many of the call paths that cause waiting are named.
const CAUSES: usize = 5;
const NOTABLE_SET_UP: f64 = 0.05;

#[derive(clap::Args)]
pub struct IndicesArguments {
    /// List each rank's indices too; JSON always does
    #[arg(long)]
    by_rank: bool,
    /// Of several runs: the problem grows with the number of threads [default: it stays the same]
    #[arg(long)]
    weak: bool,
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

struct Report {
    measure: Measure,
    scope: NodeId,
    efficiencies: Efficiencies,
    indices: Indices,
    /// Nodes with their delay costs in seconds, largest first.
    causes: Vec<(NodeId, f64)>,
    network: Option<Network>,
    clock_offset_s: Option<f64>,
}

pub fn run(arguments: &IndicesArguments) -> Result<()> {
    let format = arguments.table.format()?;
    let mut opened = arguments.request.open(None, Some(&arguments.place), Needs::Least, arguments.table.file())?;
    if let (runs @ [_, _, ..], None) = (opened.measure.series.profile.runs(), &opened.state.data.ranks) {
        let series = Series::new(runs, arguments.weak)?;
        return match format {
            Some(format) => arguments.table.write(format, &series.as_table()),
            None if arguments.json => output::print_json(&series.as_json()),
            None => series.print(),
        };
    }
    let (run, ranks) = (super::sole_run(&opened.measure)?.clone(), opened.state.data.ranks.clone());
    let scope = opened.selection().or(opened.measure.tree().find(&opened.state.zoom)).unwrap_or(NodeId::ROOT);
    // The search for causes and the ideal replay each keep one core busy.
    let measure = opened.measure.clone();
    let (causes, rest) = rayon::join(
        || causes(&mut opened, scope),
        || Ok((Efficiencies::of(&run, ranks.as_ref())?, Indices::at(&measure, scope, &Progress::default())?)),
    );
    let ((efficiencies, indices), causes) = (rest?, causes?);
    let set_up = run.trace().zip(run.window()).map_or(0.0, |(trace, window)| trace.share_of_set_up(window));
    if set_up > NOTABLE_SET_UP {
        output::note(&format!("starting and ending MPI take {} of the run; --within leaves them out", percent(set_up)));
    }
    let alignment = run.trace().map(|trace| trace.alignment);
    alignment.and_then(Alignment::describe).into_iter().for_each(|text| output::note(&text));
    let report = Report {
        clock_offset_s: alignment.map(|alignment| seconds(alignment.offset)),
        efficiencies,
        indices,
        network: run.trace().map(|trace| trace.network()).filter(|network| *network != Network::default()),
        measure,
        scope,
        causes,
    };
    if let Some(format) = format {
        return arguments.table.write(format, &report.as_table());
    }
    match arguments.json {
        true => output::print_json(&report.as_json(run.warnings())),
        false => output::print(|out| report.write(out, arguments.by_rank)),
    }
}

fn causes(opened: &mut Opened, scope: NodeId) -> Result<Vec<(NodeId, f64)>> {
    let profile = &opened.measure.series.profile;
    if profile.runs()[0].metric_named("delay_cost").is_none() {
        return Ok(Vec::new());
    }
    let choice =
        DataChoice { metric: Some("delay_cost".into()), reduction: Reduction::Sum, ..opened.state.data.clone() };
    let costs = opened.evaluator.measure_on(profile, &choice, Needs::Least, &Progress::default())?;
    Ok(costs.hottest(costs.tree().subtree(scope), CAUSES).into_iter().map(|node| (node, costs.spent(node))).collect())
}

pub fn efficiencies_as_json(efficiencies: &Efficiencies) -> Value {
    json!({
        "runtime_s": efficiencies.runtime_s,
        "ideal_runtime_s": efficiencies.ideal_runtime_s,
        "parallel_efficiency": efficiencies.parallel,
        "load_balance": efficiencies.load_balance,
        "communication_efficiency": efficiencies.communication,
        "serialisation_efficiency": efficiencies.serialisation,
        "transfer_efficiency": efficiencies.transfer,
        "hybrid": efficiencies.hybrid,
    })
}

pub fn network_as_json(network: Network) -> Value {
    json!({ "latency_s": Some(network.latency_s).filter(|&it| it > 0.0), "bytes_per_s": network.seconds_per_byte.recip() })
}

pub fn describe_network(network: Network) -> String {
    if network.latency_s == 0.0 && network.seconds_per_byte > 0.0 {
        let bandwidth = Unit::new("bytes").format(network.seconds_per_byte.recip());
        return format!("The trace's messages show a bandwidth of {bandwidth}/s, and do not tell the latency.");
    }
    let bandwidth = match network.seconds_per_byte {
        0.0 => ", and do not tell the bandwidth".into(),
        inverse => format!(" and a bandwidth of {}/s", Unit::new("bytes").format(inverse.recip())),
    };
    format!("The trace's messages show a latency of {}{bandwidth}.", Unit::new("s").format(network.latency_s))
}

pub fn share(value: Option<f64>) -> String {
    value.map_or(NOT_MEASURED.into(), percent)
}

impl Report {
    fn as_json(&self, warnings: Vec<String>) -> Value {
        let named = |values: &[Option<f64>]| {
            Value::from_iter(Index::ALL.iter().map(|it| it.name()).zip(values.iter().copied()))
        };
        let path = |node: NodeId| self.measure.tree().path(node).names().map(String::from).collect::<Vec<_>>();
        let ranks =
            self.indices.by_rank.iter().zip(self.efficiencies.loads.ranks()).map(|((rank, values), threads)| {
                let is_time = !self.efficiencies.runtime_s.is_nan();
                let useful = is_time.then(|| threads.iter().map(|load| load.useful).sum::<f64>());
                json!({ "rank": rank, "useful_s": useful, "indices": named(values) })
            });
        let waits =
            self.indices.waits.iter().filter(|(pattern, time)| *pattern <= Pattern::EarlyReduce || time.is_some());
        let causes = self.causes.iter().map(|&(node, cost)| json!({ "path": path(node), "delay_cost_s": cost }));
        let mut report = efficiencies_as_json(&self.efficiencies);
        report["path"] = path(self.scope).into();
        report["indices"] = named(&Index::ALL.map(|index| self.indices.get(index)));
        report["waits"] = waits.map(|(pattern, time)| (pattern.name(), *time)).collect();
        report["causes"] = causes.collect();
        report["ranks"] = ranks.collect();
        report["network"] = self.network.map(network_as_json).into();
        report["clock_offset_s"] = self.clock_offset_s.into();
        report["warnings"] = warnings.into();
        report
    }

    fn heading(&self) -> String {
        let (run, choice) = (&self.measure.series.profile.runs()[0], &self.measure.choice);
        let time = Some(self.efficiencies.runtime_s).filter(|time| !time.is_nan() && choice.timing().is_some());
        let time = time.map(|time| format!("lasting {}", Unit::new("s").format(time)));
        let parts = [Some(describe_run(run)), choice.ranks.as_ref().map(|it| it.describe()), choice.timing(), time];
        format!("{}: {}", run.about.name, parts.into_iter().flatten().collect::<Vec<_>>().join(", "))
    }

    /// Empty for the whole run.
    fn of_scope(&self) -> String {
        let is_whole = self.scope == NodeId::ROOT;
        if is_whole { String::new() } else { format!(" of {}", output::short_path(self.measure.tree(), self.scope)) }
    }

    fn as_table(&self) -> Table {
        let fields = [
            ("kind", Kind::Words),
            ("name", Kind::Words),
            ("share", Kind::Share),
            ("time", Kind::Amount(Unit::new("s"))),
        ];
        let mut table =
            Table::new("Indices", format!("{}; indices and waiting{}", self.heading(), self.of_scope()), fields);
        let mut push = |kind: &str, name: &str, numbers: [Option<f64>; 2]| {
            table.push([kind, name].map(Cell::from).into_iter().chain(numbers.map(|it| it.unwrap_or(f64::NAN).into())));
        };
        let mut within = "efficiency".to_owned();
        for factor in self.efficiencies.rows() {
            let is_model = factor.depth == 1 && self.efficiencies.hybrid.is_some();
            if is_model {
                within = format!("efficiency of {}", factor.label);
            }
            push(&within, if is_model { "Parallel efficiency" } else { factor.label }, [factor.value, None]);
        }
        Index::ALL.into_iter().for_each(|index| push("index", index.label(), [self.indices.get(index), None]));
        let waits = self.indices.waits.iter().filter(|(_, time)| time.is_some());
        waits.for_each(|&(pattern, time)| push("waiting", pattern.label(), [None, time]));
        table.without_blanks()
    }

    fn write(&self, out: &mut Out, by_rank: bool) -> io::Result<()> {
        let (second, tree, run) = (Unit::new("s"), self.measure.tree(), &self.measure.series.profile.runs()[0]);
        writeln!(out, "{}", printable(&self.heading()))?;
        let mut table = |title: &str, rows: Vec<(String, String)>| {
            let rows: Vec<_> = rows.into_iter().map(|(value, text)| (vec![format!("{value:>9}")], text)).collect();
            if rows.is_empty() {
                Ok(())
            } else {
                writeln!(out, "\n{title}").and_then(|()| output::write_table(out, &rows))
            }
        };
        let factors = self.efficiencies.rows().into_iter();
        table(
            "Efficiencies",
            factors.map(|it| (share(it.value), format!("{}{}", "  ".repeat(it.depth), it.label))).collect(),
        )?;
        let scope = self.of_scope();
        let known = Index::ALL.into_iter().filter(|&index| self.indices.get(index).is_some());
        let known: Vec<Index> =
            known.filter(|&index| index != Index::CriticalPath || self.scope != NodeId::ROOT || by_rank).collect();
        let row = |&index: &Index| (share(self.indices.get(index)), format!("{:<19}{}", index.label(), index.advice()));
        table(&format!("Indices{scope}"), known.iter().map(row).collect())?;
        let waits = self.indices.waits.iter().filter_map(|&(pattern, time)| match time {
            Some(0.0) => None,
            Some(time) => Some((second.format(time), pattern.label().into())),
            None => {
                run.trace()?.gaps.hide(pattern).then(|| (NOT_MEASURED.into(), format!("{} (unknown)", pattern.label())))
            }
        });
        table(&format!("Waiting{scope}"), waits.collect())?;
        let cause = |&(node, cost): &(NodeId, f64)| (second.format(cost), output::short_path(tree, node));
        table("Code that causes waiting", self.causes.iter().map(cause).collect())?;
        if by_rank {
            let titles = ["rank"].into_iter().chain(known.iter().map(|index| index.name())).map(String::from).collect();
            let rows = self.indices.by_rank.iter().map(|(rank, values)| {
                [rank.to_string()].into_iter().chain(known.iter().map(|&index| share(values[index as usize]))).collect()
            });
            writeln!(out)?;
            output::write_table(
                out,
                &[titles].into_iter().chain(rows).map(|cells| (cells, String::new())).collect::<Vec<_>>(),
            )?;
        }
        self.network.iter().try_for_each(|&network| writeln!(out, "\n{}", describe_network(network)))
    }
}
