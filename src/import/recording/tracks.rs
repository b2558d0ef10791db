//! Makes a trace of a recording.

use hashbrown::HashMap;
use rayon::prelude::*;

use super::Recording;
use super::codes::{Flow, Lock, Movement, Synchronisation};
use super::computing::{Computing, Frames, Sample};
use super::events::*;
use super::folder::RankFiles;
use super::names::CallPath;
use super::survey::{Catalogue, Survey, frames};
use crate::error::Result;
use crate::import::first_error;
use crate::model::{About, Location, Run};
use crate::progress::Progress;
use crate::trace::{CollectiveKind, Envelope, NONE, Participation, Time, TraceBuilder, TrackBuilder, TransferKind};

impl Recording {
    pub(super) fn run(&self, about: About, progress: &Progress) -> Result<Run> {
        let metadata = vec![("command".into(), self.manifest.command.join(" "))];
        let (warnings, world_size) = (self.warnings.clone(), Some(self.world_size));
        let mut builder = TraceBuilder::new(About { metadata, warnings, world_size, ..about });
        builder.about.notes.push("calls of MPI are timed exactly, and the time between them is sampled".into());
        self.ranks.iter().for_each(|(rank, files)| builder.set_host(*rank, &files.host));
        progress.expect(2 * self.ranks.len() as u64);
        let surveys = first_error(self.ranks.par_iter().map(|rank| self.survey(rank, progress)).collect())?;
        let (catalogue, frames) = (self.catalogue(&surveys, &mut builder), frames(&surveys, &mut builder));

        let build = |((rank, survey), frames): ((&(Rank, RankFiles), Survey), Vec<Frames>)| {
            let thread = |(likely, thread)| Thread {
                track: TrackBuilder::new(Location { rank: rank.0, thread }, ""),
                computing: Computing::new(&frames, likely),
                call: None,
                now: 0,
                has_exited: false,
            };
            let threads = survey.likely.into_iter().zip(0..).map(thread).collect();
            let (catalogue, paths) = (&catalogue, &survey.paths[..]);
            let mut tracks = Tracks { catalogue, paths, frames: &frames, threads, open: HashMap::new() };
            self.decode(rank, progress, |event| tracks.take(event))?;
            progress.advance(1)?;
            Ok(tracks.finish(if rank.1.was_stopped { 0 } else { catalogue.end }))
        };
        let tracks = first_error(self.ranks.par_iter().zip(surveys).zip(frames).map(build).collect())?;
        builder.finish(tracks.into_iter().flatten().collect())
    }
}

struct Thread<'a> {
    track: TrackBuilder,
    computing: Computing<'a>,
    call: Option<(PathId, Outcome)>,
    now: Time,
    has_exited: bool,
}

enum Open {
    Send,
    Receive,
    Collective(Participation),
}

struct Tracks<'a> {
    catalogue: &'a Catalogue,
    paths: &'a [CallPath],
    frames: &'a [Frames],
    threads: Vec<Thread<'a>>,
    /// With the thread that began it.
    open: HashMap<OperationId, (usize, Open)>,
}

impl Thread<'_> {
    fn enter(&mut self, time: Time, path: PathId, outcome: Outcome, frames: &[Frames]) {
        self.now = self.now.max(time);
        self.computing.fill(&mut self.track, Some(path), self.now);
        frames[path as usize].call.into_iter().for_each(|call| self.track.enter(self.now, call));
        self.call = Some((path, outcome));
    }

    fn leave(&mut self, time: Time, frames: &[Frames]) {
        self.now = self.now.max(time);
        if let Some((path, _)) = self.call.take() {
            frames[path as usize].call.into_iter().for_each(|call| self.track.leave(self.now, call));
            self.computing.previous = Some((path, self.now));
        }
    }

    fn end(&mut self, time: Time) {
        self.now = self.computing.samples.iter().map(|sample| sample.time).fold(self.now.max(time), Time::max);
        if self.computing.previous.is_some() || !self.computing.samples.is_empty() {
            self.computing.fill(&mut self.track, None, self.now);
        }
    }
}

