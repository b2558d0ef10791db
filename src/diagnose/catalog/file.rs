//! A catalog file as it is written. Each text remembers its line, and a later file is laid over an earlier one.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use toml::Spanned;

use super::{Axis, Blame, OnePer, Order, Replay, Report, Split};
use crate::diagnose::features::Style;
use crate::diagnose::{Experiment, Proof};
use crate::error::{Error, Result};

type Table<T> = BTreeMap<Spanned<String>, T>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct File {
    pub thresholds: Table<toml::Value>,
    pub metrics: Table<Metric>,
    pub functions: Table<String>,
    pub derived: Table<Derived>,
    pub labels: Table<String>,
    pub experiments: Table<Experiment>,
    pub rules: Table<Rule>,
    pub strategies: Table<Strategy>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Metric {
    /// The first that a run has counts.
    pub names: Vec<String>,
    /// Whether a run with none of them has 0, as opposed to an unknown value.
    #[serde(default)]
    pub optional: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Derived {
    pub formula: String,
    #[serde(default)]
    pub unit: Style,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rule {
    pub enabled: Option<bool>,
    pub refines: Option<Spanned<Vec<String>>>,
    pub kind: Option<String>,
    pub title: Option<String>,
    pub cost: Option<Spanned<String>>,
    pub only_where: Option<Spanned<String>>,
    pub least: Option<Spanned<String>>,
    pub reported_from: Option<Spanned<String>>,
    pub split: Option<Split>,
    pub condition: Option<Spanned<String>>,
    pub severity: Option<Spanned<String>>,
    pub confidence: Option<Spanned<f64>>,
    pub cause: Option<Blame>,
    pub one_per: Option<OnePer>,
    pub priority: Option<Spanned<f64>>,
    pub unless: Option<Spanned<Vec<String>>>,
    pub less: Option<Spanned<Vec<String>>>,
    pub overlaps: Option<bool>,
    pub report: Option<Report>,
    pub explanation: Option<Spanned<String>>,
    pub advice: Option<Spanned<String>>,
    pub gain: Option<Spanned<String>>,
    pub replay: Option<Replay>,
    pub experiment: Option<Spanned<String>>,
    pub proof: Option<Proof>,
    pub filter_file: Option<bool>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Strategy {
    #[serde(default)]
    pub description: String,
    /// The rules to start from.
    pub goals: Vec<String>,
    pub order: Order,
    #[serde(default = "all_axes")]
    pub axes: Vec<Axis>,
    /// It ends once so many symptoms are located and explained.
    pub most_symptoms: Option<usize>,
    /// Whether a baseline is searched too, to tell what became of its problems.
    #[serde(default)]
    pub follows_up: bool,
}

fn all_axes() -> Vec<Axis> {
    vec![Axis::Why, Axis::CallPath, Axis::Ranks, Axis::Phase]
}

pub struct Source<'a> {
    pub path: &'a Path,
    pub text: &'a str,
}

impl Source<'_> {
    pub fn parse(&self) -> Result<File> {
        toml::from_str(self.text).map_err(|error| self.fault(error.span().map_or(0, |it| it.start), error.message()))
    }

    /// `at` is in bytes.
    pub fn fault(&self, at: usize, cause: impl std::fmt::Display) -> Error {
        let line = self.text.bytes().take(at).filter(|&byte| byte == b'\n').count() + 1;
        Error::at_line(self.path, line as u64, cause)
    }
}

/// Each name with where it stands, in the order in which they are written.
pub fn in_order<T>(table: Table<T>) -> Vec<(usize, String, T)> {
    let mut entries: Vec<_> =
        table.into_iter().map(|(key, value)| (key.span().start, key.into_inner(), value)).collect();
    entries.sort_by_key(|entry| entry.0);
    entries
}
