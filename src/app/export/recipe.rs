//! The controls of a figure's recipe.

use clap::ValueEnum;
use eframe::egui::{Align, ComboBox, DragValue, Grid, Layout, TextEdit, Ui};
use egui_material_icons::icons::{ICON_ARROW_UPWARD, ICON_CLOSE};

use crate::app::session::Session;
use crate::app::style;
use crate::app::widgets::{icon_button, remark, section, segmented, settings_menu};
use crate::query::recipe::{Length, Palette, Panel, Preset, Recipe, Side};
use crate::query::{Colouring, View, metric_menu};
use crate::text::{clipped, printable};
use crate::views::figure::{MOST_PANELS, Paper};

const FIELD_WIDTH: f32 = 196.0;

/// Holds the lengths as they are typed.
pub struct RecipeForm {
    width: String,
    height: String,
}

impl RecipeForm {
    pub fn new(recipe: &Recipe) -> Self {
        let [width, height] = [recipe.width, recipe.height].map(|it| it.map(String::from).unwrap_or_default());
        Self { width, height }
    }

    pub fn show(&mut self, ui: &mut Ui, session: &mut Session, has_pixels: bool) {
        let mut recipe = std::mem::take(&mut session.figure);
        section(ui, "Panels");
        panels(ui, &mut recipe, session);
        ui.add_space(4.0);
        section(ui, "Page");
        let fault = form(ui, "page", |ui| self.page(ui, &mut recipe, has_pixels));
        fault.into_iter().for_each(|fault| remark(ui, fault, style::theme(ui).warning));
        ui.add_space(4.0);
        section(ui, "Words");
        form(ui, "words", |ui| words(ui, &mut recipe));
        remark(ui, "Notes, highlights and new names are on a node's menu.", style::theme(ui).weak_text);
        session.figure = recipe;
    }

    /// Gives what is wrong with a length.
    fn page(&mut self, ui: &mut Ui, recipe: &mut Recipe, has_pixels: bool) -> Option<&'static str> {
        let applied = |preset: Preset| {
            let mut other = recipe.clone();
            preset.apply(&mut other);
            other
        };
        let mut preset = Preset::ALL.iter().copied().find(|&preset| applied(preset).width == recipe.width);
        let presets = Preset::ALL.iter().map(|&preset| (Some(preset), preset.label().into()));
        if row(ui, "Made for", |ui| list(ui, "Preset", &mut preset, "Another size", presets)) {
            *recipe = preset.map_or(recipe.clone(), applied);
            *self = Self::new(recipe);
        }
        let fault = row(ui, "Size", |ui| {
            let width = length(ui, "Width", &mut self.width, &mut recipe.width);
            ui.weak("×");
            width.or(length(ui, "Height", &mut self.height, &mut recipe.height))
        });
        let paper = Paper::new(&Recipe { width: recipe.width, ..Recipe::default() }).ok();
        let size = paper.map_or(7.0, |paper| paper.type_size());
        row(ui, "Least type", |ui| number(ui, "Type size", &mut recipe.type_size, size, 3.0..=72.0, " pt"));
        if has_pixels {
            let dpi = paper.map_or(300.0, |paper| paper.dpi);
            row(ui, "Resolution", |ui| number(ui, "Resolution", &mut recipe.dpi, dpi, 24.0..=4800.0, " dpi"));
        }
        let natural = if recipe.width.is_some_and(Length::is_physical) { Palette::Print } else { Palette::Light };
        let theme = row(ui, "Theme", |ui| segmented(ui, Palette::ALL, recipe.theme.unwrap_or(natural), Palette::label));
        recipe.theme = theme.or(recipe.theme);
        fault
    }
}

fn form<T>(ui: &mut Ui, name: &str, rows: impl FnOnce(&mut Ui) -> T) -> T {
    Grid::new(name).min_col_width(66.0).spacing([6.0, 5.0]).show(ui, rows).inner
}

