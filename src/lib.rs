//! Callscape merges calling-context-tree profiles from many ranks and runs, and shows them in linked views.
//!
//! Data flows one way, through the layers that `docs/architecture.md` lists.

pub mod error;
pub mod progress;
pub mod text;

pub mod check;
pub mod diagnose;
pub mod export;
pub mod import;
pub mod model;
pub mod query;
#[cfg(target_os = "linux")]
pub mod record;
pub mod trace;
pub mod views;

#[cfg(feature = "gui")]
pub mod app;
pub mod cli;
