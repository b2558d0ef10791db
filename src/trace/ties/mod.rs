//! Dependencies that no pair of messages and no collective operation states.

mod gatherings;
mod probes;
mod windows;

use super::dependencies::{Dependency, Site};
use super::{Call, NONE, Pattern, Trace};

/// A call that needs another's entry.
#[derive(Clone, Copy)]
pub(super) struct Tie {
    pub call: Call,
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
