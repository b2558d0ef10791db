//! The run under diagnosis: its ranks, and what a moment at each call path is worth.

use std::sync::Arc;

use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::model::{Class, Combine, FrameKind, NodeId, Profile, RankSet, Resolution, Run, Sink, Tally, Tree};
use crate::progress::Progress;
use crate::query::{Column, DataChoice, Reduction, Series};
use crate::trace::{Span, Trace};

const IDLE_METRICS: [&str; 2] = ["idle_threads", "omp_idle_threads"];
const OUTLINED: [&str; 2] = ["._omp_fn", ".omp_outlined"];
const SYSTEM_MODULES: &[&str] = &[
    "libc.",
    "libc-",
    "libm.",
    "libm-",
    "libpthread",
    "librt",
    "ld-",
    "libstdc++",
    "libgcc",
    "libgfortran",
    "[",
    "kernel",
    "linux-vdso",
];
const SYSTEM_NAMESPACES: [&str; 4] = ["std", "__gnu_cxx", "core", "alloc"];
const CLOCKS: &[&str] =
    &["nanosleep", "clock_nanosleep", "usleep", "sleep", "clock_gettime", "gettimeofday", "MPI_Wtime"];

pub struct Subject {
    pub run: Arc<Run>,
    pub chosen: Option<RankSet>,
    /// A row has a slot for each.
    pub ranks: Vec<u32>,
    pub classes: Vec<Class>,
    /// By slot, the total of the rank's longest thread.
    pub lengths: Vec<f64>,
    /// The time of all ranks, in the unit of the main metric.
    pub rank_time: f64,
    /// The mean number of busy or idle threads in a rank.
    pub threads: f64,
    /// The share of all time in which a sampler did not see OpenMP's threads.
    pub asleep: f64,
    /// Whether the ranks are those of one parallel program.
    pub is_job: bool,
    pub slot_of_location: Vec<u32>,
    /// As the last, with each rank's main thread alone.
    pub slot_of_main_thread: Vec<u32>,
    /// By node. Empty if no parallel region is marked.
    is_parallel: Vec<bool>,
}

impl Subject {
    pub fn new(run: Arc<Run>, chosen: Option<RankSet>) -> Result<Self> {
        let (tree, locations, totals) = (run.tree(), run.locations(), run.location_totals());
        let main = &run.metrics()[run.main_metric()];
        if !main.is_additive() {
            return Err(Error::Request(format!("{} has no metric that adds up, as time does", run.about.name)));
        }
        let is_chosen = |rank: &u32| chosen.as_ref().is_none_or(|chosen| chosen.contains(*rank));
        let ranks: Vec<u32> = locations.ranks().iter().copied().filter(is_chosen).collect();
        if ranks.is_empty() {
            return Err(Error::Request(format!("{} has none of the chosen ranks", run.about.name)));
        }
        let slot = |rank: u32| ranks.binary_search(&rank).map_or(Sink::LEFT_OUT, |slot| slot as u32);
        let slot_of_location: Vec<u32> = locations.all().iter().map(|location| slot(location.rank)).collect();
        let (mut lengths, mut main_threads, mut total) = (vec![0.0f64; ranks.len()], vec![None; ranks.len()], 0.0);
        for (at, &slot) in slot_of_location.iter().enumerate().filter(|(_, slot)| **slot != Sink::LEFT_OUT) {
            let merit = |at: usize| (locations.all()[at].thread == 0 && run.is_active(at), totals[at]);
            let known: &mut Option<usize> = &mut main_threads[slot as usize];
            *known = known.filter(|&known| merit(known) >= merit(at)).or(Some(at));
            lengths[slot as usize] = lengths[slot as usize].max(totals[at]);
            total += totals[at];
        }
        let mut slot_of_main_thread = vec![Sink::LEFT_OUT; slot_of_location.len()];
        main_threads.into_iter().flatten().for_each(|at| slot_of_main_thread[at] = slot_of_location[at]);

        let classes = run.trace().map_or_else(|| tree.classes(), |trace| trace.classes.clone());
        let is_job = locations.processes() > 1
            && (run.about.states_ranks || run.about.rank_files.len() > 1 || classes.iter().any(|class| class.is_mpi()));
        let busy: f64 = lengths.iter().sum();
        let traced = run.wall_time().filter(|_| run.has_trace()).zip(main.unit.seconds(1.0));
        let wall = lengths.iter().copied().fold(traced.map_or(0.0, |(wall, second)| wall / second), f64::max);
        let rank_time = if is_job || run.has_trace() { wall * ranks.len() as f64 } else { busy };
        let mut subject = Self {
            is_parallel: parallel_regions(tree, &classes),
            threads: 1.0,
            asleep: 0.0,
            run: run.clone(),
            chosen,
            ranks,
            classes,
            lengths,
            rank_time,
            is_job,
            slot_of_location,
            slot_of_main_thread,
        };
        let idle: f64 = subject.idle_metric().map_or(Ok(0.0), |it| subject.own(it).map(|own| own.iter().sum()))?;
        subject.threads = ((total + idle) / busy).max(1.0);
        if subject.idle_metric().is_none() && !subject.is_parallel.is_empty() {
            subject.threads = subject.threads.max(subject.team_size()?);
            subject.asleep = 1.0 - total / (subject.threads * busy);
        }
        Ok(subject)
    }

