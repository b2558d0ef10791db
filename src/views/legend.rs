//! Says what the colours mean, in entries that wrap like words.

use ecolor::Color32;
use emath::{Align, Rect, pos2};

use super::font::cut_to_fit;
use super::prose::Prose;
use super::stage::IMBALANCE_STEPS;
use super::{Label, Outline, Scene, Stage, Theme, text_width};
use crate::query::Shading;
use crate::text::{percent, printable};

const TYPE_SIZE: f32 = 11.0;
const ROW: f32 = 18.0;
const SWATCH: f32 = 10.0;
const GAP: f32 = 5.0;
const ENTRY_GAP: f32 = 14.0;

/// The legend of the colouring that all views share. It lists the categories whose colour `is_used`.
pub fn layout(stage: &Stage<'_>, width: f32, is_used: &dyn Fn(Color32) -> bool) -> Scene {
    let (picture, theme) = (stage.picture, stage.theme);
    let mut legend = Legend::new(theme, width);
    match &*picture.shading {
        Shading::Modules { categories, .. } | Shading::Classes { categories, .. } => {
            for category in categories {
                // Shares are of the whole run, which a zoomed figure does not show.
                let is_part = stage.is_figure && stage.zoom != picture.tree().top();
                let share = if category.share.is_nan() || is_part { String::new() } else { percent(category.share) };
                // A page has no room for what the eye will not find.
                if is_used(theme.hue(category.hue))
                    && !(stage.is_figure && category.hue.is_none() && category.share == 0.0)
                {
                    legend.add_swatch(
                        stage.unmatched(theme.hue(category.hue)),
                        picture.measure.choice.renamed(&category.label),
                        &share,
                    );
                }
            }
        }
        Shading::SelfCost { highest } => legend.add_cost_ramp("self", *highest, |value| picture.sizes.format(value)),
        Shading::Value { highest } => legend.add_cost_ramp("total", *highest, |value| picture.measure.format(value)),
        Shading::Span { lowest, highest } => {
            legend.add_span_ramp(&picture.measure.series.metric.name, *lowest..*highest, |value| {
                let bound = if value <= *lowest {
                    "≤"
                } else if value >= *highest {
                    "≥"
                } else {
                    ""
                };
                format!("{bound}{}", picture.measure.format(value))
            })
        }
        Shading::Change(change) => {
            let ticks = [-1.0, -0.25, 0.0, 0.25, 1.0].map(|part| change.format(part * change.highest));
            legend.add_ramp(&change.heading(), ticks, |theme, level| theme.change(2.0 * level - 1.0));
            if picture.sides.is_none() && picture.change.is_some() {
                legend.add_note("Width", "the larger of before and after");
                legend.add_note("Underline", "gains and losses within");
            }
            if change.is_significant(crate::model::NodeId::ROOT).is_some() {
                legend.add_swatch(theme.change(0.0), "within the noise", "");
            }
        }
        Shading::Rest(_) => legend.add_ratio_ramp("these ranks ÷ the others"),
        Shading::Loss(Ok(losses)) => {
            legend.add_cost_ramp("total loss", losses.highest, percent);
            legend.add_note("as a share of the largest run:", &losses.description);
        }
        Shading::Loss(Err(reason)) => legend.add_note("no scaling loss", &reason.to_string()),
        Shading::Index(index, Ok((_, highest))) => {
            legend.add_cost_ramp(&index.colouring().label().to_lowercase(), *highest, percent)
        }
        Shading::Index(_, Err(reason)) => legend.add_note("no index", &reason.to_string()),
        Shading::Imbalance => {
            let over = picture.measure.series.over.label();
            legend.add_imbalance_ramp(&format!("slowest {over} ÷ mean"));
            if stage.shows_skylines() {
                legend.add_skyline(&format!("cost on each {over}, first to last"));
            }
        }
    }
    if let Some(matches) = picture.matches.as_ref() {
        legend.add_swatch(theme.found, &matches.describe(), "");
    }
    legend.finish()
}

pub(super) struct Legend<'a> {
    theme: &'a Theme,
    prose: Prose,
}

impl<'a> Legend<'a> {
    pub fn new(theme: &'a Theme, width: f32) -> Self {
        Self { theme, prose: Prose::new(width, TYPE_SIZE, ROW) }
    }

    pub fn finish(self) -> Scene {
        self.prose.scene
    }

    /// Starts a new row unless an entry with these texts and this much else still fits.
    fn make_room(&mut self, texts: &[&str], other_width: f32) {
        let width = texts.iter().map(|text| text_width(text, TYPE_SIZE) + GAP).sum::<f32>() + other_width;
        self.prose.make_room(ENTRY_GAP - GAP, width);
    }

    fn write(&mut self, text: &str, colour: Color32) {
        self.prose.write(text, colour, false);
        self.prose.cursor.x += if text.is_empty() { 0.0 } else { GAP };
    }

