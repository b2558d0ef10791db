//! Checks of one-sided communication, after Marmot, and of races, after MUST-RMA.
//!
//! All ranks' events are replayed in an order that keeps to what happened before what. Each rule is judged on the way.

mod active;
mod arguments;
mod clock;
mod deadlock;
mod findings;
mod intervals;
mod locks;
mod meetings;
mod memory;
mod order;
mod plan;
mod races;
mod replay;
mod rules;
mod schedule;
mod transfers;
mod windows;

use std::path::Path;

pub use findings::{Finding, Site};
pub use rules::{Level, Rule};

use crate::error::Result;
use crate::import::recording::events::{Execution, What};
use crate::import::recording::load_execution;
use crate::progress::Progress;

#[derive(Clone, Debug, Default, serde::Serialize)]
pub struct Report {
    pub ranks: usize,
    pub windows: usize,
    pub transfers: usize,
    /// Errors first.
    pub findings: Vec<Finding>,
    /// Faults of the input.
    pub warnings: Vec<String>,
    /// What could not be checked.
    pub notes: Vec<String>,
}

impl Report {
    pub fn count(&self, level: Level) -> usize {
        self.findings.iter().filter(|finding| finding.level == level).count()
    }
}

/// Checks a recording or an OTF2 trace, given as its folder or as a run's `about.first_file`.
pub fn check(path: &Path, progress: &Progress) -> Result<Report> {
    check_execution(&load_execution(path, progress)?, progress)
}

pub fn check_execution(execution: &Execution, progress: &Progress) -> Result<Report> {
    let events = || execution.processes.values().flat_map(|process| &process.events).map(|event| &event.what);
    let plan = plan::Plan::new(execution);
    let mut replay = replay::Replay::new(execution, &plan);
    replay.run(progress)?;
    replay.judge_leftovers();
    replay.judge_absences();
    let stuck = if execution.is_recording { replay.judge_ending() } else { Default::default() };
    replay.judge_groups(|rank| stuck.contains(&rank));

    let (windows, mut notes) = (replay.windows.len(), Vec::new());
    if !execution.is_recording {
        notes.push("this trace lacks addresses, datatypes and assertions, so these and races are not checked".into());
    } else if !replay.knows_order {
        notes.push("races are checked only for as long as all ranks are recorded".into());
    } else if windows > 0 && !events().any(|what| matches!(what, What::Hooked { .. })) {
        notes.push("races with plain loads and stores show only in a program that is built with `callscape cc`".into());
    } else if events().any(|what| matches!(what, What::Hooked { orders_threads: false })) {
        notes.push("the threads synchronise in a way that is not followed, so races among them do not show".into());
    }
    if replay.has_unknown_layouts {
        notes.push("some datatypes have an unknown or a very intricate layout, and races in them do not show".into());
    }
    Ok(Report {
        ranks: execution.processes.len(),
        windows,
        transfers: events().filter(|what| matches!(what, What::Transfer(..))).count(),
        findings: replay.findings.finish(),
        warnings: execution.warnings.clone(),
        notes,
    })
}
