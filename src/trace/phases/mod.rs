//! Finds the phases and loops of a trace from its signals.
