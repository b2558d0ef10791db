//! The dockable tiles that hold the views.

use eframe::egui::{self, Color32, Stroke, Ui, Visuals, WidgetText};
use egui_tiles::{
    Behavior, Linear, LinearDir, SimplificationOptions, TabState, Tabs, Tile, TileId, Tiles, Tree, UiResponse,
};

use super::commands::{Arrow, Command};
use super::layout::{Layout, Preset};
use super::panes::{Drawn, Pane, PaneKind};
use super::session::{Session, Shown};
use super::style;
use crate::views::{Scene, Theme};

struct Slot {
    pane: Box<dyn Pane>,
    pair: super::panes::PairPane,
    drawn: Option<Drawn>,
}

pub struct Workspace {
    tree: Tree<PaneKind>,
    /// One for each kind. A view keeps its camera while it is hidden.
    slots: [Slot; PaneKind::ALL.len()],
    /// The view that the arrow keys walk in.
    focused: PaneKind,
    was_comparing: bool,
    had_trace: Option<bool>,
}

impl Default for Workspace {
    fn default() -> Self {
        let slots = PaneKind::ALL.map(|kind| Slot { pane: kind.create(), pair: Default::default(), drawn: None });
        Self { tree: layout(Preset::Two), slots, focused: PaneKind::Icicle, was_comparing: false, had_trace: None }
    }
}

fn layout(preset: Preset) -> Tree<PaneKind> {
    Layout::preset(preset).tree().expect("a preset has views")
}

impl Workspace {
    pub fn focused(&self) -> PaneKind {
        self.focused
    }

    pub fn arrange(&mut self, preset: Preset) {
        self.tree = layout(preset);
        self.suit(self.had_trace == Some(true));
        self.reveal(self.focused);
    }

    pub fn layout(&self) -> Option<serde_json::Value> {
        serde_json::to_value(Layout::of(&self.tree.tiles, self.tree.root?)?).ok()
    }

    /// A layout that cannot be read leaves the tiles as they are.
    pub fn restore(&mut self, saved: &serde_json::Value) {
        if let Some(tree) = serde_json::from_value::<Layout>(saved.clone()).ok().and_then(|layout| layout.tree()) {
            self.tree = tree;
        }
    }

    /// A trace brings its views with it, and they go when only profiles are open.
    fn suit(&mut self, has_trace: bool) {
        let layout = self.tree.root.and_then(|root| Layout::of(&self.tree.tiles, root));
        let has_timeline = self.tree.tiles.find_pane(&PaneKind::Timeline).is_some();
        match layout.filter(|_| has_trace != has_timeline) {
            Some(own) if has_trace => self.tree = own.with_trace_views().tree().unwrap_or_else(|| self.tree.clone()),
            Some(own) => self.tree = own.without_trace_views().tree().unwrap_or_else(|| self::layout(Preset::Two)),
            None => {}
        }
    }

    /// Its cells, with tabs between them.
    pub fn selected_row(&self, session: &Session) -> Option<String> {
        let cells = |kind: PaneKind| self.slots[kind as usize].pane.selected_cells(session);
        Some(cells(self.focused).or_else(|| cells(PaneKind::Table))?.join("\t"))
    }

    pub fn reveal(&mut self, kind: PaneKind) {
        self.bring_out(kind);
        self.focused = kind;
    }

    /// Brings a view to the front, and puts it back first if it was closed.
    fn bring_out(&mut self, kind: PaneKind) {
        if self.tree.tiles.find_pane(&kind).is_none() {
            let pane = self.tree.tiles.insert_pane(kind);
            let (direction, share) =
                if kind == PaneKind::Table { (LinearDir::Vertical, 0.7) } else { (LinearDir::Horizontal, 0.6) };
            let beside = |root| self.tree.tiles.insert_container(Linear::new_binary(direction, [root, pane], share));
            self.tree.root = Some(self.tree.root.map_or(pane, beside));
        }
        self.tree.make_active(|_, tile| *tile == Tile::Pane(kind));
    }

    pub fn walk(&mut self, arrow: Arrow, session: &mut Session) {
        self.slots[self.focused as usize].pane.walk(arrow, session);
    }

    pub fn scene(&self, kind: PaneKind) -> Option<Scene> {
        let (drawn, origin) = self.slots[kind as usize].drawn.clone()?;
        let mut scene = Scene::new(drawn.size);
        scene.append(drawn, origin);
        Some(scene)
    }

    pub fn show(&mut self, ui: &mut Ui, session: &mut Session, shown: &Shown) {
        self.slots.iter_mut().for_each(|slot| slot.drawn = None);
        let has_trace = shown.picture.loaded.iter().any(|run| run.has_trace());
        if self.had_trace.replace(has_trace) != Some(has_trace) {
            self.suit(has_trace);
        }
        if let Some(reason) = shown.picture.emptiness() {
            return explain_emptiness(ui, session, &reason);
        }
        if std::mem::replace(&mut self.was_comparing, shown.picture.change.is_some()) != self.was_comparing
            && self.was_comparing
        {
            self.bring_out(PaneKind::Changes);
        }
        let can_close = self.tree.tiles.tiles().filter(|tile| tile.is_pane()).count() > 1;
        let (slots, focused) = (&mut self.slots, &mut self.focused);
        self.tree.ui(&mut Host { slots, focused, session, shown, theme: style::theme(ui), can_close }, ui);
    }
}

