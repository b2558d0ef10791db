//! How a run that did not finish came to stand: who waits for whom, and whether anybody could still go on.

use std::collections::{BTreeMap, BTreeSet};

use super::findings::At;
use super::locks::exclude_each_other;
use super::replay::{Open, Replay};
use super::rules::Rule;
use super::schedule::Signal;
use crate::import::recording::codes::Synchronisation;
use crate::import::recording::events::*;
use crate::text::listed;

/// A run of a thousand ranks is told by its first few.
const TOLD: usize = 8;

/// A thread's last call of MPI, with the events in it.
struct Last<'a> {
    at: At,
    time: i64,
    is_inside: bool,
    events: Vec<&'a What>,
}

/// It ends once any one of the lists has only ranks that can go on.
type Need = Vec<Vec<Rank>>;

fn last_calls(rank: Rank, process: &Process) -> Vec<Last<'_>> {
    let mut threads: BTreeMap<u32, Last<'_>> = BTreeMap::new();
    for Event { thread, time, what } in &process.events {
        let (path, is_inside) = match *what {
            What::Enter { path, outcome } => (path, outcome == Outcome::NeverReturned),
            What::Polls { path, .. } => (path, false),
            What::Exit if *thread > 0 => {
                threads.remove(thread);
                continue;
            }
            _ => {
                threads
                    .get_mut(thread)
                    .filter(|last| last.is_inside)
                    .into_iter()
                    .for_each(|last| last.events.push(what));
                continue;
            }
        };
        if process.paths[path as usize].call.starts_with("MPI_") {
            threads.insert(*thread, Last { at: At { rank, path }, time: *time, is_inside, events: Vec::new() });
        }
    }
    let mut calls: Vec<_> = threads.into_values().collect();
    calls.sort_by_key(|last| last.time);
    calls
}

/// The window and the target whose lock a call may be waiting for.
fn wanted_lock(what: &What) -> Option<(WindowId, Option<i64>)> {
    use Synchronisation::*;
    match what {
        What::Transfer(_, call) => Some((call.window, call.target)),
        What::Synchronise(_, call) => {
            (!matches!(call.kind, Fence | Post | Start | Complete | Wait | Free)).then_some((call.window, call.target))
        }
        _ => None,
    }
    .and_then(|(window, target)| if let Handle::Live(window) = window { Some((window, target)) } else { None })
}

