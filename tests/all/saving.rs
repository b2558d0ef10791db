//! `merge` and `export`.

use crate::samples::{self, OUTLINE, folder_of};
use crate::support::{Folder, numbers};

fn ranks(count: usize) -> Folder {
    let folder = Folder::new();
    for rank in 0..count {
        folder.write(&format!("job/sim.{rank}.folded"), format!("main;solve {}.5\nmain;f{} 3\n", rank + 1, rank % 3));
    }
    folder
}

/// Never write this file anew: it stands for the files that users hold.
#[test]
fn a_file_of_version_1_opens_whole() {
    let folder = Folder::with(&[("old", include_bytes!("../data/version-1.cct"))]);
    assert_eq!(folder.runs("old"), "heat-slow 8, heat-tuned 8, perf 1, spot 4, database 2");
    assert_eq!(samples::outline(&folder, "old --run perf"), OUTLINE);
    assert_eq!(folder.top("old --run database --ranks 1")["main"], (0.0, 6.0));
    assert_eq!(numbers(&folder.tree("old --run spot")["main"], ["min", "mean", "max"]), [9.5, 10.0, 11.0]);
    assert_eq!(folder.json("info old --run perf")["runs"][0]["metadata"]["hostname"], "node7");
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/assets/example/heat-slow");
    assert_eq!(folder.tree("old --run heat-slow"), folder.tree(example));
}

#[test]
fn any_changed_byte_of_a_merged_file_is_noticed() {
    let folder = ranks(3);
    folder.text("merge job -o all.cct");
    let whole = std::fs::read(folder.path("all.cct")).unwrap();
    for at in (0..whole.len()).step_by(53).chain([8, whole.len() - 1]) {
        let mut damaged = whole.clone();
        damaged[at] ^= 0x10;
        folder.write("bad.cct", damaged);
        folder.refuses("info bad.cct", &["bad.cct"]);
    }
}

#[test]
fn shards_join_across_folders_but_whole_runs_stay_apart() {
    let names = [
        "n0/rank0",
        "n0/rank1",
        "n1/rank2",
        "n1/rank3",
        "again/rank0",
        "again/rank1",
        "a/p.101",
        "a/p.102",
        "b/p.207",
        "b/p.208",
    ];
    let folder = Folder::with(&names.map(|name| (name, "main;work 1\n")));
    ["n0", "n1", "again"].into_iter().for_each(|name| drop(folder.text(&format!("merge {name} -o {name}.cct"))));
    assert!(folder.runs("n0.cct n1.cct").ends_with(" 4") && folder.runs("n0.cct n1").ends_with(" 4"));
    assert_eq!((folder.runs("n0.cct again.cct"), folder.runs("a b")), ("n0 2, again 2".into(), "a 2, b 2".into()));
    folder.refuses("info n0.cct again.cct --as ranks", &["same numbers"]);
}

#[test]
fn merging_again_into_the_same_folder_counts_nothing_twice() {
    let folder = ranks(2);
    (0..2).for_each(|_| drop(folder.text("merge job -o job/all.cct")));
    assert_eq!(folder.runs("job/all.cct"), "job 2");
}

#[test]
fn an_input_or_an_old_output_is_never_lost() {
    let folder = ranks(2);
    folder.write("old.cct", "old");
    folder.write("job/sim.2.folded", "main;cut");
    folder.refuses("merge job -o old.cct", &["sim.2.folded", "--skip-broken"]);
    folder.refuses("merge job/sim.0.folded -o job/sim.1.folded", &[".cct"]);
    folder.refuses("export job --skip-broken -o job/sim.1.folded", &["one of the inputs"]);
    assert!(folder.read("old.cct") == "old" && folder.read("job/sim.1.folded").starts_with("main;solve 2.5"));
    folder.text("merge job --skip-broken -o old.cct");
    assert!(folder.warnings("info old.cct").contains("skipped job/sim.2.folded: line 1"));
}

#[test]
fn values_by_rank_span_many_chunks() {
    let folder = Folder::new();
    for rank in 0..3 {
        folder.write(
            &format!("job/p{rank}"),
            (0..50_000)
                .map(|leaf| format!("main;f{leaf} {}\n", leaf * rank % 7))
                .chain(["main 1".into()])
                .collect::<String>(),
        );
    }
    folder.text("merge job -o all.cct");
    assert_eq!(folder.text("export all.cct --format csv"), folder.text("export job --format csv"));
}

#[test]
fn exports_read_back_the_same() {
    let folder = folder_of(&samples::all()[0].1);
    for format in ["folded", "pprof", "speedscope"] {
        folder.text(&format!("export input --format {format} -o out"));
        assert_eq!(
            (folder.json("info out")["runs"][0]["format"].as_str(), folder.outline("out")),
            (Some(format), OUTLINE.into())
        );
    }
    folder.refuses("export input --format folded --reduce max", &["adds up"]);
    folder.refuses("export input -o out.xyz", &["--format"]);
}

