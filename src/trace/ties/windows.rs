//! Waiting on a window: for a peer to open or close an epoch, and for a lock.

use std::collections::BTreeMap;

use crate::model::Class;
use crate::trace::dependencies::Site;
use crate::trace::{Manner, NONE, Pattern, Trace, WindowCall};

/// One side's epoch towards one peer.
struct Epoch {
    opened: Site,
    closed: Option<Site>,
}

/// By window, origin and target.
type Epochs = BTreeMap<(u32, u32, u32), Vec<Epoch>>;

/// Each track's in the order of time.
fn records(trace: &Trace) -> impl Iterator<Item = (Site, Manner, &WindowCall)> {
    trace.tracks.iter().zip(0..).flat_map(move |(track, index)| {
        let described = move |call: u32| (trace.site(index, call), trace.manner(track.node_of_call(call)));
        track.window_calls.iter().map(move |record| {
            let (site, manner) = described(record.call);
            (site, manner, record)
        })
    })
}

/// The k-th access of an origin to a target belongs to the k-th exposure of that target to it.
pub(super) fn epochs(trace: &Trace, add: &mut impl FnMut(Site, Site, Pattern)) {
    let (mut sides, mut groups) = ([Epochs::new(), Epochs::new()], BTreeMap::<_, (Option<Site>, Vec<u32>)>::new());
    let mut in_order: Vec<_> = records(trace).collect();
    in_order.sort_by_key(|(site, ..)| trace.entry_of(*site));
    for (site, manner, record) in in_order {
        let (side, opens) = match manner {
            Manner::OpensAccess => (0, true),
            Manner::ClosesAccess => (0, false),
            Manner::OpensExposure => (1, true),
            Manner::ClosesExposure | Manner::Polls => (1, false),
            _ => continue,
        };
        let (own, window) = (trace.rank_of(site.track), record.window);
        let key = |peer: u32| if side == 0 { (window, own, peer) } else { (window, peer, own) };
        let (last, group) = groups.entry((side, window, own)).or_default();
        let is_new = last.replace(site) != Some(site);
        if opens {
            if is_new {
                group.clear();
            }
            if record.peer != NONE && !group.contains(&record.peer) {
                group.push(record.peer);
                sides[side].entry(key(record.peer)).or_default().push(Epoch { opened: site, closed: None });
            }
        } else if is_new {
            for &peer in group.iter() {
                if let Some(epoch) = sides[side].get_mut(&key(peer)).and_then(|epochs| epochs.last_mut()) {
                    epoch.closed = Some(site);
                }
            }
        }
    }
    let [accesses, exposures] = &sides;
    let pairs = || accesses.iter().flat_map(|(key, own)| own.iter().zip(exposures.get(key).into_iter().flatten()));
    let start_blocks = pairs().all(|(access, it)| trace.entry_of(it.opened) <= trace.span_of_site(access.opened).end);
    for (access, exposure) in pairs() {
        let waiter = if start_blocks { Some(access.opened) } else { call_at_post(trace, access, exposure.opened) };
        for (waiter, cause) in [(waiter, Some(exposure.opened)), (exposure.closed, access.closed)] {
            if let Some((waiter, cause)) = waiter.zip(cause)
                && trace.entry_of(cause) <= trace.span_of_site(waiter).end
            {
                add(waiter, cause, Pattern::WaitAtWindow);
            }
        }
    }
}

/// MPI may put off waiting for the post until a transfer, or until the access ends.
fn call_at_post(trace: &Trace, access: &Epoch, post: Site) -> Option<Site> {
    let (closed, track) = (access.closed?, &trace.tracks[access.opened.track as usize]);
    let is_held = |&step: &u32| {
        let is_transfer = trace.classes[track.node(step).index()] == Class::MpiOneSided;
        (access.opened.call.enter..closed.call.enter).contains(&step)
            && (is_transfer || step < access.opened.call.leave)
    };
    let held = track.step_at(trace.entry_of(post)).filter(is_held);
    Some(held.map_or(closed, |step| Site { call: track.call_around(&trace.tree, track.node(step), step), ..closed }))
}

/// A call under a lock waited for the last conflicting lock that was released while it ran. MPI may put off taking
/// a lock until a flush or the unlock.
pub(super) fn locks(trace: &Trace, add: &mut impl FnMut(Site, Site, Pattern)) {
    if !records(trace).any(|(.., record)| record.is_exclusive) {
        return;
    }
    let (mut held, mut calls) = (BTreeMap::new(), Vec::new());
    for (site, manner, record) in records(trace) {
        let key = (trace.rank_of(site.track), record.window, record.peer);
        if manner == Manner::Locks {
            held.insert(key, record.is_exclusive);
        }
        if matches!(manner, Manner::Locks | Manner::Flushes | Manner::Unlocks) {
            calls.push((site, manner, WindowCall { is_exclusive: held.get(&key) == Some(&true), ..*record }));
        }
    }
    let mut releases: Vec<_> = calls.iter().filter(|(_, manner, _)| *manner == Manner::Unlocks).collect();
    releases.sort_by_key(|(site, ..)| trace.entry_of(*site));
    for (site, manner, own) in &calls {
        let span = trace.span_of_site(*site);
        let [first, end] =
            [span.start, span.end].map(|edge| releases.partition_point(|(site, ..)| trace.entry_of(*site) <= edge));
        let conflict = releases[first..end].iter().rfind(|(release, _, other)| {
            let shares_target = own.peer == other.peer || own.peer == NONE || other.peer == NONE;
            let came_first = *manner == Manner::Locks || trace.span_of_site(*release).end <= span.end;
            own.window == other.window && shares_target && (own.is_exclusive || other.is_exclusive) && came_first
        });
        if let Some((release, ..)) = conflict {
            add(*site, *release, Pattern::WaitAtWindow);
        }
    }
}
