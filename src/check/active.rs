//! Epochs in which the target takes part: fences, and post, start, complete and wait.

use hashbrown::HashMap;

use super::clock::Stamp;
use super::findings::At;
use super::meetings::Scope;
use super::replay::{Now, Open, Replay};
use super::rules::Rule;
use super::schedule::Signal;
use super::windows::Promise;
use crate::import::recording::codes::{Flow, Synchronisation, mode};
use crate::import::recording::events::{Rank, Synchronise, WindowId};

const MODES: [(i64, &str); 6] = [
    (mode::NO_CHECK, "MPI_MODE_NOCHECK"),
    (mode::NO_PRECEDE, "MPI_MODE_NOPRECEDE"),
    (mode::NO_PUT, "MPI_MODE_NOPUT"),
    (mode::NO_STORE, "MPI_MODE_NOSTORE"),
    (mode::NO_SUCCEED, "MPI_MODE_NOSUCCEED"),
    (mode::UNDEFINED, "a bit that MPI does not define"),
];

fn mode_name(bits: i64) -> &'static str {
    MODES.iter().find(|(bit, _)| bits & bit != 0).map_or(MODES[5].1, |(_, name)| name)
}

/// One of the epochs that an origin and a target have had with each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pairing {
    pub window: WindowId,
    pub origin: Rank,
    pub target: Rank,
    pub number: usize,
}

/// From start to complete.
pub struct Access {
    pub at: At,
    pub pairings: Vec<Pairing>,
    /// For each target, the number of its pairing.
    pub numbers: HashMap<Rank, usize>,
}

/// From post to wait.
pub struct Exposure {
    pub at: At,
    pub pairings: Vec<Pairing>,
    pub ended: Option<Stamp>,
}