fn explain_emptiness(ui: &mut Ui, session: &mut Session, reason: &str) {
    let data = &session.state.data;
    let ways_back = [
        (Command::RemoveLastFilter, !data.transforms.is_empty()),
        (Command::RemoveFilters, data.transforms.len() > 1),
        (Command::AllRanks, data.ranks.is_some()),
        (Command::WholeRun, data.window.is_some()),
    ];
    ui.vertical_centered(|ui| {
        ui.add_space(ui.available_height() * 0.4);
        ui.label(format!("Nothing to draw: {reason}."));
        ui.add_space(6.0);
        for (command, _) in ways_back.iter().filter(|(_, applies)| *applies) {
            command.attach(ui.button(command.label()), session);
        }
        if ways_back.iter().all(|(_, applies)| !applies) {
            ui.weak("Choose another metric or run.");
        }
    });
}

struct Host<'a> {
    slots: &'a mut [Slot],
    focused: &'a mut PaneKind,
    session: &'a mut Session,
    shown: &'a Shown,
    theme: &'static Theme,
    can_close: bool,
}

impl Behavior<PaneKind> for Host<'_> {
    fn pane_ui(&mut self, ui: &mut Ui, _: TileId, kind: &mut PaneKind) -> UiResponse {
        if ui.input(|input| input.pointer.any_pressed()) && ui.rect_contains_pointer(ui.max_rect()) {
            *self.focused = *kind;
        }
        ui.shrink_clip_rect(ui.max_rect());
        let slot = &mut self.slots[*kind as usize];
        let paired = kind.view().filter(|_| *kind != PaneKind::Timeline);
        let pair = paired.and_then(|view| slot.pair.show(ui, view, self.session, self.shown));
        slot.drawn = pair.or_else(|| slot.pane.show(ui, self.session, self.shown));
        UiResponse::None
    }

    fn top_bar_right_ui(&mut self, tiles: &Tiles<PaneKind>, ui: &mut Ui, _: TileId, tabs: &Tabs, _: &mut f32) {
        if let Some(&kind) = tabs.active.and_then(|active| tiles.get_pane(&active)) {
            (ui.spacing_mut().interact_size.y, ui.spacing_mut().button_padding.y) = (19.0, 1.0);
            ui.add_space(5.0);
            ui.push_id(kind.title(), |ui| self.slots[kind as usize].pane.controls(ui, self.session, self.shown));
        }
    }

    fn on_tab_button(&mut self, tiles: &mut Tiles<PaneKind>, id: TileId, response: egui::Response) -> egui::Response {
        if let Some(&kind) = tiles.get_pane(&id).filter(|_| response.clicked()) {
            *self.focused = kind;
        }
        response
    }

    fn tab_title_for_pane(&mut self, kind: &PaneKind) -> WidgetText {
        kind.title().into()
    }

    fn is_tab_closable(&self, tiles: &Tiles<PaneKind>, id: TileId) -> bool {
        let is_in_front = |parent| matches!(tiles.get_container(parent), Some(egui_tiles::Container::Tabs(tabs)) if tabs.is_active(id));
        self.can_close && tiles.get_pane(&id).is_some() && tiles.parent_of(id).is_some_and(is_in_front)
    }

    fn simplification_options(&self) -> SimplificationOptions {
        SimplificationOptions { all_panes_must_have_tabs: true, ..SimplificationOptions::default() }
    }

    fn tab_bar_height(&self, _: &egui::Style) -> f32 {
        27.0
    }

    fn close_button_outer_size(&self) -> f32 {
        10.0
    }

    fn tab_bar_color(&self, _: &Visuals) -> Color32 {
        self.theme.panel
    }

    fn tab_bg_color(&self, _: &Visuals, _: &Tiles<PaneKind>, _: TileId, state: &TabState) -> Color32 {
        if state.active { self.theme.canvas } else { Color32::TRANSPARENT }
    }

    fn tab_outline_stroke(&self, _: &Visuals, _: &Tiles<PaneKind>, _: TileId, state: &TabState) -> Stroke {
        if state.active { Stroke::new(1.0, self.theme.border) } else { Stroke::NONE }
    }

    fn tab_text_color(&self, _: &Visuals, _: &Tiles<PaneKind>, _: TileId, state: &TabState) -> Color32 {
        if state.active { self.theme.text } else { self.theme.weak_text }
    }

    fn resize_stroke(&self, _: &egui::Style, state: egui_tiles::ResizeState) -> Stroke {
        Stroke::new(1.0, if state == egui_tiles::ResizeState::Idle { self.theme.border } else { self.theme.accent })
    }
}
