//! Work on another thread, so that the window never waits.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use eframe::egui::Context;

use super::session::Activity;
use crate::error::{Error, Result};
use crate::progress::Progress;

/// Dropping it cancels the work.
pub struct Task<T> {
    progress: Arc<Progress>,
    result: mpsc::Receiver<Result<T>>,
    started: Instant,
}

impl<T: Send + 'static> Task<T> {
    /// The window repaints when the work ends. A panic in it becomes an error.
    pub fn spawn(context: &Context, work: impl FnOnce(&Progress) -> Result<T> + Send + 'static) -> Self {
        let (sender, result) = mpsc::channel();
        let progress = Arc::new(Progress::default());
        let (context, watched) = (context.clone(), progress.clone());
        std::thread::spawn(move || {
            let outcome = catch_unwind(AssertUnwindSafe(|| work(&watched)));
            let failed = |payload: Box<dyn Any + Send>| {
                Err(Error::Request(format!("internal error: {}", panic_message(&*payload))))
            };
            if sender.send(outcome.unwrap_or_else(failed)).is_ok() {
                context.request_repaint();
            }
        });
        Self { progress, result, started: Instant::now() }
    }

    pub fn poll(&self) -> Option<Result<T>> {
        self.result.try_recv().ok()
    }

    pub fn activity(&self, label: &str) -> Activity {
        Activity { label: label.into(), fraction: self.progress.fraction(), age: self.age() }
    }

    pub fn age(&self) -> Duration {
        self.started.elapsed()
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        self.progress.cancel();
    }
}

pub fn panic_message(payload: &(dyn Any + Send)) -> String {
    let text = payload.downcast_ref::<&str>().copied().or_else(|| payload.downcast_ref::<String>().map(String::as_str));
    text.unwrap_or("unknown cause").into()
}

#[test]
fn a_panic_on_any_thread_of_the_work_becomes_a_message() {
    let task = Task::spawn(&Context::default(), |_| Ok(rayon::join(|| (), || -> () { panic!("no luck") })));
    assert_eq!(task.result.recv().unwrap().unwrap_err().to_string(), "internal error: no luck");
}
