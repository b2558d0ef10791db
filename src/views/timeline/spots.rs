//! What lies under the pointer. It is looked up in the trace, so the scene needs no hit regions.

use emath::{Pos2, Rect};
use hashbrown::HashMap;

use super::digest::Piece;
use super::palette::{DIM_WAITING, WAITING};
use super::{Frame, Timeline, header, links};
use crate::model::{NodeId, Unit};
use crate::query::timeline::{duration, from_to};
use crate::text::{clipped, counted, listed, percent};
use crate::trace::{Span, Time, Wait};
use crate::views::Stage;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Thing {
    /// With its node in the tree on show, or that of the one that fills most of a crowd.
    Call(Option<NodeId>),
    /// A phase or an iteration.
    Stretch,
    Message,
    Signal,
    Rank(u32),
}

pub struct Spot {
    pub thing: Thing,
    pub span: Span,
    pub outline: Option<Rect>,
    pub title: String,
    pub numbers: String,
}

fn timing(span: Span) -> String {
    format!("{}, from {}", duration(span.length()), from_to(span))
}

impl Timeline {
    pub fn spot(&self, stage: &Stage<'_>, frame: &Frame, point: Pos2) -> Option<Spot> {
        let time = frame.time(point.x);
        let row = frame.plot.y_range().contains(point.y).then(|| ((point.y - frame.plot.top()) / frame.pitch) as usize);
        match row.and_then(|row| frame.rows.get(row)) {
            Some(&lane) if point.x < frame.plot.left() => Some(Spot {
                thing: Thing::Rank(self.track(lane).location.rank),
                span: self.track(lane).span()?,
                outline: None,
                title: self.describe(lane),
                numbers: format!("computes for {}", duration(self.survey.activity.useful[lane])),
            }),
            Some(&lane) => self.message_at(frame, point).or_else(|| self.call_at(stage, frame, lane, time)),
            None if frame.signal.is_some_and(|signal| signal.contains(point)) => {
                let span = Span::new(time - frame.duration(1.0), time + frame.duration(1.0).max(1));
                let title = format!("{} of the threads compute", percent(self.survey.activity.during(span)));
                Some(Spot {
                    thing: Thing::Signal,
                    span,
                    outline: None,
                    title,
                    numbers: "drag to choose a range".into(),
                })
            }
            None => {
                let level = frame.bands.iter().position(|band| band.contains(point))?;
                let (span, title) = self.stretch_at(level, time)?;
                let numbers = format!("{}; {} computing", timing(span), percent(self.survey.activity.during(span)));
                let outline = Some(frame.rect(span, frame.bands[level].y_range()));
                Some(Spot { thing: Thing::Stretch, span, outline, title, numbers })
            }
        }
    }

    fn describe(&self, lane: usize) -> String {
        match (self.track(lane).location, self.name(lane)) {
            (location, _) if !self.has_threads => format!("rank {}", location.rank),
            (location, "") => format!("rank {}, thread {}", location.rank, location.thread),
            (location, name) => format!("rank {}, {}", location.rank, clipped(name, 60)),
        }
    }

    fn stretch_at(&self, level: usize, time: Time) -> Option<(Span, String)> {
        let (trace, phases) = (&self.survey.trace, &self.survey.phases);
        let Some(level) = level.checked_sub(1) else {
            let phase = phases.all.iter().find(|phase| phase.span.contains(time))?;
            let pace = phase.as_loop().map(|found| {
                format!(": {} of {}", counted(found.iterations.len(), "iteration"), duration(found.period))
            });
            return Some((phase.span, header::phase_title(trace, phase) + &pace.unwrap_or_default()));
        };
        phases.loops_at(level).into_iter().find_map(|found| {
            let index = found.iterations.partition_point(|iteration| iteration.end <= time);
            let span = *found.iterations.get(index).filter(|iteration| iteration.contains(time))?;
            let remark = if found.perturbed.binary_search(&index).is_ok() { ", perturbed" } else { "" };
            Some((span, format!("{}, iteration {index}{remark}", header::loop_title(trace, found))))
        })
    }

    fn message_at(&self, frame: &Frame, point: Pos2) -> Option<Spot> {
        let distance = |[from, to]: [Pos2; 2]| {
            let along = ((point - from).dot(to - from) / from.distance_sq(to)).clamp(0.0, 1.0);
            point.distance(from.lerp(to, along))
        };
        let messages = frame.messages.iter().flatten();
        let near = messages.filter_map(|message| Some((distance(links::line_of(message, frame)?), message)));
        let (_, message) = near.filter(|(distance, _)| *distance < 2.5).min_by(|a, b| a.0.total_cmp(&b.0))?;
        let ([from, to], envelope) = (message.lanes.map(|lane| self.describe(lane)), message.envelope);
        let size = Unit::new("bytes").format(envelope.bytes as f64);
        let (title, numbers) =
            (format!("{from} to {to}"), format!("{size}, tag {}; {}", envelope.tag, timing(message.span)));
        Some(Spot { thing: Thing::Message, span: message.span, outline: None, title, numbers })
    }

    fn call_at(&self, stage: &Stage<'_>, frame: &Frame, lane: usize, time: Time) -> Option<Spot> {
        let (track, mut found) = (self.track(lane), None);
        let shown = |node: NodeId| self.palette.looks[node.index()].map(|look| look.node);
        let name =
            |node: NodeId| if node == NodeId::ROOT { "outside any call" } else { stage.picture.tree().label(node) };
        self.walk(lane, frame, |piece| match piece {
            Piece::Step { step, span, waits, critical } if span.contains(time) => {
                let mut remarks: Vec<String> = waits.iter().take(3).map(|wait| self.describe_wait(wait)).collect();
                remarks.extend(critical.iter().find(|part| part.contains(time)).map(|_| "on the critical path".into()));
                let node = shown(track.node(step));
                found = node.map(|node| (span, node, name(node).to_owned(), remarks));
            }
            Piece::Crowd(span, times) if span.contains(time) => {
                let mut sums: HashMap<NodeId, Time> = HashMap::new();
                for (step, part) in track.stretches(span).take(4096) {
                    shown(track.node(step))
                        .into_iter()
                        .for_each(|node| *sums.entry(node).or_default() += part.length());
                }
                let mut nodes: Vec<NodeId> = sums.keys().copied().collect();
                nodes.sort_by_key(|node| (std::cmp::Reverse(sums[node]), *node));
                let waiting = f64::from(times[WAITING] + times[DIM_WAITING]) / span.length() as f64;
                let remarks = Vec::from_iter((waiting > 0.0).then(|| format!("{} waiting", percent(waiting))));
                let title = format!("Short calls: {}", listed(nodes.iter().map(|&node| clipped(name(node), 40)), 3));
                found = nodes.first().map(|&node| (span, node, title, remarks));
            }
            _ => {}
        });
        let (span, node, title, mut remarks) = found?;
        remarks.insert(0, format!("{} on {}", timing(span), self.describe(lane)));
        let (thing, outline) = (Thing::Call(Some(node).filter(|&node| node != NodeId::ROOT)), frame.row_of_lane(lane));
        Some(Spot { thing, span, outline: Some(frame.rect(span, outline)), title, numbers: remarks.join("; ") })
    }

    fn describe_wait(&self, wait: &Wait) -> String {
        let late = self.survey.trace.tracks[wait.cause.track as usize].location;
        let thread = if self.has_threads { format!(", thread {}", late.thread) } else { String::new() };
        format!("{}: {} for rank {}{thread}", wait.pattern.label(), duration(wait.span.length()), late.rank)
    }
}
