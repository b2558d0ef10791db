//! The engine: takes a true hypothesis as the strategy says, and tests its refinements by why and by where.

mod places;

use std::collections::VecDeque;
use std::rc::Rc;

use super::catalog::{Axis, Order, Report, Rule, Split, Strategy};
use super::evidence::{Case, Evidence, Judgement};
use super::wording::names;
use super::{Experiment, Hypothesis, Stretch, Verdict};
use crate::error::Result;
use crate::model::NodeId;

pub const MOST_HYPOTHESES: usize = 5000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A class of faults, in the whole run.
    Class,
    /// A fault somewhere in a part of the tree.
    Region,
    Symptom,
    /// Why a symptom is there.
    Reason,
    /// Some of a symptom's call paths, ranks or time.
    Detail,
}

pub struct Tested<'a> {
    pub hypothesis: Hypothesis,
    pub rule: &'a Rule,
    pub role: Role,
    pub case: Rc<Case>,
    pub stretch: Option<Stretch>,
    pub children: Vec<usize>,
    pub is_refined: bool,
}

pub struct Search<'a, 'e> {
    pub evidence: &'e Evidence<'a>,
    pub tested: Vec<Tested<'a>>,
    strategy: &'a Strategy,
    /// Rules about what others leave, each with its parent. They are tested last.
    deferred: Vec<(&'a Rule, Option<usize>)>,
}

impl Tested<'_> {
    pub fn is_accepted(&self) -> bool {
        self.hypothesis.verdict == Verdict::Accepted
    }

    pub fn severity(&self) -> f64 {
        self.hypothesis.severity.unwrap_or(0.0)
    }
}

impl<'a, 'e> Search<'a, 'e> {
    /// Those whose ids are `asked` are refined in any case, and so are those that lead to them.
    pub fn run(evidence: &'e Evidence<'a>, strategy: &'a Strategy, asked: &[String]) -> Result<Self> {
        let mut search = Self { evidence, tested: Vec::new(), strategy, deferred: Vec::new() };
        for rule in strategy.goals.iter().filter_map(|goal| evidence.catalog.rule(goal)).filter(|it| !it.is_disabled) {
            search.propose(rule, None)?;
        }
        let (mut open, mut symptoms): (VecDeque<usize>, usize) = ((0..search.tested.len()).collect(), 0);
        while let Some(index) = search.next(&mut open)?.filter(|_| search.tested.len() < MOST_HYPOTHESES) {
            evidence.progress.check()?;
            let one = &search.tested[index];
            let leads_to = |id: &String| {
                id.strip_prefix(&one.hypothesis.id).is_some_and(|it| it.is_empty() || it.starts_with('/'))
            };
            let is_asked = asked.iter().any(leads_to);
            let has_enough = strategy.most_symptoms.is_some_and(|most| symptoms >= most);
            if is_asked || one.is_accepted() && one.role != Role::Detail && (!has_enough || one.role == Role::Reason) {
                symptoms += usize::from(one.role == Role::Symptom && one.rule.report == Report::Problem);
                search.refine(index, is_asked)?;
                let children = search.tested[index].children.iter().copied();
                if strategy.order == Order::Deepest { open.extend(children.rev()) } else { open.extend(children) }
            }
        }
        Ok(search)
    }

    fn next(&mut self, open: &mut VecDeque<usize>) -> Result<Option<usize>> {
        if let Some((rule, parent)) = self.deferred.pop_if(|_| open.is_empty()) {
            open.push_back(self.tested.len());
            self.test_rule(rule, parent)?;
        }
        Ok(self.choose(open))
    }

    fn choose(&self, open: &mut VecDeque<usize>) -> Option<usize> {
        match self.strategy.order {
            Order::Oldest => open.pop_front(),
            Order::Deepest => open.pop_back(),
            Order::Worst => {
                let severity = |place: &usize| self.tested[open[*place]].severity();
                open.remove((0..open.len()).rev().max_by(|a, b| severity(a).total_cmp(&severity(b)))?)
            }
        }
    }

    fn refine(&mut self, index: usize, is_asked: bool) -> Result<()> {
        let Tested { rule, role, .. } = self.tested[index];
        let follows = |axis| is_asked || self.strategy.axes.contains(&axis);
        let [why, ranks, phase] = [Axis::Why, Axis::Ranks, Axis::Phase].map(follows);
        if role == Role::Region || is_asked && self.can_divide(&self.tested[index]) {
            self.by_call_path(index)?;
        }
        if why && !matches!(role, Role::Region | Role::Detail) {
            self.evidence.catalog.refinements(rule).try_for_each(|child| self.propose(child, Some(index)))?;
        }
        if role == Role::Symptom && (is_asked || rule.report == Report::Problem) {
            ranks.then(|| self.by_ranks(index)).transpose()?;
            phase.then(|| self.by_phase(index)).transpose()?;
        }
        let has_more = !is_asked && role != Role::Region && (!why || self.can_divide(&self.tested[index]));
        (self.tested[index].is_refined, self.tested[index].hypothesis.can_refine) = (true, has_more);
        Ok(())
    }

    /// Whether its call paths can be listed, beyond what the search needs.
    fn can_divide(&self, one: &Tested<'_>) -> bool {
        matches!(one.role, Role::Class | Role::Symptom) && one.case.costs.len() > 1
    }

