//! The command line. Results go to standard output, and warnings to standard error.

mod arguments;
mod diagnose;
mod diff;
mod export;
mod filters;
mod function;
mod info;
mod manual;
pub mod memory;
mod merge;
mod output;
mod overlay;
mod phases;
mod ranks;
mod recording;
mod render;
mod report;
mod request;
mod scaling;
mod table;
mod top;
mod tracing;
mod tree;
mod window;

use std::process::ExitCode;

use clap::FromArgMatches;

use crate::error::{Error, Result};
use crate::import::{Inputs, Loaded, check_not_input};
use crate::progress::Progress;
use crate::text::printable;
use arguments::{Arguments, Command};

const GATE_FAILED: u8 = 1;
const BAD_USAGE_OR_INPUT: u8 = 2;

fn run(arguments: Arguments) -> Result<ExitCode> {
    match arguments.command {
        None => window::run(arguments.window),
        Some(Command::Info(arguments)) => info::run(&arguments),
        Some(Command::Top(arguments)) => top::run(&arguments),
        Some(Command::Tree(arguments)) => tree::run(&arguments),
        Some(Command::Render(arguments)) => render::run(&arguments),
        Some(Command::Report(arguments)) => report::run(&arguments),
        Some(Command::Diff(arguments)) => return diff::run(*arguments).map(verdict),
        Some(Command::Ranks(arguments)) => ranks::run(&arguments),
        Some(Command::Scaling(arguments)) => scaling::run(&arguments),
        Some(Command::Diagnose(arguments)) => diagnose::run(&arguments),
        Some(Command::Calls(arguments)) => function::calls(&arguments),
        Some(Command::Source(arguments)) => function::source(&arguments),
        Some(Command::Merge(arguments)) => merge::run(&arguments),
        Some(Command::Export(arguments)) => export::run(&arguments),
        Some(Command::Manual(command)) => manual::run(command),
        Some(Command::Tracing(command)) => return tracing::run(command),
        Some(Command::Phases(command)) => return phases::run(command),
        Some(Command::Recording(command)) => return recording::run(command),
    }
    .map(|()| ExitCode::SUCCESS)
}

/// Of a gate or a check.
fn verdict(has_passed: bool) -> ExitCode {
    if has_passed { ExitCode::SUCCESS } else { ExitCode::from(GATE_FAILED) }
}

pub fn main() -> ExitCode {
    memory::prepare();
    crate::export::unfinished::survive_file_size_limit();
    let outcome = match manual::with_examples().try_get_matches().and_then(|it| Arguments::from_arg_matches(&it)) {
        Ok(arguments) => run(arguments),
        Err(error) if error.use_stderr() => error.exit(),
        Err(help) => output::print(|_| help.print()).map(|()| ExitCode::SUCCESS),
    };
    match outcome {
        Ok(status) => status,
        Err(error) => {
            let hint =
                if matches!(error, Error::OneOfSet { .. }) { " (--skip-broken reads the other files)" } else { "" };
            output::say(format_args!("error: {}{hint}", printable(&error.to_string())));
            ExitCode::from(BAD_USAGE_OR_INPUT)
        }
    }
}

/// For each list of paths, the names of its runs.
type Sets = Vec<Vec<String>>;

/// `outputs` are about to be written, and must not be among the inputs.
fn load(inputs: &Inputs, outputs: &[&std::path::Path]) -> Result<(Loaded, Sets)> {
    let (loaded, sets) = inputs.load_sets(&Progress::default())?;
    outputs.iter().try_for_each(|output| check_not_input(output, &loaded.files))?;
    loaded.ignored_note().iter().for_each(|note| output::note(note));
    for run in &loaded.runs {
        run.warnings().iter().for_each(|warning| output::warn(&format!("{}: {warning}", run.about.name)));
    }
    Ok((loaded, sets))
}
