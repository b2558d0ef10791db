//! The communication matrix: senders down, receivers across, and the sums of both along its edges.

use emath::{Align, Rect, Vec2, pos2, vec2};

use super::axes::{TICK_SIZE, TITLE_HEIGHT, add_title};
use super::legend::Legend;
use super::ranks::faded_unless;
use super::stage::cost_level;
use super::{Label, Outline, Placement, Scene, Stage, Target, text_width};
use crate::query::timeline::{Cell, Matrix};
use crate::text::grouped;

const HEAD: f32 = 30.0;
const LARGEST_CELL: f32 = 60.0;
/// The room for the bars of the sums.
const MARGIN: f32 = 30.0;
const GAP: f32 = 4.0;

/// What suits it on a page of this width.
pub fn height(matrix: &Matrix, width: f32) -> f32 {
    let side = (width - 100.0).min(LARGEST_CELL * matrix.first_ranks.len() as f32).min(0.3 * width + 220.0);
    TITLE_HEIGHT + HEAD + side + MARGIN + GAP
}

pub fn key(stage: &Stage<'_>, matrix: &Matrix, width: f32) -> Scene {
    let (mut legend, unit) = (Legend::new(stage.theme, width), &matrix.unit);
    legend.add_cost_ramp(&matrix.exchange.label().to_lowercase(), matrix.highest, |value| {
        unit.format(if unit.seconds(value).is_some() { value } else { value.round() })
    });
    legend.add_swatch(stage.theme.neutral, "sum", &format!("up to {}", unit.format(matrix.highest_sum)));
    legend.finish()
}

pub fn layout(stage: &Stage<'_>, matrix: &Matrix, size: Vec2) -> Scene {
    let (theme, mut scene, count) = (stage.theme, Scene::new(size), matrix.first_ranks.len());
    add_title(&mut scene, stage, &matrix.title);
    // A figure has one legend for all its panels.
    let legend = if stage.is_figure { Scene::default() } else { key(stage, matrix, size.x) };

    let number_width = text_width(&grouped(matrix.first_ranks[count - 1].into()), TICK_SIZE);
    let (gutter, top) = (number_width + 24.0, TITLE_HEIGHT + HEAD);
    let room = (size.x - gutter - MARGIN).min(size.y - top - MARGIN - legend.size.y - GAP);
    let pitch = (room / count as f32).clamp(0.1, LARGEST_CELL);
    let pitch = if pitch > 8.0 * stage.pixel { (pitch / stage.pixel).floor() * stage.pixel } else { pitch };
    let side = pitch * count as f32;
    let left = stage.snap(gutter + (size.x - gutter - MARGIN - side).max(0.0) / 2.0);
    let corner =
        |from: usize, to: usize| pos2(stage.snap(left + pitch * to as f32), stage.snap(top + pitch * from as f32));
    let grid = Rect::from_min_max(corner(0, 0), corner(count, count));
    let gap = if pitch > 7.0 { stage.snap(0.8).max(stage.pixel) } else { 0.0 };
    scene.fill(Outline::Box(Rect::from_min_max(grid.min, grid.max - Vec2::splat(gap))), theme.panel);
    for edge in (1..count).filter(|_| gap > 0.0).map(|at| corner(at, at)) {
        scene.fill(Outline::Box(grid.with_min_x(edge.x - gap).with_max_x(edge.x)), theme.canvas);
        scene.fill(Outline::Box(grid.with_min_y(edge.y - gap).with_max_y(edge.y)), theme.canvas);
    }

    let place = |cell: &Cell| Rect::from_min_max(corner(cell.from, cell.to), corner(cell.from + 1, cell.to + 1));
    for cell in &matrix.cells {
        // The ramp's very start is too near the colour of nothing.
        let fill = faded_unless(cell.is_chosen, theme.heat(cost_level(cell.value, matrix.highest).max(0.08)), stage);
        let rect = Rect::from_min_max(place(cell).min, place(cell).max - Vec2::splat(gap));
        scene.add(Outline::Box(rect), fill, Target::Subject(cell.subject.clone()), Outline::Box(place(cell)));
        let text = (pitch > 30.0).then(|| matrix.unit.format(cell.value));
        if let Some(text) = text.filter(|text| text_width(text, TICK_SIZE) + 3.0 < rect.width()) {
            scene.labels.push(Label::new(text, TICK_SIZE, theme.ink_on(fill), rect.center(), Align::Center));
        }
    }
    for (axis, sum) in (0..2).flat_map(|axis| matrix.sums[axis].iter().map(move |sum| (axis, sum))) {
        let mut reach = place(sum);
        (reach.min[axis], reach.max[axis]) = (grid.max[axis] + GAP, grid.max[axis] + MARGIN);
        let mut bar = Rect::from_min_max(reach.min, reach.max - Vec2::splat(gap));
        bar.max[axis] =
            bar.min[axis] + stage.snap((MARGIN - GAP) * (sum.value / matrix.highest_sum) as f32).max(stage.pixel);
        let fill = faded_unless(sum.is_chosen, theme.neutral, stage);
        scene.add(Outline::Box(bar), fill, Target::Subject(sum.subject.clone()), Outline::Box(reach));
    }

    let label = |text: &str, anchor, align| Label::new(text, TICK_SIZE, theme.weak_text, anchor, align);
    let numbered = |room: f32| {
        let all = matrix.first_ranks.iter().enumerate().step_by(((room / pitch).ceil() as usize).next_power_of_two());
        all.map(|(at, &rank)| (corner(at, at) + Vec2::splat((pitch - gap) / 2.0), grouped(rank.into())))
    };
    scene.labels.extend(numbered(13.0).map(|(at, text)| label(&text, pos2(left - 5.0, at.y), Align::Max)));
    scene
        .labels
        .extend(numbered(number_width + 6.0).map(|(at, text)| label(&text, pos2(at.x, top - 8.0), Align::Center)));
    let [rows, columns] = matrix.exchange.roles();
    let (anchor, angle) = (pos2(left - gutter + 7.0, grid.center().y), -std::f32::consts::FRAC_PI_2);
    let placement = Placement::Straight { anchor, align: Align::Center, angle };
    scene.labels.push(Label { placement, ..label(rows, anchor, Align::Center) });
    scene.labels.push(label(columns, pos2(grid.center().x, top - 22.0), Align::Center));
    let legend_width = legend.labels.iter().map(|it| it.middle().x + it.width() / 2.0).fold(0.0, f32::max);
    let legend_left = (grid.center().x - legend_width / 2.0).min(size.x - legend_width).max(0.0);
    scene.append(legend, vec2(legend_left, grid.bottom() + MARGIN + GAP).round());
    scene
}
