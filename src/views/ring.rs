//! The ring chart of Moret et al.: callees surround their caller.

use std::f32::consts::{FRAC_PI_2, PI, TAU};
use std::ops::Range;

use ecolor::Color32;
use emath::{Align, Pos2, Rect, Vec2, vec2};

use super::slices::{Slice, slice_children};
use super::{
    Camera, Label, Outline, Placement, Scene, Sector, Stage, Target, mix, skyline_bars, skyline_width, text_width,
};
use crate::model::NodeId;
use crate::query::{RingLayout, RingSettings};

const TYPE_SIZE: f32 = 11.0;
const SMALL_TYPE_SIZE: f32 = 9.5;
/// Along the outer edge, in points. Narrower siblings become a crowd.
const LEAST_ARC: f32 = 2.0;
/// Leaves room for the rim that marks deeper calls.
const MARGIN: f32 = 10.0;
const READABLE_THICKNESS: f32 = 16.0;
/// In a deep tree, rings that only pass their cost on give way to the others.
const QUIET_THICKNESS: f32 = 2.5;

/// How many rings surround the centre in a viewport of this size.
pub fn ring_count(stage: &Stage<'_>, size: Vec2, settings: RingSettings) -> u32 {
    radii(stage, radius(size), settings).len() as u32 - 1
}

/// The outer radius of the centre and of each ring.
fn radii(stage: &Stage<'_>, radius: f32, settings: RingSettings) -> Vec<f32> {
    let by_value = &stage.picture.by_value;
    // Left to itself, the chart spends no rings on slivers.
    let least_arc = if settings.depth.is_some() { LEAST_ARC } else { 5.0 * LEAST_ARC };
    let least = match settings.layout {
        RingLayout::Equal => -1.0,
        _ => by_value.extent(stage.zoom) * f64::from(least_arc / (TAU * radius)),
    };
    let limit = settings.depth.unwrap_or(u32::MAX).clamp(1, (radius / 2.0).max(1.0) as u32);
    let levels = by_value.levels_below(stage.zoom, least, limit).max(1);
    let readable = |thickness: f32| settings.depth.map_or(levels.min((radius / thickness).max(1.0) as u32), |_| levels);
    if settings.layout == RingLayout::Area {
        // The outermost of n rings of equal area is about R / 2n thick.
        let rings = readable(1.6 * READABLE_THICKNESS);
        return (0..=rings).map(|ring| radius * ((ring + 1) as f32 / (rings + 1) as f32).sqrt()).collect();
    }
    let centre = radius * (1.0 / (levels + 1) as f32).max(0.19);
    let mut weights = vec![READABLE_THICKNESS; levels as usize];
    if levels as f32 * READABLE_THICKNESS > radius - centre && settings.layout == RingLayout::Angle {
        let quiet = by_value.quiet_levels(stage.zoom, levels);
        weights
            .iter_mut()
            .zip(quiet)
            .filter(|(_, is_quiet)| *is_quiet)
            .for_each(|(weight, _)| *weight = QUIET_THICKNESS);
    }
    let mut ends: Vec<f32> =
        weights.iter().scan(0.0, |end, weight| Some(std::mem::replace(end, *end + weight) + weight)).collect();
    if settings.depth.is_none() {
        ends.truncate(ends.partition_point(|&end| end <= radius - centre).max(1));
    }
    let scale = (radius - centre) / ends[ends.len() - 1];
    [0.0].into_iter().chain(ends).map(|end| centre + end * scale).collect()
}

fn radius(size: Vec2) -> f32 {
    (size.min_elem() / 2.0 - MARGIN).max(1.0)
}

/// The viewport of a chart with `part` of the area that one in `size` has.
pub fn shrunk(size: Vec2, part: f32) -> Vec2 {
    Vec2::splat(2.0 * (radius(size) * part.sqrt() + MARGIN))
}

