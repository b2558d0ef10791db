//! `callscape scaling`: the efficiency of each run of a series, and what scales worst.

use std::io::{self, Write};

use serde_json::{Map, Value, json};

use super::output::{self, Out};
use super::request::Request;
use super::table::{TableArguments, row_limit};
use crate::error::{Error, Result};
use crate::model::Unit;
use crate::progress::Progress;
use crate::query::scaling::{
    Finding, Group, Imbalance, LEAST_POINTS, Law, RunOrder, RunRow, RunTable, ScalingSettings, Setting, Sweep,
};
use crate::query::tables::Table;
use crate::query::{Needs, Reduction, describe_runs};
use crate::text::{NOT_MEASURED, clipped, percent, printable};

#[derive(clap::Args)]
#[command(mut_arg("reduce", |arg| arg.hide(true).value_parser(only_mean)))]
pub struct ScalingArguments {
    /// How many call paths and functions to list, worst first; 0 is all. JSON has all functions
    #[arg(short = 'n', value_name = "N", default_value_t = 10)]
    count: usize,
    /// What --format and --output give a table of
    #[arg(long, value_name = "WHAT", default_value = "path")]
    by: Rows,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    table: TableArguments,
    #[command(flatten)]
    request: Request,
    #[command(flatten)]
    series: SeriesArguments,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Rows {
    Path,
    Run,
}

#[derive(clap::Args)]
#[command(next_help_heading = "A series of runs")]
pub struct SeriesArguments {
    /// The problem grows with the parameter [default: whichever the runs come closer to]
    #[arg(long, conflicts_with = "strong")]
    weak: bool,
    /// The problem stays the same
    #[arg(long)]
    strong: bool,
    /// What the series runs along, from the runs' names or metadata [default: ranks]
    #[arg(long, value_name = "NAME")]
    parameter: Option<String>,
    /// Each value of this parameter makes a series of its own
    #[arg(long, value_name = "NAME")]
    group_runs: Option<String>,
    /// Only these runs count in the series, such as 's = 30 and ranks >= 8'
    #[arg(long, value_name = "CONDITION")]
    filter_runs: Option<String>,
    /// List the runs in the order of this parameter [default: by name]
    #[arg(long, value_name = "NAME")]
    order_runs: Option<String>,
    /// Extrapolate to this value of the parameter [default: 4 times the largest]
    #[arg(long, value_name = "P", value_parser = positive)]
    extrapolate: Option<f64>,
}

fn positive(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|number: &f64| number.is_finite() && *number > 0.0).ok_or("expected a positive number")
}

fn only_mean(text: &str) -> Result<Reduction, &'static str> {
    (text == "mean").then_some(Reduction::Mean).ok_or("it does not apply to a series, whose values are means")
}

impl SeriesArguments {
    pub fn apply(&self, settings: &mut ScalingSettings) {
        settings.law = self.weak.then_some(Law::Weak).or(self.strong.then_some(Law::Strong)).or(settings.law);
        settings.parameter = self.parameter.clone().or(settings.parameter.take());
        settings.group = self.group_runs.clone().or(settings.group.take());
        settings.horizon = self.extrapolate.or(settings.horizon);
        self.filter_runs.iter().for_each(|filter| settings.filter.clone_from(filter));
        self.order_runs.iter().for_each(|name| settings.order = RunOrder::Parameter(name.clone()));
    }
}

struct Worst<'a> {
    group: &'a Group,
    horizon: f64,
    paths: Vec<Finding>,
    functions: Vec<Finding>,
    imbalance: Option<Imbalance>,
}

impl Worst<'_> {
    fn forecast(&self, finding: &Finding) -> f64 {
        finding.model.and_then(|model| model.forecast(self.horizon)).unwrap_or(f64::NAN)
    }
}

