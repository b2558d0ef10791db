//! How many threads compute, as an exact mean over any stretch of time.

use rayon::prelude::*;

use crate::trace::{Span, Time, Trace};

/// Moments between two stored sums.
const STRIDE: usize = 32;
const GRID_POINTS: Time = 1 << 16;

pub struct Activity {
    starts: Moments,
    ends: Moments,
    /// The work up to each multiple of `pitch`. A wide view reads these, since its searches would all miss the cache.
    grid: Vec<i128>,
    pitch: Time,
    /// For each of the tracks, all its useful time.
    pub useful: Vec<Time>,
}

struct Moments {
    sorted: Vec<Time>,
    /// Of all that come before each stride.
    sums: Vec<i128>,
}

fn sum(moments: &[Time]) -> i128 {
    moments.iter().map(|&moment| i128::from(moment)).sum()
}

impl Moments {
    fn new(by_track: Vec<Vec<Time>>) -> Self {
        let mut sorted = by_track.concat();
        drop(by_track);
        // This sort merges the runs that are in order already.
        sorted.par_sort();
        let mut sums = vec![0];
        sorted.chunks(STRIDE).for_each(|stride| sums.push(sums[sums.len() - 1] + sum(stride)));
        Self { sorted, sums }
    }

    /// The time that has passed since each earlier moment, summed.
    fn elapsed(&self, now: Time) -> i128 {
        let count = self.sorted.partition_point(|&moment| moment < now);
        count as i128 * i128::from(now) - self.sums[count / STRIDE] - sum(&self.sorted[count / STRIDE * STRIDE..count])
    }
}

impl Activity {
    pub fn new(trace: &Trace, tracks: &[usize]) -> Self {
        let bursts = |&track: &usize| {
            let (track, mut starts, mut ends) = (&trace.tracks[track], Vec::new(), Vec::new());
            for step in track.steps().filter(|&step| trace.is_useful(track, track.node(step))) {
                if ends.pop_if(|end| *end == track.time(step)).is_none() {
                    starts.push(track.time(step));
                }
                ends.push(track.end_of(step));
            }
            (starts, ends)
        };
        let (starts, ends): (Vec<Vec<Time>>, Vec<Vec<Time>>) = tracks.par_iter().map(bursts).unzip();
        let useful = starts.iter().zip(&ends).map(|(starts, ends)| (sum(ends) - sum(starts)) as Time).collect();
        let (starts, ends, pitch) = (Moments::new(starts), Moments::new(ends), trace.span.end / GRID_POINTS + 1);
        let grid =
            (0..GRID_POINTS).into_par_iter().map(|point| starts.elapsed(point * pitch) - ends.elapsed(point * pitch));
        Self { grid: grid.collect(), starts, ends, pitch, useful }
    }

    /// The nearest at whose multiples edges are quick.
    pub fn step_near(&self, step: Time) -> Time {
        if step < self.pitch { step } else { (step + self.pitch / 2) / self.pitch * self.pitch }
    }

    fn worked(&self, now: Time) -> i128 {
        let stored = self.grid.get((now / self.pitch) as usize).filter(|_| now % self.pitch == 0);
        stored.copied().unwrap_or_else(|| self.starts.elapsed(now) - self.ends.elapsed(now))
    }

    /// For each stretch between neighbouring `edges`, the share of the threads that compute.
    pub fn between(&self, edges: &[Time]) -> Vec<f64> {
        let worked: Vec<i128> = edges.iter().map(|&edge| self.worked(edge)).collect();
        let share = |(worked, edges): (&[i128], &[Time])| {
            (worked[1] - worked[0]) as f64 / ((edges[1] - edges[0]).max(1) as f64 * self.useful.len() as f64)
        };
        worked.windows(2).zip(edges.windows(2)).map(share).collect()
    }

    pub fn during(&self, span: Span) -> f64 {
        self.between(&[span.start, span.end])[0]
    }
}
