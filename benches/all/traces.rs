//! The analyses of a large trace, beside `otf2-print`.

use std::path::PathBuf;

use crate::Result;
use crate::commands::job;
use crate::table::{duration, head, row, target};
use crate::workshop::Workshop;

const RANKS: u32 = 32;
const STEPS: u32 = 40_000;

pub fn made(workshop: &Workshop, steps: u32) -> Result<PathBuf> {
    let name = format!("ring{steps}");
    workshop.made_by("make_trace", "cc -O2 -o make_trace $SHARED/bench/make_trace.c -lopen-trace-format2")?;
    Ok(workshop.made_by(&name, &format!("rm -rf {name} && ./make_trace {name} {RANKS} {steps}"))?.join("traces.otf2"))
}

/// In each step of 200 µs, rank 1 computes 50 µs longer than the others. They wait that long, but for 2 µs of rank 2.
pub fn run(workshop: &Workshop) -> Result {
    let (trace, ranks) = (made(workshop, STEPS)?.display().to_string(), f64::from(RANKS));
    let (waiting, events) = (50.0 * (ranks - 1.0) - 2.0, f64::from(RANKS * (14 * STEPS + 2)));
    let ours = |command: &str, key: &str, microseconds_a_step: f64, tolerance: f64| {
        let line = format!("callscape {command} '{trace}' --json");
        let (output, expected) = (workshop.output(&line)?, microseconds_a_step * 1e-6 * f64::from(STEPS));
        let found = output.split(&format!("\"{key}\":")).nth(1).and_then(|rest| rest.split([',', '}']).next());
        if (found.unwrap_or_default().parse::<f64>()? / expected - 1.0).abs() > tolerance {
            return Err(format!("`{line}`: {key} is {found:?}, not {expected}").into());
        }
        Result::Ok(job(line, key))
    };
    let costs = workshop.in_turns([
        job(format!("otf2-print --silent '{trace}'"), ""),
        ours("top", "total", 200.0 * ranks, 1e-5)?,
        ours("top --metric delay_cost", "total", waiting, 1e-5)?,
        ours("indices", "delay_cost_s", waiting, 1e-5)?,
        ours("whatif --balance compute", "predicted_s", 200.0 - 50.0 + 50.0 / ranks, 0.03)?,
    ])?;
    head(&["18 million events on 32 ranks", "Time", "Of the peer's", "Bytes an event", "Target"]);
    let rows = [
        ("`otf2-print --silent`, which only decodes", None),
        ("`top`", Some(0.5)),
        ("All wait states and their causes", Some(2.0)),
        ("`indices`: those, the critical path and an ideal replay", None),
        ("`whatif --balance`", None),
    ];
    for ((title, most), cost) in rows.into_iter().zip(costs) {
        let (ratio, bytes) = (cost.seconds / costs[0].seconds, cost.bytes / events);
        let verdict = most.map(|most| target(format!("{most}×, 48 bytes"), ratio <= most && bytes <= 48.0));
        row(
            title,
            &[duration(cost.seconds), format!("{ratio:.2}×"), format!("{bytes:.0}"), verdict.unwrap_or_default()],
        );
    }
    Ok(())
}
