//! The numbers behind each panel, brought to common scales and colours.

use std::sync::Arc;

use super::Paper;
use super::callouts::place_of;
use super::panel::Drawn;
use crate::diagnose::Diagnosis;
use crate::error::{Error, Result};
use crate::model::NodeId;
use crate::progress::Progress;
use crate::query::recipe::{Panel, Recipe, Side};
use crate::query::{Evaluator, Needs, Picture, ViewState, share_colours};
use crate::views::findings::Overlay;
use crate::views::{Badging, Labels, Question, Stage, Study, View};

pub const MOST_PANELS: usize = 26;

pub struct Plate {
    pub view: View,
    pub title: Option<String>,
    pub state: ViewState,
    pub picture: Picture,
    /// Of one side of a comparison: which it is, and the picture of both.
    pub side: Option<(Side, Picture)>,
    pub study: Option<Study>,
    pub zoom: NodeId,
    pub selection: Option<NodeId>,
    pub overlay: Option<Overlay>,
    labels: Arc<Labels>,
}

impl Plate {
    pub fn stage<'a>(&'a self, paper: &Paper) -> Stage<'a> {
        let (theme, pixel) = (paper.theme, paper.pixel);
        Stage { picture: &self.picture, labels: &self.labels, theme, zoom: self.zoom, pixel, is_figure: true }
    }

    /// What decides which nodes and rows show, so that both sides of a comparison have the same.
    pub fn guide<'a>(&'a self, paper: &Paper) -> Stage<'a> {
        Stage { picture: self.side.as_ref().map_or(&self.picture, |(_, both)| both), ..self.stage(paper) }
    }

    pub fn is_of_shares(&self) -> bool {
        self.state.data.comparison.as_ref().is_some_and(|comparison| comparison.look.is_share)
    }
}

pub fn prepare(
    evaluator: &mut Evaluator,
    state: &ViewState,
    recipe: &Recipe,
    diagnosis: Option<&Arc<Diagnosis>>,
    progress: &Progress,
) -> Result<Vec<Plate>> {
    let (mut plates, only) = (Vec::<Plate>::new(), [Panel::default()]);
    for panel in if recipe.panels.is_empty() { &only[..] } else { &recipe.panels } {
        let mut state = state_of(panel, state)?;
        // Left to itself, each run would choose what its colours stand for.
        let model = plates.iter().zip(&recipe.panels).find(|(plate, other)| {
            other.colour.is_none() && other.metric == panel.metric && plate.state.data.comparison.is_none()
        });
        if state.data.comparison.is_none() {
            state.colouring = state.colouring.or(model.map(|(plate, _)| plate.picture.shading.colouring()));
        }
        for mut plate in evaluate(evaluator, panel, state, progress)? {
            let is_of_another = panel.run.is_some() || matches!(plate.side, Some((Side::Before, _)));
            plate.overlay = (diagnosis.filter(|_| !is_of_another))
                .map(|diagnosis| Overlay::new(diagnosis, &plate.picture, &plate.state.findings).linking_the_worst());
            plates.push(plate);
        }
        if plates.len() > MOST_PANELS {
            return Err(Error::Request(format!("a figure has at most {MOST_PANELS} panels")));
        }
    }
    share_colours(plates.iter_mut().map(|plate| &mut plate.picture).collect());
    let mut with_studies: Vec<&mut Plate> = plates.iter_mut().filter(|plate| plate.study.is_some()).collect();
    while let Some((view, metric)) = with_studies.first().map(|it| (it.view, it.picture.measure.series.metric.clone()))
    {
        let is_alike = |plate: &&mut Plate| {
            let own = &plate.picture.measure.series.metric;
            plate.view == view && own.name == metric.name && own.unit == metric.unit
        };
        let (alike, others): (Vec<_>, Vec<_>) = with_studies.into_iter().partition(is_alike);
        Study::share_scale(alike.into_iter().filter_map(|plate| plate.study.as_mut()).collect());
        with_studies = others;
    }
    Ok(plates)
}

