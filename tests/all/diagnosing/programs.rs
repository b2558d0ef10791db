//! Simulated MPI programs on four ranks. Times are in milliseconds.

use callscape::model::{About, Frame, Location, Run};
use callscape::trace::{CollectiveKind, Envelope, Participation, Time, TraceBuilder, TrackBuilder};

pub const RANKS: usize = 4;
/// Of any MPI call, in nanoseconds.
const LATENCY: Time = 2_000;

pub struct Program {
    builder: TraceBuilder,
    tracks: Vec<(TrackBuilder, Time)>,
}

/// Runs `step` so many times, in a function of that name under `main`.
pub fn program(steps: usize, step: impl Fn(&mut Program, usize)) -> Run {
    let tracks = (0..RANKS as u32).map(|rank| (TrackBuilder::new(Location::of_rank(rank), ""), 0)).collect();
    let builder = TraceBuilder::new(About { name: "simulated".into(), ..About::default() });
    let mut program = Program { builder, tracks };
    program.in_all("main", |program| {
        (0..steps).for_each(|number| program.in_all("step", |program| step(program, number)));
        program.collective("MPI_Finalize", CollectiveKind::Setup);
    });
    program.builder.finish(program.tracks.into_iter().map(|(track, _)| track).collect()).unwrap()
}

impl Program {
    fn call(&mut self, rank: usize, name: &str, body: impl FnOnce(&mut TrackBuilder, &mut Time)) {
        let (function, (track, now)) = (self.builder.function(Frame::named(name)), &mut self.tracks[rank]);
        track.enter(*now, function);
        body(track, now);
        track.leave(*now, function);
    }

    pub fn in_all(&mut self, name: &str, body: impl FnOnce(&mut Self)) {
        let function = self.builder.function(Frame::named(name));
        self.tracks.iter_mut().for_each(|(track, now)| track.enter(*now, function));
        body(self);
        self.tracks.iter_mut().for_each(|(track, now)| track.leave(*now, function));
    }

    pub fn work_on(&mut self, rank: usize, name: &str, time: f64) {
        self.call(rank, name, |_, now| *now += (time * 1e6) as Time);
    }

    pub fn work(&mut self, name: &str, time: impl Fn(usize) -> f64) {
        (0..RANKS).for_each(|rank| self.work_on(rank, name, time(rank)));
    }

    fn collective(&mut self, name: &str, kind: CollectiveKind) {
        let end = self.tracks.iter().map(|(_, now)| *now).max().unwrap() + LATENCY;
        for rank in 0..RANKS {
            self.call(rank, name, |track, now| {
                *now = end;
                track.collective(end, Participation::new(kind, TraceBuilder::EVERYONE), None);
            });
        }
    }

    pub fn allreduce(&mut self) {
        self.collective("MPI_Allreduce", CollectiveKind::AllToAll);
    }

    pub fn barrier(&mut self) {
        self.collective("MPI_Barrier", CollectiveKind::Barrier);
    }

    /// At a byte a nanosecond.
    pub fn message(&mut self, from: usize, to: usize, bytes: u64) {
        let (sent, cost) = (self.tracks[from].1, LATENCY + bytes as Time);
        let envelope = |peer: usize| Envelope { peer: peer as u32, bytes, ..Envelope::default() };
        self.call(from, "MPI_Send", |track, now| {
            track.send(*now, envelope(to), None);
            *now += cost;
        });
        self.call(to, "MPI_Recv", |track, now| {
            *now = (*now).max(sent) + cost;
            track.receive(*now, envelope(from), None);
        });
    }
}
