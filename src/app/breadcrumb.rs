//! The way down to the zoom root, what the numbers are, and what the colours mean.

use eframe::egui::{Align, Button, ComboBox, Label, Layout, RichText, Sense, Ui, vec2};
use egui_material_icons::icons::{ICON_ARROW_BACK, ICON_ARROW_FORWARD};

use super::commands::Command;
use super::editor::Editor;
use super::session::{Session, Shown};
use super::style::BODY;
use super::widgets::icon_button;
use super::{filters, paint, style};
use crate::model::NodeId;
use crate::query::{Colouring, Index};
use crate::text::printable;
use crate::views::{Target, legend, text_width};

const CRUMB_WIDTH: f32 = 170.0;

pub fn show(ui: &mut Ui, session: &mut Session, shown: &Shown, editor: &mut Option<Editor>) {
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        let steps = [
            (Command::Back, ICON_ARROW_BACK, session.history.can_go_back()),
            (Command::Forward, ICON_ARROW_FORWARD, session.history.can_go_forward()),
        ];
        for (command, icon, is_possible) in steps {
            ui.add_enabled_ui(is_possible, |ui| command.attach(icon_button(ui, icon, command.label()), session));
        }
        filters::ranks_chip(ui, session);
        super::what_if::window_chip(ui, session);
        let heading = printable(&shown.picture.heading()).into_owned();
        crumbs(
            ui,
            session,
            shown,
            ui.available_width() - text_width(&heading, BODY).min(ui.available_width() / 2.0) - 16.0,
        );
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.add(Label::new(RichText::new(heading).weak()).truncate())
        });
    });
    super::comparing::controls(ui, session, shown);
    super::what_if::chips(ui, session);
    filters::chips(ui, session, editor);
    editor.take_if(|editor| !editor.show(ui, session));
    ui.horizontal_top(|ui| {
        colour_choice(ui, session, shown);
        ui.add_space(4.0);
        let legend = legend::layout(&session.stage(shown, ui), ui.available_width(), &|_| true);
        let (rect, _) = ui.allocate_exact_size(legend.size, Sense::hover());
        paint::scene(ui.painter(), rect.min.round().to_vec2() + vec2(0.0, 1.0), &legend);
    });
}

/// The top of the tree, and as many of the zoom root's nearest callers as fit.
fn crumbs(ui: &mut Ui, session: &mut Session, shown: &Shown, mut room: f32) {
    let (tree, top) = (shown.picture.tree(), shown.picture.tree().top());
    let label = |node: NodeId| shown.labels.fit(node, BODY, CRUMB_WIDTH).unwrap_or_default();
    room -= label(top).1 + 50.0;
    let below_top = || tree.ancestry(session.zoom()).take_while(|&node| node != top);
    let fits = |&node: &NodeId| {
        room -= label(node).1 + 22.0;
        room > 0.0 || node == session.zoom()
    };
    let mut trail: Vec<NodeId> = below_top().take_while(fits).collect();
    let is_cut = below_top().nth(trail.len()).is_some();
    trail.push(top);

    ui.spacing_mut().button_padding.x = 5.0;
    for node in trail.into_iter().rev() {
        if node != top {
            ui.weak("›");
        }
        let text = RichText::new(label(node).0);
        let text = if node == session.zoom() { text.font(style::bold(BODY)) } else { text };
        let crumb = ui
            .add(Button::new(text).frame_when_inactive(false))
            .accessible_name(format!("Zoom to {}", tree.label(node)));
        if crumb.hovered() {
            session.point_at(Target::Node(node));
        }
        if crumb.clicked() {
            session.zoom_to(node);
        }
        if node == top && is_cut {
            ui.weak("› … ");
        }
    }
}

fn colour_choice(ui: &mut Ui, session: &mut Session, shown: &Shown) {
    let (measure, current) = (&shown.picture.measure, shown.picture.shading.colouring());
    let applies = |colouring: &&Colouring| match colouring {
        Colouring::Imbalance => measure.series.has_spread(),
        Colouring::Value => !measure.nests(),
        Colouring::Change => shown.picture.change.is_some(),
        Colouring::Rest => measure.choice.ranks.is_some(),
        Colouring::Loss => shown.picture.loaded.len() > 1,
        other => {
            Index::of_colouring(**other).is_none_or(|index| measure.series.runs().all(|run| index.applies_to(run)))
        }
    };
    let title = format!("Colour by {}", current.label().to_lowercase());
    let list = ComboBox::from_id_salt("colouring").selected_text(title).show_ui(ui, |ui| {
        for &colouring in Colouring::ALL.iter().filter(applies) {
            if ui.selectable_label(colouring == current, colouring.label()).clicked() {
                session.choose_colouring(colouring);
                ui.close();
            }
        }
        super::keyboard::follow_focus(ui);
    });
    list.response.accessible_name("Colouring");
}
