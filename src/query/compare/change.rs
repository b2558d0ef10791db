//! Each node's value before and after.

use std::sync::Arc;

use rayon::prelude::*;

use super::noise::Noise;
use super::{Alignment, Comparison, Look};
use crate::error::{Error, Result};
use crate::model::{FrameKind, NodeId, NodePath};
use crate::progress::Progress;
use crate::query::{Column, Measure, Reduction};
use crate::text::{NOT_MEASURED, percent, signed, significant};

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    New,
    Gone,
    Changed,
    Same,
}

pub struct Change {
    /// Before and after.
    pub sides: [Measure; 2],
    pub look: Look,
    /// Each node's greater self value, and their totals. Drawn as widths, they have room for what went and what came.
    pub envelope: Arc<Column>,
    /// The nodes that stood elsewhere before, with where that was.
    pub moves: Vec<(NodeId, NodePath)>,
    /// The largest of [`Change::shown`], whatever its sign.
    pub highest: f64,
    /// What the earlier side is multiplied by, so that shares are compared.
    scale: f64,
    pub(super) noise: Option<Noise>,
    noise_of_shares: Option<Noise>,
}

impl Change {
    pub(in crate::query) fn new(
        sides: [Measure; 2],
        look: Look,
        alignment: &Alignment,
        progress: &Progress,
    ) -> Result<Self> {
        let ([before, after], tree) = (sides.each_ref().map(|side| &side.column), sides[1].tree());
        let metric = &sides[1].series.metric;
        if !metric.is_additive() {
            return Err(Error::Request(format!(
                "{} does not add up, so its change cannot be laid out on the tree",
                metric.name
            )));
        } else if sides.iter().any(|side| side.choice.reduction == Reduction::Sum && side.series.is_per_rank()) {
            return Err(Error::Request("the runs of one side differ in size, so their sums cannot be compared".into()));
        }
        if sides[1].choice.transforms.is_empty() && !has_common_frame(&sides) {
            return Err(Error::Request("the runs have nothing in common: no function has a cost in both".into()));
        }
        let ratio = after.total(NodeId::ROOT) / before.total(NodeId::ROOT);
        let scale = Some(ratio).filter(|ratio| look.is_share && ratio.is_normal());
        let greater =
            before.all_own().iter().zip(after.all_own()).map(|(old, new)| (old * scale.unwrap_or(1.0)).max(*new));
        let mut change = Self {
            envelope: Arc::new(Column::of_own(tree, greater.collect())),
            moves: alignment
                .seen_as(look)
                .1
                .iter()
                .filter_map(|moved| Some((tree.find(&moved.to)?, moved.from.clone())))
                .collect(),
            noise: Noise::new(&sides, None, progress)?,
            noise_of_shares: scale.map(|_| Noise::new(&sides, scale, progress)).transpose()?.flatten(),
            highest: 0.0,
            scale: scale.unwrap_or(1.0),
            look,
            sides,
        };
        change.highest = (0..change.envelope.all_own().len())
            .into_par_iter()
            .with_min_len(1 << 14)
            .map(|node| change.shown(NodeId::new(node)).abs())
            .reduce(|| 0.0, f64::max);
        Ok(change)
    }

    pub fn comparison(&self) -> &Comparison {
        self.sides[1].choice.comparison.as_ref().expect("its sides come from one")
    }

    #[inline]
    pub fn values(&self, node: NodeId, is_self: bool) -> [f64; 2] {
        self.sides.each_ref().map(|side| if is_self { side.column.own(node) } else { side.column.total(node) })
    }

    #[inline]
    pub fn difference(&self, node: NodeId, is_self: bool) -> f64 {
        subtract(self.values(node, is_self))
    }

    pub fn status(&self, node: NodeId) -> Status {
        match self.values(node, false) {
            values if subtract(values) == 0.0 => Status::Same,
            [0.0, _] => Status::New,
            [_, 0.0] => Status::Gone,
            _ => Status::Changed,
        }
    }

    /// The change that the look asks for, between any two values.
    #[inline]
    pub fn between(&self, values: [f64; 2]) -> f64 {
        let share = |side: usize| if values[side] == 0.0 { 0.0 } else { self.sides[side].column.share(values[side]) };
        subtract(if self.look.is_share { [0, 1].map(share) } else { values })
    }

    #[inline]
    pub fn shown(&self, node: NodeId) -> f64 {
        self.between(self.values(node, self.look.is_self))
    }

    /// `None` where there is one run a side.
    pub fn is_significant(&self, node: NodeId) -> Option<bool> {
        self.shown_noise().map(|noise| noise.is_significant(node, self.look.is_self))
    }

    /// Half the width of the 95% confidence interval of [`Change::shown`].
    pub fn margin(&self, node: NodeId) -> Option<f64> {
        let margin = self.shown_noise()?.error(node, self.look.is_self).margin();
        Some(if self.look.is_share { self.sides[1].column.share(margin) } else { margin })
    }

