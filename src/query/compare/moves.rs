//! Finds the subtrees that a new wrapper has pushed down or that inlining has pulled up.

use std::sync::Arc;

use hashbrown::HashMap;

use super::{Comparison, Side};
use crate::model::{FrameId, NodeId, NodePath, Profile, TreeBuilder, filled};

/// Of its side's main metric. Smaller call paths come and go by the chance of sampling.
const LEAST_SHARE: f64 = 0.002;
/// A call whose share changed by more than this factor is more likely another call.
const MOST_CHANGE: f64 = 3.0;
/// A subtree that has moved may hold another that has.
const MAX_ROUNDS: usize = 4;

pub struct Move {
    pub from: NodePath,
    pub to: NodePath,
}

/// The earlier side's cost is taken along to the new place, so that only its real change shows.
pub fn undo_moves(mut profile: Arc<Profile>, comparison: &Comparison) -> (Arc<Profile>, Vec<Move>) {
    let mut moves = Vec::new();
    for _ in 0..MAX_ROUNDS {
        let (tree, found) = (profile.tree().clone(), find(&profile, comparison));
        if found.is_empty() {
            break;
        }
        moves.extend(found.iter().map(|&(from, to)| Move { from: tree.path(from), to: tree.path(to) }));
        let (mut builder, mut places) = (TreeBuilder::with_frames_of(&tree), vec![NodeId::ROOT; tree.size()]);
        let mut has_moved = vec![false; tree.size()];
        found.iter().for_each(|&(from, _)| has_moved[tree.subtree(from)].fill(true));
        let mut place = |places: &mut [NodeId], node: usize| {
            let (parent, frame) =
                (tree.parent(NodeId::new(node)).unwrap_or_default(), tree.frame_id(NodeId::new(node)));
            places[node] = builder.child(places[parent.index()], frame);
        };
        (1..tree.size()).filter(|&node| !has_moved[node]).for_each(|node| place(&mut places, node));
        for &(from, to) in &found {
            places[from.index()] = places[to.index()];
            tree.subtree(from).skip(1).for_each(|node| place(&mut places, node));
        }
        let (tree, final_ids) = builder.finish();
        profile = profile.reshaped(tree, places.iter().map(|place| final_ids[place.index()]).collect()).into();
    }
    (profile, moves)
}

fn shares(profile: &Profile, side: &Side) -> Vec<f64> {
    let mut totals = filled(0.0, profile.tree().size());
    for (index, run) in profile.runs().iter().enumerate().filter(|(_, run)| side.has(run)) {
        let weight = 1.0 / (run.total(run.main_metric()).abs() * side.runs.len() as f64);
        for (node, own) in run.tree().nodes().zip(run.own(run.main_metric()).iter()).filter(|(_, own)| own.abs() > 0.0)
        {
            profile.place(index, node).into_iter().for_each(|place| totals[place.index()] += weight * own.abs());
        }
    }
    profile.tree().add_up(&mut totals);
    totals
}

/// Each is a node that went and one of the same frame that came, under the same node of both sides. One of the two is
/// that node's direct callee.
fn find(profile: &Profile, comparison: &Comparison) -> Vec<(NodeId, NodeId)> {
    let tree = profile.tree();
    let (before, after) = rayon::join(|| shares(profile, &comparison.before), || shares(profile, &comparison.after));
    // What went and what came, each with the nearest caller that stayed.
    let (mut gone, mut fresh) = (Vec::new(), HashMap::<(NodeId, FrameId), Vec<NodeId>>::new());
    let mut pending = vec![(NodeId::ROOT, NodeId::ROOT)];
    while let Some((caller, anchor)) = pending.pop() {
        for node in tree.children(caller).filter(|node| before[node.index()].max(after[node.index()]) >= LEAST_SHARE) {
            match (before[node.index()] > 0.0, after[node.index()] > 0.0) {
                (true, true) => {
                    pending.push((node, node));
                    continue;
                }
                (true, false) => gone.push((node, anchor)),
                (false, _) => fresh.entry((anchor, tree.frame_id(node))).or_default().push(node),
            }
            pending.push((node, anchor));
        }
    }
    gone.sort_unstable();
    let mut found: Vec<(NodeId, NodeId)> = Vec::new();
    for (node, anchor) in gone {
        let is_direct = |node| tree.parent(node) == Some(anchor);
        let candidates = fresh.get(&(anchor, tree.frame_id(node))).into_iter().flatten().copied();
        let is_alike =
            |other: &NodeId| (1.0 / MOST_CHANGE..=MOST_CHANGE).contains(&(after[other.index()] / before[node.index()]));
        let target = candidates
            .filter(is_alike)
            .filter(|&other| is_direct(node) || is_direct(other))
            .max_by(|a, b| after[a.index()].total_cmp(&after[b.index()]));
        if found.last().is_none_or(|&(outer, _)| !tree.contains(outer, node)) {
            found.extend(target.map(|target| (node, target)));
        }
    }
    found
}
