//! Phases, the export of a stretch, and the views of a trace.

pub mod excerpts;
mod phases;
pub mod programs;
mod views;
#[cfg(feature = "gui")]
mod window;
