//! A blocking probe waits for the send of the message that it finds.

use rayon::prelude::*;

use super::Tie;
use crate::trace::{Manner, Pattern, Trace, Track};

/// The message is looked for among so many receives after the probe.
const LOOKAHEAD: usize = 64;

/// Few traces say what a probe found. It is taken to be the next message received that had been sent by then.
pub(super) fn find(trace: &Trace) -> Vec<Vec<Tie>> {
    if !trace.has_calls(Manner::Probes) {
        return vec![Vec::new(); trace.tracks.len()];
    }
    let matching = trace.matching();
    let of_track = |(index, track): (usize, &Track)| {
        let (mut ties, mut is_found) = (Vec::new(), vec![false; track.receives.len()]);
        for call in trace.calls_of(track, Manner::Probes) {
            let next = track.receives.partition_point(|receive| track.call(receive.started).enter < call.enter);
            let sent = |position: usize| {
                let other = matching.send_of(index, position).filter(|_| !is_found[position])?;
                let send = &trace.tracks[other.track as usize].sends[other.index as usize];
                let cause = trace.site(other.track, send.started);
                (trace.entry_of(cause) <= track.time(call.leave)).then_some((position, cause))
            };
            if let Some((position, cause)) = (next..track.receives.len()).take(LOOKAHEAD).find_map(sent) {
                is_found[position] = true;
                ties.push(Tie { call, cause, pattern: Pattern::LateSender });
            }
        }
        ties
    };
    trace.tracks.par_iter().enumerate().map(of_track).collect()
}
