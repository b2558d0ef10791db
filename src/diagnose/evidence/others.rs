//! The evidence from other runs: a baseline, or the smaller runs of a series.

use std::sync::Arc;

use super::Evidence;
use super::columns::{Column, Rows};
use crate::error::Result;
use crate::model::{NodeId, Tree};
use crate::query::compare::Change;
use crate::query::scaling::Sweep;
use crate::text::{clipped, percent};

const MOST_PATHS: usize = 64;

pub enum Others {
    None,
    Baseline(Arc<Change>),
    /// Its first group counts.
    Series(Box<Sweep>),
}

impl Evidence<'_> {
    /// The subject's node for one of another tree, or for the nearest of its callers.
    fn counterpart(&self, other: &Tree, node: NodeId) -> NodeId {
        let tree = self.subject.tree();
        other.ancestry(node).find_map(|node| tree.find(&other.path(node))).unwrap_or(tree.top())
    }

    /// Each has its node in `other`, its part of the subject's main metric, and a sentence. The worst comes first.
    fn told(&self, other: &Tree, items: Vec<(NodeId, f64, String)>) -> Column {
        let (subject, tree) = (&self.subject, self.subject.tree());
        let whole: f64 = subject.run.total(subject.run.main_metric());
        let place = |node| {
            let node = self.counterpart(other, node);
            let is_inside_call = |&node: &NodeId| subject.class(node).is_mpi();
            tree.ancestry(node).take_while(is_inside_call).last().unwrap_or(node)
        };
        let items: Vec<_> = items.into_iter().map(|(node, part, words)| (place(node), part, words)).collect();
        let shares = items.iter().map(|&(node, part, _)| (node, part * whole * subject.worth(node)));
        let column = Column::sparse(tree.size(), shares, Rows::Time);
        Column { details: items.into_iter().rev().map(|(node, _, words)| (node, words)).collect(), ..column }
    }

    /// What has grown if `sign` is 1, and what has shrunk if it is -1.
    pub(super) fn change(&self, sign: f64) -> Option<Column> {
        let Others::Baseline(change) = self.others else { return None };
        let ([before, after], tree) = (change.values(NodeId::ROOT, false), change.sides[1].tree());
        let whole = if sign > 0.0 { after } else { before.max(after) };
        let changes = change.largest_changes(MOST_PATHS, 0.0).into_iter().filter(|it| it.change * sign > 0.0);
        let items = changes
            .map(|it| (it.node, it.change.abs() / whole, format!("{} {}", clipped(tree.label(it.node), 80), it.words)));
        Some(self.told(tree, items.collect()))
    }

    pub(super) fn scaling_loss(&self) -> Result<Option<Column>> {
        let Others::Series(sweep) = self.others else { return Ok(None) };
        let (group, unit) = (&sweep.groups[0], &sweep.series.metric.unit);
        let item = |worst: crate::query::scaling::Finding| {
            let ([from, to], values) = (group.ends().map(|point| point.0), &worst.values);
            let [first, last, ideal] =
                [values[0], values[values.len() - 1], sweep.law.ideal(values[0], from, to)].map(|it| unit.format(it));
            let mut words = format!(
                "In {}, the mean cost of {} goes from {first} to {last}, where {ideal} would be ideal",
                sweep.describe(group),
                clipped(sweep.tree().label(worst.node), 80),
            );
            words.extend(worst.growth.filter(|it| it.grows()).map(|growth| format!(": {}", growth.factors())));
            words += &format!(". That is {} of the largest run.", percent(worst.loss));
            (worst.node, worst.loss, words)
        };
        let worst = sweep.worst_paths(group, MOST_PATHS, self.progress)?.into_iter().filter(|it| it.loss > 0.0);
        Ok(Some(self.told(sweep.tree(), worst.map(item).collect())))
    }
}
