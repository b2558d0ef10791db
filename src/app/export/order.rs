//! What the export sheet asks a worker to make.

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use eframe::egui::ColorImage;

use crate::diagnose::Diagnosis;
use crate::error::{Error, Result};
use crate::export::{FigureFormat, Report, TableFormat, TreeExport, TreeFormat, raster, save_figure, write_atomically};
use crate::progress::Progress;
use crate::query::recipe::Recipe;
use crate::query::tables::Topic;
use crate::query::{Evaluator, ViewState};
use crate::views::figure::Figure;

/// A format is `None` while the file's name says none.
#[derive(Clone, Copy, PartialEq)]
pub enum Product {
    Figure,
    /// With its number of rows.
    Table(Topic, usize, Option<TableFormat>),
    Report,
    Tree(Option<TreeFormat>),
}

#[derive(Clone, PartialEq)]
pub struct Order {
    pub product: Product,
    pub state: ViewState,
    pub recipe: Recipe,
    /// `None` while the window has none.
    pub diagnosis: Option<Arc<Diagnosis>>,
}

pub enum Clipping {
    Image(ColorImage),
    Text(String),
}

fn locked(evaluator: &Mutex<Evaluator>) -> MutexGuard<'_, Evaluator> {
    evaluator.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn image(figure: &Figure, dpi: f32, warnings: &mut Vec<String>) -> Result<ColorImage> {
    let raster = raster(figure, dpi, warnings).map_err(Error::Request)?;
    Ok(ColorImage::from_rgba_premultiplied(raster.size, &raster.rgba))
}

impl Order {
    pub fn figure(&self, evaluator: &Mutex<Evaluator>, progress: &Progress) -> Result<Figure> {
        let mut evaluator = locked(evaluator);
        progress.check()?;
        match &self.diagnosis {
            Some(known) => Figure::with_findings(&mut evaluator, &self.state, &self.recipe, Some(known), progress),
            None => Figure::new(&mut evaluator, &self.state, &self.recipe, progress),
        }
    }

    /// Of a table, or else the figure's SVG.
    pub fn text(&self, evaluator: &Mutex<Evaluator>, progress: &Progress) -> Result<String> {
        let mut bytes = Vec::new();
        if let Product::Table(topic, rows, format) = self.product {
            let table = topic.table(&mut locked(evaluator), &self.state, rows, progress)?;
            format.unwrap_or(TableFormat::Csv).write(&table, &mut bytes).expect("memory takes any bytes");
        } else {
            bytes = FigureFormat::Svg.encode(&self.figure(evaluator, progress)?).map_err(Error::Request)?.0;
        }
        Ok(String::from_utf8_lossy(&bytes).into())
    }

    pub fn clipping(&self, is_image: bool, evaluator: &Mutex<Evaluator>, progress: &Progress) -> Result<Clipping> {
        if !is_image {
            return self.text(evaluator, progress).map(Clipping::Text);
        }
        let figure = self.figure(evaluator, progress)?;
        image(&figure, figure.paper.dpi, &mut Vec::new()).map(Clipping::Image)
    }

    /// Gives a line for the status bar.
    pub fn save(&self, path: &Path, evaluator: &Mutex<Evaluator>, progress: &Progress) -> Result<String> {
        let notes = match self.product {
            Product::Figure => save_figure(&self.figure(evaluator, progress)?, path)?,
            Product::Table(..) => {
                let text = self.text(evaluator, progress)?;
                write_atomically(path, |out| out.write_all(text.as_bytes())).map(|()| Vec::new())?
            }
            Product::Report => {
                let report = Report::new(&mut locked(evaluator), &self.state, &self.recipe, progress)?;
                write_atomically(path, |out| report.write(out)).map(|()| report.warnings().to_vec())?
            }
            Product::Tree(format) => {
                let format = format.unwrap_or(TreeFormat::Folded);
                let export = TreeExport::new(format, &mut locked(evaluator), &self.state.data, progress)?;
                write_atomically(path, |out| export.write(out)).map(|()| export.notes)?
            }
        };
        Ok([vec![format!("Saved {}", path.display())], notes].concat().join("; "))
    }
}
