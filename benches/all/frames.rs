//! The window's frames while zooming and while filtering, with four views, the table and the inspector open.

use std::path::Path;

use callscape::app::PaneKind;
use callscape::views::Target;
use eframe::egui::{Event, Key, Modifiers, PointerButton, Pos2, pos2};

use crate::Result;
use crate::commands::job;
use crate::table::{head, row, target};
use crate::window::{Frames, Window};
use crate::workshop::Workshop;

impl Window {
    /// The place of one of the nodes that a view draws, chosen by `turn`.
    fn some_node(&self, kind: PaneKind, turn: usize) -> Pos2 {
        let marks = self.app.scene(kind).map(|scene| scene.marks).unwrap_or_default();
        let nodes: Vec<_> = marks.iter().filter(|mark| matches!(mark.target, Some(Target::Node(_)))).collect();
        nodes.get(turn * 7919 % nodes.len().max(1)).map_or(pos2(600.0, 300.0), |mark| mark.outline.middle())
    }

    /// In and out again by pinch, and then to a node and back by double click.
    fn zoom(&mut self, kind: PaneKind, turn: usize) {
        let pos = self.some_node(kind, turn);
        for factor in [1.08; 60].into_iter().chain([1.0 / 1.08; 60]) {
            self.frame(vec![Event::PointerMoved(pos), Event::Zoom(factor)]);
        }
        let pos = self.some_node(kind, turn + 1);
        self.frame(vec![Event::PointerMoved(pos)]);
        for pressed in [true, false, true, false] {
            self.frame(vec![Event::PointerButton {
                pos,
                button: PointerButton::Primary,
                pressed,
                modifiers: Modifiers::NONE,
            }]);
        }
        self.wait(30);
        self.press(Key::Home);
        self.wait(30);
    }

    pub fn zoom_everywhere(&mut self, turns: usize) -> Frames {
        self.press(Key::Num0);
        self.wait(5);
        self.times.clear();
        for turn in 0..turns {
            self.zoom([PaneKind::Icicle, PaneKind::Flame, PaneKind::Ring, PaneKind::Polymetric][turn % 4], turn);
        }
        self.frames()
    }

    fn filter(&mut self) -> Frames {
        for key in
            [Key::H, Key::Num6, Key::V, Key::I, Key::I, Key::R, Key::X, Key::Num7, Key::G, Key::U, Key::U, Key::U]
        {
            self.press(key);
            self.wait_for_workers();
        }
        self.frames()
    }
}

fn measure(path: &Path, milliseconds: Option<u32>) -> Result {
    let mut window = Window::open(path)?;
    let contexts = window.app.session().picture().map_or(0, |picture| picture.tree().contexts());
    let contexts = callscape::text::counted(contexts, "context");
    window.zoom_everywhere(24).print(&format!("Zooming, {contexts}"), milliseconds);
    window.filter().print("Filtering them", None);
    Ok(())
}

pub fn of_any(path: &Path) -> Result {
    head(&Frames::TITLES);
    measure(path, None)
}

pub fn run(workshop: &Workshop) -> Result {
    let (huge, trace) = (workshop.huge_profile()?, crate::traces::made(workshop, 40_000)?);
    head(&Frames::TITLES);
    measure(&workshop.input("before.folded"), Some(4))?;
    measure(&huge, Some(8))?;
    crate::timeline::measure(&trace)?;

    let open = |path: &Path| job(format!("$BENCH --open '{}'", path.display()), "");
    let [huge, trace] = workshop.in_turns([open(&huge), open(&trace)])?;
    head(&["Opening, until all is computed", "Cost", "Target"]);
    row(
        "Ten million contexts, 2.5 GB folded",
        &[huge.describe(), target("4 s, 1,500 MB".into(), huge.seconds < 4.0 && huge.bytes < 1.5e9)],
    );
    row("18 million events", &[trace.describe(), String::new()]);
    Ok(())
}
