//! Makes one thread's stack of its calls and states.
//!
//! An MPI call lies under the callers that its record lists. Outside MPI, the state is a frame of its own, unless the
//! thread is running in a known function.

use std::sync::Mutex;

use hashbrown::HashMap;

use super::frames::{IMPLICIT_BARRIER, Known, RUNNING, THREAD_STATE};
use super::names::Names;
use super::records::{Item, Message, Who, kind};
use crate::model::Location;
use crate::trace::{CollectiveKind, Envelope, Function, NONE, Participation, Span, Time, TraceBuilder, TrackBuilder};

pub struct Context<'a> {
    pub names: &'a Names,
    pub ranks: &'a HashMap<(u32, u32), u32>,
    /// By application and id.
    pub communicators: HashMap<(u32, u64), u32>,
    pub counters: HashMap<u32, usize>,
    pub builder: &'a Mutex<TraceBuilder>,
}

struct Open {
    kind: u32,
    value: u64,
    known: Known,
    /// Of the stack without it and its callers.
    depth: usize,
}

struct Thread<'a> {
    context: &'a Context<'a>,
    who: Who,
    has_threads: bool,
    team: u32,
    track: TrackBuilder,
    known: HashMap<(u32, u64), Known>,
    open: Vec<Open>,
    stack: Vec<Function>,
    /// With the line that began it.
    state: Option<(u64, u32)>,
    /// The frame that stands for the state.
    leaf: Option<Function>,
    flushing_since: Option<Time>,
}

/// Whether each of a task's threads takes part in each parallel region, so that their regions pair up by order.
pub fn is_team(threads: &[(Who, Vec<Item>)]) -> bool {
    let marks = |items: &[Item], kinds: &[u32]| -> Vec<(u32, bool)> {
        items.iter().filter(|item| kinds.contains(&item.kind)).map(|item| (item.kind, item.value != 0)).collect()
    };
    let region = [(kind::PARALLEL, true), (kind::OUTLINED, true), (kind::OUTLINED, false), (kind::PARALLEL, false)];
    let [(Who { thread: 1, .. }, master), workers @ ..] = threads else { return false };
    let of_master = marks(master, &[kind::PARALLEL, kind::OUTLINED]);
    let expected = region[1..3].repeat(of_master.len() / 4);
    let follows = |(_, items): &(Who, Vec<Item>)| marks(items, &[kind::PARALLEL, kind::OUTLINED]) == expected;
    !workers.is_empty()
        && !expected.is_empty()
        && of_master.chunks(4).all(|one| one == region)
        && workers.iter().all(follows)
}

pub fn build(
    context: &Context<'_>,
    who: Who,
    location: Location,
    has_threads: bool,
    team: u32,
    items: &[Item],
    messages: &HashMap<u32, Message>,
) -> TrackBuilder {
    let has_states = items.iter().any(|item| item.kind == kind::STATE);
    let mut thread = Thread {
        context,
        who,
        has_threads,
        team,
        track: TrackBuilder::new(location, ""),
        known: HashMap::new(),
        open: Vec::new(),
        stack: Vec::new(),
        state: (!has_states).then_some((RUNNING, 0)),
        leaf: None,
        flushing_since: None,
    };
    let mut moments = items.chunk_by(|a, b| a.time == b.time).peekable();
    while let Some(moment) = moments.next() {
        let time = moment[0].time;
        // What ends at this time belongs to the call that ends, and what starts to the call that starts.
        let was_in_mpi = thread.is_in_mpi();
        let was_posting = thread.open.last().is_some_and(|open| open.known.is_immediate);
        let is_early = |item: &Item| match item.kind {
            kind::RECEIVE => was_in_mpi,
            kind::POST => was_posting,
            other => kind::is_counter(other),
        };
        moment.iter().filter(|item| is_early(item)).for_each(|item| thread.take_record(item, messages));
        moment.iter().for_each(|item| thread.take_change(item, moment));
        if moments.peek().is_none() {
            (thread.state, thread.flushing_since) = (None, None);
        }
        thread.settle(time);
        moment.iter().filter(|item| !is_early(item)).for_each(|item| thread.take_record(item, messages));
    }
    items.last().into_iter().for_each(|last| thread.track.move_to(last.time, &[]));
    thread.track
}

