//! One planted fault gives one finding, with its cause and what fixing it gains.

use std::sync::Arc;

use callscape::diagnose::diagnose;
use callscape::error::Error;
use callscape::model::Run;
use callscape::progress::Progress;
use callscape::query::{Evaluator, Needs, Transform, ViewState};

use super::programs::{RANKS, program};
use super::{diagnosed, summaries};
use crate::support::is_close;

fn uneven() -> Run {
    program(20, |program, _| {
        program.work("flux", |rank| if rank == 1 { 20.0 } else { 8.0 });
        program.work("update", |_| 5.0);
        program.allreduce();
    })
}

#[test]
fn an_even_run_has_only_hot_spots() {
    let diagnosis = diagnosed(program(20, |program, _| {
        program.work("flux", |rank| 10.0 + 0.01 * rank as f64);
        program.allreduce();
    }));
    assert_eq!(summaries(&diagnosis), [""; 0]);
    assert_eq!(diagnosis.hot_spots[0].path, ["main", "step", "flux"]);
}

#[test]
fn a_wait_is_traced_to_its_cause_and_replayed() {
    let diagnosis = diagnosed(uneven());
    assert_eq!(summaries(&diagnosis), ["wait_at_nxn/uneven_work: MPI_Allreduce [0, 2, 3] < flux [1]"]);
    // Three of four ranks wait for 12 ms in 25, and an even step takes 11 + 5.
    let (finding, gain) = (&diagnosis.findings[0], diagnosis.findings[0].gain.as_ref().unwrap());
    assert!(is_close(finding.severity, 0.36, 1e-3), "{}", finding.severity);
    assert!(gain.by_replay && is_close(gain.seconds.unwrap(), 20.0 * 0.009, 1e-3), "{gain:?}");
    assert!(finding.evidence.iter().any(|it| it.name == "static_part" && it.threshold == Some(0.3)));
}

#[test]
fn two_causes_are_two_findings_worst_first() {
    let diagnosis = diagnosed(program(20, |program, _| {
        program.work("flux", |rank| if rank == 0 { 9.0 } else { 6.0 });
        program.barrier();
        program.work("refine", |rank| if rank == 3 { 16.0 } else { 6.0 });
        program.allreduce();
    }));
    let expected = [
        "wait_at_nxn/uneven_work: MPI_Allreduce [0, 1, 2] < refine [3]",
        "wait_at_barrier/uneven_work: MPI_Barrier [1, 2, 3] < flux [0]",
    ];
    assert_eq!(summaries(&diagnosis), expected);
}

#[test]
fn a_straggler_is_one_finding_in_all_its_symptoms() {
    let diagnosis = diagnosed(program(20, |program, _| {
        let pace = |rank| if rank == 2 { 1.5 } else { 1.0 };
        program.work("flux", |rank| 10.0 * pace(rank));
        program.barrier();
        program.work("update", |rank| 6.0 * pace(rank));
        program.allreduce();
    }));
    assert_eq!(summaries(&diagnosis), ["wait_at_barrier/straggler: MPI_Barrier [0, 1, 3] < flux [2]"]);
    assert!(is_close(diagnosis.findings[0].severity, 0.25, 1e-3) && diagnosis.findings[0].also.len() == 1);
}

#[test]
fn equal_totals_are_told_apart_by_their_steps() {
    let moving = program(20, |program, step| {
        program.work("flux", |rank| if rank == step % RANKS { 20.0 } else { 8.0 });
        program.allreduce();
    });
    let chain = program(20, |program, _| {
        for rank in 0..RANKS {
            program.work_on(rank, "sweep", 5.0);
            (rank + 1 < RANKS).then(|| program.message(rank, rank + 1, 4096));
        }
        program.barrier();
    });
    let turns = program(20, |program, _| {
        program.work("flux", |_| 10.0);
        for rank in 0..RANKS {
            program.work_on(rank, "dump", 4.0);
            program.barrier();
        }
    });
    let expected = [
        ["wait_at_nxn/moving_imbalance: MPI_Allreduce [0, 1, 2, 3] < flux [0, 1, 2, 3]"],
        ["serialisation: MPI_Recv [1, 2, 3] < sweep [0, 1, 2]"],
        ["serialisation/taking_turns: MPI_Barrier [0, 1, 2, 3] < dump [0, 1, 2, 3]"],
    ];
    assert_eq!([moving, chain, turns].map(|run| summaries(&diagnosed(run))), expected);
}

