//! A figure as SVG, with real text in named groups, and a tooltip on each node.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::f32::consts::PI;
use std::fmt::{self, Write};

use emath::Align;

use super::font_faces;
use super::shapes::{Arc, Hex, Number, Point, start_element};
use crate::text::{clipped, printable};
use crate::views::figure::{Figure, Part};
use crate::views::{Label, Line, Mark, Placement, Sector, Texture, Theme};

/// From the middle line of a text down to its baseline, in units of the type size.
const BASELINE: f32 = 0.36;
const MAX_TOOLTIP: usize = 500;

#[derive(Clone, Copy, PartialEq)]
pub enum Use<'a> {
    /// It brings its own font.
    File,
    /// Inside a web page, where its ids start with this.
    Page(&'a str),
    /// Only to be drawn.
    Drawing,
}

struct Writer<'a> {
    out: String,
    usage: Use<'a>,
    prefix: &'a str,
    theme: &'a Theme,
    arcs: usize,
    /// Each with whether it is light on dark.
    textures: BTreeSet<(Texture, bool)>,
}

pub fn svg(figure: &Figure, usage: Use<'_>) -> String {
    let prefix = if let Use::Page(prefix) = usage { prefix } else { "" };
    let (out, theme) = (String::with_capacity(1 << 16), figure.paper.theme);
    let mut writer = Writer { out, usage, prefix, theme, arcs: 0, textures: BTreeSet::new() };
    writer.document(figure).expect("a string takes any text");
    writer.out
}

fn escaped(text: &str) -> Cow<'_, str> {
    quick_xml::escape::partial_escape(printable(text))
}

