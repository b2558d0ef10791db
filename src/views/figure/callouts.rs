//! Words that stand outside their node, on a line to it: the user's notes, and the names of nodes that matter but have
//! no room for one.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use emath::{Pos2, Rect, Vec2, pos2, vec2};
use rayon::prelude::*;

use super::stacked;
use crate::model::{NodeId, NodePath};
use crate::query::ViewState;
use crate::text::clipped;
use crate::views::occupancy::{self, Occupancy, Patch};
use crate::views::prose::Prose;
use crate::views::{Badging, LEAST_TYPE, Label, Line, Outline, Scene, Stage, Target};

/// What a view may grow by, on the side of its leaves.
const BAND: f32 = 64.0;
const ATTEMPTS: usize = 3;
const STEP: f32 = 5.0;
const REACH: f32 = 260.0;
/// Of the cost on show.
const LEAST_SHARE: f64 = 0.01;
const MOST_CHARACTERS: usize = 600;

#[derive(Clone, Copy, PartialEq)]
pub enum Margin {
    Above,
    Below,
}

struct Sheet<'a> {
    stage: &'a Stage<'a>,
    scene: Scene,
    /// What is in use so far.
    used: Rect,
    ink: Occupancy,
    /// What no leader may cross.
    text: Occupancy,
}

/// Of the nodes with no note, `most` get a callout. A note that finds no place goes under the view.
pub fn add(view: Scene, stage: &Stage<'_>, state: &ViewState, most: usize, margin: Margin) -> Scene {
    let with_cost = |path| place_of(stage, path).filter(|_| view.badging != Badging::Nowhere);
    let notes: Vec<(NodeId, &str)> =
        state.notes.iter().filter_map(|it| Some((with_cost(&it.node)?, &*it.text))).collect();
    let marked: Vec<NodeId> = state.highlights.iter().chain(&state.selection).filter_map(with_cost).collect();
    let mut unnamed = unnamed(&view, stage, most, &notes, &marked);
    if notes.is_empty() && unnamed.is_empty() {
        return view;
    }
    let mut best = attempt(view.clone(), stage, &notes, &unnamed, margin);
    // One that others have shut in gets the first choice next time.
    let mut missing = best.1.clone();
    for _ in 0..ATTEMPTS {
        let Some(&first) = missing.first() else { break };
        unnamed[..=first].rotate_right(1);
        let next = attempt(view.clone(), stage, &notes, &unnamed, margin);
        missing = next.1.iter().copied().filter(|&place| place > 0).collect();
        if next.1.len() < best.1.len() {
            best = next;
        }
    }
    best.0
}

/// The node, if it has a cost and the zoom leaves it in.
pub fn place_of(stage: &Stage<'_>, path: &NodePath) -> Option<NodeId> {
    let (tree, zoom) = (stage.picture.tree(), stage.zoom);
    let node = tree.find(path).filter(|&node| tree.contains(zoom, node) || tree.contains(node, zoom))?;
    (stage.picture.by_value.extent(node) > 0.0).then_some(node)
}

/// Also gives the places in `unnamed` of those that found no room.
fn attempt(
    mut view: Scene,
    stage: &Stage<'_>,
    notes: &[(NodeId, &str)],
    unnamed: &[(NodeId, Outline)],
    margin: Margin,
) -> (Scene, Vec<usize>) {
    let gives_way = |label: &Label| is_stub(label) && unnamed.iter().any(|(_, it)| it.contains(label.middle()));
    let stubs: Vec<Label> = view.labels.extract_if(.., |label| gives_way(label)).collect();
    let (tree, width, mut sheet) = (stage.picture.tree(), view.size.x, Sheet::new(view, stage, margin));
    let mut footnotes = Prose::of_size(width, LEAST_TYPE);
    for &(node, text) in notes {
        let Some((drawn, outline)) = sheet.scene.nearest_drawn(tree, node) else { continue };
        let is_named = drawn == node && is_named(&sheet.scene, outline);
        let write = |prose: &mut Prose, needs_name: bool| {
            if needs_name {
                prose.write(&format!("{}:", name(stage, node, 0.6 * width)), stage.theme.text, true);
            }
            prose.write_phrase(3.0, &clipped(text, MOST_CHARACTERS), stage.theme.text, false);
        };
        let mut blocks = [190.0, 120.0, 320.0].into_iter().map(|most: f32| {
            let mut prose = Prose::of_size(most.min(width - 8.0), LEAST_TYPE);
            write(&mut prose, !is_named);
            prose.finish()
        });
        if !blocks.any(|block| sheet.place(block, outline, f32::MAX)) {
            footnotes.break_line();
            write(&mut footnotes, true);
        }
    }
    let (longest, mut missing) = ((0.55 * sheet.scene.size.y).max(110.0), Vec::new());
    for (place, &(node, outline)) in unnamed.iter().enumerate() {
        let mut prose = Prose::of_size(width, LEAST_TYPE);
        let (name, value) = (name(stage, node, (0.5 * width).min(210.0)), stage.picture.caption(node));
        if name.chars().all(crate::views::has_glyph) {
            prose.write(&name, stage.theme.text, false);
            prose.write_phrase(3.5, &value, stage.theme.weak_text, false);
        } else {
            // Its width is a guess, so only the renderer can keep the two together.
            prose.write(&format!("{name} {value}"), stage.theme.text, false);
        }
        if !sheet.place(prose.finish(), outline, longest) {
            missing.push(place);
            let stub = stubs.iter().find(|stub| outline.contains(stub.middle()));
            sheet.scene.labels.extend(stub.filter(|stub| sheet.text.claim(occupancy::of_label(stub))).cloned());
        }
    }
    let mut scene = Scene::new(vec2(width, sheet.used.height().ceil()));
    scene.append(sheet.scene, vec2(0.0, stage.snap(-sheet.used.top())));
    (stacked(width, [scene, footnotes.finish()]), missing)
}

