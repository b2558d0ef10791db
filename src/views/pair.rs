//! The two sides of a comparison next to each other, on one scale and with one order of siblings.

use emath::{Align, Vec2, pos2, vec2};

use super::flame::{self, Direction, Window};
use super::polymetric::Diagram;
use super::{Camera, Label, Scene, Stage, View, cut_in_middle, cut_to_fit, ring, text_width, treemap};
use crate::query::ViewState;
use crate::text::printable;

const GAP: f32 = 14.0;
const TITLE: f32 = 22.0;

/// Before and after, each in half of `size`. `None` for a view that is not of the tree, or with nothing compared.
/// `scroll` is in rows, past those that a flame graph starts with.
pub fn layout(stage: &Stage<'_>, state: &ViewState, view: View, size: Vec2, scroll: f64) -> Option<[Scene; 2]> {
    let (sides, change) = (stage.picture.sides.as_ref()?, stage.picture.change.as_ref()?);
    let room = half(size, view);
    let extents = sides.each_ref().map(|side| side.by_value.extent(stage.zoom));
    let draw = |side: usize| {
        let own = Stage { picture: &sides[side], ..*stage };
        let part = if change.look.is_share { 1.0 } else { (extents[side] / extents[0].max(extents[1])) as f32 };
        let (body, offset) = match view {
            View::Icicle | View::Flame | View::Ring | View::Treemap | View::Polymetric if extents[side] <= 0.0 => {
                Default::default()
            }
            View::Icicle | View::Flame => {
                let shared = framing(stage, size.y);
                let window = Window {
                    scroll: (shared.scroll + scroll).max(0.0),
                    row_height: shared.row_height,
                    ..Window::framing(&own, room.y)
                };
                let direction = if view == View::Icicle { Direction::Down } else { Direction::Up };
                (flame::layout(&own, room * vec2(part, 1.0), window, direction).scene, Vec2::ZERO)
            }
            View::Ring => {
                let size = ring::shrunk(room, part);
                let depth = Some(ring::ring_count(stage, room, state.ring));
                (
                    ring::layout(&own, size, crate::query::RingSettings { depth, ..state.ring }, Camera::default()),
                    ((room - size) / 2.0).round(),
                )
            }
            View::Treemap => (treemap::layout(&own, (room * part.sqrt()).round()), Vec2::ZERO),
            View::Polymetric => (Diagram::of_side(stage, &own, room, &state.polymetric), Vec2::ZERO),
            _ => return None,
        };
        Some(titled(stage, side, Some(sides[side].caption(stage.zoom)), body, offset, room))
    };
    Some([draw(0)?, draw(1)?])
}

/// The polymetric view needs the whole width for its labels, so its sides lie one above the other.
fn direction(view: View) -> Vec2 {
    if view == View::Polymetric { Vec2::DOWN } else { Vec2::RIGHT }
}

/// The room that each side has under its title.
pub fn half(size: Vec2, view: View) -> Vec2 {
    (size - direction(view) * (size + Vec2::splat(GAP)) / 2.0 - vec2(0.0, TITLE)).floor().max(Vec2::splat(1.0))
}

/// From the earlier side, of this size, to the later one.
pub fn step(size: Vec2, view: View) -> Vec2 {
    direction(view) * (size + Vec2::splat(GAP))
}

/// `body` at `offset` in `room`, under the side's name.
pub fn titled(stage: &Stage<'_>, side: usize, cost: Option<String>, body: Scene, offset: Vec2, room: Vec2) -> Scene {
    let mut scene = Scene::new(room + vec2(0.0, TITLE));
    let sides = stage.picture.change.as_ref().map(|change| [&change.comparison().before, &change.comparison().after]);
    let (name, cost) = (sides.map(|sides| sides[side].describe()), cost.map(|cost| format!(", {cost}")));
    let (start, room) = (format!("{}{}: ", ["Before", "After"][side], cost.unwrap_or_default()), scene.size.x * 0.94);
    let name = cut_in_middle(&printable(&name.unwrap_or_default()), 12.0, room - text_width(&start, 12.0));
    let title = cut_to_fit(&(start + &name.unwrap_or_default()), 12.0, room);
    scene.labels.extend(title.map(|text| Label::new(text, 12.0, stage.theme.text, pos2(0.0, 9.0), Align::Min).bold()));
    scene.append(body, offset + vec2(0.0, TITLE));
    scene
}

fn framing(stage: &Stage<'_>, height: f32) -> Window {
    Window::framing(stage, height - TITLE).past_trunk(stage, height - TITLE)
}

/// The row that a flame graph starts with.
pub fn first_row(stage: &Stage<'_>, height: f32) -> f64 {
    framing(stage, height).scroll
}

/// Both as one scene.
pub fn join([before, after]: [Scene; 2], view: View) -> Scene {
    let shift = step(before.size, view);
    let mut scene = Scene::new(shift + after.size);
    scene.append(before, Vec2::ZERO);
    scene.append(after, shift);
    scene
}
