//! What the name of a function says about its waiting.

use super::{Call, Trace, Track};
use crate::model::NodeId;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Manner {
    Plain,
    /// It says whether an operation has ended, and never blocks.
    Tests,
    /// It says whether a message is there, and never blocks.
    Peeks,
    /// It gives up the processor, and is no call of MPI.
    Sleeps,
    /// A send that ends only once its receive is posted.
    Synchronous,
    /// A collective in which each member needs data from all the others.
    NeedsAll,
    /// A blocking send and receive in one.
    Exchanges,
    /// It starts or ends MPI, which no network makes quicker.
    SetsUp,
    /// It blocks until a message is there.
    Probes,
    /// A collective call on a file.
    SharesFile,
    /// A collective call among neighbours.
    Neighbours,
    OpensAccess,
    ClosesAccess,
    OpensExposure,
    ClosesExposure,
    Locks,
    Flushes,
    Unlocks,
}

impl Manner {
    pub(super) fn of(name: &str) -> Self {
        match mpi_call(name).as_deref() {
            Some(call) if call.starts_with("test") => Self::Tests,
            Some("request_get_status" | "win_test") => Self::Tests,
            Some("ssend" | "issend") => Self::Synchronous,
            Some("allreduce" | "allgather" | "alltoall") => Self::NeedsAll,
            Some("sendrecv" | "sendrecv_replace") => Self::Exchanges,
            Some("init" | "init_thread" | "finalize") => Self::SetsUp,
            Some("iprobe" | "improbe") => Self::Peeks,
            Some("probe" | "mprobe") => Self::Probes,
            Some("file_open" | "file_close" | "file_sync" | "file_set_view" | "file_set_size") => Self::SharesFile,
            Some("file_preallocate" | "file_seek_shared" | "file_set_info" | "file_set_atomicity") => Self::SharesFile,
            Some(call) if call.starts_with("file_read") || call.starts_with("file_write") => {
                if call.contains("_all") || call.contains("_ordered") { Self::SharesFile } else { Self::Plain }
            }
            Some(call) if call.contains("neighbor_all") && !call.contains("_init") => Self::Neighbours,
            Some("win_start") => Self::OpensAccess,
            Some("win_complete") => Self::ClosesAccess,
            Some("win_post") => Self::OpensExposure,
            Some("win_wait") => Self::ClosesExposure,
            Some("win_lock" | "win_lock_all") => Self::Locks,
            Some("win_unlock" | "win_unlock_all") => Self::Unlocks,
            Some(call) if call.starts_with("win_flush") => Self::Flushes,
            None if name.ends_with("sleep") || name.contains("sleep_for") || name.ends_with("sched_yield") => {
                Self::Sleeps
            }
            _ => Self::Plain,
        }
    }

    /// Of a call that has a record on a window: whether it is about an access as opposed to an exposure, and whether it
    /// opens that.
    pub fn on_epoch(self) -> Option<(bool, bool)> {
        match self {
            Self::OpensAccess => Some((true, true)),
            Self::ClosesAccess => Some((true, false)),
            Self::OpensExposure => Some((false, true)),
            Self::ClosesExposure | Self::Tests => Some((false, false)),
            _ => None,
        }
    }

    pub(super) fn polls(self) -> bool {
        matches!(self, Self::Tests | Self::Peeks)
    }
}

/// `send` for `MPI_Send`, `PMPI_Send` and `mpi_send_`.
pub(super) fn mpi_call(name: &str) -> Option<String> {
    let name = name.to_lowercase();
    Some(name.trim_start_matches('p').strip_prefix("mpi_")?.trim_end_matches(['_', '(', ')']).into())
}

impl Trace {
    #[inline]
    pub fn manner(&self, node: NodeId) -> Manner {
        if node == NodeId::ROOT { Manner::Plain } else { self.manners[self.tree.frame_id(node).index()] }
    }

    pub(super) fn has_calls(&self, manner: Manner) -> bool {
        self.manners.contains(&manner) && self.tree.nodes().skip(1).any(|node| self.manner(node) == manner)
    }

    /// In the order of time, whether or not they have a record.
    pub(super) fn calls_of(&self, track: &Track, manner: Manner) -> Vec<Call> {
        let entries = track.steps().filter(|&step| track.enters(step) && self.manner(track.node(step)) == manner);
        entries.map(|step| track.call_around(&self.tree, track.node(step), step)).collect()
    }
}
