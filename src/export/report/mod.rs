//! One HTML file for a colleague, which needs nothing but a browser and asks nothing of the network.

mod contents;
mod explorer;
mod findings;
mod html;

use std::io::{self, Write};

use crate::error::{Error, Result};
use crate::query::tables::Table;
use crate::views::figure::Figure;
use crate::views::findings::Overlay;
use explorer::Explorer;

const MOST_FINDINGS: usize = 50;

pub struct Report {
    title: String,
    /// What the numbers are.
    subtitle: String,
    summary: Vec<String>,
    /// Faults in the data, which the reader cannot see otherwise.
    caveats: Vec<String>,
    /// Or why there is none.
    diagnosis: Result<Overlay>,
    explorer: Explorer,
    legend: Figure,
    figures: Vec<(&'static str, Figure)>,
    tables: Vec<Table>,
}

impl Report {
    /// A name with no ending may be a pipe's.
    pub fn check_name(path: &std::path::Path) -> Result<()> {
        let is_fit = ["", "html", "htm"].contains(&super::extension(path).as_str());
        is_fit.then_some(()).ok_or_else(|| Error::file(path, "a report's name must end in .html"))
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        html::write(self, out)
    }

    /// For whoever makes it.
    pub fn warnings(&self) -> &[String] {
        self.figures.first().map_or(&[], |(_, figure)| &figure.warnings)
    }
}
