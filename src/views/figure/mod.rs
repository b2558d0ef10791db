//! Views on a page of a given size, with headings and a legend.
//!
//! A figure is laid out in the units that views use on screen. A unit is as long as makes the smallest type come out
//! at the size that was asked for.

mod callouts;
mod captions;
mod panel;
mod paper;
mod plates;
mod rows;

use std::sync::Arc;

use emath::{Vec2, vec2};

pub use paper::Paper;
pub use plates::MOST_PANELS;

use super::occupancy::{self, Occupancy};
use super::{Line, Scene, Stage, Target, View};
use crate::diagnose::{Diagnosis, gather};
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::query::recipe::Recipe;
use crate::query::{Evaluator, ViewState};
use captions::Captions;

const COLUMN_GAP: f32 = 16.0;
const ROW_GAP: f32 = 12.0;
const GAP: f32 = 5.0;
/// Narrower figures stack their panels.
const LEAST_FOR_TWO: f32 = 560.0;

pub struct Figure {
    pub paper: Paper,
    pub size: Vec2,
    /// What it shows, in a line.
    pub description: String,
    pub parts: Vec<Part>,
    /// What was asked for and could not be shown.
    pub warnings: Vec<String>,
}

/// A named group of shapes, in the coordinates of the page.
pub struct Part {
    pub name: String,
    pub scene: Scene,
    /// For each mark, its name and its numbers.
    pub tooltips: Vec<Option<(String, String)>>,
}

impl Figure {
    pub fn new(evaluator: &mut Evaluator, state: &ViewState, recipe: &Recipe, progress: &Progress) -> Result<Self> {
        let diagnosis = recipe.findings.then(|| gather(evaluator, state, progress)).transpose()?.map(Arc::new);
        Self::with_findings(evaluator, state, recipe, diagnosis.as_ref(), progress)
    }

    /// For a caller that has them already.
    pub fn with_findings(
        evaluator: &mut Evaluator,
        state: &ViewState,
        recipe: &Recipe,
        diagnosis: Option<&Arc<Diagnosis>>,
        progress: &Progress,
    ) -> Result<Self> {
        let paper = Paper::new(recipe)?;
        let plates = plates::prepare(evaluator, state, recipe, diagnosis.filter(|_| recipe.findings), progress)?;
        let (margin, width) = (paper.margin, paper.width - 2.0 * paper.margin);
        let is_wide =
            plates.len() == 2 && paper.height.is_none() && plates.iter().any(|it| it.view == View::Polymetric);
        // Timelines are read against each other along their axes.
        let has_timeline = plates.iter().any(|plate| plate.view == View::Timeline);
        let natural = if has_timeline || width < LEAST_FOR_TWO * if is_wide { 2.0 } else { 1.0 } { 1 } else { 2 };
        let columns = recipe.columns.map_or(natural, |columns| columns.max(1) as usize).min(plates.len());
        let panel_width = |count: usize| ((width - COLUMN_GAP * (count - 1) as f32) / count as f32).floor();
        if panel_width(columns) < paper::LEAST_WIDTH {
            return Err(paper.too_small(&format!("{columns} panels in a row")));
        }

        let captions = Captions::new(&plates, recipe, &paper);
        let heading = captions.heading(width);
        let widths: Vec<f32> = plates.chunks(columns).flat_map(|row| vec![panel_width(row.len()); row.len()]).collect();
        let titles: Vec<Scene> = widths.iter().enumerate().map(|(at, &width)| captions.of_panel(at, width)).collect();
        let title_heights: Vec<f32> = titles.chunks(columns).map(|row| spaced(tallest(row.iter()))).collect();
        let draw = |room: Option<f32>| panel::draw_all(&plates, &widths, room, recipe, &paper);
        let mut panels = draw(None);
        let mut legend = captions::legend(&plates, &panels, &paper, width);
        // The legend follows from the panels, and so their room is known only after a first try.
        for round in 0..paper.height.map_or(0, |_| 4) {
            let gaps = ROW_GAP * (title_heights.len() - 1) as f32 + title_heights.iter().sum::<f32>();
            let rest = 2.0 * margin + spaced(heading.size.y) + spaced(legend.size.y) + gaps;
            panels = draw(paper.height.map(|height| ((height - rest) / title_heights.len() as f32).floor()));
            let before = std::mem::replace(&mut legend, captions::legend(&plates, &panels, &paper, width));
            if legend.size.y == before.size.y || (round > 0 && legend.size.y < before.size.y) {
                break;
            }
        }
        progress.check()?;

        let warnings = plates::warnings(&plates, &panels, state, &paper);
        let description = captions.description();
        let mut figure = Self { size: Vec2::ZERO, description, parts: Vec::new(), warnings, paper };
        let mut top = margin + spaced(heading.size.y);
        figure.add("heading", heading, Vec2::splat(margin), None);
        let mut pieces = plates.iter().zip(titles).zip(panels).enumerate();
        for title_height in title_heights {
            let (mut left, mut height) = (margin, 0.0f32);
            for (at, ((plate, title), panel)) in pieces.by_ref().take(columns) {
                let name = if plates.len() == 1 { "view".into() } else { format!("panel-{}", captions::letter(at)) };
                let mut scene = Scene::default();
                height = height.max(panel.scene.size.y);
                scene.append(title, Vec2::ZERO);
                scene.append(panel.scene, vec2(0.0, plate.stage(&paper).snap(title_height)));
                figure.add(&name, scene, vec2(left, top), Some(&plate.stage(&paper)));
                left += widths[at] + COLUMN_GAP;
            }
            top += title_height + height + ROW_GAP;
        }
        let bottom = top - ROW_GAP + spaced(legend.size.y);
        if paper.height.is_some_and(|height| bottom + margin > height + 1.0) {
            return Err(paper.too_small("all that it must hold"));
        }
        figure.size = vec2(paper.width, paper.height.unwrap_or((bottom + margin).ceil()));
        figure.add("legend", legend.clone(), vec2(margin, bottom - legend.size.y), None);
        figure.drop_colliding_labels();
        figure.parts.iter_mut().for_each(|part| clear_textures_under_labels(&mut part.scene, &paper));
        Ok(figure)
    }

