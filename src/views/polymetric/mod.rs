//! The polymetric view: a tidy node-link tree whose boxes show three numbers each.

mod draw;
mod prune;

use emath::{Rect, Vec2, pos2, vec2};
use hashbrown::HashMap;

use super::{Camera, Scene, Stage};
use crate::model::NodeId;
use crate::query::{ChannelValues, Picture, PolymetricSettings};
use prune::{Branch, Pruner};

const LEAST_SIDE: f32 = 6.0;
const MOST_HEIGHT: f32 = 36.0;
const LINE_HEIGHT: f32 = 15.0;
const ROW_GAP: f32 = 5.0;
const MARGIN: f32 = 10.0;
const COLUMN_WIDTHS: std::ops::RangeInclusive<f32> = 74.0..=190.0;

/// Kept free for the boxes and labels of the last column.
fn leaf_room(viewport: Vec2) -> f32 {
    (viewport.x * 0.35).min(190.0)
}

/// The nodes on show and their boxes, before any camera.
pub struct Diagram {
    /// Parents first.
    branches: Vec<Branch>,
    boxes: Vec<Rect>,
    column_width: f32,
    /// The highest values of width, height and colour among the nodes on show.
    highest: [f64; 3],
    pub size: Vec2,
}

impl Diagram {
    /// Shows as many of the costliest nodes as fit `viewport`, and then what the user opened or selected.
    pub fn new(stage: &Stage<'_>, viewport: Vec2, settings: &PolymetricSettings, selection: Option<NodeId>) -> Self {
        let tree = stage.picture.tree();
        let least_column = if viewport.x < 500.0 { *COLUMN_WIDTHS.start() } else { 88.0 };
        let columns = ((viewport.x - leaf_room(viewport) - MARGIN) / least_column).max(1.0) as u32;
        let mut leaves = (viewport.y / (LINE_HEIGHT + ROW_GAP)).max(4.0) as usize;
        // Fewer leaves make a shallower tree, but past this the picture would say too little.
        let fewest = (leaves * 2 / 3).max(4);
        let (pruner, natural) = loop {
            let pruner = Pruner::new(stage, leaves, columns, selection);
            let natural = Self::place(
                stage,
                pruner.branches(&HashMap::new(), selection.filter(|_| stage.is_figure)),
                viewport,
                None,
            );
            if leaves <= 4 || (natural.size.y <= viewport.y && (natural.size.x <= viewport.x || leaves <= fewest)) {
                break (pruner, natural);
            }
            leaves -= leaves.div_ceil(12);
        };
        let opened =
            settings.callees_shown.iter().filter_map(|(path, count)| Some((tree.find(path)?, *count))).collect();
        let diagram = Self::place(stage, pruner.branches(&opened, selection), viewport, Some(natural.column_width));
        if stage.is_figure && diagram.size.x > viewport.x { natural } else { diagram }
    }

    fn place(stage: &Stage<'_>, branches: Vec<Branch>, viewport: Vec2, column_width: Option<f32>) -> Self {
        let picture = stage.picture;
        let last_column = branches.iter().map(|branch| branch.column).max().unwrap_or(0) as f32;
        let fitting = (viewport.x - leaf_room(viewport) - MARGIN) / last_column.max(1.0);
        let column_width = column_width.unwrap_or(fitting.clamp(*COLUMN_WIDTHS.start(), *COLUMN_WIDTHS.end()));
        let highest = highest(picture, &branches);
        let sizes: Vec<Vec2> =
            branches.iter().map(|branch| size_of(picture, branch.node, highest, column_width)).collect();

        // Each subtree gets a band of its own, so that nothing can overlap.
        let own_band = |index: usize| match branches[index].children {
            0 => sizes[index].y.max(LINE_HEIGHT) + ROW_GAP,
            _ => sizes[index].y + 2.0 * LINE_HEIGHT,
        };
        let (mut band, mut children_band) = (vec![0.0; branches.len()], vec![0.0; branches.len()]);
        for (index, branch) in branches.iter().enumerate().rev() {
            band[index] = own_band(index).max(children_band[index]);
            if let Some(parent) = branch.parent {
                children_band[parent] += band[index];
            }
        }
        let stretch = ((viewport.y - 2.0 * MARGIN) / band[0]).clamp(1.0, 1.6);
        let (mut top, mut next_top) = (vec![0.0; branches.len()], vec![0.0; branches.len()]);
        for (index, branch) in branches.iter().enumerate() {
            if let Some(parent) = branch.parent {
                top[index] = next_top[parent];
                next_top[parent] += band[index];
            }
            next_top[index] = top[index] + (band[index] - children_band[index]) / 2.0;
        }

        // A parent lies midway between its first and last child.
        let mut span: Vec<Option<(f32, f32)>> = vec![None; branches.len()];
        let mut boxes = vec![Rect::NOTHING; branches.len()];
        for (index, branch) in branches.iter().enumerate().rev() {
            let (low, high) = (top[index] + own_band(index) / 2.0, top[index] + band[index] - own_band(index) / 2.0);
            let y = span[index].map_or(low, |(first, last)| ((first + last) / 2.0).min(high).max(low));
            if let Some(parent) = branch.parent {
                span[parent] = Some((y, span[parent].map_or(y, |(_, last)| last)));
            }
            let left_centre = pos2(MARGIN + branch.column as f32 * column_width, MARGIN + y * stretch);
            boxes[index] = Rect::from_min_size(left_centre - vec2(0.0, sizes[index].y / 2.0), sizes[index]);
        }
        let size = vec2(
            (MARGIN + last_column * column_width + leaf_room(viewport)).max(viewport.x),
            band[0] * stretch + 2.0 * MARGIN,
        );
        Self { branches, boxes, column_width, highest, size: size.floor() }
    }

