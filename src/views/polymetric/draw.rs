//! The shapes of a polymetric diagram.

use ecolor::Color32;
use emath::{Align, Pos2, Rect, Vec2, pos2, vec2};

use super::prune::Branch;
use super::{Diagram, LINE_HEIGHT, MARGIN};
use crate::query::compare::Status;
use crate::text::grouped;
use crate::views::legend::Legend;
use crate::views::stage::{cost_level, imbalance_level};
use crate::views::{Badging, Camera, Label, Line, Outline, Scene, Stage, Target, mix, text_width};

/// Yellow, as in the evolution blueprint.
const NEW_HUE: Option<usize> = Some(3);
const TYPE_SIZE: f32 = 11.0;
const BADGE_TYPE_SIZE: f32 = 9.0;
const LEAST_READABLE: f32 = 6.5;
/// How many more callees one click shows.
const CALLEES_PER_CLICK: usize = 12;

pub fn scene(diagram: &Diagram, stage: &Stage<'_>, viewport: Vec2, camera: Camera) -> Scene {
    let mut drawing =
        Drawing { diagram, stage, camera, scene: Scene { badging: Badging::BesideNode, ..Scene::new(viewport) } };
    for (index, branch) in diagram.branches.iter().enumerate() {
        if let Some(parent) = branch.parent {
            drawing.add_edge(parent, index);
        }
        drawing.add_node(branch, drawing.box_of(index));
    }
    drawing.scene
}

pub fn key(diagram: &Diagram, stage: &Stage<'_>, width: f32) -> Scene {
    let (picture, mut legend) = (stage.picture, Legend::new(stage.theme, width));
    let sides = [("Width", &picture.box_width), ("Height", &picture.box_height)];
    for ((side, channel), highest) in sides.into_iter().zip(diagram.highest) {
        legend.add_note(side, &format!("{}, up to {}", channel.label(), channel.format(highest)));
    }
    match &picture.box_colour {
        Some(channel) if channel.is_ratio() => legend.add_imbalance_ramp(&channel.label()),
        Some(channel) => legend.add_cost_ramp(&channel.label(), diagram.highest[2], |value| channel.format(value)),
        None if picture.change.is_some() => {
            legend.add_swatch(stage.theme.hue(NEW_HUE), "new", "");
            legend.add_swatch(stage.theme.weak_text, "gone", "");
        }
        None => {}
    }
    if !stage.is_figure || diagram.branches.iter().any(|branch| branch.hidden_callees > 0) {
        legend.add_note("+n", "callees hidden");
    }
    if !stage.is_figure || diagram.branches.iter().any(|branch| branch.skipped > 0) {
        legend.add_note("n›", "calls passed over");
    }
    legend.finish()
}

struct Drawing<'a> {
    diagram: &'a Diagram,
    stage: &'a Stage<'a>,
    camera: Camera,
    scene: Scene,
}

