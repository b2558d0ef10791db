//! The timeline: a row for each thread, with the innermost call at each moment.
//!
//! Calls that are too short to draw are summed up by colour, so that area is time at any zoom.

mod badges;
mod digest;
mod frame;
mod header;
mod lanes;
mod links;
mod palette;
mod spots;

use std::sync::Arc;

use emath::{Rect, Vec2, pos2, vec2};
use rayon::prelude::*;

pub use frame::{Frame, Viewport};
pub use spots::{Spot, Thing};

use super::axes::{TITLE_HEIGHT, add_title};
use super::findings::Overlay;
use super::legend::Legend;
use super::{Scene, Stage};
use crate::error::Result;
use crate::model::{NodeId, Run};
use crate::progress::Progress;
use crate::query::timeline::{Layer, Survey, TimelineSettings, Traced};
use crate::query::{Colouring, Picture, Shading};
use crate::text::{clipped, counted};
use crate::trace::{Span, Time, Track};
use digest::{Digest, Piece, Reader};
use palette::Palette;

const KEY_HEIGHT: f32 = 22.0;

#[derive(Clone)]
pub struct Timeline {
    pub run: Arc<Run>,
    pub survey: Arc<Survey>,
    /// The stretch that the numbers on show are of.
    pub window: Span,
    /// The length of a figure's time axis, which it may share with others.
    pub reach: Time,
    settings: TimelineSettings,
    /// By node of the trace, its place in the tree on show.
    places: Arc<[Option<NodeId>]>,
    palette: Arc<Palette>,
    /// By lane.
    digests: Arc<Vec<Digest>>,
    /// The node whose calls are lit, unless all are.
    lit: Option<NodeId>,
    /// The colours of a change say little of one side, and so each side is coloured by class.
    recoloured: Option<Picture>,
    has_threads: bool,
    names_threads: bool,
}

impl Timeline {
    /// The calls under `lit` keep their colours. What `known` ones have worked out is not worked out again.
    pub fn new(
        picture: &Picture,
        lit: NodeId,
        settings: &TimelineSettings,
        known: &[Self],
        progress: &Progress,
    ) -> Result<Self> {
        let traced = Traced::of(&picture.measure)?;
        let surveys: Vec<Arc<Survey>> = known.iter().map(|known| known.survey.clone()).collect();
        progress.check()?;
        let survey = Survey::of(&traced.trace, picture.measure.choice.chosen_ranks(), &surveys)?;
        let recoloured = matches!(*picture.shading, Shading::Change(_)).then(|| Picture {
            shading: Arc::new(Shading::new(Some(Colouring::Class), &picture.measure, &picture.sizes, None)),
            ..picture.clone()
        });
        let picture = recoloured.as_ref().unwrap_or(picture);
        let palette = Arc::new(Palette::new(&traced, picture, lit, settings.shows(Layer::Waits)));
        let is_same = |known: &&Self| Arc::ptr_eq(&known.survey, &survey) && known.palette.sorting == palette.sorting;
        let digests = known.iter().find(is_same).map(|known| known.digests.clone()).unwrap_or_else(|| {
            let digest = |lane| Digest::new(Reader::new(&survey, &palette.sorting, lane));
            Arc::new((0..survey.tracks.len()).into_par_iter().map(digest).collect())
        });
        let mut threads = survey.tracks.iter().filter(|&&track| survey.trace.tracks[track].location.thread > 0);
        Ok(Self {
            has_threads: threads.clone().next().is_some(),
            names_threads: threads.any(|&track| !traced.run.locations().name(track).is_empty()),
            lit: Some(lit).filter(|_| palette.has_dim_calls()),
            settings: settings.clone(),
            window: traced.window(),
            reach: traced.window().length(),
            run: traced.run,
            places: traced.places.into(),
            recoloured,
            survey,
            palette,
            digests,
        })
    }

    fn track(&self, lane: usize) -> &Track {
        &self.survey.trace.tracks[self.survey.tracks[lane]]
    }

    fn name(&self, lane: usize) -> &str {
        self.run.locations().name(self.survey.tracks[lane])
    }

    fn walk(&self, lane: usize, frame: &Frame, tell: impl FnMut(Piece<'_>)) {
        self.digests[lane].walk(Reader::new(&self.survey, &self.palette.sorting, lane), frame.span, frame.grain, tell);
    }

    /// What suits it on a page of this width.
    pub fn height(&self, width: f32) -> f32 {
        let lanes = self.survey.tracks.len() as f32;
        let bands = header::bands(&self.survey.phases) as f32 * (header::BAND_HEIGHT + 2.0) + 26.0;
        let header = header::AXIS_HEIGHT + if self.settings.shows(Layer::Phases) { bands } else { 0.0 };
        let rows = (lanes * (0.03 * width).clamp(18.0, 26.0)).min(0.3 * width + 100.0);
        TITLE_HEIGHT + header + rows + 2.0 * KEY_HEIGHT
    }

    /// Its window, under a title.
    pub fn figure(&self, stage: &Stage<'_>, size: Vec2, findings: Option<&Overlay>) -> Scene {
        let title = format!("The innermost call on each {}", self.lane_noun());
        let viewport = Viewport::of(Span::new(self.window.start, self.window.start + self.reach));
        let (mut scene, frame) = self.layout(stage, size, &viewport, Some(&title), true);
        findings.into_iter().for_each(|findings| self.add_findings(&mut scene, stage, &frame, findings));
        scene
    }

    /// Only if they are of its run.
    pub fn add_findings(&self, scene: &mut Scene, stage: &Stage<'_>, frame: &Frame, findings: &Overlay) {
        let run = &findings.diagnosis.run;
        if *run == self.run.about.name || stage.picture.loaded.iter().all(|other| other.about.name != *run) {
            badges::add(scene, stage, self, frame, findings);
        }
    }

    fn lane_noun(&self) -> &'static str {
        if self.has_threads { "thread" } else { "rank" }
    }

