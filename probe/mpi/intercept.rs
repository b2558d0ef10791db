//! The course of one call: its entry, what its arguments say, the call itself, its end, and what it gave back.

use std::ffi::c_int;
use std::sync::{Mutex, OnceLock};

use crate::abi::{Abi, Object, Status};
use crate::accesses::note_call;
use crate::arguments::{Arguments, read};
use crate::calls::{Call, Kind, Role};
use crate::codes::Synchronisation;
use crate::log::Log;
use crate::system::{Function, locked, now, padded};
use crate::threads::{Recorder, start_recording, unrecorded, with_recorder};
use crate::{handles, messages, one_sided, record};

/// Polls that find nothing are summed up for this many nanoseconds at most, or a waiting loop would fill the disk.
const POLLING_SPAN: i64 = 1_000_000;

static ABI: OnceLock<Abi> = OnceLock::new();
/// Windows that were freed inside another call, as libraries do when `MPI_Finalize` deletes their attributes.
static FREED_INSIDE: Mutex<Vec<i64>> = Mutex::new(Vec::new());

/// Also holds what a completion needs, so that a call does not allocate.
#[derive(Default)]
pub struct Polls {
    /// Stack, number of calls, and the time inside them.
    fruitless: Vec<(u32, i64, i64)>,
    first: i64,
    last: i64,
    requests: Vec<i64>,
    statuses: Vec<Status>,
}

impl Polls {
    fn add(&mut self, stack: u32, begin: i64, end: i64, log: &mut Log) {
        if end - self.first > POLLING_SPAN || self.fruitless.is_empty() {
            self.flush(log);
            self.first = begin;
        }
        match self.fruitless.iter_mut().find(|(known, ..)| *known == stack) {
            Some((_, count, inside)) => (*count, *inside) = (*count + 1, *inside + end - begin),
            None => self.fruitless.push((stack, 1, end - begin)),
        }
        self.last = end;
    }

    /// They are placed back to back, up to the end of the last.
    pub fn flush(&mut self, log: &mut Log) {
        let mut end = self.last - self.fruitless.iter().map(|(.., inside)| inside).sum::<i64>();
        for (stack, count, inside) in self.fruitless.drain(..) {
            end += inside;
            record!(log, Polls, log.since(end), stack, count, inside);
        }
    }
}

impl Recorder {
    fn enter(&mut self, stack: u32, time: i64) {
        self.flush();
        note_call();
        record!(self.log, Enter, self.log.since(time), stack);
    }

    fn leave(&mut self, result: c_int, time: i64) {
        record!(self.log, Leave, self.log.since(time), result);
        note_call();
    }

    fn record_call(&mut self, mut arguments: Arguments, real: &dyn Fn(&[usize]) -> c_int) -> c_int {
        let (begin, stack) = (now(), self.stacks.current(arguments.call.name, &mut self.log));
        messages::prepare(&mut arguments, &mut self.polls.requests, &mut self.polls.statuses);
        let is_poll = arguments.has(Role::Flag) && one_sided::may_succeed(&arguments);
        if !is_poll {
            self.enter(stack, begin);
            before(&arguments, &self.polls.requests, &mut self.log);
        }
        let result = real(&arguments.words);
        let end = now();
        if is_poll {
            if result == 0 && read::<i32>(arguments.word(Role::Flag), 0) == 0 {
                self.polls.add(stack, begin, end, &mut self.log);
                return result;
            }
            self.enter(stack, begin);
            before(&arguments, &self.polls.requests, &mut self.log);
        }
        self.leave(result, end);
        if result == 0 {
            after(&arguments, &self.polls.requests, &mut self.log);
        }
        result
    }
}

