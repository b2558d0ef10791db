//! Finds the loops in one thread's calls, and counts their iterations.

use hashbrown::HashMap;

use super::signal::Signal;
use super::train::{self, FILLING, MOST_JITTER, PACE_CHANGE, difference};
use super::{Call, bounds, length, median, within};
use crate::model::{NodeId, Tree};
use crate::trace::{Span, Time};

/// Loops that span this share of each other are rival readings of one phase.
const RIVAL_SPAN: f64 = 0.85;

pub struct Found {
    /// The call path whose calls were counted. `None` if the pauses between calls were.
    pub marker: Option<NodeId>,
    pub iterations: Vec<Span>,
    /// The share of the time that lies in the marker, if that is a function called once in each iteration.
    filling: f64,
}

impl Found {
    pub fn span(&self) -> Span {
        self.iterations[0].hull(self.iterations[self.iterations.len() - 1])
    }

    /// The iteration of median length.
    fn typical(&self) -> &Span {
        let mut by_length: Vec<&Span> = self.iterations.iter().collect();
        by_length.select_nth_unstable_by_key(self.iterations.len() / 2, |iteration| iteration.length()).1
    }
}

pub struct Search<'a> {
    pub tree: &'a Tree,
    /// In the order of their starts.
    pub calls: &'a [Call],
}

