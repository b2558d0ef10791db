//! Joins the tracks' own trees. What a worker thread does goes under the call that forked its team.

use std::ops::Range;

use hashbrown::HashMap;

use super::TrackBuilder;
use crate::model::{NodeId, TreeBuilder};
use crate::trace::Events;
use crate::trace::track::ENTERS;

/// A worker's share of a parallel region, and where its master forked that.
pub(in crate::trace) struct Fork {
    pub worker: usize,
    pub steps: Range<u32>,
    pub master: usize,
    pub fork: u32,
}

pub(in crate::trace) fn forks<'a>(tracks: impl Iterator<Item = &'a Events> + Clone) -> Vec<Fork> {
    let numbered =
        |(track, events): (usize, &'a Events)| events.regions().map(move |(team, region)| (region, track, team));
    let teams = tracks.enumerate().flat_map(numbered);
    let masters = teams.clone().filter(|(_, _, team)| team.is_master);
    let masters: HashMap<_, _> = masters.map(|(region, track, team)| (region, (track, team.begin))).collect();
    let of_worker = |(region, worker, team): (_, usize, &crate::trace::Team)| {
        let &(master, fork) = masters.get(&region).filter(|_| !team.is_master)?;
        Some(Fork { worker, steps: team.begin..team.end, master, fork })
    };
    teams.filter_map(of_worker).collect()
}

/// For each track, the node of `tree` that each of its own became. `None` if its steps were rewritten instead.
pub(super) fn into_one_tree(tracks: &mut [TrackBuilder], tree: &mut TreeBuilder) -> Vec<Option<Vec<u32>>> {
    let mut forks = forks(tracks.iter().map(|track| &track.events));
    // A nested team's master may be a worker itself, so outer teams come first.
    forks.sort_by_key(|fork| (tracks[fork.master].times[fork.fork as usize], fork.master));
    let mut is_grafted: Vec<Vec<bool>> = vec![Vec::new(); tracks.len()];
    forks.retain(|Fork { worker, steps, .. }| {
        let (marks, nodes) = (&mut is_grafted[*worker], &tracks[*worker].events.nodes);
        marks.resize(nodes.len(), false);
        // A thread that has a stack of its own keeps it.
        let is_free = nodes[steps.start as usize] == 0 && !marks[steps.start as usize];
        steps.clone().filter(|_| is_free).for_each(|step| marks[step as usize] = true);
        is_free
    });

    let mut known = HashMap::new();
    let mut graft = |tree: &mut TreeBuilder, index: usize, track: &mut TrackBuilder, step: u32, under: NodeId| {
        let own = track.events.nodes[step as usize];
        let node = *known.entry((index, under, own & !ENTERS)).or_insert_with(|| {
            let edge_of = |node: u32| track.edges.get((node as usize).checked_sub(1)?);
            let path: Vec<_> = std::iter::successors(edge_of(own & !ENTERS), |edge| edge_of(edge.0)).collect();
            // Between its calls a worker is idle, and not in its master's function.
            let start = if path.is_empty() { NodeId::ROOT } else { under };
            path.iter().rfold(start, |parent, edge| tree.child(parent, edge.1))
        });
        track.events.nodes[step as usize] = node.index() as u32 | own & ENTERS;
    };
    let mut ids = Vec::with_capacity(tracks.len());
    for (index, (track, is_grafted)) in tracks.iter_mut().zip(&is_grafted).enumerate() {
        for (step, _) in (0..).zip(is_grafted).filter(|(_, is_grafted)| !**is_grafted) {
            graft(tree, index, track, step, NodeId::ROOT);
        }
        ids.push(is_grafted.is_empty().then(|| {
            track.edges.iter().fold(vec![0], |mut ids: Vec<u32>, &(parent, frame)| {
                ids.push(tree.child(NodeId::new(ids[parent as usize] as usize), frame).index() as u32);
                ids
            })
        }));
    }
    for Fork { worker, steps, master, fork } in forks {
        let own = tracks[master].events.node(fork).index();
        let under = match &ids[master] {
            Some(ids) => NodeId::new(ids[own] as usize),
            None if is_grafted[master][fork as usize] => NodeId::ROOT,
            None => NodeId::new(own),
        };
        for step in steps {
            if std::mem::take(&mut is_grafted[worker][step as usize]) {
                graft(tree, worker, &mut tracks[worker], step, under);
            }
        }
    }
    ids
}
