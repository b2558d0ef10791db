//! A recipe's sizes, in the units of the layout.

use crate::error::{Error, Result};
use crate::query::recipe::{Length, Palette, Recipe};
use crate::views::{LEAST_TYPE, Theme};

/// Of a panel.
pub const LEAST_WIDTH: f32 = 110.0;
const MOST_UNITS: f32 = 20_000.5;
/// Hairlines are a pixel wide, and thinner ones than this vanish in print.
const LEAST_PIXEL: f32 = 0.3;

#[derive(Clone, Copy)]
pub struct Paper {
    /// As it was asked for. A width in pixels is for a screen, and any other for print.
    pub stated_width: Length,
    /// In inches.
    pub unit: f32,
    pub dpi: f32,
    pub theme: &'static Theme,
    pub(super) width: f32,
    pub(super) height: Option<f32>,
    pub(super) margin: f32,
    /// What edges are snapped to: a whole number of a PNG's pixels.
    pub(super) pixel: f32,
}

impl Paper {
    pub fn new(recipe: &Recipe) -> Result<Self> {
        let stated_width = recipe.width.unwrap_or(Length::pixels(1200.0));
        let is_print = stated_width.is_physical();
        let type_size = recipe.type_size.unwrap_or(if is_print { 7.0 } else { LEAST_TYPE * 0.75 });
        let dpi = recipe.dpi.unwrap_or(if is_print { 300.0 } else { 96.0 });
        if !(3.0..=72.0).contains(&type_size) {
            return Err(Error::Request(format!("the type size must be 3 to 72 pt, not {type_size}")));
        } else if !(24.0..=4800.0).contains(&dpi) {
            return Err(Error::Request(format!("the resolution must be 24 to 4800 dpi, not {dpi}")));
        }
        let unit = type_size / 72.0 / LEAST_TYPE;
        let in_units = |length: Length| (length.inches() / unit * 100.0).round() / 100.0;
        let dot = (1e4 / (dpi * unit)).round() / 1e4;
        let paper = Self {
            stated_width,
            unit,
            dpi,
            theme: match recipe.theme.unwrap_or(if is_print { Palette::Print } else { Palette::Light }) {
                Palette::Print => &Theme::PRINT,
                Palette::Grey => &Theme::GREY,
                Palette::Light => &Theme::LIGHT,
                Palette::Dark => &Theme::DARK,
            },
            width: in_units(stated_width),
            height: recipe.height.map(in_units),
            // On a page, the figure's edges line up with those of the text.
            margin: if is_print && recipe.theme != Some(Palette::Dark) { 1.0 } else { 16.0 },
            pixel: (dot * (LEAST_PIXEL / dot).ceil()).min(1.5),
        };
        if paper.width.max(paper.height.unwrap_or(0.0)) > MOST_UNITS {
            let most = MOST_UNITS * unit * 25.4;
            return Err(Error::Request(format!("with {type_size} pt type, no side may be over {most:.0} mm")));
        } else if paper.width - 2.0 * paper.margin < LEAST_WIDTH {
            return Err(paper.too_small("a view"));
        }
        Ok(paper)
    }

    pub fn is_print(&self) -> bool {
        self.stated_width.is_physical()
    }

    /// In points.
    pub fn type_size(&self) -> f32 {
        (self.unit * 72.0 * LEAST_TYPE * 1e3).round() / 1e3
    }

    pub(super) fn too_small(&self, content: &str) -> Error {
        let height =
            self.height.map(|height| format!(" by {}", self.stated_width.times(height / self.width).rounded()));
        Error::Request(format!(
            "{}{} is too small for {content} in {} pt type; make the figure larger or the type smaller",
            self.stated_width,
            height.unwrap_or_default(),
            self.type_size()
        ))
    }
}
