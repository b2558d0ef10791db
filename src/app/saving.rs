//! The sheet that writes a figure, the tree for another tool, or the runs themselves.

use std::path::{Path, PathBuf};
use std::sync::PoisonError;

use eframe::egui::{Button, TextEdit, Ui};

use super::dialogs::{cancel_button, path_of, title};
use super::session::Session;
use super::style;
use super::task::Task;
use super::widgets::{remark, segmented, was_entered};
use crate::error::{Error, Result};
use crate::export::{FigureFormat, TreeExport, TreeFormat, check_cct_name, save_cct, save_figure, write_atomically};
use crate::query::SavedView;
use crate::views::View;
use crate::views::figure::Figure;

#[derive(Clone, Copy, PartialEq)]
pub enum Product {
    Figure(View),
    Tree(TreeFormat),
    Runs,
    View,
}

const FIGURES: [View; 5] = [View::Icicle, View::Flame, View::Ring, View::Polymetric, View::Treemap];
const STUDIES: [View; 5] = [View::Flow, View::Callers, View::Ranks, View::HeatMap, View::Clusters];
const TREES: [TreeFormat; 4] = [TreeFormat::Folded, TreeFormat::Pprof, TreeFormat::Speedscope, TreeFormat::Csv];

impl Product {
    /// Its title, and how its file's name ends.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Figure(view) => (view.title(), "svg"),
            Self::View => ("View", "view.json"),
            Self::Tree(TreeFormat::Folded) => ("Folded", "folded"),
            Self::Tree(TreeFormat::Pprof) => ("pprof", "pprof"),
            Self::Tree(TreeFormat::Speedscope) => ("speedscope", "json"),
            Self::Tree(TreeFormat::Csv) => ("CSV", "csv"),
            Self::Runs => ("Runs", "cct"),
        }
    }

    fn check(self, path: &Path, session: &Session) -> Result<()> {
        let is_input =
            || session.runs().iter().any(|run| path.canonicalize().is_ok_and(|path| path == run.about.first_file));
        match self {
            Self::Figure(_) => FigureFormat::of_path(path).map(drop),
            Self::Tree(_) if is_input() => Err(Error::file(path, "is one of the inputs")),
            Self::Tree(_) => Ok(()),
            Self::Runs => check_cct_name(path),
            Self::View if path.is_file() && !SavedView::is_one(path) => {
                Err(Error::file(path, "is something other than a saved view"))
            }
            Self::View => Ok(()),
        }
    }
}

pub struct SaveSheet {
    product: Product,
    path: String,
    wants_focus: bool,
}

impl SaveSheet {
    pub fn new(product: Product, session: &Session) -> Self {
        let stem =
            if let [run] = session.runs() { run.about.name.replace(['/', '\\', '*'], "-") } else { "runs".into() };
        let path = std::env::current_dir().unwrap_or_default().join(format!("{stem}.{}", product.names().1));
        Self { product, path: path.display().to_string(), wants_focus: true }
    }

    /// Gives the work once the user has asked for it. That in turn gives a line for the status bar.
    pub fn show(&mut self, ui: &mut Ui, session: &Session) -> Option<Task<String>> {
        ui.set_width(520.0);
        if self.product == Product::Runs {
            title(ui, "Save the open runs");
            ui.weak("One portable file with every run, rank and metric.");
        } else if self.product == Product::View {
            title(ui, "Save the view");
            ui.weak(
                "A small file with the filters, the layout and the bookmarks. It names the inputs by relative path.",
            );
        } else {
            title(ui, "Export");
            self.choose(ui, "A figure", &FIGURES.map(Product::Figure));
            self.choose(ui, "", &STUDIES.map(Product::Figure));
            self.choose(ui, "The tree", &TREES.map(Product::Tree));
        }
        let field = ui
            .add(TextEdit::singleline(&mut self.path).desired_width(f32::INFINITY).margin(7.0))
            .accessible_name("File to write");
        if std::mem::take(&mut self.wants_focus) {
            field.request_focus();
        }
        let is_entered = was_entered(&field);
        let checked = path_of(&self.path).map(|path| self.product.check(&path, session).map(|()| path));
        if let Some(Err(Error::File { cause, .. })) = &checked {
            remark(ui, cause, style::theme(ui).warning);
        }
        let path = checked.and_then(Result::ok);
        let replaces = path.as_ref().is_some_and(|path| path.exists());
        let buttons = ui.horizontal(|ui| {
            let button =
                ui.add_enabled(path.is_some(), Button::new(if replaces { "Replace the file" } else { "Save" }));
            cancel_button(ui);
            button.clicked() || (is_entered && !replaces)
        });
        let task = path.filter(|_| buttons.inner).and_then(|path| self.start(ui, session, path));
        task.inspect(|_| ui.close())
    }

    fn choose(&mut self, ui: &mut Ui, label: &str, products: &[Product]) {
        ui.horizontal(|ui| {
            ui.add_sized([56.0, 18.0], eframe::egui::Label::new(eframe::egui::RichText::new(label).weak()));
            if let Some(product) = segmented(ui, products, self.product, |product| product.names().0) {
                if product.names().1 != self.product.names().1 {
                    self.path = Path::new(&self.path).with_extension(product.names().1).display().to_string();
                }
                self.product = product;
            }
        });
    }

    fn start(&self, ui: &Ui, session: &Session, path: PathBuf) -> Option<Task<String>> {
        let (state, evaluator) = (session.state.clone(), session.evaluator());
        let (product, runs, view) = (self.product, session.runs().to_vec(), session.saved_view());
        Some(Task::spawn(ui.ctx(), move |progress| {
            let mut notes = vec![format!("Saved {}", path.display())];
            match product {
                Product::Runs => save_cct(&runs, &path, progress)?,
                Product::View => {
                    let text = view.text(&path)?;
                    write_atomically(&path, |out| out.write_all(text.as_bytes()))?;
                }
                Product::Figure(view) => {
                    let recipe = crate::query::recipe::Recipe {
                        panels: vec![crate::query::recipe::Panel::of(view)],
                        ..Default::default()
                    };
                    let mut evaluator = evaluator.lock().unwrap_or_else(PoisonError::into_inner);
                    save_figure(&Figure::new(&mut evaluator, &state, &recipe, progress)?, &path)?;
                }
                Product::Tree(format) => {
                    let mut evaluator = evaluator.lock().unwrap_or_else(PoisonError::into_inner);
                    let export = TreeExport::new(format, &mut evaluator, &state.data, progress)?;
                    drop(evaluator);
                    write_atomically(&path, |out| export.write(out))?;
                    notes.extend(export.notes);
                }
            }
            Ok(notes.join("; "))
        }))
    }
}
