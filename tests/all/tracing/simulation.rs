//! Runs small MPI programs on paper, and records them.

use callscape::model::{About, Frame, Location, Run};
use callscape::trace::{CollectiveKind, Envelope, NONE, Participation, Time, TraceBuilder, TrackBuilder};

/// What each MPI call takes once all that it needs is there.
pub const COST: Time = 1_000;

#[derive(Clone, Debug)]
pub enum Step {
    /// Its time on each rank. A rank with none skips it.
    Work(&'static str, Vec<Time>),
    /// Each rank sends to the one so many further on, and then receives.
    Shift(usize),
    Barrier,
    Broadcast(usize),
    Reduce(usize),
}

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub ranks: usize,
    pub steps: Vec<Step>,
    /// By rank, how far its clock is ahead.
    pub offsets: Vec<Time>,
    /// What recording an entry or exit costs.
    pub probe_cost: Time,
}

impl Program {
    pub fn new(ranks: usize, steps: Vec<Step>) -> Self {
        Self { ranks, steps, ..Self::default() }
    }

    pub fn with_work(&self, name: &str, change: impl Fn(&[Time], usize) -> Time) -> Self {
        let changed = |step: &Step| match step {
            Step::Work(own, times) if *own == name => {
                Step::Work(own, (0..self.ranks).map(|rank| change(times, rank)).collect())
            }
            other => other.clone(),
        };
        Self { steps: self.steps.iter().map(changed).collect(), ..self.clone() }
    }

    pub fn run(&self) -> Run {
        let mut builder = TraceBuilder::new(About::default());
        let ranks = || 0..self.ranks;
        let mut tracks: Vec<_> = ranks().map(|rank| TrackBuilder::new(Location::of_rank(rank as u32), "")).collect();
        let clock = |rank: usize, time: Time| time + self.offsets.get(rank).unwrap_or(&0);
        let (main, mut now) = (builder.function(Frame::named("main")), vec![0; self.ranks]);
        ranks().for_each(|rank| tracks[rank].enter(clock(rank, 0), main));
        for step in &self.steps {
            let mut call = |name: &str,
                            now: &mut Vec<Time>,
                            end: &dyn Fn(&[Time], usize) -> Time,
                            record: &dyn Fn(&mut TrackBuilder, usize)| {
                let function = builder.function(Frame::named(name));
                let entries: Vec<Time> = now.iter().map(|time| time + self.probe_cost).collect();
                for rank in ranks().filter(|&rank| end(&entries, rank) > entries[rank]) {
                    now[rank] = end(&entries, rank) + self.probe_cost;
                    tracks[rank].enter(clock(rank, entries[rank]), function);
                    record(&mut tracks[rank], rank);
                    tracks[rank].leave(clock(rank, now[rank]), function);
                }
            };
            let last = |entries: &[Time]| entries.iter().copied().max().unwrap();
            let collective = |kind, root: u32| {
                let part = Participation { root, ..Participation::new(kind, TraceBuilder::EVERYONE) };
                move |track: &mut TrackBuilder, _| track.collective(0, part, None)
            };
            match *step {
                Step::Work(name, ref times) => {
                    call(name, &mut now, &|entries, rank| entries[rank] + times[rank], &|_, _| {})
                }
                Step::Shift(by) => {
                    let (to, from) =
                        (|rank| (rank + by) % self.ranks, |rank| (rank + self.ranks - by % self.ranks) % self.ranks);
                    let envelope = |peer: usize| Envelope { peer: peer as u32, bytes: 8, ..Envelope::default() };
                    let sent: Vec<Time> = now.iter().map(|time| time + self.probe_cost).collect();
                    let send = |track: &mut TrackBuilder, rank| track.send(0, envelope(to(rank)), None);
                    call("MPI_Send", &mut now, &|entries, rank| entries[rank] + COST, &send);
                    let receive = |track: &mut TrackBuilder, rank| track.receive(0, envelope(from(rank)), None);
                    call("MPI_Recv", &mut now, &|entries, rank| entries[rank].max(sent[from(rank)]) + COST, &receive);
                }
                Step::Barrier => {
                    call(
                        "MPI_Barrier",
                        &mut now,
                        &|entries, _| last(entries) + COST,
                        &collective(CollectiveKind::Barrier, NONE),
                    );
                }
                Step::Broadcast(root) => {
                    let end = |entries: &[Time], rank: usize| entries[rank].max(entries[root]) + COST;
                    call("MPI_Bcast", &mut now, &end, &collective(CollectiveKind::OneToAll, root as u32));
                }
                Step::Reduce(root) => {
                    let end = |entries: &[Time], rank| COST + if rank == root { last(entries) } else { entries[rank] };
                    call("MPI_Reduce", &mut now, &end, &collective(CollectiveKind::AllToOne, root as u32));
                }
            }
        }
        ranks().for_each(|rank| tracks[rank].leave(clock(rank, now[rank] + self.probe_cost), main));
        builder.finish(tracks).unwrap()
    }
}
