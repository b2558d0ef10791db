//! One metric's `.index` and `.data` members: where the row of each cnode lies.

use std::io::{self, Read};

use flate2::bufread::ZlibDecoder;

use super::archive::Member;
use crate::import::bytes::Bytes;

const INDEX_MAGIC: &[u8] = b"CUBEX.INDEX";
const PLAIN_MAGIC: &[u8] = b"CUBEX.DATA";
const COMPRESSED_MAGIC: &[u8] = b"ZCUBEX.DATA";
const SPARSE: u8 = 1;
const DENSE: u8 = 3;

pub struct Matrix {
    pub is_big_endian: bool,
    is_compressed: bool,
    row_size: usize,
    /// By cnode, in depth-first order. An absent row is zero.
    rows: Vec<Option<Member>>,
}

#[derive(Default)]
pub struct RowBuffers {
    stored: Vec<u8>,
    inflated: Vec<u8>,
}

fn damaged(cause: impl Into<String>) -> io::Error {
    io::Error::other(cause.into())
}

/// Reads whole numbers off the front of a member.
struct Fields<'a> {
    rest: &'a [u8],
    is_big_endian: bool,
}

impl Fields<'_> {
    fn next(&mut self, size: usize) -> io::Result<u64> {
        let bytes = self.rest.split_off(..size).ok_or_else(|| damaged("its index or block table is cut short"))?;
        let shift_in = |number: u64, &byte: &u8| number << 8 | u64::from(byte);
        Ok(if self.is_big_endian { bytes.iter().fold(0, shift_in) } else { bytes.iter().rev().fold(0, shift_in) })
    }
}

impl Matrix {
    /// `walk` gives the cnode at each position that the index can name.
    pub fn open(
        bytes: &Bytes,
        index: Member,
        data: Option<Member>,
        walk: &[usize],
        row_size: usize,
    ) -> io::Result<Self> {
        let (is_big_endian, positions) = read_index(bytes, index, walk.len())?;
        let mut matrix = Self { is_big_endian, is_compressed: false, row_size, rows: vec![None; walk.len()] };
        if positions.is_empty() {
            return Ok(matrix);
        }
        let data = data.ok_or_else(|| damaged("it has an index but no data"))?;
        let mut buffer = Vec::new();
        let magic = bytes.slice(data.offset, COMPRESSED_MAGIC.len().min(data.size as usize), &mut buffer)?;
        matrix.is_compressed = magic == COMPRESSED_MAGIC;
        let rows = if matrix.is_compressed {
            compressed_rows(bytes, data, is_big_endian)?
        } else if magic.starts_with(PLAIN_MAGIC) {
            plain_rows(data, positions.len() as u64, row_size as u64)?
        } else {
            return Err(damaged("its data does not start with CUBEX.DATA"));
        };
        if rows.len() < positions.len() {
            return Err(damaged(format!("its index names {} rows, but its data has {}", positions.len(), rows.len())));
        }
        for (position, row) in positions.into_iter().zip(rows) {
            let cnode = walk.get(position).ok_or_else(|| {
                damaged(format!("its index names call path {position}, but there are only {}", walk.len()))
            })?;
            if matrix.rows[*cnode].replace(row).is_some() {
                return Err(damaged(format!("its index names call path {position} twice")));
            }
        }
        Ok(matrix)
    }

    pub fn is_empty(&self) -> bool {
        self.rows.iter().all(Option::is_none)
    }

    pub fn stored_size(&self, cnode: usize) -> u64 {
        self.rows[cnode].map_or(0, |row| row.size)
    }

    pub fn row<'a>(&self, bytes: &'a Bytes, cnode: usize, buffers: &'a mut RowBuffers) -> io::Result<Option<&'a [u8]>> {
        let Some(row) = self.rows[cnode] else { return Ok(None) };
        let stored = bytes.slice(row.offset, row.size as usize, &mut buffers.stored)?;
        if !self.is_compressed {
            return Ok(Some(stored));
        }
        buffers.inflated.clear();
        let inflated = ZlibDecoder::new(stored).take(self.row_size as u64 + 1).read_to_end(&mut buffers.inflated);
        match inflated {
            Ok(size) if size == self.row_size => Ok(Some(&buffers.inflated)),
            _ => Err(damaged(format!("the compressed row at byte {} is damaged", row.offset))),
        }
    }
}

fn read_index(bytes: &Bytes, index: Member, cnodes: usize) -> io::Result<(bool, Vec<usize>)> {
    let mut buffer = Vec::new();
    let content = bytes.slice(index.offset, (index.size as usize).min(64 + 4 * cnodes), &mut buffer)?;
    let rest = content.strip_prefix(INDEX_MAGIC).ok_or_else(|| damaged("its index does not start with CUBEX.INDEX"))?;
    let mut fields = Fields { rest, is_big_endian: rest.first() == Some(&0) };
    if fields.next(4)? != 1 {
        return Err(damaged("its index has no valid mark of byte order"));
    }
    let (_version, kind) = (fields.next(2)?, fields.next(1)? as u8);
    let positions = match kind {
        SPARSE => (0..fields.next(4)?).map(|_| Ok(fields.next(4)? as usize)).collect::<io::Result<_>>()?,
        DENSE => (0..cnodes).collect(),
        _ => return Err(damaged(format!("its index is of the unknown kind {kind}"))),
    };
    Ok((fields.is_big_endian, positions))
}

fn plain_rows(data: Member, count: u64, row_size: u64) -> io::Result<Vec<Member>> {
    let (start, size) = (data.offset + PLAIN_MAGIC.len() as u64, data.size - PLAIN_MAGIC.len() as u64);
    // Cube 4.3.2 can write one surplus row. Any other size means that the anchor describes other data.
    if ![count, count + 1].iter().any(|rows| rows.checked_mul(row_size) == Some(size)) {
        return Err(damaged(format!("its data has {size} bytes, which are not {count} rows of {row_size}")));
    }
    Ok((0..count).map(|row| Member { offset: start + row * row_size, size: row_size }).collect())
}

fn compressed_rows(bytes: &Bytes, data: Member, is_big_endian: bool) -> io::Result<Vec<Member>> {
    let (mut buffer, end) = (Vec::new(), data.offset + data.size);
    let table = data.offset + COMPRESSED_MAGIC.len() as u64 + 8;
    let count = Fields { rest: bytes.slice(table - 8, 8, &mut buffer)?, is_big_endian }.next(8)?;
    let too_long = || damaged("its compressed blocks run past the end of its data");
    let table_size = count.checked_mul(24).filter(|size| *size <= end.saturating_sub(table)).ok_or_else(too_long)?;
    let mut fields = Fields { rest: bytes.slice(table, table_size as usize, &mut buffer)?, is_big_endian };
    let (mut rows, mut offset) = (Vec::new(), table + table_size);
    for _ in 0..count {
        let (_inflated_offset, _stored_offset, size) = (fields.next(8)?, fields.next(8)?, fields.next(8)?);
        if size > end - offset {
            return Err(too_long());
        }
        rows.extend((size > 0).then_some(Member { offset, size }));
        offset += size;
    }
    Ok(rows)
}
