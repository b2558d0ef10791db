//! Turns a view state into a picture, in stages that each remember their last results.

mod comparing;

use std::sync::Arc;

use rayon::prelude::*;

use super::cache::Cache;
use super::compare::{Alignment, Change, Comparison, Look, settled};
use super::formula::{Formula, Variable};
use super::scaling::Losses;
use super::timing::{TimedRuns, Timing};
use super::{
    Arrangement, Channel, ChannelValues, Colouring, Column, DataChoice, Index, Matches, Measure, Order, Picture,
    Reduction, Series, Shading, Spread, Statistic, Transform, ViewState, pattern,
};
use crate::error::{Error, Result};
use crate::model::{NodeId, Profile, RankSet, Run, Unit};
use crate::progress::Progress;
use crate::text::listed;

/// Whether to pay for statistics over ranks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Needs {
    /// Only where the view state cannot do without them.
    Least,
    Spread,
}

/// A profile's id, and the rest of what was chosen.
type Key = (u64, DataChoice);

pub struct Evaluator {
    runs: TimedRuns,
    unions: Cache<(Option<String>, Timing), Profile>,
    alignments: Cache<([Vec<String>; 2], Timing), Alignment>,
    changes: Cache<(Key, Look), Change>,
    /// With the numbers that the transform went by, if it did.
    transformed: Cache<(u64, Transform, Option<DataChoice>), Profile>,
    relabelled: Cache<(u64, std::collections::BTreeMap<String, String>), Profile>,
    series: Cache<Key, Series>,
    columns: Cache<Key, Column>,
    spreads: Cache<Key, Spread>,
    arrangements: Cache<(Key, Order, bool), Arrangement>,
    shadings: Cache<(Key, Option<Colouring>), Shading>,
    matches: Cache<(Key, Order, bool, String), Matches>,
}

impl Evaluator {
    pub fn new(runs: Vec<Arc<Run>>) -> Self {
        // A picture can use five metrics at once: its own, time for the sizes, and three channels.
        Self {
            runs: TimedRuns::new(runs),
            unions: Cache::new(8),
            alignments: Cache::new(2),
            changes: Cache::new(2),
            transformed: Cache::new(12),
            relabelled: Cache::new(4),
            series: Cache::new(10),
            columns: Cache::new(8),
            spreads: Cache::new(4),
            arrangements: Cache::new(3),
            shadings: Cache::new(2),
            matches: Cache::new(1),
        }
    }

    /// As they were loaded.
    pub fn runs(&self) -> &[Arc<Run>] {
        &self.runs.loaded
    }

    /// All of them or the one that is named, in the choice's window and with its what-ifs.
    pub fn chosen_runs(&mut self, choice: &DataChoice, progress: &Progress) -> Result<Vec<Arc<Run>>> {
        chosen(&self.runs.get(choice, progress)?, &choice.run)
    }

    /// The runs in the choice's window and with its what-ifs, and the choice as it comes out for them.
    fn settle(&mut self, choice: &DataChoice, progress: &Progress) -> Result<(Arc<[Arc<Run>]>, DataChoice)> {
        let runs = self.runs.get(choice, progress)?;
        let choice = settled(choice, &runs)?;
        Ok((runs, choice))
    }

