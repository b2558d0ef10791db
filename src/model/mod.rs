//! Immutable tables: frames, the tree, metrics, locations, runs, and the union of runs.

mod about;
mod breakdown;
mod builder;
mod class;
mod demangle;
mod frames;
mod locations;
mod metric;
mod origin;
mod profile;
mod run;
mod tally;
mod tree;
mod tree_builder;
mod unit;
mod values;
mod zip;

pub use about::{About, RankFile, Shape, TraceSummary, WallTime};
pub use breakdown::{parallel_nodes, with_breakdown};
pub use builder::RunBuilder;
pub use class::Class;
pub use demangle::demangle;
pub use frames::{Frame, FrameId, FrameKind, Frames, Texts};
pub use locations::{Location, Locations, RankSet, Resolution};
pub use metric::{Combine, Metric, RankStatistics};
pub use profile::{Profile, Renames};
pub use run::{Measurements, Run};
pub use tally::{Sink, Tally};
pub use tree::{NodeId, NodePath, Tree};
pub use tree_builder::TreeBuilder;
pub use unit::{Dimension, Unit};
pub use values::{LocationValues, Sample, SoleLocation, Sums, filled, gather_samples, without_rounding_error};
