//! One node's cost along a series of runs, beside the call paths that scale worst.

use std::sync::Arc;

use ecolor::Color32;
use emath::{Align, Pos2, Rect, Vec2, pos2, vec2};

use super::axes::{Axes, TICK_SIZE, TITLE_HEIGHT, add_heading, add_title};
use super::legend::Legend;
use super::{Label, Line, Outline, Scene, Stage, Target, cut_to_fit, mix, text_width};
use crate::query::Subject;
use crate::query::scaling::{Curve, Growth, LEAST_POINTS, Law, ScalingChart};
use crate::text::{percent, printable};

const LEFT: f32 = 66.0;
const BOTTOM: f32 = 36.0;
const LIST_LINE: f32 = 13.5;
const TYPE_SIZE: f32 = 11.0;
/// An extrapolation is cut off at this multiple of the highest measurement, so that those stay readable.
const HEADROOM: f64 = 3.0;

pub fn layout(stage: &Stage<'_>, chart: &ScalingChart, size: Vec2) -> Scene {
    let (whole, width) = (Rect::from_min_size(Pos2::ZERO, size), (size.x * 0.34).min(380.0).round());
    let height = TITLE_HEIGHT + list_row(chart) * chart.worst.len().min(2) as f32;
    let (list, plot_size) = match size {
        _ if chart.worst.is_empty() => (None, size),
        _ if size.x >= 720.0 => (Some(whole.with_min_x(size.x - width + 12.0)), size - vec2(width, 0.0)),
        _ if size.y >= height + 300.0 => (Some(whole.with_min_y(size.y - height)), size - vec2(0.0, height + 6.0)),
        _ => (None, size),
    };
    let mut scene = plot(stage, chart, plot_size);
    list.into_iter().for_each(|list| scene.append(worst_paths(stage, chart, list.size()), list.min.to_vec2()));
    scene.size = size.max(scene.size);
    scene
}

fn colour(stage: &Stage<'_>, chart: &ScalingChart, curve: usize) -> Color32 {
    let theme = stage.theme;
    if chart.curves.len() == 1 { theme.accent } else { mix(theme.hue(Some(curve)), theme.text, 0.18) }
}

/// Axes on which the parameter may be logarithmic.
struct Plane {
    axes: Axes,
    is_logarithmic: bool,
    /// The largest measured value of the parameter, and the largest that is drawn.
    ends: [f64; 2],
}

impl Plane {
    fn new(chart: &ScalingChart, area: Rect) -> Self {
        let samples = || chart.curves.iter().flat_map(|curve| &curve.samples);
        let first = samples().map(|sample| sample.at).fold(f64::INFINITY, f64::min);
        let last = samples().map(|sample| sample.at).fold(first, f64::max);
        let models = || chart.curves.iter().filter_map(|curve| curve.model);
        let end = if models().next().is_some() { chart.horizon } else { last };
        let values = || samples().flat_map(|sample| [sample.mean, sample.ideal, sample.ranks.1, sample.repeats.1]);
        let (lowest, highest) = (values().fold(0.0, f64::min), values().fold(0.0, f64::max));
        let top = models().map(|model| model.at(end).min(HEADROOM * highest)).fold(highest, f64::max);
        let y = lowest..if top > lowest { top + 0.08 * (top - lowest) } else { 1.0 };
        let is_logarithmic = first > 0.0 && end >= 8.0 * first;
        let mut plane = Self { axes: Axes { area, x: 0.0..1.0, y }, is_logarithmic, ends: [last, end] };
        let (left, right) = (plane.along(first), plane.along(end));
        plane.axes.x = left - 0.04 * (right - left)..right + 0.03 * (right - left);
        plane
    }

    fn along(&self, p: f64) -> f64 {
        if self.is_logarithmic { p.log2() } else { p }
    }

    fn point(&self, p: f64, value: f64) -> Pos2 {
        self.axes.point(self.along(p), value)
    }

