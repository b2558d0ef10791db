//! One metric as each run on show has it: under which name, in which unit, and on which ranks.

use std::sync::Arc;

use super::formula::{Derivation, Formula, Variable, metric_names, with_other_names};
use super::part::Part;
use super::{DataChoice, Over, Reduction, default_metric, find_metric};
use crate::error::{Error, Result};
use crate::model::{Combine, Metric, Profile, Resolution, Run, Unit};
use crate::text::{counted, listed};

pub struct Series {
    pub profile: Arc<Profile>,
    /// As the first run that measured it has it. All values are in its unit.
    pub metric: Metric,
    pub over: Over,
    /// Says which runs are left out, and why.
    pub notes: Vec<String>,
    pub(super) parts: Vec<Part>,
    /// For a derived metric, with a series for each variable.
    pub(super) formula: Option<(Arc<Formula>, Vec<Series>)>,
}

/// Refuses a bad formula or name, whether or not its metric is on show.
pub fn check_derivation(runs: &[Arc<Run>], derived: &[Derivation], position: usize) -> Result<()> {
    let (Derivation { name, formula }, earlier) = (&derived[position], &derived[..position]);
    if with_other_names([], runs, earlier).contains(name) {
        return Err(Error::Request(format!("there is a metric `{name}` already")));
    }
    Formula::of_metric(formula, runs, earlier).map(drop).map_err(|fault| fault.in_text(formula))
}

impl Series {
    pub fn new(profile: &Arc<Profile>, choice: &DataChoice) -> Result<Self> {
        let Some(side) = choice.comparison.as_ref().map(|comparison| &comparison.after) else {
            return Self::among(profile, choice, &|_| true);
        };
        // The runs of both sides take part, so that they come to one unit.
        let choice = DataChoice { ranks: choice.chosen_ranks().cloned(), ..choice.clone() };
        let series = Self::among(profile, &choice, &|_| true)?.only(&|part| side.has(&part.run));
        if series.parts.is_empty() {
            return Err(Error::Request(format!(
                "{} has nothing to compare; {}",
                side.describe(),
                series.notes.join("; ")
            )));
        }
        Ok(series)
    }

    /// With the runs that pass `keep`.
    pub(super) fn only(&self, keep: &dyn Fn(&Part) -> bool) -> Self {
        let of_operands = |(formula, operands): &(Arc<Formula>, Vec<Self>)| {
            (formula.clone(), operands.iter().map(|operand| operand.only(keep)).collect())
        };
        Self {
            profile: self.profile.clone(),
            metric: self.metric.clone(),
            over: self.over,
            notes: self.notes.clone(),
            parts: self.parts.iter().filter(|part| keep(part)).cloned().collect(),
            formula: self.formula.as_ref().map(of_operands),
        }
    }

    pub(super) fn of_run(profile: &Arc<Profile>, choice: &DataChoice, run: usize) -> Result<Self> {
        Self::among(profile, choice, &|index| index == run)
    }

    /// Of the runs whose indices pass `is_wanted`.
    fn among(profile: &Arc<Profile>, choice: &DataChoice, is_wanted: &dyn Fn(usize) -> bool) -> Result<Self> {
        let name = choice
            .metric
            .as_ref()
            .or(default_metric(profile.runs()))
            .ok_or_else(|| Error::Request("there is no run to show".into()))?;
        match choice.derived.iter().position(|derivation| derivation.name == *name) {
            Some(position) => Self::derived(profile, choice, position, is_wanted),
            None => Self::stored(profile, choice, name, &[name], is_wanted),
        }
    }

