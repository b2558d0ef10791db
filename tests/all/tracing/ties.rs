//! Waiting that no message or collective operation states, on traces small enough to work by hand.

use callscape::model::{About, Frame, Location, Run};
use callscape::trace::{Envelope, NONE, Pattern, Time, TraceBuilder, TrackBuilder, WhatIf};

use crate::support::{list, number};
use crate::timeline::excerpts::{every_stretch_reads_back, printed};
use crate::timeline::programs::saved;

const MS: Time = 1_000_000;

#[derive(Clone, Copy)]
enum Record {
    Nothing,
    Send(u32, u64),
    Receive(u32, u64),
    Peer(u32),
    Exclusive(u32),
}
use Record::{Exclusive, Nothing, Peer, Receive, Send};

/// Each rank's calls follow one another, and each names the millisecond at which it ends.
fn run(ranks: &[&[(&str, Time, Record)]]) -> Run {
    let (mut builder, mut tracks) = (TraceBuilder::new(About::default()), Vec::new());
    for (calls, rank) in ranks.iter().zip(0..) {
        let (mut track, mut now) = (TrackBuilder::new(Location::of_rank(rank), ""), 0);
        for &(name, end, record) in *calls {
            let function = builder.function(Frame::named(name));
            track.enter(now, function);
            match record {
                Nothing => {}
                Send(peer, bytes) => track.send(now, Envelope { peer, bytes, ..Envelope::default() }, None),
                Receive(peer, bytes) => track.receive(now, Envelope { peer, bytes, ..Envelope::default() }, None),
                Peer(peer) => track.window_call(now, 0, peer, false),
                Exclusive(peer) => track.window_call(now, 0, peer, true),
            }
            now = end * MS;
            track.leave(now, function);
        }
        tracks.push(track);
    }
    builder.finish(tracks).unwrap()
}

fn waited(run: &Run, pattern: Pattern) -> Time {
    let waits = run.trace().unwrap().waits().iter().flatten().filter(|wait| wait.pattern == pattern);
    waits.map(|wait| wait.span.length()).sum::<Time>() / MS
}

fn predicted(run: &Run, what_if: WhatIf) -> Time {
    run.predicted(&[what_if]).unwrap().trace().unwrap().span.length() / MS
}

fn balanced(run: &Run) -> Time {
    predicted(run, WhatIf::Balance("f".into()))
}

#[test]
fn a_probe_waits_for_its_send() {
    for probe in ["MPI_Probe", "MPI_Mprobe"] {
        let run = run(&[
            &[("f", 30, Nothing), ("MPI_Send", 31, Send(1, 8))],
            &[("f", 10, Nothing), (probe, 31, Nothing), ("MPI_Recv", 32, Receive(0, 8))],
        ]);
        assert_eq!([waited(&run, Pattern::LateSender), balanced(&run)], [20, 22]);
        assert_eq!(run.trace().unwrap().doubt(run.window().unwrap()).unfollowed, 0.0);
    }
}

#[test]
fn files_and_neighbourhoods_wait_for_the_last_that_came() {
    for (call, pattern) in
        [("MPI_File_write_at_all", Pattern::WaitAtFile), ("MPI_Neighbor_alltoall", Pattern::WaitAtNxn)]
    {
        let run = run(&[
            &[("f", 40, Nothing), (call, 41, Nothing)],
            &[("f", 15, Nothing), (call, 41, Nothing)],
            &[("f", 5, Nothing), (call, 16, Nothing)],
        ]);
        assert_eq!([waited(&run, pattern), balanced(&run)], [35, 21]);
    }
    let alone = run(&[
        &[("f", 40, Nothing), ("MPI_File_write_at", 41, Nothing)],
        &[("f", 10, Nothing), ("MPI_File_write_at", 41, Nothing)],
    ]);
    assert_eq!(waited(&alone, Pattern::WaitAtFile), 0);
}

