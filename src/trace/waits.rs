//! Wait states, as Scalasca defines them, and those of polling loops.

use rayon::prelude::*;

use super::dependencies::{Dependency, Site};
use super::network::RENDEZVOUS_BYTES;
use super::{Call, CollectiveKind, Gaps, Manner, Span, Table, Time, Trace, Track};
use crate::model::NodeId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Pattern {
    LateSender,
    LateReceiver,
    WaitAtBarrier,
    WaitAtNxn,
    LateBroadcast,
    EarlyReduce,
    EarlyScan,
    WaitAtWindow,
    WaitAtFence,
    WaitAtFile,
    WaitAtSetup,
    WaitAtOmpBarrier,
    /// A worker thread has no work until its master forks. That is outside any call, and so no metric.
    Idle,
}

/// Each pattern's name as a metric, its name in prose, and its meaning.
const NAMES: [[&str; 3]; 13] = [
    ["late_sender", "late sender", "A receive waits for its send to start"],
    ["late_receiver", "late receiver", "A send waits for its receive to be posted"],
    ["wait_at_barrier", "wait at barrier", "A rank waits in a barrier for the last to come"],
    ["wait_at_nxn", "wait at N×N", "A rank waits in an all-to-all operation for the last to come"],
    ["late_broadcast", "late broadcast", "A rank waits in a broadcast or scatter for the root"],
    ["early_reduce", "early reduce", "The root of a reduction or gather waits for the last to come"],
    ["early_scan", "early scan", "A rank waits in a scan for the last of the ranks before it"],
    ["wait_at_window", "wait at window", "A rank waits for a peer to open or close an epoch, or to release a lock"],
    ["wait_at_fence", "wait at fence", "A rank waits in a window's fence for the last to come"],
    ["wait_at_file", "wait at file", "A rank waits in a collective call on a file for others to come"],
    ["wait_at_setup", "wait at set-up", "A rank waits for the last to start or end MPI, a communicator or a window"],
    ["wait_at_omp_barrier", "wait at OpenMP barrier", "A thread waits in a barrier for the last of its team"],
    ["idle", "idle", "A worker thread waits for the next parallel region"],
];

impl Pattern {
    /// Those that are metrics.
    pub const ALL: [Self; 12] = [
        Self::LateSender,
        Self::LateReceiver,
        Self::WaitAtBarrier,
        Self::WaitAtNxn,
        Self::LateBroadcast,
        Self::EarlyReduce,
        Self::EarlyScan,
        Self::WaitAtWindow,
        Self::WaitAtFence,
        Self::WaitAtFile,
        Self::WaitAtSetup,
        Self::WaitAtOmpBarrier,
    ];

    pub fn name(self) -> &'static str {
        NAMES[self as usize][0]
    }

    pub fn label(self) -> &'static str {
        NAMES[self as usize][1]
    }

    pub fn meaning(self) -> &'static str {
        NAMES[self as usize][2]
    }

    /// Whether ranks wait for each other in the program's own communication.
    pub fn is_in_communication(self) -> bool {
        self <= Self::WaitAtFile
    }

    /// `None` for the patterns that have no collective records.
    pub(super) fn collective(self) -> Option<CollectiveKind> {
        Some(match self {
            Self::LateSender | Self::LateReceiver | Self::WaitAtWindow | Self::WaitAtFile | Self::Idle => return None,
            Self::WaitAtBarrier => CollectiveKind::Barrier,
            Self::WaitAtNxn => CollectiveKind::AllToAll,
            Self::LateBroadcast => CollectiveKind::OneToAll,
            Self::EarlyReduce => CollectiveKind::AllToOne,
            Self::EarlyScan => CollectiveKind::Scan,
            Self::WaitAtFence => CollectiveKind::Fence,
            Self::WaitAtSetup => CollectiveKind::Setup,
            Self::WaitAtOmpBarrier => CollectiveKind::ThreadBarrier,
        })
    }
}

