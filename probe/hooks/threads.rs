//! Stand-ins for the calls by which threads order each other: GCC's OpenMP runtime and POSIX threads.
//! Where the exact order would take more than a key, more order is assumed, which never invents a race.

use core::ffi::c_char;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed, Ordering::SeqCst};

use crate::signals::Signal::{self, *};
use crate::{dlsym, tell};

type W = usize;
/// Takes at least as many arguments as any of the functions here. Those beyond its own, a function ignores.
type Real = unsafe extern "C" fn(W, W, W, W, W, W, W, W, W, W, W) -> W;
type Body = unsafe extern "C" fn(W);

/// Keys that are no address.
const TASKS_DONE: W = 1;
const CRITICAL: W = 2;
const ORDERED: W = 3;
const ATOMIC: W = 4;

unsafe extern "C" {
    fn dlvsym(library: isize, name: *const c_char, version: *const c_char) -> usize;
}

/// The function that the stand-in hides. `name` ends in a zero byte.
fn real(name: &str, known: &AtomicUsize) -> Real {
    const NEXT: isize = -1;
    // SAFETY: the program was linked against this function, so it is found. Condition variables and OpenMP's locks
    // come in an older version too, which a look-up without a version may give.
    unsafe {
        if known.load(Relaxed) == 0 {
            let name = name.as_ptr().cast();
            let versioned = dlvsym(NEXT, name, c"GLIBC_2.3.2".as_ptr()) | dlvsym(NEXT, name, c"OMP_3.0".as_ptr());
            known.store(if versioned == 0 { dlsym(NEXT, name) } else { versioned }, Relaxed);
        }
        core::mem::transmute::<usize, Real>(known.load(Relaxed))
    }
}

fn say(signal: Signal, key: W) {
    tell(signal, key, 0);
}

/// `names: (arguments) { before } result { after }`. What comes before may change the arguments.
macro_rules! stand_ins {
    ($($($name:ident)+: $arguments:tt $before:tt $result:ident $after:tt)*) => {$($(
        stand_ins!(@one $name $arguments $before $result $after);
    )+)*};
    (@one $name:ident ($($argument:ident)*) { $($before:tt)* } $result:ident { $($after:tt)* }) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: W),*) -> W {
            static KNOWN: AtomicUsize = AtomicUsize::new(0);
            $($before)*
            let [a, b, c, d, e, f, g, h, i, j, k, ..] = [$($argument,)* 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];
            // SAFETY: the program's own call.
            let $result = unsafe { real(concat!(stringify!($name), "\0"), &KNOWN)(a, b, c, d, e, f, g, h, i, j, k) };
            $($after)*
            $result
        }
    };
}

#[repr(C)]
struct Team {
    /// `GOMP_parallel_reductions` looks at the first word of the data.
    reductions: W,
    body: W,
    data: W,
}

extern "C" fn run_member(team: &Team) {
    let key = team as *const Team as W;
    say(EnterTeam, key);
    say(Acquire, key);
    // SAFETY: the body and data that the program gave.
    unsafe { core::mem::transmute::<W, Body>(team.body)(team.data) };
    say(Release, key + 1);
    say(LeaveTeam, key);
}

/// Gives the body and the data for the runtime.
fn fork(team: &Team) -> (W, W) {
    say(Release, team as *const Team as W);
    (run_member as *const () as W, team as *const Team as W)
}

fn join(team: W) {
    say(Acquire, team + 1);
    say(Acquire, TASKS_DONE);
}

fn leave_barrier() {
    say(LeaveBarrier, 0);
    say(Acquire, TASKS_DONE);
}

/// A section is ordered apart from the others on its thread, since another thread might have run it.
fn begin_section(number: W) {
    static TEAM_SIZE: AtomicUsize = AtomicUsize::new(0);
    // SAFETY: it takes no arguments.
    if unsafe { real("omp_get_num_threads\0", &TEAM_SIZE)(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0) } as u32 > 1 {
        say(Section, number as u32 as W);
    }
}

/// The runtime copies and writes a task's data, which so cannot carry the body. Each body gets a function of its own
/// instead. With the body is whether its tasks depend on others.
static TASKS: [[AtomicUsize; 2]; 128] = [const { [AtomicUsize::new(0), AtomicUsize::new(0)] }; _];

unsafe extern "C" fn run_task<const ROW: usize, const COLUMN: usize>(data: W) {
    let [body, depends] = &TASKS[ROW * 16 + COLUMN];
    say(Acquire, body.load(SeqCst));
    if depends.load(SeqCst) != 0 {
        say(Acquire, TASKS_DONE);
    }
    // SAFETY: the body and data that the program gave.
    unsafe { core::mem::transmute::<W, Body>(body.load(SeqCst))(data) };
    say(Release, TASKS_DONE);
}

