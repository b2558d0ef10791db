//! What a trace must declare before its tracks are built: functions, communicators and counters.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::Recording;
use super::computing::{Frames, Likely};
use super::events::{Comm, CommId, Event, Rank, WORLD, What};
use super::folder::RankFiles;
use super::names::{CallPath, Place, body};
use crate::error::Result;
use crate::model::{Frame, Location, Metric};
use crate::progress::Progress;
use crate::trace::{Communicator, Time, TraceBuilder};

/// A communicator, or with a number, one of its windows.
type Scope = (CommId, Option<u32>);

/// What a first pass over a rank's events finds.
#[derive(Default)]
pub struct Survey {
    pub paths: Vec<CallPath>,
    /// By thread.
    pub likely: Vec<Likely>,
    /// In the order of their first use, which unlike their ids is the same each time.
    scopes: Vec<Scope>,
    has_polls: bool,
    has_files: bool,
    end: Time,
}

/// What all ranks share.
pub struct Catalogue {
    pub comms: Vec<Arc<Comm>>,
    pub communicators: HashMap<Scope, u32>,
    pub polls: usize,
    /// Bytes read, and bytes written.
    pub files: [usize; 2],
    /// Calls that never return last until then.
    pub end: Time,
}

impl Recording {
    pub(super) fn survey(&self, rank: &(Rank, RankFiles), progress: &Progress) -> Result<Survey> {
        let (mut survey, mut seen) = (Survey::default(), HashSet::new());
        survey.likely.resize_with(rank.1.files.len(), Likely::default);
        survey.paths = self.decode(rank, progress, |Event { thread, time, what }| {
            let likely = &mut survey.likely[thread as usize];
            survey.has_polls |= matches!(what, What::Polls { .. });
            survey.has_files |= matches!(what, What::File { .. });
            survey.end = survey.end.max(time);
            match what {
                What::Enter { path, .. } | What::Polls { path, .. } => likely.call(path),
                What::Sample { path, .. } => likely.sample(path),
                _ => survey.scopes.extend(scope(&what).filter(|&scope| seen.insert(scope))),
            }
        })?;
        progress.advance(1).map(|()| survey)
    }

    pub(super) fn catalogue(&self, surveys: &[Survey], builder: &mut TraceBuilder) -> Catalogue {
        let (comms, mut communicators) = (self.comms.all(), HashMap::new());
        for &scope in surveys.iter().flat_map(|survey| &survey.scopes) {
            let name = match (scope, communicators.len()) {
                ((WORLD, None), _) => "MPI_COMM_WORLD".into(),
                ((_, None), number) => format!("communicator {number}"),
                (_, number) => format!("window {number}"),
            };
            communicators.entry(scope).or_insert_with(|| {
                let members = comms[scope.0 as usize].members().map(Location::of_rank).collect();
                builder.communicator(Communicator { name, members, is_team: false })
            });
        }
        let mut counter = |name, unit, description: &str, is_used: fn(&Survey) -> bool| {
            let metric = Metric { description: description.into(), ..Metric::new(name, unit) };
            if surveys.iter().any(is_used) { builder.counter(metric) } else { 0 }
        };
        let polls =
            counter("polls", "", "Tests and probes that found nothing. A run of them is one visit", |of| of.has_polls);
        let files = [("io_bytes_read", "Read through MPI"), ("io_bytes_written", "Written through MPI")]
            .map(|(name, description)| counter(name, "bytes", description, |of| of.has_files));
        let end = surveys.iter().map(|survey| survey.end).chain(self.summary.stopped_at).max().unwrap_or(0);
        Catalogue { comms, communicators, polls, files, end }
    }
}

fn scope(what: &What) -> Option<Scope> {
    match what {
        What::Send { message, .. } | What::Received { message, .. } => Some((message.comm, None)),
        What::Collective { collective, .. } => Some((collective.comm, None)),
        What::Window(_, window) => window.id.map(|(comm, number)| (comm, Some(number))),
        _ => None,
    }
}

/// By rank and path. A function lies at the first of its lines that any rank was seen in.
pub fn frames(surveys: &[Survey], builder: &mut TraceBuilder) -> Vec<Vec<Frames>> {
    let mut firsts: HashMap<(&str, &str), &Place> = HashMap::new();
    for place in surveys.iter().flat_map(|survey| &survey.paths).flat_map(|path| &path.places) {
        let first = firsts.entry((&place.function, &place.module)).or_insert(place);
        if first.file.is_none() || (first.file == place.file && place.line.is_some() && place.line < first.line) {
            *first = place;
        }
    }
    let mut of_path = |path: &CallPath| {
        let caller = |place: &Place| {
            let Place { function, module, file, line } = firsts[&(&*place.function, &*place.module)];
            let frame = Frame::named(function).in_module(module);
            builder.function(frame.at(file.as_deref().unwrap_or(""), line.unwrap_or(0).into()))
        };
        let library = if path.call.starts_with("MPI_") { "libmpi.so" } else { "libc.so.6" };
        let callers = path.places.iter().map(caller).collect();
        Frames {
            callers,
            region: body(&path.places),
            call: (!path.call.is_empty()).then(|| builder.function(Frame::named(&path.call).in_module(library))),
        }
    };
    surveys.iter().map(|survey| survey.paths.iter().map(&mut of_path).collect()).collect()
}
