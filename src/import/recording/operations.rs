//! Follows one rank's operations from the call that begins each to the call that ends it.

use std::sync::Arc;

use hashbrown::HashMap;

use super::codes::{ANY, Flavour, Flow, Lock, Movement, NO_RANK, OWN_ROOT, Reduction, Synchronisation, Tag};
use super::decode::Thread;
use super::events::*;
use super::handles::{Handles, OwnComm, expand};
use super::moments::Moment;

#[derive(Clone)]
pub struct Begun {
    id: OperationId,
    /// For a receive: its communicator and the address of its buffer.
    receive: Option<(Arc<OwnComm>, i64)>,
    /// For a persistent request: what each start begins.
    template: Option<What>,
}

pub struct Operations<'a> {
    rank: Rank,
    handles: Handles<'a>,
    count: OperationId,
    /// MPI gives one and the same handle to all operations that are complete from the start.
    active: HashMap<i64, Vec<Begun>>,
    persistent: HashMap<i64, Vec<Begun>>,
}

fn finish(begun: Begun, status: Option<&[i64]>, found: &mut Vec<What>) {
    let Begun { id, receive, .. } = begun;
    found.push(match (receive, status) {
        (Some((comm, address)), Some(&[source, tag, bytes])) => match (comm.peer(source), u64::try_from(bytes)) {
            (Some(peer), Ok(bytes)) => {
                What::Received { id, message: Message { comm: comm.id, peer, tag: tag as i32, bytes, address } }
            }
            _ => What::Cancelled(id),
        },
        _ => What::Done(id),
    });
}

fn target(rank: i64) -> Option<i64> {
    Some(rank).filter(|&rank| rank != NO_RANK)
}

impl<'a> Operations<'a> {
    pub fn new(rank: Rank, handles: Handles<'a>) -> Self {
        Self { rank, handles, count: 0, active: HashMap::new(), persistent: HashMap::new() }
    }

    /// `None` if no message can come of it.
    fn wanted(&self, comm: i64, source: i64, tag: i64) -> Option<(Wanted, &Arc<OwnComm>)> {
        let comm = self.handles.comms.get(&comm)?;
        let source = if source == ANY { None } else { Some(comm.peer(source)?) };
        Some((Wanted { comm: comm.id, source, tag: (tag != ANY).then_some(tag as i32) }, comm))
    }

    /// Takes a record from inside a call. `end` is the moment after it. `None` if the record makes no sense.
    pub fn record(
        &mut self,
        tag: Tag,
        words: &[i64],
        end: &Moment,
        thread: &mut Thread,
        found: &mut Vec<What>,
    ) -> Option<()> {
        let (id, request) = (self.count, end.find(Tag::Request));
        let (is_blocking, mut receive) = (request.is_none(), None);
        let begins = match (tag, words) {
            (Tag::Send, &[comm, peer, tag, bytes @ 0..=i64::MAX, address, is_synchronous]) => {
                self.handles.comms.get(&comm).and_then(|comm| {
                    let (peer, tag, bytes) = (comm.peer(peer)?, tag as i32, bytes as u64);
                    let message = Message { comm: comm.id, peer, tag, bytes, address };
                    Some(What::Send { id, message, is_synchronous: is_synchronous != 0, is_blocking })
                })
            }
            (Tag::Receive, &[comm, source, tag, address]) => self.wanted(comm, source, tag).map(|(wanted, comm)| {
                receive = Some((comm.clone(), address));
                What::Receive { id, wanted, is_blocking }
            }),
            (
                Tag::Collective,
                &[comm, flow, root, sent @ 0..=i64::MAX, received @ 0..=i64::MAX, ref addresses @ ..],
            ) => {
                let addresses = addresses.try_into().unwrap_or_default();
                let (flow, sent, received) = (Flow::from_code(flow)?, sent as u64, received as u64);
                self.handles.comms.get(&comm).map(|comm| {
                    thread.parent = Some(comm.id);
                    let root = if root == OWN_ROOT { Some(self.rank) } else { comm.peer(root) };
                    What::Collective {
                        id,
                        collective: Collective { comm: comm.id, flow, root, sent, received, addresses },
                        is_blocking,
                    }
                })
            }
            (Tag::Finalize, []) => Some(What::Finalize(id)),
            (Tag::Window | Tag::Transfer | Tag::Synchronise, _) => Some(self.one_sided(tag, words, end)?),
            _ => return self.other(tag, words, thread, found),
        };
        if let Some(what) = begins {
            self.count += 1;
            let (now, template) = if matches!(request, Some([_, 1])) { (None, Some(what)) } else { (Some(what), None) };
            found.extend(now);
            thread.begun.push(Begun { id, receive, template });
        }
        Some(())
    }

