//! What is particular to one format or another.

use proptest::prelude::*;
use serde_json::json;

use crate::samples::{self, CALI, EXPERIMENT, OUTLINE, PERF, TAU_ROWS, folder_of, tau};
use crate::support::{Folder, is_close, number, numbers, seeded};

fn single(content: impl AsRef<[u8]>) -> Folder {
    Folder::with(&[("in", content)])
}

#[test]
fn perf_keeps_events_threads_and_modules_apart() {
    let more = "\n        other 50/50 [000] 2.0: 500000 cpu-clock:  7f00 [unknown] (/lib/libm.so.6)\n";
    let folder = single(format!("{PERF}{more}"));
    assert_eq!(
        folder.outline("in --metric cpu-clock --ranks 1").split(", ").find(|stack| stack.ends_with("500000")),
        Some("other;[libm.so.6] 500000")
    );
    let info = &folder.json("info in")["runs"][0];
    assert_eq!(numbers(info, ["processes", "locations", "wall_time_s"]), [2.0, 3.0, 0.0005]);
    assert_eq!(info["metadata"]["hostname"], "node7");
    assert_eq!(folder.tree("in")["sim;main;solve;smooth"]["module"], "sim");
    single(&PERF[..PERF.len() - 8]).refuses("info in", &["line 16", "cut short"]);
    single(PERF.replace("\t401020", "\tzzz")).refuses("info in", &["line 7", "no frame"]);
}

#[test]
fn perf_needs_no_field_but_the_frames() {
    let frames = "\t4020 solve\n\t4010 main\n\n";
    assert_eq!(single(format!("sim 41 \n{frames}").repeat(2)).outline("in"), "sim 0, sim;main 0, sim;main;solve 2");
    assert!(single(frames.repeat(2)).outline("in").ends_with("main;solve 2"));
}

#[test]
fn perf_samples_stay_whole_across_blocks() {
    let folder = single(format!("{PERF}\n").repeat(5000));
    assert_eq!(
        samples::outline(&folder, "in"),
        "main 5000, main;output 40000, main;solve 10000, main;solve;smooth 20000"
    );
}

#[test]
fn callgrind_files_named_by_process_are_ranks_from_0() {
    let of = |pid: &str, thread: &str| samples::CALLGRIND.replace("pid: 41", &format!("pid: {pid}\nthread: {thread}"));
    let files = [("out.901-01", of("901", "1")), ("out.901-02", of("901", "2")), ("out.955-01", of("955", "1"))];
    let info = &Folder::with(&files).json("info .")["runs"][0];
    assert_eq!(numbers(info, ["processes", "locations"]), [2.0, 3.0]);
    assert!(info["shape"] == "estimated" && !info["warnings"].to_string().contains("missing"));
}

#[test]
fn a_graph_that_is_all_one_cycle_keeps_its_costs() {
    let folder =
        single("events: Ir\nfn=ping\n1 3\ncfn=pong\ncalls=9 1\n1 70\nfn=pong\n1 4\ncfn=ping\ncalls=8 1\n1 60\n");
    assert_eq!(folder.outline("in"), "ping 3, ping;pong 4");
    assert!(folder.text("top in").contains("estimated tree"));
}

proptest! {
    #![proptest_config(seeded(24))]

    /// The graph is that of a random tree, in which functions call only those with higher numbers.
    #[test]
    fn without_cycles_an_estimate_keeps_self_costs_and_comes_close_in_totals(
        stacks in prop::collection::vec((prop::collection::btree_set(1..9usize, 0..6), 1..1_000_000u32), 1..30),
    ) {
        let (mut graph, mut folded) = (String::from("events: Ir\n"), String::new());
        for (callees, cost) in &stacks {
            let names: Vec<String> = [&0].into_iter().chain(callees).map(|function| format!("f{function}")).collect();
            graph.extend(names.windows(2).map(|call| format!("fn={}\ncfn={}\ncalls=1 1\n1 {cost}\n", call[0], call[1])));
            graph += &format!("fn={}\n1 {cost}\n", names.last().unwrap());
            folded += &format!("{} {cost}\n", names.join(";"));
        }
        let (estimate, truth) = (single(graph).top("in"), single(folded).top("in"));
        let all = truth["f0"].1;
        for (name, (own, total)) in truth {
            prop_assert!(estimate[&name].0 == own && (estimate[&name].1 - total).abs() <= 1e-4 * all, "{name}");
        }
    }
}

