//! Every command, metric and run, found by typing.

use eframe::egui::{Button, Key, Modifiers, TextEdit, Ui};

use super::commands::{Command, TABLE};
use super::session::Session;
use crate::query::metric_menu;
use crate::text::{clipped, printable};

const ROWS: usize = 12;

#[derive(Default)]
pub struct Palette {
    text: String,
    chosen: usize,
}

impl Palette {
    pub fn show(&mut self, ui: &mut Ui, session: &mut Session) {
        ui.set_width(460.0);
        let presses = |key| ui.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key)) as isize;
        let (step, is_entered) = (presses(Key::ArrowDown) - presses(Key::ArrowUp), presses(Key::Enter) > 0);
        let field = TextEdit::singleline(&mut self.text)
            .hint_text("Type a command, a metric or a run")
            .desired_width(f32::INFINITY);
        let response = ui.add(field.margin(7.0)).accessible_name("Command");
        response.request_focus();
        let found = find(&self.text, session);
        let chosen = if response.changed() { 0 } else { self.chosen }.saturating_add_signed(step);
        self.chosen = chosen.min(found.len().saturating_sub(1));

        ui.spacing_mut().item_spacing.y = 2.0;
        // The field stays in place however few are found.
        ui.set_min_height(ROWS as f32 * 26.0);
        for (position, (entry, label)) in
            found.iter().enumerate().skip((self.chosen + 1).saturating_sub(ROWS)).take(ROWS)
        {
            let keys =
                if let Entry::Command(command) = entry { command.shortcut_text(ui.ctx()) } else { String::new() };
            let row = Button::selectable(position == self.chosen, printable(&clipped(label, 64)))
                .shortcut_text(keys)
                .min_size([ui.available_width(), 24.0].into());
            if ui.add(row).clicked() || (is_entered && position == self.chosen) {
                match entry {
                    Entry::Command(command) => session.commands.push(*command),
                    Entry::Metric(name) => session.choose_metric(name.clone()),
                    Entry::Run(name) => session.choose_run(Some(name.clone())),
                }
                ui.close();
            }
        }
        if found.is_empty() {
            ui.weak("No command has these words");
        }
    }
}

enum Entry {
    Command(Command),
    Metric(String),
    Run(String),
}

/// Those with all the words, the ones that start with them first.
fn find(text: &str, session: &Session) -> Vec<(Entry, String)> {
    let text = text.trim().to_lowercase();
    let commands = TABLE.iter().map(|&(command, label, _)| (Entry::Command(command), label.to_owned()));
    let menu = metric_menu(session.chosen_runs());
    let metrics = menu.iter().filter(|entry| entry.has_data).map(|entry| &entry.metric.name);
    let metrics = metrics.map(|name| (Entry::Metric(name.clone()), format!("Metric: {name}")));
    let runs = session.runs().iter().map(|run| &run.about.name).filter(|_| session.runs().len() > 1);
    let runs = runs.map(|name| (Entry::Run(name.clone()), format!("Run: {name}")));
    let has_words = |label: &str| !label.is_empty() && text.split_whitespace().all(|word| label.contains(word));
    let mut found =
        Vec::from_iter(commands.chain(metrics).chain(runs).filter(|(_, label)| has_words(&label.to_lowercase())));
    found.sort_by_key(|(_, label)| !label.to_lowercase().starts_with(&text));
    found
}
