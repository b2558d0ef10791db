//! Follows one location's stack.

use hashbrown::HashMap;

use super::communication::Request;
use super::{Function, Role, TraceBuilder};
use crate::model::{FrameId, Location};
use crate::trace::track::ENTERS;
use crate::trace::{Call, CollectiveKind, Events, NONE, Participation, Span, Team, Time};

/// Takes one location's events in the order of time. Tracks can be built side by side.
#[derive(Default)]
pub struct TrackBuilder {
    pub location: Location,
    pub name: String,
    pub(super) times: Vec<Time>,
    pub(super) flushes: Vec<Span>,
    pub(super) events: Events,
    /// A tree of its own: the parent and frame of node 1, 2 and so on. Node 0 is the root.
    pub(super) edges: Vec<(u32, FrameId)>,
    children: HashMap<(u32, FrameId), u32>,
    pub(super) stack: Stack,
    pub(super) requests: HashMap<u64, Request>,
    /// Receives and collectives that were started, and never completed.
    pub(super) unfinished: [usize; 2],
    pub(super) oddities: Oddities,
    open_teams: Vec<usize>,
    fork: Option<u32>,
    last_seen: Option<Time>,
    /// The last call that its caller's exit ended: the number of steps then, the function, and the caller's node.
    cut_short: Option<(usize, Function, u32)>,
}

/// The open calls of a thread, or of one of its tasks.
#[derive(Default)]
pub struct Stack {
    base: u32,
    pub(super) open: Vec<Open>,
}

impl Stack {
    pub fn is_empty(&self) -> bool {
        self.open.is_empty()
    }
}

pub(super) struct Open {
    pub function: Function,
    node: u32,
    pub enter: u32,
    /// [`NONE`] until a record needs it.
    pub call: u32,
}

#[derive(Default)]
pub(super) struct Oddities {
    pub unbegun: usize,
    pub unended: usize,
    pub backward: usize,
}

impl TrackBuilder {
    pub fn new(location: Location, name: &str) -> Self {
        Self { location, name: name.into(), ..Self::default() }
    }

    /// Makes room for about so many entries and exits.
    pub fn reserve(&mut self, steps: usize) {
        self.times.reserve(steps);
        self.events.nodes.reserve(steps);
    }

    #[inline]
    pub fn enter(&mut self, time: Time, function: Function) {
        let node = self.push(function);
        self.step(time, node | ENTERS);
    }

    /// Also ends the calls that `function` has left open.
    #[inline]
    pub fn leave(&mut self, time: Time, function: Function) {
        let Some(depth) = self.stack.open.iter().rposition(|open| open.function.frame == function.frame) else {
            return self.leave_unopened(time, function);
        };
        if let [caller, callees @ .., last] = &self.stack.open[depth..] {
            self.oddities.unended += callees.len() + 1;
            self.cut_short = Some((self.times.len() + 1, last.function, caller.node));
        }
        self.pop_to(time, depth);
        self.mark(time);
    }

    /// EZTrace swaps the names on a rank's last two exits.
    #[cold]
    fn leave_unopened(&mut self, time: Time, function: Function) {
        match self.cut_short.take().filter(|cut| (cut.0, cut.1) == (self.times.len(), function)) {
            Some((steps, _, caller)) => {
                self.events.nodes[steps - 1] = caller;
                self.oddities.unended -= 1;
                self.mark(time);
            }
            None => self.oddities.unbegun += 1,
        }
    }

    /// Replaces the stack, outermost first, with one that was sampled or unwound. Its new frames count as no visits.
    pub fn move_to(&mut self, time: Time, stack: &[Function]) {
        let shared = self.stack.open.iter().zip(stack).take_while(|(open, next)| open.function == **next).count();
        if shared == stack.len() && shared == self.stack.open.len() {
            return self.last_until(time);
        }
        self.pop_to(time, shared);
        stack[shared..].iter().for_each(|&function| _ = self.push(function));
        self.mark(time);
    }

    /// Goes on with a task that was put aside, or starts one under the current call. Gives the one that ran till now.
    pub fn switch_task(&mut self, time: Time, task: Option<Stack>) -> Stack {
        let task = task.unwrap_or_else(|| Stack { base: self.node(), open: Vec::new() });
        let before = std::mem::replace(&mut self.stack, task);
        self.mark(time);
        before
    }

    /// Comes before [`TrackBuilder::begin_team`], on the thread that starts the team.
    pub fn fork(&mut self, time: Time) {
        self.fork = Some(self.mark(time));
    }

    /// The other members' calls come to lie under the call that forked the team.
    pub fn begin_team(&mut self, time: Time, communicator: u32) {
        let fork = self.fork.take();
        let begin = fork.unwrap_or_else(|| self.mark(time));
        self.open_teams.push(self.events.teams.len());
        self.events.teams.push(Team { communicator, begin, end: NONE, is_master: fork.is_some() });
    }

