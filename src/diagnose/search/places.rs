//! Refines a hypothesis by where: call paths, ranks and phases.

use super::{New, Role, Search, Tested};
use crate::diagnose::catalog::{Blame, Split};
use crate::diagnose::evidence::Judgement;
use crate::diagnose::features::Style;
use crate::diagnose::wording::{names, short_path};
use crate::error::Result;
use crate::model::RankSet;
use crate::text::clipped;

const PART: [&str; 2] = ["part", "part of the symptom"];

impl<'a> Search<'a, '_> {
    pub(super) fn by_call_path(&mut self, index: usize) -> Result<()> {
        let (Tested { rule, role, .. }, tree) = (&self.tested[index], self.evidence.subject.tree());
        let (rule, role, case, least) =
            (*rule, *role, self.tested[index].case.clone(), self.evidence.catalog.threshold("least_part"));
        let is_by_function = rule.split() == Split::Function && role == Role::Region;
        let parts = match role {
            _ if is_by_function => case.by_function(tree),
            Role::Region => case.by_call_path(tree, least),
            _ => case.costliest(),
        };
        for part in parts {
            let role = match (role, part.is_final) {
                (Role::Region, true) => Role::Symptom,
                (Role::Region, false) => Role::Region,
                _ => Role::Detail,
            };
            let label = match part.is_rest {
                _ if is_by_function => format!("in {}", clipped(tree.label(part.node), 80)),
                true => format!("elsewhere in {}", short_path(tree, part.node)),
                false => format!("in {}", short_path(tree, part.node)),
            };
            let start = Judgement::of_severity(part.case.severity, rule.least.as_ref().map(|_| least));
            let new = self.judged(rule, role, part.case.into(), start)?;
            let step = format!("{}{}", if part.is_rest { "rest" } else { "" }, part.node.index());
            self.add(Some(index), &step, label, new).hypothesis.path = names(tree, part.node);
        }
        Ok(())
    }

    fn detail(
        &mut self,
        index: usize,
        step: &str,
        label: String,
        severity: f64,
        judgement: Judgement,
    ) -> &mut Tested<'a> {
        let (rule, case) = (self.tested[index].rule, self.tested[index].case.clone());
        self.add(Some(index), step, label, New { rule, role: Role::Detail, case, judgement, severity: Some(severity) })
    }

    pub(super) fn by_ranks(&mut self, index: usize) -> Result<()> {
        let (subject, case) = (&self.evidence.subject, self.tested[index].case.clone());
        let (row, affected) = (self.evidence.row(&case)?, self.evidence.ranks(&case)?);
        for (step, is_wanted) in [("ranks", true), ("others", false)].into_iter().filter(|_| row.len() > 1) {
            let some =
                || subject.ranks.iter().zip(row).filter(|(rank, _)| affected.binary_search(rank).is_ok() == is_wanted);
            let (ranks, cost): (RankSet, f64) =
                (some().map(|(rank, _)| *rank).collect(), some().map(|(_, cost)| cost).sum());
            if ranks.count() > 0 {
                let judgement = Judgement::of(PART, Style::Share, cost / case.severity, ">=", 0.5);
                self.detail(index, step, format!("on {}", ranks.describe()), cost, judgement);
            }
        }
        Ok(())
    }

    pub(super) fn by_phase(&mut self, index: usize) -> Result<()> {
        let (rule, case) = (self.tested[index].rule, self.tested[index].case.clone());
        if rule.cause == Some(Blame::Iterations) {
            return Ok(());
        }
        let (nodes, most) = (case.nodes(), self.evidence.catalog.threshold("most_in_phase"));
        for (number, (stretch, evidence)) in self.evidence.in_phases()?.iter().enumerate() {
            let Some(part) = evidence.case(rule, Some(&nodes))? else { break };
            let cost = part.severity * evidence.subject.rank_time / self.evidence.subject.rank_time;
            let judgement = Judgement::of(PART, Style::Share, cost / case.severity, ">=", most);
            self.detail(index, &format!("phase{number}"), format!("in {}", stretch.describe()), cost, judgement)
                .stretch = Some(stretch.clone());
        }
        Ok(())
    }
}
