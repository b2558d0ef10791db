//! The table of frames, with all their text in one buffer.

use std::hash::BuildHasher;
use std::sync::OnceLock;

use hashbrown::{DefaultHashBuilder, HashTable};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::class::Evidence;
use super::{Class, demangle, origin};

/// In a finished table, ids are in the order of the frames' names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FrameId(pub(super) u32);

impl FrameId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FrameKind {
    #[default]
    Function,
    /// An outermost frame that only names the executable.
    Program,
    /// One value of the enclosing function's parameters, such as `iteration=3`.
    Parameter,
    Loop,
    /// A line of source.
    Line,
}

impl FrameKind {
    pub fn is_function(&self) -> bool {
        *self == Self::Function
    }
    /// Whether the cost of this frame is self cost of the function around it.
    pub fn is_inside_function(self) -> bool {
        matches!(self, Self::Parameter | Self::Loop | Self::Line)
    }
}

/// Within a run, `name`, `module` and `kind` make up a frame's identity. Empty text means unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Frame<'a> {
    pub name: &'a str,
    pub kind: FrameKind,
    pub module: &'a str,
    pub file: &'a str,
    pub line: Option<u32>,
    /// Set where the file states it.
    pub class: Option<Class>,
}

impl<'a> Frame<'a> {
    pub fn named(name: &'a str) -> Self {
        Self { name, ..Self::default() }
    }

    /// Only the base name of `path` counts: it is the same wherever the program was installed.
    pub fn in_module(self, path: &'a str) -> Self {
        Self { module: path.rsplit(['/', '\\']).next().unwrap_or(path), ..self }
    }

    pub fn at(self, file: &'a str, line: i64) -> Self {
        Self { file, line: u32::try_from(line).ok().filter(|&line| line > 0), ..self }
    }

    pub(super) fn evidence(&self) -> Evidence {
        match self.class {
            Some(class) => Evidence::Stated(class),
            None if self.kind.is_inside_function() => Evidence::None,
            None => Evidence::Guessed(Class::guess(self.name, self.module)),
        }
    }

    /// `file:line`, as far as it is known.
    pub fn source_position(&self) -> Option<String> {
        match (self.file, self.line) {
            ("", _) => None,
            (file, None) => Some(file.into()),
            (file, Some(line)) => Some(format!("{file}:{line}")),
        }
    }
}

/// Name, module and file lie back to back from `start`.
#[derive(Clone, Copy, Debug)]
struct Row {
    start: usize,
    name_length: u32,
    module_length: u32,
    file_length: u32,
    line: Option<u32>,
    kind: FrameKind,
    class: Option<Class>,
}

impl Row {
    /// Whether a name is all that it has.
    fn is_bare(&self) -> bool {
        (self.module_length, self.file_length, self.line, self.kind, self.class)
            == (0, 0, None, FrameKind::Function, None)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Frames {
    text: String,
    rows: Vec<Row>,
    /// Each is worked out on first use.
    demangled: OnceLock<Vec<OnceLock<Option<Box<str>>>>>,
    /// The user's own labels.
    pub(super) renamed: std::collections::BTreeMap<FrameId, String>,
}

impl Frames {
    /// Takes frames that are in the order of a finished table already. `None` if they are not.
    pub fn from_sorted<'a>(sorted: impl IntoIterator<Item = Frame<'a>>) -> Option<Self> {
        let (mut frames, mut previous) = (Self::default(), None);
        for frame in sorted {
            let identity = Some((frame.name, frame.kind, frame.module));
            if std::mem::replace(&mut previous, identity) >= identity {
                return None;
            }
            let row = frames.store(frame);
            frames.rows.push(row);
        }
        Some(frames)
    }

    pub fn kind(&self, id: FrameId) -> FrameKind {
        self.rows[id.index()].kind
    }

    /// The name, demangled, unless the user gave it another.
    pub fn label(&self, id: FrameId) -> &str {
        self.renamed.get(&id).map_or_else(|| self.demangled(id), String::as_str)
    }

    pub fn is_renamed(&self, id: FrameId) -> bool {
        self.renamed.contains_key(&id)
    }

    /// Whether `text` is its name or its label, with or without the arguments and the source position.
    pub fn is_called(&self, id: FrameId, text: &str) -> bool {
        let is_start = |name: &str| {
            let rest = name.strip_prefix(text);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['(', '<']) || rest.starts_with(" ["))
        };
        is_start(self.get(id).name)
            || is_start(self.demangled(id))
            || self.renamed.get(&id).is_some_and(|it| it == text)
    }

    pub fn demangled(&self, id: FrameId) -> &str {
        let name = self.get(id).name;
        if !demangle::may_be_mangled(name) {
            return name;
        }
        let known = &self.demangled.get_or_init(|| vec![OnceLock::new(); self.count()])[id.index()];
        known.get_or_init(|| demangle::demangle(name).map(Into::into)).as_deref().unwrap_or(name)
    }

    /// The module that the file states, or else the one that the name implies.
    pub fn origin(&self, id: FrameId) -> &str {
        Some(self.get(id).module)
            .filter(|module| !module.is_empty())
            .unwrap_or_else(|| origin::module_in_name(self.demangled(id)))
    }
    pub fn count(&self) -> usize {
        self.rows.len()
    }

    #[inline]
    pub fn get(&self, id: FrameId) -> Frame<'_> {
        self.describe(&self.rows[id.index()])
    }

    #[inline]
    fn describe(&self, row: &Row) -> Frame<'_> {
        let (name, rest) = self.text[row.start..].split_at(row.name_length as usize);
        let (module, rest) = rest.split_at(row.module_length as usize);
        let file = &rest[..row.file_length as usize];
        Frame { name, module, kind: row.kind, file, line: row.line, class: row.class }
    }

    pub fn ids(&self) -> impl ExactSizeIterator<Item = FrameId> + use<> {
        (0..self.rows.len() as u32).map(FrameId)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Frame<'_>> {
        self.ids().map(|id| self.get(id))
    }

    pub fn par_ids(&self) -> impl IndexedParallelIterator<Item = FrameId> + use<> {
        (0..self.rows.len() as u32).into_par_iter().map(FrameId)
    }

    /// Whether another frame of this name and kind lies in another module.
    pub fn has_namesakes(&self, id: FrameId) -> bool {
        let frame = self.get(id);
        let is_namesake = |other: u32| {
            (other as usize) < self.count() && {
                let other = self.get(FrameId(other));
                (other.name, other.kind) == (frame.name, frame.kind)
            }
        };
        is_namesake(id.0.wrapping_sub(1)) || is_namesake(id.0 + 1)
    }

    fn name_bytes(&self, id: u32) -> &[u8] {
        let row = &self.rows[id as usize];
        &self.text.as_bytes()[row.start..row.start + row.name_length as usize]
    }

    fn store(&mut self, frame: Frame<'_>) -> Row {
        let start = self.text.len();
        self.text.extend([frame.name, frame.module, frame.file]);
        Row {
            start,
            name_length: frame.name.len() as u32,
            module_length: frame.module.len() as u32,
            file_length: frame.file.len() as u32,
            line: frame.line,
            kind: frame.kind,
            class: frame.class,
        }
    }
}

