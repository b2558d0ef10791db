//! Delay costs: each wait is charged to the code that made its latecomer late.
//!
//! Since the two last met, the latecomer has spent more time than the waiter in some call paths, and has itself waited.
//! The wait is split over those in proportion. What falls on a call path is its short-term cost. What falls on an
//! earlier wait is passed on to that one's causes, as their long-term cost.

use hashbrown::HashMap;
use rayon::prelude::*;

use super::dependencies::Site;
use super::{CollectiveKind, Pattern, Span, Table, Time, Trace, Wait};
use crate::model::{Combine, NodeId, Sample, Tally};

/// Seconds of waiting, by the node and track that caused them.
#[derive(Clone, Default)]
pub struct Delays {
    pub short_term: Table,
    pub long_term: Table,
}

impl Delays {
    /// Short and long term together.
    pub fn costs(&self) -> Table {
        let mut all = [&self.short_term[..], &self.long_term].concat();
        all.sort_by_key(|sample| (sample.node, sample.location));
        let add = |same: &[Sample]| Sample { value: same.iter().map(|sample| sample.value).sum(), ..same[0] };
        all.chunk_by(|a, b| (a.node, a.location) == (b.node, b.location)).map(add).collect()
    }
}

/// What all passes over a trace share.
pub(super) struct History {
    /// By track and wait: when the waiter, and when the latecomer, last met the other.
    since: Vec<Vec<[Time; 2]>>,
    /// The track and index of each wait. The one whose cause came last is first.
    order: Vec<(u32, u32)>,
}

#[derive(Clone, Copy)]
struct Contact {
    /// The step after the call.
    step: u32,
    with: Partner,
    /// From here on, time counts towards the next wait.
    since: Time,
}

#[derive(Clone, Copy)]
enum Partner {
    Track(u32),
    Communicator(u32),
}

impl History {
    pub fn new(trace: &Trace) -> Self {
        let (waits, contacts) = (trace.waits(), contacts(trace));
        let sorted = |communicator: &super::Communicator| {
            let mut members: Vec<_> = communicator.members.iter().map(|&member| communicator.member(member)).collect();
            members.sort_unstable();
            members
        };
        let members: Vec<_> = trace.communicators.iter().map(sorted).collect();
        let last_met = |site: Site, other: u32| {
            let (contacts, location) = (&contacts[site.track as usize], trace.tracks[other as usize].location);
            let is_with_other = |contact: &&Contact| match contact.with {
                Partner::Track(track) => track == other,
                Partner::Communicator(id) => {
                    members[id as usize].binary_search(&trace.communicators[id as usize].member(location)).is_ok()
                }
            };
            let earlier = &contacts[..contacts.partition_point(|contact| contact.step <= site.call.enter)];
            earlier.iter().rfind(is_with_other).map_or(0, |contact| contact.since)
        };
        let of_track = |(track, waits): (usize, &Vec<Wait>)| {
            let own = |wait: &Wait| Site { track: track as u32, call: wait.call };
            waits.iter().map(|it| [last_met(own(it), it.cause.track), last_met(it.cause, track as u32)]).collect()
        };
        let since = waits.par_iter().enumerate().map(of_track).collect();
        drop(contacts);

        let keyed = waits.iter().zip(0..).flat_map(|(waits, track)| {
            waits.iter().zip(0..).map(move |(wait, index)| (-trace.entry_of(wait.cause), track, index))
        });
        let mut keyed: Vec<(Time, u32, u32)> = keyed.collect();
        keyed.par_sort_unstable();
        Self { since, order: keyed.iter().map(|&(_, track, index)| (track, index)).collect() }
    }
}

