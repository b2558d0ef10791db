//! Loads, stores and the order among threads, as the hooks of `callscape cc` report them.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed, Ordering::SeqCst};

use crate::codes::Touch;
use crate::log::Log;
use crate::record;
use crate::signals::{Listener, Signal};
use crate::system::{Map, first_symbol, locked, next_symbol, now};
use crate::threads::{HAS_THREADS, Recorder, with_recorder};

/// Beyond this, the nearest two are watched as one. Watching too much only makes the recording longer.
const MAX_WATCHED: usize = 64;
const MAX_HELD: usize = 1 << 16;

static IS_HOOKED: AtomicBool = AtomicBool::new(false);
static HAS_HAD_WINDOW: AtomicBool = AtomicBool::new(false);
static IS_UNFOLLOWED: AtomicBool = AtomicBool::new(false);
/// Sorted and apart. Buffers stay after their transfer, since another thread's access may race with it all the same.
static WATCHED: Mutex<Vec<Range<usize>>> = Mutex::new(Vec::new());
static WATCHED_VERSION: AtomicUsize = AtomicUsize::new(0);
/// Counts the calls of all threads. Accesses are merged only while it stands still.
static MOMENT: AtomicUsize = AtomicUsize::new(0);
static RELEASES: AtomicUsize = AtomicUsize::new(0);

#[derive(Default)]
pub struct Accesses {
    watched: Vec<Range<usize>>,
    version: usize,
    /// By stack and `Touch`, since `time`. The first of each is in the log already, in case the thread never returns.
    held: Map<(usize, usize), Held>,
    count: usize,
    time: i64,
    moment: usize,
    /// With the number of releases until then. A thread that spins acquires the same again and again.
    last_acquired: (usize, usize),
    /// The OpenMP teams that this thread is in, each with the number of barriers that it has passed.
    teams: Vec<(usize, usize)>,
}

#[derive(Default)]
struct Held {
    written: Range<usize>,
    ranges: Vec<Range<usize>>,
}

fn merge(ranges: &mut Vec<Range<usize>>) {
    ranges.sort_unstable_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        kept.end = if touches { kept.end.max(next.end) } else { kept.end };
        touches
    });
}

pub fn has_had_window() -> bool {
    HAS_HAD_WINDOW.load(Relaxed)
}

pub fn note_window(log: &mut Log) {
    HAS_HAD_WINDOW.store(true, SeqCst);
    if IS_HOOKED.load(Relaxed) {
        // The hooks see locks only from inside the program itself, and know only GCC's OpenMP calls.
        let sees_locks = first_symbol(c"pthread_mutex_lock") != next_symbol(c"pthread_mutex_lock");
        record!(log, Hooked, sees_locks && next_symbol(c"__kmpc_fork_call").is_none() && !IS_UNFOLLOWED.load(Relaxed));
    }
}

pub fn watch(range: Range<usize>) {
    if !IS_HOOKED.load(Relaxed) || range.is_empty() {
        return;
    }
    let mut watched = locked(&WATCHED);
    if !watched.iter().any(|known| known.start <= range.start && range.end <= known.end) {
        watched.push(range);
        merge(&mut watched);
        let nearest = (1..watched.len()).min_by_key(|&next| watched[next].start - watched[next - 1].end);
        if let Some(next) = nearest.filter(|_| watched.len() > MAX_WATCHED) {
            watched[next - 1].end = watched.remove(next).end;
        }
        WATCHED_VERSION.fetch_add(1, SeqCst);
    }
}

pub fn watch_nothing() {
    locked(&WATCHED).clear();
    WATCHED_VERSION.fetch_add(1, SeqCst);
}

pub fn note_call() {
    if IS_HOOKED.load(Relaxed) {
        MOMENT.fetch_add(1, SeqCst);
    }
}

impl Accesses {
    pub fn flush(&mut self, log: &mut Log) {
        if self.held.is_empty() {
            return;
        }
        for ((stack, touch), Held { written, mut ranges }) in self.held.drain() {
            merge(&mut ranges);
            if ranges != [written] {
                write(log, self.time, stack, touch, &ranges);
            }
        }
        self.count = 0;
    }

    fn is_watched(&mut self, range: &Range<usize>) -> bool {
        let version = WATCHED_VERSION.load(Relaxed);
        if std::mem::replace(&mut self.version, version) != version {
            self.watched.clone_from(&locked(&WATCHED));
        }
        let first = self.watched.partition_point(|watched| watched.end <= range.start);
        self.watched.get(first).is_some_and(|watched| watched.start < range.end)
    }