    /// The measured values and the horizon, as far as their labels have room.
    fn marks(&self, chart: &ScalingChart) -> Vec<(f64, String)> {
        let mut all: Vec<f64> = chart.curves.iter().flat_map(|curve| &curve.samples).map(|sample| sample.at).collect();
        all.sort_by(f64::total_cmp);
        // The ends come first.
        all.splice(..0, all.first().copied().into_iter().chain(self.ends).collect::<Vec<_>>());
        let (mut marks, mut taken) = (Vec::new(), Vec::<emath::Rangef>::new());
        for p in all {
            let (text, x) = (p.to_string(), self.point(p, 0.0).x);
            let room = emath::Rangef::point(x).expand(text_width(&text, TICK_SIZE) / 2.0 + 3.0);
            if !taken.iter().any(|other| other.intersects(room)) {
                taken.push(room);
                marks.push((self.along(p), text));
            }
        }
        marks
    }

    /// A function from one value of the parameter to another, in steps of two points, while it stays in the plot.
    fn trace(&self, value: impl Fn(f64) -> f64, from: f64, to: f64) -> Vec<Pos2> {
        let steps = ((self.point(to, 0.0).x - self.point(from, 0.0).x) / 2.0).ceil().max(1.0);
        let point = |step: u32| {
            let along = emath::lerp(self.along(from)..=self.along(to), f64::from(step) / f64::from(steps));
            self.axes.point(along, value(if self.is_logarithmic { along.exp2() } else { along }))
        };
        let is_inside = |point: &Pos2| self.axes.area.expand(0.5).contains(*point);
        (0..=steps as u32).map(point).skip_while(|point| !is_inside(point)).take_while(is_inside).collect()
    }
}

fn add_dashes(scene: &mut Scene, points: &[Pos2], width: f32, colour: Color32, period: f32) {
    let mut start = 0.0;
    for pair in points.windows(2).filter(|pair| pair[0].is_finite() && pair[1].is_finite() && pair[0] != pair[1]) {
        let length = pair[0].distance(pair[1]);
        for dash in (start / period) as u32..=((start + length) / period) as u32 {
            let [from, to] = [0.0, 0.55].map(|part| (((dash as f32 + part) * period - start) / length).clamp(0.0, 1.0));
            let points = vec![pair[0].lerp(pair[1], from), pair[0].lerp(pair[1], to)];
            scene.lines.extend((to > from).then_some(Line { points, width, colour }));
        }
        start += length;
    }
}

fn plot(stage: &Stage<'_>, chart: &ScalingChart, size: Vec2) -> Scene {
    let (theme, mut scene, key) = (stage.theme, Scene::new(size), key(stage, chart, size.x - 4.0));
    if chart.worst.is_empty() || size.x < 470.0 {
        add_title(&mut scene, stage, &chart.title);
    } else {
        add_heading(&mut scene, stage, &chart.title);
    }
    // In a low pane the plot matters more than its key. A figure needs both, and grows if it must.
    let size = if stage.is_figure { size.max(vec2(0.0, key.size.y + 110.0)) } else { size };
    scene.size = size;
    let key_height = if stage.is_figure || size.y - key.size.y >= 150.0 { key.size.y } else { 0.0 };
    let area = Rect::from_min_max(pos2(LEFT, TITLE_HEIGHT + 6.0), pos2(size.x - 14.0, size.y - BOTTOM - key_height));
    if !area.is_positive() {
        return scene;
    }
    let plane = Plane::new(chart, area);
    plane.axes.draw_with_marks(&mut scene, stage, [&chart.x_axis, &chart.y_axis], plane.marks(chart), false);
    // Marks lie over lines, and the grid must lie under the curves.
    for mark in std::mem::take(&mut scene.marks) {
        if let Outline::Box(rect) = mark.outline {
            let points = vec![rect.left_center(), rect.right_center()];
            scene.lines.push(Line { points, width: rect.height(), colour: mark.fill });
        }
    }
    if let [last, end] = plane.ends.map(|p| plane.point(p, 0.0).x)
        && end > last + 24.0
    {
        let x = stage.snap(last + 10.0) + stage.pixel / 2.0;
        add_dashes(&mut scene, &[pos2(x, area.top()), pos2(x, area.bottom())], 1.0, theme.crowd, 4.0);
        let text = cut_to_fit("extrapolated", TICK_SIZE, area.right() - x).unwrap_or_default();
        scene.labels.push(Label::new(text, TICK_SIZE, theme.weak_text, pos2(x + 6.0, area.bottom() - 9.0), Align::Min));
    }
    for (index, curve) in chart.curves.iter().enumerate() {
        add_curve(&mut scene, stage, &plane, curve, chart.law, colour(stage, chart, index));
    }
    if key_height > 0.0 {
        scene.append(key, vec2(2.0, size.y - key_height));
    }
    scene
}

