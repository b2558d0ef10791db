//! Writes a stretch of a trace as an OTF2 archive.

mod definitions;
mod events;
mod excerpt;
mod records;

use std::path::{Path, PathBuf};
use std::{fs, io};

use rayon::prelude::*;

use crate::error::{Error, Result, describe};
use crate::model::Run;
use crate::progress::Progress;
use definitions::Catalogue;
use excerpt::Excerpt;
use records::{Field, Records};

/// `path` is a new folder, or a new anchor file `NAME.otf2`, beside which `NAME.def` and `NAME/` go. Times count from
/// the start of the run's window. Gives the number of events.
pub fn save_otf2(run: &Run, path: &Path, progress: &Progress) -> Result<u64> {
    let trace = run.needed_trace("writing OTF2")?;
    let window = run.window().unwrap_or(trace.span);
    let is_anchor = path.extension().is_some_and(|extension| extension == "otf2");
    let parts = |anchor: &Path| [anchor.with_extension(""), anchor.with_extension("def"), anchor.into()];
    let targets: Vec<PathBuf> = if is_anchor { parts(path).into() } else { vec![path.into()] };
    let is_free = |target: &&PathBuf| {
        target.symlink_metadata().is_err() || target.read_dir().is_ok_and(|mut entries| entries.next().is_none())
    };
    if let Some(taken) = targets.iter().find(|target| !is_free(target)) {
        return Err(Error::file(taken, "exists already, and a trace is never written over anything"));
    }

    let fail = |error: io::Error| Error::file(path, format_args!("cannot be written: {}", describe(&error)));
    let beside = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let make = || tempfile::Builder::new().prefix(".callscape").tempdir_in(beside);
    let (scratch, guard) = super::unfinished::Unfinished::make(make).map_err(fail)?;
    let archive = scratch.path().join("archive");
    let [folder, global, anchor] = parts(&archive.join("traces.otf2"));
    fs::create_dir_all(&folder).map_err(fail)?;

    let excerpt = Excerpt::new(trace, window);
    let catalogue = Catalogue::new(&excerpt);
    progress.expect(trace.tracks.len() as u64);
    let write_track = |track: usize| {
        let events = events::write(&excerpt, &catalogue, track);
        let count = events.events;
        fs::write(folder.join(format!("{track}.evt")), events.finish()).map_err(fail)?;
        fs::write(folder.join(format!("{track}.def")), Records::new(definitions::CHUNK_SIZE).finish()).map_err(fail)?;
        progress.advance(1).map(|()| count)
    };
    let counts: Vec<u64> = (0..trace.tracks.len()).into_par_iter().map(write_track).collect::<Result<_>>()?;
    let definitions = catalogue.write(run, excerpt.time(trace.span.end), &counts);
    let about = format!("{:?} to {:?} s of {}", window.start as f64 / 1e9, window.end as f64 / 1e9, run.about.name);
    fs::write(&anchor, anchor_file(counts.len() as u64, definitions.definitions, &about)).map_err(fail)?;
    fs::write(&global, definitions.finish()).map_err(fail)?;

    // The anchor comes last, so that there is no archive until all of it is there.
    let made = if is_anchor { vec![folder, global, anchor] } else { vec![archive] };
    guard.finish(|| made.iter().zip(&targets).try_for_each(|(made, target)| fs::rename(made, target))).map_err(fail)?;
    Ok(counts.iter().sum())
}

fn anchor_file(locations: u64, definitions: u64, description: &str) -> Vec<u8> {
    use Field::{Byte, Full, Text};
    // Anchor layout 3 and trace format 2, as of version 3.0.0.
    let mut bytes = b"\x03BOTF2\0\x03\x02\x03\0\0".to_vec();
    let sizes = [Full(events::CHUNK_SIZE as u64), Full(definitions::CHUNK_SIZE as u64)];
    let (plain_files, uncompressed) = (Byte(1), Byte(1));
    let contents = [plain_files, uncompressed, Full(locations), Full(definitions)];
    let texts = [Text(""), Text(concat!("Callscape ", env!("CARGO_PKG_VERSION"))), Text(description)];
    sizes.into_iter().chain(contents).chain(texts).for_each(|field| field.write(&mut bytes));
    // No properties, trace id, snapshots or thumbnails.
    bytes.extend([0; 4 + 8 + 4 + 4]);
    bytes.extend([2, 1, 0]);
    bytes
}
