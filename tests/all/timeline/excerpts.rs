//! A stretch that is written as OTF2 reads back with the same numbers.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use callscape::import::{Options, load};
use callscape::model::Run;
use callscape::trace::{Pattern, Span, Time};
use proptest::prelude::*;

use super::programs::{Program, saved, trace_corpus};
use crate::support::{Folder, number, seeded, succeeded};

fn read(path: &Path) -> Run {
    Run::clone(&load(&[path.into()], &Options::default(), &Default::default()).unwrap().runs[0])
}

/// Self values by call path, without those that are next to nothing.
fn values(run: &Run, metric: &str) -> BTreeMap<Vec<String>, f64> {
    let (tree, own) = (run.tree(), run.metric_named(metric).map(|metric| run.own(metric)));
    let nodes = tree.nodes().zip(own.into_iter().flat_map(|own| own.iter().copied())).filter(|(_, own)| *own > 0.0);
    nodes.map(|(node, own)| (tree.path(node).names().map(String::from).collect(), own)).collect()
}

/// Time outside any call is no node's in the original.
#[track_caller]
fn has_same(original: &Run, copy: &Run, metrics: &[&str], case: &str) {
    for metric in metrics {
        let [mut one, mut two] = [original, copy].map(|run| values(run, metric));
        two.retain(|path, _| path[0] != "(outside any call)");
        two.into_iter().for_each(|(path, value)| *one.entry(path).or_default() -= value);
        one.retain(|_, difference| difference.abs() > 1e-6);
        assert!(one.is_empty(), "{case}: {metric} differs by {one:?}");
    }
}

fn times_and_waits() -> Vec<&'static str> {
    ["time"].into_iter().chain(Pattern::ALL.map(Pattern::name)).collect()
}

/// Those that begin and end at multiples of `step`, or with the run.
#[track_caller]
pub fn every_stretch_reads_back(whole: &Run, step: Time) {
    let end = whole.window().unwrap().end;
    let edges: Vec<Time> = (0..end).step_by(step as usize).chain([end]).collect();
    for window in (0..edges.len()).flat_map(|last| (0..last).map(move |first| (first, last))) {
        let window = Span::new(edges[window.0], edges[window.1]);
        let run = whole.during(window).unwrap();
        has_same(&run, &read(&saved(&run, "cut").path("cut")), &times_and_waits(), &format!("{window:?}"));
    }
}

/// What OTF2's own library makes of an archive. It must find no fault.
pub fn printed(archive: &Path) -> String {
    let output = Command::new("otf2-print").args(["-A", "-Werror"]).arg(archive.join("traces.otf2")).output();
    let text = succeeded(output.unwrap());
    assert!(!text.contains("INVALID"), "{text}");
    text
}

#[test]
fn calls_that_end_together_keep_their_own_records() {
    let mut program = Program::new(false);
    program.work("compute", |rank| rank as f64);
    program.broadcast_by_messages();
    let run = program.finish();
    assert!(!values(&run, "late_broadcast").is_empty());
    has_same(&run, &read(&saved(&run, "copy").path("copy")), &times_and_waits(), "nested");
}

#[test]
fn a_whole_trace_of_many_chunks_reads_back_as_it_was() {
    let run = Program::new(false).steps([1.0; 3000]);
    let folder = saved(&run, "copy");
    assert!(folder.path("copy/traces/0.evt").metadata().unwrap().len() > 1 << 18);
    let metrics = [times_and_waits(), vec!["visits", "messages", "bytes_sent", "delay_cost", "critical_path"]].concat();
    has_same(&run, &read(&folder.path("copy")), &metrics, "whole");
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn any_stretch_keeps_its_times_and_waits(start in 270_000_000i64..340_000_000, length in 1_000i64..60_000_000) {
        let run = Program::new(false).steps([10.0; 6]).during(Span::new(start, start + length)).unwrap();
        let copy = read(&saved(&run, "cut.otf2").path("cut.otf2"));
        has_same(&run, &copy, &times_and_waits(), "cut");
        prop_assert!(copy.warnings().is_empty(), "{:?}", copy.warnings());
    }
}

#[test]
fn the_representative_stretch_is_exported_and_nothing_is_overwritten() {
    let folder = saved(&Program::new(false).steps([10.0; 40]), "run");
    assert!(folder.warnings("export run --representative --format otf2 -o small").contains("wrote 1"));
    assert!((number(&folder.json("indices small")["runtime_s"]) - 0.0201).abs() < 1e-8);
    assert!((folder.top("small")["compute"].0 - 2.0 * 0.022).abs() < 1e-8);
    assert!(folder.text("export run --representative --format folded").contains("main;step;compute 44000000\n"));

    folder.refuses("export run --format otf2 -o small", &["small", "exists already"]);
    folder.refuses("export run --format otf2", &["several files"]);
    folder.refuses("export run --ranks 0 -o one.otf2", &["--ranks"]);
    folder.refuses("export small --representative -o none.otf2", &["no period"]);
    folder.write("stacks", "main;solve 3\n");
    folder.refuses("export stacks -o stacks.otf2", &["takes a trace"]);
}

#[test]
fn a_prediction_is_exported_as_a_trace() {
    let folder = saved(&Program::new(false).steps([10.0; 8]), "run");
    folder.warnings("export run --balance compute -o even.otf2");
    let predicted = number(&folder.json("whatif run --balance compute")["predicted_s"]);
    assert!((number(&folder.json("indices even.otf2")["runtime_s"]) - predicted).abs() < 1e-8);
}

#[test]
#[ignore = "needs ../shared/corpus and otf2-print"]
fn stretches_of_recorded_traces_keep_their_numbers_and_suit_the_otf2_library() {
    let planted = "halo-waitall late-receiver late-broadcast early-reduce subcomm-allreduce lammps-melt";
    let public = "partdiff-4x4-4nodes partdiff-16x1-7nodes pipit-ping-pong tracer-stencil4d-32 sst-mpi-coverage \
                  openmp-nested mpi-thread-multiple fastotf2-mi300-metrics";
    let planted = planted.split(' ').map(|case| format!("planted/{case}"));
    let others = ["paraver/epoch-2", "paraver/lulesh-4+4-cut", "paraver/qsort-2004"].map(String::from);
    for case in planted.chain(public.split(' ').map(|case| format!("otf2/{case}"))).chain(others) {
        let whole = read(&trace_corpus(&case));
        let end = whole.window().unwrap().end;
        for window in [Span::new(0, end), Span::new(end / 7 * 3, end / 7 * 4), Span::new(end / 10 * 9, end)] {
            let run = whole.during(window).unwrap();
            let folder: Folder = saved(&run, "cut");
            has_same(&run, &read(&folder.path("cut")), &times_and_waits(), &format!("{case} in {window:?}"));
            assert!(printed(&folder.path("cut")).contains("ENTER"), "{case}");
        }
    }
}
