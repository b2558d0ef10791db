//! A `.cct` file as checked blocks of bytes.

use std::io::Read;
use std::path::PathBuf;

use flate2::Crc;
use flate2::bufread::ZlibDecoder;
use rayon::prelude::*;

use super::coding::Decoder;
use super::schema::{Block, MAGIC, TRAILER_SIZE, VERSION};
use crate::error::{Error, InFile, Result};
use crate::import::bytes::Bytes;
use crate::import::source::Source;
use crate::progress::Progress;

/// Deflate can do no better.
const MAX_EXPANSION: u64 = 1032;

pub struct Container {
    pub path: PathBuf,
    pub bytes: Bytes,
}

impl Container {
    /// Checks the whole file, and gives the block of its index.
    pub fn open(source: &Source, progress: &Progress) -> Result<(Self, Block)> {
        let container = Self { path: source.path().into(), bytes: source.random_access()? };
        let (Self { path, bytes }, mut buffer) = (&container, Vec::new());
        let header = bytes.slice(0, MAGIC.len() + 4, &mut buffer).in_file(path)?;
        let version =
            header.strip_prefix(MAGIC).ok_or_else(|| Error::file(path, "is no .cct file, or was copied as text"))?;
        let version = u32::from_le_bytes(version.as_chunks().0[0]);
        if version != VERSION {
            return Err(Error::file(
                path,
                format_args!("is of version {version} of the .cct format; it is damaged, or needs a newer Callscape"),
            ));
        }
        let trailer =
            bytes.slice(bytes.size().saturating_sub(TRAILER_SIZE), TRAILER_SIZE as usize, &mut buffer).in_file(path)?;
        let (numbers, checksum) = trailer.as_chunks::<8>();
        if container.checksum(progress)?.to_le_bytes() != checksum {
            return Err(Error::file(path, "is cut short or damaged: its checksum is wrong"));
        }
        let [offset, size, inflated] = [0, 1, 2].map(|field| u64::from_le_bytes(numbers[field]));
        Ok((container, Block(offset, size, inflated)))
    }

    /// Of all but the last four bytes.
    fn checksum(&self, progress: &Progress) -> Result<u32> {
        const PIECE: u64 = 1 << 18;
        let end = self.bytes.size() - 4;
        let of_piece = |buffer: &mut Vec<u8>, piece: u64| {
            let (mut sum, length) = (Crc::new(), PIECE.min(end - piece * PIECE));
            sum.update(self.bytes.slice(piece * PIECE, length as usize, buffer).in_file(&self.path)?);
            progress.advance(length).map(|()| sum)
        };
        let pieces =
            (0..end.div_ceil(PIECE)).into_par_iter().map_init(Vec::new, of_piece).collect::<Result<Vec<Crc>>>()?;
        let mut whole = Crc::new();
        pieces.iter().for_each(|piece| whole.combine(piece));
        Ok(whole.sum())
    }

    pub fn damaged(&self, block: Block) -> Error {
        Error::file(&self.path, format_args!("is damaged in the block at byte {}", block.0))
    }

    pub fn inflate(&self, block @ Block(offset, size, inflated_size): Block) -> Result<Vec<u8>> {
        let mut buffer = Vec::new();
        let stored = self.bytes.slice(offset, size as usize, &mut buffer).in_file(&self.path)?;
        let limit = inflated_size.min(size * MAX_EXPANSION) + 1;
        let mut inflated = Vec::with_capacity(limit.min(64 << 20) as usize);
        match ZlibDecoder::new(stored).take(limit).read_to_end(&mut inflated) {
            Ok(length) if length as u64 == inflated_size => Ok(inflated),
            _ => Err(self.damaged(block)),
        }
    }

    pub fn decode<T>(&self, block: Block, decode: impl FnOnce(&mut Decoder<'_>) -> Option<T>) -> Result<T> {
        decode(&mut Decoder(&self.inflate(block)?)).ok_or_else(|| self.damaged(block))
    }
}
