//! Callscape merges calling-context-tree profiles from many ranks and runs, and shows them in linked views.
//!
//! Data flows one way, and each layer uses only those before it: [`model`], [`import`], [`query`], [`views`],
//! [`export`], and the two front ends, `app` and [`cli`].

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
