//! What the replay must know in advance: which receive got which message, and in what order locks were granted.

use std::collections::{BTreeMap, VecDeque};

use hashbrown::{HashMap, HashSet};

use crate::import::recording::codes::{Lock, Movement, Synchronisation, mode};
use crate::import::recording::events::*;

pub type Operation = (Rank, OperationId);
/// Communicator, sender, receiver and tag.
type Channel = (CommId, Rank, Rank, i32);

/// When its unlock begins, and the call that locks.
type LockEpoch = (i64, Operation, Lock);

/// What any rank ever does with a window. Most windows need only a part of the bookkeeping.
#[derive(Clone, Copy, Default)]
pub struct Uses {
    pub exclusive_locks: bool,
    pub unchecked_locks: bool,
    pub posts: bool,
    pub fetches: bool,
}

#[derive(Default)]
pub struct Plan {
    /// From a send to its receive, and back. A receive that never ended has the message that was there for it.
    pub partners: HashMap<Operation, Operation>,
    pub synchronous: HashSet<Operation>,
    /// The sends that nobody receives, by receiver, each with its sender as the peer.
    pub unreceived: HashMap<Rank, Vec<Message>>,
    /// For a call that locks: its targets, each with the number of unlocks there that it comes after.
    pub turns: HashMap<Operation, Vec<(Rank, usize)>>,
    pub windows: HashMap<WindowId, Uses>,
    /// The ranks whose threads are ordered by their own events. The threads of others count as one.
    pub threaded: HashSet<Rank>,
}

impl Wanted {
    /// `message` has its sender as the peer.
    pub fn takes(&self, message: &Message) -> bool {
        self.comm == message.comm
            && self.source.is_none_or(|source| source == message.peer)
            && self.tag.is_none_or(|tag| tag == message.tag)
    }
}

/// The events of calls that did not fail.
fn effective(process: &Process) -> impl Iterator<Item = &Event> {
    let mut failing = HashSet::new();
    process.events.iter().filter(move |event| {
        match event.what {
            What::Enter { outcome: Outcome::Failed, .. } => _ = failing.insert(event.thread),
            What::Enter { .. } if !failing.is_empty() => _ = failing.remove(&event.thread),
            _ => {}
        }
        failing.is_empty() || !failing.contains(&event.thread)
    })
}

impl Plan {
    pub fn new(execution: &Execution) -> Self {
        let mut plan = Self::default();
        execution.processes.iter().for_each(|(&rank, process)| plan.survey(rank, process));
        plan.match_messages(execution);
        plan.order_locks(execution);
        plan
    }

    fn survey(&mut self, rank: Rank, process: &Process) {
        let mut orders = None;
        for event in &process.events {
            match &event.what {
                What::Hooked { orders_threads } => orders = Some(orders.unwrap_or(true) && *orders_threads),
                What::Window(_, window) => window.id.into_iter().for_each(|id| _ = self.windows.entry(id).or_default()),
                What::Transfer(_, transfer) => {
                    if let (Handle::Live(id), Movement::GetAccumulate | Movement::CompareAndSwap) =
                        (transfer.window, transfer.movement)
                    {
                        self.windows.entry(id).or_default().fetches = true;
                    }
                }
                What::Synchronise(_, call) => {
                    let Handle::Live(id) = call.window else { continue };
                    let uses = self.windows.entry(id).or_default();
                    let locks = matches!(call.kind, Synchronisation::Lock | Synchronisation::LockAll);
                    uses.exclusive_locks |= locks && call.lock == Some(Lock::Exclusive);
                    uses.unchecked_locks |= locks && call.assertion & mode::NO_CHECK != 0;
                    uses.posts |= call.kind == Synchronisation::Post;
                }
                _ => {}
            }
        }
        self.threaded.extend(orders.filter(|&orders| orders).map(|_| rank));
    }

