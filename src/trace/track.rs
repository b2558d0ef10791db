//! One location's events, in columns.
//!
//! A track is a step function. Step `i` begins at `times[i]` and lasts until the next, and its node is the whole stack
//! for that long. So one binary search finds what ran at any time and depth. All other records name steps, never
//! times, and so a replay has only the times to rewrite.

use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashMap;

use super::manner::mpi_call;
use super::{Span, Time};
use crate::model::{Location, NodeId, Tree};

/// Stands for a call, rank or communicator that is not known.
pub const NONE: u32 = u32::MAX;

/// Set beside a step's node if the step enters it.
pub(super) const ENTERS: u32 = 1 << 31;

#[derive(Clone, Default)]
pub struct Track {
    pub location: Location,
    /// Never falling.
    pub times: Vec<Time>,
    /// When the recorder stopped the program to write its buffer out.
    pub flushes: Vec<Span>,
    pub events: Arc<Events>,
}

#[derive(Clone, Default)]
pub struct Events {
    pub(super) nodes: Vec<u32>,
    /// Only those that the records below name.
    pub calls: Vec<Call>,
    /// In the order in which they were started, like the next three.
    pub sends: Vec<MessageEnd>,
    pub receives: Vec<MessageEnd>,
    pub collectives: Vec<Collective>,
    pub transfers: Vec<Transfer>,
    pub teams: Vec<Team>,
    pub window_calls: Vec<WindowCall>,
    /// For each counter of the trace, or fewer: steps in rising order, and the increase during each.
    pub counts: Vec<Vec<(u32, f64)>>,
    /// Likewise, the nanoseconds that steps count beyond their lengths, where a file's calls overlap.
    pub(super) overlaps: Vec<(u32, f64)>,
}

/// The step that enters a call, and the first one after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Call {
    pub enter: u32,
    pub leave: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Envelope {
    /// The other side's rank in the whole run.
    pub peer: u32,
    pub communicator: u32,
    pub tag: u32,
    /// 0, or a number that both ends share if the file pairs them itself.
    pub serial: u32,
    pub bytes: u64,
}

/// A send or a receive.
#[derive(Clone, Copy, Debug)]
pub struct MessageEnd {
    /// An index into `calls`.
    pub started: u32,
    /// The same call if it blocks. [`NONE`] for a send whose end was not recorded.
    pub completed: u32,
    pub envelope: Envelope,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CollectiveKind {
    Barrier,
    /// Allreduce, allgather, alltoall and reduce-scatter.
    AllToAll,
    /// Broadcast and scatter.
    OneToAll,
    /// Reduce and gather.
    AllToOne,
    Scan,
    /// Starts or ends MPI, or makes or frees a communicator or window.
    Setup,
    Fence,
    ThreadBarrier,
    /// Nothing is known of who waits for whom.
    Other,
}

impl CollectiveKind {
    /// `None` if the function is no collective of MPI.
    pub fn of_function(name: &str) -> Option<Self> {
        const KINDS: &[(CollectiveKind, &[&str])] = &[
            (CollectiveKind::Barrier, &["barrier"]),
            (CollectiveKind::AllToAll, &["allreduce", "allgather", "alltoall", "reduce_scatter"]),
            (CollectiveKind::OneToAll, &["bcast", "scatter"]),
            (CollectiveKind::AllToOne, &["reduce", "gather"]),
            (CollectiveKind::Scan, &["scan", "exscan"]),
        ];
        let call = mpi_call(name).filter(|call| call != "reduce_local")?;
        let call = call.strip_prefix('i').unwrap_or(&call);
        KINDS.iter().find(|(_, starts)| starts.iter().any(|start| call.starts_with(start))).map(|(kind, _)| *kind)
    }
}

/// What one member knows of a collective operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Participation {
    pub kind: CollectiveKind,
    pub communicator: u32,
    /// A rank in the whole run, or [`NONE`]. It is enough if one member names it.
    pub root: u32,
    pub sent: u64,
    pub received: u64,
}