/// In its shortest form, if that fits.
fn name(stage: &Stage<'_>, node: NodeId, room: f32) -> String {
    let function = crate::query::function_of(stage.picture.tree(), node);
    let around = if function == node { 0.0 } else { stage.labels.least_width(function, LEAST_TYPE) + 14.0 };
    let room = room.min((stage.labels.least_width(node, LEAST_TYPE) + around).max(90.0) + 0.1);
    stage.labels.fit_with_function(node, LEAST_TYPE, room).unwrap_or_default().0
}

fn is_named(scene: &Scene, outline: Outline) -> bool {
    let header = match outline {
        // In a treemap, the labels further down are the callees'.
        Outline::Box(rect) if rect.height() > 42.0 => Outline::Box(rect.with_max_y(rect.top() + 16.0)),
        outline => outline,
    };
    scene.labels.iter().any(|label| header.contains(label.middle()) && !is_stub(label) && !label.is_bold)
}

/// Cut so short that it may be any of several names.
fn is_stub(label: &Label) -> bool {
    !label.is_bold && label.text.contains('…') && label.text.chars().count() < 12
}

/// The drawn nodes without a label in which most cost ends, forks or changes. What is marked or found comes first.
fn unnamed(
    scene: &Scene,
    stage: &Stage<'_>,
    most: usize,
    notes: &[(NodeId, &str)],
    marked: &[NodeId],
) -> Vec<(NodeId, Outline)> {
    let (picture, tree) = (stage.picture, stage.picture.tree());
    let merit = |node: NodeId| {
        let passed_on = picture.by_value.children(node).first().map_or(0.0, |&child| picture.by_value.extent(child));
        let whole = picture.by_value.extent(stage.zoom);
        let is_found = picture.matches.as_ref().is_some_and(|matches| matches.contains(node));
        match &picture.change {
            _ if is_found || marked.contains(&node) => 1.0 + picture.by_value.extent(node) / whole,
            Some(change) if change.is_noise(node, true) => 0.0,
            Some(change) => {
                change.between(change.values(node, true)).abs() / if change.look.is_share { 1.0 } else { whole }
            }
            None => (picture.by_value.extent(node) - passed_on) / whole,
        }
    };
    let mut nodes: Vec<(f64, NodeId, Outline)> = Vec::new();
    for mark in scene.marks.iter().filter(|_| most > 0) {
        if let Some(Target::Node(node)) = mark.target {
            let is_open = tree.contains(stage.zoom, node) && notes.iter().all(|(noted, _)| *noted != node);
            nodes.extend(Some((merit(node), node, mark.outline)).filter(|it| is_open && it.0 >= LEAST_SHARE));
        }
    }
    nodes.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    let without_label = nodes.into_iter().filter(|(.., outline)| !is_named(scene, *outline));
    without_label.take(most).map(|(_, node, outline)| (node, outline)).collect()
}

/// Where a leader may start.
fn anchors(outline: Outline) -> Vec<Pos2> {
    match outline {
        Outline::Box(rect) | Outline::Pill(rect) => {
            let inner = rect.shrink2(Vec2::splat(2.2).min(rect.size() / 2.0));
            let spots = [[0.5, 0.5], [0.5, 1.0], [0.5, 0.0], [1.0, 0.5], [0.75, 0.5], [0.0, 0.5], [1.0, 1.0]];
            spots.map(|[x, y]| inner.lerp_inside(vec2(x, y))).into()
        }
        Outline::Sector(sector) => {
            let (middle, rim) = ((sector.inner + sector.outer) / 2.0, (sector.outer - 2.2).max(sector.inner));
            let spots = [(middle, 0.5), (rim, 0.5), (middle, 0.9), (middle, 0.1), (rim, 0.97), (rim, 0.03)];
            spots.map(|(radius, share)| sector.point(radius, emath::lerp(sector.start..=sector.end, share))).into()
        }
        Outline::Ribbon(_) => vec![outline.middle()],
    }
}

