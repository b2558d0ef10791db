//! A series of many small runs in the window: 10 sizes, 2 problems and repeats, with 221 call paths each.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;

use eframe::egui::{Event, Key, Modifiers};

use crate::Result;
use crate::table::{head, time_row};
use crate::window::Window;
use crate::workshop::Workshop;

pub fn made(workshop: &Workshop, runs: usize) -> Result<PathBuf> {
    workshop.made(&format!("runs{runs}"), |folder| generate(folder, runs))
}

fn generate(folder: &Path, runs: usize) -> Result {
    std::fs::create_dir_all(folder)?;
    for run in 0..runs {
        let (p, s, repeat) = (2usize << (run % 10), 30 + 10 * (run / 10 % 2), run / 20);
        let mut stacks = String::new();
        for path in 0..200 {
            let noise = 1.0 + ((run * 7919 + path * 104_729) % 1009) as f64 / 1009.0 * 0.04;
            let cost = (s * (10 + path)) as f64 + 20.0 * (p as f64).powf((path % 4) as f64 / 3.0);
            writeln!(stacks, "main;phase{};kernel{path} {:.0}", path / 10, cost * noise)?;
        }
        std::fs::write(folder.join(format!("app.p{p}.s{s}.r{repeat}.folded")), stacks)?;
    }
    Ok(())
}

fn timed<T>(title: &str, repeats: u32, work: impl FnOnce() -> T) -> T {
    let (start, result) = (Instant::now(), work());
    time_row(title, start.elapsed().as_secs_f64() / f64::from(repeats), None);
    result
}

/// Through the palette.
fn command(window: &mut Window, words: &str) {
    let modifiers = Modifiers::COMMAND;
    window.frame(vec![Event::Key { key: Key::K, physical_key: None, pressed: true, repeat: false, modifiers }]);
    window.wait(3);
    window.frame(vec![Event::Text(words.into())]);
    window.press(Key::Enter);
    window.wait(2);
    window.wait_for_workers();
}

pub fn run(workshop: &Workshop) -> Result {
    let folder = made(workshop, 1000)?;
    head(&["In the window", "Time", "Target"]);
    let mut window = timed("Opening, until all is computed", 1, || Window::open(&folder))?;
    for words in ["Table of runs", "Colour by scaling loss", "Scaling along a series"] {
        timed(words, 1, || command(&mut window, words));
    }
    window.app.scene(callscape::app::PaneKind::Scaling).ok_or("the Scaling view did not open")?;
    window.times.clear();
    timed("A new selection, until its chart is drawn", 20, || {
        for key in [Key::ArrowDown; 3].into_iter().chain([Key::ArrowRight; 9]).chain([Key::ArrowLeft; 8]) {
            window.press(key);
            window.wait_for_workers();
        }
    });
    time_row("A frame meanwhile, 99th percentile", window.frames().tail, Some(8));
    Ok(())
}
