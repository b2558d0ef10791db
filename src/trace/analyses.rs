//! The metrics that take analysis. Each is worked out when it is first looked at.

use std::sync::Arc;

use super::lazy::{Lazy, lazy};
use super::network::Cost;
use super::{CollectiveKind, Delays, Pattern, Span, Table, Trace, Traffic};
use crate::model::{Class, Metric};

type Analysis = Box<dyn FnOnce(&Trace, Span) -> Table + Send>;

/// What a trace has records of. It can be told before the clocks are aligned.
pub(super) struct Contents {
    sends: bool,
    receives: bool,
    tells_bandwidth: bool,
    transfers: bool,
    /// Each with whether records for it are missing.
    patterns: Vec<(Pattern, bool)>,
}

impl Contents {
    pub fn of(trace: &Trace) -> Self {
        let any = |has: fn(&super::Track) -> bool| trace.tracks.iter().any(has);
        let mut kinds: Vec<CollectiveKind> = Vec::new();
        for kind in trace.tracks.iter().flat_map(|track| &track.collectives).map(|collective| collective.part.kind) {
            if !kinds.contains(&kind) {
                kinds.push(kind);
            }
        }
        let (uses_mpi, receives) = (
            any(|it| !it.sends.is_empty())
                || kinds.iter().any(|&kind| !matches!(kind, CollectiveKind::Setup | CollectiveKind::ThreadBarrier)),
            any(|it| !it.receives.is_empty()),
        );
        let is_offered = |pattern: &Pattern| {
            let has_records = match pattern {
                Pattern::WaitAtWindow => any(|track| !track.window_calls.is_empty()),
                Pattern::WaitAtFile => trace.has_calls(super::Manner::SharesFile),
                Pattern::WaitAtNxn if trace.has_calls(super::Manner::Neighbours) => true,
                _ => pattern.collective().map_or(receives, |kind| kinds.contains(&kind)),
            };
            // With no records of it, 0 is the truth unless some are missing.
            has_records || uses_mpi && *pattern <= Pattern::EarlyReduce && !trace.gaps.hide(*pattern)
        };
        Self {
            sends: any(|track| !track.sends.is_empty()),
            receives,
            tells_bandwidth: super::Network::sizes_tell_bandwidth(trace),
            transfers: any(|track| !track.transfers.is_empty()) || trace.classes.contains(&Class::MpiCollective),
            patterns: Pattern::ALL.into_iter().filter(is_offered).map(|it| (it, trace.gaps.hide(it))).collect(),
        }
    }

    pub fn metrics(&self, trace: &Lazy<Arc<Trace>>, window: Option<Span>) -> Vec<(Metric, Lazy<Table>)> {
        let described = |name: &str, unit: &str, description: &str| Metric {
            description: description.into(),
            ..Metric::new(name, unit)
        };
        let later = |table: Analysis| {
            let trace = trace.clone();
            lazy(move || table(&trace, trace.reach(window)))
        };
        let mut metrics = Vec::new();
        if self.sends {
            let table = later(Box::new(|trace, window| trace.traffic(window, Traffic::Messages, |_| 1.0)));
            metrics.push((described("messages", "", "Point-to-point messages sent"), table));
        }
        for (name, traffic) in [("bytes_sent", Traffic::Sent), ("bytes_received", Traffic::Received)] {
            let table = later(Box::new(move |trace, window| trace.traffic(window, traffic, |bytes| bytes as f64)));
            let metric = described(name, "bytes", "In messages, collective operations and one-sided transfers");
            metrics.extend((self.sends || self.transfers).then_some((metric, table)));
        }
        let costs = [
            (
                "message_start_up",
                Cost::StartUp,
                "The latency of the messages received, by the network that fits the trace",
            ),
            ("message_volume", Cost::Volume, "The time that their bytes take on that network"),
            ("message_contention", Cost::Contention, "What receiving them takes beyond those two and waiting"),
        ];
        let is_known = |&(_, cost, _): &_| self.receives && (self.tells_bandwidth || !matches!(cost, Cost::Volume));
        for (name, cost, meaning) in costs.into_iter().filter(is_known) {
            let table = later(Box::new(move |trace, window| trace.message_costs(window, cost)));
            metrics.push((described(name, "s", meaning), table));
        }
        for &(pattern, is_partial) in &self.patterns {
            let caveat = if is_partial { ". Matching is incomplete, so there may be more" } else { "" };
            let metric = described(pattern.name(), "s", &format!("{}{caveat}", pattern.meaning()));
            let table = later(Box::new(move |trace, window| trace.waiting(window, |other| other == pattern)));
            metrics.push((metric, table));
        }

        let delays = |is_charged: fn(Pattern) -> bool| {
            let trace = trace.clone();
            let delays = lazy(move || trace.delays(trace.reach(window), |_, wait| is_charged(wait.pattern)));
            self.patterns.iter().any(|(pattern, _)| is_charged(*pattern)).then_some(delays)
        };
        let mut add = |delays: &Lazy<Delays>, metric: Metric, table: fn(&Delays) -> Table| {
            let delays = delays.clone();
            metrics.push((metric, lazy(move || table(&delays))));
        };
        if let Some(delays) = delays(Pattern::is_in_communication) {
            let part = |name, meaning| Metric { part_of: Some("delay_cost".into()), ..described(name, "s", meaning) };
            add(&delays, described("delay_cost", "s", "The waiting in MPI that this code causes"), Delays::costs);
            add(&delays, part("delay_short_term", "Waiting for this code itself"), |all| all.short_term.clone());
            add(&delays, part("delay_long_term", "Waiting for those it held up"), |all| all.long_term.clone());
        }
        if let Some(delays) = delays(|pattern| pattern == Pattern::WaitAtOmpBarrier) {
            let meaning = "The waiting at OpenMP's barriers that this code causes";
            add(&delays, described("omp_delay_cost", "s", meaning), Delays::costs);
        }
        if !self.patterns.is_empty() {
            let path = described("critical_path", "s", "Time on the chain of work that decides the run's length");
            let excess =
                described("critical_imbalance", "s", "Time on the critical path beyond the mean of all threads");
            metrics.push((path, later(Box::new(Trace::critical_times))));
            metrics.push((
                Metric { part_of: Some("critical_path".into()), ..excess },
                later(Box::new(Trace::critical_imbalance)),
            ));
        }
        metrics
    }
}
