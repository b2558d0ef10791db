//! The sheet that exports a figure, a table, a report, or the tree for another tool.

mod order;
mod preview;
mod recipe;

use std::path::Path;

use eframe::egui::{Align, DragValue, Layout, ScrollArea, Ui, vec2};

use super::commands::Command;
use super::dialogs::title;
use super::panes::PaneKind;
use super::saving::Destination;
use super::session::Session;
use super::style;
use super::task::Task;
use super::widgets::{remark, section, segmented};
use crate::error::{Error, Result};
use crate::export::{FigureFormat, Report, TableFormat, TreeFormat};
use crate::query::View;
use crate::query::recipe::{Panel, Preset};
use crate::query::tables::Topic;
use order::{Clipping, Order, Product};
use preview::Preview;
use recipe::RecipeForm;

const SETTINGS_WIDTH: f32 = 290.0;

#[derive(Clone, Copy, PartialEq)]
enum Tab {
    Figure,
    Table,
    Report,
    Tree,
}

/// Its title, and how its file's name ends.
type Names = (&'static str, &'static str);

const TABS: [(Tab, &str); 4] =
    [(Tab::Figure, "Figure"), (Tab::Table, "Table"), (Tab::Report, "Report"), (Tab::Tree, "Tree")];
const FIGURES: [Names; 3] = [("PDF", "pdf"), ("SVG", "svg"), ("PNG", "png")];
const TABLES: [Names; 3] = [("LaTeX", "tex"), ("Markdown", "md"), ("CSV", "csv")];
const TREES: [Names; 4] = [("Folded", "folded"), ("pprof", "pprof"), ("speedscope", "json"), ("CSV", "csv")];

impl Tab {
    fn formats(self) -> &'static [Names] {
        match self {
            Self::Figure => &FIGURES,
            Self::Table => &TABLES,
            Self::Report => &[("HTML", "html")],
            Self::Tree => &TREES,
        }
    }
}

pub struct ExportSheet {
    tab: Tab,
    destination: Destination,
    form: RecipeForm,
    topic: Topic,
    rows: usize,
    reports_figure: bool,
    preview: Preview,
    copying: Option<Task<Clipping>>,
    /// What came of the last copy.
    outcome: Option<Result<&'static str>>,
}

impl ExportSheet {
    /// It starts from the pane that was last used, unless the user has put several panels together.
    pub fn new(session: &mut Session, pane: PaneKind) -> Self {
        let recipe = &mut session.figure;
        if recipe.width.is_none() {
            Preset::Ieee.apply(recipe);
        }
        recipe.findings |= session.state.findings.chosen.is_some();
        match (&recipe.panels[..], pane.view()) {
            ([], view) => recipe.panels = vec![Panel::of(view.unwrap_or(View::Icicle))],
            ([only], Some(view)) if *only == Panel::of(only.view) => recipe.panels = vec![Panel::of(view)],
            _ => {}
        }
        let topic = match pane {
            PaneKind::Functions => Some(Topic::Functions),
            PaneKind::Table => Some(Topic::Paths),
            PaneKind::Runs => Some(Topic::Runs),
            _ => None,
        };
        let tab = if topic.is_some() { Tab::Table } else { Tab::Figure };
        Self {
            tab,
            form: RecipeForm::new(recipe),
            destination: Destination::new(session, tab.formats()[0].1),
            topic: topic.unwrap_or_default(),
            rows: 15,
            reports_figure: false,
            preview: Preview::default(),
            copying: None,
            outcome: None,
        }
    }

    pub fn is_busy(&self) -> bool {
        self.preview.is_busy() || self.copying.is_some()
    }