/// Two tracks meet when one waits for the other, and in a collective operation that holds, or may hold, all its members.
fn contacts(trace: &Trace) -> Vec<Vec<Contact>> {
    let (matching, meetings) = (trace.matching(), &trace.dependencies().meetings);
    let in_groups = |(index, track): (usize, &super::Track)| {
        let collectives = track.collectives.iter().enumerate().filter_map(|(position, collective)| {
            let meeting = meetings[matching.operation_of(index, position)? as usize];
            let (step, with) = (track.call(collective.completed).leave, collective.part.communicator);
            let is_of_all = meeting.has_held_all() || meeting.kind == CollectiveKind::AllToAll;
            let since = meeting.first_exit.max(meeting.last_entry);
            is_of_all.then_some(Contact { step, with: Partner::Communicator(with), since })
        });
        let teams = track.teams.iter().map(|team| (team.begin, team.communicator, track.time(team.begin)));
        let teams = teams.filter(|&(_, id, _)| (id as usize) < trace.communicators.len());
        collectives
            .chain(teams.map(|(step, id, since)| Contact { step, with: Partner::Communicator(id), since }))
            .collect()
    };
    let mut contacts: Vec<Vec<Contact>> = trace.tracks.par_iter().enumerate().map(in_groups).collect();
    for (waits, track) in trace.waits().iter().zip(0..) {
        use Pattern::{EarlyReduce, EarlyScan, LateBroadcast, LateReceiver, LateSender};
        let is_of_two =
            |wait: &&Wait| matches!(wait.pattern, LateSender | LateReceiver | LateBroadcast | EarlyReduce | EarlyScan);
        let is_tie = |wait: &&Wait| {
            let cause = trace.tracks[wait.cause.track as usize].node(wait.cause.call.enter);
            matches!(wait.pattern, Pattern::WaitAtWindow | Pattern::WaitAtFile)
                || wait.pattern == Pattern::WaitAtNxn && trace.manner(cause) == super::Manner::Neighbours
        };
        for wait in waits.iter().filter(|wait| is_of_two(wait) || is_tie(wait)) {
            let sites = [Site { track, call: wait.call }, wait.cause];
            let [own, other] = sites.map(|site| trace.span_of_site(site).end);
            let since = own.min(other).max(wait.span.end);
            for (site, with) in [(sites[0], sites[1].track), (sites[1], track)] {
                contacts[site.track as usize].push(Contact {
                    step: site.call.leave,
                    with: Partner::Track(with),
                    since,
                });
            }
        }
    }
    contacts.par_iter_mut().for_each(|contacts| contacts.sort_by_key(|contact| contact.step));
    contacts
}

/// The latecomer's side. All who wait for it in one operation share it.
#[derive(Default)]
struct Latecomer {
    key: Option<(Site, Time)>,
    /// Node, time, and short-term and long-term cost so far.
    work: Vec<(u32, f64, [f64; 2])>,
    /// Its own waits, by index, and their sum.
    waits: Vec<(u32, f64)>,
    waited: f64,
    /// How many times over its own waits are passed on.
    passed_on: f64,
}

struct Pass<'a> {
    trace: &'a Trace,
    history: &'a History,
    /// By track and wait, the cost that later waits have passed to it.
    inherited: Vec<Vec<f64>>,
    /// Waits whose cause came no earlier than that of a wait that they led to.
    again: Vec<(u32, u32)>,
    now: Time,
    latecomer: Latecomer,
    scratch: Tally,
    costs: HashMap<(u32, u32), [f64; 2]>,
}

impl Trace {
    /// Charges the chosen waits, as far as they lie in `window`. Their causes may lie before it.
    pub fn delays(&self, window: Span, is_chosen: impl Fn(usize, &Wait) -> bool) -> Delays {
        let (waits, history) = (self.waits(), self.history());
        let mut pass = Pass {
            trace: self,
            history,
            inherited: waits.iter().map(|waits| vec![0.0; waits.len()]).collect(),
            again: Vec::new(),
            now: Time::MAX,
            latecomer: Latecomer::default(),
            scratch: Tally::new(self.tree.size(), Combine::Sum),
            costs: HashMap::new(),
        };
        for &(track, index) in &history.order {
            let wait = &waits[track as usize][index as usize];
            let waited = || self.waited(&self.tracks[track as usize], wait, window).map(|(_, time)| time).sum();
            let own: Time = if is_chosen(track as usize, wait) { waited() } else { 0 };
            pass.charge(track, index, own as f64);
        }
        // Only a trace that contradicts itself can go round in circles.
        for _ in 0..4 * history.order.len() {
            pass.settle();
            let Some((track, index)) = pass.again.pop() else { break };
            pass.charge(track, index, 0.0);
        }
        pass.settle();
        let table = |term: usize| {
            let sample = |(&(node, location), costs): (&(u32, u32), &[f64; 2])| Sample {
                node: NodeId::new(node as usize),
                location,
                value: costs[term] / 1e9,
            };
            let mut table: Table = pass.costs.iter().map(sample).filter(|sample| sample.value > 0.0).collect();
            table.sort_unstable_by_key(|sample| (sample.node, sample.location));
            table
        };
        Delays { short_term: table(0), long_term: table(1) }
    }
}

