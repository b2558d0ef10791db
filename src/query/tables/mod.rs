//! Results as tables that can leave the program. Their numbers stay unrounded until they are spelt.

mod costs;
mod series;
mod spelling;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

pub use costs::{TreeRow, greatest_changes, pruned_tree};
pub use spelling::Spelling;

use super::scaling::{RunTable, Sweep};
use super::state::choices;
use super::{Evaluator, Measure, Needs, ViewState};
use crate::error::Result;
use crate::model::{NodeId, Tree, Unit};
use crate::progress::Progress;

pub struct Table {
    pub title: &'static str,
    /// Says what the numbers are.
    pub caption: String,
    pub fields: Vec<Field>,
    pub rows: Vec<Row>,
}

pub struct Field {
    pub title: String,
    pub kind: Kind,
}

#[derive(Clone, PartialEq)]
pub enum Kind {
    /// Names from the program that was measured.
    Code,
    Words,
    /// A scaling model.
    Formula,
    /// Spelt as it is, such as a rank.
    Plain,
    Amount(Unit),
    Difference(Unit),
    /// Of 1.
    Share,
    Growth,
    ShareDifference,
    Ratio,
}

pub struct Row {
    /// Set in a table that is a tree, from 0.
    pub level: Option<u32>,
    pub cells: Vec<Cell>,
}

pub enum Cell {
    Text(String),
    /// Outermost first, with a `;` between the frames.
    Path {
        whole: String,
        caller: Option<String>,
        end: String,
    },
    /// NaN was not measured.
    Number(f64),
}

impl Kind {
    pub fn is_text(&self) -> bool {
        matches!(self, Self::Code | Self::Words | Self::Formula)
    }
}

impl Cell {
    pub fn path(names: &[impl AsRef<str>]) -> Self {
        let names: Vec<&str> = names.iter().map(AsRef::as_ref).collect();
        let from_end = |place: usize| names.iter().rev().nth(place).map(|name| (*name).to_owned());
        Self::Path { whole: names.join(";"), caller: from_end(1), end: from_end(0).unwrap_or_default() }
    }

    fn of_node(tree: &Tree, node: NodeId) -> Self {
        Self::path(&tree.stack(node).into_iter().map(|node| tree.label(node)).collect::<Vec<_>>())
    }
}

impl From<f64> for Cell {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl Table {
    pub fn new<'a>(title: &'static str, caption: String, fields: impl IntoIterator<Item = (&'a str, Kind)>) -> Self {
        let fields = fields.into_iter().map(|(title, kind)| Field { title: title.into(), kind }).collect();
        Self { title, caption, fields, rows: Vec::new() }
    }

    pub fn push(&mut self, cells: impl IntoIterator<Item = Cell>) {
        self.rows.push(Row { level: None, cells: cells.into_iter().collect() });
    }

    /// Leaves out the fields that say nothing for this data.
    pub fn without_blanks(mut self) -> Self {
        let is_blank = |cell: &Cell| match cell {
            Cell::Text(text) | Cell::Path { whole: text, .. } => text.is_empty(),
            Cell::Number(number) => number.is_nan(),
        };
        for at in (1..self.fields.len()).rev() {
            if !self.rows.is_empty() && self.rows.iter().all(|row| is_blank(&row.cells[at])) {
                self.fields.remove(at);
                self.rows.iter_mut().for_each(|row| drop(row.cells.remove(at)));
            }
        }
        self
    }
}

/// Such as `heat: time, sum over 8 ranks (invert)`.
fn caption(measure: &Measure, numbers: &str) -> String {
    let runs = crate::text::listed(measure.series.runs().map(|run| measure.choice.renamed(&run.about.name)), 3);
    format!("{runs}: {numbers}{}", filters(measure))
}

fn filters(measure: &Measure) -> String {
    measure.choice.filters().map(|filters| format!(" ({filters})")).unwrap_or_default()
}

choices! {
    /// In a comparison, the first two list what changed most.
    Topic {
        #[default]
        Functions => "Functions",
        Paths => "Call paths",
        Callers => "Callers",
        Ranks => "Ranks",
        Runs => "Runs",
        Scaling => "Scaling",
    }
}

impl Topic {
    /// With about `count` rows.
    pub fn table(
        self,
        evaluator: &mut Evaluator,
        state: &ViewState,
        count: usize,
        progress: &Progress,
    ) -> Result<Table> {
        let needs = if self == Self::Paths && state.data.comparison.is_none() { Needs::Spread } else { Needs::Least };
        let picture = evaluator.picture(state, needs, progress)?;
        let (measure, zoom) = (&picture.measure, picture.zoom_root(&state.zoom));
        let root = if zoom == picture.tree().top() { NodeId::ROOT } else { zoom };
        let selection = state.selection.as_ref().and_then(|path| picture.tree().find(path));
        match (self, &picture.change) {
            (Self::Functions, Some(change)) => Table::changes(
                evaluator.change_in_place(&state.data, progress)?.as_ref().unwrap_or(change),
                true,
                count,
            ),
            (Self::Paths, Some(change)) => Table::changes(change, false, count),
            (Self::Functions, None) => Table::functions(measure, root, count),
            (Self::Paths, None) => Ok(Table::tree(measure, costs::costliest_tree(measure, root, count))),
            (Self::Callers, _) => Ok(Table::calls(&picture.sizes, selection)),
            (Self::Ranks, _) => Table::ranks(measure, selection.unwrap_or(zoom), count, progress),
            (Self::Runs, _) => Ok(Table::runs(measure, &RunTable::new(&picture, &state.scaling, progress)?)),
            (Self::Scaling, _) => Table::scaling(
                measure,
                &Sweep::new(measure, &picture.loaded, &state.scaling, progress)?,
                count,
                progress,
            ),
        }
    }
}