impl Replay<'_> {
    fn senders(&self, rank: Rank, wanted: &Wanted) -> Need {
        let others = self.execution.comms[wanted.comm as usize].members().filter(|&member| member != rank);
        wanted.source.map_or_else(|| others.map(|member| vec![member]).collect(), |source| vec![vec![source]])
    }

    /// `None` if nothing keeps it from ending.
    fn need(&self, rank: Rank, id: OperationId) -> Option<Need> {
        let ranks: Vec<Rank> = match self.open.get(&(rank, id))? {
            Open::Send(_) | Open::Receive(_) if self.plan.partners.contains_key(&(rank, id)) => return None,
            // A send need not block, and one that a crash has ended says nothing.
            Open::Send(_) if self.execution.has_crashed && !self.plan.synchronous.contains(&(rank, id)) => return None,
            Open::Send(peer) => vec![*peer],
            Open::Receive(wanted) => return Some(self.senders(rank, wanted)),
            Open::Meeting(attendance) => self.absentees(attendance.id).collect(),
            Open::Start(pairings) => {
                pairings.iter().filter(|&&of| self.post_of(of).is_none()).map(|of| of.target).collect()
            }
            Open::Wait(_, pairings) => pairings
                .iter()
                .filter(|&&of| !self.signals.contains_key(&Signal::Completed(of)))
                .map(|of| of.origin)
                .collect(),
            Open::Lock(..) | Open::Flush(_) | Open::Request(..) => return None,
        };
        (!ranks.is_empty()).then_some(vec![ranks])
    }

    /// Those who hold a lock that `rank` wants, and are not merely asking for it too.
    fn holders(
        &self,
        rank: Rank,
        (window, target): (WindowId, Option<i64>),
        lasts: &BTreeMap<Rank, Vec<Last<'_>>>,
    ) -> Option<Need> {
        let (own, comm) = (&self.member(window, rank)?.state, &self.execution.comms[window.0 as usize]);
        let wanted = target.and_then(|target| comm.member(target));
        let holds = |&other: &Rank| {
            let mut events = lasts.get(&other).into_iter().flatten().flat_map(|last| &last.events);
            let asks_too = events.any(|what| {
                wanted_lock(what).is_some_and(|(of, at)| of == window && (at == target || at.and(target).is_none()))
            });
            let mut locks = self.member(window, other).into_iter().flat_map(|member| &member.state.locks);
            other != rank
                && !asks_too
                && locks.any(|(&on, held)| {
                    let shared = on.or(wanted).filter(|on| wanted.is_none_or(|wanted| wanted == *on));
                    shared.and_then(|on| own.lock_on(on)).is_some_and(|own| exclude_each_other(own.lock, held.lock))
                })
        };
        let holders: Vec<Rank> = comm.members().filter(holds).collect();
        (!holders.is_empty()).then_some(vec![holders])
    }

    /// All of these must be met.
    fn needs(&self, last: &Last<'_>, lasts: &BTreeMap<Rank, Vec<Last<'_>>>) -> Vec<Need> {
        let (rank, mut needs) = (last.at.rank, Vec::new());
        for what in &last.events {
            needs.extend(wanted_lock(what).and_then(|lock| self.holders(rank, lock, lasts)));
            match what {
                What::Send { .. } if self.findings.call(last.at) == "MPI_Bsend" => {}
                // A call that never returned has no request, and so looks like a blocking one.
                _ if ["MPI_I", "MPI_Start"].iter().any(|start| self.findings.call(last.at).starts_with(start)) => {}
                What::Send { id, .. } | What::Receive { id, .. } | What::Collective { id, .. } => {
                    needs.extend(self.need(rank, *id))
                }
                What::Finalize(id) | What::Window(id, _) | What::Synchronise(id, _) => {
                    needs.extend(self.need(rank, *id))
                }
                What::Probe(wanted)
                    if !self
                        .plan
                        .unreceived
                        .get(&rank)
                        .is_some_and(|sent| sent.iter().any(|sent| wanted.takes(sent))) =>
                {
                    needs.push(self.senders(rank, wanted));
                }
                What::Awaits { any: false, ids } => needs.extend(ids.iter().filter_map(|&id| self.need(rank, id))),
                What::Awaits { any: true, ids } if !ids.is_empty() => {
                    needs.extend(
                        ids.iter().map(|&id| self.need(rank, id)).collect::<Option<Vec<_>>>().map(|any| any.concat()),
                    );
                }
                _ => {}
            }
        }
        needs
    }

    /// Gives the ranks that are stuck for good.
    pub fn judge_ending(&mut self) -> BTreeSet<Rank> {
        let whole = self.execution.processes.iter().filter(|(_, process)| process.is_whole);
        let lasts: BTreeMap<Rank, Vec<Last<'_>>> =
            whole.map(|(&rank, process)| (rank, last_calls(rank, process))).collect();
        let is_finished =
            |rank: &Rank| self.finalizing.contains_key(rank) && lasts[rank].iter().all(|last| !last.is_inside);
        let (finished, unfinished): (BTreeSet<Rank>, Vec<Rank>) = (
            lasts.keys().copied().filter(is_finished).collect(),
            lasts.keys().copied().filter(|rank| !is_finished(rank)).collect(),
        );

        // By rank and thread. A rank can go on if any of its threads can.
        let mut stuck: BTreeMap<Rank, Vec<Vec<Need>>> = unfinished
            .iter()
            .map(|rank| (*rank, lasts[rank].iter().map(|last| self.needs(last, &lasts)).collect()))
            .collect();
        let mut candidates = unfinished.clone();
        while let Some(rank) = candidates.pop() {
            let can_act = |rank: &Rank| !stuck.contains_key(rank) && !finished.contains(rank);
            let is_met = |need: &Need| need.iter().any(|ranks| ranks.iter().all(can_act));
            if stuck
                .get(&rank)
                .is_some_and(|threads| threads.is_empty() || threads.iter().any(|needs| needs.iter().all(is_met)))
            {
                stuck.remove(&rank);
                let waits_for_it =
                    |threads: &Vec<Vec<Need>>| threads.iter().flatten().flatten().any(|ranks| ranks.contains(&rank));
                candidates.extend(stuck.iter().filter(|(_, threads)| waits_for_it(threads)).map(|(&other, _)| other));
            }
        }

        let sites: Vec<At> = lasts.values().filter_map(|calls| Some(calls.last()?.at)).collect();
        let tell = |rank: &Rank| {
            let Some(last) = lasts[rank].last() else { return format!("rank {rank} has made no call") };
            let call = self.findings.call(last.at);
            let awaited = stuck.get(rank).into_iter().flatten().flatten().flatten().flatten();
            let awaited: BTreeSet<_> =
                awaited.filter(|other| stuck.contains_key(other) || finished.contains(other)).collect();
            let ranks = listed(awaited.iter().map(|rank| rank.to_string()), 4);
            match awaited.len() {
                0 => format!("rank {rank} is {} {call}", if last.is_inside { "in" } else { "past" }),
                count => format!("rank {rank} waits in {call} for rank{} {ranks}", if count > 1 { "s" } else { "" }),
            }
        };
        let (rule, told) = if stuck.is_empty() {
            (Rule::Unfinished, unfinished)
        } else {
            (Rule::Deadlock, stuck.keys().copied().collect())
        };
        let mut message: Vec<String> = told.iter().take(TOLD).map(tell).collect();
        message.extend((told.len() > TOLD).then(|| format!("and so on for {} more", told.len() - TOLD)));
        if !told.is_empty() {
            let start = if stuck.is_empty() { "the run ends early: " } else { "" };
            self.findings.add(rule, &sites, || format!("{start}{}", message.join("; ")));
        }
        stuck.into_keys().collect()
    }
}
