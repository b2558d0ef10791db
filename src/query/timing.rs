//! Which stretch of a trace is shown, and whether as measured or as predicted.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::DataChoice;
use super::cache::Cache;
use super::compare::Comparison;
use crate::error::{Error, Result};
use crate::model::{Dimension, Run, Unit};
use crate::progress::Progress;
use crate::trace::{Code, Span, WhatIf, nanoseconds, seconds};

/// In a comparison, a prediction has its run's name and then this.
const PREDICTED: &str = " (predicted)";

/// Of the run that a side of a comparison names, or that it is a prediction of.
pub fn measured_name(name: &str) -> &str {
    name.strip_suffix(PREDICTED).unwrap_or(name)
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Window {
    /// From its first entry to its last exit.
    Within(Code),
    /// Seconds since the measured trace began. In a prediction, it is the stretch in which the same happens.
    Between([f64; 2]),
}

/// In seconds or bytes, which a bare number is too.
pub fn parse_quantity(text: &str, dimension: Dimension, base: &str) -> Option<f64> {
    let number = text.trim().trim_end_matches(char::is_alphabetic);
    let unit = Unit::new(Some(&text.trim()[number.len()..]).filter(|unit| !unit.is_empty()).unwrap_or(base));
    let factor = unit.factor_to(&Unit::new(base)).filter(|_| unit.dimension() == dimension)?;
    number.trim().parse::<f64>().ok().filter(|value| value.is_finite() && *value >= 0.0).map(|value| value * factor)
}

pub fn parse_time(text: &str) -> Result<f64, &'static str> {
    parse_quantity(text, Dimension::Time, "s").ok_or("expected a time, such as 0.5, 20ms or 2us")
}

impl Window {
    /// Such as `300ms..1s`.
    pub fn between(text: &str) -> Result<Self, &'static str> {
        let (start, end) = text.split_once("..").ok_or("expected two times, such as 1.5..2")?;
        let times = Some([parse_time(start)?, parse_time(end)?]).filter(|[start, end]| start < end);
        times.map(Self::Between).ok_or("it must end after it starts")
    }

    /// `span` is on the run's own time axis.
    pub fn of_span(run: &Run, span: Span) -> Self {
        let measured = |time| match run.trace().and_then(|trace| Some((trace, trace.measured.as_ref()?))) {
            Some((predicted, measured)) => predicted.moment_in(measured, time),
            None => time,
        };
        Self::Between([span.start, span.end].map(|time| seconds(measured(time))))
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Within(code) => format!("within {}", code.name()),
            Self::Between([start, end]) => {
                // Enough digits to tell the ends apart.
                let digits = (2.0 - (end - start).log10().floor()).clamp(0.0, 9.0) as usize;
                format!("from {start:.digits$} s to {end:.digits$} s")
            }
        }
    }

    pub fn span(&self, run: &Run) -> Result<Span> {
        let trace = run.needed_trace("a stretch of time")?;
        let span = match self {
            Self::Within(code) => trace.span_of(&code.marks(&trace.tree)?),
            Self::Between(ends) => {
                let [start, end] = ends.map(nanoseconds).map(|time| match &trace.measured {
                    Some(measured) => measured.moment_in(trace, time),
                    None => time,
                });
                Some(Span::new(start, end.max(start)).within(trace.span))
            }
        };
        span.filter(|span| span.start < span.end).ok_or_else(|| {
            let (name, length) = (&run.about.name, Unit::new("s").format(trace.span.seconds()));
            Error::Request(format!("{name} lasts {length}, and no time passes {}", self.describe()))
        })
    }
}

impl DataChoice {
    /// Such as `within solve, predicted with an ideal network`.
    pub fn timing(&self) -> Option<String> {
        let what_if =
            (!self.what_if.is_empty()).then(|| format!("predicted with {}", WhatIf::describe_all(&self.what_if)));
        let parts: Vec<String> = self.window.iter().map(Window::describe).chain(what_if).collect();
        (!parts.is_empty()).then(|| parts.join(", "))
    }