    fn hold(&mut self, stack: usize, touch: Touch, range: Range<usize>, log: &mut Log) {
        let moment = MOMENT.load(Relaxed);
        if self.held.is_empty() || self.moment != moment {
            self.flush(log);
            (self.moment, self.time) = (moment, now());
        }
        let Held { written, ranges } = self.held.entry((stack, touch as usize)).or_default();
        match ranges.last_mut() {
            Some(last) if range.start <= last.end && last.start <= range.end => {
                return *last = last.start.min(range.start)..last.end.max(range.end);
            }
            Some(_) => {}
            None => {
                written.clone_from(&range);
                write(log, self.time, stack, touch as usize, std::slice::from_ref(&range));
            }
        }
        ranges.push(range);
        self.count += 1;
        if self.count > MAX_HELD {
            self.held.values_mut().for_each(|held| merge(&mut held.ranges));
            self.count = self.held.values().map(|held| held.ranges.len()).sum();
            if self.count > MAX_HELD / 2 {
                self.flush(log);
            }
        }
    }

    /// A thread may reach the next barrier before another has left this one, so two keys take turns.
    fn barrier(&self) -> usize {
        self.teams.last().map_or(0, |(team, passed)| !(team * 2 + passed % 2))
    }
}

fn write(log: &mut Log, time: i64, stack: usize, touch: usize, ranges: &[Range<usize>]) {
    let mut end = 0;
    let steps = ranges.iter().flat_map(|range| [range.start - std::mem::replace(&mut end, range.end), range.len()]);
    record!(log, Accesses, log.since(time), stack, touch; steps.map(|step| step as i64).collect::<Vec<_>>());
}

fn follows_threads() -> bool {
    IS_HOOKED.load(Relaxed) && HAS_THREADS.load(Relaxed) && has_had_window()
}

impl Recorder {
    fn touch(&mut self, touch: Touch, name: &'static str, range: Range<usize>) {
        if !range.is_empty() && self.accesses.is_watched(&range) {
            let stack = self.stacks.current(name, &mut self.log);
            self.accesses.hold(stack as usize, touch, range, &mut self.log);
        }
    }

    pub fn release(&mut self, key: usize) {
        if follows_threads() {
            self.flush();
            record!(self.log, Release, self.log.since(now()), key);
            RELEASES.fetch_add(1, SeqCst);
        }
    }

    pub fn acquire(&mut self, key: usize) {
        let latest = (key, RELEASES.load(SeqCst));
        if follows_threads() && std::mem::replace(&mut self.accesses.last_acquired, latest) != latest {
            self.flush();
            record!(self.log, Acquire, self.log.since(now()), key);
        }
    }

    fn hear(&mut self, signal: Signal, key: usize, length: usize) {
        let range = key..key.saturating_add(length);
        match signal {
            Signal::Hooked => {}
            Signal::Unfollowed => record!(self.log, Hooked, false),
            Signal::Load => self.touch(Touch::Load, "load", range),
            Signal::Store => self.touch(Touch::Store, "store", range),
            Signal::Free => self.touch(Touch::Free, "free", range),
            Signal::Release => self.release(key),
            Signal::Acquire => self.acquire(key),
            Signal::EnterTeam => self.accesses.teams.push((key, 0)),
            Signal::LeaveTeam => drop(self.accesses.teams.pop()),
            Signal::ArriveAtBarrier => self.release(self.accesses.barrier()),
            Signal::LeaveBarrier => {
                self.acquire(self.accesses.barrier());
                self.accesses.teams.last_mut().into_iter().for_each(|(_, passed)| *passed += 1);
            }
            Signal::Section if follows_threads() => {
                self.flush();
                self.accesses.last_acquired = (0, 0);
                record!(self.log, Section, self.log.since(now()), key);
            }
            Signal::Section => {}
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn callscape_signal(signal: Signal, key: usize, length: usize) {
    match signal {
        Signal::Hooked => IS_HOOKED.store(true, Relaxed),
        Signal::Unfollowed if IS_UNFOLLOWED.swap(true, Relaxed) => {}
        _ => drop(with_recorder(false, |recorder| recorder.hear(signal, key, length))),
    }
}
const _: Listener = callscape_signal;
