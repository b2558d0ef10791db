//! The files of a recording.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::codes::{Tag, VERSION};
use super::names::{Module, Names};
use super::records::{EventFile, text, unknown_version};
use crate::error::{Error, InFile, Result};
use crate::import::discover::entries;
use crate::import::source::Source;
use crate::progress::Progress;

pub const MANIFEST: &str = "callscape-recording.json";
/// More than any machine has. It keeps a damaged header from asking for all memory.
const MAX_RANKS: i64 = 1 << 24;
/// In nanoseconds since 1970.
const DATES: std::ops::Range<i64> = -(1 << 59)..1 << 62;

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub callscape_recording: u64,
    #[serde(default)]
    pub command: Vec<String>,
}

/// What `record` adds once the program has ended.
#[derive(Default, Serialize, Deserialize)]
pub struct Summary {
    /// Such as `was stopped after 5 s`. Absent if it ended with status 0.
    pub ending: Option<String>,
    /// When it was told to stop, in nanoseconds since 1970.
    pub stopped_at: Option<i64>,
    pub names: Names,
    /// The programs and libraries in which no names could be looked up.
    pub lost: BTreeSet<String>,
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_str(&Source::open(path)?.read_text(&Progress::default(), &mut Vec::new())?).in_file(path)
}

impl Manifest {
    pub fn read(path: &Path) -> Result<Self> {
        let manifest: Self = read_json(path)?;
        match manifest.callscape_recording {
            version if version == u64::from(VERSION) => Ok(manifest),
            version => Err(Error::file(path, unknown_version(version))),
        }
    }
}

/// The files that belong to a recording, by rank. A summary of all ranks has none.
#[derive(Default)]
pub struct Listing {
    /// In the order of the threads.
    pub events: BTreeMap<u32, Vec<PathBuf>>,
    pub summaries: BTreeMap<Option<u32>, PathBuf>,
}

pub fn summary_name(rank: Option<u32>) -> String {
    rank.map_or("summary.json".into(), |rank| format!("rank-{rank}.summary.json"))
}

impl Listing {
    pub fn of(folder: &Path) -> Result<Self> {
        let mut listing = Self::default();
        for path in entries(folder)? {
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            let (rank, rest) = name.strip_prefix("rank-").and_then(|rest| rest.split_once('.')).unzip();
            let rank = rank.and_then(|rank| rank.parse().ok());
            let thread = rest.and_then(|rest| rest.strip_suffix(".events")?.parse::<u32>().ok());
            match rank.filter(|_| thread.is_some()) {
                Some(rank) => listing.events.entry(rank).or_default().push(path),
                None if name == summary_name(rank) => drop(listing.summaries.insert(rank, path)),
                None => {}
            }
        }
        Ok(listing)
    }

    pub fn without_summary(&self) -> BTreeMap<u32, Vec<PathBuf>> {
        let mut events = self.events.clone();
        events.retain(|&rank, _| !self.summaries.contains_key(&None) && !self.summaries.contains_key(&Some(rank)));
        events
    }

    pub fn read_summaries(&self) -> Result<Summary> {
        let mut whole = Summary::default();
        for path in self.summaries.values() {
            let Summary { ending, stopped_at, names, lost } = read_json(path)?;
            whole.stopped_at = whole.stopped_at.max(stopped_at.filter(|time| DATES.contains(time)));
            whole.lost.extend(lost);
            whole.ending = whole.ending.or(ending);
            whole.names.add(names);
        }
        Ok(whole)
    }
}

/// A rank's files, with what must be known before their events are read.
#[derive(Default)]
pub struct RankFiles {
    pub files: Vec<EventFile>,
    /// Up to and with the byte that ends each.
    pub lengths: Vec<u64>,
    pub world_size: u32,
    pub host: String,
    /// From the host's steady clock to its wall clock, in nanoseconds.
    pub clock_offset: i64,
    pub modules: Vec<Module>,
    /// One thread describes a predefined datatype, and another may have begun to use it a moment earlier.
    pub named_types: Vec<Vec<i64>>,
    /// The disk was full.
    pub was_stopped: bool,
}

impl RankFiles {
    /// Shows `on_stack` the addresses of every stack.
    pub fn read(rank: u32, paths: &[PathBuf], mut on_stack: impl FnMut(&[i64])) -> Result<Self> {
        let (mut read, mut words) = (Self::default(), Vec::new());
        for (thread, path) in paths.iter().enumerate() {
            let file = EventFile::read(path)?;
            let (mut records, mut has_header) = (file.records(), false);
            while let Some(tag) = records.next(&mut words)? {
                match (tag, &words[..]) {
                    (Tag::Thread, &[own, size @ 1..=MAX_RANKS, number, offset, ref host @ ..])
                        if own < size && DATES.contains(&offset) =>
                    {
                        if own != i64::from(rank) {
                            return Err(Error::file(path, format_args!("holds the events of rank {own}")));
                        } else if number != thread as i64 {
                            return Err(Error::file(path, format_args!("lacks the file of thread {thread} beside it")));
                        }
                        (read.world_size, read.clock_offset, read.host) = (size as u32, offset, text(host));
                        has_header = true;
                    }
                    _ if !has_header => return Err(records.damaged()),
                    (Tag::Module, &[bias, start, end, size, changed, ref path @ ..]) => {
                        read.modules.push(Module { path: text(path), bias, addresses: start..end, size, changed });
                    }
                    (Tag::Stack, &[_, length, ref rest @ ..]) => on_stack(rest.get(length as usize..).unwrap_or(&[])),
                    (Tag::Sample, [_, _, addresses @ ..]) => on_stack(addresses),
                    (Tag::Type, [_, 1, _, _, _, _, _, ..]) => read.named_types.push(words.clone()),
                    _ => {}
                }
                words.clear();
            }
            read.was_stopped |= records.was_stopped()?;
            read.lengths.push(records.position as u64 + 1);
            read.files.push(file);
        }
        Ok(read)
    }
}
