//! Content that is read at offsets: in memory, in its file, or in a temporary one.

use std::fs::{File, Metadata};
use std::io::{self, Read, Write};
use std::sync::Arc;
use std::time::SystemTime;

use positioned_io::{RandomAccessFile, ReadAt};

use crate::error::describe;

/// Files up to this size are read whole, so that a thousand runs do not hold a thousand files open.
pub const SMALL_FILE: u64 = 4 << 20;
/// The most that is unpacked to disk or taken from a pipe.
const MAX_SPOOLED: u64 = 64 << 30;

/// Tells whether a file has been written to.
#[derive(Clone, Copy, PartialEq)]
pub struct Stamp {
    pub size: u64,
    pub modified: Option<SystemTime>,
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        Self { size: metadata.len(), modified: metadata.modified().ok() }
    }
}

/// Any thread can read it. Files are not mapped: one that shrank would kill the process.
#[derive(Clone)]
pub enum Bytes {
    Memory(Arc<Vec<u8>>),
    Disk(Arc<OpenFile>),
}

pub struct OpenFile {
    content: RandomAccessFile,
    watched: File,
    stamp: Stamp,
}

impl Bytes {
    pub fn of_file(file: File) -> io::Result<Self> {
        let (stamp, content) = (Stamp::of(&file.metadata()?), RandomAccessFile::try_new(file.try_clone()?)?);
        Ok(Self::Disk(Arc::new(OpenFile { content, watched: file, stamp })))
    }

    /// Keeps a stream: in memory if it is small, or else in a nameless temporary file.
    pub fn spool(mut stream: impl Read) -> io::Result<Self> {
        let mut start = Vec::new();
        if stream.by_ref().take(SMALL_FILE + 1).read_to_end(&mut start)? as u64 <= SMALL_FILE {
            start.shrink_to_fit();
            return Ok(Self::Memory(Arc::new(start)));
        }
        let mut file = Spool(tempfile::tempfile().map_err(blame_temporary_folder)?);
        if io::copy(&mut start.chain(stream).take(MAX_SPOOLED + 1), &mut file)? > MAX_SPOOLED {
            return Err(io::Error::other("is larger than the 64 GiB that can be unpacked or piped in"));
        }
        Self::of_file(file.0)
    }

    pub fn size(&self) -> u64 {
        match self {
            Self::Memory(bytes) => bytes.len() as u64,
            Self::Disk(file) => file.stamp.size,
        }
    }

    /// Fails if the file was written to since it was opened: its values would no longer fit the tree.
    pub fn check_unchanged(&self) -> io::Result<()> {
        match self {
            Self::Disk(file) if Stamp::of(&file.watched.metadata()?) != file.stamp => {
                Err(io::Error::other("has changed since it was opened; open it again"))
            }
            _ => Ok(()),
        }
    }

    /// `length` bytes at `offset`, which may be read into `buffer`.
    pub fn slice<'a>(&'a self, offset: u64, length: usize, buffer: &'a mut Vec<u8>) -> io::Result<&'a [u8]> {
        if offset.checked_add(length as u64).is_none_or(|end| end > self.size()) {
            return Err(io::Error::other(format!("is cut short: it ends at byte {}", self.size())));
        }
        match self {
            Self::Memory(bytes) => Ok(&bytes[offset as usize..][..length]),
            Self::Disk(file) => {
                if buffer.len() < length {
                    *buffer = vec![0; length];
                }
                let outcome = file.content.read_exact_at(offset, &mut buffer[..length]);
                outcome.or_else(|error| self.check_unchanged().and(Err(error)))?;
                Ok(&buffer[..length])
            }
        }
    }
}

impl ReadAt for Bytes {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Memory(bytes) => bytes.read_at(offset, buffer),
            Self::Disk(file) => file.content.read_at(offset, buffer),
        }
    }
}

struct Spool(File);

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).map_err(blame_temporary_folder)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

fn blame_temporary_folder(error: io::Error) -> io::Error {
    let (folder, cause) = (std::env::temp_dir(), describe(&error));
    io::Error::other(format!("cannot be kept in {}: {cause}; set TMPDIR to another folder", folder.display()))
}
