//! What lies over and beside the rows: the time axis, the signal, the phases and the names of the lanes.

use ecolor::Color32;
use emath::{Align, Rect, pos2};

use super::{Frame, Timeline};
use crate::query::timeline::{duration, moment};
use crate::text::{grouped, printable};
use crate::trace::phases::{Kind, Loop, Phase, Phases};
use crate::trace::{Span, Time, Trace};
use crate::views::axes::TICK_SIZE;
use crate::views::{Label, Outline, Scene, Stage, Theme, cut_to_fit, mix, round_marks, text_width};

pub const AXIS_HEIGHT: f32 = 17.0;
pub const BAND_HEIGHT: f32 = 15.0;
const NARROW_GUTTER: f32 = 60.0;

pub fn gutter(timeline: &Timeline, width: f32) -> f32 {
    if timeline.names_threads && width > 900.0 { 104.0 } else { NARROW_GUTTER }
}

pub fn bands(phases: &Phases) -> usize {
    1 + (0..).take_while(|&level| !phases.loops_at(level).is_empty()).count()
}

/// Of a usual iteration, one that is representative, and one that is perturbed.
pub fn iteration_fills(theme: &Theme) -> [Color32; 3] {
    [theme.neutral, theme.weak_text, mix(theme.hue(Some(3)), theme.warning, 0.25)]
}

pub fn phase_title(trace: &Trace, phase: &Phase) -> String {
    phase.as_loop().map_or(phase.kind.label().into(), |found| loop_title(trace, found))
}

pub fn loop_title(trace: &Trace, found: &Loop) -> String {
    found.name(&trace.tree).map_or("loop".into(), |name| printable(&crate::text::clipped(name, 60)).into())
}

fn add_caption(scene: &mut Scene, stage: &Stage<'_>, frame: &Frame, text: &str, y: f32) {
    let text = cut_to_fit(text, TICK_SIZE, frame.plot.left() - 5.0).unwrap_or_default();
    scene.labels.push(Label::new(text, TICK_SIZE, stage.theme.weak_text, pos2(frame.plot.left() - 5.0, y), Align::Max));
}

pub fn add(scene: &mut Scene, stage: &Stage<'_>, timeline: &Timeline, frame: &Frame) {
    add_axis(scene, stage, frame);
    if let Some(room) = frame.signal {
        add_caption(scene, stage, frame, "computing", room.center().y);
        add_signal(scene, stage, timeline, frame, room);
    }
    for (level, &band) in frame.bands.iter().enumerate() {
        add_caption(scene, stage, frame, ["phase", "iteration", "nested"][level.min(2)], band.center().y);
        match level.checked_sub(1) {
            None => add_phases(scene, stage, timeline, frame, band),
            Some(level) => timeline
                .survey
                .phases
                .loops_at(level)
                .into_iter()
                .for_each(|found| add_iterations(scene, stage, frame, band, found, level == 0)),
        }
    }
    add_lane_names(scene, stage, timeline, frame);
}

fn add_axis(scene: &mut Scene, stage: &Stage<'_>, frame: &Frame) {
    let (span, axis) = (frame.span, frame.axis);
    let widest = text_width(&moment(span.end, span.end, span.length() as f64 / 20.0), TICK_SIZE);
    let count = f64::from(axis.width() / (widest + 14.0).max(0.07 * axis.width()));
    let (marks, step) = round_marks(span.start as f64..span.end as f64, count, 1.0);
    for time in marks.into_iter().map(|time| time.round() as Time) {
        let tick = frame.rect(Span::new(time, time), (axis.bottom() - 4.0..=axis.bottom()).into());
        scene.fill(Outline::Box(tick), stage.theme.weak_text);
        let text = moment(time, span.end, step);
        let x = tick.left().min(axis.right() - text_width(&text, TICK_SIZE) / 2.0);
        scene.labels.push(Label::new(text, TICK_SIZE, stage.theme.weak_text, pos2(x, axis.top() + 6.0), Align::Center));
    }
}

fn add_signal(scene: &mut Scene, stage: &Stage<'_>, timeline: &Timeline, frame: &Frame, room: Rect) {
    scene.fill(Outline::Box(frame.rect(timeline.survey.trace.span, room.y_range())), stage.theme.panel);
    let step = timeline.survey.activity.step_near(frame.duration((room.width() / 700.0).max(frame.pixel)).max(1));
    let grid = frame.span.start.div_euclid(step)..=frame.span.end.div_euclid(step) + 1;
    let edges: Vec<Time> = grid.map(|edge| edge * step).collect();
    let tops = timeline.survey.activity.between(&edges).into_iter();
    let tops: Vec<f32> = tops.map(|share| frame.snap(room.bottom() - share as f32 * room.height())).collect();
    let (mut first, fill) = (0, mix(stage.theme.crowd, stage.theme.weak_text, 0.35));
    for level in tops.chunk_by(|a, b| a == b) {
        let across = frame.x(edges[first])..=frame.x(edges[first + level.len()]);
        let bar = Some(Rect::from_x_y_ranges(across, level[0]..=room.bottom())).filter(Rect::is_positive);
        bar.into_iter().for_each(|bar| scene.fill(Outline::Box(bar), fill));
        first += level.len();
    }
}

