//! A series of runs: their parameters, how each call path scales along one of them, and which run is unlike the rest.

mod chart;
mod findings;
mod imbalance;
mod likeness;
mod loss;
mod model;
mod parameters;
mod run_table;
mod sweep;

use serde::{Deserialize, Serialize};

pub use chart::{Curve, Sample, ScalingChart};
pub use findings::{Finding, Growth};
pub use imbalance::Imbalance;
pub use likeness::Likeness;
pub use loss::Losses;
pub use model::{LEAST_POINTS, Model};
pub use parameters::{Parameter, Parameters, RANKS, Setting};
pub use run_table::{RunOrder, RunRow, RunTable};
pub use sweep::{Group, Sweep};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ScalingSettings {
    /// `None` is the one that the runs come closer to.
    pub law: Option<Law>,
    /// What the series runs along. `None` is the ranks, or else the first number that varies.
    pub parameter: Option<String>,
    /// Each value of this parameter makes a series of its own.
    pub group: Option<String>,
    /// Such as `s = 30 and ranks >= 8`.
    pub filter: String,
    pub order: RunOrder,
    pub is_descending: bool,
    pub shows_self: bool,
    /// The parameter's value to extrapolate to. `None` is four times the largest.
    pub horizon: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Law {
    /// The problem grows with the parameter, so a rank's cost should stay.
    Weak,
    /// The problem stays, so a rank's cost should fall in proportion.
    Strong,
}

impl Law {
    pub fn label(self) -> &'static str {
        match self {
            Self::Weak => "Weak",
            Self::Strong => "Strong",
        }
    }

    /// What a cost of `value` at `from` should be at `to`.
    pub fn ideal(self, value: f64, from: f64, to: f64) -> f64 {
        match self {
            Self::Weak => value,
            Self::Strong if from > 0.0 => value * from / to,
            Self::Strong => f64::NAN,
        }
    }
}

fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}
