//! One view in its room on the page, with the user's marks on it.

use emath::{Vec2, vec2};

use super::callouts::{self, Margin};
use super::plates::Plate;
use super::{Paper, rows, stacked};
use crate::query::RingSettings;
use crate::query::recipe::Recipe;
use crate::views::axes::TITLE_HEIGHT;
use crate::views::flame::Direction;
use crate::views::polymetric::Diagram;
use crate::views::prose::Prose;
use crate::views::{Badging, Camera, LEAST_TYPE, Scene, Stage, Target, View, highlight, occupancy, ring, treemap};

const LEAST_HEIGHT: f32 = 40.0;

pub struct Drawn {
    pub scene: Scene,
    pub diagram: Option<Diagram>,
    /// Entries for the legend.
    pub remarks: Vec<(&'static str, String)>,
}

/// What a panel has in common with those of the same view and width.
#[derive(Clone, Copy)]
pub struct Scale {
    /// The cost that would fill the panel.
    pub whole: f64,
    /// How much of that the panel has.
    pub part: f32,
    boxes: Option<[f64; 3]>,
}

pub struct Job<'a> {
    pub plate: &'a Plate,
    pub recipe: &'a Recipe,
    pub paper: &'a Paper,
    pub width: f32,
    pub scale: Scale,
}

/// `height` is of each.
pub fn draw_all(plates: &[Plate], widths: &[f32], height: Option<f32>, recipe: &Recipe, paper: &Paper) -> Vec<Drawn> {
    let peers = |at: usize| {
        let own = &plates[at];
        (0..plates.len()).filter_map(move |other| {
            let (peer, units) = (&plates[other], [&plates[other], own].map(|it| &it.picture.sizes.series.metric.unit));
            let is_peer = peer.view == own.view
                && widths[other] == widths[at]
                && peer.picture.is_of_same_numbers(&own.picture)
                && (is_whole(peer, own) || peer.picture.tree().name(peer.zoom) == own.picture.tree().name(own.zoom));
            Some((other, units[0].factor_to(units[1]).filter(|_| is_peer)?))
        })
    };
    let extent = |plate: &Plate| plate.picture.by_value.extent(plate.zoom);
    let draw = |at: usize, boxes| {
        let (plate, own) = (&plates[at], extent(&plates[at]));
        let others = peers(at).filter(|_| !plate.is_of_shares()).map(|(other, factor)| extent(&plates[other]) * factor);
        let whole = others.fold(own, f64::max);
        let scale = Scale { whole, part: if own > 0.0 { (own / whole) as f32 } else { 0.0 }, boxes };
        Job { plate, recipe, paper, width: widths[at], scale }.fit(height)
    };
    let mut panels: Vec<Drawn> = (0..plates.len()).map(|at| draw(at, None)).collect();
    let scales: Vec<_> =
        panels.iter().zip(plates).map(|(it, plate)| Some(it.diagram.as_ref()?.scales(&plate.picture))).collect();
    for at in (0..plates.len()).filter(|&at| scales[at].is_some() && plates.len() > 1) {
        let is_change = |at: usize| plates[at].picture.change.is_some();
        let alike = peers(at).filter(|&(other, factor)| factor == 1.0 && is_change(other) == is_change(at));
        panels[at] = draw(at, alike.filter_map(|(other, _)| scales[other]).reduce(Diagram::higher));
    }
    panels
}

