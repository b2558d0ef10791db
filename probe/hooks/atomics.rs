//! The instrumentation replaces atomic operations by calls, so they are carried out here. Each orders threads,
//! whatever memory order it asks for: that can hide a race, but never invents one.

use core::sync::atomic::{AtomicBool, AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::SeqCst, fence};

use crate::signals::Signal::{Acquire, Release};
use crate::tell;

trait Atomic: Copy {
    /// Replaces the value by what `change` makes of it, if anything, and gives the old one.
    unsafe fn update(address: *mut Self, change: impl Fn(Self) -> Option<Self>) -> Self;
}

macro_rules! native {
    ($($type:ty: $atomic:ty),*) => {$(
        impl Atomic for $type {
            #[inline(always)]
            unsafe fn update(address: *mut Self, change: impl Fn(Self) -> Option<Self>) -> Self {
                // SAFETY: the program treats this as an atomic of this size.
                let atomic = unsafe { <$atomic>::from_ptr(address) };
                loop {
                    let old = atomic.load(SeqCst);
                    if change(old).is_none_or(|new| atomic.compare_exchange(old, new, SeqCst, SeqCst).is_ok()) {
                        return old;
                    }
                }
            }
        }
    )*};
}
native!(u8: AtomicU8, u16: AtomicU16, u32: AtomicU32, u64: AtomicU64);

impl Atomic for u128 {
    #[inline(always)]
    unsafe fn update(address: *mut Self, change: impl Fn(Self) -> Option<Self>) -> Self {
        static IS_LOCKED: AtomicBool = AtomicBool::new(false);
        while IS_LOCKED.swap(true, SeqCst) {
            core::hint::spin_loop();
        }
        // SAFETY: the program's own atomic, and all who use it take the lock.
        let old = unsafe { address.read_unaligned() };
        if let Some(new) = change(old) {
            // SAFETY: as above.
            unsafe { address.write_unaligned(new) };
        }
        IS_LOCKED.store(false, SeqCst);
        old
    }
}

#[inline(always)]
unsafe fn ordered<T: Atomic>(address: *mut T, writes: bool, change: impl Fn(T) -> Option<T>) -> T {
    if writes {
        tell(Release, address as usize, 0);
    }
    // SAFETY: the program's own atomic.
    let old = unsafe { T::update(address, change) };
    tell(Acquire, address as usize, 0);
    old
}

macro_rules! hook {
    ($bits:literal, $name:literal, fn($($argument:ident: $type:ty),*) -> $result:ty $body:block) => {
        const _: () = {
            #[unsafe(export_name = concat!("__tsan_atomic", $bits, "_", $name))]
            unsafe extern "C" fn hook($($argument: $type),*) -> $result {
                // SAFETY: the compiler passes the program's own atomic.
                unsafe { $body }
            }
        };
    };
}

macro_rules! atomics {
    ($($bits:literal $type:ty)*) => {$(
        hook!($bits, "load", fn(at: *mut $type) -> $type { ordered(at, false, |_| None) });
        hook!($bits, "compare_exchange_val", fn(at: *mut $type, expected: $type, new: $type) -> $type {
            ordered(at, true, |old| (old == expected).then_some(new))
        });
        atomics!(@swaps $bits $type: "compare_exchange_strong" "compare_exchange_weak");
        atomics!(@changes $bits $type, old, value:
            "store" => value, "exchange" => value,
            "fetch_add" => old.wrapping_add(value), "fetch_sub" => old.wrapping_sub(value),
            "fetch_and" => old & value, "fetch_or" => old | value, "fetch_xor" => old ^ value,
            "fetch_nand" => !(old & value));
    )*};
    (@swaps $bits:literal $type:ty: $($name:literal)*) => {$(
        hook!($bits, $name, fn(at: *mut $type, expected: *mut $type, new: $type) -> i32 {
            let wanted = expected.read_unaligned();
            let old = ordered(at, true, |old| (old == wanted).then_some(new));
            if old != wanted {
                expected.write_unaligned(old);
            }
            i32::from(old == wanted)
        });
    )*};
    (@changes $bits:literal $type:ty, $old:ident, $value:ident: $($name:literal => $new:expr),*) => {$(
        hook!($bits, $name, fn(at: *mut $type, $value: $type) -> $type {
            ordered(at, true, |#[allow(unused_variables)] $old| Some($new))
        });
    )*};
}
atomics!(8 u8 16 u16 32 u32 64 u64 128 u128);

#[unsafe(no_mangle)]
extern "C" fn __tsan_atomic_thread_fence() {
    fence(SeqCst);
}

#[unsafe(no_mangle)]
extern "C" fn __tsan_atomic_signal_fence() {}
