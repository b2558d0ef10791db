//! Point-to-point, collective and file calls.

use crate::abi::{Object, Status};
use crate::accesses::has_had_window;
use crate::arguments::{Arguments, read};
use crate::calls::{Kind, Role};
use crate::codes::{ANY, Flow, NO_RANK, OWN_ROOT};
use crate::log::Log;
use crate::{handles, record};

/// Copies the requests, which the call overwrites, and asks for the statuses that the program does not want.
pub fn prepare(arguments: &mut Arguments, requests: &mut Vec<i64>, statuses: &mut Vec<Status>) {
    requests.clear();
    if arguments.has(Role::Request) {
        requests.push(arguments.code(Object::Request, Role::Request));
    } else if arguments.word(Role::Requests) != 0 {
        let length = if arguments.has(Role::Length) { arguments.int(Role::Length).max(0) as usize } else { 1 };
        requests.extend((0..length).map(|at| arguments.code_at(Object::Request, Role::Requests, at)));
    }
    let role = arguments.either(Role::Status, Role::Statuses);
    if arguments.has(role) && arguments.word(role) == arguments.abi.ignored_status() {
        statuses.resize(statuses.len().max(requests.len()).max(1), Status::default());
        arguments.replace(role, statuses.as_mut_ptr() as usize);
    }
}

fn bytes(arguments: &Arguments, count: i64, datatype: usize, log: &mut Log) -> i64 {
    let extents = (count > 0).then(|| handles::datatype(arguments.abi, datatype, log)).flatten();
    extents.map_or(0, |extents| extents.size.saturating_mul(count))
}

/// Where the data lie, if they are contiguous and could be part of a one-sided transfer.
fn address(arguments: &Arguments, [buffer, datatype]: [Role; 2], has_data: bool, log: &mut Log) -> i64 {
    let matters = has_had_window() && has_data;
    let extents = matters.then(|| handles::datatype(arguments.abi, arguments.handle(datatype), log)).flatten();
    let dense = extents.filter(|extents| extents.size == extents.extent && extents.size == extents.true_extent);
    dense.map_or(0, |extents| extents.true_start.wrapping_add(arguments.word(buffer) as i64))
}

pub fn message(arguments: &Arguments, log: &mut Log) {
    handles::comm(arguments.abi, arguments.handle(Role::Comm), log);
    let comm = arguments.code(Object::Comm, Role::Comm);
    if arguments.has(Role::Peer) {
        let bytes = bytes(arguments, arguments.count(Role::Count), arguments.handle(Role::Type), log);
        let address = address(arguments, [Role::Buffer, Role::Type], bytes > 0, log);
        let is_synchronous = arguments.call.kind == Kind::SynchronousMessage;
        record!(log, Send, comm, arguments.rank(Role::Peer), arguments.int(Role::Tag), bytes, address, is_synchronous);
    }
    if arguments.has(Role::Source) {
        let tag = Some(arguments.int(Role::InTag)).filter(|&tag| tag != -1).map_or(ANY, i64::from);
        if arguments.call.kind == Kind::Peek {
            record!(log, Probe, comm, arguments.rank(Role::Source), tag, arguments.has(Role::Flag));
        } else {
            let address = address(arguments, [Role::InBuffer, Role::InType], arguments.count(Role::InCount) > 0, log);
            record!(log, Receive, comm, arguments.rank(Role::Source), tag, address);
        }
    }
}

/// What was received, or which requests have completed.
pub fn outcome(arguments: &Arguments, requests: &[i64], log: &mut Log) {
    let (statuses, width) =
        (arguments.word(arguments.either(Role::Status, Role::Statuses)), arguments.abi.status_words());
    let status = |at: usize| {
        let words: Status =
            std::array::from_fn(|word| if word < width { read(statuses, at * width + word) } else { 0 });
        arguments.abi.status(&words[..width])
    };
    if arguments.call.kind == Kind::Message {
        return if arguments.has(Role::Status) {
            record!(log, Status; status(0))
        };
    }
    // `MPI_UNDEFINED` is negative, in place of a count or an index.
    let int = |role, at| usize::try_from(read::<i32>(arguments.word(role), at)).ok();
    let indices = arguments.either(Role::Index, Role::Indices);
    let count = match indices {
        Role::Index => 1,
        _ if arguments.has(indices) => int(arguments.either(Role::Done, Role::Flag), 0).unwrap_or(0),
        _ => requests.len(),
    };
    for at in 0..count {
        let index = if arguments.has(indices) { int(indices, at) } else { Some(at) };
        if let Some(&request) = index.and_then(|index| requests.get(index)).filter(|&&request| request != 0) {
            record!(log, Completed, request; status(at));
        }
    }
}

