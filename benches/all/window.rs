//! The window without a screen, timing each frame.

use std::path::Path;
use std::time::{Duration, Instant};

use callscape::app::{App, Start};
use eframe::egui::{Context, Event, Key, Modifiers, Pos2, RawInput, Rect, vec2};

use crate::Result;
use crate::table::{duration, row, within};

/// Of the times of some frames, in seconds. `tail` is the 99th percentile.
pub struct Frames {
    pub median: f64,
    pub tail: f64,
    pub worst: f64,
}

impl Frames {
    pub const TITLES: [&str; 5] = ["Frames", "Median", "99th percentile", "Worst", "Target"];

    pub fn print(&self, title: &str, milliseconds: Option<u32>) {
        let verdict = milliseconds.map(|limit| within(self.tail, limit)).unwrap_or_default();
        row(title, &[duration(self.median), duration(self.tail), duration(self.worst), verdict]);
    }
}

pub struct Window {
    context: Context,
    pub app: App,
    frames: u32,
    pub times: Vec<Duration>,
}

impl Window {
    /// Returns when all is computed.
    pub fn open(path: &Path) -> Result<Self> {
        let context = Context::default();
        let app = App::new(&context, Start::of_paths(vec![path.into()]));
        let mut window = Self { context, app, frames: 0, times: Vec::new() };
        window.wait_for_workers();
        window.app.session().picture().ok_or_else(|| format!("the window cannot open {}", path.display()))?;
        window.times.clear();
        Ok(window)
    }

    pub fn frame(&mut self, events: Vec<Event>) {
        self.frames += 1;
        let screen_rect = Some(Rect::from_min_size(Pos2::ZERO, vec2(1920.0, 1080.0)));
        let input = RawInput { events, screen_rect, time: Some(f64::from(self.frames) / 60.0), ..RawInput::default() };
        let start = Instant::now();
        let mut output = self.context.run_ui(input, |ui| self.app.show(ui));
        std::hint::black_box(self.context.tessellate(std::mem::take(&mut output.shapes), output.pixels_per_point));
        self.times.push(start.elapsed());
        output.textures_delta.clear();
    }

    pub fn press(&mut self, key: Key) {
        self.frame(vec![Event::Key {
            key,
            physical_key: None,
            pressed: true,
            repeat: false,
            modifiers: Modifiers::NONE,
        }]);
    }

    pub fn wait(&mut self, frames: usize) {
        (0..frames).for_each(|_| self.frame(Vec::new()));
    }

    pub fn wait_for_workers(&mut self) {
        self.wait(1);
        while self.app.is_busy() {
            std::thread::sleep(Duration::from_millis(8));
            self.wait(1);
        }
    }

    /// Those since the last call.
    pub fn frames(&mut self) -> Frames {
        let mut times = std::mem::take(&mut self.times);
        times.sort();
        let at = |share: f64| times[((times.len() - 1) as f64 * share) as usize].as_secs_f64();
        Frames { median: at(0.5), tail: at(0.99), worst: at(1.0) }
    }
}
