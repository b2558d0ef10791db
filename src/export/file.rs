//! Replaces a file all at once, or not at all.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use super::unfinished::Unfinished;
use crate::error::{Error, Result, describe};

/// `write` may wrap an [`Error`] of its own in the error that it gives.
pub fn write_atomically(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let fill = |file: &File| {
        let mut buffered = BufWriter::with_capacity(1 << 16, file);
        write(&mut buffered).and_then(|()| buffered.flush())
    };
    // Write through a link, and leave the link in place.
    let target = path.canonicalize().unwrap_or_else(|_| path.into());
    let attempt = || {
        let existing = target.metadata().ok();
        // A pipe or a device must not be replaced, nor the log that the shell has opened as a descriptor.
        let is_descriptor =
            ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"].iter().any(|it| path.starts_with(it));
        if existing.as_ref().is_some_and(|existing| is_descriptor || !existing.is_file()) {
            return fill(&File::options().append(true).open(path)?);
        }
        let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        // Made like any new file, where `tempfile` would keep it from other users.
        let make = || tempfile::Builder::new().prefix(".callscape").make_in(folder, |path| File::create_new(path));
        let (file, _guard) = Unfinished::make(make)?;
        existing.into_iter().try_for_each(|existing| file.as_file().set_permissions(existing.permissions()))?;
        fill(file.as_file())?;
        file.as_file().sync_data()?;
        file.persist(&target).map(drop).map_err(|error| error.error)
    };
    attempt().map_err(|error| match error.downcast::<Error>() {
        Ok(own) => own,
        Err(error) => Error::file(path, format_args!("cannot be written: {}", describe(&error))),
    })
}
