//! Cost by function, over all its contexts.

use hashbrown::HashMap;
use rayon::prelude::*;

use super::compare::Change;
use super::part::RunNodes;
use super::spread::Nodes;
use super::{Column, Measure, Picture, Range};
use crate::error::Result;
use crate::model::{Frame, FrameId, FrameKind, NodeId, Tree};

pub struct FunctionCost {
    pub frame: FrameId,
    /// Includes the frames that lie inside the function.
    pub own: f64,
    /// Counts recursion once.
    pub total: f64,
    pub contexts: usize,
    pub costliest: NodeId,
    /// In a comparison, its self value and its total on the earlier side.
    pub before: [f64; 2],
}

impl FunctionCost {
    /// Before and after.
    pub fn values(&self, is_self: bool) -> [f64; 2] {
        if is_self { [self.before[0], self.own] } else { [self.before[1], self.total] }
    }
}

/// All functions of a subtree, in no particular order. Of the two sides' costliest contexts, each has the one
/// that changed more.
pub fn compared_functions(change: &Change, root: NodeId) -> Result<Vec<FunctionCost>> {
    let side = |side: usize| {
        let mut costs = functions_under(&change.sides[side], root, usize::MAX)?;
        costs.sort_unstable_by_key(|cost| cost.frame);
        Ok(costs)
    };
    let (before, after): (Result<_>, Result<_>) = rayon::join(|| side(0), || side(1));
    let pair = |(old, new): (FunctionCost, FunctionCost)| {
        let size = |node| change.difference(node, false).abs();
        let costliest = if size(old.costliest) > size(new.costliest) { old.costliest } else { new.costliest };
        FunctionCost { before: [old.own, old.total], costliest, ..new }
    };
    Ok(before?.into_iter().zip(after?).map(pair).collect())
}

/// As [`compared_functions`], with the numbers of the sides as they ran: a subtree that has moved was no part of its
/// new callers' totals.
pub fn compared_functions_in(picture: &Picture, change: &Change, root: NodeId) -> Result<Vec<FunctionCost>> {
    let mut costs = compared_functions(change, root)?;
    let Some(in_place) = &picture.change_in_place else { return Ok(costs) };
    let (tree, true_tree) = (picture.tree(), in_place.sides[1].tree());
    let Some(root) = true_tree.find(&tree.path(root)) else { return Ok(costs) };
    let named = |cost: FunctionCost| (identity(true_tree.frames().get(cost.frame)), cost);
    let true_costs: HashMap<_, _> = compared_functions(in_place, root)?.into_iter().map(named).collect();
    for cost in &mut costs {
        let truth = true_costs.get(&identity(tree.frames().get(cost.frame)));
        (cost.own, cost.total, cost.before) = truth.map_or((0.0, 0.0, [0.0; 2]), |it| (it.own, it.total, it.before));
    }
    Ok(costs)
}

fn identity(frame: Frame<'_>) -> (&str, &str, FrameKind) {
    (frame.name, frame.module, frame.kind)
}

/// The `limit` functions with the highest self value.
pub fn functions(measure: &Measure, limit: usize) -> Result<Vec<FunctionCost>> {
    functions_under(measure, NodeId::ROOT, limit)
}

