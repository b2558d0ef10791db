//! Chooses the few dozen nodes that are worth a box, out of any number.

use std::collections::BinaryHeap;

use hashbrown::HashMap;

use crate::model::NodeId;
use crate::views::Stage;

/// Of the zoom root's cost. Smaller nodes wait to be opened.
const LEAST_SHARE: f64 = 0.001;
/// Below the zoom root. Deeper nodes wait too, since every trial of a layout walks down to them.
const MOST_LEVELS: u32 = 400;

pub struct Branch {
    pub node: NodeId,
    pub parent: Option<usize>,
    pub column: u32,
    /// The calls between the parent and this node that have no box.
    pub skipped: usize,
    pub children: usize,
    /// How many of its costliest callees show.
    pub leading_callees: usize,
    pub hidden_callees: usize,
}

pub struct Pruner<'a> {
    stage: &'a Stage<'a>,
    /// How many of its costliest callees each node shows.
    shown: HashMap<NodeId, usize>,
    /// A call with one callee on show, and less cost than this of its own, has no box.
    skip_below: f64,
}

impl<'a> Pruner<'a> {
    /// At most `leaves` leaves, and no more than `columns` levels below the root: on screen, if that costs little.
    pub fn new(stage: &'a Stage<'a>, leaves: usize, columns: u32, selection: Option<NodeId>) -> Self {
        let selection = selection.filter(|_| stage.is_figure);
        let fits = |pruner: &Self| pruner.branches(&HashMap::new(), selection).iter().all(|it| it.column <= columns);
        let mut pruner = Self { stage, shown: HashMap::new(), skip_below: f64::INFINITY };
        pruner.grow(leaves, |pruner| !stage.is_figure || fits(pruner));
        let whole = stage.picture.by_value.extent(stage.zoom);
        let shares = [0.0, 0.01, 0.05, 0.2, f64::INFINITY];
        for share in &shares[..if stage.is_figure { 5 } else { 3 }] {
            pruner.skip_below = share * whole;
            if fits(&pruner) {
                break;
            }
        }
        pruner
    }

    /// Adds the costliest missing node, until there are enough leaves. A fork stays only if the result `fits`.
    fn grow(&mut self, leaves: usize, fits: impl Fn(&Self) -> bool) {
        let (by_value, zoom) = (&self.stage.picture.by_value, self.stage.zoom);
        let least = by_value.extent(zoom) * LEAST_SHARE;
        let tree = self.stage.picture.tree();
        // The bits of non-negative numbers sort as the numbers do.
        let candidate = |parent: NodeId, position: usize| {
            let extent = by_value.extent(*by_value.children(parent).get(position)?);
            (extent > least && tree.depth(parent) - tree.depth(zoom) < MOST_LEVELS).then_some((
                extent.to_bits(),
                parent,
                position,
            ))
        };
        let mut is_cramped = false;
        let (mut candidates, mut leaf_count) = (BinaryHeap::from_iter(candidate(zoom, 0)), 1);
        while let Some((extent, parent, position)) = candidates.pop().filter(|next| next.2 == 0 || leaf_count < leaves)
        {
            // Where large forks found no room on a page, crumbs must not take their place.
            if is_cramped && f64::from_bits(extent) < 10.0 * least {
                break;
            }
            self.shown.insert(parent, position + 1);
            if position > 0 && !fits(self) {
                self.shown.insert(parent, position);
                is_cramped = true;
                continue;
            }
            leaf_count += usize::from(position > 0);
            candidates.extend(candidate(parent, position + 1));
            candidates.extend(candidate(by_value.children(parent)[position], 0));
        }
    }

    /// In depth-first order. `opened` overrules how many callees a node shows; `selection` always has a box.
    pub fn branches(&self, opened: &HashMap<NodeId, usize>, selection: Option<NodeId>) -> Vec<Branch> {
        let (tree, by_value) = (self.stage.picture.tree(), &self.stage.picture.by_value);
        let towards_selection: HashMap<NodeId, NodeId> = selection
            .into_iter()
            .flat_map(|node| tree.ancestry(node))
            .filter_map(|node| Some((tree.parent(node)?, node)))
            .collect();
        let mut branches: Vec<Branch> = Vec::new();
        let mut pending: Vec<(NodeId, Option<usize>, usize)> = vec![(self.stage.zoom, None, 0)];
        while let Some((node, parent, skipped)) = pending.pop() {
            let callees = by_value.children(node);
            let leading = opened.get(&node).or(self.shown.get(&node)).map_or(0, |&count| count.min(callees.len()));
            let mut children = callees[..leading].to_vec();
            children.extend(towards_selection.get(&node).filter(|child| !callees[..leading].contains(child)));

            let is_pinned = parent.is_none() || selection == Some(node) || opened.contains_key(&node);
            if let ([only], false) = (&children[..], is_pinned)
                && by_value.extent(node) - by_value.extent(*only) < self.skip_below
            {
                pending.push((*only, parent, skipped + 1));
                continue;
            }
            let arrangement = &self.stage.picture.arrangement;
            children.sort_by(|a, b| arrangement.start(*a).total_cmp(&arrangement.start(*b)));
            pending.extend(children.iter().rev().map(|&child| (child, Some(branches.len()), 0)));
            let column = parent.map_or(0, |parent| branches[parent].column + 1);
            let hidden_callees = callees.len() - children.len();
            branches.push(Branch {
                node,
                parent,
                column,
                skipped,
                children: children.len(),
                leading_callees: leading,
                hidden_callees,
            });
        }
        branches
    }
}
