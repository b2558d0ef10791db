//! What a hypothesis is about: some call paths and their costs, and the ways to narrow them down.

use std::cell::OnceCell;
use std::sync::Arc;

use hashbrown::HashMap;

use super::columns::Column;
use super::steps::Steps;
use super::{Cause, Evidence, once};
use crate::diagnose::catalog::Blame;
use crate::error::Result;
use crate::model::{NodeId, Tree};
use crate::query::function_of;

const MOST_FUNCTIONS: usize = 5;
const MOST_LISTED: usize = 10;
/// A rank is affected from this part of the worst one's cost.
const AFFECTED: f64 = 0.04;

/// Sorted by node.
pub type Costs = Vec<(NodeId, f64)>;

#[derive(Default)]
pub struct Case {
    pub costs: Costs,
    pub severity: f64,
    /// From 1, among the functions of its parent.
    pub position: usize,
    /// The first quantity in the cost, which says what ranks bear it.
    pub(super) bearer: Option<Arc<Column>>,
    pub(super) blame: Option<Blame>,
    pub(super) cause: OnceCell<Option<Cause>>,
    pub(super) steps: OnceCell<Option<Steps>>,
    pub(super) slowness: OnceCell<[f64; 3]>,
    is_of_run: bool,
    row: OnceCell<Vec<f64>>,
}

pub struct Part {
    /// It holds all the call paths of the case.
    pub node: NodeId,
    pub case: Case,
    /// Whether it is what is left beside the other parts.
    pub is_rest: bool,
    pub is_final: bool,
}

impl Case {
    pub(super) fn new(costs: Costs, bearer: Option<Arc<Column>>, blame: Option<Blame>) -> Self {
        Self { severity: sum(&costs), costs, bearer, blame, position: 1, ..Self::default() }
    }

    pub fn of_run() -> Self {
        Self { is_of_run: true, severity: 1.0, ..Self::default() }
    }

    fn with(&self, costs: Costs) -> Self {
        Self::new(costs, self.bearer.clone(), self.blame)
    }

    /// Without `amount`, which is taken at the other's call paths, and what is not there from all the rest.
    pub fn less(&self, other: &Self, amount: f64) -> Self {
        let taken =
            |node: &NodeId| other.costs.binary_search_by_key(node, |(at, _)| *at).map_or(0.0, |at| other.costs[at].1);
        let left = self.costs.iter().map(|(node, cost)| (*node, cost - taken(node) * amount / other.severity));
        let left: Costs = left.filter(|(_, cost)| *cost > 0.0).collect();
        let scale = ((self.severity - amount) / sum(&left)).clamp(0.0, 1.0);
        self.with(left.into_iter().map(|(node, cost)| (node, cost * scale)).collect())
    }

    pub fn nodes(&self) -> Vec<NodeId> {
        self.costs.iter().map(|(node, _)| *node).collect()
    }

    /// The costliest of its call paths.
    pub fn node(&self) -> NodeId {
        self.costs.iter().reduce(|a, b| if b.1 > a.1 { b } else { a }).map_or(NodeId::ROOT, |(node, _)| *node)
    }

    /// With what its calls take in, and where its messages are received.
    pub fn all_nodes(&self) -> Vec<NodeId> {
        self.bearer.as_ref().map_or_else(|| self.nodes(), |bearer| bearer.with_members(self.nodes().into_iter()))
    }

    /// Whether it speaks of the time at `node`.
    pub fn holds(&self, node: NodeId) -> bool {
        let is_own = |node: &NodeId| self.costs.binary_search_by_key(node, |(at, _)| *at).is_ok();
        let members = self.bearer.iter().flat_map(|bearer| &bearer.members);
        is_own(&node) || members.into_iter().any(|(call, member)| *member == node && is_own(call))
    }

    pub(super) fn sum(&self, column: &Column) -> f64 {
        let of_own = || self.costs.iter().map(|(node, _)| column.at(*node)).sum();
        if self.is_of_run { column.own.iter().sum() } else { of_own() }
    }

    /// Goes down the tree to where the cost divides into parts of at least `least`.
    pub fn by_call_path(&self, tree: &Tree, least: f64) -> Vec<Part> {
        let part = |(node, costs, is_final): (NodeId, &[(NodeId, f64)], bool)| Part {
            node: if let [(only, _)] = costs { *only } else { node },
            case: self.with(costs.into()),
            is_rest: false,
            is_final,
        };
        let (node, costs, is_final) = narrowed(tree, NodeId::ROOT, &self.costs, least);
        if is_final {
            return vec![part((node, costs, true))];
        }
        let large: Vec<_> = branches(tree, node, costs).filter(|(_, costs)| sum(costs) >= least).collect();
        let is_left = |cost: &&(NodeId, f64)| {
            let after = large.partition_point(|(callee, _)| *callee <= cost.0);
            after == 0 || !tree.contains(large[after - 1].0, cost.0)
        };
        let rest = self.with(self.costs.iter().filter(is_left).copied().collect());
        let mut parts: Vec<Part> = large.iter().map(|&(at, costs)| part(narrowed(tree, at, costs, least))).collect();
        parts.sort_by(|a, b| b.case.severity.total_cmp(&a.case.severity));
        parts.extend((rest.severity >= least).then_some(Part { node, case: rest, is_rest: true, is_final: true }));
        parts
    }

