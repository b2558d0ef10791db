//! Normalized indices: shares of a run, each of which points to one kind of tuning. 0 is best.

use std::sync::Arc;

use super::part::Part;
use super::{Colouring, Column, DataChoice, Derivation, Measure, Over, Series, Spread};
use crate::error::{Error, Result};
use crate::model::{Combine, NodeId, Run};
use crate::progress::Progress;
use crate::trace::{Loads, Pattern, Trace};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Index {
    Communication,
    Blocking,
    BlockedSending,
    BlockedReceiving,
    LoadImbalance,
    StartUp,
    Volume,
    Contention,
    CriticalPath,
}

/// Each one's key, colouring, meaning and advice.
const TABLE: [(&str, Colouring, &str, &str); Index::ALL.len()] = [
    ("communication", Colouring::Communication, "Time in MPI's communication", "where to look first"),
    ("blocking", Colouring::Blocking, "Time spent waiting in it", "reorder, overlap, or post earlier"),
    ("blocked_sending", Colouring::BlockedSending, "Sends that wait for their receives", "post receives earlier"),
    (
        "blocked_receiving",
        Colouring::BlockedReceiving,
        "Receives that wait for their sends",
        "send earlier, or overlap",
    ),
    ("load_imbalance", Colouring::LoadImbalance, "The busiest thread's work beyond the mean", "redistribute work"),
    ("start_up", Colouring::StartUp, "The latency of all messages", "merge small messages"),
    ("volume", Colouring::Volume, "The time that their bytes take", "change the data layout"),
    ("contention", Colouring::Contention, "What messages take beyond those two", "remap ranks, or stagger messages"),
    ("critical_path", Colouring::CriticalPath, "Time on the critical path", "the most that tuning it can gain"),
];

/// The names that Scalasca's reports have for the first patterns.
const SCALASCA: [&str; 7] = [
    "mpi_latesender",
    "mpi_latereceiver",
    "mpi_barrier_wait",
    "mpi_wait_nxn",
    "mpi_latebroadcast",
    "mpi_earlyreduce",
    "mpi_earlyscan",
];

impl Index {
    pub const ALL: [Self; 9] = [
        Self::Communication,
        Self::Blocking,
        Self::BlockedSending,
        Self::BlockedReceiving,
        Self::LoadImbalance,
        Self::StartUp,
        Self::Volume,
        Self::Contention,
        Self::CriticalPath,
    ];

    /// As JSON has it.
    pub fn name(self) -> &'static str {
        TABLE[self as usize].0
    }

    pub fn colouring(self) -> Colouring {
        TABLE[self as usize].1
    }

    pub fn label(self) -> &'static str {
        self.colouring().label().trim_end_matches(" index")
    }

    pub fn meaning(self) -> &'static str {
        TABLE[self as usize].2
    }

    pub fn advice(self) -> &'static str {
        TABLE[self as usize].3
    }

    pub fn of_colouring(colouring: Colouring) -> Option<Self> {
        Self::ALL.into_iter().find(|index| index.colouring() == colouring)
    }

    /// Whether the run measured what it takes. It does no analysis.
    pub fn applies_to(self, run: &Run) -> bool {
        !self.terms(run).is_empty()
    }

    /// The waiting that it is made of.
    fn patterns(self) -> &'static [Pattern] {
        match self {
            Self::Blocking => &Pattern::ALL[..=Pattern::WaitAtFence as usize],
            Self::BlockedSending => &[Pattern::LateReceiver],
            Self::BlockedReceiving => &[Pattern::LateSender],
            _ => &[],
        }
    }

    /// The metrics that add up to its time.
    fn terms(self, run: &Run) -> Vec<&'static str> {
        let names: &[&str] = match self {
            Self::Blocking | Self::BlockedSending | Self::BlockedReceiving => {
                return self.patterns().iter().filter_map(|&pattern| wait_metric(run, pattern)).collect();
            }
            Self::Communication => &["mpi_point2point", "mpi_collective", "mpi_synchronization", "mpi_one_sided"],
            Self::LoadImbalance => &["computation", "comp", "io"],
            Self::StartUp => &["message_start_up"],
            Self::Volume => &["message_volume"],
            Self::Contention => &["message_contention"],
            Self::CriticalPath => &["critical_path"],
        };
        names.iter().copied().filter(|name| run.metric_named(name).is_some()).collect()
    }

    /// The others add up the times of all threads.
    fn is_of_one_thread(self) -> bool {
        matches!(self, Self::LoadImbalance | Self::CriticalPath)
    }

    /// By node of the tree on show, with its callees. Of several runs it is the mean.
    pub fn by_node(self, measure: &Measure, progress: &Progress) -> Result<Vec<f64>> {
        let (tree, parts) = (measure.tree(), &measure.series.parts);
        let mut values = vec![0.0; tree.size()];
        for part in parts {
            let series = sum_of(&self.terms(&part.run), measure, part)?.ok_or_else(|| {
                Error::Request(format!("{} has no {} index; that takes a trace", part.run.about.name, self.name()))
            })?;
            let (loads, column) = (loads(measure, part)?, Column::new(&series, super::Reduction::Sum, progress)?);
            let spread = (self == Self::LoadImbalance).then(|| Spread::new(&series, &column, progress)).transpose()?;
            let threads = if self.is_of_one_thread() { 1 } else { loads.threads.len() };
            let scale = in_seconds(&series) / (loads.runtime * (threads * parts.len()) as f64);
            for (value, node) in values.iter_mut().zip(tree.nodes()) {
                let excess =
                    |spread: &Spread| spread.total(node).max() - column.total(node) / loads.threads.len() as f64;
                *value += scale * spread.as_ref().map_or(column.total(node), excess).max(0.0);
            }
        }
        Ok(values)
    }
}

