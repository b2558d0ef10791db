//! Collective calls on files and neighbourhoods. No trace says which members a call needs, so each is taken to have
//! waited for the last that came while it ran.

use std::collections::BTreeMap;

use crate::trace::dependencies::Site;
use crate::trace::{Call, Manner, NONE, Pattern, Trace, Track};

/// The call that begins a member's part, and the one that ends it.
type Part = [Call; 2];

pub(super) fn find(trace: &Trace, add: &mut impl FnMut(Site, Site, Pattern)) {
    let kinds = [(Manner::SharesFile, Pattern::WaitAtFile), (Manner::Neighbours, Pattern::WaitAtNxn)];
    for (manner, pattern) in kinds.into_iter().filter(|(manner, _)| trace.has_calls(*manner)) {
        // The members of one communicator call a function equally often.
        let mut groups: BTreeMap<_, Vec<(u32, Vec<Part>)>> = BTreeMap::new();
        for (track, index) in trace.tracks.iter().zip(0..) {
            for (key, parts) in parts(trace, track, manner) {
                groups.entry((key, parts.len())).or_default().push((index, parts));
            }
        }
        for (&(_, count), members) in &groups {
            for operation in 0..count {
                let site =
                    |(track, parts): &(u32, Vec<Part>), end: usize| Site { track: *track, call: parts[operation][end] };
                let mut entries: Vec<Site> = members.iter().map(|member| site(member, 0)).collect();
                entries.sort_by_key(|&entry| trace.entry_of(entry));
                for waiter in members.iter().map(|member| site(member, 1)) {
                    let span = trace.span_of_site(waiter);
                    let come = &entries[..entries.partition_point(|&entry| trace.entry_of(entry) <= span.end)];
                    if let Some(&last) = come.last().filter(|&&last| trace.entry_of(last) > span.start) {
                        add(waiter, last, pattern);
                    }
                }
            }
        }
    }
}

/// By function and communicator. That of a file is the one on which the track last opened any.
fn parts<'a>(trace: &'a Trace, track: &Track, manner: Manner) -> BTreeMap<(&'a str, u32), Vec<Part>> {
    let records = track.collectives.iter().filter(|it| trace.manner(track.node_of_call(it.started)) == manner);
    let (mut records, mut communicator, mut all) = (records.peekable(), NONE, BTreeMap::<_, Vec<Part>>::new());
    for call in trace.calls_of(track, manner) {
        let (mut end, mut is_recorded) = (call, false);
        while let Some(record) = records.next_if(|record| track.call(record.started).enter <= call.enter) {
            (communicator, end) = (record.part.communicator, track.call(record.completed));
            is_recorded = true;
        }
        // The opening of a file is a recorded operation already.
        if manner == Manner::SharesFile && is_recorded {
            continue;
        }
        all.entry((trace.tree.name(track.node(call.enter)), communicator)).or_default().push([call, end]);
    }
    all
}
