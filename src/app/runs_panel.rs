//! The list of runs, and what there is to say about the chosen one.

use eframe::egui::{Align, Layout, Rect, Response, Role, ScrollArea, Sense, Ui, UiBuilder, WidgetInfo, vec2};
use egui_material_icons::icons::{ICON_ADD, ICON_CLOSE};

use super::commands::Command;
use super::session::Session;
use super::style::{self, BODY, SMALL};
use super::widgets::{icon_button, paint_cell, paint_name, property, remark, section};
use crate::model::{Run, Unit};
use crate::query::describe_runs;
use crate::text::{counted, grouped};
use crate::views::mix;

const ROW_HEIGHT: f32 = 46.0;

pub fn show(ui: &mut Ui, session: &mut Session) {
    ui.horizontal(|ui| {
        section(ui, "Runs");
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            eframe::egui::Popup::menu(&icon_button(ui, ICON_ADD, "Add runs").on_hover_text("Add runs")).show(|ui| {
                [Command::AddFiles, Command::AddFolders, Command::TypePath]
                    .into_iter()
                    .for_each(|command| command.menu_item(ui, session));
            });
        });
    });
    let runs = session.runs().to_vec();
    if runs.len() > 1 {
        let text = ("Mean of all".to_owned(), describe_runs(&runs));
        if row(ui, text, session.state.data.run.is_none() && session.state.data.comparison.is_none(), None, 0.0)
            .clicked()
        {
            session.choose_run(None);
        }
    }
    let longest = runs.iter().filter_map(|run| run.wall_time()).fold(0.0, f64::max);
    let list = ScrollArea::vertical().id_salt("runs").max_height(ui.available_height() * 0.33);
    list.show_rows(ui, ROW_HEIGHT, runs.len(), |ui, range| {
        range.for_each(|index| run_row(ui, session, &runs, index, longest))
    });

    ui.add_space(8.0);
    super::findings::list::show(ui, session);
    ui.add_space(8.0);
    super::bookmarks::list(ui, session);
    ui.add_space(10.0);
    ScrollArea::vertical().id_salt("about").auto_shrink(false).show(ui, |ui| match session.chosen_runs() {
        [run] => about(ui, run),
        runs => {
            let warnings = runs
                .iter()
                .flat_map(|run| run.warnings().into_iter().map(|warning| format!("{}: {warning}", run.about.name)));
            warnings.take(50).for_each(|warning| remark(ui, &warning, style::theme(ui).warning));
        }
    });
}

fn run_row(ui: &mut Ui, session: &mut Session, runs: &[std::sync::Arc<Run>], index: usize, longest: f64) {
    let (run, name) = (&runs[index], &runs[index].about.name);
    let ranks = counted(run.locations().processes(), "rank");
    let main = &run.metrics()[run.main_metric()];
    let summary = match run.wall_time() {
        Some(seconds) => format!("{ranks}, {}", Unit::new("s").format(seconds)),
        None => format!("{ranks}, {} {}", main.unit.format(run.total(run.main_metric())), main.name),
    };
    let is_chosen = runs.len() == 1 || session.state.data.run.as_ref() == Some(name);
    let bar = run.wall_time().filter(|_| runs.len() > 1).map(|seconds| (seconds / longest) as f32);
    let response = row(ui, (name.clone(), summary), is_chosen, bar, if runs.len() > 1 { 52.0 } else { 14.0 })
        .on_hover_text(run.about.path.display().to_string());
    if response.clicked() && runs.len() > 1 {
        session.choose_run(Some(name.clone()));
    }
    let corner = Rect::from_min_size(response.rect.right_bottom() - vec2(23.0, 28.0), vec2(22.0, 20.0));
    if runs.len() > 1 {
        side_buttons(ui, session, run, corner);
    }
    let ui = &mut ui.new_child(UiBuilder::new().max_rect(corner));
    ui.set_opacity(if response.contains_pointer() { 1.0 } else { 0.35 });
    if icon_button(ui, ICON_CLOSE, &format!("Remove {name}")).on_hover_text("Remove this run").clicked() {
        session.remove_run(name);
    }
}

