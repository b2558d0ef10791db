//! Traces, and their analyses: matching, wait states and their causes, indices, replay and phases.
//!
//! A reader feeds a [`TraceBuilder`], which gives an ordinary run. [`Run::trace`](crate::model::Run::trace) leads to
//! its time axis.

mod analyses;
mod building;
mod clocks;
mod code;
mod critical_path;
mod delays;
mod dependencies;
mod efficiency;
mod gaps;
mod lazy;
mod loads;
mod manner;
mod matching;
mod metrics;
mod network;
pub mod phases;
mod polling;
mod replay;
mod scalability;
mod ties;
mod time;
mod track;
mod waits;

use std::sync::{Arc, OnceLock};

pub use building::{Function, Stack, TraceBuilder, TrackBuilder, joined};
pub use clocks::Alignment;
pub use code::Code;
pub use critical_path::Segment;
pub use delays::Delays;
pub use dependencies::Site;
pub use efficiency::{Efficiencies, Factor, Hybrid};
pub use gaps::Gaps;
pub use loads::{Load, Loads};
pub use manner::Manner;
pub use matching::{Matching, Record};
pub use metrics::{Table, Traffic};
pub use network::Network;
pub use replay::{Doubt, WhatIf};
pub use scalability::Scalability;
pub use time::{Span, Time, nanoseconds, seconds};
pub use track::{
    Call, Collective, CollectiveKind, Envelope, Events, MessageEnd, NONE, Participation, Team, Track, Transfer,
    TransferKind, WindowCall,
};
pub use waits::{Pattern, Wait};

use crate::model::{Class, Location, Metric, NodeId, Tree};
use delays::History;
use dependencies::Dependencies;
use lazy::apart;

pub struct Trace {
    /// One for each location of the run, in the same order: by rank, then by thread.
    pub tracks: Vec<Track>,
    /// From 0 to the last event.
    pub span: Span,
    pub definitions: Arc<Definitions>,
    pub alignment: Alignment,
    /// Set in a prediction.
    pub measured: Option<Arc<Trace>>,
    found: Found,
}

/// Each analysis is made on first use.
#[derive(Default)]
struct Found {
    dependencies: OnceLock<Dependencies>,
    waits: OnceLock<Vec<Vec<Wait>>>,
    history: OnceLock<History>,
    network: OnceLock<Network>,
    critical_path: OnceLock<Vec<Segment>>,
}

/// What stays the same when times change.
pub struct Definitions {
    /// The run's own tree.
    pub tree: Arc<Tree>,
    /// By node.
    pub classes: Vec<Class>,
    pub communicators: Vec<Communicator>,
    pub counters: Vec<Metric>,
    pub conventions: Conventions,
    pub gaps: Gaps,
    /// When it begins, in nanoseconds on a clock that other files may share.
    origin: i128,
    /// By frame.
    manners: Vec<Manner>,
    matching: OnceLock<Matching>,
}

/// Processes that communicate, or a team of threads.
#[derive(Clone, Debug, Default)]
pub struct Communicator {
    pub name: String,
    /// In the order of their ranks within it.
    pub members: Vec<Location>,
    pub is_team: bool,
}

/// How a format's users read its traces.
#[derive(Clone, Debug)]
pub struct Conventions {
    /// The name and unit of time as a metric.
    pub time: Metric,
    /// Whether a rank's first thread computes when it is between outermost calls. Other threads are idle then.
    pub works_between_calls: bool,
    pub io_is_useful: bool,
    /// Whether it was cut from a longer trace with one clock, perhaps in the middle of a collective operation.
    pub is_cut: bool,
}

impl Default for Conventions {
    fn default() -> Self {
        Self { time: Metric::new("time", "s"), works_between_calls: true, io_is_useful: true, is_cut: false }
    }
}

impl std::ops::Deref for Trace {
    type Target = Definitions;

    fn deref(&self) -> &Definitions {
        &self.definitions
    }
}

impl Communicator {
    /// Any thread of a rank may speak for it, except in a team.
    pub fn member(&self, location: Location) -> Location {
        if self.is_team { location } else { Location::of_rank(location.rank) }
    }
}

impl Trace {
    fn new(tracks: Vec<Track>, span: Span, definitions: Arc<Definitions>) -> Self {
        Self { tracks, span, definitions, alignment: Alignment::default(), measured: None, found: Found::default() }
    }

    pub fn matching(&self) -> &Matching {
        self.definitions.matching.get_or_init(|| apart(|| Matching::new(self)))
    }

    fn dependencies(&self) -> &Dependencies {
        self.found.dependencies.get_or_init(|| apart(|| Dependencies::new(self)))
    }

    /// By track, in the order of time. A track's waits do not overlap.
    pub fn waits(&self) -> &[Vec<Wait>] {
        self.found.waits.get_or_init(|| apart(|| waits::find(self)))
    }

    pub fn network(&self) -> Network {
        *self.found.network.get_or_init(|| apart(|| Network::fitted(self)))
    }

    fn history(&self) -> &History {
        self.found.history.get_or_init(|| apart(|| History::new(self)))
    }

    /// In the order of time.
    pub fn critical_path(&self) -> &[Segment] {
        self.found.critical_path.get_or_init(|| critical_path::find(self))
    }

    /// A window that ends with the trace takes in the calls of no length at its very end.
    fn reach(&self, window: Option<Span>) -> Span {
        let window = window.unwrap_or(self.span);
        if window.end < self.span.end { window } else { Span::new(window.start, Span::ALWAYS.end) }
    }

    /// Whether a track does the program's own work while `node` is its innermost call.
    pub fn is_useful(&self, track: &Track, node: NodeId) -> bool {
        match self.classes[node.index()] {
            _ if node == NodeId::ROOT => self.works_outside_calls(track),
            Class::Computation => true,
            Class::Io => self.conventions.io_is_useful,
            _ => false,
        }
    }

    fn works_outside_calls(&self, track: &Track) -> bool {
        self.conventions.works_between_calls && track.location.thread == 0
    }

    pub fn rank_of(&self, track: u32) -> u32 {
        self.tracks[track as usize].location.rank
    }

    /// The indices of a rank's tracks. The first is its main thread.
    pub fn tracks_of_rank(&self, rank: u32) -> std::ops::Range<usize> {
        let start = self.tracks.partition_point(|track| track.location.rank < rank);
        start..start + self.tracks[start..].partition_point(|track| track.location.rank == rank)
    }

    /// From the first entry of any marked node to the last exit. Whatever lies below a marked node must be marked too.
    pub fn span_of(&self, is_marked: &[bool]) -> Option<Span> {
        let of_track = |track: &Track| {
            let is_inside = |step: &u32| is_marked[track.node(*step).index()];
            let (first, last) = (track.steps().find(is_inside)?, track.steps().rfind(is_inside)?);
            Some(Span::new(track.time(first), track.end_of(last)))
        };
        self.tracks.iter().filter_map(of_track).reduce(Span::hull)
    }
}