#[test]
fn tau_reads_each_metrics_folder() {
    let doubled: Vec<_> = TAU_ROWS.iter().map(|&(name, own, total)| (name, 2.0 * own, 2.0 * total)).collect();
    let folder = Folder::new();
    for file in ["profile.0.0.0", "profile.0.0.1", "profile.2.0.0"] {
        folder.write(&format!("job/MULTI__TIME/{file}"), tau("TIME", TAU_ROWS));
        folder.write(&format!("job/MULTI__PAPI_FP_OPS/{file}"), tau("PAPI_FP_OPS", &doubled));
    }
    assert_eq!((folder.runs("job"), folder.outline("job --ranks 2")), ("job 2".into(), OUTLINE.into()));
    assert_eq!(
        ["TIME", "PAPI_FP_OPS", "calls"].map(|name| number(&folder.metric("job", name)["total"])),
        [45.0, 90.0, 12.0]
    );
    assert!(folder.warnings("info job").contains("rank 1 is missing"));
    folder.write("job/MULTI__TIME/profile.2.0.0", "");
    folder.refuses("info job", &["profile.2.0.0", "empty", "--skip-broken"]);
    assert_eq!(folder.runs("job --skip-broken"), "job 1");
}

#[test]
fn tau_joins_call_paths_that_were_cut() {
    let flat = [("main", 0.0, 12.0), ("a", 0.0, 3.0), ("b", 0.0, 9.0), ("wait", 8.0, 12.0), ("poll", 4.0, 4.0)];
    let pairs = [
        ("main => a", 0.0, 3.0),
        ("main => b", 0.0, 9.0),
        ("a => wait", 2.0, 3.0),
        ("b => wait", 6.0, 9.0),
        ("wait => poll", 4.0, 4.0),
    ];
    let folder = single(tau("TIME", &[flat, pairs].concat()));
    assert_eq!(
        folder.outline("in"),
        "main 0, main;a 0, main;a;wait 2, main;a;wait;poll 1, main;b 0, main;b;wait 6, main;b;wait;poll 3"
    );
    assert!(
        folder.warnings("info in").contains("estimate")
            && single(tau("TIME", &flat)).text("tree in").contains("flat profile")
    );
}

#[test]
fn tau_samples_are_not_added_to_the_timers() {
    let sampled = [
        ("[SAMPLE] exp", 3.0, 3.0),
        ("main => solve => [CONTEXT] solve", 0.0, 3.0),
        ("main => solve => [CONTEXT] solve => [SAMPLE] exp", 3.0, 3.0),
    ];
    let folder = single(tau("TIME", &[TAU_ROWS, &sampled].concat()));
    assert_eq!(folder.metric("in", "TIME")["total"], 15.0);
    assert_eq!(folder.tree("in --metric TIME._.(sampled)")["main;solve;[SAMPLE] exp"]["self"], 3.0);
}

#[test]
fn caliper_files_by_rank_join_by_the_ranks_that_they_state() {
    let rank = "__rec=node,id=50,attr=10,data=65,parent=1\n__rec=node,id=51,attr=8,data=mpi.rank,parent=50\n";
    let of = |number: u32| format!("{rank}{}", CALI.replace("attr=23,data=", &format!("attr=51=23,data={number}=")));
    let folder = Folder::with(&[("job/0412_77_xk.cali", of(1)), ("job/0413_91_pq.cali", of(0))]);
    assert_eq!((folder.runs("job"), folder.outline("job --ranks 1")), ("job 2".into(), OUTLINE.into()));
    assert_eq!(folder.json("info job")["runs"][0]["metadata"]["flags"], "-Wl,-O=3");
}

