//! Working by keyboard: where the focus is, and keys that come before their field is there.

use eframe::egui::{Context, Event, Key, Stroke, StrokeKind, Ui, WidgetRect};

use super::commands::Command;
use super::style;

/// A field has the focus within so many frames of its command.
const PATIENCE: u8 = 6;

#[derive(Default)]
pub struct Keyboard {
    /// Whether a control had the keyboard at the end of the last frame.
    had_focus: bool,
    early: Vec<Event>,
    frames_to_wait: u8,
}

impl Keyboard {
    /// The commands whose keys were pressed. What is typed ahead of a field, or after its Enter, waits its turn.
    pub fn commands(&mut self, context: &Context, has_sheet: bool) -> Vec<Command> {
        let is_typing = context.text_edit_focused();
        // In the first frame, the field with the focus is still the one that gave the command.
        if self.frames_to_wait > 0 && !(is_typing && self.had_focus && self.frames_to_wait < PATIENCE) {
            self.hold_from(0, context);
            self.frames_to_wait -= 1;
            self.early.retain(|_| self.frames_to_wait > 0);
            return Vec::new();
        }
        self.frames_to_wait = 0;
        let enter = context.input_mut(|input| {
            input.events.splice(..0, self.early.drain(..));
            input.events.iter().position(|event| matches!(event, Event::Key { key: Key::Enter, pressed: true, .. }))
        });
        enter.filter(|_| is_typing).into_iter().for_each(|enter| self.hold_from(enter + 1, context));
        if has_sheet { Vec::new() } else { Command::typed(context, self.had_focus, &mut self.early) }
    }

    pub fn expect_field(&mut self) {
        self.frames_to_wait = PATIENCE;
    }

    fn hold_from(&mut self, first: usize, context: &Context) {
        let is_typed = |event: &mut Event| matches!(event, Event::Text(_) | Event::Key { .. });
        context.input_mut(|input| self.early.extend(input.events.extract_if(first.., is_typed)));
        context.request_repaint();
    }

    /// Draws a ring round the control that has the focus.
    pub fn finish_frame(&mut self, ui: &Ui) {
        let control = focused(ui);
        self.had_focus = control.is_some();
        if let Some(control) = control.filter(|control| control.interact_rect.is_positive()) {
            let ring = Stroke::new(1.5, style::theme(ui).accent);
            ui.ctx().layer_painter(control.layer_id).rect_stroke(control.interact_rect, 4.0, ring, StrokeKind::Middle);
        }
    }
}

/// The field of a sheet that has closed keeps the focus for one more frame, and does not count.
fn focused(ui: &Ui) -> Option<WidgetRect> {
    let id = ui.memory(|memory| memory.focused())?;
    ui.ctx().viewport(|viewport| viewport.this_pass.widgets.get(id).copied())
}

/// For the end of a scrolled list: brings the focus into view when a key has moved it there.
pub fn follow_focus(ui: &Ui) {
    let has_key = ui.input(|input| input.events.iter().any(|event| matches!(event, Event::Key { .. })));
    let is_here =
        |control: &WidgetRect| control.layer_id == ui.layer_id() && ui.min_rect().contains(control.rect.center());
    if let Some(control) = focused(ui).filter(|control| has_key && is_here(control)) {
        ui.scroll_to_rect(control.rect, None);
    }
}
