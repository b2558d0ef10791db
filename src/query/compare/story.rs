//! What changed, in sentences.

use std::collections::BTreeSet;

use super::noise::{Error, Sample};
use super::{Change, Status};
use crate::model::{FrameKind, NodeId, Unit};
use crate::query::{Measure, function_of};
use crate::text::{clipped, counted, listed, percent};

const MAX_FINDINGS: usize = 6;
const MAX_MOVES: usize = 3;
/// Of the largest finding.
const LEAST_PART: f64 = 0.02;

pub struct Finding {
    pub node: NodeId,
    /// What follows the node's name in the sentence.
    pub words: String,
    pub change: f64,
}

/// A node that both sides have with what it has taken over from its callees or handed to them, or else a whole subtree
/// that came or went.
struct Item {
    node: NodeId,
    values: [f64; 2],
    absorbed: usize,
}

impl Change {
    /// On the whole run: its wall time, its total, the paths that came and went, and what can be said of noise.
    pub fn summary(&self) -> Vec<String> {
        let (after, tree) = (&self.sides[1], self.sides[1].tree());
        let wall = |side: &Measure| {
            let times = side.series.runs().map(|run| run.wall_time()).collect::<Option<Vec<_>>>();
            times
                .filter(|_| side.choice.ranks.is_none() && self.comparison().before.ranks.is_none())
                .map(|times| Sample::of(&times))
        };
        let mut lines = Vec::new();
        let (totals, unit) = (self.values(NodeId::ROOT, false), &after.series.metric.unit);
        let tell = |name: &str, [old, new]: [Sample; 2], unit: &Unit| {
            format!("{name} {}.", movement([old.mean, new.mean], unit, old.error_against(new).map(Error::margin)))
        };
        match wall(&self.sides[0]).zip(wall(after)).map(<[Sample; 2]>::from) {
            Some(walls) if totals.map(|total| unit.seconds(total)) == walls.map(|wall| Some(wall.mean)) => {}
            Some(walls) => lines.push(tell("Wall time", walls, &Unit::new("s"))),
            None => lines.extend(self.longest_threads().map(|(sides, _)| tell("The longest thread", sides, unit))),
        }
        let basis = Some(self.basis()).filter(|basis| !basis.is_empty()).map(|basis| format!(" ({basis})"));
        let margin = self.noise.as_ref().map(|noise| noise.error(NodeId::ROOT, false).margin());
        let is_noise = self.noise.as_ref().is_some_and(|noise| !noise.is_significant(NodeId::ROOT, false))
            && totals[0] != totals[1];
        lines.push(format!(
            "In all, {}{} {}{}.",
            after.series.metric.name,
            basis.unwrap_or_default(),
            movement(totals, unit, margin),
            if is_noise { ", which is not significant among all the paths tested" } else { "" }
        ));
        let count = |status| tree.nodes().skip(1).filter(|&node| self.status(node) == status).count();
        let counts = [(count(Status::Gone), "gone"), (count(Status::New), "new"), (self.moves.len(), "moved")];
        let words = |(count, state): &(usize, &str)| {
            let verb = [["are", "is"], ["have", "has"]][usize::from(*state == "moved")][usize::from(*count == 1)];
            format!("{} {verb} {state}", counted(*count, "call path"))
        };
        let paths: Vec<String> = counts.iter().filter(|(count, _)| *count > 0).map(words).collect();
        lines.extend((!paths.is_empty()).then(|| format!("{}.", paths.join("; "))));
        if self.look.is_share {
            let shares = if self.highest == 0.0 {
                "No call path's share has changed."
            } else {
                "The table and the colours show shares."
            };
            lines.push(format!("These sentences are of absolute change. {shares}"));
        }
        if self.comparison().is_with_prediction() {
            lines.push("This is a prediction: the trace was replayed with the same order of events.".into());
        } else if self.noise.is_some() {
            lines.push("Only significant changes are marked; ± is a 95% confidence interval.".into());
        } else if self.comparison().before.runs != self.comparison().after.runs {
            lines.push("With one run a side, significance cannot be shown: any change may be noise.".into());
        }
        lines
    }

    /// At most `limit` call paths, largest first, down to `least_part` of the largest.
    pub fn largest_changes(&self, limit: usize, least_part: f64) -> Vec<Finding> {
        let (tree, unit) = (self.sides[1].tree(), &self.sides[1].series.metric.unit);
        let size = |item: &Item| (item.values[1] - item.values[0]).abs();
        let mut items = self.items();
        if items.len() > limit {
            items.select_nth_unstable_by(limit, |a, b| size(b).total_cmp(&size(a)));
            items.truncate(limit);
        }
        items.sort_by(|a, b| size(b).total_cmp(&size(a)).then(a.node.cmp(&b.node)));
        let place = |node: NodeId| {
            let caller = tree
                .parent(node)
                .map(|caller| function_of(tree, caller))
                .filter(|&caller| tree.frames().kind(tree.frame_id(caller)) != FrameKind::Program);
            caller.map(|caller| format!("in {} ", clipped(tree.label(caller), 60))).unwrap_or_default()
        };
        let finding = |&Item { node, values, absorbed }: &Item| {
            let is_own = values == self.values(node, true);
            let margin = self.noise.as_ref().filter(|_| is_own).map(|noise| noise.error(node, true).margin());
            let has_callees = is_own && values != self.values(node, false);
            let scope = match absorbed {
                0 if has_callees => ", in its own code".into(),
                0 => String::new(),
                _ => format!(", together with {} that only one side has", counted(absorbed, "callee")),
            };
            Finding {
                node,
                words: format!("{}{}{scope}.", place(node), movement(values, unit, margin)),
                change: values[1] - values[0],
            }
        };
        items.iter().filter(|item| size(item) >= least_part * size(&items[0])).map(finding).collect()
    }