fn row<T>(ui: &mut Ui, label: &str, controls: impl FnOnce(&mut Ui) -> T) -> T {
    ui.weak(label);
    let outcome = ui.horizontal(controls).inner;
    ui.end_row();
    outcome
}

/// Tells whether one was chosen.
fn list<T: PartialEq>(
    ui: &mut Ui,
    name: &str,
    chosen: &mut T,
    otherwise: &str,
    choices: impl Iterator<Item = (T, String)>,
) -> bool {
    let choices: Vec<(T, String)> = choices.map(|(it, label)| (it, printable(&clipped(&label, 60)).into())).collect();
    let title = choices.iter().find(|(it, _)| it == chosen).map_or(otherwise, |(_, label)| label).to_owned();
    let menu = ComboBox::from_id_salt(name).width(FIELD_WIDTH.min(ui.available_width())).height(420.0).truncate();
    let menu = menu.selected_text(title).show_ui(ui, |ui| {
        choices.into_iter().map(|(it, label)| ui.selectable_value(chosen, it, label).clicked()).filter(|&it| it).count()
    });
    menu.response.accessible_name(name);
    menu.inner.is_some_and(|clicks| clicks > 0)
}

fn length(ui: &mut Ui, name: &str, typed: &mut String, length: &mut Option<Length>) -> Option<&'static str> {
    ui.add(TextEdit::singleline(typed).hint_text("to suit").desired_width(76.0)).accessible_name(name);
    let parsed = Some(typed.trim()).filter(|typed| !typed.is_empty()).map(str::parse).transpose();
    parsed.map(|parsed| *length = parsed).err()
}

fn number(
    ui: &mut Ui,
    name: &str,
    value: &mut Option<f32>,
    usual: f32,
    range: std::ops::RangeInclusive<f32>,
    unit: &str,
) {
    let mut number = value.unwrap_or(usual);
    let control = DragValue::new(&mut number).range(range).speed(usual / 100.0).max_decimals(1).suffix(unit);
    if ui.add(control).accessible_name(name).changed() {
        *value = Some(number);
    }
}

/// 0 is left to the layout.
fn count(ui: &mut Ui, name: &str, value: &mut Option<u32>, most: u32) {
    let mut number = value.unwrap_or(0);
    let spell = |number: f64, _| if number == 0.0 { "to suit".into() } else { number.to_string() };
    if ui
        .add(DragValue::new(&mut number).range(0..=most).speed(0.1).custom_formatter(spell))
        .accessible_name(name)
        .changed()
    {
        *value = Some(number).filter(|&number| number > 0);
    }
}

fn optional_text(ui: &mut Ui, name: &str, text: &mut Option<String>) {
    let mut typed = text.clone().unwrap_or_default();
    if ui.add(TextEdit::singleline(&mut typed).desired_width(FIELD_WIDTH - 8.0)).accessible_name(name).changed() {
        *text = Some(typed).filter(|typed| !typed.is_empty());
    }
}

fn words(ui: &mut Ui, recipe: &mut Recipe) {
    row(ui, "Title", |ui| optional_text(ui, "Title", &mut recipe.title));
    row(ui, "", |ui| {
        let mut is_shown = recipe.subtitle.as_deref() != Some("");
        if ui.checkbox(&mut is_shown, "Say what the numbers are").changed() {
            recipe.subtitle = (!is_shown).then(String::new);
        }
    });
    row(ui, "", |ui| {
        let mut is_shown = recipe.callouts != Some(0);
        if ui.checkbox(&mut is_shown, "Name narrow nodes").changed() {
            recipe.callouts = (!is_shown).then_some(0);
        }
    });
    row(ui, "", |ui| ui.checkbox(&mut recipe.findings, "Draw the findings"));
    row(ui, "Levels", |ui| count(ui, "Levels", &mut recipe.depth, 500));
}

