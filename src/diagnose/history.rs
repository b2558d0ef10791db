//! What became of the baseline's problems.

use super::catalog::{OnePer, Report};
use super::evidence::Evidence;
use super::features::Style;
use super::grouping::Group;
use super::{Diagnosis, Finding};
use crate::error::Result;
use crate::model::NodeId;
use crate::text::percent;

/// A problem has eased if less than this part of it is left.
const EASED: f64 = 0.75;

/// The cost of a baseline's problem in both runs, each as a share of its own run.
fn costs(group: &Group<'_, '_>, before: &Evidence<'_>, after: &Evidence<'_>) -> Result<Option<[f64; 2]>> {
    let (old, new, rule) = (before.subject.tree(), after.subject.tree(), &group.lead().rule().name);
    let rule = after.catalog.rule(rule).expect("both searches have one catalog");
    let own = || group.0.iter().filter(|one| one.rule().name == rule.name).map(|one| &one.symptom().case);
    let Some(was) = before.case(before.catalog.rule(&rule.name).expect("likewise"), None)? else { return Ok(None) };
    if rule.one_per == Some(OnePer::Program) || own().any(|case| case.costs.len() > 1000) {
        return Ok(after.case(rule, None)?.map(|now| [was.severity, now.severity]));
    }
    let mut nodes: Vec<NodeId> =
        own().flat_map(|case| case.nodes()).filter_map(|node| new.find(&old.path(node))).collect();
    nodes.sort_unstable();
    nodes.dedup();
    Ok(after.case(rule, Some(&nodes))?.map(|now| [own().map(|case| case.severity).sum(), now.severity]))
}

/// `old` is what the baseline's `group` was told as.
pub fn follow_up(
    diagnosis: &mut Diagnosis,
    (group, old): (&Group<'_, '_>, Finding),
    [before, after]: [&Evidence<'_>; 2],
) -> Result<()> {
    let Some([was, is]) = costs(group, before, after)?.filter(|_| group.lead().rule().report == Report::Problem) else {
        return Ok(());
    };
    let walls = before.subject.run.wall_time().zip(after.subject.run.wall_time());
    let in_time =
        |share: f64, wall: f64| format!("{} of the run ({})", Style::Seconds.format(share * wall), percent(share));
    let [from, to] = walls.map_or([percent(was), percent(is)], |(old, new)| [in_time(was, old), in_time(is, new)]);
    let left = is * walls.map_or(1.0, |(old, new)| new / old);
    let is_same = |finding: &&mut Finding| finding.kind == old.kind && finding.path.last() == old.path.last();
    if let Some(finding) = diagnosis.findings.iter_mut().find(is_same) {
        finding.explanation += &format!(" In the baseline it was {}.", percent(old.severity));
    }
    if left < EASED * was {
        let is_told = |path: &Vec<String>| *path == old.path || old.also.iter().any(|symptom| symptom.path == *path);
        diagnosis.improvements.retain(|improvement| !is_told(&improvement.path));
        diagnosis.improvements.push(Finding {
            title: format!("Less of: {}", old.title),
            severity: was - left,
            explanation: format!("It falls from {from} to {to}. In the baseline: {}", old.explanation),
            kind: old.kind,
            path: old.path,
            ranks: old.ranks,
            cause: old.cause,
            confidence: old.confidence,
            proof: old.proof,
            ..Finding::default()
        });
        diagnosis.improvements.sort_by(|a, b| b.severity.total_cmp(&a.severity));
    }
    Ok(())
}
