//! The phases of a run, and the loops in them.
//!
//! Signals say where a run is lively and at what period it repeats. The calls of one thread then say exactly where
//! each iteration starts, so that iterations are counted and not estimated.

mod bounds;
mod calls;
mod representative;
mod search;
mod signal;
mod train;

pub use calls::{Change, OpenCalls};
pub use representative::efficiencies;

use super::{Span, Time, Trace};
use crate::error::Result;
use crate::model::{NodeId, Tree};
use crate::progress::Progress;
use calls::{Call, calls_of, within};
use search::{Found, Search};
use signal::{Signal, closed};

/// Of loops within loops.
const MOST_LEVELS: usize = 4;

pub struct Phases {
    /// In order.
    pub all: Vec<Phase>,
    /// The track whose calls give the times.
    pub track: usize,
    /// Where recorders wrote their buffers out.
    pub flushes: Vec<Span>,
}

pub struct Phase {
    pub span: Span,
    pub kind: Kind,
}

pub enum Kind {
    StartUp,
    Iterative(Loop),
    /// Lively, but with no period.
    Irregular,
    Between,
    Output,
}

pub struct Loop {
    /// The deepest call path that holds an iteration.
    pub node: NodeId,
    /// The call path whose calls were counted. `None` if the pauses between calls were.
    pub marker: Option<NodeId>,
    /// In order. A nested loop has those of all its runs, with gaps between the runs.
    pub iterations: Vec<Span>,
    /// Indices into `iterations`, rising.
    pub perturbed: Vec<usize>,
    /// The median length of an iteration.
    pub period: Time,
    /// Two iterations that stand for those that are not perturbed.
    pub representative: Span,
    pub children: Vec<Loop>,
}

impl Kind {
    pub fn label(&self) -> &'static str {
        match self {
            Self::StartUp => "start-up",
            Self::Iterative(_) => "iterative",
            Self::Irregular => "irregular",
            Self::Between => "between loops",
            Self::Output => "output",
        }
    }
}

impl Phase {
    pub fn as_loop(&self) -> Option<&Loop> {
        if let Kind::Iterative(found) = &self.kind { Some(found) } else { None }
    }
}

impl Loop {
    pub fn span(&self) -> Span {
        self.iterations[0].hull(self.iterations[self.iterations.len() - 1])
    }

    /// That of the function that holds it, or else that of its marker.
    pub fn name<'a>(&self, tree: &'a Tree) -> Option<&'a str> {
        Some(self.node).filter(|&node| node != NodeId::ROOT).or(self.marker).map(|node| tree.label(node))
    }

    /// Its perturbed iterations, joined across single usual ones.
    pub fn perturbed_stretches(&self) -> Vec<Span> {
        closed(self.perturbed.iter().map(|&index| self.iterations[index]), self.period as f64 * train::PACE_CHANGE)
    }

    /// The stretches of its other iterations.
    pub fn steady_stretches(&self) -> Vec<Span> {
        let usual = (0..self.iterations.len()).filter(|index| self.perturbed.binary_search(index).is_err());
        closed(usual.map(|index| self.iterations[index]), 0.0)
    }

    fn new(trace: &Trace, search: &Search<'_>, found: Found, flushes: &[Span], level: usize) -> Self {
        let nested = if level < MOST_LEVELS { search.nested_in(&found) } else { Vec::new() };
        let mut new = Self {
            node: search.call_path(&found),
            marker: found.marker,
            perturbed: representative::perturbed(&found.iterations, flushes),
            period: median(found.iterations.iter().map(length)).round() as Time,
            representative: found.iterations[0],
            children: nested.into_iter().map(|found| Self::new(trace, search, found, flushes, level + 1)).collect(),
            iterations: found.iterations,
        };
        new.representative = representative::representative(trace, &new);
        new
    }
}

