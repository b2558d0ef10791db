//! The global definitions, as the file has them. Ids are sparse, and may be used before they are defined.

use std::collections::BTreeMap;
use std::path::Path;

use hashbrown::HashMap;

use super::records::{Fields, Parsed, UNDEFINED, read_records};
use crate::error::Result;
use crate::progress::Progress;

pub const OPENMP: u8 = 3;
pub const MPI: u8 = 4;

#[derive(Default)]
pub struct Definitions {
    pub ticks_per_second: u64,
    pub first_tick: u64,
    strings: HashMap<u32, String>,
    /// Name, class and parent.
    pub machines: HashMap<u32, [u32; 3]>,
    pub processes: BTreeMap<u32, Process>,
    pub locations: BTreeMap<u64, Place>,
    pub regions: BTreeMap<u32, Region>,
    /// By paradigm, the locations that the members of groups are indices of.
    pub participants: HashMap<u8, Vec<u64>>,
    pub groups: HashMap<u32, Group>,
    /// The name, the group, and an intercommunicator's second group.
    pub communicators: BTreeMap<u32, [u32; 3]>,
    /// Name and communicator.
    pub windows: BTreeMap<u32, [u32; 2]>,
    pub metrics: BTreeMap<u32, Member>,
    /// The members, and whether they are read along with entries and exits.
    pub metric_classes: BTreeMap<u32, (Vec<u64>, bool)>,
    /// Region and parent.
    pub contexts: HashMap<u32, [u32; 2]>,
}

pub struct Process {
    pub machine: u32,
    /// Of a device's context.
    pub creator: u32,
}

pub struct Place {
    pub name: u32,
    pub kind: u8,
    pub events: u64,
    pub process: u32,
}

pub struct Region {
    pub name: u32,
    pub file: u32,
    pub line: u32,
    pub role: u8,
    pub paradigm: u8,
}

pub struct Group {
    pub members: Vec<u64>,
    pub paradigm: u8,
    pub is_self: bool,
    /// Whether events name its members by their ranks in the whole run.
    pub has_global_ranks: bool,
}

pub struct Member {
    pub name: u32,
    pub description: u32,
    pub mode: u8,
    pub scale: f64,
    pub unit: u32,
}

impl Definitions {
    pub fn read(path: &Path, chunk_size: u64) -> Result<Self> {
        let mut definitions = Self::default();
        read_records(path, chunk_size, &Progress::default(), |kind, fields| definitions.add(kind, fields.record()?))?;
        Ok(definitions)
    }

    pub fn text(&self, id: u32) -> &str {
        self.strings.get(&id).map_or("", String::as_str)
    }

    fn add(&mut self, kind: u8, mut fields: Fields<'_>) -> Parsed<()> {
        match kind {
            5 => (self.ticks_per_second, self.first_tick) = (fields.number()?, fields.number()?),
            10 => _ = self.strings.insert(fields.id()?, fields.text()?),
            12 => _ = self.machines.insert(fields.id()?, fields.ids()?),
            13 => {
                let ([id, _name], _kind, machine) = (fields.ids()?, fields.byte()?, fields.id()?);
                let creator = if fields.has_more() { fields.id()? } else { UNDEFINED };
                self.processes.insert(id, Process { machine, creator });
            }
            14 => {
                let (id, name, kind) = (fields.number()?, fields.id()?, fields.byte()?);
                self.locations.insert(id, Place { name, kind, events: fields.number()?, process: fields.id()? });
            }
            15 => {
                let ([id, name, _about], _old_kind, [file, line, _last]) =
                    (fields.ids()?, fields.byte()?, fields.ids()?);
                let _canonical_name = if fields.has_more() { fields.id()? } else { name };
                let [role, paradigm] = if fields.has_more() { fields.array()? } else { [0; 2] };
                self.regions.insert(id, Region { name, file, line, role, paradigm });
            }
            18 => self.add_group(fields)?,
            19 => {
                let ([id, name, description], [_kind, mode, _value_type, base]) = (fields.ids()?, fields.array()?);
                let scale = if base == 0 { 2.0_f64 } else { 10.0 }.powi(fields.number()? as i32);
                self.metrics.insert(id, Member { name, description, mode, scale, unit: fields.id()? });
            }
            20 => {
                let (id, count) = (fields.id()?, fields.byte()?);
                self.metric_classes.insert(id, (fields.numbers(count.into())?, fields.byte()? < 2));
            }
            22 => _ = self.communicators.insert(fields.id()?, [fields.id()?, fields.id()?, UNDEFINED]),
            24 => _ = self.windows.insert(fields.id()?, fields.ids()?),
            34 => {
                let [id, region, _line, parent] = fields.ids()?;
                self.contexts.insert(id, [region, parent]);
            }
            43 => _ = self.communicators.insert(fields.id()?, fields.ids()?),
            _ => {}
        }
        Ok(())
    }

    fn add_group(&mut self, mut fields: Fields<'_>) -> Parsed<()> {
        let ([id, _name], old_kind, count) = (fields.ids()?, fields.byte()?, fields.number()?);
        let members = fields.numbers(count)?;
        let ([kind, paradigm], flags) = match old_kind {
            _ if fields.has_more() => (fields.array()?, fields.id()?),
            // Before version 1.2, all were MPI's, and were numbered in another order.
            4 => ([5, MPI], 0),
            5 => ([6, MPI], 0),
            6 => ([4, MPI], 0),
            _ => return Ok(()),
        };
        // EZTrace gives one id to a group of each kind.
        match kind {
            4 => _ = self.participants.insert(paradigm, members),
            5 | 6 => {
                self.groups
                    .insert(id, Group { members, paradigm, is_self: kind == 6, has_global_ranks: flags & 1 != 0 });
            }
            _ => {}
        }
        Ok(())
    }
}
