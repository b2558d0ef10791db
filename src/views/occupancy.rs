//! Which parts of a page are taken, as rectangles that may be turned.

use emath::{Pos2, Rect, Vec2, vec2};
use hashbrown::HashMap;

use crate::views::{Label, Line, Outline, Placement, Scene, Sector};

const CELL: f32 = 24.0;
/// From the top of the capitals to the bottom of the descenders, in units of the type size.
const INK_HEIGHT: f32 = 0.96;

#[derive(Clone, Copy)]
pub struct Patch {
    centre: Pos2,
    half: Vec2,
    /// The direction of its width.
    along: Vec2,
}

impl Patch {
    pub fn of_rect(rect: Rect) -> Self {
        Self { centre: rect.center(), half: rect.size() / 2.0, along: Vec2::RIGHT }
    }

    pub fn of_segment(from: Pos2, to: Pos2, width: f32) -> Self {
        let along = if from == to { Vec2::RIGHT } else { (to - from).normalized() };
        Self { centre: from.lerp(to, 0.5), half: vec2(from.distance(to), width) / 2.0, along }
    }

    /// From its centre, in the direction of `axis`.
    fn reach(&self, axis: Vec2) -> f32 {
        self.half.x * self.along.dot(axis).abs() + self.half.y * self.along.rot90().dot(axis).abs()
    }

    fn bounds(&self) -> Rect {
        Rect::from_center_size(self.centre, 2.0 * vec2(self.reach(Vec2::RIGHT), self.reach(Vec2::DOWN)))
    }

    fn meets(&self, other: &Self) -> bool {
        let axes = [self.along, self.along.rot90(), other.along, other.along.rot90()];
        axes.into_iter()
            .all(|axis| (other.centre - self.centre).dot(axis).abs() < self.reach(axis) + other.reach(axis) - 0.05)
    }
}

/// `length` is the most that a straight piece may have.
fn of_sector(sector: Sector, length: f32) -> Vec<Patch> {
    let (span, radius) = (sector.end - sector.start, (sector.inner + sector.outer) / 2.0);
    let pieces = (span * sector.outer / length).ceil().max(1.0);
    let half = vec2(span / pieces * sector.outer, sector.outer - sector.inner) / 2.0;
    let angles = (0..pieces as u32).map(|piece| sector.start + span * (piece as f32 + 0.5) / pieces);
    angles.map(|angle| Patch { centre: sector.point(radius, angle), half, along: Vec2::angled(angle) }).collect()
}

pub fn of_label(label: &Label) -> Vec<Patch> {
    let half = vec2(label.width(), label.size * INK_HEIGHT) / 2.0;
    match label.placement {
        Placement::Straight { angle, .. } => vec![Patch { centre: label.middle(), half, along: Vec2::angled(angle) }],
        Placement::Curved { centre, radius, angle } => {
            let (start, end) = (angle - half.x / radius, angle + half.x / radius);
            of_sector(Sector { centre, inner: radius - half.y, outer: radius + half.y, start, end }, 8.0)
        }
    }
}

pub fn of_outline(outline: Outline) -> Vec<Patch> {
    match outline {
        Outline::Box(rect) | Outline::Pill(rect) => vec![Patch::of_rect(rect)],
        Outline::Sector(sector) => of_sector(sector, 14.0),
        Outline::Ribbon(ribbon) => {
            let edge: Vec<Pos2> = ribbon.upper_edge().collect();
            let below = |rect: Rect| rect.with_max_y(rect.bottom() + ribbon.height);
            edge.windows(2).map(|pair| Patch::of_rect(below(Rect::from_two_pos(pair[0], pair[1])))).collect()
        }
    }
}

pub fn of_line(line: &Line) -> Vec<Patch> {
    line.points.windows(2).map(|pair| Patch::of_segment(pair[0], pair[1], line.width)).collect()
}

/// What its shapes and labels cover.
pub fn inked(scene: &Scene) -> Rect {
    let shapes = scene.marks.iter().flat_map(|mark| of_outline(mark.outline));
    let patches = shapes.chain(scene.lines.iter().flat_map(of_line)).chain(scene.labels.iter().flat_map(of_label));
    patches.fold(Rect::NOTHING, |all, patch| all.union(patch.bounds()))
}

pub struct Occupancy {
    pub page: Rect,
    cells: HashMap<(i32, i32), Vec<Patch>>,
}

impl Occupancy {
    /// All that lies outside `page` is taken.
    pub fn within(page: Rect) -> Self {
        Self { page, cells: HashMap::new() }
    }

    fn cells_of(&self, patch: &Patch) -> impl Iterator<Item = (i32, i32)> + use<> {
        let bounds = patch.bounds().intersect(self.page);
        let range = |from: f32, to: f32| (from / CELL).floor() as i32..=(to / CELL).floor() as i32;
        let rows = range(bounds.top(), bounds.bottom());
        range(bounds.left(), bounds.right()).flat_map(move |x| rows.clone().map(move |y| (x, y)))
    }

    pub fn take(&mut self, patches: impl IntoIterator<Item = Patch>) {
        for patch in patches {
            self.cells_of(&patch).for_each(|cell| self.cells.entry(cell).or_default().push(patch));
        }
    }

    pub fn is_free(&self, patch: &Patch) -> bool {
        let mut others = self.cells_of(patch).filter_map(|cell| self.cells.get(&cell)).flatten();
        self.page.contains_rect(patch.bounds()) && !others.any(|other| other.meets(patch))
    }

    /// Takes them if all are free.
    pub fn claim(&mut self, patches: Vec<Patch>) -> bool {
        let is_free = patches.iter().all(|patch| self.is_free(patch));
        self.take(patches.into_iter().filter(|_| is_free));
        is_free
    }
}
