//! Aligns the ranks' clocks, so that no message arrives before it left and nobody leaves a barrier before all came.

use hashbrown::HashMap;
use rayon::prelude::*;

use super::dependencies::Dependency;
use super::replay::engine::{self, Gate, Schedule, Source};
use super::{NONE, Pattern, Span, Time, Trace, Track, seconds};
use crate::model::Unit;
use crate::text::counted;

/// What was done to the recorded times.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Alignment {
    /// The largest shift of one rank against another.
    pub offset: Time,
    /// Calls that no constant offset could put right, and that were made to end later.
    pub stretched_calls: usize,
}

impl Alignment {
    /// `None` if the times are as recorded.
    pub fn describe(self) -> Option<String> {
        let shifted = format!("shifted by up to {}", Unit::new("s").format(seconds(self.offset)));
        let stretched = format!("{} made to end later", counted(self.stretched_calls, "call"));
        let done = [(self.offset > 0).then_some(shifted), (self.stretched_calls > 0).then_some(stretched)];
        let done: Vec<String> = done.into_iter().flatten().collect();
        (!done.is_empty()).then(|| format!("the ranks' clocks disagreed, and are aligned: {}", done.join(", and ")))
    }
}

/// Offsets that have not settled by then never will, as the clocks drift.
const MAX_ROUNDS: usize = 32;

pub(super) fn aligned(mut trace: Trace) -> Trace {
    if violations(&trace) == 0 {
        return trace;
    }
    // Drifting clocks still agree on an offset over a short while.
    let offsets = [1, 16, 256].into_iter().find_map(|part| offsets(&trace, part));
    let offsets = offsets.unwrap_or_else(|| vec![0; trace.tracks.len()]);
    let shift = |(track, offset): (&mut Track, &Time)| track.shift(*offset);
    trace.tracks.par_iter_mut().zip(&offsets).for_each(shift);
    let mut trace = trace.rebased();
    let alignment = Alignment { offset: offsets.into_iter().max().unwrap_or(0), stretched_calls: violations(&trace) };
    if alignment.stretched_calls > 0 {
        let schedules = (0..trace.tracks.len()).into_par_iter().map(|track| schedule(&trace, track)).collect();
        trace = trace.retimed(engine::run(&trace, schedules));
    }
    Trace { alignment, ..trace }
}

fn binding(trace: &Trace, track: usize, mut take: impl FnMut(Dependency)) {
    let dependencies = trace.dependencies();
    dependencies.each_recorded(trace, track, |dependency| match dependency.operation {
        NONE if dependency.pattern == Some(Pattern::LateSender) => take(dependency),
        operation if operation != NONE && dependencies.meetings[operation as usize].binds_all => take(dependency),
        _ => {}
    });
}

fn violations(trace: &Trace) -> usize {
    trace.dependencies();
    let of_track = |(index, track): (usize, &Track)| {
        let mut count = 0;
        binding(trace, index, |it| count += usize::from(track.time(it.call.leave) < trace.entry_of(it.cause)));
        count
    };
    trace.tracks.par_iter().enumerate().map(of_track).sum()
}

