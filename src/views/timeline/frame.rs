//! Where the parts of a timeline lie, and the ways between time and the page.

use std::ops::Range;

use emath::{Rangef, Rect};

use super::Timeline;
use super::header::{self, AXIS_HEIGHT, BAND_HEIGHT};
use crate::query::timeline::{Layer, Message};
use crate::trace::{Span, Time};
use crate::views::Stage;

/// The heights of a row. Where lanes would be thinner, several share one.
pub const ROW_HEIGHTS: Rangef = Rangef { min: 4.0, max: 40.0 };
/// About as many shapes are drawn for calls.
const MOST_SHAPES: f32 = 12_000.0;

/// The part of a trace in view.
#[derive(Clone, Debug, PartialEq)]
pub struct Viewport {
    pub span: Span,
    /// As shares of all of them.
    pub lanes: Range<f64>,
}

impl Viewport {
    pub fn of(span: Span) -> Self {
        Self { span: Span::new(span.start, span.end.max(span.start + 1)), lanes: 0.0..1.0 }
    }
}

pub struct Frame {
    pub span: Span,
    pub axis: Rect,
    pub signal: Option<Rect>,
    /// The phases, and then the iterations of each level of loops.
    pub bands: Vec<Rect>,
    /// Of all rows.
    pub plot: Rect,
    pub lanes: Range<usize>,
    /// The lane that each row shows.
    pub rows: Vec<usize>,
    pub lanes_per_row: usize,
    pub pitch: f32,
    pub pixel: f32,
    points_per_time: f64,
    /// The shortest call that is drawn by itself, and the length of the cells in which shorter ones are summed up.
    pub(super) grain: [Time; 2],
    /// Unless they are hidden, or too many.
    pub(super) messages: Option<Vec<Message>>,
}

impl Frame {
    /// `room` is for all but the title and the key.
    pub(super) fn new(stage: &Stage<'_>, timeline: &Timeline, room: Rect, viewport: &Viewport) -> Self {
        let (survey, left) = (&timeline.survey, stage.snap(header::gutter(timeline, room.width())));
        let (across, mut top) = (Rangef::new(left, stage.snap(room.right()).max(left + 1.0)), room.top());
        let mut take = |height: f32, gap: f32| {
            top += height + gap;
            Rect::from_x_y_ranges(across, stage.snap(top - height - gap)..=stage.snap(top - gap))
        };
        let axis = take(AXIS_HEIGHT, 1.0);
        let has_header = timeline.settings.shows(Layer::Phases) && room.height() > 100.0;
        let signal = has_header.then(|| take((0.09 * room.height()).clamp(16.0, 36.0), 3.0));
        let most_bands =
            if has_header { ((room.height() - 60.0) / if stage.is_figure { 25.0 } else { 40.0 }) as usize } else { 0 };
        let bands = (0..header::bands(&survey.phases).min(most_bands)).map(|_| take(BAND_HEIGHT, 2.0)).collect();
        let top = stage.snap(top + 3.0);

        let (all, height) = (survey.tracks.len(), (room.bottom() - top).max(ROW_HEIGHTS.min));
        let count = ((viewport.lanes.end - viewport.lanes.start) * all as f64).round().clamp(1.0, all as f64) as usize;
        let first = ((viewport.lanes.start * all as f64).round() as usize).min(all - count);
        let lanes_per_row = count.div_ceil((height / ROW_HEIGHTS.min) as usize);
        // It is the busiest that keep the others waiting.
        let busiest = |start: usize| {
            let group = (start..first + count).take(lanes_per_row).rev();
            group.max_by_key(|&lane| survey.activity.useful[lane]).unwrap_or(start)
        };
        let rows: Vec<usize> = (first..first + count).step_by(lanes_per_row).map(busiest).collect();
        let pitch = ROW_HEIGHTS.clamp(height / rows.len() as f32);
        let whole_pixels = (pitch / stage.pixel).floor() * stage.pixel;
        let pitch = if whole_pixels > 0.85 * pitch { whole_pixels } else { pitch };
        let mut frame = Self {
            grain: [1; 2],
            messages: None,
            span: viewport.span,
            plot: Rect::from_x_y_ranges(across, top..=stage.snap(top + pitch * rows.len() as f32)),
            points_per_time: f64::from(across.span()) / viewport.span.length() as f64,
            lanes: first..first + count,
            pixel: stage.pixel,
            axis,
            signal,
            bands,
            rows,
            lanes_per_row,
            pitch,
        };
        (frame.grain, frame.messages) = (frame.grain_for(timeline), super::links::messages(timeline, &frame));
        frame
    }

    /// All that shares the time axis.
    pub fn timed(&self) -> Rect {
        self.axis.union(self.plot)
    }

    pub(super) fn exact_x(&self, time: Time) -> f64 {
        f64::from(self.plot.left()) + (time - self.span.start) as f64 * self.points_per_time
    }

    /// On a whole pixel, and in view.
    #[inline]
    pub fn x(&self, time: Time) -> f32 {
        self.snap(self.exact_x(time.clamp(self.span.start, self.span.end)) as f32)
    }

    /// For what is not negative, and quicker than rounding.
    #[inline]
    pub(super) fn snap(&self, coordinate: f32) -> f32 {
        (coordinate / self.pixel + 0.5) as i32 as f32 * self.pixel
    }

    pub fn time(&self, x: f32) -> Time {
        self.span.start + self.duration(self.plot.x_range().clamp(x) - self.plot.left())
    }

    pub fn duration(&self, points: f32) -> Time {
        (f64::from(points) / self.points_per_time).round() as Time
    }

    /// At least a pixel wide.
    pub fn rect(&self, span: Span, down: Rangef) -> Rect {
        let left = self.x(span.start).min(self.plot.right() - self.pixel);
        Rect::from_x_y_ranges(left..=self.x(span.end).max(left + self.pixel), down)
    }

    /// Without the gap to the next. A row may be out of view.
    pub fn row(&self, row: isize) -> Rangef {
        let edge = |row: isize| ((self.plot.top() + self.pitch * row as f32) / self.pixel).round() * self.pixel;
        let gap = match self.pitch {
            18.0.. => self.snap(2.0),
            6.0.. => self.snap(0.8).max(self.pixel),
            _ => 0.0,
        };
        Rangef::new(edge(row), edge(row + 1) - gap)
    }

    pub fn row_of_lane(&self, lane: usize) -> Rangef {
        self.row((lane as isize - self.lanes.start as isize).div_euclid(self.lanes_per_row as isize))
    }

    /// The height of the lines along the foot of a row.
    pub(super) fn underline(&self) -> f32 {
        self.snap((0.14 * self.pitch).clamp(1.0, 2.6)).max(self.pixel)
    }

    fn grain_for(&self, timeline: &Timeline) -> [Time; 2] {
        let (finest, all_rows) = (1.2 * self.pixel.max(0.6), self.plot.width() * self.rows.len() as f32);
        let mut steps = 0;
        let has_few_steps = |&lane: &usize| {
            steps += timeline.track(lane).steps_in(self.span).len();
            steps as f32 <= MOST_SHAPES
        };
        // A cell has three or four bands.
        let cell = (3.5 * all_rows / MOST_SHAPES).max(5.0);
        let is_fine = all_rows / finest <= MOST_SHAPES / 2.0 || self.rows.iter().all(has_few_steps);
        if is_fine { [finest, 5.0] } else { [cell; 2] }.map(|points| self.duration(points).max(1))
    }
}
