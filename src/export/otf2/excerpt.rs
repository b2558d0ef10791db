//! Chooses what of a trace is written for one stretch of its time.
//!
//! The stretch keeps its waits only if every operation in it keeps its partners. Those from outside come along, squeezed
//! to no length at its edges.

use std::ops::Range;

use hashbrown::{HashMap, HashSet};

use crate::trace::{MessageEnd, NONE, Pattern, Record, Span, Team, Time, Trace, Track};

/// What happens at a step, in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Item {
    SendEnd(usize),
    ReceiveEnd(usize),
    CollectiveEnd(usize),
    Step,
    TeamEnd(usize),
    TeamBegin(usize),
    Send(usize),
    Receive(usize),
    Collective(usize),
    Transfer(usize),
}

pub struct Excerpt<'a> {
    pub trace: &'a Trace,
    pub window: Span,
    /// By track, those in the window.
    steps: Vec<Range<u32>>,
    operations: HashSet<u32>,
    /// A team, and the number of one of its parallel regions.
    regions: HashSet<(u32, usize)>,
    /// When the sends end that still wait for their receivers at the window's end, in order.
    releases: Vec<Time>,
}

impl<'a> Excerpt<'a> {
    pub fn new(trace: &'a Trace, window: Span) -> Self {
        let reach = if window.end < trace.span.end { window } else { Span::new(window.start, window.end + 1) };
        let steps = trace.tracks.iter().map(|track| track.steps_in(reach)).collect();
        let (operations, regions, releases) = Default::default();
        let mut excerpt = Self { trace, window, steps, operations, regions, releases };
        for (index, track) in trace.tracks.iter().enumerate() {
            for (number, one) in track.collectives.iter().enumerate() {
                if excerpt.has_any(index, [one.started, one.completed]) {
                    excerpt.operations.extend(trace.matching().operation_of(index, number));
                }
            }
            let steps = &excerpt.steps[index];
            let inside = regions_of(track).filter(|(team, _)| team.begin < steps.end && team.end > steps.start);
            excerpt.regions.extend(inside.map(|(_, region)| region));
            let last = trace.waits_in(index, Span::new(window.end - 1, window.end)).iter();
            let last = last.filter(|wait| wait.pattern == Pattern::LateReceiver);
            excerpt.releases.extend(last.map(|wait| track.time(wait.call.leave)));
        }
        excerpt.releases.sort_unstable();
        excerpt
    }

    /// From the window's start. A send has waited only if it outlasts its receive's start, here by a nanosecond.
    pub fn time(&self, time: Time) -> u64 {
        let beyond = self.releases.partition_point(|&release| release <= time);
        (time.clamp(self.window.start, self.window.end) - self.window.start) as u64 + beyond as u64
    }

    fn has_any(&self, track: usize, calls: [u32; 2]) -> bool {
        let (steps, track) = (&self.steps[track], &self.trace.tracks[track]);
        let mut calls = calls.into_iter().filter(|&call| call != NONE).map(|call| track.call(call));
        calls.any(|call| call.enter < steps.end && call.leave > steps.start)
    }

    /// By step.
    pub fn items(&self, index: usize) -> Vec<(u32, Item)> {
        let (tracks, matching) = (&self.trace.tracks, self.trace.matching());
        let (track, mut items) = (&tracks[index], Vec::new());
        let mut add = |[started, completed]: [u32; 2], start: Item, end: Option<Item>| {
            items.push((track.call(started).enter, start));
            items.extend(end.filter(|_| completed != NONE).map(|end| (track.call(completed).leave, end)));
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
                add(calls(send), Item::Send(number), Some(Item::SendEnd(number)));
            }
        }
        for (number, receive) in track.receives.iter().enumerate() {
            if is_kept(receive, matching.send_of(index, number), |track| &track.sends) {
                add(calls(receive), Item::Receive(number), Some(Item::ReceiveEnd(number)));
            }
        }
        for (number, one) in track.collectives.iter().enumerate() {
            let is_needed = matching.operation_of(index, number).is_some_and(|id| self.operations.contains(&id));
            if is_needed || self.has_any(index, [one.started, one.completed]) {
                add([one.started, one.completed], Item::Collective(number), Some(Item::CollectiveEnd(number)));
            }
        }
        for (number, one) in track.transfers.iter().enumerate().filter(|(_, one)| self.has_any(index, [one.call; 2])) {
            add([one.call; 2], Item::Transfer(number), None);
        }
        for (number, (team, _)) in regions_of(track).enumerate().filter(|(_, (_, id))| self.regions.contains(id)) {
            items.extend([(team.begin, Item::Step), (team.begin, Item::TeamBegin(number))]);
            items.extend([(team.end, Item::Step), (team.end, Item::TeamEnd(number))]);
        }
        items.extend(self.steps[index].clone().map(|step| (step, Item::Step)));
        items.sort_unstable();
        items.dedup();
        items
    }
}

fn regions_of(track: &Track) -> impl Iterator<Item = (&Team, (u32, usize))> {
    let mut counts: HashMap<u32, usize> = HashMap::new();
    track.teams.iter().map(move |team| {
        let count = counts.entry(team.communicator).or_default();
        *count += 1;
        (team, (team.communicator, *count))
    })
}
