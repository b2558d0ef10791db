//! Arrangements of the tiles: the presets, and the form in which one is saved.

use egui_tiles::{Container, Linear, LinearDir, Tabs, Tile, TileId, Tiles, Tree};
use serde::{Deserialize, Serialize};

use super::panes::PaneKind;

/// How many of the drawn views show at once. The tables and the ranks lie underneath.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Preset {
    One,
    Two,
    Four,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Layout {
    Tabs {
        views: Vec<PaneKind>,
        front: usize,
    },
    /// Each with its share of the room.
    Row(Vec<(f32, Layout)>),
    Column(Vec<(f32, Layout)>),
}

impl Layout {
    pub fn preset(preset: Preset) -> Self {
        use PaneKind::{
            Callers, Changes, Clusters, Flame, Flow, Functions, HeatMap, Icicle, Polymetric, Ranks, Ring, Runs,
            Scaling, Source, Table, Treemap,
        };
        let tabs = |views: &[PaneKind]| Self::Tabs { views: views.into(), front: 0 };
        let beside = |left: &[_], right: &[_], share| Self::Row(vec![(share, tabs(left)), (1.0 - share, tabs(right))]);
        let mut rows = match preset {
            Preset::One => {
                vec![(2.4, tabs(&[Icicle, Flame, Ring, Polymetric, Treemap, Flow, Callers, Changes, Scaling]))]
            }
            Preset::Two => vec![(
                1.7,
                beside(&[Icicle, Flame, Treemap, Flow, Callers], &[Ring, Polymetric, Changes, Scaling], 0.56),
            )],
            Preset::Four => vec![
                (1.6, beside(&[Icicle, Treemap], &[Flame, Flow], 0.5)),
                (2.1, beside(&[Polymetric, Callers, Scaling], &[Ring, Changes], 0.6)),
            ],
        };
        rows.push((1.0, tabs(&[Table, Functions, Source, Ranks, HeatMap, Clusters, Runs, PaneKind::Diagnosis])));
        Self::Column(rows)
    }

    /// The timeline goes on top, with the indices and the matrix beside it.
    pub fn with_trace_views(self) -> Self {
        let tabs = |views: &[PaneKind]| Self::Tabs { views: views.into(), front: 0 };
        let beside = [PaneKind::Indices, PaneKind::Matrix];
        let top = Self::Row(vec![(0.69, tabs(&[PaneKind::Timeline])), (0.31, tabs(&beside))]);
        Self::Column(vec![(0.44, top), (0.56, self)])
    }

    /// Containers that this leaves empty go when the tiles are next shown.
    pub fn without_trace_views(self) -> Self {
        let parts =
            |parts: Vec<(f32, Self)>| parts.into_iter().map(|(share, part)| (share, part.without_trace_views()));
        match self {
            Self::Tabs { mut views, front } => {
                views.retain(|view| ![PaneKind::Timeline, PaneKind::Matrix, PaneKind::Indices].contains(view));
                Self::Tabs { views, front }
            }
            Self::Row(own) => Self::Row(parts(own).collect()),
            Self::Column(own) => Self::Column(parts(own).collect()),
        }
    }

    /// Tabs that hold more than plain views become a row.
    pub fn of(tiles: &Tiles<PaneKind>, id: TileId) -> Option<Self> {
        let container = match tiles.get(id)? {
            Tile::Pane(kind) => return Some(Self::Tabs { views: vec![*kind], front: 0 }),
            Tile::Container(container) => container,
        };
        let parts = |share: &dyn Fn(TileId) -> f32| {
            container.children().filter_map(|&child| Some((share(child), Self::of(tiles, child)?))).collect()
        };
        let views: Option<Vec<PaneKind>> = container.children().map(|child| tiles.get_pane(child).copied()).collect();
        Some(match (container, views) {
            (Container::Tabs(tabs), Some(views)) => {
                Self::Tabs { views, front: tabs.children.iter().position(|&child| tabs.is_active(child)).unwrap_or(0) }
            }
            (Container::Linear(linear), _) if linear.dir == LinearDir::Vertical => {
                Self::Column(parts(&|child| linear.shares[child]))
            }
            (Container::Linear(linear), _) => Self::Row(parts(&|child| linear.shares[child])),
            _ => Self::Row(parts(&|_| 1.0)),
        })
    }

    /// `None` if it holds no view.
    pub fn tree(&self) -> Option<Tree<PaneKind>> {
        let mut tiles = Tiles::default();
        let root = self.insert(&mut tiles);
        tiles.tiles().any(Tile::is_pane).then(|| Tree::new(eframe::egui::Id::unique("views"), root, tiles.clone()))
    }

    fn insert(&self, tiles: &mut Tiles<PaneKind>) -> TileId {
        let (direction, parts) = match self {
            Self::Tabs { views, front } => {
                let new = |kind: &PaneKind| tiles.find_pane(kind).is_none().then(|| tiles.insert_pane(*kind));
                let mut tabs = Tabs::new(views.iter().filter_map(new).collect());
                tabs.active = tabs.children.get(*front).copied().or(tabs.active);
                return tiles.insert_container(tabs);
            }
            Self::Row(parts) => (LinearDir::Horizontal, parts),
            Self::Column(parts) => (LinearDir::Vertical, parts),
        };
        let mut linear = Linear::new(direction, Vec::new());
        for (share, part) in parts {
            let child = part.insert(tiles);
            linear.add_child(child);
            linear.shares.set_share(child, share.clamp(0.01, 100.0));
        }
        tiles.insert_container(linear)
    }
}
