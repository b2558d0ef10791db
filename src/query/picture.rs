//! Everything that a view needs to lay itself out.

use std::sync::Arc;

use super::compare::Change;
use super::{Arrangement, Matches, Measure, Reduction, Shading, Statistic};
use crate::model::{NodeId, NodePath, RankSet, Run, Tree, Unit};
use crate::text::{percent, times};

#[derive(Clone)]
pub struct Picture {
    pub measure: Measure,
    /// What widths and angles come from: the same numbers if they nest, or else their mean, or else time.
    pub sizes: Measure,
    pub arrangement: Arc<Arrangement>,
    pub by_value: Arc<Arrangement>,
    pub shading: Arc<Shading>,
    pub matches: Option<Arc<Matches>>,
    pub box_width: ChannelValues,
    pub box_height: ChannelValues,
    pub box_colour: Option<ChannelValues>,
    /// In a comparison, `measure` is of the later side, and the arrangements are of the envelope of both.
    pub change: Option<Arc<Change>>,
    /// The same with each subtree where its side had it, if any have moved.
    pub change_in_place: Option<Arc<Change>>,
    /// Before and after, while they are shown side by side.
    pub sides: Option<Arc<[Picture; 2]>>,
    /// All runs, also while one is shown alone.
    pub loaded: Arc<[Arc<Run>]>,
}

impl Picture {
    #[inline]
    pub fn tree(&self) -> &Tree {
        self.measure.tree()
    }

    /// Before and after, each with the colours and the arrangement of both.
    pub fn of_sides(&self, change: &Change) -> [Self; 2] {
        let of_side =
            |side: &Measure| Self { measure: side.clone(), sizes: side.clone(), change: None, ..self.clone() };
        change.sides.each_ref().map(of_side)
    }

    /// The node at `path`, or the top of the tree if there is none.
    pub fn zoom_root(&self, path: &NodePath) -> NodeId {
        self.tree().find(path).filter(|&node| node != NodeId::ROOT).unwrap_or(self.tree().top())
    }

    /// The node's total as a share of all, in the numbers that widths come from.
    pub fn share(&self, node: NodeId) -> f64 {
        self.sizes.column.share(self.sizes.column.total(node))
    }

    /// Why there is nothing to draw, if so.
    pub fn emptiness(&self) -> Option<String> {
        let is_filtered = self.tree().contexts() == 0 || self.sizes.column.dropped != 0.0;
        let reason = || {
            if is_filtered {
                "the filters leave nothing".into()
            } else {
                format!("{} is 0 everywhere", self.sizes.series.metric.name)
            }
        };
        (self.arrangement.extent(NodeId::ROOT) <= 0.0).then(reason)
    }

    /// Says what the numbers are and, where that is something else, what the sizes are.
    pub fn heading(&self) -> String {
        if let Some(change) = &self.change {
            let parts = [change.heading(), change.basis(), self.measure.choice.timing().unwrap_or_default()];
            return parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ");
        }
        match (self.measure.nests(), self.measure.series.metric.name == self.sizes.series.metric.name) {
            (true, _) => self.measure.heading(),
            (false, true) => format!("{}; sizes show the mean", self.measure.heading()),
            (false, false) => format!("{}; sizes show {}", self.measure.heading(), self.sizes.series.metric.name),
        }
    }

    /// The number that stands beside a node's name.
    pub fn caption(&self, node: NodeId) -> String {
        self.change
            .as_ref()
            .map_or_else(|| self.measure.format(self.measure.total(node)), |change| change.caption(node))
    }

    pub fn hot_path(&self, start: NodeId) -> Vec<NodeId> {
        self.change.as_ref().map_or_else(|| self.sizes.hot_path(start), |change| change.hot_path(start))
    }

    /// One line of a node's numbers.
    pub fn describe(&self, node: NodeId) -> String {
        if let Some(change) = &self.change {
            return change.describe(node);
        }
        let measure = &self.measure;
        let (total, own) = (measure.format(measure.total(node)), measure.format(measure.own(node)));
        let own = format!("{} {own}", measure.own_title().to_lowercase());
        let mut line = match measure.nests() {
            true => format!("total {total} ({} {}), {own}", percent(self.share(node)), measure.of_what()),
            false => format!("total {total}, {own}"),
        };
        if measure.spread.is_some() && measure.choice.reduction != Reduction::Imbalance {
            line += &format!(", imbalance {}", times(measure.total_range(node).imbalance()));
        }
        if let Shading::Rest(means) = &*self.shading {
            let [chosen, rest] = [0, 1].map(|side| self.sizes.format(means[side].total(node)));
            line += &format!("; {chosen} each, against {rest} on the other ranks");
        }
        if let Shading::Loss(Ok(losses)) = &*self.shading {
            line += &format!(", scaling loss {}", percent(losses.total(node)));
        }
        if let Shading::Index(index, Ok((values, _))) = &*self.shading {
            line += &format!(", {} {}", index.colouring().label().to_lowercase(), percent(values[node.index()]));
        }
        line
    }
}

/// The numbers behind one channel of the polymetric view.
#[derive(Clone)]
pub struct ChannelValues {
    pub measure: Measure,
    pub statistic: Statistic,
    /// In a comparison, the earlier side. The channel then shows the size of the change.
    pub before: Option<Measure>,
    pub is_logarithmic: bool,
}

impl ChannelValues {
    pub fn get(&self, node: NodeId) -> f64 {
        let value = self.of(&self.measure, node);
        self.before.as_ref().map_or(value, |before| (value - self.of(before, node)).abs())
    }

    fn of(&self, measure: &Measure, node: NodeId) -> f64 {
        let range = || measure.total_range(node);
        match self.statistic {
            Statistic::Total => measure.total(node),
            Statistic::SelfCost => measure.own(node),
            Statistic::Min => range().min(),
            Statistic::Mean => range().mean(),
            Statistic::Max => range().max(),
            Statistic::Imbalance => range().imbalance(),
        }
    }

    pub fn is_ratio(&self) -> bool {
        match self.statistic {
            _ if self.before.is_some() => false,
            Statistic::Total | Statistic::SelfCost => self.measure.choice.reduction == Reduction::Imbalance,
            statistic => statistic == Statistic::Imbalance,
        }
    }

    /// Its unit, and what 100% of it is.
    pub(super) fn scale(&self) -> (Unit, f64) {
        let whole = if self.statistic == Statistic::SelfCost {
            self.measure.total(NodeId::ROOT)
        } else {
            self.get(NodeId::ROOT)
        };
        let unit = if self.is_ratio() { Unit::new("") } else { self.measure.series.metric.unit.clone() };
        (unit, if self.is_ratio() || !self.measure.series.metric.is_additive() { 1.0 } else { whole })
    }

    pub fn format(&self, value: f64) -> String {
        if self.is_ratio() { times(value) } else { self.measure.series.metric.unit.format(value) }
    }

    pub fn label(&self) -> String {
        let (start, end) = (self.before.as_ref().map(|_| "change in "), self.is_logarithmic.then_some(", logarithmic"));
        format!(
            "{}{} {}{}",
            start.unwrap_or_default(),
            self.statistic.label(),
            self.measure.series.metric.name,
            end.unwrap_or_default()
        )
    }
}

/// Something drawn that stands for many nodes or ranks.
#[derive(Debug, PartialEq, Eq)]
pub struct Subject {
    pub title: String,
    pub numbers: String,
    /// The costliest of its nodes.
    pub node: Option<NodeId>,
    pub ranks: Option<RankSet>,
}
