//! The window. It edits the view state and paints scenes; all numbers and shapes come from the layers below.

mod annotating;
mod bookmarks;
mod breadcrumb;
mod commands;
mod comparing;
mod dialogs;
mod editor;
mod export;
mod filters;
mod findings;
mod history;
mod inspector;
mod keyboard;
mod launch;
mod layout;
mod lookup;
mod paint;
mod palette;
mod panes;
mod preferences;
mod rank_chart;
mod runs_panel;
mod saving;
mod session;
mod status;
mod style;
mod task;
mod tiles;
mod top_bar;
mod welcome;
mod what_if;
mod widgets;

use std::path::PathBuf;

use eframe::egui::{self, CentralPanel, Frame, Margin, Panel, Ui};

pub use launch::run;
pub use panes::PaneKind;
pub use session::Session;

use crate::query::SavedView;
use commands::Command;
use dialogs::Dialogs;
use editor::Editor;
use history::History;
use inspector::Inspector;
use keyboard::Keyboard;
use preferences::Store;
use session::Placing;
use tiles::Workspace;
use top_bar::TopBar;

/// What the command line asked for.
#[derive(Clone, Default)]
pub struct Start {
    pub view: SavedView,
    /// Its inputs, if they have been read already.
    pub loaded: Option<crate::import::Loaded>,
    /// `None` is as it was last time, or else as the desktop is.
    pub is_dark: Option<bool>,
    /// The file that keeps the layout, the theme, the recent inputs and their bookmarks.
    pub preferences: Option<PathBuf>,
}

impl Start {
    pub fn of_paths(paths: Vec<PathBuf>) -> Self {
        let inputs = crate::import::Inputs::new(paths, Default::default());
        Self { view: SavedView::new(inputs, Default::default()), ..Self::default() }
    }
}

pub struct App {
    session: Session,
    workspace: Workspace,
    top_bar: TopBar,
    inspector: Inspector,
    dialogs: Dialogs,
    editor: Option<Editor>,
    store: Store,
    keyboard: Keyboard,
}

impl App {
    pub fn new(context: &egui::Context, start: Start) -> Self {
        let (store, preferences) = Store::open(start.preferences);
        style::install(context, start.is_dark.or(preferences.is_dark));
        let mut workspace = Workspace::default();
        preferences.layout.iter().for_each(|layout| workspace.restore(layout));
        let mut session = Session::new(context, start.view.inputs.options.clone(), preferences);
        match start.loaded {
            Some(loaded) => session.place(loaded, start.view, Placing::Replace),
            None if start.view.inputs.paths.is_empty() => {}
            None => session.open_view(start.view, Placing::Replace),
        }
        Self {
            session,
            workspace,
            editor: None,
            store,
            top_bar: TopBar::default(),
            inspector: Inspector::default(),
            dialogs: Dialogs::default(),
            keyboard: Keyboard::default(),
        }
    }

    pub fn session(&self) -> &Session {
        &self.session
    }

    /// Whether a worker still owes the window a result.
    pub fn is_busy(&self) -> bool {
        self.session.is_busy() || self.dialogs.is_busy()
    }

    /// What a view drew last, in the window's coordinates. `None` if it is not on show.
    pub fn scene(&self, kind: PaneKind) -> Option<crate::views::Scene> {
        self.workspace.scene(kind)
    }

    /// Draws one frame.
    pub fn show(&mut self, ui: &mut Ui) {
        self.session.receive();
        self.session.wanted_layout.take().iter().for_each(|layout| self.workspace.restore(layout));
        self.take_dropped_files(ui);
        findings::refresh(ui, &mut self.session);
        self.session.commands.extend(self.keyboard.commands(ui.ctx(), self.dialogs.is_open()));

        let theme = style::theme(ui);
        let bar = Frame::new().fill(theme.panel).inner_margin(Margin::symmetric(8, 5));
        Panel::top("top bar").frame(bar).show(ui, |ui| self.top_bar.show(ui, &mut self.session));
        Panel::bottom("status").frame(bar).show(ui, |ui| status::status_line(ui, &mut self.session));
        status::banner(ui, &mut self.session);
        let canvas = CentralPanel::no_frame().frame(Frame::new().fill(theme.canvas));
        if let Some(shown) = self.session.shown() {
            let (side, width) = (Frame::new().fill(theme.panel).inner_margin(10), ui.available_width());
            let runs =
                Panel::left("runs").frame(side).default_size((width * 0.145).min(250.0)).size_range(130.0..=420.0);
            runs.show(ui, |ui| runs_panel::show(ui, &mut self.session));
            let inspector = Panel::right("inspector").frame(side).default_size(292.0).size_range(240.0..=600.0);
            inspector.show(ui, |ui| self.inspector.show(ui, &mut self.session, &shown));
            Panel::top("breadcrumb")
                .frame(bar)
                .show(ui, |ui| breadcrumb::show(ui, &mut self.session, &shown, &mut self.editor));
            canvas.show(ui, |ui| self.workspace.show(ui, &mut self.session, &shown));
        } else {
            (self.inspector, self.editor) = (Inspector::default(), None);
            canvas.show(ui, |ui| welcome::show(ui, &mut self.session, &mut self.dialogs));
        }
        self.dialogs.show(ui, &mut self.session);
        welcome::drop_hint(ui, &self.session);

        for command in std::mem::take(&mut self.session.commands) {
            self.execute(command, ui.ctx());
            ui.ctx().request_repaint();
        }
        self.keyboard.finish_frame(ui);
        self.session.finish_frame();
        findings::refresh(ui, &mut self.session);
        if !ui.input(|input| input.pointer.any_down()) {
            self.session.preferences.layout = self.workspace.layout();
            if let Err(error) = self.store.keep(&self.session.preferences) {
                self.session.notice = Some(format!("The layout and bookmarks are not kept: {error}"));
            }
        }
    }

