//! The object that `callscape cc` links into a program, in place of the thread sanitizer's runtime. It tells the
//! probe of loads, stores and synchronisation. Without the probe it does nothing, so the program also runs alone.
//!
//! It is linked by a C compiler, and so must need nothing from Rust's libraries, not even a panic. All its functions
//! are called by the compiler's instrumentation or stand in for a C function, whose contracts are theirs.
#![cfg(all(target_os = "linux", target_pointer_width = "64"))]
#![no_std]

mod atomics;
mod memory;
#[path = "../signals.rs"]
mod signals;
mod threads;

use core::ffi::c_char;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use signals::{LISTENER, Listener, Signal};

unsafe extern "C" {
    fn dlsym(library: isize, name: *const c_char) -> usize;
}

static PROBE: AtomicUsize = AtomicUsize::new(0);

#[inline(always)]
fn tell(signal: Signal, key: usize, length: usize) {
    // SAFETY: this is null or the probe's listener.
    unsafe {
        if let Some(listener) = core::mem::transmute::<usize, Option<Listener>>(PROBE.load(Relaxed)) {
            listener(signal, key, length);
        }
    }
}

/// Each instrumented file calls this before `main`.
#[unsafe(no_mangle)]
extern "C" fn __tsan_init() {
    // SAFETY: a plain look-up.
    PROBE.store(unsafe { dlsym(0, LISTENER.as_ptr()) }, Relaxed);
    tell(Signal::Hooked, 0, 0);
}
