//! `callscape record`. Standard output and the exit status are the program's own.

use std::process::ExitCode;

use super::RecordArguments;
use crate::cli::output;
use crate::error::Result;
use crate::record::{Recorded, Request, record};
use crate::text::{counted, printable};

pub fn run(RecordArguments { output: folder, timeout, force, command }: RecordArguments) -> Result<ExitCode> {
    let request = Request { folder, command, timeout, overwrites: force };
    let Recorded { status, ending, rank, ranks, kept } = record(&request)?;
    match ranks {
        Err(error) => output::warn(&format!("the recording is not complete: {error}")),
        // The first rank speaks for all.
        Ok(_) if rank.unwrap_or(0) > 0 => {}
        Ok(0) => output::warn("nothing was recorded: no process got through MPI_Init of a shared MPI library"),
        Ok(count) => {
            let ranks = if rank.is_some() { String::new() } else { format!(" {}", counted(count, "rank")) };
            let ending = ending.map(|ending| format!("; the program {ending}")).unwrap_or_default();
            output::say(printable(&format!("Recorded{ranks} in {}{ending}", request.folder.display())));
        }
    }
    kept.iter().for_each(|kept| output::note(&format!("the earlier recording is kept in {}", kept.display())));
    Ok(ExitCode::from(status))
}
