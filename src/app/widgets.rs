//! Small controls that several panels use.

use eframe::egui::PopupCloseBehavior;
use eframe::egui::containers::menu::{MenuButton, MenuConfig};
use eframe::egui::style::StyleModifier;
use eframe::egui::{
    Align, Align2, Button, Color32, FontId, Frame, Key, Label, Layout, Rect, Response, RichText, Ui, pos2, vec2,
};
use egui_material_icons::MaterialIcon;
use egui_material_icons::icons::ICON_TUNE;

use super::style::{self, BODY, SMALL};
use crate::text::printable;
use crate::views::{cut_in_middle, cut_to_fit, text_width};

/// `name` is what a screen reader says.
pub fn icon_button(ui: &mut Ui, icon: MaterialIcon, name: &str) -> Response {
    ui.scope(|ui| {
        ui.spacing_mut().button_padding = vec2(3.0, 1.0);
        ui.add(Button::new(icon.rich_text().size(15.0)).frame_when_inactive(false)).accessible_name(name)
    })
    .inner
}

/// A row of buttons of which one is chosen. Gives the one that was clicked.
pub fn segmented<T: Copy + PartialEq>(
    ui: &mut Ui,
    choices: &[T],
    chosen: T,
    label: fn(T) -> &'static str,
) -> Option<T> {
    let mut choices = choices.to_vec();
    if ui.layout().prefer_right_to_left() {
        choices.reverse();
    }
    let padding = 2.0 * ui.spacing().button_padding.x + 1.0;
    let width = choices.iter().map(|&choice| text_width(label(choice), BODY) + padding).sum();
    let layout = if ui.layout().prefer_right_to_left() { Layout::right_to_left } else { Layout::left_to_right };
    let buttons = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.x = 0.0;
        let clicked = |&choice: &T| ui.add(Button::selectable(choice == chosen, label(choice))).clicked();
        choices.into_iter().filter(clicked).collect::<Vec<T>>().pop()
    };
    // With its width known, a row that wraps takes it to the next line whole.
    let frame = Frame::new().fill(style::theme(ui).control).corner_radius(4);
    let size = vec2(width, ui.spacing().interact_size.y);
    ui.allocate_ui_with_layout(size, layout(Align::Center), |ui| frame.show(ui, buttons).inner).inner
}

/// A menu that stays open while its settings are changed.
pub fn settings_menu(ui: &mut Ui, title: &str, name: &str, contents: impl FnOnce(&mut Ui)) {
    let config =
        MenuConfig::new().close_behavior(PopupCloseBehavior::CloseOnClickOutside).style(StyleModifier::default());
    let button = Button::new(title).right_text(ICON_TUNE.rich_text());
    MenuButton::from_button(button).config(config).ui(ui, contents).0.accessible_name(name);
}

/// Whether Enter was pressed in this field.
pub fn was_entered(field: &Response) -> bool {
    field.lost_focus() && field.ctx.input(|input| input.key_pressed(Key::Enter))
}

pub fn section(ui: &mut Ui, title: &str) {
    ui.label(RichText::new(title.to_uppercase()).font(style::bold(10.0)).extra_letter_spacing(0.6).weak());
}

/// A name on the left and its value on the right. Whichever is too long is cut, and whole in a tooltip.
pub fn property(ui: &mut Ui, name: &str, value: &str) {
    ui.allocate_ui_with_layout(vec2(ui.available_width(), 15.0), Layout::left_to_right(Align::Center), |ui| {
        ui.scope(|ui| {
            ui.set_max_width(ui.available_width() * 0.55);
            ui.add(Label::new(RichText::new(printable(name)).weak()).truncate());
        });
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| ui.add(Label::new(printable(value)).truncate()));
    });
}

/// Paints one line of text into `cell`, cut to fit. Far cheaper than a widget.
pub fn paint_cell(ui: &Ui, cell: Rect, align: Align, text: &str, size: f32, colour: Color32) {
    let Some(text) = cut_to_fit(&printable(text), size, cell.width()) else { return };
    let anchor = pos2(if align == Align::Max { cell.right() } else { cell.left() }, cell.center().y);
    ui.painter().text(anchor, Align2([align, Align::Center]), text, FontId::proportional(size), colour);
}

/// As [`paint_cell`], but keeps the end: names often differ only there.
pub fn paint_name(ui: &Ui, cell: Rect, name: &str, size: f32, colour: Color32) {
    let name = cut_in_middle(&printable(name), size, cell.width()).unwrap_or_default();
    ui.painter().text(cell.left_center(), Align2::LEFT_CENTER, name, FontId::proportional(size), colour);
}

pub fn remark(ui: &mut Ui, text: &str, colour: Color32) {
    ui.add(Label::new(RichText::new(printable(text)).size(SMALL).color(colour)).wrap());
}
