//! What follows a key in the window, from the changed view state to its finished picture.

use std::sync::Arc;

use callscape::model::{NodeId, Run};
use callscape::progress::Progress;
use callscape::query::ranks::{Clusters, HeatMap, RankChart};
use callscape::query::{
    Detail, Evaluator, Flow, Grouping, Needs, Picture, RankMode, RankSettings, Transform, ViewState, functions,
};

use crate::Result;
use crate::table::{head, time, time_row};
use crate::workshop::{Workshop, load};

struct Subject {
    runs: Vec<Arc<Run>>,
    progress: Progress,
}

impl Subject {
    fn first_picture(&self) -> Result<(Evaluator, Picture)> {
        let mut evaluator = Evaluator::new(self.runs.clone());
        let picture = evaluator.picture(&ViewState::default(), Needs::Least, &self.progress)?;
        Ok((evaluator, picture))
    }

    /// Each round starts from the first picture, with nothing else remembered.
    fn time<T>(&self, work: impl Fn(&Picture) -> callscape::error::Result<T>) -> Result<f64> {
        time(|| self.first_picture(), |(_, picture)| Ok(work(picture)?))
    }

    fn time_state(&self, state: ViewState) -> Result<f64> {
        time(|| self.first_picture(), |(evaluator, _)| Ok(evaluator.picture(&state, Needs::Least, &self.progress)?))
    }
}

fn slowest(times: impl IntoIterator<Item = Result<f64>>) -> Result<f64> {
    times.into_iter().try_fold(0.0, |slowest, time| Ok(time?.max(slowest)))
}

fn time_contexts(subject: &Subject) -> Result {
    let (_, picture) = subject.first_picture()?;
    let (tree, hot_path) = (picture.tree(), picture.sizes.hot_path(NodeId::ROOT));
    head(&["On a million contexts", "Time", "Target"]);
    let (upper, lower) = (hot_path[hot_path.len() / 3], hot_path[hot_path.len() * 2 / 3]);
    let (name, many) = (Transform::exactly(tree.name(upper)), || "[0-4]$".to_owned());
    let search = |search| subject.time_state(ViewState { search, ..ViewState::default() });
    time_row("Search", slowest([name.clone(), "a.*1".into()].map(search))?, Some(30));
    let path = format!("{} > * > {}", regex::escape(tree.name(hot_path[0])), regex::escape(tree.name(lower)));
    let others = [
        Transform::Focus(many()),
        Transform::FocusNode(tree.path(upper)),
        Transform::Hide(name.clone()),
        Transform::Hide(many()),
        Transform::Drop(name.clone()),
        Transform::Collapse(name),
        Transform::CollapseLibrary(".".into()),
        Transform::OnlyMine(None),
        Transform::FoldRecursion,
        Transform::FoldLoops,
        Transform::Group(Grouping::Module),
        Transform::Group(Grouping::Class),
        Transform::Prune(1e-6),
        Transform::PruneDepth(20),
        Transform::Where("self > 0.0001%".into()),
        Transform::Path(path),
    ];
    let transform = |transform| {
        let mut state = ViewState::default();
        state.data.transforms.push(transform);
        subject.time_state(state)
    };
    time_row("Invert", transform(Transform::Invert)?, Some(150));
    time_row("The slowest other transform", slowest(others.map(transform))?, Some(150));
    time_row("The table of functions", subject.time(|picture| functions(&picture.measure, usize::MAX))?, None);
    time_row("Callers and callees", subject.time(|picture| Ok(Flow::through_function(&picture.sizes, upper)))?, None);
    let flow = subject.time(|picture| Ok(Flow::between_modules(&picture.sizes, NodeId::ROOT)))?;
    time_row("The flow between modules", flow, None);
    Ok(())
}

fn time_ranks(subject: &Subject) -> Result {
    let (picture, progress) = (subject.first_picture()?.1, &subject.progress);
    head(&["On 294,912 ranks", "Time", "Target"]);
    let nodes = [picture.tree().top(), picture.sizes.hottest(0..picture.tree().size(), 1)[0]];
    let charts = RankMode::ALL.iter().flat_map(|&mode| {
        let settings = RankSettings { mode, ..RankSettings::default() };
        nodes.map(|node| subject.time(|picture| RankChart::new(&picture.measure, node, &settings)))
    });
    time_row("A node's distribution, in its slowest chart", slowest(charts)?, Some(50));
    let details = nodes.map(|node| subject.time(|picture| Detail::new(&picture.measure, node, progress)));
    time_row("The inspector", slowest(details)?, None);
    let mut brushed = ViewState::default();
    brushed.data.ranks = Some((1000..100_000).collect());
    time_row("Choosing a third of the ranks", subject.time_state(brushed)?, None);
    time_row("The heat map", subject.time(|picture| HeatMap::new(picture, NodeId::ROOT, progress))?, None);
    time_row("Clustering", subject.time(|picture| Clusters::new(&picture.sizes, progress))?, Some(2000));
    Ok(())
}

pub fn run(workshop: &Workshop) -> Result {
    let subject = |name| load(workshop.input(name)).map(|runs| Subject { runs, progress: Progress::default() });
    time_contexts(&subject("before.folded")?)?;
    time_ranks(&subject("wide.cubex")?)
}
