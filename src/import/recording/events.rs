//! What a rank did, with MPI's handles resolved. Ranks are those of the world unless a field says otherwise.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::codes::{Flavour, Flow, Lock, Movement, Reduction, Synchronisation, Touch};
use super::datatypes::Datatype;
use super::names::CallPath;

pub type Rank = u32;
pub type CommId = u32;
/// A communicator, and how many windows had been made on it before.
pub type WindowId = (CommId, u32);
/// A position among the rank's call paths.
pub type PathId = u32;
/// Numbers a rank's operations in the order in which they began.
pub type OperationId = u64;

pub const WORLD: CommId = 0;

/// All that the checks look at.
#[derive(Default)]
pub struct Execution {
    pub processes: BTreeMap<Rank, Process>,
    pub comms: Vec<Arc<Comm>>,
    /// It ended badly, and not because it was told to stop.
    pub has_crashed: bool,
    /// Another tool's trace holds only one-sided calls, without their arguments.
    pub is_recording: bool,
    pub warnings: Vec<String>,
}

#[derive(Default)]
pub struct Process {
    /// Of all its threads, merged by time.
    pub events: Vec<Event>,
    pub paths: Vec<CallPath>,
    /// Whether the events go on for as long as the process did.
    pub is_whole: bool,
}

/// A member of another job is `None`.
#[derive(Debug, Default)]
pub struct Comm {
    /// The second is empty, except in an intercommunicator.
    pub sides: [Vec<Option<Rank>>; 2],
}

impl Comm {
    pub fn member(&self, position: i64) -> Option<Rank> {
        *self.sides[0].get(usize::try_from(position).ok()?)?
    }

    pub fn members(&self) -> impl Iterator<Item = Rank> {
        self.sides.iter().flatten().flatten().copied()
    }
}

#[derive(Clone, Debug)]
pub struct Event {
    pub thread: u32,
    /// In nanoseconds.
    pub time: i64,
    pub what: What,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Returned,
    /// With an error code, and so without effect.
    Failed,
    NeverReturned,
}

/// All from `Send` to `Synchronise` lie between an `Enter` and its `Leave`.
#[derive(Clone, Debug)]
pub enum What {
    Enter {
        path: PathId,
        outcome: Outcome,
    },
    Leave,
    /// Calls that found nothing. They end here, and took `inside` nanoseconds together.
    Polls {
        path: PathId,
        count: u64,
        inside: i64,
    },
    /// `cost` is the processor time since the sample before.
    Sample {
        path: PathId,
        cost: i64,
    },
    Exit,

    Send {
        id: OperationId,
        message: Message,
        is_synchronous: bool,
        is_blocking: bool,
    },
    Receive {
        id: OperationId,
        wanted: Wanted,
        is_blocking: bool,
    },
    /// Ends a receive.
    Received {
        id: OperationId,
        message: Message,
    },
    /// Waits for a message, and leaves it where it is.
    Probe(Wanted),
    Collective {
        id: OperationId,
        collective: Collective,
        is_blocking: bool,
    },
    /// Ends any other operation.
    Done(OperationId),
    Cancelled(OperationId),
    /// Nobody will ask for its end.
    Abandoned(OperationId),
    Awaits {
        any: bool,
        ids: Vec<OperationId>,
    },
    File {
        is_write: bool,
        bytes: u64,
    },
    Finalize(OperationId),
    Window(OperationId, Box<Window>),
    Attach {
        window: Handle,
        bytes: Range<i64>,
        is_mapped: bool,
    },
    Detach {
        window: Handle,
        base: i64,
    },
    FreeMemory(i64),
    /// It was freed inside another call.
    Forget(WindowId),
    Transfer(OperationId, Box<Transfer>),
    Synchronise(OperationId, Box<Synchronise>),

    /// Loads and stores are recorded.
    Hooked {
        orders_threads: bool,
    },
    Accesses {
        path: PathId,
        touch: Touch,
        ranges: Vec<Range<i64>>,
    },
    Release(i64),
    Acquire(i64),
    /// The OpenMP section that the thread goes on to, if any.
    Section(Option<u32>),
}

#[derive(Clone, Copy, Debug)]
pub struct Message {
    pub comm: CommId,
    pub peer: Rank,
    pub tag: i32,
    pub bytes: u64,
    /// 0 unless the bytes are contiguous, and there has been a window.
    pub address: i64,
}

/// `None` stands for any.
#[derive(Clone, Copy, Debug)]
pub struct Wanted {
    pub comm: CommId,
    pub source: Option<Rank>,
    pub tag: Option<i32>,
}

#[derive(Clone, Copy, Debug)]
pub struct Collective {
    pub comm: CommId,
    pub flow: Flow,
    pub root: Option<Rank>,
    pub sent: u64,
    pub received: u64,
    /// Of what is sent and what is received, as in a message.
    pub addresses: [i64; 2],
}

/// A window as the program passed it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Handle {
    Live(WindowId),
    Freed(WindowId),
    Null,
    Unknown,
}

#[derive(Clone, Debug)]
pub struct Window {
    /// `None` if the communicator is not valid.
    pub id: Option<WindowId>,
    pub flavour: Flavour,
    pub base: i64,
    pub size: i64,
    pub unit: i64,
    pub has_valid_info: bool,
    pub is_mapped: bool,
}

#[derive(Clone, Debug)]
pub struct Buffer {
    /// At the target, the displacement.
    pub address: i64,
    pub count: i64,
    /// `None` if the handle is not valid.
    pub datatype: Option<Arc<Datatype>>,
    pub is_committed: bool,
}

impl Buffer {
    /// In bytes, without the holes.
    pub fn size(&self) -> i64 {
        self.datatype.as_ref().map_or(0, |datatype| datatype.size.saturating_mul(self.count))
    }
}

#[derive(Clone, Debug)]
pub struct Transfer {
    pub window: Handle,
    pub movement: Movement,
    pub reduction: Option<Reduction>,
    /// In the window's group, as passed. `None` for `MPI_PROC_NULL`.
    pub target: Option<i64>,
    pub has_request: bool,
    /// `None` in a trace that does not hold addresses.
    pub buffers: Option<Buffers>,
}

#[derive(Clone, Debug)]
pub struct Buffers {
    pub target: Buffer,
    /// Data that go to the target.
    pub origin: Option<Buffer>,
    /// Data that come from it.
    pub result: Option<Buffer>,
    pub compare: Option<Buffer>,
}

#[derive(Clone, Debug)]
pub struct Synchronise {
    pub window: Handle,
    pub kind: Synchronisation,
    /// As in `Transfer`.
    pub target: Option<i64>,
    pub lock: Option<Lock>,
    pub assertion: i64,
    /// `None` if the handle is not valid, or the call has none.
    pub group: Option<Vec<Rank>>,
}
