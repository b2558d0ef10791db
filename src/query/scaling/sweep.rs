//! The runs that pass the filter, in groups, laid out along one parameter.

use std::sync::Arc;

use rayon::prelude::*;

use super::parameters::THREADS;
use super::{Law, Parameter, Parameters, ScalingSettings, Setting, mean};
use crate::error::{Error, Result};
use crate::model::{NodeId, Resolution, Run, Tree, WallTime};
use crate::progress::Progress;
use crate::query::{Column, DataChoice, Evaluator, Measure, Needs, Over, Reduction, Series, find_metric};
use crate::text::listed;

/// As a multiple of the largest value of the parameter.
const HORIZON: f64 = 4.0;
/// A dip within a series must reach this share of the first cost, or it may be noise.
const CLEAR_DIP: f64 = 0.8;

pub struct Sweep {
    /// On the union of all runs. Values are means over its ranks or threads.
    pub series: Arc<Series>,
    pub parameter: String,
    pub law: Law,
    pub is_law_assumed: bool,
    /// Each has two points or more.
    pub groups: Vec<Group>,
    pub notes: Vec<String>,
    pub(super) choice: DataChoice,
    pub(super) visits: Option<Series>,
}

pub struct Group {
    /// Such as `s = 30`. Empty if the runs are not grouped.
    pub label: String,
    /// The parameter's values in rising order, each with the indices of its runs.
    pub points: Vec<(f64, Vec<usize>)>,
}

impl Group {
    pub fn ends(&self) -> [&(f64, Vec<usize>); 2] {
        [&self.points[0], &self.points[self.points.len() - 1]]
    }
}

/// The numbers on show, for all loaded runs, even while one is shown alone or two sides are compared.
pub(super) fn of_all_runs(shown: &Measure, loaded: &[Arc<Run>], progress: &Progress) -> Result<Measure> {
    if shown.choice.comparison.is_none() && shown.series.profile.runs().len() == loaded.len() {
        return Ok(shown.clone());
    }
    let metric = Some(shown.series.metric.name.clone());
    let choice = DataChoice { run: None, comparison: None, metric, reduction: Reduction::Sum, ..shown.choice.clone() };
    Evaluator::new(loaded.into()).measure(&choice, Needs::Least, progress)
}

/// The same metric in the same unit, on some of the runs. `runs` must rise.
pub(super) fn restricted(series: &Series, runs: &[usize]) -> Series {
    let part = |run: &usize| series.parts.binary_search_by_key(run, |part| part.index).ok();
    let operands = |operands: &[Series]| operands.iter().map(|operand| restricted(operand, runs)).collect();
    Series {
        profile: series.profile.clone(),
        metric: series.metric.clone(),
        over: series.over,
        notes: Vec::new(),
        parts: runs.iter().filter_map(part).map(|at| series.parts[at].clone()).collect(),
        formula: series.formula.as_ref().map(|(formula, all)| (formula.clone(), operands(all))),
    }
}

impl Sweep {
    pub fn new(shown: &Measure, loaded: &[Arc<Run>], settings: &ScalingSettings, progress: &Progress) -> Result<Self> {
        if loaded.len() < 2 {
            let hint = if loaded[0].about.rank_files.len() > 1 { "; these files were read as its ranks" } else { "" };
            return Err(Error::Request(format!("a series needs several runs, and there is one{hint}")));
        }
        Self::along(&of_all_runs(shown, loaded, progress)?, &Parameters::of(loaded), settings, progress)
    }

