//! One HTML file for a colleague, which needs nothing but a browser and asks nothing of the network.

mod contents;
mod explorer;
mod findings;
mod html;

use std::io::{self, Write};

use crate::error::Result;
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
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        html::write(self, out)
    }

    /// For whoever makes it.
    pub fn warnings(&self) -> &[String] {
        self.figures.first().map_or(&[], |(_, figure)| &figure.warnings)
    }
}
