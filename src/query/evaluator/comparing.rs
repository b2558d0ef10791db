//! The stages that only a comparison has.

use std::sync::Arc;

use super::{Evaluator, Needs, key};
use crate::error::Result;
use crate::model::Run;
use crate::progress::Progress;
use crate::query::compare::{Alignment, Change, Comparison};
use crate::query::timing::Timing;
use crate::query::{
    Arrangement, CALL_COUNTS, Channel, ChannelValues, DataChoice, Order, Picture, PolymetricSettings, Statistic,
    ViewState, find_metric,
};

/// The same choice, but for the earlier side.
pub fn earlier(choice: &DataChoice) -> Option<DataChoice> {
    let mut choice = choice.clone();
    choice.comparison.as_mut()?.swap();
    Some(choice)
}

impl Evaluator {
    pub(super) fn alignment(
        &mut self,
        all: &[Arc<Run>],
        sides: &Comparison,
        choice: &DataChoice,
    ) -> Result<Arc<Alignment>> {
        let (runs, names) = (sides.runs(all)?, [&sides.before, &sides.after].map(|side| side.runs.clone()));
        self.alignments.get((names, Timing::of(choice)), || Ok(Alignment::new(sides, runs)))
    }

    /// `None` if nothing is compared.
    pub fn change(&mut self, choice: &DataChoice, progress: &Progress) -> Result<Option<Arc<Change>>> {
        let (runs, choice) = &self.settle(choice, progress)?;
        let Some((comparison, earlier)) = choice.comparison.as_ref().zip(earlier(choice)) else { return Ok(None) };
        let (profile, alignment) = (self.profile(choice, progress)?, self.alignment(runs, comparison, choice)?);
        self.prepare(&profile, [&earlier, choice], progress)?;
        let mut side = |choice| self.measure_on(&profile, choice, Needs::Least, progress);
        let sides = [side(&earlier)?, side(choice)?];
        let change = || Change::new(sides, comparison.look, &alignment, progress);
        self.changes.get((key(&profile, choice), comparison.look), change).map(Some)
    }

    /// For totals by function, to which a subtree that has moved must not be carried over.
    pub fn change_in_place(&mut self, choice: &DataChoice, progress: &Progress) -> Result<Option<Arc<Change>>> {
        let mut in_place = choice.clone();
        if self.change(choice, progress)?.is_some_and(|change| !change.moves.is_empty()) {
            in_place.comparison.iter_mut().for_each(|comparison| comparison.look.is_side_by_side = true);
        }
        self.change(&in_place, progress)
    }

    pub(super) fn with_both_sides(
        &mut self,
        mut picture: Picture,
        state: &ViewState,
        progress: &Progress,
    ) -> Result<Picture> {
        let Some((change, earlier)) = picture.change.clone().zip(earlier(&state.data)) else { return Ok(picture) };
        let (profile, mut settings) = (picture.measure.series.profile.clone(), state.polymetric.clone());
        if !change.moves.is_empty() {
            picture.change_in_place = self.change_in_place(&state.data, progress)?;
        }
        // The evolution blueprint: the change in cost is the height, and that in calls the width.
        let (plain, runs) = (PolymetricSettings::default(), profile.runs());
        let is_blueprint =
            !change.look.is_side_by_side && (&settings.width, &settings.height) == (&plain.width, &plain.height);
        let has = |name: &&str| runs.iter().all(|run| find_metric(runs, run, name).is_some());
        let calls = CALL_COUNTS.into_iter().find(has).filter(|_| is_blueprint);
        if is_blueprint {
            settings.width = Channel { metric: calls.map(Into::into), statistic: Statistic::SelfCost };
            settings.height = Channel::default();
        }
        let mut both = |channel: &Channel| -> Result<[ChannelValues; 2]> {
            Ok([
                self.channel(&profile, channel, &earlier, progress)?,
                self.channel(&profile, channel, &state.data, progress)?,
            ])
        };
        let (widths, heights, colours) =
            (both(&settings.width)?, both(&settings.height)?, settings.colour.as_ref().map(both).transpose()?);
        if change.look.is_side_by_side {
            let side = |side: usize| {
                let (measure, tree) = (&change.sides[side], profile.tree());
                Picture {
                    arrangement: Arc::new(picture.arrangement.with_widths(tree, &measure.column)),
                    by_value: Arc::new(Arrangement::new(tree, &measure.column, Order::Value)),
                    measure: measure.clone(),
                    sizes: measure.clone(),
                    box_width: widths[side].clone(),
                    box_height: heights[side].clone(),
                    box_colour: colours.as_ref().map(|colours| colours[side].clone()),
                    change: None,
                    ..picture.clone()
                }
            };
            let sides = rayon::join(|| side(0), || side(1));
            picture.sides = Some(Arc::new(sides.into()));
        }
        let changed = |[before, after]: [ChannelValues; 2]| ChannelValues { before: Some(before.measure), ..after };
        picture.box_width = ChannelValues { is_logarithmic: calls.is_some(), ..changed(widths) };
        (picture.box_height, picture.box_colour) = (changed(heights), colours.map(changed));
        Ok(picture)
    }
}