    /// Shapes with nothing around them.
    pub fn of_scene(paper: Paper, name: &str, scene: Scene) -> Self {
        let paper = Paper { stated_width: paper.stated_width.times(scene.size.x / paper.width), ..paper };
        let mut figure = Self { paper, size: scene.size, description: name.into(), parts: vec![], warnings: vec![] };
        figure.add(name, scene, Vec2::ZERO, None);
        figure
    }

    pub fn inches(&self) -> Vec2 {
        self.size * self.paper.unit
    }

    fn add(&mut self, name: &str, content: Scene, offset: Vec2, stage: Option<&Stage<'_>>) {
        let (mut scene, pixel) = (Scene::default(), self.paper.pixel);
        scene.append(content, (offset / pixel).round() * pixel);
        let tooltip = |mark: &super::Mark| match mark.target.as_ref()? {
            Target::Callees { .. } | Target::Skipped { .. } => None,
            target => Some(stage?.describe(target)),
        };
        let tooltips = scene.marks.iter().map(tooltip).collect();
        self.parts.push(Part { name: name.into(), scene, tooltips });
    }

    /// Layouts keep their labels apart, but some cannot in the smallest figures. Then the earlier label stays.
    fn drop_colliding_labels(&mut self) {
        let mut taken = Occupancy::within(emath::Rect::from_min_size(emath::Pos2::ZERO, self.size).expand(0.5));
        for part in &mut self.parts {
            part.scene.labels.retain(|label| !label.text.is_empty() && taken.claim(occupancy::of_label(label)));
        }
    }
}

/// Hatching would cross the letters.
fn clear_textures_under_labels(scene: &mut Scene, paper: &Paper) {
    if scene.marks.iter().all(|mark| paper.theme.printed(mark.fill).1.is_none()) {
        return;
    }
    for label in &scene.labels {
        let under = scene.marks.iter().rfind(|mark| mark.outline.contains(label.middle())).map(|mark| mark.fill);
        if let Some((colour, Some(_))) = under.map(|fill| paper.theme.printed(fill)) {
            scene.strokes.insert(0, Line { points: label.spine(0.3 * label.size), width: label.size, colour });
        }
    }
}

fn tallest<'a>(scenes: impl Iterator<Item = &'a Scene>) -> f32 {
    scenes.map(|scene| scene.size.y).fold(0.0, f32::max)
}

/// With a gap to what comes next, unless it is empty.
fn spaced(height: f32) -> f32 {
    if height > 0.0 { height + GAP } else { 0.0 }
}

/// One above the other.
fn stacked(width: f32, scenes: impl IntoIterator<Item = Scene>) -> Scene {
    let mut all = Scene::new(vec2(width, 0.0));
    for scene in scenes {
        let top = all.size.y;
        all.size.y += scene.size.y;
        all.append(scene, vec2(0.0, top));
    }
    all
}

/// Refuses what has nothing to draw.
pub fn check(picture: &crate::query::Picture) -> Result<()> {
    picture.emptiness().map_or(Ok(()), |reason| Err(Error::Request(format!("there is nothing to show: {reason}"))))
}
