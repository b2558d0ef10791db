//! Epochs in which the target is passive: locks and flushes.

use super::clock::{Clock, Stamp};
use super::findings::At;
use super::plan::Operation;
use super::replay::{Now, Open, Replay};
use super::rules::Rule;
use super::schedule::Signal;
use super::windows::Promise;
use crate::import::recording::codes::{Lock, Synchronisation, mode};
use crate::import::recording::events::{OperationId, Rank, Synchronise, WindowId};

#[derive(Clone, Copy)]
pub struct Held {
    pub promise: Promise,
    pub lock: Lock,
    id: OperationId,
    released: Option<Stamp>,
}

/// The unlocks of one rank's window so far.
#[derive(Default)]
pub struct Queue {
    count: usize,
    of_all: Clock,
    of_exclusive: Clock,
}

pub fn exclude_each_other(first: Lock, second: Lock) -> bool {
    first == Lock::Exclusive || second == Lock::Exclusive
}

impl Replay<'_> {
    /// Whether something that ends at `end` may still go on.
    fn may_last(&self, now: Now, end: Option<Stamp>) -> bool {
        self.knows_order && end.is_none_or(|end| !self.order.clock(now.strand).follows(end))
    }

    pub fn lock(&mut self, now: Now, id: OperationId, window: WindowId, call: &Synchronise) -> Option<Open> {
        let (rank, is_of_all) = (now.at.rank, call.kind == Synchronisation::LockAll);
        if !is_of_all && call.lock.is_none() {
            self.findings
                .add(Rule::InvalidLock, &[now.at], || "{0} is given a type of lock that MPI does not have".into());
        }
        if !is_of_all && call.target.is_none() {
            self.epochs(window, rank)?.idle_locks += 1;
            return None;
        }
        let target = if is_of_all { None } else { Some(self.target(now, window, call.target)?) };
        let state = self.epochs(window, rank)?;
        let other = state.access.as_ref().map(|access| access.at).or(state.unfenced);
        if let Some(open) =
            target.map_or_else(|| state.any_lock(), |target| state.lock_on(target).map(|held| held.promise.at))
        {
            self.repeat(now, open);
            return None;
        }
        self.mix(now, other);
        let promise = Promise { at: now.at, assertion: call.assertion };
        let held = Held { promise, lock: call.lock.unwrap_or(Lock::Shared), id, released: None };
        self.epochs(window, rank).filter(|_| !now.has_failed)?.locks.insert(target, held);
        self.note_locker(window, target, held);
        self.judge_locking(now, window, target);
        Some(Open::Lock(window, target))
    }

    fn judge_locking(&mut self, now: Now, window: WindowId, target: Option<Rank>) {
        if !self.plan.windows[&window].posts {
            return;
        }
        let targets =
            target.map_or_else(|| self.execution.comms[window.0 as usize].members().collect(), |target| vec![target]);
        let exposures = targets.into_iter().filter_map(|target| self.member(window, target)?.state.exposure.as_ref());
        let posts: Vec<At> =
            exposures.filter(|exposure| self.may_last(now, exposure.ended)).map(|exposure| exposure.at).collect();
        posts.into_iter().for_each(|post| self.lock_exposed(now.at, post));
    }

    pub fn judge_exposing(&mut self, now: Now, window: WindowId) {
        for held in self.rivals(now, window, Some(now.at.rank)) {
            self.lock_exposed(held.promise.at, now.at);
        }
    }

    fn lock_exposed(&mut self, lock: At, post: At) {
        self.findings
            .add(Rule::LockOnExposedWindow, &[lock, post], || "the epochs of {0} and of {1} may overlap".into());
    }

    /// The locks on a target, or on any, that may still be held.
    fn rivals(&self, now: Now, window: WindowId, target: Option<Rank>) -> Vec<Held> {
        let lockers = &self.windows[&window].lockers;
        let mut targets = if target.is_some() { vec![target, None] } else { lockers.keys().copied().collect() };
        targets.sort_unstable();
        let locks = targets.iter().filter_map(|target| lockers.get(target)).flat_map(|locks| locks.values());
        locks.filter(|held| self.may_last(now, held.released)).copied().collect()
    }

    pub fn lock_obstacle(&self, operation: Operation, window: WindowId) -> Option<Signal> {
        let queues = &self.windows.get(&window)?.queues;
        let is_early = |(target, turn): &&(Rank, usize)| queues.get(target).map_or(0, |queue| queue.count) < *turn;
        self.plan
            .turns
            .get(&operation)?
            .iter()
            .find(is_early)
            .map(|&(target, turn)| Signal::Unlocked(window, target, turn))
    }

    pub fn locked(&mut self, now: Now, operation: Operation, window: WindowId, target: Option<Rank>) {
        let Some(held) = self.epochs(window, now.at.rank).and_then(|state| state.locks.get(&target).copied()) else {
            return;
        };
        let (queues, uses) = (&self.windows[&window].queues, self.plan.windows[&window]);
        for queue in self.plan.turns.get(&operation).into_iter().flatten().filter_map(|(target, _)| queues.get(target))
        {
            self.order
                .acquire(now.strand, if held.lock == Lock::Exclusive { &queue.of_all } else { &queue.of_exclusive });
        }
        if uses.unchecked_locks && uses.exclusive_locks {
            for rival in self
                .rivals(now, window, target)
                .into_iter()
                .filter(|rival| rival.promise.at.rank != now.at.rank && exclude_each_other(rival.lock, held.lock))
            {
                for (one, other) in [(held, rival), (rival, held)] {
                    self.break_promise(
                        one.promise,
                        mode::NO_CHECK,
                        Some(other.promise.at),
                        "may want the lock at the same time",
                    );
                }
            }
        }
    }

    fn note_locker(&mut self, window: WindowId, target: Option<Rank>, held: Held) {
        self.windows.entry(window).or_default().lockers.entry(target).or_default().insert(held.promise.at.rank, held);
    }

    /// All kinds of flush and unlock, and `MPI_Win_sync`.
    pub fn flush(&mut self, now: Now, window: WindowId, call: &Synchronise) -> Option<Open> {
        use Synchronisation::*;
        let (rank, unlocks) = (now.at.rank, matches!(call.kind, Unlock | UnlockAll));
        let has_target = matches!(call.kind, Unlock | Flush | FlushLocal);
        if has_target && call.target.is_none() {
            let state = self.epochs(window, rank)?;
            state.idle_locks = state.idle_locks.saturating_sub(unlocks.into());
            return None;
        }
        let target = if has_target { Some(self.target(now, window, call.target)?) } else { None };
        let state = self.epochs(window, rank)?;
        let is_locked = match target {
            _ if unlocks => state.locks.contains_key(&target),
            Some(target) => state.lock_on(target).is_some(),
            None => !state.locks.is_empty() || state.idle_locks > 0,
        };
        if unlocks || call.kind == Sync {
            state.stored = None;
        }
        if !is_locked {
            let on = target.map(|target| format!(" on rank {target}")).unwrap_or_default();
            if unlocks {
                return self.lacks(now, &format!("MPI_Win_lock{}", if has_target { &on } else { "_all" }));
            }
            let rule = if call.kind == Sync { Rule::NeedsLock } else { Rule::FlushWithoutLock };
            self.findings.add(rule, &[now.at], || format!("{{0}} holds no lock{on}"));
        }
        (!now.has_failed && call.kind != Sync).then_some(())?;
        let fetched = self.complete_transfers(now, window, target, !matches!(call.kind, FlushLocal | FlushLocalAll));
        if unlocks {
            self.unlock(now, window, target);
        }
        (!fetched.is_empty()).then_some(Open::Flush(fetched))
    }

    fn unlock(&mut self, now: Now, window: WindowId, target: Option<Rank>) {
        let Some(held) = self.epochs(window, now.at.rank).and_then(|state| state.locks.remove(&target)) else { return };
        self.note_locker(window, target, Held { released: Some(self.order.stamp(now.strand)), ..held });
        let Some(turns) = self.plan.turns.get(&(now.at.rank, held.id)) else { return };
        let clock = self.order.release(now.strand);
        for &(target, _) in turns {
            let queue = self.windows.entry(window).or_default().queues.entry(target).or_default();
            queue.count += 1;
            queue.of_all.join(&clock);
            if held.lock == Lock::Exclusive {
                queue.of_exclusive.join(&clock);
            }
            let signal = Signal::Unlocked(window, target, queue.count);
            self.wake(signal);
        }
    }
}
