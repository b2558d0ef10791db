//! The views as parts of the window. Each keeps its own camera; all else is in the session.

mod canvas;
mod changes;
mod flame;
mod functions;
mod indices;
mod pair;
mod polymetric;
mod ring;
pub(super) mod rows;
mod runs;
mod series_controls;
mod source;
mod study;
mod table;
mod timeline;

use eframe::egui::{Ui, Vec2};

pub(super) use pair::PairPane;

use super::commands::Arrow;
use super::session::{Session, Shown};
use crate::model::NodeId;
use crate::views::flame::Direction;
use crate::views::{Scene, View};

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PaneKind {
    Icicle,
    Flame,
    Ring,
    Polymetric,
    Treemap,
    Flow,
    Callers,
    Changes,
    Table,
    Functions,
    Source,
    Ranks,
    HeatMap,
    Clusters,
    Scaling,
    Runs,
    Timeline,
    Matrix,
    Indices,
    Diagnosis,
}

impl PaneKind {
    pub const ALL: [Self; 20] = [
        Self::Icicle,
        Self::Flame,
        Self::Ring,
        Self::Polymetric,
        Self::Treemap,
        Self::Flow,
        Self::Callers,
        Self::Changes,
        Self::Table,
        Self::Functions,
        Self::Source,
        Self::Ranks,
        Self::HeatMap,
        Self::Clusters,
        Self::Scaling,
        Self::Runs,
        Self::Timeline,
        Self::Matrix,
        Self::Indices,
        Self::Diagnosis,
    ];

    /// `None` for one that makes no figure.
    pub fn view(self) -> Option<View> {
        Some(match self {
            Self::Icicle => View::Icicle,
            Self::Flame => View::Flame,
            Self::Ring => View::Ring,
            Self::Polymetric => View::Polymetric,
            Self::Treemap => View::Treemap,
            Self::Flow => View::Flow,
            Self::Callers => View::Callers,
            Self::Ranks => View::Ranks,
            Self::HeatMap => View::HeatMap,
            Self::Clusters => View::Clusters,
            Self::Scaling => View::Scaling,
            Self::Timeline => View::Timeline,
            Self::Matrix => View::Matrix,
            Self::Table
            | Self::Changes
            | Self::Functions
            | Self::Source
            | Self::Runs
            | Self::Indices
            | Self::Diagnosis => return None,
        })
    }

    pub fn title(self) -> &'static str {
        match self.view() {
            Some(view) => view.title(),
            None if self == Self::Functions => "Functions",
            None if self == Self::Changes => "Changes",
            None if self == Self::Source => "Source",
            None if self == Self::Runs => "Runs",
            None if self == Self::Diagnosis => "Diagnosis",
            None if self == Self::Indices => "Indices",
            None => "Table",
        }
    }

    pub(super) fn create(self) -> Box<dyn Pane> {
        match (self, self.view()) {
            (Self::Icicle, _) => Box::new(flame::FlamePane::new(Direction::Down)),
            (Self::Flame, _) => Box::new(flame::FlamePane::new(Direction::Up)),
            (Self::Ring, _) => Box::<ring::RingPane>::default(),
            (Self::Polymetric, _) => Box::<polymetric::PolymetricPane>::default(),
            (Self::Timeline, _) => Box::<timeline::TimelinePane>::default(),
            (Self::Diagnosis, _) => Box::<super::findings::SearchPane>::default(),
            (Self::Indices, _) => Box::<indices::IndicesPane>::default(),
            (_, Some(view)) => Box::new(study::StudyPane::new(view)),
            (Self::Functions, _) => Box::<functions::FunctionsPane>::default(),
            (Self::Changes, _) => Box::<changes::ChangesPane>::default(),
            (Self::Source, _) => Box::<source::SourcePane>::default(),
            (Self::Runs, _) => Box::<runs::RunsPane>::default(),
            _ => Box::<table::TablePane>::default(),
        }
    }
}

/// A scene, and where its top left corner lies in the window.
pub(super) type Drawn = (Scene, Vec2);

pub(super) trait Pane {
    /// Gives the scene that it drew, if it draws one.
    fn show(&mut self, ui: &mut Ui, session: &mut Session, shown: &Shown) -> Option<Drawn>;

    /// Its settings, laid out from the right in its tab bar.
    fn controls(&mut self, _ui: &mut Ui, _session: &mut Session, _shown: &Shown) {}

    /// Moves the selection the way that the arrow points in this view.
    fn walk(&mut self, arrow: Arrow, session: &mut Session);

    /// The selection's row, if this is a table.
    fn selected_cells(&self, _session: &Session) -> Option<Vec<String>> {
        None
    }
}

/// The arrows that lead to the caller, the costliest callee, and the siblings before and after.
type Bearings = [Arrow; 4];

const TOP_DOWN: Bearings = [Arrow::Up, Arrow::Down, Arrow::Left, Arrow::Right];

fn walk_tree(arrow: Arrow, [to_caller, to_callee, to_previous, _]: Bearings, session: &mut Session) {
    let Some(shown) = session.shown() else { return };
    let Some(node) = session.selection() else { return session.select(session.zoom()) };
    let (picture, parent) = (&shown.picture, shown.picture.tree().parent(node));
    let sibling = |step: isize| {
        let siblings = picture.arrangement.children(parent?);
        siblings.get(siblings.iter().position(|&other| other == node)?.checked_add_signed(step)?).copied()
    };
    let next: Option<NodeId> = match arrow {
        _ if arrow == to_caller => parent.filter(|&parent| parent >= picture.tree().top()),
        _ if arrow == to_callee => picture.by_value.children(node).first().copied(),
        _ => sibling(if arrow == to_previous { -1 } else { 1 }),
    };
    if let Some(next) = next {
        session.select(next);
        if !picture.tree().contains(session.zoom(), next) {
            session.zoom_to(next);
        }
    }
}
