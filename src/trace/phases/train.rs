//! Finds where a series of calls recurs at a steady pace.

use std::ops::Range;

use super::signal::strongest_lag;
use super::{Call, median};

/// Neighbouring iterations of a loop with a period typically differ by less than this share.
pub const MOST_JITTER: f64 = 0.2;
/// A lasting change of pace by this factor is another phase, and a passing one a perturbation.
pub const PACE_CHANGE: f64 = 1.25;
/// A call that fills this share of an iteration is the iteration.
pub const FILLING: f64 = 0.75;

/// From one marker to the next.
#[derive(Clone, Copy)]
struct Beat {
    length: f64,
    calls: usize,
    is_filled: bool,
}

fn beats(calls: &[Call], markers: &[usize]) -> Vec<Beat> {
    let beat = |pair: &[usize]| {
        let (call, next) = (&calls[pair[0]], &calls[pair[1]]);
        let length = (next.start - call.start) as f64;
        Beat { length, calls: pair[1] - pair[0], is_filled: !call.is_mpi && call.length() >= FILLING * length }
    };
    markers.windows(2).map(beat).collect()
}

/// As a share of their mean.
pub fn difference(a: f64, b: f64) -> f64 {
    if a + b > 0.0 { 2.0 * (a - b).abs() / (a + b) } else { 2.0 }
}

/// How many of `markers` make one iteration: the fewest after which their spacing repeats about as well as after any.
pub fn stride(calls: &[Call], markers: &[usize]) -> usize {
    let beats = beats(calls, markers);
    let lengths: Vec<f64> = beats.iter().map(|beat| beat.length.sqrt()).collect();
    let short = 1..=(markers.len() / 3).min(32);
    let long = (markers.len() > 99).then(|| strongest_lag(&lengths)).flatten().filter(|lag| !short.contains(lag));
    let misfit = |stride: usize| {
        let (mut apart, mut together, mut unlike) = (0.0, f64::MIN_POSITIVE, 0.0);
        for (beat, later) in beats.iter().zip(&beats[stride..]) {
            let weight = (beat.length + later.length) / 2.0;
            (apart, together) = (apart + (beat.length - later.length).abs(), together + weight);
            unlike += weight * difference(beat.calls as f64, later.calls as f64).min(1.0);
        }
        (stride, (apart + unlike / 2.0) / together)
    };
    let misfits: Vec<(usize, f64)> = short.chain(long).map(misfit).collect();
    let least = misfits.iter().map(|&(_, misfit)| misfit).fold(f64::INFINITY, f64::min);
    misfits.iter().find(|&&(_, misfit)| misfit <= (1.5 * least).max(least + 0.1)).map_or(1, |&(stride, _)| stride)
}

/// The longest stretch of `markers` that keeps a pace, perturbations included.
pub fn longest(calls: &[Call], markers: &[usize]) -> Option<Range<usize>> {
    let series = Series::new(beats(calls, markers))?;
    let (pieces, is_mpi) = (series.pieces(), calls[markers[0]].is_mpi);
    let accepted = |core: Range<usize>| {
        let beats = |group: Range<usize>| series.trimmed(pieces[group.start].start..pieces[group.end - 1].end);
        let whole = series.with_fringes(&pieces, core.clone());
        [beats(whole), beats(core)]
            .into_iter()
            .find(|beats| series.is_convincing(beats) && !(is_mpi && series.is_mostly_pauses(beats)))
    };
    let time = |beats: &Range<usize>| calls[markers[beats.end]].start - calls[markers[beats.start]].start;
    let mut cores = series.cores(&pieces);
    cores.sort_by_key(|core| std::cmp::Reverse(time(&(pieces[core.start].start..pieces[core.end - 1].end))));
    cores.into_iter().take(8).filter_map(accepted).max_by_key(time).map(|beats| beats.start..beats.end + 1)
}

struct Series {
    beats: Vec<Beat>,
    /// The running median of their lengths, which passes over single slow ones.
    pace: Vec<f64>,
    time: f64,
}

impl Series {
    fn new(beats: Vec<Beat>) -> Option<Self> {
        let width = beats.len().min(5);
        let around = |beat: usize| {
            let first = beat.saturating_sub(2).min(beats.len() - width);
            median(beats[first..first + width].iter().map(|beat| beat.length))
        };
        let (pace, time) = ((0..beats.len()).map(around).collect(), beats.iter().map(|beat| beat.length).sum());
        (beats.len() >= 2).then_some(Self { beats, pace, time })
    }

    /// Whether the program left the loop here to do something else.
    fn is_break(&self, beat: usize) -> bool {
        let Beat { length, calls, is_filled } = self.beats[beat];
        let is_like_neighbour = |other: usize| self.beats.get(other).is_some_and(|other| other.calls == calls);
        let is_stall = is_like_neighbour(beat.wrapping_sub(1)) && is_like_neighbour(beat + 1);
        !is_filled && !is_stall && length > 4.0 * self.pace[beat] && length > 0.1 * self.time
    }

    fn have_same_pace(&self, a: usize, b: usize) -> bool {
        self.pace[a].max(self.pace[b]) <= PACE_CHANGE * self.pace[a].min(self.pace[b])
    }