impl<'a> Sheet<'a> {
    fn new(scene: Scene, stage: &'a Stage<'a>, margin: Margin) -> Self {
        let used = scene.bounds();
        let page = if margin == Margin::Above { used.with_min_y(-BAND) } else { used.with_max_y(used.bottom() + BAND) };
        let page = page.expand2(vec2(4.6, 0.0));
        let (mut ink, mut text) = (Occupancy::within(page), Occupancy::within(page));
        let visible = scene.marks.iter().filter(|mark| mark.fill != stage.theme.canvas);
        ink.take(visible.flat_map(|mark| occupancy::of_outline(mark.outline)));
        ink.take(scene.lines.iter().chain(&scene.strokes).flat_map(occupancy::of_line));
        ink.take(scene.labels.iter().flat_map(occupancy::of_label));
        text.take(scene.labels.iter().flat_map(occupancy::of_label));
        Self { stage, scene, used, ink, text }
    }

    /// In the nearest free place that a leader can reach without crossing text. Tells whether there is one.
    fn place(&mut self, block: Scene, outline: Outline, longest: f32) -> bool {
        let mut anchors = anchors(outline);
        anchors.retain(|&anchor| self.text.is_free(&Patch::of_rect(Rect::from_center_size(anchor, Vec2::splat(3.4)))));
        let Some(&first) = anchors.first() else { return false };
        let steps = || (-(REACH / STEP) as i32..=(REACH / STEP) as i32).map(|step| step as f32 * STEP);
        // A leader ends level with the text, or well within its width.
        let end = |rect: Rect, anchor: Pos2| match rect.shrink2(vec2(6.0f32.min(rect.width() / 2.0), 0.0)) {
            _ if rect.expand(4.0).y_range().contains(anchor.y) => {
                pos2(rect.expand(2.0).x_range().clamp(anchor.x), rect.shrink(6.0).y_range().clamp(anchor.y))
            }
            inner => inner.clamp(anchor),
        };
        let cost = |rect: Rect| {
            let (leader, growth) = (end(rect, first) - first, self.used.union(rect).height() - self.used.height());
            leader.length() + 0.6 * leader.abs().min_elem() + 1.5 * growth + 0.02 * (rect.center().x - first.x).abs()
        };
        let corner = first - block.size / 2.0;
        let places = steps().flat_map(|y| steps().map(move |x| Rect::from_min_size(corner + vec2(x, y), block.size)));
        let padded = |rect: Rect| rect.expand2(vec2(4.5, 1.0));
        let places: Vec<Rect> = places
            .filter(|rect| rect.left() >= 0.0 && rect.right() <= self.used.right())
            .filter(|&rect| self.ink.page.expand(1.0).contains_rect(padded(rect)))
            .collect();
        // The bits of non-negative numbers sort as the numbers do.
        let ranked = |(number, &rect): (usize, &Rect)| {
            let is_near = |&anchor: &Pos2| rect.distance_to_pos(anchor) <= longest;
            (rect.distance_to_pos(first) > 5.0 && anchors.iter().any(is_near))
                .then(|| Reverse((cost(rect).to_bits(), number as u32)))
        };
        let mut best = BinaryHeap::from(places.par_iter().enumerate().filter_map(ranked).collect::<Vec<_>>());
        let with_leader = |Reverse((_, number)): Reverse<(u32, u32)>| {
            let rect = Some(places[number as usize]).filter(|&rect| self.ink.is_free(&Patch::of_rect(padded(rect))))?;
            let mut leaders = anchors.iter().map(|&anchor| (rect, anchor, end(rect, anchor)));
            leaders.find(|&(_, from, to)| {
                from.distance(to) <= longest && self.text.is_free(&Patch::of_segment(from, to, 2.0))
            })
        };
        let Some((rect, from, to)) = std::iter::from_fn(|| best.pop()).find_map(with_leader) else { return false };

        let (theme, patches) = (self.stage.theme, [Patch::of_rect(rect), Patch::of_segment(from, to, 2.0)]);
        self.ink.take(patches);
        self.text.take(patches);
        self.used = self.used.union(rect);
        for (radius, width, colour) in [(2.1, 1.5, theme.canvas), (1.4, 0.6, theme.text)] {
            self.scene.fill(Outline::Pill(Rect::from_center_size(from, Vec2::splat(2.0 * radius))), colour);
            let start = if colour == theme.canvas { from + (to - from).normalized() * radius } else { from };
            self.scene.strokes.push(Line { points: vec![start, to], width, colour });
        }
        self.scene.append(block, rect.min.to_vec2());
        true
    }
}
