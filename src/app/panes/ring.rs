//! The ring chart.

use eframe::egui::{DragValue, Ui, Vec2};

use super::canvas::Canvas;
use super::{Drawn, Pane, TOP_DOWN, walk_tree};
use crate::app::commands::Arrow;
use crate::app::session::{Session, Shown, Staging};
use crate::app::widgets::{segmented, settings_menu};
use crate::query::{Cache, RingLayout, RingSettings};
use crate::views::{Camera, Scene, ring};

pub struct RingPane {
    camera: Camera,
    framings: u64,
    /// As last drawn.
    rings: u32,
    laid_out: Cache<(Staging, Vec2, RingSettings, Camera), Scene>,
}

impl Default for RingPane {
    fn default() -> Self {
        Self { camera: Camera::default(), framings: 0, rings: 0, laid_out: Cache::new(1) }
    }
}

impl Pane for RingPane {
    fn show(&mut self, ui: &mut Ui, session: &mut Session, shown: &Shown) -> Option<Drawn> {
        let (stage, canvas) = (session.stage(shown, ui), Canvas::new(ui, ui.max_rect(), "Ring canvas"));
        if std::mem::replace(&mut self.framings, session.framings()) != self.framings {
            self.camera = Camera::default();
        }
        if let Some(gesture) = canvas.gesture(ui) {
            gesture.move_camera(&mut self.camera, 1.0..=12.0);
        }
        let (size, settings) = (canvas.rect.size(), session.state.ring);
        self.camera.confine(size, size);
        if std::mem::replace(&mut self.rings, ring::ring_count(&stage, size, settings)) != self.rings {
            ui.ctx().request_repaint();
        }
        let key = (session.staging(shown, ui), size, settings, self.camera);
        let scene = self.laid_out.get_or(key, || ring::layout(&stage, size, settings, self.camera));
        Some(canvas.show(ui, Scene::clone(&scene), &stage, session))
    }

    fn controls(&mut self, ui: &mut Ui, session: &mut Session, _: &Shown) {
        let settings = &mut session.state.ring;
        let title = format!("{}, {} deep", settings.layout.label(), self.rings.max(1));
        settings_menu(ui, &title, "Ring settings", |ui| {
            ui.horizontal(|ui| {
                settings.layout =
                    segmented(ui, RingLayout::ALL, settings.layout, RingLayout::label).unwrap_or(settings.layout);
            });
            ui.horizontal(|ui| {
                let mut depth = settings.depth.unwrap_or(self.rings);
                let label = ui.label("Depth limit");
                if ui.add(DragValue::new(&mut depth).range(1..=200).speed(0.1)).labelled_by(label.id).changed() {
                    settings.depth = Some(depth);
                }
                if ui.selectable_label(settings.depth.is_none(), "Fit").clicked() {
                    settings.depth = None;
                }
            });
        });
    }

    fn walk(&mut self, arrow: Arrow, session: &mut Session) {
        walk_tree(arrow, TOP_DOWN, session);
    }
}