#[test]
fn a_reduced_caliper_file_gives_its_own_extremes_and_no_others() {
    let mut text = CALI.lines().take(3).map(|line| format!("{line}\n")).collect::<String>();
    text.extend(
        ["min", "avg", "max", "sum"]
            .iter()
            .zip(60..)
            .map(|(kind, id)| format!("__rec=node,id={id},attr=8,data={kind}#inclusive#sum#time.duration,parent=22\n")),
    );
    text += "__rec=node,id=30,attr=21,data=main\n__rec=ctx,ref=30,attr=60=61=62=63,data=9.5=10=11=40\n\
             __rec=node,id=31,attr=21,data=dump,parent=30\n__rec=ctx,ref=31,attr=60=61=62=63,data=2.5=2.5=2.5=2.5\n\
             __rec=node,id=40,attr=8,data=mpi.world.size,parent=1\n__rec=globals,attr=40,data=4\n";
    let folder = single(text);
    let tree = folder.tree("in");
    assert_eq!(numbers(&tree["main"], ["total", "min", "mean", "max"]), [40.0, 9.5, 10.0, 11.0]);
    assert_eq!(numbers(&tree["main;dump"], ["total", "min", "mean", "max"]), [2.5, 0.0, 0.625, 2.5]);
    assert!(folder.runs("in") == "in 4" && folder.tree("in --reduce max")["main"]["self"].is_null());
    folder.refuses("top in --ranks 0", &["only sums"]);
}

#[test]
fn hpctoolkit_keeps_loops_lines_and_ranks() {
    let looped = EXPERIMENT.replace(
        r#"<M n="2" v="8"/></PF>"#,
        r#"<M n="2" v="8"/><L i="8" f="3" l="31"><M n="2" v="7"/><S i="9" l="32"><M n="2" v="7"/></S></L></PF>"#,
    );
    let folder = single(looped);
    let line = &folder.tree("in")["main;output;loop at sim.c:31;sim.c:32"];
    assert!(line["self"] == 7.0 && line["kind"] == "line" && line["max"].is_null());
    assert_eq!(folder.top("in")["output"], (8.0, 8.0));
    folder.refuses("top in --reduce mean", &["only sums"]);

    for (_, mut files) in samples::all().into_iter().filter(|(_, files)| files.len() > 1) {
        assert_eq!(folder_of(&files).top(&format!("{} --ranks 1", files[1].0))["main"], (0.0, 6.0));
        files.pop();
        let message = folder_of(&files).run("info .").stderr;
        assert!(
            ["no profile.db", "files are missing"]
                .iter()
                .any(|words| String::from_utf8_lossy(&message).contains(words))
        );
    }
}

