//! All integration tests, as one binary so that they link once.

mod binary_writers;
mod caliper;
mod commands;
mod comparing;
mod corpus;
mod cube;
mod cube_writer;
mod damage;
mod diagnosing;
#[cfg(unix)]
mod endings;
mod ensembles;
mod exploring;
mod figures;
mod folded;
mod formats;
mod layers;
mod layouts;
mod merge;
mod overlay;
mod ranks;
mod readers;
mod recording;
mod reference;
mod report;
mod samples;
mod saving;
mod scaling;
mod sets;
mod shards;
mod support;
mod tables;
mod timeline;
mod traces;
mod tracing;
mod transforms;
#[cfg(feature = "gui")]
mod window;
#[cfg(feature = "gui")]
mod window_comparing;
#[cfg(feature = "gui")]
mod window_driver;
#[cfg(feature = "gui")]
mod window_exploring;
#[cfg(feature = "gui")]
mod window_exporting;
#[cfg(feature = "gui")]
mod window_findings;
#[cfg(feature = "gui")]
mod window_keyboard;
#[cfg(feature = "gui")]
mod window_scaling;
#[cfg(feature = "gui")]
mod window_wandering;
#[cfg(all(feature = "gui", target_os = "linux"))]
mod xvfb;
