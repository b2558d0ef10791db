//! Splits a run's main metric by class, into metrics of their own, and adds the time that OpenMP's threads lay idle.

use std::sync::{Arc, LazyLock};

use hashbrown::HashMap;
use rayon::prelude::*;

use super::{Class, Combine, LocationValues, Metric, NodeId, Run, Sink, Sums, Tally, Tree};
use crate::error::Result;

const MPI: &str = "mpi";
const IDLE: &str = "idle_threads";

/// Each part's name, its class (`None` is all of MPI), and the wait states, Scalasca's and ours, that lie within it.
const PARTS: &[(&str, Option<Class>, &str)] = &[
    ("computation", Some(Class::Computation), ""),
    (MPI, None, ""),
    ("mpi_point2point", Some(Class::MpiPointToPoint), "mpi_latesender mpi_latereceiver late_sender late_receiver"),
    (
        "mpi_collective",
        Some(Class::MpiCollective),
        "mpi_earlyreduce mpi_earlyscan mpi_latebroadcast mpi_wait_nxn mpi_nxn_completion wait_at_nxn \
         late_broadcast early_reduce early_scan",
    ),
    (
        "mpi_synchronization",
        Some(Class::MpiSynchronisation),
        "mpi_barrier_wait mpi_barrier_completion wait_at_barrier wait_at_fence wait_at_window",
    ),
    ("mpi_one_sided", Some(Class::MpiOneSided), ""),
    ("mpi_io", Some(Class::MpiIo), "wait_at_file"),
    ("mpi_other", Some(Class::MpiOther), "mpi_init_completion mpi_finalize_wait wait_at_setup"),
    ("openmp", Some(Class::OpenMp), "omp_ebarrier_wait omp_ibarrier_wait wait_at_omp_barrier"),
    ("io", Some(Class::Io), ""),
    ("overhead", Some(Class::Overhead), ""),
];

type Classes = Arc<LazyLock<Vec<Class>, Box<dyn FnOnce() -> Vec<Class> + Send>>>;

fn belongs(class: Class, part: usize) -> bool {
    PARTS[part].1.map_or(class.is_mpi(), |only| only == class)
}

/// A run that has a metric of one of these names, as Cube's post-processed reports do, stays as it is.
pub fn with_breakdown(run: Run) -> Result<Run> {
    let main = &run.metrics()[run.main_metric()];
    if !main.is_additive() || PARTS.iter().any(|(name, ..)| run.metric_named(name).is_some()) {
        return Ok(run);
    }
    let tree = run.tree().clone();
    let classes: Classes = Arc::new(LazyLock::new(Box::new(move || tree.classes())));
    let computed = |name: &str, description: String| Metric {
        unit: main.unit.clone(),
        description,
        is_computed: true,
        ..Metric::new(name, "")
    };

    let stored = |(index, metric): (usize, &Metric)| {
        let whole = PARTS.iter().find(|(_, _, waits)| waits.split(' ').any(|wait| wait == metric.name));
        let part_of = metric.part_of.clone().or(whole.map(|(name, ..)| (*name).into()));
        (Metric { part_of, ..metric.clone() }, run.sums(index).clone())
    };
    let mut metrics: Vec<(Metric, Sums)> = run.metrics().iter().enumerate().map(stored).collect();
    for (part, (name, class, _)) in PARTS.iter().enumerate() {
        let description = format!("The part of {} in the class {}", main.name, class.map_or("MPI", Class::label));
        let part_of = Some(if class.is_some_and(Class::is_mpi) { MPI.into() } else { main.name.clone() });
        let (classes, own) = (classes.clone(), run.own(run.main_metric()).clone());
        let sums = Sums::deferred(Combine::Sum, move || {
            let kept = own.iter().zip(&**classes).map(|(&own, &class)| if belongs(class, part) { own } else { 0.0 });
            if kept.clone().all(|value| value == 0.0) { Vec::new() } else { kept.collect() }
        });
        metrics.push((Metric { part_of, ..computed(name, description) }, sums));
    }
    let teams = Teams::of(&run)?;
    if let Some(teams) = &teams {
        let description = "The time that OpenMP's worker threads had no work, outside parallel regions".into();
        metrics.push((computed(IDLE, description), Sums::new(teams.idle_by_node(&run)?, Combine::Sum)));
    }
    Ok(run.recast(run.tree().clone(), metrics, Arc::new(Breakdown { run: run.clone(), classes, teams })))
}

