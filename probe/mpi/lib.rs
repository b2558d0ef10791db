//! The library that `callscape record` preloads. It only records; `src/check` judges.
//!
//! It knows no MPI header. On 64-bit Linux every argument of an MPI call takes one machine word, whether it is a
//! handle, an `int` or a pointer, so one wrapper serves both ABIs and `abi` tells them apart when MPI starts.
//!
//! `unsafe` is confined to `system` (libc), `log` (the mapped file), `stacks` (the unwinder), `threads` (the signal
//! handler), and `arguments` and `abi` (the program's pointers, and calls into MPI).
#![cfg(all(target_os = "linux", target_pointer_width = "64"))]

mod abi;
mod accesses;
mod arguments;
mod calls;
#[allow(dead_code, reason = "the reader uses the rest")]
#[path = "../../src/import/recording/codes.rs"]
mod codes;
mod handles;
mod intercept;
mod log;
mod messages;
mod one_sided;
#[allow(dead_code, reason = "the hooks use the rest")]
#[path = "../signals.rs"]
mod signals;
mod stacks;
mod system;
mod threads;
