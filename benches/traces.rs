//! Times the analyses of a large trace beside `otf2-print`, checks every answer, and prints a Markdown table.
//!
//!     cargo bench --bench traces -- FOLDER [STEPS...]
//!
//! The traces are made in FOLDER unless they are there. Needs GNU time, a C compiler, and OTF2's tools and headers.

use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Instant;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const RANKS: u64 = 32;
const ROUNDS: usize = 5;
const PROGRAM: &str = env!("CARGO_BIN_EXE_callscape");

fn output_of(command: &mut Command) -> Result<std::process::Output> {
    let output = command.output()?;
    let failure = || format!("{command:?} failed: {}", String::from_utf8_lossy(&output.stderr)).into();
    if output.status.success() { Ok(output) } else { Err(failure()) }
}

fn make_trace(folder: &Path, steps: u64) -> Result<String> {
    let (trace, maker) = (folder.join(format!("ring{steps}")), folder.join("make_trace"));
    if !trace.exists() {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/bench/make_trace.c");
        std::fs::create_dir_all(folder)?;
        output_of(Command::new("cc").args(["-O2", "-o"]).arg(&maker).arg(source).arg("-lopen-trace-format2"))?;
        output_of(Command::new(maker).arg(&trace).args([RANKS, steps].map(|number| number.to_string())))?;
    }
    Ok(trace.join("traces.otf2").display().to_string())
}

/// A command, and a key of its JSON with the number that must follow it.
struct Job {
    title: &'static str,
    command: Vec<String>,
    expected: Option<(&'static str, f64)>,
}

impl Job {
    /// Seconds of wall time, and peak resident bytes.
    fn measure(&self) -> Result<(f64, f64)> {
        let start = Instant::now();
        let output = output_of(Command::new("time").args(["-f", "%M"]).args(&self.command))?;
        let (seconds, text) = (start.elapsed().as_secs_f64(), String::from_utf8(output.stdout)?);
        if let Some((key, expected)) = self.expected {
            let found = text.split(&format!("\"{key}\":")).nth(1).and_then(|rest| rest.split([',', '}']).next());
            let tolerance = if key == "predicted_s" { 0.03 } else { 1e-5 };
            if (found.unwrap_or_default().parse::<f64>()? / expected - 1.0).abs() > tolerance {
                return Err(format!("{}: {key} is {found:?}, not {expected}", self.title).into());
            }
        }
        let kilobytes: f64 = String::from_utf8(output.stderr)?.lines().last().unwrap_or_default().parse()?;
        Ok((seconds, kilobytes * 1024.0))
    }
}

/// In each step of 200 µs, rank 1 computes 50 µs longer than the others. They wait that long, but for 2 µs of rank 2.
fn jobs(trace: &str, steps: f64) -> Vec<Job> {
    let ours = |title, line: &str, key, per_step: f64| Job {
        title,
        command: [PROGRAM].into_iter().chain(line.split(' ')).chain([trace, "--json"]).map(String::from).collect(),
        expected: Some((key, per_step * 1e-6 * steps)),
    };
    let waiting = 50.0 * (RANKS - 1) as f64 - 2.0;
    vec![
        Job {
            title: "`otf2-print --silent`",
            command: ["otf2-print", "--silent", trace].map(String::from).into(),
            expected: None,
        },
        ours("`top`", "top", "total", 200.0 * RANKS as f64),
        ours("All wait states and their causes", "top --metric delay_cost", "total", waiting),
        ours("`indices`: those, the critical path and an ideal replay", "indices", "delay_cost_s", waiting),
        ours("`whatif --balance`", "whatif --balance compute", "predicted_s", 200.0 - 50.0 + 50.0 / RANKS as f64),
    ]
}

fn run() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let [folder, sizes @ ..] = &arguments[..] else {
        return Err("usage: cargo bench --bench traces -- FOLDER [STEPS...]".into());
    };
    let sizes = if sizes.is_empty() {
        vec![4_000, 40_000]
    } else {
        sizes.iter().map(|it| it.parse()).collect::<std::result::Result<_, _>>()?
    };
    println!("| Events | Job | Time | Of the peer's | Bytes an event |\n|--:|---|--:|--:|--:|");
    for steps in sizes {
        let (jobs, events) =
            (jobs(&make_trace(Path::new(folder), steps)?, steps as f64), (RANKS * (14 * steps + 2)) as f64);
        // They take turns, so that a busy moment of the machine slows all.
        let rounds = (0..ROUNDS).map(|_| jobs.iter().map(Job::measure).collect()).collect::<Result<Vec<Vec<_>>>>()?;
        let median = |job: usize| {
            let mut own: Vec<(f64, f64)> = rounds.iter().map(|round| round[job]).collect();
            *own.select_nth_unstable_by(ROUNDS / 2, |a, b| a.0.total_cmp(&b.0)).1
        };
        for (index, Job { title, .. }) in jobs.iter().enumerate() {
            let ((time, memory), millions) = (median(index), events / 1e6);
            println!("| {millions:.1}M | {title} | {time:.3} s | {:.2} | {:.0} |", time / median(0).0, memory / events);
        }
    }
    Ok(())
}

fn main() -> ExitCode {
    run().inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