    /// The union of the chosen runs, through all the transforms.
    pub fn profile(&mut self, choice: &DataChoice, progress: &Progress) -> Result<Arc<Profile>> {
        let (all, choice) = &self.settle(choice, progress)?;
        let runs = chosen(all, &choice.run)?;
        (0..choice.derived.len())
            .try_for_each(|position| super::series::check_derivation(self.runs(), &choice.derived, position))?;
        let mut profile = match &choice.comparison {
            Some(comparison) => self.alignment(all, comparison, choice)?.seen_as(comparison.look).0.clone(),
            None => self.unions.get((choice.run.clone(), Timing::of(choice)), || Ok(super::compare::union(&runs)))?,
        };
        for transform in Transform::in_effect(&choice.transforms) {
            progress.check()?;
            let key = (profile.id(), transform.clone(), transform.needs_values().then(|| key(&profile, choice).1));
            let is_known = self.transformed.known(&key).is_some();
            let mut passes = if is_known { Vec::new() } else { self.passes(transform, &profile, choice, progress)? };
            if let Some(earlier) = comparing::earlier(choice).filter(|_| !passes.is_empty()) {
                let earlier = self.passes(transform, &profile, &earlier, progress)?;
                passes.iter_mut().zip(earlier).for_each(|(passes, passed)| *passes |= passed);
            }
            profile = self.transformed.get(key, || transform.apply(&profile, passes))?;
        }
        if choice.renames.is_empty() {
            return Ok(profile);
        }
        self.relabelled.get((profile.id(), choice.renames.clone()), || Ok(profile.relabelled(&choice.renames)))
    }

    /// Which nodes pass a transform that goes by their values.
    fn passes(
        &mut self,
        transform: &Transform,
        profile: &Arc<Profile>,
        choice: &DataChoice,
        progress: &Progress,
    ) -> Result<Vec<bool>> {
        let (tree, text) = match transform {
            Transform::Prune(share) => {
                let column = self.sizes(profile, choice, progress)?.column;
                let least = share * column.total(NodeId::ROOT).abs();
                return Ok(column.all_totals().iter().map(|total| total.abs() >= least * (1.0 - 1e-12)).collect());
            }
            Transform::Where(text) => (profile.tree(), text),
            _ => return Ok(Vec::new()),
        };
        let mut formula =
            Formula::of_condition(text, self.runs(), &choice.derived).map_err(|fault| fault.in_text(text))?;
        let read = |variable: &Variable| match variable.clone() {
            Variable::Metric(metric, statistic) => {
                self.channel(profile, &Channel { metric, statistic }, choice, progress).map(Some)
            }
            Variable::Depth => Ok(None),
        };
        let variables: Vec<Option<ChannelValues>> = formula.variables.iter().map(read).collect::<Result<_>>()?;
        let (units, wholes): (Vec<Unit>, Vec<f64>) =
            variables.iter().map(|values| values.as_ref().map_or((Unit::new(""), 1.0), ChannelValues::scale)).unzip();
        formula.bind(&units, &wholes).map_err(|cause| Error::Request(format!("`{text}`: {cause}")))?;
        let value = |node, index: usize| {
            variables[index].as_ref().map_or_else(|| tree.depth(node).into(), |values| values.get(node))
        };
        Ok((0..tree.size())
            .into_par_iter()
            .map(|node| formula.evaluate(|index| value(NodeId::new(node), index)) == 1.0)
            .collect())
    }

    pub fn measure(&mut self, choice: &DataChoice, needs: Needs, progress: &Progress) -> Result<Measure> {
        let profile = self.profile(choice, progress)?;
        let (_, choice) = self.settle(choice, progress)?;
        self.measure_on(&profile, &choice, needs, progress)
    }

    /// On a tree that other numbers may have shaped.
    pub fn measure_on(
        &mut self,
        profile: &Arc<Profile>,
        choice: &DataChoice,
        needs: Needs,
        progress: &Progress,
    ) -> Result<Measure> {
        let (nested, unreduced) =
            (nested(choice), key(profile, &DataChoice { reduction: Reduction::Sum, ..choice.clone() }));
        let series = self.series.get(key(profile, &nested), || Series::new(profile, choice))?;
        let column = self.columns.get(key(profile, &nested), || Column::new(&series, nested.reduction, progress))?;
        let is_needed = needs == Needs::Spread || !Measure::comes_from_column(&series, choice.reduction);
        let spread = match is_needed && series.has_spread() {
            true => Some(self.spreads.get(unreduced, || Spread::new(&series, &column, progress))?),
            false => self.spreads.known(&unreduced),
        };
        Ok(Measure { choice: choice.clone(), series, column, spread })
    }

