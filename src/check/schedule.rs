//! Takes the events by time, but holds a rank back until what it waited for has happened, whatever the clocks say.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use hashbrown::HashMap;

use super::active::Pairing;
use super::clock::{Clock, Strand};
use super::meetings::MeetingId;
use super::plan::Operation;
use super::replay::{Open, Replay};
use crate::error::Result;
use crate::import::recording::events::{Event, Rank, Wanted, What, WindowId};
use crate::progress::Progress;

/// Something that one rank does, and another waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Signal {
    /// A send or a receive has begun.
    Begun(Operation),
    /// All have entered it, or its root has.
    Met(MeetingId),
    Posted(Pairing),
    Completed(Pairing),
    /// A rank's window has been unlocked so many times.
    Unlocked(WindowId, Rank, usize),
}

/// Ranks that are held back, by what they wait for, and those that have just been let go.
#[derive(Default)]
pub struct Sleepers {
    waiting: HashMap<Signal, Vec<Rank>>,
    woken: Vec<Rank>,
}

impl Replay<'_> {
    pub fn run(&mut self, progress: &Progress) -> Result<()> {
        let processes = &self.execution.processes;
        let mut rest: HashMap<Rank, &[Event]> =
            processes.iter().map(|(&rank, process)| (rank, &process.events[..])).collect();
        let mut ready: BinaryHeap<_> = processes.keys().map(|&rank| Reverse((i64::MIN, rank))).collect();
        let mut held: BTreeSet<(i64, Rank)> = BTreeSet::new();
        // If all are held, the one whose call returned first cannot have waited, as for an empty broadcast.
        while let Some(((_, rank), mut is_forced)) =
            ready.pop().map(|Reverse(next)| (next, false)).or_else(|| Some((held.pop_first()?, true)))
        {
            progress.check()?;
            let (until, mut events) = (ready.peek().map_or(i64::MAX, |Reverse((time, _))| *time), rest[&rank]);
            while let [event, later @ ..] = events {
                if event.time > until || !self.sleepers.woken.is_empty() {
                    ready.push(Reverse((event.time, rank)));
                    break;
                }
                if let Some(signal) = self.obstacle(rank, event, later).filter(|_| !is_forced) {
                    self.sleepers.waiting.entry(signal).or_default().push(rank);
                    held.insert((event.time, rank));
                    break;
                }
                self.take(rank, event, later);
                (events, is_forced) = (later, false);
            }
            rest.insert(rank, events);
            self.knows_order &= !events.is_empty() || processes[&rank].is_whole;
            let places = self.sleepers.woken.drain(..).filter_map(|rank| Some((rest[&rank].first()?.time, rank)));
            ready.extend(places.filter(|place| held.remove(place)).map(Reverse));
        }
        Ok(())
    }

    pub fn wake(&mut self, signal: Signal) {
        if !self.sleepers.waiting.is_empty() {
            self.sleepers.woken.extend(self.sleepers.waiting.remove(&signal).unwrap_or_default());
        }
    }

    pub fn raise(&mut self, signal: Signal, clock: Clock) {
        self.signals.insert(signal, clock);
        self.wake(signal);
    }

    pub fn acquire(&mut self, signal: Signal, strand: Strand) {
        self.signals.remove(&signal).into_iter().for_each(|clock| self.order.acquire(strand, &clock));
    }

    /// The other side's beginning, if the operation cannot end without it.
    pub fn partner(&self, operation: Operation) -> Option<Signal> {
        let waits =
            matches!(self.open.get(&operation)?, Open::Receive(_)) || self.plan.synchronous.contains(&operation);
        self.plan.partners.get(&operation).filter(|_| waits).map(|&partner| Signal::Begun(partner))
    }

    /// The send that a probe found is the one that the next fitting receive gets.
    pub fn probed(&self, rank: Rank, wanted: &Wanted, later: &[Event]) -> Option<Signal> {
        const HORIZON: usize = 256;
        later.iter().take(HORIZON).find_map(|event| match &event.what {
            What::Received { id, message } if wanted.takes(message) && !self.open.contains_key(&(rank, *id)) => {
                self.plan.partners.get(&(rank, *id)).map(|&send| Signal::Begun(send))
            }
            _ => None,
        })
    }

    fn obstacle(&self, rank: Rank, event: &Event, later: &[Event]) -> Option<Signal> {
        let is_missing = |signal: &Signal| !self.signals.contains_key(signal);
        let id = match &event.what {
            What::Done(id) | What::Received { id, .. } => *id,
            What::Probe(wanted) => return self.probed(rank, wanted, later).filter(is_missing),
            _ => return None,
        };
        match self.open.get(&(rank, id))? {
            Open::Send(_) | Open::Receive(_) => self.partner((rank, id)).filter(is_missing),
            Open::Meeting(attendance) => self.meeting_obstacle(rank, attendance),
            Open::Start(pairings) => pairings.iter().map(|&pairing| Signal::Posted(pairing)).find(is_missing),
            Open::Wait(_, pairings) => pairings.iter().map(|&pairing| Signal::Completed(pairing)).find(is_missing),
            Open::Lock(window, _) => self.lock_obstacle((rank, id), *window),
            Open::Flush(_) | Open::Request(..) => None,
        }
    }
}