    /// Whether repeated runs have failed to show that its value changed.
    pub fn is_noise(&self, node: NodeId, is_self: bool) -> bool {
        self.shown_noise().is_some_and(|noise| !noise.is_significant(node, is_self))
    }

    /// Whether the change of its total is significant, and its margin, whatever the look.
    pub fn noise_of_total(&self, node: NodeId) -> Option<(bool, f64)> {
        self.noise.as_ref().map(|noise| (noise.is_significant(node, false), noise.error(node, false).margin()))
    }

    fn shown_noise(&self) -> Option<&Noise> {
        self.noise_of_shares.as_ref().or(self.noise.as_ref())
    }

    /// How much self cost came and went in the node's subtree, in the measure of the envelope.
    pub fn gains_and_losses(&self, node: NodeId) -> [f64; 2] {
        let [before, after] = self.values(node, false);
        [self.scale * before, after].map(|value| (self.envelope.total(node) - value).max(0.0))
    }

    /// For a result of [`Change::between`].
    pub fn format(&self, change: f64) -> String {
        signed(change, |size| {
            if self.look.is_share { format!("{} pt", significant(100.0 * size)) } else { self.sides[1].format(size) }
        })
    }

    /// Such as `change in total time`.
    pub fn heading(&self) -> String {
        let kind = if self.look.is_self { "self" } else { "total" };
        format!(
            "change in {}{kind} {}",
            if self.look.is_share { "share of " } else { "" },
            self.sides[1].series.metric.name
        )
    }

    /// What the values of both sides are.
    pub fn basis(&self) -> String {
        let [before, after] = self.sides.each_ref().map(|side| side.series.basis(&side.choice));
        let or_one = |basis: String| if basis.is_empty() { "one run".into() } else { basis };
        if before == after { after } else { format!("{} → {}", or_one(before), or_one(after)) }
    }

    /// A few characters for a node's box.
    pub fn caption(&self, node: NodeId) -> String {
        let change = self.format(self.shown(node));
        match self.status(node) {
            Status::New => format!("new {change}"),
            Status::Gone => format!("gone {change}"),
            _ => change,
        }
    }

    /// One line of a node's numbers.
    pub fn describe(&self, node: NodeId) -> String {
        let of_kind = |title: &str, is_self: bool| {
            let values = self.values(node, is_self);
            let [before, after] = values.map(|value| self.sides[1].format(value));
            format!("{title} {before} → {after} ({}, {})", self.format(self.between(values)), Self::growth(values))
        };
        let verdict = self.is_significant(node).zip(self.margin(node)).map(|(is_significant, margin)| {
            format!(
                "; ± {}, {}",
                self.format(margin).trim_start_matches('+'),
                if is_significant { "significant" } else { "within the noise" }
            )
        });
        let origin = self.moved_from(node).map(|path| format!("; moved from {path}"));
        format!(
            "{}, {}{}{}",
            of_kind("total", false),
            of_kind("self", true),
            verdict.unwrap_or_default(),
            origin.unwrap_or_default()
        )
    }

    /// Its caller before.
    pub fn moved_from(&self, node: NodeId) -> Option<&str> {
        self.moves
            .iter()
            .find(|(moved, _)| *moved == node)
            .map(|(_, from)| from.names().nth_back(1).unwrap_or("the top"))
    }

    /// By how much of the earlier value it grew. What is new has grown more than anything.
    pub fn relative(values: [f64; 2]) -> f64 {
        if subtract(values) == 0.0 { 0.0 } else { subtract(values) / values[0].abs() }
    }

    /// [`Change::relative`] in words.
    pub fn growth(values: [f64; 2]) -> String {
        match values {
            [0.0, 0.0] => NOT_MEASURED.into(),
            [0.0, _] => "new".into(),
            [_, 0.0] => "gone".into(),
            _ => signed(Self::relative(values), percent),
        }
    }

    /// Down from `start` through the callee that changed most, for as long as that outweighs its caller's self.
    pub fn hot_path(&self, start: NodeId) -> Vec<NodeId> {
        let size = |node, is_self| self.between(self.values(node, is_self)).abs();
        self.sides[1].tree().hot_path(start, |node| size(node, false), |node| size(node, true))
    }
}

/// The same sum in another order or another unit is no change.
#[inline]
fn subtract([before, after]: [f64; 2]) -> f64 {
    if (after - before).abs() <= 1e-12 * before.abs() { 0.0 } else { after - before }
}

/// Or a side with no cost at all, of which everything is new.
fn has_common_frame(sides: &[Measure; 2]) -> bool {
    let (tree, mut has_cost) = (sides[1].tree(), vec![[false; 2]; sides[1].tree().frames().count()]);
    let is_common = |node: NodeId| {
        let seen = &mut has_cost[tree.frame_id(node).index()];
        *seen = [0, 1].map(|side| seen[side] || sides[side].column.total(node) != 0.0);
        *seen == [true; 2] && tree.frames().kind(tree.frame_id(node)) != FrameKind::Program
    };
    sides.iter().any(|side| side.column.total(NodeId::ROOT) == 0.0) || tree.nodes().any(is_common)
}
