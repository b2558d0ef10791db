//! Paints a scene: all its areas as one mesh, and then its labels.

use std::sync::Arc;

use eframe::egui::emath::Rot2;
use eframe::egui::epaint::{Galley, TextShape};
use eframe::egui::{Color32, FontId, Mesh, Painter, Pos2, Rect, Shape, Stroke, StrokeKind, Vec2, lerp, vec2};

use super::style;
use crate::views::{Label, Line, Outline, Placement, Ribbon, Scene, Sector};

/// `origin` is where the scene's top left corner goes.
pub fn scene(painter: &Painter, origin: Vec2, scene: &Scene) {
    let pixel = 1.0 / painter.pixels_per_point();
    let line = |line: &Line| {
        Shape::line(line.points.iter().map(|&point| point + origin).collect(), Stroke::new(line.width, line.colour))
    };
    painter.extend(scene.lines.iter().map(line));
    let (mut mesh, mut pills) = (Mesh::default(), Vec::new());
    mesh.reserve_vertices(4 * scene.marks.len());
    mesh.reserve_triangles(2 * scene.marks.len());
    for mark in &scene.marks {
        match mark.outline {
            Outline::Box(rect) => mesh.add_colored_rect(rect.translate(origin), mark.fill),
            Outline::Pill(rect) => {
                pills.push(Shape::rect_filled(rect.translate(origin), rect.height() / 2.0, mark.fill))
            }
            Outline::Ribbon(ribbon) => add_ribbon(&mut mesh, ribbon, origin, mark.fill, pixel),
            Outline::Sector(sector) => {
                add_sector(&mut mesh, Sector { centre: sector.centre + origin, ..sector }, mark.fill, pixel)
            }
        }
    }
    painter.add(mesh);
    painter.extend(pills);
    painter.extend(scene.strokes.iter().map(line));
    let labels: Vec<Shape> = painter.fonts_mut(|fonts| {
        let shape = |label: &Label| {
            let font = if label.is_bold { style::bold(label.size) } else { FontId::proportional(label.size) };
            // One cached layout serves every colour.
            place(fonts.layout_no_wrap(label.text.clone(), font, Color32::PLACEHOLDER), label, origin).into()
        };
        scene.labels.iter().map(shape).collect()
    });
    painter.extend(labels);
}

pub fn outline(painter: &Painter, origin: Vec2, outline: Outline, stroke: Stroke) {
    match outline {
        Outline::Box(rect) => _ = painter.rect_stroke(rect.translate(origin), 0.0, stroke, StrokeKind::Middle),
        Outline::Pill(rect) => {
            _ = painter.rect_stroke(rect.translate(origin), rect.height() / 2.0, stroke, StrokeKind::Inside)
        }
        Outline::Sector(_) | Outline::Ribbon(_) => {
            let closed = |points: Vec<Pos2>| {
                Shape::closed_line(points.into_iter().map(|point| point + origin).collect(), stroke)
            };
            painter.extend(outline.border().into_iter().map(closed));
        }
    }
}

/// A grid of vertices whose rim fades out over one pixel, which smooths the edges without multisampling.
fn add_sector(mesh: &mut Mesh, sector: Sector, fill: Color32, pixel: f32) {
    let (clear, pieces, first) = (Color32::TRANSPARENT, sector.pieces(), mesh.vertices.len() as u32);
    let half = pixel / 2.0;
    let radial = half.min((sector.outer - sector.inner) / 2.0);
    let (inner_rim, inner) = if sector.inner > 0.0 { (sector.inner - half, sector.inner + radial) } else { (0.0, 0.0) };
    let radii = [(inner_rim, clear), (inner, fill), (sector.outer - radial, fill), (sector.outer + half, clear)];
    let fade = if sector.is_full_circle() { 0.0 } else { pixel / (sector.inner + sector.outer) };
    let angular = fade.min((sector.end - sector.start) / 2.0);
    let body = (0..=pieces)
        .map(|step| (lerp(sector.start + angular..=sector.end - angular, step as f32 / pieces as f32), true));
    for (angle, is_body) in [(sector.start - fade, false)].into_iter().chain(body).chain([(sector.end + fade, false)]) {
        let direction = sector.point(1.0, angle) - sector.centre;
        for (radius, colour) in radii {
            mesh.colored_vertex(sector.centre + radius * direction, if is_body { colour } else { clear });
        }
    }
    join_spokes(mesh, first);
}

fn add_ribbon(mesh: &mut Mesh, ribbon: Ribbon, origin: Vec2, fill: Color32, pixel: f32) {
    let (first, clear, inset) = (mesh.vertices.len() as u32, Color32::TRANSPARENT, pixel.min(ribbon.height) / 2.0);
    for point in ribbon.upper_edge() {
        for (down, colour) in
            [(-pixel / 2.0, clear), (inset, fill), (ribbon.height - inset, fill), (ribbon.height + pixel / 2.0, clear)]
        {
            mesh.colored_vertex(point + origin + vec2(0.0, down), colour);
        }
    }
    join_spokes(mesh, first);
}

/// Makes triangles of the vertices from `first` on, which come in spokes of four.
fn join_spokes(mesh: &mut Mesh, first: u32) {
    let spokes = (mesh.vertices.len() as u32 - first) / 4;
    for corner in (0..spokes - 1).flat_map(|spoke| (0..3).map(move |band| first + 4 * spoke + band)) {
        mesh.indices.extend([corner, corner + 1, corner + 4, corner + 1, corner + 5, corner + 4]);
    }
}

fn place(galley: Arc<Galley>, label: &Label, origin: Vec2) -> TextShape {
    match label.placement {
        Placement::Straight { anchor, align, angle } => {
            let to_anchor = vec2(galley.size().x * align.to_factor(), galley.size().y / 2.0);
            TextShape::new(anchor + origin - Rot2::from_angle(angle) * to_anchor, galley, label.colour)
                .with_angle(angle)
        }
        Placement::Curved { centre, radius, angle } => {
            TextShape::new(centre + origin, bend(&galley, radius, angle), label.colour)
        }
    }
}

/// Turns each glyph of a one-line text onto a circle around the origin.
fn bend(straight: &Galley, radius: f32, angle: f32) -> Arc<Galley> {
    let (mut galley, middle) = (straight.clone(), straight.size() / 2.0);
    let (sense, flip) = if Placement::runs_anticlockwise(angle) { (-1.0, std::f32::consts::PI) } else { (1.0, 0.0) };
    galley.mesh_bounds = Rect::from_center_size(Pos2::ZERO, Vec2::splat(2.0 * (radius + middle.y)));
    for placed in &mut galley.rows {
        let visuals = &mut Arc::make_mut(&mut placed.row).visuals;
        visuals.mesh_bounds = galley.mesh_bounds;
        for glyph in visuals.mesh.vertices.chunks_exact_mut(4) {
            let x = (glyph[0].pos.x + glyph[3].pos.x) / 2.0;
            let turn = angle + sense * (x - middle.x) / radius;
            let (on_circle, rotation) = (radius * vec2(turn.sin(), -turn.cos()), Rot2::from_angle(turn + flip));
            glyph.iter_mut().for_each(|vertex| {
                vertex.pos = (on_circle + rotation * (vertex.pos.to_vec2() - vec2(x, middle.y))).to_pos2()
            });
        }
    }
    Arc::new(galley)
}
