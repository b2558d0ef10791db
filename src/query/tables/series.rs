//! The tables of a series of runs.

use super::{Cell, Kind, Table, filters};
use crate::error::Result;
use crate::model::Unit;
use crate::progress::Progress;
use crate::query::Measure;
use crate::query::scaling::{Parameter, RANKS, RunTable, Setting, Sweep};

impl Table {
    pub fn runs(measure: &Measure, runs: &RunTable) -> Self {
        let is_telling = |it: &&Parameter| it.is_deliberate && it.varies() && it.name != RANKS;
        let parameters: Vec<&Parameter> = runs.parameters.0.iter().filter(is_telling).collect();
        let is_text = |it: &Parameter| it.settings.iter().any(|setting| matches!(setting, Setting::Text(_)));
        let fields = [("Run", Kind::Words), ("Ranks", Kind::Plain)]
            .into_iter()
            .chain(parameters.iter().map(|it| (&*it.name, if is_text(it) { Kind::Words } else { Kind::Plain })))
            .chain([("Wall time", Kind::Amount(Unit::new("s"))), ("Efficiency", Kind::Share)]);
        let mut table = Self::new("Runs", runs.scaling.as_ref().cloned().unwrap_or_default(), fields);
        for row in &runs.rows {
            let settings = parameters.iter().map(|parameter| match &parameter.settings[row.index] {
                Setting::Number(number) if !is_text(parameter) => Cell::Number(*number),
                Setting::Unset => Cell::Number(f64::NAN),
                setting => Cell::Text(setting.to_string()),
            });
            let (name, ranks) = (measure.choice.renamed(&row.run.about.name), row.run.locations().processes() as f64);
            let results = [row.wall_time, row.efficiency].map(Cell::from);
            table.push([name.into(), ranks.into()].into_iter().chain(settings).chain(results));
        }
        table.without_blanks()
    }

    /// The `count` call paths of each group whose self cost scales worst.
    pub fn scaling(measure: &Measure, sweep: &Sweep, count: usize, progress: &Progress) -> Result<Self> {
        let (metric, over) = (&sweep.series.metric, sweep.series.over.label());
        let ends: Vec<[f64; 2]> = sweep.groups.iter().map(|group| group.ends().map(|point| point.0)).collect();
        let [first, last] = match ends.first().filter(|first| ends.iter().all(|other| other == *first)) {
            Some(ends) => ends.map(|end| format!("p = {end}")),
            None => ["Smallest", "Largest"].map(Into::into),
        };
        let fields = [
            ("Call path", Kind::Code),
            ("Series", Kind::Words),
            ("Loss", Kind::Share),
            (&first, Kind::Amount(metric.unit.clone())),
            (&last, Kind::Amount(metric.unit.clone())),
            ("Model", Kind::Formula),
        ];
        let caption = format!("self {} per {over}{}: {}", metric.name, filters(measure), sweep.describe_all());
        let mut table = Self::new("What scales worst", caption, fields);
        for group in &sweep.groups {
            for path in sweep.worst_paths(group, count, progress)? {
                let numbers = [path.loss, path.values[0], path.values[path.values.len() - 1]].map(Cell::from);
                let model = Cell::Text(path.model.map(|model| model.formula(&metric.unit)).unwrap_or_default());
                let names = [Cell::of_node(sweep.tree(), path.node), group.label.as_str().into()];
                table.push(names.into_iter().chain(numbers).chain([model]));
            }
        }
        Ok(table.without_blanks())
    }
}
