//! What a profile, a pair and a series can tell, and what they cannot.

use callscape::diagnose::{Diagnosis, Verdict};
use callscape::model::{About, Frame, Location, Metric, NodeId, Run, RunBuilder, with_breakdown};

use super::{by_command, diagnosed, summaries};
use crate::support::{Folder, is_close};

/// Each line of `stacks` is a call path, and then a value for each metric.
fn profile(metrics: &[(&str, &str)], locations: &[(u32, u32)], stacks: impl Fn(u32, u32) -> String) -> Run {
    let mut builder = RunBuilder::new(About { states_ranks: true, ..About::default() });
    metrics.iter().for_each(|(name, unit)| _ = builder.metric(Metric::new(name, unit)));
    for &(rank, thread) in locations {
        let location = builder.location(Location { rank, thread });
        builder.set_host(rank, &format!("node{}", rank / 2));
        for line in stacks(rank, thread).lines() {
            let (path, values) = line.split_once(" = ").unwrap();
            let node = path.split(';').fold(NodeId::ROOT, |caller, name| builder.tree.call(caller, Frame::named(name)));
            values
                .split(' ')
                .zip(0..)
                .for_each(|(it, metric)| builder.add(metric, node, location, it.parse().unwrap()));
        }
    }
    with_breakdown(builder.finish().unwrap()).unwrap()
}

const TIME: (&str, &str) = ("time", "s");
const ALONE: &[(u32, u32)] = &[(0, 0)];

fn ranks(count: u32) -> Vec<(u32, u32)> {
    (0..count).map(|rank| (rank, 0)).collect()
}

fn kinds(diagnosis: &Diagnosis) -> Vec<&str> {
    diagnosis.findings.iter().map(|finding| finding.kind.as_str()).collect()
}

#[test]
fn rank_files_show_a_static_imbalance_and_leave_the_waits_unknown() {
    let folder = Folder::new();
    for rank in 0..4 {
        let (work, wait) = if rank == 2 { (900, 10) } else { (500, 410) };
        folder.write(
            &format!("run/{rank}.folded"),
            format!("main;solve {work}\nmain;pack 90\nmain;MPI_Barrier {wait}\n"),
        );
    }
    let diagnosis = by_command(&folder, "run");
    assert_eq!(summaries(&diagnosis), ["load_imbalance/uneven_work: MPI_Barrier [0, 1, 3] < solve [2]"]);
    assert!(is_close(diagnosis.findings[0].severity, 0.3, 1e-6));
    let waits = diagnosis.search.iter().find(|it| it.rule == "wait_at_barrier").unwrap();
    assert_eq!(waits.verdict, Verdict::Unknown);
    assert!(waits.experiment.as_ref().unwrap().command.starts_with("callscape record"));
    assert_eq!(
        summaries(&by_command(&folder, "run --ranks 0,1,3")),
        ["communication_time/hidden_waiting: MPI_Barrier [0, 1, 3]"]
    );
    assert!(folder.text("diagnose run").contains("Cause     main › solve, on rank 2"));
    assert!(folder.text("diagnose run --format csv").contains(",main;solve,"));
}

#[test]
fn a_rank_that_ends_late_is_found_without_mpi() {
    let run = profile(&[TIME], &ranks(4), |rank, _| format!("run = 10\nrun;dump = {}", if rank == 3 { 40 } else { 0 }));
    let diagnosis = diagnosed(run);
    assert_eq!(summaries(&diagnosis), ["load_imbalance/serial_work:  [0, 1, 2] < dump [3]"]);
    assert!(is_close(diagnosis.findings[0].severity, 0.6, 1e-6));
}