    pub fn costliest(&self) -> Vec<Part> {
        let part = |&(node, cost): &(NodeId, f64)| Part {
            node,
            case: self.with(vec![(node, cost)]),
            is_rest: false,
            is_final: true,
        };
        ranked(self.costs.iter().copied()).iter().take(MOST_LISTED).map(part).collect()
    }

    /// The costliest functions, each over all its contexts.
    pub fn by_function(&self, tree: &Tree) -> Vec<Part> {
        let function = |node| tree.frame_id(function_of(tree, node)).index();
        let functions: Vec<usize> = self.costs.iter().map(|(node, _)| function(*node)).collect();
        let mut sums = vec![0.0; tree.frames().count()];
        functions.iter().zip(&self.costs).for_each(|(&function, (_, cost))| sums[function] += cost);
        let mut costliest: Vec<usize> = (0..sums.len()).filter(|&function| sums[function] > 0.0).collect();
        let order = |a: &usize, b: &usize| sums[*b].total_cmp(&sums[*a]).then(a.cmp(b));
        if costliest.len() > MOST_FUNCTIONS {
            costliest.select_nth_unstable_by(MOST_FUNCTIONS, order);
            costliest.truncate(MOST_FUNCTIONS);
        }
        costliest.sort_by(order);
        let part = |(&function, position): (&usize, usize)| {
            let costs = self.costs.iter().zip(&functions).filter(|(_, it)| **it == function).map(|(cost, _)| *cost);
            let case = Self { position, ..self.with(costs.collect()) };
            Part { node: function_of(tree, case.node()), case, is_rest: false, is_final: true }
        };
        costliest.iter().zip(1..).map(part).collect()
    }
}

pub fn sum(costs: &[(NodeId, f64)]) -> f64 {
    costs.iter().fold(0.0, |sum, (_, cost)| sum + cost)
}

/// Each callee of `node` with the costs under it.
pub fn branches<'a>(
    tree: &'a Tree,
    node: NodeId,
    costs: &'a [(NodeId, f64)],
) -> impl Iterator<Item = (NodeId, &'a [(NodeId, f64)])> {
    let mut rest = &costs[costs.partition_point(|(at, _)| *at <= node)..];
    tree.children(node).filter_map(move |callee| {
        let end = tree.subtree(callee).end;
        rest.first().filter(|(first, _)| first.index() < end)?;
        let under;
        (under, rest) = rest.split_at(rest.partition_point(|(at, _)| at.index() < end));
        Some((callee, under))
    })
}

/// Follows the one callee that holds all but a trifle. Also says whether the cost divides no further there.
fn narrowed<'a>(
    tree: &'a Tree,
    mut node: NodeId,
    mut costs: &'a [(NodeId, f64)],
    least: f64,
) -> (NodeId, &'a [(NodeId, f64)], bool) {
    let whole = sum(costs);
    let mut left = whole;
    loop {
        let all: Vec<_> = branches(tree, node, costs).collect();
        // Adding up a long chain at every level would take the square of its length.
        let of_only = |under: &[(NodeId, f64)]| left - sum(&costs[..costs.len() - under.len()]);
        let weigh = |&(callee, under): &(NodeId, &'a [_])| {
            (callee, under, if all.len() == 1 { of_only(under) } else { sum(under) })
        };
        let heaviest = all.iter().map(weigh).max_by(|a, b| a.2.total_cmp(&b.2));
        match heaviest {
            Some((callee, under, cost)) if whole - cost < least.min(cost) => {
                (node, costs, left) = (callee, under, cost)
            }
            _ => return (node, costs, heaviest.is_none_or(|(.., cost)| cost < least)),
        }
    }
}

impl Evidence<'_> {
    /// The case's severity, by rank. Empty if the run holds only sums.
    pub fn row<'c>(&self, case: &'c Case) -> Result<&'c [f64]> {
        let row = once(&case.row, || {
            let Some(bearer) = case.bearer.as_ref().filter(|_| self.subject.has_each_rank()) else {
                return Ok(Vec::new());
            };
            let row = self.row_of(bearer, &case.costs)?;
            let scale = case.severity / row.iter().sum::<f64>();
            Ok(row.iter().map(|value| if scale.is_finite() { value * scale } else { 0.0 }).collect())
        });
        row.map(Vec::as_slice)
    }

    pub fn ranks(&self, case: &Case) -> Result<Vec<u32>> {
        Ok(self.subject.ranks_above(self.row(case)?, AFFECTED))
    }

    /// The sentence that came with the quantity at the case's call path.
    pub fn detail(&self, case: &Case) -> String {
        case.bearer.as_ref().and_then(|column| column.details.get(&case.node())).cloned().unwrap_or_default()
    }
}

/// Sums by key, greatest first.
pub fn ranked<K: Copy + Ord + std::hash::Hash>(costs: impl Iterator<Item = (K, f64)>) -> Vec<(K, f64)> {
    let mut sums: HashMap<K, f64> = HashMap::new();
    costs.for_each(|(key, cost)| *sums.entry(key).or_default() += cost);
    let mut sums: Vec<(K, f64)> = sums.into_iter().collect();
    sums.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    sums
}
