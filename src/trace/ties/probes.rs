//! A probe that finds a message needs its send.

use rayon::prelude::*;

use super::Tie;
use crate::trace::{Call, Manner, Pattern, Trace, Track};

/// The message is looked for among so many receives after the probe.
const LOOKAHEAD: usize = 64;

/// Few traces say what a probe found. It is taken to be the next message received that had been sent by then.
pub(super) fn find(trace: &Trace) -> Vec<Vec<Tie>> {
    if !trace.has_calls(Manner::Probes) && !trace.has_calls(Manner::Peeks) {
        return vec![Vec::new(); trace.tracks.len()];
    }
    let matching = trace.matching();
    let of_track = |(index, track): (usize, &Track)| {
        let (mut ties, mut is_found) = (Vec::new(), vec![false; track.receives.len()]);
        let blocking = trace.calls_of(track, Manner::Probes).into_iter().map(|call| (call, LOOKAHEAD));
        for (call, lookahead) in blocking.chain(last_peeks(trace, track).into_iter().map(|call| (call, 1))) {
            let next = track.receives.partition_point(|receive| track.call(receive.started).enter < call.enter);
            let sent = |position: usize| {
                let other = matching.send_of(index, position).filter(|_| !is_found[position])?;
                let send = &trace.tracks[other.track as usize].sends[other.index as usize];
                let cause = trace.site(other.track, send.started);
                (trace.entry_of(cause) <= track.time(call.leave)).then_some((position, cause))
            };
            if let Some((position, cause)) = (next..track.receives.len()).take(lookahead).find_map(sent) {
                is_found[position] = true;
                ties.push(Tie { call, cause, pattern: Pattern::LateSender });
            }
        }
        ties
    };
    trace.tracks.par_iter().enumerate().map(of_track).collect()
}

/// The immediate probes that may have found something, since the next thing that the track does in MPI is to receive.
fn last_peeks(trace: &Trace, track: &Track) -> Vec<Call> {
    let before = |started: u32| {
        let earliest = started.checked_sub(1).map_or(0, |before| track.call(before).leave);
        let peeks = |&step: &u32| trace.manner(track.node(step)) == Manner::Peeks;
        let step = (earliest..=track.call(started).enter).rfind(peeks)?;
        Some(track.call_around(&trace.tree, track.node(step), step))
    };
    track.receives.chunk_by(|a, b| a.started == b.started).filter_map(|same| before(same[0].started)).collect()
}