/// They stand to the left of `corner`.
fn side_buttons(ui: &Ui, session: &mut Session, run: &Run, corner: Rect) {
    let theme = style::theme(ui);
    for (letter, word, is_before, shift) in [("A", "before", true, 36.0), ("B", "after", false, 18.0)] {
        let rect = Rect::from_min_size(corner.min + vec2(2.0 - shift, 2.0), vec2(16.0, 16.0));
        let side =
            session.state.data.comparison.as_ref().map(|sides| if is_before { &sides.before } else { &sides.after });
        let (is_on, name) = (side.is_some_and(|side| side.has(run)), &run.about.name);
        let response = ui.interact(rect, ui.scope_id().with((name, letter)), Sense::click());
        response.widget_info(|| WidgetInfo::selected(Role::Button, true, is_on, format!("{name} is {word}")));
        let is_lit = response.hovered() || response.has_focus();
        ui.painter().rect_filled(
            rect,
            3.0,
            if is_on { theme.accent } else { mix(theme.panel, theme.text, if is_lit { 0.3 } else { 0.1 }) },
        );
        let ink = if is_on { theme.ink_on(theme.accent) } else { theme.weak_text };
        ui.painter().text(rect.center(), eframe::egui::Align2::CENTER_CENTER, letter, style::bold(10.0), ink);
        if response
            .on_hover_text(format!("Compare, with this run as the one {word}. Shift adds a repetition"))
            .clicked()
        {
            session.put_on_side(name, is_before, ui.input(|input| input.modifiers.any()));
        }
    }
}

/// `bar` is the run's wall time as a share of the longest. `buttons` is the width that they take at the right.
fn row(ui: &mut Ui, (title, summary): (String, String), is_chosen: bool, bar: Option<f32>, buttons: f32) -> Response {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::click());
    response.widget_info(|| WidgetInfo::selected(Role::Button, true, is_chosen, format!("Show {title}")));
    let theme = style::theme(ui);
    if is_chosen || response.contains_pointer() || response.has_focus() {
        ui.painter().rect_filled(rect, 5.0, if is_chosen { ui.visuals().selection.bg_fill } else { theme.control });
    }
    let line =
        |top: f32, height: f32| Rect::from_min_size(rect.min + vec2(7.0, top), vec2(rect.width() - 14.0, height));
    let shift = if bar.is_some() { 0.0 } else { 3.0 };
    paint_name(ui, line(4.0 + shift, 17.0), &title, BODY, theme.text);

    let room = line(21.0 + shift, 14.0);
    paint_cell(ui, room.with_max_x(room.right() - buttons), Align::Min, &summary, SMALL, theme.weak_text);
    if let Some(share) = bar.filter(|share| share.is_finite()) {
        let track = line(38.0, 3.0);
        ui.painter().rect_filled(
            track.with_max_x(track.left() + track.width() * share),
            1.5,
            mix(theme.accent, theme.panel, 0.3),
        );
    }
    response
}

fn about(ui: &mut Ui, run: &Run) {
    let (theme, locations) = (style::theme(ui), run.locations());
    section(ui, "About this run");
    property(ui, "Format", &run.about.format);
    for (name, count) in
        [("Ranks", locations.processes()), ("Threads", locations.all().len()), ("Contexts", run.tree().contexts())]
    {
        property(ui, name, &grouped(count as u64));
    }
    let main = &run.metrics()[run.main_metric()];
    if main.unattributed != 0.0 {
        property(ui, "In no call path", &main.unit.format(main.unattributed));
    }
    run.warnings().iter().for_each(|warning| remark(ui, warning, theme.warning));
    run.notes().iter().for_each(|note| remark(ui, note, theme.weak_text));
    if !run.about.metadata.is_empty() {
        ui.collapsing("Metadata", |ui| run.about.metadata.iter().for_each(|(key, value)| property(ui, key, value)));
    }
}
