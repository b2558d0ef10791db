//! One thread's event file. Its end is mapped into memory, so what is written survives even `SIGKILL`.
//! Nothing here allocates, since the sampler's signal handler writes too.

use std::ffi::{CString, c_char, c_int};
use std::fs::File;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::sync::atomic::{Ordering, compiler_fence};

use crate::codes::{MAGIC, Tag, VERSION};
use crate::system::{PAGE, keeping_errno};

const STEP: usize = 4 * PAGE;
const LONGEST_WORD: usize = 10;

unsafe extern "C" {
    fn open(path: *const c_char, flags: c_int, ...) -> c_int;
    fn close(file: c_int) -> c_int;
    fn mmap(address: usize, length: usize, protection: c_int, flags: c_int, file: c_int, offset: usize) -> isize;
    fn munmap(address: *mut u8, length: usize) -> c_int;
    fn pwrite(file: c_int, bytes: *const u8, length: usize, offset: usize) -> isize;
    safe fn getrlimit(resource: c_int, limits: &mut [usize; 2]) -> c_int;
}

pub struct Log {
    path: CString,
    /// The mapped part, which starts at `offset` in the file and reaches its end.
    mapped: &'static mut [u8],
    offset: usize,
    used: usize,
    is_full: bool,
    time: i64,
}

/// A value that a record can hold.
pub trait Word {
    fn word(self) -> i64;
}

macro_rules! words {
    ($($type:ty),*) => {$(
        impl Word for $type {
            fn word(self) -> i64 {
                self as i64
            }
        }
    )*};
}
words!(i64, i32, u32, usize, bool);

/// `record!(log, Tag, fields...; more fields)`
#[macro_export]
macro_rules! record {
    ($log:expr, $tag:ident $(, $field:expr)* $(; $list:expr)?) => {{
        let fields = [$($crate::log::Word::word($field)),*];
        $log.write($crate::codes::Tag::$tag, &fields, None$(.or(Some(&$list[..])))?.unwrap_or_default())
    }};
}

impl Log {
    /// Never replaces a file.
    pub fn create(path: PathBuf) -> std::io::Result<Self> {
        std::io::Write::write_all(&mut File::create_new(&path)?, &[MAGIC, &[VERSION]].concat())?;
        let path = CString::new(path.into_os_string().into_vec())?;
        Ok(Self { path, mapped: &mut [], offset: 0, used: MAGIC.len() + 1, is_full: false, time: 0 })
    }

    /// Times are stored as the difference from the one before.
    pub fn since(&mut self, time: i64) -> i64 {
        time - std::mem::replace(&mut self.time, time)
    }

    pub fn write(&mut self, tag: Tag, fields: &[i64], list: &[i64]) {
        let count = fields.len() + list.len();
        // This leaves room for a last record that says that the rest is lost.
        let room = (count + 2) * LONGEST_WORD;
        if self.is_full || (self.used + room > self.mapped.len() && !self.grow(room)) {
            return;
        }
        let (free, mut end) = (&mut self.mapped[self.used..], 1);
        let mut put = |word: i64| {
            let mut rest = ((word << 1) ^ (word >> 63)) as u64;
            while rest >= 0x80 {
                free[end] = rest as u8 | 0x80;
                (rest, end) = (rest >> 7, end + 1);
            }
            free[end] = rest as u8;
            end += 1;
        };
        put(count as i64);
        fields.iter().chain(list).for_each(|&word| put(word));
        // A zero tag ends the file, so a record exists only once it is whole.
        compiler_fence(Ordering::Release);
        free[0] = tag as u8;
        self.used += end;
    }

    #[cold]
    fn grow(&mut self, room: usize) -> bool {
        if keeping_errno(|| self.map_more(room)).is_none() {
            self.is_full = true;
            self.mapped.get_mut(self.used).into_iter().for_each(|tag| *tag = Tag::Lost as u8);
        }
        !self.is_full
    }

    /// The file is opened anew each time, since a program may close descriptors that are not its own.
    fn map_more(&mut self, room: usize) -> Option<()> {
        const READ_WRITE_UNTIL_EXEC: c_int = 2 | 0x80000;
        const FILE_SIZE: c_int = 1;
        static ZEROS: [u8; 4096 * 4] = [0; _];
        let position = self.offset + self.used;
        let (offset, used) = (position - position % PAGE, position % PAGE);
        let length = (used + room).next_multiple_of(STEP);
        let mut limits = [usize::MAX; 2];
        getrlimit(FILE_SIZE, &mut limits);
        (offset + length <= limits[0]).then_some(())?;
        // SAFETY: plain calls on a file of our own. The new mapping is as long as the slice says, and replaces the
        // only reference to the old one.
        unsafe {
            let file = open(self.path.as_ptr(), READ_WRITE_UNTIL_EXEC);
            // Writing the zeros finds a full disk now, where a store to the mapping would end in `SIGBUS`.
            let is_reserved = (position..offset + length).step_by(ZEROS.len()).all(|at| {
                let length = ZEROS.len().min(offset + length - at);
                pwrite(file, ZEROS.as_ptr(), length, at) == length as isize
            });
            let start = if is_reserved { mmap(0, length, 3, 1, file, offset) } else { -1 };
            close(file);
            (start != -1).then_some(())?;
            let old = std::mem::replace(&mut self.mapped, std::slice::from_raw_parts_mut(start as *mut u8, length));
            munmap(old.as_mut_ptr(), old.len());
        }
        (self.offset, self.used) = (offset, used);
        Some(())
    }
}

pub fn text(bytes: &[u8]) -> Vec<i64> {
    bytes.iter().map(|&byte| byte.into()).collect()
}
