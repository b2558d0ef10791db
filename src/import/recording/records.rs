//! Splits an event file into records, each a tag and its numbers.

use std::path::{Path, PathBuf};

use super::codes::{MAGIC, Tag, VERSION};
use crate::error::{Error, Result, describe};

pub struct EventFile {
    pub path: PathBuf,
    bytes: Vec<u8>,
}

#[derive(Clone)]
pub struct Records<'a> {
    file: &'a EventFile,
    pub position: usize,
}

impl EventFile {
    pub fn read(path: &Path) -> Result<Self> {
        let mut bytes = std::fs::read(path).map_err(|error| Error::file(path, describe(&error)))?;
        // On a full disk, the probe gets no further than this.
        if bytes.is_empty() || bytes.strip_prefix(MAGIC) == Some(&[VERSION]) {
            bytes = [MAGIC, &[VERSION, Tag::Lost as u8]].concat();
        }
        match bytes.strip_prefix(MAGIC) {
            Some([VERSION, ..]) => Ok(Self { path: path.into(), bytes }),
            Some([version, ..]) => Err(Error::file(path, unknown_version((*version).into()))),
            _ => Err(Error::file(path, "is not an event file of a recording")),
        }
    }

    pub fn records(&self) -> Records<'_> {
        Records { file: self, position: MAGIC.len() + 1 }
    }
}

pub fn unknown_version(version: u64) -> String {
    format!("is of version {version} of the recording format, and this Callscape reads version {VERSION}")
}

impl Records<'_> {
    pub fn damaged(&self) -> Error {
        Error::file(&self.file.path, format_args!("is damaged before byte {}", self.position))
    }

    #[inline]
    fn byte(&mut self) -> Result<u8> {
        let byte = self.file.bytes.get(self.position).ok_or_else(|| Error::file(&self.file.path, "is cut short"))?;
        self.position += 1;
        Ok(*byte)
    }

    #[inline]
    fn word(&mut self) -> Result<i64> {
        let mut bits = 0u64;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            bits |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok((bits >> 1) as i64 ^ -((bits & 1) as i64));
            }
        }
        Err(self.damaged())
    }

    /// Appends the next record's numbers to `words`. Stays at the end, once it is there.
    pub fn next(&mut self, words: &mut Vec<i64>) -> Result<Option<Tag>> {
        let code = self.byte()?;
        if code == 0 || code == Tag::Lost as u8 {
            self.position -= 1;
            return Ok(None);
        }
        let tag = Tag::from_code(code.into()).ok_or_else(|| self.damaged())?;
        for _ in 0..self.word()? {
            words.push(self.word()?);
        }
        Ok(Some(tag))
    }

    /// At the end: whether the probe could write no more. Only the zeros that it had reserved may follow.
    pub fn was_stopped(&self) -> Result<bool> {
        // A process that is killed may leave a record that lacks only its tag.
        let last = self.file.bytes.iter().rposition(|&byte| byte != 0).unwrap_or(0);
        let mut torn = Self { file: self.file, position: self.position + 1 };
        if last > self.position {
            (0..torn.word()?).try_for_each(|_| torn.word().map(drop)).map_err(|_| self.damaged())?;
        }
        if last >= torn.position { Err(self.damaged()) } else { Ok(self.file.bytes[self.position] != 0) }
    }
}

pub fn text(words: &[i64]) -> String {
    String::from_utf8_lossy(&words.iter().map(|&word| word as u8).collect::<Vec<_>>()).into_owned()
}