impl Tracks<'_> {
    fn take(&mut self, Event { thread: number, time, what }: Event) {
        let (thread, catalogue) = (&mut self.threads[number as usize], self.catalogue);
        thread.has_exited = matches!(what, What::Exit);
        match what {
            What::Enter { path, outcome } => thread.enter(time, path, outcome, self.frames),
            What::Leave => thread.leave(time, self.frames),
            What::Polls { path, count, inside } => {
                thread.enter(time - inside, path, Outcome::Returned, self.frames);
                thread.track.count(catalogue.polls, count as f64);
                thread.leave(time, self.frames);
            }
            What::Sample { path, cost } => thread.computing.samples.push_back(Sample { time, path, cost }),
            What::Exit => thread.end(time),
            What::File { is_write, bytes } => thread.track.count(catalogue.files[usize::from(is_write)], bytes as f64),
            _ => {
                if let Some((path, Outcome::Returned | Outcome::NeverReturned)) = thread.call {
                    self.communicate(number as usize, time, what, path);
                }
            }
        }
    }

    fn communicate(&mut self, thread: usize, time: Time, what: What, path: PathId) {
        let Catalogue { comms, communicators, .. } = self.catalogue;
        let index = |comm, number| communicators.get(&(comm, number)).copied().unwrap_or(NONE);
        let envelope = |Message { comm, peer, tag, bytes, .. }| Envelope {
            peer,
            communicator: index(comm, None),
            tag: tag as u32,
            serial: 0,
            bytes,
        };
        let of_window = |kind, (comm, number)| Open::Collective(Participation::new(kind, index(comm, Some(number))));
        let track = &mut self.threads[thread].track;
        let begun = match what {
            What::Send { id, message, is_blocking, .. } => {
                track.send(time, envelope(message), (!is_blocking).then_some(id));
                (!is_blocking).then_some((id, Open::Send))
            }
            What::Receive { id, is_blocking: false, .. } => {
                track.post_receive(time, id);
                Some((id, Open::Receive))
            }
            What::Collective { id, collective, is_blocking } => {
                if !is_blocking {
                    track.start_collective(time, id);
                }
                let Collective { comm, flow, root, sent, received, .. } = collective;
                let kind = collective_kind(flow, &self.paths[path as usize].call, &comms[comm as usize]);
                let (communicator, root) = (index(comm, None), root.unwrap_or(NONE));
                Some((id, Open::Collective(Participation { kind, communicator, root, sent, received })))
            }
            What::Window(id, window) => window.id.map(|window| (id, of_window(CollectiveKind::Setup, window))),
            What::Synchronise(id, call) => match (call.window, call.kind) {
                (Handle::Live(window), Synchronisation::Fence) => Some((id, of_window(CollectiveKind::Fence, window))),
                (Handle::Live(window), Synchronisation::Free) => Some((id, of_window(CollectiveKind::Setup, window))),
                (Handle::Live((comm, number)), kind) => {
                    let names_one = matches!(
                        kind,
                        Synchronisation::Lock
                            | Synchronisation::Unlock
                            | Synchronisation::Flush
                            | Synchronisation::FlushLocal
                    );
                    let target = call.target.filter(|_| names_one).and_then(|it| comms[comm as usize].member(it));
                    let is_exclusive = target.is_some() && call.lock == Some(Lock::Exclusive);
                    for &peer in call.group.iter().flatten().chain(&[target.unwrap_or(NONE)]) {
                        track.window_call(time, index(comm, Some(number)), peer, is_exclusive);
                    }
                    None
                }
                _ => None,
            },
            What::Transfer(_, transfer) => {
                if let Handle::Live((comm, number)) = transfer.window
                    && let Some(peer) = transfer.target.and_then(|target| comms[comm as usize].member(target))
                {
                    let kind = match transfer.movement {
                        Movement::Put => TransferKind::Put,
                        Movement::Get => TransferKind::Get,
                        _ => TransferKind::Atomic,
                    };
                    let bytes = transfer.buffers.map_or(0, |buffers| buffers.target.size().max(0) as u64);
                    track.transfer(time, kind, peer, index(comm, Some(number)), bytes);
                }
                None
            }
            What::Received { id, message } => {
                track.receive(time, envelope(message), Some(id));
                if let Some((poster, _)) = self.open.remove(&id).filter(|(poster, _)| *poster != thread) {
                    self.threads[poster].track.cancel(id);
                }
                None
            }
            What::Done(id) => {
                match self.open.remove(&id) {
                    Some((_, Open::Send)) => track.complete_send(time, id),
                    Some((_, Open::Collective(part))) => track.collective(time, part, Some(id)),
                    _ => {}
                }
                None
            }
            What::Cancelled(id) => {
                self.open.remove(&id).into_iter().for_each(|(poster, _)| self.threads[poster].track.cancel(id));
                None
            }
            _ => None,
        };
        self.open.extend(begun.map(|(id, open)| (id, (thread, open))));
    }

    fn finish(self, end: Time) -> Vec<TrackBuilder> {
        let finish = |mut thread: Thread<'_>| {
            if thread.call.is_some() {
                thread.track.last_until(end);
            } else if !thread.has_exited {
                thread.end(0);
            }
            thread.track
        };
        self.threads.into_iter().map(finish).collect()
    }
}

fn collective_kind(flow: Flow, name: &str, comm: &Comm) -> CollectiveKind {
    match flow {
        Flow::Loose if name.contains("eighbor") => CollectiveKind::Other,
        Flow::Loose => CollectiveKind::Setup,
        // Across an intercommunicator, the root's neighbours take no part.
        Flow::FromRoot | Flow::ToRoot if !comm.sides[1].is_empty() => CollectiveKind::Other,
        _ => CollectiveKind::of_function(name).unwrap_or(CollectiveKind::Other),
    }
}
