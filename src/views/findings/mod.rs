//! Findings as numbered badges on any view of the tree.

mod key;
mod places;
mod placing;

use std::sync::Arc;

use ecolor::Color32;
use emath::{Align, Pos2, Rect, Vec2, vec2};

pub use places::node_of;

use super::{Badging, LEAST_TYPE, Label, Line, Outline, Scene, Stage, Target, Theme};
use crate::diagnose::Diagnosis;
use crate::model::{NodeId, Tree};
use crate::query::{FindingsState, Picture};
use crate::text::clipped;
use placing::Placer;

/// More would hide the tree.
const MOST_PINS: usize = 30;
const HEIGHT: f32 = 13.0;

#[derive(Clone)]
pub struct Overlay {
    pub diagnosis: Arc<Diagnosis>,
    /// Of the findings that pass the filter, worst first.
    pub pins: Vec<Pin>,
    chosen: Option<usize>,
    /// The finding whose cause is joined to its symptom.
    pub(super) linked: Option<usize>,
}

/// A finding's nodes in one picture. `None` is one that it lacks, or that its filters took out.
#[derive(Clone, Copy)]
pub struct Pin {
    pub number: usize,
    pub symptom: Option<NodeId>,
    pub cause: Option<NodeId>,
}

#[derive(Debug, PartialEq)]
pub struct Badge {
    pub numbers: Vec<usize>,
    pub is_of_causes: bool,
    /// Whether all that it stands for lies in callees that do not show.
    pub is_rolled_up: bool,
    pub is_chosen: bool,
    pub title: String,
    pub details: String,
}

impl Badge {
    /// With no tooltip.
    pub fn of_number(number: usize, is_of_causes: bool, is_chosen: bool) -> Self {
        let (title, details) = Default::default();
        Self { numbers: vec![number], is_of_causes, is_rolled_up: false, is_chosen, title, details }
    }

    fn label(&self, colour: Color32, centre: Pos2) -> Label {
        let numbers = match &self.numbers[..] {
            [first, _, _, _, ..] => format!("{first} +{}", self.numbers.len() - 1),
            numbers => numbers.iter().map(usize::to_string).collect::<Vec<_>>().join(","),
        };
        Label::new(numbers + if self.is_rolled_up { "…" } else { "" }, LEAST_TYPE, colour, centre, Align::Center).bold()
    }

    pub fn size(&self) -> Vec2 {
        vec2((self.label(Color32::BLACK, Pos2::ZERO).width() + 6.5).max(HEIGHT), HEIGHT)
    }

    /// A symptom's is solid and a cause's hollow, so that they differ in grey too.
    pub fn draw(self, scene: &mut Scene, theme: &Theme, centre: Pos2) {
        let rect = Rect::from_center_size(centre, self.size());
        let colour = if self.is_chosen { theme.accent } else { theme.text };
        scene.labels.push(self.label(if self.is_of_causes { colour } else { theme.canvas }, centre));
        scene.fill(Outline::Pill(rect.expand(1.0)), theme.canvas);
        let (is_hollow, target) = (self.is_of_causes, Target::Badge(self.into()));
        scene.add(Outline::Pill(rect), colour, target.clone(), Outline::Box(rect.expand(2.0)));
        if is_hollow {
            scene.marks.push(super::Mark {
                outline: Outline::Pill(rect.shrink(1.1)),
                fill: theme.canvas,
                target: Some(target),
            });
        }
    }
}

impl Overlay {
    pub fn new(diagnosis: &Arc<Diagnosis>, picture: &Picture, state: &FindingsState) -> Self {
        let passing = diagnosis.findings.iter().zip(1..).filter(|(finding, _)| finding.mentions(&state.filter));
        let pin = |(finding, number): (&crate::diagnose::Finding, usize)| {
            let symptom = places::node_of(picture, &finding.path);
            let cause = finding.cause.as_ref().and_then(|cause| places::node_of(picture, &cause.path));
            Pin { number, symptom, cause: cause.filter(|&cause| Some(cause) != symptom) }
        };
        let chosen = state.chosen_number();
        Self { diagnosis: diagnosis.clone(), pins: passing.map(pin).collect(), chosen, linked: chosen }
    }

    /// For a figure, in which nothing can be clicked.
    pub fn linking_the_worst(self) -> Self {
        Self { linked: self.linked.or(self.pins.first().map(|pin| pin.number)), ..self }
    }

    /// Each with its number, and whether it is a cause.
    fn nodes(&self) -> impl Iterator<Item = (NodeId, usize, bool)> {
        let shown = self.pins.iter().enumerate().filter(|(at, pin)| *at < MOST_PINS || Some(pin.number) == self.chosen);
        shown.flat_map(|(_, pin)| {
            [(pin.symptom, false), (pin.cause, true)].into_iter().filter_map(|(it, role)| Some((it?, pin.number, role)))
        })
    }