#[test]
fn work_that_is_waited_for_on_the_spot_explains_no_other_wait() {
    let diagnosis = diagnosed(profile(&[TIME], &ranks(4), |rank, _| {
        let [write, wait] = if rank == 0 { [3, 0] } else { [0, 3] };
        format!(
            "main;save;format = {write}\nmain;save;MPI_Barrier = {wait}\nmain;solve = 9\nmain;MPI_Waitall = {}",
            wait / 3
        )
    }));
    assert_eq!(summaries(&diagnosis), ["load_imbalance/serial_work: MPI_Barrier [1, 2, 3] < format [0]"]);
    assert_eq!(diagnosis.findings[0].also, []);
}

#[test]
fn a_slow_node_is_named() {
    let diagnosis = diagnosed(profile(&[TIME], &ranks(8), |rank, _| {
        let pace = if rank / 2 == 1 { 1.4 } else { 1.0 };
        format!("main;a = {}\nmain;b = {}\nmain;MPI_Allreduce = {}", 6.0 * pace, 4.0 * pace, 14.1 - 10.0 * pace)
    }));
    assert_eq!(summaries(&diagnosis), ["load_imbalance/slow_node: MPI_Allreduce [0, 1, 4, 5, 6, 7] < a [2, 3]"]);
    assert!(diagnosis.findings[0].advice.contains("node1"));
}

#[test]
fn empty_helper_threads_raise_nothing() {
    let stacks = |_, thread| if thread == 0 { "main;solve = 10\nmain;MPI_Allreduce = 0.1" } else { "" }.to_owned();
    assert_eq!(summaries(&diagnosed(profile(&[TIME], &[(0, 0), (0, 1), (0, 2), (1, 0)], stacks))), [""; 0]);
}

#[test]
fn a_serial_section_costs_all_the_workers() {
    for region in ["!$omp parallel @a.c:3", "main._omp_fn.0"] {
        let stacks = |_, thread| format!("main;{region} = 6\nmain;setup = {}", if thread == 0 { 4 } else { 0 });
        let diagnosis = diagnosed(profile(&[TIME], &[(0, 0), (0, 1), (0, 2), (0, 3)], stacks));
        assert_eq!(summaries(&diagnosis), ["serial_section: setup [0] < setup [0]"]);
        assert!(is_close(diagnosis.findings[0].severity, 0.3, 1e-6), "{region}");
    }
}

#[test]
fn a_sampler_misses_threads_that_sleep_in_a_region() {
    let stacks = |_, thread| format!("main;main._omp_fn.0 = {}", if thread == 0 { 10 } else { 4 });
    let diagnosis = diagnosed(profile(&[TIME], &[(0, 0), (0, 1)], stacks));
    assert_eq!(kinds(&diagnosis), ["idle_threads"]);
    assert!(is_close(diagnosis.findings[0].severity, 0.3, 1e-6));
}

#[test]
fn libraries_costs_are_charged_to_their_callers() {
    let calls = [
        ("malloc;_int_malloc", "allocation_overhead"),
        ("pthread_mutex_lock", "lock_overhead"),
        ("fwrite", "io"),
        ("cudaMemcpy", "gpu_transfers"),
    ];
    for (call, kind) in calls {
        let run = |time: f64| profile(&[TIME], ALONE, |_, _| format!("main;solve = 8\nmain;fill;{call} = {time}"));
        let finding = &diagnosed(run(2.0)).findings[0];
        assert_eq!((finding.kind.as_str(), finding.cause.as_ref().unwrap().path.join(";")), (kind, "main;fill".into()));
        assert!(is_close(finding.severity, 0.2, 1e-6));
        assert_eq!(summaries(&diagnosed(run(0.1))), [""; 0]);
    }
}

#[test]
fn counters_show_stalls() {
    let metrics = [TIME, ("PAPI_TOT_INS", ""), ("PAPI_TOT_CYC", ""), ("PAPI_L3_TCM", "")];
    let of = |misses: &str| {
        let stacks = format!("main;dense = 5 2e10 1e10 1e3\nmain;gather = 5 2e9 1e10 {misses}");
        summaries(&diagnosed(profile(&metrics, ALONE, |_, _| stacks.clone())))
    };
    assert_eq!([of("1e3"), of("1e8")], [["low_ipc: gather [0]"], ["cache_misses: gather [0]"]]);
}

