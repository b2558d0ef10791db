//! Tells a loop's perturbed iterations from its usual ones, and picks two that stand for the usual ones.

use rayon::prelude::*;

use super::train::PACE_CHANGE;
use super::{Loop, length, median};
use crate::trace::{Span, Trace, Track};

/// Pairs of iterations that are tried.
const MOST_CANDIDATES: usize = 64;

/// Those that are slow against the loop's trend, and those that `flushes` touch.
pub fn perturbed(iterations: &[Span], flushes: &[Span]) -> Vec<usize> {
    // Tukey's resistant line: medians make it follow a drift, and pass over a slow stretch.
    let (count, third) = (iterations.len(), iterations.len().div_ceil(3));
    let [first, last] = [0, count - third].map(|start| median(iterations[start..start + third].iter().map(length)));
    let slope = if count < 9 { 0.0 } else { (last - first) / (count - third) as f64 };
    let fit = |slope: f64| {
        let level = |index: usize| length(&iterations[index]) - slope * index as f64;
        let base = median((0..count).map(level));
        (slope, base, median((0..count).map(|index| (level(index) - base).abs())))
    };
    let (sloped, flat) = (fit(slope), fit(0.0));
    let (slope, base, scatter) = if sloped.2 < flat.2 { sloped } else { flat };
    let is_perturbed = |&index: &usize| {
        let (iteration, usual) = (iterations[index], base + slope * index as f64);
        let flush = flushes.get(flushes.partition_point(|flush| flush.end <= iteration.start));
        length(&iteration) > (PACE_CHANGE * usual).max(usual + 6.0 * scatter)
            || flush.is_some_and(|flush| flush.start < iteration.end)
    };
    (0..count).filter(is_perturbed).collect()
}

/// Load balance and communication efficiency over all threads, in some stretches taken together.
pub fn efficiencies(trace: &Trace, stretches: &[Span]) -> [f64; 2] {
    let useful = |track: &Track| {
        let steps = stretches.iter().flat_map(|&stretch| track.stretches(stretch));
        steps.filter(|(step, _)| trace.is_useful(track, track.node(*step))).map(|(_, span)| length(&span)).sum()
    };
    let useful: Vec<f64> = trace.tracks.par_iter().filter(|track| !track.times.is_empty()).map(useful).collect();
    let most = useful.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    [useful.iter().sum::<f64>() / useful.len() as f64 / most, most / stretches.iter().map(length).sum::<f64>()]
}

/// The two neighbouring iterations whose efficiencies and length come closest to those of all that are not perturbed.
pub fn representative(trace: &Trace, found: &Loop) -> Span {
    let (iterations, perturbed, period) = (&found.iterations, &found.perturbed, found.period as f64);
    let is_usual = |index: &usize| perturbed.binary_search(index).is_err();
    let pairs = (1..iterations.len()).filter(|&second| iterations[second - 1].end == iterations[second].start);
    let mut usual: Vec<usize> = pairs.filter(|second| is_usual(&(second - 1)) && is_usual(second)).collect();
    // The first and the last iteration overlap with what other ranks do before and after the loop.
    if usual.len() > 2 {
        usual.retain(|&second| second != 1 && second != iterations.len() - 1);
    }
    let whole = efficiencies(trace, &found.steady_stretches());
    let scored = |&second: &usize| {
        let pair = iterations[second - 1].hull(iterations[second]);
        let own = efficiencies(trace, &[pair]);
        let misfit = (own[0] - whole[0]).abs().max((own[1] - whole[1]).abs());
        (misfit + 0.1 * (length(&pair) / (2.0 * period) - 1.0).abs(), pair)
    };
    // An odd step does not fall in with every second or fourth iteration being different.
    let candidates = usual.iter().step_by(usual.len().div_ceil(MOST_CANDIDATES) | 1).map(scored);
    let best = candidates.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, pair)| pair);
    best.unwrap_or_else(|| iterations[(0..iterations.len()).find(is_usual).unwrap_or(0)])
}
