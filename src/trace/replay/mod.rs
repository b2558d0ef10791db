//! Replays a trace with other durations. Each track keeps its order of events, and each message its partner.

pub(super) mod engine;
