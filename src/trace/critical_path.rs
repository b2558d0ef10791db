//! The chain of work that decides how long the run takes.

use super::{Pattern, Span, Table, Trace};
use crate::model::Sample;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment {
    pub track: u32,
    pub span: Span,
}

/// Walks back from the last track to finish, and over to the latecomer at each wait. The result is in order of time.
pub(super) fn find(trace: &Trace) -> Vec<Segment> {
    let ends = trace.tracks.iter().zip(0u32..).filter_map(|(track, index)| Some((track.span()?.end, index)));
    let Some((mut end, mut track)) = ends.max_by_key(|&(end, index)| (end, std::cmp::Reverse(index))) else {
        return Vec::new();
    };
    // Each wait is passed once, so even a trace that contradicts itself leads to an end.
    let mut unseen: Vec<_> = trace.waits().iter().map(|waits| waits.iter().rev()).collect();
    let (mut path, mut step, mut has_begun) = (Vec::new(), u32::MAX, vec![false; trace.tracks.len()]);
    loop {
        let own = &trace.tracks[track as usize];
        let is_ended_by_cause = |wait: &&super::Wait| {
            // MPI_Init is long on all ranks whoever comes last, so the path stays in it.
            let starts_mpi = wait.pattern == Pattern::WaitAtSetup
                && own.collectives.len() > 1
                && own.call(own.collectives[0].completed) == wait.call;
            !starts_mpi && wait.span.end <= end && wait.call.enter < step && trace.entry_of(wait.cause) == wait.span.end
        };
        let wait = unseen[track as usize].find(is_ended_by_cause).map(|wait| wait.cause);
        let forked = || {
            trace.dependencies().first_fork(track).filter(|_| !std::mem::replace(&mut has_begun[track as usize], true))
        };
        let cause = wait.or_else(forked);
        let begin = || own.late_start().map_or(own.time(0), |(_, span)| span.start);
        let start = cause.map_or_else(begin, |cause| trace.entry_of(cause)).min(end);
        path.extend((start < end).then_some(Segment { track, span: Span::new(start, end) }));
        let Some(cause) = cause else { break };
        (track, step, end) = (cause.track, cause.call.enter, start);
    }
    path.reverse();
    path
}

impl Trace {
    /// The segments that reach into `window`, uncut.
    pub fn critical_path_in(&self, window: Span) -> &[Segment] {
        let path = self.critical_path();
        let path = &path[path.partition_point(|segment| segment.span.end <= window.start)..];
        &path[..path.partition_point(|segment| segment.span.start < window.end)]
    }

    /// Seconds on the critical path, by node and track.
    pub fn critical_times(&self, window: Span) -> Table {
        let mut spans = vec![Vec::new(); self.tracks.len()];
        self.critical_path_in(window).iter().for_each(|one| spans[one.track as usize].push(one.span.within(window)));
        self.tabulate(1e9, |index, track, tally| {
            if let Some(((node, late), first)) = track.late_start().zip(spans[index].first()) {
                tally.add(node.index() as u32, late.within(*first).length() as f64);
            }
            for (step, span) in spans[index].iter().flat_map(|&span| track.stretches(span)) {
                tally.add(track.node(step).index() as u32, span.length() as f64);
            }
        })
    }

    /// What a node has on the critical path beyond its mean time on all threads.
    pub fn critical_imbalance(&self, window: Span) -> Table {
        let (mut mean, mut table) = (vec![0.0; self.tree.size()], self.critical_times(window));
        let threads = self.tracks.iter().filter(|track| !track.times.is_empty()).count() as f64;
        self.times(window).iter().for_each(|sample| mean[sample.node.index()] += sample.value / threads);
        for row in table.chunk_by_mut(|a, b| a.node == b.node) {
            let share = 1.0 - mean[row[0].node.index()] / row.iter().map(|sample| sample.value).sum::<f64>();
            row.iter_mut().for_each(|sample: &mut Sample| sample.value *= share);
        }
        table.retain(|sample| sample.value > 0.0);
        table
    }
}
