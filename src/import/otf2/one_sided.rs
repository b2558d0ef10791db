//! The records of MPI's one-sided calls, for the checks. They hold no addresses, datatypes or assertions.

use std::path::Path;

use hashbrown::{HashMap, HashSet};
use rayon::prelude::*;

use super::catalogue::{Catalogue, Ranks, Thread};
use super::definitions::MPI;
use super::local::{Kind, Local};
use super::records::{Fields, Parsed, UNDEFINED, read_records};
use crate::error::Result;
use crate::import::first_error;
use crate::import::recording::codes::{Flavour, Lock, Movement, Synchronisation};
use crate::import::recording::events::*;
use crate::import::recording::names::{CallPath, Place};
use crate::import::source::Source;
use crate::progress::Progress;
use crate::trace::{NONE, TraceBuilder};

struct Reader<'a> {
    catalogue: &'a Catalogue<'a>,
    /// Each window has a communicator of its own.
    windows: &'a HashMap<u32, CommId>,
    thread: u32,
    local: Local,
    process: &'a mut Process,
    /// Global regions.
    stack: Vec<u32>,
    paths: HashMap<Vec<u32>, PathId>,
    now: i64,
    /// Whether the innermost call has had its event. Some calls have two records.
    is_told: bool,
    freed: HashSet<CommId>,
}

pub fn execution(source: &Source, progress: &Progress) -> Result<Execution> {
    let (anchor, definitions, folder) = super::open(source, progress)?;
    let mut unused = TraceBuilder::new(super::FORMAT.about(source));
    let catalogue = Catalogue::new(&definitions, &mut unused);
    let comm = |ranks: &[u32]| Comm {
        sides: [ranks.iter().map(|&rank| (rank != NONE).then_some(rank)).collect(), Vec::new()],
    };
    let world: Vec<Rank> = (0..definitions.participants.get(&MPI).map_or(0, Vec::len) as Rank).collect();
    let (mut comms, mut windows) = (vec![comm(&world).into()], HashMap::new());
    for (id, [_, of]) in &definitions.windows {
        // Devices and other libraries have windows too, with other rules.
        let group = definitions.communicators.get(of).and_then(|[_, group, _]| definitions.groups.get(group));
        if let Some(Ranks::Listed(ranks)) = catalogue.windows.get(id).map(|peers| &peers.ranks)
            && group.is_some_and(|group| group.paradigm == MPI)
        {
            windows.insert(*id, comms.len() as CommId);
            comms.push(comm(ranks).into());
        }
    }

    let matters = |thread: &Thread<'_>| thread.events > 0 && !windows.is_empty();
    let read_rank = |&rank: &Rank| {
        let mut process = Process { is_whole: true, ..Process::default() };
        for Thread { id, location, .. } in
            catalogue.threads.iter().filter(|thread| thread.location.rank == rank && matters(thread))
        {
            let [events, local] = ["evt", "def"].map(|end| folder.join(format!("{id}.{end}")));
            let local =
                if Path::exists(&local) { Local::read(&local, anchor.definition_chunk)? } else { Local::default() };
            let (stack, paths, now, is_told, freed) = Default::default();
            let (catalogue, windows, process, thread) = (&catalogue, &windows, &mut process, location.thread);
            let mut reader = Reader { catalogue, windows, thread, local, process, stack, paths, now, is_told, freed };
            read_records(&events, anchor.event_chunk, progress, |kind, fields| reader.take(kind, fields))?;
        }
        process.events.sort_by_key(|event| event.time);
        Ok((rank, process))
    };
    let processes = first_error(world.par_iter().map(read_rank).collect())?.into_iter().collect();
    Ok(Execution { processes, comms, ..Execution::default() })
}

