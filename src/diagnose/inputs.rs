//! Which run is diagnosed, and what it is held against.

use std::sync::Arc;

use super::evidence::Others;
use crate::error::{Error, Result};
use crate::model::{RankSet, Run};
use crate::progress::Progress;
use crate::query::compare::Comparison;
use crate::query::scaling::{ScalingSettings, Sweep};
use crate::query::{DataChoice, Evaluator, Needs, ViewState};
use crate::text::counted;

/// All of a view that a diagnosis depends on.
pub fn key(state: &ViewState) -> (DataChoice, ScalingSettings) {
    let DataChoice { run, ranks, comparison, window, what_if, .. } = state.data.clone();
    let comparison = comparison.map(|comparison| Comparison { look: Default::default(), ..comparison });
    let ScalingSettings { law, parameter, group, filter, .. } = state.scaling.clone();
    (
        DataChoice { run, ranks, comparison, window, what_if, ..DataChoice::default() },
        ScalingSettings { law, parameter, group, filter, ..ScalingSettings::default() },
    )
}

pub struct Inputs {
    pub run: Arc<Run>,
    pub ranks: Option<RankSet>,
    pub others: Others,
    pub baseline: Option<(Arc<Run>, Option<RankSet>)>,
    pub notes: Vec<String>,
}

/// The one of median length.
fn typical<'a>(runs: impl Iterator<Item = &'a Arc<Run>>) -> Arc<Run> {
    let mut runs: Vec<&Arc<Run>> = runs.collect();
    let length = |run: &Run| run.wall_time().unwrap_or(run.total(run.main_metric()));
    runs.sort_by(|a, b| length(a).total_cmp(&length(b)));
    runs[(runs.len() - 1) / 2].clone()
}

impl Inputs {
    pub fn new(evaluator: &mut Evaluator, state: &ViewState, progress: &Progress) -> Result<Self> {
        let (choice, scaling) = key(state);
        if choice.comparison.is_some() {
            return Self::of_pair(evaluator, &choice, progress);
        }
        let profile = evaluator.profile(&choice, progress)?;
        let (runs, ranks) = (profile.runs(), choice.ranks.clone());
        let alone = |run, notes| Self { run, ranks: ranks.clone(), others: Others::None, baseline: None, notes };
        if let [run] = runs {
            return Ok(alone(run.clone(), Vec::new()));
        }
        let measure = evaluator.measure(&choice, Needs::Least, progress)?;
        let is_asked = scaling != ScalingSettings::default();
        match (Sweep::new(&measure, runs, &scaling, progress), runs) {
            (Ok(sweep), _) => {
                let run = typical(sweep.groups[0].ends()[1].1.iter().map(|&index| &runs[index]));
                let series = format!(
                    "The runs are a series in {}; the findings are of its largest.",
                    sweep.describe(&sweep.groups[0])
                );
                let notes = std::iter::once(series)
                    .chain(sweep.notes.iter().map(|note| format!("{}.", crate::text::capitalised(note))));
                let inputs = alone(run, notes.collect());
                Ok(Self { others: Others::Series(sweep.into()), ..inputs })
            }
            (Err(Error::Request(_)), [before, after]) if !is_asked => {
                let comparison = Comparison::of_runs(vec![before.about.name.clone()], vec![after.about.name.clone()]);
                Self::of_pair(evaluator, &DataChoice { comparison: Some(comparison), ..choice }, progress)
            }
            (Err(Error::Request(_)), _) if !is_asked => {
                let note =
                    format!("Of {} that form no series, this is the one of median length.", counted(runs.len(), "run"));
                Ok(alone(typical(runs.iter()), vec![note]))
            }
            (Err(error), _) => Err(error),
        }
    }

    fn of_pair(evaluator: &mut Evaluator, choice: &DataChoice, progress: &Progress) -> Result<Self> {
        let change = evaluator.change(choice, progress)?.expect("the choice has a comparison");
        let [before, after] =
            change.sides.each_ref().map(|side| (typical(side.series.runs()), side.choice.chosen_ranks().cloned()));
        let heading = format!("The baseline is {}.", change.comparison().before.describe());
        let notes = std::iter::once(heading).chain(change.summary()).collect();
        Ok(Self { run: after.0, ranks: after.1, others: Others::Baseline(change), baseline: Some(before), notes })
    }

    pub fn strategy(&self) -> &'static str {
        match self.others {
            Others::None => "top-down",
            Others::Baseline(_) => "baseline",
            Others::Series(_) => "series",
        }
    }
}
