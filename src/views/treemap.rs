//! A squarified treemap: area is total cost, and what a box leaves uncovered is its self cost.

use std::ops::Range;

use emath::{Align, Rect, Vec2, pos2, vec2};

use super::{Label, Outline, Scene, Stage, Target, mix, text_width};
use crate::model::NodeId;

const TYPE_SIZE: f32 = 11.0;
const HEADER: f32 = 16.0;
const BORDER: f32 = 3.0;
/// In square points. Smaller siblings become a crowd.
const LEAST_AREA: f64 = 36.0;
/// A callee with this share of its caller takes the caller's place, so that a long trunk does not use up the room.
const NEARLY_ALL: f64 = 0.97;

enum Tile {
    Node(NodeId),
    Crowd(Range<usize>),
    SelfCost,
}

pub fn layout(stage: &Stage<'_>, size: Vec2) -> Scene {
    let (by_value, theme, mut scene) = (&stage.picture.by_value, stage.theme, Scene::of_tree(size));
    let mut pending = vec![(stage.zoom, scene.bounds().shrink(1.0), false)];
    while let Some((outer, cell, is_odd)) = pending.pop() {
        let heir = |&node: &NodeId| {
            by_value
                .children(node)
                .first()
                .copied()
                .filter(|&first| by_value.extent(first) > NEARLY_ALL * by_value.extent(outer))
        };
        let node = std::iter::successors(Some(outer), heir).last().unwrap_or(outer);
        let (line, mut fill) = (Vec2::splat(stage.snap(1.0)), stage.fill(node));
        let rect = Rect::from_min_max(cell.min, cell.max - line);
        // Boxes of one hue are told apart by their tint, unless the tint would change a value.
        if !by_value.children(node).is_empty() && !stage.picture.shading.categories().is_empty() {
            fill = mix(fill, theme.canvas, if is_odd { 0.16 } else { 0.3 });
        }
        if !rect.is_positive() {
            continue;
        }
        scene.fill(Outline::Box(Rect::from_min_max(cell.min - line, cell.max)), theme.canvas);
        scene.add(Outline::Box(rect), fill, Target::Node(node), Outline::Box(cell));

        let has_header = rect.width() > 44.0
            && rect.height() > if by_value.children(node).is_empty() { HEADER - 2.0 } else { 2.6 * HEADER };
        let mut inside = rect.shrink(BORDER);
        if has_header {
            add_header(
                stage,
                [outer, node],
                fill,
                rect.with_max_y(rect.top() + HEADER).shrink2(vec2(4.0, 0.0)),
                &mut scene,
            );
            inside.min.y = rect.top() + HEADER;
        }
        if inside.width() < 6.0 || inside.height() < 6.0 {
            continue;
        }
        for (tile, cell) in squarify(tiles(stage, node, f64::from(inside.area())), inside) {
            let cell = Rect::from_min_max(
                pos2(stage.snap(cell.left()), stage.snap(cell.top())),
                pos2(stage.snap(cell.right()), stage.snap(cell.bottom())),
            );
            match tile {
                Tile::Node(child) => pending.push((child, cell, !is_odd)),
                Tile::Crowd(places) if cell.is_positive() => {
                    let (box_, fill) = (Outline::Box(cell), mix(theme.crowd, fill, 0.3));
                    // Places count in the order by value.
                    let is_known = std::sync::Arc::ptr_eq(by_value, &stage.picture.arrangement);
                    if is_known {
                        scene.add(box_, fill, Target::Crowd { parent: node, places }, box_)
                    } else {
                        scene.fill(box_, fill)
                    }
                }
                _ => {}
            }
        }
    }
    scene
}

/// Names the call that the box starts with too, where it has passed over some and there is room.
fn add_header(stage: &Stage<'_>, [outer, node]: [NodeId; 2], fill: ecolor::Color32, area: Rect, scene: &mut Scene) {
    let mut room = area.width();
    let (ink, mut anchor) = (stage.theme.ink_on(fill), area.left_center());
    if let Some(value) = stage.caption_beside(node, TYPE_SIZE, room - 8.0) {
        room -= text_width(&value, TYPE_SIZE) + 8.0;
        scene.labels.push(Label::new(value, TYPE_SIZE, stage.faint_ink(ink, fill), area.right_center(), Align::Max));
    }
    let spare = (room - stage.labels.least_width(node, TYPE_SIZE) - 34.0).min(room * 0.45);
    if let Some((name, _)) = stage.labels.fit(outer, TYPE_SIZE, spare).filter(|_| outer != node && spare > 50.0) {
        let tree = stage.picture.tree();
        let text = format!("{name} {}", if tree.parent(node) == Some(outer) { "› " } else { "› … › " });
        let width = text_width(&text, TYPE_SIZE);
        scene.labels.push(Label::new(text, TYPE_SIZE, stage.faint_ink(ink, fill), anchor, Align::Min));
        (anchor.x, room) = (anchor.x + width, room - width);
    }
    scene.labels.extend(
        stage.labels.fit(node, TYPE_SIZE, room).map(|(name, _)| Label::new(name, TYPE_SIZE, ink, anchor, Align::Min)),
    );
}

/// With their areas, largest first.
fn tiles(stage: &Stage<'_>, node: NodeId, area: f64) -> Vec<(Tile, f64)> {
    let by_value = &stage.picture.by_value;
    let (children, scale) = (by_value.children(node), area / by_value.extent(node));
    let drawn = children.partition_point(|&child| by_value.extent(child) * scale >= LEAST_AREA);
    let mut tiles: Vec<(Tile, f64)> =
        children[..drawn].iter().map(|&child| (Tile::Node(child), by_value.extent(child) * scale)).collect();
    let end = children.last().map_or(by_value.start(node), |&last| by_value.end(last));
    let places = by_value.child_places(node);
    tiles.extend(
        children
            .get(drawn)
            .map(|&first| (Tile::Crowd(places.start + drawn..places.end), (end - by_value.start(first)) * scale)),
    );
    tiles.push((Tile::SelfCost, (by_value.end(node) - end) * scale));
    tiles.retain(|(_, area)| *area > 1e-6);
    tiles.sort_by(|a, b| b.1.total_cmp(&a.1));
    tiles
}

/// Fills `room` in strips along its shorter side, each as long as that keeps its tiles nearest to squares.
fn squarify(tiles: Vec<(Tile, f64)>, mut room: Rect) -> Vec<(Tile, Rect)> {
    let (mut rects, mut rest): (Vec<Rect>, &[(Tile, f64)]) = (Vec::new(), &tiles);
    while !rest.is_empty() {
        let (along, side) = (usize::from(room.width() >= room.height()), f64::from(room.size().min_elem().max(1e-3)));
        let badness = |count: usize, sum: f64| {
            (side * side * rest[0].1 / (sum * sum)).max(sum * sum / (side * side * rest[count - 1].1))
        };
        let (mut count, mut sum) = (1, rest[0].1);
        while count < rest.len() && badness(count + 1, sum + rest[count].1) <= badness(count, sum) {
            (count, sum) = (count + 1, sum + rest[count].1);
        }
        let mut rect = room;
        rect.max[1 - along] = (room.min[1 - along] + (sum / side) as f32).min(room.max[1 - along]);
        for (_, area) in &rest[..count] {
            rect.max[along] = (rect.min[along] + (side * area / sum) as f32).min(room.max[along]);
            rects.push(rect);
            rect.min[along] = rect.max[along];
        }
        (room.min[1 - along], rest) = (rect.max[1 - along], &rest[count..]);
    }
    tiles.into_iter().map(|(tile, _)| tile).zip(rects).collect()
}
