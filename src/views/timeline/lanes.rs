//! The calls in each row, with their waits and the critical path.

use ecolor::Color32;
use emath::{Align, Rangef, Rect, pos2};

use super::digest::{Piece, Times};
use super::palette::{CRITICAL, Look, SLOTS, WAITING, dimmed_unless};
use super::{Frame, Timeline};
use crate::model::NodeId;
use crate::query::timeline::Layer;
use crate::trace::{Span, Wait};
use crate::views::{LEAST_TYPE, Label, Mark, Outline, Scene, Stage, Target, mix};

const MOST_LABELS: f32 = 300.0;
/// Narrower calls have no gap to the next.
const LEAST_SPACED: f32 = 6.0;

struct Painter<'a> {
    stage: &'a Stage<'a>,
    timeline: &'a Timeline,
    frame: &'a Frame,
    scene: &'a mut Scene,
    fills: [Color32; SLOTS],
    /// What lies over the calls.
    underlines: Vec<Mark>,
    least_labelled: f32,
    shows_critical: bool,
    down: Rangef,
    foot: Rangef,
    /// Where the last piece of the row ends.
    reached: f32,
    /// By slot, its last band, which the next may lengthen.
    bands: [usize; SLOTS],
}

pub fn add(scene: &mut Scene, stage: &Stage<'_>, timeline: &Timeline, frame: &Frame) {
    let least_labelled = (frame.plot.width() * frame.rows.len() as f32 / MOST_LABELS).max(34.0);
    let mut painter = Painter {
        fills: timeline.palette.fills(stage),
        underlines: Vec::new(),
        shows_critical: timeline.settings.shows(Layer::CriticalPath),
        down: Rangef::NOTHING,
        foot: Rangef::NOTHING,
        reached: 0.0,
        bands: [usize::MAX; SLOTS],
        least_labelled,
        stage,
        timeline,
        frame,
        scene,
    };
    for (&lane, row) in frame.rows.iter().zip(0..) {
        let (track, down) = (timeline.track(lane), frame.row(row));
        (painter.down, painter.foot, painter.reached) =
            (down, Rangef::new(down.max - frame.underline(), down.max), 0.0);
        let ground = Rect::from_x_y_ranges(frame.plot.left()..=frame.x(timeline.survey.trace.span.end), down);
        if ground.is_positive() {
            painter.scene.fill(Outline::Box(ground), stage.theme.panel);
        }
        timeline.walk(lane, frame, |piece| match piece {
            Piece::Step { step, span, waits, critical } => painter.add_step(track.node(step), span, waits, critical),
            Piece::Crowd(span, times) => painter.add_crowd(span, times),
        });
    }
    painter.scene.marks.append(&mut painter.underlines);
}

/// Lengthens the mark at `last` if `rect` goes on from it. Gives the place of the mark that holds `rect`.
#[inline]
fn extend(marks: &mut Vec<Mark>, last: usize, rect: Rect, fill: Color32) -> usize {
    if let Some(Mark { outline: Outline::Box(known), fill: known_fill, .. }) = marks.get_mut(last)
        && (*known_fill, known.y_range()) == (fill, rect.y_range())
        && (known.right() - rect.left()).abs() < 0.01
    {
        known.max.x = rect.right();
        return last;
    }
    marks.push(Mark { outline: Outline::Box(rect), fill, target: None });
    marks.len() - 1
}