    /// Cut where the pace jumps. A break is a piece of its own.
    fn pieces(&self) -> Vec<Range<usize>> {
        let is_cut =
            |&beat: &usize| !self.have_same_pace(beat - 1, beat) || self.is_break(beat - 1) || self.is_break(beat);
        let cuts: Vec<usize> =
            [0].into_iter().chain((1..self.beats.len()).filter(is_cut)).chain([self.beats.len()]).collect();
        cuts.windows(2).map(|pair| pair[0]..pair[1]).collect()
    }

    fn jitters(&self, beats: &Range<usize>) -> impl Iterator<Item = f64> {
        self.beats[beats.clone()].windows(2).map(|pair| difference(pair[0].length, pair[1].length))
    }

    /// A few beats agree by chance more easily, so they have to agree better, and in their calls too.
    fn is_steady(&self, beats: &Range<usize>) -> bool {
        let calls =
            self.beats[beats.clone()].windows(2).map(|pair| difference(pair[0].calls as f64, pair[1].calls as f64));
        beats.len() >= 2
            && median(self.jitters(beats)) <= MOST_JITTER.min(0.04 * beats.len() as f64)
            && (beats.len() > 4 || self.beats[beats.start].is_filled || median(calls) <= MOST_JITTER)
    }

    /// Runs of pieces that start and end steadily at one pace, and spend most of their beats at it.
    fn cores(&self, pieces: &[Range<usize>]) -> Vec<Range<usize>> {
        let mut cores: Vec<Range<usize>> = Vec::new();
        let mut first_joinable = 0;
        for (index, piece) in pieces.iter().enumerate() {
            if self.is_break(piece.start) {
                first_joinable = cores.len();
            } else if self.is_steady(piece) {
                let continues = |&known: &usize| {
                    let (start, end) = (pieces[cores[known].start].start, pieces[cores[known].end - 1].end);
                    self.have_same_pace(end - 1, piece.start) && 2 * (piece.start - end) <= piece.end - start
                };
                let continued = (first_joinable..cores.len()).rev().take(16).find(continues);
                let start = continued.map_or(index, |known| cores[known].start);
                cores.truncate(continued.unwrap_or(cores.len()));
                cores.push(start..index + 1);
            }
        }
        cores
    }

    /// Adds the warm-up and the unsteady iterations on both sides.
    fn with_fringes(&self, pieces: &[Range<usize>], core: Range<usize>) -> Range<usize> {
        let beats = pieces[core.start].start..pieces[core.end - 1].end;
        let usual_calls = self.usual_calls(&beats);
        let is_fringe = |piece: &&Range<usize>| {
            let is_phase = piece.len() > 4.max(beats.len() / 10) && self.is_steady(piece);
            let is_alike = |beat: &Beat| beat.is_filled || beat.calls == usual_calls;
            let is_in_scale = difference(self.pace[piece.start], self.pace[beats.start]) < 1.5;
            !is_phase && !self.is_break(piece.start) && is_in_scale && self.beats[(*piece).clone()].iter().all(is_alike)
        };
        let before = pieces[..core.start].iter().rev().take_while(is_fringe).count();
        core.start - before..core.end + pieces[core.end..].iter().take_while(is_fringe).count()
    }

    fn usual_calls(&self, beats: &Range<usize>) -> usize {
        median(self.beats[beats.clone()].iter().map(|beat| beat.calls as f64)) as usize
    }

    /// Without calls of the same function from start-up and output.
    fn trimmed(&self, beats: Range<usize>) -> Range<usize> {
        let usual_calls = self.usual_calls(&beats);
        let belongs = |&index: &usize| {
            let beat = self.beats[index];
            let room = if beat.calls == usual_calls { 1.2 } else { 2.0 * MOST_JITTER };
            let is_alike = difference(beat.calls as f64, usual_calls as f64) < 1.0;
            beat.is_filled || (is_alike && difference(beat.length, self.pace[index]) <= room)
        };
        beats.clone().find(belongs).zip(beats.rev().find(belongs)).map_or(0..0, |(first, last)| first..last + 1)
    }

    /// Bursts of calls are steady too, but hold little of the time. A stall or two may take any time.
    fn is_mostly_pauses(&self, beats: &Range<usize>) -> bool {
        let mut lengths: Vec<f64> = self.beats[beats.clone()].iter().map(|beat| beat.length).collect();
        lengths.sort_unstable_by(f64::total_cmp);
        let usual = lengths[lengths.len() / 2];
        let (short, long) = lengths.split_at(lengths.partition_point(|&length| length <= 4.0 * usual));
        long.iter().rev().skip(2).sum::<f64>() > short.iter().sum()
    }

    /// A small part of a series has to be steadier than chance makes the best part of a random one.
    fn is_convincing(&self, beats: &Range<usize>) -> bool {
        let evidence =
            || self.jitters(beats).map(|jitter| (0.75 * MOST_JITTER / jitter).ln().clamp(-1.5, 2.5)).sum::<f64>();
        self.is_steady(beats)
            && (5 * beats.len() >= 4 * self.beats.len() || evidence() > (self.beats.len() as f64).ln() + 5.0)
    }
}
