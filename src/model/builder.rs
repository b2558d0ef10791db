//! Collects a run's values in memory, in any order.

use std::sync::Arc;

use hashbrown::HashMap;
use rayon::prelude::*;

use super::values::{LocationValues, Sample, SoleLocation, SparseValues, Sums};
use super::{
    About, Location, Locations, Measurements, Metric, NodeId, Resolution, Run, Sink, Tally, TreeBuilder,
    without_rounding_error,
};
use crate::error::{Error, Result};

#[derive(Default)]
pub struct RunBuilder {
    pub about: About,
    pub tree: TreeBuilder,
    pub resolution: Resolution,
    metrics: Vec<Metric>,
    samples: Vec<Vec<Sample>>,
    locations: Vec<Location>,
    location_ids: HashMap<Location, u32>,
    location_names: Vec<String>,
    hosts: HashMap<u32, String>,
}

impl RunBuilder {
    pub fn new(about: About) -> Self {
        Self { about, ..Self::default() }
    }

    /// Declares a metric, and gives its index.
    pub fn metric(&mut self, metric: Metric) -> usize {
        self.metrics.push(metric);
        self.samples.push(Vec::new());
        self.metrics.len() - 1
    }

    /// The index of the metric of this name, which is declared if it is new.
    pub fn metric_named(&mut self, name: &str, unit: &str) -> usize {
        let known = self.metrics.iter().position(|metric| metric.name == name);
        known.unwrap_or_else(|| self.metric(Metric::new(name, unit)))
    }

    /// Of the self values so far.
    pub fn sum(&self, metric: usize) -> f64 {
        self.samples[metric].iter().map(|sample| sample.value).sum()
    }

    pub fn add_unattributed(&mut self, metric: usize, value: f64) {
        self.metrics[metric].unattributed += value;
    }

    /// Declares a location, which counts as loaded from then on, and gives its index.
    pub fn location(&mut self, location: Location) -> u32 {
        *self.location_ids.entry(location).or_insert_with(|| {
            self.locations.push(location);
            self.location_names.push(String::new());
            self.locations.len() as u32 - 1
        })
    }

    /// The location with this index, and its name.
    pub fn declared(&self, location: u32) -> (Location, &str) {
        (self.locations[location as usize], &self.location_names[location as usize])
    }

    pub fn name_location(&mut self, location: u32, name: &str) {
        name.clone_into(&mut self.location_names[location as usize]);
    }

    pub fn set_host(&mut self, rank: u32, host: &str) {
        self.hosts.entry(rank).or_insert_with(|| host.into());
    }

    /// Adds to a node's self value. What falls on the root is outside any call path.
    #[inline]
    pub fn add(&mut self, metric: usize, node: NodeId, location: u32, value: f64) {
        if node == NodeId::ROOT {
            self.metrics[metric].unattributed += if self.metrics[metric].is_additive() { value } else { 0.0 };
        } else if value != 0.0 || !self.metrics[metric].is_additive() {
            self.samples[metric].push(Sample { node, location, value });
        }
    }

    /// Derives self values from totals by node and location. A node with no total of its own has no self value.
    pub fn add_inclusive(&mut self, metric: usize, totals: HashMap<(NodeId, u32), f64>) {
        let mut rows: Vec<((NodeId, u32), f64)> = totals.iter().map(|(key, total)| (*key, *total)).collect();
        rows.sort_unstable_by_key(|(key, _)| *key);
        let mut callees: HashMap<(NodeId, u32), f64> = HashMap::new();
        for &((node, location), total) in rows.iter().filter(|((node, _), _)| *node != NodeId::ROOT) {
            let callers = std::iter::successors(Some(self.tree.parent(node)), |&node| Some(self.tree.parent(node)));
            let mut callers = callers.take_while(|&caller| caller != NodeId::ROOT).map(|caller| (caller, location));
            if let Some(caller) = callers.find(|caller| totals.contains_key(caller)) {
                *callees.entry(caller).or_default() += total;
            }
        }
        for (key @ (node, location), total) in rows {
            self.add(metric, node, location, without_rounding_error(total, callees.get(&key).copied().unwrap_or(0.0)));
        }
    }

