//! What the drawn views have in common: pointing, selecting, zooming, and the marks for all three.

use eframe::egui::emath::GuiRounding;
use eframe::egui::{CursorIcon, Pos2, Rect, Response, RichText, Sense, Stroke, Ui, Vec2};

use super::{Drawn, PaneKind};
use crate::app::commands::Command;
use crate::app::session::Session;
use crate::app::{annotating, filters, findings, paint, style};
use crate::model::NodeId;
use crate::text::{clipped, printable};
use crate::views::{Camera, Scene, Stage, Target, highlight};

pub struct Canvas {
    pub rect: Rect,
    pub response: Response,
    /// Then a drag brushes, and a click beside everything goes back to all ranks.
    pub is_of_ranks: bool,
}

/// What the wheel, a pinch or a drag did in this frame.
pub struct Gesture {
    pub pan: Vec2,
    /// Its parts differ for a pinch along one axis.
    pub zoom: Vec2,
    /// Relative to the canvas.
    pub pointer: Pos2,
}

impl Gesture {
    pub fn move_camera(&self, camera: &mut Camera, scales: std::ops::RangeInclusive<f32>) {
        camera.zoom_about(self.pointer, (self.zoom.x * self.zoom.y).sqrt(), scales);
        camera.offset += self.pan;
    }
}

impl Canvas {
    /// `name` is what a screen reader says.
    pub fn new(ui: &Ui, rect: Rect, name: &str) -> Self {
        let rect = rect.round_to_pixels(ui.pixels_per_point());
        let rect = Rect::from_min_size(rect.min, rect.size().max(Vec2::splat(1.0)));
        let response = ui.interact(rect, ui.scope_id().with(name), Sense::CLICK | Sense::DRAG);
        response.widget_info(|| eframe::egui::WidgetInfo::labeled(eframe::egui::Role::Canvas, true, name));
        Self { rect, response, is_of_ranks: false }
    }

    pub fn origin(&self) -> Vec2 {
        self.rect.min.to_vec2()
    }

    pub fn gesture(&self, ui: &Ui) -> Option<Gesture> {
        let pointer = self.response.hover_pos().or(self.response.interact_pointer_pos())? - self.origin();
        let (scroll, zoom) = ui.input(|input| (input.smooth_scroll_delta(), input.zoom_delta_2d()));
        let pan = scroll + self.response.drag_delta();
        (pan != Vec2::ZERO || zoom != Vec2::splat(1.0)).then_some(Gesture { pan, zoom, pointer })
    }

