//! Geometry in the words of SVG.

use std::fmt::{self, Display, Write};

use ecolor::Color32;
use emath::Pos2;

use crate::views::{Outline, Ribbon, Sector};

/// Leaves the element open for more attributes, and gives its name.
pub fn start_element(out: &mut String, outline: Outline) -> Result<&'static str, fmt::Error> {
    Ok(match outline {
        Outline::Box(rect) | Outline::Pill(rect) => {
            let [x, y, width, height] = [rect.left(), rect.top(), rect.width(), rect.height()].map(Number);
            write!(out, r#"<rect x="{x}" y="{y}" width="{width}" height="{height}""#)?;
            if let Outline::Pill(_) = outline {
                write!(out, r#" rx="{}""#, Number(rect.height() / 2.0))?;
            }
            "rect"
        }
        Outline::Ribbon(Ribbon { start, end, height }) => {
            let (third, down) = (emath::vec2((end.x - start.x) / 3.0, 0.0), emath::vec2(0.0, height));
            let upper = [start, start + third, end - third, end];
            let ([a, b, c, d], [e, f, g, h]) = (upper.map(Point), upper.map(|point| Point(point + down)));
            write!(out, r#"<path d="M{a}C{b} {c} {d}L{h}C{g} {f} {e}Z""#)?;
            "path"
        }
        Outline::Sector(sector) => {
            let (outer, inner) = (Arc::new(&sector, sector.outer, true), Arc::new(&sector, sector.inner, false));
            let join = if sector.is_full_circle() { "ZM" } else { "L" };
            write!(out, r#"<path d="M{outer}{join}{inner}Z""#)?;
            "path"
        }
    })
}

/// Path data from one end of a sector to the other. It goes in two halves, since SVG cannot draw a whole circle.
pub struct Arc {
    points: [Pos2; 3],
    radius: Number,
    sweep: u8,
}

impl Arc {
    pub fn new(sector: &Sector, radius: f32, is_clockwise: bool) -> Self {
        let mut points =
            [sector.start, (sector.start + sector.end) / 2.0, sector.end].map(|angle| sector.point(radius, angle));
        if !is_clockwise {
            points.reverse();
        }
        Self { points, radius: Number(radius), sweep: is_clockwise.into() }
    }
}

impl Display for Arc {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self { radius, sweep, .. }, [start, middle, end]) = (self, self.points.map(Point));
        write!(out, "{start}A{radius} {radius} 0 0 {sweep} {middle}A{radius} {radius} 0 0 {sweep} {end}")
    }
}

/// To a hundredth of a point.
#[derive(Clone, Copy)]
pub struct Number(pub f32);

impl Display for Number {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.0 * 100.0).round() as i64 {
            hundredths if hundredths % 100 == 0 => write!(out, "{}", hundredths / 100),
            hundredths => write!(out, "{}", hundredths as f64 / 100.0),
        }
    }
}

pub struct Point(pub Pos2);

impl Display for Point {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{},{}", Number(self.0.x), Number(self.0.y))
    }
}

pub struct Hex(pub Color32);

impl Display for Hex {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "#{:02x}{:02x}{:02x}", self.0.r(), self.0.g(), self.0.b())
    }
}
