//! Periods and counts, in programs with and without user functions.

use callscape::model::Run;
use callscape::progress::Progress;
use callscape::trace::phases::{Loop, Phases, efficiencies};
use serde_json::Value;

use super::programs::{Program, trace_corpus};
use crate::support::{Folder, is_close, list, number, numbers};

fn phases(run: &Run) -> Phases {
    Phases::find(run.trace().unwrap(), run.window().unwrap(), &Progress::default()).unwrap()
}

fn kinds(phases: &Phases) -> Vec<&str> {
    phases.all.iter().map(|phase| phase.kind.label()).collect()
}

#[track_caller]
fn check(found: &Loop, iterations: usize, milliseconds: f64, tolerance: f64) {
    assert!(
        found.iterations.len().abs_diff(iterations) <= 1,
        "{} iterations, not {iterations}",
        found.iterations.len()
    );
    assert!(is_close(found.period as f64, milliseconds * 1e6, tolerance), "{} ns, not {milliseconds} ms", found.period);
}

/// Runs it with and without user functions, and expects these counts and periods of the outermost loops.
#[track_caller]
fn has_loops(program: impl Fn(Program) -> Run, expected: &[(usize, f64)], tolerance: f64) -> [Phases; 2] {
    [false, true].map(|hides_functions| {
        let phases = phases(&program(Program::new(hides_functions)));
        assert_eq!(phases.loops().count(), expected.len(), "hidden functions: {hides_functions}");
        phases.loops().zip(expected).for_each(|(found, &(count, period))| check(found, count, period, tolerance));
        phases
    })
}

fn random_steps(mut program: Program, count: usize, low: f64, high: f64) -> Run {
    let lengths: Vec<f64> = (0..count).map(|_| program.between(low, high)).collect();
    program.steps(lengths)
}

#[test]
fn a_loop_is_told_from_start_up_and_output_and_named() {
    let run = Program::new(false).steps([10.0; 40]);
    let (phases, tree) = (phases(&run), run.tree());
    assert_eq!(kinds(&phases), ["start-up", "iterative", "output"]);
    let found = phases.main_loop().unwrap();
    assert_eq!((found.iterations.len(), found.period, tree.name(found.node)), (40, 10_050_000, "step"));
    assert_eq!((found.span().start, found.span().length()), (283_020_000, 40 * found.period));
    assert_eq!((found.representative.length(), found.perturbed.len(), found.children.len()), (2 * found.period, 0, 0));
}

#[test]
fn few_and_thousands_of_iterations_are_counted() {
    for (count, length) in [(3, 100.0), (4, 100.0), (7, 30.0), (4000, 1.0)] {
        has_loops(|program| program.steps(vec![length; count]), &[(count, length + 0.05)], 0.001);
    }
}

#[test]
fn jitter_and_drift_keep_the_count() {
    has_loops(|program| random_steps(program, 200, 9.5, 10.5), &[(200, 10.05)], 0.01);
    has_loops(|program| random_steps(program, 300, 8.0, 12.0), &[(300, 10.05)], 0.03);
    let drifting =
        has_loops(|program| program.steps((0..101).map(|step| 10.0 + 0.15 * f64::from(step))), &[(101, 17.55)], 0.01);
    assert_eq!(drifting[0].main_loop().unwrap().perturbed, [0; 0]);
}

#[test]
fn steps_of_random_length_have_no_period() {
    for count in [0, 1, 8, 20, 45, 100, 500, 2000] {
        has_loops(|program| random_steps(program, count, 3.0, 30.0), &[], 0.0);
    }
    assert_eq!(kinds(&phases(&random_steps(Program::new(false), 45, 3.0, 30.0))), ["start-up", "irregular", "output"]);
}

#[test]
fn alternating_steps_make_one_iteration_and_a_lasting_change_two_phases() {
    has_loops(|program| program.steps([10.0, 20.0].repeat(30)), &[(30, 30.1)], 0.001);
    has_loops(|program| program.steps([[10.0; 50], [25.0; 50]].concat()), &[(50, 10.05), (50, 25.05)], 0.001);
}

#[test]
fn perturbed_iterations_are_counted_and_set_aside() {
    let slow = |step: usize| match step {
        20 => 400.0,
        40..55 => 20.0,
        _ => 10.0,
    };
    let [phases, _] = has_loops(|program| program.steps((0..90).map(slow)), &[(90, 10.05)], 0.001);
    let found = phases.main_loop().unwrap();
    assert_eq!(found.perturbed, [20].into_iter().chain(40..55).collect::<Vec<_>>());
    assert_eq!(found.perturbed_stretches(), [found.iterations[20], found.iterations[40].hull(found.iterations[54])]);
    assert_eq!(found.representative.length(), 2 * found.period);
}

#[test]
fn a_flush_lies_outside_the_representative_stretch() {
    let mut program = Program::new(false);
    for step in 0..9 {
        program.step(10.0);
        if step % 4 == 1 {
            program.flush(0.1);
        }
    }
    let phases = phases(&program.finish());
    let found = phases.main_loop().unwrap();
    assert_eq!((phases.flushes.len(), &found.perturbed[..]), (2, &[2, 6][..]));
    assert!(phases.flushes.iter().all(|flush| flush.within(found.representative).length() == 0));
}