    pub fn layout(
        &self,
        stage: &Stage<'_>,
        size: Vec2,
        viewport: &Viewport,
        title: Option<&str>,
        has_key: bool,
    ) -> (Scene, Frame) {
        let (stage, mut scene) =
            (&Stage { picture: self.recoloured.as_ref().unwrap_or(stage.picture), ..*stage }, Scene::new(size));
        title.into_iter().for_each(|title| add_title(&mut scene, stage, title));
        let top = title.map_or(0.0, |_| TITLE_HEIGHT - if stage.is_figure { 0.0 } else { 4.0 });
        let above = |foot: f32| {
            let frame =
                Frame::new(stage, self, Rect::from_min_max(pos2(0.0, top), pos2(size.x, size.y - foot)), viewport);
            (self.key(stage, &frame, size.x), frame)
        };
        let (mut key, mut frame) = above(if has_key { KEY_HEIGHT } else { 0.0 });
        // On screen the rows must not jump as the key's words change, so there it keeps to one line.
        if stage.is_figure && key.size.y > KEY_HEIGHT {
            (key, frame) = above(key.size.y + 4.0);
        } else if !stage.is_figure {
            key.labels.retain(|label| label.middle().y < KEY_HEIGHT - 4.0);
            key.marks.retain(|mark| mark.outline.middle().y < KEY_HEIGHT - 4.0);
        }
        header::add(&mut scene, stage, self, &frame);
        lanes::add(&mut scene, stage, self, &frame);
        links::add_critical_path(&mut scene, stage, self, &frame);
        links::add_messages(&mut scene, stage, &frame);
        if stage.is_figure {
            scene.size.y = frame.plot.bottom() + 4.0 + key.size.y;
        }
        if has_key {
            scene.append(key, vec2(0.0, frame.plot.bottom() + 4.0).round());
        }
        (scene, frame)
    }

    fn key(&self, stage: &Stage<'_>, frame: &Frame, width: f32) -> Scene {
        let (theme, survey, mut key) = (stage.theme, &self.survey, Legend::new(stage.theme, width));
        let shows = |layer, exists: bool| exists && self.settings.shows(layer);
        if !survey.trace.gaps.is_empty() {
            key.add_note("Matching is incomplete:", "there may be more waiting");
        }
        if frame.lanes_per_row > 1 {
            key.add_note("Row", &format!("the busiest of {}", counted(frame.lanes_per_row, self.lane_noun())));
        }
        for category in self.recoloured.iter().flat_map(|picture| picture.shading.categories()) {
            if category.share >= 0.005 {
                key.add_swatch(theme.hue(category.hue), &category.label, "");
            }
        }
        if shows(Layer::Waits, survey.has_waits) {
            key.add_underlined(theme.waiting[0], theme.waiting[1], "waiting");
        }
        if shows(Layer::CriticalPath, survey.has_waits) {
            key.add_underlined(theme.neutral, theme.text, "critical path");
        }
        match frame.messages.as_ref().map(Vec::len).filter(|_| survey.has_messages) {
            Some(1..) => key.add_note("—•", "message"),
            None if shows(Layer::Messages, survey.has_messages) && !stage.is_figure => {
                key.add_note("—•", "zoom in for messages")
            }
            _ => {}
        }
        let [_, representative, perturbed] = header::iteration_fills(theme);
        let loops = || (1..frame.bands.len()).flat_map(|band| survey.phases.loops_at(band - 1));
        let is_seen = |span: Span| !stage.is_figure || span.within(frame.span).length() > 0;
        if frame.bands.len() > 1 && survey.phases.loops().any(|found| is_seen(found.representative)) {
            key.add_swatch(representative, "representative", "");
        }
        if loops().any(|found| found.perturbed.iter().any(|&slow| is_seen(found.iterations[slow]))) {
            key.add_swatch(perturbed, "perturbed", "");
        }
        if let Some(lit) = self.lit {
            key.add_note("Faded", &format!("outside {}", clipped(stage.picture.tree().label(lit), 40)));
        }
        let mut summed = 0;
        self.walk(frame.rows[0], frame, |piece| match piece {
            Piece::Crowd(span, _) if span.length() > frame.duration(3.0) => summed += span.length(),
            _ => {}
        });
        if summed > frame.span.length() / 10 {
            key.add_note("Stacked", "short calls, by share");
        }
        key.finish()
    }
}
