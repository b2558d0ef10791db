//! The window's frames while zooming the timeline from the whole trace down to single calls, and panning there.

use std::path::Path;

use callscape::app::PaneKind;
use eframe::egui::{Event, Key, Modifiers, MouseWheelSource, MouseWheelUnit, Pos2, TouchPhase, vec2};

use crate::Result;
use crate::window::Window;

/// Each is twice as close as the last.
const LEVELS: i32 = 20;

impl Window {
    /// Pans at each level, and reports the slowest.
    fn sweep(&mut self, title: &str, pointer: Pos2) {
        let mut levels = Vec::new();
        for _ in 0..LEVELS {
            self.times.clear();
            for step in 0..100 {
                let (unit, delta) = (MouseWheelUnit::Point, vec2(if step < 50 { 9.0 } else { -9.0 }, 0.0));
                let (phase, source) = (TouchPhase::Move, MouseWheelSource::Trackpad);
                let pan = Event::MouseWheel { unit, delta, phase, source, modifiers: Modifiers::NONE };
                self.frame(vec![Event::PointerMoved(pointer), pan]);
            }
            self.frame(vec![Event::PointerMoved(pointer), Event::Zoom(2.0)]);
            levels.push(self.frames());
        }
        self.frame(vec![Event::PointerMoved(pointer), Event::Zoom(0.5f32.powi(LEVELS + 1))]);
        levels.iter().max_by(|a, b| a.median.total_cmp(&b.median)).expect("there are levels").print(title, Some(4));
    }
}

pub fn measure(trace: &Path) -> Result {
    let mut window = Window::open(trace)?;
    window.wait_for_workers();
    let scene = window.app.scene(PaneKind::Timeline).ok_or("the timeline did not open")?;
    let pointer = scene.marks[scene.marks.len() / 2].outline.middle();
    window.sweep("Panning 18 million events, at the slowest of 20 zooms", pointer);
    window.press(Key::H);
    window.wait_for_workers();
    window.sweep("The same, with a selection lit up", pointer);
    Ok(())
}