/// The bytes on one side of a collective: its count, its count for each member or its counts, and its types.
fn side(arguments: &Arguments, roles: [Role; 5], members: usize, log: &mut Log) -> i64 {
    let [count, each, counts, datatype, types] = roles;
    if arguments.has(types) {
        let part = |at| bytes(arguments, arguments.count_at(counts, at), arguments.handle_at(types, at), log);
        return (0..members).map(part).fold(0, i64::saturating_add);
    }
    let listed = (0..members * usize::from(arguments.has(counts))).map(|at| arguments.count_at(counts, at));
    let count = listed.fold(arguments.count(count) + arguments.count(each) * members as i64, i64::saturating_add);
    bytes(arguments, count, arguments.handle(datatype), log)
}

/// Arguments that MPI ignores on this rank may be garbage, and are left alone.
pub fn collective(arguments: &Arguments, flow: Flow, log: &mut Log) {
    use Role::*;
    const OUT: [Role; 5] = [Count, EachCount, Counts, Type, Types];
    const IN: [Role; 5] = [InCount, InEachCount, InCounts, InType, InTypes];
    let root = if arguments.has(Root) { arguments.rank(Root) } else { NO_RANK };
    let (mut sent, mut received, mut addresses) = (0, 0, [0; 2]);
    if let Some(comm) = handles::comm(arguments.abi, arguments.handle(Comm), log) {
        let is_root = root == OWN_ROOT || (comm.remote_size.is_none() && root == comm.rank);
        let is_leaf = root >= 0 && (!is_root || arguments.has(InBuffer));
        let (sends, receives) = match flow {
            Flow::FromRoot => (is_root, is_leaf),
            Flow::ToRoot => (is_leaf, is_root),
            _ => (true, true),
        };
        let is_in_place = |buffer| arguments.word(buffer) == arguments.abi.in_place();
        let peers = comm.remote_size.unwrap_or(comm.size);
        if arguments.has(InType) || arguments.has(InTypes) {
            sent = if sends && !is_in_place(Buffer) { side(arguments, OUT, peers, log) } else { 0 };
            received = if receives && !is_in_place(InBuffer) { side(arguments, IN, peers, log) } else { 0 };
        } else if sends || receives {
            let whole = side(arguments, OUT, comm.size, log);
            let own =
                arguments.count(Count) + arguments.count(EachCount) + arguments.count_at(Counts, comm.rank as usize);
            sent = if sends { whole } else { 0 };
            received = if receives { bytes(arguments, own, arguments.handle(Type), log) } else { 0 };
        }
        // Lists of counts come with gaps, and an exclusive scan leaves the first rank's buffer alone.
        if comm.remote_size.is_none() && !arguments.has(Counts) && !arguments.has(InCounts) {
            let written = if flow == Flow::Prefix && comm.rank == 0 { 0 } else { received };
            let sides =
                [(Buffer, Type, sent), (arguments.either(InBuffer, Buffer), arguments.either(InType, Type), written)];
            addresses = sides.map(|(buffer, datatype, bytes)| {
                address(arguments, [buffer, datatype], bytes > 0 && !is_in_place(buffer), log)
            });
        }
    }
    record!(log, Collective, arguments.code(Object::Comm, Comm), flow as i64, root, sent, received; addresses);
}

pub fn file(arguments: &Arguments, log: &mut Log) {
    let bytes = bytes(arguments, arguments.count(Role::Count), arguments.handle(Role::Type), log);
    record!(log, File, arguments.call.kind == Kind::Write, bytes);
}