    fn derived(
        profile: &Arc<Profile>,
        choice: &DataChoice,
        position: usize,
        is_wanted: &dyn Fn(usize) -> bool,
    ) -> Result<Self> {
        let Derivation { name, formula: text } = &choice.derived[position];
        let formula = Arc::new(
            Formula::of_metric(text, profile.runs(), &choice.derived[..position])
                .map_err(|fault| fault.in_text(text))?,
        );
        let refuse = |cause: String| Error::Request(format!("`{text}`: {cause}"));
        let names: Vec<&String> = formula
            .variables
            .iter()
            .filter_map(|variable| if let Variable::Metric(name, _) = variable { name.as_ref() } else { None })
            .collect();
        let mut operands: Vec<Self> = Vec::new();
        for name in &names {
            let mut operand = Self::stored(profile, choice, name, &names, is_wanted)?;
            if !operand.metric.is_additive() {
                return Err(refuse(format!("{name} does not add up, so it cannot be an operand")));
            }
            // Seconds and microseconds must meet in one unit.
            if let Some((factor, unit)) = operands
                .iter()
                .find_map(|first| Some((operand.metric.unit.factor_to(&first.metric.unit)?, &first.metric.unit)))
            {
                operand.parts.iter_mut().for_each(|part| part.factor *= factor);
                operand.metric.unit = unit.clone();
            }
            operands.push(operand);
        }
        let units: Vec<Unit> = operands.iter().map(|operand| operand.metric.unit.clone()).collect();
        let combine = if formula.is_additive() { Combine::Sum } else { Combine::Mean };
        let metric = Metric {
            unit: formula.unit(&units).map_err(refuse)?,
            combine,
            description: text.clone(),
            is_computed: true,
            ..Metric::new(name, "")
        };
        let part = |index: usize| {
            Part::derived(&formula, &operands.iter().map(|operand| &operand.parts[index]).collect::<Vec<_>>(), combine)
        };
        let (parts, notes) = ((0..operands[0].parts.len()).map(part).collect(), operands[0].notes.clone());
        Ok(Self {
            profile: profile.clone(),
            metric,
            over: choice.over,
            notes,
            parts,
            formula: Some((formula, operands)),
        })
    }

    /// Of the runs that have all the `required` metrics.
    fn stored(
        profile: &Arc<Profile>,
        choice: &DataChoice,
        name: &str,
        required: &[&String],
        is_wanted: &dyn Fn(usize) -> bool,
    ) -> Result<Self> {
        let runs = profile.runs();
        let find = |run: &Run| {
            find_metric(runs, run, name).filter(|_| required.iter().all(|name| find_metric(runs, run, name).is_some()))
        };
        let wanted = || runs.iter().enumerate().filter(|(index, _)| is_wanted(*index));
        let (first_run, metric) =
            wanted().find_map(|(_, run)| Some((run, &run.metrics()[find(run)?]))).ok_or_else(|| match required {
                [_] => Error::Request(format!(
                    "there is no metric `{name}`; there are: {}",
                    listed(metric_names(runs, &choice.derived), 40)
                )),
                _ => Error::Request(format!("no run has all of {}", listed(required, 8))),
            })?;
        if !metric.accumulates && profile.is_reshaped() {
            return Err(Error::Request(format!(
                "{name} is a statistic of the file's own nodes, and does not survive a filter"
            )));
        }

        let (mut parts, mut unmeasured, mut rankless) = (Vec::new(), Vec::new(), Vec::new());
        for (index, run) in wanted() {
            let Some(found) = find(run) else {
                unmeasured.push(&run.about.name);
                continue;
            };
            let needs_ranks = match run.locations().resolution() {
                Resolution::EachLocation => false,
                Resolution::SumOver(_) => choice.ranks.is_some(),
                Resolution::SumOverUnknown => choice.ranks.is_some() || choice.reduction != Reduction::Sum,
            };
            if needs_ranks {
                return Err(Error::Request(format!("{} holds only sums over its ranks", run.about.name)));
            }
            let factor = conversion((run, &run.metrics()[found]), (first_run, metric))?;
            match Part::new(index, run, found, factor, choice) {
                Some(part) => parts.push(part),
                None => rankless.push(&run.about.name),
            }
        }
        let mut notes = Vec::new();
        if !unmeasured.is_empty() {
            notes.push(format!(
                "left out, since {} was not measured there: {}",
                listed(required, 4).replace(", ", " or "),
                listed(unmeasured, 4)
            ));
        }
        if let Some((count, ranks)) = choice.ranks.as_ref().map(|ranks| (ranks.count(), ranks.describe())) {
            let most = parts.iter().map(|part| part.ranks).max();
            let most = most.ok_or_else(|| Error::Request(format!("{ranks}: no such rank is loaded")))?;
            notes.extend(
                (!rankless.is_empty()).then(|| format!("left out, for lack of {ranks}: {}", listed(rankless, 4))),
            );
            notes.extend(((most as u64) < count).then(|| format!("of {ranks}, only {most} are loaded")));
        }
        Ok(Self { profile: profile.clone(), metric: metric.clone(), over: choice.over, notes, parts, formula: None })
    }

