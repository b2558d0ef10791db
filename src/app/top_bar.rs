//! The top bar: open, run, metric, reduction, search, export.

use eframe::egui::{Align, ComboBox, Key, Layout, RichText, TextEdit, Ui};
use egui_material_icons::icons::{ICON_CONTRAST, ICON_HELP, ICON_SEARCH};

use super::commands::Command;
use super::editor::Form;
use super::layout::Preset;
use super::panes::PaneKind;
use super::session::{Session, Shown};
use super::style;
use super::widgets::{icon_button, segmented, was_entered};
use super::{filters, welcome};
use crate::query::{MenuEntry, Over, Reduction, metric_menu, pattern};
use crate::text::{clipped, printable};

#[derive(Default)]
pub struct TopBar {
    /// What is typed. It becomes the state's search whenever it is a valid pattern.
    draft: String,
    /// The state's search, as it was when the two were last compared.
    applied: String,
    fault: Option<String>,
    wants_focus: bool,
}

impl TopBar {
    pub fn focus_search(&mut self) {
        self.wants_focus = true;
    }

    pub fn show(&mut self, ui: &mut Ui, session: &mut Session) {
        ui.horizontal(|ui| {
            ui.label(RichText::new("Callscape").font(style::bold(13.5)));
            ui.add_space(4.0);
            open_menu(ui, session);
            let shown = session.shown();
            if let Some(shown) = &shown {
                view_menu(ui, session);
                ui.separator();
                if session.state.data.comparison.is_some() {
                    metric_choice(ui, session, shown);
                } else {
                    run_choice(ui, session);
                    metric_choice(ui, session, shown);
                    reduction_choice(ui, session, shown);
                }
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                for (icon, command) in [(ICON_HELP, Command::Keys), (ICON_CONTRAST, Command::SwitchTheme)] {
                    command.attach(icon_button(ui, icon, command.label()), session);
                }
                if let Some(shown) = &shown {
                    Command::Export.attach(ui.button("Export"), session);
                    self.search_field(ui, session, shown);
                }
            });
        });
    }

    fn search_field(&mut self, ui: &mut Ui, session: &mut Session, shown: &Shown) {
        if self.applied != session.state.search {
            (self.draft, self.applied, self.fault) = (session.state.search.clone(), session.state.search.clone(), None);
        }
        let theme = style::theme(ui);
        let field = TextEdit::singleline(&mut self.draft)
            .hint_text("Search by regular expression")
            .prefix(ICON_SEARCH.rich_text().weak())
            .text_color_opt(self.fault.as_ref().map(|_| theme.error))
            .desired_width((ui.available_width() * 0.55).clamp(60.0, 240.0));
        let response = ui.add(field).accessible_name("Search");
        if std::mem::take(&mut self.wants_focus) {
            response.request_focus();
        }
        let is_escaped = response.lost_focus() && ui.input(|input| input.key_pressed(Key::Escape));
        if is_escaped {
            self.draft.clear();
        }
        if response.changed() || is_escaped {
            self.fault = pattern(&self.draft).err().map(|error| error.to_string());
            if self.fault.is_none() {
                (session.state.search, self.applied) = (self.draft.clone(), self.draft.clone());
            }
        }
        if was_entered(&response) {
            session.commands.push(Command::NextMatch);
        }
        let outcome = match (&self.fault, &shown.picture.matches) {
            (Some(fault), _) => RichText::new(fault.rsplit(": ").next().unwrap_or(fault)).color(theme.error),
            (None, Some(matches)) => RichText::new(matches.describe()).color(theme.found),
            (None, None) => return,
        };
        ui.add(eframe::egui::Label::new(outcome).truncate());
    }
}

fn open_menu(ui: &mut Ui, session: &mut Session) {
    use Command::{AddFiles, AddFolders, OpenExample, OpenFiles, OpenFolders, Quit, Reload, Save, SaveView, TypePath};
    ui.menu_button("File", |ui| {
        items(ui, session, &[&[OpenFiles, OpenFolders, TypePath, OpenExample]]);
        ui.add_enabled_ui(!session.preferences.recent.is_empty(), |ui| {
            ui.menu_button("Open recent", |ui| welcome::recent(ui, session))
        });
        items(ui, session, &[&[], &[AddFiles, AddFolders, Reload], &[SaveView, Save], &[Quit]]);
    });
}

