//! Runs an MPI program under the probe, and makes a recording of it.
