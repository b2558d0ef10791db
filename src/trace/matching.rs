//! Pairs sends with receives, and the members' calls of each collective operation.

use hashbrown::HashMap;
use rayon::prelude::*;

use super::{CollectiveKind, Events, MessageEnd, NONE, Time, Trace};
use crate::model::Location;

/// One of a track's sends, receives, collectives or calls on windows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Record {
    pub track: u32,
    pub index: u32,
}

const UNMATCHED: Record = Record { track: NONE, index: NONE };

pub struct Matching {
    /// By track and send.
    receives: Vec<Vec<Record>>,
    /// By track and receive.
    sends: Vec<Vec<Record>>,
    /// By track and collective.
    operations: Vec<Vec<u32>>,
    pub(super) series: Vec<Series>,
}

/// The operations on one communicator that all its members took part in.
pub(super) struct Series {
    /// The number of its first operation. The others follow.
    pub first: u32,
    /// By member and operation.
    pub members: Vec<Vec<Record>>,
}

impl Matching {
    pub fn receive_of(&self, track: usize, send: usize) -> Option<Record> {
        Some(self.receives[track][send]).filter(|record| *record != UNMATCHED)
    }

    pub fn send_of(&self, track: usize, receive: usize) -> Option<Record> {
        Some(self.sends[track][receive]).filter(|record| *record != UNMATCHED)
    }

    pub fn matched_messages(&self) -> usize {
        self.sends.iter().flatten().filter(|record| **record != UNMATCHED).count()
    }

    /// A number that all members' records of one operation share.
    pub fn operation_of(&self, track: usize, collective: usize) -> Option<u32> {
        Some(self.operations[track][collective]).filter(|operation| *operation != NONE)
    }

    pub(super) fn series_of(&self, operation: u32) -> &Series {
        &self.series[self.series.partition_point(|series| series.first <= operation) - 1]
    }

    pub(super) fn new(trace: &Trace) -> Self {
        let ([receives, sends], series) = rayon::join(|| messages(trace), || series(trace));
        let mut operations: Vec<Vec<u32>> = trace.tracks.iter().map(|it| vec![NONE; it.collectives.len()]).collect();
        for Series { first, members, .. } in &series {
            for (record, operation) in members.iter().flat_map(|records| records.iter().zip(*first..)) {
                operations[record.track as usize][record.index as usize] = operation;
            }
        }
        Self { receives, sends, operations, series }
    }
}

type Side = fn(&Events) -> &[MessageEnd];

/// On each channel, sends pair in order with receives in the order of their posting.
fn messages(trace: &Trace) -> [Vec<Vec<Record>>; 2] {
    const SIDES: [Side; 2] = [|events| &events.sends, |events| &events.receives];
    let end = |side: usize, record: &Record| &SIDES[side](&trace.tracks[record.track as usize])[record.index as usize];
    let channel = |side: usize, record: &Record| {
        let envelope = &end(side, record).envelope;
        (envelope.peer, envelope.communicator, envelope.tag, envelope.serial)
    };
    let sorted = |side: usize, rank: u32| {
        let tracks = trace.tracks_of_rank(rank).map(|track| (track as u32, SIDES[side](&trace.tracks[track]).len()));
        let mut records: Vec<Record> =
            tracks.flat_map(|(track, count)| (0..count as u32).map(move |index| Record { track, index })).collect();
        if records.first().map(|first| first.track) != records.last().map(|last| last.track) {
            records.sort_by_key(|one| trace.tracks[one.track as usize].span_of_call(end(side, one).started).start);
        }
        records.sort_by_key(|record| channel(side, record));
        records
    };
    let mut ranks: Vec<u32> = trace.tracks.iter().map(|track| track.location.rank).collect();
    ranks.dedup();
    let sent: Vec<Vec<Record>> = ranks.par_iter().map(|&rank| sorted(0, rank)).collect();
    let pairs_of = |&rank: &u32| {
        let mut pairs: Vec<[Record; 2]> = Vec::new();
        for receives in sorted(1, rank).chunk_by(|a, b| channel(1, a) == channel(1, b)) {
            let (sender, communicator, tag, serial) = channel(1, &receives[0]);
            let Ok(sender) = ranks.binary_search(&sender) else { continue };
            let (wanted, sends) = ((rank, communicator, tag, serial), &sent[sender]);
            let sends = &sends[sends.partition_point(|send| channel(0, send) < wanted)..];
            let sends = &sends[..sends.partition_point(|send| channel(0, send) == wanted)];
            if sends.len() == receives.len() || !trace.gaps.lacks_receives {
                pairs.extend(sends.iter().zip(receives).map(|(&send, &receive)| [send, receive]));
            }
        }
        pairs
    };
    let pairs: Vec<Vec<[Record; 2]>> = ranks.par_iter().map(pairs_of).collect();
    [0, 1].map(|side| {
        let unmatched = trace.tracks.iter().map(|track| vec![UNMATCHED; SIDES[side](track).len()]);
        let mut partners: Vec<Vec<Record>> = unmatched.collect();
        for pair in pairs.iter().flatten() {
            partners[pair[side].track as usize][pair[side].index as usize] = pair[1 - side];
        }
        partners
    })
}