    /// One side of a comparison, with the same nodes in the same places as the other, and on the same scales.
    pub fn of_side(both: &Stage<'_>, side: &Stage<'_>, viewport: Vec2, settings: &PolymetricSettings) -> Scene {
        let mut diagram = Self::new(both, viewport, settings, None);
        let sides = both.picture.sides.iter().flat_map(|sides| sides.iter());
        let highest = sides.map(|side| highest(side, &diagram.branches)).reduce(Self::higher).unwrap_or_default();
        diagram.resize_boxes(side.picture, highest, 0.5);
        let key = diagram.key(side, viewport.x);
        let room = viewport - vec2(0.0, key.size.y);
        let mut scene = diagram.scene(
            side,
            room,
            Camera { scale: (room / diagram.size).min_elem().clamp(0.05, 1.0), ..Camera::default() },
        );
        scene.append(key, vec2(0.0, room.y));
        scene
    }

    /// What its full width, height and colour stand for with the numbers of `picture`.
    pub fn scales(&self, picture: &Picture) -> [f64; 3] {
        highest(picture, &self.branches)
    }

    pub fn higher(one: [f64; 3], two: [f64; 3]) -> [f64; 3] {
        [0, 1, 2].map(|channel| one[channel].max(two[channel]))
    }

    /// With the numbers of `picture`, on other scales. Heights are taken `part` times, to stay in their bands.
    pub fn resize_boxes(&mut self, picture: &Picture, highest: [f64; 3], part: f32) {
        self.highest = highest;
        for (rect, branch) in self.boxes.iter_mut().zip(&self.branches) {
            let size = size_of(picture, branch.node, highest, self.column_width) * vec2(1.0, part);
            *rect = Rect::from_min_size(rect.left_center() - vec2(0.0, size.y / 2.0), size);
        }
    }

    pub fn box_of(&self, node: NodeId) -> Option<Rect> {
        self.branches.iter().position(|branch| branch.node == node).map(|index| self.boxes[index])
    }

    pub fn scene(&self, stage: &Stage<'_>, viewport: Vec2, camera: Camera) -> Scene {
        draw::scene(self, stage, viewport, camera)
    }

    /// Says what width, height and colour stand for.
    pub fn key(&self, stage: &Stage<'_>, width: f32) -> Scene {
        draw::key(self, stage, width)
    }
}

fn highest(picture: &Picture, branches: &[Branch]) -> [f64; 3] {
    let of = |channel: &ChannelValues| branches.iter().map(|branch| channel.get(branch.node)).fold(0.0, f64::max);
    [of(&picture.box_width), of(&picture.box_height), picture.box_colour.as_ref().map_or(0.0, of)]
}

fn size_of(picture: &Picture, node: NodeId, highest: [f64; 3], column_width: f32) -> Vec2 {
    vec2(
        side(&picture.box_width, node, highest[0], (column_width - 40.0).min(84.0)),
        side(&picture.box_height, node, highest[1], MOST_HEIGHT),
    )
}

/// Grows in proportion to the value, or for a ratio to its excess over 1.
fn side(channel: &ChannelValues, node: NodeId, highest: f64, most: f32) -> f32 {
    let zero = if channel.is_ratio() { 1.0 } else { 0.0 };
    let scaled = |value: f64| if channel.is_logarithmic { value.ln_1p() } else { value - zero };
    let share = scaled(channel.get(node)) / scaled(highest);
    LEAST_SIDE + if share > 0.0 { share.min(1.0) as f32 * (most - LEAST_SIDE) } else { 0.0 }
}
