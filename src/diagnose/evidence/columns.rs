//! Quantities by call path. Times are shares of all time.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use hashbrown::HashMap;
use rayon::prelude::*;
use regex::{Regex, RegexSet};

use super::Evidence;
use crate::diagnose::catalog::{Metric, Symbol};
use crate::diagnose::features::{Quantity, Style};
use crate::error::Result;
use crate::model::{Class, Dimension, NodeId, Unit, filled};
use crate::trace::Pattern;

#[derive(Default)]
pub struct Column {
    /// Empty if it is 0 everywhere.
    pub own: Vec<f64>,
    pub rows: Rows,
    /// A call into a library takes in what happens under it. These are such calls, each with a node that it took in.
    pub members: Vec<(NodeId, NodeId)>,
    pub is_of_calls: bool,
    pub pattern: Option<Pattern>,
    pub details: HashMap<NodeId, String>,
    pub support: OnceLock<Vec<NodeId>>,
}

/// What says how a quantity is spread over the ranks.
#[derive(Clone, Copy, Default)]
pub enum Rows {
    #[default]
    Time,
    Metric(usize),
    Spare,
    Even,
}

impl Column {
    pub fn new(own: Vec<f64>, rows: Rows) -> Self {
        Self { own: if own.iter().all(|value| *value == 0.0) { Vec::new() } else { own }, rows, ..Self::default() }
    }

    pub fn sparse(size: usize, values: impl IntoIterator<Item = (NodeId, f64)>, rows: Rows) -> Self {
        let mut own = Vec::new();
        for (node, value) in values.into_iter().filter(|(_, value)| *value != 0.0) {
            own.resize(size, 0.0);
            own[node.index()] += value;
        }
        Self { own, rows, ..Self::default() }
    }

    #[inline]
    pub fn at(&self, node: NodeId) -> f64 {
        self.own.get(node.index()).copied().unwrap_or(0.0)
    }

    /// The nodes at which it is not 0.
    pub fn support(&self) -> &[NodeId] {
        self.support.get_or_init(|| (0..self.own.len()).filter(|&at| self.own[at] != 0.0).map(NodeId::new).collect())
    }

    /// `nodes` with those that they took in, sorted.
    pub fn with_members(&self, nodes: impl Iterator<Item = NodeId>) -> Vec<NodeId> {
        let mut all = Vec::new();
        for node in nodes {
            let from = &self.members[self.members.partition_point(|(call, _)| *call < node)..];
            all.push(node);
            all.extend(from.iter().take_while(|(call, _)| *call == node).map(|(_, member)| *member));
        }
        all.sort();
        all.dedup();
        all
    }
}

pub fn support(columns: &[Arc<Column>]) -> Cow<'_, [NodeId]> {
    if let [only] = columns {
        return only.support().into();
    }
    let mut nodes: Vec<NodeId> = columns.iter().flat_map(|column| column.support()).copied().collect();
    nodes.sort();
    nodes.dedup();
    nodes.into()
}

/// The classes in which ranks exchange data or wait for each other.
pub fn communicates(class: Class) -> bool {
    (Class::MpiPointToPoint..=Class::MpiOneSided).contains(&class)
}

