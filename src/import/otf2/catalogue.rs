//! The definitions, in the terms of a trace: ranks and threads, functions, communicators and counters.

use hashbrown::HashMap;

use super::definitions::{Definitions, Group, MPI, OPENMP, Region};
use super::records::UNDEFINED;
use crate::model::{Class, Frame, Location, Metric};
use crate::trace::{Communicator, Function, NONE, TraceBuilder};

pub struct Catalogue<'a> {
    pub definitions: &'a Definitions,
    pub threads: Vec<Thread<'a>>,
    pub functions: HashMap<u32, Function>,
    pub communicators: HashMap<u32, Peers>,
    pub windows: HashMap<u32, Peers>,
    /// For each member of a class of metrics, the counter that it feeds.
    pub counters: HashMap<u32, Vec<Option<Counter>>>,
    pub unread_metrics: Vec<&'a str>,
}

pub struct Thread<'a> {
    pub id: u64,
    pub name: &'a str,
    pub location: Location,
    /// Some writers state a wrong number.
    pub events: u64,
}

#[derive(Clone, Copy)]
pub struct Counter {
    pub index: usize,
    pub scale: f64,
    /// As opposed to the increase since the last reading.
    pub is_running_total: bool,
}

/// A communicator, and the ranks in the whole run that its own ranks stand for.
pub struct Peers {
    pub index: u32,
    pub ranks: Ranks,
}

pub enum Ranks {
    Own,
    Listed(Vec<u32>),
    /// Each side of an intercommunicator names the members of the other.
    Sides([Vec<u32>; 2]),
}

impl Peers {
    /// The table that events of this rank index.
    pub fn seen_from<'a>(&'a self, rank: &'a u32) -> &'a [u32] {
        match &self.ranks {
            Ranks::Own => std::slice::from_ref(rank),
            Ranks::Listed(ranks) => ranks,
            Ranks::Sides([first, second]) if first.contains(rank) => second,
            Ranks::Sides([first, _]) => first,
        }
    }
}

impl<'a> Catalogue<'a> {
    pub fn new(definitions: &'a Definitions, builder: &mut TraceBuilder) -> Self {
        if definitions.ticks_per_second == 0 {
            builder.about.warnings.push("it does not say how fast its clock ticks, so a tick is shown as 1 s".into());
        }
        let threads = threads(definitions, builder);
        let locations: HashMap<u64, Location> = threads.iter().map(|thread| (thread.id, thread.location)).collect();
        let functions = definitions.regions.iter().map(|(&id, region)| (id, function(definitions, region, builder)));
        let functions = functions.collect();
        let mut declare = |name: u32, id: u32| peers(definitions, definitions.text(name), id, &locations, builder);
        let communicators = definitions.communicators.iter();
        let communicators = communicators.filter_map(|(&id, &[name, ..])| Some((id, declare(name, id)?))).collect();
        let windows = definitions.windows.iter().filter_map(|(&id, &[name, of])| Some((id, declare(name, of)?)));
        let windows = windows.collect();
        let (counters, unread_metrics) = counters(definitions, builder);
        Self { definitions, threads, functions, communicators, windows, counters, unread_metrics }
    }
}

/// MPI's ranks keep their numbers, and other processes follow. A device belongs to the process that uses it.
fn threads<'a>(definitions: &'a Definitions, builder: &mut TraceBuilder) -> Vec<Thread<'a>> {
    let world = definitions.participants.get(&MPI).map_or(&[][..], Vec::as_slice);
    let rank_of_main: HashMap<u64, u32> = world.iter().copied().zip(0..).collect();
    let process_of = |id: &u64| {
        let own = definitions.locations.get(id)?.process;
        Some(definitions.processes.get(&own).map(|own| own.creator).filter(|&id| id != UNDEFINED).unwrap_or(own))
    };
    let mut ranks: HashMap<Option<u32>, u32> = HashMap::new();
    world.iter().zip(0..).for_each(|(id, rank)| _ = ranks.entry(process_of(id)).or_insert(rank));
    let mut ids: Vec<u64> = definitions.locations.keys().copied().collect();
    let order = |id: &u64| (!rank_of_main.contains_key(id), definitions.locations[id].kind, process_of(id));
    ids.sort_by_cached_key(order);

    let (mut next_rank, mut counts) = (world.len() as u32, HashMap::<u32, u32>::new());
    let mut number = |id: u64| {
        let fresh = || {
            next_rank += 1;
            next_rank - 1
        };
        let rank =
            rank_of_main.get(&id).copied().unwrap_or_else(|| *ranks.entry(process_of(&id)).or_insert_with(fresh));
        let (place, count) = (&definitions.locations[&id], counts.entry(rank).or_default());
        *count += 1;
        if let Some(process) = definitions.processes.get(&place.process) {
            builder.set_host(rank, host(definitions, process.machine));
        }
        let location = Location { rank, thread: *count - 1 };
        Thread { id, name: definitions.text(place.name), location, events: place.events }
    };
    ids.into_iter().map(&mut number).collect()
}

