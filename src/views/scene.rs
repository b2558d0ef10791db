//! The shapes that layouts make, and that the screen, the exporters and the tests all take.

use std::f32::consts::TAU;
use std::ops::Range;
use std::sync::Arc;

use ecolor::Color32;
use emath::{Align, Pos2, Rect, Vec2, pos2, vec2};

use crate::model::{NodeId, Tree};
use crate::query::Subject;

/// Drawn in the order of its fields. Coordinates are in points, from the top left.
#[derive(Clone, Debug, Default)]
pub struct Scene {
    pub size: Vec2,
    pub lines: Vec<Line>,
    pub marks: Vec<Mark>,
    /// Lines that lie over the marks.
    pub strokes: Vec<Line>,
    pub labels: Vec<Label>,
    /// Later ones lie on top.
    pub hits: Vec<Hit>,
    /// In a figure, what the page is to write in the room that the view left for its title.
    pub title: Option<String>,
    pub badging: Badging,
}

/// Where the badge of a finding goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Badging {
    /// It is no view of the tree.
    #[default]
    Nowhere,
    OnNode,
    /// The node's size means something.
    BesideNode,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outline {
    Box(Rect),
    /// A box with round ends.
    Pill(Rect),
    Sector(Sector),
    Ribbon(Ribbon),
}

/// A band that runs level at both ends. `start` and `end` are on its upper edge.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ribbon {
    pub start: Pos2,
    pub end: Pos2,
    pub height: f32,
}

impl Ribbon {
    fn upper(&self, share: f32) -> Pos2 {
        pos2(
            emath::lerp(self.start.x..=self.end.x, share),
            emath::lerp(self.start.y..=self.end.y, share * share * (3.0 - 2.0 * share)),
        )
    }

    pub fn upper_edge(&self) -> impl DoubleEndedIterator<Item = Pos2> {
        (0..=32u8).map(|step| self.upper(f32::from(step) / 32.0))
    }
}

/// Angles are in radians, clockwise from the top.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sector {
    pub centre: Pos2,
    pub inner: f32,
    pub outer: f32,
    pub start: f32,
    pub end: f32,
}

#[derive(Clone, Debug)]
pub struct Mark {
    pub outline: Outline,
    pub fill: Color32,
    /// What it stands for, if it is no mere decoration.
    pub target: Option<Target>,
}

#[derive(Clone, Debug)]
pub struct Line {
    pub points: Vec<Pos2>,
    pub width: f32,
    pub colour: Color32,
}

#[derive(Clone, Debug)]
pub struct Label {
    pub text: String,
    pub size: f32,
    pub colour: Color32,
    pub is_bold: bool,
    pub placement: Placement,
}

/// Positions are on the middle line of the text.
#[derive(Clone, Copy, Debug)]
pub enum Placement {
    /// `angle` turns the text clockwise about `anchor`.
    Straight { anchor: Pos2, align: Align, angle: f32 },
    /// Centred at `angle` on a circle. In the lower half it runs anticlockwise, so as to stay upright.
    Curved { centre: Pos2, radius: f32, angle: f32 },
}

#[derive(Clone, Debug)]
pub struct Hit {
    pub outline: Outline,
    pub target: Target,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Node(NodeId),
    /// Siblings too narrow to draw, by their places in the arrangement.
    Crowd {
        parent: NodeId,
        places: Range<usize>,
    },
    Subject(Arc<Subject>),
    Badge(Arc<super::findings::Badge>),
    /// A control that sets how many of a node's callees show.
    Callees {
        node: NodeId,
        count: usize,
    },
    /// A control that shows the last of `count` calls that an edge passes over.
    Skipped {
        last: NodeId,
        count: usize,
    },
}

impl Target {
    /// The node that it is, or the costliest of those that it stands for.
    pub fn node(&self) -> Option<NodeId> {
        match self {
            Self::Node(node) => Some(*node),
            Self::Subject(subject) => subject.node,
            _ => None,
        }
    }
}

impl Sector {
    pub fn point(&self, radius: f32, angle: f32) -> Pos2 {
        self.centre + radius * vec2(angle.sin(), -angle.cos())
    }

    pub fn is_full_circle(&self) -> bool {
        self.end - self.start >= TAU - 1e-4
    }

    /// How many straight pieces make its arcs look round.
    pub fn pieces(&self) -> usize {
        ((self.end - self.start) * self.outer.sqrt() * 1.1).ceil().max(1.0) as usize
    }

