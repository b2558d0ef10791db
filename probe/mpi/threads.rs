//! What each thread records with, and the timer that samples it.

use std::cell::{Cell, RefCell};
use std::ffi::{c_int, c_void};
use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering, Ordering::Relaxed, compiler_fence};
use std::sync::{Mutex, OnceLock};

use crate::accesses::Accesses;
use crate::codes::FOLDER_VARIABLE;
use crate::intercept::Polls;
use crate::log::{Log, text};
use crate::record;
use crate::stacks::{Stacks, note_modules};
use crate::system::{self, Function, THREAD_CLOCK, WALL_CLOCK, keeping_errno, locked, now};

/// Processor time between samples, in nanoseconds. The kernel rounds it up to its tick. A timer of wall time would cut
/// the program's sleeps and reads short.
const PERIOD: i64 = 1_000_000;

pub struct Recorder {
    pub log: Log,
    pub stacks: Stacks,
    pub polls: Polls,
    pub accesses: Accesses,
    /// A sample may lie in a library that is not yet recorded.
    pub was_sampled: bool,
    processor_time: i64,
}

#[derive(Default)]
pub struct Thread {
    /// Borrowed while the thread is inside MPI or the probe, which keeps samples and MPI's own calls out.
    recorder: RefCell<Option<Box<Recorder>>>,
    /// Started by the program, and not by MPI.
    is_own: Cell<bool>,
    timer: Cell<Option<usize>>,
}

struct Process {
    folder: PathBuf,
    rank: i32,
    size: i32,
    exit_key: u32,
}

thread_local! {
    // Without a destructor, since a program may call MPI from its own.
    static THREAD: ManuallyDrop<Thread> = const {
        ManuallyDrop::new(Thread { recorder: RefCell::new(None), is_own: Cell::new(false), timer: Cell::new(None) })
    };
}
static PROCESS: OnceLock<Process> = OnceLock::new();
static IS_RECORDING: AtomicBool = AtomicBool::new(false);
pub static HAS_THREADS: AtomicBool = AtomicBool::new(false);
/// Those of threads that have ended. New threads take them over, so that files do not pile up.
#[expect(clippy::vec_box, reason = "threads hold them boxed")]
static SPARE: Mutex<Vec<Box<Recorder>>> = Mutex::new(Vec::new());

/// `struct sigaction`, `struct sigevent` and the start of `siginfo_t`.
#[repr(C)]
struct Action(extern "C" fn(c_int, &Cause), [u64; 16], c_int, usize);
#[repr(C)]
struct Notice(*const Thread, c_int, c_int, c_int, [c_int; 11]);
#[repr(C)]
struct Cause([c_int; 2], c_int, [c_int; 3], *const Thread);

#[expect(improper_ctypes, reason = "the kernel only hands the thread's address back")]
unsafe extern "C" {
    safe fn gettid() -> c_int;
    safe fn pthread_self() -> usize;
    safe fn __libc_current_sigrtmax() -> c_int;
    safe fn pthread_atfork(before: usize, parent: usize, child: extern "C" fn()) -> c_int;
    safe fn pthread_key_create(key: &mut u32, destructor: extern "C" fn(usize)) -> c_int;
    safe fn pthread_setspecific(key: u32, value: usize) -> c_int;
    fn sigaction(signal: c_int, action: &Action, old: usize) -> c_int;
    fn timer_create(clock: c_int, notice: &Notice, timer: &mut usize) -> c_int;
    fn timer_settime(timer: usize, flags: c_int, times: &[i64; 4], old: usize) -> c_int;
    fn timer_delete(timer: usize) -> c_int;
}

/// Programs use `SIGPROF` and the lowest real-time signals, and Valgrind the highest.
fn sampling_signal() -> c_int {
    __libc_current_sigrtmax() - 5
}

impl Thread {
    /// `None` if the thread is inside MPI or the probe already.
    fn enter<T>(&self, work: impl FnOnce(&mut Option<Box<Recorder>>) -> Option<T>) -> Option<T> {
        let mut recorder = self.recorder.try_borrow_mut().ok()?;
        // The signal handler must see the borrow for as long as the work lasts.
        compiler_fence(Ordering::SeqCst);
        let result = work(&mut recorder);
        compiler_fence(Ordering::SeqCst);
        result
    }

    #[cold]
    fn begin(&self) -> Option<Box<Recorder>> {
        const TO_THREAD: c_int = 4;
        let process = PROCESS.get()?;
        let spare = locked(&SPARE).pop();
        let mut recorder = spare.or_else(|| Recorder::create(process).ok())?;
        recorder.processor_time = system::time(THREAD_CLOCK);
        pthread_setspecific(process.exit_key, 1);
        let mut timer = 0;
        // SAFETY: the timer is deleted before the thread ends, and with it `self`.
        unsafe {
            if timer_create(THREAD_CLOCK, &Notice(self, sampling_signal(), TO_THREAD, gettid(), [0; _]), &mut timer)
                == 0
            {
                timer_settime(timer, 0, &[0, PERIOD, 0, PERIOD], 0);
                self.timer.set(Some(timer));
            }
        }
        Some(recorder)
    }
}

