//! What changed between the two sides, in sentences that lead into the views.

use eframe::egui::text::LayoutJob;
use eframe::egui::{Button, FontId, Frame, Label, RichText, ScrollArea, TextFormat, Ui};

use super::canvas::{answer_node, node_menu};
use super::{Drawn, Pane, TOP_DOWN, walk_tree};
use crate::app::commands::{Arrow, Command};
use crate::app::lookup::{Lookup, or_explain};
use crate::app::session::{Session, Shown};
use crate::app::style::{self, BODY};
use crate::app::widgets::{property, remark, section};
use crate::query::compare::Finding;
use crate::text::{NOT_MEASURED, printable};
use crate::views::{Stage, Target, mix};

struct Story {
    summary: Vec<String>,
    findings: Vec<Finding>,
    metadata: Vec<(String, [String; 2])>,
}

#[derive(Default)]
pub struct ChangesPane {
    story: Lookup<(), Option<Story>>,
}

fn show_finding(ui: &mut Ui, session: &mut Session, stage: &Stage<'_>, &Finding { node, ref words, change }: &Finding) {
    let (theme, mut text) = (stage.theme, LayoutJob::default());
    let (arrow, colour) = match change {
        0.0 => ("→", theme.weak_text),
        _ => (if change > 0.0 { "↑" } else { "↓" }, mix(theme.change(0.9 * change.signum()), theme.text, 0.1)),
    };
    let name = stage.labels.fit(node, BODY, 340.0).unwrap_or_default().0;
    text.append(&format!("{arrow} {name}"), 0.0, TextFormat::simple(style::bold(BODY), colour));
    text.append(&format!(" {}", printable(words)), 0.0, TextFormat::simple(FontId::proportional(BODY), theme.text));
    let button =
        Button::selectable(session.selection() == Some(node), text).wrap().min_size([ui.available_width(), 0.0].into());
    let response = ui.add(button);
    if response.hovered() {
        session.point_at(Target::Node(node));
    }
    answer_node(&response, node, session);
    node_menu(&response, session);
}

impl Pane for ChangesPane {
    fn show(&mut self, ui: &mut Ui, session: &mut Session, shown: &Shown) -> Option<Drawn> {
        if shown.picture.change.is_none() {
            ui.vertical_centered(|ui| {
                ui.add_space(ui.available_height() * 0.4);
                let start =
                    if session.runs().len() > 1 { "Mark runs as A and B in the list" } else { "Add a second run" };
                ui.weak(format!("{start}, or choose some ranks."));
                Command::Compare.attach(ui.button("Compare"), session);
            });
            return None;
        }
        let story = self.story.get(ui, session, shown, (), |(), picture, _| {
            let story = |change: &crate::query::compare::Change| Story {
                summary: change.summary(),
                findings: change.findings(),
                metadata: change.metadata(),
            };
            Ok(picture.change.as_deref().map(story))
        });
        let (story, stage) = (or_explain(ui, story)?.as_ref()?, session.stage(shown, ui));
        let contents = |ui: &mut Ui| {
            ui.add(Label::new(RichText::new(printable(&story.summary[0])).font(style::bold(13.5))).wrap());
            story.summary[1..]
                .iter()
                .for_each(|line| drop(ui.add(Label::new(RichText::new(printable(line)).weak()).wrap())));
            ui.add_space(6.0);
            story.findings.iter().for_each(|finding| show_finding(ui, session, &stage, finding));
            if story.findings.is_empty() {
                remark(ui, "No call path stands out.", stage.theme.weak_text);
            }
            if !story.metadata.is_empty() {
                ui.add_space(8.0);
                section(ui, "The runs differ in");
            }
            for (name, values) in &story.metadata {
                let [before, after] =
                    values.each_ref().map(|value| if value.is_empty() { NOT_MEASURED } else { value });
                property(ui, name, &format!("{before} → {after}"));
            }
        };
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| Frame::new().inner_margin(10).show(ui, contents));
        None
    }

    fn walk(&mut self, arrow: Arrow, session: &mut Session) {
        walk_tree(arrow, TOP_DOWN, session);
    }
}