/// The shifts, by track, that put the first 1/`part` of the run in order. A rank's threads share a clock.
fn offsets(trace: &Trace, part: i64) -> Option<Vec<Time>> {
    let clocks: Vec<usize> = trace.tracks.iter().map(|track| trace.tracks_of_rank(track.location.rank).start).collect();
    let is_early =
        |track: &Track, time: Time| track.span().is_some_and(|whole| time - whole.start <= whole.length() / part);
    // By receiver and sender, how much later the receiver's clock must be.
    let mut leads: HashMap<(usize, usize), Time> = HashMap::new();
    let mut operations: HashMap<u32, Vec<(usize, Span)>> = HashMap::new();
    for (index, track) in trace.tracks.iter().enumerate() {
        binding(trace, index, |Dependency { call, cause, operation, .. }| {
            let span = Span::new(track.time(call.enter), track.time(call.leave));
            if operation == NONE && is_early(track, span.end) {
                let lead = leads.entry((clocks[index], clocks[cause.track as usize])).or_insert(Time::MIN);
                *lead = (trace.entry_of(cause) - span.end).max(*lead);
            }
        });
        for (position, collective) in track.collectives.iter().enumerate() {
            let span = track.span_of_call(collective.started).hull(track.span_of_call(collective.completed));
            let operation = trace.matching().operation_of(index, position).filter(|_| is_early(track, span.end));
            if let Some(operation) = operation.filter(|&it| trace.dependencies().meetings[it as usize].binds_all) {
                operations.entry(operation).or_default().push((clocks[index], span));
            }
        }
    }
    let mut leads: Vec<((usize, usize), Time)> = leads.into_iter().collect();
    leads.sort_unstable();
    let mut operations: Vec<(u32, Vec<(usize, Span)>)> = operations.into_iter().collect();
    operations.sort_unstable_by_key(|(operation, _)| *operation);

    let mut offsets = by_exits(&operations, clocks.len());
    for _ in 0..MAX_ROUNDS {
        let before = offsets.clone();
        // Both ways, so that a chain of ranks settles in one round.
        for &((receiver, sender), lead) in leads.iter().chain(leads.iter().rev()) {
            offsets[receiver] = offsets[receiver].max(offsets[sender] + lead).min(Span::ALWAYS.end);
        }
        for (_, members) in &operations {
            let last_entry = members.iter().map(|(clock, span)| span.start + offsets[*clock]).max().unwrap_or(0);
            for (clock, span) in members {
                offsets[*clock] = offsets[*clock].max(last_entry - span.end).min(Span::ALWAYS.end);
            }
        }
        if offsets == before {
            let least = clocks.iter().map(|&at| offsets[at]).min().unwrap_or(0);
            let of_tracks = || clocks.iter().map(|&at| offsets[at] - least).collect();
            return (!offsets.contains(&Span::ALWAYS.end)).then(of_tracks);
        }
    }
    None
}

/// All leave a barrier at about the same time. A clock by which they always leave after the first rank, or always
/// before it, is off by the least of those differences.
fn by_exits(operations: &[(u32, Vec<(usize, Span)>)], clocks: usize) -> Vec<Time> {
    let mut ranges = vec![(Time::MAX, Time::MIN); clocks];
    for (_, members) in operations.iter().filter(|(_, members)| members[0].0 == 0) {
        for (clock, span) in members {
            let (lag, (least, most)) = (members[0].1.end - span.end, ranges[*clock]);
            ranges[*clock] = (least.min(lag), most.max(lag));
        }
    }
    ranges.into_iter().map(|(least, most)| if least <= most { 0.clamp(least, most) } else { 0 }).collect()
}

/// Keeps all durations, except that a call ends no sooner than what it needs has begun.
fn schedule(trace: &Trace, index: usize) -> Schedule {
    let mut gates = Vec::new();
    binding(trace, index, |Dependency { call, cause, operation, .. }| {
        let step = Source::Step { track: cause.track, step: cause.call.enter };
        let source = if operation == NONE { step } else { Source::Operation(operation) };
        gates.push(Gate { step: call.leave, source, lag: 0 });
    });
    gates.sort_by_key(|gate| gate.step);
    let times = trace.tracks[index].times.iter().scan(0, |before, &time| Some(time - std::mem::replace(before, time)));
    Schedule { first: 0, times: times.collect(), gates }
}

impl Trace {
    /// Counts from its first event again, and forgets what followed from the old times.
    fn rebased(mut self) -> Self {
        let span = self.tracks.iter().filter_map(Track::span).reduce(Span::hull).unwrap_or_default();
        self.tracks.par_iter_mut().for_each(|track| track.shift(-span.start));
        Self::new(self.tracks, Span::new(0, span.length()), self.definitions)
    }

    /// The same steps at other times. A flush stays with the step in which it began.
    pub(super) fn retimed(&self, times: Vec<Vec<Time>>) -> Self {
        let retime = |(old, times): (&Track, Vec<Time>)| {
            let mut track = Track { location: old.location, times, flushes: Vec::new(), events: old.events.clone() };
            let moved = |flush: &Span| {
                let step = old.step_at(flush.start)?;
                let start = track.time(step) + flush.start - old.time(step);
                Some(Span::new(start, start + flush.length())).filter(|flush| flush.start <= track.end_of(step))
            };
            track.flushes = old.flushes.iter().filter_map(moved).collect();
            track
        };
        let tracks: Vec<Track> = self.tracks.iter().zip(times).map(retime).collect();
        let end = |tracks: &[Track]| tracks.iter().filter_map(Track::span).map(|span| span.end).max().unwrap_or(0);
        let span = Span::new(0, self.span.end - end(&self.tracks) + end(&tracks));
        Self::new(tracks, span, self.definitions.clone())
    }
}
