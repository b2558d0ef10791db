//! The result of a diagnosis. Its JSON is what `callscape diagnose` writes, and what other tools' findings load from.

use std::path::Path;

use serde::{Deserialize, Deserializer, Serialize};

use crate::error::{Error, InFile, Result};
use crate::model::{NodePath, RankSet};
use crate::query::{Colouring, RankMode, View, ViewState};
use crate::text::capitalised;
use crate::trace::Span;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Diagnosis {
    /// The run that the findings are of.
    pub run: String,
    pub strategy: String,
    /// Problems, worst first.
    pub findings: Vec<Finding>,
    /// Where the time goes. They are no problems.
    pub hot_spots: Vec<Finding>,
    /// What has got better since the baseline.
    pub improvements: Vec<Finding>,
    /// How the inputs were read, and what changed in all.
    pub notes: Vec<String>,
    /// In depth-first order.
    pub search: Vec<Hypothesis>,
}

/// Only `kind` must be given.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub kind: String,
    #[serde(default, deserialize_with = "or_default")]
    pub title: String,
    /// A share of all time, from 0 to 1.
    #[serde(default, deserialize_with = "or_default")]
    pub severity: f64,
    /// `error` or `warning`, for a broken rule of MPI. `cause` is then the other side.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub level: Option<String>,
    /// From 0 to 1.
    #[serde(default)]
    pub confidence: Option<f64>,
    /// Where the symptom shows: frame names from the root.
    #[serde(default, deserialize_with = "or_default")]
    pub path: Vec<String>,
    #[serde(default, deserialize_with = "or_default")]
    pub ranks: Vec<u32>,
    #[serde(default)]
    pub cause: Option<Place>,
    #[serde(default, deserialize_with = "or_default")]
    pub explanation: String,
    #[serde(default, deserialize_with = "observations")]
    pub evidence: Vec<Observation>,
    #[serde(default)]
    pub gain: Option<Gain>,
    #[serde(default, deserialize_with = "or_default")]
    pub advice: String,
    /// Where most of it lies, if that is in one part of a trace.
    #[serde(default)]
    pub time: Option<Stretch>,
    /// Further symptoms of the same cause. `severity` takes them in.
    #[serde(default, deserialize_with = "or_default")]
    pub also: Vec<Symptom>,
    /// The id of the hypothesis that it comes from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hypothesis: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proof: Option<Proof>,
    /// The text of a filter file for Score-P.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub filter_file: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Place {
    #[serde(deserialize_with = "or_default")]
    pub path: Vec<String>,
    #[serde(deserialize_with = "or_default")]
    pub ranks: Vec<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Symptom {
    pub kind: String,
    pub severity: f64,
    pub path: Vec<String>,
}

/// A number, and the threshold that it was held against.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Observation {
    pub name: String,
    /// Shares are of 1, times in seconds and sizes in bytes.
    pub value: Option<f64>,
    /// Such as `>=`.
    pub relation: Option<String>,
    pub threshold: Option<f64>,
    /// All that, for people.
    pub text: String,
}

/// How much shorter the run would be.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Gain {
    /// Of the wall time.
    pub share: f64,
    pub seconds: Option<f64>,
    /// As opposed to an estimate.
    pub by_replay: bool,
    pub text: String,
}

/// In seconds since the trace began.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Stretch {
    pub start_s: f64,
    pub end_s: f64,
    pub label: String,
}

/// The view that shows a finding to be true.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Proof {
    pub view: View,
    /// `None` is time.
    pub metric: Option<String>,
    pub colour: Option<Colouring>,
    /// Whether the cause is selected, in place of the symptom.
    pub of_cause: bool,
    /// The run to show alone.
    pub run: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Hypothesis {
    /// What `DiagnosisSettings::refine` takes.
    pub id: String,
    /// An index into the search.
    pub parent: Option<usize>,
    pub depth: usize,
    /// How many were tested before it.
    pub step: usize,
    pub rule: String,
    /// What it adds to its parent: a fault, or a call path, ranks or a phase.
    pub label: String,
    pub verdict: Verdict,
    pub severity: Option<f64>,
    pub path: Vec<String>,
    pub evidence: Vec<Observation>,
    /// Of an unknown one.
    pub experiment: Option<Experiment>,
    /// Whether it has refinements that were not tried.
    pub can_refine: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Accepted,
    Rejected,
    #[default]
    Unknown,
}

