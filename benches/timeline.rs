//! Times the window's frames while zooming the timeline from the whole trace down to single calls, and panning there.
//!
//!     cargo bench --bench timeline -- TRACE
//!
//! A frame is everything that the CPU does up to and including tessellation, for the whole window of 1920 by 1080
//! points: the timeline, the indices, two views, the table and the inspector. No GPU is needed.

mod window;

use std::process::ExitCode;
use std::time::Instant;

use callscape::app::PaneKind;
use eframe::egui::{Event, Key, Modifiers, MouseWheelSource, MouseWheelUnit, Pos2, TouchPhase, vec2};
use window::Window;

/// Each is twice as close as the last.
const LEVELS: i32 = 20;

impl Window {
    /// Pans at each level, and reports all of them and then the slowest.
    fn sweep(&mut self, title: &str, pointer: Pos2) {
        let mut levels = Vec::new();
        for level in 0..LEVELS {
            self.times.clear();
            for step in 0..100 {
                let (unit, delta) = (MouseWheelUnit::Point, vec2(if step < 50 { 9.0 } else { -9.0 }, 0.0));
                let (phase, source) = (TouchPhase::Move, MouseWheelSource::Trackpad);
                let pan = Event::MouseWheel { unit, delta, phase, source, modifiers: Modifiers::NONE };
                self.frame(vec![Event::PointerMoved(pointer), pan]);
            }
            let shapes = self.app.scene(PaneKind::Timeline).map_or(0, |scene| scene.marks.len() + scene.strokes.len());
            self.frame(vec![Event::PointerMoved(pointer), Event::Zoom(2.0)]);
            self.times.sort();
            levels.push((self.times.clone(), level, shapes));
        }
        self.frame(vec![Event::PointerMoved(pointer), Event::Zoom(0.5f32.powi(LEVELS + 1))]);
        self.times = levels.iter().flat_map(|(times, ..)| times.clone()).collect();
        self.report(title);
        let (times, level, shapes) =
            levels.into_iter().max_by_key(|(times, ..)| times[times.len() / 2]).unwrap_or_default();
        self.times = times;
        self.report(&format!("  at the slowest zoom, {} times with {shapes} shapes", 1 << level));
    }
}

fn main() -> ExitCode {
    let (paths, start) =
        (std::env::args().skip(1).filter(|it| it != "--bench").map(Into::into).collect(), Instant::now());
    let mut window = Window::open(paths);
    window.wait_for_workers();
    let Some(scene) = window.app.scene(PaneKind::Timeline) else {
        eprintln!("usage: cargo bench --bench timeline -- TRACE");
        return ExitCode::FAILURE;
    };
    println!("from opening to the first timeline: {:.2} s", start.elapsed().as_secs_f64());
    let pointer = scene.marks[scene.marks.len() / 2].outline.middle();
    window.sweep("all calls", pointer);

    let start = Instant::now();
    window.press(Key::H);
    window.wait_for_workers();
    println!("lighting up a selection: {:.2} s", start.elapsed().as_secs_f64());
    window.sweep("with a selection", pointer);
    ExitCode::SUCCESS
}