    /// Whether the runs differ in size, so that only values per rank can be compared.
    pub fn is_per_rank(&self) -> bool {
        self.parts.iter().any(|part| part.ranks != self.parts[0].ranks)
    }

    /// The number of ranks or threads, if all runs agree on it.
    pub fn slots(&self) -> Option<usize> {
        let first = self.parts[0].count();
        self.parts.iter().all(|part| part.count() == first).then_some(first)
    }

    /// As opposed to only sums over them.
    pub fn has_each_rank(&self) -> bool {
        self.parts.iter().all(|part| part.resolution() == Resolution::EachLocation)
    }

    /// Whether there is more than one rank or thread to compare.
    pub fn has_spread(&self) -> bool {
        self.slots() != Some(1)
    }

    pub fn runs(&self) -> impl ExactSizeIterator<Item = &Arc<Run>> {
        self.parts.iter().map(|part| &part.run)
    }

    /// What a run's sum over its ranks is multiplied by, before the mean over runs is taken.
    pub(super) fn weight(&self, part: &Part, reduction: Reduction) -> f64 {
        match reduction {
            _ if !self.metric.is_additive() => part.factor,
            Reduction::Sum if self.is_per_rank() => part.factor / part.ranks as f64,
            Reduction::Sum => part.factor,
            _ => part.factor / part.count() as f64,
        }
    }

    /// Such as `sum over 8 ranks` or `mean of 5 runs, per rank`.
    pub fn basis(&self, choice: &DataChoice) -> String {
        let over = if choice.reduction == Reduction::Sum { Over::Ranks } else { self.over };
        let count = if over == Over::Ranks { (!self.is_per_rank()).then(|| self.parts[0].ranks) } else { self.slots() };
        let ranks = choice.chosen_ranks();
        let slots = match (ranks, count) {
            (Some(ranks), _) if over == Over::Ranks => ranks.describe(),
            (Some(ranks), _) => format!("the threads of {}", ranks.describe()),
            (None, Some(count)) => counted(count, over.label()),
            (None, None) => format!("{}s", over.label()),
        };
        let within_run = match choice.reduction {
            _ if count == Some(1) => ranks.map(|_| slots),
            Reduction::Sum if !self.metric.is_additive() && self.formula.is_some() => {
                Some(format!("of the sums over {slots}"))
            }
            Reduction::Sum if !self.metric.is_additive() => {
                Some(format!("{} over {slots}", self.metric.combine.label()))
            }
            Reduction::Sum if self.is_per_rank() => Some("per rank".into()),
            Reduction::Imbalance => Some(format!("max ÷ mean over {slots}")),
            reduction => Some(format!("{} over {slots}", reduction.label().to_lowercase())),
        };
        let across_runs = (self.parts.len() > 1).then(|| format!("mean of {} runs", self.parts.len()));
        let shape = self.runs().filter_map(|run| run.about.shape.caveat()).map(|(words, _)| words.into()).max();
        [across_runs, within_run, shape].into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

fn conversion((run, metric): (&Run, &Metric), (first_run, first): (&Run, &Metric)) -> Result<f64> {
    let refuse = |here: &str, there: &str| {
        let (name, run, first_run) = (&first.name, &run.about.name, &first_run.about.name);
        Error::Request(format!("{name} is {there} in {first_run} but {here} in {run}; show one run at a time"))
    };
    if metric.combine != first.combine {
        return Err(refuse(&format!("a {}", metric.combine.label()), &format!("a {}", first.combine.label())));
    }
    metric.unit.factor_to(&first.unit).ok_or_else(|| refuse(metric.unit.describe(), first.unit.describe()))
}
