//! How a view becomes a figure. With the view state and the inputs, it makes the same file again.

use std::fmt::{self, Display};
use std::str::FromStr;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::state::choices;
use super::{Colouring, View};

/// What is `None` follows from the width, and from what is drawn.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Recipe {
    /// None at all is an icicle.
    pub panels: Vec<Panel>,
    pub columns: Option<u32>,
    pub width: Option<Length>,
    pub height: Option<Length>,
    /// In points. No label is smaller.
    pub type_size: Option<f32>,
    pub dpi: Option<f32>,
    pub theme: Option<Palette>,
    /// An empty one is left out.
    pub title: Option<String>,
    /// Stands for the line that says what the numbers are.
    pub subtitle: Option<String>,
    /// Levels below the zoom root.
    pub depth: Option<u32>,
    /// The most nodes in a panel that are named from outside.
    pub callouts: Option<u32>,
    /// Whether the findings are drawn on it.
    pub findings: bool,
}

impl Recipe {
    pub fn is_plain(&self) -> bool {
        *self == Self::default()
    }
}

/// What is `None` is as in the view state.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Panel {
    pub view: View,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub side: Option<Side>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metric: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub colour: Option<Colouring>,
    /// A call path or a function's name, as is `select`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub zoom: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub select: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
}

impl Panel {
    pub fn of(view: View) -> Self {
        Self { view, ..Self::default() }
    }

    /// Both sides of a comparison, and then their difference.
    pub fn comparison(view: View) -> Vec<Self> {
        [Some(Side::Before), Some(Side::After), None].map(|side| Self { side, ..Self::of(view) }).into()
    }
}

fn choice<T: ValueEnum>(text: &str) -> Result<T, String> {
    T::from_str(text, true).map_err(|_| {
        let values = T::value_variants().iter().filter_map(T::to_possible_value);
        format!("`{text}` is none of {}", crate::text::listed(values.map(|value| value.get_name().to_owned()), 30))
    })
}

/// `VIEW[,KEY=VALUE]...`. A comma that no key follows is part of the value.
impl FromStr for Panel {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let starts = regex::Regex::new(",([a-z]+)=").expect("it is a valid pattern");
        let mut values = starts.split(text);
        let mut panel = Self::of(choice(values.next().unwrap_or_default())?);
        for (key, value) in starts.captures_iter(text).zip(values) {
            match &key[1] {
                "side" => panel.side = Some(choice(value)?),
                "colour" | "color" => panel.colour = Some(choice(value)?),
                "run" => panel.run = Some(value.into()),
                "metric" => panel.metric = Some(value.into()),
                "zoom" => panel.zoom = Some(value.into()),
                "select" => panel.select = Some(value.into()),
                "title" => panel.title = Some(value.into()),
                key => return Err(format!("`{key}` is none of side, run, metric, colour, zoom, select, title")),
            }
        }
        Ok(panel)
    }
}

choices! {
    Side {
        #[default]
        Before => "Before",
        After => "After",
    }
}

choices! {
    Palette {
        /// Colour on white, with black text
        #[default]
        Print => "Print",
        /// Greys and hatching
        #[value(aliases = ["gray", "greyscale", "grayscale"])]
        Grey => "Grey",
        Light => "Light",
        Dark => "Dark",
    }
}

choices! {
    Preset {
        /// A column of IEEEtran, 88.5 mm
        #[default]
        Ieee => "IEEE column",
        /// Both of its columns, 181.3 mm
        IeeeWide => "IEEE, both columns",
        /// A column of acmart's sigconf, 84.7 mm
        Acm => "ACM column",
        /// Both of its columns, 177.9 mm
        AcmWide => "ACM, both columns",
        /// The text width of LNCS, 122 mm
        Lncs => "LNCS",
        /// A 16:9 slide under its title, with 14 pt type
        Slide => "Slide",
    }
}

impl Preset {
    /// Widths are rounded down, so that TeX finds no overfull box.
    pub fn apply(self, recipe: &mut Recipe) {
        let (width, height, type_size) = match self {
            Self::Ieee => (88.5, None, 7.0),
            Self::IeeeWide => (181.3, None, 7.0),
            Self::Acm => (84.7, None, 7.0),
            Self::AcmWide => (177.9, None, 7.0),
            Self::Lncs => (122.0, None, 7.0),
            Self::Slide => (310.0, Some(145.0), 14.0),
        };
        (recipe.width, recipe.height) = (Some(Length::millimetres(width)), height.map(Length::millimetres));
        recipe.type_size = Some(type_size);
    }
}

/// Each with how many of it make an inch.
const UNITS: [(&str, f32); 5] = [("px", 96.0), ("mm", 25.4), ("cm", 2.54), ("in", 1.0), ("pt", 72.0)];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Length {
    value: f32,
    /// In [`UNITS`].
    unit: usize,
}

impl Length {
    pub const fn pixels(value: f32) -> Self {
        Self { value, unit: 0 }
    }

    pub const fn millimetres(value: f32) -> Self {
        Self { value, unit: 1 }
    }

    pub fn inches(self) -> f32 {
        self.value / UNITS[self.unit].1
    }

    pub fn is_physical(self) -> bool {
        self.unit != 0
    }

    /// To a tenth of its unit.
    pub fn rounded(self) -> Self {
        Self { value: (self.value * 10.0).round() / 10.0, ..self }
    }

    /// In the same unit.
    pub fn times(self, factor: f32) -> Self {
        Self { value: (self.value * factor * 1e3).round() / 1e3, ..self }
    }
}

impl FromStr for Length {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        let unit = UNITS.iter().position(|(unit, _)| text.ends_with(unit));
        let number = unit.map_or(text, |_| &text[..text.len() - 2]).trim().parse().ok();
        let length = number.map(|value| Self { value, unit: unit.unwrap_or(0) });
        length
            .filter(|length| (48.0..=20_000.0).contains(&(length.inches() * 96.0)))
            .ok_or("expected 48 to 20000 pixels, or 13 mm to 5 m in mm, cm, in or pt")
    }
}

impl Display for Length {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}{}", self.value, UNITS[self.unit].0)
    }
}

impl TryFrom<String> for Length {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Length> for String {
    fn from(length: Length) -> Self {
        length.to_string()
    }
}
