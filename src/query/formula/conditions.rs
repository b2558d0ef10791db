//! Formulas over names of the caller's own, and conditions taken apart into their comparisons.

use super::{Fault, Formula, Operator, Term, Variable, parser};
use crate::model::Unit;
use crate::query::Statistic;

/// `5%` is 0.05 here, and amounts are in seconds or bytes.
#[derive(Clone, Debug)]
pub enum Condition {
    /// The relation is `<`, `<=`, `==` or `!=`.
    Compare(Formula, &'static str, Formula),
    Not(Box<Self>),
    And(Box<[Self; 2]>),
    Or(Box<[Self; 2]>),
}

impl Formula {
    pub fn over(text: &str, names: &[String]) -> Result<Self, Fault> {
        parser::parse(text, names, &[], false)
    }

    /// In the order of the variables' indices.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.variables.iter().map(|variable| if let Variable::Metric(Some(name), _) = variable { name } else { "" })
    }

    /// Set if it is no more than one name.
    pub fn lone_name(&self) -> Option<&str> {
        self.names().next().filter(|_| matches!(self.term, Term::Variable(_)))
    }

    /// A part of it, with only the variables that the part uses.
    fn part(&self, term: &Term) -> Self {
        let mut variables = Vec::new();
        Self { term: self.renumbered(term, &mut variables), variables }
    }

    fn renumbered(&self, term: &Term, used: &mut Vec<Variable>) -> Term {
        match term {
            Term::Variable(index) => {
                used.push(self.variables[*index].clone());
                Term::Variable(used.len() - 1)
            }
            Term::Amount(value, unit) => {
                let to_base = ["s", "bytes"].into_iter().find_map(|base| unit.factor_to(&Unit::new(base)));
                Term::Number(value * to_base.unwrap_or(1.0))
            }
            Term::Function(function, argument) => Term::Function(*function, self.renumbered(argument, used).into()),
            Term::Pair(operator, pair) => {
                Term::Pair(*operator, pair.each_ref().map(|term| self.renumbered(term, used)).into())
            }
            number => number.clone(),
        }
    }
}

impl Condition {
    pub fn over(text: &str, names: &[String]) -> Result<Self, Fault> {
        let whole = parser::parse(text, names, &[], true)?;
        if !whole.variables.iter().all(|variable| matches!(variable, Variable::Metric(Some(_), Statistic::Total))) {
            let message = "`depth` and statistics such as `max` do not apply here; name a derived feature";
            return Err(Fault::new(0..text.len(), message));
        }
        Ok(Self::of(&whole, &whole.term).expect("the parser gives a truth"))
    }

    /// Both sides of all its comparisons.
    pub fn formulas(&self) -> Vec<&Formula> {
        match self {
            Self::Compare(left, _, right) => vec![left, right],
            Self::Not(inner) => inner.formulas(),
            Self::And(both) | Self::Or(both) => both.iter().flat_map(Self::formulas).collect(),
        }
    }

    fn of(whole: &Formula, term: &Term) -> Option<Self> {
        let Term::Pair(operator, pair) = term else { return None };
        let both = || Some(Box::new([Self::of(whole, &pair[0])?, Self::of(whole, &pair[1])?]));
        let compare = |relation| Self::Compare(whole.part(&pair[0]), relation, whole.part(&pair[1]));
        match operator {
            Operator::And => both().map(Self::And),
            Operator::Or => both().map(Self::Or),
            Operator::Equal => Some(Self::of(whole, &pair[0]).map_or_else(|| compare("=="), |it| Self::Not(it.into()))),
            Operator::Unequal => Some(compare("!=")),
            Operator::Below => Some(compare("<")),
            Operator::AtMost => Some(compare("<=")),
            _ => None,
        }
    }
}