    /// Gives the work once the user has asked for it. That in turn gives a line for the status bar.
    pub fn show(&mut self, ui: &mut Ui, session: &mut Session) -> Option<Task<String>> {
        let size = (ui.ctx().content_rect().size() - vec2(110.0, 230.0)).clamp(vec2(560.0, 200.0), vec2(1120.0, 620.0));
        ui.set_width(size.x);
        self.heading(ui);
        let order = self.order(session);
        ui.allocate_ui_with_layout(size, Layout::left_to_right(Align::Min), |ui| {
            ui.allocate_ui_with_layout(vec2(SETTINGS_WIDTH, size.y), Layout::top_down(Align::Min), |ui| {
                ui.spacing_mut().item_spacing.y = 5.0;
                ScrollArea::vertical().auto_shrink(false).show(ui, |ui| self.settings(ui, session));
            });
            ui.add_space(8.0);
            ui.vertical(|ui| self.preview.show(ui, session, &order, size.y));
        });
        self.receive_copy(ui);

        let check = |path: &Path| match order.product {
            Product::Figure => FigureFormat::of_path(path).map(drop),
            Product::Report => Report::check_name(path),
            Product::Table(_, _, None) => Err(Error::file(path, "a table's name must end in .tex, .md or .csv")),
            Product::Tree(None) => Err(Error::file(path, "the name must end in .folded, .pprof, .json or .csv")),
            _ => Ok(()),
        };
        let (mut copied, mut keeps_recipe) = (None, false);
        let path = self.destination.show(ui, check, |ui| {
            let copies: &[(&str, bool)] = match self.tab {
                Tab::Figure => &[("Copy as an image", true), ("Copy as SVG", false)],
                Tab::Table => &[("Copy the table", false)],
                Tab::Report | Tab::Tree => &[],
            };
            copied = copies.iter().filter(|(label, _)| ui.button(*label).clicked()).last();
            keeps_recipe = self.tab == Tab::Figure
                && ui.button("Save the recipe…").on_hover_text("For callscape render --view-file").clicked();
        });
        let evaluator = session.evaluator();
        if keeps_recipe {
            session.commands.push(Command::SaveView);
        } else if let Some(&(_, is_image)) = copied {
            self.copying = Some(Task::spawn(ui.ctx(), move |progress| order.clipping(is_image, &evaluator, progress)));
        } else if let Some(path) = path {
            session.last_saved = Some(path.clone());
            let files = session.files.clone();
            return Some(Task::spawn(ui.ctx(), move |progress| {
                crate::import::check_not_input(&path, &files)?;
                order.save(&path, &evaluator, progress)
            }));
        }
        None
    }

    fn heading(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            title(ui, "Export");
            ui.add_space(10.0);
            let current = TABS.into_iter().find(|(tab, _)| *tab == self.tab).unwrap_or(TABS[0]);
            if let Some((tab, _)) = segmented(ui, &TABS, current, |(_, label)| label).filter(|it| *it != current) {
                (self.tab, self.outcome) = (tab, None);
                self.destination.set_ending(tab.formats()[0].1);
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| match &self.outcome {
                Some(Ok(news)) => drop(ui.weak(*news)),
                Some(Err(error)) => remark(ui, &error.to_string(), style::theme(ui).error),
                None => {}
            });
        });
    }

    fn order(&self, session: &Session) -> Order {
        let (path, mut recipe) = (self.destination.path().unwrap_or_default(), session.figure.clone());
        let product = match self.tab {
            Tab::Figure => Product::Figure,
            Tab::Table => Product::Table(self.topic, self.rows, TableFormat::of_path(&path)),
            Tab::Report => Product::Report,
            Tab::Tree => Product::Tree(TreeFormat::of_path(&path)),
        };
        if product == Product::Report && !self.reports_figure {
            recipe.panels.clear();
        }
        Order { product, state: session.state.clone(), recipe, diagnosis: session.diagnosis() }
    }

    fn settings(&mut self, ui: &mut Ui, session: &mut Session) {
        section(ui, "Format");
        let ending = self.destination.path().and_then(|path| Some(path.extension()?.to_string_lossy().to_lowercase()));
        let current = self.tab.formats().iter().find(|names| Some(names.1) == ending.as_deref());
        ui.horizontal(|ui| {
            let chosen = segmented(ui, self.tab.formats(), current.copied().unwrap_or_default(), |names| names.0);
            chosen.into_iter().for_each(|(_, ending)| self.destination.set_ending(ending));
        });
        ui.add_space(4.0);
        match self.tab {
            Tab::Figure => self.form.show(ui, session, ending.as_deref() == Some("png")),
            Tab::Table => {
                section(ui, "Rows");
                Topic::ALL.iter().for_each(|&topic| drop(ui.radio_value(&mut self.topic, topic, topic.label())));
                ui.add(DragValue::new(&mut self.rows).range(1..=10_000).prefix("at most ")).accessible_name("Rows");
            }
            Tab::Report => drop(ui.checkbox(&mut self.reports_figure, "Include the figure")),
            Tab::Tree => {}
        }
    }

    fn receive_copy(&mut self, ui: &Ui) {
        let Some(outcome) = self.copying.as_ref().and_then(Task::poll) else { return };
        self.copying = None;
        self.outcome = Some(outcome.map(|clipping| {
            match clipping {
                Clipping::Image(image) => ui.ctx().copy_image(image),
                Clipping::Text(text) => ui.ctx().copy_text(text),
            }
            "Copied to the clipboard"
        }));
        ui.ctx().request_repaint();
    }
}
