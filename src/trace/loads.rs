//! How long each thread does useful work, in a trace or in a profile.

use super::{Manner, Span, Trace, Track, seconds};
use crate::error::{Error, Result};
use crate::model::{
    Class, Combine, Location, NodeId, RankSet, Resolution, Run, Sink, Tally, TraceSummary, WallTime, parallel_nodes,
};

/// What one thread did. Times are in seconds, or in the main metric's unit if that is no time.
#[derive(Clone, Copy, Debug)]
pub struct Load {
    pub location: Location,
    pub useful: f64,
    pub(super) outside_mpi: f64,
    /// Useful, and outside OpenMP's parallel regions. NaN if those are not known.
    pub(super) serial: f64,
}

/// Of the threads that recorded anything.
#[derive(Clone, Debug)]
pub struct Loads {
    pub runtime: f64,
    pub threads: Vec<Load>,
}

impl Loads {
    pub fn of(run: &Run, ranks: Option<&RankSet>) -> Result<Self> {
        let name = &run.about.name;
        if run.locations().resolution() != Resolution::EachLocation || run.about.wall_time == WallTime::Unknown {
            return Err(Error::Request(format!("{name} does not have each rank's own time, which efficiencies take")));
        }
        let mut loads = match run.trace().zip(run.window()) {
            Some((trace, window)) => trace.loads(window),
            None => of_profile(run)?,
        };
        loads.threads.retain(|load| ranks.is_none_or(|ranks| ranks.contains(load.location.rank)));
        loads.threads.sort_by_key(|load| load.location);
        let is_empty = loads.threads.is_empty() || loads.runtime <= 0.0;
        if is_empty { Err(Error::Request(format!("{name} has no time in what is chosen"))) } else { Ok(loads) }
    }

    pub fn ranks(&self) -> impl Iterator<Item = &[Load]> + Clone {
        self.threads.chunk_by(|a, b| a.location.rank == b.location.rank)
    }

    /// The mean and the maximum of the useful times.
    pub fn useful(&self) -> (f64, f64) {
        mean_and_max(self.threads.iter().map(|load| load.useful))
    }
}

pub(super) fn mean_and_max(values: impl Iterator<Item = f64> + Clone) -> (f64, f64) {
    (Combine::Mean.fold(values.clone()), Combine::Max.fold(values))
}

fn of_profile(run: &Run) -> Result<Loads> {
    let (tree, locations, main) = (run.tree(), run.locations().all(), run.main_metric());
    let (classes, is_parallel) = (tree.classes(), parallel_nodes(tree));
    let scale = run.metrics()[main].unit.seconds(1.0).unwrap_or(1.0);
    let sums = |is_counted: &dyn Fn(usize) -> bool| -> Result<Vec<f64>> {
        let nodes: Vec<NodeId> = tree.nodes().filter(|node| is_counted(node.index())).collect();
        let mut tally = Tally::new(locations.len(), Combine::Sum);
        let slot_of_location = &Vec::from_iter(0..locations.len() as u32);
        run.gather(main, &nodes, &mut Sink { tally: &mut tally, slot_of_location })?;
        Ok(tally.to_vec().into_iter().map(|value| value * scale).collect())
    };
    let kept = run.about.trace_summary.as_ref().filter(|kept| kept.threads.len() == locations.len());
    if let Some(TraceSummary { runtime_s, threads, .. }) = kept {
        let load = |(&location, times): (&Location, &Option<_>)| {
            times.map(|(useful, outside_mpi, serial): (_, _, Option<f64>)| Load {
                location,
                useful,
                outside_mpi,
                serial: serial.unwrap_or(f64::NAN),
            })
        };
        return Ok(Loads { runtime: *runtime_s, threads: locations.iter().zip(threads).filter_map(load).collect() });
    }
    let is_useful = |node: usize| matches!(classes[node], Class::Computation | Class::Io);
    let (useful, outside_mpi) = (sums(&is_useful)?, sums(&|node| !classes[node].is_mpi())?);
    let serial = is_parallel.map(|is_parallel| sums(&|node| is_useful(node) && !is_parallel[node])).transpose()?;
    let load = |at: usize| Load {
        location: locations[at],
        useful: useful[at],
        outside_mpi: outside_mpi[at],
        serial: serial.as_ref().map_or(f64::NAN, |serial| serial[at]),
    };
    let longest = run.location_totals().iter().copied().fold(0.0, f64::max) * scale;
    let threads = (0..locations.len()).filter(|&at| run.is_active(at)).map(load).collect();
    Ok(Loads { runtime: run.wall_time().unwrap_or(longest).max(longest), threads })
}

impl Trace {
    fn loads(&self, window: Span) -> Loads {
        let is_parallel = parallel_nodes(&self.tree);
        let serial = if is_parallel.is_some() { 0.0 } else { f64::NAN };
        let idle = |track: &Track| Load { location: track.location, useful: 0.0, outside_mpi: 0.0, serial };
        let mut threads: Vec<Load> = self.tracks.iter().map(idle).collect();
        for sample in self.times(window) {
            let (load, node) = (&mut threads[sample.location as usize], sample.node.index());
            let useful =
                if self.is_useful(&self.tracks[sample.location as usize], sample.node) { sample.value } else { 0.0 };
            load.useful += useful;
            load.outside_mpi += if self.classes[node].is_mpi() { 0.0 } else { sample.value };
            load.serial += if is_parallel.as_ref().is_some_and(|is_parallel| is_parallel[node]) { 0.0 } else { useful };
        }
        let does_work = |node: NodeId| node != NodeId::ROOT && self.classes[node.index()] != Class::Overhead;
        let active = threads
            .into_iter()
            .zip(&self.tracks)
            .filter(|(_, track)| track.steps().any(|step| does_work(track.node(step))));
        Loads { runtime: window.seconds(), threads: active.map(|(load, _)| load).collect() }
    }

    /// The share of `window` that the ranks spend in starting and ending MPI, on average.
    pub fn share_of_set_up(&self, window: Span) -> f64 {
        if !self.manners.contains(&Manner::SetsUp) {
            return 0.0;
        }
        let times = self.times(window).into_iter().filter(|it| self.manner(it.node) == Manner::SetsUp);
        times.map(|sample| sample.value).sum::<f64>() / (window.seconds() * self.communicators[0].members.len() as f64)
    }

    /// A trace with no records of communication may still have waiting, but it does not say so.
    pub(super) fn ideal_runtime_s(&self, window: Span) -> Option<f64> {
        let is_known = self.tracks.iter().any(|track| !track.calls.is_empty()) && self.can_be_replayed();
        is_known.then(|| seconds(self.ideal_runtime(window)))
    }
}

impl Run {
    /// What its efficiencies need of its trace.
    pub fn trace_summary(&self) -> Option<TraceSummary> {
        let Some((trace, window)) = self.trace().zip(self.window()) else { return self.about.trace_summary.clone() };
        let loads = trace.loads(window);
        let times = |location: &Location| {
            let load = loads.threads[loads.threads.binary_search_by_key(location, |load| load.location).ok()?];
            Some((load.useful, load.outside_mpi, Some(load.serial).filter(|serial| !serial.is_nan())))
        };
        let threads = self.locations().all().iter().map(times).collect();
        Some(TraceSummary { runtime_s: loads.runtime, ideal_runtime_s: trace.ideal_runtime_s(window), threads })
    }
}
