//! What recording costs, how `check` grows, and how well a fix is foreseen. Prints Markdown tables.
//!
//!     cargo bench --bench recording -- [lammps] [calls] [check] [whatif]
//!
//! Needs Debian's `libopenmpi-dev`, `lammps` and `eztrace`, and two idle cores.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use callscape::text::{grouped, significant};

const ROUNDS: usize = 9;
const CALLS: u32 = 1_000_000;
const MPIRUN: &str = "mpirun.openmpi --allow-run-as-root --mca pml ob1 --mca btl self,vader --mca osc sm \
                      --mca oob_tcp_if_include lo --use-hwthread-cpus";
const RECORD: &str = "$CALLSCAPE record --force -o out --";

/// Gives the seconds that the command took, and its output.
fn run(folder: &Path, line: &str) -> (f64, String) {
    let mut command = Command::new("sh");
    command.args(["-c", line]).current_dir(folder).env("OMP_NUM_THREADS", "1");
    command
        .env("CALLSCAPE", env!("CARGO_BIN_EXE_callscape"))
        .env("SOURCES", concat!(env!("CARGO_MANIFEST_DIR"), "/benches/mpi"));
    let (start, output) = (Instant::now(), command.output().expect("there is a shell"));
    assert!(output.status.success(), "{line}: {output:?}");
    (start.elapsed().as_secs_f64(), String::from_utf8_lossy(&output.stdout).into())
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Runs the commands in turns. For each, the medians of the time that it prints for its loop, and of its whole time.
fn compare<const N: usize>(folder: &Path, lines: [String; N]) -> [[f64; 2]; N] {
    let time = |line: &String| {
        let (whole, output) = run(folder, line);
        let inside = output.split("Loop time of ").nth(1).and_then(|rest| rest.split_whitespace().next()?.parse().ok());
        [inside.expect("the program times its loop"), whole]
    };
    let rounds: Vec<[[f64; 2]; N]> = (0..ROUNDS).map(|_| lines.each_ref().map(time)).collect();
    std::array::from_fn(|line| [0, 1].map(|which| median(rounds.iter().map(|round| round[line][which]).collect())))
}

fn lammps(folder: &Path) {
    let plain = format!("{MPIRUN} -n 2 lmp -log none -in \"$SOURCES/argon.lammps\"");
    let [plain, recorded] = compare(folder, [plain.clone(), format!("{RECORD} {plain}")]);
    println!("| LAMMPS, 2 ranks | Alone | Recorded | Slower by |\n|---|---|---|---|");
    for (which, title) in ["Its loop", "The whole command"].iter().enumerate() {
        let (plain, recorded) = (plain[which], recorded[which]);
        println!("| {title} | {plain:.3} s | {recorded:.3} s | {:.1}% |", 100.0 * (recorded / plain - 1.0));
    }
}

fn calls(folder: &Path) {
    let with = |tool: &str| format!("{MPIRUN} -n 1 {tool} ./calls messages {CALLS}");
    let lines =
        [with(""), format!("{RECORD} {}", with("")), format!("rm -rf calls_trace; {}", with("eztrace -t openmpi"))];
    let [plain, ours, theirs] = compare(folder, lines).map(|[inside, _]| inside * 1e9 / f64::from(CALLS));
    println!("| Recorder | Added to a call | On disk |\n|---|---|---|");
    for (name, time, files) in [("Callscape, with stacks", ours, "out"), ("EZTrace, without", theirs, "calls_trace")] {
        let bytes: f64 = run(folder, &format!("du -sb {files} | cut -f1")).1.trim().parse().expect("a size");
        println!("| {name} | {:.0} ns | {:.0} bytes |", time - plain, bytes / f64::from(CALLS));
    }
}

fn check(folder: &Path) {
    let sizes = [CALLS / 100, CALLS / 10, CALLS];
    println!("| `check`, by transfers | {} |\n|---|---|---|---|", sizes.map(|size| grouped(size.into())).join(" | "));
    for pattern in ["fences", "scattered", "locks", "atomics"] {
        let time = |size: u32| {
            run(folder, &format!("{RECORD} {MPIRUN} -n 2 ./calls {pattern} {size}"));
            let once = |_| {
                let (seconds, output) = run(folder, "$CALLSCAPE check out");
                assert!(
                    output
                        .starts_with(&format!("No faults in 2 ranks, 1 window and {} transfers", grouped(size.into())))
                );
                seconds
            };
            format!("{} s", significant(median((0..3).map(once).collect())))
        };
        println!("| {pattern} | {} |", sizes.map(time).join(" | "));
    }
}

fn whatif(folder: &Path) {
    run(folder, "mpicc.openmpi -O2 -g \"$SOURCES/../../tests/mpi/steps.c\" -o steps");
    let times = |how: &str| {
        run(folder, &format!("{RECORD} {MPIRUN} -n 2 ./steps {how} 40 20000"));
        let answer = run(folder, "$CALLSCAPE whatif out --balance solve --json").1;
        let answer: serde_json::Value = serde_json::from_str(&answer).expect("it prints JSON");
        ["measured_s", "predicted_s"].map(|key| answer[key].as_f64().expect("a time"))
    };
    let ([measured, predicted], [fixed, _]) = (times("skewed"), times("balanced"));
    println!("| Imbalanced | Predicted | Fixed | Error |\n|---|---|---|---|");
    println!("| {measured:.3} s | {predicted:.3} s | {fixed:.3} s | {:.1}% |", 100.0 * (predicted / fixed - 1.0));
}

fn main() {
    let folder = tempfile::tempdir().expect("a scratch folder");
    let chosen: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    run(folder.path(), "mpicc.openmpi -O2 -g \"$SOURCES/calls.c\" -o calls");
    for (name, part) in [("lammps", lammps as fn(&Path)), ("calls", calls), ("check", check), ("whatif", whatif)] {
        if chosen.is_empty() || chosen.iter().any(|word| word == name) {
            part(folder.path());
            println!();
        }
    }
}
