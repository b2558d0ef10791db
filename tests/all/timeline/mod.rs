//! Phases, the timeline and the other views of a trace.