impl Recorder {
    fn create(Process { folder, rank, size, .. }: &Process) -> std::io::Result<Box<Self>> {
        static THREADS: AtomicU32 = AtomicU32::new(0);
        let thread = THREADS.fetch_add(1, Relaxed);
        let mut log = Log::create(folder.join(format!("rank-{rank}.{thread}.events")))?;
        let host = std::fs::read("/proc/sys/kernel/hostname").unwrap_or_default();
        record!(log, Thread, *rank, *size, thread, system::time(WALL_CLOCK) - now(); text(host.trim_ascii()));
        let (stacks, polls, accesses) = (Stacks::new(), Polls::default(), Accesses::default());
        Ok(Box::new(Self { log, stacks, polls, accesses, was_sampled: false, processor_time: 0 }))
    }

    /// Writes what has been held back.
    pub fn flush(&mut self) {
        self.polls.flush(&mut self.log);
        self.accesses.flush(&mut self.log);
        if std::mem::take(&mut self.was_sampled) {
            keeping_errno(|| note_modules(&mut self.log));
        }
    }

    fn exit(&mut self) {
        self.flush();
        record!(self.log, Exit, self.log.since(now()));
    }
}

/// Does the work if this thread is recorded and not busy. One that MPI started is recorded only with `adopts`.
#[inline]
pub fn with_recorder<T>(adopts: bool, work: impl FnOnce(&mut Recorder) -> T) -> Option<T> {
    IS_RECORDING.load(Relaxed).then_some(())?;
    THREAD.with(|thread| {
        thread.enter(|recorder| {
            if recorder.is_none() && (adopts || thread.is_own.get()) {
                thread.is_own.set(false);
                *recorder = keeping_errno(|| thread.begin());
            }
            recorder.as_deref_mut().map(work)
        })
    })
}

/// Does the work as if inside MPI, unless the thread is there already.
pub fn unrecorded<T>(work: impl FnOnce() -> T) -> Option<T> {
    THREAD.with(|thread| thread.enter(|_| Some(work())))
}

pub fn start_recording(rank: i32, size: i32) {
    const WITH_CAUSE_AND_RESTART: c_int = 4 | 0x1000_0000;
    extern "C" fn after_fork() {
        IS_RECORDING.store(false, Relaxed);
    }
    let Some(folder) = std::env::var_os(FOLDER_VARIABLE) else { return };
    let mut exit_key = 0;
    pthread_key_create(&mut exit_key, end_thread);
    let process = PROCESS.get_or_init(|| Process { folder: folder.into(), rank, size, exit_key });
    match Recorder::create(process) {
        Ok(recorder) => locked(&SPARE).push(recorder),
        Err(error) => return eprintln!("callscape: rank {rank} is not recorded in {:?}: {error}", process.folder),
    }
    pthread_atfork(0, 0, after_fork);
    // SAFETY: the handler neither allocates nor takes a lock of ours.
    unsafe { sigaction(sampling_signal(), &Action(sample, [0; _], WITH_CAUSE_AND_RESTART, 0), 0) };
    THREAD.with(|thread| thread.enter(|recorder| recorder.replace(thread.begin()?)));
    IS_RECORDING.store(true, Relaxed);
}

extern "C" fn sample(_: c_int, &Cause(_, origin, _, thread): &Cause) {
    const FROM_TIMER: c_int = -2;
    if origin != FROM_TIMER {
        return;
    }
    // SAFETY: our timers carry the address of the `Thread` that they interrupt.
    let Some(thread) = (unsafe { thread.as_ref() }) else { return };
    thread.enter(|recorder| {
        let Recorder { log, stacks, was_sampled, processor_time, .. } = recorder.as_deref_mut()?;
        let before = std::mem::replace(processor_time, system::time(THREAD_CLOCK));
        *was_sampled = true;
        keeping_errno(|| record!(log, Sample, log.since(now()), *processor_time - before; stacks.interrupted()));
        Some(())
    });
}

extern "C" fn end_thread(_: usize) {
    with_recorder(false, |recorder| {
        recorder.release(pthread_self());
        recorder.exit();
    });
    THREAD.with(|thread| {
        // SAFETY: it is this thread's timer, and is forgotten here.
        thread.timer.take().map(|timer| unsafe { timer_delete(timer) });
        if IS_RECORDING.load(Relaxed) {
            thread.enter(|recorder| recorder.take().map(|recorder| locked(&SPARE).push(recorder)));
        }
    });
}

#[used]
#[unsafe(link_section = ".fini_array")]
static AT_EXIT: extern "C" fn() = {
    extern "C" fn end_process() {
        with_recorder(false, Recorder::exit);
        IS_RECORDING.store(false, Relaxed);
    }
    end_process
};

type Routine = unsafe extern "C-unwind" fn(usize) -> *mut c_void;

/// Has the program's own threads sampled from their start.
///
/// # Safety
/// As in libc.
#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_create(id: usize, attributes: usize, routine: Routine, argument: usize) -> c_int {
    static REAL: Function = Function::named("pthread_create\0");
    extern "C-unwind" fn run(start: Box<(Routine, usize)>) -> *mut c_void {
        let (key, (routine, argument)) = (&raw const *start as usize, *start);
        THREAD.with(|thread| thread.is_own.set(true));
        with_recorder(false, |recorder| recorder.acquire(key));
        drop(start);
        // SAFETY: this is what the program asked for.
        unsafe { routine(argument) }
    }
    let mut arguments = [id, attributes, routine as usize, argument];
    if unrecorded(|| HAS_THREADS.store(true, Relaxed)).is_some() {
        let start = Box::into_raw(Box::new((routine, argument))) as usize;
        with_recorder(false, |recorder| recorder.release(start));
        arguments = [id, attributes, run as *const () as usize, start];
    }
    // SAFETY: `run` takes the box.
    unsafe { REAL.call(&arguments) }
}
