//! Wait states, their causes, efficiencies and predictions.

mod commands;
mod corpus;
mod polling;
mod properties;
mod readers;
mod simulation;
mod ties;
