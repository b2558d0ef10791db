//! Formulas over metrics, for derived metrics and for conditions.

mod completion;
mod conditions;
mod parser;

use std::ops::Range;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Statistic, metric_menu};
use crate::error::Error;
use crate::model::{Dimension, Run, Unit};

pub use completion::{Completion, complete};
pub use conditions::Condition;
use parser::{FUNCTIONS, STATISTICS};

/// Written `NAME = FORMULA`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Derivation {
    pub name: String,
    pub formula: String,
}

impl FromStr for Derivation {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (name, formula) =
            text.split_once('=').filter(|(name, _)| !name.trim().is_empty()).ok_or("expected NAME = FORMULA")?;
        Ok(Self { name: name.trim().into(), formula: formula.trim().into() })
    }
}

/// What is wrong with a text, and where, in bytes.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    pub span: Range<usize>,
    pub message: String,
}

impl Fault {
    pub fn new(span: Range<usize>, message: impl Into<String>) -> Self {
        Self { span, message: message.into() }
    }

    pub fn in_text(self, text: &str) -> Error {
        let column = text[..self.span.start].chars().count() + 1;
        Error::Request(format!("`{}`, column {column}: {}", crate::text::clipped(text, 200), self.message))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Variable {
    /// `None` is the metric on show.
    Metric(Option<String>, Statistic),
    Depth,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    Least,
    Greatest,
    Below,
    AtMost,
    Equal,
    Unequal,
    And,
    Or,
}

#[derive(Clone, Debug)]
enum Term {
    Number(f64),
    /// Of the whole of what it is compared with.
    Share(f64),
    Amount(f64, Unit),
    Variable(usize),
    Function(fn(f64) -> f64, Box<Term>),
    Pair(Operator, Box<[Term; 2]>),
}

#[derive(Clone, Debug)]
pub struct Formula {
    term: Term,
    pub variables: Vec<Variable>,
}

/// The names that a formula may use: the runs' metrics, and then `derived`.
pub fn metric_names(runs: &[Arc<Run>], derived: &[Derivation]) -> Vec<String> {
    with_other_names(metric_menu(runs).iter().map(|entry| &entry.metric.name), runs, derived)
}

/// `first`, and then all other names. Unlike the menu, it works out no metric's values.
pub(super) fn with_other_names<'a>(
    first: impl IntoIterator<Item = &'a String>,
    runs: &'a [Arc<Run>],
    derived: &'a [Derivation],
) -> Vec<String> {
    let stored = first.into_iter().chain(runs.iter().flat_map(|run| run.metrics()).map(|metric| &metric.name));
    let time = runs.iter().any(|run| run.main_metric_is_time()).then_some("time");
    let all = stored.map(String::as_str).chain(time).chain(derived.iter().map(|derivation| derivation.name.as_str()));
    let mut seen = hashbrown::HashSet::new();
    all.filter(|name| seen.insert(*name)).map(String::from).collect()
}

impl Formula {
    /// Metrics that were derived `earlier` are written out, so that the variables are all the runs' own.
    pub fn of_metric(text: &str, runs: &[Arc<Run>], earlier: &[Derivation]) -> Result<Self, Fault> {
        let formula = parser::parse(text, &with_other_names([], runs, earlier), earlier, false)?;
        if formula.variables.is_empty() {
            Err(Fault::new(0..text.len(), "the formula names no metric"))
        } else {
            Ok(formula)
        }
    }

    pub fn of_condition(text: &str, runs: &[Arc<Run>], derived: &[Derivation]) -> Result<Self, Fault> {
        parser::parse(text, &with_other_names([], runs, derived), &[], true)
    }

    /// NaN where there is no value, as for a division by zero. A condition gives 1 or 0.
    #[inline]
    pub fn evaluate(&self, variable: impl Fn(usize) -> f64 + Copy) -> f64 {
        Some(self.term.evaluate(variable)).filter(|value| value.is_finite()).unwrap_or(f64::NAN)
    }

    /// Whether it is a weighted sum of its variables, and so adds up as they do.
    pub fn is_additive(&self) -> bool {
        self.term.degree() == Some(1)
    }

    pub fn unit(&self, units: &[Unit]) -> Result<Unit, String> {
        Ok(self.term.unit(units)?.unwrap_or_else(|| Unit::new("")))
    }

