//! Siblings in order, and each node's stretch of the root's cost. With it, a layout can find what is on screen
//! without visiting the rest.

use std::cmp::Reverse;
use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;

use super::cache::Cache;
use super::{Column, Order};
use crate::model::{NodeId, Tree, filled};

pub struct Arrangement {
    /// Where each node's children start in `children`, and one more entry for the end.
    first_child: Vec<u32>,
    children: Vec<NodeId>,
    start: Vec<f64>,
    extent: Arc<Vec<f64>>,
    /// Whether the widest sibling comes first.
    pub is_by_width: bool,
    /// Each frame asks [`Arrangement::levels_below`] the same few questions.
    levels: Mutex<Cache<(NodeId, f64, u32), u32>>,
}

impl Arrangement {
    pub fn new(tree: &Tree, column: &Column, order: Order) -> Self {
        let extent = column.extents(tree);
        let (mut first_child, mut children) = (Vec::with_capacity(tree.size() + 1), Vec::with_capacity(tree.size()));
        for node in tree.nodes() {
            first_child.push(children.len() as u32);
            children.extend(tree.children(node));
        }
        first_child.push(children.len() as u32);

        let mut start = filled(0.0, tree.size());
        for (parent, bounds) in first_child.windows(2).enumerate() {
            let family = &mut children[bounds[0] as usize..bounds[1] as usize];
            match family.len() {
                _ if order != Order::Value => {}
                // The bits of non-negative numbers sort as the numbers do.
                10_000.. => family.par_sort_by_cached_key(|child| Reverse(extent[child.index()].abs().to_bits())),
                2.. => family.sort_by(|a, b| extent[b.index()].total_cmp(&extent[a.index()])),
                _ => {}
            }
            let mut position = start[parent];
            for child in family {
                start[child.index()] = position;
                position += extent[child.index()];
            }
        }
        Self { first_child, children, start, extent, is_by_width: order == Order::Value, levels: Cache::new(16).into() }
    }

    /// With the siblings in the same order, on other widths.
    pub fn with_widths(&self, tree: &Tree, column: &Column) -> Self {
        let (extent, mut start) = (column.extents(tree), filled(0.0, tree.size()));
        for parent in tree.nodes() {
            let mut position = start[parent.index()];
            for child in self.children(parent) {
                start[child.index()] = position;
                position += extent[child.index()];
            }
        }
        let (first_child, children) = (self.first_child.clone(), self.children.clone());
        Self { first_child, children, start, extent, is_by_width: false, levels: Cache::new(16).into() }
    }

    #[inline]
    pub fn children(&self, node: NodeId) -> &[NodeId] {
        &self.children[self.child_places(node)]
    }

    /// Where a node's children lie in [`Arrangement::all_children`].
    #[inline]
    pub fn child_places(&self, node: NodeId) -> std::ops::Range<usize> {
        self.first_child[node.index()] as usize..self.first_child[node.index() + 1] as usize
    }

    pub fn all_children(&self) -> &[NodeId] {
        &self.children
    }

    #[inline]
    pub fn start(&self, node: NodeId) -> f64 {
        self.start[node.index()]
    }

    #[inline]
    pub fn extent(&self, node: NodeId) -> f64 {
        self.extent[node.index()]
    }

    #[inline]
    pub fn end(&self, node: NodeId) -> f64 {
        self.start(node) + self.extent(node)
    }

    /// For each of the `levels` below `root`, whether its nodes pass nearly all their cost on to one callee each.
    /// Needs the order by value.
    pub fn quiet_levels(&self, root: NodeId, levels: u32) -> Vec<bool> {
        let (whole, mut nodes) = (self.extent(root), vec![root]);
        let kept =
            |&node: &NodeId| self.extent(node) - self.children(node).first().map_or(0.0, |&first| self.extent(first));
        let next_level = |_| {
            let notable =
                |&node: &NodeId| self.children(node).iter().take_while(|&&child| self.extent(child) > 0.01 * whole);
            nodes = nodes.iter().flat_map(notable).copied().collect();
            !nodes.is_empty() && nodes.iter().map(kept).sum::<f64>() < 0.06 * whole
        };
        (0..levels).map(next_level).collect()
    }

    /// How many levels, up to `limit`, reach below `root` with nodes wider than `extent`. Needs the order by value.
    pub fn levels_below(&self, root: NodeId, extent: f64, limit: u32) -> u32 {
        let mut known = self.levels.lock().unwrap_or_else(PoisonError::into_inner);
        *known.get_or((root, extent, limit), || self.count_levels(root, extent, limit))
    }

    fn count_levels(&self, root: NodeId, extent: f64, limit: u32) -> u32 {
        let (mut deepest, mut pending) = (0, vec![(root, 0)]);
        while let Some((node, level)) = pending.pop().filter(|_| deepest < limit) {
            deepest = deepest.max(level);
            let wide = self.children(node).iter().take_while(|&&child| self.extent(child) > extent);
            pending.extend(wide.map(|&child| (child, level + 1)));
        }
        deepest
    }
}
