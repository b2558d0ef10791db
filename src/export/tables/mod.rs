//! Tables for spreadsheets, pull requests and papers. In each, a name stays text.

pub(super) mod csv;
mod latex;
pub mod markdown;

use std::io::{self, Write};
use std::path::Path;

use crate::query::tables::{Cell, Kind, Spelling, Table};
use crate::views::shortened;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum TableFormat {
    /// Unrounded, with whole names
    Csv,
    #[value(alias = "md")]
    Markdown,
    /// A tabular for booktabs
    #[value(alias = "tex")]
    Latex,
}

impl TableFormat {
    pub fn of_path(path: &Path) -> Option<Self> {
        clap::ValueEnum::from_str(&super::extension(path), false).ok()
    }

    pub fn write(self, table: &Table, out: &mut dyn Write) -> io::Result<()> {
        match self {
            Self::Csv => csv::write(table, out),
            Self::Markdown => markdown::write(table, out),
            Self::Latex => latex::write(table, out),
        }
    }
}

/// A table's cells as people read them, for one format to mark up.
pub(super) struct Spelt<'a> {
    table: &'a Table,
    spellings: Vec<Spelling>,
    /// In characters.
    longest_name: usize,
}

impl<'a> Spelt<'a> {
    pub fn new(table: &'a Table, longest_name: usize) -> Self {
        Self { table, spellings: (0..table.fields.len()).map(|field| table.spelling(field)).collect(), longest_name }
    }

    pub fn unit(&self, field: usize) -> &str {
        &self.spellings[field].unit
    }

    /// Such as `Self (ms)`.
    pub fn heading(&self, field: usize) -> String {
        with_unit(&self.table.fields[field].title, self.unit(field))
    }

    /// One piece of text, or a caller and its callee.
    pub fn pieces(&self, field: usize, cell: &Cell) -> Vec<String> {
        match cell {
            Cell::Number(number) => vec![self.spellings[field].spell(*number)],
            Cell::Text(text) if self.table.fields[field].kind == Kind::Code => vec![shortened(text, self.longest_name)],
            Cell::Text(text) => vec![text.clone()],
            Cell::Path { caller, end, .. } => {
                caller.iter().chain([end]).map(|name| shortened(name, self.longest_name * 2 / 3)).collect()
            }
        }
    }
}

fn with_unit(title: &str, unit: &str) -> String {
    if unit.is_empty() { title.into() } else { format!("{title} ({unit})") }
}
