//! Gathers what is found. A fault that recurs at the same lines, on any ranks, is one finding.

use std::collections::BTreeSet;
use std::sync::Arc;

use hashbrown::HashMap;
use serde::Serialize;

use super::rules::{Level, Rule};
use crate::import::recording::events::{Execution, PathId, Rank};
use crate::import::recording::names::{CallPath, Place};
use crate::text::{capitalised, listed};

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub kind: Rule,
    pub level: Level,
    /// Of the first time.
    pub message: String,
    pub rule: &'static str,
    /// How often it was seen.
    pub count: u64,
    pub sites: Vec<Site>,
}

/// One side of a finding.
#[derive(Clone, Debug, Serialize)]
pub struct Site {
    /// Of the first time.
    pub rank: Rank,
    pub file: Option<String>,
    pub line: Option<u32>,
    /// Such as `MPI_Put`, `load` or `store`.
    pub call: String,
    /// The names of frames from the root, as the run's tree has them. It ends in `call` if that is MPI's.
    pub path: Vec<String>,
    /// Of all times.
    pub ranks: BTreeSet<Rank>,
}

impl Site {
    /// Such as `MPI_Put at halo.c:52, on ranks 0, 1`.
    pub fn describe(&self) -> String {
        let Self { file, line, call, ranks, .. } = self;
        let place = file.as_ref().zip(*line).map(|(file, line)| format!(" at {file}:{line}")).unwrap_or_default();
        let plural = if ranks.len() > 1 { "s" } else { "" };
        format!("{call}{place}, on rank{plural} {}", listed(ranks.iter().map(Rank::to_string), 8))
    }
}

/// A call, a load or a store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct At {
    pub rank: Rank,
    pub path: PathId,
}

pub struct Findings<'a> {
    execution: &'a Execution,
    /// Equal numbers stand for the same call at the same line.
    lines: HashMap<At, usize>,
    numbers: HashMap<(&'a str, &'a [Place]), usize>,
    /// With the line of each site.
    found: Vec<(Finding, Vec<usize>)>,
    index: HashMap<(Rule, Vec<usize>), usize>,
}

/// The innermost place in the program's own source.
fn own_place(path: &CallPath) -> Option<&Place> {
    let is_own =
        |file: &Arc<str>| !["/usr/include/", "/usr/lib/", "/include/c++/"].iter().any(|part| file.contains(part));
    path.places.iter().rfind(|place| place.line.is_some() && place.file.as_ref().is_some_and(is_own))
}

impl<'a> Findings<'a> {
    pub fn new(execution: &'a Execution) -> Self {
        let (lines, numbers, found, index) = Default::default();
        Self { execution, lines, numbers, found, index }
    }

    fn path(&self, at: At) -> &'a CallPath {
        &self.execution.processes[&at.rank].paths[at.path as usize]
    }

    pub fn call(&self, at: At) -> &'a str {
        &self.path(at).call
    }

    fn line(&mut self, at: At) -> usize {
        let (path, fresh) = (self.path(at), self.numbers.len());
        *self.lines.entry(at).or_insert_with(|| {
            let places = own_place(path).map_or(&path.places[..], std::slice::from_ref);
            *self.numbers.entry((&path.call, places)).or_insert(fresh)
        })
    }

    fn site(&self, at: At) -> Site {
        let (path, ranks) = (self.path(at), BTreeSet::new());
        let (file, line) =
            own_place(path).map_or((None, None), |place| (place.file.as_deref().map(Into::into), place.line));
        let call = Some(path.call.to_string()).filter(|call| !["load", "store", "free"].contains(&call.as_str()));
        let names = path.places.iter().map(|place| place.function.to_string()).chain(call).collect();
        Site { rank: at.rank, file, line, call: path.call.to_string(), path: names, ranks }
    }

    /// In `message`, `{0}` and `{1}` stand for the first two sites, as in `MPI_Put on rank 1`.
    pub fn add(&mut self, rule: Rule, sites: &[At], message: impl FnOnce() -> String) {
        let lines: Vec<usize> = sites.iter().map(|&at| self.line(at)).collect();
        let mut sorted = lines.clone();
        sorted.sort_unstable();
        let position = *self.index.entry((rule, sorted)).or_insert(self.found.len());
        if position == self.found.len() {
            let name = |text: String, (mark, at): (&str, &At)| {
                let call = self.call(*at);
                let article = if call.starts_with(char::is_lowercase) { "a " } else { "" };
                text.replace(mark, &format!("{article}{call} on rank {}", at.rank))
            };
            let message = capitalised(&["{0}", "{1}"].into_iter().zip(sites).fold(message(), name));
            let sites = sites.iter().map(|&at| self.site(at)).collect();
            let finding = Finding { kind: rule, level: rule.level(), message, rule: rule.text(), count: 0, sites };
            self.found.push((finding, lines.clone()));
        }
        let (finding, first_lines) = &mut self.found[position];
        finding.count += 1;
        // The two sides of a race may come in either order.
        let is_swapped = lines != *first_lines;
        for (side, at) in sites.iter().enumerate() {
            finding.sites[if is_swapped { sites.len() - 1 - side } else { side }].ranks.insert(at.rank);
        }
    }

    pub fn finish(self) -> Vec<Finding> {
        let mut findings: Vec<_> = self.found.into_iter().map(|(finding, _)| finding).collect();
        findings.sort_by_key(|finding| (finding.level, finding.kind));
        findings
    }
}