/// What would settle a hypothesis.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Experiment {
    pub measurement: String,
    pub command: String,
}

impl Diagnosis {
    /// Reads what `diagnose --json` wrote, or another tool's findings in that form.
    pub fn read(path: &Path) -> Result<Self> {
        let text = crate::import::read_text(path)?;
        let keys: serde_json::Value = serde_json::from_str(&text).in_file(path)?;
        if !keys["findings"].is_array() {
            return Err(Error::file(path, "holds no list called `findings`"));
        }
        let mut diagnosis: Self = serde_json::from_str(&text).in_file(path)?;
        for finding in diagnosis.findings.iter_mut().filter(|finding| finding.title.is_empty()) {
            finding.title = capitalised(&finding.kind.replace('_', " "));
        }
        diagnosis.findings.sort_by(|a, b| b.severity.total_cmp(&a.severity));
        Ok(diagnosis)
    }
}

impl Finding {
    pub fn symptom(&self) -> Place {
        Place { path: self.path.clone(), ranks: self.ranks.clone() }
    }

    /// Changes `state` so that the view it returns proves the finding. Filters stay.
    pub fn show(&self, state: &mut ViewState) -> View {
        let proof = self.proof.clone().unwrap_or_default();
        let place = self.cause.clone().filter(|_| proof.of_cause).unwrap_or_else(|| self.symptom());
        (state.data.metric, state.colouring) = (proof.metric, proof.colour);
        if state.data.comparison.is_none() && self.proof.is_some() {
            state.data.run = proof.run;
        }
        (state.zoom, state.selection) = (NodePath::default(), (!place.path.is_empty()).then(|| place.node_path()));
        if proof.view == View::Ranks {
            (state.rank_chart.mode, state.rank_chart.shows_self) = (RankMode::Order, false);
        }
        proof.view
    }
}

impl Stretch {
    pub fn span(&self) -> Span {
        let [start, end] = [self.start_s, self.end_s].map(crate::trace::nanoseconds);
        Span::new(start, end).within(Span::ALWAYS)
    }

    pub fn describe(&self) -> String {
        let [start, end] = [self.start_s, self.end_s].map(|time| crate::model::Unit::new("s").format(time));
        format!("{}{}from {start} to {end}", self.label, if self.label.is_empty() { "" } else { ", " })
    }
}

impl Place {
    pub fn node_path(&self) -> NodePath {
        NodePath::of_names(self.path.iter().map(String::as_str))
    }

    /// `None` if it names no ranks.
    pub fn rank_set(&self) -> Option<RankSet> {
        (!self.ranks.is_empty()).then(|| self.ranks.iter().copied().collect())
    }
}

fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(input: D) -> Result<T, D::Error> {
    Option::deserialize(input).map(Option::unwrap_or_default)
}

/// Other tools may give a text, a list of texts, or a table of numbers.
fn observations<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Observation>, D::Error> {
    use serde_json::Value;
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    let one = |value: Value| {
        let mut known = Observation::deserialize(&value).ok().filter(|_| value.is_object()).unwrap_or_default();
        if known.text.is_empty() {
            known.text = known.value.map_or_else(|| plain(&value), |number| format!("{} {number}", known.name));
        }
        known
    };
    let named = |(name, value): (String, Value)| Observation {
        text: format!("{name} {}", plain(&value)),
        value: value.as_f64(),
        name,
        ..Observation::default()
    };
    Ok(match Value::deserialize(input)? {
        Value::Null => Vec::new(),
        Value::Array(all) => all.into_iter().map(one).collect(),
        Value::Object(table) => table.into_iter().map(named).collect(),
        text => vec![one(text)],
    })
}
