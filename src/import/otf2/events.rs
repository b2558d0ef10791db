//! One location's events.

use std::path::Path;
use std::sync::Mutex;

use hashbrown::HashMap;

use super::catalogue::{Catalogue, Peers, Ranks, Thread};
use super::local::{Kind, Local};
use super::records::{Fields, Parsed, UNDEFINED, read_records};
use crate::error::Result;
use crate::model::{Frame, FrameKind};
use crate::progress::Progress;
use crate::trace::{
    CollectiveKind, Envelope, Function, NONE, Participation, Span, Stack, Time, TraceBuilder, TrackBuilder,
    TransferKind,
};

pub struct Outcome {
    pub track: TrackBuilder,
    pub was_paused: bool,
}

impl Outcome {
    pub fn empty(thread: &Thread<'_>) -> Self {
        Self { track: TrackBuilder::new(thread.location, thread.name), was_paused: false }
    }
}

/// A communicator's index, the ranks that its own stand for, and whether it has two sides.
type Seen<'a> = (u32, &'a [u32], bool);

struct Reader<'a> {
    outcome: Outcome,
    rank: &'a u32,
    local: &'a Local,
    catalogue: &'a Catalogue<'a>,
    builder: &'a Mutex<TraceBuilder>,
    nanoseconds_per_tick: f64,
    now: Time,
    /// By the location's own ids, like the next.
    functions: HashMap<u32, Function>,
    communicators: HashMap<(bool, u32), Seen<'a>>,
    program: Option<Function>,
    readings: HashMap<usize, f64>,
    /// By team, creating thread and generation.
    task: Option<[u32; 3]>,
    suspended: HashMap<Option<[u32; 3]>, Stack>,
    /// What a matching probe found, by the id of the message or, later, of its request.
    probed: HashMap<(bool, u64), (u64, Envelope)>,
}

pub fn read(
    path: &Path,
    chunk_size: u64,
    thread: &Thread<'_>,
    local: &Local,
    catalogue: &Catalogue<'_>,
    builder: &Mutex<TraceBuilder>,
    progress: &Progress,
) -> Result<Outcome> {
    let mut reader = Reader {
        outcome: Outcome::empty(thread),
        rank: &thread.location.rank,
        local,
        catalogue,
        builder,
        nanoseconds_per_tick: 1e9 / catalogue.definitions.ticks_per_second.max(1) as f64,
        now: 0,
        functions: HashMap::new(),
        communicators: HashMap::new(),
        program: None,
        readings: HashMap::new(),
        task: None,
        suspended: HashMap::new(),
        probed: HashMap::new(),
    };
    reader.outcome.track.reserve(thread.events.min(path.metadata().map_or(0, |file| file.len() / 2)) as usize);
    read_records(path, chunk_size, progress, |kind, fields| reader.take(kind, fields))?;
    reader.outcome.track.last_until(reader.now);
    Ok(reader.outcome)
}

impl<'a> Reader<'a> {
    #[inline(always)]
    fn take(&mut self, kind: u8, fields: &mut Fields<'_>) -> Parsed<()> {
        let now = self.now;
        match kind {
            5 => self.now = self.time(fields.full()?),
            12 | 13 => {
                let (function, track) = (self.function(fields.id()?)?, &mut self.outcome.track);
                if kind == 12 { track.enter(now, function) } else { track.leave(now, function) }
            }
            // These have no length.
            16 => self.outcome.track.complete_send(now, fields.number()?),
            17 => self.outcome.track.post_receive(now, fields.number()?),
            21 => self.outcome.track.cancel(fields.number()?),
            20 | 24 | 28..=30 => _ = fields.number()?,
            14 | 15 | 18 | 19 | 22 | 23 | 85 | 86 => self.take_message(kind, fields.record()?)?,
            _ => self.take_other(kind, fields.record()?)?,
        }
        Ok(())
    }

