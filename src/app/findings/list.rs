//! The findings in the left panel, worst first.

use eframe::egui::text::LayoutJob;
use eframe::egui::{Align, FontId, Layout, Rect, Role, ScrollArea, Sense, TextEdit, Ui, WidgetInfo, pos2, vec2};
use egui_material_icons::icons::{ICON_ACCOUNT_TREE, ICON_VISIBILITY, ICON_VISIBILITY_OFF};

use crate::app::commands::Command;
use crate::app::panes::PaneKind;
use crate::app::session::Session;
use crate::app::style::{self, BODY, SMALL};
use crate::app::widgets::{icon_button, paint_cell, paint_name, remark, section};
use crate::diagnose::Finding;
use crate::text::{clipped, percent, printable};
use crate::views::findings::{Badge, Overlay, Pin};
use crate::views::{Target, shortened, shorter_forms, text_width};

const ROW_HEIGHT: f32 = 67.0;
/// Fewer need no field to filter them.
const MANY: usize = 4;

pub fn show(ui: &mut Ui, session: &mut Session) {
    let theme = style::theme(ui);
    ui.horizontal(|ui| {
        section(ui, "Findings");
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let eye = if session.state.findings.is_hidden { ICON_VISIBILITY_OFF } else { ICON_VISIBILITY };
            for (icon, command) in
                [(ICON_ACCOUNT_TREE, Command::Show(PaneKind::Diagnosis)), (eye, Command::SwitchBadges)]
            {
                command.attach(icon_button(ui, icon, command.label()), session);
            }
        });
    });
    if !session.state.findings.files.is_empty() {
        let names =
            session.state.findings.files.iter().map(|file| file.file_name().unwrap_or_default().to_string_lossy());
        if crate::app::filters::chip(ui, "from", &crate::text::listed(names, 2)).1 {
            session.state.findings.files.clear();
        }
    }
    let Some(overlay) = session.findings.overlay() else {
        return match session.findings.outcome() {
            Some(Err(error)) => remark(ui, &error.sentence(), theme.warning),
            _ => remark(ui, "Diagnosing…", theme.weak_text),
        };
    };
    if session.chosen_runs().len() > 1 && !overlay.diagnosis.run.is_empty() {
        let subject = format!("Of {}", overlay.diagnosis.run);
        let (line, response) = ui.allocate_exact_size(vec2(ui.available_width(), 13.0), Sense::hover());
        response.widget_info(|| WidgetInfo::labeled(Role::Label, true, &subject));
        paint_name(ui, line, &subject, SMALL, theme.text);
    }
    let (diagnosis, filter) = (&overlay.diagnosis, &mut session.state.findings.filter);
    if diagnosis.findings.len() >= MANY || !filter.is_empty() {
        let field = TextEdit::singleline(filter).hint_text("Filter").desired_width(f32::INFINITY);
        ui.add(field).accessible_name("Filter the findings");
    }
    if overlay.pins.is_empty() {
        remark(ui, diagnosis.all_clear().as_deref().unwrap_or("None holds these words."), theme.weak_text);
    }
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        let list =
            ScrollArea::vertical().id_salt("findings").max_height((ui.available_height() * 0.55).max(ROW_HEIGHT));
        list.show_rows(ui, ROW_HEIGHT, overlay.pins.len(), |ui, range| {
            overlay.pins[range].iter().for_each(|pin| row(ui, session, &overlay, pin));
        });
    });
    for (title, others) in [("Improved", &diagnosis.improvements), ("Hot spots", &diagnosis.hot_spots)] {
        if !others.is_empty() {
            ui.add_space(6.0);
            section(ui, title);
            others.iter().take(3).for_each(|other| short_row(ui, session, other));
        }
    }
}

fn backdrop(ui: &mut Ui, height: f32, is_chosen: bool, name: String) -> eframe::egui::Response {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::click());
    response.widget_info(|| WidgetInfo::selected(Role::Button, true, is_chosen, &name));
    if is_chosen || response.hovered() || response.has_focus() {
        let fill = if is_chosen { ui.visuals().selection.bg_fill } else { style::theme(ui).control };
        ui.painter().rect_filled(rect, 5.0, fill);
    }
    response
}

fn row(ui: &mut Ui, session: &mut Session, overlay: &Overlay, &Pin { number, symptom, .. }: &Pin) {
    let (finding, theme) = (&overlay.diagnosis.findings[number - 1], style::theme(ui));
    let is_chosen = session.state.findings.chosen_number() == Some(number);
    let response = backdrop(ui, ROW_HEIGHT, is_chosen, format!("Show finding {number}: {}", finding.title));
    let rect = response.rect;
    let line =
        |top: f32| Rect::from_min_max(rect.min + vec2(25.0, top), pos2(rect.right() - 4.0, rect.top() + top + 15.0));
    super::paint_badge(ui, Badge::of_number(number, false, is_chosen), rect.min + vec2(12.0, 11.5));
    let mut title =
        LayoutJob::simple(printable(&finding.title).into(), FontId::proportional(BODY), theme.text, line(0.0).width());
    title.wrap.max_rows = 2;
    let title = ui.painter().layout_job(title);
    let below = 4.0 + 15.0 * title.rows.len() as f32;
    ui.painter().galley(line(4.0).min, title, theme.text);
    let name = finding.path.last().map_or("the whole run".into(), |name| fitting(name, line(0.0)));
    let is_lost = symptom.is_none() && !finding.path.is_empty();
    let place = if is_lost { format!("not on show: {name}") } else { name };
    paint_name(ui, line(below), &place, SMALL, theme.weak_text);
    paint_cell(ui, line(below + 14.0), Align::Min, &finding.weight(), SMALL, theme.warning);
    if let Some(node) = symptom.filter(|_| response.hovered()) {
        session.point_at(Target::Node(node));
    }
    match response.on_hover_text(printable(&finding.explanation)).clicked() {
        true if is_chosen => session.state.findings.chosen = None,
        true => super::choose(session, number),
        false => {}
    }
}

/// The longest form that fits, or else the shortest.
fn fitting(name: &str, cell: Rect) -> String {
    let mut forms = shorter_forms(&clipped(name, 4000));
    let fits = forms.iter().position(|form| text_width(form, BODY - 0.5) <= cell.width());
    forms.swap_remove(fits.unwrap_or(forms.len() - 1))
}

fn short_row(ui: &mut Ui, session: &mut Session, finding: &Finding) {
    let (name, theme) = (finding.path.last().unwrap_or(&finding.title), style::theme(ui));
    let response = backdrop(ui, 15.0, false, format!("{}: {}", finding.title, shortened(name, 40)));
    let cell = response.rect.with_max_x(response.rect.right() - 44.0);
    let more = if finding.also.is_empty() { String::new() } else { format!(" +{}", finding.also.len()) };
    paint_name(ui, cell, &(fitting(name, cell) + &more), BODY - 0.5, theme.text);
    paint_cell(ui, response.rect, Align::Max, &percent(finding.severity), BODY - 0.5, theme.weak_text);
    if response.on_hover_text(printable(&finding.explanation)).clicked() {
        super::details::go_to(session, &finding.path);
    }
}