impl Participation {
    pub fn new(kind: CollectiveKind, communicator: u32) -> Self {
        Self { kind, communicator, root: NONE, sent: 0, received: 0 }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Collective {
    /// An index into `calls`, like `completed`.
    pub started: u32,
    pub completed: u32,
    pub part: Participation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TransferKind {
    Put,
    Get,
    Atomic,
}

/// One-sided communication.
#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    pub call: u32,
    pub kind: TransferKind,
    /// The target's rank in the whole run.
    pub peer: u32,
    /// The communicator that stands for the window.
    pub window: u32,
    pub bytes: u64,
}

/// A call that opens or closes an epoch on a window, once for each rank that it names. Its function says what it does.
#[derive(Clone, Copy, Debug)]
pub struct WindowCall {
    pub call: u32,
    /// The communicator that stands for the window.
    pub window: u32,
    /// A rank in the whole run, or [`NONE`] if it names none.
    pub peer: u32,
    /// Whether it asks for an exclusive lock.
    pub is_exclusive: bool,
}

/// A thread's share in a parallel region, in steps. On the thread that forks it, it begins with the fork.
#[derive(Clone, Copy, Debug)]
pub struct Team {
    pub communicator: u32,
    pub begin: u32,
    pub end: u32,
    pub is_master: bool,
}

impl std::ops::Deref for Track {
    type Target = Events;

    fn deref(&self) -> &Events {
        &self.events
    }
}

impl Events {
    /// The innermost call during a step. The root stands for none, as in the last step.
    #[inline]
    pub fn node(&self, step: u32) -> NodeId {
        NodeId::new((self.nodes[step as usize] & !ENTERS) as usize)
    }

    /// Whether the step begins with a call of its node, as opposed to a return to it.
    #[inline]
    pub fn enters(&self, step: u32) -> bool {
        self.nodes[step as usize] & ENTERS != 0
    }

    #[inline]
    pub fn call(&self, call: u32) -> Call {
        self.calls[call as usize]
    }

    pub fn node_of_call(&self, call: u32) -> NodeId {
        self.node(self.call(call).enter)
    }

    /// Each share in a parallel region, with its team and its number there, which are the same on all members.
    pub fn regions(&self) -> impl Iterator<Item = (&Team, (u32, usize))> + Clone {
        let mut counts: HashMap<u32, usize> = HashMap::new();
        self.teams.iter().map(move |team| {
            let count = counts.entry(team.communicator).or_default();
            *count += 1;
            (team, (team.communicator, *count))
        })
    }
}

impl Track {
    pub fn steps(&self) -> Range<u32> {
        0..self.times.len() as u32
    }

    #[inline]
    pub fn time(&self, step: u32) -> Time {
        self.times[step as usize]
    }

    #[inline]
    pub fn end_of(&self, step: u32) -> Time {
        self.times[(step as usize + 1).min(self.times.len() - 1)]
    }

    #[inline]
    pub fn span_of_step(&self, step: u32) -> Span {
        Span::new(self.time(step), self.end_of(step))
    }

    /// A rank that starts late has that time charged to its first call, as a cause of waiting and on the critical path.
    pub(super) fn late_start(&self) -> Option<(NodeId, Span)> {
        let first = self.steps().map(|step| self.node(step)).find(|&node| node != NodeId::ROOT)?;
        (self.location.thread == 0).then(|| (first, Span::new(0, self.time(0))))
    }

    /// From its first event to its last. `None` if it has none.
    pub fn span(&self) -> Option<Span> {
        Some(Span::new(*self.times.first()?, *self.times.last()?))
    }

    pub fn span_of_call(&self, call: u32) -> Span {
        let Call { enter, leave } = self.call(call);
        Span::new(self.time(enter), self.time(leave))
    }

    /// The last step that begins no later than `time`.
    pub fn step_at(&self, time: Time) -> Option<u32> {
        (self.times.partition_point(|&start| start <= time) as u32).checked_sub(1)
    }

    /// The steps that begin in `span` or run into it. One that begins at its very end belongs to what follows.
    pub fn steps_in(&self, span: Span) -> Range<u32> {
        let [first, end] = [span.start, span.end].map(|edge| self.times.partition_point(|&time| time < edge));
        let runs_into = first > 0 && self.times.get(first).is_some_and(|&time| time > span.start);
        (first - usize::from(runs_into)) as u32..end as u32
    }

    /// Each step in `span`, with its part of it.
    pub fn stretches(&self, span: Span) -> impl DoubleEndedIterator<Item = (u32, Span)> {
        self.steps_in(span).map(move |step| (step, self.span_of_step(step).within(span)))
    }

    /// The call of `node` that `step` lies in. It takes as long as the call has steps.
    pub fn call_around(&self, tree: &Tree, node: NodeId, step: u32) -> Call {
        let is_inside = |step: u32| tree.contains(node, self.node(step));
        let begins = |step: u32| self.enters(step) && self.node(step) == node;
        let enter = (1..=step).rfind(|&step| begins(step) || !is_inside(step - 1)).unwrap_or(0);
        let last = self.steps().end - 1;
        Call { enter, leave: (step + 1..last).find(|&step| begins(step) || !is_inside(step)).unwrap_or(last) }
    }
}
