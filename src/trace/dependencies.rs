//! What each call may have waited for. Wait states, the replay and the alignment of clocks all start here.

use hashbrown::HashMap;
use rayon::prelude::*;

use super::building::forks;
use super::matching::Series;
use super::polling::{self, PollingLoop};
use super::ties::{self, Tie};
use super::{Call, CollectiveKind, Manner, MessageEnd, NONE, Pattern, Span, Time, Trace, Track};

/// A call on some track.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Site {
    pub track: u32,
    pub call: Call,
}

/// One collective operation, seen over all its members.
#[derive(Clone, Copy)]
pub(super) struct Meeting {
    pub kind: CollectiveKind,
    pub last_entry: Time,
    pub first_exit: Time,
    pub last: Site,
    pub root: Option<Site>,
    /// Whether MPI lets no member leave before all have come.
    pub binds_all: bool,
}

impl Meeting {
    pub fn has_held_all(&self) -> bool {
        self.first_exit >= self.last_entry
    }
}

/// By operation and track: the last to enter a scan, among the members before it.
type Scans = HashMap<(u32, u32), Site>;

pub(super) struct Dependencies {
    /// By operation.
    pub meetings: Vec<Meeting>,
    scans: Scans,
    /// By worker: the step at which it joins a team, and the fork.
    forks: Vec<Vec<(u32, Site)>>,
    /// By track, like the next.
    ties: Vec<Vec<Tie>>,
    pub loops: Vec<Vec<PollingLoop>>,
}

#[derive(Clone, Copy)]
pub(super) struct Dependency {
    /// The call that may wait, or the whole of a polling loop.
    pub call: Call,
    /// The call that began it. That is the same one if it blocks.
    pub started: Call,
    /// The call whose entry it needs. Of several, the last.
    pub cause: Site,
    /// `None` where a member of a collective has no need to wait, though MPI may make it.
    pub pattern: Option<Pattern>,
    /// The operation, or [`NONE`] for a message or fork.
    pub operation: u32,
    pub bytes: u64,
}

impl Dependency {
    #[inline]
    fn of_message(track: &Track, end: &MessageEnd, cause: Site, pattern: Pattern, bytes: u64) -> Self {
        let (call, started) = (track.call(end.completed), track.call(end.started));
        Self { call, started, cause, pattern: Some(pattern), operation: NONE, bytes }
    }
}

impl Dependencies {
    pub fn new(trace: &Trace) -> Self {
        let of_series: Vec<_> = trace.matching().series.par_iter().map(|series| meetings(trace, series)).collect();
        let (no_forks, ties) = (vec![Vec::new(); trace.tracks.len()], ties::find(trace));
        let loops = polling::find(trace, &ties);
        let mut all = Self { meetings: Vec::new(), scans: HashMap::new(), forks: no_forks, ties, loops };
        for (meetings, scans) in of_series {
            all.meetings.extend(meetings);
            all.scans.extend(scans);
        }
        for fork in forks(trace.tracks.iter().map(|track| &*track.events)) {
            let site = Site { track: fork.master as u32, call: Call { enter: fork.fork, leave: fork.fork } };
            all.forks[fork.worker].push((fork.steps.start, site));
        }
        all
    }

    /// Gives those of one track's receives.
    #[inline]
    pub fn each_arrival(&self, trace: &Trace, index: usize, mut take: impl FnMut(Dependency)) {
        let (track, matching) = (&trace.tracks[index], trace.matching());
        for (position, receive) in track.receives.iter().enumerate() {
            if let Some(other) = matching.send_of(index, position) {
                let send = &trace.tracks[other.track as usize].sends[other.index as usize];
                let cause = trace.site(other.track, send.started);
                take(Dependency::of_message(track, receive, cause, Pattern::LateSender, send.envelope.bytes));
            }
        }
    }

    /// Gives all those of one track, in no set order.
    pub fn each(&self, trace: &Trace, index: usize, mut take: impl FnMut(Dependency)) {
        let mut take = |it: Dependency| match self.loop_ending(index, it.call).map(PollingLoop::as_call) {
            Some(call) => {
                take(Dependency { call, started: if it.started == it.call { call } else { it.started }, ..it })
            }
            None => take(it),
        };
        self.each_recorded(trace, index, &mut take);
        self.ties[index].iter().map(Tie::dependency).for_each(take);
    }

    /// The polling loop that a step lies in.
    #[inline]
    pub fn loop_at(&self, track: usize, step: u32) -> Option<&PollingLoop> {
        let loops = &self.loops[track];
        loops.get(loops.partition_point(|it| it.last.leave <= step)).filter(|it| it.first <= step)
    }

    #[inline]
    pub fn loop_ending(&self, track: usize, call: Call) -> Option<&PollingLoop> {
        self.loop_at(track, call.enter).filter(|it| it.last == call || it.as_call() == call)
    }

