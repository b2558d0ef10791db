//! Turns a trace, or a stretch of it, into a run with ordinary metrics.

use std::sync::Arc;

use rayon::prelude::*;

use super::analyses::Contents;
use super::lazy::{Lazy, lazy};
use super::{Span, Trace, Track, TransferKind, clocks, seconds};
use crate::error::{Error, Result};
use crate::model::{
    About, Combine, LocationValues, Locations, Measurements, Metric, NodeId, Run, Sample, Sink, Sums, Tally, WallTime,
    filled, gather_samples, with_breakdown,
};

/// Self values, sorted by node. A sample's location is the index of its track.
pub type Table = Vec<Sample>;

/// What a run keeps of its trace.
struct TimeAxis {
    trace: Lazy<Arc<Trace>>,
    window: Option<Span>,
}

impl Run {
    /// The first call aligns the clocks, which takes a moment in a large trace.
    pub fn trace(&self) -> Option<&Arc<Trace>> {
        Some(&self.time_axis::<TimeAxis>()?.trace)
    }

    /// `purpose` is what the refusal says needs one.
    pub fn needed_trace(&self, purpose: &str) -> Result<&Arc<Trace>> {
        let refusal = || format!("{purpose} takes a trace, and {} has no time axis", self.about.name);
        self.trace().ok_or_else(|| Error::Request(refusal()))
    }

    pub fn has_trace(&self) -> bool {
        self.time_axis::<TimeAxis>().is_some()
    }

    /// The stretch of its trace that the run's numbers are of.
    pub fn window(&self) -> Option<Span> {
        self.time_axis::<TimeAxis>()?.window.or(Some(self.trace()?.span))
    }

    /// The same run and tree, with the numbers of one stretch of time. A run with no trace stays as it is.
    pub fn during(&self, window: Span) -> Result<Self> {
        let Some(trace) = self.trace() else { return Ok(self.clone()) };
        self.of_trace(self.about.clone(), trace.clone(), Some(window.within(trace.span)))
    }

    /// A run on the same locations.
    pub(super) fn of_trace(&self, about: About, trace: Arc<Trace>, window: Option<Span>) -> Result<Self> {
        let run = measured(about, self.locations().clone(), &trace, window)?;
        let contents = Contents::of(&trace);
        with_breakdown(with_analyses(&run, &contents, TimeAxis { trace: lazy(|| trace), window }))
    }
}

pub(super) fn first_run(about: About, locations: Locations, trace: Trace) -> Result<Run> {
    let (run, contents) = (measured(about, locations, &trace, None)?, Contents::of(&trace));
    Ok(with_analyses(&run, &contents, TimeAxis { trace: lazy(|| Arc::new(clocks::aligned(trace))), window: None }))
}

impl Trace {
    /// Collects values by node, track by track.
    pub fn tabulate(&self, scale: f64, add: impl Fn(usize, &Track, &mut Tally) + Sync) -> Table {
        let of_track = |tally: &mut Tally, (index, track): (usize, &Track)| {
            tally.clear();
            add(index, track, tally);
            let sample = |(node, value): (u32, f64)| Sample {
                node: NodeId::new(node as usize),
                location: index as u32,
                value: value / scale,
            };
            tally.entries().filter(|(_, value)| *value != 0.0).map(sample).collect::<Vec<_>>()
        };
        let rows = self.tracks.par_iter().enumerate().map_init(|| Tally::new(self.tree.size(), Combine::Sum), of_track);
        let mut table: Table = rows.flatten_iter().collect();
        table.par_sort_by_key(|sample| sample.node);
        table
    }

    /// Self times in seconds. The root has the time that main threads work outside any call.
    pub fn times(&self, window: Span) -> Table {
        self.times_in(1e9, window)
    }

    /// In a unit of so many nanoseconds.
    fn times_in(&self, unit: f64, window: Span) -> Table {
        self.tabulate(unit, |_, track, tally| {
            add_charges(track, &track.overlaps, window, tally);
            let counts_root = self.works_outside_calls(track);
            for (step, span) in track.stretches(window) {
                let node = track.node(step);
                if node != NodeId::ROOT || counts_root {
                    tally.add(node.index() as u32, span.length() as f64);
                }
            }
        })
    }

    /// Calls that begin in the window.
    pub fn visits(&self, window: Span) -> Table {
        self.tabulate(1.0, |_, track, tally| {
            let entries = track.steps_in(window).filter(|&step| track.enters(step) && track.time(step) >= window.start);
            entries.for_each(|step| tally.add(track.node(step).index() as u32, 1.0));
        })
    }

    fn counts(&self, counter: usize, window: Span) -> Table {
        self.tabulate(1.0, |_, track, tally| {
            track.counts.get(counter).into_iter().for_each(|counts| add_charges(track, counts, window, tally));
        })
    }

