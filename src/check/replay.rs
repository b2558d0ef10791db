//! The state of the checks, and the rule that each event goes to.

use hashbrown::{HashMap, HashSet};

use super::active::Pairing;
use super::clock::{Clock, Completion, Strand};
use super::findings::{At, Findings};
use super::meetings::{Attendance, Meeting, MeetingId, Scope};
use super::memory::Memory;
use super::order::Order;
use super::plan::{Operation, Plan};
use super::rules::Rule;
use super::schedule::{Signal, Sleepers};
use super::windows::{Bytes, Exposed, WindowState};
use crate::import::recording::codes::{Flow, Synchronisation, Touch};
use crate::import::recording::events::*;

/// The call that an event belongs to.
#[derive(Clone, Copy)]
pub struct Now {
    pub at: At,
    pub strand: Strand,
    pub has_failed: bool,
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
    pub sleepers: Sleepers,
    /// By rank and thread, the latest.
    calls: HashMap<(Rank, u32), Now>,
}

impl<'a> Replay<'a> {
    pub fn new(execution: &'a Execution, plan: &'a Plan) -> Self {
        let has_all_ranks = || execution.comms[WORLD as usize].members().count() == execution.processes.len();
        Self {
            execution,
            plan,
            findings: Findings::new(execution),
            order: Order::new(!plan.windows.is_empty()),
            open: HashMap::new(),
            signals: HashMap::new(),
            meetings: HashMap::new(),
            attended: HashMap::new(),
            astray: HashSet::new(),
            windows: HashMap::new(),
            exposed: HashMap::new(),
            memories: HashMap::new(),
            finalizing: HashMap::new(),
            has_unknown_layouts: false,
            knows_order: execution.is_recording && has_all_ranks(),
            sleepers: Sleepers::default(),
            calls: HashMap::new(),
        }
    }

    pub fn take(&mut self, rank: Rank, &Event { thread, ref what, .. }: &Event, later: &[Event]) {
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