/// With the first of `texts` that fits.
fn add_box(scene: &mut Scene, stage: &Stage<'_>, cell: Rect, fill: Color32, texts: &[String]) {
    let rect = cell.with_max_x(cell.right() - if cell.width() > 3.0 { stage.snap(0.8).max(stage.pixel) } else { 0.0 });
    scene.fill(Outline::Box(rect), fill);
    if let Some(text) = texts.iter().find(|text| text_width(text, TICK_SIZE) + 4.0 <= rect.width()) {
        scene.labels.push(Label::new(text, TICK_SIZE, stage.theme.ink_on(fill), rect.center(), Align::Center));
    }
}

fn add_phases(scene: &mut Scene, stage: &Stage<'_>, timeline: &Timeline, frame: &Frame, band: Rect) {
    for phase in timeline.survey.phases.all.iter().filter(|phase| phase.span.within(frame.span).length() > 0) {
        let (title, theme) = (phase_title(&timeline.survey.trace, phase), stage.theme);
        let (fill, texts) = match &phase.kind {
            Kind::Iterative(found) => {
                let pace = format!("{} × {}", grouped(found.iterations.len() as u64), duration(found.period));
                (mix(theme.accent, theme.canvas, 0.72), vec![format!("{title}: {pace}"), pace, title])
            }
            _ => (theme.control, vec![title]),
        };
        add_box(scene, stage, frame.rect(phase.span, band.y_range()), fill, &texts);
    }
}

/// Those that are too narrow to tell apart are drawn as one.
fn add_iterations(scene: &mut Scene, stage: &Stage<'_>, frame: &Frame, band: Rect, found: &Loop, is_outermost: bool) {
    let ([usual, representative, perturbed], all) = (iteration_fills(stage.theme), &found.iterations);
    let is_dense = found.period < frame.duration(4.0);
    let mut next = all.partition_point(|iteration| iteration.end <= frame.span.start);
    let (mut special, most_joined) =
        (Vec::new(), if is_dense { 2 * frame.duration(4.0) / found.period.max(1) } else { 0 } as usize);
    while let Some(&first) = all.get(next).filter(|iteration| iteration.start < frame.span.end) {
        let (start, reach) = (next, first.start + frame.duration(4.0));
        let near = &all[next + 1..all.len().min(next + 1 + most_joined)];
        next += 1 + near.partition_point(|iteration| iteration.end <= reach);
        let cell = frame.rect(first.hull(all[next - 1]), band.y_range());
        let slow = found.perturbed.get(found.perturbed.partition_point(|&slow| slow < start)).filter(|&&at| at < next);
        if is_dense {
            scene.fill(Outline::Box(cell), usual);
            special.extend(slow.map(|&slow| (all[slow], perturbed)));
            continue;
        }
        let is_representative = is_outermost && first.within(found.representative) == first;
        let fill = slow.map_or(if is_representative { representative } else { usual }, |_| perturbed);
        // Numbers on some boxes and not on their like would look like a difference.
        let has_room = found.period > frame.duration(text_width(&all.len().to_string(), TICK_SIZE) + 8.0);
        add_box(scene, stage, cell, fill, &Vec::from_iter((has_room && is_outermost).then(|| start.to_string())));
    }
    special.extend((is_dense && is_outermost).then_some((found.representative, representative)));
    for (span, fill) in special.into_iter().filter(|(span, _)| span.within(frame.span).length() > 0) {
        scene.fill(Outline::Box(frame.rect(span, band.y_range())), fill);
    }
}

fn add_lane_names(scene: &mut Scene, stage: &Stage<'_>, timeline: &Timeline, frame: &Frame) {
    let step = ((12.0 / frame.pitch).ceil() as usize).next_power_of_two();
    let has_names = frame.plot.left() > NARROW_GUTTER + 1.0 && frame.lanes_per_row == 1;
    for (row, &lane) in frame.rows.iter().enumerate().step_by(step) {
        let (location, name) = (timeline.track(lane).location, timeline.name(lane));
        let text = match (row, grouped(location.rank.into()), location.thread) {
            (_, _, 1..) if has_names && step == 1 && row > 0 && !name.is_empty() => printable(name).into(),
            (_, rank, thread @ 1..) => format!("{rank}.{thread}"),
            (row, rank, _) if row == 0 || timeline.has_threads => format!("rank {rank}"),
            (_, rank, _) => rank,
        };
        let y = frame.row(row as isize).center().max(frame.plot.top() + 4.0);
        add_caption(scene, stage, frame, &text, y);
    }
}