pub fn run(arguments: &ScalingArguments) -> Result<()> {
    if !arguments.request.comparing.baseline.is_empty() {
        return Err(Error::Request("--baseline does not apply to a series, which starts from its smallest run".into()));
    }
    let mut view = arguments.request.view(None)?;
    arguments.series.apply(&mut view.state.scaling);
    let (format, progress) = (arguments.table.format()?, &Progress::default());
    let mut opened = arguments.request.open_view(view, None, None, Needs::Least, arguments.table.file())?;
    let (picture, settings) = (opened.picture()?, &opened.state.scaling);
    let sweep = Sweep::new(&picture.measure, &picture.loaded, settings, progress)?;
    let table = RunTable::new(&picture, settings, progress)?;
    let is_new = |note: &&String| !picture.measure.series.notes.contains(note);
    sweep.notes.iter().filter(is_new).for_each(|note| output::warn(note));
    let count = row_limit(arguments.count);
    if let Some(format) = format {
        let table = match arguments.by {
            Rows::Path => Table::scaling(&picture.measure, &sweep, count, progress)?,
            Rows::Run => Table::runs(&picture.measure, &table),
        };
        return arguments.table.write(format, &table);
    }
    let worst = |group| {
        let paths = sweep.worst_paths(group, count, progress)?;
        let functions = sweep.worst_functions(group, if arguments.json { usize::MAX } else { count }, progress)?;
        Ok(Worst {
            group,
            horizon: sweep.horizon(settings),
            paths,
            functions,
            imbalance: sweep.imbalance(group, progress)?,
        })
    };
    let worst: Vec<Worst<'_>> = sweep.groups.iter().map(worst).collect::<Result<_>>()?;
    if arguments.json {
        return output::print_json(&report(&sweep, &table, &worst));
    }
    let filters = picture.measure.choice.filters().map(|filters| format!(" ({filters})")).unwrap_or_default();
    output::print(|out| {
        writeln!(out, "{}: {}\n", describe_runs(&picture.loaded), printable(&sweep.describe_all()))?;
        write_runs(out, &sweep, &table)?;
        worst.iter().try_for_each(|worst| write_worst(out, &sweep, worst, &filters))
    })
}

fn report(sweep: &Sweep, table: &RunTable, worst: &[Worst<'_>]) -> Value {
    let (tree, metric) = (sweep.tree(), &sweep.series.metric);
    let label = |label: &str| json!(Some(label).filter(|label| !label.is_empty()));
    let run = |row: &RunRow| {
        let parameters = table.parameters.0.iter().filter_map(|parameter| match &parameter.settings[row.index] {
            Setting::Number(number) => Some((parameter.name.clone(), json!(number))),
            Setting::Text(text) => Some((parameter.name.clone(), json!(text))),
            Setting::Unset => None,
        });
        let likeness = row.likeness.as_ref();
        json!({
            "name": row.run.about.name, "processes": row.run.locations().processes(), "efficiency": row.efficiency,
            "wall_s": row.wall_time, "group": label(&row.group), "parameters": Map::from_iter(parameters),
            "cluster": likeness.map(|it| it.cluster), "odd": likeness.and_then(|it| it.oddity.as_ref()),
        })
    };
    let entry = |worst: &Worst<'_>, finding: &Finding| {
        let fit = finding.model.map(|model| {
            let forecast = json!({ "p": worst.horizon, "value": worst.forecast(finding) });
            json!({
                "c0": model.c0, "c1": model.c1, "a": model.exponent(), "b": model.logs, "error": model.error,
                "extrapolation": forecast,
            })
        });
        let growth = finding.growth.map(|it| json!({ "cause": it.cause(), "visits": it.visits, "each": it.each }));
        let points = worst.group.points.iter().zip(&finding.values);
        json!({
            "name": tree.frames().get(finding.frame).name, "loss": finding.loss, "group": label(&worst.group.label),
            "model": finding.model.map(|model| model.formula(&metric.unit)), "fit": fit, "growth": growth,
            "values": Value::from_iter(points.map(|((p, _), value)| json!({ "p": p, "self": value }))),
        })
    };
    let path = |node| Value::from_iter(tree.stack(node).into_iter().map(|node| tree.name(node)));
    let imbalance = worst.iter().filter_map(|worst| {
        let it = worst.imbalance.as_ref()?;
        Some(json!({
            "group": label(&worst.group.label), "loss": it.loss(), "efficiency": it.efficiency,
            "efficiency_of_means": it.of_means,
            "worst": it.worst.map(|(node, max, mean)| json!({ "path": path(node), "max": max, "mean": mean })),
        }))
    });
    let (mut functions, mut paths) = (Vec::new(), Vec::new());
    for worst in worst {
        functions.extend(worst.functions.iter().map(|finding| (finding.loss, entry(worst, finding))));
        paths.extend(worst.paths.iter().map(|finding| {
            let mut entry = entry(worst, finding);
            entry["path"] = path(finding.node);
            (finding.loss, entry)
        }));
    }
    let [functions, paths] = [functions, paths].map(|mut entries| {
        entries.sort_by(|a, b| b.0.total_cmp(&a.0));
        Value::from_iter(entries.into_iter().map(|(_, entry)| entry))
    });
    json!({
        "metric": metric.name, "unit": metric.unit.stated(), "basis": format!("per {}", sweep.series.over.label()),
        "scaling": sweep.law, "parameter": sweep.parameter, "runs": Value::from_iter(table.rows.iter().map(run)),
        "functions": functions, "paths": paths, "imbalance": Value::from_iter(imbalance),
    })
}

