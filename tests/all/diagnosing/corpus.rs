//! The planted faults, and real codes whose findings have been read.

use std::collections::BTreeMap;

use callscape::diagnose::Diagnosis;
use serde_json::Value;

use super::{by_command, summaries};
use crate::support::{Folder, corpus, is_close, list, number, text};

fn of(case: &str, options: &str) -> Diagnosis {
    by_command(&Folder::new(), &format!("{} {options}", corpus(case).display()))
}

fn planted(case: &str) -> (String, Value) {
    let case = format!("../traces/planted/{case}");
    let expected = serde_json::from_slice(&std::fs::read(corpus(&case).join("expected.json")).unwrap()).unwrap();
    (case, expected)
}

fn within(expected: &Value) -> String {
    format!("--within {}", text(&expected["pop"]["function"]))
}

const STATIC: [&str; 8] = [
    "allreduce-wait",
    "barrier-imbalance",
    "early-reduce",
    "halo-waitall",
    "late-broadcast",
    "late-receiver",
    "late-sender",
    "subcomm-allreduce",
];

#[test]
#[ignore = "needs ../shared/corpus"]
fn the_planted_fault_is_the_only_finding() {
    for name in STATIC.into_iter().chain(["serialized-pipeline", "tiny-messages"]) {
        let (case, expected) = planted(name);
        let (findings, fault) = (of(&case, &within(&expected)).findings, &expected["planted"][0]);
        assert_eq!(findings.len(), 1, "{name}");
        let found = serde_json::to_value(&findings[0]).unwrap();
        let kind = if name == "serialized-pipeline" { "serialisation".into() } else { fault["pattern"].clone() };
        let ranks = fault.get("waiting_ranks").unwrap_or(&fault["sending_ranks"]);
        assert_eq!([&found["kind"], &found["path"], &found["ranks"]], [&kind, &fault["call_path"], ranks], "{name}");
        if STATIC.contains(&name) {
            assert_eq!(
                [&found["cause"]["path"], &found["cause"]["ranks"]],
                [&fault["cause_call_path"], &fault["cause_ranks"]]
            );
            let share =
                number(&fault["measured_wait_s"]) / number(&expected["pop"]["runtime_s"]) / number(&expected["ranks"]);
            assert!(is_close(findings[0].severity, share, 0.05), "{name}");
        }
    }
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn healthy_runs_have_none_and_gains_match_the_fixed_runs() {
    for name in ["balanced", "barrier-imbalance-fixed", "halo-waitall-fixed"] {
        let (case, fixed) = planted(name);
        assert_eq!([summaries(&of(&case, &within(&fixed))), summaries(&of(&case, ""))], [[""; 0]; 2]);
        if let Some((case, faulty)) = name.strip_suffix("-fixed").map(planted) {
            let gain = of(&case, &within(&faulty)).findings[0].gain.clone().unwrap().seconds.unwrap();
            assert!(is_close(number(&faulty["pop"]["runtime_s"]) - gain, number(&fixed["pop"]["runtime_s"]), 0.03));
        }
    }
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn a_profile_of_the_same_data_finds_the_static_imbalances() {
    for name in STATIC.into_iter().chain(["balanced", "halo-waitall-fixed", "serialized-pipeline"]) {
        let ((case, expected), folder) = (planted(name), Folder::new());
        for rank in 0..expected["ranks"].as_u64().unwrap() {
            let tree = folder.tree(&format!("{} --ranks {rank}", corpus(&case).display()));
            let line = |(path, node): (&String, &Value)| format!("{path} {:.0}\n", 1e6 * number(&node["self"]));
            folder.write(&format!("run/{rank}.folded"), tree.iter().map(line).collect::<String>());
        }
        let findings = by_command(&folder, "run").findings;
        let causes: Vec<_> = findings.iter().filter(|it| it.kind == "load_imbalance").map(|it| &it.cause).collect();
        let faults = list(&expected["planted"]).iter().filter(|fault| !fault["cause_ranks"].is_null());
        let mut faults: Vec<_> =
            faults.map(|it| serde_json::json!({"path": it["cause_call_path"], "ranks": it["cause_ranks"]})).collect();
        // Totals cannot tell that the even ranks, which work as long as rank 3, have a communicator of their own.
        faults.iter_mut().filter(|_| name == "subcomm-allreduce").for_each(|it| it["ranks"] = [0, 2, 3, 4].into());
        assert_eq!(serde_json::to_value(causes).unwrap(), Value::from(faults), "{name}");
    }
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn tealeaf_s_wait_costs_all_threads_and_its_tuning_is_explained() {
    let (baseline, optimized) = ("cube/tealeaf-waitstates-baseline", "cube/tealeaf-waitstates-optimized");
    let findings = of(baseline, "").findings;
    assert_eq!((findings.len(), findings[0].kind.as_str()), (1, "wait_at_nxn"));
    assert!(is_close(findings[0].severity, 33.496 / 8.0 / 99.8, 0.01));
    assert_eq!(findings[0].cause.as_ref().unwrap().ranks, [1]);
    let better = of(optimized, &format!("--baseline {}", corpus(baseline).display())).improvements;
    let better: Vec<_> = better.iter().map(|it| it.path.last().unwrap().as_str()).collect();
    assert_eq!(better, ["!$omp do @tea_leaf_cg.f90:294", "MPI_Allreduce"]);
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn bt_mz_is_told_its_overhead_and_gets_a_filter() {
    let (folder, unfiltered) = (Folder::new(), corpus("cube/btmz-unfiltered"));
    let diagnosis = by_command(&folder, &format!("{} --filter-file f.filt", unfiltered.display()));
    // The filtered run takes 563 s of thread time in place of 1,888.
    assert!(
        diagnosis.findings[0].kind == "measurement_overhead" && is_close(diagnosis.findings[0].severity, 0.70, 0.1)
    );
    let filter = folder.read("f.filt");
    assert!(
        ["binvcrhs", "matmul_sub", "matvec_sub"].iter().all(|name| filter.contains(name)) && !filter.contains("solve")
    );
    let pair = of("cube/btmz-unfiltered", &format!("--baseline {}", corpus("cube/btmz-filtered").display()));
    assert_eq!(
        pair.findings.iter().map(|it| it.kind.as_str()).collect::<Vec<_>>(),
        ["measurement_overhead", "wait_at_omp_barrier"]
    );
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn real_profiles_have_the_findings_that_were_read() {
    let kinds = BTreeMap::from([
        ("blast", "communication_time many_small_messages load_imbalance"),
        ("btmz-bad", "wait_at_omp_barrier serial_section"),
        ("btmz-filtered", "wait_at_omp_barrier"),
        ("btmz-unfiltered", "measurement_overhead wait_at_omp_barrier"),
        ("btmz-waitstates", "wait_at_omp_barrier"),
        ("cachesim", "allocation_overhead"),
        ("cksum", "io"),
        ("counter-wraparound", "measurement_overhead load_imbalance"),
        ("cpi-callpath", "communication_time"),
        ("cube/lulesh", "load_imbalance"),
        ("hpcviewer-233", "wait_at_omp_barrier allocation_overhead load_imbalance"),
        ("json/lulesh-weak-p008", "communication_time load_imbalance"),
        ("json/lulesh-weak-p064", "communication_time"),
        ("json/lulesh-weak-p512", "communication_time"),
        ("lulesh-spot", "communication_time"),
        ("mapflow", "load_imbalance measurement_overhead load_imbalance"),
        ("saxpy", "gpu_transfers"),
        ("sucrase", "allocation_overhead"),
        ("tealeaf-waitstates-baseline", "wait_at_nxn"),
        ("vertx", "io"),
        ("xmain", "load_imbalance"),
    ]);
    let cases: Value = serde_json::from_slice(&std::fs::read(corpus("expected.json")).unwrap()).unwrap();
    for case in list(&cases).iter().map(|case| text(&case["case"])) {
        let found: Vec<String> = of(&case, "").findings.into_iter().map(|finding| finding.kind).collect();
        let read = kinds.iter().find(|(name, _)| case.contains(*name)).map_or("", |(_, kinds)| kinds);
        assert_eq!(found.join(" "), read, "{case}");
    }
}
