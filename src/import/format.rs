//! The table of formats, and telling them apart by their first bytes.

use std::io::Read;
use std::path::Path;

use super::packing::unpacked_name;
use super::source::{Source, decoded};
use super::{
    Job, caliper, callgrind, cct, chrome, cpuprofile, cube, firefox, folded, hatchet, hpctoolkit, otf2, paraver, perf,
    pprof, speedscope, tau,
};
use crate::error::{InFile, Result};
use crate::model::{About, Run};
use crate::progress::Progress;

pub struct Format {
    /// As `info` reports it.
    pub name: &'static str,
    /// A file that ends in one of these is taken for a profile even when it is too damaged to be recognised.
    pub extensions: &'static [&'static str],
    pub sniff: fn(&Head) -> Likeness,
    pub read: fn(&Source, Job<'_>) -> Result<Vec<Run>>,
}

impl Format {
    pub fn is(&self, other: &Self) -> bool {
        self.name == other.name
    }

    pub fn about(&self, source: &Source) -> About {
        About { path: source.path().into(), format: self.name.into(), ..About::default() }
    }
}

/// Of formats that are equally likely, the first wins.
const FORMATS: &[&Format] = &[
    &cct::FORMAT,
    &cube::FORMAT,
    &super::recording::FORMAT,
    &otf2::FORMAT,
    &paraver::FORMAT,
    &hpctoolkit::DATABASE,
    &hpctoolkit::XML,
    &caliper::CALI,
    &tau::FORMAT,
    &callgrind::FORMAT,
    &firefox::FORMAT,
    &speedscope::FORMAT,
    &chrome::FORMAT,
    &cpuprofile::FORMAT,
    &hatchet::FORMAT,
    &caliper::JSON,
    &perf::FORMAT,
    &pprof::FORMAT,
    &folded::FORMAT,
];

pub const READABLE: &str = "Cube, HPCToolkit, Caliper, TAU, perf script, pprof, callgrind, folded stacks, speedscope, \
                            .cpuprofile, Chrome trace events, Firefox, Hatchet, OTF2, Paraver, its own recordings and .cct";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    Unlike,
    /// Worth a try if the user named this very file, since the parser's error will name the place.
    Faint,
    /// It would parse, but so might a log.
    Possible,
    Clear,
}

impl Likeness {
    pub fn clear_if(condition: bool) -> Self {
        if condition { Self::Clear } else { Self::Unlike }
    }
}

/// The start of a file, unpacked.
pub struct Head {
    pub bytes: Vec<u8>,
    pub text: String,
    pub is_whole: bool,
}

impl Head {
    const LENGTH: u64 = 32 << 10;
    /// The keys that tell one JSON format from another, or the end of a long comment, may come late.
    const LONG_LENGTH: u64 = 256 << 20;

    /// Reads as far as it takes to tell the format.
    pub fn identify(source: &Source) -> Result<(Self, &'static Format, Likeness)> {
        let mut length = Self::LENGTH;
        loop {
            let head = Self::of(source, length)?;
            let (format, likeness) = head.best_format();
            let may_tell_later =
                || head.is_json() || (head.is_text() && head.lines().all(|line| line.starts_with('#')));
            if likeness == Likeness::Clear || head.is_whole || length >= Self::LONG_LENGTH || !may_tell_later() {
                return Ok((head, format, likeness));
            }
            length = (length * 32).min(Self::LONG_LENGTH);
        }
    }

    fn of(source: &Source, length: u64) -> Result<Self> {
        let (mut bytes, mut text) = (Vec::with_capacity(length.min(source.size() + 1) as usize), Vec::new());
        source.stream(&Progress::default())?.take(length).read_to_end(&mut bytes).in_file(source.path())?;
        decoded(&bytes[..]).read_to_end(&mut text).in_file(source.path())?;
        let is_whole = (bytes.len() as u64) < length;
        Ok(Self { bytes, text: super::source::lossy(text, &mut Vec::new()), is_whole })
    }

    pub fn is_text(&self) -> bool {
        !self.text.contains('\0')
    }

    pub fn is_json(&self) -> bool {
        let mut marks = self.text.chars().filter(|c| !c.is_whitespace());
        matches!((marks.next(), marks.next()), (Some('{'), Some('"' | '}')) | (Some('['), Some('{' | '"' | ']')))
    }

    /// Whether this is JSON in which `"key":` occurs, followed by a value that starts with `opening`.
    pub fn has_json_key(&self, key: &str, opening: &str) -> bool {
        let quoted = format!("\"{key}\"");
        let is_key = |at: usize| {
            let value = self.text[at + quoted.len()..].trim_start().strip_prefix(':');
            value.is_some_and(|value| value.trim_start().starts_with(opening))
        };
        self.is_json() && memchr::memmem::find_iter(self.text.as_bytes(), &quoted).any(is_key)
    }

    /// The lines that are not blank and not cut off.
    pub fn lines(&self) -> impl Iterator<Item = &str> {
        let end = if self.is_whole { self.text.len() } else { self.text.rfind('\n').unwrap_or(0) };
        self.text[..end].lines().map(str::trim).filter(|line| !line.is_empty())
    }

    fn best_format(&self) -> (&'static Format, Likeness) {
        let mut best = (FORMATS[0], Likeness::Unlike);
        for &format in FORMATS {
            match (format.sniff)(self) {
                Likeness::Clear => return (format, Likeness::Clear),
                likeness if likeness > best.1 => best = (format, likeness),
                _ => {}
            }
        }
        best
    }
}

/// In lower case, and without that of compression.
pub fn extension(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    unpacked_name(&name).rsplit_once('.').map_or("", |(_, end)| end).to_lowercase()
}

pub fn by_extension(source: &Source) -> Option<&'static Format> {
    let extension = extension(source.path());
    FORMATS.iter().copied().find(|format| format.extensions.contains(&extension.as_str()))
}
