//! The views that need a computation of their own before they can be laid out.

use emath::Vec2;

use super::{Scene, Stage, View, flow, pair, ranks, scaling};
use crate::error::Result;
use crate::model::NodeId;
use crate::progress::Progress;
use crate::query::ranks::{Clusters, HeatMap, RankChart};
use crate::query::scaling::{ScalingChart, ScalingSettings};
use crate::query::{Flow, Measure, Picture, RankSettings, ViewState};

pub enum Study {
    Flow(Flow),
    Chart(RankChart),
    HeatMap(HeatMap),
    Clusters(Clusters),
    /// Before and after.
    Pair(Box<[Study; 2]>),
    Scaling(ScalingChart),
}

/// All that a study depends on, apart from the picture.
#[derive(Clone, PartialEq)]
pub enum Question {
    Modules(NodeId),
    /// `None` is of the node with most self cost.
    Callers(Option<NodeId>),
    Ranks(NodeId, RankSettings),
    HeatMap(NodeId),
    Clusters,
    Scaling(NodeId, ScalingSettings),
}

impl Question {
    /// `None` for a view that needs no study.
    pub fn of(view: View, zoom: NodeId, selection: Option<NodeId>, state: &ViewState) -> Option<Self> {
        Some(match view {
            View::Flow => Self::Modules(zoom),
            View::Callers => Self::Callers(selection.filter(|&node| node != NodeId::ROOT)),
            View::Ranks => Self::Ranks(selection.unwrap_or(zoom), state.rank_chart.clone()),
            View::HeatMap => Self::HeatMap(zoom),
            View::Clusters => Self::Clusters,
            View::Scaling => Self::Scaling(selection.unwrap_or(zoom), state.scaling.clone()),
            _ => return None,
        })
    }

    pub fn answer(&self, picture: &Picture, progress: &Progress) -> Result<Study> {
        if let Some(change) = picture.change.as_ref().filter(|_| !matches!(self, Self::Scaling(..))) {
            // With nothing selected, both sides must still be about the same function.
            let most_changed = || change.hot_path(NodeId::ROOT).pop();
            let question = if *self == Self::Callers(None) { Self::Callers(most_changed()) } else { self.clone() };
            let side = |side: &Measure| {
                question.answer(
                    &Picture { measure: side.clone(), sizes: side.clone(), change: None, ..picture.clone() },
                    progress,
                )
            };
            return Ok(Study::pair([side(&change.sides[0])?, side(&change.sides[1])?]));
        }
        let sizes = &picture.sizes;
        Ok(match self {
            Self::Modules(root) => Study::Flow(Flow::between_modules(sizes, *root)),
            Self::Callers(node) => {
                let hottest = || sizes.hottest(0..sizes.tree().size(), 1).pop();
                Study::Flow(Flow::through_function(sizes, node.or_else(hottest).unwrap_or(NodeId::new(1))))
            }
            Self::Ranks(node, settings) => Study::Chart(RankChart::new(&picture.measure, *node, settings)?),
            Self::HeatMap(root) => Study::HeatMap(HeatMap::new(picture, *root, progress)?),
            Self::Clusters => Study::Clusters(Clusters::new(sizes, progress)?),
            Self::Scaling(node, settings) => Study::Scaling(ScalingChart::new(picture, *node, settings, progress)?),
        })
    }
}

impl Study {
    fn pair(mut sides: [Self; 2]) -> Self {
        Self::share_scale(sides.each_mut().into());
        Self::Pair(sides.into())
    }

    /// Puts those of one kind on one scale. They must be in one unit.
    pub fn share_scale(studies: Vec<&mut Self>) {
        let (mut flows, mut charts, mut clusters) = (Vec::new(), Vec::new(), Vec::new());
        for study in studies {
            match study {
                Self::Flow(flow) => flows.push(flow),
                Self::Chart(chart) => charts.push(chart),
                Self::Clusters(one) => clusters.push(one),
                _ => {}
            }
        }
        if flows.len() > 1 {
            let tallest = flows.iter().map(|flow| flow.tallest()).fold(0.0, f64::max);
            flows.iter_mut().for_each(|flow| flow.least_reach = tallest);
            Flow::share_hues(flows);
        }
        // Each hands its reach on to the next, twice round.
        for step in 1..2 * charts.len() {
            let count = charts.len();
            charts[step % count].beside = charts[(step - 1) % count].reach();
        }
        let longest = clusters.iter().map(|one| one.longest).fold(0.0, f64::max);
        clusters.iter_mut().for_each(|one| one.longest = longest);
    }

    pub fn layout(&self, stage: &Stage<'_>, size: Vec2) -> Scene {
        match self {
            Self::Pair(sides) => {
                let room = pair::half(size, View::Flow);
                let half =
                    |side: usize| pair::titled(stage, side, None, sides[side].layout(stage, room), Vec2::ZERO, room);
                pair::join([half(0), half(1)], View::Flow)
            }
            Self::Flow(study) => flow::layout(stage, study, size),
            Self::Chart(study) => ranks::chart(stage, study, size),
            Self::HeatMap(study) => ranks::heat_map(stage, study, size),
            Self::Clusters(study) => ranks::clusters(stage, study, size),
            Self::Scaling(study) => scaling::layout(stage, study, size),
        }
    }

    /// What suits it on a page of this width.
    pub fn height(&self, width: f32) -> f32 {
        match self {
            Self::Pair(sides) => 22.0 + sides[0].height(width).max(sides[1].height(width)),
            Self::Flow(_) => (width * 0.5).max(260.0),
            Self::Chart(_) => (width * 0.36).max(210.0),
            Self::HeatMap(study) => (66.0 + 18.0 * study.rows.len() as f32).min((width * 0.4).max(276.0)),
            Self::Clusters(study) => 80.0 + ranks::CLUSTER_ROW * study.all.len() as f32,
            Self::Scaling(_) => (width * 0.42).max(320.0),
        }
    }
}
