//! Signals over time, and the three filters that the search for phases applies to them.

use realfft::RealFftPlanner;

use super::{length, median};
use crate::trace::{Span, Time};

/// Values at even steps.
pub struct Signal {
    span: Span,
    values: Vec<f64>,
}

impl Signal {
    /// How many of `moments` fall into each step, on a logarithmic scale, so that one flurry drowns no other.
    pub fn of_activity(moments: impl Iterator<Item = Time>, span: &Span) -> Self {
        let mut signal = Self { span: *span, values: vec![0.0; 4096] };
        let (step, last) = (signal.step(), signal.values.len() - 1);
        for moment in moments.filter(|moment| span.contains(*moment)) {
            signal.values[(((moment - span.start) as f64 / step) as usize).min(last)] += 1.0;
        }
        signal.values.iter_mut().for_each(|value| *value = value.ln_1p());
        signal
    }

    /// The time since the latest of `moments`. Unlike a train of spikes, it still resembles itself under jitter.
    pub fn of_pauses(moments: &[Time]) -> Self {
        let span = Span::new(moments[0], moments[moments.len() - 1]);
        let steps = (moments.len() * 8).next_power_of_two().max(4096);
        let (step, mut latest) = (length(&span) / steps as f64, 0);
        let since = |position: usize| {
            let now = span.start + (position as f64 * step) as Time;
            latest += moments[latest + 1..].iter().take_while(|&&moment| moment <= now).count();
            ((now - moments[latest]) as f64).sqrt()
        };
        Self { values: (0..steps).map(since).collect(), span }
    }

    fn step(&self) -> f64 {
        length(&self.span) / self.values.len() as f64
    }

    /// Where the finest Haar wavelet details are dense. Start-up and output change slowly, and lie outside.
    pub fn lively_stretches(&self) -> Vec<Span> {
        let details: Vec<f64> = self.values.chunks_exact(2).map(|pair| (pair[0] - pair[1]).abs()).collect();
        let mean = details.iter().sum::<f64>() / details.len() as f64;
        let variance = details.iter().map(|detail| (detail - mean).powi(2)).sum::<f64>() / details.len() as f64;
        let threshold = (mean + 5.0 * variance.sqrt()) / 8.0;
        let time =
            |pair: usize| (self.span.start + (pair as f64 * 2.0 * self.step()).ceil() as Time).min(self.span.end);
        let marked = (0..details.len()).filter(|&pair| details[pair] > threshold);
        let marked = closed(marked.map(|pair| Span::new(time(pair), time(pair + 1))), 0.0);
        let usual_gap = median(marked.windows(2).map(|pair| (pair[1].start - pair[0].end) as f64));
        closed(marked, (length(&self.span) / 40.0).max(3.0 * usual_gap))
    }

    pub fn period(&self) -> Option<f64> {
        strongest_lag(&self.values).map(|lag| lag as f64 * self.step())
    }
}

/// Morphological closing: dilation by `width`, then erosion. It fills narrower gaps and leaves all else in place.
/// The stretches come in the order of their starts.
pub fn closed(stretches: impl IntoIterator<Item = Span>, width: f64) -> Vec<Span> {
    let mut joined: Vec<Span> = Vec::new();
    for stretch in stretches {
        match joined.last_mut() {
            Some(last) if (stretch.start - last.end) as f64 <= width => last.end = last.end.max(stretch.end),
            _ => joined.push(stretch),
        }
    }
    joined
}

/// The first strong peak of the autocorrelation that fits three times into `values`.
pub fn strongest_lag(values: &[f64]) -> Option<usize> {
    let correlation = autocorrelation(values)?;
    let fallen = correlation.iter().position(|&value| value < 0.0)?;
    let lags = fallen..values.len() / 3 + 1;
    let highest = lags.clone().map(|lag| correlation[lag]).fold(0.0, f64::max);
    let peak = lags.skip_while(|&lag| correlation[lag] < 0.8 * highest);
    let peak = peak.take_while(|&lag| correlation[lag] >= 0.5 * highest);
    peak.max_by(|&a, &b| correlation[a].total_cmp(&correlation[b])).filter(|_| highest > 0.25)
}

/// 1 at no lag. `None` for a constant.
fn autocorrelation(values: &[f64]) -> Option<Vec<f64>> {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    let mut padded: Vec<f64> = values.iter().map(|value| value - mean).collect();
    // The zeros keep the end from wrapping round to the start.
    padded.resize((2 * values.len()).next_power_of_two().max(2), 0.0);
    let mut planner = RealFftPlanner::new();
    let forward = planner.plan_fft_forward(padded.len());
    let mut spectrum = forward.make_output_vec();
    forward.process(&mut padded, &mut spectrum).ok()?;
    spectrum.iter_mut().for_each(|value| *value = value.norm_sqr().into());
    planner.plan_fft_inverse(padded.len()).process(&mut spectrum, &mut padded).ok()?;
    let energy = padded[0];
    (energy > 0.0).then(|| padded[..values.len()].iter().map(|value| value / energy).collect())
}
