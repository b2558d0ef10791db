//! `record` on whole programs: their languages, their endings, and the files that are there already.

use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use super::mpi::{Mpi, findings, lines, marked_lines, with_both};
use crate::support::{Folder, list, number, succeeded, text};

with_both! {
    calls_and_work_have_their_paths
    all_languages_record
    a_bad_ending_leaves_a_recording
    inside_the_launcher
    all_messages_pair_up
    polling_is_followed
}

fn calls_and_work_have_their_paths(mpi: &Mpi) {
    mpi.build("mpicc -O2 -g", "steps.c");
    assert_eq!(succeeded(mpi.record(60, "skewed 8 20000")), "sum 8\n");
    // The recording holds all that it takes.
    std::fs::remove_file(mpi.folder.path("app")).unwrap();
    assert_eq!(mpi.folder.warnings("info out"), "");
    assert_eq!(mpi.folder.runs("out"), "out 2");
    for (metric, call, total) in [("visits", "MPI_Allreduce", 16.0), ("messages", "MPI_Sendrecv_replace", 16.0)] {
        let tree = mpi.folder.tree(&format!("out --metric {metric}"));
        assert_eq!(number(&tree[&format!("main;exchange;{call}")]["total"]), total);
    }
    let tree = mpi.folder.tree("out");
    let [solve, prepare] = ["solve", "prepare"].map(|name| number(&tree[&format!("main;{name};spin")]["total"]));
    assert!(solve > prepare && solve + prepare > 0.35, "{solve} s and {prepare} s");
    let diagnosis = mpi.folder.json("diagnose out");
    assert!(list(&diagnosis["findings"]).iter().any(|finding| finding["cause"]["path"][1] == "solve"), "{diagnosis}");
    assert!(findings(&mpi.folder, "out").is_empty());

    let before = std::fs::read(mpi.folder.path("out/rank-1.0.events")).unwrap();
    mpi.folder.refuses("record -o out -- true", &["out", "holds a recording", "--force"]);
    mpi.folder.refuses("record -o out --force -- ./app", &["./app", "cannot be run"]);
    assert!(!mpi.record(60, "skewed").status.success());
    mpi.run("mpirun -n 2 callscape record -f -o out -- true");
    assert_eq!(std::fs::read(mpi.folder.path("out/rank-1.0.events")).unwrap(), before);
    assert_eq!(
        (mpi.folder.warnings("info out"), mpi.folder.path("out").read_dir().unwrap().count()),
        (String::new(), 4)
    );
}

fn all_languages_record(mpi: &Mpi) {
    let fortran =
        ["mpif90 -DF08", "mpif90 -DF90", "mpif90 -fallow-argument-mismatch"].map(|compiler| (compiler, "ring.F90"));
    for (compiler, file) in fortran.into_iter().chain([("mpicxx", "ring.cpp")]) {
        mpi.build(&format!("callscape cc -- {compiler} -O1"), file);
        assert_eq!(succeeded(mpi.record(60, "")), "got 41\n");
        assert_eq!(mpi.folder.warnings("info out"), "");
        assert_eq!(number(&mpi.folder.metric("out", "messages")["total"]), 2.0, "{compiler}");
        let [race] = &findings(&mpi.folder, "out")[..] else { panic!("{compiler}: {:?}", mpi.folder.run("check out")) };
        assert_eq!(
            (text(&race["kind"]), lines(race, file)),
            ("race".into(), marked_lines(file, if file == "ring.cpp" { "int main" } else { "program" }))
        );
    }
    assert_eq!(number(&mpi.folder.metric("out", "io_bytes_written")["total"]), 8.0);
    assert!(mpi.folder.text("tree out --focus swap").contains("ring::Halo::swap"));
    // With the hooks, it also runs without the probe.
    assert_eq!(succeeded(mpi.run("mpirun -n 2 ./app")), "got 41\n");
}

