//! A transfer, from its issue to its completion.

use std::ops::Range;

use super::active::Pairing;
use super::arguments::{faults, malformed};
use super::clock::{Completion, Stamp, Strand};
use super::findings::At;
use super::memory::{Kind, Mode};
use super::replay::{Now, Open, Replay};
use super::rules::Rule;
use super::windows::Bytes;
use crate::import::recording::codes::{Flavour, Lock, Movement, mode};
use crate::import::recording::datatypes::Block;
use crate::import::recording::events::{Buffer, Buffers, Rank, Transfer, WindowId};

/// The transfers of one strand to one target that the same calls will complete.
pub struct Batch {
    strand: Strand,
    first: Stamp,
    /// Of its local buffers. What has brought its result back is complete at the target too.
    at_origin: Completion,
    pub at_target: Completion,
    /// Those that a request may complete earlier.
    requested: Vec<Completion>,
    fetched: Vec<Bytes>,
    /// The call, with the bytes that it reads and writes.
    last_get: Option<(At, [Range<i64>; 2])>,
}

impl Replay<'_> {
    pub fn transfer(&mut self, now: Now, transfer: &Transfer) -> Option<Open> {
        let window = self.live(now, transfer.window)?;
        let target = self.target(now, window, transfer.target)?;
        let lock = self.judge_epoch(now, window, target, transfer);
        let buffers = transfer.buffers.as_ref()?;
        let is_dynamic = self.member(window, now.at.rank)?.window.flavour == Flavour::Dynamic;
        if let Some((rule, fault)) = malformed(buffers, is_dynamic) {
            self.findings.add(rule, &[now.at], || format!("{{0}} {fault}"));
            return None;
        }
        for (rule, fault) in faults(transfer, buffers) {
            self.findings.add(rule, &[now.at], || format!("{{0}} {fault}"));
        }
        let address = self.place(now, window, target, &buffers.target)?;
        // A transfer outside all epochs is wrong already, and nothing says when it ends.
        let lock = lock.filter(|_| !now.has_failed)?;
        self.issue(now, transfer, buffers, (window, target, address), lock)
    }

    /// Gives the lock that the transfer is under, if it is in an epoch at all.
    fn judge_epoch(&mut self, now: Now, window: WindowId, target: Rank, transfer: &Transfer) -> Option<Option<Lock>> {
        let (rank, state) = (now.at.rank, self.epochs(window, now.at.rank)?);
        if let Some(held) = state.lock_on(target) {
            return Some(Some(held.lock));
        }
        let access = state.access.as_ref().map(|access| (access.at, access.numbers.get(&target).copied()));
        let exposure = match (access, state.any_lock(), state.fences.last().copied()) {
            (Some((_, Some(number))), ..) => self.post_of(Pairing { window, origin: rank, target, number }),
            (Some((opener, None)), ..) | (_, Some(opener), _) => {
                let message = || format!("{{0}} aims at rank {target}, which the epoch of {{1}} does not cover");
                self.findings.add(Rule::NoEpoch, &[now.at, opener], message);
                return None;
            }
            (.., None) => {
                self.findings.add(Rule::NoEpoch, &[now.at], || "{0} has no fence, start or lock before it".into());
                return None;
            }
            (.., Some(fence)) if fence.assertion & mode::NO_SUCCEED != 0 => {
                self.break_promise(fence, mode::NO_SUCCEED, Some(now.at), "follows it");
                return None;
            }
            _ => {
                state.unfenced = state.unfenced.or((!now.has_failed).then_some(now.at));
                let number = state.fences.len() - 1;
                self.member(window, target).and_then(|member| member.state.fences.get(number).copied())
            }
        };
        let updates =
            transfer.buffers.as_ref().is_some_and(|buffers| buffers.origin.is_some() && buffers.target.size() > 0);
        if let Some(exposure) = exposure {
            self.break_promise(exposure, mode::NO_PUT, updates.then_some(now.at), "updates the window");
        }
        if transfer.has_request {
            self.findings.add(Rule::NeedsLock, &[now.at], || format!("{{0}} holds no lock on rank {target}"));
        }
        Some(None)
    }

    /// The address of the buffer at the target, if it has any bytes and they lie inside the window.
    fn place(&mut self, now: Now, window: WindowId, target: Rank, buffer: &Buffer) -> Option<i64> {
        let member = self.member(window, target).filter(|_| buffer.size() > 0)?;
        let (made, own) = (member.made, member.window.clone());
        let offset = buffer.address.saturating_mul(own.unit);
        let (address, span) = (offset.saturating_add(own.base), buffer.span(offset));
        // Between the blocks of a datatype there may be anything.
        let is_inside = buffer.span(address).is_some_and(|span| member.holds(&span))
            || (own.flavour == Flavour::Dynamic
                && buffer.blocks(address).is_none_or(|blocks| blocks.iter().all(|block| member.holds(&block.bytes))));
        let is_hit = |bytes: &Range<i64>| {
            buffer.span(address).is_some_and(|span| span.start < bytes.end && bytes.start < span.end)
        };
        if let Some(&(_, free)) = member.given_up.iter().find(|(bytes, _)| is_hit(bytes)) {
            self.findings
                .add(Rule::UseAfterFree, &[now.at, free], || "{0} reaches memory that {1} has given up".into());
        }
        if !is_inside {
            let message = || {
                let Range { start, end } = span.unwrap_or(offset..i64::MAX);
                match own.flavour {
                    Flavour::Dynamic => {
                        format!("{{0}} reaches {start:#x} to {:#x}, which rank {target} has not attached", end - 1)
                    }
                    _ => format!(
                        "{{0}} reaches bytes {start} to {} of rank {target}'s window, which has {}",
                        end - 1,
                        own.size
                    ),
                }
            };
            self.findings.add(Rule::OutOfBounds, &[now.at, made], message);
        }
        is_inside.then_some(address)
    }

    fn issue(
        &mut self,
        now: Now,
        transfer: &Transfer,
        buffers: &Buffers,
        bytes: Bytes,
        lock: Option<Lock>,
    ) -> Option<Open> {
        let ((window, target, address), rank) = (bytes, now.at.rank);
        let is_atomic = !matches!(transfer.movement, Movement::Put | Movement::Get);
        // Programs build their own locks and flags of single atomics.
        let is_flag = is_atomic && buffers.target.count == 1 && self.plan.windows[&window].fetches;
        let fetched = (is_flag && buffers.result.is_some()).then_some(bytes);
        let first = self.order.stamp(now.strand);
        let batches = self.epochs(window, rank)?.batches.entry(target).or_default();
        batches.retain(|batch| batch.strand != now.strand || batch.at_target.is_open());
        let position = batches.iter().position(|batch| batch.strand == now.strand).unwrap_or_else(|| {
            let (at_origin, at_target, requested, fetched) = Default::default();
            batches.push(Batch { strand: now.strand, first, at_origin, at_target, requested, fetched, last_get: None });
            batches.len() - 1
        });
        let batch = &mut batches[position];
        if !batch.at_origin.is_open() {
            (batch.at_origin, batch.first, batch.last_get) = (Completion::default(), first, None);
        }
        if transfer.movement == Movement::Get && !transfer.has_request {
            let dense = |buffer: &Buffer, start| {
                buffer.span(start).filter(|span| span.end.checked_sub(span.start) == Some(buffer.size()))
            };
            let spans = dense(&buffers.target, address)
                .zip(buffers.result.as_ref().and_then(|result| dense(result, result.address)));
            let get = spans.map(|spans| (now.at, spans.into()));
            // Both bring the same data, so it does not matter which comes last.
            if std::mem::replace(&mut batch.last_get, get.clone()) == get && get.is_some() {
                self.findings.add(Rule::RepeatedGet, &[now.at], || {
                    "{0} fetches the same bytes into the same buffer again".into()
                });
                return None;
            }
        }
        let local = if transfer.has_request { Completion::default() } else { batch.at_origin.clone() };
        batch.requested.extend(transfer.has_request.then(|| local.clone()));
        batch.fetched.extend(fetched.filter(|bytes| batch.fetched.last() != Some(bytes)));
        let remote = if buffers.result.is_none() { batch.at_target.clone() } else { local.clone() };

        let kind = |mode, guard| Kind { at: now.at, strand: now.strand, mode, guard, channel: Some((window, target)) };
        let sides = [(&buffers.origin, Mode::Read), (&buffers.compare, Mode::Read), (&buffers.result, Mode::Write)];
        for (buffer, mode) in sides.into_iter().filter_map(|(buffer, mode)| Some((buffer.as_ref()?, mode))) {
            let blocks = buffer.blocks(buffer.address);
            self.has_unknown_layouts |= blocks.is_none();
            let ranges: Vec<_> = blocks.into_iter().flatten().map(|block| block.bytes).collect();
            self.access(rank, kind(mode, None), &ranges, &local, transfer.has_request);
        }
        let mut blocks = buffers.target.blocks(address);
        self.has_unknown_layouts |= blocks.is_none();
        // What is shorter than the target's buffer fills only the start of it.
        let mut left = buffers
            .origin
            .as_ref()
            .filter(|origin| origin.size() < buffers.target.size())
            .map_or(i64::MAX, Buffer::size);
        for block in blocks.iter_mut().flatten() {
            block.bytes.end = block.bytes.end.min(block.bytes.start.saturating_add(left));
            left -= block.bytes.end - block.bytes.start;
        }
        let phase = |block: &Block| block.bytes.start.rem_euclid(block.basic.size);
        for run in blocks.unwrap_or_default().chunk_by(|a, b| !is_atomic || phase(a) == phase(b)) {
            let mode = match transfer.movement {
                Movement::Put => Mode::Write,
                Movement::Get => Mode::Read,
                _ => Mode::Atomic { reduction: transfer.reduction, basic: run[0].basic.clone(), phase: phase(&run[0]) },
            };
            let ranges: Vec<_> = run.iter().map(|block| block.bytes.clone()).collect();
            self.access(target, kind(mode, lock.map(|lock| (window, lock))), &ranges, &remote, transfer.has_request);
        }
        if is_flag && buffers.origin.is_some() {
            let clock = self.order.release(now.strand);
            self.windows.get_mut(&window)?.flags.entry((target, address)).or_default().join(&clock);
        }
        transfer.has_request.then_some(Open::Request(local, fetched))
    }

    /// Completes the transfers to one target or to all that were issued before now. Gives the atomics that they fetch.
    pub fn complete_transfers(
        &mut self,
        now: Now,
        window: WindowId,
        target: Option<Rank>,
        at_target: bool,
    ) -> Vec<Bytes> {
        let (order, mut fetched) = (&self.order, Vec::new());
        let Some(member) = self.windows.get_mut(&window).and_then(|window| window.members.get_mut(&now.at.rank)) else {
            return fetched;
        };
        let clock = order.clock(now.strand);
        // Says whether any are left. Another thread's batch stays, since that thread may complete it too.
        let mut complete = |batches: &mut Vec<Batch>| {
            batches.retain_mut(|batch| {
                let is_own = order.share_thread(batch.strand, now.strand);
                if is_own || clock.follows(batch.first) {
                    let ends =
                        batch.requested.iter().chain([&batch.at_origin]).chain(at_target.then_some(&batch.at_target));
                    ends.for_each(|completion| completion.complete(clock, now.strand));
                    batch.requested.clear();
                    fetched.append(&mut batch.fetched);
                }
                !(is_own && at_target)
            });
            !batches.is_empty()
        };
        let batches = &mut member.state.batches;
        match target {
            Some(target) if batches.get_mut(&target).is_some_and(|batches| !complete(batches)) => {
                _ = batches.remove(&target)
            }
            Some(_) => {}
            None => batches.retain(|_, batches| complete(batches)),
        }
        fetched
    }

    pub fn fetched(&mut self, now: Now, fetched: &[Bytes]) {
        let flags = fetched
            .iter()
            .filter_map(|&(window, target, address)| self.windows.get(&window)?.flags.get(&(target, address)));
        flags.for_each(|clock| self.order.acquire(now.strand, clock));
    }
}
