//! An icicle or a flame graph on a page, under a scale. Where not all rows have room for labels, those that only pass
//! their cost on become thin.

use emath::{Align, pos2, vec2};

use super::panel::Job;
use super::stacked;
use crate::text::counted;
use crate::views::axes::{TICK_SIZE, ticks};
use crate::views::flame::{self, Direction, Window};
use crate::views::{Label, Line, Scene, Stage, text_width};

/// Unless more are asked for.
const MOST_ROWS: u32 = 150;
const SCALE_HEIGHT: f32 = 19.0;
const THIN: std::ops::RangeInclusive<f32> = 1.2..=3.5;

pub fn layout(job: &Job<'_>, height: Option<f32>, direction: Direction, remarks: &mut Vec<(&str, String)>) -> Scene {
    let (stage, guide) = (&job.plate.stage(job.paper), &job.plate.guide(job.paper));
    // In a difference of shares, widths are in no run's unit.
    let has_scale = !(job.plate.is_of_shares() && stage.picture.change.is_some());
    let height = height.map(|height| height - if has_scale { SCALE_HEIGHT } else { 0.0 });
    let window = Window::framing(stage, 360.0);
    let first = window.scroll as u32;
    let with_nodes = flame::rows_needed(guide, stage.zoom, job.width) - first;
    let asked = job.recipe.depth.map(|depth| (flame::row_of(stage, stage.zoom) - first + 1).saturating_add(depth));
    let natural = if job.paper.is_print() { (job.width * 0.5).max(320.0) } else { 19_000.0 };
    let room = height.unwrap_or(natural);
    let limit =
        asked.unwrap_or(MOST_ROWS).min((if height.is_some() { 0.55 } else { 0.7 } * room / THIN.start()) as u32).max(1);

    let (least, usual, most) = match (stage.shows_skylines(), job.paper.is_print()) {
        (true, _) => (28.0, 30.0, 48.0),
        (false, true) => (14.5, 18.0, 40.0),
        (false, false) => (14.5, window.row_height, 40.0),
    };
    let lay_out = |count: u32| {
        let full = (room / count as f32).min(if height.is_some() { most } else { usual }).max(least);
        let edges = edges(&merits(guide, first, count, job.width), full, room);
        flame::layout_in_rows(stage, job.width * job.scale.part, window, direction, &edges)
    };
    let count = with_nodes.min(limit);
    let mut flame = lay_out(count);
    // The deepest row may hold nothing but crowds.
    if count == with_nodes && count < limit && flame.rows > first + count && job.plate.side.is_none() {
        flame = lay_out(count + 1);
    }
    if count < with_nodes {
        remarks.push(("Not shown", counted((with_nodes - count) as usize, "deeper level")));
    }
    let scale = if has_scale { scale(stage, job, direction) } else { Scene::default() };
    stacked(job.width, if direction == Direction::Down { [scale, flame.scene] } else { [flame.scene, scale] })
}

/// For each row, how much cost ends or forks in it. Boxes with no room for a name count for little.
fn merits(stage: &Stage<'_>, first: u32, count: u32, width: f32) -> Vec<f64> {
    let (by_value, mut merits) = (&stage.picture.by_value, vec![0.0; count as usize]);
    let (whole, start) = (by_value.extent(stage.zoom), (flame::row_of(stage, stage.zoom) - first) as usize);
    let mut pending = vec![(stage.zoom, start, 0.0)];
    while let Some((node, row, beside)) = pending.pop() {
        let Some(merit) = merits.get_mut(row) else { continue };
        let (extent, children) = (by_value.extent(node), by_value.children(node));
        let passed_on = children.first().map_or(0.0, |&child| by_value.extent(child));
        let has_room = extent / whole * f64::from(width) > 48.0;
        // The first call of a branch says what the branch is about.
        *merit += (extent - passed_on + extent.min(beside)) * if has_room { 1.0 } else { 0.1 };
        *merit += if has_room { 0.01 * extent } else { 0.0 };
        let wide: Vec<_> = children.iter().take_while(|&&child| by_value.extent(child) > 0.005 * whole).collect();
        let together: f64 = wide.iter().map(|&&child| by_value.extent(child)).sum();
        pending.extend(wide.into_iter().map(|&child| (child, row + 1, together - by_value.extent(child))));
    }
    merits.iter_mut().skip(start).take(1).for_each(|merit| *merit = f64::INFINITY);
    merits
}

/// As many rows as fit `room` are `full`.
fn edges(merits: &[f64], full: f32, room: f32) -> Vec<f32> {
    let count = merits.len() as f32;
    let thin = (0.3 * room / count).clamp(*THIN.start(), *THIN.end());
    let tall = ((room - thin * count) / (full - thin) + 0.01).clamp(0.0, count) as usize;
    let mut order: Vec<usize> = (0..merits.len()).collect();
    order.sort_by(|&a, &b| merits[b].total_cmp(&merits[a]));
    let mut heights = vec![thin; merits.len()];
    order[..tall].iter().for_each(|&row| heights[row] = full);
    let ends = heights.iter().scan(0.0, |end, height| {
        *end += height;
        Some(*end)
    });
    [0.0].into_iter().chain(ends).collect()
}

/// At the root's end.
fn scale(stage: &Stage<'_>, job: &Job<'_>, direction: Direction) -> Scene {
    let (mut scene, colour) = (Scene::new(vec2(job.width, SCALE_HEIGHT)), stage.theme.weak_text);
    let y = |from_boxes: f32| if direction == Direction::Down { SCALE_HEIGHT - from_boxes } else { from_boxes };
    let rule = |from, to| Line { points: vec![from, to], width: stage.pixel.max(0.6), colour };
    scene.lines.push(rule(pos2(0.0, y(2.5)), pos2(job.width, y(2.5))));
    for (value, text) in
        ticks(&(0.0..job.scale.whole), job.width / 52.0, &stage.picture.sizes.series.metric.unit, false)
    {
        let (x, half) = ((value / job.scale.whole) as f32 * job.width, text_width(&text, TICK_SIZE) / 2.0);
        scene.lines.push(rule(pos2(x, y(2.5)), pos2(x, y(6.0))));
        let anchor = pos2(x.max(half).min(job.width - half), y(13.0));
        scene.labels.push(Label::new(text, TICK_SIZE, colour, anchor, Align::Center));
    }
    scene
}