    pub(super) fn along(
        all: &Measure,
        parameters: &Parameters,
        settings: &ScalingSettings,
        progress: &Progress,
    ) -> Result<Self> {
        let (profile, mut notes) = (&all.series.profile, all.series.notes.clone());
        let mut runs = chosen_runs(&all.series, parameters, &settings.filter)?;
        let axis = axis(parameters, settings, &runs)?;
        let name = |run: usize| &profile.runs()[run].about.name;
        let lacking: Vec<_> = runs.extract_if(.., |run| axis.settings[*run].number().is_none()).map(name).collect();
        if !lacking.is_empty() {
            notes.push(format!("left out, for lack of {}: {}", axis.name, listed(lacking, 4)));
        }
        let by = settings.group.as_deref().map(|name| parameters.named(name)).transpose()?;
        let (groups, lone): (Vec<Group>, Vec<Group>) =
            groups(runs, axis, by).into_iter().partition(|group| group.points.len() > 1);
        if groups.is_empty() {
            return Err(Error::Request(format!("{} varies within no group", axis.name)));
        } else if !lone.is_empty() {
            let labels = listed(lone.iter().map(|group| &group.label), 4);
            notes.push(format!("left out, since {} does not vary there: {labels}", axis.name));
        }
        notes.extend(
            parameters
                .0
                .iter()
                .filter(|other| is_mixed(other, &groups))
                .map(|other| format!("runs that differ in {} count as repeats; group or filter by it", other.name)),
        );

        // A rank's value is the sum over its threads, which would hide what more threads gain.
        let over = if axis.name == THREADS { Over::Threads } else { all.choice.over };
        let choice = DataChoice { over, reduction: Reduction::Sum, ..all.choice.clone() };
        let series = Arc::new(Series::new(profile, &choice)?);
        let is_measured = |name: &&str| *name != series.metric.name && series.parts[0].run.metric_named(name).is_some();
        let visits = crate::query::CALL_COUNTS.into_iter().filter(is_measured).find_map(|name| {
            let visits = Series::new(profile, &DataChoice { metric: Some(name.into()), ..choice.clone() }).ok()?;
            visits.parts.iter().map(|part| part.index).eq(series.parts.iter().map(|part| part.index)).then_some(visits)
        });
        let (parameter, is_law_assumed) = (axis.name.clone(), settings.law.is_none());
        let mut sweep = Self { series, parameter, law: Law::Weak, is_law_assumed, groups, notes, choice, visits };
        let [first, last] = sweep.at_ends(&sweep.series, &sweep.groups[0], progress)?;
        check_overlap(&first, &last)?;
        sweep.law = settings.law.map_or_else(|| sweep.likely_law(&first, &last, progress), Ok)?;
        Ok(sweep)
    }

    /// Strong if the cost has fallen at any size, since overheads may drive it up again.
    fn likely_law(&self, first: &Measure, last: &Measure, progress: &Progress) -> Result<Law> {
        let (points, [from, to]) = (&self.groups[0].points, self.groups[0].ends().map(|point| point.0));
        let share = |measure: &Measure| measure.column.total(NodeId::ROOT) / first.column.total(NodeId::ROOT);
        let limit = |at: f64| (from / at).powf(0.2);
        let dips = |(at, runs): &(f64, Vec<usize>)| {
            Ok(share(&self.measure(&self.series, runs, progress)?) < limit(*at).min(CLEAR_DIP) && from > 0.0)
        };
        let falls = share(last) < limit(to)
            || points[1..points.len() - 1].par_iter().map(dips).collect::<Result<Vec<_>>>()?.contains(&true);
        Ok(if falls { Law::Strong } else { Law::Weak })
    }

    pub fn tree(&self) -> &Arc<Tree> {
        self.series.profile.tree()
    }

    /// The mean of some runs, per rank or thread.
    pub(super) fn measure(&self, series: &Series, runs: &[usize], progress: &Progress) -> Result<Measure> {
        progress.check()?;
        let series = Arc::new(restricted(series, runs));
        let column = Arc::new(Column::new(&series, Reduction::Mean, progress)?);
        Ok(Measure { choice: self.choice.clone(), series, column, spread: None })
    }

    pub(super) fn at_ends(&self, series: &Series, group: &Group, progress: &Progress) -> Result<[Measure; 2]> {
        let [first, last] = group.ends().map(|(_, runs)| self.measure(series, runs, progress));
        Ok([first?, last?])
    }

    /// Such as `weak scaling over ranks from 27 to 343`.
    pub fn describe(&self, group: &Group) -> String {
        let [from, to] = group.ends().map(|point| point.0);
        let label = if group.label.is_empty() { String::new() } else { format!(", {}", group.label) };
        format!("{} from {from} to {to}{label}", self.describe_all())
    }

    pub fn describe_all(&self) -> String {
        let assumed = if self.is_law_assumed { " (assumed)" } else { "" };
        format!("{} scaling{assumed} over {}", self.law.label().to_lowercase(), self.parameter)
    }

    pub(super) fn with_notes(&self, heading: String) -> String {
        self.notes.iter().fold(heading, |text, note| format!("{text}; {note}"))
    }

    /// How far models are extrapolated.
    pub fn horizon(&self, settings: &ScalingSettings) -> f64 {
        settings.horizon.unwrap_or(HORIZON * self.groups.iter().map(|group| group.ends()[1].0).fold(0.0, f64::max))
    }

    /// Of the mean wall time of the group's largest runs.
    pub(super) fn last_efficiency(&self, group: &Group) -> f64 {
        let largest = self.efficiencies(group).into_iter().rev().take(group.ends()[1].1.len());
        1.0 / mean(largest.map(|(_, efficiency)| 1.0 / efficiency))
    }