#[test]
fn the_main_metric_is_a_whole_and_not_its_part() {
    let parts = EXPERIMENT.replace("CYCLES:Sum", "GXCOPY (sec):Sum");
    let both = parts.replace("CYCLES:Max", "GPUOP (sec):Sum").replace(r#"<M n="3" v="9"/>"#, r#"<M n="3" v="20"/>"#);
    assert_eq!(single(both).top("in")["main"].1, 20.0);
    assert_eq!(single(parts).top("in")["main"].1, 15.0);
}

#[test]
fn pytorch_files_are_a_rank_each_whatever_their_devices() {
    let trace = |rank: u32| {
        let events = r#"{"ph":"X","cat":"cpu_op","name":"linear","pid":812,"tid":812,"ts":1712345678901234.567,"dur":0.300},
            {"ph":"X","cat":"cpu_op","name":"addmm","pid":812,"tid":812,"ts":1712345678901234.667,"dur":0.100},
            {"ph":"X","cat":"kernel","name":"gemm","pid":0,"tid":7,"ts":1712345678901240,"dur":5},
            {"ph":"X","cat":"Trace","name":"PyTorch Profiler (0)","pid":"Spans","tid":"PyTorch Profiler","ts":1,"dur":99}"#;
        format!(r#"{{"schemaVersion":1,"distributedInfo":{{"rank":{rank},"world_size":3}},"traceEvents":[{events}]}}"#)
    };
    let folder =
        Folder::with(&[("job/host_812.17123.pt.trace.json", trace(1)), ("job/host_813.17124.pt.trace.json", trace(0))]);
    assert_eq!(
        (folder.runs("job"), folder.outline("job --ranks 1")),
        ("job 2".into(), "PyTorch Profiler (0) 99, gemm 5, linear 0.2, linear;addmm 0.1".into())
    );
    assert!(folder.warnings("info job").contains("rank 2 is missing"));
}

#[test]
fn odd_trace_events_are_reported() {
    let folder = single(
        r#"[{"ph":"E","ts":0},{"ph":"B","name":"a","ts":1},{"ph":"X","name":"b","ts":2,"dur":10},{"ph":"X","name":"c","ts":7,"dur":20},"#,
    );
    assert_eq!(folder.outline("in"), "a 1, a;b 10, a;c 20");
    let warnings = folder.warnings("info in");
    assert!(
        ["not closed", "no beginning", "lack of an end", "overlap"].iter().all(|words| warnings.contains(words)),
        "{warnings}"
    );
}

#[test]
fn a_javascript_sample_lasts_until_the_next() {
    let mut profile = samples::cpuprofile();
    (profile["samples"], profile["timeDeltas"], profile["endTime"]) =
        (json!([2, 5, 3]), json!([100, 50, -20]), json!(160));
    assert_eq!(
        single(profile.to_string()).outline("in"),
        "main 30, main;output 10, main;solve 20, main;solve;smooth 0"
    );
}

#[test]
fn sampling_rates_do_not_change_the_time() {
    let slow =
        samples::firefox(58).replace("\"interval\":1", "\"interval\":0.5").replace("[1,2,9,4,8]", "[2,4,18,8,16]");
    let folder = Folder::with(&[("a", samples::firefox(58)), ("b", slow)]);
    assert!(
        folder.outline("a b") == OUTLINE && is_close(number(&folder.metric("a", "samples")["unattributed"]), 9.0, 0.0)
    );
}

#[test]
fn the_key_that_tells_the_format_may_come_late() {
    let padded = samples::firefox(58).replacen('{', &format!("{{\"counters\":\"{}\",", "x".repeat(100_000)), 1);
    assert_eq!(single(padded).outline("."), OUTLINE);
}

#[test]
fn mangled_names_are_shown_and_found_demangled() {
    let folder = single("main;_ZN3amr4Grid6refineEi 5\n");
    let function = &folder.json("top in")["functions"][0];
    assert!(function["name"] == "_ZN3amr4Grid6refineEi" && function["label"] == "amr::Grid::refine(int)");
    folder.text("render in --search Grid::ref -o out.svg");
    assert!(folder.read("out.svg").contains("1 match") && folder.text("tree in").contains("amr::Grid::refine(int)"));
}

#[test]
fn names_give_every_format_its_classes() {
    let folder = Folder::with(&[
        ("p0", "main 1\nmain;MPI_Wait;poll 2\nmain;H5Dwrite;MPI_File_write 4\n"),
        ("p1", "main;MPI_Barrier 8\n"),
    ]);
    let total = |name| number(&folder.metric(".", name)["total"]);
    assert_eq!(
        ["computation", "mpi", "mpi_point2point", "mpi_io", "mpi_synchronization"].map(total),
        [1.0, 14.0, 2.0, 4.0, 8.0]
    );
    assert_eq!(numbers(&folder.tree(". --metric mpi")["main"], ["min", "max"]), [6.0, 8.0]);
    assert!(folder.text("info .").contains("    mpi\n") && folder.text("info .").contains("      mpi_io\n"));
}
