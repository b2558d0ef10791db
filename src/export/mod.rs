//! Writes figures, tables, reports, trees and runs as files, with no display or GPU.

mod cct;
mod figure;
mod file;
mod otf2;
mod report;
mod strings;
mod tables;
mod trees;
pub(crate) mod unfinished;

pub use cct::{check_cct_name, save_cct};
pub use figure::{FigureFormat, Raster, raster, save_figure};
pub use file::write_atomically;
pub use otf2::save_otf2;
pub use report::Report;
pub use tables::{TableFormat, markdown};
pub use trees::{TreeExport, TreeFormat};

/// In lower case.
fn extension(path: &std::path::Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