impl Search<'_> {
    /// The outermost loops, in order. Each takes a twentieth of the time or most of the calls.
    pub fn phases(&self, whole: &Span) -> Vec<Found> {
        let matters =
            |span: &Span| length(span) >= 0.05 * length(whole) || 2 * within(self.calls, span).len() > self.calls.len();
        carve(whole, matters, |stretch| {
            let marked = self.best_marked(stretch);
            let to_beat = marked.as_ref().map_or(0.0, |found| length(&found.span()) / RIVAL_SPAN);
            let starts = self.calls[within(self.calls, stretch)].iter().map(|call| call.start);
            let lively = Signal::of_activity(starts, stretch).lively_stretches();
            let paused =
                lively.iter().filter(|lively| length(lively) > to_beat).filter_map(|lively| self.by_pauses(lively));
            paused.filter(|found| length(&found.span()) > to_beat).max_by_key(|found| found.iterations.len()).or(marked)
        })
    }

    /// The loops of a typical iteration, each followed through all iterations.
    pub fn nested_in(&self, outer: &Found) -> Vec<Found> {
        let matters = |span: &Span, iteration: &Span| length(span) >= 0.1 * length(iteration);
        let typical = outer.typical();
        let mut seen = carve(typical, |span| matters(span, typical), |stretch| self.best_marked(stretch));
        seen.sort_by_key(|found| found.marker);
        seen.dedup_by_key(|found| found.marker);
        let follow = |found: Found| {
            let of_marker = |stretch: &Span| -> Vec<usize> {
                within(self.calls, stretch).filter(|&call| Some(self.calls[call].node) == found.marker).collect()
            };
            let inner = |iteration: &Span| match found.filling >= FILLING {
                true => self.each_call(&of_marker(iteration)),
                false => {
                    let find = |stretch: &Span| self.marked(&of_marker(stretch), stretch);
                    let runs = carve(iteration, |span| matters(span, iteration), find);
                    runs.into_iter().flat_map(|run| run.iterations).collect()
                }
            };
            let runs: Vec<Vec<Span>> = outer.iterations.iter().map(inner).filter(|run| !run.is_empty()).collect();
            let pairs = runs.iter().flat_map(|run| run.windows(2));
            let jitter = median(pairs.map(|pair| difference(length(&pair[0]), length(&pair[1]))));
            // Runs that leave out many of the marker's calls would give a wrong count.
            let counted: usize = runs.iter().flatten().map(|iteration| of_marker(iteration).len()).sum();
            let is_complete = 4 * counted >= 3 * of_marker(&outer.span()).len();
            (2 * runs.len() >= outer.iterations.len() && jitter <= MOST_JITTER && is_complete)
                .then(|| Found { iterations: runs.concat(), ..found })
        };
        let mut nested: Vec<Found> = seen.into_iter().filter_map(follow).collect();
        nested.sort_by_key(|found| found.span().start);
        nested
    }

    /// The deepest call path that holds all that a typical iteration does.
    pub fn call_path(&self, found: &Found) -> NodeId {
        let holder =
            |call: &Call| if call.is_mpi { self.tree.parent(call.node).unwrap_or(call.node) } else { call.node };
        let common = |a, b| self.tree.ancestry(a).find(|&caller| self.tree.contains(caller, b)).unwrap_or(NodeId::ROOT);
        self.calls[within(self.calls, found.typical())].iter().map(holder).reduce(common).unwrap_or(NodeId::ROOT)
    }

    /// Each call as an iteration, which lasts until the next if that follows closely.
    fn each_call(&self, markers: &[usize]) -> Vec<Span> {
        let iteration = |(position, &marker): (usize, &usize)| {
            let (call, next) = (&self.calls[marker], markers.get(position + 1).map(|&next| self.calls[next].start));
            let next = next.filter(|next| call.length() >= FILLING * (next - call.start) as f64);
            Span::new(call.start, next.unwrap_or(call.end))
        };
        markers.iter().enumerate().map(iteration).collect()
    }

    /// Of the call paths that recur through the longest stretch, the one that does so least often.
    fn best_marked(&self, stretch: &Span) -> Option<Found> {
        let mut markers: HashMap<NodeId, Vec<usize>> = HashMap::new();
        within(self.calls, stretch).for_each(|call| markers.entry(self.calls[call].node).or_default().push(call));
        let mut rivals: Vec<Found> = markers.values().filter_map(|markers| self.marked(markers, stretch)).collect();
        let longest = rivals.iter().map(|found| length(&found.span())).fold(0.0, f64::max);
        rivals.retain(|found| length(&found.span()) >= RIVAL_SPAN * longest);
        rivals.sort_by_key(|found| (std::cmp::Reverse(found.span().length()), found.marker));

        let period = |found: &Found| length(&found.span()) / found.iterations.len() as f64;
        let slowest = rivals.iter().map(period).fold(0.0, f64::max);
        let outermost = rivals.iter().position(|found| period(found) * PACE_CHANGE >= slowest)?;
        // What a step function does now and then, or has done beside it once in a long while, makes no outer loop.
        let is_step = |found: &Found| {
            let holds = |(step, inner)| self.tree.contains(step, inner);
            found.filling >= FILLING
                && (period(found) * PACE_CHANGE >= slowest
                    || found.marker.zip(rivals[outermost].marker).is_some_and(holds)
                    || (found.filling >= RIVAL_SPAN && period(found) * 5.0 <= slowest))
        };
        let steps = (0..rivals.len()).filter(|&rival| is_step(&rivals[rival]));
        let step = steps.min_by_key(|&rival| {
            let found = &rivals[rival];
            (period(found) * PACE_CHANGE < slowest, found.marker.map(|marker| self.tree.depth(marker)))
        });
        Some(rivals.swap_remove(step.unwrap_or(outermost)))
    }

    /// `markers` are the calls of one call path in `stretch`.
    fn marked(&self, markers: &[usize], stretch: &Span) -> Option<Found> {
        let node = markers.get(2).map(|&call| self.calls[call].node);
        let single = node.and_then(|_| self.with_stride(markers, 1, stretch));
        let found = match single {
            Some(found) if found.filling >= FILLING => found,
            _ => self.strided(markers, stretch).or(single)?,
        };
        Some(Found { marker: node, ..found })
    }

    fn strided(&self, markers: &[usize], stretch: &Span) -> Option<Found> {
        let stride = Some(train::stride(self.calls, markers)).filter(|&stride| stride > 1)?;
        let found = self.with_stride(markers, stride, stretch)?;
        // A stride that suits several phases is a multiple of each one's own.
        let calls = within(self.calls, &found.span());
        let own: Vec<usize> = markers.iter().copied().filter(|call| calls.contains(call)).collect();
        match train::stride(self.calls, &own) {
            fewer if fewer < stride => self.with_stride(markers, fewer, stretch).or(Some(found)),
            _ => Some(found),
        }
    }

    /// For loops in which no call path keeps time. The autocorrelation gives the period, and each iteration starts
    /// after the longest pause that a period usually holds.
    fn by_pauses(&self, stretch: &Span) -> Option<Found> {
        let calls = within(self.calls, stretch);
        let sampled = calls.start + calls.len().saturating_sub(1 << 14) / 2..calls.end;
        let starts: Vec<Time> = self.calls[sampled].iter().take(1 << 14).map(|call| call.start).collect();
        let period = starts.get(5).and_then(|_| Signal::of_pauses(&starts).period())?;
        let cycle = |start: Time| ((start - starts[0]) as f64 / period) as Time;
        let pauses: Vec<(Time, Time)> = starts.windows(2).map(|pair| (cycle(pair[1]), pair[1] - pair[0])).collect();
        let longest = pauses.chunk_by(|a, b| a.0 == b.0).filter_map(|cycle| cycle.iter().map(|pause| pause.1).max());
        let least = 0.6 * median(longest.map(|pause| pause as f64));
        let follows_pause =
            |&call: &usize| call == 0 || (self.calls[call].start - self.calls[call - 1].start) as f64 >= least;
        let markers: Vec<usize> = calls.filter(follows_pause).collect();
        let has_period = |found: &Found| difference(length(found.typical()), period) <= MOST_JITTER;
        let found = self.with_stride(&markers, 1, stretch).filter(has_period);
        found
            .or_else(|| self.strided(&markers, stretch).filter(has_period))
            .map(|found| Found { filling: 0.0, ..found })
    }

    fn with_stride(&self, markers: &[usize], stride: usize, stretch: &Span) -> Option<Found> {
        let all: Vec<usize> = markers.iter().copied().step_by(stride).collect();
        let train = train::longest(self.calls, &all)?;
        let markers = &all[train.clone()];
        let iterations = bounds::iterations(self.calls, markers, train.end == all.len(), stretch);
        let (first, last) = (iterations.first()?.start, iterations.last()?.end);
        let counted = markers.iter().take(iterations.len()).map(|&call| &self.calls[call]);
        let inside: f64 = counted.filter(|call| stride == 1 && !call.is_mpi).map(Call::length).sum();
        // A burst beside a long pause is no loop that lasts for both.
        let is_burst = 10.0 * median(iterations.iter().map(length)) * (iterations.len() as f64) < (last - first) as f64
            && 2 * within(self.calls, &Span::new(first, last)).len() <= self.calls.len();
        (iterations.len() >= 3 && !is_burst).then(|| Found {
            marker: None,
            filling: inside / (last - first) as f64,
            iterations,
        })
    }
}

/// Takes what `find` finds out of `whole`, and goes on in the rest.
fn carve(whole: &Span, matters: impl Fn(&Span) -> bool, find: impl Fn(&Span) -> Option<Found>) -> Vec<Found> {
    let (mut open, mut all) = (vec![*whole], Vec::new());
    while let Some(stretch) = open.pop() {
        let found = (stretch.length() > 0 && matters(&stretch)).then(|| find(&stretch)).flatten();
        if let Some(found) = found.filter(|found| matters(&found.span())) {
            open.extend([Span::new(stretch.start, found.span().start), Span::new(found.span().end, stretch.end)]);
            all.push(found);
        }
    }
    all.sort_by_key(|found| found.span().start);
    all
}
