//! Gives equal frames one id, and sorts them by name at the end.

use std::cmp::Ordering;
use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::{DefaultHashBuilder, HashTable};
use rayon::prelude::*;

use super::{Frame, FrameId, FrameKind, Frames, Row};

/// So many misses of the cache can overlap.
const BATCH: usize = 32;

/// Repeats where a name lies, so that a lookup misses the cache once less.
#[derive(Clone)]
struct Entry {
    start: usize,
    length: u32,
    id: FrameId,
    /// Lets the table grow without reading the names.
    hash: u32,
    /// A function with no module.
    is_plain: bool,
}

impl Entry {
    #[inline]
    fn name<'a>(&self, frames: &'a Frames) -> &'a [u8] {
        &frames.text.as_bytes()[self.start..self.start + self.length as usize]
    }
}

/// The table takes bits from both ends of a hash.
#[inline]
fn widened(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

#[derive(Clone, Default)]
pub struct FrameInterner {
    pub frames: Frames,
    ids: HashTable<Entry>,
    hasher: DefaultHashBuilder,
    /// So many frames at the start are in order, and are not in `ids`.
    sorted: usize,
}

impl FrameInterner {
    pub fn starting_with(frames: Frames) -> Self {
        Self { sorted: frames.count(), frames, ..Self::default() }
    }

    /// Looks up functions with no module, without checking that their names are UTF-8.
    ///
    /// A lookup misses the cache twice. Going step by step over many names lets those misses overlap.
    pub fn find_plain(&self, names: &[&[u8]], found: &mut Vec<Option<FrameId>>) {
        let text = self.frames.text.as_bytes();
        for names in names.chunks(BATCH) {
            let (mut hashes, mut candidates) = ([0; BATCH], [None; BATCH]);
            hashes.iter_mut().zip(names).for_each(|(hash, name)| *hash = widened(self.hasher.hash_one(name) as u32));
            for (candidate, &hash) in candidates.iter_mut().zip(&hashes[..names.len()]) {
                *candidate = self.ids.find(hash, |_| true);
            }
            touch(text, candidates.iter().flatten().map(|entry| entry.start..entry.start + entry.length as usize));
            found.extend(candidates.iter().zip(names).zip(hashes).map(|((candidate, name), hash)| {
                let is_it = |entry: &Entry| entry.is_plain && entry.name(&self.frames) == *name;
                let candidate = (*candidate)?;
                if is_it(candidate) { Some(candidate.id) } else { self.ids.find(hash, is_it).map(|entry| entry.id) }
            }));
        }
    }

    /// Gives the id of each frame of another table.
    pub fn intern_all(&mut self, other: &Frames) -> Vec<FrameId> {
        let find_known = |ids: &[u32]| {
            let mut found = Vec::with_capacity(ids.len());
            self.find_plain(&ids.iter().map(|&id| other.name_bytes(id)).collect::<Vec<_>>(), &mut found);
            found
        };
        let ids: Vec<u32> = (0..other.count() as u32).collect();
        let known: Vec<Option<FrameId>> = ids.par_chunks(4096).flat_map_iter(find_known).collect();
        self.ids.reserve(known.iter().filter(|known| known.is_none()).count(), |entry| widened(entry.hash));
        let intern = |(id, known): (FrameId, Option<FrameId>)| {
            known.filter(|_| other.rows[id.index()].is_bare()).unwrap_or_else(|| self.intern(other.get(id)))
        };
        other.ids().zip(known).map(intern).collect()
    }

    pub fn intern(&mut self, frame: Frame<'_>) -> FrameId {
        let Self { frames, ids, hasher, sorted } = self;
        let order = |row: &Row| {
            let known = frames.describe(row);
            (known.name, known.kind, known.module).cmp(&(frame.name, frame.kind, frame.module))
        };
        if let Ok(id) = frames.rows[..*sorted].binary_search_by(order) {
            return FrameId(id as u32);
        }
        let hash = hasher.hash_one(frame.name.as_bytes()) as u32;
        let is_same = |entry: &Entry| {
            let known = frames.get(entry.id);
            (known.name, known.module, known.kind) == (frame.name, frame.module, frame.kind)
        };
        if let Some(&Entry { id, .. }) = ids.find(widened(hash), is_same) {
            // The greater description wins, so that the order of loading does not matter.
            if frame > frames.get(id) {
                frames.rows[id.index()] = frames.store(frame);
            }
            return id;
        }
        let (id, row) = (FrameId(frames.rows.len() as u32), frames.store(frame));
        frames.rows.push(row);
        let is_plain = frame.module.is_empty() && frame.kind == FrameKind::Function;
        let entry = Entry { start: row.start, length: row.name_length, id, hash, is_plain };
        ids.insert_unique(widened(hash), entry, |entry| widened(entry.hash));
        id
    }

    /// Sorts the frames that are in use by name. Also gives the new id of each old one.
    pub fn finish(self, in_use: &[FrameId]) -> (Frames, Vec<FrameId>) {
        let mut frames = self.frames;
        let mut is_used = vec![false; frames.count()];
        in_use.iter().for_each(|id| is_used[id.index()] = true);
        let used = (0..frames.count() as u32).filter(|&id| is_used[id as usize]);
        let mut order: Vec<Sortable<'_>> =
            used.map(|id| Sortable { key: 0, name: frames.name_bytes(id), id }).collect();
        // The stable sort makes use of what is in order already.
        if self.sorted > 0 {
            order.sort_by(|a, b| a.compare(b, &frames))
        } else {
            sort_by_name(&mut order, 0, &frames)
        }
        let mut renumbered = vec![FrameId(0); frames.count()];
        order.iter().zip(0..).for_each(|(old, new)| renumbered[old.id as usize] = FrameId(new));
        let kept: Vec<usize> = order.into_iter().map(|old| old.id as usize).collect();
        frames.rows = kept.par_iter().with_min_len(PARALLEL).map(|&old| frames.rows[old]).collect();
        if self.sorted == 0 {
            lay_text_in_order(&mut frames);
        }
        if let Some(labels) = frames.demangled.get_mut() {
            *labels = kept.iter().map(|&old| labels.get_mut(old).map(std::mem::take).unwrap_or_default()).collect();
        }
        (frames, renumbered)
    }
}

/// Numbers texts from 0, and looks many up at once.
#[derive(Default)]
pub struct Texts(FrameInterner);

impl Texts {
    pub fn number(&mut self, text: &str) -> usize {
        self.0.intern(Frame::named(text)).index()
    }

    pub fn known(&self, texts: &[&[u8]]) -> impl Iterator<Item = Option<usize>> + use<> {
        let mut found = Vec::with_capacity(texts.len());
        self.0.find_plain(texts, &mut found);
        found.into_iter().map(|id| id.map(FrameId::index))
    }
}

/// Every later pass over the frames then reads memory from start to end.
fn lay_text_in_order(frames: &mut Frames) {
    let length = |row: &Row| (row.name_length + row.module_length + row.file_length) as usize;
    let mut text = String::with_capacity(frames.rows.iter().map(length).sum());
    for rows in frames.rows.chunks_mut(BATCH) {
        touch(frames.text.as_bytes(), rows.iter().map(|row| row.start..row.start + length(row)));
        for row in rows {
            let start = std::mem::replace(&mut row.start, text.len());
            text.push_str(&frames.text[start..start + length(row)]);
        }
    }
    frames.text = text;
}

/// Reads both ends of each stretch, so that their misses of the cache overlap.
#[inline]
fn touch(text: &[u8], stretches: impl Iterator<Item = Range<usize>>) {
    let byte = |at| text.get(at).unwrap_or(&0);
    std::hint::black_box(stretches.fold(0, |bits, stretch| bits | byte(stretch.start) | byte(stretch.end)));
}

/// Fewer frames are not worth a second thread.
const PARALLEL: usize = 1 << 13;

struct Sortable<'a> {
    /// Eight bytes of the name.
    key: u64,
    name: &'a [u8],
    id: u32,
}

