//! Tells whether records are missing, without the cost of matching them.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashMap};
use rayon::prelude::*;

use super::manner::mpi_call;
use super::{CollectiveKind, Communicator, MessageEnd, NONE, Pattern, Track};
use crate::model::{Location, Tree};
use crate::text::{counted, listed};

/// Why some waiting cannot be seen. Each reason is a clause.
#[derive(Clone, Debug, Default)]
pub struct Gaps {
    pub in_messages: Vec<String>,
    pub in_collectives: Vec<String>,
    /// Whether some receives are known to lack a record, so that order alone does not tell which send is whose.
    pub(super) lacks_receives: bool,
    /// Whether some nonblocking sends have no recorded end, as in Paraver, so that nobody is seen to wait for them.
    pub lacks_send_ends: bool,
    pub(super) unmatched_kinds: Vec<CollectiveKind>,
}

const MESSAGE_CALLS: &str = "send ssend bsend rsend isend issend ibsend irsend recv irecv sendrecv sendrecv_replace";

impl Gaps {
    pub(super) fn find(tracks: &[Track], tree: &Tree, communicators: &[Communicator], unfinished: [usize; 2]) -> Self {
        let mut gaps = Self { lacks_receives: unfinished[0] > 0, ..Self::default() };
        gaps.lacks_send_ends = tracks.par_iter().any(|track| track.sends.iter().any(|send| send.completed == NONE));
        let never_ends = |count: usize, noun| (count > 0).then(|| format!("{} never complete", counted(count, noun)));
        gaps.in_messages.extend(never_ends(unfinished[0], "nonblocking receive").or_else(|| unpaired(tracks)));
        gaps.in_collectives.extend(never_ends(unfinished[1], "nonblocking collective"));
        if let Some(reason) = uneven(tracks, communicators) {
            gaps.in_collectives.push(reason);
            gaps.unmatched_kinds.extend(Pattern::ALL.into_iter().filter_map(Pattern::collective));
        }

        // A single call may have no record by right, if its peer is MPI_PROC_NULL.
        let silent = if communicators[0].members.len() > 1 { silent_functions(tracks, tree) } else { Vec::new() };
        let is_message =
            |name: &&&str| mpi_call(name).is_some_and(|call| MESSAGE_CALLS.split(' ').any(|known| known == call));
        let messages: Vec<&&str> = silent.iter().filter(is_message).collect();
        let collectives = silent.iter().filter(|name| CollectiveKind::of_function(name).is_some()).collect();
        gaps.unmatched_kinds.extend(silent.iter().filter_map(|name| CollectiveKind::of_function(name)));
        gaps.lacks_receives |= messages.iter().any(|name| name.to_lowercase().contains("recv"));
        for (reasons, names) in [(&mut gaps.in_messages, messages), (&mut gaps.in_collectives, collectives)] {
            reasons.extend((!names.is_empty()).then(|| format!("no partner is recorded for {}", listed(names, 4))));
        }
        gaps
    }

    pub fn is_empty(&self) -> bool {
        self.in_messages.is_empty() && self.in_collectives.is_empty()
    }

    pub fn warning(&self) -> Option<String> {
        let reasons = [&self.in_messages[..], &self.in_collectives].concat().join("; ");
        (!self.is_empty())
            .then(|| format!("matching is incomplete, so there may be more waiting than shown: {reasons}"))
    }
}

/// Sends and receives pair up exactly if the hashes of their channels cancel.
fn unpaired(tracks: &[Track]) -> Option<String> {
    let hasher = DefaultHashBuilder::default();
    let balance = |track: &Track| {
        let sum = |ends: &[MessageEnd], is_send: bool| {
            let hashes = ends.iter().map(|MessageEnd { envelope, .. }| {
                let (own, peer) = (track.location.rank, envelope.peer);
                let ranks = if is_send { (own, peer) } else { (peer, own) };
                hasher.hash_one((ranks, envelope.communicator, envelope.tag, envelope.serial))
            });
            hashes.fold(0, u64::wrapping_add)
        };
        sum(&track.sends, true).wrapping_sub(sum(&track.receives, false))
    };
    (tracks.par_iter().map(balance).reduce(|| 0, u64::wrapping_add) != 0).then(|| {
        let sends = counted(tracks.iter().map(|track| track.sends.len()).sum(), "send");
        let receives = counted(tracks.iter().map(|track| track.receives.len()).sum(), "receive");
        format!("its {sends} and {receives} do not all pair up")
    })
}

fn uneven(tracks: &[Track], communicators: &[Communicator]) -> Option<String> {
    let of_track = |track: &Track| {
        let mut counts: HashMap<u32, usize> = HashMap::new();
        for same in track.collectives.chunk_by(|a, b| a.part.communicator == b.part.communicator) {
            *counts.entry(same[0].part.communicator).or_default() += same.len();
        }
        counts
    };
    let mut counts: HashMap<(u32, Location), usize> = HashMap::new();
    for (track, own) in tracks.iter().zip(tracks.par_iter().map(of_track).collect::<Vec<_>>()) {
        for (index, count) in own {
            let member = communicators.get(index as usize).map_or(track.location, |known| known.member(track.location));
            *counts.entry((index, member)).or_default() += count;
        }
    }
    let is_uneven = |(communicator, index): &(&Communicator, u32)| {
        let mut counts = communicator.members.iter().map(|&member| counts.get(&(*index, communicator.member(member))));
        counts.next().is_some_and(|first| counts.any(|count| count != first))
    };
    let is_unknown = counts.keys().any(|(index, _)| *index == NONE);
    match communicators.iter().zip(0..).skip(1).filter(is_uneven).count() {
        0 => is_unknown.then(|| "some collective operations name no known communicator".into()),
        count => Some(format!("the members of {} differ in their collective calls", counted(count, "communicator"))),
    }
}

/// Those that are called, and never with a record.
fn silent_functions<'a>(tracks: &[Track], tree: &'a Tree) -> Vec<&'a str> {
    let frames = tree.frames();
    let mark = |mut speaks: Vec<bool>, track: &Track| {
        track.calls.iter().for_each(|call| speaks[tree.frame_id(track.node(call.enter)).index()] = true);
        speaks
    };
    let either = |a: Vec<bool>, b: Vec<bool>| a.iter().zip(b).map(|(a, b)| a | b).collect();
    let speaks = tracks.par_iter().fold(|| vec![false; frames.count()], mark).reduce_with(either).unwrap_or_default();
    frames.iter().zip(speaks).filter(|(_, speaks)| !speaks).map(|(frame, _)| frame.name).collect()
}
