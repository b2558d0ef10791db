//! Call paths by ranks. Colour is how far a rank lies from the row's mean.

use std::sync::Arc;

use emath::{Align, Rect, Vec2, pos2, vec2};

use super::faded_unless;
use crate::query::ranks::HeatMap;
use crate::query::{Subject, function_of};
use crate::text::{grouped, times};
use crate::views::axes::{TICK_SIZE, TITLE_HEIGHT, add_title};
use crate::views::legend::Legend;
use crate::views::stage::ratio_level;
use crate::views::{Label, Outline, Scene, Stage, Target};

const TYPE_SIZE: f32 = 11.0;
const ROWS: std::ops::RangeInclusive<f32> = 14.0..=24.0;
const FOOT: f32 = 42.0;
const VALUE_WIDTH: f32 = 52.0;

pub fn layout(stage: &Stage<'_>, map: &HeatMap, size: Vec2) -> Scene {
    let (theme, tree, mut scene) = (stage.theme, stage.picture.tree(), Scene::new(size));
    let height = size.y - TITLE_HEIGHT - FOOT;
    let rows = &map.rows[..map.rows.len().min((height / ROWS.start()) as usize)];
    add_title(&mut scene, stage, &format!("{}: the {} costliest call paths, with their means", map.title, rows.len()));
    let row_height = (height / rows.len().max(1) as f32).floor().clamp(*ROWS.start(), *ROWS.end());
    let left = (size.x * 0.36).clamp(200.0, 380.0).min(size.x * 0.56);
    let x = |column: usize| stage.snap(left + (size.x - left) * column as f32 / map.columns.len() as f32);
    let gap = if x(1) - x(0) > 7.0 { 1.0 } else { 0.0 };

    for (row, number) in rows.iter().zip(0u8..) {
        let top = TITLE_HEIGHT + row_height * f32::from(number);
        let head = Rect::from_min_size(pos2(0.0, top), vec2(left - 4.0, row_height - 1.0));
        scene.add(Outline::Box(head), theme.canvas, Target::Node(row.node), Outline::Box(head));
        // A figure has no legend for the colours of the other views.
        let indent = if stage.is_figure { 0.0 } else { 16.0 };
        if !stage.is_figure {
            let swatch = Rect::from_center_size(head.left_center() + vec2(7.0, 0.0), Vec2::splat(8.0));
            scene.fill(Outline::Box(swatch), stage.fill(row.node));
        }
        let (mut anchor, mut room) = (head.left_center() + vec2(indent, 0.0), head.width() - indent - VALUE_WIDTH);
        // The caller tells one MPI_Wait from the next.
        for (node, colour) in [row.node]
            .into_iter()
            .chain(
                tree.parent(row.node)
                    .filter(|_| tree.depth(row.node) > 1 && function_of(tree, row.node) == row.node)
                    .map(|caller| function_of(tree, caller)),
            )
            .zip([theme.text, theme.weak_text])
        {
            let Some((name, width)) =
                stage.labels.fit_with_function(node, TYPE_SIZE, room).filter(|_| node == row.node || room > 60.0)
            else {
                break;
            };
            scene.labels.push(Label::new(
                if node == row.node { name } else { format!("in {name}") },
                TYPE_SIZE,
                colour,
                anchor,
                Align::Min,
            ));
            (anchor.x, room) = (anchor.x + width + 5.0, room - width - 19.0);
        }
        scene.labels.push(Label::new(
            map.unit.format(row.mean),
            TYPE_SIZE,
            theme.weak_text,
            head.right_center() - vec2(3.0, 0.0),
            Align::Max,
        ));
        for (column, (&value, (ranks, _, is_chosen))) in row.cells.iter().zip(&map.columns).enumerate() {
            let cell = Rect::from_x_y_ranges(x(column)..=x(column + 1), top..=top + row_height);
            let numbers = format!(
                "{} in {}, {} the mean",
                map.unit.format(value),
                crate::text::clipped(tree.label(row.node), 60),
                times(value / row.mean)
            );
            let subject =
                Subject { title: ranks.title.clone(), numbers, node: Some(row.node), ranks: ranks.ranks.clone() };
            let fill = faded_unless(*is_chosen, theme.change(ratio_level(value / row.mean)), stage);
            scene.add(
                Outline::Box(Rect::from_min_max(cell.min, cell.max - vec2(gap, 1.0))),
                fill,
                Target::Subject(Arc::new(subject)),
                Outline::Box(cell),
            );
        }
    }

    let bottom = TITLE_HEIGHT + row_height * rows.len() as f32;
    let widest = map.columns.last().map_or(0.0, |(_, rank, _)| 14.0 + 7.0 * grouped((*rank).into()).len() as f32);
    let step = ((widest / (size.x - left) * map.columns.len() as f32).ceil() as usize).next_power_of_two();
    let mut named = None;
    for (column, (_, rank, _)) in
        map.columns.iter().enumerate().step_by(step).filter(|(column, _)| x(*column) + widest - 14.0 < size.x)
    {
        let (anchor, align) =
            if step == 1 { ((x(column) + x(column + 1)) / 2.0, Align::Center) } else { (x(column), Align::Min) };
        if named.replace(*rank) != Some(*rank) {
            scene.labels.push(Label::new(
                grouped((*rank).into()),
                TICK_SIZE,
                theme.weak_text,
                pos2(anchor, bottom + 9.0),
                align,
            ));
        }
    }
    scene.labels.push(Label::new("rank", TICK_SIZE, theme.weak_text, pos2(left - 7.0, bottom + 9.0), Align::Max));
    let left = left.min(size.x - 340.0).max(0.0);
    let mut legend = Legend::new(theme, size.x - left);
    legend.add_ratio_ramp(&format!("{} ÷ mean", map.over.label()));
    scene.append(legend.finish(), vec2(left, bottom + 20.0));
    scene
}
