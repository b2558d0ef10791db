//! Moves the timeline's viewport.

use std::ops::Range;

use crate::app::panes::canvas::Gesture;
use crate::trace::{Span, Time};
use crate::views::timeline::{Frame, Viewport};

/// In nanoseconds.
const NARROWEST: Time = 50;

pub struct Camera {
    pub viewport: Viewport,
    whole: Span,
}

impl Default for Camera {
    fn default() -> Self {
        Self::on(Span::default())
    }
}

impl Camera {
    fn on(whole: Span) -> Self {
        Self { viewport: Viewport::of(whole), whole }
    }

    /// Stays where it is unless it showed everything.
    pub fn confine(&mut self, whole: Span) {
        let is_whole = self.viewport.span == Viewport::of(self.whole).span;
        self.whole = whole;
        self.look_at(if is_whole { whole } else { self.viewport.span });
    }

    pub fn reset(&mut self) {
        *self = Self::on(self.whole);
    }

    pub fn is_zoomed(&self) -> bool {
        self.viewport != Viewport::of(self.whole)
    }

    /// The stretch in view, as shares of the whole.
    pub fn shares(&self) -> [f32; 2] {
        let span = self.viewport.span;
        [span.start, span.end].map(|edge| ((edge - self.whole.start) as f64 / self.whole.length().max(1) as f64) as f32)
    }

    fn look_at(&mut self, span: Span) {
        let length = span.length().max(NARROWEST).min(self.whole.length());
        let start = span.start.clamp(self.whole.start, self.whole.end - length);
        self.viewport.span = Viewport::of(Span::new(start, start + length)).span;
    }

    /// With a little of what lies around it.
    pub fn frame(&mut self, span: Span) {
        self.look_at(Span::new(span.start - span.length() / 12, span.end + span.length() / 12));
    }

    /// Moves no more than it takes to see the stretch well.
    pub fn reveal(&mut self, span: Span) {
        let (now, middle) = (self.viewport.span, span.start + span.length() / 2);
        if span.length() > now.length() || span.length() < now.length() / 40 {
            self.frame(span);
        } else if span.within(now) != span {
            self.look_at(Span::new(middle - now.length() / 2, middle - now.length() / 2 + now.length()));
        }
    }

    /// Zooms about the pointer: time, or with `is_vertical` the lanes, of which there are `lanes`.
    pub fn apply(&mut self, gesture: &Gesture, frame: &Frame, lanes: usize, is_vertical: bool) {
        let (Viewport { span, lanes: shown }, plot) = (self.viewport.clone(), frame.plot);
        let share =
            |axis: usize| f64::from(((gesture.pointer[axis] - plot.min[axis]) / plot.size()[axis]).clamp(0.0, 1.0));
        let is_vertical = is_vertical || (gesture.zoom.x == 1.0 && gesture.zoom.y != 1.0);
        let Range { start, end } = shown;
        let height = (end - start) / if is_vertical { f64::from(gesture.zoom.y) } else { 1.0 };
        let height = height.clamp(1.0 / lanes as f64, 1.0);
        let top = start + share(1) * (end - start - height) - f64::from(gesture.pan.y / plot.height()) * height;
        let top = top.clamp(0.0, 1.0 - height);
        self.viewport.lanes = top..top + height;

        // With all lanes in view, a plain wheel has only time to move along.
        let pan = gesture.pan.x + if height == 1.0 { gesture.pan.y } else { 0.0 };
        let length = span.length() as f64 / if is_vertical { 1.0 } else { f64::from(gesture.zoom.x) };
        let length = length.max(NARROWEST as f64).min(self.whole.length() as f64);
        let shift = share(0) * (span.length() as f64 - length) - f64::from(pan / plot.width()) * length;
        let start = span.start + shift.round() as Time;
        self.look_at(Span::new(start, start + length.round() as Time));
    }
}