impl Reader<'_> {
    fn take(&mut self, kind: u8, fields: &mut Fields<'_>) -> Parsed<()> {
        match kind {
            5 => self.now = self.local.corrected(fields.full()?) as i64,
            12 => self.enter(self.local.global(Kind::Region, fields.id()?)),
            13 => _ = (fields.id()?, self.stack.pop()),
            16 | 17 | 20 | 21 | 24 | 28..=30 => _ = fields.number()?,
            66 => self.enter_context(fields.record()?.id()?),
            35..=48 => self.take_one_sided(kind, fields.record()?)?,
            _ => _ = fields.record()?,
        }
        Ok(())
    }

    fn name(&self) -> &str {
        let definitions = self.catalogue.definitions;
        self.stack
            .last()
            .and_then(|region| definitions.regions.get(region))
            .map_or("", |region| definitions.text(region.name))
    }

    fn enter(&mut self, region: u32) {
        self.stack.push(region);
        self.is_told = false;
        if self.name() == "MPI_Finalize" {
            self.tell(What::Finalize);
        }
    }

    /// With unwinding, each entry names its whole stack.
    fn enter_context(&mut self, id: u32) {
        let contexts = &self.catalogue.definitions.contexts;
        let chain = std::iter::successors(contexts.get(&self.local.global(Kind::Context, id)), |[_, parent]| {
            contexts.get(parent)
        });
        self.stack = chain.take(contexts.len()).map(|[region, _]| *region).collect();
        self.stack.reverse();
        self.stack.pop().into_iter().for_each(|region| self.enter(region));
    }

    /// Adds the innermost call, as one that does what `what` makes of an id.
    fn tell(&mut self, what: impl FnOnce(OperationId) -> What) {
        let (definitions, Process { events, paths, .. }) = (self.catalogue.definitions, &mut *self.process);
        let path = *self.paths.entry_ref(&self.stack[..]).or_insert_with(|| {
            let place = |region: &super::definitions::Region| Place {
                function: definitions.text(region.name).into(),
                file: Some(definitions.text(region.file)).filter(|file| !file.is_empty()).map(Into::into),
                line: Some(region.line).filter(|&line| line != 0 && line != UNDEFINED),
                ..Place::default()
            };
            let mut places: Vec<_> =
                self.stack.iter().filter_map(|region| definitions.regions.get(region)).map(place).collect();
            let call = places
                .pop_if(|place| place.function.starts_with("MPI_"))
                .map_or("one-sided call".into(), |place| place.function);
            paths.push(CallPath { places, call });
            paths.len() as PathId - 1
        });
        let id = events.len() as OperationId;
        let all = [What::Enter { path, outcome: Outcome::Returned }, what(id), What::Done(id)];
        events.extend(all.map(|what| Event { thread: self.thread, time: self.now, what }));
        self.is_told = true;
    }

    fn take_one_sided(&mut self, kind: u8, mut fields: Fields<'_>) -> Parsed<()> {
        use Synchronisation as Call;
        match kind {
            37 | 42 | 44 | 45 => return Ok(()),
            38 => _ = (fields.byte()?, fields.id()?),
            39 => _ = fields.id()?,
            _ => {}
        }
        let Some(&comm) = self.windows.get(&self.local.global(Kind::Window, fields.id()?)) else { return Ok(()) };
        let window = if self.freed.contains(&comm) { Handle::Freed((comm, 0)) } else { Handle::Live((comm, 0)) };
        let other = if kind >= 39 { Some(fields.id()?).filter(|&other| other != UNDEFINED) } else { None };
        let (mut target, mut lock, mut group) = (other.map(i64::from), None, None);
        let call = match (kind, self.name()) {
            (35, _) => {
                let (id, flavour) = (Some((comm, 0)), Flavour::Create);
                let window = Window { id, flavour, base: 0, size: 0, unit: 1, has_valid_info: true, is_mapped: true };
                self.tell(|id| What::Window(id, window.into()));
                return Ok(());
            }
            (46..=48, _) => {
                let movement = [Movement::Put, Movement::Get, Movement::Accumulate][usize::from(kind - 46)];
                let transfer =
                    Transfer { window, movement, reduction: None, target, has_request: false, buffers: None };
                self.tell(|id| What::Transfer(id, transfer.into()));
                return Ok(());
            }
            (36, _) => Call::Free,
            (_, name) if self.is_told && name.starts_with("MPI_") => return Ok(()),
            (38, "MPI_Win_fence") => Call::Fence,
            (39, "MPI_Win_post") => Call::Post,
            (39, "MPI_Win_start") => Call::Start,
            (39, "MPI_Win_complete") => Call::Complete,
            (39, "MPI_Win_wait" | "MPI_Win_test") => Call::Wait,
            // A lock that is granted later has a second record then.
            (40 | 41, "MPI_Win_lock") => Call::Lock,
            (40 | 41, "MPI_Win_lock_all") => Call::LockAll,
            (43, "MPI_Win_unlock") => Call::Unlock,
            (43, "MPI_Win_unlock_all") => Call::UnlockAll,
            _ => return Ok(()),
        };
        match call {
            Call::Lock => lock = Lock::from_code(fields.number().and_then(|_| fields.byte())? as i64 + 1),
            Call::Unlock => {}
            Call::Free => _ = self.freed.insert(comm),
            _ => target = None,
        }
        if kind == 39 {
            let members =
                other.and_then(|id| self.catalogue.definitions.groups.get(&self.local.global(Kind::Group, id)));
            group = Some(members.iter().flat_map(|group| &group.members).map(|&member| member as Rank).collect());
        }
        self.tell(|id| {
            What::Synchronise(id, Synchronise { window, kind: call, target, lock, assertion: 0, group }.into())
        });
        Ok(())
    }
}
