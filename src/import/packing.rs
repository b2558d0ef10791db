//! Unpacks gzip and zstd on the fly.

use std::io::{self, BufRead, BufReader, Read};

use flate2::read::MultiGzDecoder;
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use super::source::Stream;

/// Compressed data may unpack to so many times its size, or to `ALWAYS_ALLOWED` bytes.
const MAX_EXPANSION: u64 = 5000;
const ALWAYS_ALLOWED: u64 = 256 << 20;

/// Unpacks a compressed stream of `size` bytes, and passes any other through. Also tells which it was.
pub fn unpacked(mut stream: Stream<'_>, size: u64) -> io::Result<(Stream<'_>, bool)> {
    let mut magic = Vec::new();
    stream.by_ref().take(4).read_to_end(&mut magic)?;
    let whole = io::Cursor::new(magic.clone()).chain(stream);
    let unpacker: Stream<'_> = match magic[..] {
        [0x1f, 0x8b, ..] => Box::new(MultiGzDecoder::new(whole)),
        [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => {
            Box::new(ZstdFrames { input: BufReader::with_capacity(1 << 17, whole), decoder: FrameDecoder::new() })
        }
        _ => return Ok((Box::new(whole), false)),
    };
    Ok((Box::new(Guarded { unpacker, allowed: size.saturating_mul(MAX_EXPANSION).max(ALWAYS_ALLOWED) }), true))
}

/// The name without the ending that compression gave it.
pub fn unpacked_name(name: &str) -> &str {
    let is_packing = |(_, end): &(&str, &str)| ["gz", "zst", "zstd"].contains(&end.to_lowercase().as_str());
    name.rsplit_once('.').filter(is_packing).map_or(name, |(stem, _)| stem)
}

struct Guarded<'a> {
    unpacker: Stream<'a>,
    /// How many more bytes may come.
    allowed: u64,
}

impl Read for Guarded<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let explain = |error: io::Error| match error.get_ref().and_then(|cause| cause.downcast_ref()) {
            Some(FrameDecoderError::WindowSizeTooBig { .. }) => {
                io::Error::other("needs a zstd window over the limit of 128 MiB; unpack it with `zstd -d --long=31`")
            }
            _ => io::Error::other(format!("the compressed data is damaged or cut short: {error}")),
        };
        let count = self.unpacker.read(buffer).map_err(explain)?;
        let too_much = || io::Error::other("unpacks to more than the limit of 5,000 times its size; unpack it first");
        self.allowed = self.allowed.checked_sub(count as u64).ok_or_else(too_much)?;
        Ok(count)
    }
}

/// `ruzstd`'s own reader stops after the first frame, and checks no sum.
struct ZstdFrames<R> {
    input: BufReader<R>,
    decoder: FrameDecoder,
}

impl<R: Read> Read for ZstdFrames<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self { input, decoder } = self;
        while decoder.can_collect() == 0 {
            if !decoder.is_finished() {
                decoder.decode_blocks(&mut *input, BlockDecodingStrategy::UptoBlocks(1)).map_err(io::Error::other)?;
                continue;
            }
            if decoder.get_checksum_from_data().is_some_and(|sum| Some(sum) != decoder.get_calculated_checksum()) {
                return Err(io::Error::other("its checksum is wrong"));
            }
            if input.fill_buf()?.is_empty() {
                return Ok(0);
            }
            match decoder.reset(&mut *input) {
                Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame { length, .. })) => {
                    io::copy(&mut input.by_ref().take(length.into()), &mut io::sink())?;
                }
                outcome => outcome.map_err(io::Error::other)?,
            }
        }
        decoder.read(buffer)
    }
}
