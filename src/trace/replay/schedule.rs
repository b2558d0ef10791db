//! Splits each recorded time into waiting, which the replay works out anew, and a length of its own, which it keeps.
//!
//! Every length and lag is cut to fit the recorded times, so that with no change the replay gives them back.

use super::engine::{Gate, Schedule, Source};
use super::what_if::Changes;
use crate::trace::dependencies::{Dependency, Site};
use crate::trace::{Manner, NONE, Network, Pattern, Span, Time, Trace, Track};

/// For the part of a track that lies in `window`.
pub(super) fn schedule(trace: &Trace, index: usize, changes: &Changes, window: Span) -> Schedule {
    let track = &trace.tracks[index];
    let first = track.times.partition_point(|&time| time <= window.start) as u32;
    let end = (track.times.partition_point(|&time| time < window.end) + 1).min(track.times.len()) as u32;
    if first >= end {
        return Schedule { first, ..Schedule::default() };
    }
    let time = |step: u32| track.time(step).clamp(window.start, window.end);
    let factors = changes.factors(trace, track);
    let factor_before = |step: u32| factors[track.node(step.saturating_sub(1)).index()];
    let scaled = |step: u32, length: Time| match factor_before(step) {
        1.0 => length,
        factor => (length as f64 * factor).round() as Time,
    };
    let length_from = |start: Time, step: u32| scaled(step, changes.unperturbed(track, Span::new(start, time(step))));
    let mut times: Vec<Time> = (first..end).map(|step| length_from(time(step.saturating_sub(1)), step)).collect();
    let mut origin = time(first.saturating_sub(1));

    let (mut needs, mut gates) = (Vec::new(), Vec::new());
    trace.dependencies().each(trace, index, |need| {
        let is_met = (first..end).contains(&need.call.leave) && trace.entry_of(need.cause) <= time(need.call.leave);
        if is_met && holds(trace, track, &need, changes) {
            needs.push(need);
            // A large message sets out only once both sides are there.
            let is_large = need.operation == NONE && need.bytes >= changes.rendezvous_bytes;
            let cause = Site { track: index as u32, call: need.started };
            needs.extend((is_large && need.pattern != Some(Pattern::Idle)).then_some(Dependency { cause, ..need }));
        }
    });
    needs.sort_by_key(|need| need.call.leave);
    for needs in needs.chunk_by(|a, b| a.call.leave == b.call.leave) {
        let step = needs[0].call.leave;
        if step == 0 {
            origin = window.start.max(0);
        }
        let polling = trace.dependencies().loop_ending(index, needs[0].call);
        let polling = polling.filter(|it| it.first < it.last.enter && first <= it.last.enter);
        let begin = if step == 0 { origin } else { time(polling.map_or(step - 1, |it| it.first)) };
        let ready = needs.iter().map(|need| trace.entry_of(need.cause)).fold(begin, Time::max);
        let (own, mut saved, earlier_gates) = (length_from(ready, step), 0, gates.len());
        for need in needs {
            let [before, after] = changes.networks.map(|network| cost(trace, need, network));
            let sent = trace.entry_of(need.cause);
            let in_flight = (before.min(time(step) - sent) - changes.probe_cost.unwrap_or(0)).max(0);
            let flight = if need.operation == NONE { scaled(step, in_flight) } else { 0 };
            if need.operation != NONE || sent + before > begin {
                saved = saved.max(before - after);
            }
            let lag = if changes.is_ideal { own } else { (own.max(flight) + after - before).max(0) };
            gates.push(Gate { step, source: source(need), lag });
        }
        let mut own = (own - saved).max(0);
        if let Some(polling) = polling {
            // The last poll moves with the loop's end, since it may post a receive that its sender waits for.
            let (entry, last_poll) = (polling.last.enter, length_from(time(polling.last.enter), step));
            let earlier = gates[earlier_gates..].iter().map(|&it| Gate { step: entry, lag: it.lag - last_poll, ..it });
            gates.splice(earlier_gates..earlier_gates, earlier.collect::<Vec<_>>());
            times[(polling.first + 1).saturating_sub(first) as usize..(step - first) as usize].fill(0);
            (times[(entry - first) as usize], own) = ((own - last_poll).max(0), own.min(last_poll));
        }
        times[(step - first) as usize] = own;
    }
    times[0] += origin;
    Schedule { first, times, gates }
}

/// Whether the call could not have ended without its cause.
fn holds(trace: &Trace, track: &Track, need: &Dependency, changes: &Changes) -> bool {
    let is_in_time = || trace.entry_of(need.cause) < track.time(need.call.leave);
    let was_held = || !changes.is_ideal && trace.was_mostly_waiting(track, need);
    match need.pattern {
        Some(Pattern::LateReceiver) => {
            let is_synchronous = trace.manner(track.node(need.started.enter)) == Manner::Synchronous;
            is_in_time() && (is_synchronous || need.bytes >= changes.rendezvous_bytes || was_held())
        }
        Some(_) => true,
        None => was_held(),
    }
}

fn source(need: &Dependency) -> Source {
    let is_of_one = need.operation == NONE || matches!(need.pattern, Some(Pattern::LateBroadcast | Pattern::EarlyScan));
    match is_of_one {
        true => Source::Step { track: need.cause.track, step: need.cause.call.enter },
        false => Source::Operation(need.operation),
    }
}

/// A collective operation takes as many latencies as a binary tree of its members has levels.
fn cost(trace: &Trace, need: &Dependency, network: Network) -> Time {
    match need.pattern {
        Some(Pattern::Idle | Pattern::WaitAtOmpBarrier | Pattern::WaitAtSetup | Pattern::WaitAtFile) => 0,
        _ if need.operation == NONE => network.time_of(need.bytes),
        _ => {
            let levels = trace.matching().series_of(need.operation).members.len().next_power_of_two().ilog2();
            network.time_of(need.bytes) + Time::from(levels.saturating_sub(1)) * network.time_of(0)
        }
    }
}
