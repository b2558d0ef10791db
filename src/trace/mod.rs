//! Analyses of a trace: matching, wait states and their causes, indices, replay, phases and one-sided checks.

pub mod phases;
pub mod rma;
