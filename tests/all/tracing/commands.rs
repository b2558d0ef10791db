//! The commands, on a trace small enough to work by hand.

use serde_json::{Value, json};

use crate::support::{Folder, by_path, is_close, number, numbers};

/// Rank 0 computes `f` for 3 s and sends. Rank 1 computes `f` for 1 s, receives, and computes `g` for 1 s.
pub const RECORDS: &str = "\
#Paraver (01/01/2027 at 12:00):4000000:1(2):1:2(1:1,1:1),1
c:1:1:2:1:2
1:1:1:1:1:0:3000000:1
2:1:1:1:1:0:60000019:1
1:2:1:2:1:0:1000000:1
2:2:1:2:1:0:60000019:1
2:2:1:2:1:1000000:60000019:0:50000001:2
1:2:1:2:1:1000000:3000000:3
2:1:1:1:1:3000000:60000019:0:42000050:600:50000001:1
3:1:1:1:1:3000000:3000000:2:1:2:1:1000000:3000000:64:7
2:1:1:1:1:3000001:50000001:0
2:2:1:2:1:3000000:50000001:0:60000019:2
1:2:1:2:1:3000000:4000000:1
2:2:1:2:1:4000000:60000019:0
";

pub const NAMES: &str = "\
STATES
1 Running

EVENT_TYPE
9 50000001 MPI Point-to-point
VALUES
1 MPI_Send
2 MPI_Recv

EVENT_TYPE
9 50000002 MPI Collective Comm
VALUES
8 MPI_Barrier

EVENT_TYPE
7 42000050 PAPI_TOT_INS [Instr completed]

EVENT_TYPE
0 60000019 User function
0 60000018 Executed OpenMP parallel function
0 70000001 Caller at level 1
0 70000002 Caller at level 2
VALUES
1 f
2 g
3 __solv..xchange [__solver_MOD_exchange]
4 main
";

fn example() -> Folder {
    Folder::with(&[("run/a.prv", RECORDS), ("run/a.pcf", NAMES)])
}

#[track_caller]
fn assert_near<const N: usize>(value: &Value, keys: [&str; N], expected: [f64; N]) {
    let found = numbers(value, keys);
    assert!(
        found.iter().zip(expected).all(|(found, expected)| is_close(*found, expected, 1e-6)),
        "{keys:?}: {found:?}"
    );
}

const EFFICIENCIES: [&str; 6] = [
    "runtime_s",
    "load_balance",
    "communication_efficiency",
    "parallel_efficiency",
    "serialisation_efficiency",
    "transfer_efficiency",
];

#[test]
fn waiting_is_found_and_charged_to_its_cause() {
    let folder = example();
    assert_eq!(folder.top("run --metric late_sender --ranks 1")["MPI_Recv"].0, 2.0);
    assert_eq!(folder.top("run --metric delay_cost --ranks 0")["f"].0, 2.0);
    let path = folder.top("run --metric critical_path");
    assert_eq!((path["f"].0, path["g"].0), (3.0, 1.0));
}

#[test]
fn indices_are_of_the_run_a_call_path_and_a_rank() {
    let (folder, whole) = (example(), example().json("indices run"));
    assert_near(&whole, EFFICIENCIES, [4.0, 5.0 / 6.0, 0.75, 0.625, 0.75, 1.0]);
    assert_near(&whole["waits"], ["late_sender", "late_receiver", "wait_at_barrier"], [2.0, 0.0, 0.0]);
    assert_near(&whole["indices"], ["communication", "blocking", "load_imbalance"], [0.25, 0.25, 0.125]);
    assert_near(&whole["ranks"][1]["indices"], ["blocked_receiving", "critical_path"], [0.5, 0.25]);
    assert_eq!(whole["causes"], json!([{"path": ["f"], "delay_cost_s": 2.0}]));
    let of_f = folder.json("indices run --select f");
    assert_near(&of_f["indices"], ["blocking", "load_imbalance", "critical_path"], [0.0, 0.25, 0.75]);
    assert!(folder.text("indices run --format csv").contains("late sender"));
}

#[test]
fn an_index_colours_a_view() {
    let folder = example();
    folder.text("render run --view icicle --colour load-imbalance -o a.svg");
    assert!(folder.read("a.svg").contains("load imbalance index") && folder.read("a.svg").contains("25.0%"));
}

