//! A loop that polls until something has come waits as the blocking call would.

use callscape::model::{About, Frame, Location, Run};
use callscape::trace::{CollectiveKind, Envelope, Participation, Pattern, Time, TraceBuilder, TrackBuilder, WhatIf};

/// Times in these tests are in microseconds.
const US: Time = 1_000;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Awaited {
    Receive,
    Probe,
    /// It also posts the receive, which a large send waits for.
    MatchingProbe,
    LargeSend,
    Barrier,
}

const ALL: [Awaited; 5] =
    [Awaited::Receive, Awaited::Probe, Awaited::MatchingProbe, Awaited::LargeSend, Awaited::Barrier];

struct Rank<'a> {
    builder: &'a mut TraceBuilder,
    track: TrackBuilder,
    now: Time,
}

impl<'a> Rank<'a> {
    fn new(builder: &'a mut TraceBuilder, rank: u32) -> Self {
        Self { builder, track: TrackBuilder::new(Location::of_rank(rank), ""), now: 0 }
    }

    fn call(&mut self, name: &str, length: Time, record: impl FnOnce(&mut TrackBuilder)) {
        let function = self.builder.function(Frame::named(name));
        self.track.enter(self.now * US, function);
        record(&mut self.track);
        self.now += length;
        self.track.leave(self.now * US, function);
    }
}

/// Each rank works in `f`, and rank 1 then polls for rank 0 and works for 5 ms. Each poll takes 60, and is followed by
/// 40 in `between`.
fn polling(awaited: Awaited, work: [Time; 2], between: &str) -> Run {
    use Awaited::*;
    let mut builder = TraceBuilder::new(About::default());
    let bytes = if matches!(awaited, LargeSend | MatchingProbe) { 1 << 20 } else { 8 };
    let (with, barrier) = (
        |peer| Envelope { peer, bytes, ..Envelope::default() },
        Participation::new(CollectiveKind::Barrier, TraceBuilder::EVERYONE),
    );
    let (start, poll) = match awaited {
        Receive => ("MPI_Irecv", "MPI_Test"),
        Probe => ("MPI_Wtime", "MPI_Iprobe"),
        MatchingProbe => ("MPI_Wtime", "MPI_Improbe"),
        LargeSend => ("MPI_Isend", "MPI_Testany"),
        Barrier => ("MPI_Ibarrier", "MPI_Testall"),
    };
    let mut rank = Rank::new(&mut builder, 1);
    rank.call("f", work[1], |_| {});
    rank.call(start, 0, |track| match awaited {
        Receive => track.post_receive(0, 1),
        LargeSend => track.send(0, with(0), Some(1)),
        Barrier => track.start_collective(0, 1),
        Probe | MatchingProbe => {}
    });
    while rank.now < work[0] {
        rank.call(poll, 60, |_| {});
        rank.call(between, if between == "chunk" { 940 } else { 40 }, |_| {});
    }
    rank.call(poll, 60, |track| match awaited {
        Receive => track.receive(0, with(0), Some(1)),
        MatchingProbe => track.post_receive(0, 1),
        LargeSend => track.complete_send(0, 1),
        Barrier => track.collective(0, barrier, Some(1)),
        Probe => {}
    });
    if matches!(awaited, Probe | MatchingProbe) {
        rank.call("MPI_Recv", 0, |track| track.receive(0, with(0), Some(1)));
    }
    rank.call("g", 5_000, |_| {});
    let poller = rank.track;

    let mut rank = Rank::new(&mut builder, 0);
    rank.call("f", work[0], |_| {});
    match awaited {
        LargeSend => rank.call("MPI_Recv", 60, |track| track.receive(0, with(1), None)),
        Barrier => rank.call("MPI_Barrier", 60, |track| track.collective(0, barrier, None)),
        _ => rank.call("MPI_Send", 60, |track| track.send(0, with(1), None)),
    }
    let other = rank.track;
    builder.finish(vec![other, poller]).unwrap()
}

