//! Spreads a function's work evenly over the ranks, in each round of the program.
//!
//! Where all make equally many calls in a round, each call is balanced on its own. Otherwise their sums are.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::engine::Schedule;
use crate::model::NodeId;
use crate::trace::{CollectiveKind, Events, Time, Trace, Track};

/// The part of one call that lies in one round.
struct Piece {
    round: usize,
    track: usize,
    /// The first of them is useful work.
    steps: Range<u32>,
}

impl Trace {
    /// When a rank leaves each collective operation in which all ranks wait for each other.
    pub fn rounds(&self, rank: u32) -> Vec<Time> {
        let (matching, meetings) = (self.matching(), &self.dependencies().meetings);
        let is_global = |operation: &u32| {
            let meeting = &meetings[*operation as usize];
            matches!(meeting.kind, CollectiveKind::Barrier | CollectiveKind::AllToAll)
                && meeting.has_held_all()
                && matching.series_of(*operation).members.len() == self.communicators[0].members.len()
        };
        let of_track = |index: usize| {
            let track = &self.tracks[index];
            track.collectives.iter().enumerate().filter_map(move |(position, collective)| {
                matching.operation_of(index, position).filter(is_global)?;
                Some(track.span_of_call(collective.completed).end)
            })
        };
        let mut ends: Vec<Time> = self.tracks_of_rank(rank).flat_map(of_track).collect();
        ends.sort_unstable();
        ends
    }
}

/// Sorted by round, track and time.
fn pieces(trace: &Trace, marks: &[bool]) -> Vec<Piece> {
    trace.dependencies();
    let of_track = |(index, track): (usize, &Track)| {
        let (rounds, mut round) = (trace.rounds(track.location.rank), 0);
        let (mut pieces, mut is_open) = (Vec::<Piece>::new(), false);
        for step in 0..track.steps().end.saturating_sub(1) {
            let (node, passed) = (track.node(step), rounds[round..].iter().take_while(|&&end| end <= track.time(step)));
            let is_outermost = || !trace.tree.parent(node).is_some_and(|caller| marks[caller.index()]);
            let passed = passed.count();
            round += passed;
            is_open &= marks[node.index()] && passed == 0 && !(track.enters(step) && is_outermost());
            match pieces.last_mut() {
                Some(piece) if is_open => piece.steps.end = step + 1,
                _ if marks[node.index()] && trace.is_useful(track, node) => {
                    pieces.push(Piece { round, track: index, steps: step..step + 1 });
                    is_open = true;
                }
                _ => {}
            }
        }
        pieces
    };
    let mut pieces: Vec<Piece> = trace.tracks.par_iter().enumerate().flat_map_iter(of_track).collect();
    pieces.par_sort_by_key(|piece| piece.round);
    pieces
}

/// Changes the lengths in the schedules of whole tracks. Tells whether the code does any work of its own.
pub(super) fn balance(trace: &Trace, marks: &[bool], schedules: &mut [Schedule]) -> bool {
    let pieces = pieces(trace, marks);
    for round in pieces.chunk_by(|a, b| a.round == b.round) {
        let tracks: Vec<&[Piece]> = round.chunk_by(|a, b| a.track == b.track).collect();
        if tracks.iter().all(|calls| calls.len() == tracks[0].len()) {
            for call in 0..tracks[0].len() {
                even_out(trace, tracks.iter().map(|calls| &calls[call..=call]), schedules);
            }
        } else {
            even_out(trace, tracks.into_iter(), schedules);
        }
    }
    !pieces.is_empty()
}

/// Each share is on one track. A schedule has the length of a step in the place of the next.
fn even_out<'a>(trace: &Trace, shares: impl Iterator<Item = &'a [Piece]> + Clone, schedules: &mut [Schedule]) {
    let places = |share: &'a [Piece]| {
        let (track, steps) = (&trace.tracks[share[0].track], share.iter().flat_map(|piece| piece.steps.clone()));
        steps.filter(move |&step| trace.is_useful(track, track.node(step))).map(|step| step as usize + 1)
    };
    let work = |share: &'a [Piece]| places(share).map(|at| schedules[share[0].track].times[at] as f64).sum::<f64>();
    let works: Vec<f64> = shares.clone().map(work).collect();
    let mean = works.iter().sum::<f64>() / works.len() as f64;
    for (share, work) in shares.zip(works) {
        let (lengths, count) = (&mut schedules[share[0].track].times, places(share).count() as f64);
        for at in places(share) {
            let part = if work > 0.0 { lengths[at] as f64 / work } else { count.recip() };
            lengths[at] = (mean * part).round() as Time;
        }
    }
}

