//! Reading traces, their wait states, indices and replay.
