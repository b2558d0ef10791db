//! Asking where to write, and the sheet that writes the runs or the view.

use std::path::{Path, PathBuf};

use eframe::egui::{Button, TextEdit, Ui};

use super::dialogs::{cancel_button, path_of, title};
use super::session::Session;
use super::style;
use super::task::Task;
use super::widgets::{remark, was_entered};
use crate::error::{Error, Result};
use crate::export::{check_cct_name, save_cct, write_atomically};
use crate::query::SavedView;

pub struct Destination {
    typed: String,
    wants_focus: bool,
}

impl Destination {
    pub fn new(session: &Session, ending: &str) -> Self {
        if let Some(last) = session.last_saved.as_ref().filter(|last| last.to_string_lossy().ends_with(ending)) {
            return Self { typed: last.display().to_string(), wants_focus: true };
        }
        let stem =
            if let [run] = session.runs() { run.about.name.replace(['/', '\\', '*'], "-") } else { "runs".into() };
        let folder = session.last_saved.as_deref().and_then(Path::parent).map(PathBuf::from);
        let path = folder.or(std::env::current_dir().ok()).unwrap_or_default().join(format!("{stem}.{ending}"));
        Self { typed: path.display().to_string(), wants_focus: true }
    }

    pub fn path(&self) -> Option<PathBuf> {
        path_of(&self.typed)
    }

    pub fn set_ending(&mut self, ending: &str) {
        self.typed = self.path().unwrap_or("export".into()).with_extension(ending).display().to_string();
    }

    /// Gives the path once the user has asked to write it. `more` adds buttons.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        check: impl FnOnce(&Path) -> Result<()>,
        more: impl FnOnce(&mut Ui),
    ) -> Option<PathBuf> {
        let field = TextEdit::singleline(&mut self.typed).desired_width(f32::INFINITY).margin(7.0);
        let field = ui.add(field).accessible_name("File to write");
        if std::mem::take(&mut self.wants_focus) {
            field.request_focus();
        }
        let is_in_folder = |path: &Path| match path.parent().filter(|it| !it.as_os_str().is_empty() && !it.is_dir()) {
            Some(_) => Err(Error::file(path, "there is no such folder")),
            None => Ok(()),
        };
        let checked = self.path().map(|path| is_in_folder(&path).and_then(|()| check(&path)).map(|()| path));
        let path = checked.as_ref().and_then(|checked| checked.as_ref().ok());
        let replaces = path.is_some_and(|path| path.exists());
        let buttons = ui.horizontal(|ui| {
            let save = ui.add_enabled(path.is_some(), Button::new(if replaces { "Replace the file" } else { "Save" }));
            more(ui);
            cancel_button(ui);
            if let Some(Err(Error::File { cause, .. })) = &checked {
                remark(ui, cause, style::theme(ui).warning);
            }
            let is_entered = was_entered(&field);
            if is_entered {
                (if replaces { &save } else { &field }).request_focus();
            }
            save.clicked() || (is_entered && !replaces)
        });
        path.filter(|_| buttons.inner).cloned().inspect(|_| ui.close())
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Product {
    Runs,
    View,
}

pub struct SaveSheet {
    product: Product,
    destination: Destination,
}

impl SaveSheet {
    pub fn new(product: Product, session: &Session) -> Self {
        Self {
            product,
            destination: Destination::new(session, if product == Product::Runs { "cct" } else { "view.json" }),
        }
    }

    /// Gives the work once the user has asked for it. That in turn gives a line for the status bar.
    pub fn show(&mut self, ui: &mut Ui, session: &mut Session) -> Option<Task<String>> {
        let product = self.product;
        let (heading, about) = match product {
            Product::Runs => ("Save the open runs", "One portable file with every run, rank and metric."),
            Product::View => (
                "Save the view",
                "A small file with the filters, the layout, the bookmarks and the figure's recipe. It names the inputs \
                 by relative path.",
            ),
        };
        ui.set_width(520.0);
        title(ui, heading);
        ui.weak(about);
        let check = |path: &Path| match product {
            Product::Runs => check_cct_name(path),
            Product::View if path.is_file() && !SavedView::is_one(path) => {
                Err(Error::file(path, "is something other than a saved view"))
            }
            Product::View => Ok(()),
        };
        let path = self.destination.show(ui, check, |_| ())?;
        session.last_saved = Some(path.clone());
        let (runs, view) = (session.runs().to_vec(), session.saved_view());
        Some(Task::spawn(ui.ctx(), move |progress| {
            match product {
                Product::Runs => save_cct(&runs, &path, progress)?,
                Product::View => {
                    let text = view.text(&path)?;
                    write_atomically(&path, |out| out.write_all(text.as_bytes()))?;
                }
            }
            Ok(format!("Saved {}", path.display()))
        }))
    }
}
