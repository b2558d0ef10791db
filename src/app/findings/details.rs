//! All about the chosen finding, at the top of the inspector.

use eframe::egui::{Align, Label, Layout, RichText, Sense, Ui, vec2};
use egui_material_icons::icons::ICON_CLOSE;

use crate::app::session::Session;
use crate::app::style::{self, BODY};
use crate::app::widgets::{icon_button, remark, section};
use crate::diagnose::Place;
use crate::text::{clipped, percent, printable};
use crate::views::findings::{Badge, node_of};
use crate::views::shortened;

pub fn show(ui: &mut Ui, session: &mut Session) {
    let Some((diagnosis, number)) = session.findings.diagnosis().zip(session.state.findings.chosen_number()) else {
        return;
    };
    let Some(finding) = diagnosis.findings.get(number.wrapping_sub(1)) else { return };
    let theme = style::theme(ui);
    ui.horizontal(|ui| {
        section(ui, &format!("Finding {number}"));
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if icon_button(ui, ICON_CLOSE, "Close the finding").clicked() {
                session.state.findings.chosen = None;
            }
        });
    });
    ui.add(Label::new(RichText::new(printable(&clipped(&finding.title, 300))).font(style::bold(13.5))).wrap());
    let confidence = finding.confidence.map(|it| format!(", confidence {}", percent(it))).unwrap_or_default();
    remark(ui, &(finding.weight() + &confidence), theme.warning);
    if finding.level.is_none() && session.chosen_runs().iter().any(|run| run.locations().has_threads()) {
        remark(ui, "This counts the threads that stand idle meanwhile, which the tree does not.", theme.weak_text);
    }
    paragraph(ui, &finding.explanation);
    place(ui, session, Badge::of_number(number, false, true), "Shows in", &finding.symptom());
    if let Some(cause) = &finding.cause {
        let heading = if finding.level.is_some() { "The other side" } else { "Caused by" };
        place(ui, session, Badge::of_number(number, true, true), heading, cause);
    }
    if let Some(time) = &finding.time {
        remark(ui, &format!("When: {}", time.describe()), theme.weak_text);
    }
    let evidence = Vec::from_iter(finding.evidence.iter().take(20).map(|it| it.text.as_str()));
    let gain = Vec::from_iter(finding.gain.iter().map(|gain| gain.text.as_str()));
    for (title, lines) in [("Gain", gain), ("Advice", vec![&finding.advice]), ("Evidence", evidence)] {
        if lines.iter().any(|line| !line.is_empty()) {
            ui.add_space(4.0);
            section(ui, title);
            lines.into_iter().for_each(|line| paragraph(ui, &crate::text::capitalised(line)));
        }
    }
    if let Some(filter) = finding.filter_file.as_ref().filter(|_| ui.button("Copy the filter file").clicked()) {
        ui.ctx().copy_text(filter.clone());
    }
    ui.separator();
}

pub fn paragraph(ui: &mut Ui, text: &str) {
    if !text.is_empty() {
        ui.add(Label::new(RichText::new(printable(&clipped(text, 2000))).size(BODY - 0.5)).wrap().selectable(true));
    }
}

fn place(ui: &mut Ui, session: &mut Session, badge: Badge, role: &str, place: &Place) {
    let ranks = place.rank_set().map(|ranks| format!("on {}", clipped(&ranks.describe(), 60)));
    if place.path.is_empty() && ranks.is_none() {
        return;
    }
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing = vec2(4.0, 0.0);
        let (rect, _) = ui.allocate_exact_size(badge.size(), Sense::hover());
        super::paint_badge(ui, badge, rect.center());
        ui.weak(role);
        if let Some(name) = place.path.last()
            && ui
                .link(printable(&shortened(name, 40)))
                .on_hover_text(printable(&clipped(&place.path.join(" › "), 600)))
                .clicked()
        {
            go_to(session, &place.path);
        }
        ranks.into_iter().for_each(|ranks| drop(ui.weak(ranks)));
    });
}

pub fn go_to(session: &mut Session, path: &[String]) {
    match session.picture().and_then(|picture| node_of(picture, path)) {
        Some(node) => session.select(node),
        None => session.notice = Some("That call path is not on show".into()),
    }
}
