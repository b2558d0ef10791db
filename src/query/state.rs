//! The one value that says what is on show. It names nodes by path and metrics by name, so it outlives any tree.

use std::collections::BTreeMap;
use std::str::FromStr;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::scaling::ScalingSettings;
use super::{Derivation, FindingsState, Transform};
use crate::model::{NodePath, RankSet};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ViewState {
    pub data: DataChoice,
    /// `None` picks what suits the data.
    pub colouring: Option<Colouring>,
    pub order: Order,
    pub search: String,
    pub zoom: NodePath,
    pub selection: Option<NodePath>,
    pub ring: RingSettings,
    pub polymetric: PolymetricSettings,
    pub rank_chart: RankSettings,
    pub scaling: ScalingSettings,
    pub timeline: super::timeline::TimelineSettings,
    #[serde(skip_serializing_if = "FindingsState::is_plain")]
    pub findings: FindingsState,
    /// Folders in which to look for source files.
    pub source_path: Vec<std::path::PathBuf>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Note>,
    /// Each marks the whole path down to its node.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub highlights: Vec<NodePath>,
}

/// The user's own words on a node.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Note {
    pub node: NodePath,
    pub text: String,
}

impl ViewState {
    /// An empty text removes the node's note.
    pub fn set_note(&mut self, node: NodePath, text: &str) {
        self.notes.retain(|note| note.node != node);
        self.notes.extend((!text.trim().is_empty()).then(|| Note { node, text: text.trim().into() }));
    }
}

/// Which numbers are shown.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DataChoice {
    /// `None` is the mean of all runs.
    pub run: Option<String>,
    /// `None` is time, or what stands for it.
    pub metric: Option<String>,
    pub reduction: Reduction,
    pub over: Over,
    /// `None` is all of them.
    pub ranks: Option<RankSet>,
    pub derived: Vec<Derivation>,
    /// In the order in which they apply.
    pub transforms: Vec<Transform>,
    /// What to show in place of the name of a function, a module or a run.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub renames: BTreeMap<String, String>,
    /// It overrules `run`, `reduction` and `over`. What shows one side alone shows the later one.
    pub comparison: Option<super::compare::Comparison>,
    /// `None` is all of a trace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub window: Option<super::Window>,
    /// With any, the runs are shown as predicted. A comparison can have both them and the measured ones.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub what_if: Vec<crate::trace::WhatIf>,
}

impl DataChoice {
    /// Of a module or a run. The tree's labels are renamed already.
    pub fn renamed<'a>(&'a self, name: &'a str) -> &'a str {
        self.renames.get(name).map_or(name, String::as_str)
    }
    /// In a comparison, those of the later side.
    pub fn chosen_ranks(&self) -> Option<&RankSet> {
        self.comparison.as_ref().and_then(|comparison| comparison.after.ranks.as_ref()).or(self.ranks.as_ref())
    }
    /// Such as `hide wrap › invert`, if there are any transforms.
    pub fn filters(&self) -> Option<String> {
        (!self.transforms.is_empty())
            .then(|| self.transforms.iter().map(Transform::describe).collect::<Vec<_>>().join(" › "))
    }
}

