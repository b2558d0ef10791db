//! Joins the symptoms that have one root cause.

use super::catalog::{OnePer, Report, Rule};
use super::evidence::{Cause, Evidence};
use super::search::{Role, Search, Tested};
use crate::error::Result;
use crate::model::NodeId;

pub struct Suspect<'a, 's> {
    /// The symptom, and then ever finer reasons for it.
    pub chain: Vec<&'s Tested<'a>>,
    pub node: NodeId,
    pub cause: Option<&'s Cause>,
}

/// The first is the one that it is told by.
pub struct Group<'a, 's>(pub Vec<Suspect<'a, 's>>);

impl<'a, 's> Suspect<'a, 's> {
    fn new(search: &'s Search<'a, '_>, symptom: &'s Tested<'a>) -> Result<Self> {
        let reason = |above: &&'s Tested<'a>| {
            let rivals = above.children.iter().rev().map(|&child| &search.tested[child]);
            let rivals = rivals.filter(|one| one.role == Role::Reason && one.is_accepted());
            rivals.max_by(|a, b| a.rule.priority().total_cmp(&b.rule.priority()))
        };
        let (chain, cause) =
            (std::iter::successors(Some(symptom), reason).collect(), search.evidence.cause(&symptom.case)?);
        Ok(Self { chain, node: symptom.case.node(), cause: cause.filter(|_| !symptom.rule.hides_cause) })
    }

    pub fn symptom(&self) -> &'s Tested<'a> {
        self.chain[0]
    }

    pub fn rule(&self) -> &'a Rule {
        self.symptom().rule
    }

    pub fn severity(&self) -> f64 {
        self.symptom().severity()
    }

    /// What the finest reason says, of those that say anything.
    pub fn finest<T>(&self, pick: impl Fn(&'a Rule) -> Option<T>) -> Option<T> {
        self.chain.iter().rev().find_map(|one| pick(one.rule))
    }

    pub fn kind(&self) -> &'a str {
        self.finest(|rule| rule.kind.as_deref()).unwrap_or(&self.rule().name)
    }

    fn weight(&self) -> f64 {
        self.severity() * self.finest(|rule| rule.priority).unwrap_or(1.0)
    }

    fn has_root_of(&self, other: &Self, evidence: &Evidence<'_>) -> bool {
        let one_per = [self, other].map(|one| one.finest(|rule| rule.one_per).unwrap_or(OnePer::Cause));
        let is_symptom_of =
            |node: NodeId, one: &Self| one.symptom().case.costs.binary_search_by_key(&node, |it| it.0).is_ok();
        let follows_from = |one: &Self, root: &Self| one.cause.is_some_and(|cause| is_symptom_of(cause.node, root));
        let overlaps = self.rule().overlaps || other.rule().overlaps;
        match (self.cause, other.cause) {
            _ if self.rule().report != Report::Problem || other.rule().report != Report::Problem => false,
            _ if one_per == [OnePer::Program; 2] && self.kind() == other.kind() => true,
            _ if overlaps && (self.node == other.node || follows_from(self, other) || follows_from(other, self)) => {
                true
            }
            (Some(one), Some(two)) if one_per == [OnePer::Ranks; 2] => one.ranks == two.ranks,
            (Some(one), Some(two)) => {
                let common = one.ranks.iter().filter(|rank| two.ranks.binary_search(rank).is_ok()).count();
                (evidence.is_in(one, two.node) || evidence.is_in(two, one.node))
                    && 2 * common >= one.ranks.len().min(two.ranks.len())
            }
            _ => false,
        }
    }
}

impl<'a, 's> Group<'a, 's> {
    pub fn lead(&self) -> &Suspect<'a, 's> {
        &self.0[0]
    }

    /// Time that several of them speak of counts once.
    pub fn severity(&self) -> f64 {
        let of = |overlaps: bool| self.0.iter().filter(move |one| one.rule().overlaps == overlaps);
        let of_rule = |one: &Suspect<'_, '_>| {
            of(true).filter(|it| it.rule().name == one.rule().name).map(Suspect::severity).sum()
        };
        of(true).map(of_rule).fold(of(false).map(Suspect::severity).sum(), f64::max).min(1.0)
    }

    fn is_large(&self, evidence: &Evidence<'_>) -> Result<bool> {
        let (rule, case) = (self.lead().rule(), &self.lead().symptom().case);
        let least = rule.least.as_ref().map(|least| evidence.evaluate(least, case)).transpose()?.flatten();
        Ok(self.severity() >= least.unwrap_or(0.0))
    }
}

/// Worst first.
pub fn groups<'a, 's>(search: &'s Search<'a, '_>) -> Result<Vec<Group<'a, 's>>> {
    let evidence = search.evidence;
    let is_found = |one: &&Tested<'_>| one.role == Role::Symptom && one.is_accepted() && one.is_refined;
    let mut suspects: Vec<_> =
        search.tested.iter().filter(is_found).map(|one| Suspect::new(search, one)).collect::<Result<_>>()?;
    suspects.sort_by(|a, b| b.weight().total_cmp(&a.weight()));
    let mut groups: Vec<Group<'_, '_>> = Vec::new();
    for suspect in suspects {
        match groups.iter_mut().find(|group| group.0.iter().any(|one| one.has_root_of(&suspect, evidence))) {
            Some(group) => group.0.push(suspect),
            None => groups.push(Group(vec![suspect])),
        }
    }

    // A fault may be large only over many places, each with a cause of its own.
    let (mut large, mut pools) = (Vec::new(), Vec::<Group<'_, '_>>::new());
    for group in groups {
        let rule = group.lead().rule();
        match pools.iter_mut().find(|pool| pool.lead().rule().name == rule.name) {
            _ if group.is_large(evidence)? => large.push(group),
            _ if rule.overlaps || rule.report != Report::Problem => {}
            Some(pool) => pool.0.extend(group.0),
            None => pools.push(group),
        }
    }
    for pool in pools {
        large.extend(pool.is_large(evidence)?.then_some(pool));
    }

    let of_rules = |names: &[String]| {
        large
            .iter()
            .flat_map(|group| &group.0)
            .filter(|one| names.contains(&one.rule().name))
            .map(Suspect::severity)
            .sum()
    };
    let better_told: Vec<f64> = large.iter().map(|group| of_rules(&group.lead().rule().unless)).collect();
    let kept = large.into_iter().zip(better_told).filter(|(group, told)| 2.0 * told < group.severity());
    let mut kept: Vec<_> = kept.map(|(group, _)| group).collect();
    kept.sort_by(|a, b| b.severity().total_cmp(&a.severity()));
    Ok(kept)
}