/// The enclosing part of the machine whose class is `node`, or else the innermost.
fn host(definitions: &Definitions, machine: u32) -> &str {
    let parts = std::iter::successors(definitions.machines.get(&machine), |part| definitions.machines.get(&part[2]));
    let mut parts = parts.take(definitions.machines.len()).peekable();
    let innermost = parts.peek().copied();
    parts.find(|part| definitions.text(part[1]) == "node").or(innermost).map_or("", |part| definitions.text(part[0]))
}

fn function(definitions: &Definitions, region: &Region, builder: &mut TraceBuilder) -> Function {
    const MEASUREMENT: u8 = 6;
    let name = Some(definitions.text(region.name)).filter(|name| !name.is_empty()).unwrap_or("(unnamed)");
    let is_barrier = region.paradigm == OPENMP && matches!(region.role, 15 | 16);
    let class = match (region.paradigm, region.role) {
        (MPI, _) => Some(Class::of_mpi_call(name)),
        // Wrappers, critical, atomic, barriers, flush, ordered and taskwait. Their bodies are regions of their own.
        (OPENMP, 2 | 12 | 14..=18 | 22) => Some(Class::OpenMp),
        (OPENMP, _) => Some(Class::Computation),
        (_, 27 | 38) => Some(Class::Io),
        (MEASUREMENT, _) if name == "TRACE BUFFER FLUSH" => Some(Class::Overhead),
        _ if name == "EZTrace finalize" => Some(Class::Overhead),
        _ => None,
    };
    let function =
        builder.function(Frame { class, ..Frame::named(name) }.at(definitions.text(region.file), region.line.into()));
    if is_barrier { function.as_thread_barrier() } else { function }
}

fn peers(
    definitions: &Definitions,
    name: &str,
    id: u32,
    locations: &HashMap<u64, Location>,
    builder: &mut TraceBuilder,
) -> Option<Peers> {
    let [_, first, second] = definitions.communicators.get(&id)?;
    let group = definitions.groups.get(first)?;
    let everyone = definitions.participants.get(&group.paradigm).map_or(&[][..], Vec::as_slice);
    let location = |id: Option<&u64>| id.and_then(|id| locations.get(id)).copied().unwrap_or(Location::of_rank(NONE));
    let members = |group: &Group| -> Vec<Location> {
        group.members.iter().map(|&member| location(everyone.get(member as usize))).collect()
    };
    let ranks = |group: &Group| match group.has_global_ranks {
        true => everyone.iter().map(|id| location(Some(id)).rank).collect(),
        false => members(group).iter().map(|member| member.rank).collect(),
    };
    let (ranks, members) = match definitions.groups.get(second) {
        _ if group.is_self => (Ranks::Own, Vec::new()),
        Some(other) => (Ranks::Sides([ranks(group), ranks(other)]), [members(group), members(other)].concat()),
        None => (Ranks::Listed(ranks(group)), members(group)),
    };
    let is_team = group.paradigm == OPENMP;
    Some(Peers { index: builder.communicator(Communicator { name: name.into(), members, is_team }), ranks })
}

/// Only what accumulates can be charged to calls. Also gives the names of the other metrics.
fn counters<'a>(
    definitions: &'a Definitions,
    builder: &mut TraceBuilder,
) -> (HashMap<u32, Vec<Option<Counter>>>, Vec<&'a str>) {
    const SINCE_START: u8 = 0;
    const SINCE_LAST: u8 = 2 << 4;
    let mut indices: HashMap<&str, usize> = HashMap::new();
    let mut counter = |id: &u64, is_synchronous: bool| {
        let member = definitions.metrics.get(&(*id as u32))?;
        if !is_synchronous || ![SINCE_START, SINCE_LAST].contains(&member.mode) {
            return None;
        }
        let [name, description, unit] = [member.name, member.description, member.unit].map(|id| definitions.text(id));
        let metric = || Metric { description: description.into(), ..Metric::new(name, unit) };
        let index = *indices.entry(name).or_insert_with(|| builder.counter(metric()));
        Some(Counter { index, scale: member.scale, is_running_total: member.mode == SINCE_START })
    };
    let classes = definitions.metric_classes.iter();
    let classes = classes.map(|(&id, (members, when))| (id, members.iter().map(|id| counter(id, *when)).collect()));
    let classes = classes.collect();
    let names = definitions.metrics.values().map(|member| definitions.text(member.name));
    (classes, names.filter(|name| !indices.contains_key(name)).collect())
}
