//! The icicle and the flame graph, with their minimap.

use std::sync::Arc;

use eframe::egui::{ComboBox, CursorIcon, Rect, Stroke, StrokeKind, Ui, Vec2, lerp, pos2};

use super::canvas::{Canvas, Gesture};
use super::{Drawn, Pane, TOP_DOWN, walk_tree};
use crate::app::commands::Arrow;
use crate::app::paint;
use crate::app::session::{Session, Shown, Staging};
use crate::model::NodeId;
use crate::query::{Arrangement, Cache, Order};
use crate::views::flame::{self, Direction, Flame, Window};
use crate::views::{Scene, Stage};

const MINIMAP_HEIGHT: f32 = 30.0;
const MARGIN: f32 = 6.0;
/// In seconds: the time in which a moving view covers two thirds of the rest of its way.
const EASING: f64 = 0.05;
/// As a share of the whole. Below this, positions lose their precision.
const NARROWEST: f64 = 1e-11;

pub struct FlamePane {
    direction: Direction,
    view: Option<Moving>,
    selection: Option<NodeId>,
    minimap: Option<Minimap>,
    laid_out: Cache<(Staging, Vec2, Window), Flame>,
}

struct Moving {
    now: Window,
    goal: Window,
    /// Where the view would be if the user had not moved it.
    framing: Window,
    framed_for: (Arc<Arrangement>, u64),
}

struct Minimap {
    drawn_for: (u64, Vec2, bool),
    rows: u32,
    scene: Scene,
}

impl FlamePane {
    pub fn new(direction: Direction) -> Self {
        Self { direction, view: None, selection: None, minimap: None, laid_out: Cache::new(1) }
    }

    /// 1 if rows go down the screen.
    fn sense(&self) -> f64 {
        if self.direction == Direction::Down { 1.0 } else { -1.0 }
    }

    fn show_minimap(
        &mut self,
        ui: &Ui,
        canvas: &Canvas,
        stage: &Stage<'_>,
        serial: u64,
        view: &mut Moving,
        rows_in_view: f64,
    ) {
        let (rect, theme) = (canvas.rect, stage.theme);
        let drawn_for = (serial, rect.size(), theme.is_dark);
        let minimap = self.minimap.take().filter(|minimap| minimap.drawn_for == drawn_for).unwrap_or_else(|| {
            let rows = flame::rows_needed(stage, stage.picture.tree().top(), rect.width());
            Minimap { drawn_for, rows, scene: flame::overview(stage, rect.size(), rows, self.direction) }
        });
        let rows = f64::from(minimap.rows);
        let (root_edge, far_edge) =
            if self.sense() > 0.0 { (rect.top(), rect.bottom()) } else { (rect.bottom(), rect.top()) };
        if let Some(pointer) = canvas.response.clone().on_hover_cursor(CursorIcon::Grab).interact_pointer_pos() {
            let width = view.goal.right - view.goal.left;
            set_stretch(&mut view.goal, f64::from((pointer.x - rect.left()) / rect.width()) - width / 2.0, width);
            let row = f64::from((pointer.y - root_edge) / (far_edge - root_edge)) * rows;
            view.goal.scroll = (row - rows_in_view / 2.0).min(rows - rows_in_view).max(0.0);
        }

        let painter = ui.painter_at(rect.expand(3.0));
        painter.rect_filled(rect, 0.0, theme.panel);
        paint::scene(&painter, canvas.origin(), &minimap.scene);
        let corner = |share: f64, row: f64| {
            pos2(lerp(rect.x_range(), share as f32), lerp(root_edge..=far_edge, (row / rows).min(1.0) as f32))
        };
        let frame = Rect::from_two_pos(
            corner(view.now.left, view.now.scroll),
            corner(view.now.right, view.now.scroll + rows_in_view),
        );
        let frame = Rect::from_center_size(frame.center(), frame.size().max(Vec2::splat(3.0)));
        let beside = [rect.with_max_x(frame.left()), rect.with_min_x(frame.right())];
        let beyond = [
            frame.with_min_y(rect.top()).with_max_y(frame.top()),
            frame.with_max_y(rect.bottom()).with_min_y(frame.bottom()),
        ];
        for outside in beside.into_iter().chain(beyond).filter(Rect::is_positive) {
            painter.rect_filled(outside, 0.0, theme.canvas.gamma_multiply(0.4));
        }
        let is_whole = frame.expand(0.5).contains_rect(rect);
        let stroke = if is_whole { Stroke::new(1.0, theme.border) } else { Stroke::new(1.5, theme.accent) };
        painter.rect_stroke(frame, 1.0, stroke, StrokeKind::Outside);
        self.minimap = Some(minimap);
    }
}

