//! Makes a run of the events that a reader has, whatever their format.

mod communication;
mod grafting;
mod joining;
mod stack;

use std::sync::{Arc, OnceLock};

use hashbrown::HashMap;
use rayon::prelude::*;

pub(super) use grafting::forks;
pub use joining::joined;
pub use stack::{Stack, TrackBuilder};

use super::track::ENTERS;
use super::{Communicator, Conventions, Definitions, Gaps, Manner, Span, Time, Trace, Track, metrics};
use crate::error::{Error, Result};
use crate::model::{About, Class, Frame, FrameId, Location, Locations, Metric, NodeId, Run, TreeBuilder};
use crate::text::counted;

/// Something that tracks can enter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Function {
    frame: FrameId,
    role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    Plain,
    Mpi,
    /// All ranks meet in it, though few recorders say so.
    MpiSetup,
    ThreadBarrier,
}

impl Function {
    /// Makes each call of it a barrier of the thread's current team.
    pub fn as_thread_barrier(self) -> Self {
        Self { role: Role::ThreadBarrier, ..self }
    }

    pub fn is_mpi(self) -> bool {
        matches!(self.role, Role::Mpi | Role::MpiSetup)
    }
}

pub struct TraceBuilder {
    pub about: About,
    pub conventions: Conventions,
    /// When the trace begins and ends, if the file says. It grows to take in all events.
    pub span: Option<Span>,
    /// What time 0 is on a clock that other files share, in nanoseconds.
    pub origin: i128,
    tree: TreeBuilder,
    communicators: Vec<Communicator>,
    counters: Vec<Metric>,
    hosts: HashMap<u32, String>,
}

impl TraceBuilder {
    /// The communicator of all ranks that have calls. It needs no declaring.
    pub const EVERYONE: u32 = 0;

    pub fn new(about: About) -> Self {
        Self {
            about: About { states_ranks: true, is_whole: true, ..about },
            conventions: Conventions::default(),
            span: None,
            origin: 0,
            tree: TreeBuilder::default(),
            communicators: vec![Communicator { name: "all ranks".into(), ..Communicator::default() }],
            counters: Vec::new(),
            hosts: HashMap::new(),
        }
    }

    /// Equal frames give equal functions.
    pub fn function(&mut self, frame: Frame<'_>) -> Function {
        let role = match frame.class.unwrap_or_else(|| Class::guess(frame.name, frame.module)) {
            class if !class.is_mpi() => Role::Plain,
            _ if Manner::of(frame.name) == Manner::SetsUp => Role::MpiSetup,
            _ => Role::Mpi,
        };
        Function { frame: self.tree.frame(frame), role }
    }

    /// Declares a communicator, and gives its index.
    pub fn communicator(&mut self, communicator: Communicator) -> u32 {
        self.communicators.push(communicator);
        self.communicators.len() as u32 - 1
    }

    /// Declares a counter, and gives its index.
    pub fn counter(&mut self, metric: Metric) -> usize {
        self.counters.push(metric);
        self.counters.len() - 1
    }

    pub fn set_host(&mut self, rank: u32, host: &str) {
        self.hosts.entry(rank).or_insert_with(|| host.into());
    }