/// Gives steps of no length to the ranks that skip the code in a round, so that they can take their share of it. Each
/// goes before what the rank is doing, most likely waiting, when the busiest rank's call ends. `None` if none skips it.
pub(super) fn with_room(trace: &Trace, marks: &[bool]) -> Option<Trace> {
    let is_main = |&index: &usize| trace.tracks[index].location.thread == 0 && !trace.tracks[index].times.is_empty();
    let mains: Vec<usize> = (0..trace.tracks.len()).filter(is_main).collect();
    let rounds: Vec<Vec<Time>> = mains.iter().map(|&index| trace.rounds(trace.rank_of(index as u32))).collect();
    let mut added: Vec<Vec<(u32, NodeId)>> = vec![Vec::new(); trace.tracks.len()];
    for round in pieces(trace, marks).chunk_by(|a, b| a.round == b.round) {
        let end = |piece: &Piece| trace.tracks[piece.track].time(piece.steps.end);
        let length = |piece: &Piece| end(piece) - trace.tracks[piece.track].time(piece.steps.start);
        let tracks = round.chunk_by(|a, b| a.track == b.track);
        let busiest = tracks.max_by_key(|calls| calls.iter().map(length).sum::<Time>())?;
        let ranks: Vec<u32> = round.iter().map(|piece| trace.rank_of(piece.track as u32)).collect();
        let skips = |(index, _): &(&usize, _)| ranks.binary_search(&trace.rank_of(**index as u32)).is_err();
        for (&index, ends) in mains.iter().zip(&rounds).filter(skips) {
            let (track, number) = (&trace.tracks[index], round[0].round);
            let earliest = number.checked_sub(1).and_then(|before| ends.get(before)).map_or(Time::MIN, |&end| end);
            let latest = ends.get(number).map_or(Time::MAX, |end| end - 1);
            for piece in busiest {
                let step = track.step_at((end(piece) - 1).min(latest).max(earliest)).unwrap_or(0);
                let is_within_mpi = |step: u32| trace.classes[track.node(step).index()].is_mpi() && !track.enters(step);
                let step = (0..=step).rfind(|&step| !is_within_mpi(step)).unwrap_or(0);
                let step = trace.dependencies().loop_at(index, step).map_or(step, |polling| polling.first);
                added[index].push((step, trace.tracks[piece.track].node(piece.steps.start)));
            }
        }
    }
    added.iter().any(|steps| !steps.is_empty()).then(|| {
        let tracks = trace.tracks.par_iter().zip(added).map(|(track, steps)| with_steps(track, steps)).collect();
        Trace::new(tracks, trace.span, trace.definitions.clone())
    })
}

/// Each new step comes before the old one that it names.
fn with_steps(track: &Track, mut added: Vec<(u32, NodeId)>) -> Track {
    if added.is_empty() {
        return track.clone();
    }
    added.sort_by_key(|(before, _)| *before);
    let (mut times, mut nodes, mut pending) = (Vec::new(), Vec::new(), added.iter().peekable());
    for step in track.steps() {
        while let Some((_, node)) = pending.next_if(|(before, _)| *before == step) {
            nodes.push(node.index() as u32 | crate::trace::track::ENTERS);
        }
        nodes.push(track.nodes[step as usize]);
        times.resize(nodes.len(), track.time(step));
    }
    let start = |step: u32| step + added.partition_point(|(before, _)| *before <= step) as u32;
    let end = |step: u32| step + added.partition_point(|(before, _)| *before < step) as u32;
    let mut events = Events { nodes, ..Events::clone(track) };
    events.calls.iter_mut().for_each(|call| (call.enter, call.leave) = (start(call.enter), end(call.leave)));
    events.teams.iter_mut().for_each(|team| (team.begin, team.end) = (start(team.begin), end(team.end)));
    events.counts.iter_mut().chain([&mut events.overlaps]).flatten().for_each(|(step, _)| *step = start(*step));
    Track { location: track.location, times, flushes: track.flushes.clone(), events: Arc::new(events) }
}
