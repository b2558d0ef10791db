//! A figure as SVG, and from that as PDF or PNG, so that all three are alike.

mod fonts;
mod pdf;
mod png;
mod shapes;
mod svg;

use std::path::Path;

pub(super) use fonts::font_faces;
pub use png::{Raster, raster};
pub(super) use shapes::Hex;
pub(super) use svg::{Use, svg};

use crate::error::{Error, InFile, Result};
use crate::views::figure::Figure;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FigureFormat {
    Pdf,
    Svg,
    Png,
}

impl FigureFormat {
    pub fn of_path(path: &Path) -> Result<Self> {
        match super::extension(path).as_str() {
            "pdf" => Ok(Self::Pdf),
            "svg" => Ok(Self::Svg),
            "png" => Ok(Self::Png),
            _ => Err(Error::file(path, "a figure's name must end in .pdf, .svg or .png")),
        }
    }

    /// Also gives what the user should know about the result.
    pub fn encode(self, figure: &Figure) -> Result<(Vec<u8>, Vec<String>), String> {
        let mut warnings = figure.warnings.clone();
        let bytes = match self {
            Self::Svg => svg(figure, Use::File).into_bytes(),
            Self::Pdf => pdf::pdf(figure, &fonts::typeset(figure, &mut warnings)?)?,
            Self::Png => png::png(figure, &mut warnings)?,
        };
        Ok((bytes, warnings))
    }
}

/// Gives warnings.
pub fn save_figure(figure: &Figure, path: &Path) -> Result<Vec<String>> {
    let (bytes, warnings) = FigureFormat::of_path(path)?.encode(figure).in_file(path)?;
    super::write_atomically(path, |file| file.write_all(&bytes)).map(|()| warnings)
}
