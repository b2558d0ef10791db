//! The global definitions. Locations, regions and communicators keep the numbers of tracks, frames and communicators.

use std::collections::BTreeSet;

use hashbrown::{HashMap, HashSet};

use super::excerpt::Excerpt;
use super::records::Field::{self, Byte, Number, Numbers, Text};
use super::records::{Records, UNDEFINED};
use crate::model::{Class, Frame, Location, Run};
use crate::text::clipped;
use crate::trace::{CollectiveKind, NONE, Trace, Track};

/// The largest that OTF2 allows, since a group of all locations is one record.
pub const CHUNK_SIZE: usize = 1 << 24;
pub const OPENMP: u8 = 3;
const USER: u8 = 1;
const MPI: u8 = 4;
const MEASUREMENT: u8 = 6;
const FIRST_COMMUNICATOR_GROUP: u64 = 3;

pub struct Catalogue<'a> {
    trace: &'a Trace,
    /// By communicator and rank in the whole run, the rank in the communicator.
    ranks: HashMap<(u32, u32), u64>,
    /// Those of epochs, sorted. They follow the communicators' own.
    groups: Vec<&'a [u32]>,
}

struct Definitions {
    out: Records,
    strings: HashMap<String, u64>,
}

impl Definitions {
    fn text(&mut self, text: &str) -> Field<'static> {
        let next = self.strings.len() as u64;
        Number(*self.strings.entry_ref(text).or_insert_with(|| {
            self.out.define(10, &[Number(next), Text(&clipped(text, 1 << 16))]);
            next
        }))
    }

    /// `kind` is 4 for locations, 5 for indices into those, and 6 for each process by itself.
    fn group(&mut self, id: u64, kind: u8, paradigm: u8, members: &[u64]) {
        let name = self.text("");
        self.out.define(18, &[Number(id), name, Byte(0), Numbers(members), Byte(kind), Byte(paradigm), Number(0)]);
    }

    fn region(&mut self, id: u64, frame: Frame<'_>, (role, paradigm): (u8, u8)) {
        let [name, empty, file] = [frame.name, "", frame.file].map(|text| self.text(text));
        let line = Number(frame.line.unwrap_or(0).into());
        let fields = [Number(id), name, empty, Byte(0), file, line, line, name, Byte(role), Byte(paradigm), Number(0)];
        self.out.define(15, &fields);
    }
}

impl<'a> Catalogue<'a> {
    pub fn new(excerpt: &'a Excerpt<'a>) -> Self {
        let trace = excerpt.trace;
        let communicators = trace.communicators.iter().zip(0..).filter(|(communicator, _)| !communicator.is_team);
        let ranks = communicators.flat_map(|(communicator, id)| {
            communicator.members.iter().zip(0..).map(move |(member, own)| ((id, member.rank), own))
        });
        let groups: BTreeSet<_> =
            excerpt.synchronisations.iter().flatten().filter_map(|(_, group)| group.as_deref()).collect();
        Self { trace, ranks: ranks.collect(), groups: groups.into_iter().collect() }
    }