    /// What widths come from: the same numbers if they nest, or else their mean, or else time.
    fn sizes(&mut self, profile: &Arc<Profile>, choice: &DataChoice, progress: &Progress) -> Result<Measure> {
        let mut sized_by = nested(choice);
        if !self.measure_on(profile, &sized_by, Needs::Least, progress)?.nests() {
            sized_by.metric = None;
        }
        self.measure_on(profile, &sized_by, Needs::Least, progress)
    }

    /// The other stored metrics that add up and have data. Those whose units clash between the runs are left out.
    pub fn other_sums(&mut self, shown: &Measure, progress: &Progress) -> Result<Vec<Measure>> {
        let (profile, name) = (&shown.series.profile, &shown.series.metric.name);
        let menu = super::metric_menu(profile.runs());
        let metrics = menu.iter().filter(|entry| entry.has_data).map(|entry| entry.metric);
        let others = metrics.filter(|metric| metric.is_additive() && !metric.is_computed && metric.name != *name);
        let choices = others.map(|metric| DataChoice { metric: Some(metric.name.clone()), ..shown.choice.clone() });
        let measures = choices.map(|choice| self.measure_on(profile, &choice, Needs::Least, progress));
        measures.filter(|measure| !matches!(measure, Err(Error::Request(_)))).collect()
    }

    /// Works out the columns of both sides at once, for `measure_on` to find.
    fn prepare(&mut self, profile: &Arc<Profile>, choices: [&DataChoice; 2], progress: &Progress) -> Result<()> {
        let mut missing = Vec::new();
        for choice in
            choices.into_iter().filter(|choice| self.columns.known(&key(profile, choice)).is_none()).collect::<Vec<_>>()
        {
            missing.push((choice, self.series.get(key(profile, choice), || Series::new(profile, choice))?));
        }
        let columns: Vec<_> =
            missing.par_iter().map(|(choice, series)| Column::new(series, choice.reduction, progress)).collect();
        missing
            .iter()
            .zip(columns)
            .try_for_each(|((choice, _), column)| self.columns.get(key(profile, choice), || column).map(drop))
    }

    pub fn picture(&mut self, state: &ViewState, needs: Needs, progress: &Progress) -> Result<Picture> {
        let (loaded, data) = self.settle(&state.data, progress)?;
        let state = &ViewState { data, ..state.clone() };
        let change = self.change(&state.data, progress)?;
        let needs = if state.colouring == Some(Colouring::Imbalance) { Needs::Spread } else { needs };
        let measure = self.measure(&state.data, needs, progress)?;
        let profile = &measure.series.profile;
        let sizes = self.sizes(profile, &state.data, progress)?;
        let rest =
            if state.colouring == Some(Colouring::Rest) { self.chosen_and_rest(&sizes, progress)? } else { None };

        let (tree, column, sized_by) = (
            measure.tree(),
            change.as_ref().map_or(&sizes.column, |change| &change.envelope),
            key(profile, &sizes.choice),
        );
        let is_share = change.as_ref().is_some_and(|change| change.look.is_share);
        let (arrangements, shadings) = (&mut self.arrangements, &mut self.shadings);
        let mut arrange =
            |order| arrangements.get((sized_by.clone(), order, is_share), || Ok(Arrangement::new(tree, column, order)));
        let ((by_value, arrangement), shading) = rayon::join(
            || (arrange(Order::Value), arrange(state.order)),
            || match (state.colouring, &change) {
                (None | Some(Colouring::Change), Some(change)) => Ok(Arc::new(Shading::Change(change.clone()))),
                (Some(Colouring::Loss), _) => {
                    Ok(Arc::new(Shading::Loss(Losses::new(&sizes, &loaded, &state.scaling, progress))))
                }
                _ => shadings.get((key(profile, &state.data), state.colouring), || {
                    match state.colouring.and_then(Index::of_colouring) {
                        Some(index) => Shading::of_index(index, &measure, progress),
                        None => Ok(Shading::new(state.colouring, &measure, &sizes, rest)),
                    }
                }),
            },
        );
        let (by_value, arrangement, shading) = (by_value?, arrangement?, shading?);
        let search = || Ok(Matches::new(&pattern(&state.search)?, &sizes, &arrangement));
        let search_key = (sized_by, state.order, is_share, state.search.clone());
        let matches = (!state.search.is_empty()).then(|| self.matches.get(search_key, search)).transpose()?;

        let settings = &state.polymetric;
        let mut channel = |channel: &Channel| self.channel(profile, channel, &state.data, progress);
        let (box_width, box_height) = (channel(&settings.width)?, channel(&settings.height)?);
        let box_colour = settings.colour.as_ref().map(channel).transpose()?;
        let picture = Picture {
            measure,
            sizes,
            arrangement,
            by_value,
            shading,
            matches,
            box_width,
            box_height,
            box_colour,
            change,
            change_in_place: None,
            sides: None,
            loaded,
        };
        self.with_both_sides(picture, state, progress)
    }

