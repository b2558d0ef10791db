//! The metrics of several runs, matched by name.

use std::sync::Arc;

use hashbrown::HashMap;

use crate::model::{Metric, Run};

/// What the tools call the number of calls.
pub const CALL_COUNTS: [&str; 3] = ["visits", "calls", "Calls"];

fn main_time(run: &Run) -> Option<&Metric> {
    run.main_metric_is_time().then(|| &run.metrics()[run.main_metric()])
}

/// The metric of `run` that `name` means. The main time metrics of all `runs` answer to each other's names.
pub fn find_metric(runs: &[Arc<Run>], run: &Run, name: &str) -> Option<usize> {
    run.metrics().iter().position(|metric| metric.name == name).or_else(|| {
        let means_time = name == "time" || runs.iter().any(|run| main_time(run).is_some_and(|time| time.name == name));
        (means_time && run.main_metric_is_time()).then(|| run.main_metric())
    })
}

/// Time, if any run measured it.
pub fn default_metric(runs: &[Arc<Run>]) -> Option<&String> {
    let first = runs.first().map(|run| &run.metrics()[run.main_metric()]);
    Some(&runs.iter().find_map(|run| main_time(run)).or(first)?.name)
}

pub struct MenuEntry<'a> {
    pub metric: &'a Metric,
    /// In any run.
    pub has_data: bool,
    /// How many metrics it is a part of.
    pub depth: usize,
}

/// The runs' metrics, each once and followed by its parts. Their main time metrics count as one.
pub fn metric_menu(runs: &[Arc<Run>]) -> Vec<MenuEntry<'_>> {
    let time = runs.iter().find_map(|run| main_time(run));
    let (mut entries, mut position) = (Vec::<MenuEntry<'_>>::new(), HashMap::<&str, usize>::new());
    for run in runs {
        for (index, own) in run.listed_metrics() {
            let metric = time.filter(|_| index == run.main_metric() && run.main_metric_is_time()).unwrap_or(own);
            let at = *position.entry(&metric.name).or_insert_with(|| {
                entries.push(MenuEntry { metric, has_data: false, depth: 0 });
                entries.len() - 1
            });
            position.entry(&own.name).or_insert(at);
            entries[at].has_data |= run.total(index).abs() > 0.0;
        }
    }
    let mut parts = vec![Vec::new(); entries.len()];
    let whole_of = |at: usize| entries[at].metric.part_of.as_deref().and_then(|name| position.get(name).copied());
    // A circle of parts, which only a damaged file has, is listed flat.
    let is_part =
        |at: usize| whole_of(at).is_some() && std::iter::successors(Some(at), |&at| whole_of(at)).nth(32).is_none();
    let mut pending = Vec::new();
    for at in (0..entries.len()).rev() {
        whole_of(at).filter(|_| is_part(at)).map_or(&mut pending, |whole| &mut parts[whole]).push((at, 0));
    }
    let mut menu = Vec::new();
    while let Some((at, depth)) = pending.pop() {
        menu.push(MenuEntry { depth, ..entries[at] });
        pending.extend(parts[at].iter().map(|&(part, _)| (part, depth + 1)));
    }
    menu
}
