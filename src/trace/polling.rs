//! Loops that do nothing but poll until a poll succeeds. Each stands for one call that blocks.

use std::ops::Range;

use rayon::prelude::*;

use super::ties::Tie;
use super::{Call, Manner, Time, Trace, Track};
use crate::model::{Class, NodeId};

/// What a turn of the loop may take beside its poll, as a recorder's own work does.
const TURN: Time = 2_000;
/// Longer than a thread is usually kept from the processor. So much work ends a loop, however long that has polled.
const MOST_WORK: Time = 20_000_000;
/// From so many fruitless polls with work between them, that work may be there only to pass the time.
const MANY_POLLS: usize = 4;

#[derive(Clone)]
pub(super) struct PollingLoop {
    /// The step that enters its first poll.
    pub first: u32,
    /// The poll that succeeds.
    pub last: Call,
    /// The steps before it that alternate between polls and work.
    pub working: Range<u32>,
}

impl PollingLoop {
    pub fn as_call(&self) -> Call {
        Call { enter: self.first, leave: self.last.leave }
    }
}

/// By track, in the order of time.
pub(super) fn find(trace: &Trace, ties: &[Vec<Tie>]) -> Vec<Vec<PollingLoop>> {
    if !trace.has_calls(Manner::Tests) && !trace.has_calls(Manner::Peeks) {
        return vec![Vec::new(); trace.tracks.len()];
    }
    let of_track = |(track, ties): (&Track, &Vec<Tie>)| {
        // A loop holds nothing that another thread may depend on.
        let teams =
            track.teams.iter().flat_map(|team| [team.begin, team.end]).map(|enter| Call { enter, leave: enter });
        let mut calls: Vec<Call> =
            track.calls.iter().copied().chain(ties.iter().map(|tie| tie.call)).chain(teams).collect();
        calls.sort_unstable_by_key(|call| (call.leave, call.enter));
        calls.dedup();
        let mut earliest = 0;
        let ending_in = |call: Call| {
            let steps = std::mem::replace(&mut earliest, call.leave)..call.enter;
            let is_poll = track.enters(call.enter) && trace.manner(track.node(call.enter)).polls();
            is_poll.then(|| leading_to(trace, track, call, steps)).filter(|it| it.working.start < call.enter)
        };
        calls.into_iter().filter_map(ending_in).collect()
    };
    trace.tracks.par_iter().zip(ties).map(of_track).collect()
}

/// The loop begins at the poll from which on polling and sleeping outweigh all else the most.
fn leading_to(trace: &Trace, track: &Track, last: Call, steps: Range<u32>) -> PollingLoop {
    let (poll, mut first, mut outermost) = (track.node(last.enter), last.enter, last.enter);
    let (mut balance, mut best, mut is_over, mut earlier_polls) = (0, 0, false, 0);
    for step in steps.rev() {
        let (node, length) = (track.node(step), track.span_of_step(step).length());
        let (polls, class) = (trace.manner(node).polls(), trace.classes[node.index()]);
        if !polls && class.is_mpi() && class != Class::MpiOther {
            break;
        }
        balance += if polls || is_pause(trace, node, poll) { length } else { -length };
        is_over |= best - balance > MOST_WORK;
        if polls && track.enters(step) {
            (balance, outermost, earlier_polls) = (balance + TURN, step, earlier_polls + 1);
            if balance >= best && !is_over {
                (first, best, earlier_polls) = (step, balance, 0);
            }
        }
    }
    PollingLoop { first, last, working: if earlier_polls < MANY_POLLS { first } else { outermost }..first }
}

/// A sleep of the loop itself. One inside another function is part of that function's work.
fn is_pause(trace: &Trace, node: NodeId, poll: NodeId) -> bool {
    let called = trace.tree.ancestry(node).take_while(|&node| !trace.tree.contains(node, poll)).last();
    called.is_some_and(|called| trace.manner(called) == Manner::Sleeps)
}
