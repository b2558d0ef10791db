//! One execution of a program: its own tree, and its values by node and location.

use std::any::Any;
use std::sync::Arc;

use super::{
    About, Dimension, LocationValues, Locations, Metric, NodeId, Resolution, Sink, Sums, Tally, Tree, WallTime,
};
use crate::error::{Error, Result};
use crate::text::counted;

#[derive(Clone)]
pub struct Run {
    pub about: About,
    tree: Arc<Tree>,
    metrics: Arc<[Metric]>,
    locations: Arc<Locations>,
    sums: Vec<Sums>,
    values: Arc<dyn LocationValues>,
    main_metric: usize,
    location_totals: Arc<[f64]>,
    /// What the `trace` layer keeps here.
    time_axis: Option<Arc<dyn Any + Send + Sync>>,
}

/// A run's numbers, as a reader has them.
pub struct Measurements {
    pub metrics: Vec<Metric>,
    pub own: Vec<Sums>,
    pub values: Arc<dyn LocationValues>,
    /// The main metric and its total on each location, where that saves going through `values`.
    pub main: Option<(usize, Vec<f64>)>,
}

impl Run {
    pub fn new(about: About, tree: Arc<Tree>, locations: Locations, measurements: Measurements) -> Result<Self> {
        let Measurements { metrics, own: sums, values, main } = measurements;
        if tree.contexts() == 0 {
            return Err(Error::file(&about.path, "holds no call paths"));
        }

        let is_broken = |(metric, sums): &(&Metric, &Sums)| {
            let has_gaps = || sums.by_node().iter().fold(false, |any, value| any | value.is_nan());
            sums.total().is_infinite() || (metric.is_additive() && has_gaps())
        };
        if let Some((metric, _)) = metrics.iter().zip(&sums).find(is_broken) {
            let cause = format!("the values of {} are too large to add, or are not numbers", metric.name);
            return Err(Error::file(&about.path, cause));
        }
        let chosen = main_metric(&metrics, &sums).ok_or_else(|| Error::file(&about.path, "holds no metrics"))?;
        let (main_metric, location_totals) = match (main, locations.all().len()) {
            (Some(known), _) => known,
            (None, 1) => (chosen, vec![sums[chosen].total()]),
            (None, count) => {
                let mut tally = Tally::new(count, metrics[chosen].combine);
                let slot_of_location: Vec<u32> = (0..count as u32).collect();
                let sink = &mut Sink { tally: &mut tally, slot_of_location: &slot_of_location };
                values.gather(chosen, &tree.nodes().collect::<Vec<_>>(), sink)?;
                (chosen, tally.to_vec())
            }
        };
        let (metrics, locations, location_totals) = (metrics.into(), locations.into(), location_totals.into());
        Ok(Self { about, tree, metrics, locations, sums, values, main_metric, location_totals, time_axis: None })
    }

    /// The same execution, with other nodes or more metrics. Its main metric and wall time stay.
    pub fn recast(&self, tree: Arc<Tree>, metrics: Vec<(Metric, Sums)>, values: Arc<dyn LocationValues>) -> Self {
        let (metrics, sums): (Vec<Metric>, Vec<Sums>) = metrics.into_iter().unzip();
        let time_axis = self.time_axis.clone().filter(|_| Arc::ptr_eq(&tree, &self.tree));
        Self { tree, metrics: metrics.into(), sums, values, time_axis, ..self.clone() }
    }

    pub(crate) fn with_time_axis(self, axis: impl Any + Send + Sync) -> Self {
        Self { time_axis: Some(Arc::new(axis)), ..self }
    }

    pub(crate) fn time_axis<T: Any>(&self) -> Option<&T> {
        self.time_axis.as_ref()?.downcast_ref()
    }

    pub fn tree(&self) -> &Arc<Tree> {
        &self.tree
    }

    pub fn locations(&self) -> &Locations {
        &self.locations
    }

    pub fn metrics(&self) -> &[Metric] {
        &self.metrics
    }

    pub fn metric_named(&self, name: &str) -> Option<usize> {
        self.metrics.iter().position(|metric| metric.name == name)
    }

    /// Those that came from the input, with their indices.
    pub fn stored_metrics(&self) -> impl Iterator<Item = (usize, &Metric)> {
        self.metrics.iter().enumerate().filter(|(_, metric)| !metric.is_computed)
    }

    /// Without the parts of the main metric that are all of it or nothing.
    pub fn listed_metrics(&self) -> impl Iterator<Item = (usize, &Metric)> {
        let whole = self.total(self.main_metric);
        let says_nothing = move |index: usize| [0.0, whole].contains(&self.total(index));
        self.metrics.iter().enumerate().filter(move |(index, metric)| !metric.is_computed || !says_nothing(*index))
    }

