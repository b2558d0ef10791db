//! The knowledge, which is data: thresholds, features, rules, experiments and strategies.

mod file;
mod reading;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use regex::Regex;
use serde::Deserialize;

pub use file::{Metric, Strategy};

use super::features::{Fact, Quantity, Style, Trait};
use super::{Experiment, Proof};
use crate::error::{Error, Result};
use crate::query::formula::{Condition, Formula};
use crate::text::listed;
use file::Source;

macro_rules! built_in {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../../../assets/diagnosis/", $name)))),*] };
}

const BUILT_IN: &[(&str, &str)] =
    built_in!("features.toml", "waiting.toml", "causes.toml", "costs.toml", "changes.toml", "strategies.toml");

#[derive(Default)]
pub struct Catalog {
    pub(super) symbols: BTreeMap<String, Symbol>,
    labels: BTreeMap<String, String>,
    pub(super) experiments: BTreeMap<String, Experiment>,
    /// In the order in which they are written.
    pub(super) rules: Vec<Rule>,
    strategies: Vec<(String, Strategy)>,
}

/// What a name in a formula stands for.
pub(super) enum Symbol {
    Threshold(f64, Style),
    Quantity(Quantity, Style),
    Fact(Fact, Style),
    Trait(Trait, Style),
    Metric(Metric),
    Functions(Regex),
    Derived(Formula, Style),
}

/// One with a `cost` finds its own call paths. One without looks at those of the hypothesis that it refines.
#[derive(Default)]
pub(super) struct Rule {
    pub name: String,
    pub is_disabled: bool,
    pub refines: Vec<String>,
    pub kind: Option<String>,
    pub title: String,
    pub cost: Option<Formula>,
    pub only_where: Option<Condition>,
    pub least: Option<Formula>,
    pub reported_from: Option<Formula>,
    pub split: Option<Split>,
    pub condition: Option<Condition>,
    pub severity: Option<Formula>,
    pub confidence: Option<f64>,
    pub cause: Option<Blame>,
    pub one_per: Option<OnePer>,
    pub priority: Option<f64>,
    pub overlaps: bool,
    pub unless: Vec<String>,
    pub less: Vec<String>,
    pub report: Report,
    pub explanation: Vec<Piece>,
    pub advice: Vec<Piece>,
    pub gain: Option<Formula>,
    pub replay: Option<Replay>,
    pub experiment: Option<String>,
    pub proof: Option<Proof>,
    pub has_filter_file: bool,
}

pub(super) enum Piece {
    Text(String),
    Name(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Split {
    CallPath,
    Function,
    None,
}

/// How a cause is found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Blame {
    /// By the delay costs of a wait state.
    Delay,
    /// By what the ranks that wait least do more of.
    Contrast,
    /// By what slow iterations do more of.
    Iterations,
    /// The program's own code around the symptom.
    Caller,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OnePer {
    Cause,
    Ranks,
    Function,
    Program,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Report {
    #[default]
    Problem,
    HotSpot,
    Improvement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Replay {
    BalanceCause,
    RemoveCause,
    RemoveSymptom,
    IdealNetwork,
    NoOverhead,
    None,
}

/// Which true hypothesis is refined next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Order {
    #[serde(rename = "breadth_first")]
    Oldest,
    #[serde(rename = "depth_first")]
    Deepest,
    #[serde(rename = "worst_first")]
    Worst,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Axis {
    Why,
    CallPath,
    Ranks,
    Phase,
}

impl Catalog {
    /// The built-in one, with the user's files laid over it.
    pub fn load(files: &[PathBuf]) -> Result<Self> {
        let mut catalog = Self::default();
        let symbols = &mut catalog.symbols;
        symbols.extend(Quantity::ALL.iter().map(|&(it, name, style)| (name.into(), Symbol::Quantity(it, style))));
        symbols.extend(Fact::ALL.iter().map(|&(it, name, style)| (name.into(), Symbol::Fact(it, style))));
        symbols.extend(Trait::ALL.iter().map(|&(it, name, style)| (name.into(), Symbol::Trait(it, style))));
        BUILT_IN.iter().try_for_each(|(name, text)| catalog.add(&Source { path: Path::new(name), text }))?;
        for path in files {
            let text = crate::import::read_text(path)?;
            catalog.add(&Source { path, text: &text })?;
        }
        Ok(catalog)
    }

    /// The name and text of each built-in file.
    pub fn built_in() -> &'static [(&'static str, &'static str)] {
        BUILT_IN
    }

    pub fn strategy_names(&self) -> impl Iterator<Item = &str> {
        self.strategies.iter().map(|(name, _)| name.as_str())
    }

    pub fn strategy(&self, name: &str) -> Result<&Strategy> {
        let found = self.strategies.iter().find(|(known, _)| known == name).map(|(_, strategy)| strategy);
        found.ok_or_else(|| {
            Error::Request(format!("there is no strategy `{name}`; there are: {}", listed(self.strategy_names(), 20)))
        })
    }

    /// What a feature is called in the evidence.
    pub(super) fn label(&self, name: &str) -> String {
        self.labels.get(name).cloned().unwrap_or_else(|| name.replace('_', " "))
    }

    pub(super) fn rule(&self, name: &str) -> Option<&Rule> {
        self.rules.iter().find(|rule| rule.name == name)
    }

    pub(super) fn refinements(&self, parent: &Rule) -> impl Iterator<Item = &Rule> {
        self.rules.iter().filter(|rule| !rule.is_disabled && rule.refines.contains(&parent.name))
    }

    /// For those that the engine itself goes by. No file can take one away.
    pub(super) fn threshold(&self, name: &str) -> f64 {
        let Some(Symbol::Threshold(value, _)) = self.symbols.get(name) else { panic!("{name} is built in") };
        *value
    }
}

impl Rule {
    /// Whether its hypotheses become findings, as opposed to sorting or explaining others.
    pub fn reports(&self) -> bool {
        self.cost.is_some() && !(self.advice.is_empty() && self.explanation.is_empty())
    }

    pub fn split(&self) -> Split {
        self.split.unwrap_or(if self.reports() { Split::CallPath } else { Split::None })
    }

    pub fn priority(&self) -> f64 {
        self.priority.unwrap_or(1.0)
    }
}