impl Pass<'_> {
    fn charge(&mut self, track: u32, index: u32, own: f64) {
        let wait = &self.trace.waits()[track as usize][index as usize];
        let [since, late_since] = self.history.since[track as usize][index as usize];
        let is_new = self.latecomer.key != Some((wait.cause, late_since));
        if is_new {
            self.settle();
        }
        self.now = self.now.min(self.trace.entry_of(wait.cause));
        let inherited = std::mem::take(&mut self.inherited[track as usize][index as usize]);
        if own + inherited == 0.0 {
            return;
        }
        if is_new {
            let mut waits = std::mem::take(&mut self.latecomer.waits);
            self.tally_work(wait.cause, late_since, |index, length| waits.push((index, length)));
            let work = self.scratch.entries().map(|(node, time)| (node, time, [0.0; 2]));
            self.latecomer.work.extend(work.filter(|(_, time, _)| *time > 0.0));
            self.latecomer.waited = waits.iter().map(|(_, length)| length).sum();
            (self.latecomer.key, self.latecomer.waits) = (Some((wait.cause, late_since)), waits);
        }
        self.tally_work(Site { track, call: wait.call }, since, |_, _| {});
        let (latecomer, waiter) = (&mut self.latecomer, &self.scratch);
        let excess = |node: u32, time: f64| (time - waiter.get(node).max(0.0)).max(0.0);
        let whole = latecomer.work.iter().map(|&(node, time, _)| excess(node, time)).sum::<f64>() + latecomer.waited;
        if whole > 0.0 {
            let shares = [(own / whole).min(1.0), inherited / whole];
            for (node, time, costs) in &mut latecomer.work {
                *costs = [0, 1].map(|term| costs[term] + excess(*node, *time) * shares[term]);
            }
            latecomer.passed_on += shares[0] + shares[1];
        }
    }

    /// Leaves in `scratch` the time by node from `since` up to a call, less waiting. Gives each of those waits.
    fn tally_work(&mut self, site: Site, since: Time, mut give: impl FnMut(u32, f64)) {
        let (track, waits) = (&self.trace.tracks[site.track as usize], &self.trace.waits()[site.track as usize]);
        let span = Span::new(since, track.time(site.call.enter));
        self.scratch.clear();
        for step in (0..site.call.enter).rev().take_while(|&step| track.time(step + 1) > since) {
            let length = track.time(step + 1) - track.time(step).max(since);
            self.scratch.add(track.node(step).index() as u32, length as f64);
        }
        if let Some((node, late)) = (since < track.time(0)).then(|| track.late_start()).flatten() {
            self.scratch.add(node.index() as u32, late.within(span).length() as f64);
        }
        let earlier = &waits[..waits.partition_point(|wait| wait.call.enter < site.call.enter)];
        for (index, wait) in earlier.iter().enumerate().rev().take_while(|(_, wait)| wait.span.end > since) {
            for (node, time) in self.trace.parts_of(track, wait, span) {
                self.scratch.add(node.index() as u32, -time as f64);
            }
            give(index as u32, wait.span.within(span).length() as f64);
        }
    }

    /// Books what the latecomer was charged.
    fn settle(&mut self) {
        let latecomer = &mut self.latecomer;
        let Some((Site { track, .. }, _)) = latecomer.key.take() else { return };
        for (node, _, costs) in latecomer.work.drain(..).filter(|(_, _, costs)| costs[0] + costs[1] > 0.0) {
            let booked = self.costs.entry((node, track)).or_default();
            *booked = [booked[0] + costs[0], booked[1] + costs[1]];
        }
        let passed_on = std::mem::take(&mut latecomer.passed_on);
        for (index, length) in latecomer.waits.drain(..).filter(|(_, length)| length * passed_on > 0.0) {
            let inherited = &mut self.inherited[track as usize][index as usize];
            let cause = self.trace.waits()[track as usize][index as usize].cause;
            if *inherited == 0.0 && self.trace.entry_of(cause) >= self.now {
                self.again.push((track, index));
            }
            *inherited += length * passed_on;
        }
    }
}
