//! What the views of a trace show.

mod activity;
mod matrix;
mod survey;

use std::sync::Arc;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

pub use activity::Activity;
pub use matrix::{Cell, Matrix};
pub use survey::{Message, Survey};

use super::Measure;
use super::state::choices;
use crate::error::{Error, Result};
use crate::model::{NodeId, Run};
use crate::trace::{Span, Time, Trace, seconds};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TimelineSettings {
    pub hidden: Vec<Layer>,
    /// `None` is bytes, or waiting where there are no messages.
    pub matrix: Option<Exchange>,
}

impl TimelineSettings {
    pub fn shows(&self, layer: Layer) -> bool {
        !self.hidden.contains(&layer)
    }
}

choices! {
    /// What the timeline draws besides the calls.
    Layer {
        #[default]
        Messages => "Messages",
        Waits => "Waits",
        CriticalPath => "Critical path",
        /// The signal, the phases and their iterations
        Phases => "Signal and phases",
    }
}

choices! {
    /// What passes from one rank to another.
    Exchange {
        #[default]
        Bytes => "Bytes",
        Messages => "Messages",
        /// The time for which one rank keeps another waiting, in collective operations too
        Waiting => "Waiting",
    }
}

/// The first of the runs on show that has a trace.
pub struct Traced {
    pub run: Arc<Run>,
    pub trace: Arc<Trace>,
    /// For each node of the trace, its place in the tree on show, unless a filter took it out.
    pub places: Vec<Option<NodeId>>,
}

impl Traced {
    pub fn of(measure: &Measure) -> Result<Self> {
        let mut runs = measure.series.runs();
        let found = runs.find_map(|run| Some((run.clone(), run.trace()?.clone())));
        let lacking = || Error::Request("this view needs a trace; a profile has no time axis".into());
        let ((run, trace), profile) = (found.ok_or_else(lacking)?, &measure.series.profile);
        let index = profile.runs().iter().position(|known| Arc::ptr_eq(known, &run)).unwrap_or(0);
        Ok(Self { places: trace.tree.nodes().map(|node| profile.place(index, node)).collect(), run, trace })
    }

    /// The stretch that the numbers on show are of.
    pub fn window(&self) -> Span {
        self.run.window().unwrap_or(self.trace.span)
    }
}

/// In the unit that suits `latest`, with the decimals that it takes to tell moments `step` apart.
pub fn moment(time: Time, latest: Time, step: f64) -> String {
    let units = [(1e9, "s"), (1e6, "ms"), (1e3, "µs")];
    let (size, unit) = units.into_iter().find(|(size, _)| latest as f64 >= *size).unwrap_or((1.0, "ns"));
    let decimals = ((size / step.max(1.0)).log10() - 1e-9).ceil().max(0.0) as usize;
    if time == 0 { "0".into() } else { format!("{:.decimals$} {unit}", time as f64 / size) }
}

/// Such as `1.250 s to 1.375 s`.
pub fn from_to(span: Span) -> String {
    let [start, end] = [span.start, span.end].map(|time| moment(time, span.end, span.length() as f64 / 100.0));
    format!("{start} to {end}")
}

pub fn duration(time: Time) -> String {
    crate::model::Unit::new("s").format(seconds(time))
}