impl Writer<'_> {
    fn document(&mut self, figure: &Figure) -> fmt::Result {
        let (out, prefix, stated) = (&mut self.out, self.prefix, figure.paper.stated_width);
        let (width, height) = (Number(figure.size.x), Number(figure.size.y));
        if self.usage == Use::File {
            writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
        }
        write!(out, r#"<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" "#)?;
        write!(out, r#"width="{stated}" height="{}" "#, stated.times(figure.size.y / figure.size.x))?;
        // The fonts after ours are narrower, so that labels keep to their boxes.
        write!(out, r#"viewBox="0 0 {width} {height}" font-family="Inter, Helvetica, Arial, sans-serif" "#)?;
        writeln!(out, r#"text-rendering="geometricPrecision" style="font-variant-ligatures:none">"#)?;
        if self.usage == Use::File {
            let faces = [false, true].map(|is_bold| {
                let labels = figure.parts.iter().flat_map(|part| &part.scene.labels);
                font_faces(labels.filter(|it| it.is_bold == is_bold).flat_map(|it| it.text.chars()), is_bold)
            });
            writeln!(out, "<desc>{}</desc>\n<style>{}</style>", escaped(&figure.description), faces.concat())?;
        }
        let canvas = Hex(self.theme.canvas);
        writeln!(out, r#"<rect id="{prefix}background" width="{width}" height="{height}" fill="{canvas}"/>"#)?;
        figure.parts.iter().try_for_each(|part| self.part(part))?;
        self.patterns()?;
        writeln!(self.out, "</svg>")
    }

    fn part(&mut self, Part { name, scene, tooltips }: &Part) -> fmt::Result {
        if scene.labels.is_empty() && scene.marks.is_empty() {
            return Ok(());
        }
        writeln!(self.out, r#"<g id="{}{name}">"#, self.prefix)?;
        let unfilled = r#"fill="none" stroke-linejoin="round""#;
        self.group([name, "lines", unfilled], &scene.lines, Self::line)?;
        let marks: Vec<_> = scene.marks.iter().zip(tooltips).collect();
        self.group([name, "shapes", r#"fill-rule="evenodd""#], &marks, |out, (mark, tooltip)| out.mark(mark, tooltip))?;
        self.group([name, "annotations", unfilled], &scene.strokes, Self::line)?;
        self.group([name, "labels", r#"pointer-events="none" xml:space="preserve""#], &scene.labels, Self::label)?;
        writeln!(self.out, "</g>")
    }

    fn group<T>(
        &mut self,
        [part, name, style]: [&str; 3],
        items: &[T],
        write: impl Fn(&mut Self, &T) -> fmt::Result,
    ) -> fmt::Result {
        if items.is_empty() {
            return Ok(());
        }
        writeln!(self.out, r#"<g id="{}{part}-{name}" {style}>"#, self.prefix)?;
        items.iter().try_for_each(|item| write(self, item))?;
        writeln!(self.out, "</g>")
    }

    fn line(&mut self, line: &Line) -> fmt::Result {
        let (out, colour) = (&mut self.out, Hex(self.theme.printed(line.colour).0));
        write!(out, r#"<polyline stroke="{colour}" stroke-width="{}" points=""#, Number(line.width))?;
        line.points.iter().try_for_each(|&point| write!(out, "{} ", Point(point)))?;
        writeln!(out, r#""/>"#)
    }

    fn mark(&mut self, mark: &Mark, tooltip: &Option<(String, String)>) -> fmt::Result {
        let (out, (fill, texture)) = (&mut self.out, self.theme.printed(mark.fill));
        let tag = start_element(out, mark.outline)?;
        write!(out, r#" fill="{}""#, Hex(fill))?;
        match tooltip.as_ref().filter(|_| self.usage != Use::Drawing) {
            Some((name, numbers)) => {
                writeln!(out, "><title>{}\n{}</title></{tag}>", escaped(&clipped(name, MAX_TOOLTIP)), escaped(numbers))?
            }
            None => writeln!(out, "/>")?,
        }
        let Some(texture) = texture else { return Ok(()) };
        let is_light = self.theme.ink_on(fill) == self.theme.canvas;
        self.textures.insert((texture, is_light));
        start_element(out, mark.outline)?;
        writeln!(out, r#" fill="url(#{})" pointer-events="none"/>"#, pattern_id(self.prefix, texture, is_light))
    }

    fn patterns(&mut self) -> fmt::Result {
        for &(texture, is_light) in &self.textures {
            let (id, ink) = (pattern_id(self.prefix, texture, is_light), if is_light { "#a8a8a8" } else { "#787878" });
            let shape = match texture {
                Texture::Rising => "M-1,6L6,-1M-1,1L1,-1M4,6L6,4",
                Texture::Falling => "M-1,-1L6,6M4,-1L6,1M-1,4L1,6",
                Texture::Dotted => "M0.75,1.25h1M3.25,3.75h1",
            };
            let width = if texture == Texture::Dotted { 1.0 } else { 0.5 };
            write!(self.out, r#"<defs><pattern id="{id}" width="5" height="5" patternUnits="userSpaceOnUse">"#)?;
            writeln!(
                self.out,
                r#"<path d="{shape}" fill="none" stroke="{ink}" stroke-width="{width}"/></pattern></defs>"#
            )?;
        }
        Ok(())
    }

    fn label(&mut self, label: &Label) -> fmt::Result {
        let (out, colour) = (&mut self.out, self.theme.printed(label.colour).0);
        let (text, shift) = (escaped(&label.text), label.size * BASELINE);
        let weight = if label.is_bold { r#" font-weight="600""# } else { "" };
        let style = format!(r#"font-size="{}" fill="{}"{weight}"#, Number(label.size), Hex(colour));
        match label.placement {
            Placement::Straight { anchor, align, angle } => {
                write!(out, r#"<text x="{}" y="{}" {style}"#, Number(anchor.x), Number(anchor.y + shift))?;
                match align {
                    Align::Min => {}
                    Align::Center => out.push_str(r#" text-anchor="middle""#),
                    Align::Max => out.push_str(r#" text-anchor="end""#),
                }
                if angle != 0.0 {
                    write!(out, r#" transform="rotate({} {})""#, Number(angle.to_degrees()), Point(anchor))?;
                }
                writeln!(out, ">{text}</text>")
            }
            Placement::Curved { centre, radius, angle } => {
                let is_clockwise = !Placement::runs_anticlockwise(angle);
                let around =
                    Sector { centre, inner: 0.0, outer: radius, start: angle - 0.75 * PI, end: angle + 0.75 * PI };
                let baseline =
                    Arc::new(&around, if is_clockwise { radius - shift } else { radius + shift }, is_clockwise);
                self.arcs += 1;
                let id = format!("{}arc{}", self.prefix, self.arcs);
                write!(out, r#"<defs><path id="{id}" d="M{baseline}"/></defs><text {style} text-anchor="middle">"#)?;
                writeln!(out, r##"<textPath xlink:href="#{id}" startOffset="50%">{text}</textPath></text>"##)
            }
        }
    }
}

fn pattern_id(prefix: &str, texture: Texture, is_light: bool) -> String {
    format!("{prefix}{texture:?}{}", if is_light { "-light" } else { "" }).to_lowercase()
}