    /// Takes in the locations of a run, each where `place` puts it. It must have the same main metric as the ranks
    /// before it. `is_program` knows the executables of all that are taken in.
    pub fn add_ranks(
        &mut self,
        run: &Run,
        place: impl Fn(Location) -> Location,
        is_program: impl Fn(&str) -> bool,
    ) -> Result<()> {
        let is_first = self.metrics.is_empty();
        let nodes = self.tree.absorb_tree(run.tree(), is_program);
        let mut locations = Vec::new();
        for (index, location) in run.locations().all().iter().enumerate() {
            let target = place(*location);
            locations.push(self.location(target));
            self.name_location(locations[index], run.locations().name(index));
            run.locations().host(location.rank).into_iter().for_each(|host| self.set_host(target.rank, host));
        }
        let identity: Vec<u32> = (0..locations.len() as u32).collect();
        for (source, metric) in run.stored_metrics() {
            // A rank that never used a counter may lack its column.
            let known = self.metrics.iter().position(|known| known.name == metric.name);
            if known.is_none() && !is_first && source == run.main_metric() {
                let cause = format!("measures {}, which the ranks before it do not; try --as runs", metric.name);
                return Err(Error::file(&run.about.path, cause));
            }
            let target = known.unwrap_or_else(|| self.metric(Metric { unattributed: 0.0, ..metric.clone() }));
            let unit = &self.metrics[target].unit;
            let factor = metric.unit.factor_to(unit).ok_or_else(|| {
                let (name, here, there) = (&metric.name, metric.unit.describe(), unit.describe());
                Error::file(&run.about.path, format_args!("{name} is in {here} here, but in {there} on other ranks"))
            })?;
            self.add_unattributed(target, metric.unattributed * factor);
            let mut tally = Tally::new(locations.len(), metric.combine);
            for node in run.tree().nodes().take(run.own(source).len()) {
                run.gather(source, &[node], &mut Sink { tally: &mut tally, slot_of_location: &identity })?;
                for (slot, value) in tally.entries() {
                    self.add(target, nodes[node.index()], locations[slot as usize], value * factor);
                }
                tally.clear();
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Run> {
        let Self { about, tree, metrics, mut samples, mut locations, location_names, hosts, resolution, .. } = self;
        if locations.is_empty() {
            locations.push(Location::default());
        }
        let (tree, final_ids) = tree.finish();
        let is_alone = locations.len() == 1;
        let summarise = |(samples, metric): (&mut Vec<Sample>, &Metric)| {
            samples.iter_mut().for_each(|sample| sample.node = final_ids[sample.node.index()]);
            let mut own = super::filled(metric.combine.of_nothing(), if samples.is_empty() { 0 } else { tree.size() });
            if metric.is_additive() {
                samples.iter().for_each(|sample| own[sample.node.index()] += sample.value);
            }
            if !(is_alone && metric.is_additive()) {
                // Stable, so that the same input always adds up in the same order.
                samples.par_sort_by_key(|sample| sample.node);
            }
            for row in samples.chunk_by(|a, b| a.node == b.node).take_while(|_| !metric.is_additive()) {
                own[row[0].node.index()] = metric.combine.fold(row.iter().map(|sample| sample.value));
            }
            Sums::new(own, metric.combine)
        };
        let own: Vec<Sums> = samples.par_iter_mut().zip(&metrics).map(summarise).collect();
        let values: Arc<dyn LocationValues> =
            if is_alone { Arc::new(SoleLocation(own.clone())) } else { Arc::new(SparseValues(samples)) };
        let locations = Locations::new(locations).with_names(location_names).with_resolution(resolution);
        let host = |&rank: &u32| (rank, hosts.get(&rank).map_or("", String::as_str));
        let hosts = locations.ranks().iter().map(host).collect();
        let measurements = Measurements { metrics, own, values, main: None };
        Run::new(about, Arc::new(tree), locations.with_hosts(hosts), measurements)
    }
}