macro_rules! runners {
    ($($row:literal)*) => { [$(runners!(@row $row 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)),*] };
    (@row $row:literal $($column:literal)*) => { [$(run_task::<$row, $column>),*] };
}
static RUNNERS: [[Body; 16]; 8] = runners!(0 1 2 3 4 5 6 7);

/// Gives the body for the runtime.
fn spawn(body: W, flags: W) -> W {
    const DEPENDS: W = 8;
    say(Release, body);
    for ([known, depends], runner) in TASKS.iter().zip(RUNNERS.as_flattened()) {
        if known.compare_exchange(0, body, SeqCst, SeqCst).unwrap_or_else(|other| other) == 0
            || known.load(SeqCst) == body
        {
            depends.fetch_or(flags & DEPENDS, SeqCst);
            return *runner as W;
        }
    }
    say(Unfollowed, 0);
    body
}

stand_ins! {
    GOMP_parallel GOMP_parallel_sections GOMP_teams_reg: (body data a b c)
        { let team = Team { reductions: 0, body, data }; let (body, data) = fork(&team); } done { join(data); }
    GOMP_parallel_loop_static GOMP_parallel_loop_dynamic GOMP_parallel_loop_guided
    GOMP_parallel_loop_nonmonotonic_dynamic GOMP_parallel_loop_nonmonotonic_guided: (body data a b c d e f)
        { let team = Team { reductions: 0, body, data }; let (body, data) = fork(&team); } done { join(data); }
    GOMP_parallel_loop_runtime GOMP_parallel_loop_nonmonotonic_runtime GOMP_parallel_loop_maybe_nonmonotonic_runtime:
        (body data a b c d e)
        { let team = Team { reductions: 0, body, data }; let (body, data) = fork(&team); } done { join(data); }
    GOMP_parallel_reductions: (body data a b) {
        // SAFETY: the runtime reads the same word.
        let team = Team { reductions: unsafe { (data as *const W).read() }, body, data };
        let (body, data) = fork(&team);
    } done { join(data); }

    GOMP_barrier GOMP_barrier_cancel GOMP_loop_end GOMP_loop_end_cancel GOMP_sections_end GOMP_sections_end_cancel: ()
        { say(Section, 0); say(ArriveAtBarrier, 0); } done { leave_barrier(); }
    GOMP_single_copy_start: () { say(ArriveAtBarrier, 0); } data { if data != 0 { leave_barrier(); } }
    GOMP_single_copy_end: (data) { say(ArriveAtBarrier, 0); } done { leave_barrier(); }
    GOMP_sections_start GOMP_sections_next GOMP_sections2_start: (a b c) {} number { begin_section(number); }

    GOMP_task: (body a b c d is_deferred flags e f g) { let body = spawn(body, flags); } done
        { if is_deferred as u8 == 0 { say(Acquire, TASKS_DONE); } }
    GOMP_taskloop GOMP_taskloop_ull: (body a b c d e f g h i j) { let body = spawn(body, 0); } done
        { say(Acquire, TASKS_DONE); }
    GOMP_taskwait GOMP_taskwait_depend GOMP_taskgroup_end: (a) {} done { say(Acquire, TASKS_DONE); }

    GOMP_critical_start: () {} done { say(Acquire, CRITICAL); }
    GOMP_critical_end: () { say(Release, CRITICAL); } done {}
    GOMP_atomic_start: () {} done { say(Acquire, ATOMIC); }
    GOMP_atomic_end: () { say(Release, ATOMIC); } done {}
    GOMP_ordered_start GOMP_doacross_wait GOMP_doacross_ull_wait: (a b c d e f) {} done { say(Acquire, ORDERED); }
    GOMP_ordered_end GOMP_doacross_post GOMP_doacross_ull_post: (a) { say(Release, ORDERED); } done {}

    GOMP_critical_name_start omp_set_lock omp_set_lock_ omp_set_nest_lock omp_set_nest_lock_
    omp_test_lock omp_test_lock_ omp_test_nest_lock omp_test_nest_lock_
    pthread_mutex_lock pthread_mutex_trylock pthread_mutex_timedlock pthread_spin_lock pthread_spin_trylock
    pthread_rwlock_rdlock pthread_rwlock_wrlock pthread_rwlock_tryrdlock pthread_rwlock_trywrlock
    sem_wait sem_trywait sem_timedwait pthread_join: (lock a) {} done { say(Acquire, lock); }
    GOMP_critical_name_end omp_unset_lock omp_unset_lock_ omp_unset_nest_lock omp_unset_nest_lock_
    pthread_mutex_unlock pthread_spin_unlock pthread_rwlock_unlock sem_post: (lock) { say(Release, lock); } done {}
    pthread_cond_wait pthread_cond_timedwait pthread_cond_clockwait: (condition lock a b)
        { say(Release, lock); } done { say(Acquire, lock); }
    pthread_barrier_wait: (barrier) { say(Release, barrier); } done { say(Acquire, barrier); }
}