pub fn layout(stage: &Stage<'_>, size: Vec2, settings: RingSettings, camera: Camera) -> Scene {
    let mut layout = Layout {
        stage,
        scene: Scene::of_tree(size),
        kind: settings.layout,
        centre: camera.screen_from_world((size / 2.0).to_pos2()),
        radii: radii(stage, radius(size), settings).into_iter().map(|radius| radius * camera.scale).collect(),
    };
    layout.add_centre();
    let mut pending = vec![(stage.zoom, 0.0..f64::from(TAU), 1)];
    while let Some((parent, angles, ring)) = pending.pop() {
        layout.add_children(parent, angles, ring, &mut pending);
    }
    layout.scene
}

/// A node, its angles, and the ring of its children.
type Pending = (NodeId, Range<f64>, usize);

struct Layout<'a> {
    stage: &'a Stage<'a>,
    scene: Scene,
    kind: RingLayout,
    centre: Pos2,
    /// Ring 0 is the centre.
    radii: Vec<f32>,
}

impl Layout<'_> {
    fn cell(&self, angles: &Range<f64>, ring: usize) -> Sector {
        let (inner, outer) = (self.radii[ring - 1], self.radii[ring]);
        Sector { centre: self.centre, inner, outer, start: angles.start as f32, end: angles.end as f32 }
    }

    fn is_in_view(&self, sector: &Sector) -> bool {
        let reach = (sector.end - sector.start) / 2.0 * sector.outer + (sector.outer - sector.inner);
        Rect::from_center_size(Outline::Sector(*sector).middle(), Vec2::splat(2.0 * reach))
            .intersects(self.scene.bounds())
    }

    /// Whether anything from this ring outwards, between these angles, may show.
    fn can_reach_view(&self, angles: &Range<f64>, ring: usize) -> bool {
        let view = self.scene.bounds().expand(MARGIN);
        let corners =
            [view.left_top(), view.right_top(), view.left_bottom(), view.right_bottom()].map(|it| it - self.centre);
        if corners.iter().all(|corner| corner.length() < self.radii[ring - 1]) {
            return false;
        } else if view.contains(self.centre) || angles.end - angles.start >= f64::from(PI) {
            return true;
        }
        // The view is out of reach if all of it lies beyond one of the wedge's edges.
        let is_beyond = |angle: f64, sense: f32| {
            let (sin, cos) = (angle as f32).sin_cos();
            corners.iter().all(|corner| sense * corner.dot(vec2(cos, sin)) > 0.0)
        };
        !is_beyond(angles.start, -1.0) && !is_beyond(angles.end, 1.0)
    }

    fn add_centre(&mut self) {
        let (stage, node) = (self.stage, self.stage.zoom);
        let radius = self.radii[0];
        let disc =
            Outline::Sector(Sector { centre: self.centre, inner: 0.0, outer: radius - 1.0, start: 0.0, end: TAU });
        let fill = stage.fill(node);
        self.scene.add(disc, fill, Target::Node(node), disc);
        let (ink, value) = (stage.theme.ink_on(fill), stage.picture.caption(node));
        let has_two_lines = text_width(&value, TYPE_SIZE) < 1.6 * radius && radius > 2.0 * TYPE_SIZE;
        let shift = vec2(0.0, if has_two_lines { 0.62 * TYPE_SIZE } else { 0.0 });
        if let Some((name, _)) = stage.labels.fit(node, TYPE_SIZE, 1.72 * radius) {
            self.scene.labels.push(Label::new(name, TYPE_SIZE, ink, self.centre - shift, Align::Center));
        }
        if has_two_lines {
            self.scene.labels.push(Label::new(
                value,
                TYPE_SIZE,
                stage.faint_ink(ink, fill),
                self.centre + shift,
                Align::Center,
            ));
        }
    }

    fn add_children(&mut self, parent: NodeId, angles: Range<f64>, ring: usize, pending: &mut Vec<Pending>) {
        let arrangement = &self.stage.picture.arrangement;
        let (children, span) = (arrangement.children(parent), angles.end - angles.start);
        if children.is_empty() || !self.can_reach_view(&angles, ring) {
            return;
        }
        if ring == self.radii.len() {
            return self.add_rim(parent, &angles);
        }
        let least_angle = f64::from(LEAST_ARC / self.radii[ring]);
        let mut add_node = |layout: &mut Self, node: NodeId, angles: Range<f64>| {
            layout.add_node(node, layout.cell(&angles, ring));
            pending.push((node, angles, ring + 1));
        };
        if self.kind == RingLayout::Equal {
            let each = span / children.len() as f64;
            if each < least_angle {
                return self.add_crowd(
                    parent,
                    arrangement.child_places(parent),
                    arrangement.extent(parent),
                    &angles,
                    ring,
                );
            }
            for (&child, position) in children.iter().zip(0..) {
                let start = angles.start + each * f64::from(position);
                add_node(self, child, start..start + each);
            }
        } else if arrangement.extent(parent) > 0.0 {
            let whole = arrangement.start(parent)..arrangement.end(parent);
            let per_cost = span / arrangement.extent(parent);
            let angle = |cost: f64| angles.start + (cost - whole.start) * per_cost;
            slice_children(arrangement, parent, &whole, least_angle / per_cost, |slice| match slice {
                Slice::Node(child) => {
                    add_node(self, child, angle(arrangement.start(child))..angle(arrangement.end(child)))
                }
                Slice::Crowd(places, costs) => {
                    self.add_crowd(
                        parent,
                        places,
                        costs.end - costs.start,
                        &(angle(costs.start)..angle(costs.end)),
                        ring,
                    );
                }
            });
        }
    }

    fn add_node(&mut self, node: NodeId, cell: Sector) {
        if !self.is_in_view(&cell) {
            return;
        }
        let (mut sector, fill) = (inset(cell), self.stage.fill(node));
        self.scene.add(Outline::Sector(sector), fill, Target::Node(node), Outline::Sector(cell));
        let (thickness, arc) = (sector.outer - sector.inner, (sector.end - sector.start) * sector.inner);
        for (part, colour) in self.stage.turnover(node).into_iter().flatten().filter(|_| thickness > 12.0 && arc > 8.0)
        {
            let [start, end] = [part.start, part.end].map(|share| emath::lerp(sector.start..=sector.end, share as f32));
            self.scene.fill(Outline::Sector(Sector { inner: sector.outer - 3.0, start, end, ..sector }), colour);
        }
        if self.stage.shows_skylines() && thickness >= 24.0 && arc >= thickness.max(36.0) {
            let height = (thickness * 0.3).min(16.0);
            self.add_skyline(
                node,
                Sector { inner: sector.outer - height - 2.0, outer: sector.outer - 2.0, ..sector },
                fill,
            );
            sector.outer -= height + 3.0;
        }
        self.add_label(node, sector, fill);
    }

    /// Along the ring or across it, whichever shows more of the name.
    fn add_label(&mut self, node: NodeId, sector: Sector, fill: Color32) {
        let (thickness, span) = (sector.outer - sector.inner, sector.end - sector.start);
        let (radius, angle) = (sector.inner + thickness / 2.0, label_angle(&sector));
        // A label that wraps round more than a third of the circle is hard to read.
        let along = |size: f32| (thickness >= size + 1.0).then(|| span.min(2.4) * (radius - size / 2.0) - 7.0);
        let across = |size: f32| (span * (sector.inner + 3.0) >= size + 1.0).then_some(thickness - 7.0);
        let room = |size: f32| along(size).unwrap_or(0.0).max(across(size).unwrap_or(0.0));
        let fits_whole = self.stage.labels.least_width(node, TYPE_SIZE) <= room(TYPE_SIZE);
        let size = if fits_whole { TYPE_SIZE } else { self.stage.type_size(SMALL_TYPE_SIZE) };
        let Some((text, _)) = self.stage.labels.fit(node, size, room(size)) else { return };
        let placement = if along(size) >= across(size) {
            Placement::Curved { centre: sector.centre, radius, angle }
        } else {
            let upright = if angle < PI { angle - FRAC_PI_2 } else { angle + FRAC_PI_2 };
            Placement::Straight { anchor: sector.point(radius, angle), align: Align::Center, angle: upright }
        };
        self.scene.labels.push(Label { text, size, colour: self.stage.theme.ink_on(fill), is_bold: false, placement });
    }

    fn add_skyline(&mut self, node: NodeId, band: Sector, fill: Color32) {
        let Some(skyline) = self.stage.skyline(node) else { return };
        let room = ((band.end - band.start) * band.inner - 8.0).min(skyline_width(skyline));
        let middle = label_angle(&band);
        // Rank 0 is on the left, as the label reads.
        let turn = room / band.inner * if Placement::runs_anticlockwise(middle) { -1.0 } else { 1.0 };
        let piece = |from: f32, to: f32, height: f32| {
            let (a, b) = (middle + (from - 0.5) * turn, middle + (to - 0.5) * turn);
            let length = (height * (band.outer - band.inner)).max(0.6);
            let (inner, outer) =
                if turn > 0.0 { (band.inner, band.inner + length) } else { (band.outer - length, band.outer) };
            Outline::Sector(Sector { inner, outer, start: a.min(b), end: a.max(b), ..band })
        };
        let ink = self.stage.theme.ink_on(fill);
        self.scene.fill(piece(0.0, 1.0, 1.0), mix(fill, ink, 0.1));
        for (stretch, height) in skyline_bars(skyline, room).filter(|(_, height)| *height > 0.0) {
            self.scene.fill(piece(stretch.start, stretch.end, height), mix(fill, ink, 0.52));
        }
    }

    fn add_crowd(&mut self, parent: NodeId, places: Range<usize>, extent: f64, angles: &Range<f64>, ring: usize) {
        let cell = self.cell(angles, ring);
        if (cell.end - cell.start) * cell.outer >= 0.4 && self.is_in_view(&cell) {
            let low = Sector { outer: (cell.inner + cell.outer) / 2.0, ..inset(cell) };
            let fill = self.stage.crowd_fill(places.clone(), extent);
            self.scene.add(Outline::Sector(low), fill, Target::Crowd { parent, places }, Outline::Sector(cell));
        }
    }

    /// Marks the part of an outermost node whose calls go on past the depth limit.
    fn add_rim(&mut self, node: NodeId, angles: &Range<f64>) {
        let arrangement = &self.stage.picture.arrangement;
        let last = arrangement.children(node).last().copied().unwrap_or(node);
        let below = arrangement.end(last) - arrangement.start(node);
        let share = if self.kind == RingLayout::Equal { 1.0 } else { below / arrangement.extent(node) };
        let (start, end) = (angles.start as f32, (angles.start + (angles.end - angles.start) * share) as f32);
        let radius = self.radii[self.radii.len() - 1];
        let rim = Sector { centre: self.centre, inner: radius + 1.0, outer: radius + 4.0, start, end };
        if (end - start) * radius >= 0.4 && self.is_in_view(&rim) {
            self.scene.fill(Outline::Sector(inset(rim)), self.stage.crowd_fill(arrangement.child_places(node), below));
        }
    }
}

/// Nearly whole rings are all labelled at the bottom, where they line up clear of their seam.
fn label_angle(sector: &Sector) -> f32 {
    if sector.start < 0.25 * PI && sector.end > 1.75 * PI { PI } else { (sector.start + sector.end) / 2.0 }
}

/// Leaves a hairline between neighbours, where they can spare it.
fn inset(cell: Sector) -> Sector {
    let arc = (cell.end - cell.start) * cell.outer;
    let gap = if cell.is_full_circle() { 0.0 } else { (arc * 0.12).min(0.5) * 2.0 / (cell.inner + cell.outer) };
    let outer = cell.outer - ((cell.outer - cell.inner) * 0.15).min(1.0);
    Sector { outer, start: cell.start + gap, end: cell.end - gap, ..cell }
}
