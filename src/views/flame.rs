//! The icicle and the flame graph: one layout, hanging from the top or standing on the bottom.

use std::ops::Range;

use ecolor::Color32;
use emath::{Align, Rect, Vec2, pos2, vec2};

use super::slices::{Slice, slice_children};
use super::{Label, Outline, Scene, Stage, Target, mix, skyline_bars, skyline_width, text_width};
use crate::model::NodeId;
use crate::text::{grouped, times};

const TYPE_SIZE: f32 = 11.5;
const RATIO_TYPE_SIZE: f32 = 10.0;
const PADDING: f32 = 4.0;
/// In points. Narrower siblings become a crowd.
const LEAST_WIDTH: f32 = 1.5;
const SKYLINE_HEIGHT: f32 = 11.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// An icicle.
    Down,
    /// A flame graph.
    Up,
}

/// The part of the tree in view.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Window {
    /// As shares of the whole cost.
    pub left: f64,
    pub right: f64,
    /// Rows scrolled out of view at the root's end.
    pub scroll: f64,
    pub row_height: f32,
}

impl Window {
    /// The zoom root fills the width, under at most two of its callers.
    pub fn framing(stage: &Stage<'_>, height: f32) -> Self {
        let (picture, zoom) = (stage.picture, stage.zoom);
        let stretch = stretch_of(stage, zoom).filter(|stretch| stretch.end - stretch.start > 1e-13).unwrap_or(0.0..1.0);
        let row = row_of(stage, zoom);
        let levels = picture.by_value.levels_below(zoom, picture.by_value.extent(zoom) / 1000.0, 64);
        let (least, most) = if stage.shows_skylines() { (30.0, 42.0) } else { (18.0, 28.0) };
        let row_height = (height / (row.min(2) + levels + 1) as f32).floor().clamp(least, most);
        Self { left: stretch.start, right: stretch.end, scroll: f64::from(row.saturating_sub(2)), row_height }
    }

    /// Scrolls past a trunk of start-up frames that would fill most of the view, as far as there is more to see.
    pub fn past_trunk(self, stage: &Stage<'_>, height: f32) -> Self {
        let (by_value, top) = (&stage.picture.by_value, stage.picture.tree().top());
        let (whole, rows) = (by_value.extent(top), (height / self.row_height) as u32);
        let trunk = by_value.levels_below(top, 0.8 * whole, 500);
        if stage.zoom != top || 3 * trunk < rows {
            return self;
        }
        let hidden_rows = (by_value.levels_below(top, 0.02 * whole, trunk + rows) + 1).saturating_sub(rows);
        Self { scroll: f64::from(trunk.saturating_sub(1).min(hidden_rows)), ..self }
    }
}

/// As shares of the whole cost. `None` for a node without any.
pub fn stretch_of(stage: &Stage<'_>, node: NodeId) -> Option<Range<f64>> {
    let arrangement = &stage.picture.arrangement;
    let whole = arrangement.extent(NodeId::ROOT);
    (arrangement.extent(node) > 0.0).then(|| arrangement.start(node) / whole..arrangement.end(node) / whole)
}

pub fn row_of(stage: &Stage<'_>, node: NodeId) -> u32 {
    let tree = stage.picture.tree();
    tree.depth(node).saturating_sub(tree.depth(tree.top()))
}

/// The rows that hold a box when `extent` of the cost spans `width` points under `root`.
pub fn rows_needed(stage: &Stage<'_>, root: NodeId, width: f32) -> u32 {
    let by_value = &stage.picture.by_value;
    let least = by_value.extent(root) * f64::from(LEAST_WIDTH / width);
    row_of(stage, root) + 1 + by_value.levels_below(root, least, u32::MAX)
}

pub struct Flame {
    pub scene: Scene,
    /// The rows with a box in this stretch of the cost, counted to just past the far edge of the view.
    pub rows: u32,
}

pub fn layout(stage: &Stage<'_>, size: Vec2, window: Window, direction: Direction) -> Flame {
    Layout::new(stage, size, window, direction, true).run()
}

/// As [`layout`], in rows that differ in height. `edges` start at 0, with the first row in view.
pub fn layout_in_rows(stage: &Stage<'_>, width: f32, window: Window, direction: Direction, edges: &[f32]) -> Flame {
    let size = vec2(width, edges[edges.len() - 1]);
    let window = Window { row_height: size.y / (edges.len() as f32 - 0.5), ..window };
    Layout { edges, ..Layout::new(stage, size, window, direction, true) }.run()
}

/// The whole tree in `rows` thin rows, without labels or hit regions.
pub fn overview(stage: &Stage<'_>, size: Vec2, rows: u32, direction: Direction) -> Scene {
    let window = Window { left: 0.0, right: 1.0, scroll: 0.0, row_height: size.y / rows as f32 };
    Layout::new(stage, size, window, direction, false).run().scene
}