fn wait_metric(run: &Run, pattern: Pattern) -> Option<&'static str> {
    let names = [pattern.name()].into_iter().chain(SCALASCA.get(pattern as usize).copied());
    names.into_iter().find(|name| run.metric_named(name).is_some())
}

fn loads(measure: &Measure, part: &Part) -> Result<Loads> {
    Loads::of(&part.run, measure.choice.chosen_ranks())
}

/// 1 for what is no time.
fn in_seconds(series: &Series) -> f64 {
    series.metric.unit.seconds(1.0).unwrap_or(1.0)
}

/// In one run, by thread. `None` if there are no terms.
fn sum_of(terms: &[&str], measure: &Measure, part: &Part) -> Result<Option<Series>> {
    const SUM: &str = "the index";
    let choice = DataChoice {
        metric: Some(if let [only] = terms { (*only).into() } else { SUM.into() }),
        derived: vec![Derivation { name: SUM.into(), formula: terms.join(" + ") }],
        over: Over::Threads,
        ranks: measure.choice.chosen_ranks().cloned(),
        transforms: measure.choice.transforms.clone(),
        ..DataChoice::default()
    };
    (!terms.is_empty()).then(|| Series::of_run(&measure.series.profile, &choice, part.index)).transpose()
}

type Values = [Option<f64>; Index::ALL.len()];

/// Of one node with its callees, on the chosen ranks. `None` is what the run cannot tell.
pub struct Indices {
    values: Values,
    /// Each is a share of that rank's own time.
    pub by_rank: Vec<(u32, Values)>,
    /// In seconds, summed over the ranks.
    pub waits: Vec<(Pattern, Option<f64>)>,
}

impl Indices {
    /// Of the first run on show. The root stands for the whole run.
    pub fn at(measure: &Measure, node: NodeId, progress: &Progress) -> Result<Self> {
        let (part, profile) = (&measure.series.parts[0], &measure.series.profile);
        let nodes = profile.run_nodes(part.index, |place| measure.tree().contains(node, place));
        let loads = loads(measure, part)?;
        let by_thread = |terms: &[&str]| -> Result<Option<Vec<f64>>> {
            progress.check()?;
            let Some(series) = sum_of(terms, measure, part)? else { return Ok(None) };
            let (part, mut times) = (&series.parts[0], vec![0.0; loads.threads.len()]);
            let mut tally = part.tally();
            part.gather(&nodes, &mut tally)?;
            part.visit(&tally, |slot, value| {
                let thread = loads.threads.binary_search_by_key(&part.slots[slot as usize], |load| load.location);
                thread.into_iter().for_each(|thread| times[thread] += value * in_seconds(&series));
            });
            Ok(Some(times))
        };
        // Where records are missing, 0 would say that nobody waited.
        let is_known = |times: &[f64], patterns: &[Pattern]| {
            let is_hidden = |trace: &Arc<Trace>| patterns.iter().any(|&pattern| trace.gaps.hide(pattern));
            times.iter().any(|&time| time > 0.0) || !part.run.trace().is_some_and(is_hidden)
        };
        let mut by_rank: Vec<(u32, Values)> =
            loads.threads.iter().map(|it| (it.location.rank, Values::default())).collect();
        by_rank.dedup_by_key(|(rank, _)| *rank);
        let mut values = Values::default();
        let is_whole = node == NodeId::ROOT && measure.column.dropped == 0.0;
        let network = part.run.trace().map(|trace| trace.network());
        for index in Index::ALL {
            let times = match index {
                Index::StartUp if network.is_some_and(|network| network.latency_s == 0.0) => None,
                Index::Volume if network.is_some_and(|network| network.seconds_per_byte == 0.0) => None,
                Index::LoadImbalance if is_whole => Some(loads.threads.iter().map(|load| load.useful).collect()),
                _ => by_thread(&index.terms(&part.run))?,
            };
            let Some(times) = times.filter(|times| is_known(times, index.patterns())) else { continue };
            let mean = Combine::Mean.fold(times.iter().copied());
            let share = |times: &[f64]| match index {
                Index::LoadImbalance => (Combine::Max.fold(times.iter().copied()) - mean).max(0.0) / loads.runtime,
                Index::CriticalPath => times.iter().sum::<f64>() / loads.runtime,
                _ => Combine::Mean.fold(times.iter().copied()) / loads.runtime,
            };
            values[index as usize] = Some(share(&times));
            let mut rest = &times[..];
            for ((_, values), threads) in by_rank.iter_mut().zip(loads.ranks()) {
                values[index as usize] = rest.split_off(..threads.len()).map(share);
            }
        }
        let wait = |pattern: Pattern| {
            let times = by_thread(wait_metric(&part.run, pattern).as_slice())?;
            Ok((pattern, times.filter(|times| is_known(times, &[pattern])).map(|times| Combine::Sum.fold(times))))
        };
        Ok(Self { values, by_rank, waits: Pattern::ALL.into_iter().map(wait).collect::<Result<_>>()? })
    }

    pub fn get(&self, index: Index) -> Option<f64> {
        self.values[index as usize]
    }
}