    /// The means of the chosen ranks and of all the others, if there are both.
    fn chosen_and_rest(&mut self, sizes: &Measure, progress: &Progress) -> Result<Option<[Arc<Column>; 2]>> {
        let profile = &sizes.series.profile;
        let Some(rest) = sizes.choice.ranks.as_ref().and_then(|chosen| other_ranks(profile.runs(), chosen)) else {
            return Ok(None);
        };
        let mut mean = |ranks| {
            let choice = DataChoice { ranks, reduction: Reduction::Mean, ..sizes.choice.clone() };
            self.measure_on(profile, &choice, Needs::Least, progress).map(|measure| measure.column)
        };
        Ok(Some([mean(sizes.choice.ranks.clone())?, mean(Some(rest))?]))
    }

    fn channel(
        &mut self,
        profile: &Arc<Profile>,
        channel: &Channel,
        shown: &DataChoice,
        progress: &Progress,
    ) -> Result<ChannelValues> {
        let statistic: Statistic = channel.statistic;
        let choice = DataChoice { metric: channel.metric.clone().or_else(|| shown.metric.clone()), ..nested(shown) };
        let needs = if statistic.needs_ranks() { Needs::Spread } else { Needs::Least };
        Ok(ChannelValues {
            measure: self.measure_on(profile, &choice, needs, progress)?,
            statistic,
            before: None,
            is_logarithmic: false,
        })
    }
}

fn chosen(runs: &[Arc<Run>], name: &Option<String>) -> Result<Vec<Arc<Run>>> {
    let Some(name) = name else { return Ok(runs.into()) };
    let found = runs.iter().find(|run| run.about.name == *name).ok_or_else(|| {
        let known = listed(runs.iter().map(|run| &run.about.name), 20);
        Error::Request(format!("there is no run `{name}`; there are: {known}"))
    })?;
    Ok(vec![found.clone()])
}

/// The loaded ranks that are not chosen, if there are any.
pub fn other_ranks(runs: &[Arc<Run>], chosen: &RankSet) -> Option<RankSet> {
    let others = runs.iter().flat_map(|run| run.locations().ranks()).copied().filter(|&rank| !chosen.contains(rank));
    Some(others.collect::<RankSet>()).filter(|others| others.count() > 0)
}

fn key(profile: &Profile, choice: &DataChoice) -> Key {
    let comparison = choice.comparison.clone().map(|comparison| Comparison { look: Look::default(), ..comparison });
    (profile.id(), DataChoice { transforms: Vec::new(), comparison, ..choice.clone() })
}

/// The nearest choice whose values nest.
fn nested(choice: &DataChoice) -> DataChoice {
    let reduction = if choice.reduction == Reduction::Sum { Reduction::Sum } else { Reduction::Mean };
    DataChoice { reduction, ..choice.clone() }
}