    /// The mean number of a rank's threads that take part in parallel regions.
    fn team_size(&self) -> Result<f64> {
        let locations = self.slot_of_location.len();
        let (mut tally, slots): (_, Vec<u32>) = (Tally::new(locations, Combine::Sum), (0..locations as u32).collect());
        let inside: Vec<NodeId> = self.tree().nodes().filter(|&node| !self.is_serial(node)).collect();
        self.run.gather(self.run.main_metric(), &inside, &mut Sink { tally: &mut tally, slot_of_location: &slots })?;
        let members =
            tally.entries().filter(|&(at, time)| time > 0.0 && self.slot_of_location[at as usize] != Sink::LEFT_OUT);
        Ok(members.count() as f64 / self.ranks.len() as f64)
    }

    /// Whether a rank's main thread runs alone there.
    #[inline]
    pub fn is_serial(&self, node: NodeId) -> bool {
        self.is_parallel.get(node.index()).map_or_else(|| self.class(node).is_mpi(), |is_parallel| !is_parallel)
    }

    pub fn tree(&self) -> &Tree {
        self.run.tree()
    }

    pub fn class(&self, node: NodeId) -> Class {
        self.classes[node.index()]
    }

    pub fn traced(&self) -> Option<(&Trace, Span)> {
        Some((self.run.trace()?, self.run.window()?))
    }

    pub fn has_each_rank(&self) -> bool {
        self.run.locations().resolution() == Resolution::EachLocation
    }

    pub fn processes(&self) -> usize {
        if self.has_each_rank() { self.ranks.len() } else { self.run.locations().processes() }
    }

    pub fn metric(&self, names: &[impl AsRef<str>]) -> Option<usize> {
        let mut found = names.iter().filter_map(|name| self.run.metric_named(name.as_ref()));
        found.find(|&metric| self.run.metrics()[metric].is_additive())
    }

    pub fn idle_metric(&self) -> Option<usize> {
        self.metric(&IDLE_METRICS)
    }

    /// In one unit of the main metric, if that is time.
    pub fn second(&self) -> Option<f64> {
        self.run.metrics()[self.run.main_metric()].unit.seconds(1.0)
    }

    /// The share of all time that one unit of the main metric is at `node`. Where a rank's main thread runs alone, it
    /// holds up all the others.
    #[inline]
    pub fn worth(&self, node: NodeId) -> f64 {
        self.share(if self.is_serial(node) { 1.0 } else { 1.0 / self.threads })
    }