    #[inline]
    fn take_message(&mut self, kind: u8, mut fields: Fields<'_>) -> Parsed<()> {
        match kind {
            22 => {}
            85 => self.outcome.track.start_collective(self.now, fields.number()?),
            23 | 86 => {
                let (operation, seen) =
                    (collective_kind(fields.byte()?), self.communicator(Kind::Communicator, fields.id()?));
                let part = participation(operation, seen, &mut fields)?;
                let request = if kind == 86 { Some(fields.number()?) } else { None };
                self.outcome.track.collective(self.now, part, request);
            }
            _ => {
                let envelope = self.envelope(&mut fields)?;
                let envelope = Envelope { bytes: size(fields.number()?), ..envelope };
                let request = if kind % 2 == 1 { Some(fields.number()?) } else { None };
                let track = &mut self.outcome.track;
                if kind < 18 {
                    track.send(self.now, envelope, request)
                } else {
                    track.receive(self.now, envelope, request)
                }
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn take_other(&mut self, kind: u8, mut fields: Fields<'_>) -> Parsed<()> {
        let now = self.now;
        match kind {
            10 => {
                let end = self.time(fields.full()?);
                self.outcome.track.flush(Span::new(now, end.max(now)));
            }
            11 => self.outcome.was_paused = true,
            31 => self.take_readings(fields)?,
            38 => {
                let (operation, _level) = (collective_kind(fields.byte()?), fields.id()?);
                let operation = if operation == CollectiveKind::Barrier { CollectiveKind::Fence } else { operation };
                let part = participation(operation, self.communicator(Kind::Window, fields.id()?), &mut fields)?;
                self.outcome.track.collective(now, part, None);
            }
            39 => {
                let [_level, window, group] = fields.ids()?;
                let (window, ..) = self.communicator(Kind::Window, window);
                let group = self.catalogue.definitions.groups.get(&self.local.global(Kind::Group, group));
                for peer in group.iter().flat_map(|group| &group.members).map(|&rank| rank as u32).chain([NONE]) {
                    self.outcome.track.window_call(now, window, peer, false);
                }
            }
            40 | 41 | 43 | 44 => {
                let ((window, ranks, _), peer) = (self.communicator(Kind::Window, fields.id()?), fields.id()?);
                let is_exclusive = kind < 43 && fields.number().and_then(|_lock| fields.byte())? == 0;
                self.outcome.track.window_call(now, window, rank_in(ranks, peer), is_exclusive);
            }
            46..=48 => {
                let ((window, ranks, _), peer) = (self.communicator(Kind::Window, fields.id()?), fields.id()?);
                let kind = [TransferKind::Put, TransferKind::Get, TransferKind::Atomic][usize::from(kind - 46)];
                if kind == TransferKind::Atomic {
                    fields.byte()?;
                }
                self.outcome.track.transfer(now, kind, rank_in(ranks, peer), window, size(fields.number()?));
            }
            53 => self.outcome.track.fork(now),
            55 => {
                let (team, ..) = self.communicator(Kind::Communicator, fields.id()?);
                self.outcome.track.begin_team(now, team);
            }
            56 => self.outcome.track.end_team(now),
            60 => self.switch_task(fields.ids()?),
            66..=68 => self.take_context(kind, fields.id()?)?,
            83 => {
                let path = self.catalogue.definitions.text(self.local.global(Kind::String, fields.id()?));
                let name = path.rsplit('/').next().filter(|name| !name.is_empty()).unwrap_or("(program)");
                let frame = Frame { kind: FrameKind::Program, ..Frame::named(name) };
                let program = self.builder.lock().expect("a reader panicked").function(frame);
                self.outcome.track.enter(now, *self.program.insert(program));
            }
            84 => self.program.take().into_iter().for_each(|program| self.outcome.track.leave(now, program)),
            89..=92 => self.take_probed(kind, fields)?,
            _ => {}
        }
        Ok(())
    }

    #[inline(always)]
    fn time(&self, tick: u64) -> Time {
        let ticks = self.local.corrected(tick).wrapping_sub(self.catalogue.definitions.first_tick) as i64;
        if self.nanoseconds_per_tick == 1.0 { ticks } else { (ticks as f64 * self.nanoseconds_per_tick + 0.5) as Time }
    }

    #[inline(always)]
    fn function(&mut self, id: u32) -> Parsed<Function> {
        if let Some(function) = self.functions.get(&id) {
            return Ok(*function);
        }
        let function = self.global_function(self.local.global(Kind::Region, id))?;
        Ok(*self.functions.entry(id).or_insert(function))
    }

    fn global_function(&self, id: u32) -> Parsed<Function> {
        self.catalogue.functions.get(&id).copied().ok_or("an event names a region that is not defined")
    }

    #[inline]
    fn communicator(&mut self, kind: Kind, id: u32) -> Seen<'a> {
        let is_window = matches!(kind, Kind::Window);
        *self.communicators.entry((is_window, id)).or_insert_with(|| {
            let known = if is_window { &self.catalogue.windows } else { &self.catalogue.communicators };
            let seen =
                |peers: &'a Peers| (peers.index, peers.seen_from(self.rank), matches!(peers.ranks, Ranks::Sides(_)));
            known.get(&self.local.global(kind, id)).map_or((NONE, &[], false), seen)
        })
    }

    #[inline]
    fn envelope(&mut self, fields: &mut Fields<'_>) -> Parsed<Envelope> {
        let (peer, (communicator, ranks, _)) = (fields.id()?, self.communicator(Kind::Communicator, fields.id()?));
        Ok(Envelope { peer: rank_in(ranks, peer), communicator, tag: fields.id()?, ..Envelope::default() })
    }

    /// They precede the entry or exit that they were read for.
    fn take_readings(&mut self, mut fields: Fields<'_>) -> Parsed<()> {
        let (class, count) = (self.local.global(Kind::Metric, fields.id()?), fields.byte()?);
        for counter in self.catalogue.counters.get(&class).into_iter().flatten().take(count.into()) {
            let value = match (fields.byte()?, fields.number()?) {
                (8, signed) => signed as i64 as f64,
                (10, bits) => f64::from_bits(bits),
                (_, unsigned) => unsigned as f64,
            };
            let Some(counter) = counter.filter(|_| value.is_finite()) else { continue };
            let before = if counter.is_running_total { self.readings.insert(counter.index, value) } else { Some(0.0) };
            self.outcome.track.count(counter.index, (value - before.unwrap_or(value)) * counter.scale);
        }
        Ok(())
    }

    /// Generation 0 is the thread's own task.
    fn switch_task(&mut self, task: [u32; 3]) {
        let task = Some(task).filter(|task| task[2] != 0);
        if task != self.task {
            let stack = self.outcome.track.switch_task(self.now, self.suspended.remove(&task));
            let before = std::mem::replace(&mut self.task, task);
            self.suspended.extend((before.is_none() || !stack.is_empty()).then_some((before, stack)));
        }
    }

    /// With unwinding, each entry, exit and sample names its whole stack.
    fn take_context(&mut self, kind: u8, id: u32) -> Parsed<()> {
        let (contexts, mut stack) = (&self.catalogue.definitions.contexts, Vec::new());
        let mut next = self.local.global(Kind::Context, id);
        while next != UNDEFINED {
            let context = contexts.get(&next).filter(|_| stack.len() < contexts.len());
            let &[region, parent] = context.ok_or("an event names a calling context that is not defined")?;
            stack.push(self.global_function(region)?);
            next = parent;
        }
        stack.extend(self.program);
        stack.reverse();
        let entered = stack.pop_if(|_| kind != 68).filter(|_| kind == 66);
        self.outcome.track.move_to(self.now, &stack);
        entered.into_iter().for_each(|function| self.outcome.track.enter(self.now, function));
        Ok(())
    }

    /// A matching probe takes its message at once, so it counts as posting the receive.
    fn take_probed(&mut self, kind: u8, mut fields: Fields<'_>) -> Parsed<()> {
        if kind == 89 {
            let (envelope, message) = (self.envelope(&mut fields)?, fields.number()?);
            if message != u64::MAX {
                // Requests count up from 0, or are addresses.
                self.outcome.track.post_receive(self.now, !message);
                self.probed.insert((false, message), (!message, envelope));
            }
        } else if let Some((request, envelope)) = self.probed.remove(&(kind == 92, fields.number()?)) {
            match (kind, fields.number()?) {
                (91, id) => _ = self.probed.insert((true, id), (request, envelope)),
                (_, bytes) => self.outcome.track.receive(self.now, Envelope { bytes, ..envelope }, Some(request)),
            }
        }
        Ok(())
    }
}

fn rank_in(ranks: &[u32], own: u32) -> u32 {
    ranks.get(own as usize).copied().unwrap_or(NONE)
}

fn size(bytes: u64) -> u64 {
    if bytes == u64::MAX { 0 } else { bytes }
}

#[inline]
fn participation(kind: CollectiveKind, seen: Seen<'_>, fields: &mut Fields<'_>) -> Parsed<Participation> {
    let ((communicator, ranks, has_sides), root) = (seen, fields.id()?);
    // Across an intercommunicator, the root's neighbours take no part.
    let is_rooted = matches!(kind, CollectiveKind::OneToAll | CollectiveKind::AllToOne);
    let kind = if has_sides && is_rooted { CollectiveKind::Other } else { kind };
    let (sent, received) = (size(fields.number()?), size(fields.number()?));
    Ok(Participation { kind, communicator, root: rank_in(ranks, root), sent, received })
}

fn collective_kind(operation: u8) -> CollectiveKind {
    match operation {
        0 => CollectiveKind::Barrier,
        1 | 4 | 5 => CollectiveKind::OneToAll,
        2 | 3 | 12 => CollectiveKind::AllToOne,
        6..=11 | 13 | 16 => CollectiveKind::AllToAll,
        14 | 15 => CollectiveKind::Scan,
        17..=22 => CollectiveKind::Setup,
        _ => CollectiveKind::Other,
    }
}
