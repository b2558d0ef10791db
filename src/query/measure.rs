//! The numbers on show for each node.

use std::sync::Arc;

use super::{Column, DataChoice, Range, Reduction, Series, Spread};
use crate::error::{Error, Result};
use crate::model::{NodeId, NodePath, Tree};
use crate::text::{percent, times};

#[derive(Clone)]
pub struct Measure {
    pub choice: DataChoice,
    pub series: Arc<Series>,
    /// The sum over ranks if that is the reduction, and otherwise the mean.
    pub column: Arc<Column>,
    /// `None` for a single rank, and while it has not been computed.
    pub spread: Option<Arc<Spread>>,
}

impl Measure {
    pub fn tree(&self) -> &Arc<Tree> {
        self.series.profile.tree()
    }

    pub fn own(&self, node: NodeId) -> f64 {
        if self.series.metric.holds_totals {
            return f64::NAN;
        }
        self.reduced(self.column.own(node), || self.range(node, Spread::own, Column::own))
    }

    pub fn total(&self, node: NodeId) -> f64 {
        self.reduced(self.column.total(node), || self.total_range(node))
    }

    fn reduced(&self, nested: f64, range: impl FnOnce() -> Range) -> f64 {
        if Self::comes_from_column(&self.series, self.choice.reduction) {
            return nested;
        }
        range().reduced(self.choice.reduction).unwrap_or(nested)
    }

    pub(super) fn comes_from_column(series: &Series, reduction: Reduction) -> bool {
        reduction == Reduction::Sum || (reduction == Reduction::Mean && series.metric.is_additive())
    }

    /// All NaN while the spread has not been computed.
    pub fn total_range(&self, node: NodeId) -> Range {
        self.range(node, Spread::total, Column::total)
    }

    fn range(
        &self,
        node: NodeId,
        of_spread: fn(&Spread, NodeId) -> Range,
        of_column: fn(&Column, NodeId) -> f64,
    ) -> Range {
        match &self.spread {
            Some(spread) => of_spread(spread, node),
            None if self.series.has_spread() || !self.series.has_each_rank() => Range::default(),
            None => Range::single(of_column(&self.column, node)),
        }
    }

    /// Whether the numbers on show are parts of a whole.
    pub fn nests(&self) -> bool {
        self.choice.reduction.nests() && self.series.metric.is_additive() && !self.column.is_signed
    }

    /// For a value of [`Measure::own`] or [`Measure::total`].
    pub fn format(&self, value: f64) -> String {
        if self.choice.reduction == Reduction::Imbalance { times(value) } else { self.series.metric.unit.format(value) }
    }

    /// Says what the numbers are, such as `time, sum over 8 ranks`.
    pub fn heading(&self) -> String {
        let (name, basis) = (&self.series.metric.name, self.series.basis(&self.choice));
        let parts = [Some(name.clone()), Some(basis).filter(|basis| !basis.is_empty()), self.choice.timing()];
        let heading = parts.into_iter().flatten().collect::<Vec<_>>().join(", ");
        let (kept, dropped) = (self.column.total(NodeId::ROOT), self.column.dropped);
        if dropped == 0.0 {
            heading
        } else {
            format!("{heading}, filtered to {} of all", percent(kept / (kept + dropped)))
        }
    }

    /// What [`Measure::own`] is. In an inverted tree, a node keeps the cost of the stacks that start with it.
    pub fn own_title(&self) -> &'static str {
        if self.tree().is_inverted() { "Outermost" } else { "Self" }
    }

    /// What percentages are of.
    pub fn of_what(&self) -> &'static str {
        if self.column.dropped == 0.0 { "of all" } else { "of filtered" }
    }

    /// The cost in the node's own code. An inverted tree has it all in its outermost nodes.
    #[inline]
    pub fn spent(&self, node: NodeId) -> f64 {
        match self.tree().is_inverted() {
            false => self.column.own(node),
            true if self.tree().depth(node) == 1 => self.column.total(node),
            true => 0.0,
        }
    }

    /// The nodes whose self values make up [`Measure::spent`].
    pub(super) fn spent_places(&self, node: NodeId) -> std::ops::Range<usize> {
        match self.tree().is_inverted() {
            false => node.index()..node.index() + 1,
            true if self.tree().depth(node) == 1 => self.tree().subtree(node),
            true => 0..0,
        }
    }

    /// The `count` nodes among `places` in which most was spent, costliest first.
    pub fn hottest(&self, places: std::ops::Range<usize>, count: usize) -> Vec<NodeId> {
        let mut hottest: Vec<(f64, NodeId)> = Vec::new();
        for node in places.map(NodeId::new).filter(|_| self.series.metric.is_additive()) {
            let spent = self.spent(node);
            if spent > hottest.get(count - 1).map_or(0.0, |last| last.0) {
                hottest.insert(hottest.partition_point(|known| known.0 >= spent), (spent, node));
                hottest.truncate(count);
            }
        }
        hottest.into_iter().map(|(_, node)| node).collect()
    }

    /// A call path such as `main;solve`, or else a function's name, which stands for its costliest node.
    pub fn find(&self, text: &str) -> Result<NodePath> {
        let (tree, column) = (self.tree(), &self.column);
        let named = || {
            let is_called: Vec<bool> = tree.frames().ids().map(|id| tree.frames().is_called(id, text)).collect();
            let nodes = tree.nodes().skip(1).filter(|&node| is_called[tree.frame_id(node).index()]);
            nodes.max_by(|&a, &b| column.total(a).total_cmp(&column.total(b)))
        };
        let node = tree.find(&NodePath::of_names(text.split(';'))).or_else(named);
        node.map(|node| tree.path(node)).ok_or_else(|| {
            Error::Request(format!("there is no call path or function `{text}`; `callscape tree` lists them"))
        })
    }

    /// Down from `start` through the costliest callee, for as long as that costs more than its caller's self.
    pub fn hot_path(&self, start: NodeId) -> Vec<NodeId> {
        self.tree().hot_path(start, |node| self.column.total(node), |node| self.column.own(node).max(0.0))
    }
}