/// As [`functions`], of one subtree.
pub fn functions_under(measure: &Measure, root: NodeId, limit: usize) -> Result<Vec<FunctionCost>> {
    let (tree, column, metric) = (measure.tree(), &measure.column, &measure.series.metric);
    let (bodies, by_rank) = (Bodies::new(tree, root), ByRank::new(measure));
    let own = |frame: FrameId| {
        let nodes = bodies.of(frame);
        match &by_rank {
            Some(by_rank) => by_rank.reduce(nodes.iter().map(|&node| measure.spent_places(node)).collect()),
            None if tree.is_inverted() => {
                let outermost = nodes.iter().copied().filter(|&node| tree.depth(node) == 1);
                Ok(column.together(Column::total, &outermost.collect::<Vec<_>>()))
            }
            None => Ok(column.together(Column::own, nodes)),
        }
    };
    let called = tree.frames().par_ids().filter(|&frame| !bodies.of(frame).is_empty());
    let mut ranked = called.map(|frame| Ok((own(frame)?, frame))).collect::<Result<Vec<_>>>()?;
    let costlier = |a: &(f64, FrameId), b: &(f64, FrameId)| {
        unmeasured_last(b.0).total_cmp(&unmeasured_last(a.0)).then(a.1.cmp(&b.1))
    };
    if limit < ranked.len() {
        ranked.select_nth_unstable_by(limit, costlier);
        ranked.truncate(limit);
    }
    ranked.par_sort_unstable_by(costlier);

    let complete = |(own, frame): (f64, FrameId)| {
        let family = bodies.of(frame);
        let mut covered_until = 0;
        let outermost = family.iter().copied().filter(|&node| {
            let is_outermost = node.index() >= covered_until;
            covered_until = covered_until.max(tree.subtree(node).end);
            is_outermost
        });
        let total = match &by_rank {
            _ if !metric.accumulates => own,
            Some(by_rank) => by_rank.reduce(outermost.map(|node| tree.subtree(node)).collect())?,
            None => column.together(Column::total, &outermost.collect::<Vec<_>>()),
        };
        let calls = || family.iter().copied().filter(|&node| tree.frame_id(node) == frame);
        let costliest =
            calls().reduce(|a, b| if column.total(b) > column.total(a) { b } else { a }).unwrap_or(family[0]);
        // Such a metric is ranked by its totals, which are all that it has.
        let own = if metric.holds_totals { f64::NAN } else { own };
        Ok(FunctionCost { frame, own, total, contexts: calls().count(), costliest, before: [f64::NAN; 2] })
    };
    ranked.into_par_iter().map(complete).collect()
}

fn unmeasured_last(value: f64) -> f64 {
    if value.is_nan() { f64::NEG_INFINITY } else { value }
}

/// The nodes of a subtree, by the function that they belong to.
struct Bodies {
    /// Where each frame's nodes start, and one more entry for the end.
    starts: Vec<u32>,
    nodes: Vec<NodeId>,
}

impl Bodies {
    fn new(tree: &Tree, root: NodeId) -> Self {
        let is_inside: Vec<bool> = tree.frames().ids().map(|id| tree.frames().kind(id).is_inside_function()).collect();
        let mut owners: Vec<FrameId> = tree.nodes().map(|node| tree.frame_id(node)).collect();
        for (node, parent) in tree.edges() {
            if is_inside[owners[node].index()] && parent != 0 {
                owners[node] = owners[parent];
            }
        }
        let (places, mut starts) = (root.index().max(1)..tree.subtree(root).end, vec![0; is_inside.len() + 1]);
        owners[places.clone()].iter().for_each(|owner| starts[owner.index()] += 1);
        (1..starts.len()).for_each(|frame| starts[frame] += starts[frame - 1]);
        let mut nodes = vec![NodeId::ROOT; places.len()];
        for node in places.rev() {
            let start = &mut starts[owners[node].index()];
            *start -= 1;
            nodes[*start as usize] = NodeId::new(node);
        }
        Self { starts, nodes }
    }

    /// Sorted.
    fn of(&self, frame: FrameId) -> &[NodeId] {
        &self.nodes[self.starts[frame.index()] as usize..self.starts[frame.index() + 1] as usize]
    }
}

/// A function's maximum is not the sum of its contexts' maxima, so such reductions go back to the ranks.
struct ByRank<'a> {
    measure: &'a Measure,
    run_nodes: Vec<RunNodes>,
}

impl<'a> ByRank<'a> {
    fn new(measure: &'a Measure) -> Option<Self> {
        let series = &measure.series;
        let run_nodes = || series.parts.iter().map(|part| RunNodes::new(&series.profile, part.index)).collect();
        (!Measure::comes_from_column(series, measure.choice.reduction))
            .then(|| Self { measure, run_nodes: run_nodes() })
    }

    fn reduce(&self, places: Vec<std::ops::Range<usize>>) -> Result<f64> {
        let mut range = Range::default();
        for (part, run_nodes) in self.measure.series.parts.iter().zip(&self.run_nodes) {
            let mut tally = part.tally();
            let nodes = run_nodes.sorted_within(places.iter().cloned());
            part.gather(&nodes, &mut tally)?;
            let is_subtree = nodes
                .first()
                .is_some_and(|&first| places.len() == 1 && part.run.tree().subtree(first).len() == nodes.len());
            range.add_run(Range::of(
                &tally,
                part,
                if is_subtree { Nodes::Under(&nodes[..1]) } else { Nodes::At(&nodes) },
            ));
        }
        Ok(range.reduced(self.measure.choice.reduction).unwrap_or(f64::NAN))
    }
}
