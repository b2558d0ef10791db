//! Takes scratch files away when the program is interrupted, so that nothing half-written stays.

use std::fs::remove_dir_all as remove;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

static PATHS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn paths() -> MutexGuard<'static, Vec<PathBuf>> {
    PATHS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A scratch file or folder, for as long as this lives.
pub struct Unfinished(PathBuf);

impl Unfinished {
    /// No signal is answered between the making of it and its entry in the list.
    pub fn make<T: AsRef<Path>>(make: impl FnOnce() -> std::io::Result<T>) -> std::io::Result<(T, Self)> {
        static WATCH: Once = Once::new();
        WATCH.call_once(watch_signals);
        let mut paths = paths();
        let made = make()?;
        paths.push(made.as_ref().into());
        let guard = Self(made.as_ref().into());
        Ok((made, guard))
    }

    /// No signal is answered until `place` has given all the parts their names.
    pub fn finish<T>(self, place: impl FnOnce() -> T) -> T {
        let _paths = paths();
        place()
    }
}

impl Drop for Unfinished {
    fn drop(&mut self) {
        paths().retain(|path| *path != self.0);
    }
}

/// The process must end after this, since nothing more can be written.
pub fn abandon() {
    let paths = paths();
    for path in paths.iter().filter(|path| std::fs::remove_file(path).is_err()) {
        // Under another name, a folder gets no more files from the threads that are filling it.
        let aside = path.with_added_extension("gone");
        _ = std::fs::rename(path, &aside).and_then(|()| remove(&aside).or_else(|_| remove(&aside)));
    }
    std::mem::forget(paths);
}

/// Past `ulimit -f`, a write then fails like any other. A program that `record` runs is not affected.
pub fn survive_file_size_limit() {
    #[cfg(unix)]
    let _ = signal_hook::flag::register(libc::SIGXFSZ, std::sync::Arc::default());
}

#[cfg(unix)]
fn watch_signals() {
    // Under `nohup` and in a script's background, some are to have no effect.
    let is_heeded = |&signal: &libc::c_int| {
        // SAFETY: zeros are a valid `sigaction`, and it is only read into.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction != libc::SIG_IGN
        }
    };
    let ending = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT, libc::SIGXCPU];
    let Ok(mut signals) = signal_hook::iterator::Signals::new(ending.into_iter().filter(is_heeded)) else { return };
    std::thread::spawn(move || {
        for signal in &mut signals {
            abandon();
            _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    });
}

#[cfg(not(unix))]
fn watch_signals() {}
