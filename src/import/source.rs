//! Where a profile's bytes come from: a file, a pipe or the program itself, compressed or not.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;
use positioned_io::Cursor;

use super::bytes::{Bytes, SMALL_FILE, Stamp};
use super::packing::unpacked;
use crate::error::{Error, InFile, Result, describe};
use crate::progress::Progress;

/// The most that a format which is parsed in one piece may hold.
const MAX_WHOLE: u64 = 4 << 30;

pub type Stream<'a> = Box<dyn Read + Send + 'a>;

pub struct Source {
    path: PathBuf,
    stamp: Stamp,
    /// Set where the path cannot be opened again.
    held: Option<Bytes>,
}

impl Source {
    /// `-` is standard input.
    pub fn open(path: &Path) -> Result<Self> {
        let held = if path == Path::new("-") {
            Bytes::spool(io::stdin().lock()).in_file(path)?
        } else {
            let metadata = path.metadata().map_err(|error| Error::file(path, describe(&error)))?;
            if metadata.is_file() {
                return Ok(Self { path: path.into(), stamp: Stamp::of(&metadata), held: None });
            }
            File::open(path).and_then(Bytes::spool).in_file(path)?
        };
        Ok(Self::holding(path, held))
    }

    fn holding(path: &Path, bytes: Bytes) -> Self {
        Self { path: path.into(), stamp: Stamp { size: bytes.size(), modified: None }, held: Some(bytes) }
    }

    pub fn embedded(path: &str, content: &[u8]) -> Self {
        Self::holding(path.as_ref(), Bytes::Memory(Arc::new(content.into())))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// As stored, before any unpacking.
    pub fn size(&self) -> u64 {
        self.stamp.size
    }

    /// What was read of a file that changed meanwhile may be a mix of the old and the new.
    pub fn check_unchanged(&self) -> Result<()> {
        let has_changed = self.held.is_none() && self.path.metadata().is_ok_and(|now| Stamp::of(&now) != self.stamp);
        if has_changed { Err(Error::file(&self.path, "changed while it was being read; try again")) } else { Ok(()) }
    }

    fn stored(&self) -> Result<Stream<'static>> {
        Ok(match &self.held {
            Some(bytes) => Box::new(Cursor::new(bytes.clone())),
            None => Box::new(File::open(&self.path).map_err(|error| Error::file(&self.path, describe(&error)))?),
        })
    }

    /// The unpacked content, from its start.
    pub fn stream<'a>(&self, progress: &'a Progress) -> Result<Stream<'a>> {
        Ok(unpacked(Box::new(Counted { inner: self.stored()?, progress }), self.size()).in_file(&self.path)?.0)
    }

    /// As [`Source::stream`], in UTF-8.
    pub fn text<'a>(&self, progress: &'a Progress) -> Result<Stream<'a>> {
        Ok(Box::new(decoded(self.stream(progress)?)))
    }

    /// All of the text. Bytes that are not UTF-8 are replaced, with a warning.
    pub fn read_text(&self, progress: &Progress, warnings: &mut Vec<String>) -> Result<String> {
        let bytes = read_whole(self.text(progress)?, self.size());
        progress.check()?;
        let bytes = bytes.in_file(&self.path)?;
        match find_nul(&bytes, 1) {
            Some((line, cause)) => Err(Error::at_line(&self.path, line, cause)),
            None => Ok(lossy(bytes, warnings)),
        }
    }

    pub fn read_bytes(&self, progress: &Progress) -> Result<Vec<u8>> {
        let bytes = read_whole(self.stream(progress)?, self.size());
        progress.check()?;
        bytes.in_file(&self.path)
    }

    /// The unpacked content, for reading at any offset.
    pub fn random_access(&self) -> Result<Bytes> {
        let (stream, was_packed) = unpacked(self.stored()?, self.size()).in_file(&self.path)?;
        match &self.held {
            _ if was_packed => Bytes::spool(stream),
            Some(bytes) => Ok(bytes.clone()),
            None if self.size() <= SMALL_FILE => Bytes::spool(stream),
            None => File::open(&self.path).and_then(Bytes::of_file),
        }
        .in_file(&self.path)
    }
}

pub fn decoded<R: Read>(bytes: R) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

pub fn read_whole(stream: impl Read, likely_size: u64) -> io::Result<Vec<u8>> {
    let too_large = || io::Error::other("is larger than the 4 GiB that can be read in this format");
    if likely_size > MAX_WHOLE {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(likely_size as usize + 1);
    stream.take(MAX_WHOLE + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_WHOLE { Err(too_large()) } else { Ok(bytes) }
}

pub fn lossy(bytes: Vec<u8>, warnings: &mut Vec<String>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        warnings.push(not_utf8_warning(1 + memchr::memchr_iter(b'\n', valid).count() as u64));
        String::from_utf8_lossy(error.as_bytes()).into_owned()
    })
}

/// The line of the first NUL byte, and the complaint. A crash or a full disk leaves them in place of lost text.
pub fn find_nul(text: &[u8], first_line: u64) -> Option<(u64, String)> {
    let lines_before = memchr::memchr_iter(b'\n', &text[..memchr::memchr(0, text)?]).count() as u64;
    Some((first_line + lines_before, "holds a NUL byte, so the file is damaged here".into()))
}

pub fn not_utf8_warning(line: u64) -> String {
    format!("line {line}: bytes that are not UTF-8 were replaced, here and wherever else they occur")
}

struct Counted<'a> {
    inner: Stream<'static>,
    progress: &'a Progress,
}

impl Read for Counted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.progress.advance(count as u64).map_err(io::Error::other)?;
        Ok(count)
    }
}
