//! Splits a node's children into those wide enough to draw and crowds of the rest, without visiting them all.

use std::ops::Range;

use crate::model::NodeId;
use crate::query::Arrangement;

pub enum Slice {
    Node(NodeId),
    /// Consecutive narrow siblings: their places in the arrangement, and their stretch of the cost.
    Crowd(Range<usize>, Range<f64>),
}

/// Gives `emit` what overlaps `window`. Children narrower than `least` are crowds.
pub fn slice_children(
    arrangement: &Arrangement,
    parent: NodeId,
    window: &Range<f64>,
    least: f64,
    mut emit: impl FnMut(Slice),
) {
    let (children, first_place) = (arrangement.children(parent), arrangement.child_places(parent).start);
    let is_wide = |index: usize| arrangement.extent(children[index]) >= least;
    let is_inside = |index: usize| children.get(index).is_some_and(|&child| arrangement.start(child) < window.end);
    let mut index = gallop(children, |child| arrangement.end(child) <= window.start);
    while is_inside(index) {
        if is_wide(index) {
            emit(Slice::Node(children[index]));
            index += 1;
            continue;
        }
        let first = index;
        if arrangement.is_by_width {
            let is_last_inside = is_inside(children.len() - 1);
            index = if is_last_inside {
                children.len()
            } else {
                children.partition_point(|&child| arrangement.start(child) < window.end)
            };
        }
        while is_inside(index) && !is_wide(index) {
            // No wide child can end within `least` of here, so all of those are passed in one search.
            let reach = arrangement.start(children[index]) + least;
            index += gallop(&children[index..], |child| arrangement.end(child) < reach).max(1);
        }
        let stretch = arrangement.start(children[first])..arrangement.end(children[index - 1]);
        if !stretch.is_empty() {
            emit(Slice::Crowd(first_place + first..first_place + index, stretch));
        }
    }
}

/// As `partition_point`, but quick where the answer is near the start. Each look at a sibling misses the cache.
fn gallop(nodes: &[NodeId], is_before: impl Fn(NodeId) -> bool) -> usize {
    let (mut passed, mut step) = (0, 1);
    while nodes.get(passed + step - 1).is_some_and(|&node| is_before(node)) {
        (passed, step) = (passed + step, 2 * step);
    }
    passed + nodes[passed..nodes.len().min(passed + step - 1)].partition_point(|&node| is_before(node))
}