#[test]
fn a_profile_has_the_indices_that_need_no_trace() {
    let folder =
        Folder::with(&[("job/rank0.folded", "main;f 3\n"), ("job/rank1.folded", "main;f 2\nmain;MPI_Recv 2\n")]);
    let indices = folder.json("indices job");
    assert_near(&indices, ["load_balance", "communication_efficiency"], [5.0 / 6.0, 0.75]);
    for unknown in [&indices["runtime_s"], &indices["transfer_efficiency"], &indices["waits"]["late_sender"]] {
        assert!(unknown.is_null());
    }
    folder.refuses("whatif job --ideal-network", &["takes a trace"]);
    folder.refuses("top job --within f", &["takes a trace"]);
}

#[test]
fn a_window_rebuilds_the_tree_and_is_saved_with_the_view() {
    let folder = example();
    assert_eq!(folder.top("run --within g")["g"].0, 1.0);
    let cut = folder.top("run --between 500ms..2 --save-view v.json");
    assert_eq!((cut["f"].0, cut["MPI_Recv"].0), (2.0, 1.0));
    assert_eq!(folder.top("v.json --metric late_sender")["MPI_Recv"].0, 1.0);
    assert_eq!(folder.top("v.json --metric PAPI_TOT_INS")["f"].0, 300.0);
    folder.text("merge run --within g -o g.cct");
    assert_eq!(folder.top("g.cct")["f"].0, 0.0);
    folder.refuses("top run --within h", &["no function `h`"]);
    folder.refuses("top run --between 5..6", &["lasts 4.00 s"]);
}

#[test]
fn predictions_follow_the_dependencies() {
    let folder = example();
    let cases =
        [("", 4.0), ("--scale f=0.5@0", 2.5), ("--scale f=0.5@1", 4.0), ("--balance f", 3.0), ("--speed 2", 2.0)];
    for (options, predicted) in cases.into_iter().chain([("--latency 250ms", 4.25), ("--bandwidth 128B/s", 4.5)]) {
        assert_near(&folder.json(&format!("whatif run {options}")), ["measured_s", "predicted_s"], [4.0, predicted]);
    }
    assert_near(&folder.json("whatif run --within f --balance f"), ["measured_s", "predicted_s"], [3.0, 2.0]);
    folder.refuses("whatif run --scale f=-1", &["factor"]);
    folder.refuses("whatif run --balance MPI_Recv", &["no work"]);
}

#[test]
fn a_prediction_is_a_run_to_compare_and_to_keep() {
    let folder = example();
    folder.text("whatif run --balance f -o even.cct");
    for line in ["diff run --balance f", "diff run even.cct"] {
        assert_near(&by_path(&folder.json(line))["MPI_Recv"], ["before", "after"], [2.0, 0.0]);
    }
    assert_eq!(number(&folder.tree("run --balance f")["f"]["max"]), 2.0);
}

#[test]
fn a_merged_file_keeps_what_was_derived() {
    let folder = example();
    folder.text("merge run -o a.cct");
    for metric in ["late_sender", "delay_cost", "critical_path", "messages"] {
        assert_eq!(
            folder.outline(&format!("a.cct --metric {metric}")),
            folder.outline(&format!("run --metric {metric}"))
        );
    }
    let [kept, traced] = ["a.cct", "run"].map(|input| folder.json(&format!("indices {input}")));
    assert_near(&kept, EFFICIENCIES, numbers(&traced, EFFICIENCIES));
    assert_eq!(kept["waits"], traced["waits"]);
}

#[test]
fn missing_records_are_not_taken_for_no_waiting() {
    let records: String = RECORDS.split_inclusive('\n').filter(|line| !line.starts_with('3')).collect();
    let folder = Folder::with(&[("a.prv", &*records), ("a.pcf", NAMES)]);
    assert!(folder.warnings("indices a.prv").contains("matching is incomplete"));
    let indices = folder.json("indices a.prv");
    assert!(indices["waits"]["late_sender"].is_null() && indices["serialisation_efficiency"].is_null());
}

#[test]
fn messages_of_one_small_size_give_no_time_for_their_volume() {
    let (folder, trace) = (Folder::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/assets/example-trace"));
    folder.refuses(&format!("top {trace} --metric message_volume"), &["message_start_up"]);
    assert_eq!(folder.json(&format!("indices {trace}"))["indices"].get("volume"), Some(&serde_json::Value::Null));
}
