//! Takes the events by time, but holds a rank back until what it waited for has happened, whatever the clocks say.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use hashbrown::{HashMap, HashSet};

use super::clock::{Clock, Completion, Strand};
use super::findings::{At, Findings};
use super::meetings::{Attendance, Meeting, MeetingId, Scope};
use super::memory::Memory;
use super::order::Order;
use super::plan::{Operation, Plan};
use super::rules::Rule;
use super::windows::{Bytes, Exposed, WindowState};
use crate::error::Result;
use crate::import::recording::codes::{Flow, Synchronisation, Touch};
use crate::import::recording::events::*;
use crate::progress::Progress;

/// The call that an event belongs to.
#[derive(Clone, Copy)]
pub struct Now {
    pub at: At,
    pub strand: Strand,
    pub has_failed: bool,
}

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

/// One of the epochs that an origin and a target have had with each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pairing {
    pub window: WindowId,
    pub origin: Rank,
    pub target: Rank,
    pub number: usize,
}

/// An operation that has begun, with what its end needs.
pub enum Open {
    Send(Rank),
    Receive(Wanted),
    Meeting(Attendance),
    Start(Vec<Pairing>),
    Wait(WindowId, Vec<Pairing>),
    /// With its target, unless it is of all.
    Lock(WindowId, Option<Rank>),
    /// A flush or an unlock, with the atomics whose results it brings.
    Flush(Vec<Bytes>),
    Request(Completion, Option<Bytes>),
}

pub struct Replay<'a> {
    pub execution: &'a Execution,
    pub plan: &'a Plan,
    pub findings: Findings<'a>,
    pub order: Order,
    pub open: HashMap<Operation, Open>,
    /// Those that have been raised and not yet taken.
    pub signals: HashMap<Signal, Clock>,
    pub meetings: HashMap<MeetingId, Meeting>,
    pub attended: HashMap<(Scope, Rank), usize>,
    /// Those whose members are out of step, so that all their later calls would be at fault too.
    pub astray: HashSet<Scope>,
    pub windows: HashMap<WindowId, WindowState>,
    pub exposed: HashMap<Rank, Exposed>,
    pub memories: HashMap<Rank, Memory>,
    /// The ranks that have entered `MPI_Finalize`.
    pub finalizing: HashMap<Rank, At>,
    pub has_unknown_layouts: bool,
    /// Whether all that orders the ranks is known. It is not in another tool's trace, or where events are missing.
    pub knows_order: bool,
    /// By rank and thread, the latest.
    calls: HashMap<(Rank, u32), Now>,
    waiting: HashMap<Signal, Vec<Rank>>,
    woken: Vec<Rank>,
}

