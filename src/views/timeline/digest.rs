//! A lane's time by colour, in blocks of steps and blocks of blocks.
//!
//! A walk opens only the blocks that are wider than a few pixels, so its work follows the screen and not the trace.

use super::palette::{BLANK, CRITICAL, DIM_WAITING, SLOTS, Sorting, WAITING};
use crate::model::NodeId;
use crate::query::timeline::Survey;
use crate::trace::{Span, Time, Track, Wait};

const STEPS: usize = 16;
const FAN_OUT: usize = 4;

/// Nanoseconds in each slot.
pub type Times = [f32; SLOTS];

struct Block {
    start: Time,
    /// Of its length. What is there at all has at least 1.
    shares: [u16; SLOTS],
}

/// From the finest level up to one of a single block.
pub struct Digest(Vec<Vec<Block>>);

pub enum Piece<'a> {
    /// A step that is wide enough to draw.
    Step {
        step: u32,
        span: Span,
        waits: &'a [Wait],
        critical: &'a [Span],
    },
    Crowd(Span, &'a Times),
}

/// What is left of a lane's waits and of its critical stretches, for a reader who goes forward in time.
pub struct Reader<'a> {
    track: &'a Track,
    sorting: &'a Sorting,
    works_outside_calls: bool,
    waits: &'a [Wait],
    critical: &'a [Span],
}

/// Drops what ends before `span`, and gives what reaches into it.
#[inline]
fn reaching<'a, T>(rest: &mut &'a [T], span: Span, span_of: impl Fn(&T) -> Span) -> &'a [T] {
    let (is_past, mut leap) = (|item: &T| span_of(item).end <= span.start, 1);
    if rest.first().is_some_and(is_past) {
        while rest.get(leap).is_some_and(is_past) {
            (*rest, leap) = (&rest[leap..], 2 * leap);
        }
        *rest = &rest[rest[..leap.min(rest.len())].partition_point(is_past)..];
    }
    &rest[..rest.iter().take_while(|item| span_of(item).start < span.end).count()]
}

impl<'a> Reader<'a> {
    pub fn new(survey: &'a Survey, sorting: &'a Sorting, lane: usize) -> Self {
        let (trace, index) = (&survey.trace, survey.tracks[lane]);
        let (track, waits) = (&trace.tracks[index], if sorting.marks_waits { &trace.waits()[index][..] } else { &[] });
        let works_outside_calls = trace.is_useful(track, NodeId::ROOT);
        Self { track, sorting, works_outside_calls, waits, critical: &survey.critical[lane] }
    }

    #[inline]
    fn slot(&self, step: u32) -> u8 {
        let node = self.track.node(step);
        if node == NodeId::ROOT && !self.works_outside_calls { BLANK } else { self.sorting.slots[node.index()] }
    }

    #[inline]
    fn add_step(&mut self, step: u32, span: Span, times: &mut Times) {
        let slot = usize::from(self.slot(step));
        if slot == usize::from(BLANK) {
            return;
        }
        let waits = reaching(&mut self.waits, span, |wait| wait.span);
        let waiting: Time = waits.iter().map(|wait| wait.span.within(span).length()).sum();
        times[slot] += (span.length() - waiting) as f32;
        times[if slot < self.sorting.lit_slots { WAITING } else { DIM_WAITING }] += waiting as f32;
        for critical in reaching(&mut self.critical, span, |span| *span) {
            times[CRITICAL] += critical.within(span).length() as f32;
        }
    }

    fn steps_of(&self, block: usize) -> impl Iterator<Item = (u32, Span)> + use<'a> {
        let (track, first) = (self.track, block * STEPS);
        let times = track.times[first..].windows(2).take(STEPS);
        (first as u32..).zip(times.map(|pair| Span::new(pair[0], pair[1])))
    }
}

impl Block {
    fn new(span: Span, times: &Times) -> Self {
        let scale = f32::from(u16::MAX) / span.length().max(1) as f32;
        Self { start: span.start, shares: times.map(|time| ((time * scale + 0.5) as u16).max(u16::from(time > 0.0))) }
    }

    #[inline]
    fn add_to(&self, times: &mut Times, length: Time) {
        let scale = length as f32 / f32::from(u16::MAX);
        times.iter_mut().zip(self.shares).for_each(|(time, share)| *time += f32::from(share) * scale);
    }
}