#[test]
fn an_access_waits_for_the_post_and_an_exposure_for_the_complete() {
    // The start, the put or the complete waits for the post.
    for (started, put, expected) in [(31, 32, [21, 24]), (11, 31, [19, 25]), (11, 12, [18, 25])] {
        let run = run(&[
            &[("f", 30, Nothing), ("MPI_Win_post", 31, Peer(1)), ("MPI_Win_wait", 34, Peer(NONE))],
            &[
                ("f", 10, Nothing),
                ("MPI_Win_start", started, Peer(0)),
                ("MPI_Put", put, Nothing),
                ("MPI_Win_complete", 33, Peer(NONE)),
            ],
        ]);
        assert_eq!([waited(&run, Pattern::WaitAtWindow), balanced(&run)], expected);
        every_stretch_reads_back(&run, 4 * MS + MS / 2);
    }
}

#[test]
fn waiting_for_a_lock_is_no_time_of_the_network() {
    let with = |lock, target| {
        run(&[
            &[("MPI_Win_lock", 1, Exclusive(0)), ("f", 11, Nothing), ("MPI_Win_unlock", 12, Peer(0))],
            &[("MPI_Win_lock", 12, lock), ("f", 22, Nothing), ("MPI_Win_unlock", 23, Peer(target))],
        ])
    };
    for (run, expected) in
        [(with(Exclusive(0), 0), [11, 20]), (with(Peer(0), 0), [11, 20]), (with(Exclusive(1), 1), [0, 10])]
    {
        assert_eq!([waited(&run, Pattern::WaitAtWindow), predicted(&run, WhatIf::IdealNetwork)], expected);
        every_stretch_reads_back(&run, 3 * MS + MS / 2);
    }
}

/// Rank 0 exposes its window to each of the others in turn, and they then queue for its lock.
fn epochs_and_locks() -> Run {
    let turn = |posted, peer| [("MPI_Win_post", posted, Peer(peer)), ("MPI_Win_wait", posted + 5, Peer(NONE))];
    let origin = |started: Time, flushed: Time| {
        [
            ("MPI_Win_start", started, Peer(0)),
            ("f", started + 3, Nothing),
            ("MPI_Win_complete", started + 4, Peer(NONE)),
            ("MPI_Win_lock", 20, Exclusive(0)),
            ("MPI_Win_flush", flushed, Peer(0)),
            ("f", flushed + 4, Nothing),
            ("MPI_Win_unlock", flushed + 5, Peer(0)),
        ]
    };
    run(&[&[&[("f", 4, Nothing)], &turn(5, 1)[..], &turn(11, 2)].concat(), &origin(5, 21), &origin(11, 27)])
}

#[test]
fn epochs_and_locks_are_exported() {
    let run = epochs_and_locks();
    assert_eq!(waited(&run, Pattern::WaitAtWindow), 4 + 10 + 3 + 3 + 5);
    every_stretch_reads_back(&run, 2 * MS + MS / 2);
}

#[test]
#[ignore = "needs otf2-print"]
fn epochs_and_locks_suit_the_otf2_library() {
    let text = printed(&saved(&epochs_and_locks(), "run").path("run"));
    let kinds = ["RMA_GROUP_SYNC", "RMA_REQUEST_LOCK", "EXCLUSIVE", "RMA_SYNC", "RMA_RELEASE_LOCK"];
    assert_eq!(kinds.map(|kind| text.matches(kind).count()), [8, 2, 2, 2, 2]);
}

#[test]
fn a_large_exchange_waits_for_its_receiver() {
    let run = run(&[
        &[("f", 10, Nothing), ("MPI_Sendrecv", 31, Send(1, 1 << 18))],
        &[("f", 30, Nothing), ("MPI_Sendrecv", 31, Receive(0, 1 << 18))],
    ]);
    assert_eq!([waited(&run, Pattern::LateReceiver), balanced(&run)], [20, 21]);
}

#[test]
fn a_prediction_says_how_much_time_lies_in_fruitless_polling() {
    let run = run(&[&[("f", 30, Nothing), ("MPI_Test", 40, Nothing)], &[("f", 10, Nothing)]]);
    let result = saved(&run, "run").json("whatif run --balance f");
    assert_eq!(number(&result["unfollowed_share"]), 0.25);
    assert!(list(&result["warnings"]).iter().any(|it| it.to_string().contains("cannot follow (MPI_Test)")), "{result}");
}