/// Declares an enum that the command line, saved views and menus all spell from one list.
macro_rules! choices {
    ($(#[$doc:meta])* $name:ident { $($(#[$attribute:meta])* $variant:ident => $label:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
        #[serde(rename_all = "snake_case")]
        pub enum $name { $($(#[$attribute])* $variant,)* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn label(self) -> &'static str {
                match self { $(Self::$variant => $label,)* }
            }
        }
    };
}
pub(super) use choices;

choices! {
    /// How the ranks' values become one.
    Reduction {
        #[default]
        Sum => "Sum",
        Mean => "Mean",
        Min => "Min",
        Max => "Max",
        /// The maximum divided by the mean
        Imbalance => "Imbalance",
    }
}

impl Reduction {
    /// Whether a node's value is at least the sum of its children's, as widths need.
    pub fn nests(self) -> bool {
        matches!(self, Self::Sum | Self::Mean)
    }
}

choices! {
    /// What statistics are taken over.
    Over {
        #[default]
        Ranks => "rank",
        /// Threads that recorded nothing are left out
        Threads => "thread",
    }
}

choices! {
    Colouring {
        #[default]
        Module => "Module",
        /// Computation, MPI, OpenMP or I/O
        Class => "Class",
        #[value(name = "self")]
        SelfCost => "Self cost",
        /// The slowest rank against the mean, with each rank's share drawn into the box
        Imbalance => "Imbalance",
        /// The number on show, for metrics and reductions that widths cannot show
        Value => "Value",
        /// The chosen ranks against all the others
        Rest => "Difference from other ranks",
        /// In a comparison
        Change => "Change",
        /// What a series of runs costs at its largest, beyond the ideal
        Loss => "Scaling loss",
        /// This and the rest are normalized indices
        Communication => "Communication index",
        Blocking => "Blocking index",
        BlockedSending => "Blocked sending index",
        BlockedReceiving => "Blocked receiving index",
        LoadImbalance => "Load imbalance index",
        StartUp => "Start-up index",
        Volume => "Volume index",
        Contention => "Contention index",
        CriticalPath => "Critical path index",
    }
}

choices! {
    Grouping {
        #[default]
        Module => "Module",
        File => "File",
        Class => "Class",
    }
}

choices! {
    /// How a node's values over the ranks are laid out.
    RankMode {
        #[default]
        Order => "In order",
        Sorted => "Sorted",
        Histogram => "Histogram",
        /// Against a second metric
        Scatter => "Scatter",
        /// Machine, nodes, ranks and threads
        Machine => "Machine",
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RankSettings {
    pub mode: RankMode,
    pub shows_self: bool,
    /// The second metric of a scatter plot. `None` picks one.
    pub against: Option<String>,
}

choices! {
    /// The order of siblings.
    Order {
        #[default]
        Value => "By value",
        Name => "By name",
    }
}

choices! {
    RingLayout {
        /// Callees split their caller's angle evenly
        Equal => "Equal",
        /// Angles follow cost
        #[default]
        Angle => "Angle",
        /// Angles follow cost and all rings have the same area, so that areas follow cost too
        Area => "Area",
    }
}

choices! {
    Statistic {
        #[default]
        Total => "total",
        #[value(name = "self")]
        SelfCost => "self",
        Min => "min",
        Mean => "mean",
        Max => "max",
        Imbalance => "imbalance",
    }
}

impl Statistic {
    pub fn needs_ranks(self) -> bool {
        !matches!(self, Self::Total | Self::SelfCost)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RingSettings {
    pub layout: RingLayout,
    /// Rings around the centre. `None` is as many as stay readable.
    pub depth: Option<u32>,
}

/// A number per node, for a box's width, height or colour.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Channel {
    /// `None` is the metric on show.
    pub metric: Option<String>,
    pub statistic: Statistic,
}

/// `STATISTIC`, `METRIC` or `METRIC:STATISTIC`.
impl FromStr for Channel {
    type Err = std::convert::Infallible;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (metric, last) = text.rsplit_once(':').map_or((None, text), |(metric, last)| (Some(metric), last));
        Ok(match Statistic::from_str(last, false) {
            Ok(statistic) => Self { metric: metric.map(Into::into), statistic },
            Err(_) => Self { metric: Some(text.into()), statistic: Statistic::Total },
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PolymetricSettings {
    pub width: Channel,
    pub height: Channel,
    /// `None` is the colouring of the other views.
    pub colour: Option<Channel>,
    /// Nodes that the user opened or closed, each with the number of its callees to show.
    pub callees_shown: Vec<(NodePath, usize)>,
}

impl Default for PolymetricSettings {
    fn default() -> Self {
        let height = Channel { metric: None, statistic: Statistic::SelfCost };
        Self { width: Channel::default(), height, colour: None, callees_shown: Vec::new() }
    }
}

impl PolymetricSettings {
    pub fn show_callees(&mut self, path: NodePath, count: usize) {
        self.callees_shown.retain(|(known, _)| *known != path);
        self.callees_shown.push((path, count));
    }
}
