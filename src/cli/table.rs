//! The options by which a command gives its result as a table for another program.

use std::path::{Path, PathBuf};

use super::output;
use crate::error::{Error, Result};
use crate::export::TableFormat;
use crate::query::tables::Table;

#[derive(clap::Args)]
pub struct TableArguments {
    /// Give the table in this format [default: what the name of FILE suggests]
    #[arg(long, value_name = "FORMAT", conflicts_with = "json")]
    format: Option<TableFormat>,
    /// Write the table to a .csv, .md or .tex file
    #[arg(short, long, value_name = "FILE", conflicts_with = "json")]
    output: Option<PathBuf>,
}

impl TableArguments {
    pub fn file(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| *path != Path::new("-"))
    }

    /// `None` if no table is asked for.
    pub fn format(&self) -> Result<Option<TableFormat>> {
        let Some(path) = self.file().filter(|_| self.format.is_none()) else { return Ok(self.format) };
        let unknown = || Error::file(path, "a table's name must end in .csv, .md or .tex, unless --format is given");
        TableFormat::of_path(path).map(Some).ok_or_else(unknown)
    }

    pub fn write(&self, format: TableFormat, table: &Table) -> Result<()> {
        output::write_to(self.output.as_deref().unwrap_or(Path::new("-")), |out| format.write(table, out))
    }
}

/// What `-n` means: 0 is all.
pub fn row_limit(count: usize) -> usize {
    if count == 0 { usize::MAX } else { count }
}
