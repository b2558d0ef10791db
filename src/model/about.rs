//! What there is to say about a run, apart from its numbers.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default)]
pub struct About {
    pub name: String,
    /// The file, or the folder of its rank files.
    pub path: PathBuf,
    /// Resolved, so that it tells whether two runs are the same.
    pub first_file: PathBuf,
    /// The tool's file that it was first read from, or the first of them. A `.cct` file keeps it.
    pub origin: PathBuf,
    pub format: String,
    pub shape: Shape,
    pub wall_time: WallTime,
    pub metadata: Vec<(String, String)>,
    /// Whether the file numbers its ranks itself.
    pub states_ranks: bool,
    /// The number of ranks that the job had, if the file says.
    pub world_size: Option<u32>,
    /// Set if the file is of one process, and says which.
    pub process_id: Option<u64>,
    /// Whether it is known that no other file holds ranks of this run.
    pub is_whole: bool,
    /// The single-rank files that it was read from.
    pub rank_files: Arc<[RankFile]>,
    /// Another way to group the inputs that the user may have meant. It is not saved.
    pub doubt: Option<&'static str>,
    /// Faults in the data that did not stop it from loading.
    pub warnings: Vec<String>,
    /// Choices made in reading it.
    pub notes: Vec<String>,
    pub trace_summary: Option<TraceSummary>,
}

/// What a `.cct` file keeps of a trace besides its metrics, so that its efficiencies stay the same.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TraceSummary {
    pub runtime_s: f64,
    pub ideal_runtime_s: Option<f64>,
    /// By location, if it recorded anything: its seconds of useful work, outside MPI, and of serial work.
    pub threads: Vec<Option<(f64, f64, Option<f64>)>>,
}

/// A tool's file of one rank or one thread. A `.cct` file keeps it under these names, so that shards join as their
/// files would.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RankFile {
    pub path: String,
    /// Which of the file's runs is meant, if it holds two.
    pub variant: String,
    pub stated_rank: Option<u32>,
    pub process_id: Option<u64>,
    /// As the file numbers them.
    pub own_threads: Range<u32>,
    /// Its rank in the run.
    pub rank: u32,
    /// What the run adds to the numbers of its threads.
    pub thread_offset: u32,
}

impl RankFile {
    pub fn new(path: &Path) -> Self {
        Self { path: path.to_string_lossy().into(), own_threads: 0..1, ..Self::default() }
    }

    pub fn first_thread(&self) -> u32 {
        self.thread_offset.saturating_add(self.own_threads.start)
    }
}

/// Where a run's wall time comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WallTime {
    #[default]
    LongestThread,
    /// The format adds threads up, or times only a device.
    Unknown,
    Seconds(f64),
}

/// How far a run's tree can be trusted, best first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    #[default]
    Measured,
    /// Unfolded from a graph of callers and callees.
    Estimated,
    Flat,
}

impl Shape {
    /// A few words for a heading, and a sentence.
    pub fn caveat(self) -> Option<(&'static str, &'static str)> {
        match self {
            Self::Measured => None,
            Self::Estimated => Some((
                "estimated tree",
                "the tree is an estimate, since the input lacks whole call paths; functions' self costs are exact",
            )),
            Self::Flat => Some((
                "flat profile",
                "the profile is flat, with no call tree; a function's total does not take in its callees",
            )),
        }
    }
}