fn write_runs(out: &mut Out, sweep: &Sweep, table: &RunTable) -> io::Result<()> {
    let parameters = || {
        let all = table.parameters.0.iter();
        all.filter(|parameter| parameter.name == sweep.parameter || (parameter.is_deliberate && parameter.varies()))
    };
    let titles = parameters().map(|parameter| output::name(&parameter.name));
    let mut rows = vec![(titles.chain(["wall time", "efficiency", "cluster"].map(Into::into)).collect(), "run".into())];
    for row in &table.rows {
        let settings = parameters().map(|parameter| output::name(&parameter.settings[row.index].to_string()));
        let cluster = row.likeness.as_ref().map_or(NOT_MEASURED.into(), |likeness| likeness.cluster.to_string());
        let odd = row.likeness.iter().flat_map(|likeness| &likeness.oddity).map(|why| format!(", odd one out: {why}"));
        let cells = settings.chain([Unit::new("s").format(row.wall_time), percent(row.efficiency), cluster]);
        rows.push((cells.collect(), output::name(&(row.run.about.name.clone() + &odd.collect::<String>()))));
    }
    output::write_table(out, &rows)
}

fn write_worst(out: &mut Out, sweep: &Sweep, worst: &Worst<'_>, filters: &str) -> io::Result<()> {
    let (tree, metric, unit) = (sweep.tree(), &sweep.series.metric, &sweep.series.metric.unit);
    let [from, to] = worst.group.ends().map(|point| point.0);
    let heading = format!("self {} per {}{filters}", metric.name, sweep.series.over.label());
    writeln!(out, "\n{}", printable(&format!("{heading}: {}", sweep.describe(worst.group))))?;
    for line in worst.imbalance.iter().flat_map(|imbalance| imbalance.describe(sweep)) {
        writeln!(out, "{}", printable(&line))?;
    }
    if worst.group.points.len() < LEAST_POINTS {
        writeln!(out, "no models, since they need {LEAST_POINTS} values of {}", output::name(&sweep.parameter))?;
    }
    let titles = |last: &str| (vec!["loss".into(), format!("p = {from}"), format!("p = {to}")], last.to_owned());
    let cells = |finding: &Finding| {
        vec![
            percent(finding.loss),
            unit.format(finding.values[0]),
            unit.format(finding.values[finding.values.len() - 1]),
        ]
    };
    let mut rows = vec![titles("call path")];
    for finding in &worst.paths {
        let stack = tree.stack(finding.node);
        let names: Vec<_> = stack.iter().rev().take(3).map(|&node| clipped(tree.label(node), 50)).collect();
        rows.push((cells(finding), output::name(&names.join(" ‹ "))));
        let forecast = format!("extrapolated to p = {}: {}", worst.horizon, unit.format(worst.forecast(finding)));
        let model = finding.model.map(|model| format!("{}; {forecast}", model.describe(unit)));
        let remarks =
            model.into_iter().chain(finding.growth.map(|growth| format!("{}: {}", growth.cause(), growth.factors())));
        rows.extend(remarks.map(|remark| (vec![String::new(); 3], format!("  {remark}"))));
    }
    let function = |finding: &Finding| (cells(finding), output::name(tree.frames().label(finding.frame)));
    for rows in [rows, [titles("function")].into_iter().chain(worst.functions.iter().map(function)).collect()] {
        writeln!(out)?;
        output::write_table(out, &rows)?;
    }
    Ok(())
}