    pub fn end_team(&mut self, time: Time) {
        if let Some(team) = self.open_teams.pop() {
            self.events.teams[team].end = self.mark(time);
        }
    }

    /// Charges a counter's increase to the step that is running.
    pub fn count(&mut self, counter: usize, increase: f64) {
        let counts = &mut self.events.counts;
        counts.resize_with(counts.len().max(counter + 1), Vec::new);
        charge(&mut counts[counter], self.times.len(), increase);
    }

    /// Lets the step that is running count so many nanoseconds more than it lasts.
    pub fn lengthen(&mut self, length: f64) {
        charge(&mut self.events.overlaps, self.times.len(), length);
    }

    pub fn flush(&mut self, span: Span) {
        self.flushes.push(span);
    }

    /// Calls that never end last until the latest time given here, or else until the last entry or exit.
    pub fn last_until(&mut self, time: Time) {
        self.last_seen = self.last_seen.max(Some(time));
    }

    pub(super) fn close(&mut self) {
        let Some(end) = self.times.last().map(|&last| last.max(self.last_seen.unwrap_or(last))) else { return };
        self.oddities.unended += self.stack.open.iter().filter(|open| self.events.enters(open.enter)).count();
        self.pop_to(end, 0);
        self.stack.base = 0;
        let is_open = self.events.nodes.last() != Some(&0) || !self.open_teams.is_empty();
        let last = if is_open { self.mark(end) } else { self.times.len() as u32 - 1 };
        self.events.calls.iter_mut().for_each(|call| call.leave = call.leave.min(last));
        self.events.teams.iter_mut().for_each(|team| team.end = team.end.min(last));
        self.drop_unfinished();
        self.flushes.sort_by_key(|flush| flush.start);
        self.times.shrink_to_fit();
        self.events.nodes.shrink_to_fit();
    }

    #[inline]
    fn node(&self) -> u32 {
        self.stack.open.last().map_or(self.stack.base, |open| open.node)
    }

    #[inline]
    fn push(&mut self, function: Function) -> u32 {
        let (edge, edges) = ((self.node(), function.frame), &mut self.edges);
        let node = match self.children.get(&edge) {
            Some(&node) => node,
            None => {
                edges.push(edge);
                *self.children.entry(edge).or_insert(edges.len() as u32)
            }
        };
        self.stack.open.push(Open { function, node, enter: self.times.len() as u32, call: NONE });
        node
    }

    /// The caller adds the step that follows.
    #[inline]
    fn pop_to(&mut self, time: Time, depth: usize) {
        while let Some(open) = self.stack.open.get(depth..).and_then(<[Open]>::last) {
            if open.call == NONE && matches!(open.function.role, Role::MpiSetup | Role::ThreadBarrier) {
                self.meet(time, open.function.role);
            }
            if let Some(Open { call, .. }) = self.stack.open.pop().filter(|open| open.call != NONE) {
                self.events.calls[call as usize].leave = self.times.len() as u32;
            }
        }
    }

    /// Records the collective operation that the innermost call stands for.
    #[cold]
    fn meet(&mut self, time: Time, role: Role) {
        let team = self.open_teams.last().map(|&team| self.events.teams[team].communicator);
        let part = match role {
            Role::MpiSetup => Some(Participation::new(CollectiveKind::Setup, TraceBuilder::EVERYONE)),
            _ => team.map(|team| Participation::new(CollectiveKind::ThreadBarrier, team)),
        };
        part.into_iter().for_each(|part| self.collective(time, part, None));
    }

    /// The call that a record at this time belongs to. Outside MPI's functions, that is one of no length.
    #[inline]
    pub(super) fn call(&mut self, time: Time) -> u32 {
        let fresh = self.events.calls.len() as u32;
        let call = match self.stack.open.last_mut().filter(|open| open.function.role != Role::Plain) {
            Some(open) if open.call != NONE => return open.call,
            Some(open) => {
                open.call = fresh;
                Call { enter: open.enter, leave: NONE }
            }
            None => Call { enter: self.mark(time), leave: self.mark(time) },
        };
        self.events.calls.push(call);
        fresh
    }

    /// Adds a step in the innermost call.
    #[inline]
    fn mark(&mut self, time: Time) -> u32 {
        self.step(time, self.node());
        self.times.len() as u32 - 1
    }

    #[inline]
    fn step(&mut self, time: Time, node: u32) {
        let last = self.times.last().copied().unwrap_or(time);
        self.oddities.backward += usize::from(time < last);
        self.times.push(time.max(last));
        self.events.nodes.push(node);
    }
}

/// To the last of so many steps.
fn charge(charges: &mut Vec<(u32, f64)>, steps: usize, amount: f64) {
    let Some(step) = (steps as u32).checked_sub(1).filter(|_| amount != 0.0) else { return };
    match charges.last_mut() {
        Some((last, sum)) if *last == step => *sum += amount,
        _ => charges.push((step, amount)),
    }
}