impl Replay<'_> {
    pub fn judge_assertion(&mut self, now: Now, call: &Synchronise) {
        let allowed = match call.kind {
            Synchronisation::Fence => mode::NO_PRECEDE | mode::NO_PUT | mode::NO_STORE | mode::NO_SUCCEED,
            Synchronisation::Post => mode::NO_CHECK | mode::NO_PUT | mode::NO_STORE,
            _ => mode::NO_CHECK,
        };
        if call.assertion & !allowed != 0 {
            let message = || format!("{{0}} does not take {}", mode_name(call.assertion & !allowed));
            self.findings.add(Rule::InvalidAssertion, &[now.at], message);
        }
    }

    pub fn break_promise(&mut self, Promise { at, assertion }: Promise, bit: i64, culprit: Option<At>, deed: &str) {
        if let Some(culprit) = culprit.filter(|_| assertion & bit != 0) {
            let message = || format!("{{0}} asserts {}, but {{1}} {deed}", mode_name(bit));
            self.findings.add(Rule::BrokenAssertion, &[at, culprit], message);
        }
    }

    fn compare_promises(&mut self, first: Promise, second: Promise, bits: i64) {
        let differing = (first.assertion ^ second.assertion) & bits;
        let lowest = differing & -differing;
        if lowest != 0 {
            let sites = if first.assertion & lowest != 0 { [first.at, second.at] } else { [second.at, first.at] };
            let message = || format!("{{0}} asserts {}, but {{1}} does not", mode_name(lowest));
            self.findings.add(Rule::AssertionMismatch, &sites, message);
        }
    }

    pub fn mix(&mut self, now: Now, open: Option<At>) {
        if let Some(open) = open {
            self.findings.add(Rule::MixedEpochs, &[now.at, open], || "{0} comes while the epoch of {1} is open".into());
        }
    }

    pub fn repeat(&mut self, now: Now, open: At) {
        self.findings.add(Rule::UnpairedEpoch, &[now.at, open], || "{0} comes while the epoch of {1} is open".into());
    }

    pub fn lacks(&mut self, now: Now, opening: &str) -> Option<Open> {
        self.findings.add(Rule::UnpairedEpoch, &[now.at], || format!("{{0}} has no {opening} before it"));
        None
    }

    pub fn fence(&mut self, now: Now, window: WindowId, assertion: i64) -> Option<Open> {
        let (promise, state) = (Promise { at: now.at, assertion }, self.epochs(window, now.at.rank)?);
        let (opener, unfenced, stored, number) = (state.opener(), state.unfenced, state.stored, state.fences.len());
        self.mix(now, opener);
        self.break_promise(promise, mode::NO_PRECEDE, unfenced, "comes before it");
        self.break_promise(promise, mode::NO_STORE, stored, "has changed the window");
        let state = self.epochs(window, now.at.rank).filter(|_| !now.has_failed)?;
        (state.unfenced, state.stored) = (None, None);
        state.fences.push(promise);

        let fences = &mut self.windows.get_mut(&window)?.fences;
        match fences.get(number).copied() {
            Some(first) => self.compare_promises(first, promise, mode::NO_PRECEDE | mode::NO_SUCCEED),
            None => fences.push(promise),
        }
        self.complete_transfers(now, window, None, true);
        Some(self.attend(now, Scope::Window(window), Flow::All, None, true))
    }

    /// Post or start.
    pub fn open_epoch(&mut self, now: Now, window: WindowId, call: &Synchronise) -> Option<Open> {
        let (rank, promise) = (now.at.rank, Promise { at: now.at, assertion: call.assertion });
        let mut group = call.group.clone().unwrap_or_default();
        let is_stranger = |other: &mut Rank| {
            self.member(window, *other).is_none()
                && !self.execution.comms[window.0 as usize].members().any(|of| of == *other)
        };
        if let Some(stranger) = group.extract_if(.., is_stranger).min() {
            let message = || format!("{{0}} names rank {stranger}, which is not in the window's group");
            self.findings.add(Rule::GroupMismatch, &[now.at], message);
        } else if call.group.is_none() {
            self.findings.add(Rule::GroupMismatch, &[now.at], || "{0} is given a group that is not valid".into());
        }

        let (is_post, state) = (call.kind == Synchronisation::Post, self.epochs(window, rank)?);
        let open =
            if is_post { state.open_exposure().map(|open| open.at) } else { state.access.as_ref().map(|open| open.at) };
        let (other, stored) = (state.any_lock().or(state.unfenced), state.stored);
        if let Some(open) = open {
            self.repeat(now, open);
            return None;
        } else if is_post {
            self.break_promise(promise, mode::NO_STORE, stored, "has changed the window");
            self.judge_exposing(now, window);
        } else {
            self.mix(now, other);
        }

        let state = self.epochs(window, rank).filter(|_| !now.has_failed)?;
        let pair = |other: Rank| {
            let (all, origin, target) =
                if is_post { (&mut state.posts, other, rank) } else { (&mut state.starts, rank, other) };
            let promises = all.entry(other).or_default();
            promises.push(promise);
            Pairing { window, origin, target, number: promises.len() - 1 }
        };
        let pairings: Vec<Pairing> = group.into_iter().map(pair).collect();
        if !is_post {
            let numbers = pairings.iter().map(|pairing| (pairing.target, pairing.number)).collect();
            state.access = Some(Access { at: now.at, pairings: pairings.clone(), numbers });
            return Some(Open::Start(pairings));
        }
        (state.exposure, state.stored) = (Some(Exposure { at: now.at, pairings: pairings.clone(), ended: None }), None);
        let clock = self.order.release(now.strand);
        pairings.into_iter().for_each(|pairing| self.raise(Signal::Posted(pairing), clock.clone()));
        None
    }

    pub fn post_of(&self, Pairing { window, origin, target, number }: Pairing) -> Option<Promise> {
        self.member(window, target)?.state.posts.get(&origin)?.get(number).copied()
    }

    pub fn start_of(&self, Pairing { window, origin, target, number }: Pairing) -> Option<Promise> {
        self.member(window, origin)?.state.starts.get(&target)?.get(number).copied()
    }

    pub fn started(&mut self, now: Now, pairings: &[Pairing]) {
        let known = self.order.clock(now.strand).clone();
        for &pairing in pairings {
            let Some((start, post)) = self.start_of(pairing).zip(self.post_of(pairing)) else { continue };
            self.compare_promises(start, post, mode::NO_CHECK);
            let is_early = self.knows_order
                && self.signals.get(&Signal::Posted(pairing)).is_some_and(|posted| !known.covers(posted));
            self.break_promise(start, mode::NO_CHECK, is_early.then_some(post.at), "need not have happened yet");
            self.acquire(Signal::Posted(pairing), now.strand);
        }
    }

    pub fn complete(&mut self, now: Now, window: WindowId) -> Option<Open> {
        let Some(access) = self.epochs(window, now.at.rank)?.access.take() else {
            return self.lacks(now, "MPI_Win_start");
        };
        for &Pairing { origin, target, .. } in &access.pairings {
            self.complete_transfers(now, window, Some(target), false);
            let batches = self.epochs(window, origin)?.batches.remove(&target).unwrap_or_default();
            if let Some(state) = self.epochs(window, target) {
                state.inbound.entry(origin).or_default().extend(batches.into_iter().map(|batch| batch.at_target));
            }
        }
        let clock = self.order.release(now.strand);
        access.pairings.iter().for_each(|&pairing| self.raise(Signal::Completed(pairing), clock.clone()));
        // It may block until the posts have come.
        let unposted: Vec<_> = access.pairings.into_iter().filter(|&pairing| self.post_of(pairing).is_none()).collect();
        (!unposted.is_empty()).then_some(Open::Start(unposted))
    }

    pub fn wait(&mut self, now: Now, window: WindowId) -> Option<Open> {
        match self.epochs(window, now.at.rank)?.open_exposure() {
            Some(exposure) => Some(Open::Wait(window, exposure.pairings.clone())),
            None => self.lacks(now, "MPI_Win_post"),
        }
    }

    pub fn waited(&mut self, now: Now, window: WindowId, pairings: &[Pairing]) {
        pairings.iter().for_each(|&pairing| self.acquire(Signal::Completed(pairing), now.strand));
        let Some(member) = self.windows.get_mut(&window).and_then(|window| window.members.get_mut(&now.at.rank)) else {
            return;
        };
        let (state, clock) = (&mut member.state, self.order.clock(now.strand));
        let inbound = pairings.iter().filter_map(|pairing| state.inbound.remove(&pairing.origin));
        inbound.flatten().for_each(|completion| completion.complete(clock, now.strand));
        state.stored = None;
        state.exposure.iter_mut().for_each(|exposure| exposure.ended = Some(clock.stamp(now.strand)));
    }

    /// A start or a post that the other side never answers, though it has gone on to the end or is stuck for good.
    pub fn judge_groups(&mut self, is_stuck: impl Fn(Rank) -> bool) {
        let mut unanswered = Vec::new();
        for (&window, state) in &self.windows {
            for (&rank, member) in &state.members {
                let sides = [(&member.state.starts, true), (&member.state.posts, false)];
                for (&other, own, is_start) in
                    sides.into_iter().flat_map(|(all, is)| all.iter().map(move |(other, own)| (other, own, is)))
                {
                    let Some(partner) = state.members.get(&other) else { continue };
                    let answers = if is_start { &partner.state.posts } else { &partner.state.starts };
                    let is_over = partner.freed.is_some() || self.finalizing.contains_key(&other) || is_stuck(other);
                    let first = own.get(answers.get(&rank).map_or(0, Vec::len)).filter(|_| is_over);
                    unanswered.extend(first.map(|promise| ((rank, other, window, is_start), promise.at)));
                }
            }
        }
        unanswered.sort_by_key(|(key, _)| *key);
        for ((rank, other, _, is_start), at) in unanswered {
            let answer = if is_start { "MPI_Win_post" } else { "MPI_Win_start" };
            let message = || format!("{{0}} names rank {other}, which has no matching {answer} that names rank {rank}");
            self.findings.add(Rule::GroupMismatch, &[at], message);
        }
    }
}