fn view_menu(ui: &mut Ui, session: &mut Session) {
    let presets = [Preset::One, Preset::Two, Preset::Four].map(Command::Arrange);
    let steps = [Command::Undo, Command::Redo, Command::Bookmark, Command::Palette];
    let views = PaneKind::ALL.map(Command::Show);
    let (of_tree, others) = views.split_at(PaneKind::Ranks as usize);
    ui.menu_button("Views", |ui| {
        ui.set_width(520.0);
        ui.spacing_mut().item_spacing.x = 28.0;
        ui.columns_const(|[left, right]| {
            items(left, session, &[of_tree, &presets]);
            items(right, session, &[others, &steps]);
        })
    });
    ui.menu_button("Filter", |ui| filters::menu(ui, session));
}

fn items(ui: &mut Ui, session: &mut Session, groups: &[&[Command]]) {
    for (position, group) in groups.iter().enumerate() {
        if position > 0 {
            ui.separator();
        }
        group.iter().for_each(|command| command.menu_item(ui, session));
    }
}

/// A drop-down list after its name. Gives the entry that was chosen.
fn choice<T>(ui: &mut Ui, name: &str, chosen: &str, entries: impl FnOnce(&mut Ui) -> Option<T>) -> Option<T> {
    let is_roomy = ui.ctx().content_rect().width() > 1200.0;
    if is_roomy {
        ui.weak(name);
    }
    let text = printable(&clipped(chosen, if is_roomy { 28 } else { 14 })).into_owned();
    let list = ComboBox::from_id_salt(name).width(60.0).height(520.0).selected_text(text).show_ui(ui, |ui| {
        let picked = entries(ui).inspect(|_| ui.close());
        super::keyboard::follow_focus(ui);
        picked
    });
    list.response.accessible_name(name);
    list.inner.flatten()
}

fn run_choice(ui: &mut Ui, session: &mut Session) {
    let (runs, chosen) = (session.runs(), &session.state.data.run);
    if runs.len() < 2 {
        return;
    }
    let all = format!("Mean of {} runs", runs.len());
    let picked = choice(ui, "Run", chosen.as_ref().unwrap_or(&all), |ui| {
        let names = [None].into_iter().chain(runs.iter().map(|run| Some(&run.about.name)));
        let clicked = |name: &Option<&String>| {
            ui.selectable_label(*name == chosen.as_ref(), printable(name.unwrap_or(&all))).clicked()
        };
        names.filter(clicked).collect::<Vec<_>>().pop().map(|name| name.cloned())
    });
    picked.into_iter().for_each(|name| session.choose_run(name));
}

fn metric_choice(ui: &mut Ui, session: &mut Session, shown: &Shown) {
    let series = &shown.picture.measure.series;
    let picked = choice(ui, "Metric", &series.metric.name, |ui| {
        let (mut picked, menu) = (None, metric_menu(series.profile.runs()));
        for &MenuEntry { metric, depth, .. } in menu.iter().filter(|entry| entry.has_data) {
            let text = format!("{}{}", "    ".repeat(depth), printable(&metric.name));
            let mut entry = ui.selectable_label(metric.name == series.metric.name, text);
            if !metric.description.is_empty() {
                entry = entry.on_hover_text(printable(&metric.description));
            }
            picked = picked.or(entry.clicked().then(|| metric.name.clone()));
        }
        match menu.iter().filter(|entry| !entry.has_data).count() {
            0 => {}
            empty => drop(ui.weak(format!("and {empty} with no data"))),
        }
        ui.separator();
        for name in shown.picture.measure.choice.derived.iter().map(|derivation| &derivation.name) {
            picked = picked
                .or(ui.selectable_label(*name == series.metric.name, printable(name)).clicked().then(|| name.clone()));
        }
        Command::Ask(Form::Metric).menu_item(ui, session);
        picked
    });
    if let Some(name) = picked {
        session.choose_metric(name);
    }
}

fn reduction_choice(ui: &mut Ui, session: &mut Session, shown: &Shown) {
    let runs = shown.picture.measure.series.profile.runs();
    if runs.iter().all(|run| run.locations().all().len() == 1 && run.locations().processes() == 1) {
        return;
    }
    ui.add_space(4.0);
    // Runs of different sizes have no sum in common.
    let choices = &Reduction::ALL[usize::from(shown.picture.measure.series.is_per_rank())..];
    let chosen =
        Some(session.state.data.reduction).filter(|chosen| choices.contains(chosen)).unwrap_or(Reduction::Mean);
    if let Some(reduction) = segmented(ui, choices, chosen, Reduction::label) {
        session.choose_reduction(reduction);
    }
    if runs.iter().any(|run| run.locations().has_threads()) {
        let (over, plural) = (&mut session.state.data.over, |over: Over| format!("{}s", over.label()));
        choice(ui, "over", &plural(*over), |ui| {
            Over::ALL.iter().filter(|&&entry| ui.selectable_value(over, entry, plural(entry)).clicked()).last()
        });
    }
}
