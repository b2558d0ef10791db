//! Outlines that the user asked for, on any view of the tree.

use super::{Line, Outline, Scene, Stage, Target};
use crate::model::{NodeId, NodePath};
use crate::query::Note;

pub fn add_outline(scene: &mut Scene, outline: Outline, width: f32, colour: ecolor::Color32) {
    for mut points in outline.border() {
        // Going round a little further joins the last corner.
        points.extend_from_within(..2);
        scene.strokes.push(Line { points, width, colour });
    }
}

/// Outlines each drawn node on the way to one of `paths`. Tells whether there was any.
pub fn add_paths(scene: &mut Scene, stage: &Stage<'_>, paths: &[NodePath]) -> bool {
    let tree = stage.picture.tree();
    let ends: Vec<NodeId> = paths.iter().filter_map(|path| tree.find(path)).collect();
    if ends.is_empty() {
        return false;
    }
    let on_the_way = scene.marks.iter().filter_map(|mark| match mark.target {
        Some(Target::Node(node)) if ends.iter().any(|&end| tree.contains(node, end)) => Some(mark.outline),
        _ => None,
    });
    let outlines: Vec<Outline> = on_the_way.collect();
    for &outline in &outlines {
        // A full line would fill a thin row.
        let is_thin = match outline {
            Outline::Box(rect) => rect.height() < 5.0,
            Outline::Sector(sector) => sector.outer - sector.inner < 5.0,
            _ => false,
        };
        add_outline(scene, outline, if is_thin { 0.5 } else { 1.2 }, stage.theme.text);
    }
    !outlines.is_empty()
}

/// On screen a note is a dot, and its words are in the tooltip.
pub fn add_note_marks(scene: &mut Scene, stage: &Stage<'_>, notes: &[Note]) {
    for node in notes.iter().filter_map(|note| stage.picture.tree().find(&note.node)) {
        let centre = match scene.outline_of(&Target::Node(node)) {
            Some(Outline::Box(rect)) => rect.left_top() + emath::Vec2::splat(2.0),
            Some(Outline::Sector(sector)) => sector.point(sector.outer - 2.0, (sector.start + sector.end) / 2.0),
            _ => continue,
        };
        for (size, colour) in [(9.0, stage.theme.canvas), (6.0, stage.theme.accent)] {
            scene.fill(Outline::Pill(emath::Rect::from_center_size(centre, emath::Vec2::splat(size))), colour);
        }
    }
}
