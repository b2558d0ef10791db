//! The views that need a computation of their own before they can be laid out.

use emath::Vec2;

use super::timeline::Timeline;
use super::{Scene, Stage, View, flow, matrix, pair, ranks, scaling};
use crate::error::Result;
use crate::model::NodeId;
use crate::progress::Progress;
use crate::query::ranks::{Clusters, HeatMap, RankChart};
use crate::query::scaling::{ScalingChart, ScalingSettings};
use crate::query::timeline::{Exchange, Matrix, TimelineSettings};
use crate::query::{Flow, Picture, RankSettings, ViewState};

pub enum Study {
    Flow(Flow),
    Chart(RankChart),
    HeatMap(HeatMap),
    Clusters(Clusters),
    /// Before and after.
    Pair(Box<[Study; 2]>),
    Scaling(ScalingChart),
    Timeline(Box<Timeline>),
    Matrix(Matrix),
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
    /// With the node whose calls are lit.
    Timeline(NodeId, TimelineSettings),
    Matrix(NodeId, Option<Exchange>),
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
            View::Timeline => Self::Timeline(selection.unwrap_or(zoom), state.timeline.clone()),
            View::Matrix => Self::Matrix(zoom, state.timeline.matrix),
            _ => return None,
        })
    }

    pub fn answer(&self, picture: &Picture, progress: &Progress) -> Result<Study> {
        if let Some(change) = picture.change.as_ref().filter(|_| !matches!(self, Self::Scaling(..))) {
            // With nothing selected, both sides must still be about the same function.
            let most_changed = || change.hot_path(NodeId::ROOT).pop();
            let question = if *self == Self::Callers(None) { Self::Callers(most_changed()) } else { self.clone() };
            let [before, after] = picture.of_sides(change).map(|side| question.answer(&side, progress));
            return Ok(Study::pair([before?, after?]));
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
            Self::Timeline(lit, settings) => {
                Study::Timeline(Timeline::new(picture, *lit, settings, &[], progress)?.into())
            }
            Self::Matrix(root, exchange) => Study::Matrix(Matrix::new(&picture.measure, *root, *exchange)?),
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
        let (mut timelines, mut matrices) = (Vec::new(), Vec::new());
        for study in studies {
            match study {
                Self::Flow(flow) => flows.push(flow),
                Self::Chart(chart) => charts.push(chart),
                Self::Clusters(one) => clusters.push(one),
                Self::Timeline(timeline) => timelines.push(timeline),
                Self::Matrix(matrix) => matrices.push(matrix),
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
        let longest = timelines.iter().map(|one| one.window.length()).max().unwrap_or(0);
        timelines.iter_mut().for_each(|one| one.reach = longest);
        let ends: Vec<_> = matrices.iter().map(|one| (one.exchange, one.highest, one.highest_sum)).collect();
        for one in matrices {
            for &(.., highest, sum) in ends.iter().filter(|other| other.0 == one.exchange) {
                (one.highest, one.highest_sum) = (one.highest.max(highest), one.highest_sum.max(sum));
            }
        }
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
            Self::Timeline(timeline) => timeline.figure(stage, size, None),
            Self::Matrix(study) => matrix::layout(stage, study, size),
        }
    }

    /// What suits it on a page of this width.
    pub fn height(&self, width: f32) -> f32 {
        match self {
            Self::Pair(sides) => 22.0 + sides[0].height(width).max(sides[1].height(width)),
            Self::Flow(_) => (width * 0.5).max(260.0),
            Self::Chart(_) => (width * 0.36).max(210.0),
            Self::HeatMap(study) => {
                let rows = study.rows.iter().filter(|row| row.mean.abs() >= 0.005 * study.rows[0].mean.abs());
                (66.0 + 14.0 * rows.count() as f32 + 3.0 * study.rows.len().min(4) as f32).min((width * 0.4).max(276.0))
            }
            // Each part may take a row of the legend. A figure cuts off what is left over.
            Self::Clusters(study) => {
                60.0 + 18.0 * study.parts.len() as f32 + ranks::CLUSTER_ROW * study.all.len() as f32
            }
            Self::Scaling(_) => (width * 0.42).max(320.0),
            Self::Timeline(timeline) => timeline.height(width),
            Self::Matrix(study) => matrix::height(study, width),
        }
    }
}