    /// `host` gives the node that stands for one that may not show.
    pub fn badges(&self, host: impl Fn(NodeId) -> Option<NodeId>) -> Vec<(NodeId, Badge)> {
        let mut badges: Vec<(NodeId, Badge)> = Vec::new();
        for (node, number, is_cause) in self.nodes() {
            let Some(host) = host(node) else { continue };
            let (finding, is_chosen) = (&self.diagnosis.findings[number - 1], Some(number) == self.chosen);
            let title =
                format!("{} {number}: {}", if is_cause { "The cause of finding" } else { "Finding" }, finding.title);
            match badges.iter_mut().find(|(other, badge)| *other == host && badge.is_of_causes == is_cause) {
                Some((_, badge)) => {
                    badge.details =
                        if badge.numbers.len() == 1 { title } else { format!("{}; {title}", badge.details) };
                    badge.numbers.push(number);
                    (badge.is_chosen, badge.is_rolled_up) =
                        (badge.is_chosen || is_chosen, badge.is_rolled_up && host != node);
                }
                None => {
                    let details = clipped(&finding.explanation, 400).into();
                    let badge = Badge::of_number(number, is_cause, is_chosen);
                    badges.push((host, Badge { is_rolled_up: host != node, title, details, ..badge }));
                }
            }
        }
        badges
    }

    /// For a row of a table. A closed one takes in its callees.
    pub fn badges_of_row(&self, tree: &Tree, row: NodeId, is_open: bool) -> Vec<Badge> {
        let host = |node| (node == row || (!is_open && tree.contains(row, node))).then_some(row);
        self.badges(host).into_iter().map(|(_, badge)| badge).collect()
    }

    pub fn draw(&self, scene: &mut Scene, stage: &Stage<'_>) {
        let (tree, mut nodes) = (stage.picture.tree(), Vec::from_iter(self.nodes().map(|(node, ..)| node)));
        if scene.badging == Badging::Nowhere || nodes.is_empty() {
            return;
        }
        nodes.sort();
        let leads_to_one =
            |drawn| nodes.get(nodes.partition_point(|&it| it < drawn)).is_some_and(|&it| tree.contains(drawn, it));
        let hosts = scene.marks.iter().filter_map(|mark| match mark.target {
            Some(Target::Node(drawn)) if leads_to_one(drawn) => Some((drawn, mark.outline)),
            _ => None,
        });
        let hosts: std::collections::BTreeMap<NodeId, Outline> = hosts.collect();
        let host = |node| hosts.range(..=node).rev().map(|(drawn, _)| *drawn).find(|&drawn| tree.contains(drawn, node));

        let (mut placer, mut ends) = (Placer::new(scene), [None; 2]);
        let mut badges = self.badges(host);
        // The small nodes have less choice.
        badges.sort_by(|a, b| stage.picture.by_value.extent(a.0).total_cmp(&stage.picture.by_value.extent(b.0)));
        for (node, badge) in badges {
            let Some(rect) = placer.place(scene, stage, node, hosts[&node], badge.size()) else { continue };
            if self.linked.is_some_and(|linked| badge.numbers.contains(&linked)) {
                ends[usize::from(badge.is_of_causes)] = Some(rect);
            }
            badge.draw(scene, stage.theme, rect.center());
        }
        if let [Some(symptom), Some(cause)] = ends {
            add_link(scene, stage.theme, cause, symptom);
        }
    }
}

/// An arrow that bows to the side on which it crosses less text.
pub fn add_link(scene: &mut Scene, theme: &Theme, from: Rect, to: Rect) {
    let (start, end) = (from.center(), to.center());
    let bow = |bulge: f32| {
        let bend =
            start.lerp(end, 0.5) + (end - start).rot90().normalized() * bulge * start.distance(end).clamp(60.0, 260.0);
        let along = (0..=48u8).map(|step| f32::from(step) / 48.0);
        let points = along.map(|share| start.lerp(bend, share).lerp(bend.lerp(end, share), share));
        points.filter(|&point| !from.expand(1.0).contains(point) && !to.expand(2.5).contains(point)).collect::<Vec<_>>()
    };
    let near = Rect::from_two_pos(start, end).expand(100.0);
    let words = scene.labels.iter().filter(|label| near.contains(label.middle()));
    let words: Vec<Rect> = words.map(|label| Rect::from_points(&label.spine(0.0)).expand(0.5 * label.size)).collect();
    let faults = |points: &Vec<Pos2>| {
        let crossed = points.iter().filter(|&&point| words.iter().any(|word| word.contains(point))).count();
        crossed + 10 * points.iter().filter(|&&point| !scene.bounds().contains(point)).count()
    };
    // Between neighbours, a flat arrow would hide behind the badges.
    let bulges = [0.25, -0.25, 0.5, -0.5, 0.1, -0.1, 0.75, -0.75].into_iter();
    let points = bulges
        .filter(|bulge: &f32| bulge.abs() > 0.7 || start.distance(end) > 40.0)
        .map(bow)
        .min_by_key(faults)
        .unwrap_or_default();
    let [.., before, _, tip] = points[..] else { return };
    let back = (before - tip).normalized() * 6.0;
    let head = vec![tip + back + 0.5 * back.rot90(), tip, tip + back - 0.5 * back.rot90()];
    for (width, colour) in [(3.2, theme.canvas), (1.4, theme.text)] {
        scene.strokes.extend([&points, &head].map(|points| Line { points: points.clone(), width, colour }));
    }
}
