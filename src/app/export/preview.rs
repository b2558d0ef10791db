//! What will be written, made by the code that writes it.

use eframe::egui::{
    Align, Color32, ColorImage, Frame, Image, Label, Layout, Rect, RichText, ScrollArea, Sense, TextureHandle,
    TextureOptions, Ui, Vec2, vec2,
};

use super::order::{Order, Product, image};
use crate::app::session::Session;
use crate::app::style;
use crate::app::task::Task;
use crate::app::widgets::{remark, segmented};
use crate::error::Result;
use crate::text::{clipped, printable};
use crate::views::mix;

/// What a desktop's scale factor is made to give.
const POINTS_PER_INCH: f32 = 96.0;
const MARGIN: f32 = 16.0;
const MOST_LINES: usize = 200;

#[derive(Clone, Copy, Default, PartialEq)]
enum Zoom {
    #[default]
    True,
    Double,
    Fit,
}

enum Content<I> {
    Page { image: I, size: Vec2, paper: Color32, facts: String, warnings: Vec<String> },
    Text(String),
}

#[derive(Default)]
pub struct Preview {
    zoom: Zoom,
    asked: Option<(Order, Zoom, Vec2)>,
    task: Option<Task<Content<ColorImage>>>,
    /// Stays on show until the next is ready.
    shown: Option<Result<Content<TextureHandle>>>,
}

impl Preview {
    pub fn is_busy(&self) -> bool {
        self.task.is_some()
    }

    pub fn show(&mut self, ui: &mut Ui, session: &Session, order: &Order, height: f32) {
        let theme = style::theme(ui);
        let about = match order.product {
            Product::Report => Some(
                "One HTML file that opens in any browser, with no network: a summary, the findings, a call tree to \
                 zoom into, figures with tooltips, and tables. It follows the metric, the ranks and the filters on show.",
            ),
            Product::Tree(_) => Some("The tree on show, with its filters, for another tool to read."),
            _ => None,
        };
        if let Some(about) = about {
            (self.task, self.asked, self.shown) = (None, None, None);
            return drop(ui.add(Label::new(about).wrap()));
        }
        let room = vec2(ui.available_width(), height - 30.0);
        self.refresh(ui, session, order, (room - Vec2::splat(2.0 * MARGIN)).floor());
        Frame::new().fill(mix(theme.panel, theme.text, 0.12)).corner_radius(4).show(ui, |ui| {
            let area = ScrollArea::both().id_salt("preview").auto_shrink(false).max_height(room.y).max_width(room.x);
            area.show(ui, |ui| self.show_content(ui, room));
        });
        let Some(Ok(Content::Page { facts, warnings, .. })) = &self.shown else { return };
        ui.with_layout(Layout::right_to_left(Align::Min), |ui| {
            let label = |zoom| ["True size", "Twice", "Fit"][zoom as usize];
            self.zoom = segmented(ui, &[Zoom::True, Zoom::Double, Zoom::Fit], self.zoom, label).unwrap_or(self.zoom);
            ui.with_layout(Layout::left_to_right(Align::Min), |ui| {
                ui.weak(facts);
                ui.add(Label::new(RichText::new(printable(&warnings.join("; "))).color(theme.warning)).truncate());
            });
        });
    }

    fn show_content(&self, ui: &mut Ui, room: Vec2) {
        let inset = Frame::new().inner_margin(MARGIN);
        match &self.shown {
            Some(Ok(Content::Page { image, size, paper, .. })) => {
                let (area, response) =
                    ui.allocate_exact_size((*size + Vec2::splat(2.0 * MARGIN)).max(room), Sense::hover());
                response.accessible_name("Preview");
                let corner = ((area.center() - *size / 2.0) * ui.pixels_per_point()).round() / ui.pixels_per_point();
                ui.painter().rect_filled(Rect::from_min_size(corner, *size).expand(MARGIN / 2.0), 2.0, *paper);
                Image::new(image).paint_at(ui, Rect::from_min_size(corner, *size));
            }
            Some(Ok(Content::Text(text))) => {
                inset.show(ui, |ui| ui.add(Label::new(RichText::new(text).monospace().size(11.0)).extend()));
            }
            Some(Err(error)) => {
                inset.show(ui, |ui| {
                    ui.set_max_width(room.x - 2.0 * MARGIN);
                    remark(ui, &error.sentence(), style::theme(ui).error);
                });
            }
            None => drop(inset.show(ui, |ui| ui.weak("Drawing…"))),
        }
    }

    fn refresh(&mut self, ui: &Ui, session: &Session, order: &Order, room: Vec2) {
        let asked = (order.clone(), self.zoom, if self.zoom == Zoom::Fit { room } else { Vec2::ZERO });
        if let Some(outcome) = self.task.as_ref().and_then(Task::poll) {
            let uploaded = |content| match content {
                Content::Page { image, size, paper, facts, warnings } => {
                    let image = ui.ctx().load_texture("preview", image, TextureOptions::LINEAR);
                    Content::Page { image, size, paper, facts, warnings }
                }
                Content::Text(text) => Content::Text(text),
            };
            (self.task, self.shown) = (None, Some(outcome.map(uploaded)));
        }
        // One at a time, so that a drag shows its steps.
        if self.task.is_some() || self.asked.as_ref() == Some(&asked) {
            return;
        }
        let ((order, zoom, _), evaluator) = (self.asked.insert(asked).clone(), session.evaluator());
        let (density, most_pixels) = (ui.pixels_per_point(), ui.input(|input| input.max_texture_side) as f32 - 1.0);
        self.task = Some(Task::spawn(ui.ctx(), move |progress| {
            if order.product != Product::Figure {
                let text = order.text(&evaluator, progress)?;
                let lines: Vec<_> = text.lines().take(MOST_LINES).map(|line| clipped(line, 400)).collect();
                return Ok(Content::Text(lines.join("\n")));
            }
            let figure = order.figure(&evaluator, progress)?;
            let (inches, mut warnings) = (figure.inches(), figure.warnings.clone());
            let points = [POINTS_PER_INCH, 2.0 * POINTS_PER_INCH, (room / inches).min_elem()][zoom as usize];
            let dpi = (points * density).min(most_pixels / inches.max_elem());
            let image = image(&figure, dpi, &mut warnings)?;
            let size = vec2(image.size[0] as f32, image.size[1] as f32) * points / dpi;
            let (scale, unit) = if figure.paper.is_print() { (25.4, "mm") } else { (POINTS_PER_INCH, "pixels") };
            let paper = figure.paper.theme.canvas;
            let facts = format!("{:.0} × {:.0} {unit}", inches.x * scale, inches.y * scale);
            Ok(Content::Page { image, size, paper, facts, warnings })
        }));
    }
}
