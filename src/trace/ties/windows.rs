//! Waiting on a window: for a peer to open or close an epoch, and for a lock.

use std::collections::BTreeMap;

use crate::model::Class;
use crate::trace::dependencies::Site;
use crate::trace::{Manner, NONE, Pattern, Record, Trace, WindowCall};

/// One side's epoch towards one peer, as records among the calls on windows.
#[derive(Clone, Copy)]
struct Epoch {
    opened: Record,
    closed: Option<Record>,
}

/// By window, origin and target.
type Epochs = BTreeMap<(u32, u32, u32), Vec<Epoch>>;

impl Trace {
    /// The records on windows that mean something only together: a lock with its unlock, and an access with the
    /// exposure that answers it.
    pub fn epochs(&self) -> Vec<Vec<Record>> {
        let records = |epoch: Epoch| [epoch.opened].into_iter().chain(epoch.closed);
        let mut epochs: Vec<Vec<Record>> =
            pairs(self).into_iter().map(|pair| pair.into_iter().flat_map(records).collect()).collect();
        let mut held = BTreeMap::new();
        for (record, manner, call) in in_order(self) {
            let key = (self.rank_of(record.track), call.window, call.peer);
            if manner == Manner::Locks {
                held.insert(key, epochs.len());
                epochs.push(vec![record]);
            } else if manner == Manner::Unlocks
                && let Some(epoch) = held.remove(&key)
            {
                epochs[epoch].push(record);
            }
        }
        epochs
    }

    pub fn site_of_window_call(&self, Record { track, index }: Record) -> Site {
        self.site(track, self.tracks[track as usize].window_calls[index as usize].call)
    }
}

/// By the time of their calls.
fn in_order(trace: &Trace) -> Vec<(Record, Manner, &WindowCall)> {
    let mut all = Vec::new();
    for (events, track) in trace.tracks.iter().zip(0..) {
        let calls = events.window_calls.iter().zip(0..);
        all.extend(calls.map(|(it, index)| (Record { track, index }, trace.manner(events.node_of_call(it.call)), it)));
    }
    all.sort_by_key(|(record, ..)| trace.entry_of(trace.site_of_window_call(*record)));
    all
}

/// The k-th access of an origin to a target belongs to the k-th exposure of that target to it.
fn pairs(trace: &Trace) -> Vec<[Epoch; 2]> {
    let (mut sides, mut groups) = ([Epochs::new(), Epochs::new()], BTreeMap::<_, (Option<Site>, Vec<u32>)>::new());
    for (record, manner, call) in in_order(trace) {
        let Some((is_access, opens)) = manner.on_epoch() else { continue };
        let (own, window, site) = (trace.rank_of(record.track), call.window, trace.site_of_window_call(record));
        let key = |peer: u32| if is_access { (window, own, peer) } else { (window, peer, own) };
        let (side, (last, group)) =
            (&mut sides[usize::from(!is_access)], groups.entry((is_access, window, own)).or_default());
        let is_new = last.replace(site) != Some(site);
        if opens {
            if is_new {
                group.clear();
            }
            if call.peer != NONE && !group.contains(&call.peer) {
                group.push(call.peer);
                side.entry(key(call.peer)).or_default().push(Epoch { opened: record, closed: None });
            }
        } else if is_new {
            for &peer in group.iter() {
                if let Some(epoch) = side.get_mut(&key(peer)).and_then(|epochs| epochs.last_mut()) {
                    epoch.closed = Some(record);
                }
            }
        }
    }
    let [accesses, exposures] = &sides;
    let pairs = accesses.iter().flat_map(|(key, own)| own.iter().zip(exposures.get(key).into_iter().flatten()));
    pairs.map(|(access, exposure)| [*access, *exposure]).collect()
}

/// An access waits for the post, and an exposure for the complete.
pub(super) fn epochs(trace: &Trace, add: &mut impl FnMut(Site, Site, Pattern)) {
    let site = |record| trace.site_of_window_call(record);
    let pairs: Vec<_> =
        pairs(trace).into_iter().map(|pair| pair.map(|it| (site(it.opened), it.closed.map(site)))).collect();
    let start_blocks =
        pairs.iter().all(|&[(start, _), (post, _)]| trace.entry_of(post) <= trace.span_of_site(start).end);
    for [(start, complete), (post, wait)] in pairs {
        let waiter =
            if start_blocks { Some(start) } else { complete.map(|end| call_at_post(trace, [start, end], post)) };
        for (waiter, cause) in [(waiter, Some(post)), (wait, complete)] {
            if let Some((waiter, cause)) = waiter.zip(cause)
                && trace.entry_of(cause) <= trace.span_of_site(waiter).end
            {
                add(waiter, cause, Pattern::WaitAtWindow);
            }
        }
    }
}

/// MPI may put off waiting for the post until a transfer, or until the access ends.
fn call_at_post(trace: &Trace, [start, complete]: [Site; 2], post: Site) -> Site {
    let track = &trace.tracks[start.track as usize];
    let is_held = |&step: &u32| {
        let is_transfer = trace.classes[track.node(step).index()] == Class::MpiOneSided;
        (start.call.enter..complete.call.enter).contains(&step) && (is_transfer || step < start.call.leave)
    };
    let held = track.step_at(trace.entry_of(post)).filter(is_held);
    held.map_or(complete, |step| Site { call: track.call_around(&trace.tree, track.node(step), step), ..start })
}

/// A call under a lock waited for the last conflicting lock that was released while it ran. MPI may put off taking
/// a lock until a flush or the unlock.
pub(super) fn locks(trace: &Trace, add: &mut impl FnMut(Site, Site, Pattern)) {
    if !trace.tracks.iter().flat_map(|track| &track.window_calls).any(|call| call.is_exclusive) {
        return;
    }
    let (mut held, mut calls) = (BTreeMap::new(), Vec::new());
    for (record, manner, call) in in_order(trace) {
        let (site, key) = (trace.site_of_window_call(record), (trace.rank_of(record.track), call.window, call.peer));
        if manner == Manner::Locks {
            held.insert(key, call.is_exclusive);
        }
        if matches!(manner, Manner::Locks | Manner::Flushes | Manner::Unlocks) {
            calls.push((site, manner, WindowCall { is_exclusive: held.get(&key) == Some(&true), ..*call }));
        }
    }
    let releases: Vec<_> = calls.iter().filter(|(_, manner, _)| *manner == Manner::Unlocks).collect();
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
