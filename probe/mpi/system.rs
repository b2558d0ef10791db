//! The parts of libc that the probe needs, which has no dependencies.

use std::collections::HashMap;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::hash::{BuildHasherDefault, Hasher};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub const WALL_CLOCK: c_int = 0;
pub const STEADY_CLOCK: c_int = 1;
pub const THREAD_CLOCK: c_int = 3;
/// The greatest page size in use.
pub const PAGE: usize = 1 << 16;

#[repr(C)]
struct Object {
    bias: usize,
    name: *const c_char,
    segments: *const Segment,
    segment_count: u16,
    loads: u64,
}

#[repr(C)]
struct Segment {
    kind: u32,
    flags: u32,
    offset: usize,
    address: usize,
    physical_address: usize,
    file_size: usize,
    size: usize,
    alignment: usize,
}

type Visitor<'a> = &'a mut dyn FnMut(&Object) -> bool;

unsafe extern "C" {
    safe fn clock_gettime(clock: c_int, time: &mut [i64; 2]) -> c_int;
    safe fn __errno_location() -> *mut c_int;
    safe fn getpagesize() -> c_int;
    safe fn msync(address: usize, length: usize, flags: c_int) -> c_int;
    fn dlsym(library: isize, name: *const c_char) -> usize;
    fn dlopen(path: *const c_char, flags: c_int) -> isize;
    fn dl_iterate_phdr(visit: extern "C" fn(&Object, usize, *mut c_void) -> c_int, data: *mut c_void) -> c_int;
}

/// In nanoseconds.
pub fn time(clock: c_int) -> i64 {
    let mut time = [0; 2];
    clock_gettime(clock, &mut time);
    time[0] * 1_000_000_000 + time[1]
}

pub fn now() -> i64 {
    time(STEADY_CLOCK)
}

pub fn keeping_errno<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: libc gives the address of this thread's `errno`.
    let saved = unsafe { __errno_location().read() };
    let result = work();
    // SAFETY: as above.
    unsafe { __errno_location().write(saved) };
    result
}

pub fn is_mapped(start: usize, length: usize) -> bool {
    const WITHOUT_WAITING: c_int = 1;
    let inside_page = start % getpagesize() as usize;
    keeping_errno(|| msync(start - inside_page, length.saturating_add(inside_page), WITHOUT_WAITING) == 0)
}

pub struct Module {
    /// Empty for the program itself.
    pub path: CString,
    pub bias: usize,
    pub addresses: Range<usize>,
}

fn visit_objects(mut visitor: Visitor<'_>) {
    extern "C" fn visit(object: &Object, _: usize, visitor: *mut c_void) -> c_int {
        // SAFETY: this is the visitor that is passed below.
        c_int::from(!unsafe { (*visitor.cast::<Visitor<'_>>())(object) })
    }
    // SAFETY: the visitor outlives the call.
    unsafe { dl_iterate_phdr(visit, (&raw mut visitor).cast()) };
}

/// How many libraries have been loaded so far.
pub fn loads() -> u64 {
    let mut loads = 0;
    visit_objects(&mut |object| {
        loads = object.loads;
        false
    });
    loads
}

pub fn modules() -> Vec<Module> {
    const LOADED: u32 = 1;
    let mut modules = Vec::new();
    visit_objects(&mut |object| {
        // SAFETY: the loader keeps both alive during the visit.
        let (path, segments) = unsafe {
            (CStr::from_ptr(object.name), std::slice::from_raw_parts(object.segments, object.segment_count.into()))
        };
        let loaded = || segments.iter().filter(|segment| segment.kind == LOADED);
        let start = loaded().map(|segment| segment.address).min().unwrap_or(0).wrapping_add(object.bias);
        let end = loaded().map(|segment| segment.address + segment.size).max().unwrap_or(0).wrapping_add(object.bias);
        modules.push(Module { path: path.into(), bias: object.bias, addresses: start..end });
        true
    });
    modules
}

pub fn own_addresses() -> Range<usize> {
    let here = own_addresses as *const () as usize;
    modules().into_iter().map(|module| module.addresses).find(|range| range.contains(&here)).unwrap_or_default()
}

fn symbol_in(library: isize, name: &CStr) -> Option<usize> {
    // SAFETY: `library` is one of the loader's handles.
    Some(unsafe { dlsym(library, name.as_ptr()) }).filter(|&address| address != 0)
}

/// The definition that the program uses, which for data may be its own copy.
pub fn first_symbol(name: &CStr) -> Option<usize> {
    symbol_in(0, name).or_else(|| next_symbol(name))
}

/// The definition that the probe's own hides. Python, for one, loads MPI privately, so each library is asked too.
pub fn next_symbol(name: &CStr) -> Option<usize> {
    const IF_LOADED: c_int = 1 | 4;
    symbol_in(-1, name).or_else(|| {
        let own = own_addresses();
        modules().iter().find_map(|module| {
            // SAFETY: with this flag nothing is loaded, so no code runs.
            let library = Some(unsafe { dlopen(module.path.as_ptr(), IF_LOADED) }).filter(|&library| library != 0)?;
            symbol_in(library, name).filter(|address| !own.contains(address))
        })
    })
}

pub const MAX_ARGUMENTS: usize = 13;

/// A C function of up to 13 integers or pointers, looked up on first use.
pub struct Function {
    /// Ends in a zero byte.
    name: &'static str,
    address: AtomicUsize,
}

impl Function {
    pub const fn named(name: &'static str) -> Self {
        Self { name, address: AtomicUsize::new(0) }
    }

    #[cold]
    fn look_up(&self) -> usize {
        let name = CStr::from_bytes_until_nul(self.name.as_bytes()).unwrap_or_default();
        let Some(address) = keeping_errno(|| next_symbol(name)) else {
            eprintln!("callscape: the program calls {name:?}, which none of its libraries has");
            std::process::abort()
        };
        self.address.store(address, Relaxed);
        address
    }

    /// # Safety
    /// The arguments must suit the function. It ignores those beyond its own, which the caller clears away.
    pub unsafe fn call(&self, arguments: &[usize]) -> c_int {
        type W = usize;
        type Widest = unsafe extern "C-unwind" fn(W, W, W, W, W, W, W, W, W, W, W, W, W) -> c_int;
        let address = Some(self.address.load(Relaxed)).filter(|&known| known != 0).unwrap_or_else(|| self.look_up());
        let [a, b, c, d, e, f, g, h, i, j, k, l, m] = padded(arguments);
        // SAFETY: see above.
        unsafe { std::mem::transmute::<usize, Widest>(address)(a, b, c, d, e, f, g, h, i, j, k, l, m) }
    }
}

pub fn padded(arguments: &[usize]) -> [usize; MAX_ARGUMENTS] {
    std::array::from_fn(|position| arguments.get(position).copied().unwrap_or(0))
}

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The keys are addresses and handles, for which the standard hasher takes longer than the rest of a call.
pub type Map<K, V> = HashMap<K, V, BuildHasherDefault<WordHasher>>;

#[derive(Default)]
pub struct WordHasher(u64);

impl Hasher for WordHasher {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u64(byte.into()));
    }

    fn write_u64(&mut self, word: u64) {
        self.0 = (self.0 ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(26);
    }

    fn write_usize(&mut self, word: usize) {
        self.write_u64(word as u64);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