    /// `share` of a swatch's height.
    fn paint(&mut self, width: f32, share: f32, fill: Color32) {
        let (left, bottom) = (self.prose.cursor.x.round(), self.prose.cursor.y + SWATCH / 2.0);
        let rect = Rect::from_x_y_ranges(left..=left + width, (bottom - SWATCH * share).round()..=bottom);
        self.prose.scene.fill(Outline::Box(rect), fill);
        self.prose.cursor.x = left + width;
    }

    pub fn add_swatch(&mut self, fill: Color32, label: &str, value: &str) {
        let label = cut_to_fit(&printable(label), TYPE_SIZE, 200.0).unwrap_or_default();
        self.make_room(&[&label, value], SWATCH);
        self.paint(SWATCH, 1.0, fill);
        self.prose.cursor.x += GAP;
        self.write(&label, self.theme.text);
        self.write(value, self.theme.weak_text);
    }

    /// A swatch with a line along its foot.
    pub fn add_underlined(&mut self, fill: Color32, line: Color32, label: &str) {
        self.make_room(&[label], 1.6 * SWATCH);
        self.paint(1.6 * SWATCH, 1.0, fill);
        self.prose.cursor.x -= 1.6 * SWATCH;
        self.paint(1.6 * SWATCH, 0.2, line);
        self.prose.cursor.x += GAP;
        self.write(label, self.theme.text);
    }

    pub fn add_note(&mut self, title: &str, text: &str) {
        self.make_room(&[title, text], 0.0);
        self.write(title, self.theme.text);
        self.write(text, self.theme.weak_text);
    }

    pub fn add_cost_ramp(&mut self, title: &str, highest: f64, format: impl Fn(f64) -> String) {
        self.add_ramp(title, [0.0, 0.25, 0.5, 0.75, 1.0].map(|level| format(level * level * highest)), Theme::heat);
    }

    pub fn add_span_ramp(&mut self, title: &str, span: std::ops::Range<f64>, format: impl Fn(f64) -> String) {
        self.add_ramp(
            title,
            [0.0, 0.25, 0.5, 0.75, 1.0].map(|level| format(emath::lerp(span.start..=span.end, level))),
            Theme::heat,
        );
    }

    pub fn add_ratio_ramp(&mut self, title: &str) {
        self.add_ramp(title, ["≤0.5×", "0.84×", "1×", "1.19×", "≥2×"].map(Into::into), |theme, level| {
            theme.change(2.0 * level - 1.0)
        });
    }

    pub fn add_imbalance_ramp(&mut self, title: &str) {
        let mut ticks = IMBALANCE_STEPS.map(|ratio| format!("{ratio}×"));
        ticks[ticks.len() - 1].insert(0, '≥');
        self.add_ramp(title, ticks, Theme::heat);
    }

    /// A bar of colours, with each tick written on its own colour.
    fn add_ramp(&mut self, title: &str, ticks: [String; 5], colour: fn(&Theme, f64) -> Color32) {
        let widest = ticks.iter().map(|tick| text_width(tick, TYPE_SIZE)).fold(0.0, f32::max);
        let (step, room) = ((widest / 2.0).ceil() * 2.0 + 12.0, self.prose.scene.size.x - 2.0);
        let ticks: Vec<String> = ticks.into_iter().step_by(if 5.0 * step <= room { 1 } else { 2 }).collect();
        let length = (step * ticks.len() as f32).min(room).floor();
        let step = length / ticks.len() as f32;
        self.make_room(&[title], length);
        self.write(title, self.theme.text);
        self.prose.make_room(0.0, length + 2.0);
        let (left, middle) = (self.prose.cursor.x.round(), self.prose.cursor.y);
        let level = |x: f32| f64::from((x - step / 2.0) / (length - step));
        for x in (0..length as u32).step_by(2).map(|x| x as f32) {
            let slice =
                Rect::from_x_y_ranges(left + x..=(left + x + 3.0).min(left + length), middle - 7.0..=middle + 7.0);
            self.prose.scene.fill(Outline::Box(slice), colour(self.theme, level(x + 1.0)));
        }
        for (tick, position) in ticks.into_iter().zip(0u8..) {
            let x = step * (f32::from(position) + 0.5);
            let ink = self.theme.ink_on(colour(self.theme, level(x)));
            self.prose.scene.labels.push(Label::new(tick, TYPE_SIZE, ink, pos2(left + x, middle), Align::Center));
        }
        self.prose.cursor.x = left + length + GAP;
    }

    fn add_skyline(&mut self, label: &str) {
        self.make_room(&[label], 24.0);
        for share in [0.4, 0.5, 1.0, 0.7, 0.4, 0.3] {
            self.paint(3.0, share, self.theme.weak_text);
            self.prose.cursor.x += 1.0;
        }
        self.prose.cursor.x += GAP;
        self.write(label, self.theme.text);
    }
}