impl Job<'_> {
    /// Titles and callouts take what they need, and the view makes do with the rest.
    fn fit(&self, height: Option<f32>) -> Drawn {
        let callouts = self.recipe.callouts.unwrap_or(if self.width < 500.0 { 4 } else { 7 }) as usize;
        let Some(height) = height else { return self.draw(None, callouts) };
        // Callouts give way before the view shrinks much.
        let tries = [(callouts, 0.8), (callouts / 2, 0.8), (0, 0.0)].into_iter().map(|(callouts, least)| {
            let mut room = height;
            for _ in 0..6 {
                let drawn = self.draw(Some(room.max(LEAST_HEIGHT)), callouts);
                if drawn.scene.size.y <= height + 0.5 {
                    return Some(drawn);
                }
                room -= (drawn.scene.size.y - height).ceil();
                if room < least * height {
                    break;
                }
            }
            None
        });
        tries.flatten().next().unwrap_or_else(|| self.draw(Some(height.max(LEAST_HEIGHT)), 0))
    }

    fn draw(&self, height: Option<f32>, most_callouts: usize) -> Drawn {
        let (plate, width, stage) = (self.plate, self.width, &self.plate.stage(self.paper));
        let mut drawn = Drawn { scene: Scene::default(), diagram: None, remarks: Vec::new() };
        let natural = (width * 0.56).max(250.0).round();
        let mut scene = match (plate.view, &plate.study) {
            (_, Some(study)) => {
                let height = height.map_or(study.height(width), |height| height + TITLE_HEIGHT);
                let view = match study {
                    crate::views::Study::Timeline(timeline) => {
                        timeline.figure(stage, vec2(width, height), plate.overlay.as_ref())
                    }
                    _ => study.layout(stage, vec2(width, height)),
                };
                with_title(view, stage)
            }
            (view, _) if view.nests() && self.scale.part == 0.0 => {
                let mut prose = Prose::of_size(width, LEAST_TYPE);
                prose.write("No cost here", stage.theme.weak_text, false);
                prose.scene
            }
            (View::Icicle, _) => rows::layout(self, height, Direction::Down, &mut drawn.remarks),
            (View::Flame, _) => rows::layout(self, height, Direction::Up, &mut drawn.remarks),
            (View::Ring, _) => {
                let size = vec2(width, height.unwrap_or(width.min(if self.paper.is_print() { 460.0 } else { 860.0 })));
                drawn.remarks.push(self.ring_remark());
                self.ring(size)
            }
            (View::Polymetric, _) => self.polymetric(vec2(width, height.unwrap_or(natural + 30.0)), &mut drawn.diagram),
            _ => {
                let size = vec2(width, height.unwrap_or(natural));
                drawn
                    .remarks
                    .push(("Area", format!("the frame holds {}", stage.picture.sizes.format(self.scale.whole))));
                Scene { size, ..treemap::layout(stage, (size * self.scale.part.sqrt()).round().max(Vec2::splat(3.0))) }
            }
        };
        if height.is_none() && matches!(plate.view, View::Ring | View::Flow | View::Callers) {
            // The centres of two sides stay level.
            scene = cropped(scene, plate.side.is_none(), stage);
        }
        if plate.view.nests() {
            // A few letters and an ellipsis name nothing.
            scene.labels.retain(|label| !label.text.contains('…') || label.text.chars().count() > 5);
        }
        let is_in_view = |path: &&_| scene.badging != Badging::Nowhere && callouts::place_of(stage, path).is_some();
        let highlights = Vec::from_iter(plate.state.highlights.iter().filter(is_in_view).cloned());
        if highlight::add_paths(&mut scene, stage, &highlights) {
            let tree = stage.picture.tree();
            let ends = highlights.iter().filter_map(|path| tree.find(path));
            let names = ends.map(|end| stage.labels.fit(end, LEAST_TYPE, 150.0).unwrap_or_default().0);
            drawn.remarks.push(("Outlined", format!("the path to {}", crate::text::listed(names, 4))));
        }
        // A timeline lights up all the selection's calls, and a chosen finding has its badges.
        let is_of_finding = plate.overlay.is_some() && plate.state.findings.chosen.is_some();
        let selection = plate.selection.filter(|_| plate.view != View::Timeline && !is_of_finding);
        if let Some(outline) = selection.and_then(|node| scene.outline_of(&Target::Node(node))) {
            highlight::add_outline(&mut scene, outline, 1.8, stage.theme.text);
        }
        plate.overlay.iter().for_each(|overlay| overlay.draw(&mut scene, stage));
        let margin = if plate.view == View::Flame { Margin::Above } else { Margin::Below };
        let most = if plate.view.nests() { most_callouts } else { 0 };
        drawn.scene = callouts::add(scene, stage, &plate.state, most, margin);
        drawn
    }

    fn ring_remark(&self) -> (&'static str, String) {
        let (picture, layout) = (&self.plate.picture, self.plate.state.ring.layout);
        match layout {
            crate::query::RingLayout::Equal => ("Angle", "the same for all callees of a function".into()),
            crate::query::RingLayout::Angle => {
                ("Angle", format!("share of the centre's {}", picture.sizes.series.metric.name))
            }
            crate::query::RingLayout::Area => {
                ("Area", format!("share of the centre's {}", picture.sizes.series.metric.name))
            }
        }
    }

    fn ring(&self, size: Vec2) -> Scene {
        let (plate, mut scene) = (self.plate, Scene::new(size));
        let mut settings = RingSettings { depth: self.recipe.depth.or(plate.state.ring.depth), ..plate.state.ring };
        if plate.side.is_some() {
            settings.depth = Some(ring::ring_count(&plate.guide(self.paper), size, settings));
        }
        let own = ring::shrunk(size, self.scale.part);
        scene.append(ring::layout(&plate.stage(self.paper), own, settings, Camera::default()), (size - own) / 2.0);
        scene
    }

    fn polymetric(&self, size: Vec2, kept: &mut Option<Diagram>) -> Scene {
        let (plate, stage) = (self.plate, &self.plate.stage(self.paper));
        let mut diagram = Diagram::new(&plate.guide(self.paper), size, &plate.state.polymetric, plate.selection);
        let scales = self.scale.boxes.unwrap_or(diagram.scales(stage.picture));
        diagram.resize_boxes(stage.picture, scales, if plate.side.is_some() { 0.5 } else { 1.0 });
        let scene = diagram.scene(stage, vec2(size.x, diagram.size.y), Camera::default());
        *kept = Some(diagram);
        scene
    }
}

/// Whether both show their whole trees, whatever the outermost frames are called.
fn is_whole(one: &Plate, two: &Plate) -> bool {
    [one, two].iter().all(|plate| plate.zoom == plate.picture.tree().top())
}

/// Breaks the view's title into lines, in place of the one line that it left free.
fn with_title(mut view: Scene, stage: &Stage<'_>) -> Scene {
    let Some(title) = view.title.take() else { return view };
    let (mut prose, mut body) = (Prose::of_size(view.size.x, LEAST_TYPE), Scene::new(view.size));
    prose.write(&crate::text::clipped(&title, 300), stage.theme.text, false);
    body.size.y -= TITLE_HEIGHT - 4.0;
    body.append(view, vec2(0.0, 4.0 - TITLE_HEIGHT));
    stacked(body.size.x, [prose.finish(), body])
}

/// Without the empty room below it, and perhaps above.
fn cropped(view: Scene, is_top_cut: bool, stage: &Stage<'_>) -> Scene {
    let inked = occupancy::inked(&view).expand(1.0).intersect(view.bounds());
    let top = if is_top_cut { stage.snap(inked.top()) } else { 0.0 };
    if !inked.is_positive() {
        return view;
    }
    let mut scene = Scene::new(vec2(view.size.x, (inked.bottom() - top).ceil()));
    scene.append(view, vec2(0.0, -top));
    scene
}
