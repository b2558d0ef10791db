//! Tells whether `record` runs a launcher, or is run by one.

use std::env;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::error::{Error, Result};

const LAUNCHERS: &[&str] = &["mpirun", "mpiexec", "orterun", "prterun", "srun", "aprun", "jsrun", "ibrun"];
const RANK_VARIABLES: &[&str] = &["OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "PALS_RANKID", "ALPS_APP_PE"];

/// The rank that a launcher has given to this process.
pub fn own_rank(program: &Path) -> Option<u32> {
    let number = |name: &&str| env::var(name).ok()?.parse::<u32>().ok();
    // A batch script and an interactive shell have a rank too, in a step that has no ordinary number.
    let in_slurm = || number(&"SLURM_STEP_ID").filter(|&step| step < 0xffff_fff0).and(number(&"SLURM_PROCID"));
    let is_launcher = program.file_stem().is_some_and(|name| LAUNCHERS.iter().any(|launcher| name == *launcher));
    RANK_VARIABLES.iter().find_map(number).or_else(in_slurm).filter(|_| !is_launcher)
}

/// Finds a slip in the command before any file is touched.
pub fn check_exists(program: &Path) -> Result<()> {
    let can_run =
        |path: &Path| path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0);
    let is_found = match env::var_os("PATH") {
        _ if program.components().count() > 1 => can_run(program),
        Some(folders) => env::split_paths(&folders).any(|folder| can_run(&folder.join(program))),
        None => true,
    };
    if is_found { Ok(()) } else { Err(Error::file(program, "cannot be run: there is no such program")) }
}