impl Sortable<'_> {
    fn compare(&self, other: &Self, frames: &Frames) -> Ordering {
        self.name.cmp(other.name).then_with(|| frames.get(FrameId(self.id)).cmp(&frames.get(FrameId(other.id))))
    }
}

/// Of names that agree in `same` bytes. Comparing whole names would miss the cache each time, so it goes by eight
/// bytes at once for as long as many are alike.
fn sort_by_name(items: &mut [Sortable<'_>], same: usize, frames: &Frames) {
    if items.len() < 32 || same >= 256 {
        return items.sort_unstable_by(|a, b| a.compare(b, frames));
    }
    let take_key = |item: &mut Sortable<'_>| {
        let rest = item.name.get(same..).unwrap_or_default();
        let padded = || std::array::from_fn(|at| rest.get(at).copied().unwrap_or(0));
        item.key = u64::from_be_bytes(rest.first_chunk().copied().unwrap_or_else(padded));
    };
    let onward = |alike: &mut [Sortable<'_>]| sort_by_name(alike, same + 8, frames);
    if items.len() < PARALLEL {
        items.iter_mut().for_each(take_key);
        items.sort_unstable_by_key(|item| item.key);
        items.chunk_by_mut(|a, b| a.key == b.key).for_each(onward);
    } else {
        items.par_iter_mut().with_min_len(PARALLEL).for_each(take_key);
        items.par_sort_unstable_by_key(|item| item.key);
        items.par_chunk_by_mut(|a, b| a.key == b.key).for_each(onward);
    }
}

#[test]
fn many_like_names_end_up_in_order() {
    let name = |number: u64| {
        let bits = number.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40;
        format!("{}{bits:o}{}", "scope::".repeat(number as usize % 3 * 20), "\0".repeat(number as usize % 2))
    };
    let (names, mut interner) = (Vec::from_iter((0..40_000).map(|number| name(number / 2))), FrameInterner::default());
    let frames =
        names.iter().zip(["b", "a"].into_iter().cycle()).map(|(name, module)| Frame::named(name).in_module(module));
    let ids: Vec<FrameId> = frames.clone().map(|frame| interner.intern(frame)).collect();
    let (sorted, renumbered) = interner.finish(&ids);
    assert!(sorted.iter().is_sorted_by(|a, b| a < b));
    assert!(frames.zip(ids).all(|(frame, id)| sorted.get(renumbered[id.index()]) == frame));
}