fn predicted(run: &Run, what_if: WhatIf) -> Time {
    let replayed = run.trace().unwrap().replayed(&[what_if]).unwrap();
    assert!(replayed.tracks.iter().all(|track| track.times.is_sorted()));
    replayed.span.length() / US
}

fn sender_scaled(factor: f64) -> WhatIf {
    WhatIf::Scale { code: "f".into(), factor, ranks: Some("0".parse().unwrap()) }
}

#[test]
fn a_prediction_is_the_changed_program() {
    for (awaited, between) in ALL.into_iter().flat_map(|awaited| [(awaited, "usleep"), (awaited, "check_clock")]) {
        let run = polling(awaited, [30_000, 10_000], between);
        let changes = [
            (WhatIf::Balance("f".into()), [20_000, 20_000]),
            (sender_scaled(0.1), [3_000, 10_000]),
            (sender_scaled(0.5), [15_000, 10_000]),
            (sender_scaled(2.0), [60_000, 10_000]),
        ];
        for (what_if, work) in changes {
            let changed = polling(awaited, work, between).window().unwrap().length() / US;
            assert_eq!(predicted(&run, what_if), changed, "{awaited:?} with {between} and {work:?}");
        }
        let trace = run.trace().unwrap();
        assert_eq!(trace.doubt(trace.span).unfollowed, 0.0, "{awaited:?}");
        assert_eq!(trace.ideal_runtime(trace.span), 35_000 * US, "{awaited:?}");
    }
}

#[test]
fn a_replay_with_no_change_is_the_trace() {
    // What is awaited comes during a poll, between two, and before all.
    for (awaited, late) in ALL.into_iter().flat_map(|awaited| [30_030, 30_080, 5_000].map(|late| (awaited, late))) {
        let run = polling(awaited, [late, 10_000], "usleep");
        let (trace, replayed) = (run.trace().unwrap(), run.trace().unwrap().replayed(&[]).unwrap());
        assert!(trace.tracks.iter().zip(&replayed.tracks).all(|(one, other)| one.times == other.times), "{awaited:?}");
    }
}

#[test]
fn the_time_in_the_polls_is_waiting_with_a_cause() {
    let patterns = [Pattern::LateSender; 3].into_iter().chain([Pattern::LateReceiver, Pattern::WaitAtBarrier]);
    for (awaited, pattern) in ALL.into_iter().zip(patterns) {
        let run = polling(awaited, [30_000, 10_000], "usleep");
        let trace = run.trace().unwrap();
        let named = |table: callscape::trace::Table| -> Vec<_> {
            table.iter().map(|it| (trace.tree.name(it.node), it.location, (it.value * 1e6).round())).collect()
        };
        assert!(matches!(named(trace.waiting(trace.span, |it| it == pattern))[..], [(_, 1, 12_000.0)]), "{awaited:?}");
        assert_eq!(named(trace.delays(trace.span, |_, _| true).costs()), [("f", 0, 12_000.0)], "{awaited:?}");
        assert!(named(trace.critical_times(trace.span)).contains(&("f", 0, 30_000.0)), "{awaited:?}");
    }
}

#[test]
fn work_between_polls_is_kept_and_doubted() {
    let run = polling(Awaited::Receive, [30_000, 10_000], "chunk");
    assert_eq!([0.5, 2.0].map(|factor| predicted(&run, sender_scaled(factor))), [35_060, 65_060]);
    let trace = run.trace().unwrap();
    assert_eq!(trace.doubt(trace.span).unfollowed, 20_000.0 / 35_060.0);
}

#[test]
fn a_stretch_that_cuts_a_loop_keeps_its_waiting() {
    for awaited in ALL {
        crate::timeline::excerpts::every_stretch_reads_back(&polling(awaited, [13_000, 10_000], "usleep"), 1_234 * US);
    }
}
