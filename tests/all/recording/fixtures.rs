//! Files that earlier releases and other tools wrote. They are never made anew.

use std::path::Path;

use callscape::check::check;
use callscape::import::{Options, load};
use callscape::progress::Progress;

use crate::support::{Folder, is_close, list, number, text};

/// A copy of a folder in `tests/data`, as `in`.
fn copy_of(name: &str) -> Folder {
    let (folder, original) = (Folder::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data").join(name));
    let mut pending = vec![original.clone()];
    while let Some(path) = pending.pop() {
        match path.read_dir() {
            Ok(entries) => pending.extend(entries.map(|entry| entry.unwrap().path())),
            Err(_) => {
                _ = folder.write(
                    &format!("in/{}", path.strip_prefix(&original).unwrap().display()),
                    std::fs::read(&path).unwrap(),
                )
            }
        }
    }
    folder
}

/// Each finding as its kind and its sites, in any order of sites.
fn outline(folder: &Folder) -> Vec<String> {
    let output = folder.run("check in --json");
    assert_eq!(output.status.code(), Some(1));
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let tell = |finding: &serde_json::Value| {
        let site =
            |site: &serde_json::Value| format!("{} {}:{}", text(&site["call"]), text(&site["file"]), site["line"]);
        let mut sites: Vec<String> = list(&finding["sites"]).iter().map(site).collect();
        sites.sort();
        format!("{}: {}", text(&finding["kind"]), sites.join(", "))
    };
    list(&report["findings"]).iter().map(tell).collect()
}

#[test]
fn a_recording_of_version_1_opens() {
    let ring = copy_of("version-1.recording/ring");
    assert_eq!((ring.runs("in"), ring.warnings("info in")), ("in 2".into(), String::new()));
    for (metric, total) in [("time", 0.421865288), ("visits", 27.0), ("messages", 2.0), ("io_bytes_written", 8.0)] {
        assert!(is_close(number(&ring.metric("in", metric)["total"]), total, 1e-9), "{metric}");
    }
    assert!(ring.tree("in").contains_key("main;_ZN4ring4Halo4swapEii;MPI_Waitall"));
    assert_eq!(outline(&ring), ["race: MPI_Put ./ring.cpp:40, store ./ring.cpp:41"]);

    let rules = copy_of("version-1.recording/rules");
    assert!(rules.warnings("info in").contains("stopped after 3 s"));
    assert!(is_close(rules.top("in")["MPI_Recv"].0, 2.77, 0.01));
    let expected = [
        "race: MPI_Put ./rules.c:252, load ./rules.c:258",
        "race: MPI_Put ./rules.c:281, MPI_Put ./rules.c:281",
        "race: MPI_Get ./rules.c:317, load ./rules.c:323",
        "race: MPI_Rget ./rules.c:265, load ./rules.c:267",
        "deadlock: MPI_Recv ./rules.c:329, MPI_Win_fence ./rules.c:330",
    ];
    assert_eq!(outline(&rules), expected);
}

#[test]
fn a_broken_recording_says_what_is_wrong() {
    let folder = copy_of("version-1.recording/ring");
    let events = std::fs::read(folder.path("in/rank-1.0.events")).unwrap();
    folder.write("in/rank-1.0.events", &events[..events.len() - 20]);
    folder.refuses("top in", &["rank-1.0.events", "cut short"]);
    std::fs::remove_file(folder.path("in/rank-1.0.events")).unwrap();
    assert!(folder.warnings("top in").contains("only 1 of its 2 ranks"));
    assert!(folder.text("check in").starts_with("No faults"));
    folder.write("in/callscape-recording.json", r#"{"callscape_recording": 2}"#);
    folder.refuses("check in", &["version 2", "reads version 1"]);
    folder.write("profile.folded", "main 1\n");
    folder.refuses("check profile.folded", &["neither a recording nor an OTF2 trace"]);
}

#[test]
fn no_damage_to_a_recording_causes_a_panic() {
    let (folder, progress) = (copy_of("version-1.recording/rules"), Progress::default());
    let (path, events) = (folder.path("in"), std::fs::read(folder.path("in/rank-0.0.events")).unwrap());
    let mut refusals = 0;
    // The start only lists libraries.
    for position in (events.len() - 3000..events.len()).step_by(23) {
        let mut damaged = events.clone();
        damaged[position] ^= 1 << (position % 8);
        folder.write("in/rank-0.0.events", damaged);
        refusals += usize::from(check(&path, &progress).is_err());
        _ = load(std::slice::from_ref(&path), &Options::default(), &progress);
    }
    assert!(refusals > 5);
}

#[test]
fn an_otf2_trace_gets_the_checks_of_epochs_and_leaks() {
    let expected = [
        "no_epoch: MPI_Put halo.c:10, MPI_Win_lock halo.c:10",
        "unpaired_epoch: MPI_Win_unlock halo.c:10",
        "window_leak: MPI_Finalize halo.c:30, MPI_Win_create halo.c:30",
    ];
    assert_eq!(outline(&copy_of("one-sided")), expected);
}

#[test]
fn faults_lie_on_the_tree() {
    let (folder, progress) = (copy_of("version-1.recording/rules"), Progress::default());
    let loaded = load(&[folder.path("in")], &Options::default(), &progress).unwrap();
    let faults = callscape::diagnose::faults(&loaded.runs[0], &progress).unwrap();
    assert_eq!(
        faults[2].cause.as_ref().unwrap().path.join(";"),
        "main;race__threads;GOMP_parallel;race__threads._omp_fn.0"
    );
    let (race, other) = (&faults[0], faults[0].cause.as_ref().unwrap());
    assert_eq!((faults.len(), race.title.as_str()), (5, "Race"));
    folder.text("render in --view icicle --findings -o figure.svg");
    assert!(folder.read("figure.svg").contains("Deadlock"));
    assert_eq!((race.path.join(";"), &race.ranks[..]), ("main;race__load;MPI_Put".into(), &[0][..]));
    assert_eq!((other.path.join(";"), &other.ranks[..]), ("main;race__load".into(), &[1][..]));
}