/// The k-th call on a communicator is the same operation on each member.
fn series(trace: &Trace) -> Vec<Series> {
    let mut lists: HashMap<(u32, Location), Vec<Record>> = HashMap::new();
    for (events, track) in trace.tracks.iter().zip(0..) {
        let mut next = 0;
        for same in events.collectives.chunk_by(|a, b| a.part.communicator == b.part.communicator) {
            let (id, indices) = (same[0].part.communicator, next..next + same.len() as u32);
            next = indices.end;
            if let Some(communicator) = trace.communicators.get(id as usize) {
                let list = lists.entry((id, communicator.member(events.location))).or_default();
                list.extend(indices.map(|index| Record { track, index }));
            }
        }
    }
    let collective = |record: &Record| &trace.tracks[record.track as usize].collectives[record.index as usize];
    let (mut all, mut first) = (Vec::new(), 0);
    for (communicator, id) in trace.communicators.iter().zip(0..) {
        let members = communicator.members.iter().map(|&member| lists.remove(&(id, communicator.member(member))));
        let Some(mut members) = members.collect::<Option<Vec<Vec<Record>>>>().filter(|all| all.len() > 1) else {
            continue;
        };
        for list in members.iter_mut().filter(|list| list[0].track != list[list.len() - 1].track) {
            list.sort_by_key(|one| trace.tracks[one.track as usize].span_of_call(collective(one).started).start);
        }
        if trace.conventions.is_cut {
            drop_torn(trace, &mut members);
        }
        // Where the members disagree, one has lost a record, and nothing after it can be trusted.
        let kinds: Vec<CollectiveKind> = members[0].iter().map(|record| collective(record).part.kind).collect();
        let agreed = |list: &Vec<Record>| {
            list.iter().zip(&kinds).take_while(|(record, kind)| collective(record).part.kind == **kind).count()
        };
        let count = members.par_iter().map(agreed).min().unwrap_or(0);
        members.iter_mut().for_each(|list| list.truncate(count));
        all.extend((count > 0).then_some(Series { first, members }));
        first += count as u32;
    }
    all
}

/// Drops the leading calls whose fellows were cut off. The calls of an operation that holds all its members overlap.
fn drop_torn(trace: &Trace, members: &mut [Vec<Record>]) {
    let holding = |record: &Record| {
        let track = &trace.tracks[record.track as usize];
        let collective = &track.collectives[record.index as usize];
        let holds = matches!(collective.part.kind, CollectiveKind::Barrier | CollectiveKind::AllToAll);
        holds.then(|| track.span_of_call(collective.started).hull(track.span_of_call(collective.completed)))
    };
    let (mut places, mut last_entry) = (vec![0; members.len()], Time::MIN);
    loop {
        let before = last_entry;
        for (list, place) in members.iter().zip(&mut places) {
            let spans = list.iter().enumerate().skip(*place).filter_map(|(at, record)| Some((at, holding(record)?)));
            let Some((at, span)) = spans.into_iter().find(|(_, span)| span.end >= last_entry) else { return };
            (*place, last_entry) = (at, last_entry.max(span.start));
        }
        if last_entry == before {
            break;
        }
    }
    let shared = places.iter().copied().min().unwrap_or(0);
    members.iter_mut().zip(places).for_each(|(list, place)| drop(list.drain(..place - shared)));
}
