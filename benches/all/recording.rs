//! What recording costs, how `check` grows, and how well a fix is foreseen.

use std::time::Instant;

use callscape::text::grouped;

use crate::Result;
use crate::commands::job;
use crate::table::{duration, head, median, row, target};
use crate::workshop::Workshop;

const ROUNDS: usize = 9;
const CALLS: u32 = 1_000_000;
const MPIRUN: &str = "mpirun.openmpi --allow-run-as-root --mca pml ob1 --mca btl self,vader --mca osc sm \
                      --mca oob_tcp_if_include lo --use-hwthread-cpus";
const RECORD: &str = "callscape record --force -o out --";

fn output(workshop: &Workshop, line: &str) -> Result<String> {
    workshop.output(&format!("cd $SCRATCH && {line}"))
}

/// Runs the commands in turns. For each, the medians of the time that it prints for its loop, and of its whole time.
fn compare<const N: usize>(workshop: &Workshop, lines: [String; N]) -> Result<[[f64; 2]; N]> {
    let time = |line: &String| {
        let (start, output) = (Instant::now(), output(workshop, line)?);
        let inside = output.split("Loop time of ").nth(1).and_then(|rest| rest.split_whitespace().next());
        Ok([inside.ok_or("the program did not time its loop")?.parse()?, start.elapsed().as_secs_f64()])
    };
    let rounds = (0..ROUNDS).map(|_| lines.iter().map(time).collect()).collect::<Result<Vec<Vec<[f64; 2]>>>>()?;
    Ok(std::array::from_fn(|line| [0, 1].map(|which| median(rounds.iter().map(|round| round[line][which])))))
}

fn lammps(workshop: &Workshop) -> Result {
    let plain = format!("{MPIRUN} -n 2 lmp -log none -in $SOURCES/benches/mpi/argon.lammps");
    let [plain, recorded] = compare(workshop, [plain.clone(), format!("{RECORD} {plain}")])?;
    head(&["LAMMPS on two ranks", "Alone", "Recorded", "Slower by", "Target"]);
    for (which, title) in ["Its loop", "The whole command, with looking up names"].iter().enumerate() {
        let slowdown = 100.0 * (recorded[which] / plain[which] - 1.0);
        let verdict = target("5%".into(), slowdown < 5.0);
        row(title, &[duration(plain[which]), duration(recorded[which]), format!("{slowdown:.1}%"), verdict]);
    }
    Ok(())
}

fn calls(workshop: &Workshop) -> Result {
    let with = |tool: &str| format!("{MPIRUN} -n 1 {tool} ./calls messages {CALLS}");
    let lines =
        [with(""), format!("{RECORD} {}", with("")), format!("rm -rf calls_trace; {}", with("eztrace -t openmpi"))];
    let [plain, ours, theirs] = compare(workshop, lines)?.map(|[inside, _]| inside * 1e9 / f64::from(CALLS));
    head(&["Recorder", "Added to a call", "On disk"]);
    for (name, time, files) in [("Callscape, with stacks", ours, "out"), ("EZTrace, without", theirs, "calls_trace")] {
        let bytes: f64 = output(workshop, &format!("du -sb {files} | cut -f1"))?.trim().parse()?;
        row(name, &[format!("{:.0} ns", time - plain), format!("{:.0} bytes", bytes / f64::from(CALLS))]);
    }
    Ok(())
}

fn check(workshop: &Workshop) -> Result {
    head(&["`check`, with transfers", "10,000", "100,000", "1,000,000"]);
    for (title, pattern) in [
        ("Between fences", "fences"),
        ("To scattered places", "scattered"),
        ("Under locks", "locks"),
        ("That are atomics", "atomics"),
    ] {
        let time = |size: u32| {
            output(workshop, &format!("{RECORD} {MPIRUN} -n 2 ./calls {pattern} {size}"))?;
            let expected = format!("No faults in 2 ranks, 1 window and {} transfers", grouped(size.into()));
            let check = job("callscape check $SCRATCH/out", expected);
            Ok(duration(workshop.once(&check)?.seconds.min(workshop.once(&check)?.seconds)))
        };
        row(title, &[CALLS / 100, CALLS / 10, CALLS].into_iter().map(time).collect::<Result<Vec<_>>>()?);
    }
    Ok(())
}

fn whatif(workshop: &Workshop) -> Result {
    let times = |how: &str| {
        output(workshop, &format!("{RECORD} {MPIRUN} -n 2 ./steps {how} 40 20000"))?;
        let answer = output(workshop, "callscape whatif out --balance solve --json")?;
        let answer: serde_json::Value = serde_json::from_str(&answer)?;
        Result::Ok(["measured_s", "predicted_s"].map(|key| answer[key].as_f64().unwrap_or(f64::NAN)))
    };
    let ([measured, predicted], [fixed, _]) = (times("skewed")?, times("balanced")?);
    head(&["`whatif --balance`", "Imbalanced", "Predicted", "Fixed"]);
    row("A recorded program", &[measured, predicted, fixed].map(duration));
    Ok(())
}

pub fn run(workshop: &Workshop) -> Result {
    output(workshop, "mpicc.openmpi -O2 -g $SOURCES/benches/mpi/calls.c -o calls")?;
    output(workshop, "mpicc.openmpi -O2 -g $SOURCES/tests/mpi/steps.c -o steps")?;
    [lammps, calls, check, whatif].into_iter().try_for_each(|part: fn(&Workshop) -> Result| part(workshop))
}
