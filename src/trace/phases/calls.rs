//! A track's steps as calls.

use std::ops::Range;

use crate::model::{NodeId, Tree};
use crate::trace::{Span, Time, Trace, Track};

/// Turns steps, which each name a whole stack, back into entries and exits.
#[derive(Default)]
pub struct OpenCalls(Vec<NodeId>);

pub enum Change {
    Enter(NodeId),
    Leave(NodeId),
}

impl OpenCalls {
    /// `enters` starts a new call of `node` even if one is open. `base` and its callers are never entered.
    pub fn move_to(&mut self, tree: &Tree, base: NodeId, node: NodeId, enters: bool, mut tell: impl FnMut(Change)) {
        while let Some(ended) = self.0.pop_if(|open| !tree.contains(*open, node) || (enters && *open == node)) {
            tell(Change::Leave(ended));
        }
        let (known, innermost) = (self.0.len(), self.0.last().copied());
        self.0.extend(tree.ancestry(node).take_while(|&node| Some(node) != innermost && !tree.contains(node, base)));
        self.0[known..].reverse();
        self.0[known..].iter().for_each(|&node| tell(Change::Enter(node)));
    }
}

pub struct Call {
    pub node: NodeId,
    pub start: Time,
    pub end: Time,
    /// When the last call before it began or ended.
    pub since: Time,
    pub is_mpi: bool,
}

impl Call {
    pub fn length(&self) -> f64 {
        (self.end - self.start) as f64
    }
}

/// In the order of their starts, and cut to `window`.
pub fn calls_of(trace: &Trace, track: &Track, window: Span) -> Vec<Call> {
    let (mut calls, mut stack, mut open, mut since) =
        (Vec::<Call>::new(), OpenCalls::default(), Vec::new(), window.start);
    for (step, Span { start, .. }) in track.stretches(window) {
        stack.move_to(&trace.tree, NodeId::ROOT, track.node(step), track.enters(step), |change| {
            if let Change::Enter(node) = change {
                open.push(calls.len());
                calls.push(Call { node, start, end: window.end, since, is_mpi: trace.classes[node.index()].is_mpi() });
            } else if let Some(call) = open.pop() {
                calls[call].end = start;
            }
            since = start;
        });
    }
    calls
}

/// Those that start in `stretch`.
pub fn within(calls: &[Call], stretch: &Span) -> Range<usize> {
    let place = |time| calls.partition_point(|call| call.start < time);
    place(stretch.start)..place(stretch.end.max(stretch.start))
}
