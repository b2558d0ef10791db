//! The lines between rows: messages, and the critical path's changes of lane.

use emath::{Pos2, Rect, Vec2, pos2};

use super::{Frame, Timeline};
use crate::query::timeline::{Layer, Message};
use crate::trace::Time;
use crate::views::{Line, Outline, Scene, Stage, mix};

const MOST_MESSAGES: f32 = 500.0;

/// Those that the lanes in view send. `None` if they are too many to tell apart.
pub fn messages(timeline: &Timeline, frame: &Frame) -> Option<Vec<Message>> {
    if !timeline.settings.shows(Layer::Messages) || frame.lanes_per_row > 1 {
        return None;
    }
    let most = (frame.plot.area() / 450.0).min(MOST_MESSAGES) as usize;
    // Of lanes out of view, only neighbours are asked, or the work would follow the trace.
    let senders = frame.lanes.start.saturating_sub(256)..timeline.survey.tracks.len().min(frame.lanes.end + 256);
    let (mut seen, mut messages) = (0, Vec::new());
    for message in senders.flat_map(|lane| timeline.survey.messages(lane, frame.span)) {
        messages.extend(Some(message).filter(|it| it.lanes.iter().any(|lane| frame.lanes.contains(lane))));
        seen += 1;
        if messages.len() > most || seen > 16 * most {
            return None;
        }
    }
    Some(messages)
}

/// The part in view of the line between two moments at two heights.
fn clipped(frame: &Frame, [from, to]: [(Time, f32); 2]) -> Option<[Pos2; 2]> {
    let [from, to] = [from, to].map(|(time, y)| [frame.exact_x(time), y.into()]);
    let (mut enters, mut leaves) = (0.0f64, 1.0f64);
    for axis in 0..2 {
        let share = |edge: f32| (f64::from(edge) - from[axis]) / (to[axis] - from[axis]);
        let (near, far) = (share(frame.plot.min[axis]), share(frame.plot.max[axis]));
        (enters, leaves) = (enters.max(near.min(far)), leaves.min(near.max(far)));
    }
    let at = |share: f64| [0, 1].map(|axis| emath::lerp(from[axis]..=to[axis], share) as f32).into();
    (enters < leaves).then(|| [at(enters), at(leaves)])
}

pub fn line_of(message: &Message, frame: &Frame) -> Option<[Pos2; 2]> {
    let [from, to] = message.lanes.map(|lane| frame.row_of_lane(lane).center());
    clipped(frame, [(message.span.start, from), (message.span.end, to)])
}

fn message_colour(stage: &Stage<'_>) -> ecolor::Color32 {
    mix(stage.theme.text, stage.theme.canvas, 0.3)
}

pub fn add_messages(scene: &mut Scene, stage: &Stage<'_>, frame: &Frame) {
    let (colour, dot) = (message_colour(stage), Vec2::splat((0.22 * frame.pitch).clamp(2.0, 4.0)));
    for (message, points) in
        frame.messages.iter().flatten().filter_map(|message| Some((message, line_of(message, frame)?)))
    {
        scene.strokes.push(Line { points: points.into(), width: if stage.is_figure { 0.5 } else { 0.8 }, colour });
        if frame.span.contains(message.span.end) && frame.lanes.contains(&message.lanes[1]) {
            scene.fill(Outline::Pill(Rect::from_center_size(points[1], dot)), colour);
        }
    }
}

pub fn add_critical_path(scene: &mut Scene, stage: &Stage<'_>, timeline: &Timeline, frame: &Frame) {
    let (survey, path) = (&timeline.survey, timeline.survey.trace.critical_path_in(frame.span));
    let is_readable = path.len() as f32 <= frame.plot.width() / 24.0 && frame.lanes_per_row == 1;
    if !is_readable || !survey.has_waits || !timeline.settings.shows(Layer::CriticalPath) {
        return;
    }
    let height = |track: u32| {
        let foot = frame.row_of_lane(survey.lane_of(track)?).max - frame.underline() / 2.0;
        Some(frame.plot.y_range().clamp(foot))
    };
    for pair in path.windows(2) {
        if let Some((from, to)) = height(pair[0].track).zip(height(pair[1].track)).filter(|(from, to)| from != to) {
            let (x, width) = (frame.x(pair[1].span.start), frame.snap(1.0).max(frame.pixel));
            scene.fill(
                Outline::Box(Rect::from_two_pos(pos2(x - width, from), pos2(x, to))),
                mix(stage.theme.text, stage.theme.canvas, 0.2),
            );
        }
    }
}
