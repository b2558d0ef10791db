//! The layout of a `.cct` file, which `docs/cct.md` describes. Files that users hold depend on every name and
//! number here.

use serde::{Deserialize, Serialize};

use crate::model::{Class, Combine, FrameKind, RankFile, RankStatistics, Resolution, Shape, TraceSummary, WallTime};

pub const MAGIC: &[u8; 8] = b"\x89CCT\r\n\x1a\n";
pub const VERSION: u32 = 1;
/// The index's three numbers, and the checksum.
pub const TRAILER_SIZE: u64 = 3 * 8 + 4;

/// By their codes. New ones go at the end.
pub const KINDS: [FrameKind; 5] =
    [FrameKind::Function, FrameKind::Program, FrameKind::Parameter, FrameKind::Loop, FrameKind::Line];
pub const CLASSES: [Option<Class>; 11] = [
    None,
    Some(Class::Computation),
    Some(Class::MpiPointToPoint),
    Some(Class::MpiCollective),
    Some(Class::MpiSynchronisation),
    Some(Class::MpiOneSided),
    Some(Class::MpiIo),
    Some(Class::MpiOther),
    Some(Class::OpenMp),
    Some(Class::Io),
    Some(Class::Overhead),
];

/// A zlib stream: its offset, its size, and its size when inflated.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Block(pub u64, pub u64, pub u64);

#[derive(Serialize, Deserialize)]
pub struct Index {
    /// In pieces, so that they inflate in parallel.
    pub strings: Vec<Block>,
    pub runs: Vec<RunEntry>,
}

#[derive(Serialize, Deserialize)]
pub struct RunEntry {
    pub name: String,
    pub origin: String,
    pub format: String,
    pub shape: Shape,
    pub wall_time: WallTime,
    pub metadata: Vec<(String, String)>,
    pub states_ranks: bool,
    pub world_size: Option<u32>,
    pub process_id: Option<u64>,
    #[serde(default)]
    pub is_whole: bool,
    #[serde(default)]
    pub files: Vec<RankFile>,
    pub warnings: Vec<String>,
    pub notes: Vec<String>,
    pub resolution: Resolution,
    pub hosts: Vec<(u32, String)>,
    pub frames: Block,
    pub node_frames: Block,
    pub node_depths: Block,
    pub locations: Block,
    pub main_metric: usize,
    pub metrics: Vec<MetricEntry>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trace: Option<TraceSummary>,
}

#[derive(Serialize, Deserialize)]
pub struct MetricEntry {
    pub name: String,
    pub description: String,
    pub unit: String,
    pub combine: Combine,
    pub accumulates: bool,
    pub part_of: Option<String>,
    pub unattributed: f64,
    pub is_preferred: bool,
    #[serde(default)]
    pub holds_totals: bool,
    pub statistics: Option<RankStatistics>,
    /// Self values by node, combined over the locations.
    pub sums: Block,
    /// Self values by node and location, each block with its first node. Empty if there is just one location.
    pub chunks: Vec<(u32, Block)>,
}
