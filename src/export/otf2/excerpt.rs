//! Chooses what of a trace is written for one stretch of its time.
//!
//! The stretch keeps its waits only if every operation in it keeps its partners. Those from outside come along, squeezed
//! to no length at its edges.

use std::cmp::Reverse;
use std::ops::Range;

use hashbrown::{HashMap, HashSet};

use crate::trace::{MessageEnd, NONE, Pattern, Record, Span, Time, Trace, Track, Wait, WindowCall};

/// What happens at a step, in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Item {
    /// With the step that entered the call, so that of nested calls the innermost ends first.
    End(Reverse<u32>, Operation),
    Step,
    TeamEnd(usize),
    TeamBegin(usize),
    Start(Operation),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Operation {
    Send(usize),
    Receive(usize),
    Collective(usize),
    Transfer(usize),
    Synchronisation(usize),
}

/// A call on a window, with the ranks of its epoch if that has a group.
pub type Synchronisation = (WindowCall, Option<Vec<u32>>);

pub struct Excerpt<'a> {
    pub trace: &'a Trace,
    pub window: Span,
    /// By track, those in the window.
    steps: Vec<Range<u32>>,
    /// The calls that are still waited for at the window's end, each as its track and the step that enters it.
    awaited: HashSet<(u32, u32)>,
    /// By track.
    pub synchronisations: Vec<Vec<Synchronisation>>,
    operations: HashSet<u32>,
    /// A team, and the number of one of its parallel regions.
    regions: HashSet<(u32, usize)>,
    /// The times after the window that must stay later than those before them, in order.
    ticks: Vec<Time>,
}

impl<'a> Excerpt<'a> {
    pub fn new(trace: &'a Trace, window: Span) -> Self {
        let reach = if window.end < trace.span.end { window } else { Span::new(window.start, window.end + 1) };
        let steps = trace.tracks.iter().map(|track| track.steps_in(reach)).collect();
        let waits = (0..trace.tracks.len()).filter_map(|track| last_wait(trace, track, window));
        let awaited = waits.map(|wait| (wait.cause.track, wait.cause.call.enter)).collect();
        let (synchronisations, operations, regions, ticks) = Default::default();
        let mut excerpt = Self { trace, window, steps, awaited, synchronisations, operations, regions, ticks };
        for (index, track) in trace.tracks.iter().enumerate() {
            for (number, one) in track.collectives.iter().enumerate() {
                if excerpt.has_any(index, [one.started, one.completed]) {
                    excerpt.operations.extend(trace.matching().operation_of(index, number));
                }
            }
            let steps = &excerpt.steps[index];
            let inside = track.regions().filter(|(team, _)| team.begin < steps.end && team.end > steps.start);
            excerpt.regions.extend(inside.map(|(_, region)| region));
            // A send has waited only if it outlasts its receive's start.
            let held_send = last_wait(trace, index, window).filter(|wait| wait.pattern == Pattern::LateReceiver);
            excerpt.ticks.extend(held_send.map(|wait| track.time(wait.call.leave)));
            // A call on a window has waited only for what came while it ran.
            let running = track.step_at(window.end - 1).filter(|_| !track.window_calls.is_empty());
            let ends =
                running.map(|step| track.end_of(step)).filter(|&end| end >= window.end && window.end < trace.span.end);
            excerpt.ticks.extend(ends.into_iter().flat_map(|end| [end, end + 1]).filter(|&tick| tick > window.end));
        }
        excerpt.ticks.sort_unstable();
        let epochs = excerpt.epochs();
        excerpt.synchronisations =
            (0..trace.tracks.len()).map(|track| excerpt.synchronisations(track, &epochs)).collect();
        excerpt
    }

    /// From the window's start. Beyond its end, each tick takes a nanosecond.
    pub fn time(&self, time: Time) -> u64 {
        let beyond = self.ticks.partition_point(|&tick| tick <= time);
        (time.clamp(self.window.start, self.window.end) - self.window.start) as u64 + beyond as u64
    }

    fn has_any(&self, index: usize, calls: [u32; 2]) -> bool {
        let (steps, track) = (&self.steps[index], &self.trace.tracks[index]);
        calls.into_iter().filter(|&call| call != NONE).map(|call| track.call(call)).any(|call| {
            call.enter < steps.end && call.leave > steps.start || self.awaited.contains(&(index as u32, call.enter))
        })
    }

    /// The records of the epochs that reach into the window, or that a wait in it is for.
    fn epochs(&self) -> HashSet<Record> {
        let trace = self.trace;
        let is_kept = |epoch: &Vec<Record>| {
            let sites = || epoch.iter().map(|&record| trace.site_of_window_call(record));
            let whole = sites().map(|site| trace.span_of_site(site)).reduce(Span::hull).unwrap_or_default();
            whole.start <= self.window.end && self.window.start <= whole.end
                || sites().any(|site| self.awaited.contains(&(site.track, site.call.enter)))
        };
        trace.epochs().into_iter().filter(is_kept).flatten().collect()
    }