#[test]
fn output_on_one_rank_is_the_cause_and_no_second_finding() {
    let diagnosis = diagnosed(program(20, |program, _| {
        program.work("flux", |_| 5.0);
        program.in_all("checkpoint", |program| program.work_on(0, "fwrite", 10.0));
        program.barrier();
    }));
    assert_eq!(summaries(&diagnosis), ["wait_at_barrier/serial_io: MPI_Barrier [1, 2, 3] < checkpoint [0]"]);
}

#[test]
fn messages_are_too_small_or_too_large() {
    let exchange = |count: usize, bytes: u64| {
        diagnosed(program(10, |program, _| {
            program.work("flux", |_| 8.0);
            (0..count).for_each(|_| [0, 2].into_iter().for_each(|from| program.message(from, from + 1, bytes)));
        }))
    };
    let (small, large) = (exchange(1000, 0), exchange(1, 2_000_000));
    assert_eq!(summaries(&small), ["many_small_messages: MPI_Send [0, 2] < step [0, 2]"]);
    assert!(is_close(small.findings[0].severity, 0.2, 1e-2), "both sides count: {}", small.findings[0].severity);
    assert_eq!(large.findings.iter().map(|it| it.kind.as_str()).collect::<Vec<_>>(), ["communication_volume"]);
    assert_eq!(summaries(&exchange(4, 8)), [""; 0]);
}

#[test]
fn slow_iterations_are_placed_in_time() {
    let diagnosis = diagnosed(program(60, |program, step| {
        program.work("flux", |rank| if rank == 1 && (20..25).contains(&step) { 40.0 } else { 10.0 });
        program.allreduce();
    }));
    assert_eq!(summaries(&diagnosis), ["perturbed_iterations: step [0, 1, 2, 3] < flux [1]"]);
    let time = diagnosis.findings[0].time.as_ref().unwrap();
    assert!(is_close(time.start_s, 0.2, 0.06) && is_close(time.end_s, 0.4, 0.06), "{time:?}");
}

#[test]
fn filters_change_nothing_and_the_proof_selects_the_symptom() {
    let (mut evaluator, progress) = (Evaluator::new(vec![Arc::new(uneven())]), Progress::default());
    let mut state = ViewState::default();
    (state.data.transforms, state.data.metric) = (vec![Transform::Drop("MPI".into())], Some("visits".into()));
    let diagnosis = diagnose(&mut evaluator, &state, &Default::default(), &progress).unwrap();
    assert_eq!(diagnosis, diagnosed(uneven()));

    let mut state = ViewState::default();
    diagnosis.findings[0].show(&mut state);
    let measure = evaluator.measure(&state.data, Needs::Least, &progress).unwrap();
    let selected = measure.tree().find(state.selection.as_ref().unwrap()).unwrap();
    assert!(is_close(measure.total(selected), 20.0 * 3.0 * 0.012, 1e-3));

    progress.cancel();
    assert_eq!(diagnose(&mut evaluator, &state, &Default::default(), &progress), Err(Error::Cancelled));
}

#[test]
fn the_cause_may_lie_outside_the_chosen_ranks() {
    let (mut evaluator, mut state) = (Evaluator::new(vec![Arc::new(uneven())]), ViewState::default());
    for (ranks, waiting) in [("2,3", "[2, 3]"), ("0", "[0]")] {
        state.data.ranks = Some(ranks.parse().unwrap());
        let diagnosis = diagnose(&mut evaluator, &state, &Default::default(), &Progress::default()).unwrap();
        assert_eq!(summaries(&diagnosis), [format!("wait_at_nxn/uneven_work: MPI_Allreduce {waiting} < flux [1]")]);
    }
}
