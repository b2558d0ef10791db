//! The commands that analyse a trace.

mod indices;
mod series;
mod timing;
mod what_if;

use std::process::ExitCode;
use std::sync::Arc;

pub use timing::{Scale, TimingArguments};

use crate::error::{Error, Result};
use crate::model::Run;
use crate::query::Measure;
use crate::text::listed;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Give a run's efficiencies, normalized indices and wait states
    Indices(Box<indices::IndicesArguments>),
    /// Predict how long a traced run would take after a change
    #[command(name = "whatif", alias = "what-if")]
    WhatIf(Box<what_if::WhatIfArguments>),
}

pub fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::Indices(arguments) => indices::run(&arguments),
        Command::WhatIf(arguments) => what_if::run(&arguments),
    }
    .map(|()| ExitCode::SUCCESS)
}

/// For what has no mean over runs.
pub fn sole_run(measure: &Measure) -> Result<&Arc<Run>> {
    match measure.series.profile.runs() {
        [run] => Ok(run),
        runs => {
            let names = listed(runs.iter().map(|run| &run.about.name), 20);
            Err(Error::Request(format!("this takes one run; choose with --run among: {names}")))
        }
    }
}