    /// A call from outside the window names only the ranks whose side of the epoch is kept too.
    fn synchronisations(&self, index: usize, epochs: &HashSet<Record>) -> Vec<Synchronisation> {
        let track = &self.trace.tracks[index];
        let is_kept = |(call, number): &(&WindowCall, u32)| {
            self.has_any(index, [call.call; 2]) || epochs.contains(&Record { track: index as u32, index: *number })
        };
        let kept: Vec<WindowCall> = track.window_calls.iter().zip(0..).filter(is_kept).map(|(call, _)| *call).collect();
        let mut groups: HashMap<_, Vec<u32>> = HashMap::new();
        let with_group = |records: &[WindowCall]| {
            let group = self.trace.manner(track.node_of_call(records[0].call)).on_epoch().map(|(is_access, opens)| {
                let group = groups.entry((records[0].window, is_access)).or_default();
                if opens {
                    *group = records.iter().map(|record| record.peer).filter(|&peer| peer != NONE).collect();
                }
                group.clone()
            });
            (records[0], group)
        };
        kept.chunk_by(|a, b| a.call == b.call).map(with_group).collect()
    }

    /// By step.
    pub fn items(&self, index: usize) -> Vec<(u32, Item)> {
        let (tracks, matching) = (&self.trace.tracks, self.trace.matching());
        let (track, mut items) = (&tracks[index], Vec::new());
        let mut add = |[started, completed]: [u32; 2], operation: Operation| {
            items.push((track.call(started).enter, Item::Start(operation)));
            let end = (completed != NONE).then(|| track.call(completed));
            items.extend(end.map(|call| (call.leave, Item::End(Reverse(call.enter), operation))));
            let calls = [started, completed].into_iter().filter(|&call| call != NONE).map(|call| track.call(call));
            items.extend(calls.flat_map(|call| [(call.enter, Item::Step), (call.leave, Item::Step)]));
        };
        let calls = |end: &MessageEnd| [end.started, end.completed];
        let is_kept = |own: &MessageEnd, partner: Option<Record>, ends: fn(&Track) -> &[MessageEnd]| {
            let has_partner = |Record { track, index }| {
                self.has_any(track as usize, calls(&ends(&tracks[track as usize])[index as usize]))
            };
            self.has_any(index, calls(own)) || partner.is_some_and(has_partner)
        };
        for (number, send) in track.sends.iter().enumerate() {
            if is_kept(send, matching.receive_of(index, number), |track| &track.receives) {
                add(calls(send), Operation::Send(number));
            }
        }
        for (number, receive) in track.receives.iter().enumerate() {
            if is_kept(receive, matching.send_of(index, number), |track| &track.sends) {
                add(calls(receive), Operation::Receive(number));
            }
        }
        for (number, one) in track.collectives.iter().enumerate() {
            let is_needed = matching.operation_of(index, number).is_some_and(|id| self.operations.contains(&id));
            if is_needed || self.has_any(index, [one.started, one.completed]) {
                add([one.started, one.completed], Operation::Collective(number));
            }
        }
        for (number, one) in track.transfers.iter().enumerate().filter(|(_, one)| self.has_any(index, [one.call; 2])) {
            add([one.call; 2], Operation::Transfer(number));
        }
        for (number, (one, _)) in self.synchronisations[index].iter().enumerate() {
            add([one.call; 2], Operation::Synchronisation(number));
        }
        for (number, (team, _)) in track.regions().enumerate().filter(|(_, (_, id))| self.regions.contains(id)) {
            items.extend([(team.begin, Item::Step), (team.begin, Item::TeamBegin(number))]);
            items.extend([(team.end, Item::Step), (team.end, Item::TeamEnd(number))]);
        }
        // A loop of probes waits only with its last, which has no record.
        let waiting = last_wait(self.trace, index, self.window).filter(|wait| wait.pattern == Pattern::LateSender);
        let ends = waiting.into_iter().flat_map(|wait| [wait.call.leave - 1, wait.call.leave]);
        items.extend(ends.map(|step| (step, Item::Step)));
        items.extend(self.steps[index].clone().map(|step| (step, Item::Step)));
        items.sort_unstable();
        items.dedup();
        items
    }
}

/// The one that still goes on at the window's end.
fn last_wait(trace: &Trace, track: usize, window: Span) -> Option<&Wait> {
    trace.waits_in(track, Span::new(window.end - 1, window.end)).first()
}
