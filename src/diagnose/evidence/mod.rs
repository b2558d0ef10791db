//! The one interface to the evidence. A rule asks for features by name, whatever the input is. One that the input
//! cannot supply is `None`.

mod case;
mod causes;
mod columns;
mod contrast;
mod gain;
mod iterations;
mod judging;
mod messages;
mod others;
mod spare;
mod steps;
mod subject;
mod threads;
mod traits;
mod work;

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use hashbrown::HashMap;
use rayon::prelude::*;

pub use case::{Case, Costs, ranked};
pub use causes::Cause;
pub use judging::Judgement;
pub use others::Others;
pub use subject::Subject;

use super::catalog::{Blame, Catalog, Rule, Symbol};
use super::features::Style;
use crate::error::Result;
use crate::model::NodeId;
use crate::progress::Progress;
use crate::query::formula::Formula;
use crate::trace::phases::Phases;
use columns::Column;
use work::Work;

pub struct Evidence<'a> {
    pub catalog: &'a Catalog,
    pub subject: Subject,
    pub progress: &'a Progress,
    others: &'a Others,
    columns: RefCell<HashMap<String, Option<Arc<Column>>>>,
    /// The nodes whose frames are in any group of functions.
    grouped: OnceCell<Vec<NodeId>>,
    work: OnceCell<Work>,
    of_all_ranks: OnceCell<Box<Self>>,
    phases: OnceCell<Option<Phases>>,
    in_phases: OnceCell<Vec<(super::Stretch, Rc<Self>)>>,
}

/// A formula whose names have been looked up, so that it can be worked out at any call path.
enum Bound<'a> {
    Number(f64),
    Column(Arc<Column>),
    Formula(&'a Formula, Vec<Self>),
}

impl Bound<'_> {
    #[inline]
    fn at(&self, node: NodeId) -> f64 {
        match self {
            Self::Number(value) => *value,
            Self::Column(column) => column.at(node),
            Self::Formula(formula, operands) => formula.evaluate(|index| operands[index].at(node)),
        }
    }

    fn columns(&self) -> Vec<Arc<Column>> {
        match self {
            Self::Number(_) => Vec::new(),
            Self::Column(column) => vec![column.clone()],
            Self::Formula(_, operands) => operands.iter().flat_map(Self::columns).collect(),
        }
    }
}

/// `OnceCell::get_or_try_init`.
fn once<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(known) => Ok(known),
        None => make().map(|made| cell.get_or_init(|| made)),
    }
}

impl<'a> Evidence<'a> {
    pub fn new(catalog: &'a Catalog, subject: Subject, others: &'a Others, progress: &'a Progress) -> Self {
        let (columns, grouped, work, of_all_ranks, phases, in_phases) = Default::default();
        Self { catalog, subject, progress, others, columns, grouped, work, of_all_ranks, phases, in_phases }
    }

    /// The evidence on a case's cause. Those that the chosen ranks wait for need not be among them.
    fn around_cause(&self, case: &Case) -> Result<&Self> {
        if self.cause(case)?.is_none() || self.subject.chosen.is_none() || case.blame != Some(Blame::Delay) {
            return Ok(self);
        }
        let of_all = |subject| Box::new(Self::new(self.catalog, subject, self.others, self.progress));
        Ok(once(&self.of_all_ranks, || Subject::new(self.subject.run.clone(), None).map(of_all))?)
    }

    /// Of the case's call paths together.
    pub fn value(&self, name: &str, case: &Case) -> Result<Option<f64>> {
        match &self.catalog.symbols[name] {
            Symbol::Threshold(value, _) => Ok(Some(*value)),
            Symbol::Fact(fact, _) => self.fact(*fact),
            Symbol::Trait(which, _) => self.of_case(*which, case),
            Symbol::Derived(formula, _) => self.evaluate(formula, case),
            _ => Ok(self.column(name)?.map(|column| case.sum(&column))),
        }
    }

