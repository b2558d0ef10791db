//! Conditions in three-valued logic: what the input cannot decide is neither true nor false.

use super::traits::COUNTLESS;
use super::{Bound, Case, Evidence};
use crate::diagnose::Observation;
use crate::diagnose::catalog::Symbol;
use crate::diagnose::features::Style;
use crate::error::Result;
use crate::model::NodeId;
use crate::query::formula::{Condition, Formula};

const RELATIONS: [(&str, &str); 6] =
    [("<", "under"), ("<=", "at most"), (">", "over"), (">=", "at least"), ("==", "just"), ("!=", "other than")];

#[derive(Default)]
pub struct Judgement {
    pub holds: Option<bool>,
    pub evidence: Vec<Observation>,
}

pub(super) enum Filter<'a> {
    Compare(Bound<'a>, &'static str, Bound<'a>),
    Not(Box<Self>),
    And(Box<[Self; 2]>),
    Or(Box<[Self; 2]>),
}

impl Filter<'_> {
    pub fn holds(&self, node: NodeId) -> bool {
        match self {
            Self::Compare(left, relation, right) => relates(left.at(node), relation, right.at(node)),
            Self::Not(inner) => !inner.holds(node),
            Self::And(both) => both.iter().all(|one| one.holds(node)),
            Self::Or(both) => both.iter().any(|one| one.holds(node)),
        }
    }
}

fn relates(left: f64, relation: &str, right: f64) -> bool {
    match relation {
        "<" => left < right,
        "<=" => left <= right,
        ">" => left > right,
        ">=" => left >= right,
        "==" => left == right,
        _ => (left - right).abs() > 0.0,
    }
}

impl Judgement {
    /// `names` are the feature's own, and its label.
    pub fn of([name, label]: [&str; 2], style: Style, value: f64, relation: &str, threshold: f64) -> Self {
        let holds = relates(value, relation, threshold);
        let words = RELATIONS.iter().find(|(sign, _)| *sign == relation).map_or("", |(_, words)| words);
        let text = match (style, holds) {
            (Style::Flag, _) => format!("{label}: {}", style.format(value)),
            (_, true) if relation == "==" => format!("{label}: {}", style.format(value)),
            (_, true) => format!("{label}: {} ({words} {})", style.format(value), style.format(threshold)),
            (_, false) => format!("{label}: {} (not {words} {})", style.format(value), style.format(threshold)),
        };
        let (value, threshold) = (Some(value).filter(|it| it.is_finite()), Some(threshold).filter(|it| it.is_finite()));
        let observation = Observation { name: name.into(), value, relation: Some(relation.into()), threshold, text };
        Self { holds: Some(holds), evidence: vec![observation] }
    }

    /// With no `least`, any is enough.
    pub fn of_severity(severity: f64, least: Option<f64>) -> Self {
        let relation = if least.is_some() { ">=" } else { ">" };
        Self::of(["severity", "share of all time"], Style::Share, severity, relation, least.unwrap_or(0.0))
    }

    pub fn unknown(name: &str) -> Self {
        let text = format!("{}: not measured", name.replace('_', " "));
        Self { holds: None, evidence: vec![Observation { name: name.into(), text, ..Observation::default() }] }
    }

    /// `decisive` is the value that settles the pair alone. The other is then not looked at, as it may be costly.
    fn join(mut self, decisive: bool, other: impl FnOnce() -> Result<Self>) -> Result<Self> {
        if self.holds != Some(decisive) {
            let other = other()?;
            self.holds = if other.holds == Some(decisive) { other.holds } else { self.holds.and(other.holds) };
            self.evidence.extend(other.evidence);
        }
        Ok(self)
    }

    pub fn and(self, other: impl FnOnce() -> Result<Self>) -> Result<Self> {
        self.join(false, other)
    }
}

impl<'a> Evidence<'a> {
    pub fn judge(&self, condition: &Condition, case: &Case) -> Result<Judgement> {
        match condition {
            Condition::Compare(left, relation, right) if self.is_constant(left) && !self.is_constant(right) => {
                self.compare(right, &relation.replace('<', ">"), left, case)
            }
            Condition::Compare(left, relation, right) => self.compare(left, relation, right, case),
            Condition::Not(inner) => {
                self.judge(inner, case).map(|it| Judgement { holds: it.holds.map(|it| !it), ..it })
            }
            Condition::And(both) => self.judge(&both[0], case)?.join(false, || self.judge(&both[1], case)),
            Condition::Or(both) => self.judge(&both[0], case)?.join(true, || self.judge(&both[1], case)),
        }
    }

    fn is_constant(&self, formula: &Formula) -> bool {
        formula.names().all(|name| matches!(self.catalog.symbols[name], Symbol::Threshold(..)))
    }

    fn compare(&self, measured: &Formula, relation: &str, threshold: &Formula, case: &Case) -> Result<Judgement> {
        let name = match measured.lone_name() {
            Some(name) => name.into(),
            None => format!("formula of {}", measured.names().collect::<Vec<_>>().join(", ")),
        };
        let style = measured.lone_name().or(threshold.lone_name()).map_or(Style::Plain, |name| self.style(name));
        Ok(match self.evaluate(measured, case)?.zip(self.evaluate(threshold, case)?) {
            Some((COUNTLESS, threshold)) => {
                Judgement { holds: Some(relates(COUNTLESS, relation, threshold)), evidence: Vec::new() }
            }
            Some((value, threshold)) => {
                Judgement::of([&name, &self.catalog.label(&name)], style, value, relation, threshold)
            }
            None => Judgement::unknown(&name),
        })
    }

    pub(super) fn bind_condition(&self, condition: &'a Condition) -> Result<Option<Filter<'a>>> {
        let both = |both: &'a [Condition; 2]| -> Result<_> {
            Ok(self.bind_condition(&both[0])?.zip(self.bind_condition(&both[1])?).map(|pair| Box::new(pair.into())))
        };
        Ok(match condition {
            Condition::Compare(left, relation, right) => {
                self.bind(left)?.zip(self.bind(right)?).map(|(left, right)| Filter::Compare(left, relation, right))
            }
            Condition::Not(inner) => self.bind_condition(inner)?.map(|inner| Filter::Not(inner.into())),
            Condition::And(pair) => both(pair)?.map(Filter::And),
            Condition::Or(pair) => both(pair)?.map(Filter::Or),
        })
    }
}
