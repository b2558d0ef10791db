//! `callscape merge`: one portable file.

use std::path::PathBuf;

use super::arguments::{InputArguments, RunArguments};
use super::output;
use crate::error::Result;
use crate::export::{check_cct_name, save_cct};
use crate::progress::Progress;
use crate::query::describe_runs;
use crate::text::printable;

#[derive(clap::Args)]
pub struct MergeArguments {
    /// Ends in .cct
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    inputs: InputArguments,
    #[command(flatten)]
    choice: RunArguments,
}

pub fn run(arguments: &MergeArguments) -> Result<()> {
    check_cct_name(&arguments.output)?;
    let mut inputs = arguments.inputs.inputs();
    inputs.options.output = Some(arguments.output.clone());
    // It may replace one of its own inputs if it holds all that they did.
    let outputs = Vec::from_iter((!arguments.choice.takes_all()).then_some(arguments.output.as_path()));
    let runs = arguments.choice.among(super::load(&inputs, &outputs)?.0.runs)?;
    save_cct(&runs, &arguments.output, &Progress::default())?;
    output::say(printable(&format!("Saved {} in {}", describe_runs(&runs), arguments.output.display())));
    Ok(())
}