    /// Time, or what stands for it.
    pub fn main_metric(&self) -> usize {
        self.main_metric
    }

    pub fn main_metric_is_time(&self) -> bool {
        self.metrics[self.main_metric].unit.dimension() == Dimension::Time
    }

    pub fn sums(&self, metric: usize) -> &Sums {
        &self.sums[metric]
    }

    /// Self values by node, combined over all locations. Empty if the metric has no data.
    pub fn own(&self, metric: usize) -> &Arc<Vec<f64>> {
        self.sums[metric].by_node()
    }

    /// Combined over all nodes and locations.
    pub fn total(&self, metric: usize) -> f64 {
        self.sums[metric].total()
    }

    pub fn gather(&self, metric: usize, nodes: &[NodeId], sink: &mut Sink<'_>) -> Result<()> {
        self.values.gather(metric, nodes, sink)
    }

    /// The main metric's total on each location.
    pub fn location_totals(&self) -> &[f64] {
        &self.location_totals
    }

    /// Whether the location recorded any of the main metric. Helper threads often do not.
    pub fn is_active(&self, location: usize) -> bool {
        self.location_totals[location].abs() > 0.0
    }

    /// The longest thread's total, in seconds. Of a run that holds only sums, it is as much as they prove.
    pub fn wall_time(&self) -> Option<f64> {
        let main = &self.metrics[self.main_metric];
        match self.about.wall_time {
            WallTime::LongestThread => {}
            WallTime::Unknown => return None,
            WallTime::Seconds(seconds) => return Some(seconds),
        }
        let longest = match self.locations.resolution() {
            Resolution::EachLocation => self.location_totals.iter().copied().fold(0.0, f64::max),
            Resolution::SumOverUnknown => return None,
            Resolution::SumOver(ranks) => {
                let stated = main.statistics.as_ref().filter(|statistics| statistics.are_of_totals)?;
                let maxima = self.own(self.metric_named(&stated.max)?).iter().copied();
                maxima.fold(self.total(self.main_metric) / f64::from(ranks), f64::max)
            }
        };
        main.unit.seconds(longest).filter(|_| main.is_additive())
    }

    /// The reader's warnings, and what the run lacks.
    pub fn warnings(&self) -> Vec<String> {
        // A lone file that names no rank may hold the sums of its whole job.
        let job_size = self.about.world_size.filter(|_| self.about.states_ranks || self.about.rank_files.len() > 1);
        let missing = self.locations.missing_ranks(job_size.unwrap_or(0));
        let gaps = (missing.count() > 0 && self.locations.resolution() == Resolution::EachLocation).then(|| {
            let verb = if missing.count() == 1 { "is" } else { "are" };
            let loaded = counted(self.locations.ranks().len(), "loaded rank");
            format!("{} {verb} missing; statistics are over the {loaded}", missing.describe())
        });
        let shape = self.about.shape.caveat().map(|(_, sentence)| sentence.to_owned());
        self.about.warnings.iter().cloned().chain(gaps).chain(self.about.doubt.map(String::from)).chain(shape).collect()
    }

    /// The choices made in reading it.
    pub fn notes(&self) -> Vec<String> {
        let files = self.about.rank_files.len();
        let parts = if files > self.locations.ranks().len() { "ranks and threads" } else { "ranks" };
        let joined = (files > 1).then(|| format!("{}, read as the {parts} of one run", counted(files, "file")));
        let summed = (self.locations.resolution() != Resolution::EachLocation)
            .then(|| "the file holds sums over its ranks, and no values of single ranks".to_owned());
        self.about.notes.iter().cloned().chain(joined).chain(summed).collect()
    }
}

/// The first among those that add up, have data, are no part of another, are measured in time, and are called time.
fn main_metric(metrics: &[Metric], sums: &[Sums]) -> Option<usize> {
    (0..metrics.len()).min_by_key(|&index| {
        let metric = &metrics[index];
        let is_its_whole = |(whole, sums): (&Metric, &Sums)| {
            metric.part_of.as_ref() == Some(&whole.name) && whole.is_additive() && sums.total().abs() > 0.0
        };
        let merits = [
            metric.is_additive(),
            sums[index].total().abs() > 0.0,
            metric.is_preferred,
            !metrics.iter().zip(sums).any(is_its_whole),
            metric.unit.dimension() == Dimension::Time,
            metric.name == "time",
            metric.name.to_lowercase().contains("time"),
            metric.name.contains("cycles"),
            !metric.name.contains("inc"),
        ];
        std::cmp::Reverse(merits)
    })
}
