//! Outlines that the user asked for, on any view of the tree.

use super::{Line, Outline, Scene, Stage, Target};
use crate::model::{NodeId, NodePath};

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
