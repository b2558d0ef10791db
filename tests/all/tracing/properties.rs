//! What must hold for any program.

use callscape::model::Run;
use callscape::trace::{Efficiencies, Pattern, Table, Time, WhatIf, seconds};
use proptest::prelude::*;

use super::simulation::{COST, Program, Step};
use crate::support::{is_close, seeded};

/// Its times divide evenly by any number of its ranks.
fn program() -> impl Strategy<Value = Program> {
    (2..6usize).prop_flat_map(|ranks| {
        let work = |name| {
            prop::collection::vec((1..50 as Time).prop_map(|time| time * 60_000), ranks)
                .prop_map(move |times| Step::Work(name, times))
        };
        let step = prop_oneof![
            work("f"),
            work("g"),
            (1..ranks).prop_map(Step::Shift),
            Just(Step::Barrier),
            (0..ranks).prop_map(Step::Broadcast),
            (0..ranks).prop_map(Step::Reduce),
        ];
        let steps = (work("f"), prop::collection::vec(step, 1..30));
        steps.prop_map(move |(first, steps)| Program::new(ranks, [vec![first], steps, vec![Step::Barrier]].concat()))
    })
}

fn times(run: &Run) -> Vec<Vec<Time>> {
    run.trace().unwrap().tracks.iter().map(|track| track.times.clone()).collect()
}

fn length(run: &Run) -> Time {
    run.window().unwrap().length()
}

fn sum(table: &Table) -> f64 {
    table.iter().map(|sample| sample.value).sum()
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn all_of_mpi_is_waiting_or_its_cost(program in program()) {
        let run = program.run();
        let trace = run.trace().unwrap();
        let in_mpi = |table: Table| sum(&table.into_iter().filter(|it| trace.classes[it.node.index()].is_mpi()).collect());
        let (waiting, calls) = (sum(&trace.waiting(trace.span, |_| true)), in_mpi(trace.visits(trace.span)));
        prop_assert!(is_close(in_mpi(trace.times(trace.span)), waiting + calls * seconds(COST), 1e-9));
        prop_assert!(is_close(sum(&trace.critical_times(trace.span)), trace.span.seconds(), 1e-9));
        let costs = sum(&trace.delays(trace.span, |_, _| true).costs());
        prop_assert!(costs <= waiting * (1.0 + 1e-9) && (costs > 0.0) == (waiting > 0.0), "{costs} of {waiting}");
    }

    #[test]
    fn a_replay_with_no_change_is_the_trace(program in program()) {
        let run = program.run();
        prop_assert_eq!(times(&run.predicted(&[]).unwrap()), times(&run));
    }

    #[test]
    fn a_prediction_is_the_changed_program(program in program()) {
        let predicted = |what_if| times(&program.run().predicted(&[what_if]).unwrap());
        let halved = WhatIf::Scale { code: "f".into(), factor: 0.5, ranks: Some("1".parse().unwrap()) };
        let half = |times: &[Time], rank: usize| if rank == 1 { times[rank] / 2 } else { times[rank] };
        prop_assert_eq!(predicted(halved), times(&program.with_work("f", half).run()));
        let mean = |times: &[Time], _| times.iter().sum::<Time>() / times.len() as Time;
        prop_assert_eq!(predicted(WhatIf::Balance("f".into())), times(&program.with_work("f", mean).run()));
        let third = |times: &[Time], rank: usize| times[rank] / 3;
        prop_assert_eq!(predicted(WhatIf::Speed(3.0)), times(&program.with_work("f", third).with_work("g", third).run()));
    }

    #[test]
    fn the_cost_of_recording_comes_out_exactly(program in program()) {
        let perturbed = Program { probe_cost: 70, ..program.clone() }.run();
        prop_assert_eq!(length(&perturbed.predicted(&[WhatIf::NoOverhead(None)]).unwrap()), length(&program.run()));
    }

    #[test]
    fn a_slower_network_never_helps(program in program()) {
        let run = program.run();
        let with = |what_if| length(&run.predicted(&[what_if]).unwrap());
        let lengths = [WhatIf::IdealNetwork, WhatIf::Latency(0.0), WhatIf::Latency(1e-5), WhatIf::Latency(1e-3)].map(with);
        prop_assert!(lengths.is_sorted() && lengths[2] < lengths[3] && lengths[0] < length(&run), "{lengths:?}");
        let all = Efficiencies::of(&run, None).unwrap();
        prop_assert!(is_close(all.ideal_runtime_s.unwrap(), seconds(lengths[0]), 1e-12));
        prop_assert!(is_close(all.load_balance * all.serialisation.unwrap() * all.transfer.unwrap(), all.parallel, 1e-12));
    }

    #[test]
    fn clocks_are_aligned_to_within_a_call(program in program(), offsets in prop::collection::vec(0..40_000_000 as Time, 5)) {
        let (run, skewed) = (program.run(), Program { offsets, ..program }.run());
        let waiting = |run: &Run| run.trace().map(|trace| sum(&trace.waiting(trace.span, |_| true))).unwrap();
        let trace = skewed.trace().unwrap();
        for (index, track) in trace.tracks.iter().enumerate() {
            for (position, receive) in track.receives.iter().enumerate() {
                let send = trace.matching().send_of(index, position).unwrap();
                let sender = &trace.tracks[send.track as usize];
                let sent = sender.span_of_call(sender.sends[send.index as usize].started).start;
                prop_assert!(sent <= track.span_of_call(receive.completed).end);
            }
        }
        let calls = trace.tracks.iter().map(|track| track.calls.len()).sum::<usize>() as f64;
        // Clocks that contradict nothing are trusted.
        let error = (waiting(&run) - waiting(&skewed)).abs();
        prop_assert!(trace.alignment.offset == 0 || error <= calls * seconds(COST), "{error}");
    }
}

#[test]
fn serial_work_is_spread_over_the_ranks_that_skip_it() {
    let round =
        [Step::Work("f", vec![400_000, 0, 0, 0]), Step::Broadcast(0), Step::Work("g", vec![50_000; 4]), Step::Barrier];
    let program = Program::new(4, [round.clone(), round].concat());
    let predicted = program.run().predicted(&[WhatIf::Balance("f".into())]).unwrap();
    assert_eq!(length(&predicted), length(&program.with_work("f", |_, _| 100_000).run()));
    assert!(is_close(Efficiencies::of(&predicted, None).unwrap().load_balance, 1.0, 1e-12));
}

#[test]
fn a_wait_that_is_passed_on_costs_its_first_cause() {
    let run = Program::new(3, vec![Step::Work("f", vec![1_001_000, 0, 0]), Step::Shift(1), Step::Broadcast(1)]).run();
    let trace = run.trace().unwrap();
    let delays = trace.delays(trace.span, |track, wait| track == 2 && wait.pattern == Pattern::LateBroadcast);
    let largest = delays.long_term.iter().max_by(|a, b| a.value.total_cmp(&b.value)).unwrap();
    assert_eq!((trace.tree.name(largest.node), largest.location), ("f", 0));
    assert!(is_close(largest.value, 1e-3, 0.01), "{}", largest.value);
}
