//! Runs an MPI program under the probe, and makes a recording of it.

mod compile;
mod earlier;
mod launcher;
mod supervise;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::File;
use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use tempfile::NamedTempFile;

pub use compile::compile;

use crate::error::{Error, Result, describe};
use crate::export::write_atomically;
use crate::import::recording::codes::{FOLDER_VARIABLE, VERSION};
use crate::import::recording::folder::{Listing, MANIFEST, Manifest, RankFiles, Summary, summary_name};
use crate::import::recording::symbols;
use earlier::Earlier;
use supervise::Ended;

const PROBE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/probe.so"));
/// As `timeout` has it.
const TIMED_OUT: u8 = 124;

pub struct Request {
    pub folder: PathBuf,
    /// The program and its arguments.
    pub command: Vec<OsString>,
    pub timeout: Option<Duration>,
    pub overwrites: bool,
}

pub struct Recorded {
    /// The program's own, as a shell would give it.
    pub status: u8,
    /// Such as `was stopped after 5 s`.
    pub ending: Option<String>,
    /// The rank that this process stood for, if a launcher started it.
    pub rank: Option<u32>,
    /// How many ranks were recorded, or why the recording could not be completed.
    pub ranks: Result<usize>,
    /// Where the recording that was to be replaced is, if the new one is not complete.
    pub kept: Option<PathBuf>,
}

/// Takes over this process's signals, which go to the program.
pub fn record(request: &Request) -> Result<Recorded> {
    let (program, arguments) = split(&request.command)?;
    let rank = launcher::own_rank(program);
    let folder = &request.folder;
    if folder.is_file() {
        return Err(Error::file(folder, "is a file, and a recording needs a folder"));
    }
    launcher::check_exists(program)?;
    let is_new = !folder.exists();
    std::fs::create_dir_all(folder)
        .map_err(|error| Error::file(folder, format_args!("cannot be made: {}", describe(&error))))?;
    let folder = &folder.canonicalize().map_err(|error| Error::file(folder, describe(&error)))?;
    let old = Earlier::files(folder, rank)?;
    if !old.is_empty() && !request.overwrites {
        return Err(Error::file(&request.folder, "holds a recording already; name another folder, or add --force"));
    }
    let probe = place_probe(folder, rank)?;
    // A rank may find nothing only because the first has put it all aside.
    let may_replace = !old.is_empty() || (request.overwrites && rank.is_some());
    let earlier = may_replace.then(|| Earlier::put_aside(folder, &old)).transpose()?;
    if rank.unwrap_or(0) == 0 {
        let command = request.command.iter().map(|word| word.to_string_lossy().into()).collect();
        write_json(&folder.join(MANIFEST), &Manifest { callscape_recording: VERSION.into(), command })?;
    }

    // Last, since a sanitizer's runtime must come first.
    let mut preloaded = std::env::var_os("LD_PRELOAD").unwrap_or_default();
    preloaded.push(if preloaded.is_empty() { "" } else { ":" });
    preloaded.push(probe.path());
    let mut command = Command::new(program);
    command.args(arguments).env("LD_PRELOAD", preloaded).env(FOLDER_VARIABLE, folder);
    // The address sanitizer would refuse to start after any other library.
    let mut options = OsString::from("verify_asan_link_order=0:");
    options.push(std::env::var_os("ASAN_OPTIONS").unwrap_or_default());
    command.env("ASAN_OPTIONS", options);
    let ended = supervise::run(command, request.timeout).map_err(|error| not_started(program, &error))?;
    drop(probe);

    let status = if ended.has_timed_out { TIMED_OUT } else { shell_status(ended.status) };
    let ending = match (request.timeout.filter(|_| ended.has_timed_out), ended.status.signal()) {
        (Some(limit), _) => Some(format!("was stopped after {} s", limit.as_secs_f64())),
        (_, Some(signal)) => Some(format!("was ended by signal {signal}")),
        _ if ended.stopped_at.is_some() => Some("was interrupted".into()),
        _ => (status != 0).then(|| format!("ended with status {status}")),
    };
    let wrote_nothing = earlier.as_ref().zip(rank).is_some_and(|(earlier, rank)| earlier.is_all_of(rank));
    let ranks = if wrote_nothing { Ok(0) } else { complete(folder, rank, &ended, ending.clone()) };
    if ranks == Ok(0) && rank.is_none() {
        _ = std::fs::remove_file(folder.join(MANIFEST)).is_ok() && is_new && std::fs::remove_dir(folder).is_ok();
    }
    let mut kept = None;
    match (earlier, &ranks) {
        (Some(earlier), Ok(count)) => earlier.settle(*count > 0),
        (Some(earlier), Err(_)) => kept = earlier.keep(),
        (None, _) => {}
    }
    Ok(Recorded { status, ending, rank, ranks, kept })
}