impl Evidence<'_> {
    pub(super) fn column(&self, name: &str) -> Result<Option<Arc<Column>>> {
        if let Some(known) = self.columns.borrow().get(name) {
            return Ok(known.clone());
        }
        self.progress.check()?;
        let column = match &self.catalog.symbols[name] {
            Symbol::Quantity(quantity, _) => self.quantity(*quantity)?,
            Symbol::Metric(metric) => self.of_metric(name, metric)?,
            Symbol::Functions(pattern) => Some(self.of_functions(pattern)?),
            _ => None,
        };
        Ok(self.columns.borrow_mut().entry(name.into()).or_insert(column.map(Arc::new)).clone())
    }

    /// For a quantity that every input has.
    pub fn basic(&self, name: &str) -> Result<Arc<Column>> {
        self.column(name).map(Option::unwrap_or_default)
    }

    fn quantity(&self, quantity: Quantity) -> Result<Option<Column>> {
        let (subject, main) = (&self.subject, self.subject.run.main_metric());
        let calls = |is_wanted: fn(Class) -> bool| {
            let starts = subject.tree().nodes().filter(|&node| is_wanted(subject.class(node)));
            self.folded(starts, |_, node| is_wanted(subject.class(node))).map(Some)
        };
        match quantity {
            Quantity::Share => self.scaled(main, |node| subject.worth(node)).map(Some),
            Quantity::Seconds => subject.second().map(|second| self.scaled(main, |_| second)).transpose(),
            Quantity::Computation => self.computation(|node| subject.worth(node)).map(Some),
            Quantity::OwnWork => {
                let all: f64 = subject.own(main)?.iter().sum();
                self.computation(|_| if all > 0.0 { 1.0 / all } else { 0.0 }).map(Some)
            }
            Quantity::Mpi => calls(communicates),
            Quantity::PointToPoint => calls(|class| class == Class::MpiPointToPoint),
            Quantity::Collective => calls(|class| class == Class::MpiCollective),
            Quantity::Io => calls(|class| matches!(class, Class::Io | Class::MpiIo)),
            Quantity::OpenMp => calls(|class| class == Class::OpenMp),
            Quantity::Tool => calls(|class| class == Class::Overhead),
            Quantity::Waiting => self.waiting().map(Some),
            Quantity::Spare => self.spare(),
            Quantity::Transfer => self.transfer().map(Some),
            Quantity::SleepingWorkers => self.sleeping_workers().map(Some),
            Quantity::IdleWorkers => self.idle_workers().map(Some),
            Quantity::SmallMessageTime | Quantity::SmallMessages | Quantity::SmallMessageBytes => {
                self.small_messages(quantity)
            }
            Quantity::Growth => Ok(self.change(1.0)),
            Quantity::Shrinkage => Ok(self.change(-1.0)),
            Quantity::ScalingLoss => self.scaling_loss(),
            Quantity::Perturbation => self.perturbation(),
        }
    }

    pub(super) fn scaled(&self, metric: usize, factor: impl Fn(NodeId) -> f64) -> Result<Column> {
        let own = self.subject.own(metric)?;
        let scaled = own.iter().enumerate().map(|(node, value)| value * factor(NodeId::new(node)));
        Ok(Column::new(scaled.collect(), Rows::Metric(metric)))
    }

    /// The program's own work, without the frames that only stand for idling.
    fn computation(&self, worth: impl Fn(NodeId) -> f64) -> Result<Column> {
        let (subject, idle) = (&self.subject, self.basic("idle")?);
        let worth = |node| if subject.class(node) == Class::Computation { worth(node) } else { 0.0 };
        let mut column = self.scaled(subject.run.main_metric(), worth)?;
        for node in idle.with_members(idle.support().iter().copied()) {
            column.own.get_mut(node.index()).into_iter().for_each(|value| *value = 0.0);
        }
        Ok(column)
    }

    pub(super) fn style_of(&self, metric: usize) -> Style {
        match self.subject.run.metrics()[metric].unit.dimension() {
            Dimension::Time => Style::Share,
            Dimension::Bytes => Style::Bytes,
            _ => Style::Plain,
        }
    }

    fn of_metric(&self, name: &str, wanted: &Metric) -> Result<Option<Column>> {
        let (subject, metrics) = (&self.subject, self.subject.run.metrics());
        let Some(metric) = subject.metric(&wanted.names) else { return Ok(wanted.optional.then(Column::default)) };
        let unit = &metrics[metric].unit;
        let column = match (unit.dimension(), unit.factor_to(&metrics[subject.run.main_metric()].unit)) {
            (Dimension::Time, None) => return Ok(wanted.optional.then(Column::default)),
            (Dimension::Time, Some(factor)) => self.scaled(metric, |node| factor * subject.worth(node))?,
            _ => self.scaled(metric, |_| unit.factor_to(&Unit::new("bytes")).unwrap_or(1.0))?,
        };
        Ok(Some(Column { pattern: Pattern::ALL.into_iter().find(|pattern| pattern.name() == name), ..column }))
    }

    fn of_functions(&self, pattern: &Regex) -> Result<Column> {
        let subject = &self.subject;
        let starts = self.grouped().iter().copied();
        let starts = starts.filter(|&node| pattern.is_match(symbol(subject.tree().name(node))));
        // OpenMP's runtime calls the program back.
        self.folded(starts, |call, node| match subject.class(call) {
            Class::OpenMp => subject.class(node) == Class::OpenMp || subject.is_system(node),
            _ => true,
        })
    }

    /// What MPI calls does MPI's work, whatever its name.
    fn grouped(&self) -> &[NodeId] {
        self.grouped.get_or_init(|| {
            let (subject, tree) = (&self.subject, self.subject.tree());
            let pattern =
                |symbol: &Symbol| if let Symbol::Functions(it) = symbol { Some(it.to_string()) } else { None };
            let any = RegexSet::new(self.catalog.symbols.values().filter_map(pattern)).ok();
            let matches = |any: &mut Option<RegexSet>, id| {
                any.as_ref().is_none_or(|any| any.is_match(symbol(tree.frames().get(id).name)))
            };
            let is_in_any: Vec<bool> = tree.frames().par_ids().map_init(|| any.clone(), matches).collect();
            let is_outside_mpi = |node| tree.parent(node).is_some_and(|caller| !subject.class(caller).is_mpi());
            tree.nodes().filter(|&node| is_in_any[tree.frame_id(node).index()] && is_outside_mpi(node)).collect()
        })
    }

    /// The time in some calls, each with that of the callees that `continues` lets it take in. `starts` rise.
    fn folded(
        &self,
        starts: impl Iterator<Item = NodeId>,
        continues: impl Fn(NodeId, NodeId) -> bool,
    ) -> Result<Column> {
        let (subject, tree, mut starts) = (&self.subject, self.subject.tree(), starts.peekable());
        if starts.peek().is_none() {
            return Ok(Column::default());
        }
        let time = subject.own(subject.run.main_metric())?;
        let share = |node: NodeId| time.get(node.index()).map_or(0.0, |time| time * subject.worth(node));
        let (mut own, mut members, mut is_taken) = (filled(0.0, tree.size()), Vec::new(), vec![false; tree.size()]);
        for call in starts {
            let mut next = call.index();
            while next < tree.subtree(call).end && !is_taken[next] {
                let node = NodeId::new(next);
                if node != call && !continues(call, node) {
                    next = tree.subtree(node).end;
                    continue;
                }
                own[call.index()] += share(node);
                members.extend((node != call).then_some((call, node)));
                (is_taken[next], next) = (true, next + 1);
            }
        }
        Ok(Column { members, is_of_calls: true, ..Column::new(own, Rows::Time) })
    }

    /// On no particular scale.
    pub(super) fn row_of(&self, column: &Column, costs: &[(NodeId, f64)]) -> Result<Vec<f64>> {
        let nodes = || column.with_members(costs.iter().map(|(node, _)| *node));
        match column.rows {
            Rows::Time => self.subject.row(self.subject.run.main_metric(), &nodes()),
            Rows::Metric(metric) => self.subject.row(metric, &nodes()),
            Rows::Spare => self.spare_row(costs),
            Rows::Even => Ok(vec![1.0; self.subject.ranks.len()]),
        }
    }
}

/// Without the library that DTrace puts before it.
fn symbol(name: &str) -> &str {
    name.split_once('`').map_or(name, |(_, symbol)| symbol)
}
