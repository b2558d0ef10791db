//! Simulated MPI programs. Times are in milliseconds.

use std::path::PathBuf;

use callscape::model::{About, Frame, Location, Run};
use callscape::trace::{CollectiveKind, Envelope, Participation, Span, Time, TraceBuilder, TrackBuilder};

use crate::support::Folder;

pub const RANKS: usize = 4;

pub fn trace_corpus(case: &str) -> PathBuf {
    crate::support::corpus(&format!("../traces/{case}"))
}

pub struct Program {
    builder: TraceBuilder,
    tracks: Vec<(TrackBuilder, Time)>,
    /// As under a recorder that sees only MPI calls.
    hides_functions: bool,
    nanoseconds_per_unit: f64,
    random: u64,
}

impl Program {
    /// It has been through its start-up.
    pub fn new(hides_functions: bool) -> Self {
        Self::scaled(hides_functions, 1.0)
    }

    pub fn scaled(hides_functions: bool, scale: f64) -> Self {
        let tracks = (0..RANKS as u32).map(|rank| (TrackBuilder::new(Location::of_rank(rank), ""), 0)).collect();
        let builder = TraceBuilder::new(About { name: "simulated".into(), ..About::default() });
        let mut program = Self { builder, tracks, hides_functions, nanoseconds_per_unit: 1e6 * scale, random: 2027 };
        program.cross("main", true);
        program.work("read", |_| 200.0);
        program.allreduce();
        program.work("prepare", |_| 83.0);
        program
    }

    /// Evenly spread between the two.
    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        self.random = self.random.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        low + (high - low) * (self.random >> 11) as f64 / (1u64 << 53) as f64
    }

    fn time(&self, units: f64) -> Time {
        (units * self.nanoseconds_per_unit) as Time
    }

    fn cross(&mut self, name: &str, enters: bool) {
        if !self.hides_functions || name == "main" || name.starts_with("MPI_") {
            let function = self.builder.function(Frame::named(name));
            for (track, now) in &mut self.tracks {
                if enters { track.enter(*now, function) } else { track.leave(*now, function) }
            }
        }
    }

    pub fn call(&mut self, name: &str, body: impl FnOnce(&mut Self)) {
        self.cross(name, true);
        body(self);
        self.cross(name, false);
    }

    pub fn work(&mut self, name: &str, on_rank: impl Fn(usize) -> f64) {
        self.call(name, |program| (0..RANKS).for_each(|rank| program.tracks[rank].1 += program.time(on_rank(rank))));
    }

    /// Stops rank 1 while it writes its buffer.
    pub fn flush(&mut self, units: f64) {
        let (length, (track, now)) = (self.time(units), &mut self.tracks[1]);
        track.flush(Span::new(*now, *now + length));
        *now += length;
    }

    pub fn allreduce(&mut self) {
        self.call("MPI_Allreduce", |program| {
            let end = program.tracks.iter().map(|(_, now)| *now).max().unwrap() + program.time(0.02);
            for (track, now) in &mut program.tracks {
                *now = end;
                track.collective(end, Participation::new(CollectiveKind::AllToAll, TraceBuilder::EVERYONE), None);
            }
        });
    }

    /// Each rank sends 1 kB for each of its number to the next.
    pub fn shift(&mut self) {
        let envelope = |peer: usize, sender: usize| Envelope {
            peer: peer as u32,
            bytes: 1000 * (sender as u64 + 1),
            ..Envelope::default()
        };
        let (sent, cost): (Vec<Time>, _) = (self.tracks.iter().map(|(_, now)| *now).collect(), self.time(0.01));
        self.call("MPI_Send", |program| {
            for (rank, (track, now)) in program.tracks.iter_mut().enumerate() {
                track.send(*now, envelope((rank + 1) % RANKS, rank), None);
                *now += cost;
            }
        });
        self.call("MPI_Recv", |program| {
            for (rank, (track, now)) in program.tracks.iter_mut().enumerate() {
                let sender = (rank + RANKS - 1) % RANKS;
                *now = (*now).max(sent[sender]) + 2 * cost;
                track.receive(*now, envelope(sender, sender), None);
            }
        });
    }

    /// From the last rank. It ends at the same step as the receive inside it, as in old Paraver traces.
    pub fn broadcast_by_messages(&mut self) {
        let [broadcast, receive] = ["MPI_Bcast", "MPI_Recv"].map(|name| self.builder.function(Frame::named(name)));
        let (main, root) = (self.builder.function(Frame::named("main")), RANKS as u32 - 1);
        let end = self.tracks[root as usize].1 + self.time(0.02);
        let part = Participation { root, ..Participation::new(CollectiveKind::OneToAll, TraceBuilder::EVERYONE) };
        for ((track, now), rank) in self.tracks.iter_mut().zip(0..) {
            track.enter(*now, broadcast);
            track.collective(*now, part, None);
            if rank == root {
                (0..root).for_each(|peer| track.send(*now, Envelope { peer, ..Envelope::default() }, None));
            } else {
                track.enter(*now + 100, receive);
                track.receive(end, Envelope { peer: root, ..Envelope::default() }, None);
            }
            track.move_to(end, &[main]);
            *now = end;
        }
    }

    /// Takes 0.05 more than `units`. Rank 2 keeps the others waiting.
    pub fn step(&mut self, units: f64) {
        self.call("step", |program| {
            program.work("compute", |rank| units * if rank == 2 { 0.7 } else { 0.5 });
            program.shift();
            program.work("edge", |_| units * 0.3);
            program.allreduce();
        });
    }

    pub fn steps(mut self, lengths: impl IntoIterator<Item = f64>) -> Run {
        lengths.into_iter().for_each(|units| self.step(units));
        self.finish()
    }

    pub fn finish(mut self) -> Run {
        self.work("write", |_| 150.0);
        self.allreduce();
        self.cross("main", false);
        self.builder.finish(self.tracks.into_iter().map(|(track, _)| track).collect()).unwrap()
    }
}

/// Writes the run's window as the folder `name`.
pub fn saved(run: &Run, name: &str) -> Folder {
    let folder = Folder::new();
    callscape::export::save_otf2(run, &folder.path(name), &Default::default()).unwrap();
    folder
}