    pub fn arc(&self, radius: f32) -> impl DoubleEndedIterator<Item = Pos2> {
        let pieces = self.pieces();
        (0..=pieces)
            .map(move |step| self.point(radius, emath::lerp(self.start..=self.end, step as f32 / pieces as f32)))
    }
}

impl Outline {
    pub fn contains(&self, point: Pos2) -> bool {
        match self {
            Self::Box(rect) | Self::Pill(rect) => rect.contains(point),
            Self::Ribbon(ribbon) => {
                let share = emath::inverse_lerp(ribbon.start.x..=ribbon.end.x, point.x)
                    .filter(|share| (0.0..=1.0).contains(share));
                share.is_some_and(|share| (0.0..=ribbon.height).contains(&(point.y - ribbon.upper(share).y)))
            }
            Self::Sector(sector) => {
                let offset = point - sector.centre;
                let angle = offset.x.atan2(-offset.y).rem_euclid(TAU);
                (sector.inner..=sector.outer).contains(&offset.length()) && (sector.start..=sector.end).contains(&angle)
            }
        }
    }

    /// A point well inside.
    pub fn middle(&self) -> Pos2 {
        match self {
            Self::Box(rect) | Self::Pill(rect) => rect.center(),
            Self::Ribbon(ribbon) => ribbon.upper(0.5) + vec2(0.0, ribbon.height / 2.0),
            Self::Sector(sector) if sector.inner == 0.0 => sector.centre,
            Self::Sector(sector) => {
                sector.point((sector.inner + sector.outer) / 2.0, (sector.start + sector.end) / 2.0)
            }
        }
    }

    /// Closed paths along its border.
    pub fn border(&self) -> Vec<Vec<Pos2>> {
        match self {
            Self::Box(rect) | Self::Pill(rect) => {
                vec![vec![rect.left_top(), rect.right_top(), rect.right_bottom(), rect.left_bottom()]]
            }
            Self::Ribbon(ribbon) => vec![
                ribbon
                    .upper_edge()
                    .chain(ribbon.upper_edge().rev().map(|point| point + vec2(0.0, ribbon.height)))
                    .collect(),
            ],
            Self::Sector(sector) if sector.is_full_circle() => {
                let radii = [sector.outer, sector.inner].into_iter().filter(|&radius| radius > 0.0);
                radii.map(|radius| sector.arc(radius).skip(1).collect()).collect()
            }
            Self::Sector(sector) => vec![sector.arc(sector.outer).chain(sector.arc(sector.inner).rev()).collect()],
        }
    }

    fn translate(&mut self, offset: Vec2) {
        match self {
            Self::Box(rect) | Self::Pill(rect) => *rect = rect.translate(offset),
            Self::Sector(sector) => sector.centre += offset,
            Self::Ribbon(ribbon) => (ribbon.start, ribbon.end) = (ribbon.start + offset, ribbon.end + offset),
        }
    }
}

impl Label {
    pub fn new(text: impl Into<String>, size: f32, colour: Color32, anchor: Pos2, align: Align) -> Self {
        let placement = Placement::Straight { anchor, align, angle: 0.0 };
        Self { text: text.into(), size, colour, is_bold: false, placement }
    }

    pub fn width(&self) -> f32 {
        super::font::width_in(&self.text, self.size, self.is_bold)
    }

    pub fn middle(&self) -> Pos2 {
        match self.placement {
            Placement::Straight { anchor, align, angle } => {
                anchor + Vec2::angled(angle) * self.width() * (0.5 - align.to_factor())
            }
            Placement::Curved { centre, radius, angle } => centre + radius * vec2(angle.sin(), -angle.cos()),
        }
    }

    /// Points along its middle line, which stop `inset` short of both ends.
    pub fn spine(&self, inset: f32) -> Vec<Pos2> {
        let (half, middle) = ((self.width() / 2.0 - inset).max(0.0), self.middle());
        match self.placement {
            Placement::Straight { angle, .. } => [-half, half].map(|it| middle + Vec2::angled(angle) * it).into(),
            Placement::Curved { centre, radius, angle } => {
                let (start, end) = (angle - half / radius, angle + half / radius);
                Sector { centre, inner: radius, outer: radius, start, end }.arc(radius).collect()
            }
        }
    }

    pub fn bold(self) -> Self {
        Self { is_bold: true, ..self }
    }
}

