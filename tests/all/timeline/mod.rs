//! Phases, the export of a stretch, and the views of a trace.

mod phases;
pub mod programs;
