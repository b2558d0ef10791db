//! Findings in the window: their list, the details of the chosen one, and the search that led to them.

pub mod details;
pub mod list;
mod search;

use std::sync::Arc;

use eframe::egui::{Pos2, Response, Sense, Ui, Vec2};

pub use search::SearchPane;

use super::commands::Command;
use super::panes::PaneKind;
use super::session::{Activity, Session};
use super::task::Task;
use super::{paint, style};
use crate::diagnose::{self, Diagnosis};
use crate::error::Result;
use crate::model::Run;
use crate::query::scaling::ScalingSettings;
use crate::query::{ChosenFinding, DataChoice, Evaluator, FindingsState};
use crate::views::Scene;
use crate::views::findings::{Badge, Overlay};

type Question = ((DataChoice, ScalingSettings), FindingsState);

/// It has a worker and an evaluator of its own, so that the views never wait for it.
#[derive(Default)]
pub struct Findings {
    runs: Vec<Arc<Run>>,
    asked: Option<Question>,
    /// As it was in the last frame.
    chosen: Option<ChosenFinding>,
    task: Option<Task<Diagnosis>>,
    outcome: Option<Result<Arc<Diagnosis>>>,
    /// With the serial of its picture.
    overlay: Option<(u64, FindingsState, Arc<Overlay>)>,
}

impl Findings {
    pub fn activity(&self) -> Option<Activity> {
        self.task.as_ref().map(|task| task.activity("Diagnosing"))
    }

    pub fn outcome(&self) -> Option<&Result<Arc<Diagnosis>>> {
        self.outcome.as_ref()
    }

    pub fn diagnosis(&self) -> Option<Arc<Diagnosis>> {
        self.outcome.as_ref()?.as_ref().ok().cloned()
    }

    /// On the picture on show, also while the badges are hidden.
    pub fn overlay(&self) -> Option<Arc<Overlay>> {
        self.overlay.as_ref().map(|(.., overlay)| overlay.clone())
    }
}

/// Keeps the findings in step with the view state.
pub fn refresh(ui: &Ui, session: &mut Session) {
    let (state, runs, shown) = (session.state.as_diagnosed(), session.runs().to_vec(), session.shown());
    let FindingsState { search, files, .. } = state.findings.clone();
    let question = (diagnose::key(&state), FindingsState { search, files, ..FindingsState::default() });
    let findings = &mut session.findings;
    let has_same_runs = runs.iter().map(Arc::as_ptr).eq(findings.runs.iter().map(Arc::as_ptr));
    if shown.is_none() {
        *findings = Findings::default();
    } else if !has_same_runs || findings.asked.as_ref() != Some(&question) {
        // Its number would mean another finding. One that came with this state, as in an undo, is of this state.
        if findings.asked.is_some() && findings.chosen == session.state.findings.chosen {
            session.state.findings.chosen = None;
        }
        // While a hypothesis is being refined, the old search stays on show.
        if !has_same_runs || findings.asked.as_ref().is_none_or(|asked| asked.0 != question.0) {
            (findings.outcome, findings.overlay) = (None, None);
        }
        (findings.asked, findings.runs) = (Some(question), runs.clone());
        let work = move |progress: &_| diagnose::gather(&mut Evaluator::new(runs), &state, progress);
        findings.task = Some(Task::spawn(ui.ctx(), work));
    }
    if let Some(outcome) = findings.task.as_ref().and_then(Task::poll) {
        (findings.task, findings.outcome, findings.overlay) = (None, Some(outcome.map(Arc::new)), None);
        ui.ctx().request_repaint();
    }
    let wanted = &session.state.findings;
    findings.chosen.clone_from(&wanted.chosen);
    if let Some((diagnosis, shown)) = findings.diagnosis().zip(shown)
        && findings.overlay.as_ref().is_none_or(|(serial, state, _)| (*serial, state) != (shown.serial, wanted))
    {
        findings.overlay =
            Some((shown.serial, wanted.clone(), Overlay::new(&diagnosis, &shown.picture, wanted).into()));
    }
}

/// What the views are to draw.
pub fn badges(session: &Session) -> Option<Arc<Overlay>> {
    session.findings.overlay().filter(|_| !session.state.findings.is_hidden)
}

/// Opens the view that proves it.
pub fn choose(session: &mut Session, number: usize) {
    let Some(overlay) = session.findings.overlay() else { return };
    let mut state = session.state.clone();
    let Ok(view) = overlay.diagnosis.choose(number, &mut state) else { return };
    // Under filters its node has another path.
    if let Some(picture) = session.picture().filter(|picture| picture.measure.series.profile.is_reshaped())
        && let Some(pin) = overlay.pins.iter().find(|pin| pin.number == number)
    {
        let is_of_cause = overlay.diagnosis.findings[number - 1].proof.as_ref().is_some_and(|proof| proof.of_cause);
        state.selection = pin.cause.filter(|_| is_of_cause).or(pin.symptom).map(|node| picture.tree().path(node));
    }
    state.findings.is_hidden = false;
    session.show_state(state);
    session.commands.extend(PaneKind::ALL.into_iter().find(|kind| kind.view() == Some(view)).map(Command::Show));
}

/// The one after the chosen among `numbers`, or else their first.
pub fn choose_next_of(session: &mut Session, numbers: &[usize]) {
    let after =
        numbers.iter().position(|&it| Some(it) == session.state.findings.chosen_number()).map_or(0, |at| at + 1);
    numbers.get(after).or(numbers.first()).into_iter().for_each(|&number| choose(session, number));
}

pub fn choose_next(session: &mut Session) {
    let numbers = session.findings.overlay().map(|overlay| Vec::from_iter(overlay.pins.iter().map(|pin| pin.number)));
    choose_next_of(session, &numbers.unwrap_or_default());
}

pub fn paint_badge(ui: &Ui, badge: Badge, centre: Pos2) {
    let mut scene = Scene::default();
    badge.draw(&mut scene, style::theme(ui), centre);
    paint::scene(ui.painter(), Vec2::ZERO, &scene);
}

/// One that can be clicked, from `left_centre` on. Gives the room that it takes.
pub fn badge_button(ui: &Ui, session: &mut Session, badge: Badge, left_centre: Pos2) -> f32 {
    let rect = eframe::egui::Rect::from_min_size(left_centre - Vec2::DOWN * badge.size().y / 2.0, badge.size());
    let response: Response = ui.interact(rect, ui.scope_id().with(&badge.title), Sense::CLICK);
    response.widget_info(|| eframe::egui::WidgetInfo::labeled(eframe::egui::Role::Button, true, &badge.title));
    if response.on_hover_text(crate::text::printable(&badge.title)).clicked() {
        choose_next_of(session, &badge.numbers);
    }
    paint_badge(ui, badge, rect.center());
    rect.width() + 4.0
}
