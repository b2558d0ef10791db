//! Windows, transfers and their synchronisation.

use std::collections::BTreeSet;
use std::sync::Mutex;

use crate::abi::Object;
use crate::accesses::{note_window, watch, watch_nothing};
use crate::arguments::{Arguments, read};
use crate::calls::Role;
use crate::codes::{Flavour, Movement, NO_RANK, Reduction, Synchronisation};
use crate::log::Log;
use crate::system::{is_mapped, locked};
use crate::{handles, record};

static WINDOWS: Mutex<BTreeSet<usize>> = Mutex::new(BTreeSet::new());

/// A poll on what is no window may end the program, so it is recorded beforehand.
pub fn may_succeed(arguments: &Arguments) -> bool {
    !arguments.has(Role::Window) || locked(&WINDOWS).contains(&arguments.handle(Role::Window))
}

fn is_memory(arguments: &Arguments) -> bool {
    let size = arguments.word(Role::Size);
    !arguments.has(Role::Base) || size as isize <= 0 || is_mapped(arguments.word(Role::Base), size)
}

pub fn window(arguments: &Arguments, flavour: Flavour, log: &mut Log) {
    note_window(log);
    let abi = arguments.abi;
    handles::comm(abi, arguments.handle(Role::Comm), log);
    let has_info =
        arguments.code(Object::Info, Role::Info) == 0 || abi.is_plausible(Object::Info, arguments.handle(Role::Info));
    let unit = if arguments.has(Role::Unit) { arguments.count(Role::Unit) } else { 1 };
    let (comm, base, size) =
        (arguments.code(Object::Comm, Role::Comm), arguments.word(Role::Base), arguments.word(Role::Size));
    record!(log, Window, comm, flavour as i64, base, size, unit, has_info, is_memory(arguments));
}

pub fn new_window(arguments: &Arguments, log: &mut Log) {
    let base = arguments.word(Role::Base) + read::<usize>(arguments.word(Role::NewBase), 0);
    locked(&WINDOWS).insert(arguments.handle_at(Role::NewWindow, 0));
    watch(base..base.saturating_add(arguments.word(Role::Size)));
    record!(log, NewWindow, arguments.code_at(Object::Window, Role::NewWindow, 0), base);
}

pub fn memory(arguments: &Arguments, log: &mut Log) {
    let (window, base) = (arguments.code(Object::Window, Role::Window), arguments.word(Role::Base));
    if arguments.has(Role::Size) {
        watch(base..base.saturating_add(arguments.word(Role::Size)));
        record!(log, Attach, window, base, arguments.word(Role::Size), is_memory(arguments));
    } else if arguments.has(Role::Window) {
        record!(log, Detach, window, base);
    } else {
        record!(log, FreeMemory, base);
    }
}

/// Address, count and datatype. A buffer that the call lacks or ignores is all zeros.
fn buffer(arguments: &Arguments, [address, count, datatype]: [Role; 3], is_local: bool, log: &mut Log) -> [i64; 3] {
    if !arguments.has(address) {
        return [0; 3];
    }
    let (address, datatype) = (arguments.word(address) as i64, arguments.either(datatype, Role::Type));
    let count = if arguments.has(count) { arguments.count(count) } else { 1 };
    let extents = handles::datatype(arguments.abi, arguments.handle(datatype), log);
    if let Some(extents) = extents.filter(|_| is_local && count > 0) {
        let (first, reach) = (address.wrapping_add(extents.true_start), extents.extent.saturating_mul(count - 1));
        let end = first.saturating_add(reach.max(0)).saturating_add(extents.true_extent);
        watch(first.saturating_add(reach.min(0)) as usize..end as usize);
    }
    [address, count, arguments.code(Object::Type, datatype)]
}

pub fn transfer(arguments: &Arguments, movement: Movement, log: &mut Log) {
    use Role::*;
    let reduction = if arguments.has(Operation) { arguments.abi.reduction(arguments.handle(Operation)) } else { 0 };
    let reads_origin = reduction != Reduction::NoOp as i64 || movement == Movement::Accumulate;
    let buffers = [
        buffer(arguments, [Displacement, TargetCount, TargetType], false, log),
        if reads_origin { buffer(arguments, [Buffer, Count, Type], true, log) } else { [0; 3] },
        buffer(arguments, [InBuffer, InCount, InType], true, log),
        buffer(arguments, [Compare, Count, Type], true, log),
    ];
    let (window, peer) = (arguments.code(Object::Window, Window), arguments.rank(Peer));
    record!(log, Transfer, window, movement as i64, reduction, peer, arguments.has(NewRequest); buffers.as_flattened());
}

pub fn synchronise(arguments: &Arguments, kind: Synchronisation, log: &mut Log) {
    let (abi, mut window) = (arguments.abi, arguments.handle(Role::Window));
    if kind == Synchronisation::Free {
        window = arguments.handle_at(Role::WindowAt, 0);
        let mut windows = locked(&WINDOWS);
        windows.remove(&window);
        if windows.is_empty() {
            watch_nothing();
        }
    }
    let peer = if arguments.has(Role::Peer) { arguments.rank(Role::Peer) } else { NO_RANK };
    let lock = abi.lock(arguments.int(Role::LockType)).map_or(0, |lock| lock as i64);
    let group = Some(arguments.handle(Role::Group)).filter(|&group| abi.is_plausible(Object::Group, group));
    let members = group.map_or(Vec::new(), |group| handles::runs(&abi.members(group)));
    let assertion = abi.assertion(arguments.int(Role::Assertion));
    let window = abi.code(Object::Window, window);
    record!(log, Synchronise, window, kind as i64, peer, lock, assertion, group.is_some(); members);
}
