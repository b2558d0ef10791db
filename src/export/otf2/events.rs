//! One location's event file.

use std::cmp::Reverse;

use super::definitions::{Catalogue, OPENMP};
use super::excerpt::{Excerpt, Item, Operation, Synchronisation};
use super::records::Field::{self, Byte, Full, Number};
use super::records::{Records, UNDEFINED};
use crate::model::NodeId;
use crate::trace::phases::{Change, OpenCalls};
use crate::trace::{Collective, CollectiveKind, Manner, MessageEnd, NONE, Span, Team, Track, TransferKind};

pub const CHUNK_SIZE: usize = 1 << 18;
const ENTER: u8 = 12;
const LEAVE: u8 = 13;
/// What a call on a window brings into step.
const PROCESSES_AND_MEMORY: Field<'static> = Number(3);
/// In the order of their numbers.
const OPERATIONS: &str = "barrier bcast gather gatherv scatter scatterv allgather allgatherv alltoall alltoallv \
                          alltoallw allreduce reduce reduce_scatter scan exscan reduce_scatter_block";

struct Writer<'a> {
    out: Records,
    excerpt: &'a Excerpt<'a>,
    catalogue: &'a Catalogue<'a>,
    track: &'a Track,
    synchronisations: &'a [Synchronisation],
    now: u64,
    open: OpenCalls,
    /// The step that is running.
    step: Option<u32>,
    /// The region that stands for time outside any call, while it is open.
    filler: Option<u64>,
    /// While a worker is in a team, the call that forked it. A reader puts that back above the worker's own calls.
    fork: Option<(usize, NodeId)>,
}

pub fn write(excerpt: &Excerpt<'_>, catalogue: &Catalogue<'_>, index: usize) -> Records {
    let (track, out) = (&excerpt.trace.tracks[index], Records::new(CHUNK_SIZE));
    let (open, synchronisations) = (OpenCalls::default(), &excerpt.synchronisations[index]);
    let mut writer =
        Writer { out, excerpt, catalogue, track, synchronisations, now: 0, open, step: None, filler: None, fork: None };
    let mut flushes = track.flushes.iter().filter(|flush| flush.within(excerpt.window).length() > 0).peekable();
    for (step, item) in excerpt.items(index) {
        while let Some(flush) = flushes.next_if(|flush| flush.start <= track.time(step)) {
            writer.flush(flush);
        }
        writer.now = excerpt.time(track.time(step));
        writer.take(step, item);
    }
    flushes.for_each(|flush| writer.flush(flush));
    writer.now = writer.step.map_or(0, |last| excerpt.time(track.end_of(last))).max(writer.now);
    writer.go_on(None);
    writer.out
}

