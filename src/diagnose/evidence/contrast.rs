//! Finds a cause in a profile, by holding the ranks that come last against the others.

use super::case::{ranked, sum};
use super::subject::greatest;
use super::work::mean_of;
use super::{Case, Cause, Costs, Evidence, spare};
use crate::error::Result;
use crate::model::NodeId;

/// Ranks that wait under this part of the longest wait come last together.
const LATE: f64 = 0.1;
/// Of the symptom. A smaller wait elsewhere is not looked at.
const LEAST_OTHER: f64 = 0.02;

impl Evidence<'_> {
    /// What the ranks that wait least do beyond the others. It explains as much waiting as it could cause.
    pub(super) fn by_contrast(&self, case: &Case) -> Result<Option<Cause>> {
        let (subject, row) = (&self.subject, self.row(case)?);
        if row.is_empty() {
            return Ok(None);
        }
        let (members, least) = (spare::members(subject, case.node())?, LATE * greatest(row));
        let is_late: Vec<bool> =
            row.iter().zip(&members).map(|(wait, is_member)| *is_member && *wait <= least).collect();
        let contrast: Vec<f64> =
            mean_of(&is_late).iter().zip(mean_of(&members)).map(|(late, all)| late - all).collect();
        let (work, mut blame) = (self.work()?, self.work()?.weighed(&contrast));
        blame.retain(|(node, _)| case.costs.binary_search_by_key(node, |it| it.0).is_err() || *node == NodeId::ROOT);
        self.discount(&mut blame, case, &contrast)?;
        // A library's frame with no caller of the program's own is a stack that was cut short.
        let Some(cause) = self.locate(&blame).filter(|cause| !subject.is_system(cause.node)) else { return Ok(None) };

        let in_cause: f64 = blame.iter().filter(|(node, _)| self.is_in(&cause, *node)).map(|(_, blame)| blame).sum();
        let count = members.iter().filter(|is_member| **is_member).count() as f64;
        let explained = subject.share(in_cause.max(sum(&blame)) * count) / case.severity;
        let times = work.total(|node| self.is_in(&cause, node));
        let usual: f64 = times.iter().zip(mean_of(&members)).map(|(time, weight)| time * weight).sum();
        let excess: Vec<f64> =
            times.iter().zip(is_late).map(|(time, is_late)| if is_late { time - usual } else { 0.0 }).collect();
        Ok(Some(Cause { ranks: subject.ranks_above(&excess, 0.5), explained: explained.clamp(0.0, 1.0), ..cause }))
    }

    /// Extra work that others wait for within the same call does not make a rank late after that call.
    fn discount(&self, blame: &mut Costs, case: &Case, contrast: &[f64]) -> Result<()> {
        let (tree, site, others) = (self.subject.tree(), case.node(), self.basic("spare")?);
        let mut absorbed = Vec::new();
        for &other in others.support().iter().filter(|&&it| others.at(it) >= LEAST_OTHER * case.severity) {
            let call = tree.ancestry(other).take_while(|&caller| !tree.contains(caller, site)).last();
            if let Some(call) = call.filter(|&call| call != other && site != NodeId::ROOT && !case.holds(other)) {
                let row = self.spare_row(&[(other, 0.0)])?;
                absorbed.push((call, -row.iter().zip(contrast).map(|(wait, weight)| wait * weight).sum::<f64>()));
            }
        }
        for (call, absorbed) in ranked(absorbed.into_iter()) {
            let start = blame.partition_point(|(node, _)| *node < call);
            let length = blame[start..].partition_point(|(node, _)| tree.contains(call, *node));
            let (inside, excess) = (start..start + length, sum(&blame[start..start + length]));
            if excess > 0.0 {
                blame[inside].iter_mut().for_each(|(_, blame)| *blame *= (1.0 - absorbed / excess).clamp(0.0, 1.0));
            }
        }
        Ok(())
    }
}