    /// Of a time that whole ranks spend.
    #[inline]
    pub fn share(&self, time: f64) -> f64 {
        if self.rank_time > 0.0 { time / self.rank_time } else { 0.0 }
    }

    /// Self values by node, over the chosen ranks. Empty if there is no data.
    pub fn own(&self, metric: usize) -> Result<Arc<Vec<f64>>> {
        if self.ranks.len() == self.run.locations().ranks().len() {
            return Ok(self.run.own(metric).clone());
        }
        let metric = Some(self.run.metrics()[metric].name.clone());
        let choice = DataChoice { metric, ranks: self.chosen.clone(), ..DataChoice::default() };
        let series = Series::new(&Arc::new(Profile::merge(vec![self.run.clone()], &[])), &choice)?;
        Ok(Arc::new(Column::new(&series, Reduction::Sum, &Progress::default())?.all_own().to_vec()))
    }

    /// By slot. `nodes` are sorted.
    pub fn row(&self, metric: usize, nodes: &[NodeId]) -> Result<Vec<f64>> {
        let mut tally = Tally::new(self.ranks.len(), Combine::Sum);
        self.run.gather(metric, nodes, &mut Sink { tally: &mut tally, slot_of_location: &self.slot_of_location })?;
        Ok(tally.to_vec())
    }

    /// The ranks whose value is at least `part` of the greatest.
    pub fn ranks_above(&self, row: &[f64], part: f64) -> Vec<u32> {
        let least = part * greatest(row);
        self.ranks
            .iter()
            .zip(row)
            .filter(|(_, value)| **value > 0.0 && **value >= least)
            .map(|(rank, _)| *rank)
            .collect()
    }

    /// Whether the frame belongs to the system's libraries, which no one sets out to tune.
    pub fn is_system(&self, node: NodeId) -> bool {
        let (tree, name) = (self.tree(), self.tree().name(node));
        let module = tree.frames().origin(tree.frame_id(node));
        SYSTEM_MODULES.iter().any(|start| module.starts_with(start))
            || SYSTEM_NAMESPACES.contains(&module)
            || CLOCKS.contains(&name)
    }

    /// The innermost function of the program itself, at or above `node`.
    pub fn own_code(&self, node: NodeId) -> NodeId {
        let tree = self.tree();
        let is_own = |&node: &NodeId| {
            matches!(tree.frame(node).kind, FrameKind::Function | FrameKind::Program)
                && self.class(node) == Class::Computation
                && !self.is_system(node)
        };
        tree.ancestry(node).find(is_own).unwrap_or(node)
    }
}

/// Instrumentation names them, and a compiler makes functions of them.
fn parallel_regions(tree: &Tree, classes: &[Class]) -> Vec<bool> {
    let outlined = memchr::memmem::Finder::new("omp_");
    let is_outlined =
        |name: &str| outlined.find(name.as_bytes()).is_some() && OUTLINED.iter().any(|mark| name.contains(mark));
    let opens = |name: &str| name.starts_with("!$omp parallel") || is_outlined(name);
    let opens: Vec<bool> = tree.frames().par_ids().map(|id| opens(tree.frames().get(id).name)).collect();
    if !opens.contains(&true) {
        return Vec::new();
    }
    let mut is_parallel = vec![false; tree.size()];
    for (node, parent) in tree.edges() {
        is_parallel[node] =
            is_parallel[parent] || classes[node] == Class::OpenMp || opens[tree.frame_id(NodeId::new(node)).index()];
    }
    is_parallel
}

/// 0 of none.
pub fn greatest(row: &[f64]) -> f64 {
    row.iter().copied().fold(0.0, f64::max)
}

pub fn mean(row: &[f64]) -> f64 {
    row.iter().sum::<f64>() / row.len() as f64
}

pub fn add_to(sums: &mut [f64], row: &[f64]) {
    sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += value);
}