impl Thread<'_> {
    fn is_in_mpi(&self) -> bool {
        self.open.last().is_some_and(|open| open.known.function.is_mpi())
    }

    fn take_record(&mut self, item: &Item, messages: &HashMap<u32, Message>) {
        if let Some(&counter) = self.context.counters.get(&item.kind) {
            return self.track.count(counter, item.value as f64);
        }
        let (kind::SEND..=kind::RECEIVE, number) = (item.kind, item.value) else { return };
        let Message { sender, receiver, bytes, tag } = messages[&item.line];
        let peer = if item.kind == kind::SEND { receiver } else { sender };
        let peer = self.context.ranks.get(&peer.task()).copied().unwrap_or(NONE);
        let envelope = Envelope { peer, communicator: TraceBuilder::EVERYONE, tag, serial: item.line, bytes };
        let is_immediate = self.open.last().is_some_and(|open| open.known.is_immediate);
        match item.kind {
            kind::SEND => self.track.send(item.time, envelope, is_immediate.then_some(u64::MAX)),
            kind::POST => self.track.post_receive(item.time, number),
            _ => self.track.receive(item.time, envelope, Some(number)),
        }
    }

    fn take_change(&mut self, item: &Item, moment: &[Item]) {
        match (item.kind, item.value) {
            (kind::STATE, state) => self.state = Some((state, item.line)),
            (kind::STATE_END, _) => _ = self.state.take_if(|(_, line)| *line == item.line),
            (kind::FLUSH, 0) => {
                self.flushing_since.take().into_iter().for_each(|start| self.track.flush(Span::new(start, item.time)))
            }
            (kind::FLUSH, _) => self.flushing_since = Some(item.time),
            (kind, _) if !kind::is_call(kind) => {}
            (_, 0) => self.leave(item),
            // Old versions end a collective that is made of messages by naming it again.
            (kind::COLLECTIVE, value)
                if self.open.last().is_some_and(|it| (it.kind, it.value) == (item.kind, value)) =>
            {
                self.leave(item);
            }
            _ => self.enter(item, moment),
        }
    }

    fn enter(&mut self, item: &Item, moment: &[Item]) {
        let (time, known, depth) = (item.time, self.known(item.kind, item.value), self.stack.len());
        // A message's record may split the call's own in two.
        let next = moment.iter().find(|other| other.line > item.line && kind::is_call(other.kind) && other.value != 0);
        let lines = item.line..next.map_or(u32::MAX, |next| next.line);
        let details = || moment.iter().filter(|other| lines.contains(&other.line));
        if known.function.is_mpi() && !self.is_in_mpi() {
            let is_caller = |other: &&Item| (kind::FIRST_CALLER..=kind::LAST_CALLER).contains(&other.kind);
            // 1 and 2 stand for addresses with no name.
            let mut callers: Vec<&Item> = details().filter(|it| it.value > 2).filter(is_caller).collect();
            callers.sort_by_key(|caller| std::cmp::Reverse(caller.kind));
            callers.dedup_by_key(|caller| caller.kind);
            let callers: Vec<Function> = callers.iter().map(|it| self.known(it.kind, it.value).function).collect();
            let below = callers.iter().rposition(|caller| self.stack.last() == Some(caller)).map_or(0, |at| at + 1);
            self.stack.extend(&callers[below..]);
        }
        self.track.move_to(time, &self.stack);
        let begins_team =
            self.team != NONE && item.kind == if self.who.thread == 1 { kind::PARALLEL } else { kind::OUTLINED };
        if begins_team {
            if self.who.thread == 1 {
                self.track.fork(time);
            }
            self.track.begin_team(time, self.team);
            if self.who.thread > 1 {
                self.push(time, kind::PARALLEL, 1, depth);
            }
        }
        self.push(time, item.kind, item.value, if begins_team { self.stack.len() } else { depth });
        let Some(collective) = known.collective else { return };
        let detail = |kind: u32| details().find(|other| other.kind == kind).map(|other| other.value);
        let (sent, received) = (detail(kind::SENT).unwrap_or(0), detail(kind::RECEIVED).unwrap_or(0));
        let is_root = detail(kind::IS_ROOT).is_some_and(|flag| flag != 0)
            || matches!(
                (collective, sent, received),
                (CollectiveKind::OneToAll, 1.., 0) | (CollectiveKind::AllToOne, 0, 1..)
            );
        let communicator = match detail(kind::COMMUNICATOR).filter(|_| !self.context.communicators.is_empty()) {
            Some(id) => self.context.communicators.get(&(self.who.application, id)).copied().unwrap_or(NONE),
            None => TraceBuilder::EVERYONE,
        };
        let root = if is_root { self.track.location.rank } else { NONE };
        self.track.collective(time, Participation { kind: collective, communicator, root, sent, received }, None);
    }

    fn push(&mut self, time: Time, kind: u32, value: u64, depth: usize) {
        let known = self.known(kind, value);
        self.track.enter(time, known.function);
        self.stack.push(known.function);
        self.open.push(Open { kind, value, known, depth });
        self.leaf = None;
    }

    /// A cut trace begins with exits that have no entry.
    fn leave(&mut self, item: &Item) {
        let Some(place) = self.open.iter().rposition(|open| open.kind == item.kind) else { return };
        self.stack.truncate(self.open[place].depth);
        self.open.truncate(place);
        match item.kind {
            _ if self.team == NONE => {}
            kind::OUTLINED => {
                self.track.move_to(item.time, &self.stack);
                self.push(item.time, IMPLICIT_BARRIER, 0, self.stack.len());
                // Only the master's wait is recorded.
                if self.who.thread > 1 {
                    self.leave(&Item { kind: kind::PARALLEL, ..*item });
                }
            }
            kind::PARALLEL => {
                self.track.move_to(item.time, &self.stack);
                self.track.end_team(item.time);
            }
            _ => {}
        }
    }

    /// Brings the track's stack up to date, once all that happens at one time is known.
    fn settle(&mut self, time: Time) {
        let is_waiting = self.open.last().is_some_and(|open| matches!(open.kind, kind::BARRIER | IMPLICIT_BARRIER));
        let is_in_function = self.open.last().is_some_and(|open| open.kind != kind::PARALLEL);
        let leaf = match self.state.map(|(state, _)| state) {
            _ if self.is_in_mpi() || is_waiting => None,
            _ if self.flushing_since.is_some() => Some((kind::FLUSH, 1)),
            Some(RUNNING) if is_in_function => None,
            // Idle, or not yet created.
            None | Some(0 | 2) if self.stack.is_empty() => None,
            state => Some((if self.has_threads { THREAD_STATE } else { kind::STATE }, state.unwrap_or(0))),
        };
        let leaf = leaf.map(|(kind, value)| self.known(kind, value).function);
        let is_same = leaf == std::mem::replace(&mut self.leaf, leaf);
        self.stack.extend(leaf.filter(|_| is_same));
        self.track.move_to(time, &self.stack);
        match leaf {
            Some(_) if is_same => _ = self.stack.pop(),
            Some(leaf) => self.track.enter(time, leaf),
            None => {}
        }
    }

    fn known(&mut self, kind: u32, value: u64) -> Known {
        let Context { names, builder, .. } = self.context;
        let declare = || Known::new(names, kind, value, &mut builder.lock().expect("a reader panicked"));
        *self.known.entry((kind, value)).or_insert_with(declare)
    }
}