    fn add(&mut self, parent: Option<usize>, step: &str, label: String, new: New<'a>) -> &mut Tested<'a> {
        let New { rule, role, case, judgement, severity } = new;
        let (index, above) = (self.tested.len(), parent.map(|parent| &self.tested[parent].hypothesis));
        let verdict =
            judgement.holds.map_or(Verdict::Unknown, |it| if it { Verdict::Accepted } else { Verdict::Rejected });
        let has_reasons = self.evidence.catalog.refinements(rule).next().is_some();
        let hypothesis = Hypothesis {
            id: above.map_or(step.into(), |above| format!("{}/{step}", above.id)),
            parent,
            depth: above.map_or(0, |above| above.depth + 1),
            step: index,
            rule: rule.name.clone(),
            label,
            verdict,
            severity: severity.filter(|severity| severity.is_finite()),
            path: above.map(|above| above.path.clone()).unwrap_or_default(),
            experiment: (verdict == Verdict::Unknown).then(|| self.experiment(rule, &judgement)),
            evidence: judgement.evidence,
            can_refine: match role {
                Role::Class | Role::Reason => has_reasons && verdict != Verdict::Unknown,
                Role::Region | Role::Symptom => !case.costs.is_empty(),
                Role::Detail => false,
            },
        };
        parent.into_iter().for_each(|parent| self.tested[parent].children.push(index));
        self.tested.push(Tested {
            hypothesis,
            rule,
            role,
            case,
            stretch: None,
            children: Vec::new(),
            is_refined: false,
        });
        &mut self.tested[index]
    }

    fn experiment(&self, rule: &Rule, judgement: &Judgement) -> Experiment {
        let experiments = &self.evidence.catalog.experiments;
        rule.experiment.as_ref().map(|name| experiments[name].clone()).unwrap_or_else(|| {
            let lacking = judgement.evidence.iter().filter(|it| it.relation.is_none()).map(|it| &it.name);
            let measurement = format!("a run that measures {}", crate::text::listed(lacking, 4));
            Experiment { measurement, ..experiments["profile"].clone() }
        })
    }

    fn propose(&mut self, rule: &'a Rule, parent: Option<usize>) -> Result<()> {
        self.deferred.extend((!rule.less.is_empty()).then_some((rule, parent)));
        if rule.less.is_empty() { self.test_rule(rule, parent) } else { Ok(()) }
    }

    fn test_rule(&mut self, rule: &'a Rule, parent: Option<usize>) -> Result<()> {
        let above = parent.map(|parent| &self.tested[parent]).filter(|above| above.role != Role::Class);
        let new = match above {
            Some(above) if rule.cost.is_none() => {
                let (case, start) = (above.case.clone(), Judgement { holds: Some(true), evidence: Vec::new() });
                let new = self.judged(rule, Role::Reason, case, start)?;
                New { severity: above.hypothesis.severity.filter(|_| new.judgement.holds == Some(true)), ..new }
            }
            _ => self.located(rule, above.map(|above| above.case.nodes()))?,
        };
        let tree = self.evidence.subject.tree();
        let path = (new.role == Role::Symptom).then(|| names(tree, new.case.node()));
        let added = self.add(parent, &rule.name, rule.title.clone(), new);
        added.hypothesis.path = path.unwrap_or(std::mem::take(&mut added.hypothesis.path));
        Ok(())
    }

    fn located(&self, rule: &'a Rule, within: Option<Vec<NodeId>>) -> Result<New<'a>> {
        let role = match rule.split() {
            _ if !rule.reports() => Role::Class,
            Split::None => Role::Symptom,
            Split::CallPath if !self.strategy.axes.contains(&Axis::CallPath) => Role::Symptom,
            _ => Role::Region,
        };
        let Some(case) = self.evidence.case(rule, within.as_deref())? else {
            let judgement = Judgement::unknown(&self.evidence.lacking(rule)?);
            return Ok(New { rule, role, case: Rc::default(), judgement, severity: None });
        };
        let is_told =
            |one: &&Tested<'_>| one.role == Role::Symptom && one.is_accepted() && rule.less.contains(&one.rule.name);
        let case = self.tested.iter().filter(is_told).fold(case, |case, one| case.less(&one.case, one.severity()));
        let least = rule.least.as_ref().map(|least| self.evidence.evaluate(least, &case)).transpose()?.flatten();
        let mut start = Judgement::of_severity(case.severity, least);
        start.evidence.retain(|_| rule.cost.is_some());
        if start.holds == Some(false) && self.evidence.is_partial(&case) {
            start.holds = None;
        }
        self.judged(rule, role, case.into(), start)
    }

    /// A region has only to be large enough. The rule's condition is for what is found within it.
    fn judged(&self, rule: &'a Rule, role: Role, case: Rc<Case>, mut judgement: Judgement) -> Result<New<'a>> {
        let mut severity = Some(case.severity);
        if !matches!(role, Role::Region | Role::Detail) {
            if let Some(condition) = &rule.condition {
                judgement = judgement.and(|| self.evidence.judge(condition, &case))?;
            }
            if let Some(formula) = rule.severity.as_ref().filter(|_| judgement.holds == Some(true)) {
                severity = self.evidence.evaluate(formula, &case)?;
                judgement.holds = severity.map(|severity| severity > 0.0);
            }
        }
        Ok(New { rule, role, case, judgement, severity })
    }

    pub fn into_tree(self) -> Vec<Hypothesis> {
        let mut pending: Vec<_> = (0..self.tested.len())
            .rev()
            .filter(|&it| self.tested[it].hypothesis.parent.is_none())
            .map(|it| (it, None))
            .collect();
        let mut tree = Vec::new();
        while let Some((index, parent)) = pending.pop() {
            pending.extend(self.tested[index].children.iter().rev().map(|&child| (child, Some(tree.len()))));
            tree.push(Hypothesis { parent, ..self.tested[index].hypothesis.clone() });
        }
        tree
    }
}

struct New<'a> {
    rule: &'a Rule,
    role: Role,
    case: Rc<Case>,
    judgement: Judgement,
    severity: Option<f64>,
}