#[inline]
fn span_in(level: &[Block], block: usize, end: Time) -> Span {
    Span::new(level[block].start, level.get(block + 1).map_or(end, |next| next.start))
}

impl Digest {
    pub fn new(mut reader: Reader<'_>) -> Self {
        let (track, last) = (reader.track, reader.track.times.len() - 1);
        let finest = |block: usize| {
            let mut times = Times::default();
            reader.steps_of(block).for_each(|(step, span)| reader.add_step(step, span, &mut times));
            Block::new(Span::new(track.times[block * STEPS], track.times[last.min((block + 1) * STEPS)]), &times)
        };
        let mut levels: Vec<Vec<Block>> = vec![(0..last.div_ceil(STEPS)).map(finest).collect()];
        while let Some(level) = levels.last().filter(|level| level.len() > 1) {
            let joined = |first: usize| {
                let (mut times, mut whole) = (Times::default(), span_in(level, first, track.times[last]));
                for block in (first..level.len()).take(FAN_OUT) {
                    let span = span_in(level, block, track.times[last]);
                    level[block].add_to(&mut times, span.length());
                    whole.end = span.end;
                }
                Block::new(whole, &times)
            };
            levels.push((0..level.len()).step_by(FAN_OUT).map(joined).collect());
        }
        Self(levels)
    }

    /// Tells of all that lies in `visible`, in order. Steps shorter than `least` come in crowds about `cell` long.
    pub fn walk<'a>(&self, reader: Reader<'a>, visible: Span, [least, cell]: [Time; 2], tell: impl FnMut(Piece<'_>)) {
        let end = reader.track.times[reader.track.times.len() - 1];
        let (crowd, times) = (None, Times::default());
        let mut walk = Walk { levels: &self.0, reader, end, visible, least, cell, crowd, cell_end: 0, times, tell };
        walk.open(self.0.len() - 1, 0);
        walk.end_crowd();
    }
}

struct Walk<'a, F> {
    levels: &'a [Vec<Block>],
    reader: Reader<'a>,
    end: Time,
    visible: Span,
    least: Time,
    cell: Time,
    crowd: Option<Span>,
    /// Cells lie on a grid from time 0, so that panning does not change them.
    cell_end: Time,
    times: Times,
    tell: F,
}

impl<F: FnMut(Piece<'_>)> Walk<'_, F> {
    /// The depth is the logarithm of the number of steps.
    fn open(&mut self, level: usize, first: usize) {
        let blocks = &self.levels[level];
        for block in (first..blocks.len()).take(FAN_OUT) {
            let span = span_in(blocks, block, self.end);
            if span.within(self.visible).length() == 0 {
            } else if span.length() <= self.cell {
                self.join(span);
                blocks[block].add_to(&mut self.times, span.length());
            } else if level > 0 {
                self.open(level - 1, block * FAN_OUT);
            } else {
                self.reader.steps_of(block).for_each(|(step, span)| self.take(step, span));
            }
        }
    }

    #[inline]
    fn take(&mut self, step: u32, span: Span) {
        if span.within(self.visible).length() == 0 {
        } else if span.length() < self.least {
            self.join(span);
            self.reader.add_step(step, span, &mut self.times);
        } else {
            self.end_crowd();
            if self.reader.slot(step) != BLANK {
                let waits = reaching(&mut self.reader.waits, span, |wait| wait.span);
                let critical = reaching(&mut self.reader.critical, span, |span| *span);
                (self.tell)(Piece::Step { step, span, waits, critical });
            }
        }
    }

    #[inline]
    fn join(&mut self, span: Span) {
        match &mut self.crowd {
            Some(crowd) if span.start < self.cell_end || crowd.length() < self.least => crowd.end = span.end,
            _ => {
                self.end_crowd();
                (self.crowd, self.cell_end) = (Some(span), (span.start.div_euclid(self.cell) + 1) * self.cell);
            }
        }
    }

    #[inline]
    fn end_crowd(&mut self) {
        if let Some(crowd) = self.crowd.take() {
            (self.tell)(Piece::Crowd(crowd, &self.times));
            self.times = Times::default();
        }
    }
}
