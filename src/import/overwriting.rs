//! Keeps an output from replacing a measurement.

use std::path::{Path, PathBuf};

use super::format::extension;
use super::recording::folder::Listing;
use super::{hpctoolkit, paraver};
use crate::error::{Error, Result};

/// Refuses one of `inputs`, and any part of a measurement that has several files.
pub fn check_not_input<'a>(output: &Path, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
    let Ok(target) = output.canonicalize() else { return Ok(()) };
    // The shell may have opened it as standard input.
    let mut files = inputs.into_iter().map(|file| if file == "-" { Path::new("/dev/stdin") } else { file });
    if files.any(|file| file.canonicalize().is_ok_and(|file| file == target && file.is_file())) {
        Err(Error::file(output, "is one of the inputs, and is left as it is"))
    } else if is_companion(&target) {
        Err(Error::file(output, "is part of a measurement, and is left as it is"))
    } else {
        Ok(())
    }
}

fn is_companion(file: &Path) -> bool {
    let Some(folder) = file.parent().filter(|_| file.is_file()) else { return false };
    let is_of_otf2 = ["def", "evt", "marker", "snap"].contains(&extension(file).as_str())
        && (file.with_extension("otf2").is_file() || folder.with_added_extension("otf2").is_file());
    let is_listed =
        |listing: Listing| listing.events.values().flatten().chain(listing.summaries.values()).any(|it| it == file);
    let is_of_recording =
        || folder.join(super::recording::folder::MANIFEST).is_file() && Listing::of(folder).is_ok_and(is_listed);
    is_of_otf2 || hpctoolkit::main_file(file) != file || paraver::is_companion(file) || is_of_recording()
}