fn a_bad_ending_leaves_a_recording(mpi: &Mpi) {
    mpi.build("mpicc -O1 -g", "steps.c");
    let has_all_steps =
        || number(&mpi.folder.tree("out --metric visits")["main;exchange;MPI_Allreduce"]["total"]) == 10.0;
    for (how, status) in [("exit", Some(7)), ("abort", Some(9)), ("crash", None), ("kill", None), ("hang", Some(124))] {
        let output = mpi.record(if how == "hang" { 3 } else { 60 }, how);
        assert!(
            !output.status.success() && status.is_none_or(|status| output.status.code() == Some(status)),
            "{output:?}"
        );
        assert!(has_all_steps() && mpi.folder.warnings("info out").contains("the program"), "{how}");
        assert!(findings(&mpi.folder, "out").iter().all(|finding| finding["kind"] == "unfinished"), "{how}");
    }

    let (before, output) =
        (mpi.folder.top("out"), mpi.run("callscape record -f -o out -- mpirun -n 1 ./app full 9000 0"));
    let words = String::from_utf8(output.stderr.clone()).unwrap();
    assert!(succeeded(output) == "sum 0\n" && words.contains("not complete: the disk was full"), "{words}");
    assert_eq!(mpi.folder.top(words.split("is kept in ").nth(1).unwrap().trim()), before);
    assert!(mpi.folder.warnings("info out").contains("the disk was full") && findings(&mpi.folder, "out").is_empty());
    mpi.folder.write("out/rank-1.0.events", "");
    assert!(mpi.folder.warnings("info out").contains("stopped early on rank 0, 1"));

    let mut command = mpi.command("callscape record -f -o out -- mpirun -n 2 ./app hang");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    std::io::Read::read_exact(child.stdout.as_mut().unwrap(), &mut [0; 4]).unwrap();
    child.kill().unwrap();
    assert_eq!(child.wait_with_output().unwrap().status.signal(), Some(9));
    assert!(has_all_steps() && mpi.folder.warnings("info out").contains("`record` did not finish"));
}

fn all_messages_pair_up(mpi: &Mpi) {
    mpi.build("mpicc -pthread", "variety.c");
    succeeded(mpi.record(60, ""));
    assert_eq!(mpi.folder.warnings("info out"), "");
    assert_eq!(number(&mpi.folder.metric("out", "messages")["total"]), 32.0);
    assert!(findings(&mpi.folder, "out").is_empty());
}

fn polling_is_followed(mpi: &Mpi) {
    mpi.build("mpicc -g", "polling.c");
    for how in ["test", "probe", "sleep"] {
        succeeded(mpi.record(60, how));
        let result = mpi.folder.json("whatif out --balance produce");
        let gain = number(&result["measured_s"]) - number(&result["predicted_s"]);
        // Each of the three steps gains 0.1 s. A replay that kept the loops would lose as much.
        assert!((0.2..0.4).contains(&gain), "{how}: {result}");
    }
}

fn inside_the_launcher(mpi: &Mpi) {
    mpi.build("mpicc -O1 -g", "steps.c");
    let record = |ranks, options| {
        mpi.run(&format!("mpirun -n {ranks} callscape record -o my._.run {options} -- ./app skewed 2"))
    };
    assert_eq!(succeeded(record(3, "")), "sum 6\n");
    assert!(String::from_utf8_lossy(&record(2, "").stderr).contains("holds a recording"));
    assert_eq!(mpi.folder.runs("my._.run"), "my run 3");
    succeeded(record(2, "--force"));
    assert_eq!((mpi.folder.runs("my._.run"), mpi.folder.warnings("info my._.run")), ("my run 2".into(), String::new()));
}

#[test]
fn a_program_without_mpi_keeps_its_output_and_status() {
    let folder = Folder::with(&[("script", "cat; exit 5")]);
    let output = folder.pipe("record -o out -- sh script", b"text");
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(5), &b"text"[..]));
    assert!(String::from_utf8_lossy(&output.stderr).contains("nothing was recorded") && !folder.path("out").exists());
    assert_eq!(folder.run("record -o out --timeout 50ms -- sleep 60").status.code(), Some(124));
    folder.refuses("record -o out --timeout 0 -- true", &["above 0"]);
    folder.refuses("record -o script -- true", &["script", "needs a folder"]);
    folder.refuses("record -o new -- ./missing", &["./missing", "cannot be run"]);
    assert!(!folder.path("new").exists());
    folder.refuses("cc -- sh a.c", &["neither GCC nor Clang"]);
}