struct Breakdown {
    run: Run,
    classes: Classes,
    teams: Option<Teams>,
}

impl LocationValues for Breakdown {
    fn gather(&self, metric: usize, nodes: &[NodeId], sink: &mut Sink<'_>) -> Result<()> {
        let run = &self.run;
        match (metric.checked_sub(run.metrics().len()), &self.teams) {
            (None, _) => run.gather(metric, nodes, sink),
            (Some(part), Some(teams)) if part == PARTS.len() => {
                teams.idle(run, nodes, |worker, value| sink.add(worker, value))
            }
            (Some(part), _) => {
                let kept = nodes.iter().copied().filter(|node| belongs(self.classes[node.index()], part));
                let kept: Vec<NodeId> = kept.collect();
                if kept.is_empty() { Ok(()) } else { run.gather(run.main_metric(), &kept, sink) }
            }
        }
    }
}

/// By node, whether it lies in one of OpenMP's parallel regions. `None` if the tree has none.
pub fn parallel_nodes(tree: &Tree) -> Option<Vec<bool>> {
    let opens: Vec<bool> = tree.frames().iter().map(|frame| frame.name.starts_with("!$omp parallel")).collect();
    opens.contains(&true).then(|| {
        let mut is_parallel = vec![false; tree.size()];
        for (node, parent) in tree.edges() {
            is_parallel[node] = is_parallel[parent] || opens[tree.frame_id(NodeId::new(node)).index()];
        }
        is_parallel
    })
}

/// The threads that took part in OpenMP's parallel regions. While their master is outside those, they are idle.
struct Teams {
    is_parallel: Vec<bool>,
    /// For each master, its team.
    team_of_location: Vec<u32>,
    workers: Vec<Vec<usize>>,
}

impl Teams {
    fn of(run: &Run) -> Result<Option<Self>> {
        let (tree, locations) = (run.tree(), run.locations().all());
        if locations.len() == run.locations().ranks().len() || !run.main_metric_is_time() {
            return Ok(None);
        }
        let Some(is_parallel) = parallel_nodes(tree) else { return Ok(None) };
        let mut tally = Tally::new(locations.len(), Combine::Sum);
        let slot_of_location: Vec<u32> = (0..locations.len() as u32).collect();
        let inside: Vec<NodeId> = tree.nodes().filter(|node| is_parallel[node.index()]).collect();
        run.gather(run.main_metric(), &inside, &mut Sink { tally: &mut tally, slot_of_location: &slot_of_location })?;

        let mut members: Vec<usize> = tally.entries().map(|(location, _)| location as usize).collect();
        members.sort_unstable_by_key(|&location| locations[location]);
        let (mut team_of_location, mut workers) = (vec![Sink::LEFT_OUT; locations.len()], Vec::<Vec<usize>>::new());
        let mut team_of_rank = HashMap::new();
        for location in members {
            match team_of_rank.get(&locations[location].rank) {
                Some(&team) => Vec::push(&mut workers[team], location),
                None => {
                    team_of_rank.insert(locations[location].rank, workers.len());
                    team_of_location[location] = workers.len() as u32;
                    workers.push(Vec::new());
                }
            }
        }
        Ok(Some(Self { is_parallel, team_of_location, workers }))
    }

    fn idle(&self, run: &Run, nodes: &[NodeId], mut give: impl FnMut(usize, f64)) -> Result<()> {
        let serial: Vec<NodeId> = nodes.iter().copied().filter(|node| !self.is_parallel[node.index()]).collect();
        if serial.is_empty() {
            return Ok(());
        }
        let mut tally = Tally::new(self.workers.len(), Combine::Sum);
        let sink = &mut Sink { tally: &mut tally, slot_of_location: &self.team_of_location };
        run.gather(run.main_metric(), &serial, sink)?;
        for (team, value) in tally.entries() {
            self.workers[team as usize].iter().for_each(|&worker| give(worker, value));
        }
        Ok(())
    }

    fn idle_by_node(&self, run: &Run) -> Result<Vec<f64>> {
        let of_node = |node: usize| {
            let mut sum = 0.0;
            self.idle(run, &[NodeId::new(node)], |_, value| sum += value).map(|()| sum)
        };
        (0..run.tree().size()).into_par_iter().map(of_node).collect()
    }
}