    /// Leaves out those that depend on the times, and so say nothing about the clocks.
    pub fn each_recorded(&self, trace: &Trace, index: usize, mut take: impl FnMut(Dependency)) {
        let (track, matching) = (&trace.tracks[index], trace.matching());
        self.each_arrival(trace, index, &mut take);
        for (position, send) in track.sends.iter().enumerate().filter(|(_, send)| send.completed != NONE) {
            if let Some(other) = matching.receive_of(index, position) {
                let posted = trace.tracks[other.track as usize].receives[other.index as usize].started;
                let cause = trace.site(other.track, posted);
                take(Dependency::of_message(track, send, cause, Pattern::LateReceiver, send.envelope.bytes));
            }
        }
        for (position, collective) in track.collectives.iter().enumerate() {
            let Some(operation) = matching.operation_of(index, position) else { continue };
            let (pattern, cause) = self.of_member(operation, index as u32);
            let (call, started) = (track.call(collective.completed), track.call(collective.started));
            let bytes = collective.part.sent.max(collective.part.received);
            take(Dependency { call, started, cause, pattern, operation, bytes });
        }
        for &(begin, cause) in &self.forks[index] {
            let call = Call { enter: begin.saturating_sub(1), leave: begin };
            take(Dependency { call, started: call, cause, pattern: Some(Pattern::Idle), operation: NONE, bytes: 0 });
        }
    }

    /// Where a worker was first forked, if its track begins with that.
    pub fn first_fork(&self, track: u32) -> Option<Site> {
        self.forks[track as usize].first().filter(|(begin, _)| *begin == 0).map(|(_, fork)| *fork)
    }

    fn of_member(&self, operation: u32, track: u32) -> (Option<Pattern>, Site) {
        let meeting = &self.meetings[operation as usize];
        let pattern = match (meeting.kind, meeting.root) {
            (CollectiveKind::OneToAll, Some(root)) if root.track != track => {
                return (Some(Pattern::LateBroadcast), root);
            }
            (CollectiveKind::AllToOne, Some(root)) if root.track == track => Some(Pattern::EarlyReduce),
            (CollectiveKind::Scan, _) => match self.scans.get(&(operation, track)) {
                Some(&before) => return (Some(Pattern::EarlyScan), before),
                None => None,
            },
            (CollectiveKind::Barrier, _) => Some(Pattern::WaitAtBarrier),
            (CollectiveKind::AllToAll, _) => Some(Pattern::WaitAtNxn),
            (CollectiveKind::ThreadBarrier, _) => Some(Pattern::WaitAtOmpBarrier),
            (CollectiveKind::Fence, _) if meeting.has_held_all() => Some(Pattern::WaitAtFence),
            (CollectiveKind::Setup, _) if meeting.has_held_all() => Some(Pattern::WaitAtSetup),
            _ => None,
        };
        (pattern, meeting.last)
    }
}

fn meetings(trace: &Trace, series: &Series) -> (Vec<Meeting>, Scans) {
    let (mut meetings, mut scans) = (Vec::<Meeting>::new(), Scans::new());
    for (position, record) in series.members.iter().flat_map(|records| records.iter().enumerate()) {
        let track = &trace.tracks[record.track as usize];
        let (own, operation) = (&track.collectives[record.index as usize], series.first + position as u32);
        let (site, kind) = (trace.site(record.track, own.started), own.part.kind);
        let (entry, exit) = (track.time(site.call.enter), track.span_of_call(own.completed).end);
        if position == meetings.len() {
            meetings.push(Meeting {
                kind,
                last_entry: entry,
                first_exit: exit,
                last: site,
                root: None,
                binds_all: true,
            });
        } else if kind == CollectiveKind::Scan {
            scans.insert((operation, record.track), meetings[position].last);
        }
        let meeting = &mut meetings[position];
        if entry > meeting.last_entry {
            (meeting.last_entry, meeting.last) = (entry, site);
        }
        meeting.first_exit = meeting.first_exit.min(exit);
        meeting.root = meeting.root.or((own.part.root == track.location.rank).then_some(site));
        // The variants with a count for each peer may skip some, and no collective need wait if it has no data.
        let needs_all = || own.part.received > 0 && trace.manner(track.node(site.call.enter)) == Manner::NeedsAll;
        meeting.binds_all &= kind == CollectiveKind::Barrier || kind == CollectiveKind::AllToAll && needs_all();
    }
    (meetings, scans)
}

impl Trace {
    pub fn site(&self, track: u32, call: u32) -> Site {
        Site { track, call: self.tracks[track as usize].call(call) }
    }

    #[inline]
    pub fn span_of_site(&self, site: Site) -> Span {
        let track = &self.tracks[site.track as usize];
        Span::new(track.time(site.call.enter), track.time(site.call.leave))
    }

    #[inline]
    pub fn entry_of(&self, site: Site) -> Time {
        self.tracks[site.track as usize].time(site.call.enter)
    }
}
