//! Real traces, against what other tools found in them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use callscape::import::{Options, load};
use callscape::model::Run;
use callscape::progress::Progress;
use serde_json::Value;

use crate::support::{Folder, list, number, numbers, text};

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/corpus/traces")
}

/// Each case's folder, and what is expected of it.
fn cases() -> Vec<(String, Value)> {
    let read = |path: PathBuf| serde_json::from_slice::<Value>(&std::fs::read(path).unwrap()).unwrap();
    let public = read(root().join("expected.json"));
    let public =
        list(&public).iter().map(|case| (root().join(text(&case["format"])).join(text(&case["case"])), case.clone()));
    let planted =
        root().join("planted").read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|it| it.is_dir());
    let all = public.chain(planted.map(|folder| (folder.clone(), read(folder.join("expected.json")))));
    all.map(|(folder, case)| (folder.display().to_string(), case)).collect()
}

/// Those that have the key. There must be some.
fn cases_with(key: &str) -> Vec<(String, Value)> {
    let found: Vec<_> = cases().into_iter().filter(|(_, case)| !case[key].is_null()).collect();
    assert!(found.len() > 1, "no case has {key}");
    found
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn functions_have_their_times() {
    for (path, case) in cases_with("functions") {
        let (top, unit) =
            (Folder::new().json(&format!("top -n 0 {path}")), if case["format"] == "chrome" { 1e-6 } else { 1.0 });
        for function in list(&case["functions"]) {
            // This reference counts the messages inside a broadcast both for it and for themselves.
            let key = if case["case"] == "qsort-2004" && function["name"] == "MPI_Bcast" { "total" } else { "self" };
            let named = list(&top["functions"]).iter().filter(|found| found["name"] == function["name"]);
            let (found, expected) =
                (named.map(|it| number(&it[key]) * unit).sum::<f64>(), number(&function["exclusive_s"]));
            assert!((found - expected).abs() <= 1e-6 * (1.0 + expected), "{path}: {found} for {function}");
        }
    }
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn waits_are_the_references() {
    for (path, case) in cases_with("wait_totals_s") {
        let waits = &Folder::new().json(&format!("indices {path}"))["waits"];
        for pattern in
            ["late_sender", "late_receiver", "wait_at_barrier", "wait_at_nxn", "late_broadcast", "early_reduce"]
        {
            let references = [&case, &case["scalasca"]].into_iter().filter(|source| !source.is_null());
            let mut expected = references.map(|source| source["wait_totals_s"][pattern].as_f64().unwrap_or(0.0));
            let found = number(&waits[pattern]);
            assert!(expected.any(|it| (found - it).abs() <= (1e-3 * it).max(1e-4)), "{path}: {pattern} is {found}");
        }
    }
}

fn read(path: &str) -> Arc<Run> {
    load(&[path.into()], &Options::default(), &Progress::default()).unwrap().runs[0].clone()
}

/// In a collective operation, Scalasca does not pass on the share of the rank that last exchanged a message with the
/// latecomer. Here that share falls on an OpenMP barrier, and so Scalasca's costs are a tenth short of the waiting.
const HYBRID: &str = "partdiff-4x4-1000it";

#[test]
#[ignore = "needs ../shared/corpus"]
fn a_hybrid_runs_delay_costs_are_scalascas_and_what_those_lack() {
    let folder = root().join("otf2").join(HYBRID).display().to_string();
    let (ours, theirs) = (read(&folder), read(&format!("{folder}/scout.cubex")));
    // In all, and in the parallel loop.
    let sums = |run: &Run, metrics: &[&str]| {
        let values =
            metrics.iter().flat_map(|name| run.tree().nodes().zip(run.own(run.metric_named(name).unwrap()).iter()));
        values.fold([0.0; 2], |[all, in_loop], (node, value)| {
            [all + value, in_loop + if run.tree().name(node).starts_with("!$omp for") { *value } else { 0.0 }]
        })
    };
    let [waiting, _] = sums(&ours, &["late_sender", "late_receiver", "wait_at_barrier", "wait_at_nxn"]);
    let short = sums(&theirs, &["delay_latesender", "delay_latereceiver", "delay_barrier", "delay_n2n"]);
    let long = sums(&theirs, &["delay_latesender_longterm", "delay_n2n_longterm"]);
    let lacking = waiting - short[0] - long[0];
    for (metric, expected) in [("delay_short_term", short), ("delay_long_term", long.map(|cost| cost + lacking))] {
        let found = sums(&ours, &[metric]);
        assert!(
            (0..2).all(|at| (found[at] / expected[at] - 1.0).abs() < 0.005),
            "{metric}: {found:?}, not {expected:?}"
        );
    }
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn the_largest_cause_and_critical_entry_are_scalascas() {
    for (path, case) in cases_with("scalasca") {
        for (metric, key) in [("delay_cost", "largest_mpi_delay_costs"), ("critical_path", "largest_on_critical_path")]
        {
            let tree = Folder::new().tree(&format!("{path} --metric {metric}"));
            let (found, node) =
                tree.iter().max_by(|a, b| number(&a.1["self"]).total_cmp(&number(&b.1["self"]))).unwrap();
            let expected = &case["scalasca"][key][0];
            let names: Vec<String> = list(&expected["call_path"]).iter().map(text).collect();
            assert!(found.ends_with(&names[names.len().min(2) - 1..].join(";")), "{path}: {found}, not {expected}");
            let ratio = number(&node["self"]) / number(&expected["total_s"]);
            let is_tested_above = case["case"] == HYBRID && metric == "delay_cost";
            assert!((0.98..1.02).contains(&ratio) || is_tested_above, "{path}: {metric} is {ratio} of Scalasca's");
        }
    }
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn efficiencies_are_the_published_ones() {
    let keys = ["load_balance", "communication_efficiency", "parallel_efficiency"];
    for (path, case) in cases_with("pop") {
        let within = case["pop"]["function"].as_str().map(|name| format!("--within {name}")).unwrap_or_default();
        let indices = Folder::new().json(&format!("indices {path} {within}"));
        for (found, expected) in numbers(&indices, keys).into_iter().zip(numbers(&case["pop"], keys)) {
            assert!((found - expected).abs() <= 1e-3, "{path}: {found}, not {expected}");
        }
        let published = &case["published_model_factors"];
        let factors =
            [("serialisation_efficiency", "Serialization efficiency"), ("transfer_efficiency", "Transfer efficiency")];
        for (key, name) in factors.into_iter().filter(|_| !published.is_null()) {
            assert!((100.0 * number(&indices[key]) - number(&published[name])).abs() <= 1.0, "{path}: {key}");
        }
    }
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn a_series_has_the_published_scalabilities() {
    let epoch = cases_with("published_model_factors");
    let paths: Vec<&str> = epoch.iter().map(|(path, _)| path.as_str()).collect();
    let series = Folder::new().json(&format!("indices {}", paths.join(" ")));
    assert_eq!(list(&series["runs"]).len(), epoch.len());
    for (run, (path, case)) in list(&series["runs"]).iter().zip(&epoch) {
        let factors = ["Computation", "Instruction", "IPC", "Frequency"].map(|name| format!("{name} scalability"));
        for name in factors.into_iter().chain(["Global efficiency".into()]) {
            let found = 100.0 * number(&run[name.to_lowercase().replace(' ', "_")]);
            assert!((found - number(&case["published_model_factors"][&name])).abs() <= 0.1, "{path}: {name} {found}");
        }
    }
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn a_replay_returns_every_time_and_the_critical_path_spans_the_run() {
    for (path, _) in cases() {
        let run = read(&path);
        let (measured, replayed) = (run.trace().unwrap(), run.trace().unwrap().replayed(&[]).unwrap());
        assert!(measured.tracks.iter().zip(&replayed.tracks).all(|(one, other)| one.times == other.times), "{path}");
        assert_eq!(measured.span, replayed.span, "{path}");
        let on_path: i64 = measured.critical_path().iter().map(|segment| segment.span.length()).sum();
        let has_calls = measured.tracks.iter().any(|track| !track.calls.is_empty()) && !path.contains("multichunk");
        assert!(!has_calls || on_path as f64 >= 0.99 * measured.span.length() as f64, "{path}: {on_path}");
    }
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn balancing_predicts_the_fixed_runs() {
    let predicted = |path: &str, case: &Value, function: &str| {
        let within = text(&case["pop"]["function"]);
        numbers(
            &Folder::new().json(&format!("whatif {path} --within {within} --balance {function}")),
            ["measured_s", "predicted_s"],
        )
    };
    let named = |name: &Value| cases().into_iter().find(|(_, case)| case["case"] == *name).unwrap();
    for (path, case) in cases_with("fixed_by") {
        let [_, found] = predicted(&path, &case, &text(list(&case["planted"][0]["cause_call_path"]).last().unwrap()));
        let fixed = number(&named(&case["fixed_by"]).1["pop"]["runtime_s"]);
        assert!((found / fixed - 1.0).abs() <= 0.03, "{path}: {found}, not {fixed}");
    }
    let (path, case) = named(&"serialized-pipeline".into());
    let [measured, found] = predicted(&path, &case, "sweep_block");
    assert!((found / measured - 1.0).abs() <= 0.002, "{found} after {measured}");
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn plain_eztrace_is_aligned_and_called_incomplete() {
    for case in ["eztrace-stock-probe", "eztrace-stock-lammps"] {
        let indices = Folder::new().json(&format!("indices {}", root().join("planted").join(case).display()));
        assert!(text(&indices["warnings"][0]).contains("matching is incomplete"), "{case}");
        assert_ne!(indices["waits"]["late_sender"], 0.0, "{case}");
        assert!((0.01..0.1).contains(&number(&indices["clock_offset_s"])), "{case}: {}", indices["clock_offset_s"]);
    }
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn scalascas_report_gives_the_indices_of_its_trace() {
    let folder = root().join("otf2/partdiff-16x1-7nodes").display().to_string();
    let [traced, reported] = ["", "/scout.cubex"].map(|file| Folder::new().json(&format!("indices {folder}{file}")));
    assert_eq!(Folder::new().json(&format!("info {folder}"))["runs"][0]["format"], "otf2");
    for key in
        ["/load_balance", "/parallel_efficiency", "/indices/blocking", "/indices/communication", "/waits/late_sender"]
    {
        let [one, other] = [&traced, &reported].map(|indices| number(indices.pointer(key).unwrap()));
        assert!((one / other - 1.0).abs() < 0.01, "{key}: {one} and {other}");
    }
}
