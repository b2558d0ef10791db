//! Works out new times from new durations, so that no step comes before what it depends on.

use crate::trace::{Time, Trace};

#[derive(Clone, Copy)]
pub enum Source {
    Step {
        track: u32,
        step: u32,
    },
    /// The last entry into a collective operation.
    Operation(u32),
}

/// A step comes no sooner than `lag` after its source.
#[derive(Clone, Copy)]
pub struct Gate {
    pub step: u32,
    pub source: Source,
    pub lag: Time,
}

/// One track's steps from `first` on. Those before keep their times.
#[derive(Default)]
pub struct Schedule {
    pub first: u32,
    /// The earliest time of the first step, and for each later one the least time since the one before.
    pub times: Vec<Time>,
    /// Sorted by step.
    pub gates: Vec<Gate>,
}

#[derive(Clone, Copy, Default)]
struct Cursor {
    /// So many of the times are final.
    done: usize,
    gate: usize,
    /// The latest that the gates of the next step have asked for so far.
    floor: Option<Time>,
    is_blocked: bool,
}

struct Engine<'a> {
    trace: &'a Trace,
    schedules: Vec<Schedule>,
    cursors: Vec<Cursor>,
    /// By operation: how many members are known to have entered, and the last of their entries.
    entries: Vec<(usize, Time)>,
}

/// A track, and the step of it that is needed.
type Goal = (u32, u32);

/// The new times, by track.
pub fn run(trace: &Trace, schedules: Vec<Schedule>) -> Vec<Vec<Time>> {
    let entries = vec![(0, Time::MIN / 2); trace.dependencies().meetings.len()];
    let mut engine = Engine { trace, cursors: vec![Cursor::default(); schedules.len()], schedules, entries };
    let mut goals: Vec<Goal> = (0..engine.cursors.len() as u32).map(|track| (track, u32::MAX)).collect();
    while let Some(&(track, step)) = goals.last() {
        engine.cursors[track as usize].is_blocked = true;
        match engine.advance(track as usize, step) {
            Err(needed) => goals.push(needed),
            Ok(()) => {
                engine.cursors[track as usize].is_blocked = false;
                goals.pop();
            }
        }
    }
    engine.schedules.into_iter().map(|schedule| schedule.times).collect()
}

impl Engine<'_> {
    /// Goes on until `goal` has its time, or until another track has to go on first.
    fn advance(&mut self, track: usize, goal: u32) -> Result<(), Goal> {
        loop {
            let (Schedule { first, times, gates }, cursor) = (&mut self.schedules[track], &mut self.cursors[track]);
            let gate = gates.get(cursor.gate).copied();
            let free = gate.map_or(times.len(), |gate| ((gate.step - *first) as usize).min(times.len()));
            for position in cursor.done..free {
                let earliest =
                    times[position].saturating_add(position.checked_sub(1).map_or(0, |before| times[before]));
                times[position] = cursor.floor.take().map_or(earliest, |floor| floor.max(earliest));
            }
            cursor.done = cursor.done.max(free);
            let Some(gate) = gate.filter(|gate| gate.step <= goal) else { return Ok(()) };
            let source = self.time_of(gate.source)?;
            let cursor = &mut self.cursors[track];
            cursor.floor = cursor.floor.max(source.map(|time| time.saturating_add(gate.lag)));
            cursor.gate += 1;
        }
    }

    /// `None` if it depends on the step that asks, which only a trace that contradicts itself can do.
    fn time_of(&mut self, source: Source) -> Result<Option<Time>, Goal> {
        let operation = match source {
            Source::Step { track, step } => return self.time_of_step(track, step),
            Source::Operation(operation) => operation,
        };
        let series = self.trace.matching().series_of(operation);
        while let Some(records) = series.members.get(self.entries[operation as usize].0) {
            let record = records[(operation - series.first) as usize];
            let track = &self.trace.tracks[record.track as usize];
            let step = track.call(track.collectives[record.index as usize].started).enter;
            let (entry, (count, last)) = (self.time_of_step(record.track, step)?, self.entries[operation as usize]);
            self.entries[operation as usize] = (count + 1, entry.map_or(last, |entry| entry.max(last)));
        }
        Ok(Some(self.entries[operation as usize].1))
    }

    fn time_of_step(&self, track: u32, step: u32) -> Result<Option<Time>, Goal> {
        let (schedule, cursor) = (&self.schedules[track as usize], &self.cursors[track as usize]);
        match step.checked_sub(schedule.first).map(|position| position as usize) {
            None => Ok(Some(self.trace.tracks[track as usize].time(step))),
            Some(position) if position < cursor.done => Ok(Some(schedule.times[position])),
            Some(position) if cursor.is_blocked || position >= schedule.times.len() => Ok(None),
            Some(_) => Err((track, step)),
        }
    }
}