impl<'a> Replay<'a> {
    pub fn new(execution: &'a Execution, plan: &'a Plan) -> Self {
        let (findings, order) = (Findings::new(execution), Order::new(!plan.windows.is_empty()));
        let (open, signals, meetings, attended, windows, memories, finalizing, calls, waiting, woken) =
            Default::default();
        Self {
            execution,
            plan,
            findings,
            order,
            open,
            signals,
            meetings,
            attended,
            windows,
            memories,
            finalizing,
            astray: HashSet::new(),
            exposed: HashMap::new(),
            has_unknown_layouts: false,
            knows_order: execution.is_recording
                && execution.comms[WORLD as usize].members().count() == execution.processes.len(),
            calls,
            waiting,
            woken,
        }
    }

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
                if event.time > until || !self.woken.is_empty() {
                    ready.push(Reverse((event.time, rank)));
                    break;
                }
                if let Some(signal) = self.obstacle(rank, event, later).filter(|_| !is_forced) {
                    self.waiting.entry(signal).or_default().push(rank);
                    held.insert((event.time, rank));
                    break;
                }
                self.take(rank, event, later);
                (events, is_forced) = (later, false);
            }
            rest.insert(rank, events);
            self.knows_order &= !events.is_empty() || processes[&rank].is_whole;
            let places = self.woken.drain(..).filter_map(|rank| Some((rest[&rank].first()?.time, rank)));
            ready.extend(places.filter(|place| held.remove(place)).map(Reverse));
        }
        Ok(())
    }

    pub fn wake(&mut self, signal: Signal) {
        if !self.waiting.is_empty() {
            self.woken.extend(self.waiting.remove(&signal).unwrap_or_default());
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
    fn partner(&self, operation: Operation) -> Option<Signal> {
        let waits =
            matches!(self.open.get(&operation)?, Open::Receive(_)) || self.plan.synchronous.contains(&operation);
        self.plan.partners.get(&operation).filter(|_| waits).map(|&partner| Signal::Begun(partner))
    }

    /// The send that a probe found is the one that the next fitting receive gets.
    fn probed(&self, rank: Rank, wanted: &Wanted, later: &[Event]) -> Option<Signal> {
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

    fn take(&mut self, rank: Rank, &Event { thread, ref what, .. }: &Event, later: &[Event]) {
        let is_threaded = self.plan.threaded.contains(&rank);
        let mut now = |path, has_failed| Now {
            at: At { rank, path },
            strand: self.order.strand(rank, thread * u32::from(is_threaded)),
            has_failed,
        };
        match *what {
            What::Enter { path, outcome } => {
                _ = self.calls.insert((rank, thread), now(path, outcome == Outcome::Failed))
            }
            What::Accesses { path, touch, ref ranges } => {
                let now = now(path, false);
                self.touch(now, touch, ranges);
            }
            What::Release(key) | What::Acquire(key) if is_threaded => {
                let strand = self.order.strand(rank, thread);
                let pass = if matches!(what, What::Release(_)) { Order::release_key } else { Order::acquire_key };
                pass(&mut self.order, strand, rank, key);
            }
            What::Section(section) if is_threaded => self.order.go_to_section(rank, thread, section),
            _ => {
                if let Some(&now) = self.calls.get(&(rank, thread)) {
                    let begun = self.take_in_call(now, what, later);
                    self.open.extend(begun.map(|(id, open)| ((rank, id), open)));
                }
            }
        }
    }

    /// Gives the operation that the event begins.
    fn take_in_call(&mut self, now: Now, what: &What, later: &[Event]) -> Option<(OperationId, Open)> {
        let rank = now.at.rank;
        if now.has_failed && matches!(what, What::Window(..) | What::Transfer(..) | What::Synchronise(..)) {
            self.findings.add(Rule::FailedCall, &[now.at], || "{0} returned an error".into());
        }
        match *what {
            What::Window(id, ref window) => return Some((id, self.make_window(now, window)?)),
            What::Transfer(id, ref transfer) => return Some((id, self.transfer(now, transfer)?)),
            What::Synchronise(id, ref call) => return Some((id, self.synchronise(now, id, call)?)),
            What::Attach { window, ref bytes, is_mapped } => _ = self.attach(now, window, bytes, is_mapped),
            What::Detach { window, base } => _ = self.detach(now, window, base),
            _ if now.has_failed => {}
            What::Send { id, message, .. } => {
                self.touch_message(now, Touch::Load, message.address, message.bytes);
                self.begin_message(now, id, true);
                return Some((id, Open::Send(message.peer)));
            }
            What::Receive { id, wanted, .. } => {
                self.begin_message(now, id, false);
                return Some((id, Open::Receive(wanted)));
            }
            What::Probe(wanted) => {
                let sent = self.signals.get(&self.probed(rank, &wanted, later)?)?;
                self.order.acquire(now.strand, sent);
            }
            What::Collective { id, ref collective, is_blocking } => {
                return Some((id, self.collective(now, collective, is_blocking)));
            }
            What::Finalize(id) => {
                self.finalizing.insert(rank, now.at);
                return Some((id, self.attend(now, Scope::Finalize, Flow::Loose, None, true)));
            }
            What::Received { id, message } => {
                self.end(now, id);
                self.touch_message(now, Touch::Store, message.address, message.bytes);
            }
            What::Done(id) => self.end(now, id),
            What::Cancelled(id) | What::Abandoned(id) => _ = self.open.remove(&(rank, id)),
            What::FreeMemory(base) => {
                self.touch(now, Touch::Free, std::slice::from_ref(&(base..base.saturating_add(1))))
            }
            What::Forget(window) => self.forget(rank, window),
            _ => {}
        }
        None
    }

    fn begin_message(&mut self, now: Now, id: OperationId, is_send: bool) {
        let operation = (now.at.rank, id);
        if self.plan.partners.get(&operation).is_some_and(|partner| is_send || self.plan.synchronous.contains(partner))
        {
            let clock = self.order.release(now.strand);
            self.raise(Signal::Begun(operation), clock);
        }
    }

    fn synchronise(&mut self, now: Now, id: OperationId, call: &Synchronise) -> Option<Open> {
        use Synchronisation::*;
        let window = self.live(now, call.window)?;
        self.judge_assertion(now, call);
        match call.kind {
            Fence => self.fence(now, window, call.assertion),
            Post | Start => self.open_epoch(now, window, call),
            Complete => self.complete(now, window),
            Wait => self.wait(now, window),
            Lock | LockAll => self.lock(now, id, window, call),
            Free => self.free_window(now, window),
            Unlock | UnlockAll | Flush | FlushAll | FlushLocal | FlushLocalAll | Sync => self.flush(now, window, call),
        }
    }

    fn end(&mut self, now: Now, id: OperationId) {
        let operation = (now.at.rank, id);
        self.partner(operation).into_iter().for_each(|signal| self.acquire(signal, now.strand));
        match self.open.remove(&operation) {
            Some(Open::Meeting(attendance)) => self.leave(now, &attendance),
            Some(Open::Start(pairings)) => self.started(now, &pairings),
            Some(Open::Wait(window, pairings)) => self.waited(now, window, &pairings),
            Some(Open::Lock(window, target)) => self.locked(now, operation, window, target),
            Some(Open::Flush(fetched)) => self.fetched(now, &fetched),
            Some(Open::Request(completion, fetched)) => {
                completion.complete(self.order.clock(now.strand), now.strand);
                self.fetched(now, fetched.as_slice());
            }
            Some(Open::Send(_) | Open::Receive(_)) | None => {}
        }
    }
}