#[test]
fn fractions_of_a_second_become_whole_nanoseconds() {
    let folder = Folder::with(&[("in", "# unit: s\nmain;a 0.25\n")]);
    assert_eq!(folder.text("export in --format folded"), "main;a 250000000\n");
    assert!(folder.warnings("export in --format folded").contains("nanoseconds"));
    folder.text("export in -o out.pb.gz");
    assert_eq!(folder.metric("out.pb.gz", "time")["unit"], "nanoseconds");
}

#[test]
fn pprof_counts_fractions_in_a_finer_unit() {
    let cases = [
        ("a 0.4\nb 0.3\n", "thousandths"),
        ("a 1.4\nb 1.4\nc 0.4\nd 2.5\n", "thousandths"),
        ("a 9000000\nb 0.0004\n", "millionths"),
        ("# unit: bytes\na 0.25\nb 2\n", "thousandths_of_bytes"),
        ("a 4\nb 3\n", "count"),
    ];
    for (stacks, unit) in cases {
        let folder = Folder::with(&[("in", stacks)]);
        assert!(!folder.warnings("export in -o out.pprof").contains("of its total"));
        assert_eq!(folder.outline("out.pprof"), folder.outline("in"));
        let mut unpacked = Vec::new();
        let packed = std::fs::File::open(folder.path("out.pprof")).unwrap();
        std::io::copy(&mut flate2::read::GzDecoder::new(packed), &mut unpacked).unwrap();
        assert!(String::from_utf8_lossy(&unpacked).contains(unit), "{stacks}");
    }
    assert_eq!(Folder::with(&[("in", "# unit: bytes\na 0.25\n")]).text("export in --format folded"), "a 0.25\n");
}

#[test]
fn names_stay_one_frame_and_stay_text() {
    let names = ["fill<[f32; 3]>", "=HYPERLINK(\"x\",1)", "1e5", "a\nb"];
    let frames: Vec<_> = names.iter().map(|name| serde_json::json!({ "name": name })).collect();
    let profile = serde_json::json!({"type": "sampled", "unit": "none", "samples": [[0, 1, 2, 3]], "weights": [2]});
    let folder =
        Folder::with(&[("in", serde_json::json!({"profiles": [profile], "shared": {"frames": frames}}).to_string())]);
    assert_eq!(folder.text("export in --format folded"), "fill<[f32: 3]>;=HYPERLINK(\"x\",1);1e5;a b 2\n");
    let table = folder.text("export in --format csv");
    let cells: Vec<String> =
        csv::Reader::from_reader(table.as_bytes()).records().map(|row| row.unwrap()[3].into()).collect();
    assert_eq!(cells, ["fill<[f32; 3]>", "'=HYPERLINK(\"x\",1)", "'1e5", "a b"]);
}

#[test]
fn a_very_deep_stack_is_merged_and_exported() {
    let folder =
        Folder::with(&[("in", (0..100_000).map(|level| format!("f{level}")).collect::<Vec<_>>().join(";") + " 3\n")]);
    for command in [
        "merge in -o out.cct",
        "export out.cct -o out.json",
        "export out.json -o out.pprof",
        "export out.pprof -o out.folded",
    ] {
        folder.text(command);
    }
    assert!(folder.read("out.folded") == folder.read("in"));
}

#[test]
#[cfg(unix)]
fn an_interrupted_export_leaves_the_old_file_and_nothing_else() {
    use std::os::unix::process::ExitStatusExt;
    // Each level has a cost, so that the stacks to write are some gigabytes long.
    let events =
        (0..40_000).map(|at| format!(r#"{{"ph":"X","name":"f","pid":1,"tid":1,"ts":{at},"dur":{}}}"#, 80_000 - 2 * at));
    let folder = Folder::with(&[("deep.json", format!("[{}]", events.collect::<Vec<_>>().join(",")))]);
    folder.write("out/a.folded", "old");
    let mut export = folder.command("export deep.json -o out/a.folded").spawn().unwrap();
    let files = || folder.path("out").read_dir().unwrap().count();
    while files() == 1 {
        assert!(export.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
    assert!(std::process::Command::new("kill").args(["-TERM", &export.id().to_string()]).status().unwrap().success());
    assert_eq!((export.wait().unwrap().signal(), files(), folder.read("out/a.folded")), (Some(15), 1, "old".into()));
}

#[test]
fn completions_and_man_pages_name_the_options() {
    let folder = Folder::new();
    assert!(folder.text("completions bash").contains("--fail-above"));
    folder.text("man -o pages");
    assert!(
        folder.read("pages/callscape-diff.1").contains(r"fail\-above")
            && folder.read("pages/callscape.1") == folder.text("man")
    );
}