    /// What is under the pointer.
    pub fn pointed<'a>(&self, scene: &'a Scene) -> Option<&'a Target> {
        scene.target_at(self.response.hover_pos().or(self.response.interact_pointer_pos())? - self.origin())
    }

    /// Paints the scene, and answers the pointer.
    pub fn show(&self, ui: &Ui, mut scene: Scene, stage: &Stage<'_>, session: &mut Session) -> Drawn {
        highlight::add_paths(&mut scene, stage, &session.state.highlights);
        highlight::add_note_marks(&mut scene, stage, &session.state.notes);
        findings::badges(session).iter().for_each(|overlay| overlay.draw(&mut scene, stage));
        self.answer(ui, self.pointed(&scene).filter(|_| !self.response.dragged()), stage, session);
        paint::scene(&ui.painter_at(self.rect), self.origin(), &scene);
        let (painter, theme, tree) = (ui.painter_at(self.rect.expand(2.0)), stage.theme, stage.picture.tree());
        let mark = |outline, width, colour| {
            paint::outline(&painter, self.origin(), outline, Stroke::new(width + 2.0, theme.canvas));
            paint::outline(&painter, self.origin(), outline, Stroke::new(width, colour));
        };
        if let Some(outline) = session
            .hover()
            .and_then(|target| scene.outline_of(target).or_else(|| scene.outline_for(tree, target.node()?)))
        {
            mark(outline, 1.5, theme.accent);
        }
        // A selection that is too small to see marks its nearest caller, more lightly.
        let outline = |node| {
            scene.outline_for(tree, node).map(|outline| (node, outline)).or_else(|| scene.nearest_drawn(tree, node))
        };
        if let Some((drawn, outline)) = session.selection().and_then(outline) {
            let is_exact = Some(drawn) == session.selection();
            mark(outline, if is_exact { 2.0 } else { 1.0 }, if is_exact { theme.text } else { theme.weak_text });
        }
        (scene, self.origin())
    }

    fn answer(&self, ui: &Ui, target: Option<&Target>, stage: &Stage<'_>, session: &mut Session) {
        let response = &self.response;
        if response.dragged() {
            ui.ctx().set_cursor_icon(if self.is_of_ranks { CursorIcon::Crosshair } else { CursorIcon::Grabbing });
        }
        match target {
            Some(&Target::Node(node)) => answer_node(response, node, session),
            Some(Target::Crowd { parent, places }) if response.double_clicked() => {
                let crowd = &stage.picture.arrangement.all_children()[places.clone()];
                session.zoom_to(if *parent == stage.zoom { crowd[0] } else { *parent });
            }
            Some(Target::Crowd { places, .. }) if response.clicked() => {
                session.select(stage.picture.arrangement.all_children()[places.start]);
            }
            Some(Target::Badge(badge)) if response.clicked() => findings::choose_next_of(session, &badge.numbers),
            Some(Target::Subject(subject)) => match (subject.node, &subject.ranks) {
                (Some(node), _) => answer_node(response, node, session),
                (None, Some(ranks)) if response.clicked() || response.secondary_clicked() => {
                    session.brush(ranks.clone(), ui.input(|input| input.modifiers.any()));
                }
                _ => {}
            },
            None if self.is_of_ranks && response.clicked() => session.choose_ranks(None),
            None if response.double_clicked() => session.zoom_to(NodeId::ROOT),
            None if response.clicked() => session.deselect(),
            _ => {}
        }
        if let Some(target) = target.filter(|_| !response.context_menu_opened()) {
            session.point_at(target.clone());
            response.clone().on_hover_ui_at_pointer(|ui| {
                let (name, numbers) = stage.describe(target);
                ui.set_max_width(ui.spacing().tooltip_width);
                ui.label(RichText::new(printable(&clipped(&name, 400))).font(style::bold(style::BODY)));
                ui.weak(numbers);
                let note = target.node().and_then(|node| annotating::note_on(session, stage.picture.tree(), node));
                note.into_iter().for_each(|note| drop(ui.label(printable(note))));
            });
        }
        node_menu(response, session);
    }
}

/// A click selects, and a double click zooms: in, or out again from the zoom root.
pub fn answer_node(response: &Response, node: NodeId, session: &mut Session) {
    if response.double_clicked() && node == session.zoom() {
        session.zoom_out();
    } else if response.double_clicked() {
        session.zoom_to(node);
    } else if response.clicked() || response.secondary_clicked() {
        session.select(node);
    }
}

pub fn node_menu(response: &Response, session: &mut Session) {
    use Command::{CopyName, CopyPath, CopyRow, HotPath, Show, ZoomIn, ZoomOut, ZoomReset};
    response.context_menu(|ui| {
        ui.add_enabled_ui(session.selection().is_some(), |ui| {
            for command in [ZoomIn, HotPath, Show(PaneKind::Callers), Show(PaneKind::Source), Show(PaneKind::Ranks)] {
                command.menu_item(ui, session);
            }
            ui.menu_button("Copy", |ui| [CopyName, CopyPath, CopyRow].map(|command| command.menu_item(ui, session)));
            annotating::menu(ui, session);
        });
        crate::app::what_if::menu(ui, session);
        ui.separator();
        filters::menu(ui, session);
        ui.separator();
        [ZoomOut, ZoomReset].into_iter().for_each(|command| command.menu_item(ui, session));
    });
}