impl Writer<'_> {
    fn event(&mut self, kind: u8, fields: &[Field<'_>]) {
        self.out.event(self.now, kind, fields);
    }

    fn flush(&mut self, flush: &Span) {
        self.now = self.now.max(self.excerpt.time(flush.start));
        self.event(10, &[Full(self.excerpt.time(flush.end))]);
    }

    fn take(&mut self, step: u32, item: Item) {
        let track = self.track;
        match item {
            Item::Step => self.go_on(Some(step)),
            Item::Start(operation) => self.operation(operation, false),
            Item::End(Reverse(entry), operation) => {
                // A record belongs to the innermost open call, and the calls inside its own may end at the same step.
                self.move_to(track.node(entry), false);
                self.operation(operation, true);
            }
            Item::TeamBegin(number) => self.begin_team(number, &track.teams[number]),
            Item::TeamEnd(number) => {
                self.fork.take_if(|(team, _)| *team == number);
                self.event(56, &[reference(track.teams[number].communicator)]);
                if track.teams[number].is_master {
                    self.event(54, &[Byte(OPENMP)]);
                }
            }
        }
    }

    fn operation(&mut self, operation: Operation, is_end: bool) {
        let track = self.track;
        let blocks = |end: &MessageEnd| end.started == end.completed;
        // Each kind of operation has requests of its own.
        let request = |number: usize, kind: u64| Number(3 * number as u64 + kind);
        match operation {
            Operation::Send(number) => match (&track.sends[number], is_end) {
                (send, false) if blocks(send) => self.message(14, send, None),
                (send, false) => self.message(15, send, Some(request(number, 0))),
                (send, true) if blocks(send) => {}
                (_, true) => self.event(16, &[request(number, 0)]),
            },
            Operation::Receive(number) => match (&track.receives[number], is_end) {
                (receive, false) if blocks(receive) => {}
                (_, false) => self.event(17, &[request(number, 1)]),
                (receive, true) if blocks(receive) => self.message(18, receive, None),
                (receive, true) => self.message(19, receive, Some(request(number, 1))),
            },
            Operation::Collective(number) => self.collective(&track.collectives[number], request(number, 2), is_end),
            _ if is_end => {}
            Operation::Transfer(number) => {
                let one = &track.transfers[number];
                let (window, target) = (reference(one.window), self.catalogue.rank_in(one.window, one.peer));
                let (bytes, id) = (Number(one.bytes), Number(number as u64));
                match one.kind {
                    TransferKind::Put => self.event(46, &[window, target, bytes, id]),
                    TransferKind::Get => self.event(47, &[window, target, bytes, id]),
                    TransferKind::Atomic => self.event(48, &[window, target, Byte(0), bytes, Number(0), id]),
                }
            }
            Operation::Synchronisation(number) => self.synchronise(&self.synchronisations[number]),
        }
    }

    /// To another step, or out of all calls.
    fn go_on(&mut self, step: Option<u32>) {
        let track = self.track;
        let (node, enters) = step.map_or((NodeId::ROOT, false), |step| (track.node(step), track.enters(step)));
        self.move_to(node, enters);
        self.step = step;
        let lasts = step.is_some_and(|step| track.span_of_step(step).within(self.excerpt.window).length() > 0);
        if node == NodeId::ROOT && lasts && track.location.thread == 0 {
            self.filler = Some(self.catalogue.outside_calls());
            self.event(ENTER, &[Number(self.catalogue.outside_calls())]);
        }
    }

    /// Ends the step that is running, and then leaves and enters calls.
    fn move_to(&mut self, node: NodeId, enters: bool) {
        let (tree, track, now) = (&self.excerpt.trace.tree, self.track, self.now);
        if let Some(ended) = self.step.take() {
            let whole = track.span_of_step(ended);
            let share = (whole.within(self.excerpt.window).length() as f64 / whole.length() as f64).min(1.0);
            for (counts, counter) in track.counts.iter().zip(0..).filter(|_| share > 0.0) {
                if let Ok(at) = counts.binary_search_by_key(&ended, |(step, _)| *step) {
                    self.event(31, &[Number(counter), Byte(1), Byte(10), Number((counts[at].1 * share).to_bits())]);
                }
            }
        }
        if let Some(filler) = self.filler.take() {
            self.event(LEAVE, &[Number(filler)]);
        }
        let base = self.fork.map_or(NodeId::ROOT, |(_, fork)| fork);
        self.open.move_to(tree, base, node, enters, |change| {
            let (Change::Enter(node) | Change::Leave(node)) = change;
            let kind = if matches!(change, Change::Enter(_)) { ENTER } else { LEAVE };
            self.out.event(now, kind, &[Number(tree.frame_id(node).index() as u64)]);
        });
    }

    fn synchronise(&mut self, (one, group): &Synchronisation) {
        let (window, target, lock) = (reference(one.window), self.catalogue.rank_in(one.window, one.peer), Number(0));
        match (group, self.excerpt.trace.manner(self.track.node_of_call(one.call))) {
            (Some(group), _) => self.event(39, &[PROCESSES_AND_MEMORY, window, self.catalogue.group(group)]),
            (_, Manner::Locks) => self.event(40, &[window, target, lock, Byte((!one.is_exclusive).into())]),
            (_, Manner::Unlocks) => self.event(43, &[window, target, lock]),
            _ => self.event(44, &[window, target, Byte(0)]),
        }
    }

    fn message(&mut self, kind: u8, MessageEnd { envelope, .. }: &MessageEnd, request: Option<Field<'_>>) {
        // OTF2 pairs messages by their order alone, so pairs that the file stated get a tag each.
        let tag = if envelope.serial == 0 { envelope.tag } else { envelope.serial };
        let peer = self.catalogue.rank_in(envelope.communicator, envelope.peer);
        let fields = [peer, reference(envelope.communicator), Number(tag.into()), Number(envelope.bytes)];
        self.event(kind, &fields.into_iter().chain(request).collect::<Vec<_>>());
    }

    fn collective(&mut self, one: &Collective, request: Field<'_>, is_end: bool) {
        let (part, blocks) = (one.part, one.started == one.completed);
        let name = self.excerpt.trace.tree.name(self.track.node_of_call(one.started));
        let (operation, communicator) = (Byte(operation(part.kind, name)), reference(part.communicator));
        let [root, sent, received] =
            [self.catalogue.rank_in(part.communicator, part.root), Number(part.sent), Number(part.received)];
        match (part.kind, blocks, is_end) {
            // Its region says all.
            (CollectiveKind::ThreadBarrier, ..) => {}
            (CollectiveKind::Fence, _, false) => self.event(37, &[]),
            (CollectiveKind::Fence, _, true) => {
                self.event(38, &[operation, PROCESSES_AND_MEMORY, communicator, root, sent, received])
            }
            (_, true, false) => self.event(22, &[]),
            (_, true, true) => self.event(23, &[operation, communicator, root, sent, received]),
            (_, false, false) => self.event(85, &[request]),
            (_, false, true) => self.event(86, &[operation, communicator, root, sent, received, request]),
        }
    }

    fn begin_team(&mut self, number: usize, team: &Team) {
        let (trace, track) = (self.excerpt.trace, self.track);
        if team.is_master {
            let threads = trace.communicators.get(team.communicator as usize).map_or(0, |team| team.members.len());
            self.event(53, &[Byte(OPENMP), Number(threads as u64)]);
        } else if track.node(team.begin) == NodeId::ROOT && self.fork.is_none() {
            let first = (team.begin..team.end).find(|&step| track.enters(step));
            self.fork = first.and_then(|step| trace.tree.parent(track.node(step))).map(|fork| (number, fork));
        }
        self.event(55, &[reference(team.communicator)]);
    }
}

fn reference(communicator: u32) -> Field<'static> {
    Number(if communicator == NONE { UNDEFINED } else { communicator.into() })
}

fn operation(kind: CollectiveKind, function: &str) -> u8 {
    let name = function.to_lowercase();
    let call = name.split_once("mpi_").map(|(_, call)| call.trim_start_matches('i').trim_end_matches('_'));
    let named = OPERATIONS.split(' ').position(|known| Some(known) == call);
    named.filter(|_| CollectiveKind::of_function(function) == Some(kind)).map_or(
        match kind {
            CollectiveKind::Barrier | CollectiveKind::Fence | CollectiveKind::ThreadBarrier => 0,
            CollectiveKind::OneToAll => 1,
            CollectiveKind::AllToAll => 11,
            CollectiveKind::AllToOne => 12,
            CollectiveKind::Scan => 14,
            CollectiveKind::Setup => 17,
            CollectiveKind::Other => u8::MAX,
        },
        |number| number as u8,
    )
}