fn add_curve(scene: &mut Scene, stage: &Stage<'_>, plane: &Plane, curve: &Curve, law: Law, colour: Color32) {
    let (theme, samples) = (stage.theme, || curve.samples.iter().filter(|sample| sample.mean.is_finite()));
    let (first, last) = (&curve.samples[0], curve.samples[curve.samples.len() - 1].at);
    let ideal = plane.trace(|p| law.ideal(first.ideal, first.at, p), first.at, last);
    add_dashes(scene, &ideal, 1.2, if curve.label.is_empty() { theme.weak_text } else { colour }, 4.0);
    if let Some(start) = ideal.last().filter(|_| curve.label.is_empty()) {
        let anchor = *start + vec2(-8.0, -8.0);
        scene.labels.push(Label::new("ideal", TICK_SIZE, theme.weak_text, anchor, Align::Max));
    }
    let points = match &curve.model {
        Some(model) => {
            add_dashes(scene, &plane.trace(|p| model.at(p), last, plane.ends[1]), 1.8, colour, 9.0);
            plane.trace(|p| model.at(p), first.at, last)
        }
        None => samples().map(|sample| plane.point(sample.at, sample.mean)).collect(),
    };
    let width = if curve.model.is_some() { 1.8 } else { 0.8 };
    scene.lines.extend((points.len() > 1).then_some(Line { points, width, colour }));
    let radius = if curve.samples.len() > 60 { 2.0 } else { 4.0 };
    for sample in samples() {
        let span = |(low, high): (f64, f64)| vec![plane.point(sample.at, low), plane.point(sample.at, high)];
        for (range, width, colour) in
            [(sample.ranks, 2.0 * radius, mix(colour, theme.canvas, 0.65)), (sample.repeats, 2.0, theme.text)]
        {
            scene.lines.extend((range.0 < range.1).then(|| Line { points: span(range), width, colour }));
        }
        let dot = Rect::from_center_size(plane.point(sample.at, sample.mean), Vec2::splat(2.0 * radius));
        scene.add(Outline::Pill(dot), colour, Target::Subject(sample.subject.clone()), Outline::Box(dot.expand(5.0)));
    }
}

fn key(stage: &Stage<'_>, chart: &ScalingChart, width: f32) -> Scene {
    let (theme, unit, mut key) = (stage.theme, &chart.y_axis.1, Legend::new(stage.theme, width));
    let is_alone = chart.curves.len() == 1;
    for (index, curve) in chart.curves.iter().enumerate() {
        let none = || match curve.samples.len() {
            ..LEAST_POINTS => format!("none, with fewer than {LEAST_POINTS} values of p"),
            _ if curve.samples.iter().any(|sample| sample.mean == 0.0) => "none, since it is 0 at some p".into(),
            _ => "none fits".into(),
        };
        let name = if curve.label.is_empty() { "model" } else { &curve.label };
        key.add_swatch(colour(stage, chart, index), name, &curve.model.map_or_else(none, |model| model.describe(unit)));
        let (last, forecast) =
            (curve.samples[curve.samples.len() - 1].at, curve.model.and_then(|it| it.forecast(chart.horizon)));
        if let Some(forecast) = forecast.filter(|_| is_alone && chart.horizon > last) {
            key.add_note(&format!("extrapolated to {}:", chart.horizon), &unit.format(forecast));
        }
        if curve.efficiency.is_finite() {
            key.add_note(&format!("whole run's efficiency at {last}:"), &percent(curve.efficiency));
        }
        curve
            .growth
            .iter()
            .filter(|_| is_alone)
            .for_each(|growth| key.add_note(&format!("{}:", growth.cause()), &growth.factors()));
    }
    let samples = || chart.curves.iter().flat_map(|curve| &curve.samples);
    if !chart.curves[0].label.is_empty() && chart.curves[0].samples[0].ideal.is_finite() {
        key.add_note("dotted", "ideal");
    }
    if samples()
        .any(|sample| sample.ranks.1 - sample.ranks.0 > 0.01 * sample.mean.abs() && sample.ranks != sample.repeats)
    {
        key.add_swatch(mix(colour(stage, chart, 0), theme.canvas, 0.65), "range of ranks", "");
    }
    if samples().any(|sample| sample.repeats.0 < sample.repeats.1) {
        key.add_swatch(theme.text, "range of repeats", "");
    }
    chart.notes.iter().for_each(|note| key.add_swatch(theme.warning, "note", &printable(note)));
    key.finish()
}