    fn one_sided(&mut self, tag: Tag, words: &[i64], end: &Moment) -> Option<What> {
        Some(match (tag, words) {
            (Tag::Window, &[comm, flavour, mut base, size, unit, info, mapped]) => {
                let (id, flavour) = (self.handles.next_window(comm), Flavour::from_code(flavour)?);
                if let (Some(id), Some(&[handle, given])) = (id, end.find(Tag::NewWindow)) {
                    self.handles.windows.insert(handle, Handle::Live(id));
                    base = given;
                }
                let window =
                    Window { id, flavour, base, size, unit, has_valid_info: info != 0, is_mapped: mapped != 0 };
                What::Window(self.count, window.into())
            }
            (Tag::Transfer, &[window, movement, reduction, peer, has_request, ref buffers @ ..]) => {
                let (movement, reduction) = (Movement::from_code(movement)?, Reduction::from_code(reduction));
                let [at_target, origin, result, compare] = *buffers.as_chunks().0 else { return None };
                let buffer = |words, exists: bool| exists.then(|| self.handles.buffer(words));
                let only_reads = movement == Movement::Get
                    || (movement, reduction) == (Movement::GetAccumulate, Some(Reduction::NoOp));
                let buffers = Some(Buffers {
                    target: self.handles.buffer(at_target),
                    origin: buffer(origin, !only_reads),
                    result: buffer(result, !matches!(movement, Movement::Put | Movement::Accumulate)),
                    compare: buffer(compare, movement == Movement::CompareAndSwap),
                });
                let (window, target, has_request) = (self.handles.window(window), target(peer), has_request != 0);
                What::Transfer(
                    self.count,
                    Transfer { window, movement, reduction, target, has_request, buffers }.into(),
                )
            }
            (Tag::Synchronise, &[handle, kind, peer, lock, assertion, has_group, ref runs @ ..]) => {
                let (window, kind) = (self.handles.window(handle), Synchronisation::from_code(kind)?);
                if let (Handle::Live(id), Synchronisation::Free, Some([0])) = (window, kind, end.find(Tag::Leave)) {
                    self.handles.windows.insert(handle, Handle::Freed(id));
                }
                let members = expand(runs, self.handles.world_size)?;
                let group = (has_group != 0).then(|| members.into_iter().flatten().collect());
                let (target, lock) = (target(peer), Lock::from_code(lock));
                What::Synchronise(self.count, Synchronise { window, kind, target, lock, assertion, group }.into())
            }
            _ => return None,
        })
    }

    /// The records that begin no operation of their own.
    fn other(&mut self, tag: Tag, words: &[i64], thread: &mut Thread, found: &mut Vec<What>) -> Option<()> {
        match (tag, words) {
            (Tag::Status | Tag::NewWindow, _) => {}
            (Tag::Probe, &[comm, source, tag, _]) => {
                found.extend(self.wanted(comm, source, tag).map(|(wanted, _)| What::Probe(wanted)))
            }
            (Tag::Request, &[handle, 0]) => self.active.entry(handle).or_default().append(&mut thread.begun),
            (Tag::Request, &[handle, _]) => drop(self.persistent.insert(handle, std::mem::take(&mut thread.begun))),
            (Tag::Start, handles) => handles.iter().for_each(|&handle| self.start(handle, found)),
            (Tag::Awaits, &[any, ref handles @ ..]) => {
                let mut handles = handles.to_vec();
                handles.sort_unstable();
                handles.dedup();
                let ids = handles.iter().filter_map(|handle| self.active.get(handle)).flatten().map(|begun| begun.id);
                found.push(What::Awaits { any: any != 0, ids: ids.collect() });
            }
            (Tag::Completed, [handle, status @ ..]) => {
                self.active.remove(handle).into_iter().flatten().for_each(|begun| finish(begun, Some(status), found));
            }
            (Tag::FreeRequest, handles) => {
                for handle in handles {
                    self.persistent.remove(handle);
                    found.extend(self.active.remove(handle).iter().flatten().map(|begun| What::Abandoned(begun.id)));
                }
            }
            (Tag::File, &[is_write, bytes @ 0..=i64::MAX]) => {
                found.push(What::File { is_write: is_write != 0, bytes: bytes as u64 })
            }
            (Tag::Attach, &[window, base, size, mapped]) => {
                let (window, bytes) = (self.handles.window(window), base..base.saturating_add(size));
                found.push(What::Attach { window, bytes, is_mapped: mapped != 0 });
            }
            (Tag::Detach, &[window, base]) => found.push(What::Detach { window: self.handles.window(window), base }),
            (Tag::FreeMemory, &[base]) => found.push(What::FreeMemory(base)),
            (Tag::Forget, handles) => {
                found.extend(handles.iter().filter_map(|&handle| match self.handles.window(handle) {
                    Handle::Live(id) => Some(What::Forget(id)),
                    _ => None,
                }))
            }
            _ => self.handles.define(tag, words, thread.parent)?,
        }
        Some(())
    }

    fn start(&mut self, handle: i64, found: &mut Vec<What>) {
        for mut begun in self.persistent.get(&handle).into_iter().flatten().cloned() {
            let mut what = begun.template.take();
            if let Some(What::Send { id, .. } | What::Receive { id, .. } | What::Collective { id, .. }) = &mut what {
                (*id, begun.id) = (self.count, self.count);
                self.count += 1;
                found.extend(what);
                self.active.entry(handle).or_default().push(begun);
            }
        }
    }

    /// What the call has begun and handed to no request ends with it.
    pub fn end_call(&mut self, end: &Moment, thread: &mut Thread, found: &mut Vec<What>) {
        thread.begun.drain(..).for_each(|begun| finish(begun, end.find(Tag::Status), found));
    }
}
