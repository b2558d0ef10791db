//! How time and memory grow with ten times the contexts, ranks, runs and events.

use std::fs;
use std::path::Path;

use crate::commands::job;
use crate::table::{head, row, target};
use crate::workshop::Workshop;
use crate::{Result, series, traces};

/// Ten, and what the caches' misses add.
const MOST: f64 = 13.0;

/// Each rank has 200 stacks, most of them like the other ranks'.
fn write_ranks(folder: &Path, ranks: u64) -> Result {
    fs::create_dir_all(folder)?;
    for rank in 0..ranks {
        let stack = |line: u64| {
            format!("main;solve;step{};kernel{} {}\n", line % 13, line * (1 + rank % 3), 1 + (line * rank) % 97)
        };
        fs::write(folder.join(format!("rank{rank}.folded")), (0..200).map(stack).collect::<String>())?;
    }
    Ok(())
}

pub fn run(workshop: &Workshop) -> Result {
    let contexts = [workshop.input("before.folded"), workshop.huge_profile()?];
    let ranks = |count| workshop.made(&format!("ranks{count}"), |folder| write_ranks(folder, count));
    let ranks = [ranks(1000)?, ranks(10_000)?];
    let runs = [series::made(workshop, 1000)?, series::made(workshop, 10_000)?];
    let events = [traces::made(workshop, 4000)?, traces::made(workshop, 40_000)?];
    head(&["Job", "Small", "Ten times that", "Time", "Memory", "Target"]);
    for (title, command, inputs) in [
        ("`top`, a million contexts", "callscape top", &contexts),
        ("The window, until all is computed", "$BENCH --open", &contexts),
        ("`top`, 1,000 rank files", "callscape top", &ranks),
        ("`diagnose`, the same", "callscape diagnose", &ranks),
        ("`top`, 1,000 runs", "callscape top", &runs),
        ("`scaling`, the same", "callscape scaling --group-runs s", &runs),
        ("`top`, 1.8 million events", "callscape top", &events),
        ("`diagnose`, the same", "callscape diagnose", &events),
    ] {
        let [small, large] =
            workshop.in_turns(inputs.each_ref().map(|path| job(format!("{command} '{}'", path.display()), "")))?;
        let [time, memory] = [large.seconds / small.seconds, large.bytes / small.bytes];
        let verdict = target("about 10×".into(), time.max(memory) <= MOST);
        row(title, &[small.describe(), large.describe(), format!("{time:.1}×"), format!("{memory:.1}×"), verdict]);
    }
    Ok(())
}