#[test]
fn tiny_functions_get_a_filter_file() {
    let stacks = "main;solve = 6 100\nmain;solve;double& at(int) = 4 4e7\nmain;rare = 1e-6 10";
    let diagnosis = diagnosed(profile(&[TIME, ("visits", "")], ALONE, |_, _| stacks.into()));
    assert_eq!(kinds(&diagnosis), ["measurement_overhead"]);
    let filter = "SCOREP_REGION_NAMES_BEGIN\n  EXCLUDE\n    double&\\ at(int)\nSCOREP_REGION_NAMES_END\n";
    assert_eq!(diagnosis.findings[0].filter_file.as_deref(), Some(filter));
}

#[test]
fn a_pair_has_regressions_and_improvements() {
    let folder = Folder::with(&[
        ("old.folded", "main;a;sort 100\nmain;b;sort 100\nmain;parse 400\nmain;rest 400\n"),
        ("new.folded", "main;a;sort 250\nmain;b;sort 150\nmain;parse 200\nmain;rest 400\n"),
    ]);
    for arguments in ["new.folded --baseline old.folded", "old.folded new.folded"] {
        let diagnosis = by_command(&folder, arguments);
        assert_eq!(summaries(&diagnosis), ["regression: sort [0]"]);
        assert!(is_close(diagnosis.findings[0].severity, 0.2, 1e-6));
        assert_eq!(diagnosis.improvements[0].path, ["main", "parse"]);
    }
    assert_eq!(summaries(&by_command(&folder, "old.folded --baseline old.folded")), [""; 0]);
}

#[test]
fn a_series_has_paths_that_do_not_scale() {
    let folder = Folder::new();
    for (size, rank) in [2, 8].into_iter().flat_map(|size| (0..size).map(move |rank| (size, rank))) {
        folder.write(&format!("p{size}/{rank}.folded"), format!("main;solve {}\nmain;setup 400\n", 4800 / size));
    }
    let diagnosis = by_command(&folder, "p2 p8 --strong");
    assert_eq!((kinds(&diagnosis), diagnosis.run.as_str()), (vec!["poor_scaling"], "p8"));
    assert!(diagnosis.findings[0].path == ["main", "setup"] && is_close(diagnosis.findings[0].severity, 0.3, 1e-6));
}

#[test]
fn a_very_deep_stack_is_no_trouble() {
    let folder = Folder::with(&[("deep.folded", format!("{}leaf 700\n{0}write 300\n", "down;".repeat(100_000)))]);
    assert_eq!(kinds(&by_command(&folder, "deep.folded")), ["io"]);
}

#[test]
fn volume_is_blamed_only_for_time_that_the_bytes_account_for() {
    let metrics = [TIME, ("visits", ""), ("bytes_sent", "bytes"), ("bytes_received", "bytes")];
    let of = |bytes: &str| {
        let stacks = format!("main;solve = 6 1 0 0\nmain;MPI_Sendrecv = 4 10 {bytes} {bytes}");
        diagnosed(profile(&metrics, &ranks(2), |_, _| stacks.clone()))
    };
    assert_eq!([kinds(&of("4e9")), kinds(&of("1e6"))], [["communication_volume"], ["communication_time"]]);
}

#[test]
fn hot_spots_are_shares_of_the_measured_time() {
    let stacks = |_, _| "main;step = 4\nmain;step;step._omp_fn.0 = 6".to_owned();
    let spots = diagnosed(profile(&[TIME], &[(0, 0), (0, 1)], stacks)).hot_spots;
    assert!(is_close(spots[0].severity, 0.6, 1e-9) && is_close(spots[1].severity, 0.4, 1e-9));
}