impl Placement {
    pub fn runs_anticlockwise(angle: f32) -> bool {
        angle.cos() < -1e-3
    }
}

impl Scene {
    pub fn new(size: Vec2) -> Self {
        Self { size, ..Self::default() }
    }

    /// Its nodes take the badges of findings.
    pub fn of_tree(size: Vec2) -> Self {
        Self { badging: Badging::OnNode, ..Self::new(size) }
    }

    pub fn bounds(&self) -> Rect {
        Rect::from_min_size(pos2(0.0, 0.0), self.size)
    }

    pub fn fill(&mut self, outline: Outline, fill: Color32) {
        self.marks.push(Mark { outline, fill, target: None });
    }

    /// Draws `outline`, and lets the pointer find `target` in `reach`.
    pub fn add(&mut self, outline: Outline, fill: Color32, target: Target, reach: Outline) {
        self.marks.push(Mark { outline, fill, target: Some(target.clone()) });
        self.hits.push(Hit { outline: reach, target });
    }

    pub fn target_at(&self, point: Pos2) -> Option<&Target> {
        self.hits.iter().rev().find(|hit| hit.outline.contains(point)).map(|hit| &hit.target)
    }

    pub fn outline_of(&self, target: &Target) -> Option<Outline> {
        self.marks.iter().find(|mark| mark.target.as_ref() == Some(target)).map(|mark| mark.outline)
    }

    /// The node itself, or else what stands for its function.
    pub fn outline_for(&self, tree: &Tree, node: NodeId) -> Option<Outline> {
        let stands_for = |mark: &&Mark| match &mark.target {
            Some(Target::Subject(subject)) => subject.ranks.is_none() && subject.title == tree.label(node),
            _ => false,
        };
        self.outline_of(&Target::Node(node)).or_else(|| self.marks.iter().find(stands_for).map(|mark| mark.outline))
    }

    /// The deepest of `node` and its callers that is drawn.
    pub fn nearest_drawn(&self, tree: &Tree, node: NodeId) -> Option<(NodeId, Outline)> {
        let callers = self.marks.iter().filter_map(|mark| match mark.target {
            Some(Target::Node(drawn)) if tree.contains(drawn, node) => Some((drawn, mark.outline)),
            _ => None,
        });
        callers.max_by_key(|(drawn, _)| *drawn)
    }

    /// Draws `other` with its top left corner at `offset`.
    pub fn append(&mut self, mut other: Self, offset: Vec2) {
        other
            .lines
            .iter_mut()
            .chain(&mut other.strokes)
            .flat_map(|line| &mut line.points)
            .for_each(|point| *point += offset);
        other.marks.iter_mut().for_each(|mark| mark.outline.translate(offset));
        other.hits.iter_mut().for_each(|hit| hit.outline.translate(offset));
        for label in &mut other.labels {
            let (Placement::Straight { anchor: point, .. } | Placement::Curved { centre: point, .. }) =
                &mut label.placement;
            *point += offset;
        }
        self.badging = self.badging.max(other.badging);
        self.lines.append(&mut other.lines);
        self.marks.append(&mut other.marks);
        self.strokes.append(&mut other.strokes);
        self.labels.append(&mut other.labels);
        self.hits.append(&mut other.hits);
    }
}

/// Magnifies and moves a view that fits its viewport at rest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    pub scale: f32,
    pub offset: Vec2,
}

impl Default for Camera {
    fn default() -> Self {
        Self { scale: 1.0, offset: Vec2::ZERO }
    }
}

impl Camera {
    pub fn screen_from_world(&self, point: Pos2) -> Pos2 {
        point * self.scale + self.offset
    }

    /// Keeps what is under `fixed` in place.
    pub fn zoom_about(&mut self, fixed: Pos2, factor: f32, limits: std::ops::RangeInclusive<f32>) {
        let scale = (self.scale * factor).clamp(*limits.start(), *limits.end());
        self.offset = fixed.to_vec2() - (fixed.to_vec2() - self.offset) * (scale / self.scale);
        self.scale = scale;
    }

    /// Centres content that is smaller than the viewport, and keeps larger content covering it.
    pub fn confine(&mut self, content: Vec2, viewport: Vec2) {
        for axis in 0..2 {
            let spare = viewport[axis] - content[axis] * self.scale;
            self.offset[axis] = if spare >= 0.0 { spare / 2.0 } else { self.offset[axis].clamp(spare, 0.0) };
        }
    }
}
