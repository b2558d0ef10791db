//! The timeline. In a comparison it shows both sides, on one time axis.

mod camera;
mod pointer;

use std::sync::{Arc, Mutex, PoisonError};

use eframe::egui::{Rect, Ui, Vec2, lerp, vec2};

use super::canvas::{Canvas, Gesture};
use super::{Drawn, Pane, TOP_DOWN, walk_tree};
use crate::app::commands::{Arrow, Command};
use crate::app::lookup::{Lookup, or_explain};
use crate::app::session::{Session, Shown};
use crate::app::widgets::settings_menu;
use crate::app::{findings, paint};
use crate::error::Result;
use crate::model::NodeId;
use crate::progress::Progress;
use crate::query::Picture;
use crate::query::timeline::{Layer, TimelineSettings, duration};
use crate::trace::Span;
use crate::views::Scene;
use crate::views::timeline::{Frame, Timeline};
use camera::Camera;

/// Enough for both sides of a comparison, with and without a selection.
const REMEMBERED: usize = 4;

#[derive(Default)]
pub struct TimelinePane {
    sides: Lookup<Question, Vec<Timeline>>,
    memory: Memory,
    camera: Camera,
    /// The file that the camera is on, and the stretch whose numbers were on show.
    seen: Option<(std::path::PathBuf, Span)>,
    /// Whether the pointer chose the next window here, so that it is in view already.
    has_chosen: bool,
    finding: Option<usize>,
    /// Of the first side, from the last frame.
    frame: Option<Frame>,
}

/// The latest timelines. Work that is overtaken still leaves its results here, for the next to build on.
#[derive(Clone, Default)]
struct Memory(Arc<Mutex<Vec<Timeline>>>);

impl PartialEq for Memory {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

#[derive(Clone, PartialEq)]
struct Question {
    picture: u64,
    lit: NodeId,
    settings: TimelineSettings,
    memory: Memory,
}

impl Question {
    fn answer(&self, picture: &Picture, progress: &Progress) -> Result<Vec<Timeline>> {
        let mut known = self.memory.0.lock().unwrap_or_else(PoisonError::into_inner);
        let sides = picture.change.as_ref().map_or(vec![picture.clone()], |change| picture.of_sides(change).into());
        let one = |side: &Picture| {
            let timeline = Timeline::new(side, self.lit, &self.settings, &known, progress)?;
            known.insert(0, timeline.clone());
            known.truncate(REMEMBERED);
            Ok(timeline)
        };
        let (found, lacking): (Vec<Result<Timeline>>, _) = sides.iter().map(one).partition(Result::is_ok);
        // A trace may be compared with a profile.
        if found.is_empty() { lacking } else { found }.into_iter().collect()
    }
}

impl TimelinePane {
    fn follow(&mut self, sides: &[Timeline]) {
        let whole = sides.iter().map(|side| side.survey.trace.span).reduce(Span::hull).unwrap_or_default();
        let (file, window) = (&sides[0].run.about.first_file, sides[0].window);
        let seen = self.seen.replace((file.clone(), window)).filter(|(seen, _)| seen == file).map(|(_, window)| window);
        let is_part = window != sides[0].survey.trace.span;
        if seen.is_none() {
            self.camera = Camera::default();
        }
        self.camera.confine(whole);
        match seen {
            None if is_part => self.camera.frame(window),
            Some(seen) if seen != window && !std::mem::take(&mut self.has_chosen) && is_part => {
                self.camera.reveal(window)
            }
            _ => {}
        }
    }

    /// Brings the stretch of a newly chosen finding into view.
    fn follow_finding(&mut self, session: &Session) {
        let (Some(diagnosis), chosen) = (session.findings.diagnosis(), session.state.findings.chosen_number()) else {
            return;
        };
        let is_new = std::mem::replace(&mut self.finding, chosen) != chosen;
        let finding = chosen.filter(|_| is_new).and_then(|number| diagnosis.findings.get(number.checked_sub(1)?));
        if let Some(time) = finding.and_then(|finding| finding.time.as_ref()) {
            self.camera.reveal(time.span());
        }
    }