fn split(command: &[OsString]) -> Result<(&Path, &[OsString])> {
    if PROBE.is_empty() {
        return Err(Error::Request("recording needs 64-bit, little-endian Linux with glibc".into()));
    }
    let (program, arguments) = command.split_first().ok_or_else(|| Error::Request("no command is given".into()))?;
    Ok((Path::new(program), arguments))
}

fn not_started(program: &Path, error: &std::io::Error) -> Error {
    Error::file(program, format_args!("cannot be run: {}", describe(error)))
}

fn shell_status(status: ExitStatus) -> u8 {
    status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8
}

fn write_json(path: &Path, value: &impl serde::Serialize) -> Result<()> {
    write_atomically(path, |out| {
        serde_json::to_writer(&mut *out, value).map_err(Into::into).and_then(|()| writeln!(out))
    })
}

/// Ranks on other hosts can see the recording's folder. The loader takes no path with a blank or a colon, though, and
/// none on a file system that forbids programs.
fn place_probe(folder: &Path, rank: Option<u32>) -> Result<NamedTempFile> {
    let mut places = [folder.into(), std::env::temp_dir()];
    places.rotate_left(rank.is_some().into());
    let suits =
        |place: &&PathBuf| !place.to_string_lossy().contains([' ', ':', '$']) && supervise::allows_programs(place);
    let write = |place: &PathBuf| {
        let mut file = tempfile::Builder::new().prefix(".callscape-probe").suffix(".so").tempfile_in(place).ok()?;
        file.write_all(PROBE).ok().map(|()| file)
    };
    let cause =
        "cannot hold the probe, and nor can the folder for temporary files; set TMPDIR to one that allows programs";
    places.iter().filter(suits).find_map(write).ok_or_else(|| Error::file(folder, cause))
}

/// Looks up the names, and cuts off the room that the probe had reserved. Gives the number of ranks.
fn complete(folder: &Path, rank: Option<u32>, ended: &Ended, ending: Option<String>) -> Result<usize> {
    let mut ranks: BTreeMap<_, _> = Listing::of(folder)?.events;
    ranks.retain(|&of, _| rank.is_none_or(|rank| rank == of));
    if ranks.is_empty() {
        return Ok(0);
    }
    let was_stopped = AtomicBool::new(false);
    let trim = |paths: &[PathBuf], files: &RankFiles| {
        was_stopped.fetch_or(files.was_stopped, Relaxed);
        // A process that outlives its launcher still has its file mapped.
        for (path, &length) in paths.iter().zip(&files.lengths).filter(|_| !ended.has_survivors) {
            _ = File::options()
                .write(true)
                .open(path)
                .and_then(|file| file.set_len(length.min(file.metadata()?.len())));
        }
    };
    let (names, lost) = symbols::resolve(&ranks, trim)?;
    write_json(&folder.join(summary_name(rank)), &Summary { ending, stopped_at: ended.stopped_at, names, lost })?;
    if was_stopped.into_inner() { Err(Error::Request("the disk was full".into())) } else { Ok(ranks.len()) }
}