    /// The chosen runs as measured, against the same as predicted.
    pub fn compare_with_prediction(&mut self, loaded: &[Arc<Run>]) {
        let names = || loaded.iter().map(|run| run.about.name.clone()).filter(|name| !name.ends_with(PREDICTED));
        let known = self.comparison.get_or_insert_default();
        if known.is_with_prediction() {
            return;
        }
        let measured: Vec<String> = self.run.take().map_or_else(|| names().collect(), |name| vec![name]);
        let predicted = measured.iter().map(|name| format!("{name}{PREDICTED}")).collect();
        *known = Comparison { basis: known.basis, look: known.look, ..Comparison::of_runs(measured, predicted) };
    }

    pub fn forget_what_if(&mut self) {
        self.what_if.clear();
        self.comparison.take_if(|comparison| comparison.is_with_prediction());
    }
}

impl Comparison {
    fn names(&self) -> impl Iterator<Item = &String> {
        self.before.runs.iter().chain(&self.after.runs)
    }

    pub fn is_with_prediction(&self) -> bool {
        self.names().any(|name| name.ends_with(PREDICTED))
    }
}

/// All of a choice that changes the runs themselves.
#[derive(Clone, PartialEq)]
pub(super) struct Timing {
    window: Option<Window>,
    what_if: Vec<WhatIf>,
    is_beside_measured: bool,
}

impl Timing {
    pub fn of(choice: &DataChoice) -> Self {
        let is_beside_measured =
            !choice.what_if.is_empty() && choice.comparison.iter().any(Comparison::is_with_prediction);
        Self { window: choice.window.clone(), what_if: choice.what_if.clone(), is_beside_measured }
    }
}

/// The loaded runs, and what timings made of them.
pub(super) struct TimedRuns {
    pub loaded: Arc<[Arc<Run>]>,
    predictions: Cache<(usize, Vec<WhatIf>), Run>,
    /// For each loaded run, what it became or why it cannot.
    timed: Cache<Timing, Vec<Result<Vec<Arc<Run>>>>>,
}

impl TimedRuns {
    pub fn new(loaded: Vec<Arc<Run>>) -> Self {
        Self { predictions: Cache::new(loaded.len() + 1), timed: Cache::new(3), loaded: loaded.into() }
    }

    /// A run that the timing does not apply to is an error if it is on show, and is otherwise left out.
    pub fn get(&mut self, choice: &DataChoice, progress: &Progress) -> Result<Arc<[Arc<Run>]>> {
        if choice.window.is_none() && choice.what_if.is_empty() {
            return Ok(self.loaded.clone());
        }
        let (timing, Self { loaded, predictions, timed }) = (Timing::of(choice), self);
        let mut apply = |index: usize, measured: &Arc<Run>| {
            let mut runs =
                Vec::from_iter((timing.what_if.is_empty() || timing.is_beside_measured).then(|| measured.clone()));
            if !timing.what_if.is_empty() {
                let predicted =
                    predictions.get((index, timing.what_if.clone()), || measured.predicted(&timing.what_if))?;
                let mut predicted = Run::clone(&predicted);
                predicted.about.name += if timing.is_beside_measured { PREDICTED } else { "" };
                runs.push(Arc::new(predicted));
            }
            let cut = |run: Arc<Run>| match &timing.window {
                Some(window) => run.during(window.span(&run)?).map(Arc::new),
                None => Ok(run),
            };
            runs.into_iter().map(cut).collect()
        };
        let all =
            || loaded.iter().enumerate().map(|(index, run)| progress.check().map(|()| apply(index, run))).collect();
        let outcomes = timed.get(timing.clone(), all)?;
        let is_shown = |run: &Run| match &choice.comparison {
            Some(comparison) => comparison.names().any(|name| measured_name(name) == run.about.name),
            None => choice.run.as_ref().is_none_or(|name| *name == run.about.name),
        };
        let kept = outcomes.iter().zip(loaded.iter()).filter(|(outcome, run)| outcome.is_ok() || is_shown(run));
        Ok(kept.map(|(outcome, _)| outcome.clone()).collect::<Result<Vec<_>>>()?.concat().into())
    }
}
