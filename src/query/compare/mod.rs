//! Two runs, or two groups of runs or of ranks, against each other.

mod change;
mod gate;
mod matching;
mod moves;
mod noise;
mod story;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use change::{Change, Status};
pub use gate::Regression;
pub use moves::Move;
pub use story::Finding;

use super::{DataChoice, Over, Reduction, default_metric, find_metric};
use crate::error::{Error, Result};
use crate::model::{Profile, RankSet, Run};
use crate::text::{counted, listed};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Comparison {
    pub before: Side,
    pub after: Side,
    /// `None` is sums, unless the runs differ in size.
    pub basis: Option<Basis>,
    pub look: Look,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Side {
    /// Several are repetitions.
    pub runs: Vec<String>,
    /// `None` is those that the view has chosen.
    pub ranks: Option<RankSet>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    Summed,
    PerRank,
    PerThread,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Look {
    /// The change in each node's share of its run, in place of that in its value.
    pub is_share: bool,
    pub is_self: bool,
    pub is_side_by_side: bool,
}

impl Side {
    pub fn of_runs(runs: Vec<String>) -> Self {
        Self { runs, ranks: None }
    }

    pub fn has(&self, run: &Run) -> bool {
        self.runs.contains(&run.about.name)
    }

    pub fn describe(&self) -> String {
        let runs = match &self.runs[..] {
            [first, _, ..] => format!("{first} and {}", counted(self.runs.len() - 1, "more run")),
            runs => runs.concat(),
        };
        self.ranks.as_ref().map_or(runs.clone(), |ranks| format!("{} of {runs}", ranks.describe()))
    }
}

impl Comparison {
    pub fn of_runs(before: Vec<String>, after: Vec<String>) -> Self {
        Self { before: Side::of_runs(before), after: Side::of_runs(after), ..Self::default() }
    }

    pub fn swap(&mut self) {
        std::mem::swap(&mut self.before, &mut self.after);
    }

    pub fn describe(&self) -> String {
        format!("{} → {}", self.before.describe(), self.after.describe())
    }

    /// Those of both sides.
    pub(super) fn runs(&self, all: &[Arc<Run>]) -> Result<Vec<Arc<Run>>> {
        let names = || all.iter().map(|run| &run.about.name);
        if let Some(name) =
            self.before.runs.iter().chain(&self.after.runs).find(|name| !names().any(|known| known == *name))
        {
            return Err(Error::Request(format!(
                "there is no run `{name}` to compare; there are: {}",
                listed(names(), 20)
            )));
        } else if self.before.runs.is_empty() || self.after.runs.is_empty() {
            return Err(Error::Request("a comparison needs a run on each side".into()));
        }
        Ok(all.iter().filter(|run| self.before.has(run) || self.after.has(run)).cloned().collect())
    }

    /// A sampler's count of threads comes and goes with the program's pools, so only ranks are its size.
    fn sizes_differ(&self, runs: &[Arc<Run>], choice: &DataChoice) -> bool {
        let size = |side: &Side, run: &Run| {
            let (locations, chosen) = (run.locations(), side.ranks.as_ref().or(choice.ranks.as_ref()));
            let is_chosen = |rank: u32| chosen.is_none_or(|ranks| ranks.contains(rank));
            let ranks = chosen
                .map_or(locations.processes(), |_| locations.ranks().iter().filter(|&&rank| is_chosen(rank)).count());
            let threads = locations
                .all()
                .iter()
                .enumerate()
                .filter(|(at, location)| is_chosen(location.rank) && run.is_active(*at));
            (ranks, ["cube", "tau"].contains(&run.about.format.as_str()).then(|| threads.count()))
        };
        let sides = [&self.before, &self.after].into_iter();
        let sizes: Vec<_> =
            sides.flat_map(|side| runs.iter().filter(|run| side.has(run)).map(|run| size(side, run))).collect();
        sizes.iter().any(|size| size.0 != sizes[0].0 || size.1.zip(sizes[0].1).is_some_and(|(one, two)| one != two))
    }
}

/// With the metric, the basis and the reduction that a comparison comes to.
pub(super) fn settled(choice: &DataChoice, all: &[Arc<Run>]) -> Result<DataChoice> {
    let Some(comparison) = &choice.comparison else { return Ok(choice.clone()) };
    let runs = comparison.runs(all)?;
    let natural = || if comparison.sizes_differ(&runs, choice) { Basis::PerThread } else { Basis::Summed };
    let basis = comparison.basis.unwrap_or_else(natural);
    let is_common = |name: &&String| runs.iter().all(|run| find_metric(&runs, run, name).is_some());
    let any_common = || {
        let stored =
            runs[0].stored_metrics().filter(|(index, metric)| metric.is_additive() && runs[0].total(*index) != 0.0);
        stored.map(|(_, metric)| &metric.name).find(is_common)
    };
    let metric =
        choice.metric.as_ref().or(default_metric(&runs).filter(is_common)).or_else(any_common).ok_or_else(|| {
            let metrics = |side: &Side| {
                let run = runs.iter().find(|run| side.has(run)).expect("a side has a run");
                format!("{} has {}", run.about.name, listed(run.stored_metrics().map(|(_, metric)| &metric.name), 6))
            };
            Error::Request(format!(
                "the runs have no metric in common: {}, and {}",
                metrics(&comparison.before),
                metrics(&comparison.after)
            ))
        })?;
    Ok(DataChoice {
        run: None,
        metric: Some(metric.clone()),
        reduction: if basis == Basis::Summed { Reduction::Sum } else { Reduction::Mean },
        over: if basis == Basis::PerThread { Over::Threads } else { Over::Ranks },
        comparison: Some(Comparison { basis: Some(basis), ..comparison.clone() }),
        ..choice.clone()
    })
}

/// The union of runs that may be of different builds.
pub(super) fn union(runs: &[Arc<Run>]) -> Profile {
    Profile::merge(runs.into(), &matching::renames(None, runs))
}

/// The union of both sides, with the earlier build's frames and subtrees laid onto the later one's.
pub(super) struct Alignment {
    profile: Arc<Profile>,
    moves: Vec<Move>,
    /// With each subtree where its side had it.
    in_place: Arc<Profile>,
}

impl Alignment {
    pub fn new(comparison: &Comparison, runs: Vec<Arc<Run>>) -> Self {
        let renames = matching::renames(Some(comparison), &runs);
        let in_place = Arc::new(Profile::merge(runs.clone(), &renames));
        let (profile, moves) = moves::undo_moves(in_place.clone(), comparison);
        Self { profile, moves, in_place }
    }

    /// Under its own name, each side must be as it ran.
    pub fn seen_as(&self, look: Look) -> (&Arc<Profile>, &[Move]) {
        if look.is_side_by_side { (&self.in_place, &[]) } else { (&self.profile, &self.moves) }
    }
}
