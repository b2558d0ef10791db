//! What one rank's handles stand for, as its records define and free them.

use std::sync::{Arc, Mutex, PoisonError};

use hashbrown::HashMap;

use super::codes::Tag;
use super::datatypes::{Datatype, Part};
use super::events::{Buffer, Comm, CommId, Handle, Rank, WindowId};
use super::records::text;

/// The sides as runs of ranks, the communicator that it was made from, and how many such came before.
type CommKey = ([Vec<i64>; 2], Option<CommId>, u32);

/// Gives a communicator the same number on all its ranks, though they have exchanged nothing about it.
#[derive(Default)]
pub struct Comms(Mutex<Interned>);

type Interned = (HashMap<CommKey, CommId>, Vec<Arc<Comm>>);

impl Comms {
    pub fn with_world(size: u32) -> Self {
        let comms = Self::default();
        comms.intern(([vec![0, (size > 1).into(), size.into()], Vec::new()], None, 0), size);
        comms
    }

    fn intern(&self, key: CommKey, world_size: u32) -> Option<(CommId, Arc<Comm>)> {
        let (ids, comms) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if !ids.contains_key(&key) {
            comms.push(Comm { sides: [expand(&key.0[0], world_size)?, expand(&key.0[1], world_size)?] }.into());
            ids.insert(key.clone(), comms.len() as CommId - 1);
        }
        Some((ids[&key], comms[ids[&key] as usize].clone()))
    }

    pub fn all(&self) -> Vec<Arc<Comm>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).1.clone()
    }
}

/// From runs, each a first rank, a step and a length.
pub fn expand(runs: &[i64], world_size: u32) -> Option<Vec<Option<Rank>>> {
    const MAX_MEMBERS: usize = 1 << 24;
    let mut ranks = Vec::new();
    for &[first, step, length] in runs.as_chunks().0 {
        (usize::try_from(length).ok()? <= MAX_MEMBERS - ranks.len()).then_some(())?;
        for position in 0..length {
            let rank = step.checked_mul(position)?.checked_add(first).filter(|&rank| rank < world_size.into())?;
            ranks.push(rank.try_into().ok());
        }
    }
    Some(ranks)
}

#[derive(Clone)]
pub struct OwnComm {
    pub id: CommId,
    comm: Arc<Comm>,
    runs: [Vec<i64>; 2],
    /// The side that ranks in calls refer to.
    peers: usize,
}

impl OwnComm {
    pub fn peer(&self, rank: i64) -> Option<Rank> {
        *self.comm.sides[self.peers].get(usize::try_from(rank).ok()?)?
    }
}

pub struct Handles<'a> {
    shared: &'a Comms,
    pub world_size: u32,
    pub comms: HashMap<i64, Arc<OwnComm>>,
    made: HashMap<CommKey, u32>,
    /// With whether it is committed.
    types: HashMap<i64, (Arc<Datatype>, bool)>,
    pub windows: HashMap<i64, Handle>,
    windows_made: HashMap<CommId, u32>,
}

impl<'a> Handles<'a> {
    pub fn new(shared: &'a Comms, world_size: u32) -> Self {
        let (comms, made, types, windows, windows_made) = Default::default();
        Self { shared, world_size, comms, made, types, windows, windows_made }
    }

    fn add_comm(&mut self, handle: i64, runs: [Vec<i64>; 2], parent: Option<CommId>) -> Option<()> {
        // The sides of an intercommunicator may come from different parents, and each calls itself the local one.
        let (is_inter, mut sides) = (!runs[1].is_empty(), runs.clone());
        let is_swapped = is_inter && sides[0] > sides[1];
        sides.rotate_left(is_swapped.into());
        let mut key = (sides, parent.filter(|_| !is_inter), 0);
        let made = self.made.entry(key.clone()).or_default();
        key.2 = std::mem::replace(made, *made + 1);
        let (id, comm) = self.shared.intern(key, self.world_size)?;
        self.comms.insert(handle, OwnComm { id, comm, runs, peers: (is_inter && !is_swapped).into() }.into());
        Some(())
    }

