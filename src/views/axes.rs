//! Titles, ticks and grid lines.

use std::ops::Range;

use emath::{Align, Pos2, Rect, pos2, vec2};

use super::{Label, Outline, Scene, Stage, cut_to_fit};
use crate::model::{Dimension, Unit};
use crate::text::printable;

pub const TITLE_HEIGHT: f32 = 22.0;
pub const TICK_SIZE: f32 = 10.5;

/// Of a whole view. A figure has the room to break it into lines.
pub fn add_title(scene: &mut Scene, stage: &Stage<'_>, title: &str) {
    if stage.is_figure { scene.title = Some(title.into()) } else { add_heading(scene, stage, title) }
}

pub fn add_heading(scene: &mut Scene, stage: &Stage<'_>, title: &str) {
    let text = cut_to_fit(&printable(title), 11.5, scene.size.x - 4.0);
    scene.labels.extend(text.map(|text| Label::new(text, 11.5, stage.theme.weak_text, pos2(2.0, 9.0), Align::Min)));
}

/// At most `count` steps of 1, 2 or 5 times a power of ten, and the step.
pub fn round_marks(range: Range<f64>, count: f64, least_step: f64) -> (Vec<f64>, f64) {
    let rough = ((range.end - range.start) / count.max(1.0)).max(least_step);
    let steps = [1.0, 2.0, 5.0, 10.0].map(|factor| factor * 10f64.powf(rough.log10().floor()));
    let Some(step) = steps.into_iter().find(|&step| step >= rough && step > 0.0) else { return (Vec::new(), 0.0) };
    let multiples = (range.start / step).ceil() as i64..=(range.end / step).floor() as i64;
    (multiples.take(40).map(|multiple| multiple as f64 * step).collect(), step)
}

/// Maps values to a plot's area.
pub struct Axes {
    pub area: Rect,
    pub x: Range<f64>,
    pub y: Range<f64>,
}

impl Axes {
    pub fn point(&self, x: f64, y: f64) -> Pos2 {
        let share = |value: f64, range: &Range<f64>| ((value - range.start) / (range.end - range.start)) as f32;
        self.area.left_bottom() + vec2(share(x, &self.x), -share(y, &self.y)) * self.area.size()
    }

    /// An axis that `counts` has no ticks between whole numbers.
    pub fn draw(
        &self,
        scene: &mut Scene,
        stage: &Stage<'_>,
        [x_axis, y_axis]: [&(String, Unit); 2],
        counts: [bool; 2],
    ) {
        let x_marks = ticks(&self.x, self.area.width() / if counts[0] { 48.0 } else { 64.0 }, &x_axis.1, counts[0]);
        self.draw_with_marks(scene, stage, [x_axis, y_axis], x_marks, counts[1]);
    }

    pub fn draw_with_marks(
        &self,
        scene: &mut Scene,
        stage: &Stage<'_>,
        [x_axis, y_axis]: [&(String, Unit); 2],
        x_marks: Vec<(f64, String)>,
        y_counts: bool,
    ) {
        let (theme, area) = (stage.theme, self.area);
        let label = |text, anchor, align| Label::new(text, TICK_SIZE, theme.weak_text, anchor, align);
        for (value, text) in
            ticks(&self.y, (area.height() / 34.0).max(3.0_f32.min(area.height() / 16.0)), &y_axis.1, y_counts)
        {
            let y = stage.snap(self.point(0.0, value).y);
            scene.fill(Outline::Box(Rect::from_x_y_ranges(area.x_range(), y..=y + stage.pixel)), theme.border);
            scene.labels.push(label(text, pos2(area.left() - 6.0, y), Align::Max));
        }
        for (value, text) in x_marks {
            scene.labels.push(label(text, pos2(self.point(value, 0.0).x, area.bottom() + 10.0), Align::Center));
        }
        scene.labels.push(label(
            printable(without_unit(&x_axis.0)).into(),
            area.center_bottom() + vec2(0.0, 24.0),
            Align::Center,
        ));
        if let Some(text) = cut_to_fit(&printable(without_unit(&y_axis.0)), TICK_SIZE, area.height()) {
            let placement = super::Placement::Straight {
                anchor: pos2(8.0, area.center().y),
                align: Align::Center,
                angle: -std::f32::consts::FRAC_PI_2,
            };
            scene.labels.push(Label { placement, ..label(text, Pos2::ZERO, Align::Center) });
        }
    }
}

/// Three digits cannot tell close ticks apart, so only those stay that they spell exactly.
pub fn ticks(range: &Range<f64>, count: f32, unit: &Unit, is_counting: bool) -> Vec<(f64, String)> {
    let largest = range.start.abs().max(range.end.abs());
    let finest = if is_counting {
        1.0
    } else {
        10f64.powf(
            largest.log10().floor()
                - if (1e3..1e6).contains(&largest) && unit.dimension() == Dimension::Time { 3.0 } else { 2.0 },
        )
    };
    let (marks, _) = round_marks(range.clone(), count.into(), finest);
    let spell = |value: f64| {
        if is_counting && value >= 0.0 {
            crate::text::grouped(value as u64)
        } else {
            without_zeros(&unit.format(value))
        }
    };
    if marks.is_empty() {
        vec![((range.start + range.end) / 2.0, spell((range.start + range.end) / 2.0))]
    } else {
        marks.into_iter().map(|value| (value, spell(value))).collect()
    }
}

/// `1.50 s` as `1.5 s`.
fn without_zeros(text: &str) -> String {
    let (number, unit) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit() && !"-.,".contains(c)).unwrap_or(text.len()));
    let number = if number.contains('.') { number.trim_end_matches('0').trim_end_matches('.') } else { number };
    format!("{number}{unit}")
}

/// HPCToolkit names a metric `CPUTIME (usec)`, but the ticks have units of their own.
fn without_unit(name: &str) -> &str {
    let is_unit = |unit: &str| matches!(Unit::new(unit).dimension(), Dimension::Time | Dimension::Bytes);
    name.strip_suffix(')').and_then(|it| it.rsplit_once(" (")).filter(|(_, unit)| is_unit(unit)).map_or(name, |it| it.0)
}
