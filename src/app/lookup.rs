//! An answer that a worker finds for one part of the window.

use std::sync::Arc;

use eframe::egui::Ui;

use super::session::{Session, Shown};
use super::task::Task;
use crate::error::Result;
use crate::model::Tree;
use crate::progress::Progress;
use crate::query::{DataChoice, Picture};

pub struct Lookup<Q, A> {
    asked: Option<(u64, DataChoice, Q)>,
    task: Option<Task<A>>,
    /// With the tree that its nodes are in.
    answer: Option<(Arc<Tree>, Result<A>)>,
}

impl<Q, A> Default for Lookup<Q, A> {
    fn default() -> Self {
        Self { asked: None, task: None, answer: None }
    }
}

impl<Q: Clone + PartialEq + Send + 'static, A: Send + 'static> Lookup<Q, A> {
    /// The last answer stays until the next is ready, for as long as the tree is the same.
    pub fn get(
        &mut self,
        ui: &Ui,
        session: &mut Session,
        shown: &Shown,
        question: Q,
        work: fn(&Q, &Picture, &Progress) -> Result<A>,
    ) -> Option<&Result<A>> {
        let measure = &shown.picture.measure;
        let asked = Some((measure.series.profile.id(), measure.choice.clone(), question.clone()));
        if self.asked != asked {
            let picture = shown.picture.clone();
            self.task = Some(Task::spawn(ui.ctx(), move |progress| work(&question, &picture, progress)));
            self.asked = asked;
        }
        if let Some(outcome) = self.task.as_ref().and_then(Task::poll) {
            (self.task, self.answer) = (None, Some((measure.tree().clone(), outcome)));
        }
        if let Some(task) = &self.task {
            session.wait_for(task.activity("Computing"));
        }
        self.answer.as_ref().filter(|(tree, _)| Arc::ptr_eq(tree, measure.tree())).map(|(_, answer)| answer)
    }

    pub fn last(&self) -> Option<&A> {
        self.answer.as_ref()?.1.as_ref().ok()
    }
}

/// Fills the pane with the reason if there is no answer to show.
pub fn or_explain<'a, A>(ui: &mut Ui, answer: Option<&'a Result<A>>) -> Option<&'a A> {
    let message = match answer {
        Some(Ok(answer)) => return Some(answer),
        Some(Err(error)) => error.sentence(),
        None => "Computing…".into(),
    };
    ui.centered_and_justified(|ui| ui.weak(crate::text::printable(&message)));
    None
}