    /// The primary button chooses a range, and so only the others pan.
    fn gesture(ui: &Ui, canvas: &Canvas) -> Option<Gesture> {
        let is_choosing = canvas.response.dragged_by(eframe::egui::PointerButton::Primary);
        canvas.gesture(ui).filter(|_| !is_choosing)
    }
}

impl Pane for TimelinePane {
    fn show(&mut self, ui: &mut Ui, session: &mut Session, shown: &Shown) -> Option<Drawn> {
        let (stage, lit) = (session.stage(shown, ui), session.selection().unwrap_or(session.zoom()));
        let (settings, memory) = (session.state.timeline.clone(), self.memory.clone());
        let question = Question { picture: shown.serial, lit, settings, memory };
        let answer = self.sides.get(ui, session, shown, question, Question::answer);
        let sides = or_explain(ui, answer)?.clone();
        self.follow(&sides);
        self.follow_finding(session);

        let canvas = Canvas::new(ui, ui.max_rect().shrink2(vec2(6.0, 4.0)), "Timeline canvas");
        let height = ((canvas.rect.height() - 22.0) / sides.len() as f32).floor().max(1.0);
        if let Some((mut gesture, frame)) = Self::gesture(ui, &canvas).zip(self.frame.as_ref()) {
            gesture.pointer.y %= height;
            self.camera.apply(&gesture, frame, sides[0].survey.tracks.len(), ui.input(|input| input.modifiers.shift));
        }
        let (mut scene, mut frames) = (Scene::new(canvas.rect.size()), Vec::new());
        for (side, place) in sides.iter().zip(0u8..) {
            let (is_last, offset) = (usize::from(place) + 1 == sides.len(), vec2(0.0, height * f32::from(place)));
            let size = vec2(scene.size.x, if is_last { scene.size.y - offset.y } else { height });
            let title = (shown.picture.loaded.len() > 1 || sides.len() > 1)
                .then(|| format!("{}: {}", side.run.about.name, duration(side.survey.trace.span.length())));
            let (mut own, frame) = side.layout(&stage, size, &self.camera.viewport, title.as_deref(), is_last);
            findings::badges(session).iter().for_each(|findings| side.add_findings(&mut own, &stage, &frame, findings));
            // Most frames have one side, whose many marks need no copying.
            if place == 0 {
                scene = Scene { size: scene.size, ..own }
            } else {
                scene.append(own, offset)
            }
            frames.push((frame, offset));
        }
        paint::scene(&ui.painter_at(canvas.rect), canvas.origin(), &scene);
        let badge = canvas.pointed(&scene);
        for (side, (frame, offset)) in sides.iter().zip(&frames) {
            let room = Rect::from_min_size(canvas.rect.min + *offset, vec2(canvas.rect.width(), height));
            let pointer = pointer::Pointer { ui, canvas: &canvas, stage: &stage, timeline: side, frame, room, badge };
            self.has_chosen |= pointer.answer(session, &mut self.camera);
        }
        super::canvas::node_menu(&canvas.response, session);
        if self.camera.is_zoomed() {
            let axis = frames[0].0.axis.translate(canvas.origin() - Vec2::Y * 3.0);
            let [left, right] = self.camera.shares().map(|share| lerp(axis.x_range(), share));
            let track = axis.with_max_y(axis.top() + 2.0);
            ui.painter().rect_filled(track, 1.0, stage.theme.control);
            ui.painter().rect_filled(track.with_min_x(left - 1.5).with_max_x(right + 1.5), 1.0, stage.theme.accent);
        }
        self.frame = frames.into_iter().next().map(|(frame, _)| frame);
        Some((scene, canvas.origin()))
    }

    fn controls(&mut self, ui: &mut Ui, session: &mut Session, _: &Shown) {
        settings_menu(ui, "Show", "What the timeline shows", |ui| {
            let settings = &mut session.state.timeline;
            for &layer in Layer::ALL {
                if ui.checkbox(&mut settings.shows(layer), layer.label()).changed() {
                    let is_hidden = |&other: &Layer| settings.shows(other) == (other == layer);
                    settings.hidden = Layer::ALL.iter().copied().filter(is_hidden).collect();
                }
            }
        });
        let Some(first) = self.sides.last().and_then(|sides| sides.first()) else { return };
        if self.camera.is_zoomed() && ui.button("Zoom out").clicked() {
            self.camera.reset();
        }
        if session.state.data.window.is_some() {
            if ui.button("Zoom to range").clicked() {
                self.camera.frame(first.window);
            }
            Command::WholeRun.attach(ui.button("Whole run"), session);
        }
        let representative = first.survey.phases.main_loop().map(|found| found.representative);
        if let Some(span) = representative.filter(|&span| span != first.window && ui.available_width() > 330.0)
            && ui.button("Representative").on_hover_text("Two iterations that stand for the main loop").clicked()
        {
            session.choose_time(&first.run, span);
            self.camera.frame(span);
        }
    }

    /// While an iteration is chosen, left and right go to its neighbours.
    fn walk(&mut self, arrow: Arrow, session: &mut Session) {
        let first = self.sides.last().and_then(|sides| sides.first());
        let place = first.and_then(|first| Some((first, first.survey.phases.iteration(first.window)?)));
        let (Some((first, (found, index))), Arrow::Left | Arrow::Right) = (place, arrow) else {
            return walk_tree(arrow, TOP_DOWN, session);
        };
        let next = if arrow == Arrow::Left { index.wrapping_sub(1) } else { index + 1 };
        found.iterations.get(next).into_iter().for_each(|&span| session.choose_time(&first.run, span));
    }
}
