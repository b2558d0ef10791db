//! One thread's records, grouped by time. A moment is a record that has a time, and those after it that have none.

use std::ops::Range;

use super::codes::Tag;
use super::records::Records;
use crate::error::Result;

/// Of a steady clock, which counts from the host's start. Sums of such times and a date do not overflow.
pub const MAX_TIME: i64 = 1 << 59;

#[derive(Default)]
pub struct Moment {
    pub time: i64,
    records: Vec<(Tag, Range<usize>)>,
    words: Vec<i64>,
}

impl Moment {
    /// The first is without its time.
    pub fn records(&self) -> impl Iterator<Item = (Tag, &[i64])> {
        self.records.iter().map(|(tag, range)| (*tag, &self.words[range.clone()]))
    }

    pub fn find(&self, wanted: Tag) -> Option<&[i64]> {
        self.records().find(|&(tag, _)| tag == wanted).map(|(_, words)| words)
    }

    pub fn exists(&self) -> bool {
        !self.records.is_empty()
    }
}

/// Looks one moment ahead, so that a call's entry can be read knowing how the call ends.
pub struct Moments<'a> {
    pub records: Records<'a>,
    pub present: Moment,
    pub next: Moment,
    /// Only its first record has been read.
    started: Moment,
}

fn has_time(tag: Tag) -> bool {
    use Tag::*;
    matches!(tag, Enter | Leave | Polls | Sample | Exit | Accesses | Release | Acquire | Section)
}

impl<'a> Moments<'a> {
    pub fn new(records: Records<'a>) -> Result<Self> {
        let (present, next, started) = Default::default();
        let mut moments = Self { records, present, next, started };
        moments.advance()?;
        moments.advance()?;
        Ok(moments)
    }

    pub fn advance(&mut self) -> Result<()> {
        let Self { records, present, next, started } = self;
        std::mem::swap(present, next);
        std::mem::swap(next, started);
        started.records.clear();
        started.words.clear();
        loop {
            let start = next.words.len();
            let Some(tag) = records.next(&mut next.words)? else { return Ok(()) };
            if !has_time(tag) {
                next.records.push((tag, start..next.words.len()));
                continue;
            }
            started.words.extend(next.words.drain(start..));
            let time = started.words.first().and_then(|step| step.checked_add(next.time));
            started.time = time.filter(|time| (0..MAX_TIME).contains(time)).ok_or_else(|| records.damaged())?;
            started.records.push((tag, 1..started.words.len()));
            return Ok(());
        }
    }
}