fn panels(ui: &mut Ui, recipe: &mut Recipe, session: &Session) {
    let (total, mut removed, mut raised) = (recipe.panels.len(), None, None);
    for (position, (panel, letter)) in recipe.panels.iter_mut().zip('a'..).enumerate() {
        ui.horizontal(|ui| {
            ui.weak(format!("({letter})"));
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                if total > 1 && icon_button(ui, ICON_CLOSE, &format!("Remove panel {letter}")).clicked() {
                    removed = Some(position);
                }
                let arrow = ui.add_enabled_ui(position > 0, |ui| {
                    icon_button(ui, ICON_ARROW_UPWARD, &format!("Raise panel {letter}"))
                });
                raised = raised.or(arrow.inner.clicked().then_some(position));
                let of = panel
                    .side
                    .map(Side::label)
                    .or(panel.run.as_deref())
                    .map(|of| printable(&clipped(of, 8)).into_owned());
                settings_menu(ui, &of.unwrap_or_default(), &format!("Settings of panel {letter}"), |ui| {
                    form(ui, "panel", |ui| panel_settings(ui, panel, session));
                });
                let views = View::value_variants().iter().map(|&view| (view, view.title().into()));
                list(ui, &format!("View of panel {letter}"), &mut panel.view, "", views);
            });
        });
    }
    removed.into_iter().for_each(|position| drop(recipe.panels.remove(position)));
    raised.into_iter().for_each(|position| recipe.panels.swap(position - 1, position));
    ui.horizontal(|ui| {
        let last = recipe.panels.last().cloned().unwrap_or_default();
        if total < MOST_PANELS && ui.button("Add a panel").clicked() {
            recipe.panels.push(last.clone());
        }
        if session.state.data.comparison.is_some() && ui.button("Both runs over their difference").clicked() {
            (recipe.panels, recipe.columns) = (Panel::comparison(last.view), None);
        }
    });
    if total > 1 {
        form(ui, "columns", |ui| row(ui, "In a row", |ui| count(ui, "Columns", &mut recipe.columns, total as u32)));
    }
}

/// Radio buttons in submenus, since a list inside a menu would close the menu.
fn panel_settings(ui: &mut Ui, panel: &mut Panel, session: &Session) {
    fn choice<T: PartialEq + Clone>(ui: &mut Ui, name: &str, chosen: &mut Option<T>, choices: Vec<(T, String)>) {
        const SAME: &str = "As in the window";
        let label = |label: &str| printable(&clipped(label, 40)).into_owned();
        let title = choices.iter().find(|(it, _)| Some(it) == chosen.as_ref()).map_or(SAME.into(), |it| label(&it.1));
        row(ui, name, |ui| {
            ui.menu_button(title, |ui| {
                eframe::egui::ScrollArea::vertical().max_height(380.0).show(ui, |ui| {
                    ui.radio_value(chosen, None, SAME);
                    choices.into_iter().for_each(|(it, text)| drop(ui.radio_value(chosen, Some(it), label(&text))));
                })
            })
        });
    }
    let named = |name: &String| (name.clone(), name.clone());
    row(ui, "Title", |ui| optional_text(ui, "Panel title", &mut panel.title));
    if session.state.data.comparison.is_some() {
        choice(ui, "Side", &mut panel.side, Side::ALL.iter().map(|&side| (side, side.label().into())).collect());
    } else if session.runs().len() > 1 {
        choice(ui, "Run", &mut panel.run, session.runs().iter().map(|run| named(&run.about.name)).collect());
    }
    let metrics = metric_menu(session.runs());
    choice(ui, "Metric", &mut panel.metric, metrics.iter().map(|entry| named(&entry.metric.name)).collect());
    let colourings = [Colouring::Module, Colouring::Class, Colouring::SelfCost, Colouring::Imbalance];
    choice(ui, "Colour", &mut panel.colour, colourings.map(|it| (it, it.label().into())).into());
    row(ui, "Zoom to", |ui| optional_text(ui, "Panel zoom", &mut panel.zoom));
}
