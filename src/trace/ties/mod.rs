//! Dependencies that no pair of messages and no collective operation states.

mod gatherings;
mod probes;
mod unfollowed;
mod windows;

pub use unfollowed::Doubt;

use super::dependencies::{Dependency, Site};
use super::{Call, Manner, NONE, Pattern, Trace, Track};

/// A call that needs another's entry.
#[derive(Clone, Copy)]
pub(super) struct Tie {
    call: Call,
    cause: Site,
    pattern: Pattern,
}

impl Tie {
    pub fn dependency(&self) -> Dependency {
        let Self { call, cause, pattern } = *self;
        Dependency { call, started: call, cause, pattern: Some(pattern), operation: NONE, bytes: 0 }
    }
}

/// By track.
pub(super) fn find(trace: &Trace) -> Vec<Vec<Tie>> {
    let mut ties = probes::find(trace);
    let mut add = |site: Site, cause, pattern| ties[site.track as usize].push(Tie { call: site.call, cause, pattern });
    gatherings::find(trace, &mut add);
    windows::epochs(trace, &mut add);
    windows::locks(trace, &mut add);
    ties
}

impl Trace {
    pub(super) fn has_calls(&self, manner: Manner) -> bool {
        self.manners.contains(&manner) && self.tree.nodes().skip(1).any(|node| self.manner(node) == manner)
    }

    /// In the order of time, whether or not they have a record.
    fn calls_of(&self, track: &Track, manner: Manner) -> Vec<Call> {
        let entries = track.steps().filter(|&step| track.enters(step) && self.manner(track.node(step)) == manner);
        entries.map(|step| track.call_around(&self.tree, track.node(step), step)).collect()
    }
}