    /// Takes one track for each location, in any order. Their times may count from any common origin.
    pub fn finish(self, mut tracks: Vec<TrackBuilder>) -> Result<Run> {
        let Self { mut about, conventions, span, origin, mut tree, mut communicators, counters, hosts } = self;
        tracks.sort_by_key(|track| track.location);
        tracks.par_iter_mut().for_each(TrackBuilder::close);
        check(&tracks).map_err(|cause| Error::file(&about.path, cause))?;
        about.warnings.extend(oddities(&tracks));
        let busy = tracks.iter().filter(|track| !track.times.is_empty());
        communicators[0].members = busy.map(|track| Location::of_rank(track.location.rank)).collect();
        communicators[0].members.dedup();

        let provisional = grafting::into_one_tree(&mut tracks, &mut tree);
        let (tree, mut final_ids) = tree.finish();
        // Around a program's main function, only the recorder runs.
        let has_main = |program: &NodeId| {
            let callees: Vec<NodeId> = tree.children(*program).collect();
            matches!(callees[..], [main] if tree.class(main) == Class::Computation)
        };
        let wrapper = tree.program().filter(has_main);
        final_ids.iter_mut().filter(|id| Some(**id) == wrapper).for_each(|id| *id = NodeId::ROOT);
        let spans = tracks.iter().filter_map(|track| Some(Span::new(*track.times.first()?, *track.times.last()?)));
        let span = spans.chain(span).reduce(Span::hull).unwrap_or_default();
        let names = tracks.iter_mut().map(|track| std::mem::take(&mut track.name)).collect();
        let unfinished = tracks.iter().fold([0; 2], |[a, b], track| [a + track.unfinished[0], b + track.unfinished[1]]);
        let finish = |(mut track, provisional): (TrackBuilder, Option<Vec<u32>>)| {
            let renumber = |node: u32| provisional.as_ref().map_or(node, |ids| ids[node as usize]) as usize;
            for node in &mut track.events.nodes {
                let id = final_ids[renumber(*node & !ENTERS)].index() as u32;
                *node = if id == 0 { 0 } else { id | *node & ENTERS };
            }
            let TrackBuilder { location, times, flushes, events, .. } = track;
            let mut track = Track { location, times, flushes, events: Arc::new(events) };
            track.shift(-span.start);
            track
        };
        let tracks: Vec<Track> = tracks.into_par_iter().zip(provisional).map(finish).collect();

        let locations = Locations::new(tracks.iter().map(|track| track.location).collect()).with_names(names);
        let host = |&rank: &u32| (rank, hosts.get(&rank).map_or("", String::as_str));
        let hosts = locations.ranks().iter().map(host).collect();
        let (classes, gaps) = (tree.classes(), Gaps::find(&tracks, &tree, &communicators, unfinished));
        about.warnings.extend(gaps.warning());
        let manners = tree.frames().iter().map(|frame| Manner::of(frame.name)).collect();
        let (tree, matching) = (Arc::new(tree), OnceLock::new());
        let origin = origin + i128::from(span.start);
        let definitions =
            Definitions { origin, tree, classes, communicators, counters, conventions, gaps, manners, matching };
        let trace = Trace::new(tracks, Span::new(0, span.length()), Arc::new(definitions));
        metrics::first_run(about, locations.with_hosts(hosts), trace)
    }
}

impl Track {
    pub(super) fn shift(&mut self, by: Time) {
        if by != 0 {
            self.times.iter_mut().for_each(|time| *time += by);
            self.flushes.iter_mut().for_each(|flush| *flush = Span::new(flush.start + by, flush.end + by));
        }
    }
}

fn check(tracks: &[TrackBuilder]) -> Result<(), String> {
    let is_plausible = |time: &Time| time.unsigned_abs() < Span::ALWAYS.end as u64 / 4;
    for (position, track) in tracks.iter().enumerate() {
        let place = format!("thread {} of rank {}", track.location.thread, track.location.rank);
        let flushes = track.flushes.iter().flat_map(|flush| [&flush.start, &flush.end]);
        if position > 0 && tracks[position - 1].location == track.location {
            return Err(format!("{place} occurs twice"));
        } else if track.times.len() >= ENTERS as usize {
            return Err(format!("{place} has more than the 2 billion events that a thread may have"));
        } else if !track.times.first().into_iter().chain(track.times.last()).chain(flushes).all(is_plausible) {
            return Err(format!("{place} has an event years away from the start, so the trace is damaged"));
        }
    }
    Ok(())
}

fn oddities(tracks: &[TrackBuilder]) -> impl Iterator<Item = String> {
    let sum = |count: fn(&TrackBuilder) -> usize| tracks.iter().map(count).sum::<usize>();
    let remarks = [
        (sum(|track| track.oddities.unbegun), "exit", "left out, for lack of an entry"),
        (sum(|track| track.oddities.unended), "call", "ended with their caller or their thread, for lack of an exit"),
        (sum(|track| track.oddities.backward), "event", "moved up to the event before, since the clock ran backward"),
        (sum(|track| track.flushes.len()), "time", "the recorder stopped the program to write its buffer"),
    ];
    let remarks = remarks.into_iter().filter(|(count, ..)| *count > 0);
    remarks.map(|(count, noun, what)| format!("{what}: {}", counted(count, noun)))
}