impl Pane for FlamePane {
    fn show(&mut self, ui: &mut Ui, session: &mut Session, shown: &Shown) -> Option<Drawn> {
        let (stage, mut area) = (session.stage(shown, ui), ui.max_rect().shrink(MARGIN));
        let name = if self.direction == Direction::Down { "Icicle" } else { "Flame" };
        let minimap = (area.height() > 5.0 * MINIMAP_HEIGHT).then(|| {
            let strip = area.with_max_y(area.top() + MINIMAP_HEIGHT);
            area.min.y += MINIMAP_HEIGHT + MARGIN + 2.0;
            Canvas::new(ui, strip, &format!("{name} minimap"))
        });
        let canvas = Canvas::new(ui, area, &format!("{name} canvas"));
        let size = canvas.rect.size();

        let mut view = Moving::follow(self.view.take(), &stage, session.framings(), size.y);
        if let Some(node) = session.selection().filter(|&node| Some(node) != self.selection) {
            view.reveal(&stage, node, size.y);
        }
        self.selection = session.selection();
        if let Some(gesture) = canvas.gesture(ui) {
            let from_root =
                if self.direction == Direction::Down { gesture.pointer.y } else { size.y - gesture.pointer.y };
            view.apply(&gesture, size.x, from_root, self.sense(), ui.input(|input| input.modifiers.shift));
        }
        let rows_in_view = f64::from(size.y / view.now.row_height);
        if let Some(minimap) = &minimap {
            self.show_minimap(ui, minimap, &stage, shown.serial, &mut view, rows_in_view);
        }
        view.advance(f64::from(ui.input(|input| input.stable_dt)), size.x);

        let staging = session.staging(shown, ui);
        let mut layout = |window| {
            self.laid_out.get_or((staging, size, window), || flame::layout(&stage, size, window, self.direction))
        };
        let mut flame = layout(view.now);
        // Scrolling ends where the boxes do, though never short of the zoom root's own place.
        let last_scroll =
            (f64::from(flame.rows) - rows_in_view).max(0.0).max(view.framing.scroll.min(f64::from(flame.rows) - 1.0));
        if view.now.scroll > last_scroll + 1e-3 && view.now == view.goal {
            (view.now.scroll, view.goal.scroll) = (last_scroll, last_scroll);
            flame = layout(view.now);
        }
        if view.now != view.goal {
            ui.ctx().request_repaint();
        }
        self.view = Some(view);
        Some(canvas.show(ui, flame.scene.clone(), &stage, session))
    }

    fn controls(&mut self, ui: &mut Ui, session: &mut Session, _: &Shown) {
        let order = &mut session.state.order;
        let menu = ComboBox::from_id_salt("order").width(80.0).selected_text(order.label());
        let menu = menu.show_ui(ui, |ui| {
            Order::ALL.iter().for_each(|&choice| drop(ui.selectable_value(order, choice, choice.label())))
        });
        menu.response.accessible_name("Order of siblings");
    }

