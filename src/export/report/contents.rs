//! What goes into a report: whatever the data can show.

use std::sync::Arc;

use super::{Explorer, Report};
use crate::diagnose::gather;
use crate::error::Result;
use crate::progress::Progress;
use crate::query::recipe::{Length, Palette, Panel, Recipe};
use crate::query::scaling::Sweep;
use crate::query::tables::Topic;
use crate::query::{Evaluator, Needs, Picture, Series, View, ViewState, describe_run};
use crate::text::listed;
use crate::views::figure::{Figure, Paper};
use crate::views::findings::Overlay;
use crate::views::{Labels, Stage, legend};

const WIDTH: f32 = 1100.0;
const ROWS: usize = 25;
const MOST_RUNS: usize = 6;

impl Report {
    /// A figure that `recipe` describes comes first.
    pub fn new(evaluator: &mut Evaluator, state: &ViewState, recipe: &Recipe, progress: &Progress) -> Result<Self> {
        let mut state = state.clone();
        let diagnosis = gather(evaluator, &state, progress).map(Arc::new);
        // A fault in the user's own files is theirs to mend. Data that cannot be diagnosed still has its report.
        if !(state.findings.files.is_empty() && state.findings.search == Default::default()) {
            diagnosis.as_ref().map_err(Clone::clone)?;
        }
        let draw = |evaluator: &mut Evaluator, state: &ViewState, recipe: &Recipe| {
            Figure::with_findings(evaluator, state, &on_page(recipe), diagnosis.as_ref().ok(), progress)
        };
        let own = (!recipe.panels.is_empty()).then(|| draw(evaluator, &state, recipe));
        let mut figures = Vec::from_iter(own.transpose()?.map(|figure| ("Figure", figure)));
        state.data.comparison.iter_mut().for_each(|comparison| comparison.look.is_side_by_side = false);
        let picture = evaluator.picture(&state, Needs::Spread, progress)?;
        crate::views::figure::check(&picture)?;
        let is_series = picture.change.is_none()
            && picture.loaded.len() > 1
            && Sweep::new(&picture.measure, &picture.loaded, &state.scaling, progress).is_ok();
        for (title, view) in views(&picture, is_series) {
            let findings = view == View::Polymetric && diagnosis.as_ref().is_ok_and(|it| !it.findings.is_empty());
            let recipe =
                Recipe { panels: vec![Panel::of(view)], subtitle: Some(String::new()), findings, ..Recipe::default() };
            figures.push((title, draw(evaluator, &state, &recipe)?));
        }
        let topics = [Topic::Runs, Topic::Scaling].into_iter().filter(|_| is_series);
        let topics = topics.chain([Topic::Functions, Topic::Paths]);
        let tables = topics.map(|topic| topic.table(evaluator, &state, ROWS, progress)).collect::<Result<_>>()?;

        let (paper, labels) = (Paper::new(&on_page(recipe))?, Labels::new(picture.measure.tree()));
        let (theme, zoom) = (paper.theme, picture.zoom_root(&state.zoom));
        let stage = Stage { picture: &picture, labels: &labels, theme, zoom, pixel: 1.0, is_figure: true };
        let (series, choice) = (&picture.measure.series, &state.data);
        let subject = choice.comparison.as_ref().map_or_else(
            || listed(series.runs().map(|run| choice.renamed(&run.about.name)), 3),
            |comparison| comparison.describe(),
        );
        let facts = Vec::from_iter([picture.heading()].into_iter().chain(choice.filters()));
        let diagnosis = diagnosis.map(|diagnosis| Overlay::new(&diagnosis, &picture, &state.findings));
        Ok(Self {
            title: recipe.title.clone().filter(|title| !title.is_empty()).unwrap_or(subject),
            subtitle: facts.join(" · "),
            summary: summary(&picture),
            caveats: caveats(&picture),
            explorer: Explorer::new(&stage, &state, diagnosis.as_ref().ok()),
            diagnosis,
            legend: Figure::of_scene(paper, "legend", legend::layout(&stage, WIDTH, &|_| true)),
            figures,
            tables,
        })
    }
}

fn on_page(recipe: &Recipe) -> Recipe {
    let (width, theme) = (Some(Length::pixels(WIDTH + 32.0)), Some(Palette::Light));
    Recipe { width, theme, height: None, type_size: None, dpi: None, title: Some(String::new()), ..recipe.clone() }
}

/// The earlier side of a comparison, if there is one, and then what is on show.
fn sides(picture: &Picture) -> impl Iterator<Item = &Series> {
    picture.change.iter().map(|change| &change.sides[0]).chain([&picture.measure]).map(|measure| &*measure.series)
}

fn views(picture: &Picture, is_series: bool) -> Vec<(&'static str, View)> {
    let has_ranks = sides(picture).all(|series| series.has_spread() && series.has_each_rank());
    let is_traced = sides(picture).all(|series| series.runs().count() == 1 && series.runs().all(|run| run.has_trace()));
    let all = [
        (true, "The costliest branches", View::Polymetric),
        (is_traced, "Timeline", View::Timeline),
        (is_series, "Along the series", View::Scaling),
        (has_ranks, "Where the ranks differ", View::HeatMap),
        (has_ranks, "Ranks that behave alike", View::Clusters),
    ];
    all.into_iter().filter(|(applies, ..)| *applies).map(|(_, title, view)| (title, view)).collect()
}

fn summary(picture: &Picture) -> Vec<String> {
    let (tree, sizes) = (picture.tree(), &picture.sizes);
    if let Some(change) = &picture.change {
        let findings = change.findings().into_iter().map(|it| format!("{} {}", tree.label(it.node), it.words));
        return change.summary().into_iter().chain(findings).collect();
    }
    let runs: Vec<_> = sizes.series.runs().collect();
    let of_run = |run: &crate::model::Run| format!("{}: {}", sizes.choice.renamed(&run.about.name), describe_run(run));
    let mut lines: Vec<String> = runs.iter().take(MOST_RUNS).map(|run| of_run(run)).collect();
    lines.extend((runs.len() > MOST_RUNS).then(|| format!("and {} more runs", runs.len() - MOST_RUNS)));
    lines.extend(sizes.hottest(0..tree.size(), 1).into_iter().map(|node| {
        let (spent, metric) = (sizes.spent(node), &sizes.series.metric.name);
        let share = crate::text::percent(sizes.column.share(spent));
        let name = crate::text::clipped(tree.label(node), 160);
        format!("The call path with the most {metric} of its own ends in {name}: {share} {}", sizes.of_what())
    }));
    lines
}

fn caveats(picture: &Picture) -> Vec<String> {
    let mut all: Vec<String> = Vec::new();
    for series in sides(picture) {
        let of_runs = series.runs().flat_map(|run| {
            let name = picture.measure.choice.renamed(&run.about.name);
            run.warnings().into_iter().map(move |warning| format!("{name}: {warning}"))
        });
        for line in of_runs.chain(series.notes.iter().cloned()) {
            all.extend(Some(line).filter(|line| !all.contains(line)));
        }
    }
    all
}