    pub fn evaluate(&self, formula: &Formula, case: &Case) -> Result<Option<f64>> {
        let values: Option<Vec<f64>> = formula.names().map(|name| self.value(name, case)).collect::<Result<_>>()?;
        Ok(values.map(|values| formula.evaluate(|index| values[index])))
    }

    pub fn style(&self, name: &str) -> Style {
        match &self.catalog.symbols[name] {
            Symbol::Threshold(_, style)
            | Symbol::Quantity(_, style)
            | Symbol::Fact(_, style)
            | Symbol::Trait(_, style)
            | Symbol::Derived(_, style) => *style,
            Symbol::Functions(_) => Style::Share,
            Symbol::Metric(metric) => self.subject.metric(&metric.names).map_or(Style::Plain, |it| self.style_of(it)),
        }
    }

    fn bind(&self, formula: &'a Formula) -> Result<Option<Bound<'a>>> {
        let operand = |name: &str| match &self.catalog.symbols[name] {
            Symbol::Threshold(value, _) => Ok(Some(Bound::Number(*value))),
            Symbol::Fact(fact, _) => Ok(self.fact(*fact)?.map(Bound::Number)),
            Symbol::Trait(..) => Ok(None),
            Symbol::Derived(formula, _) => self.bind(formula),
            _ => Ok(self.column(name)?.map(Bound::Column)),
        };
        if let Some(name) = formula.lone_name() {
            return operand(name);
        }
        let operands: Option<Vec<Bound<'a>>> = formula.names().map(operand).collect::<Result<_>>()?;
        Ok(operands.map(|operands| Bound::Formula(formula, operands)))
    }

    /// The call paths at which a rule's cost lies, among those of `within`.
    pub fn case(&self, rule: &'a Rule, within: Option<&[NodeId]>) -> Result<Option<Case>> {
        let Some(cost) = &rule.cost else { return Ok(Some(Case::of_run())) };
        let Some(cost) = self.bind(cost)? else { return Ok(None) };
        let columns = cost.columns();
        let nodes = match within {
            Some(nodes) => nodes,
            None => &columns::support(&columns),
        };
        let valued = nodes.par_iter().with_min_len(1 << 14).map(|&node| (node, cost.at(node)));
        let mut costs: Costs = valued.filter(|(_, cost)| *cost > 0.0).collect();
        if let Some(filter) = rule.only_where.as_ref().filter(|_| !costs.is_empty()) {
            let Some(filter) = self.bind_condition(filter)? else { return Ok(None) };
            costs = costs.into_par_iter().with_min_len(1 << 14).filter(|(node, _)| filter.holds(*node)).collect();
        }
        Ok(Some(Case::new(
            costs,
            columns.iter().find(|it| !it.own.is_empty()).or(columns.first()).cloned(),
            rule.cause,
        )))
    }

    /// What keeps a rule's cost from being known.
    pub fn lacking(&self, rule: &Rule) -> Result<String> {
        let formulas = rule.cost.iter().chain(rule.only_where.iter().flat_map(|filter| filter.formulas()));
        for name in formulas.flat_map(Formula::names) {
            if self.value(name, &Case::default())?.is_none() {
                return Ok(name.into());
            }
        }
        Ok(rule.name.clone())
    }

    /// What the run calls a metric of the catalog, or one of its own.
    pub fn metric_name(&self, name: &str) -> Option<String> {
        let metric = match self.catalog.symbols.get(name) {
            Some(Symbol::Metric(metric)) => self.subject.metric(&metric.names),
            _ => self.subject.metric(&[name]),
        };
        metric.map(|metric| self.subject.run.metrics()[metric].name.clone())
    }

    /// Whether a rule's cost may be greater than the input shows.
    pub fn is_partial(&self, case: &Case) -> bool {
        let pattern = case.bearer.as_ref().and_then(|column| column.pattern);
        self.subject.run.trace().zip(pattern).is_some_and(|(trace, pattern)| trace.gaps.hide(pattern))
    }
}
