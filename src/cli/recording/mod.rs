//! The commands that record and check an MPI program.

mod check;
#[cfg(target_os = "linux")]
mod record;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use crate::error::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Record an MPI program: callscape record -o DIR -- mpirun -n 4 ./app
    Record(RecordArguments),
    /// Compile or link so that `record` also sees loads and stores: callscape cc -- mpicc app.c
    Cc {
        /// The compiler and its arguments
        #[arg(required = true, trailing_var_arg = true)]
        command: Vec<OsString>,
    },
    /// Check a recording or an OTF2 trace for faults in one-sided communication, races and deadlock
    Check(check::CheckArguments),
}

#[derive(clap::Args)]
pub struct RecordArguments {
    /// The folder for the recording
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// End the program after this long, such as 30, 90s, 5m or 2h. The exit status is then 124
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    timeout: Option<Duration>,
    /// Replace the recording that the folder holds
    #[arg(short, long)]
    force: bool,
    /// The launcher and its arguments, or inside a launcher, the program and its own
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

fn parse_duration(text: &str) -> Result<Duration, &'static str> {
    let units = [("ms", 1e-3), ("s", 1.0), ("m", 60.0), ("h", 3600.0), ("", 1.0)];
    let seconds =
        units.iter().find_map(|(unit, size)| Some(text.strip_suffix(unit)?.trim().parse::<f64>().ok()? * size));
    let duration = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a time above 0, such as 30, 90s, 5m or 2h")
}

pub fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::Check(arguments) => check::run(&arguments).map(super::verdict),
        #[cfg(target_os = "linux")]
        Command::Record(arguments) => record::run(arguments),
        #[cfg(target_os = "linux")]
        Command::Cc { command } => crate::record::compile(&command).map(ExitCode::from),
        #[cfg(not(target_os = "linux"))]
        Command::Record(_) | Command::Cc { .. } => Err(crate::error::Error::Request("recording needs Linux".into())),
    }
}
