//! Pointing, choosing a range, and the marks for both.

use eframe::egui::{CursorIcon, PointerButton, Pos2, Rect, RichText, Stroke, StrokeKind, Ui, Vec2};

use super::camera::Camera;
use crate::app::panes::canvas::Canvas;
use crate::app::session::Session;
use crate::app::{findings, style};
use crate::query::timeline::{duration, from_to};
use crate::text::{clipped, printable};
use crate::trace::Span;
use crate::views::timeline::{Frame, Spot, Thing, Timeline};
use crate::views::{Stage, Target};

/// One side of the timeline, and its room in the window.
pub struct Pointer<'a> {
    pub ui: &'a Ui,
    pub canvas: &'a Canvas,
    pub stage: &'a Stage<'a>,
    pub timeline: &'a Timeline,
    pub frame: &'a Frame,
    pub room: Rect,
    /// The finding under the pointer.
    pub badge: Option<&'a Target>,
}

impl Pointer<'_> {
    fn origin(&self) -> Vec2 {
        self.room.min.to_vec2()
    }

    /// Tells whether it chose a stretch of time.
    pub fn answer(&self, session: &mut Session, camera: &mut Camera) -> bool {
        let (response, dragged) = (&self.canvas.response, self.dragged());
        self.veil_outside(dragged.unwrap_or(self.timeline.window));
        if let Some(span) = dragged {
            self.ui.ctx().set_cursor_icon(CursorIcon::ResizeHorizontal);
            session.notice = Some(format!("{}, from {}", duration(span.length()), from_to(span)));
            let is_done = response.drag_stopped();
            if is_done {
                session.choose_time(&self.timeline.run, span);
            }
            return is_done;
        }
        let point = response.hover_pos().or(response.interact_pointer_pos()).filter(|&at| self.room.contains(at));
        let Some(point) = point.filter(|_| !response.dragged() && !response.context_menu_opened()) else {
            return false;
        };
        if let Some(target @ Target::Badge(badge)) = self.badge {
            session.point_at(target.clone());
            self.tooltip(&badge.title, &badge.details);
            if response.clicked() {
                findings::choose_next_of(session, &badge.numbers);
            }
            return false;
        }
        let spot = self.timeline.spot(self.stage, self.frame, point - self.origin());
        spot.iter().for_each(|spot| self.explain(spot, session));
        let is_clicked = response.clicked() || response.secondary_clicked();
        match spot.map(|spot| (spot.thing, spot.span)) {
            Some((Thing::Call(_) | Thing::Stretch | Thing::Message, span)) if response.double_clicked() => {
                camera.frame(span)
            }
            _ if response.double_clicked() => camera.reset(),
            _ if !is_clicked => {}
            Some((Thing::Call(Some(node)), _)) => session.select(node),
            Some((Thing::Stretch, span)) => {
                session.choose_time(&self.timeline.run, span);
                return true;
            }
            Some((Thing::Rank(rank), _)) => session.brush([rank].into_iter().collect(), false),
            Some((Thing::Signal, _)) => session.state.data.window = None,
            Some((Thing::Message, _)) => {}
            _ => session.deselect(),
        }
        false
    }

    /// The range of a drag that began on this side.
    fn dragged(&self) -> Option<Span> {
        let (response, id) = (&self.canvas.response, self.canvas.response.id.with("origin"));
        if response.drag_started_by(PointerButton::Primary) {
            let origin = self.ui.input(|input| input.pointer.press_origin());
            self.ui.data_mut(|data| data.insert_temp(id, origin));
        }
        let is_dragging =
            response.dragged_by(PointerButton::Primary) || response.drag_stopped_by(PointerButton::Primary);
        let start = self.ui.data(|data| data.get_temp::<Option<Pos2>>(id)).flatten().filter(|_| is_dragging)?;
        let end = self.ui.input(|input| input.pointer.latest_pos()).filter(|_| self.room.contains(start))?;
        let [one, two] = [start, end].map(|point| self.frame.time(point.x - self.room.left()));
        Some(Span::new(one.min(two), one.max(two)).within(self.timeline.survey.trace.span)).filter(|it| it.length() > 0)
    }

    fn veil_outside(&self, span: Span) {
        if span == self.timeline.survey.trace.span {
            return;
        }
        let (painter, theme, frame) = (self.ui.painter_at(self.canvas.rect), self.stage.theme, self.frame);
        let all = frame.timed().with_min_y(frame.axis.bottom()).translate(self.origin());
        let [left, right] = [span.start, span.end].map(|edge| frame.x(edge) + self.room.left());
        for outside in [all.with_max_x(left), all.with_min_x(right)].into_iter().filter(Rect::is_positive) {
            painter.rect_filled(outside, 0.0, theme.canvas.gamma_multiply(0.56));
        }
        let stroke = Stroke::new(1.5, theme.accent);
        for (_, x) in [(span.start, left), (span.end, right)].into_iter().filter(|(edge, _)| frame.span.contains(*edge))
        {
            painter.vline(x, all.top() - 4.0..=all.bottom(), stroke);
        }
        painter.hline(left..=right, all.top() - 3.0, stroke);
    }

    fn explain(&self, spot: &Spot, session: &mut Session) {
        if let Thing::Call(Some(node)) = spot.thing {
            session.point_at(Target::Node(node));
        }
        if let Some(outline) = spot.outline {
            let stroke = Stroke::new(1.5, self.stage.theme.accent);
            self.ui.painter().rect_stroke(outline.translate(self.origin()), 0.0, stroke, StrokeKind::Middle);
        }
        self.tooltip(&spot.title, &spot.numbers.replace("; ", "\n"));
    }

    fn tooltip(&self, title: &str, lines: &str) {
        self.canvas.response.clone().on_hover_ui_at_pointer(|ui| {
            ui.set_max_width(ui.spacing().tooltip_width);
            ui.label(RichText::new(printable(&clipped(title, 400))).font(style::bold(style::BODY)));
            lines.lines().for_each(|line| drop(ui.weak(printable(line))));
        });
    }
}
