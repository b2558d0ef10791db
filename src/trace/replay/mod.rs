//! Replays a trace with other durations. Each track keeps its order of events, and each message its partner.

mod balance;
mod doubt;
pub(super) mod engine;
mod schedule;
mod what_if;

use std::sync::Arc;

use rayon::prelude::*;

pub use doubt::Doubt;
pub use what_if::WhatIf;

use super::polling::PollingLoop;
use super::{Span, Time, Trace, Track};
use crate::error::{Error, Result};
use crate::model::{About, Run};
use engine::Schedule;
use what_if::Changes;

impl Trace {
    pub fn replayed(&self, what_ifs: &[WhatIf]) -> Result<Self> {
        let changes = Changes::new(self, what_ifs)?;
        let targets = changes.balancings.iter().chain(changes.scalings.iter().map(|(_, marks, _)| marks));
        targets.into_iter().try_for_each(|marks| self.check_is_tied(marks))?;
        let widen = |wider: Option<Self>, marks: &Vec<bool>| {
            balance::with_room(wider.as_ref().unwrap_or(self), marks).or(wider)
        };
        let wider = changes.balancings.iter().fold(None, widen);
        let trace = wider.as_ref().unwrap_or(self);
        let mut schedules = trace.schedules(&changes, Span::ALWAYS);
        if !changes.balancings.iter().all(|marks| balance::balance(trace, marks, &mut schedules)) {
            return Err(Error::Request(
                "there is no work to balance in MPI's own calls; name the code they wait for".into(),
            ));
        }
        let mut times = engine::run(trace, schedules);
        for ((track, times), loops) in trace.tracks.iter().zip(&mut times).zip(&trace.dependencies().loops) {
            for PollingLoop { first, last, .. } in loops {
                spread(&track.times, times, *first, last.enter);
                spread(&track.times, times, last.enter, last.leave);
            }
        }
        for (index, track) in trace.tracks.iter().enumerate().filter(|(_, track)| track.is_loose()) {
            let main = trace.tracks_of_rank(track.location.rank).start;
            times[index] =
                track.times.iter().map(|&time| moved(&trace.tracks[main].times, &times[main], time)).collect();
        }
        if times.iter().filter_map(|times| times.last()).any(|&end| end > Span::ALWAYS.end / 4) {
            return Err(Error::Request("the predicted run would last for years".into()));
        }
        let mut replayed = trace.retimed(times);
        if changes.probe_cost.is_some() {
            replayed.tracks.iter_mut().for_each(|track| track.flushes.clear());
        }
        Ok(replayed)
    }

    /// How long `window` would take if MPI took no time but for waiting.
    pub fn ideal_runtime(&self, window: Span) -> Time {
        let times = engine::run(self, self.schedules(&Changes::ideal(), window));
        let mains = || self.tracks.iter().zip(&times).filter(|(track, _)| track.location.thread == 0);
        let measured = mains().filter_map(|(track, _)| Some(track.span()?.end.min(window.end))).max();
        let ideal = mains().filter_map(|(_, times)| times.last().copied()).max();
        window.length() - measured.zip(ideal).map_or(0, |(measured, ideal)| measured - ideal)
    }

    fn schedules(&self, changes: &Changes, window: Span) -> Vec<Schedule> {
        self.dependencies();
        let of_track = |(index, track): (usize, &Track)| match track.is_loose() {
            true => Schedule::default(),
            false => schedule::schedule(self, index, changes, window),
        };
        self.tracks.par_iter().enumerate().map(of_track).collect()
    }

    fn check_is_tied(&self, marks: &[bool]) -> Result<()> {
        let runs_it = |track: &&Track| track.is_loose() && track.steps().any(|step| marks[track.node(step).index()]);
        self.tracks.iter().find(runs_it).map_or(Ok(()), |Track { location, .. }| {
            let place = format!("thread {} of rank {}", location.thread, location.rank);
            Err(Error::Request(format!(
                "that code runs on {place}, and the trace does not say who waits for that thread"
            )))
        })
    }

    /// The time in a replay of this trace, or in the trace that this replays, at which the ranks have come as far.
    pub fn moment_in(&self, other: &Self, time: Time) -> Time {
        let pairs = self.tracks.iter().zip(&other.tracks).filter(|(own, _)| own.location.thread == 0);
        let pairs = pairs.filter(|(own, other)| own.times.len() == other.times.len() && !own.times.is_empty());
        let times: Vec<i128> = pairs.map(|(own, other)| moved(&own.times, &other.times, time).into()).collect();
        match time {
            _ if time >= self.span.end => other.span.end,
            _ if time <= self.span.start || times.is_empty() => time,
            _ => (times.iter().sum::<i128>() / times.len() as i128) as Time,
        }
    }
}

impl Track {
    /// Nothing ties it to other threads, so it can only keep pace with its rank's first.
    fn is_loose(&self) -> bool {
        self.location.thread > 0 && self.calls.is_empty() && self.teams.is_empty()
    }
}

/// Puts the steps between two others where they were in proportion.
fn spread(old: &[Time], new: &mut [Time], first: u32, last: u32) {
    let (first, last) = (first as usize, last as usize);
    for step in first + 1..last {
        new[step] = moved(&[old[first], old[last]], &[new[first], new[last]], old[step]);
    }
}

/// Where `time` goes if the steps at `old` move to `new`.
fn moved(old: &[Time], new: &[Time], time: Time) -> Time {
    let next = old.partition_point(|&start| start <= time);
    match (next.checked_sub(1).filter(|_| old.len() == new.len()), old.get(next)) {
        (None, _) => time.min(new.first().copied().unwrap_or(time)),
        (Some(last), None) => new[last] + time - old[last],
        (Some(step), Some(end)) => {
            let stretched = i128::from(time - old[step]) * i128::from(new[next] - new[step]);
            new[step] + (stretched / i128::from(end - old[step])) as Time
        }
    }
}

impl Run {
    /// The run that would be, on the same tree and under the same name.
    pub fn predicted(&self, what_ifs: &[WhatIf]) -> Result<Self> {
        let measured = self.needed_trace("a prediction")?;
        let replayed = Trace { measured: Some(measured.clone()), ..measured.replayed(what_ifs)? };
        let note = format!("predicted, with {}; counters are as measured", WhatIf::describe_all(what_ifs));
        let about = About { notes: [&self.about.notes[..], &[note]].concat(), ..self.about.clone() };
        self.of_trace(about, Arc::new(replayed), None)
    }
}
