//! One node's values over the ranks: bars, a histogram, a scatter plot, or the machine's hierarchy.

use std::ops::Range;

use emath::{Align, Rect, Vec2, pos2, vec2};

use super::faded_unless;
use crate::query::RankMode;
use crate::query::ranks::RankChart;
use crate::text::printable;
use crate::views::axes::{Axes, TICK_SIZE, TITLE_HEIGHT, add_title};
use crate::views::legend::Legend;
use crate::views::{Label, Outline, Scene, Stage, Target, cut_to_fit, mix};

const LEFT: f32 = 72.0;
const BOTTOM: f32 = 32.0;

pub fn layout(stage: &Stage<'_>, chart: &RankChart, size: Vec2) -> Scene {
    let mut scene = Scene::new(size);
    add_title(&mut scene, stage, &chart.title);
    let area = Rect::from_min_max(pos2(LEFT, TITLE_HEIGHT + 6.0), pos2(size.x - 22.0, size.y - BOTTOM));
    if chart.bands.is_empty() || !area.is_positive() {
        return scene;
    }
    let [x, y] = chart.reach();
    let axes = match chart.mode {
        RankMode::Machine => return hierarchy(stage, chart, Axes { area, x, y }, scene),
        RankMode::Scatter => Axes { area, x: padded(x), y: padded(y) },
        _ => Axes {
            area,
            x,
            y: y.start.min(0.0)..if y.end > 0.0 { 1.04 * y.end } else { y.start.abs().max(1.0) / 20.0 },
        },
    };
    let is_bars = matches!(chart.mode, RankMode::Order | RankMode::Sorted);
    axes.draw(&mut scene, stage, [&chart.x_axis, &chart.y_axis], [is_bars, chart.mode == RankMode::Histogram]);
    for band in &chart.bands {
        let (fill, target) = (
            faded_unless(band.is_chosen, mix(stage.theme.accent, stage.theme.canvas, 0.15), stage),
            Target::Subject(band.subject.clone()),
        );
        if chart.mode == RankMode::Scatter {
            let middle = |range: &Range<f64>| (range.start + range.end) / 2.0;
            let dot = Rect::from_center_size(
                axes.point(middle(&band.x), middle(&band.y)),
                Vec2::splat(if chart.bands.len() > 300 { 4.0 } else { 8.0 }),
            );
            scene.add(Outline::Pill(dot), fill, target, Outline::Box(dot.expand(1.5)));
            continue;
        }
        let (left, right) = (stage.snap(axes.point(band.x.start, 0.0).x), stage.snap(axes.point(band.x.end, 0.0).x));
        let gap = stage.snap(((right - left) * 0.08).clamp(0.0, 6.0) + if right - left > 5.0 { 0.5 } else { 0.0 });
        let bar = |value: f64| {
            // One rank among thousands must still show in a histogram.
            let least =
                if chart.mode == RankMode::Histogram { 2.0 * axes.y.end / f64::from(area.height()) } else { f64::MIN };
            let value = value.max(least);
            Outline::Box(Rect::from_two_pos(
                pos2(left + gap, axes.point(0.0, 0.0).y),
                pos2((right - gap).max(left + stage.pixel), axes.point(0.0, value).y),
            ))
        };
        // Where ranks share a bar, it is dark up to their least and light up to their most.
        scene.add(
            bar(band.y.end),
            mix(fill, stage.theme.canvas, 0.5),
            target,
            Outline::Box(Rect::from_x_y_ranges(left..=right, area.y_range())),
        );
        scene.fill(bar(band.y.start), fill);
    }
    if chart.mode != RankMode::Scatter {
        add_mean(stage, chart, &axes, is_bars, &mut scene);
    }
    scene
}

fn padded(range: Range<f64>) -> Range<f64> {
    let margin = ((range.end - range.start) * 0.05).max(range.end.abs() * 1e-3);
    let margin = if margin > 0.0 { margin } else { 1.0 };
    range.start - margin..range.end + margin
}

fn add_mean(stage: &Stage<'_>, chart: &RankChart, axes: &Axes, is_level: bool, scene: &mut Scene) {
    let (at, area, along) = (axes.point(chart.mean, chart.mean), axes.area, usize::from(!is_level));
    for step in 0..(area.size()[along] / 7.0) as u16 {
        let mut dash = Rect::from_min_size(pos2(stage.snap(at.x), stage.snap(at.y)), Vec2::splat(1.0));
        (dash.min[along], dash.max[along]) =
            (area.min[along] + f32::from(step) * 7.0, area.min[along] + f32::from(step) * 7.0 + 4.0);
        scene.fill(Outline::Box(dash), stage.theme.text);
    }
    let text = format!("mean {}", if is_level { &chart.y_axis.1 } else { &chart.x_axis.1 }.format(chart.mean));
    let label = Label::new(text, TICK_SIZE, stage.theme.text, area.right_bottom() + vec2(0.0, 24.0), Align::Max);
    for step in [0.0, 7.0] {
        let corner = label.middle() + vec2(step - 15.0 - label.width() / 2.0, 0.0);
        let dash = Rect::from_min_size(pos2(stage.snap(corner.x), stage.snap(corner.y)), vec2(4.0, 1.0));
        scene.fill(Outline::Box(dash), stage.theme.text);
    }
    scene.labels.push(label);
}

fn hierarchy(stage: &Stage<'_>, chart: &RankChart, axes: Axes, mut scene: Scene) -> Scene {
    let (theme, area, range) = (stage.theme, axes.area, &axes.y);
    let row = (area.height() / chart.levels.len() as f32).min(46.0);
    let rows = |level: usize| {
        stage.snap(area.top() + row * level as f32)..=stage.snap(area.top() + row * (level + 1) as f32) - 2.0
    };
    for (level, name) in chart.levels.iter().enumerate() {
        scene.labels.push(Label::new(
            *name,
            11.0,
            theme.weak_text,
            pos2(LEFT - 8.0, emath::lerp(rows(level), 0.5)),
            Align::Max,
        ));
    }
    for band in &chart.bands {
        let cell = Rect::from_x_y_ranges(
            stage.snap(axes.point(band.x.start, 0.0).x)..=stage.snap(axes.point(band.x.end, 0.0).x),
            rows(band.level),
        );
        let level =
            if range.end > range.start { (band.y.start - range.start) / (range.end - range.start) } else { 0.0 };
        let fill = faded_unless(band.is_chosen, theme.heat(level), stage);
        let rect = cell.with_max_x(cell.right() - if cell.width() > 5.0 { 1.0 } else { 0.0 });
        scene.add(Outline::Box(rect), fill, Target::Subject(band.subject.clone()), Outline::Box(cell));
        let text = cut_to_fit(&printable(&band.label), TICK_SIZE, rect.width() - 2.0)
            .filter(|text| !text.is_empty() && row > 13.0);
        scene
            .labels
            .extend(text.map(|text| Label::new(text, TICK_SIZE, theme.ink_on(fill), rect.center(), Align::Center)));
    }
    let left = if area.width() < 420.0 { 0.0 } else { LEFT };
    let mut legend = Legend::new(theme, scene.size.x - left);
    legend.add_span_ramp(&format!("mean {} of a thread", chart.y_axis.0), range.clone(), |value| {
        chart.y_axis.1.format(value)
    });
    scene.append(legend.finish(), vec2(left, rows(chart.levels.len()).start() + 6.0));
    scene
}
