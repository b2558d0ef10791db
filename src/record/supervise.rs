//! Runs the program, passes signals on to it, and ends it when its time is up.

use std::ffi::{CString, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::{AtomicI32, AtomicI64, Ordering::SeqCst};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};
use std::{io, ptr};

/// How long a launcher has for ending its ranks.
const GRACE: Duration = Duration::from_secs(3);
const ENDING_SIGNALS: [c_int; 4] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT];

static CHILD: AtomicI32 = AtomicI32::new(0);
static STOPPED_AT: AtomicI64 = AtomicI64::new(0);

pub struct Ended {
    pub status: ExitStatus,
    pub has_timed_out: bool,
    /// When it was told to stop, in nanoseconds since 1970.
    pub stopped_at: Option<i64>,
    pub has_survivors: bool,
}

fn note_stop() {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as i64;
    _ = STOPPED_AT.compare_exchange(0, now, SeqCst, SeqCst);
}

fn send(signal: c_int, process: i32) {
    if process > 0 {
        // SAFETY: it takes no pointers.
        unsafe { libc::kill(process, signal) };
    }
}

extern "C" fn pass_on(signal: c_int, cause: &libc::siginfo_t, _: *mut c_void) {
    if ENDING_SIGNALS.contains(&signal) {
        note_stop();
    }
    // What comes from the terminal reaches the program by itself.
    if cause.si_code <= 0 {
        send(signal, CHILD.load(SeqCst));
    }
}

pub fn run(mut command: Command, timeout: Option<Duration>) -> io::Result<Ended> {
    // SAFETY: the handler and the closure make only system calls, and zeros are a valid `sigaction`.
    unsafe {
        for signal in ENDING_SIGNALS.into_iter().chain([libc::SIGUSR1, libc::SIGUSR2]) {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, ptr::null(), &mut action);
            // Under `nohup`, the program inherits that.
            if action.sa_sigaction != libc::SIG_IGN {
                (action.sa_sigaction, action.sa_flags) =
                    (pass_on as *const () as usize, libc::SA_SIGINFO | libc::SA_RESTART);
                libc::sigaction(signal, &action, ptr::null_mut());
            }
        }
        // Ranks that lose their launcher become this process's children, and the program does not outlive it.
        libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1usize);
        command.pre_exec(|| {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGTERM as usize);
            Ok(())
        });
    }
    let mut child = command.spawn()?;
    CHILD.store(child.id() as i32, SeqCst);
    let has_timed_out = timeout.is_some_and(|timeout| !ends_within(&mut child, timeout));
    if has_timed_out {
        note_stop();
        descendants().into_iter().for_each(|process| send(libc::SIGTERM, process));
        ends_within(&mut child, GRACE);
        descendants().into_iter().for_each(|process| send(libc::SIGKILL, process));
    }
    let status = child.wait()?;
    CHILD.store(0, SeqCst);
    let stopped_at = Some(STOPPED_AT.load(SeqCst)).filter(|&time| time > 0);
    Ok(Ended { status, has_timed_out, stopped_at, has_survivors: !descendants().is_empty() })
}

fn ends_within(child: &mut Child, limit: Duration) -> bool {
    let start = Instant::now();
    while matches!(child.try_wait(), Ok(None)) {
        if start.elapsed() >= limit {
            return false;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    true
}

/// Those that are still running.
fn descendants() -> Vec<i32> {
    let with_parent = |entry: io::Result<std::fs::DirEntry>| {
        let status = std::fs::read(entry.ok()?.path().join("stat")).ok()?;
        let status = String::from_utf8_lossy(&status);
        let mut fields = status.rsplit_once(") ")?.1.split(' ');
        fields.next().filter(|&state| state != "Z")?;
        Some((status.split(' ').next()?.parse().ok()?, fields.next()?.parse().ok()?))
    };
    let mut others: Vec<(i32, i32)> =
        std::fs::read_dir("/proc").into_iter().flatten().filter_map(with_parent).collect();
    let (mut family, mut next) = (vec![std::process::id() as i32], 0);
    while let Some(&parent) = family.get(next) {
        family.extend(others.extract_if(.., |(_, of)| *of == parent).map(|(process, _)| process));
        next += 1;
    }
    family.split_off(1)
}

pub fn allows_programs(folder: &Path) -> bool {
    let Ok(path) = CString::new(folder.as_os_str().as_bytes()) else { return false };
    // SAFETY: zeros are a valid `statvfs`, which the call fills.
    unsafe {
        let mut system: libc::statvfs = std::mem::zeroed();
        libc::statvfs(path.as_ptr(), &mut system) == 0 && system.f_flag & libc::ST_NOEXEC == 0
    }
}