    pub fn group(&self, ranks: &[u32]) -> Field<'static> {
        Number(self.first_epoch_group() + self.groups.partition_point(|group| *group < ranks) as u64)
    }

    fn first_epoch_group(&self) -> u64 {
        FIRST_COMMUNICATOR_GROUP + self.trace.communicators.len() as u64
    }

    pub fn rank_in(&self, communicator: u32, rank: u32) -> Field<'static> {
        let is_alone = self.trace.communicators.get(communicator as usize).is_some_and(|own| own.members.is_empty());
        Number(self.ranks.get(&(communicator, rank)).copied().unwrap_or(if is_alone && rank != NONE {
            0
        } else {
            UNDEFINED
        }))
    }

    /// The region for a main thread's time outside any call.
    pub fn outside_calls(&self) -> u64 {
        self.trace.tree.frames().count() as u64
    }

    /// `events` has the number of each track's.
    pub fn write(&self, run: &Run, nanoseconds: u64, events: &[u64]) -> Records {
        let mut all = Definitions { out: Records::new(CHUNK_SIZE), strings: HashMap::new() };
        all.out.define(5, &[Number(1_000_000_000), Number(0), Number(nanoseconds), Number(UNDEFINED)]);
        self.locations(&mut all, run, events);
        self.regions(&mut all);
        self.communicators(&mut all, run.locations().ranks());
        for (counter, id) in self.trace.counters.iter().zip(0..) {
            let [name, about, unit] =
                [&counter.name, &counter.description, counter.unit.stated().unwrap_or("")].map(|text| all.text(text));
            // A double that has accumulated since the last reading, which is taken at entries and exits.
            all.out.define(19, &[Number(id), name, about, Byte(0), Byte(2 << 4), Byte(10), Byte(1), Number(0), unit]);
            all.out.define(20, &[Number(id), Byte(1), Number(id), Byte(1), Byte(2)]);
        }
        all.out
    }

    fn locations(&self, all: &mut Definitions, run: &Run, events: &[u64]) {
        let (locations, mut hosts) = (run.locations(), HashMap::new());
        let (machine, node) = (all.text("machine"), all.text("node"));
        all.out.define(12, &[Number(0), machine, machine, Number(UNDEFINED)]);
        for (&rank, process) in locations.ranks().iter().zip(0..) {
            let (host, next) = (locations.host(rank).unwrap_or(""), hosts.len() as u64 + 1);
            let host = *hosts.entry(host).or_insert_with(|| {
                let name = all.text(host);
                all.out.define(12, &[Number(next), name, node, Number(0)]);
                next
            });
            let name = all.text(&format!("MPI Rank {rank}"));
            all.out.define(13, &[Number(process), name, Byte(1), Number(host), Number(UNDEFINED)]);
            for track in self.trace.tracks_of_rank(rank) {
                let name = all.text(locations.name(track));
                all.out.define(14, &[Number(track as u64), name, Byte(1), Number(events[track]), Number(process)]);
            }
        }
    }

    fn regions(&self, all: &mut Definitions) {
        let (trace, mut barriers) = (self.trace, HashSet::new());
        for track in &trace.tracks {
            let meetings = track.collectives.iter().filter(|one| one.part.kind == CollectiveKind::ThreadBarrier);
            barriers.extend(meetings.map(|one| trace.tree.frame_id(track.node_of_call(one.started)).index() as u64));
        }
        let (work, no_work) = ((1, USER), (17, MEASUREMENT));
        for (frame, id) in trace.tree.frames().iter().zip(0..) {
            let role = match frame.class.unwrap_or_else(|| Class::guess(frame.name, frame.module)) {
                _ if barriers.contains(&id) => (15, OPENMP),
                Class::Computation => work,
                Class::OpenMp => (2, OPENMP),
                Class::Io if trace.conventions.io_is_useful => (27, USER),
                Class::Io | Class::Overhead => no_work,
                class => (mpi_role(class, frame.name), MPI),
            };
            all.region(id, frame, role);
        }
        let role = if trace.conventions.works_between_calls { work } else { no_work };
        all.region(self.outside_calls(), Frame::named("(outside any call)"), role);
    }

    fn communicators(&self, all: &mut Definitions, ranks: &[u32]) {
        let trace = self.trace;
        let main_threads: Vec<u64> = ranks.iter().map(|&rank| trace.tracks_of_rank(rank).start as u64).collect();
        all.group(0, 4, MPI, &main_threads);
        all.group(1, 4, OPENMP, &(0..trace.tracks.len() as u64).collect::<Vec<_>>());
        // OTF2 allows one such group, which all communicators of a single process share.
        all.group(2, 6, MPI, &[]);
        for (communicator, id) in trace.communicators.iter().zip(0..) {
            let index = |member: &Location| match communicator.is_team {
                true => trace.tracks.binary_search_by_key(member, |track| track.location),
                false => ranks.binary_search(&member.rank),
            };
            let members: Vec<u64> = communicator.members.iter().flat_map(index).map(|index| index as u64).collect();
            let paradigm = if communicator.is_team { OPENMP } else { MPI };
            all.group(FIRST_COMMUNICATOR_GROUP + id, 5, paradigm, &members);
            let group = if members.is_empty() { 2 } else { FIRST_COMMUNICATOR_GROUP + id };
            let name = all.text(&communicator.name);
            all.out.define(22, &[Number(id), name, Number(group), Number(UNDEFINED), Number(0)]);
        }
        for (group, id) in self.groups.iter().zip(self.first_epoch_group()..) {
            let members = group.iter().flat_map(|rank| ranks.binary_search(rank));
            all.group(id, 5, MPI, &members.map(|index| index as u64).collect::<Vec<_>>());
        }
        let uses_windows = |track: &Track| {
            let fences = track.collectives.iter().any(|one| one.part.kind == CollectiveKind::Fence);
            fences || !track.transfers.is_empty() || !track.window_calls.is_empty()
        };
        if trace.tracks.iter().any(uses_windows) {
            for (communicator, id) in trace.communicators.iter().zip(0..) {
                let name = all.text(&communicator.name);
                all.out.define(24, &[Number(id), name, Number(id), Number(0)]);
            }
        }
    }
}

fn mpi_role(class: Class, name: &str) -> u8 {
    match (CollectiveKind::of_function(name), class) {
        (Some(CollectiveKind::Barrier), _) => 15,
        (Some(CollectiveKind::OneToAll), _) => 23,
        (Some(CollectiveKind::AllToOne), _) => 24,
        (Some(CollectiveKind::AllToAll), _) => 25,
        (Some(_), _) => 26,
        (_, Class::MpiIo) => 27,
        (_, Class::MpiPointToPoint) => 28,
        (_, Class::MpiOneSided) => 29,
        _ => 1,
    }
}