impl Painter<'_> {
    /// Even the shortest piece gets a pixel, which the next one gives up.
    #[inline]
    fn place(&mut self, span: Span) -> Option<Rect> {
        let left = self.frame.x(span.start).max(self.reached);
        self.reached = self.frame.x(span.end).max(left + self.frame.pixel);
        (self.reached < self.frame.plot.right() + 0.01).then(|| Rect::from_x_y_ranges(left..=self.reached, self.down))
    }

    #[inline]
    fn underline(&mut self, across: Rangef, colour: Color32) {
        let last = self.underlines.len().wrapping_sub(1);
        extend(&mut self.underlines, last, Rect::from_x_y_ranges(across, self.foot), colour);
    }

    fn add_step(&mut self, node: NodeId, span: Span, waits: &[Wait], critical: &[Span]) {
        let (stage, frame) = (self.stage, self.frame);
        let Some((look, cell)) = self.timeline.palette.looks[node.index()].zip(self.place(span)) else { return };
        let is_spaced = cell.width() >= LEAST_SPACED && span.end < frame.span.end;
        let rect = cell.with_max_x(cell.right() - if is_spaced { frame.pixel } else { 0.0 });
        let part = |part: Span, of: Rect| {
            let left = if part.start <= span.start { of.left() } else { frame.x(part.start).max(of.left()) };
            let right = if part.end >= span.end { of.right() } else { frame.x(part.end).min(of.right()) };
            (left < right).then(|| Rangef::new(left, right))
        };
        let (fill, is_wide) = (look.fill(stage), rect.width() >= self.least_labelled);
        let target = (is_wide && look.node != NodeId::ROOT).then_some(Target::Node(look.node));
        self.scene.marks.push(Mark { outline: Outline::Box(rect), fill, target });
        let (waiting, mut under_label) = (self.fills[WAITING + usize::from(!look.is_lit)], (rect, fill));
        for across in waits.iter().filter_map(|wait| part(wait.span, rect)) {
            self.scene.fill(Outline::Box(Rect::from_x_y_ranges(across, self.down)), waiting);
            self.underline(across, dimmed_unless(look.is_lit, stage.theme.waiting[1], stage.theme));
            under_label = match rect.right() - across.max {
                rest if rest > across.span() => (rect.with_min_x(across.max), fill),
                _ => (Rect::from_x_y_ranges(across, self.down), waiting),
            };
        }
        for across in critical.iter().filter_map(|&critical| part(critical, cell)) {
            if self.shows_critical {
                self.underline(across, stage.theme.text);
            }
        }
        if is_wide && rect.height() >= LEAST_TYPE + 1.5 && look.node != NodeId::ROOT {
            self.add_label(look, under_label);
        }
    }

    fn add_label(&mut self, look: Look, (rect, fill): (Rect, Color32)) {
        let name = self.stage.labels.fit(look.node, LEAST_TYPE, rect.width() - 6.0);
        // A few letters and an ellipsis name nothing.
        if let Some((name, _)) = name.filter(|(name, _)| !name.contains('…') || name.chars().count() > 7) {
            let ink = mix(self.stage.theme.ink_on(fill), fill, if look.is_lit { 0.0 } else { 0.5 });
            let anchor = pos2(rect.left() + 3.0, rect.center().y - self.foot.span() / 2.0 + 0.3);
            self.scene.labels.push(Label::new(name, LEAST_TYPE, ink, anchor, Align::Min));
        }
    }

    /// Each colour gets its share of the row's height. What is lit among dim calls gets at least a line.
    fn add_crowd(&mut self, span: Span, times: &Times) {
        let (palette, theme, length) = (&self.timeline.palette, self.stage.theme, span.length() as f32);
        let Some(cell) = self.place(span) else { return };
        let lit_slots = if palette.has_dim_calls() { palette.sorting.lit_slots } else { 0 };
        let is_sought = |slot: usize| slot < lit_slots || (lit_slots > 0 && slot == WAITING);
        let drawn = (0..CRITICAL).filter(|&slot| times[slot] > 0.0);
        let mut lowest = theme.panel;
        if cell.width() < 2.5 * self.frame.pixel {
            let greatest = drawn.max_by_key(|&slot| (is_sought(slot), times[slot].to_bits()));
            greatest.into_iter().for_each(|slot| lowest = self.add_band(slot, cell));
        } else {
            let (mut sum, mut top) = (0.0, cell.top());
            for slot in drawn {
                sum += times[slot];
                let least = if is_sought(slot) { top + self.foot.span() } else { top };
                let bottom = self.frame.snap(cell.top() + cell.height() * sum / length).max(least).min(cell.bottom());
                if bottom > top {
                    lowest = self.add_band(slot, Rect::from_x_y_ranges(cell.x_range(), top..=bottom));
                }
                top = bottom;
            }
        }
        // In a few strengths, so that neighbours join.
        let strength = (times[CRITICAL] / length * 4.0 + 0.6) as u8;
        if self.shows_critical && strength > 0 {
            self.underline(cell.x_range(), mix(lowest, theme.text, f32::from(strength.min(4)) / 4.0));
        }
    }

    #[inline]
    fn add_band(&mut self, slot: usize, rect: Rect) -> Color32 {
        self.bands[slot] = extend(&mut self.scene.marks, self.bands[slot], rect, self.fills[slot]);
        self.fills[slot]
    }
}
