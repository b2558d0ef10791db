//! The stack of transforms, the chosen ranks and the derived metrics, as chips that can be edited and removed.

use eframe::egui::text::LayoutJob;
use eframe::egui::{Button, FontId, Response, TextFormat, Ui};

use super::commands::Command;
use super::editor::{Editor, Form};
use super::session::Session;
use super::style::{self, BODY};
use crate::model::{NodeId, Tree};
use crate::query::{Colouring, Grouping, Transform, function_of};
use crate::text::{clipped, printable};
use crate::views::mix;

/// A transform that needs no typing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filter {
    Focus,
    FocusNode,
    Hide,
    Drop,
    Collapse,
    CollapseNode,
    CollapseLibrary,
    OnlyMine,
    FoldRecursion,
    FoldLoops,
    FoldLines,
    Invert,
    Group(Grouping),
}

impl Filter {
    /// `Err` says what it lacks.
    pub fn transform(self, tree: &Tree, selection: Option<NodeId>) -> Result<Transform, &'static str> {
        let node = || selection.filter(|&node| node != NodeId::ROOT).ok_or("Select a node first");
        let function = || node().map(|node| Transform::exactly(tree.name(function_of(tree, node))));
        Ok(match self {
            Self::Focus => Transform::Focus(function()?),
            Self::FocusNode => Transform::FocusNode(tree.path(node()?)),
            Self::Hide => Transform::Hide(Transform::exactly(tree.name(node()?))),
            Self::Drop => Transform::Drop(Transform::exactly(tree.name(node()?))),
            Self::Collapse => Transform::Collapse(function()?),
            Self::CollapseNode => Transform::CollapseNode(tree.path(node()?)),
            Self::CollapseLibrary => match tree.frames().origin(tree.frame_id(node()?)) {
                "" => return Err("The profile names no module for this node"),
                module => Transform::CollapseLibrary(Transform::exactly(module)),
            },
            Self::OnlyMine => Transform::OnlyMine(None),
            Self::FoldRecursion => Transform::FoldRecursion,
            Self::FoldLoops => Transform::FoldLoops,
            Self::FoldLines => Transform::FoldLines,
            Self::Invert => Transform::Invert,
            Self::Group(by) => Transform::Group(by),
        })
    }
}

/// What a node's menu and the Filter menu both offer.
pub fn menu(ui: &mut Ui, session: &mut Session) {
    use Filter::{
        Collapse, CollapseLibrary, CollapseNode, Drop, Focus, FocusNode, FoldLines, FoldLoops, FoldRecursion, Group,
        Hide, Invert, OnlyMine,
    };
    let list = |ui: &mut Ui, session: &mut Session, commands: &[Command]| {
        commands.iter().for_each(|command| command.menu_item(ui, session));
    };
    ui.add_enabled_ui(session.selection().is_some(), |ui| {
        list(
            ui,
            session,
            &[Focus, FocusNode, Hide, Drop, Collapse, CollapseNode, CollapseLibrary].map(Command::Filter),
        );
    });
    ui.separator();
    list(ui, session, &[OnlyMine, FoldRecursion, Invert].map(Command::Filter));
    ui.menu_button("Fold and group", |ui| {
        let groups = Grouping::ALL.iter().map(|&by| Group(by));
        list(ui, session, &[FoldLoops, FoldLines].into_iter().chain(groups).map(Command::Filter).collect::<Vec<_>>());
    });
    ui.menu_button("By rank or time", |ui| list(ui, session, &[Form::Ranks, Form::Time].map(Command::Ask)));
    ui.menu_button("By value", |ui| list(ui, session, &[Form::Prune, Form::PruneDepth, Form::Where].map(Command::Ask)));
    ui.menu_button("By pattern", |ui| {
        let forms =
            [Form::Path, Form::Focus, Form::Hide, Form::Drop, Form::Collapse, Form::CollapseLibrary, Form::Only];
        list(ui, session, &forms.map(Command::Ask));
    });
    if !session.state.data.transforms.is_empty() {
        ui.separator();
        list(ui, session, &[Command::RemoveLastFilter, Command::RemoveFilters]);
    }
    if session.state.data.ranks.is_some() {
        ui.separator();
        list(ui, session, RANK_COMMANDS);
    }
}

const RANK_COMMANDS: &[Command] =
    &[Command::Colour(Colouring::Rest), Command::Compare, Command::OtherRanks, Command::AllRanks];

/// Gives the chip's text, and whether its cross was clicked.
pub fn chip(ui: &mut Ui, verb: &str, object: &str) -> (Response, bool) {
    let (theme, mut text) = (style::theme(ui), LayoutJob::default());
    let format = |colour| TextFormat::simple(FontId::proportional(BODY - 0.5), colour);
    text.append(verb, 0.0, format(if object.is_empty() { theme.text } else { mix(theme.accent, theme.text, 0.35) }));
    text.append(&printable(&clipped(object, 52)), if object.is_empty() { 0.0 } else { 5.0 }, format(theme.text));
    text.append("×", 8.0, format(theme.weak_text));
    let name = format!("{verb} {object}");
    let button = Button::new(text).fill(mix(theme.panel, theme.accent, 0.18)).corner_radius(10);
    let response = ui.add(button).accessible_name(format!("Edit {}", name.trim_end()));
    let corner = response.rect.with_min_x(response.rect.right() - 22.0);
    let cross = ui.interact(corner, response.id.with("remove"), eframe::egui::Sense::click());
    cross.widget_info(|| {
        eframe::egui::WidgetInfo::labeled(eframe::egui::Role::Button, true, format!("Remove {}", name.trim_end()))
    });
    if cross.hovered() || cross.has_focus() {
        ui.painter().circle_filled(corner.center(), 8.0, theme.text.gamma_multiply(0.15));
    }
    (response, cross.on_hover_text("Remove").clicked())
}

pub fn ranks_chip(ui: &mut Ui, session: &mut Session) {
    let Some(ranks) = &session.state.data.ranks else { return };
    let (response, is_removed) = chip(ui, "only", &ranks.describe());
    eframe::egui::Popup::menu(&response)
        .show(|ui| RANK_COMMANDS.iter().for_each(|command| command.menu_item(ui, session)));
    if is_removed {
        session.choose_ranks(None);
    }
}

pub fn chips(ui: &mut Ui, session: &mut Session, editor: &mut Option<Editor>) {
    let data = session.state.data.clone();
    if data.transforms.is_empty() && data.derived.is_empty() {
        return;
    }
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        for (position, transform) in data.transforms.iter().enumerate() {
            if position > 0 {
                ui.weak("›");
            }
            let (verb, object) = transform.words();
            let (response, is_removed) = chip(ui, verb, &object);
            if response.clicked() {
                *editor = Editor::of_transform(transform, position);
            }
            let stack = &mut session.state.data.transforms;
            response.context_menu(|ui| {
                for (label, other) in [("Apply earlier", position.wrapping_sub(1)), ("Apply later", position + 1)] {
                    if ui.add_enabled(other < stack.len(), Button::new(label)).clicked() {
                        stack.swap(position, other);
                    }
                }
            });
            if is_removed {
                stack.remove(position);
            }
        }
        ui.add_space(if data.transforms.is_empty() { 0.0 } else { 10.0 });
        for (position, derivation) in data.derived.iter().enumerate() {
            let (response, is_removed) = chip(ui, &printable(&format!("{} =", derivation.name)), &derivation.formula);
            if response.clicked() {
                *editor = Some(Editor::of_derivation(derivation, position));
            }
            if is_removed {
                session.remove_derivation(position);
            }
        }
    });
}