fn state_of(panel: &Panel, shared: &ViewState) -> Result<ViewState> {
    let mut state = shared.clone();
    let data = &mut state.data;
    if panel.run.is_some() {
        (data.run, data.comparison) = (panel.run.clone(), None);
    }
    match (&mut data.comparison, panel.side) {
        (Some(comparison), Some(_)) => comparison.look.is_side_by_side = true,
        (None, Some(_)) => return Err(Error::Request("a panel has a side only in a comparison".into())),
        _ => {}
    }
    data.metric = panel.metric.clone().or(data.metric.take());
    state.colouring = panel.colour.or(state.colouring);
    Ok(state)
}

/// A view that shows both sides of a comparison gives a plate for each.
fn evaluate(evaluator: &mut Evaluator, panel: &Panel, state: ViewState, progress: &Progress) -> Result<Vec<Plate>> {
    let picture = evaluator.picture(&state, Needs::Least, progress)?;
    super::check(&picture)?;
    let find = |text: &Option<String>| text.as_ref().map(|text| picture.measure.find(text)).transpose();
    let zoom = picture.zoom_root(&find(&panel.zoom)?.unwrap_or(state.zoom.clone()));
    let selection = find(&panel.select)?.or(state.selection.clone()).and_then(|path| picture.tree().find(&path));
    let question = Question::of(panel.view, zoom, selection, &state);
    let study = question.map(|question| question.answer(&picture, progress)).transpose()?;
    let labels = Arc::new(Labels::new(picture.measure.tree()));
    let plate = |picture: Picture, side, study| {
        let (title, state, labels) = (panel.title.clone(), state.clone(), labels.clone());
        Plate { view: panel.view, title, state, picture, side, study, zoom, selection, overlay: None, labels }
    };
    let studies = match study {
        Some(Study::Pair(studies)) => studies.map(Some),
        None if picture.sides.is_some() => [None, None],
        study => return Ok(vec![plate(picture, None, study)]),
    };
    let of_side = |(&side, study): (&Side, Option<Study>)| {
        let own = match (&picture.sides, &picture.change) {
            (Some(sides), _) => sides[side as usize].clone(),
            (None, change) => {
                let measure = change.as_ref().map_or(&picture.measure, |change| &change.sides[side as usize]);
                Picture { measure: measure.clone(), sizes: measure.clone(), change: None, ..picture.clone() }
            }
        };
        plate(own, Some((side, picture.clone())), study)
    };
    Ok(Side::ALL
        .iter()
        .zip(studies)
        .filter(|(side, _)| panel.side.is_none_or(|it| it == **side))
        .map(of_side)
        .collect())
}

/// A recipe may be used on data that lacks what it names, and not every view can show a mark.
pub fn warnings(plates: &[Plate], panels: &[Drawn], state: &ViewState, paper: &Paper) -> Vec<String> {
    let noted = state.notes.iter().map(|note| ("note on", &note.node, true));
    let highlighted = state.highlights.iter().map(|path| ("highlight of", path, true));
    let selected = state.selection.iter().map(|path| ("selection of", path, false));
    let trees = || plates.iter().zip(panels).filter(|(_, panel)| panel.scene.badging != Badging::Nowhere);
    let lost = noted.chain(highlighted).chain([("zoom to", &state.zoom, false)]).chain(selected);
    let lost = lost.filter_map(|(what, path, is_mark)| {
        let reason = match () {
            _ if plates.iter().all(|plate| plate.picture.tree().find(path).is_none()) => {
                "its call path is not in the data"
            }
            _ if !is_mark || trees().any(|(plate, _)| place_of(&plate.stage(paper), path).is_some()) => return None,
            _ if trees().next().is_none() => "only a view of the tree can show it",
            _ => "it lies outside the zoom or has no cost",
        };
        Some(format!("the {what} {} is left out, since {reason}", path.last_name()?))
    });
    lost.collect()
}