    fn datatype(&self, handle: i64) -> Arc<Datatype> {
        self.types.get(&handle).map_or_else(Arc::default, |(datatype, _)| datatype.clone())
    }

    fn compose(&mut self, handle: i64, parts: Vec<Part>) -> Option<()> {
        self.types.get_mut(&handle).map(|(datatype, _)| *datatype = datatype.made_of(parts).into())
    }

    /// `parent` is the communicator that the present call is collective on. `None` if the record makes no sense.
    pub fn define(&mut self, tag: Tag, words: &[i64], parent: Option<CommId>) -> Option<()> {
        match (tag, words) {
            (Tag::Members, &[handle, local_size, ref runs @ ..]) => {
                let mut members = 0i64;
                let is_local = |run: &&[i64]| {
                    members < local_size
                        && run.last().is_some_and(|&length| {
                            members = members.saturating_add(length);
                            true
                        })
                };
                let (local, remote) = runs.split_at(runs.chunks_exact(3).take_while(is_local).count() * 3);
                self.add_comm(handle, [local.into(), remote.into()], parent)?;
            }
            (Tag::Duplicate, &[handle, original]) => {
                self.add_comm(handle, self.comms.get(&original)?.runs.clone(), parent)?;
            }
            (Tag::FreeComm, [handle]) => drop(self.comms.remove(handle)),
            (Tag::Type, &[handle, is_committed, size, extent, start, length, ref name @ ..]) => {
                let datatype = Datatype::described(text(name), size, extent, start..start.checked_add(length)?);
                self.types.insert(handle, (datatype.into(), is_committed != 0));
            }
            (Tag::Strided, &[handle, old, count, length, stride, in_bytes]) => {
                let old = self.datatype(old);
                let step = if in_bytes != 0 { stride } else { stride.saturating_mul(old.extent) };
                self.compose(handle, vec![Part::contiguous(0, length, old).repeated(0, count, step)])?;
            }
            (Tag::Listed, &[handle, in_bytes, ref blocks @ ..]) => {
                let part = |&[length, offset, old]: &[i64; 3]| {
                    let old = self.datatype(old);
                    Part::contiguous(
                        if in_bytes != 0 { offset } else { offset.saturating_mul(old.extent) },
                        length,
                        old,
                    )
                };
                self.compose(handle, blocks.as_chunks().0.iter().map(part).collect())?;
            }
            (Tag::Subarray, &[handle, old, is_fortran, ref dimensions @ ..]) => {
                let mut dimensions = dimensions.as_chunks().0.to_vec();
                if is_fortran == 0 {
                    dimensions.reverse();
                }
                self.compose(handle, vec![Part::subarray(self.datatype(old), dimensions.into_iter())])?;
            }
            (Tag::Commit, [handle]) => self.types.get_mut(handle).into_iter().for_each(|known| known.1 = true),
            (Tag::FreeType, [handle]) => drop(self.types.remove(handle)),
            _ => return None,
        }
        Some(())
    }

    pub fn buffer(&self, [address, count, handle]: [i64; 3]) -> Buffer {
        let (datatype, is_committed) = self.types.get(&handle).cloned().unzip();
        Buffer { address, count, datatype, is_committed: is_committed.unwrap_or(false) }
    }

    pub fn next_window(&mut self, comm: i64) -> Option<WindowId> {
        let comm = self.comms.get(&comm)?.id;
        let made = self.windows_made.entry(comm).or_default();
        Some((comm, std::mem::replace(made, *made + 1)))
    }

    pub fn window(&self, handle: i64) -> Handle {
        self.windows.get(&handle).copied().unwrap_or(if handle == 0 { Handle::Null } else { Handle::Unknown })
    }
}
