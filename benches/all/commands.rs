//! Times whole commands, and checks what they print.

use std::fs::{self, File};
use std::time::Instant;

use callscape::text::grouped;

use crate::Result;
use crate::table::{duration, median};
use crate::workshop::Workshop;

const ROUNDS: usize = 9;
/// No further round starts after this many seconds.
const PATIENCE: f64 = 10.0;

/// A shell command, and text that its right output holds.
pub struct Job {
    line: String,
    expected: String,
}

pub fn job(line: impl Into<String>, expected: impl Into<String>) -> Job {
    Job { line: line.into(), expected: expected.into() }
}

/// Wall time, and peak resident memory.
#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    pub bytes: f64,
}

impl Cost {
    pub fn describe(self) -> String {
        format!("{}, {} MB", duration(self.seconds), grouped((self.bytes / 1e6).round() as u64))
    }
}

impl Workshop {
    pub fn once(&self, Job { line, expected }: &Job) -> Result<Cost> {
        let [output, errors, memory] = ["output", "errors", "memory"].map(|name| self.scratch.path().join(name));
        let mut command = self.command("time");
        command.args(["-f", "%M", "-o"]).arg(&memory).args(["sh", "-c", line]);
        command.stdout(File::create(&output)?).stderr(File::create(&errors)?);
        let (start, status) = (Instant::now(), command.status()?);
        let seconds = start.elapsed().as_secs_f64();
        if !status.success() || !String::from_utf8_lossy(&fs::read(output)?).contains(expected) {
            let errors = fs::read_to_string(errors)?;
            return Err(format!("`{line}` failed, or its output lacks `{expected}`\n{errors}").into());
        }
        Ok(Cost { seconds, bytes: fs::read_to_string(memory)?.trim().parse::<f64>()? * 1024.0 })
    }

    /// The medians. The jobs take turns, so that a busy moment of the machine slows all.
    pub fn in_turns<const N: usize>(&self, jobs: [Job; N]) -> Result<[Cost; N]> {
        // This brings the input into the page cache.
        self.once(&jobs[0])?;
        let (mut rounds, start) = (Vec::<Vec<Cost>>::new(), Instant::now());
        while rounds.len() < ROUNDS && start.elapsed().as_secs_f64() < PATIENCE {
            rounds.push(jobs.iter().map(|job| self.once(job)).collect::<Result<_>>()?);
        }
        Ok(std::array::from_fn(|job| Cost {
            seconds: median(rounds.iter().map(|round| round[job].seconds)),
            bytes: median(rounds.iter().map(|round| round[job].bytes)),
        }))
    }
}