    /// Each run's ideal wall time divided by its own, from the mean of the group's smallest runs.
    pub fn efficiencies(&self, group: &Group) -> Vec<(usize, f64)> {
        let runs = self.series.profile.runs();
        let (from, smallest) = &group.points[0];
        let wall = |run: usize| wall_clock(&runs[run], &runs[smallest[0]]).unwrap_or(f64::NAN);
        let base = mean(smallest.iter().map(|&run| wall(run)));
        let all = group.points.iter().flat_map(|(at, runs)| runs.iter().map(move |&run| (*at, run)));
        all.map(|(at, run)| (run, self.law.ideal(base, *from, at) / wall(run))).collect()
    }
}

/// Where no run has a time, the longest thread's samples stand for it.
fn wall_clock(run: &Run, first: &Run) -> Option<f64> {
    if first.main_metric_is_time() {
        return run.wall_time();
    }
    let [own, wanted] = [run, first].map(|run| &run.metrics()[run.main_metric()].name);
    let has_threads =
        run.about.wall_time == WallTime::LongestThread && run.locations().resolution() == Resolution::EachLocation;
    (own == wanted && own == "samples" && has_threads)
        .then(|| run.location_totals().iter().copied().fold(0.0, f64::max))
}

/// Those that have the metric and pass the filter.
fn chosen_runs(series: &Series, parameters: &Parameters, filter: &str) -> Result<Vec<usize>> {
    let runs = series.profile.runs();
    if series.parts.len() < 2 {
        let is_common = |name: &&String| runs.iter().all(|run| find_metric(runs, run, name).is_some());
        let common: Vec<_> = runs[0].stored_metrics().map(|(_, metric)| &metric.name).filter(is_common).collect();
        return Err(Error::Request(match common.is_empty() {
            true => "the runs have no metric in common".into(),
            false => format!("only one run is left to show; all of them have {}", listed(common, 8)),
        }));
    }
    let passes = parameters.passing(runs, filter)?;
    let chosen: Vec<usize> = series.parts.iter().map(|part| part.index).filter(|&run| passes[run]).collect();
    if chosen.len() < 2 {
        return Err(Error::Request(format!("fewer than two runs pass `{filter}`")));
    }
    Ok(chosen)
}

fn axis<'a>(parameters: &'a Parameters, settings: &ScalingSettings, runs: &[usize]) -> Result<&'a Parameter> {
    let spans = |parameter: &&Parameter| parameter.spans(runs.iter().copied());
    let refuse = |problem: String| {
        let others = listed(parameters.0.iter().filter(spans).map(|parameter| &parameter.name), 12);
        Error::Request(if others.is_empty() { problem } else { format!("{problem}; these vary: {others}") })
    };
    match &settings.parameter {
        Some(name) => Some(parameters.named(name)?)
            .filter(spans)
            .ok_or_else(|| refuse(format!("{name} is not a number that varies between the runs"))),
        None => (parameters.0.iter().filter(spans))
            .find(|parameter| parameter.is_deliberate && settings.group.as_ref() != Some(&parameter.name))
            .ok_or_else(|| refuse("the runs are all of one size, so a series needs another parameter".into())),
    }
}

fn groups(mut runs: Vec<usize>, axis: &Parameter, by: Option<&Parameter>) -> Vec<Group> {
    let key = |run: usize| by.map_or(&Setting::Unset, |by| &by.settings[run]);
    runs.sort_by(|&a, &b| key(a).order(key(b)).then(axis.settings[a].order(&axis.settings[b])));
    let group = |runs: &[usize]| Group {
        label: by.map(|by| by.label(runs[0])).unwrap_or_default(),
        points: (runs.chunk_by(|&a, &b| axis.settings[a] == axis.settings[b]))
            .filter_map(|repeats| Some((axis.settings[repeats[0]].number()?, repeats.into())))
            .collect(),
    };
    runs.chunk_by(|&a, &b| key(a) == key(b)).map(group).collect()
}

/// Whether runs that count as repeats were meant to differ.
fn is_mixed(parameter: &Parameter, groups: &[Group]) -> bool {
    let differ = |runs: &[usize]| runs.iter().any(|&run| parameter.settings[run] != parameter.settings[runs[0]]);
    parameter.is_deliberate && groups.iter().flat_map(|group| &group.points).any(|(_, runs)| differ(runs))
}

fn check_overlap(first: &Measure, last: &Measure) -> Result<()> {
    let tree = first.tree();
    let calls = || tree.nodes().skip(1).filter(|&node| Some(node) != tree.program());
    let has = |measure: &Measure, node| measure.column.total(node).abs() > 0.0;
    let have_cost = [first, last].iter().all(|measure| calls().any(|node| has(measure, node)));
    if have_cost && !calls().any(|node| has(first, node) && has(last, node)) {
        let [first, last] = [first, last].map(|measure| &measure.series.parts[0].run.about.name);
        return Err(Error::Request(format!("{first} and {last} have no call path in common")));
    }
    Ok(())
}
