//! The user's own marks on nodes: notes, highlighted paths and new names.

use eframe::egui::{TextEdit, Ui};

use super::commands::Command;
use super::dialogs::{cancel_button, title};
use super::session::Session;
use super::style;
use super::widgets::{remark, was_entered};
use crate::model::{NodeId, NodePath, Tree};
use crate::text::{clipped, printable};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Annotation {
    Note,
    Name,
}

pub struct AnnotationSheet {
    kind: Annotation,
    node: NodePath,
    /// As it is stored, and as it is shown.
    names: [String; 2],
    text: String,
    wants_focus: bool,
}

impl AnnotationSheet {
    /// `None` with nothing selected.
    pub fn new(kind: Annotation, session: &Session) -> Option<Self> {
        let (tree, node) = (session.picture()?.tree(), session.selection().filter(|&node| node != NodeId::ROOT)?);
        let text = match kind {
            Annotation::Note => note_on(session, tree, node).unwrap_or_default(),
            Annotation::Name => session.state.data.renames.get(tree.name(node)).map_or("", String::as_str),
        };
        let names = [tree.name(node), tree.label(node)].map(Into::into);
        Some(Self { kind, node: tree.path(node), names, text: text.into(), wants_focus: true })
    }

    pub fn show(&mut self, ui: &mut Ui, session: &mut Session) {
        let (heading, about, name) = match self.kind {
            Annotation::Note => ("A note on", "It shows in figures and reports. An empty one is removed.", "Note"),
            Annotation::Name => ("Rename", "For display only. An empty name brings the old one back.", "New name"),
        };
        ui.set_width(460.0);
        title(ui, &format!("{heading} {}", printable(&clipped(&self.names[1], 60))));
        remark(ui, about, style::theme(ui).weak_text);
        let field = ui.add(TextEdit::singleline(&mut self.text).desired_width(f32::INFINITY).margin(7.0));
        let field = field.accessible_name(name);
        if std::mem::take(&mut self.wants_focus) {
            field.request_focus();
        }
        ui.horizontal(|ui| {
            if ui.button("Keep").clicked() || was_entered(&field) {
                let renames = &mut session.state.data.renames;
                match (self.kind, self.text.trim()) {
                    (Annotation::Note, text) => session.state.set_note(self.node.clone(), text),
                    (Annotation::Name, "") => drop(renames.remove(&self.names[0])),
                    (Annotation::Name, text) => drop(renames.insert(self.names[0].clone(), text.into())),
                }
                ui.close();
            }
            cancel_button(ui);
        });
    }
}

pub fn note_on<'a>(session: &'a Session, tree: &Tree, node: NodeId) -> Option<&'a str> {
    session.state.notes.iter().find(|note| tree.find(&note.node) == Some(node)).map(|note| note.text.as_str())
}

pub fn switch_highlight(session: &mut Session) {
    let Some(path) = session.state.selection.clone() else { return };
    let highlights = &mut session.state.highlights;
    match highlights.iter().position(|known| *known == path) {
        Some(position) => drop(highlights.remove(position)),
        None => highlights.push(path),
    }
}

pub fn remove_all(session: &mut Session) {
    let state = &mut session.state;
    (state.notes, state.highlights, state.data.renames) = Default::default();
}

pub fn menu(ui: &mut Ui, session: &mut Session) {
    use Command::{Annotate, Highlight, RemoveAnnotations};
    ui.menu_button("Annotate", |ui| {
        for command in [Annotate(Annotation::Note), Highlight, Annotate(Annotation::Name), RemoveAnnotations] {
            command.menu_item(ui, session);
        }
    });
}