impl Phases {
    pub fn find(trace: &Trace, window: Span, progress: &Progress) -> Result<Self> {
        let covered = |loops: &[Found]| loops.iter().map(|found| length(&found.span())).sum::<f64>();
        let mut best: Option<(usize, Vec<Call>, Vec<Found>)> = None;
        for track in leading_tracks(trace) {
            progress.check()?;
            let calls = calls_of(trace, &trace.tracks[track], window);
            let loops = Search { tree: &trace.tree, calls: &calls }.phases(&window);
            let is_enough = 2.0 * covered(&loops) > length(&window);
            if best.as_ref().is_none_or(|(.., known)| covered(&loops) > 1.5 * covered(known)) {
                best = Some((track, calls, loops));
            }
            if is_enough {
                break;
            }
        }
        let (track, calls, loops) = best.unwrap_or_default();
        let mut flushes: Vec<Span> = trace.tracks.iter().flat_map(|track| &track.flushes).copied().collect();
        flushes.sort_unstable_by_key(|flush| flush.start);
        let flushes = closed(flushes, length(&window) / 1000.0);

        let search = Search { tree: &trace.tree, calls: &calls };
        let mut cores = Vec::new();
        for found in loops {
            progress.check()?;
            cores.push(Phase {
                span: found.span(),
                kind: Kind::Iterative(Loop::new(trace, &search, found, &flushes, 1)),
            });
        }
        if cores.is_empty() {
            cores.push(Phase { span: busy_stretch(&calls, window), kind: Kind::Irregular });
        }
        Ok(Self { all: with_the_rest(cores, window), track, flushes })
    }

    /// The outermost ones.
    pub fn loops(&self) -> impl Iterator<Item = &Loop> {
        self.all.iter().filter_map(Phase::as_loop)
    }

    /// The loops that lie `level` deep in others.
    pub fn loops_at(&self, level: usize) -> Vec<&Loop> {
        (0..level).fold(self.loops().collect(), |outer, _| outer.into_iter().flat_map(|it| &it.children).collect())
    }

    /// The loop that has just this stretch as an iteration, and its number there.
    pub fn iteration(&self, span: Span) -> Option<(&Loop, usize)> {
        (0..MOST_LEVELS).flat_map(|level| self.loops_at(level)).find_map(|found| {
            let index = found.iterations.partition_point(|iteration| iteration.start < span.start);
            (found.iterations.get(index) == Some(&span)).then_some((found, index))
        })
    }

    /// The one that takes the most time.
    pub fn main_loop(&self) -> Option<&Loop> {
        self.loops().max_by_key(|found| found.span().length())
    }
}

/// Where most calls start, and all that is lively around it.
fn busy_stretch(calls: &[Call], window: Span) -> Span {
    let lively = Signal::of_activity(calls.iter().map(|call| call.start), &window).lively_stretches();
    let most = calls.get(calls.len() / 10).map(|first| Span::new(first.start, calls[calls.len() * 9 / 10].start));
    let belongs = |stretch: &Span| {
        length(stretch) >= 0.05 * length(&window) || most.is_some_and(|most| most.within(*stretch).length() > 0)
    };
    let hull = lively.into_iter().filter(belongs).reduce(Span::hull);
    hull.filter(|hull| length(hull) >= 0.05 * length(&window)).unwrap_or(window)
}

/// The first thread, and then others, in case that one only hands out work or waits. If it does next to nothing, as a
/// watchdog does, its pace is not the program's, and it comes last.
fn leading_tracks(trace: &Trace) -> Vec<usize> {
    let steps = |track: &usize| trace.tracks[*track].times.len();
    let mut tracks: Vec<usize> = (0..trace.tracks.len()).filter(|track| steps(track) > 0).collect();
    let (first, last) = (tracks.first().copied(), tracks.last().copied());
    let busiest = tracks.iter().map(steps).max().unwrap_or(0);
    tracks.retain(|&track| Some(track) != first && Some(track) != last);
    tracks.sort_by_key(|track| std::cmp::Reverse(steps(track)));
    let mut leading: Vec<usize> =
        first.into_iter().chain(tracks.into_iter().take(2)).chain(last.filter(|_| last != first)).collect();
    leading.sort_by_key(|track| 100 * steps(track) < busiest);
    leading
}

/// Names what lies around and between. A sliver is left out.
fn with_the_rest(cores: Vec<Phase>, window: Span) -> Vec<Phase> {
    let periods = cores.iter().filter_map(Phase::as_loop).map(|found| found.period);
    let least = periods.fold(window.length() / 200, Time::min);
    let rest = |start, end, kind| (end - start > least).then_some(Phase { span: Span::new(start, end), kind });
    let (mut all, mut reached) = (Vec::new(), window.start);
    for core in cores {
        all.extend(rest(reached, core.span.start, if all.is_empty() { Kind::StartUp } else { Kind::Between }));
        reached = core.span.end;
        all.push(core);
    }
    all.extend(rest(reached, window.end, Kind::Output));
    all
}

fn length(stretch: &Span) -> f64 {
    stretch.length() as f64
}

/// NaN of none.
fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    let count = values.len();
    let mut at = |place: usize| *values.select_nth_unstable_by(place, f64::total_cmp).1;
    if count == 0 { f64::NAN } else { (at((count - 1) / 2) + at(count / 2)) / 2.0 }
}