/// Comes before the call, which may never return.
fn before(arguments: &Arguments, requests: &[i64], log: &mut Log) {
    match arguments.call.kind {
        Kind::Message | Kind::SynchronousMessage | Kind::Peek => messages::message(arguments, log),
        Kind::Collective(flow) => messages::collective(arguments, flow, log),
        Kind::Start => record!(log, Start; requests),
        Kind::Completion if !arguments.has(Role::Flag) => {
            record!(log, Awaits, arguments.has(Role::Index) || arguments.has(Role::Indices); requests);
        }
        Kind::FreeRequest => record!(log, FreeRequest; requests),
        Kind::Read | Kind::Write => messages::file(arguments, log),
        Kind::Finalize => record!(log, Finalize),
        Kind::FreeComm | Kind::Commit | Kind::FreeType | Kind::Disclosure => handles::change(arguments, log),
        Kind::Window(flavour) => one_sided::window(arguments, flavour, log),
        Kind::Attach | Kind::FreeMemory => one_sided::memory(arguments, log),
        Kind::Transfer(movement) => one_sided::transfer(arguments, movement, log),
        Kind::Synchronise(kind) => one_sided::synchronise(arguments, kind, log),
        _ => {}
    }
}

fn after(arguments: &Arguments, requests: &[i64], log: &mut Log) {
    match arguments.call.kind {
        Kind::Message | Kind::Completion => messages::outcome(arguments, requests, log),
        Kind::Window(_) => one_sided::new_window(arguments, log),
        Kind::Finalize => record!(log, Forget; locked(&FREED_INSIDE)),
        _ if arguments.has(Role::NewComm) => handles::new_comm(arguments, log),
        _ if arguments.has(Role::NewType) => handles::new_type(arguments, log),
        _ => {}
    }
    if arguments.has(Role::NewRequest) {
        record!(log, Request, arguments.code_at(Object::Request, Role::NewRequest, 0), arguments.call.is_persistent);
    }
}

/// The rank, and so the name of the file, is known only afterwards.
fn initialise(name: &'static str, real: impl Fn() -> c_int) -> Option<c_int> {
    let begin = now();
    let result = unrecorded(real)?;
    let end = now();
    if result == 0 && ABI.get().is_none() {
        let Some(abi) = Abi::detect().map(|abi| ABI.get_or_init(|| abi)) else {
            eprintln!("callscape: nothing is recorded, since this MPI is of neither Open MPI's kind nor MPICH's");
            return Some(result);
        };
        let (rank, size) = abi.rank_and_size(abi.world);
        start_recording(rank, size);
        with_recorder(false, |recorder| {
            let stack = recorder.stacks.current(name, &mut recorder.log);
            recorder.enter(stack, begin);
            handles::comm(abi, abi.world, &mut recorder.log);
            handles::comm(abi, abi.alone, &mut recorder.log);
            recorder.leave(result, end.max(now()));
        });
    }
    Some(result)
}

/// # Safety
/// `words` must be the arguments of a call to `real`, which `call` describes.
#[inline(never)]
pub unsafe fn intercept(call: &'static Call, real: &Function, is_wide: bool, words: &[usize]) -> c_int {
    // SAFETY: the only arguments that are ever replaced are ignored statuses, by room for them.
    let real = |words: &[usize]| unsafe { real.call(words) };
    let recorded = match ABI.get() {
        None if call.kind == Kind::Init => initialise(call.name, || real(words)),
        None => None,
        Some(abi) => {
            let arguments = || Arguments { abi, call, is_wide, words: padded(words) };
            let result = with_recorder(true, |recorder| recorder.record_call(arguments(), &real));
            if result.is_none() && call.kind == Kind::Synchronise(Synchronisation::Free) {
                let (window, mut freed) =
                    (arguments().code_at(Object::Window, Role::WindowAt, 0), locked(&FREED_INSIDE));
                freed.retain(|&known| known != window);
                freed.push(window);
            }
            result
        }
    };
    recorded.unwrap_or_else(|| real(words))
}

pub fn pause(name: &'static str, real: &dyn Fn() -> c_int) -> c_int {
    let recorded = with_recorder(false, |recorder| {
        let stack = recorder.stacks.current(name, &mut recorder.log);
        recorder.enter(stack, now());
        let result = real();
        recorder.leave(0, now());
        result
    });
    recorded.unwrap_or_else(real)
}