/// Repeats where a name lies, so that a lookup misses the cache once less.
#[derive(Clone)]
struct Entry {
    start: usize,
    length: u32,
    id: FrameId,
    /// A function with no module.
    is_plain: bool,
}

impl Entry {
    #[inline]
    fn name<'a>(&self, frames: &'a Frames) -> &'a [u8] {
        &frames.text.as_bytes()[self.start..self.start + self.length as usize]
    }
}

/// Gives equal frames one id.
#[derive(Clone, Default)]
pub(super) struct FrameInterner {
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
    /// Looks up functions with no module, without checking that their names are UTF-8. Now and then a known one
    /// comes back as `None`.
    ///
    /// A lookup misses the cache twice. Going step by step over many names lets those misses overlap.
    pub fn find_plain(&self, names: &[&[u8]], found: &mut Vec<Option<FrameId>>) {
        const BATCH: usize = 32;
        let text = self.frames.text.as_bytes();
        for names in names.chunks(BATCH) {
            let (mut hashes, mut candidates) = ([0; BATCH], [None; BATCH]);
            hashes.iter_mut().zip(names).for_each(|(hash, name)| *hash = self.hasher.hash_one(name));
            for (candidate, &hash) in candidates.iter_mut().zip(&hashes[..names.len()]) {
                *candidate = self.ids.find(hash, |_| true);
            }
            let ends = candidates.iter().flatten().flat_map(|entry| [entry.start, entry.start + entry.length as usize]);
            std::hint::black_box(ends.fold(0, |bits, at| bits | text.get(at).unwrap_or(&0)));
            found.extend(candidates.iter().zip(names).map(|(candidate, name)| {
                candidate.filter(|entry| entry.is_plain && entry.name(&self.frames) == *name).map(|entry| entry.id)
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
        let hash = hasher.hash_one(frame.name.as_bytes());
        let is_same = |entry: &Entry| {
            let known = frames.get(entry.id);
            (known.name, known.module, known.kind) == (frame.name, frame.module, frame.kind)
        };
        if let Some(&Entry { id, .. }) = ids.find(hash, is_same) {
            // The greater description wins, so that the order of loading does not matter.
            if frame > frames.get(id) {
                frames.rows[id.index()] = frames.store(frame);
            }
            return id;
        }
        let (id, row) = (FrameId(frames.rows.len() as u32), frames.store(frame));
        frames.rows.push(row);
        let is_plain = frame.module.is_empty() && frame.kind == FrameKind::Function;
        let entry = Entry { start: row.start, length: row.name_length, id, is_plain };
        ids.insert_unique(hash, entry, |entry| hasher.hash_one(entry.name(frames)));
        id
    }

    /// Sorts the frames that are in use by name. Also gives the new id of each old one.
    pub fn finish(self, in_use: &[FrameId]) -> (Frames, Vec<FrameId>) {
        let mut frames = self.frames;
        let mut is_used = vec![false; frames.count()];
        in_use.iter().for_each(|id| is_used[id.index()] = true);
        let mut order: Vec<(&[u8], u32)> = (0..frames.count() as u32)
            .filter(|&id| is_used[id as usize])
            .map(|id| (frames.name_bytes(id), id))
            .collect();
        let compare = |a: &(&[u8], u32), b: &(&[u8], u32)| {
            a.0.cmp(b.0).then_with(|| frames.get(FrameId(a.1)).cmp(&frames.get(FrameId(b.1))))
        };
        // The stable sort makes use of what is in order already.
        if self.sorted > 0 {
            order.sort_by(compare)
        } else {
            order.par_sort_unstable_by(compare)
        }
        let mut renumbered = vec![FrameId(0); frames.count()];
        for (new, &(_, old)) in order.iter().enumerate() {
            renumbered[old as usize] = FrameId(new as u32);
        }
        let kept: Vec<usize> = order.into_iter().map(|(_, old)| old as usize).collect();
        frames.rows = kept.iter().map(|&old| frames.rows[old]).collect();
        if let Some(labels) = frames.demangled.get_mut() {
            *labels = kept.iter().map(|&old| labels.get_mut(old).map(std::mem::take).unwrap_or_default()).collect();
        }
        (frames, renumbered)
    }
}