    /// Adds up `weight` of the size of all that is sent, or received, by calls that begin in the window.
    pub fn traffic(&self, window: Span, traffic: Traffic, weight: fn(u64) -> f64) -> Table {
        self.tabulate(1.0, |_, track, tally| {
            let mut add = |call: u32, bytes: u64| {
                if (window.start..window.end).contains(&track.span_of_call(call).start) {
                    tally.add(track.node_of_call(call).index() as u32, weight(bytes));
                }
            };
            let is_received = traffic == Traffic::Received;
            match is_received {
                true => track.receives.iter().for_each(|end| add(end.completed, end.envelope.bytes)),
                false => track.sends.iter().for_each(|end| add(end.started, end.envelope.bytes)),
            }
            if traffic != Traffic::Messages {
                let transfers = track.transfers.iter().filter(|one| (one.kind == TransferKind::Get) == is_received);
                transfers.for_each(|transfer| add(transfer.call, transfer.bytes));
                for one in &track.collectives {
                    add(one.started, if is_received { one.part.received } else { one.part.sent });
                }
            }
        })
    }
}

/// A step that lies partly in the window counts in proportion.
fn add_charges(track: &Track, charges: &[(u32, f64)], window: Span, tally: &mut Tally) {
    let steps = track.steps_in(window);
    let charges = &charges[charges.partition_point(|(step, _)| *step < steps.start)..];
    for &(step, amount) in charges.iter().take_while(|(step, _)| *step < steps.end) {
        let whole = track.span_of_step(step);
        let share = whole.within(window).length() as f64 / whole.length() as f64;
        tally.add(track.node(step).index() as u32, if share.is_nan() { amount } else { amount * share });
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Traffic {
    /// Point-to-point sends alone.
    Messages,
    Sent,
    Received,
}

struct Tables(Vec<Lazy<Table>>);

impl LocationValues for Tables {
    fn gather(&self, metric: usize, nodes: &[NodeId], sink: &mut Sink<'_>) -> Result<()> {
        gather_samples(&self.0[metric], nodes.strip_prefix(&[NodeId::ROOT]).unwrap_or(nodes), sink);
        Ok(())
    }
}

fn sums(table: &Lazy<Table>, nodes: usize) -> Sums {
    let table = table.clone();
    Sums::deferred(Combine::Sum, move || {
        let mut own = filled(0.0, nodes);
        table.iter().for_each(|sample| own[sample.node.index()] += sample.value);
        own[0] = 0.0;
        own
    })
}

/// With the metrics that need no analysis.
fn measured(mut about: About, locations: Locations, trace: &Trace, window: Option<Span>) -> Result<(Run, Tables)> {
    let span = trace.reach(window);
    let time = trace.conventions.time.clone();
    let times = trace.times_in(time.unit.seconds(1e9).unwrap_or(1e9).round(), span);
    let mut totals = vec![0.0; trace.tracks.len()];
    times.iter().filter(|one| one.node != NodeId::ROOT).for_each(|one| totals[one.location as usize] += one.value);
    let lengths = trace.tracks.iter().filter_map(|track| Some(track.span()?.within(span).length()));
    if trace.conventions.works_between_calls {
        about.wall_time = WallTime::Seconds(seconds(lengths.max().unwrap_or(0)));
    }

    let counters = trace.counters.iter().enumerate().map(|(index, metric)| (metric.clone(), trace.counts(index, span)));
    let columns = [(time, times), (Metric::new("visits", ""), trace.visits(span))].into_iter().chain(counters);
    let finish = |(metric, table): (Metric, Table)| {
        let outside = table.iter().take_while(|sample| sample.node == NodeId::ROOT);
        (Metric { unattributed: outside.fold(0.0, |sum, sample| sum + sample.value), ..metric }, lazy(|| table))
    };
    let (metrics, tables): (Vec<Metric>, Vec<Lazy<Table>>) = columns.map(finish).unzip();
    let own = tables.iter().map(|table| sums(table, trace.tree.size())).collect();
    let measurements = Measurements { metrics, own, values: Arc::new(Tables(tables.clone())), main: Some((0, totals)) };
    Ok((Run::new(about, trace.tree.clone(), locations, measurements)?, Tables(tables)))
}

fn with_analyses((run, tables): &(Run, Tables), contents: &Contents, axis: TimeAxis) -> Run {
    let mut metrics: Vec<_> = run.metrics().iter().cloned().zip((0..).map(|index| run.sums(index).clone())).collect();
    let mut tables = tables.0.clone();
    for (metric, table) in contents.metrics(&axis.trace, axis.window) {
        metrics.push((metric, sums(&table, run.tree().size())));
        tables.push(table);
    }
    run.recast(run.tree().clone(), metrics, Arc::new(Tables(tables))).with_time_axis(axis)
}
