//! Joins the symptoms that have one root cause.

use super::catalog::{Blame, OnePer, Report, Rule};
use super::evidence::{Cause, Evidence, Judgement};
use super::search::{Role, Search, Tested};
use crate::error::Result;
use crate::model::{NodeId, Tree};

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
        Ok(Self { chain, node: symptom.case.node(), cause })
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

    /// Its cost at a call path. What measuring a function costs falls on its caller too.
    pub fn cost_at(&self, node: NodeId, tree: &Tree) -> f64 {
        let costs = &self.symptom().case.costs;
        let from = &costs[costs.partition_point(|(at, _)| *at < node)..];
        let under = from.iter().take_while(|(at, _)| tree.contains(node, *at));
        let counts = |at: NodeId| at == node || self.rule().has_filter_file && tree.parent(at) == Some(node);
        under.filter(|(at, _)| counts(*at)).map(|(_, cost)| cost).sum()
    }

    /// Set if it was traced back from a wait or a slow iteration.
    fn traced_cause(&self) -> Option<&'s Cause> {
        self.cause.filter(|_| self.rule().cause != Some(Blame::Caller))
    }

    /// Whether it is the other's problem, seen in another way or at a later point.
    fn follows_from(&self, root: &Self, evidence: &Evidence<'_>) -> bool {
        let (subject, tree) = (&evidence.subject, evidence.subject.tree());
        let is_covered = || match self.rule().cause {
            Some(Blame::Iterations) => false,
            Some(_) => {
                root.symptom().case.holds(self.node) && root.rule().less.is_empty() && !root.rule().has_filter_file
            }
            None => 2.0 * root.cost_at(self.node, tree) >= self.severity(),
        };
        let is_same_time = self.rule().overlaps && is_covered();
        let Some(cause) = self.traced_cause() else { return is_same_time };
        let holds_cause = || root.symptom().case.holds(cause.origin);
        is_same_time
            || match (root.rule().cause, root.rule().overlaps) {
                (Some(Blame::Caller), _) => holds_cause(),
                (None, false) => subject.class(cause.origin).is_mpi() && holds_cause(),
                // A change counts as the cause of a wait that is no smaller.
                (None, true) => root.severity() <= self.severity() && evidence.is_in(cause, root.node),
                _ => false,
            }
    }

    fn has_root_of(&self, other: &Self, evidence: &Evidence<'_>) -> bool {
        let (subject, tree) = (&evidence.subject, evidence.subject.tree());
        let one_per = [self, other].map(|one| one.finest(|rule| rule.one_per).unwrap_or(OnePer::Cause));
        let (is_alike, report) = (self.kind() == other.kind(), self.rule().report);
        match (self.traced_cause(), other.traced_cause()) {
            _ if report != other.rule().report || report == Report::HotSpot => false,
            _ if one_per == [OnePer::Program; 2] && is_alike => true,
            _ if one_per == [OnePer::Function; 2] && is_alike && !subject.class(self.node).is_mpi() => {
                tree.frame_id(self.node) == tree.frame_id(other.node)
            }
            _ if self.follows_from(other, evidence) || other.follows_from(self, evidence) => true,
            (Some(one), Some(two)) if one_per == [OnePer::Ranks; 2] => one.ranks == two.ranks,
            (Some(one), Some(two)) if evidence.is_in(one, two.node) || evidence.is_in(two, one.node) => {
                let common = one.ranks.iter().filter(|rank| two.ranks.binary_search(rank).is_ok()).count();
                2 * common >= one.ranks.len().min(two.ranks.len())
            }
            (Some(one), Some(two)) => {
                tree.frame_id(one.node) == tree.frame_id(two.node) && one.ranks == two.ranks && !one.is_everywhere
            }
            _ => {
                self.rule().cause == Some(Blame::Caller)
                    && is_alike
                    && self.cause.map(|it| it.node) == other.cause.map(|it| it.node)
            }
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

    /// Holds its severity against the least that is reported.
    pub fn size(&self, evidence: &Evidence<'_>) -> Result<Judgement> {
        let (rule, case) = (self.lead().rule(), &self.lead().symptom().case);
        let least = rule.reported_from.as_ref().or(rule.least.as_ref());
        Ok(Judgement::of_severity(self.severity(), least.map(|it| evidence.evaluate(it, case)).transpose()?.flatten()))
    }

    fn is_large(&self, evidence: &Evidence<'_>) -> Result<bool> {
        self.size(evidence).map(|size| size.holds == Some(true))
    }

    fn join(&mut self, other: Self) {
        self.0.extend(other.0);
        self.0.sort_by(|a, b| b.weight().total_cmp(&a.weight()));
    }
}

/// Worst first.
pub fn groups<'a, 's>(search: &'s Search<'a, '_>) -> Result<Vec<Group<'a, 's>>> {
    let evidence = search.evidence;
    let found = || search.tested.iter().filter(|one| one.role == Role::Symptom && one.is_accepted() && one.is_refined);
    let told_by =
        |names: &[String]| found().filter(|one| names.contains(&one.rule.name)).map(Tested::severity).sum::<f64>();
    let is_told_better = |rule: &Rule| {
        !rule.unless.is_empty() && 2.0 * told_by(&rule.unless) >= told_by(std::slice::from_ref(&rule.name))
    };
    let mut groups: Vec<Group<'_, '_>> = Vec::new();
    for symptom in found().filter(|one| !is_told_better(one.rule)) {
        let suspect = Suspect::new(search, symptom)?;
        let is_kin = |group: &mut Group<'_, '_>| group.0.iter().any(|one| one.has_root_of(&suspect, evidence));
        let kin: Vec<_> = groups.extract_if(.., is_kin).collect();
        let mut group = Group(vec![suspect]);
        kin.into_iter().for_each(|other| group.join(other));
        groups.push(group);
    }

    // A fault may be large only over many places, each with a cause of its own.
    let (mut large, mut pools) = (Vec::new(), Vec::<Group<'_, '_>>::new());
    for group in groups {
        let rule = group.lead().rule();
        match pools.iter_mut().find(|pool| pool.lead().rule().name == rule.name) {
            _ if group.is_large(evidence)? => large.push(group),
            _ if rule.overlaps || rule.report != Report::Problem => {}
            Some(pool) => pool.join(group),
            None => pools.push(group),
        }
    }
    pools.retain(|pool| large.iter().all(|group| group.lead().rule().name != pool.lead().rule().name));
    for pool in pools {
        large.extend(pool.is_large(evidence)?.then_some(pool));
    }
    large.sort_by(|a, b| b.severity().total_cmp(&a.severity()));
    Ok(large)
}