    fn take_dropped_files(&mut self, ui: &Ui) {
        let paths: Vec<PathBuf> =
            ui.input(|input| input.raw.dropped_files.iter().map(|file| file.path().into()).collect());
        if !paths.is_empty() {
            self.session.open(paths, Placing::Add);
        }
    }

    fn execute(&mut self, command: Command, context: &egui::Context) {
        let Self { session, workspace, top_bar, dialogs, editor, keyboard, .. } = self;
        if command.opens_field() {
            keyboard.expect_field();
        }
        match command {
            Command::OpenFiles => dialogs.pick_files(context, Placing::Replace),
            Command::OpenFolders => dialogs.pick_folders(context, Placing::Replace),
            Command::AddFiles => dialogs.pick_files(context, Placing::Add),
            Command::AddFolders => dialogs.pick_folders(context, Placing::Add),
            Command::TypePath => dialogs.ask_for_path(),
            Command::OpenExample => session.open(Vec::new(), Placing::Replace),
            Command::Compare => session.switch_comparison(),
            Command::Swap => session.state.data.comparison.iter_mut().for_each(|comparison| comparison.swap()),
            Command::SideBySide => {
                session.state.data.comparison.iter_mut().for_each(|comparison| comparison.look.is_side_by_side ^= true)
            }
            Command::Reload => session.reload(),
            Command::SaveView => dialogs.ask_to_save(session, saving::Product::View),
            Command::Palette => dialogs.open_palette(),
            Command::Bookmark => dialogs.ask_for_note(session),
            Command::Annotate(kind) => dialogs.ask_for_annotation(session, kind),
            Command::Highlight => annotating::switch_highlight(session),
            Command::RemoveAnnotations => annotating::remove_all(session),
            Command::NextFinding => findings::choose_next(session),
            Command::SwitchBadges => session.state.findings.is_hidden ^= true,
            Command::Undo => session.travel(History::undo),
            Command::Redo => session.travel(History::redo),
            Command::Filter(filter) => session.filter(filter),
            Command::Ask(form) => *editor = Some(Editor::new(form)),
            Command::RemoveLastFilter => drop(session.state.data.transforms.pop()),
            Command::RemoveFilters => session.state.data.transforms.clear(),
            Command::AllRanks => session.choose_ranks(None),
            Command::WholeRun => session.state.data.window = None,
            Command::WhatIf(suggestion) => suggestion.apply(session),
            Command::ForgetWhatIf => session.state.data.forget_what_if(),
            Command::OtherRanks => session.choose_other_ranks(),
            Command::Colour(colouring) => session.choose_colouring(colouring),
            Command::Reduce(reduction) => session.choose_reduction(reduction),
            Command::CopyRow => workspace.selected_row(session).into_iter().for_each(|row| context.copy_text(row)),
            Command::Save => dialogs.ask_to_save(session, saving::Product::Runs),
            Command::StopSaving => dialogs.stop_saving(),
            Command::Export => dialogs.ask_for_export(session, workspace.focused()),
            Command::Keys => dialogs.list_keys(),
            Command::Quit => context.send_viewport_cmd(egui::ViewportCommand::Close),
            Command::SwitchTheme => {
                style::switch_theme(context);
                session.preferences.is_dark = Some(context.theme() == egui::Theme::Dark);
            }
            Command::Search => top_bar.focus_search(),
            Command::NextMatch => session.select_next_match(),
            Command::Clear => session.clear(),
            Command::Back => session.travel(History::back),
            Command::Forward => session.travel(History::forward),
            Command::ZoomIn => session.zoom_in(),
            Command::ZoomOut => session.zoom_out(),
            Command::ZoomReset => session.zoom_to(crate::model::NodeId::ROOT),
            Command::HotPath => session.select_hot_path(),
            Command::CopyName => context.copy_text(session.selected_names().pop().unwrap_or_default()),
            Command::CopyPath => context.copy_text(session.selected_names().join(";")),
            Command::Walk(arrow) => workspace.walk(arrow, session),
            Command::Show(kind) => workspace.reveal(kind),
            Command::Arrange(preset) => workspace.arrange(preset),
        }
    }
}

impl eframe::App for App {
    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        self.show(ui);
    }
}
