//! Finds room for a badge on its node, where it covers no text.

use emath::{Align, Pos2, Rect, Vec2, pos2, vec2};

use crate::model::NodeId;
use crate::views::occupancy::{self, Occupancy, Patch};
use crate::views::{Badging, Label, Outline, Placement, Scene, Stage};

const GAP: f32 = 3.0;

pub struct Placer {
    page: Rect,
    badges: Vec<Rect>,
}

fn covered(label: &Label, rect: Rect) -> bool {
    let reach = Rect::from_center_size(label.middle(), Vec2::splat(label.text.len() as f32 * label.size + 20.0));
    reach.intersects(rect) && {
        let mut taken = Occupancy::within(reach.union(rect).expand(label.size));
        taken.take([Patch::of_rect(rect.expand2(vec2(1.0, 0.0)))]);
        !occupancy::of_label(label).iter().all(|patch| taken.is_free(patch))
    }
}

impl Placer {
    pub fn new(scene: &Scene) -> Self {
        Self { page: scene.bounds(), badges: Vec::new() }
    }

    /// Where there is no free place, the node's name gets shorter or other text goes. `None` if it is out of view.
    pub fn place(
        &mut self,
        scene: &mut Scene,
        stage: &Stage<'_>,
        node: NodeId,
        outline: Outline,
        size: Vec2,
    ) -> Option<Rect> {
        let inside = (0..scene.labels.len())
            .filter(|&at| !scene.labels[at].is_bold && outline.contains(scene.labels[at].middle()));
        // Its name starts the first line.
        let place = |&at: &usize| scene.labels[at].middle().to_vec2().dot(vec2(1.0, 1e3)) as i64;
        let name = inside.min_by_key(place);
        let centres = match outline {
            Outline::Box(rect) if scene.badging == Badging::BesideNode => beside(rect, size),
            Outline::Box(rect) => in_box(rect.intersect(self.page), name.map(|name| &scene.labels[name]), size),
            Outline::Sector(sector) if sector.inner == 0.0 => vec![sector.centre - vec2(0.0, 0.7 * sector.outer)],
            Outline::Sector(sector) => {
                let (radius, span) = ((sector.inner + sector.outer) / 2.0, sector.end - sector.start);
                let edge = ((size.x / 2.0 + GAP) / radius / span).min(0.5);
                let shares = [0.5, 0.35, 0.65, 0.2, 0.8, 0.0, 1.0].map(|share: f32| share.clamp(edge, 1.0 - edge));
                shares.map(|share| sector.point(radius, sector.start + share * span)).into()
            }
            other => vec![other.middle()],
        };
        let room = self.page.shrink2((size / 2.0 + Vec2::splat(1.0)).min(self.page.size() / 2.0));
        let seen = centres.into_iter().filter(|centre| self.page.expand(size.x).contains(*centre));
        let places: Vec<Rect> = seen.map(|centre| Rect::from_center_size(room.clamp(centre), size)).collect();
        let is_apart =
            |rect: &Rect| self.page.contains_rect(*rect) && !self.badges.iter().any(|it| it.intersects(*rect));
        let last = *places.last()?;
        // Side by side on a wide node. Beside a narrow one, it would seem to be the neighbour's.
        let along = [0.0, -1.0, -2.0].map(|step| last.translate(vec2(step * (size.x / 2.0 + 12.0), 0.0)));
        let across = [0.0, 1.0, -1.0, 2.0, -2.0].map(|step| last.translate(vec2(0.0, step * (size.y + 2.5))));
        let mut steps = along.into_iter().filter(|rect| outline.contains(rect.center())).chain(across);
        let free = places.into_iter().find(|rect| is_apart(rect) && !scene.labels.iter().any(|it| covered(it, *rect)));
        let rect = free.or(steps.find(is_apart))?;
        if let Some(label) = name.map(|name| &mut scene.labels[name]).filter(|label| covered(label, rect))
            && let Placement::Straight { anchor, align: Align::Min, angle: 0.0 } = label.placement
            && let Some((shorter, _)) = stage.labels.fit(node, label.size, rect.left() - GAP - anchor.x)
            && shorter.chars().count() > 4
        {
            label.text = shorter;
        }
        scene.labels.retain(|label| !covered(label, rect));
        self.badges.push(rect.expand(1.0));
        Some(rect)
    }
}

/// From the end of the name on. The last is at the box's end.
fn in_box(rect: Rect, name: Option<&Label>, size: Vec2) -> Vec<Pos2> {
    if rect.is_negative() {
        return Vec::new();
    }
    let y = name.map_or(rect.center().y.min(rect.top() + 15.0), |name| name.middle().y);
    let last = (rect.right() - size.x / 2.0 - GAP).max(rect.center().x);
    let first = name.map_or(rect.center().x, |name| name.middle().x + (name.width() + size.x) / 2.0 + 2.0 * GAP);
    let on_the_way = (0..4u8).map(|step| first + f32::from(step) * (size.x / 2.0 + 9.0)).filter(|&x| x < last);
    let second_line = (rect.height() > 42.0).then_some(pos2(last, y + size.y + GAP));
    on_the_way.map(|x| pos2(x, y)).chain([pos2(last, y)]).chain(second_line).chain([pos2(last, y)]).collect()
}

/// On the edge that leads to it, or else over or under that.
fn beside(rect: Rect, size: Vec2) -> Vec<Pos2> {
    let before = rect.left_center() - vec2(size.x / 2.0 + GAP, 0.0);
    let after = rect.right_center() + vec2(size.x / 2.0 + GAP, 0.0);
    let sides = if before.x < size.x / 2.0 { [after, after + vec2(size.x + GAP, 0.0)] } else { [before, after] };
    sides.into_iter().chain([-1.0, 1.0, 0.0].map(|step| sides[0] + vec2(0.0, step * (size.y + 2.0)))).collect()
}
