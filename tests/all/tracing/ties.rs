//! Waiting that no message or collective operation states, on traces small enough to work by hand.

use callscape::model::{About, Frame, Location, Run};
use callscape::trace::{Envelope, NONE, Pattern, Time, TraceBuilder, TrackBuilder, WhatIf};

use crate::support::{Folder, list, number};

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
    }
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
fn a_prediction_says_how_much_time_lies_in_polling() {
    let names = super::commands::NAMES.replace("MPI_Recv", "MPI_Test");
    let folder = Folder::with(&[("run/a.prv", super::commands::RECORDS), ("run/a.pcf", &names)]);
    let result = folder.json("whatif run/a.prv --balance f");
    assert_eq!(number(&result["unfollowed_share"]), 0.5);
    assert!(list(&result["warnings"]).iter().any(|it| it.to_string().contains("cannot follow (MPI_Test)")), "{result}");
}
