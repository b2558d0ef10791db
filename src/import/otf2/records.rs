//! OTF2's framing: chunks, records and their fields.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::error::{Error, Result, describe};
use crate::progress::Progress;

pub type Parsed<T> = Result<T, &'static str>;

/// A reference to nothing.
pub const UNDEFINED: u32 = u32::MAX;

const CHUNK_HEADER: usize = 18;
/// The size of a file with no records.
pub const EMPTY_FILE: u64 = CHUNK_HEADER as u64 + 2;
const CUT: &str = "a record is cut short";

#[derive(Clone, Copy)]
pub struct Fields<'a> {
    rest: &'a [u8],
    is_big_endian: bool,
}

impl<'a> Fields<'a> {
    pub fn new(rest: &'a [u8], is_big_endian: bool) -> Self {
        Self { rest, is_big_endian }
    }

    /// Older versions lack a record's later fields.
    pub fn has_more(&self) -> bool {
        !self.rest.is_empty()
    }

    #[inline(always)]
    pub fn array<const N: usize>(&mut self) -> Parsed<[u8; N]> {
        let (first, rest) = self.rest.split_first_chunk().ok_or(CUT)?;
        self.rest = rest;
        Ok(*first)
    }

    #[inline(always)]
    pub fn byte(&mut self) -> Parsed<u8> {
        self.array().map(|[byte]| byte)
    }

    #[inline(always)]
    pub fn full(&mut self) -> Parsed<u64> {
        self.array().map(|bytes| if self.is_big_endian { u64::from_be_bytes(bytes) } else { u64::from_le_bytes(bytes) })
    }

    /// A count of bytes, and then those.
    #[inline(always)]
    pub fn number(&mut self) -> Parsed<u64> {
        let count = match self.byte()? {
            0xFF => return Ok(u64::MAX),
            9.. => return Err("a number has more than 8 bytes"),
            count => usize::from(count),
        };
        let (bytes, rest) = self.rest.split_at_checked(count).ok_or(CUT)?;
        self.rest = rest;
        let join = |value: u64, byte: &u8| value << 8 | u64::from(*byte);
        Ok(if self.is_big_endian { bytes.iter().fold(0, join) } else { bytes.iter().rfold(0, join) })
    }

    #[inline(always)]
    pub fn id(&mut self) -> Parsed<u32> {
        self.number().map(|number| number as u32)
    }

    pub fn ids<const N: usize>(&mut self) -> Parsed<[u32; N]> {
        let mut ids = [0; N];
        ids.iter_mut().try_for_each(|id| self.id().map(|read| *id = read))?;
        Ok(ids)
    }

    pub fn numbers(&mut self, count: u64) -> Parsed<Vec<u64>> {
        (0..count).map(|_| self.number()).collect()
    }

    pub fn text(&mut self) -> Parsed<String> {
        let (text, rest) = self.rest.split_at(memchr::memchr(0, self.rest).ok_or(CUT)?);
        self.rest = &rest[1..];
        Ok(String::from_utf8_lossy(text).into())
    }

    /// The fields of a record that states its length. Newer versions may have added some.
    #[inline(always)]
    pub fn record(&mut self) -> Parsed<Self> {
        let length = match self.byte()? {
            0xFF => usize::try_from(self.full()?).map_err(|_| CUT)?,
            length => length.into(),
        };
        let (record, rest) = self.rest.split_at_checked(length).ok_or(CUT)?;
        self.rest = rest;
        Ok(Self { rest: record, ..*self })
    }
}

/// Gives `take` each record's type, and what follows that. It must move past the record.
#[inline(always)]
pub fn read_records(
    path: &Path,
    chunk_size: u64,
    progress: &Progress,
    mut take: impl FnMut(u8, &mut Fields<'_>) -> Parsed<()>,
) -> Result<()> {
    let failed = |error| Error::file(path, describe(&error));
    let size = path.metadata().map_err(failed)?.len();
    if !path.is_file() {
        return Err(Error::file(path, "is not a file"));
    }
    let (mut file, mut chunk) = (File::open(path).map_err(failed)?, vec![0; chunk_size.min(size) as usize]);
    for offset in (0..size).step_by(chunk_size as usize) {
        chunk.truncate((size - offset) as usize);
        file.read_exact(&mut chunk).map_err(failed)?;
        progress.advance(chunk.len() as u64)?;
        let mut fields = match chunk.split_at_checked(CHUNK_HEADER) {
            Some(([3, order @ (0x42 | 0x23), ..], rest)) => Fields::new(rest, *order == 0x23),
            Some(_) => return Err(Error::file(path, format_args!("byte {offset}: no chunk of OTF2 starts here"))),
            None => break,
        };
        while let Ok(kind @ 1..) = fields.byte() {
            let left = fields.rest.len();
            match if kind == 2 { return Ok(()) } else { take(kind, &mut fields) } {
                Ok(()) => {}
                Err(CUT) if offset + chunk_size > size && !chunk.ends_with(&[2, 1]) => break,
                Err(cause) => {
                    let place = offset + (chunk.len() - left - 1) as u64;
                    return Err(Error::file(path, format_args!("byte {place}: {cause}, so the file is damaged")));
                }
            }
        }
    }
    Err(Error::file(path, format_args!("is cut short or damaged: it ends at byte {size} with no end mark")))
}