impl Drawing<'_> {
    fn box_of(&self, index: usize) -> Rect {
        let (rect, stage) = (self.diagram.boxes[index], self.stage);
        let corner = |point: Pos2| {
            let point = self.camera.screen_from_world(point);
            pos2(stage.snap(point.x), stage.snap(point.y))
        };
        Rect::from_min_max(corner(rect.min), corner(rect.max))
    }

    fn scaled(&self, length: f32) -> f32 {
        length * self.camera.scale
    }

    /// In half points, so that zooming does not fill the glyph cache with sizes. `None` if too small to read.
    fn type_size(&self, size: f32) -> Option<f32> {
        Some((self.scaled(self.stage.type_size(size)) * 2.0).floor() / 2.0).filter(|&size| size >= LEAST_READABLE)
    }

    fn add_edge(&mut self, parent: usize, child: usize) {
        let (from, to) = (self.box_of(parent).right_center(), self.box_of(child).left_center());
        if !Rect::from_two_pos(from, to).expand(20.0).intersects(self.scene.bounds()) {
            return;
        }
        // The bend comes late, and so passes clear of the parent's label.
        let bend = pos2((to.x - self.scaled(26.0)).max(from.x), from.y);
        let curve = (0..=12).map(|step| {
            let along = step as f32 / 12.0;
            let rise = along * along * (3.0 - 2.0 * along);
            let run = 1.5 * along * (1.0 - along) + along.powi(3);
            pos2(emath::lerp(bend.x..=to.x, run), emath::lerp(bend.y..=to.y, rise))
        });
        let (theme, branch) = (self.stage.theme, &self.diagram.branches[child]);
        let share =
            self.stage.picture.by_value.extent(branch.node) / self.stage.picture.by_value.extent(self.stage.zoom);
        let width = self.scaled(1.0 + 1.5 * share.max(0.0).sqrt() as f32);
        self.scene.lines.push(Line { points: [from].into_iter().chain(curve).collect(), width, colour: theme.crowd });
    }

    fn fill(&self, branch: &Branch) -> Color32 {
        let (stage, picture) = (self.stage, self.stage.picture);
        let Some(channel) = &picture.box_colour else {
            return match picture.change.as_ref().map(|change| change.status(branch.node)) {
                Some(Status::New) => stage.with_search(branch.node, stage.theme.hue(NEW_HUE)),
                Some(Status::Gone) => stage.with_search(branch.node, stage.theme.weak_text),
                _ => stage.fill(branch.node),
            };
        };
        let value = channel.get(branch.node);
        let level =
            if channel.is_ratio() { imbalance_level(value) } else { cost_level(value, self.diagram.highest[2]) };
        self.stage.with_search(branch.node, self.stage.theme.heat(level))
    }

    fn add_node(&mut self, branch: &Branch, rect: Rect) {
        let (stage, node) = (self.stage, branch.node);
        let right_edge = self.camera.screen_from_world(pos2(self.diagram.size.x - MARGIN, 0.0)).x;
        if !rect.with_max_x(right_edge).expand(self.scaled(2.0 * LINE_HEIGHT)).intersects(self.scene.bounds()) {
            return;
        }
        let fill = self.fill(branch);
        // A rim keeps the palest boxes visible.
        self.scene.fill(Outline::Box(rect.expand(stage.pixel)), mix(fill, stage.theme.text, 0.3));
        let (labels_before, controls_before) = (self.scene.labels.len(), self.scene.hits.len());
        let text_area = match branch.children {
            0 => self.label_leaf(branch, rect, right_edge),
            _ => self.label_fork(branch, rect),
        };
        let reach =
            rect.expand(3.0).union(text_area.filter(|_| self.scene.labels.len() > labels_before).unwrap_or(rect));
        self.scene.add(Outline::Box(rect), fill, Target::Node(node), Outline::Box(reach));
        // The node's controls lie on top of it.
        self.scene.hits[controls_before..].rotate_right(1);
    }

    /// The badge for the calls that lead to the node unseen, if there are any. Gives the room that it takes.
    fn add_skipped(&mut self, branch: &Branch, anchor: Pos2) -> f32 {
        let Some(last) = self.stage.picture.tree().parent(branch.node).filter(|_| branch.skipped > 0) else {
            return 0.0;
        };
        let text = format!("{}›", grouped(branch.skipped as u64));
        self.add_badge(&text, anchor, Target::Skipped { last, count: branch.skipped })
    }

    /// Gives the area that it takes.
    fn add_name(&mut self, branch: &Branch, anchor: Pos2, room: f32) -> Option<Rect> {
        let (stage, size) = (self.stage, self.type_size(TYPE_SIZE)?);
        let (name, width) = stage.labels.fit_with_function(branch.node, size, room)?;
        let is_found = stage.picture.matches.as_ref().is_some_and(|matches| matches.contains(branch.node));
        self.scene.labels.push(Label::new(
            name,
            size,
            if is_found { stage.theme.found } else { stage.theme.text },
            anchor,
            Align::Min,
        ));
        Some(Rect::from_x_y_ranges(anchor.x..=anchor.x + width, anchor.y - size * 0.6..=anchor.y + size * 0.6))
    }

    fn label_leaf(&mut self, branch: &Branch, rect: Rect, right_edge: f32) -> Option<Rect> {
        let (size, gap) = (self.type_size(TYPE_SIZE)?, self.scaled(6.0));
        let mut anchor = rect.right_center() + vec2(gap, 0.0);
        anchor.x += self.add_skipped(branch, anchor);
        let value = self.stage.picture.caption(branch.node);
        let digits = branch.hidden_callees.checked_ilog10().map(|last| last as f32 + 1.0);
        let badge_room = digits.map_or(0.0, |digits| self.scaled(20.0 + 8.0 * digits));
        let (room, value_room) =
            ((right_edge - anchor.x - badge_room).min(self.scaled(330.0)), text_width(&value, size) + gap);
        let has_value = room - value_room >= self.stage.labels.least_width(branch.node, size).min(self.scaled(90.0));
        if !has_value && rect.height() >= 1.7 * size {
            anchor.y -= 0.55 * size;
            let under = anchor + vec2(0.0, 1.1 * size);
            self.scene.labels.push(Label::new(&*value, size, self.stage.theme.weak_text, under, Align::Min));
        }
        let mut area = self.add_name(branch, anchor, room - if has_value { value_room } else { 0.0 })?;
        if has_value {
            let anchor = area.right_center() + vec2(gap, 0.0);
            self.scene.labels.push(Label::new(value, size, self.stage.theme.weak_text, anchor, Align::Min));
            area.max.x += value_room;
        }
        self.add_more(branch, area.right_center() + vec2(gap, 0.0));
        Some(area)
    }

    fn label_fork(&mut self, branch: &Branch, rect: Rect) -> Option<Rect> {
        let half_line = self.scaled(LINE_HEIGHT / 2.0 + 1.0);
        let mut below = rect.left_bottom() + vec2(0.0, half_line);
        below.x += self.add_skipped(branch, below);
        if !self.stage.is_figure {
            below.x += self.add_badge("−", below, Target::Callees { node: branch.node, count: 0 });
        }
        self.add_more(branch, below);
        self.add_name(branch, rect.left_top() - vec2(0.0, half_line), self.scaled(self.diagram.column_width - 8.0))
    }

    fn add_more(&mut self, branch: &Branch, anchor: Pos2) {
        if branch.hidden_callees > 0 {
            let count = (branch.leading_callees + CALLEES_PER_CLICK).max(2 * branch.leading_callees);
            let text = format!("+{}", grouped(branch.hidden_callees as u64));
            self.add_badge(&text, anchor, Target::Callees { node: branch.node, count });
        }
    }

    /// Gives the room that it takes.
    fn add_badge(&mut self, text: &str, left_centre: Pos2, target: Target) -> f32 {
        let Some(size) = self.type_size(BADGE_TYPE_SIZE) else { return 0.0 };
        let (theme, extent) = (self.stage.theme, vec2(text_width(text, size) + size * 0.8, size * 1.3));
        let rect = Rect::from_min_size(left_centre - vec2(0.0, extent.y / 2.0), extent);
        self.scene.add(
            Outline::Pill(rect),
            mix(theme.control, theme.canvas, 0.2),
            target,
            Outline::Pill(rect.expand(1.0)),
        );
        self.scene.labels.push(Label::new(text, size, theme.weak_text, rect.center(), Align::Center));
        extent.x + self.scaled(2.5)
    }
}
