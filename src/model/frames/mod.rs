//! The table of frames, with all their text in one buffer.

mod interner;

use std::sync::OnceLock;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub(super) use interner::FrameInterner;
pub use interner::Texts;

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
