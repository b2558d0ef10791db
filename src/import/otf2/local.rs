//! A location's own definitions: how its ids and its clock relate to the global ones.

use std::path::Path;

use hashbrown::HashMap;

use super::records::{Fields, Parsed, read_records};
use crate::error::Result;
use crate::progress::Progress;

#[derive(Clone, Copy)]
pub enum Kind {
    String = 0,
    Region = 3,
    Group = 4,
    Metric = 5,
    Communicator = 6,
    Window = 8,
    Context = 10,
}

#[derive(Default)]
pub struct Local {
    ids: HashMap<(u8, u32), u32>,
    /// Times in rising order, and the offset at each.
    offsets: Vec<(u64, i64)>,
}

impl Local {
    pub fn read(path: &Path, chunk_size: u64) -> Result<Self> {
        let mut local = Self::default();
        read_records(path, chunk_size, &Progress::default(), |kind, fields| local.add(kind, fields.record()?))?;
        Ok(local)
    }

    fn add(&mut self, record: u8, mut fields: Fields<'_>) -> Parsed<()> {
        if record == 5 {
            let (kind, size, is_sparse) = (fields.byte()?, fields.number()?, fields.byte()? == 1);
            for position in 0..size {
                let own = if is_sparse { fields.id()? } else { position as u32 };
                self.ids.insert((kind, own), fields.id()?);
            }
        } else if record == 6 {
            let (time, offset) = (fields.full()?, fields.number()? as i64);
            if self.offsets.last().is_some_and(|(last, _)| *last >= time) {
                return Err("the clock's offsets are out of order");
            }
            self.offsets.push((time, offset));
        }
        Ok(())
    }

    pub fn global(&self, kind: Kind, id: u32) -> u32 {
        self.ids.get(&(kind as u8, id)).copied().unwrap_or(id)
    }

    /// The offset is interpolated, and the first and last segments reach on for ever. One offset alone means nothing.
    #[inline]
    pub fn corrected(&self, tick: u64) -> u64 {
        let [_, inner @ .., _] = &self.offsets[..] else { return tick };
        let segment = inner.partition_point(|(time, _)| *time < tick);
        let ((start, first), (end, last)) = (self.offsets[segment], self.offsets[segment + 1]);
        let slope = last.wrapping_sub(first) as f64 / (end - start) as f64;
        tick.wrapping_add_signed(first.wrapping_add((slope * tick.wrapping_sub(start) as i64 as f64).round() as i64))
    }
}