struct Layout<'a> {
    stage: &'a Stage<'a>,
    scene: Scene,
    window: Window,
    direction: Direction,
    is_detailed: bool,
    /// Empty if all rows are alike.
    edges: &'a [f32],
    /// In units of the cost.
    visible: Range<f64>,
    points_per_cost: f64,
}

impl<'a> Layout<'a> {
    fn new(stage: &'a Stage<'a>, size: Vec2, window: Window, direction: Direction, is_detailed: bool) -> Self {
        let whole = stage.picture.arrangement.extent(NodeId::ROOT);
        let visible = window.left * whole..window.right * whole;
        let points_per_cost = f64::from(size.x) / (visible.end - visible.start);
        Self {
            stage,
            scene: Scene::of_tree(size),
            window,
            direction,
            is_detailed,
            edges: &[],
            visible,
            points_per_cost,
        }
    }

    fn run(mut self) -> Flame {
        let (stage, arrangement) = (self.stage, &self.stage.picture.arrangement);
        let last_row = (self.window.scroll + f64::from(self.scene.size.y / self.window.row_height)).ceil() as u32;
        let (visible, least) = (self.visible.clone(), f64::from(LEAST_WIDTH) / self.points_per_cost);
        let mut pending = Vec::from_iter((!visible.is_empty()).then(|| (stage.picture.tree().top(), 0)));
        let mut rows = 0;
        while let Some((node, row)) = pending.pop() {
            rows = rows.max(row + 1);
            self.add_node(node, row);
            if row < last_row {
                slice_children(arrangement, node, &visible, least, |slice| match slice {
                    Slice::Node(child) => pending.push((child, row + 1)),
                    Slice::Crowd(places, stretch) => {
                        rows = rows.max(row + 2);
                        self.add_crowd(node, places, stretch, row + 1);
                    }
                });
            }
        }
        Flame { scene: self.scene, rows }
    }

    /// The cell of a stretch of cost in a row, cut to the view and on whole pixels. `None` if none of it shows.
    fn cell(&self, stretch: Range<f64>, row: u32) -> Option<Rect> {
        let (size, stage) = (self.scene.size, self.stage);
        let x =
            |cost: f64| stage.snap((((cost - self.visible.start) * self.points_per_cost) as f32).clamp(0.0, size.x));
        let y = |row: u32| {
            let in_view = f64::from(row) - self.window.scroll;
            let from_root = stage.snap(match self.edges {
                [] => (in_view * f64::from(self.window.row_height)) as f32,
                edges => edges[(in_view as usize).min(edges.len() - 1)],
            });
            if self.direction == Direction::Down { from_root } else { size.y - from_root }
        };
        let cell = Rect::from_two_pos(pos2(x(stretch.start), y(row)), pos2(x(stretch.end), y(row + 1)));
        (cell.is_positive() && cell.bottom() > 0.0 && cell.top() < size.y).then_some(cell)
    }

    /// Leaves a hairline between neighbours, where they can spare it.
    fn inset(&self, cell: Rect) -> Rect {
        let gap = |length: f32| match length {
            4.0.. if self.is_detailed => {
                self.stage.snap(if self.stage.is_figure { 0.7 } else { 1.0 }).max(self.stage.pixel)
            }
            _ if self.stage.is_figure && length >= 4.0 * self.stage.pixel => self.stage.pixel,
            _ => 0.0,
        };
        Rect::from_min_size(cell.min, cell.size() - vec2(gap(cell.width()), gap(cell.height())))
    }

    fn add_node(&mut self, node: NodeId, row: u32) {
        let (stage, arrangement) = (self.stage, &self.stage.picture.arrangement);
        let Some(cell) = self.cell(arrangement.start(node)..arrangement.end(node), row) else { return };
        let (rect, mut fill) = (self.inset(cell), stage.fill(node));
        if !self.is_detailed {
            return self.scene.fill(Outline::Box(rect), fill);
        }
        // The callers of the zoom root are only context: they are wider than they look.
        if node != stage.zoom && stage.picture.tree().contains(node, stage.zoom) {
            fill = mix(fill, stage.theme.canvas, 0.55);
        }
        self.scene.add(Outline::Box(rect), fill, Target::Node(node), Outline::Box(cell));
        for (part, colour) in stage.turnover(node).into_iter().flatten().filter(|_| rect.height() > 12.0) {
            let at = |share: f64| arrangement.start(node) + share * arrangement.extent(node);
            let bar = self
                .cell(at(part.start)..at(part.end), row)
                .map(|bar| bar.intersect(rect).with_min_y(rect.bottom() - 3.0));
            bar.filter(Rect::is_positive).into_iter().for_each(|bar| self.scene.fill(Outline::Box(bar), colour));
        }
        let mut text_area = rect.shrink2(vec2(PADDING, 0.0));
        if text_area.width() < TYPE_SIZE || rect.height() < TYPE_SIZE {
            return;
        }
        if stage.shows_skylines() && rect.height() >= TYPE_SIZE + 4.0 + SKYLINE_HEIGHT {
            let height = (rect.height() - TYPE_SIZE - 11.0).clamp(SKYLINE_HEIGHT - 2.0, 18.0);
            text_area.max.y -= height + 1.0;
            let size = vec2(text_area.width(), height);
            self.add_skyline(node, Rect::from_min_size(text_area.left_bottom() - vec2(0.0, 2.0), size), fill);
        }
        self.add_labels(node, text_area, fill);
    }

