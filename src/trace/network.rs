//! The network, as far as a trace's messages reveal it.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::dependencies::Dependency;
use super::{Manner, Pattern, Span, Table, Time, Trace, Track, nanoseconds, seconds};

/// From this size on, POP's ideal network lets a send wait for its receive.
pub(super) const RENDEZVOUS_BYTES: u64 = 32 << 10;
/// So many of a track's messages are enough for a fit.
const SAMPLES_PER_TRACK: usize = 4096;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Network {
    /// Either is 0 if the sizes of the messages do not differ enough to tell.
    pub latency_s: f64,
    pub seconds_per_byte: f64,
}

/// The parts of the time that messages take, apart from waiting.
#[derive(Clone, Copy)]
pub(super) enum Cost {
    StartUp,
    Volume,
    Contention,
}

/// A message's size and time, and whether its receiver was there before it, so that all of that time shows.
type Timing = (u64, Time, bool);

impl Network {
    pub fn time_of(self, bytes: u64) -> Time {
        nanoseconds(self.latency_s + bytes as f64 * self.seconds_per_byte).min(Span::ALWAYS.end >> 8)
    }

    /// Whether its messages are large, or differ enough in size.
    pub(super) fn sizes_tell_bandwidth(trace: &Trace) -> bool {
        let sizes = trace.tracks.par_iter().flat_map_iter(|track| &track.sends).map(|send| send.envelope.bytes);
        let (small, large) =
            sizes.map(|size| (size, size)).reduce(|| (u64::MAX, 0), |a, b| (a.0.min(b.0), a.1.max(b.1)));
        large / 4 >= small.max(1) || large >= RENDEZVOUS_BYTES
    }

    /// A line through the lower quartiles of the smallest and the largest messages. The slower ones met contention.
    pub(super) fn fitted(trace: &Trace) -> Self {
        trace.matching();
        let of_track = |(index, track)| timings(trace, index, track);
        let mut all: Vec<Timing> = trace.tracks.par_iter().enumerate().flat_map_iter(of_track).collect();
        if all.iter().any(|(.., is_whole)| *is_whole) {
            all.retain(|(.., is_whole)| *is_whole);
        }
        let mut by_size: BTreeMap<u32, Vec<(Time, u64)>> = BTreeMap::new();
        all.iter().for_each(|&(bytes, time, _)| by_size.entry(bytes.max(1).ilog2()).or_default().push((time, bytes)));
        let quartile = |mut similar: Vec<(Time, u64)>| {
            let place = (similar.len() - 1) / 4;
            let (time, bytes) = *similar.select_nth_unstable(place).1;
            (bytes as f64, seconds(time))
        };
        let mut points: Vec<(f64, f64)> = by_size.into_values().map(quartile).collect();
        // A small message need not take longer than a larger one.
        (1..points.len()).rev().for_each(|at| points[at - 1].1 = points[at - 1].1.min(points[at].1));
        let (Some(&(small, quick)), Some(&(large, slow))) = (points.first(), points.last()) else {
            return Self::default();
        };
        let seconds_per_byte = match large >= 4.0 * small.max(1.0) {
            true => ((slow - quick) / (large - small)).min(slow / large),
            false if large >= RENDEZVOUS_BYTES as f64 => slow / large,
            false => 0.0,
        };
        Self { latency_s: (quick - small * seconds_per_byte).max(0.0), seconds_per_byte }
    }
}

fn timings(trace: &Trace, index: usize, track: &Track) -> Vec<Timing> {
    // Odd, so that it does not keep in step with a program's usual patterns.
    let stride = (track.receives.len() / SAMPLES_PER_TRACK) | 1;
    let timing = |position: usize| {
        let other = trace.matching().send_of(index, position)?;
        let send = &trace.tracks[other.track as usize].sends[other.index as usize];
        let sent = trace.entry_of(trace.site(other.track, send.started));
        let call = track.span_of_call(track.receives[position].completed);
        let time = call.end - sent.max(call.start);
        (time > 0).then_some((send.envelope.bytes, time, call.start <= sent))
    };
    (0..track.receives.len()).step_by(stride).filter_map(timing).collect()
}

impl Trace {
    /// In seconds, on the calls that complete receives and end in `window`.
    pub(super) fn message_costs(&self, window: Span, cost: Cost) -> Table {
        let (network, dependencies) = (self.network(), self.dependencies());
        self.tabulate(1e9, |index, track, tally| {
            let mut arrivals = Vec::with_capacity(track.receives.len());
            dependencies.each_arrival(self, index, |Dependency { call, cause, bytes, .. }| {
                arrivals.push((call, self.entry_of(cause), bytes));
            });
            arrivals.sort_by_key(|(call, ..)| call.enter);
            for together in arrivals.chunk_by(|a, b| a.0 == b.0) {
                let (call, last_sent) = (together[0].0, together.iter().map(|(_, sent, _)| *sent).max().unwrap_or(0));
                let transfer = Span::new(track.time(call.enter).max(last_sent), track.time(call.leave));
                let start_up = together.len() as f64 * network.latency_s * 1e9;
                let volume = together.iter().map(|it| it.2 as f64).sum::<f64>() * network.seconds_per_byte * 1e9;
                let value = match cost {
                    Cost::StartUp => start_up,
                    Cost::Volume => volume,
                    Cost::Contention => (transfer.length() as f64 - start_up - volume).max(0.0),
                };
                if window.start < transfer.end && transfer.end <= window.end {
                    tally.add(track.node(call.enter).index() as u32, value);
                }
            }
        })
    }

    /// The least size at which sends wait for their receives: above all that did not, and no more than any that did.
    pub(super) fn rendezvous_bytes(&self) -> u64 {
        let dependencies = self.dependencies();
        let sizes = |is_wanted: &(dyn Fn(&Track, &Dependency) -> bool + Sync), pick: fn(u64, u64) -> u64| {
            let of_track = |(index, track): (usize, &Track)| {
                let mut picked = None;
                dependencies.each(self, index, |it| {
                    let is_plain = || self.manner(track.node(it.started.enter)) != Manner::Synchronous;
                    if it.pattern == Some(Pattern::LateReceiver) && is_plain() && is_wanted(track, &it) {
                        picked = Some(picked.map_or(it.bytes, |bytes| pick(bytes, it.bytes)));
                    }
                });
                picked
            };
            self.tracks.par_iter().enumerate().filter_map(of_track).reduce_with(pick)
        };
        let eager = sizes(&|track, it| track.time(it.call.leave) < self.entry_of(it.cause), u64::max);
        let held = sizes(&|track, it| Some(it.bytes) > eager && self.was_mostly_waiting(track, it), u64::min);
        held.unwrap_or(RENDEZVOUS_BYTES).min(RENDEZVOUS_BYTES).max(eager.map_or(0, |bytes| bytes.saturating_add(1)))
    }

    /// Tells a call that was held up from one during which its cause merely happened to come.
    pub(super) fn was_mostly_waiting(&self, track: &Track, dependency: &Dependency) -> bool {
        let [enter, leave] = [dependency.call.enter, dependency.call.leave].map(|step| track.time(step));
        let until = self.entry_of(dependency.cause);
        until < leave && until - enter > 2 * (leave - until).max(self.network().time_of(0))
    }
}
