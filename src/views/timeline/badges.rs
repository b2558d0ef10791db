//! Findings on the timeline: each badge sits on a call that shows it, on one of its ranks.

use emath::{Rect, pos2, vec2};

use super::{Frame, Timeline};
use crate::model::NodeId;
use crate::trace::{Span, Time};
use crate::views::findings::{Badge, Overlay, add_link};
use crate::views::{Scene, Stage};

const MOST_BADGES: usize = 12;
/// The search for a call looks at so many rows, at so many places in each, and at so many steps from each place.
const ROWS: usize = 3;
const PLACES: Time = 12;
const STEPS: usize = 48;

struct Search<'a> {
    timeline: &'a Timeline,
    stage: &'a Stage<'a>,
    frame: &'a Frame,
    taken: Vec<Rect>,
}

impl Search<'_> {
    /// Calls of `node` in view, from the steps that lead up to each of `moments`.
    fn calls(&self, node: NodeId, ranks: &[u32], moments: &[Time]) -> Vec<(usize, Span)> {
        let (timeline, tree, mut calls) = (self.timeline, self.stage.picture.tree(), Vec::new());
        let is_wanted = |lane: &&usize| ranks.is_empty() || ranks.contains(&timeline.track(**lane).location.rank);
        for &lane in self.frame.rows.iter().filter(is_wanted).take(ROWS) {
            let track = timeline.track(lane);
            let steps =
                moments.iter().filter_map(|&time| track.step_at(time)).flat_map(|last| (0..=last).rev().take(STEPS));
            for step in steps {
                let span = Span::new(track.time(step), track.end_of(step)).within(self.frame.span);
                let place = timeline.places[track.node(step).index()];
                calls.extend(
                    (span.length() > 0 && place.is_some_and(|at| tree.contains(node, at))).then_some((lane, span)),
                );
            }
        }
        calls
    }

    /// At the end of the call, clear of its name, unless another badge is there.
    fn room(&self, (lane, span): (usize, Span), badge: &Badge) -> Option<Rect> {
        let (call, size) = (self.frame.rect(span, self.frame.row_of_lane(lane)), badge.size());
        let centre = pos2((call.right() - size.x / 2.0 - 3.0).max(call.center().x), call.center().y);
        let across = self.frame.plot.x_range().shrink((size.x / 2.0).min(self.frame.plot.width() / 2.0));
        let rect = Rect::from_center_size(pos2(across.clamp(centre.x), centre.y), size);
        self.taken.iter().all(|other| !other.expand(2.0).intersects(rect)).then_some(rect)
    }
}

pub fn add(scene: &mut Scene, stage: &Stage<'_>, timeline: &Timeline, frame: &Frame, overlay: &Overlay) {
    let mut search = Search { timeline, stage, frame, taken: Vec::new() };
    // By finding, when its symptom's call ends. The cause that goes with it lies just before.
    let (mut symptoms, mut ends) = (Vec::<(usize, Time)>::new(), [None; 2]);
    let badges = overlay.badges(Some).into_iter().enumerate();
    for (_, (node, badge)) in badges.filter(|(place, (_, badge))| *place < MOST_BADGES || badge.is_chosen) {
        let number = overlay.linked.filter(|linked| badge.numbers.contains(linked)).unwrap_or(badge.numbers[0]);
        let finding = &overlay.diagnosis.findings[number - 1];
        let ranks = finding.cause.as_ref().filter(|_| badge.is_of_causes).map_or(&finding.ranks, |cause| &cause.ranks);
        let stretch = finding.time.as_ref().map_or(frame.span, |time| time.span().within(frame.span));
        if stretch.length() == 0 {
            continue;
        }
        // On a grid from time 0, so that panning seldom moves a badge.
        let pitch = ((stretch.length() / PLACES).max(1) as u64).next_power_of_two() as Time;
        let grid = (stretch.start / pitch + 1..=stretch.end / pitch).map(|place| place * pitch);
        let mut calls = search.calls(node, ranks, &grid.chain([stretch.end]).collect::<Vec<_>>());
        calls.iter_mut().for_each(|(_, span)| *span = span.within(stretch));
        calls.retain(|(_, span)| span.length() > 0);
        calls.sort_by_key(|(_, span)| std::cmp::Reverse(span.length()));
        if let Some(&(_, end)) = symptoms.iter().find(|(known, _)| badge.is_of_causes && *known == number) {
            let mut before = search.calls(node, ranks, &[end]);
            let longest = before.iter().map(|(_, span)| span.length()).max().unwrap_or(0);
            before.retain(|(_, span)| 2 * span.length() >= longest);
            before.sort_by_key(|(_, span)| span.end > end);
            calls.splice(..0, before);
        }
        let Some((rect, span)) = calls.into_iter().find_map(|call| Some((search.room(call, &badge)?, call.1))) else {
            continue;
        };
        if overlay.linked == Some(number) {
            ends[usize::from(badge.is_of_causes)] = Some(rect);
        }
        symptoms.extend(badge.numbers.iter().filter(|_| !badge.is_of_causes).map(|&number| (number, span.end)));
        let covered = rect.expand2(vec2(1.0, 5.0)).intersect(frame.plot);
        scene.labels.retain(|label| {
            !covered.y_range().contains(label.middle().y) || !Rect::from_points(&label.spine(0.0)).intersects(covered)
        });
        search.taken.push(rect);
        badge.draw(scene, stage.theme, rect.center());
    }
    if let [Some(symptom), Some(cause)] = ends {
        add_link(scene, stage.theme, cause, symptom);
    }
}
