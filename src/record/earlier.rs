//! A recording that is to be replaced. It is put aside, and comes back unless the run records something.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::error::{Error, Result, describe};
use crate::import::recording::folder::{Listing, MANIFEST};

/// Dropping it puts the files back.
pub struct Earlier {
    folder: PathBuf,
    aside: PathBuf,
    /// By the file system's clock.
    since: Option<SystemTime>,
}

fn changed(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}

impl Earlier {
    /// The files that this process answers for. The first rank answers for all: no rank writes before it has left
    /// `MPI_Init`, where it waits for the first.
    pub fn files(folder: &Path, rank: Option<u32>) -> Result<Vec<PathBuf>> {
        let (Listing { events, summaries }, is_first) = (Listing::of(folder)?, rank.unwrap_or(0) == 0);
        let is_own = |of: Option<u32>| is_first || of.is_none() || of == rank;
        let events = events.into_iter().filter(|(of, _)| is_own(Some(*of))).flat_map(|(_, files)| files);
        let mut files: Vec<_> =
            events.chain(summaries.into_iter().filter(|(of, _)| is_own(*of)).map(|(_, file)| file)).collect();
        files.extend((is_first && !files.is_empty()).then(|| folder.join(MANIFEST)));
        Ok(files)
    }

    pub fn put_aside(folder: &Path, files: &[PathBuf]) -> Result<Self> {
        let aside = tempfile::Builder::new().prefix(".earlier-recording").tempdir_in(folder);
        let aside = aside.map_err(|error| Error::file(folder, describe(&error)))?.keep();
        let earlier = Self { folder: folder.into(), since: changed(&aside), aside };
        for file in files {
            match std::fs::rename(file, earlier.aside.join(file.file_name().unwrap_or_default())) {
                // Another rank has taken it just now.
                Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
                    return Err(Error::file(file, describe(&error)));
                }
                _ => {}
            }
        }
        Ok(earlier)
    }

    /// Whether the rank has no files but old ones, which another rank may put back at any moment.
    pub fn is_all_of(&self, rank: u32) -> bool {
        let is_old = |file: &PathBuf| changed(file) < self.since;
        Listing::of(&self.folder).is_ok_and(|listing| listing.events.get(&rank).into_iter().flatten().all(is_old))
    }

    /// Leaves the files in a subfolder that can be seen, and gives it.
    pub fn keep(self) -> Option<PathBuf> {
        let (aside, name) = (self.aside.clone(), self.aside.file_name()?.to_string_lossy().replacen('.', "", 1));
        let visible = self.folder.join(name);
        std::mem::forget(self);
        std::fs::remove_dir(&aside).is_err().then(|| std::fs::rename(&aside, &visible).map_or(aside, |()| visible))
    }

    /// Deletes the files if this process, or another rank, has recorded something.
    pub fn settle(self, has_recorded: bool) {
        let is_new = |listing: Listing| listing.events.values().flatten().any(|file| changed(file) > self.since);
        if has_recorded || Listing::of(&self.folder).is_ok_and(is_new) {
            _ = std::fs::remove_dir_all(&self.aside);
        }
    }
}

impl Drop for Earlier {
    fn drop(&mut self) {
        for file in self.aside.read_dir().into_iter().flatten().flatten().collect::<Vec<_>>() {
            _ = std::fs::rename(file.path(), self.folder.join(file.file_name()));
        }
        _ = std::fs::remove_dir(&self.aside);
    }
}
