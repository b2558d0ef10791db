//! Plain loads and stores, and the C functions that make them out of the compiler's sight.

use crate::signals::Signal::{Free, Load, Store};
use crate::tell;

macro_rules! sized {
    ($($size:literal)*) => {$(
        sized!($size, Load: "read" "unaligned_read" "volatile_read" "unaligned_volatile_read");
        sized!($size, Store: "write" "unaligned_write" "volatile_write" "unaligned_volatile_write");
    )*};
    ($size:literal, $signal:ident: $($name:literal)*) => {$(
        const _: () = {
            #[unsafe(export_name = concat!("__tsan_", $name, $size))]
            extern "C" fn hook(address: usize) {
                tell($signal, address, $size);
            }
        };
    )*};
}
sized!(1 2 4 8 16);

#[unsafe(no_mangle)]
extern "C" fn __tsan_read_range(address: usize, length: usize) {
    tell(Load, address, length);
}

#[unsafe(no_mangle)]
extern "C" fn __tsan_write_range(address: usize, length: usize) {
    tell(Store, address, length);
}

macro_rules! ignored {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() {}
    )*};
}
ignored!(__tsan_func_entry __tsan_func_exit __tsan_vptr_update __tsan_vptr_read);
ignored!(__tsan_ignore_thread_begin __tsan_ignore_thread_end);

// The linker's `--wrap` sends the program's own calls to `__wrap_`, and these on to libc.
unsafe extern "C" {
    fn __real_memmove(to: usize, from: usize, length: usize) -> usize;
    fn __real_memset(to: usize, byte: i32, length: usize) -> usize;
    fn __real_free(block: usize);
    fn malloc_usable_size(block: usize) -> usize;
}

macro_rules! copies {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(to: usize, from: usize, length: usize) -> usize {
            tell(Load, from, length);
            tell(Store, to, length);
            // SAFETY: the program's own call.
            unsafe { __real_memmove(to, from, length) }
        }
    )*};
}
copies!(__wrap_memcpy __wrap_memmove __tsan_memcpy __tsan_memmove);

macro_rules! fills {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(to: usize, byte: i32, length: usize) -> usize {
            tell(Store, to, length);
            // SAFETY: the program's own call.
            unsafe { __real_memset(to, byte, length) }
        }
    )*};
}
fills!(__wrap_memset __tsan_memset);

#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_free(block: usize) {
    // SAFETY: the program's own call, so the block is `malloc`'s or null.
    unsafe {
        tell(Free, block, malloc_usable_size(block));
        __real_free(block);
    }
}