fn list_row(chart: &ScalingChart) -> f32 {
    (LIST_LINE * if chart.worst.iter().any(|(.., finding)| finding.model.is_some()) { 4.0 } else { 3.0 }).floor()
}

fn worst_paths(stage: &Stage<'_>, chart: &ScalingChart, size: Vec2) -> Scene {
    let (theme, unit, mut scene) = (stage.theme, &chart.y_axis.1, Scene::new(size));
    let title = format!("Most scaling loss in self cost, {}", chart.curves[0].label);
    add_heading(&mut scene, stage, title.trim_end_matches([',', ' ']));
    let height = list_row(chart);
    let rows = ((size.y - TITLE_HEIGHT) / height) as usize;
    for ((node, name, finding), row) in chart.worst.iter().take(rows).zip(0u8..) {
        let area = Rect::from_min_size(pos2(0.0, TITLE_HEIGHT + height * f32::from(row)), vec2(size.x, height - 4.0));
        let subject =
            || Subject { title: name.clone(), numbers: "not in the run on show".into(), node: None, ranks: None };
        let target = node.map_or_else(|| Target::Subject(Arc::new(subject())), Target::Node);
        scene.add(Outline::Box(area), theme.panel, target, Outline::Box(area));
        let length = (size.x * (finding.loss / chart.worst[0].2.loss) as f32).max(1.0);
        let bar = Rect::from_min_size(area.left_bottom() - vec2(0.0, 2.0), vec2(length, 2.0));
        scene.fill(Outline::Box(bar), theme.heat(0.75));
        let anchor = |line: f32| pos2(6.0, area.top() + 10.0 + LIST_LINE * line);
        let loss = pos2(size.x - 6.0, anchor(0.0).y);
        scene.labels.push(Label::new(percent(finding.loss), TYPE_SIZE, theme.text, loss, Align::Max).bold());
        let room = size.x - 64.0;
        let fitted = node.and_then(|node| Some(stage.labels.fit(node, TYPE_SIZE, room)?.0));
        let name = fitted.or_else(|| cut_to_fit(&printable(name), TYPE_SIZE, room)).unwrap_or_default();
        scene.labels.push(Label::new(name, TYPE_SIZE, theme.text, anchor(0.0), Align::Min));
        let [first, last] = [0, finding.values.len() - 1].map(|point| unit.format(finding.values[point]));
        let caller =
            node.and_then(|node| stage.picture.tree().parent(node)).filter(|_| !stage.picture.tree().is_inverted());
        let caller = caller.and_then(|caller| Some(format!(", in {}", stage.labels.fit(caller, TICK_SIZE, 150.0)?.0)));
        let cause = finding.growth.filter(Growth::grows).map(|growth| format!(", {}", growth.cause()));
        let change = format!("{first} to {last}{}{}", cause.unwrap_or_default(), caller.unwrap_or_default());
        for (text, line) in
            [Some(change), finding.model.map(|model| model.describe(unit))].into_iter().flatten().zip(1u8..)
        {
            let text = cut_to_fit(&text, TICK_SIZE, size.x - 12.0).unwrap_or_default();
            scene.labels.push(Label::new(text, TICK_SIZE, theme.weak_text, anchor(line.into()), Align::Min));
        }
    }
    scene
}