    /// Messages do not overtake each other, and receives take them in the order in which they were posted.
    fn match_messages(&mut self, execution: &Execution) {
        let mut channels: BTreeMap<Channel, VecDeque<(OperationId, &Message)>> = BTreeMap::new();
        let mut receives = Vec::new();
        for (&rank, process) in &execution.processes {
            let cancelled = |event: &Event| if let What::Cancelled(id) = event.what { Some(id) } else { None };
            let cancelled: HashSet<_> = process.events.iter().filter_map(cancelled).collect();
            let mut posted: Vec<(OperationId, Wanted)> = Vec::new();
            for event in effective(process) {
                match &event.what {
                    What::Send { id, message, is_synchronous, .. } if !cancelled.contains(id) => {
                        channels
                            .entry((message.comm, rank, message.peer, message.tag))
                            .or_default()
                            .push_back((*id, message));
                        self.synchronous.extend(is_synchronous.then_some((rank, *id)));
                    }
                    What::Receive { id, wanted, .. } if !cancelled.contains(id) => posted.push((*id, *wanted)),
                    &What::Received { id, message: Message { comm, peer, tag, .. } } => {
                        if let Ok(position) = posted.binary_search_by_key(&id, |(id, _)| *id) {
                            posted[position].1 = Wanted { comm, source: Some(peer), tag: Some(tag) };
                        }
                    }
                    _ => {}
                }
            }
            receives.push((rank, posted));
        }
        let mut vague = Vec::new();
        for (receive, wanted) in
            receives.iter().flat_map(|(rank, posted)| posted.iter().map(|&(id, wanted)| ((*rank, id), wanted)))
        {
            let Wanted { comm, source: Some(source), tag: Some(tag) } = wanted else {
                vague.push((receive, wanted));
                continue;
            };
            if let Some((send, _)) = channels.get_mut(&(comm, source, receive.0, tag)).and_then(VecDeque::pop_front) {
                self.partners.extend([((source, send), receive), (receive, (source, send))]);
            }
        }
        let mut left: HashMap<Rank, Vec<(OperationId, Message)>> = HashMap::new();
        for ((_, peer, receiver, _), sends) in channels {
            left.entry(receiver)
                .or_default()
                .extend(sends.into_iter().map(|(id, &sent)| (id, Message { peer, ..sent })));
        }
        for (receive, wanted) in vague {
            let sends = left.entry(receive.0).or_default();
            if let Some((send, message)) =
                sends.iter().position(|(_, sent)| wanted.takes(sent)).map(|at| sends.remove(at))
            {
                self.partners.extend([((message.peer, send), receive), (receive, (message.peer, send))]);
            }
        }
        self.unreceived =
            left.into_iter().map(|(rank, sends)| (rank, sends.into_iter().map(|(_, sent)| sent).collect())).collect();
    }

    /// A lock may be granted long after its call has returned, but it is held by the time that its unlock begins.
    fn order_locks(&mut self, execution: &Execution) {
        let mut queues: HashMap<(WindowId, Rank), Vec<LockEpoch>> = HashMap::new();
        for (&rank, process) in &execution.processes {
            let mut held = HashMap::new();
            for event in effective(process) {
                let What::Synchronise(id, call) = &event.what else { continue };
                let Handle::Live(window) = call.window else { continue };
                match call.kind {
                    Synchronisation::Lock | Synchronisation::LockAll
                        if self.windows[&window].exclusive_locks && call.assertion & mode::NO_CHECK == 0 =>
                    {
                        let comm = &execution.comms[window.0 as usize];
                        let targets: Vec<Rank> = match call.kind {
                            Synchronisation::Lock => {
                                call.target.and_then(|target| comm.member(target)).into_iter().collect()
                            }
                            _ => comm.members().collect(),
                        };
                        let enqueue = |target| {
                            let queue = queues.entry((window, target)).or_default();
                            queue.push((i64::MAX, (rank, *id), call.lock.unwrap_or(Lock::Shared)));
                            (target, queue.len() - 1)
                        };
                        let places: Vec<_> = targets.into_iter().map(enqueue).collect();
                        if call.target.is_some() || call.kind == Synchronisation::LockAll {
                            held.insert((window, call.target), places);
                        }
                    }
                    Synchronisation::Unlock if call.target.is_none() => {}
                    Synchronisation::Unlock | Synchronisation::UnlockAll => {
                        for (target, place) in held.remove(&(window, call.target)).unwrap_or_default() {
                            queues.entry((window, target)).or_default()[place].0 = event.time;
                        }
                    }
                    _ => {}
                }
            }
        }
        for ((_, target), mut queue) in queues {
            queue.sort_unstable();
            let mut after_exclusive = 0;
            for (position, (_, operation, lock)) in queue.into_iter().enumerate() {
                let turn = if lock == Lock::Exclusive { position } else { after_exclusive };
                after_exclusive = if lock == Lock::Exclusive { position + 1 } else { after_exclusive };
                self.turns.entry(operation).or_default().push((target, turn));
            }
        }
    }
}
