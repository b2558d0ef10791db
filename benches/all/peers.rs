//! Whole commands side by side with the peers, each answer checked against the inputs' known totals.

use callscape::model::Unit;
use callscape::text::grouped;
use serde_json::Value;

use crate::Result;
use crate::commands::{Job, job};
use crate::table::{head, median, row, target, time_row};
use crate::workshop::{SHARED, Workshop};

struct Contest {
    title: &'static str,
    ours: Job,
    peer_name: &'static str,
    peer: Job,
    least_ratio: f64,
}

fn contests(truth: &Value) -> Vec<Contest> {
    let cube = |title, file: &str, least_ratio| {
        let time = &truth[file]["totals"]["time"];
        Contest {
            title,
            ours: job(format!("callscape info inputs/{file} --json"), format!("\"total\":{time}")),
            peer_name: "pycubexr",
            peer: job(
                format!("python $SHARED/bench/peers/pycubexr_top.py inputs/{file}"),
                format!("time total {time}"),
            ),
            least_ratio,
        }
    };
    let flame = |inputs: &str, expected| {
        job(format!("callscape render {inputs} --view flame -o $SCRATCH/a.svg && cat $SCRATCH/a.svg"), expected)
    };
    let inferno = |line, file: &str| job(line, format!("total_samples=\"{}\"", truth[file]["total"]));
    let shown = |file: &str| Unit::new("").format(truth[file]["total"].as_f64().unwrap_or(0.0));
    let hottest = |file: &str| format!("\"self\":{}.0", truth[file]["top_self"][0][1]);
    let cali_time = &truth["cali"]["main_avg_time_summed_over_files"];
    vec![
        Contest {
            title: "200 MB folded, a million contexts, to a flame SVG",
            ours: flame("inputs/before.folded", format!("total {} (100%", shown("before.folded"))),
            peer_name: "inferno",
            peer: inferno("inferno-flamegraph inputs/before.folded", "before.folded"),
            least_ratio: 3.0,
        },
        Contest {
            title: "Two such files to a differential SVG",
            ours: flame(
                "inputs/after.folded --baseline inputs/before.folded",
                format!("total {} → {}", shown("before.folded"), shown("after.folded")),
            ),
            peer_name: "inferno",
            peer: inferno(
                "inferno-diff-folded inputs/before.folded inputs/after.folded | inferno-flamegraph",
                "after.folded",
            ),
            least_ratio: 4.0,
        },
        cube("`info` on Cube, 2,000 paths by 4,096 ranks", "ranks.cubex", 5.0),
        cube("`info` on Cube, 294,912 ranks", "wide.cubex", 8.0),
        Contest {
            title: "300 MB of `perf script` to a flame SVG",
            ours: flame("inputs/perf.txt", format!("total {} (100%", shown("perf.txt"))),
            peer_name: "inferno",
            peer: inferno("inferno-collapse-perf inputs/perf.txt | inferno-flamegraph", "perf.txt"),
            least_ratio: 3.0,
        },
        Contest {
            title: "`top` on pprof, 500,000 samples",
            ours: job("callscape top inputs/cpu.pb.gz --metric samples --json", hottest("cpu.pb.gz")),
            peer_name: "Go's pprof",
            peer: job(
                "pprof -top -symbolize=none -sample_index=0 inputs/cpu.pb.gz",
                format!("{} total", truth["cpu.pb.gz"]["total"]),
            ),
            least_ratio: 15.0,
        },
        Contest {
            title: "`top` on 96 MB of callgrind",
            ours: job("callscape top inputs/callgrind.out --json", hottest("callgrind.out")),
            peer_name: "callgrind_annotate",
            peer: job(
                "callgrind_annotate --auto=no inputs/callgrind.out",
                grouped(truth["callgrind.out"]["top_self"][0][1].as_u64().unwrap_or(0)),
            ),
            least_ratio: 40.0,
        },
        Contest {
            title: "200 `.cali` runs, merged (the peer only reads them)",
            ours: job(
                "callscape top inputs/cali --json",
                format!("\"total\":{:.6}", cali_time.as_f64().unwrap_or(0.0) / 200.0 - 5e-7),
            ),
            peer_name: "Hatchet",
            peer: job("python $SHARED/bench/peers/hatchet_load.py inputs/cali", format!("main {cali_time}")),
            least_ratio: 200.0,
        },
    ]
}

/// The times include the start of a shell.
fn top_on_corpus(workshop: &Workshop) -> Result {
    let cases: Vec<Value> = serde_json::from_slice(&std::fs::read(format!("{SHARED}/corpus/profiles/expected.json"))?)?;
    let time = |case: &Value| {
        let [cost] = workshop.in_turns([job(format!("callscape top $SHARED/corpus/profiles/{}", case["case"]), "")])?;
        Ok(cost.seconds)
    };
    let times = cases.iter().map(time).collect::<Result<Vec<f64>>>()?;
    time_row(&format!("The median of {} real profiles", times.len()), median(times.clone()), Some(20));
    time_row("The slowest of them", times.into_iter().fold(0.0, f64::max), None);
    Ok(())
}

pub fn run(workshop: &Workshop) -> Result {
    let truth: Value = serde_json::from_slice(&std::fs::read(workshop.input("truth.json"))?)?;
    head(&["Job", "Callscape", "Peer", "Faster by", "Target"]);
    for Contest { title, ours, peer_name, peer, least_ratio } in contests(&truth) {
        let [ours, peer] = workshop.in_turns([ours, peer])?;
        let (ratio, peer) = (peer.seconds / ours.seconds, format!("{peer_name}, {}", peer.describe()));
        row(
            title,
            &[ours.describe(), peer, format!("{ratio:.1}×"), target(format!("{least_ratio}×"), ratio >= least_ratio)],
        );
    }
    head(&["`top` on", "Time", "Target"]);
    top_on_corpus(workshop)?;
    for input in ["before.folded", "perf.txt", "cpu.pb.gz", "callgrind.out", "cali", "wide.cubex"] {
        workshop.output(&format!("callscape merge inputs/{input} -o $SCRATCH/a.cct"))?;
        let size = workshop.scratch.path().join("a.cct").metadata()?.len() as f64 / 1e6;
        let [cost] = workshop.in_turns([job("callscape top $SCRATCH/a.cct", "in all")])?;
        time_row(&format!("`{input}` as `.cct`, {size:.1} MB"), cost.seconds, Some(100));
    }
    Ok(())
}
