//! Living within a limit on memory, as on a cluster's login node, and ending cleanly past it.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The system's, but with a message and a tidy end where Rust would abort.
pub struct Allocator;

// SAFETY: all is passed on to the system's allocator, and nothing unwinds.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        or_end(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        or_end(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        or_end(unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}

#[inline]
fn or_end(block: *mut u8) -> *mut u8 {
    if block.is_null() { end() } else { block }
}

#[cold]
fn end() -> ! {
    static IS_ENDING: AtomicBool = AtomicBool::new(false);
    if IS_ENDING.swap(true, Relaxed) {
        // Another thread is tidying up, or this one has run out again while it did.
        std::thread::sleep(std::time::Duration::from_secs(2));
    } else {
        _ = std::io::stderr().write_all(b"error: out of memory; try fewer inputs at once, or a higher `ulimit -v`\n");
        crate::export::unfinished::abandon();
    }
    std::process::exit(super::BAD_USAGE_OR_INPUT.into())
}

/// To be called before any other thread starts.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub fn prepare() {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: it writes only to `limit`.
    if unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) } != 0 || limit.rlim_cur == libc::RLIM_INFINITY {
        // What is freed is then used again, where fresh pages would each cost a fault.
        // SAFETY: they take no pointer.
        unsafe { (libc::mallopt(libc::M_TOP_PAD, 64 << 20), libc::mallopt(libc::M_MMAP_THRESHOLD, 8 << 20)) };
        return;
    }
    // glibc reserves 64 MiB of addresses for each thread. With many cores, that alone would use up `ulimit -v`.
    // SAFETY: it takes no pointer.
    unsafe { libc::mallopt(libc::M_ARENA_MAX, (limit.rlim_cur >> 29).clamp(1, 256) as i32) };
    let asked = std::env::var("RAYON_NUM_THREADS").ok().and_then(|count| count.parse().ok());
    let wanted = asked.or(std::thread::available_parallelism().ok()).map_or(1, usize::from);
    let affordable = (limit.rlim_cur >> 27).max(1) as usize;
    _ = rayon::ThreadPoolBuilder::new().num_threads(wanted.min(affordable)).build_global();
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn prepare() {}