impl Gaps {
    /// Whether there may be more waiting of this kind than was found.
    pub fn hide(&self, pattern: Pattern) -> bool {
        let in_messages = !self.in_messages.is_empty() || self.lacks_send_ends && pattern == Pattern::LateReceiver;
        let in_messages = in_messages && pattern <= Pattern::LateReceiver;
        pattern.collective().map_or(in_messages, |kind| self.unmatched_kinds.contains(&kind))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Wait {
    pub pattern: Pattern,
    pub span: Span,
    /// The call that waits, or the whole of a polling loop. Its node is that of `call.enter`.
    pub call: Call,
    /// The call whose late entry ends it.
    pub cause: Site,
}

pub(super) fn find(trace: &Trace) -> Vec<Vec<Wait>> {
    let dependencies = trace.dependencies();
    let of_track = |(index, track): (usize, &Track)| {
        let mut waits = Vec::new();
        dependencies.each(trace, index, |dependency| waits.extend(wait(trace, track, dependency)));
        // A call that needs several things waits once, for the last. If a sender is late, its receivers do not count.
        waits.sort_by_key(|wait: &Wait| (wait.call.enter, wait.pattern, std::cmp::Reverse(wait.span.end)));
        waits.dedup_by(|next, kept| {
            next.span.start = next.span.start.max(kept.span.end);
            next.span.length() == 0 || next.call == kept.call && next.pattern == Pattern::LateReceiver
        });
        if waits.iter().any(is_interrupted) {
            waits = waits.into_iter().flat_map(|wait| without_tasks(track, wait)).collect();
        }
        waits.shrink_to_fit();
        waits
    };
    trace.tracks.par_iter().enumerate().map(of_track).collect()
}

#[inline]
fn wait(trace: &Trace, track: &Track, dependency: Dependency) -> Option<Wait> {
    let (Dependency { call, cause, .. }, pattern) = (dependency, dependency.pattern?);
    let (start, until, end) = (track.time(call.enter), trace.entry_of(cause), track.time(call.leave));
    let is_exempt = || match (trace.manner(track.node(call.enter)), pattern) {
        (Manner::Exchanges, Pattern::LateReceiver) if dependency.bytes < RENDEZVOUS_BYTES => true,
        // A send that ends before its receive is posted did not need it.
        _ => pattern == Pattern::LateReceiver && until >= end,
    };
    let does_wait = until.min(end) > start && !is_exempt();
    does_wait.then(|| Wait { pattern, span: Span::new(start, until.min(end)), call, cause })
}

fn is_interrupted(wait: &Wait) -> bool {
    wait.pattern == Pattern::WaitAtOmpBarrier && wait.call.leave > wait.call.enter + 1
}

/// A thread runs tasks while it is in a barrier, and that is not waiting.
fn without_tasks(track: &Track, wait: Wait) -> Vec<Wait> {
    if !is_interrupted(&wait) {
        return vec![wait];
    }
    let own = track.stretches(wait.span).filter(|(step, _)| track.node(*step) == track.node(wait.call.enter));
    let piece = |(step, span): (u32, Span)| Wait { span, call: Call { enter: step, leave: step + 1 }, ..wait };
    own.filter(|(_, span)| span.length() > 0).map(piece).collect()
}

impl Trace {
    /// One track's waits that reach into `window`, uncut.
    pub fn waits_in(&self, track: usize, window: Span) -> &[Wait] {
        let waits = &self.waits()[track];
        let waits = &waits[waits.partition_point(|wait| wait.span.end <= window.start)..];
        &waits[..waits.partition_point(|wait| wait.span.start < window.end)]
    }

    pub fn node_of_wait(&self, track: usize, wait: &Wait) -> NodeId {
        self.tracks[track].node(wait.call.enter)
    }

    /// The time of a wait that lies in `window`, by node. Only a polling loop has several parts.
    #[inline]
    pub(super) fn parts_of(&self, track: &Track, wait: &Wait, window: Span) -> impl Iterator<Item = (NodeId, Time)> {
        let (node, span) = (track.node(wait.call.enter), wait.span.within(window));
        let steps = self.manner(node).polls().then(|| track.stretches(span));
        let whole = steps.is_none().then_some((node, span.length()));
        steps.into_iter().flatten().map(|(step, part)| (track.node(step), part.length())).chain(whole)
    }

    /// The parts that count as waiting. What a loop does between its polls is the program's own time.
    #[inline]
    pub fn waited(&self, track: &Track, wait: &Wait, window: Span) -> impl Iterator<Item = (NodeId, Time)> {
        let own = track.node(wait.call.enter);
        self.parts_of(track, wait, window).filter(move |&(node, _)| node == own || self.manner(node).polls())
    }

    /// Seconds of waiting in the chosen patterns, by waiting node and track.
    pub fn waiting(&self, window: Span, is_chosen: impl Fn(Pattern) -> bool + Sync) -> Table {
        self.waits();
        self.tabulate(1e9, |index, track, tally| {
            for wait in self.waits_in(index, window).iter().filter(|wait| is_chosen(wait.pattern)) {
                self.waited(track, wait, window).for_each(|(node, time)| tally.add(node.index() as u32, time as f64));
            }
        })
    }
}
