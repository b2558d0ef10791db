//! Dresses egui in the themes of the views.

use eframe::egui::{
    self, Color32, Context, CornerRadius, FontData, FontDefinitions, FontFamily, FontId, Shadow, Stroke, Style,
    TextStyle, Ui, vec2,
};

use crate::views::{INTER, INTER_BOLD, Theme, mix};

pub const BODY: f32 = 12.5;
pub const SMALL: f32 = 11.0;

pub fn theme(ui: &Ui) -> &'static Theme {
    if ui.visuals().dark_mode { &Theme::DARK } else { &Theme::LIGHT }
}

pub fn bold(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name("bold".into()))
}

pub fn switch_theme(context: &Context) {
    context.set_theme(if context.theme() == egui::Theme::Dark { egui::Theme::Light } else { egui::Theme::Dark });
}

pub fn install(context: &Context, is_dark: Option<bool>) {
    let mut fonts = FontDefinitions::default();
    let fallbacks = fonts.families[&FontFamily::Proportional].clone();
    for (name, data, family) in
        [("Inter", INTER, FontFamily::Proportional), ("Inter bold", INTER_BOLD, bold(BODY).family)]
    {
        fonts.font_data.insert(name.into(), FontData::from_static(data).into());
        fonts.families.insert(family, [vec![name.into()], fallbacks.clone()].concat());
    }
    context.set_fonts(fonts);
    egui_material_icons::initialize(context);
    context.style_mut_of(egui::Theme::Dark, |style| dress(style, &Theme::DARK));
    context.style_mut_of(egui::Theme::Light, |style| dress(style, &Theme::LIGHT));
    if let Some(is_dark) = is_dark {
        context.set_theme(if is_dark { egui::Theme::Dark } else { egui::Theme::Light });
    }
}

fn dress(style: &mut Style, theme: &Theme) {
    let sizes =
        [(TextStyle::Body, BODY), (TextStyle::Button, BODY), (TextStyle::Small, SMALL), (TextStyle::Heading, 16.0)];
    style.text_styles.extend(sizes.map(|(role, size)| (role, FontId::proportional(size))));
    style.interaction.selectable_labels = false;
    style.interaction.tooltip_delay = 0.35;
    (style.spacing.item_spacing, style.spacing.button_padding) = (vec2(6.0, 4.0), vec2(7.0, 3.0));
    (style.spacing.interact_size.y, style.spacing.tooltip_width) = (22.0, 520.0);
    style.spacing.icon_width = 11.0;

    let visuals = &mut style.visuals;
    (visuals.panel_fill, visuals.window_fill, visuals.extreme_bg_color) = (theme.panel, theme.panel, theme.canvas);
    (visuals.weak_text_color, visuals.hyperlink_color) = (Some(theme.weak_text), theme.accent);
    (visuals.warn_fg_color, visuals.error_fg_color) = (theme.warning, theme.error);
    // A blinking one would keep an idle window drawing.
    visuals.text_cursor.blink = false;
    visuals.window_stroke = Stroke::new(1.0, theme.border);
    visuals.popup_shadow = Shadow { offset: [0, 3], blur: 12, spread: 0, color: Color32::from_black_alpha(48) };
    visuals.selection.bg_fill = mix(theme.panel, theme.accent, if theme.is_dark { 0.32 } else { 0.2 });
    visuals.selection.stroke = Stroke::new(1.0, mix(theme.accent, theme.text, 0.55));
    let widgets = &mut visuals.widgets;
    let states = [
        &mut widgets.noninteractive,
        &mut widgets.inactive,
        &mut widgets.hovered,
        &mut widgets.active,
        &mut widgets.open,
    ];
    for (state, emphasis) in states.into_iter().zip([0.0, 0.0, 0.08, 0.14, 0.08]) {
        let fill = mix(theme.control, theme.text, emphasis);
        (state.bg_fill, state.weak_bg_fill, state.bg_stroke, state.expansion) = (fill, fill, Stroke::NONE, 0.0);
        (state.fg_stroke, state.corner_radius) = (Stroke::new(1.0, theme.text), CornerRadius::same(4));
    }
    widgets.noninteractive.bg_stroke = Stroke::new(1.0, theme.border);
}
