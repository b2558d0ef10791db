//! Recording MPI programs, and checking them.

mod fixtures;
#[cfg(target_os = "linux")]
mod mpi;
#[cfg(target_os = "linux")]
mod programs;
#[cfg(target_os = "linux")]
mod rules;
mod windows;