    fn add_labels(&mut self, node: NodeId, area: Rect, fill: Color32) {
        let stage = self.stage;
        let ink = stage.theme.ink_on(fill);
        let mut room = area.width();
        // The value may cost a name its arguments and scopes, but no part of the name itself.
        if let Some(value) = stage.caption_beside(node, TYPE_SIZE, room - 10.0) {
            room -= text_width(&value, TYPE_SIZE) + 10.0;
            self.scene.labels.push(Label::new(
                value,
                TYPE_SIZE,
                stage.faint_ink(ink, fill),
                area.right_center(),
                Align::Max,
            ));
        }
        if let Some((name, _)) = stage.labels.fit(node, TYPE_SIZE, room) {
            self.scene.labels.push(Label::new(name, TYPE_SIZE, ink, area.left_center(), Align::Min));
        }
    }

    fn add_skyline(&mut self, node: NodeId, room: Rect, fill: Color32) {
        let stage = self.stage;
        let Some(skyline) = stage.skyline(node).filter(|_| room.width() >= 16.0) else { return };
        let (ink, area) =
            (stage.theme.ink_on(fill), room.with_max_x(room.right().min(room.left() + skyline_width(skyline))));
        let ratio = times(stage.picture.measure.total_range(node).imbalance());
        let size = stage.type_size(RATIO_TYPE_SIZE);
        let is_the_value = stage.picture.measure.choice.reduction == crate::query::Reduction::Imbalance;
        if !is_the_value && area.width() + PADDING + text_width(&ratio, size) <= room.width() {
            let anchor = area.right_bottom() + vec2(PADDING, -0.42 * size);
            self.scene.labels.push(Label::new(ratio, size, mix(ink, fill, 0.2), anchor, Align::Min));
        }
        let x = |share: f32| stage.snap(area.left() + share * area.width());
        let (top, bottom) = (stage.snap(area.top()), stage.snap(area.bottom()));
        let track = Rect::from_x_y_ranges(x(0.0)..=x(1.0), top..=bottom);
        self.scene.fill(Outline::Box(track), mix(fill, ink, 0.1));
        for (stretch, height) in skyline_bars(skyline, area.width()).filter(|(_, height)| *height > 0.0) {
            let top = stage.snap(bottom - height * track.height()).min(bottom - stage.pixel);
            let bar = Rect::from_x_y_ranges(x(stretch.start)..=x(stretch.end), top..=bottom);
            self.scene.fill(Outline::Box(bar), mix(fill, ink, 0.52));
        }
    }

    /// A crowd is a low bar against its caller, so that it passes neither for one function nor for self cost.
    fn add_crowd(&mut self, parent: NodeId, places: Range<usize>, stretch: Range<f64>, row: u32) {
        let fill = self.stage.crowd_fill(places.clone(), stretch.end - stretch.start);
        let Some(cell) = self.cell(stretch, row) else { return };
        let mut rect = self.inset(cell);
        if !self.is_detailed {
            return self.scene.fill(Outline::Box(rect), fill);
        }
        let text = (rect.width() > 50.0 && rect.height() > TYPE_SIZE)
            .then(|| format!("{} small", grouped(places.len() as u64)));
        match text.filter(|text| text_width(text, TYPE_SIZE) + 2.0 * PADDING < rect.width()) {
            Some(text) => {
                let (ink, anchor) = (self.stage.theme.ink_on(fill), rect.left_center() + vec2(PADDING, 0.0));
                self.scene.labels.push(Label::new(text, TYPE_SIZE, mix(ink, fill, 0.2), anchor, Align::Min));
            }
            None if self.direction == Direction::Down => rect.max.y = self.stage.snap(rect.center().y),
            None => rect.min.y = self.stage.snap(rect.center().y),
        }
        self.scene.add(Outline::Box(rect), fill, Target::Crowd { parent, places }, Outline::Box(cell));
    }
}
