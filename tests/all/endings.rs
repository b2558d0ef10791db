//! Limits, and ways to fail: each ends with a message, and loses nothing.

use std::io::Write;
use std::process::{Command, Output};

use crate::support::{Folder, PROGRAM, succeeded};

fn shell(folder: &Folder, line: &str) -> Output {
    let mut command = Command::new("sh");
    command.args(["-c", line]).env("callscape", PROGRAM).current_dir(folder.path("")).output().unwrap()
}

#[track_caller]
fn assert_refused(output: Output, words: &str) {
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.code() == Some(2) && message.contains(words), "{:?}: {message}", output.status);
}

fn files(folder: &Folder) -> usize {
    folder.path("").read_dir().unwrap().count()
}

#[test]
fn a_file_that_changes_while_it_is_read_gives_no_numbers() {
    let folder = Folder::with(&[("run/a.folded", "main;old 1\n")]);
    succeeded(shell(&folder, "mkfifo later"));
    let reader = folder.command("top run later").stderr(std::process::Stdio::piped()).spawn().unwrap();
    // This returns once the folder has been looked through.
    let mut later = std::fs::File::create(folder.path("later")).unwrap();
    folder.write("run/a.folded", "main;newer 22\n");
    later.write_all(b"main;other 1\n").unwrap();
    drop(later);
    assert_refused(reader.wait_with_output().unwrap(), "a.folded: changed while it was being read");
}

#[test]
fn data_that_unpacks_beyond_reason_is_refused() {
    let block = |kind: u32, size: u32| (size << 3 | kind << 1).to_le_bytes()[..3].to_vec();
    let (start, blanks) = (b"{\"traceEvents\":[", [block(1, 1 << 17), vec![b' ']].concat());
    let header = vec![0x28, 0xb5, 0x2f, 0xfd, 0, 0x38];
    let bomb = [header, block(0, start.len() as u32), start.to_vec(), blanks.repeat(4000)].concat();
    let long = [0x28, 0xb5, 0x2f, 0xfd, 0, 18 << 3, 1, 0, 0].to_vec();
    let folder = Folder::with(&[("bomb.zst", bomb), ("long.zst", long)]);
    folder.refuses("top bomb.zst", &["bomb.zst", "5,000 times its size"]);
    folder.refuses("top long.zst", &["window over the limit of 128 MiB"]);
}

#[test]
fn depth_past_the_limits_is_refused() {
    let nested =
        |levels| r#"{"frame":{"name":"{\"{"},"metrics":{"time":1},"children":["#.repeat(levels) + &"]}".repeat(levels);
    let stack = "a;".repeat(2_000_000) + "b 1\n";
    let folder = Folder::with(&[("deep.json", nested(100_000)), ("fine.json", nested(700)), ("deep.folded", stack)]);
    folder.refuses("top deep.json", &["limit of 2000 frames"]);
    assert_eq!(folder.top("fine.json")["{\"{"].1, 700.0);
    folder.refuses("top deep.folded", &["line 1", "limit of 2,000,000 frames"]);
}

#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn a_limit_on_memory_is_kept_with_many_cores_and_told_when_reached() {
    let folder = Folder::with(&[("a.folded", "main;work 3\n")]);
    let limited = |line| shell(&folder, &format!("ulimit -v 1000000; RAYON_NUM_THREADS=256 $callscape {line}"));
    assert!(succeeded(limited("top a.folded")).contains("work"));
    assert_refused(limited("render a.folded --width 20000 --height 20000 -o big.png"), "error: out of memory");
    assert_eq!(files(&folder), 1);
}

#[test]
fn a_limit_on_file_size_or_a_missing_temporary_folder_is_named() {
    let folder = Folder::with(&[("a.folded", "main;work 3\n"), ("a.svg", "old")]);
    assert_refused(shell(&folder, "ulimit -f 1; $callscape render a.folded -o a.svg"), "a.svg: cannot be written");
    assert_eq!((files(&folder), folder.read("a.svg")), (2, "old".into()));
    let piped = "yes 'main;work 3' | head -c 6000000 | TMPDIR=/nonesuch $callscape top -";
    assert_refused(shell(&folder, piped), "cannot be kept in /nonesuch");
}

#[test]
fn an_output_named_by_its_descriptor_adds_to_the_log() {
    let folder = Folder::with(&[("a.folded", "main;work 3\n")]);
    let export = "$callscape export a.folded --format folded -o";
    succeeded(shell(
        &folder,
        &format!("{{ echo head; {export} /dev/stdout; echo foot; }} > log; {export} /dev/fd/3 3>> log"),
    ));
    assert_eq!(folder.read("log"), "head\nmain;work 3\nfoot\nmain;work 3\n");
}

#[test]
fn no_output_replaces_a_part_of_a_measurement_a_view_or_more_than_it_holds() {
    let folder = Folder::with(&[("one.folded", "main;work 3\n"), ("two.folded", "main;work 4\n")]);
    succeeded(shell(&folder, concat!("cp -R ", env!("CARGO_MANIFEST_DIR"), "/assets/example-trace trace")));
    for part in ["trace/traces.def", "trace/traces/0.evt"] {
        folder.refuses(&format!("export trace --format csv -o {part}"), &["is part of a measurement"]);
    }
    (0..2).for_each(|_| drop(folder.text("export trace -o trace/tree.csv")));
    folder.text("top one.folded --save-view v.json");
    folder.refuses("export --view-file v.json --format speedscope -o v.json", &["is one of the inputs"]);
    folder.text("top --view-file v.json --invert --save-view v.json");
    assert_refused(
        shell(&folder, "$callscape export - --format csv -o one.folded < one.folded"),
        "is one of the inputs",
    );
    folder.text("merge one.folded -o all.cct");
    folder.refuses("merge all.cct two.folded --run two -o all.cct", &["is one of the inputs"]);
    folder.text("merge all.cct two.folded -o all.cct");
    assert_eq!(folder.runs("all.cct"), "one 1, two 1");
}

#[test]
fn with_no_display_a_baseline_gives_the_difference() {
    let folder = Folder::with(&[("one.folded", "main;work 3\n"), ("two.folded", "main;work 4\n")]);
    assert_eq!(folder.text("two.folded --baseline one.folded"), folder.text("diff one.folded two.folded"));
}