#[test]
fn nested_loops_give_both_periods_with_or_without_a_function_around() {
    for has_outer_function in [false, true] {
        let nested = |mut program: Program| {
            let cycle = |program: &mut Program| {
                (0..12).for_each(|_| program.step(5.0));
                program.work("remesh", |_| 25.0);
            };
            (0..8).for_each(|_| if has_outer_function { program.call("cycle", cycle) } else { cycle(&mut program) });
            program.finish()
        };
        for phases in has_loops(nested, &[(8, 85.6)], 0.001) {
            let [inner] = &phases.main_loop().unwrap().children[..] else { panic!("not one nested loop") };
            check(inner, 96, 5.05, 0.001);
        }
    }
}

#[test]
fn the_same_call_several_times_in_an_iteration_is_no_loop_of_its_own() {
    let solver = |mut program: Program| {
        for length in [6.0, 3.0, 1.0].repeat(60) {
            program.work("part", |_| length);
            program.allreduce();
        }
        program.finish()
    };
    has_loops(solver, &[(60, 10.06)], 0.001);
}

#[test]
fn a_varying_number_of_calls_is_counted_by_its_pauses() {
    let varying = |mut program: Program| {
        for _ in 0..70 {
            let (length, messages) = (program.between(9.8, 10.2), program.between(2.0, 9.0) as usize);
            program.work("compute", |_| length - 0.03 * messages as f64);
            (0..messages).for_each(|_| program.shift());
        }
        program.finish()
    };
    assert_eq!(has_loops(varying, &[(70, 10.0)], 0.01)[1].main_loop().unwrap().marker, None);
}

#[test]
fn rescaling_time_rescales_the_answer() {
    for (hides_functions, scale) in [(false, 1e-3), (true, 1e-3), (false, 3600.0), (true, 3600.0)] {
        let [plain, scaled] =
            [1.0, scale].map(|scale| phases(&random_steps(Program::scaled(hides_functions, scale), 60, 9.0, 11.0)));
        check(scaled.main_loop().unwrap(), 60, plain.main_loop().unwrap().period as f64 / 1e6 * scale, 0.001);
    }
}

#[test]
fn the_representative_stretch_has_the_efficiencies_of_most_iterations() {
    let mut program = Program::new(false);
    for step in 0..40 {
        program.call("step", |program| {
            program.work("compute", |rank| if rank == 0 { 10.0 } else { 2.0 + 0.2 * f64::from(step) });
            program.allreduce();
        });
    }
    let run = program.finish();
    let (phases, trace) = (phases(&run), run.trace().unwrap());
    let found = phases.main_loop().unwrap();
    let [part, whole] = [found.representative, found.span()].map(|span| efficiencies(trace, &[span])[0]);
    assert!(is_close(whole, 0.6925, 1e-6) && (part - whole).abs() < 0.01, "{part} for {whole}");
}

#[test]
fn a_burst_of_calls_beside_a_long_one_is_no_phase() {
    let mut program = Program::new(false);
    (0..60).for_each(|call| program.work("parse", |_| if call == 30 { 300.0 } else { 0.001 }));
    let phases = phases(&program.steps([10.0; 40]));
    assert_eq!(kinds(&phases), ["start-up", "iterative", "output"]);
}

#[test]
fn a_profile_has_no_phases() {
    Folder::with(&[("stacks", "main;solve 3\n")]).refuses("phases stacks", &["stacks", "takes a trace"]);
}

fn loops(entries: &Value) -> Vec<&Value> {
    let periodic = list(entries).iter().filter(|entry| !entry["period_s"].is_null());
    periodic.flat_map(|entry| [entry].into_iter().chain(loops(&entry["children"]))).collect()
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn recorded_loops_have_their_periods_counts_and_names() {
    let folder = Folder::new();
    let report = |case: &str| folder.json(&format!("phases {}", trace_corpus(case).display()));
    let periodic = "periodic periodic-nested periodic-perturbed periodic-two-phases";
    let faulty = "allreduce-wait balanced barrier-imbalance barrier-imbalance-fixed early-reduce halo-waitall \
                  halo-waitall-fixed late-broadcast late-receiver late-sender serialized-pipeline subcomm-allreduce";
    for case in periodic.split(' ').chain(faulty.split(' ')) {
        let case = format!("planted/{case}");
        let expected = std::fs::read(trace_corpus(&case).join("expected.json")).unwrap();
        let (expected, report): (Value, _) = (serde_json::from_slice(&expected).unwrap(), report(&case));
        assert_eq!(loops(&report["phases"]).len(), list(&expected["loops"]).len(), "{case}");
        for (found, expected) in loops(&report["phases"]).into_iter().zip(list(&expected["loops"])) {
            assert_eq!((&found["function"], &found["iterations"]), (&expected["function"], &expected["iterations"]));
            assert!(is_close(number(&found["period_s"]), number(&expected["median_period_s"]), 0.001), "{case}");
            let keys = ["load_balance", "communication_efficiency", "parallel_efficiency"];
            let [part, whole] = ["representative", "steady"].map(|key| numbers(&found[key], keys));
            assert!(
                part.iter().zip(whole).all(|(part, whole)| (part - whole).abs() < 0.02),
                "{case}: {part:?}, {whole:?}"
            );
        }
    }
    assert_eq!(report("planted/periodic-perturbed")["phases"][1]["perturbed_iterations"], Value::from_iter(40..50));
    assert!(loops(&report("planted/aperiodic")["phases"]).is_empty());
    // Its first thread only polls, at a pace of its own.
    assert_ne!(report("chrome/hta-nccl")["thread"], 0);
    let partdiff = report("otf2/partdiff-4x4-1000it");
    let [found] = loops(&partdiff["phases"])[..] else { panic!("not one loop") };
    assert_eq!((&found["function"], &found["iterations"]), (&"calculate".into(), &1000.into()));
    assert!(is_close(number(&found["period_s"]), 0.633, 0.01));
}
