//! What became of the baseline's problems.

use super::catalog::{OnePer, Report};
use super::evidence::Evidence;
use super::features::Style;
use super::grouping::Group;
use super::wording::names;
use super::{Diagnosis, Finding, Place, Symptom};
use crate::error::Result;
use crate::model::{NodeId, NodePath, Tree};
use crate::text::percent;

/// A problem has eased if less than this part of it is left.
const EASED: f64 = 0.75;
const IMPROVEMENT: &str = "improvement";

/// The cost of a baseline's problem in both runs, each as a share of its own run.
fn costs<'a>(group: &Group<'_, '_>, before: &Evidence<'a>, after: &Evidence<'a>) -> Result<Option<[f64; 2]>> {
    let (old, new, name) = (before.subject.tree(), after.subject.tree(), &group.lead().rule().name);
    let own = || group.0.iter().filter(|one| one.rule().name == *name).map(|one| &one.symptom().case);
    let rule = after.catalog.rule(name).expect("both searches have one catalog");
    if rule.one_per == Some(OnePer::Program) || own().any(|case| case.costs.len() > 1000) {
        return Ok(before.case(rule, None)?.zip(after.case(rule, None)?).map(|(was, is)| [was.severity, is.severity]));
    }
    let mut nodes: Vec<NodeId> =
        own().flat_map(|case| case.nodes()).filter_map(|node| new.find(&old.path(node))).collect();
    nodes.sort_unstable();
    nodes.dedup();
    Ok(after.case(rule, Some(&nodes))?.map(|now| [own().map(|case| case.severity).sum(), now.severity]))
}

/// `old` is what the baseline's `group` was told as.
pub fn follow_up<'a>(
    diagnosis: &mut Diagnosis,
    (group, old): (&Group<'_, '_>, Finding),
    [before, after]: [&Evidence<'a>; 2],
) -> Result<()> {
    let Some([was, is]) = costs(group, before, after)?.filter(|_| group.lead().rule().report == Report::Problem) else {
        return Ok(());
    };
    let walls = before.subject.run.wall_time().zip(after.subject.run.wall_time());
    let in_time =
        |share: f64, wall: f64| format!("{} a rank ({})", Style::Seconds.format(share * wall), percent(share));
    let [from, to] = walls.map_or([percent(was), percent(is)], |(old, new)| [in_time(was, old), in_time(is, new)]);
    let left = is * walls.map_or(1.0, |(old, new)| new / old);
    let is_same = |finding: &&mut Finding| finding.kind == old.kind && finding.path.last() == old.path.last();
    if let Some(finding) = diagnosis.findings.iter_mut().find(is_same) {
        finding.explanation += &format!(" In the baseline it was {}.", percent(old.severity));
    }
    if left < EASED * was {
        let (old_tree, tree) = (before.subject.tree(), after.subject.tree());
        // The executable may have another name now.
        let path_of = |names: &[String], from: &Tree| {
            Some(from.path(from.find(&NodePath::of_names(names.iter().map(String::as_str)))?))
        };
        let is_told = |better: &Finding| {
            let node = path_of(&better.path, tree)
                .and_then(|path| old_tree.find(&path))
                .filter(|_| better.kind == IMPROVEMENT);
            // What is gone is told at its caller.
            let is_gone_from = |node, at| old_tree.contains(node, at) && tree.find(&old_tree.path(at)).is_none();
            node.is_some_and(|node| {
                group
                    .0
                    .iter()
                    .any(|one| 2.0 * one.cost_at(node, old_tree) >= better.severity || is_gone_from(node, one.node))
            })
        };
        diagnosis.improvements.retain(|better| !is_told(better));
        let today = |old: Vec<String>| {
            path_of(&old, old_tree).and_then(|it| tree.find(&it)).map_or(old, |node| names(tree, node))
        };
        let what = match old.also.len() {
            0 => "It".into(),
            more => format!("At its {} call paths, what is lost in this way", more + 1),
        };
        diagnosis.improvements.push(Finding {
            also: old.also.into_iter().map(|symptom| Symptom { path: today(symptom.path), ..symptom }).collect(),
            explanation: format!(
                "{}. {what} falls from {from} to {to}. In the baseline: {}",
                old.title, old.explanation
            ),
            severity: was - left,
            title: old.title,
            kind: old.kind,
            path: today(old.path),
            ranks: old.ranks,
            cause: old.cause.map(|cause| Place { path: today(cause.path), ..cause }),
            confidence: old.confidence,
            proof: old.proof,
            ..Finding::default()
        });
        diagnosis.improvements.sort_by(|a, b| b.severity.total_cmp(&a.severity));
    }
    Ok(())
}
