//! The changes that a replay can try.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::model::{Class, NodeId, RankSet, Unit};
use crate::text::times;
use crate::trace::network::RENDEZVOUS_BYTES;
use crate::trace::{Code, Manner, Network, Span, Time, Trace, Track, nanoseconds, seconds};

/// A shorter step than this is taken for the cost of recording it.
const MAX_PROBE_COST: Time = 5_000;
/// It keeps times within their range.
const MAX_FACTOR: f64 = 1e6;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WhatIf {
    /// In each step of the program, all ranks spend the mean time in it.
    Balance(Code),
    /// Its time is multiplied by `factor`. The MPI calls within it are not, unless it is one itself.
    Scale { code: Code, factor: f64, ranks: Option<RankSet> },
    /// In seconds.
    Latency(f64),
    /// In bytes a second.
    Bandwidth(f64),
    /// The processors are so many times as fast.
    Speed(f64),
    /// MPI's calls take no time but for waiting, and for starting and ending MPI.
    IdealNetwork,
    /// Without the recorder's flushes, and its cost for each event. That is in seconds, and `None` estimates it.
    NoOverhead(Option<f64>),
}

impl WhatIf {
    /// It follows "with".
    pub fn describe(&self) -> String {
        match self {
            Self::Balance(code) => format!("{} balanced", code.name()),
            Self::Scale { code, factor, ranks } => {
                let place = ranks.as_ref().map(|ranks| format!(" on {}", ranks.describe()));
                format!("{} taking {} as long{}", code.name(), times(*factor), place.unwrap_or_default())
            }
            Self::Latency(latency) => format!("a latency of {}", Unit::new("s").format(*latency)),
            Self::Bandwidth(rate) => format!("a bandwidth of {}/s", Unit::new("bytes").format(*rate)),
            Self::Speed(factor) => format!("processors {} as fast", times(*factor)),
            Self::IdealNetwork => "an ideal network".into(),
            Self::NoOverhead(_) => "no cost of measurement".into(),
        }
    }

    pub fn describe_all(all: &[Self]) -> String {
        if all.is_empty() { "no change".into() } else { all.iter().map(Self::describe).collect::<Vec<_>>().join(", ") }
    }

    fn check(&self) -> Result<()> {
        let (what, value, range) = match *self {
            Self::Scale { factor, .. } => ("a function's factor", factor, 0.0..=MAX_FACTOR),
            Self::Speed(factor) => ("the processors' speed", factor, 1.0 / MAX_FACTOR..=MAX_FACTOR),
            Self::Latency(latency) => ("the latency in seconds", latency, 0.0..=1e3),
            Self::Bandwidth(rate) => ("the bandwidth in bytes a second", rate, 1.0..=1e18),
            Self::NoOverhead(Some(cost)) => ("the cost of an event in seconds", cost, 0.0..=1e3),
            _ => return Ok(()),
        };
        let (least, most) = (range.start(), range.end());
        let refusal = || Error::Request(format!("{what} must lie between {least} and {most}, and {value} does not"));
        range.contains(&value).then_some(()).ok_or_else(refusal)
    }
}

/// What a list of what-ifs comes to in one trace.
pub(super) struct Changes {
    /// Each with the nodes and the ranks that it applies to.
    pub scalings: Vec<(f64, Vec<bool>, Option<RankSet>)>,
    /// The nodes of each function to balance.
    pub balancings: Vec<Vec<bool>>,
    speed: f64,
    /// As measured, and as it is to be.
    pub networks: [Network; 2],
    pub rendezvous_bytes: u64,
    pub is_ideal: bool,
    /// Set if the cost of measurement is taken out.
    pub probe_cost: Option<Time>,
}

impl Changes {
    pub fn ideal() -> Self {
        Self {
            scalings: Vec::new(),
            balancings: Vec::new(),
            speed: 1.0,
            networks: Default::default(),
            rendezvous_bytes: RENDEZVOUS_BYTES,
            is_ideal: true,
            probe_cost: None,
        }
    }

    pub fn new(trace: &Trace, what_ifs: &[WhatIf]) -> Result<Self> {
        let mut changes = Self::ideal();
        if !what_ifs.contains(&WhatIf::IdealNetwork) {
            (changes.is_ideal, changes.rendezvous_bytes) = (false, trace.rendezvous_bytes());
            changes.networks = [trace.network(); 2];
        }
        for what_if in what_ifs {
            what_if.check()?;
            match what_if {
                WhatIf::Balance(code) => changes.balancings.push(code.marks(&trace.tree)?),
                WhatIf::Scale { code, factor, ranks } => {
                    changes.scalings.push((*factor, scaled_nodes(trace, code)?, ranks.clone()));
                }
                WhatIf::Latency(latency) => changes.networks[1].latency_s = *latency,
                WhatIf::Bandwidth(rate) => changes.networks[1].seconds_per_byte = rate.recip(),
                WhatIf::Speed(factor) => changes.speed *= factor,
                WhatIf::IdealNetwork => {}
                WhatIf::NoOverhead(cost) => {
                    changes.probe_cost = Some(nanoseconds(cost.unwrap_or_else(|| trace.probe_cost_s())));
                }
            }
        }
        Ok(changes)
    }

    /// What the times of a track's nodes are multiplied by.
    pub fn factors(&self, trace: &Trace, track: &Track) -> Vec<f64> {
        let is_here = |ranks: &Option<RankSet>| ranks.as_ref().is_none_or(|ranks| ranks.contains(track.location.rank));
        let factor = |node: NodeId| {
            let plain = match trace.classes[node.index()] {
                _ if node == NodeId::ROOT && !trace.works_outside_calls(track) => 1.0,
                Class::Computation => self.speed.recip(),
                Class::Overhead if self.probe_cost.is_some() => 0.0,
                _ if trace.manner(node) == Manner::SetsUp => 1.0,
                class if self.is_ideal && class.is_mpi() && class != Class::MpiIo => 0.0,
                _ => 1.0,
            };
            let scalings = self.scalings.iter().filter(|(_, nodes, ranks)| nodes[node.index()] && is_here(ranks));
            scalings.fold(plain, |product, (factor, ..)| product * factor)
        };
        trace.tree.nodes().map(factor).collect()
    }

    /// The length of a stretch of a step, less what the recorder took of it.
    #[inline]
    pub fn unperturbed(&self, track: &Track, span: Span) -> Time {
        let Some(probe_cost) = self.probe_cost else { return span.length() };
        let flushes = &track.flushes[track.flushes.partition_point(|flush| flush.end <= span.start)..];
        let flushed = flushes.iter().take_while(|flush| flush.start < span.end).map(|it| it.within(span).length());
        (span.length() - flushed.sum::<Time>() - probe_cost).max(0)
    }
}

fn scaled_nodes(trace: &Trace, code: &Code) -> Result<Vec<bool>> {
    let mut marks = code.marks(&trace.tree)?;
    let is_mpi = |node: usize| trace.classes[node].is_mpi();
    if (0..marks.len()).any(|node| marks[node] && !is_mpi(node)) {
        (0..marks.len()).for_each(|node| marks[node] &= !is_mpi(node));
    }
    Ok(marks)
}

impl Trace {
    /// The shortest time between two entries or exits, which is as much as recording one can have cost.
    pub fn probe_cost_s(&self) -> f64 {
        let steps = self.tracks.iter().flat_map(|track| track.times.windows(2)).map(|pair| pair[1] - pair[0]);
        seconds(steps.filter(|length| (1..=MAX_PROBE_COST).contains(length)).min().unwrap_or(0))
    }
}
