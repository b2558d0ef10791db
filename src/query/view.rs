//! The views that can be drawn.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Default, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum View {
    #[default]
    Icicle,
    Flame,
    Ring,
    Polymetric,
    Treemap,
    /// Calls between modules
    Flow,
    /// The callers and callees of the selected function
    Callers,
    /// The selection's values over the ranks
    Ranks,
    /// Call paths by ranks
    HeatMap,
    /// Ranks that behave alike
    Clusters,
    /// The selection along a series of runs
    Scaling,
    /// A trace's calls over time
    Timeline,
    /// What passes between each pair of ranks in a trace
    Matrix,
}

impl View {
    /// Whether it lays the tree out as parts of a whole.
    pub fn nests(self) -> bool {
        matches!(self, Self::Icicle | Self::Flame | Self::Ring | Self::Treemap)
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Icicle => "Icicle",
            Self::Flame => "Flame",
            Self::Ring => "Ring",
            Self::Polymetric => "Polymetric",
            Self::Treemap => "Treemap",
            Self::Flow => "Flow",
            Self::Callers => "Callers",
            Self::Ranks => "Ranks",
            Self::HeatMap => "Heat map",
            Self::Clusters => "Clusters",
            Self::Scaling => "Scaling",
            Self::Timeline => "Timeline",
            Self::Matrix => "Matrix",
        }
    }
}