    /// The few call paths that explain most of the difference, largest first, and then the largest that moved.
    pub fn findings(&self) -> Vec<Finding> {
        let (tree, unit) = (self.sides[1].tree(), &self.sides[1].series.metric.unit);
        let mut findings = self.largest_changes(MAX_FINDINGS, LEAST_PART);
        let mut moved: Vec<NodeId> = self.moves.iter().map(|(node, _)| *node).collect();
        moved.sort_by(|&a, &b| self.envelope.total(b).total_cmp(&self.envelope.total(a)));
        moved.dedup();
        findings.extend(moved.into_iter().take(MAX_MOVES).map(|node| {
            let to = tree
                .parent(node)
                .filter(|&caller| caller != NodeId::ROOT)
                .map_or("the top", |caller| tree.label(caller));
            let (from, cost) =
                (self.moved_from(node).unwrap_or_default(), movement(self.values(node, false), unit, None));
            let words = format!("has moved from {} to {}, and {cost}.", clipped(from, 60), clipped(to, 60));
            Finding { node, words, change: self.difference(node, false) }
        }));
        findings
    }

    fn items(&self) -> Vec<Item> {
        let (tree, mut items) = (self.sides[1].tree(), Vec::new());
        let is_real = |node, is_self| self.noise.as_ref().is_none_or(|noise| noise.is_significant(node, is_self));
        let is_line = |node| tree.frames().kind(tree.frame_id(node)) == FrameKind::Line;
        let mut pending = vec![NodeId::ROOT];
        while let Some(node) = pending.pop() {
            // Lines count for the loop or function that they lie in.
            let (mut parts, mut one_sided, mut lines) = (vec![(node, true)], Vec::new(), vec![node]);
            while let Some(holder) = lines.pop() {
                for callee in tree.children(holder) {
                    match self.status(callee) {
                        _ if is_line(callee) => (parts.push((callee, true)), lines.push(callee)).0,
                        Status::New | Status::Gone => one_sided.push(callee),
                        _ => pending.push(callee),
                    }
                }
            }
            let sum = |parts: &[(NodeId, bool)]| {
                [0, 1].map(|side| parts.iter().map(|&(node, is_self)| self.values(node, is_self)[side]).sum::<f64>())
            };
            let ([before, after], own_parts) = (sum(&parts), parts.len());
            // Inlining and filtering hand a callee's cost to its caller.
            let is_opposite = |callee: &NodeId| self.difference(*callee, false) * (after - before) < 0.0;
            let opposite: f64 = one_sided
                .iter()
                .filter(|callee| is_opposite(callee))
                .map(|&callee| self.difference(callee, false))
                .sum();
            if (after - before).abs() >= 0.1 * opposite.abs() {
                parts.extend(one_sided.extract_if(.., |callee| is_opposite(callee)).map(|callee| (callee, false)));
            }
            if parts.iter().any(|&(node, is_self)| is_real(node, is_self)) && Self::relative(sum(&parts)) != 0.0 {
                items.push(Item { node, values: sum(&parts), absorbed: parts.len() - own_parts });
            }
            let item = |node| Item { node, values: self.values(node, false), absorbed: 0 };
            items.extend(one_sided.into_iter().filter(|&callee| is_real(callee, false)).map(item));
        }
        items
    }

    /// The metadata in which the sides differ: its name, and its values before and after.
    pub fn metadata(&self) -> Vec<(String, [String; 2])> {
        let facts = self.sides.each_ref().map(|side| {
            let mut facts = BTreeSet::new();
            for run in side.series.runs() {
                let sizes = [("ranks", run.locations().processes()), ("threads", run.locations().all().len())];
                facts.extend(sizes.map(|(name, count)| (name.to_owned(), count.to_string())));
                facts.extend(run.about.metadata.iter().map(|(name, value)| (name.clone(), value.clone())));
            }
            facts
        });
        let names: BTreeSet<&String> = facts[0].symmetric_difference(&facts[1]).map(|(name, _)| name).collect();
        let values = |name: &String, side: usize| {
            listed(
                facts[side]
                    .range((name.clone(), String::new())..)
                    .take_while(|fact| fact.0 == *name)
                    .map(|fact| &fact.1),
                3,
            )
        };
        names
            .into_iter()
            .map(|name| (name.clone(), without_common_start([0, 1].map(|side| values(name, side)))))
            .collect()
    }
}

/// So that the difference shows where there is room only for the start.
fn without_common_start(values: [String; 2]) -> [String; 2] {
    let common: Vec<usize> = values[0]
        .char_indices()
        .zip(values[1].chars())
        .take_while(|((_, one), two)| one == two)
        .map(|((at, _), _)| at)
        .collect();
    let start = common.len().checked_sub(12).filter(|&dropped| dropped > 8).map(|dropped| common[dropped]);
    values.map(|value| start.map_or(value.trim().into(), |start| format!("…{}", value[start..].trim_end())))
}

/// Such as `falls by 252 s (15.0%), from 1,678 s to 1,426 s`.
fn movement(values: [f64; 2], unit: &Unit, margin: Option<f64>) -> String {
    let ([before, after], relative) = (values.map(|value| unit.format(value)), Change::relative(values));
    let margin = margin.map(|margin| format!(" ± {}", unit.format(margin))).unwrap_or_default();
    match values {
        _ if relative == 0.0 => format!("stays at {after}"),
        [0.0, _] => format!("is new, with {after}"),
        [_, 0.0] => format!("is gone, with its {before}"),
        [old, new] => {
            let (way, size) = (if new > old { "rises" } else { "falls" }, unit.format((new - old).abs()));
            format!("{way} by {size}{margin} ({}), from {before} to {after}", percent(relative.abs()))
        }
    }
}
