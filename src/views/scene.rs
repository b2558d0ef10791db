//! The shapes that layouts make, and that the screen, the exporters and the tests all take.

use std::ops::Range;
use std::sync::Arc;

use ecolor::Color32;
use emath::{Align, Pos2, Rect, Vec2, pos2, vec2};

use super::{Outline, Sector};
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
