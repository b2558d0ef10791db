//! Says what a thread did between two calls, from the samples that fell there.
//!
//! Most gaps between calls are too short to be hit by a sample. Such a gap gets the latest sample from a gap between
//! the same two calls. Without that, a fine-grained program's time would all go to the callers of its work.

use std::collections::VecDeque;

use hashbrown::HashMap;

use super::events::PathId;
use crate::trace::{Function, Time, TrackBuilder};

/// A thread that is off the processor for no longer than this is taken to be waiting for its turn, and not blocked.
const TURN: Time = 20_000_000;

/// The same inside an OpenMP region, where threads do block for short times. It is the kernel's usual tick.
const TICK: Time = 4_000_000;
/// No thread is taken to have blocked in a gap that is shorter.
const BRIEF: Time = 1_000_000;

/// The calls before and after a gap.
type Between = [Option<PathId>; 2];

/// For each kind of gap, the sample that stands for it.
#[derive(Default)]
pub struct Likely {
    samples: HashMap<Between, PathId>,
    previous: Option<PathId>,
    unplaced: Option<PathId>,
}

/// A first pass over the events fills it with the first sample of each kind.
impl Likely {
    pub fn sample(&mut self, path: PathId) {
        self.unplaced.get_or_insert(path);
    }

    pub fn call(&mut self, path: PathId) {
        let between = [self.previous.replace(path), Some(path)];
        self.unplaced.take().into_iter().for_each(|sample| _ = self.samples.entry(between).or_insert(sample));
    }
}

/// A call path, as the trace has it.
pub struct Frames {
    pub callers: Vec<Function>,
    pub call: Option<Function>,
    /// Inside an OpenMP region: how many callers lead to the runtime, and with it.
    pub region: Option<usize>,
}

pub struct Sample {
    pub time: Time,
    pub path: PathId,
    /// The processor time that it stands for.
    pub cost: Time,
}

pub struct Computing<'a> {
    paths: &'a [Frames],
    likely: HashMap<Between, PathId>,
    pub samples: VecDeque<Sample>,
    /// The last call, and when it ended.
    pub previous: Option<(PathId, Time)>,
    /// The end of the last gap. A sample may come after its thread's exit, and reach back beyond it.
    filled: Time,
}

impl<'a> Computing<'a> {
    pub fn new(paths: &'a [Frames], likely: Likely) -> Self {
        Self { paths, likely: likely.samples, samples: VecDeque::new(), previous: None, filled: Time::MIN }
    }

    fn stack(&self, path: Option<PathId>) -> &'a [Function] {
        path.map_or(&[], |path| &self.paths[path as usize].callers)
    }

    /// Fills the gap that ends with the call `next`, or with the thread.
    pub fn fill(&mut self, track: &mut TrackBuilder, next: Option<PathId>, end: Time) {
        let (previous, start) = self.previous.take().unzip();
        let mut now = start.or(self.samples.front().map(|sample| sample.time - sample.cost)).unwrap_or(end).min(end);
        now = now.max(std::mem::replace(&mut self.filled, end));
        // Other threads than the first are idle unless a sample says otherwise.
        let (between, is_busy) =
            ([previous, next], track.location.thread == 0 || (previous.and(next).is_some() && end - now < BRIEF));
        let paths = self.paths;
        let region = |path: Option<PathId>| paths[path? as usize].region;
        let grace = |path| if is_busy { region(path).map_or(TURN, |_| TICK) } else { 0 };
        // A thread that blocks in a region is waiting for the others.
        let blocked = |before: Option<PathId>, after: &[Function], length: Time| {
            let stack = before.map_or(&[][..], |path| &paths[path as usize].callers);
            match region(before).filter(|_| length >= BRIEF) {
                _ if !is_busy => &[][..],
                Some(depth) => &stack[..depth],
                None => shared(stack, after),
            }
        };

        let (mut before, mut reach) = (previous, None);
        while let Some(Sample { time, path, cost }) = self.samples.pop_front_if(|sample| sample.time <= end) {
            let (stack, begin) = (self.stack(Some(path)), (time - cost - grace(before)).max(now));
            if begin > now {
                track.move_to(now, blocked(before, stack, begin - now));
            }
            track.move_to(begin, stack);
            self.likely.insert(between, path);
            (before, now) = (Some(path), time.max(now));
            reach = Some(now + grace(before));
        }
        if let Some(&path) = self.likely.get(&between).filter(|_| reach.is_none() && is_busy) {
            before = Some(path);
            track.move_to(now, self.stack(before));
            reach = Some(now + grace(before));
        }
        if let Some(rest) = Some(reach.unwrap_or(now)).filter(|&rest| rest < end) {
            let after = if next.is_some() { self.stack(next) } else { self.stack(before).get(..1).unwrap_or(&[]) };
            track.move_to(rest, blocked(before, after, end - rest));
        }
        track.move_to(end, self.stack(next));
    }
}

fn shared<'a>(first: &'a [Function], second: &[Function]) -> &'a [Function] {
    &first[..first.iter().zip(second).take_while(|(a, b)| a == b).count()]
}

#[test]
fn gaps_that_no_sample_hits_go_to_the_work_between_the_same_calls() {
    use crate::model::{Frame, Location};
    let mut builder = crate::trace::TraceBuilder::new(Default::default());
    let [main, work, barrier] = ["main", "work", "MPI_Barrier"].map(|name| builder.function(Frame::named(name)));
    let paths = [
        Frames { callers: vec![main], call: Some(barrier), region: None },
        Frames { callers: vec![main, work], call: None, region: None },
    ];
    let (mut likely, mut track) = (Likely::default(), TrackBuilder::new(Location::of_rank(0), ""));
    likely.call(0);
    likely.sample(1);
    likely.call(0);
    let mut computing = Computing::new(&paths, likely);
    computing.samples.push_back(Sample { time: 2_500_000, path: 1, cost: 1_000_000 });
    // The last gap is spent blocked.
    for time in [0, 1_000_000, 2_000_000, 3_000_000, 4_000_000, 104_000_000] {
        computing.fill(&mut track, Some(0), time);
        track.enter(time, barrier);
        track.leave(time, barrier);
        computing.previous = Some((0, time));
    }
    let run = builder.finish(vec![track]).unwrap();
    let own =
        |name| run.tree().nodes().find(|&node| run.tree().name(node) == name).map(|node| run.own(0)[node.index()]);
    assert_eq!([own("work"), own("main")], [Some(0.024), Some(0.08)]);
}

#[test]
fn a_thread_that_blocks_after_its_share_of_a_region_does_no_work() {
    use crate::model::{Frame, Location};
    let mut builder = crate::trace::TraceBuilder::new(Default::default());
    let [main, fork, body, call] =
        ["main", "GOMP_parallel", "body", "usleep"].map(|name| builder.function(Frame::named(name)));
    let paths = [Frames { callers: vec![main, fork, body], call: Some(call), region: Some(2) }];
    let track = |thread| {
        let (mut computing, mut track) =
            (Computing::new(&paths, Likely::default()), TrackBuilder::new(Location { rank: 0, thread }, ""));
        for time in [0, 16_000_000] {
            computing.fill(&mut track, Some(0), time);
            track.enter(time, call);
            track.leave(time, call);
            computing.previous = Some((0, time));
        }
        track
    };
    let run = builder.finish(vec![track(0), track(1)]).unwrap();
    let own =
        |name| run.tree().nodes().find(|&node| run.tree().name(node) == name).map(|node| run.own(0)[node.index()]);
    assert_eq!([own("GOMP_parallel"), own("body")], [Some(0.016), Some(0.0)]);
}
