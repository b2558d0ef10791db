//! Paraver's records, and the time axis of Chrome's trace events.

use serde_json::json;

use super::commands::{NAMES, RECORDS};
use crate::support::{Folder, gzip, number, numbers};

fn paraver(threads: &str, records: &str) -> Folder {
    let records = format!("#Paraver (1/1/27 at 9:00):10000000:1:1:{threads}\n{}\n", records.replace(' ', "\n"));
    Folder::with(&[("a.prv", &*records), ("a.pcf", NAMES)])
}

#[test]
fn paraver_records_may_be_packed_and_out_of_order() {
    let mut lines: Vec<&str> = RECORDS.lines().collect();
    lines[1..].reverse();
    let folder = Folder::with(&[("a.prv.gz", gzip(lines.join("\r\n") + "\r\n")), ("a.pcf", NAMES.into())]);
    assert_eq!(folder.outline("."), "MPI_Recv 2, MPI_Send 0.000001, f 4, g 1");
    assert_eq!(folder.warnings("top ."), "");
}

#[test]
fn mpi_calls_lie_under_their_callers() {
    let folder = paraver(
        "1(1:1)",
        "1:1:1:1:1:0:4000000:1 2:1:1:1:1:4000000:50000002:8 2:1:1:1:1:4000000:70000001:3:70000002:4 \
         1:1:1:1:1:4000000:7000000:5 2:1:1:1:1:7000000:50000002:0 1:1:1:1:1:7000000:10000000:1",
    );
    assert_eq!(
        folder.outline("a.prv"),
        "Running 7, main 0, main;__solver_MOD_exchange 0, main;__solver_MOD_exchange;MPI_Barrier 3"
    );
}

#[test]
fn a_cut_through_a_barrier_does_not_shift_the_later_ones() {
    let folder = paraver(
        "2(1:1,1:1)",
        "#2027:CUTTER:ORIGINAL 2:1:1:1:1:1000000:50000002:0 2:1:1:2:1:900000:50000002:8 2:1:1:2:1:1000000:50000002:0 \
         2:1:1:1:1:3000000:50000002:8 2:1:1:2:1:9000000:50000002:8 2:1:1:1:1:10000000:50000002:0 2:1:1:2:1:10000000:50000002:0",
    );
    assert_eq!(number(&folder.json("indices a.prv")["waits"]["wait_at_barrier"]), 6.0);
    assert!(folder.warnings("top a.prv").contains("cut from a longer trace"));
}

#[test]
fn threads_wait_at_the_end_of_a_parallel_region() {
    let folder = paraver(
        "1(2:1)",
        "1:1:1:1:1:0:6000000:1 2:1:1:1:1:4000000:60000001:3:60000018:1 2:1:1:1:1:6000000:60000018:0 \
         1:1:1:1:1:6000000:10000000:7 2:1:1:1:1:10000000:60000001:0 \
         1:1:1:1:2:4000000:10000000:1 2:1:1:1:2:4000000:60000018:1 2:1:1:1:2:10000000:60000018:0",
    );
    let indices = folder.json("indices a.prv");
    assert_eq!(number(&indices["waits"]["wait_at_omp_barrier"]), 4.0);
    assert_eq!(numbers(&indices, ["load_balance", "parallel_efficiency"]), [1.0, 0.6]);
    let [serial, region] = numbers(&indices["hybrid"], ["serial_region_efficiency", "openmp_region_efficiency"]);
    assert!((serial - 0.8).abs() < 1e-12 && (region - 0.8).abs() < 1e-12, "{serial}, {region}");
    assert_eq!(folder.top("a.prv --metric omp_delay_cost")["f"].0, 4.0);
    assert_eq!(number(&folder.json("whatif a.prv --balance f")["predicted_s"]), 8.0);
}

#[test]
fn damaged_paraver_records_are_refused_by_line() {
    let cases = [
        ("1:1:1:3:1:0:5:1", "no thread 1.3.1"),
        ("1:1:1:1:1:9:5:1", "ends before it begins"),
        ("2:1:1:1:1:5:50000001", "does not have 7 fields"),
        ("1:1:1:1:1:0:5.5:1", "`5.5` is not a whole number"),
        ("1:1:1:1:1:0:99999999999999999:1", "far beyond"),
    ];
    for (record, cause) in cases {
        paraver("1(1:1)", record).refuses("top a.prv", &["line 2", cause]);
    }
    paraver("2(1:1)", "").refuses("top a.prv", &["line 1"]);
    assert!(Folder::with(&[("a.prv", RECORDS)]).warnings("top a.prv").contains("no .pcf"));
}

#[test]
fn the_ranks_of_a_chrome_trace_share_one_time_axis() {
    let trace = |rank: u32, start: u64| {
        let event =
            |name: &str, ts: u64, dur: u64| json!({"ph": "X", "name": name, "pid": 1, "tid": 1, "ts": ts, "dur": dur});
        let events = [event("step", start, 100), event("copy", start + 10, 30), event("send", start + 30, 30)];
        json!({"distributedInfo": {"rank": rank}, "traceEvents": events}).to_string()
    };
    let folder = Folder::with(&[
        ("job/a.json", trace(0, 1_700_000_000_000_000)),
        ("job/b.json", trace(1, 1_700_000_000_000_050)),
    ]);
    assert_eq!(folder.outline("job"), "step 100, step;copy 60, step;send 60");
    assert_eq!(folder.outline("job --between 100us..150us"), "step 40, step;copy 0, step;send 10");
}