    fn walk(&mut self, arrow: Arrow, session: &mut Session) {
        let upwards = [Arrow::Down, Arrow::Up, Arrow::Left, Arrow::Right];
        walk_tree(arrow, if self.direction == Direction::Down { TOP_DOWN } else { upwards }, session);
    }
}

fn set_stretch(window: &mut Window, left: f64, width: f64) {
    let width = width.clamp(NARROWEST, 1.0);
    window.left = left.clamp(0.0, 1.0 - width);
    window.right = window.left + width;
}

impl Moving {
    /// Heads for the zoom root when that changes, and jumps there when the tree or its widths do.
    fn follow(before: Option<Self>, stage: &Stage<'_>, framings: u64, height: f32) -> Self {
        let (framing, arrangement) =
            (Window::framing(stage, height).past_trunk(stage, height), stage.picture.arrangement.clone());
        let (now, goal) = match before.filter(|before| Arc::ptr_eq(&before.framed_for.0, &arrangement)) {
            None => (framing, framing),
            Some(before) if before.framed_for.1 != framings => (before.now, framing),
            Some(before) if before.goal == before.framing => (before.now, framing),
            Some(before) if before.framing.row_height != framing.row_height => {
                (before.now, Window { row_height: framing.row_height, ..before.goal })
            }
            Some(before) => (before.now, before.goal),
        };
        Self { now, goal, framing, framed_for: (arrangement, framings) }
    }

    /// Pans no further than it takes to see the node.
    fn reveal(&mut self, stage: &Stage<'_>, node: NodeId, height: f32) {
        let Some(stretch) = flame::stretch_of(stage, node) else { return };
        let (goal, row) = (&mut self.goal, f64::from(flame::row_of(stage, node)));
        let width = goal.right - goal.left;
        if stretch.end <= goal.left || stretch.start >= goal.right {
            set_stretch(goal, (stretch.start + stretch.end - width) / 2.0, width);
        }
        goal.scroll = goal.scroll.max(row + 1.0 - f64::from(height / goal.row_height)).min(row);
    }

    /// Zooms about the pointer: the widths, or with `is_vertical` the rows.
    fn apply(&mut self, gesture: &Gesture, width: f32, from_root: f32, sense: f64, is_vertical: bool) {
        let window = &mut self.now;
        let is_pinch_along_rows = gesture.zoom.x == 1.0 && gesture.zoom.y != 1.0;
        if is_vertical || is_pinch_along_rows {
            let fixed_row = window.scroll + f64::from(from_root / window.row_height);
            window.row_height = (window.row_height * gesture.zoom.y).clamp(2.0, 64.0);
            window.scroll = fixed_row - f64::from(from_root / window.row_height);
        }
        let (span, across) = (window.right - window.left, f64::from(gesture.pointer.x / width));
        let zoomed = if is_vertical { span } else { (span / f64::from(gesture.zoom.x)).clamp(NARROWEST, 1.0) };
        set_stretch(window, window.left + across * (span - zoomed) - f64::from(gesture.pan.x / width) * zoomed, zoomed);
        window.scroll = (window.scroll - sense * f64::from(gesture.pan.y / window.row_height)).max(0.0);
        self.goal = self.now;
    }

    fn advance(&mut self, seconds: f64, width: f32) {
        let (now, goal, step) = (&mut self.now, self.goal, 1.0 - (-seconds / EASING).exp());
        now.left = lerp(now.left..=goal.left, step);
        now.right = lerp(now.right..=goal.right, step);
        now.scroll = lerp(now.scroll..=goal.scroll, step);
        now.row_height = lerp(now.row_height..=goal.row_height, step as f32);
        let sideways = (now.left - goal.left).abs().max((now.right - goal.right).abs()) / (goal.right - goal.left)
            * f64::from(width);
        if sideways < 0.5 && (now.scroll - goal.scroll).abs() < 0.02 && (now.row_height - goal.row_height).abs() < 0.05
        {
            *now = goal;
        }
    }
}