    /// Turns `1%` and `5ms` into numbers, given each variable's unit and its value for the whole tree.
    pub fn bind(&mut self, units: &[Unit], wholes: &[f64]) -> Result<(), String> {
        self.term.bind(units, wholes)
    }
}

impl Term {
    fn evaluate(&self, variable: impl Fn(usize) -> f64 + Copy) -> f64 {
        match self {
            Self::Number(value) | Self::Share(value) | Self::Amount(value, _) => *value,
            Self::Variable(index) => variable(*index),
            Self::Function(function, argument) => function(argument.evaluate(variable)),
            Self::Pair(operator, pair) => {
                let (a, b) = (pair[0].evaluate(variable), pair[1].evaluate(variable));
                match operator {
                    Operator::Add => a + b,
                    Operator::Subtract => a - b,
                    Operator::Multiply => a * b,
                    Operator::Divide => {
                        if b == 0.0 {
                            f64::NAN
                        } else {
                            a / b
                        }
                    }
                    Operator::Power => a.powf(b),
                    Operator::Least | Operator::Greatest if a.is_nan() || b.is_nan() => f64::NAN,
                    Operator::Least | Operator::And => a.min(b),
                    Operator::Greatest | Operator::Or => a.max(b),
                    Operator::Below => (a < b).into(),
                    Operator::AtMost => (a <= b).into(),
                    Operator::Equal => (a == b).into(),
                    Operator::Unequal => ((a - b).abs() > 0.0).into(),
                }
            }
        }
    }

    /// 0 for a constant, 1 for a weighted sum, and otherwise `None`.
    fn degree(&self) -> Option<u8> {
        match self {
            Self::Variable(_) => Some(1),
            Self::Function(_, argument) => argument.degree().filter(|&degree| degree == 0),
            Self::Pair(operator, pair) => match (operator, pair[0].degree()?, pair[1].degree()?) {
                (_, 0, 0) => Some(0),
                (Operator::Add | Operator::Subtract, 1, 1)
                | (Operator::Multiply | Operator::Divide, 1, 0)
                | (Operator::Multiply, 0, 1) => Some(1),
                _ => None,
            },
            _ => Some(0),
        }
    }

    /// `None` for a constant, which fits any unit.
    fn unit(&self, units: &[Unit]) -> Result<Option<Unit>, String> {
        let (operator, a, b) = match self {
            Self::Variable(index) => return Ok(Some(units[*index].clone())),
            Self::Function(_, argument) => return Ok(argument.unit(units)?.map(|_| Unit::new(""))),
            Self::Pair(operator, pair) => (operator, pair[0].unit(units)?, pair[1].unit(units)?),
            _ => return Ok(None),
        };
        let is_plain = |unit: &Option<Unit>| unit.as_ref().is_none_or(|unit| unit.dimension() == Dimension::Count);
        let spelt =
            |unit: &Option<Unit>| unit.as_ref().filter(|_| !is_plain(unit)).map_or("", Unit::describe).to_owned();
        let are_alike = a.as_ref().zip(b.as_ref()).is_none_or(|(a, b)| a.factor_to(b).is_some());
        Ok(match operator {
            Operator::Multiply | Operator::Divide if is_plain(&b) => a.or(b),
            Operator::Multiply if is_plain(&a) => b,
            Operator::Multiply => Some(Unit::new(&format!("{}·{}", spelt(&a), spelt(&b)))),
            Operator::Divide if are_alike && a.is_some() => Some(Unit::new("")),
            Operator::Divide => Some(Unit::new(&format!("{}/{}", spelt(&a), spelt(&b)))),
            Operator::Power | Operator::And | Operator::Or => a.or(b).map(|_| Unit::new("")),
            _ if are_alike => a.or(b),
            _ => {
                let [a, b] = [a, b].map(|unit| unit.as_ref().map_or("", Unit::describe).to_owned());
                return Err(format!("{a} and {b} cannot be added or compared"));
            }
        })
    }

    fn bind(&mut self, units: &[Unit], wholes: &[f64]) -> Result<(), String> {
        match self {
            Self::Pair(Operator::Below | Operator::AtMost | Operator::Equal | Operator::Unequal, pair) => {
                for (side, other) in [(0, 1), (1, 0)] {
                    let unit = pair[other].unit(units)?.unwrap_or_else(|| Unit::new(""));
                    pair[side] = Self::Number(match &pair[side] {
                        // A ratio is a share already.
                        Self::Share(share) if pair[other].degree().is_none() => *share,
                        Self::Share(share) => share * pair[other].evaluate(|index| wholes[index]),
                        Self::Amount(value, given) => {
                            let complain =
                                || format!("{} and {} cannot be compared", given.describe(), unit.describe());
                            value * given.factor_to(&unit).ok_or_else(complain)?
                        }
                        _ => continue,
                    });
                }
                pair.iter_mut().try_for_each(|term| term.bind(units, wholes))
            }
            Self::Pair(_, pair) => pair.iter_mut().try_for_each(|term| term.bind(units, wholes)),
            Self::Function(_, argument) => argument.bind(units, wholes),
            Self::Share(_) | Self::Amount(..) => {
                Err("a number with a unit must stand alone on one side of a comparison".into())
            }
            _ => Ok(()),
        }
    }
}
