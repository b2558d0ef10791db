//! Makes one trace of several that each hold some ranks, and no messages.

use super::{Function, TraceBuilder, TrackBuilder};
use crate::error::Result;
use crate::model::{About, Location, NodeId, Run};
use crate::trace::{CollectiveKind, Span, Time, Track};

impl Run {
    /// Whether it has a trace that is nothing but calls.
    pub fn can_be_joined(&self) -> bool {
        let is_plain = |track: &Track| {
            let only_sets_up = track.collectives.iter().all(|it| it.part.kind == CollectiveKind::Setup);
            only_sets_up && track.calls.len() == track.collectives.len() && track.teams.is_empty()
        };
        self.trace().is_some_and(|trace| trace.counters.is_empty() && trace.tracks.iter().all(is_plain))
    }
}

/// Each run comes with the places of its locations. There is at least one.
pub fn joined<P: Fn(Location) -> Location>(about: &About, parts: &[(&Run, P)]) -> Result<Run> {
    let traces = parts.iter().map(|(run, _)| run.needed_trace("joining")).collect::<Result<Vec<_>>>()?;
    let mut builder = TraceBuilder::new(About::default());
    (builder.about, builder.conventions) = (about.clone(), traces[0].conventions.clone());
    builder.origin = traces.iter().map(|trace| trace.origin).min().unwrap_or(0);
    let first_end = traces.iter().map(|trace| trace.origin + i128::from(trace.span.end)).min().unwrap_or(0);
    let shares_clock = traces.iter().all(|trace| trace.origin <= first_end);
    if !shares_clock {
        builder.about.notes.push("the files' times do not overlap, so each is shown from its own start".into());
    }
    let mut tracks = Vec::new();
    for ((run, place), trace) in parts.iter().zip(traces) {
        let shift = if shares_clock { (trace.origin - builder.origin).min(Span::ALWAYS.end.into()) as Time } else { 0 };
        let functions: Vec<Function> = trace.tree.frames().iter().map(|frame| builder.function(frame)).collect();
        let function = |node: NodeId| functions[trace.tree.frame_id(node).index()];
        for (index, old) in trace.tracks.iter().enumerate() {
            let mut track = TrackBuilder::new(place(old.location), run.locations().name(index));
            let (mut overlaps, mut stack, mut functions) = (old.overlaps.iter().peekable(), Vec::new(), Vec::new());
            for step in old.steps() {
                let (time, node) = (old.time(step) + shift, old.node(step));
                let kept = trace.tree.parent(node).filter(|_| old.enters(step)).unwrap_or(node);
                if stack.get((trace.tree.depth(kept) as usize).wrapping_sub(1)) != Some(&kept) {
                    stack = trace.tree.stack(kept);
                    functions = stack.iter().copied().map(function).collect();
                }
                stack.truncate(trace.tree.depth(kept) as usize);
                functions.truncate(stack.len());
                track.move_to(time, &functions);
                if old.enters(step) {
                    track.enter(time, function(node));
                    stack.push(node);
                    functions.push(function(node));
                }
                overlaps.next_if(|(at, _)| *at == step).into_iter().for_each(|(_, length)| track.lengthen(*length));
            }
            tracks.push(track);
        }
    }
    builder.finish(tracks)
}
