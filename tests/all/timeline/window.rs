//! A trace in the window.

use callscape::app::PaneKind;
use callscape::model::NodeId;
use callscape::query::Colouring;
use callscape::views::Target;
use eframe::egui::{Key, Modifiers, PointerButton, Pos2, vec2};
use egui_kittest::kittest::Queryable;

use super::programs::{Program, saved};
use crate::support::{Folder, is_close};
use crate::window_driver::Driver;

fn open() -> (Folder, Driver) {
    let folder = saved(&Program::new(false).steps([40.0; 12]), "run");
    let window = Driver::open(&[folder.path("run")]);
    (folder, window)
}

impl Driver {
    /// The first of them in the timeline.
    fn word(&self, text: &str) -> Option<Pos2> {
        self.scene(PaneKind::Timeline).labels.iter().find(|label| label.text == text).map(|label| label.middle())
    }

    fn time_in(&self, path: &str) -> f64 {
        self.picture().measure.total(self.node(path))
    }

    fn iteration(&self, number: &str) -> Pos2 {
        let y = self.word("iteration").unwrap().y;
        let mut labels = self.scene(PaneKind::Timeline).labels.into_iter();
        labels.find(|label| label.text == number && label.middle().y == y).unwrap().middle()
    }
}

#[test]
fn the_views_of_a_trace_come_and_go_with_it() {
    let (folder, mut window) = open();
    assert!(window.word("step: 12 × 40.0 ms").or(window.word("step: 12 × 40.1 ms")).is_some());
    assert!(window.shows("Parallel efficiency, ") && window.shows("Late sender, 95.9 ms"));
    window.keys(&[Key::Num8]);
    assert!(window.word("start-up").is_some());

    window.chord(Modifiers::COMMAND, Key::L);
    window.write(folder.write("stacks", "main;solve 3\n").to_str().unwrap());
    window.keys(&[Key::Enter]);
    assert_eq!(window.table_rows(), ["main", "solve"]);
    assert!(window.harness.state().scene(PaneKind::Timeline).is_none() && !window.shows("Parallel efficiency"));
}

#[test]
fn a_phase_an_iteration_or_a_range_rebuilds_the_tree() {
    let (_folder, mut window) = open();
    window.click(window.word("start-up").unwrap());
    assert!(window.time_in("main;step") == 0.0 && is_close(window.time_in("main;read"), 0.8, 1e-9));
    window.click(window.iteration("3"));
    assert!(window.time_in("main;read") == 0.0 && is_close(window.time_in("main;step;compute"), 0.088, 1e-9));
    let third = window.session().state.data.window.clone();
    window.keys(&[Key::ArrowRight]);
    assert!(window.session().state.data.window != third && is_close(window.time_in("main;step"), 4.0 * 0.04005, 1e-9));
    window.chord(Modifiers::COMMAND, Key::Z);
    assert_eq!(window.session().state.data.window, third);

    let below = vec2(0.0, 40.0);
    window.drag(window.iteration("2") + below, window.iteration("7") + below);
    assert!(is_close(window.time_in("main;step"), 5.0 * 4.0 * 0.04005, 0.03));
    window.click_on("Representative");
    assert!(is_close(window.time_in("main;step"), 2.0 * 4.0 * 0.04005, 1e-9) && window.word("start-up").is_none());
    window.click_on("Whole run");
    assert!(is_close(window.time_in("main;step"), 12.0 * 4.0 * 0.04005, 1e-9));
}

#[test]
fn calls_are_selected_lit_and_zoomed_to() {
    let (_folder, mut window) = open();
    let fill = |window: &Driver| {
        let (write, marks) = (Some(Target::Node(window.node("main;write"))), window.scene(PaneKind::Timeline).marks);
        marks.iter().find(|mark| mark.target == write).unwrap().fill
    };
    let plain = fill(&window);
    window.click(window.word("read").unwrap());
    assert!(window.selected() == "read" && fill(&window) != plain && window.shows("INDEX, run, selection"));
    window.click(window.place(PaneKind::Icicle, "main;write"));
    assert_eq!(fill(&window), plain);

    window.double_click(window.iteration("5"));
    assert!(window.word("compute").is_some() && window.word("start-up").is_none());
    window.click_on("Zoom out");
    let fixed = window.iteration("5");
    window.wheel(fixed, vec2(0.0, 200.0), Modifiers::COMMAND);
    let pitch = window.iteration("6").x - window.iteration("5").x;
    assert!((window.iteration("5").x - fixed.x).abs() < 3.0 && pitch > 40.0, "{pitch}");
}

#[test]
fn an_index_colours_the_views_and_the_matrix_chooses_ranks() {
    let (_folder, mut window) = open();
    window.click_on_text("Blocking, ");
    assert_eq!(window.picture().shading.colouring(), Colouring::Blocking);
    window.click_on("By rank");
    window.click(window.harness.get_by_label_contains("2, 0.07%, 0%").rect().left_center() + vec2(30.0, 0.0));
    assert!(window.word("rank 2").is_some() && window.word("rank 0").is_none());

    window.click_on("Matrix");
    let is_cell = |target: &Target| matches!(target, Target::Subject(subject) if subject.title == "rank 3 to rank 0");
    let cell = window.scene(PaneKind::Matrix).hits.into_iter().find(|hit| is_cell(&hit.target)).unwrap();
    window.click(cell.outline.middle());
    assert_eq!(window.session().state.data.ranks, Some([0, 3].into_iter().collect()));
}

#[test]
fn the_menu_predicts_a_balanced_run_and_shows_the_difference() {
    let (_folder, mut window) = open();
    window.press(window.place(PaneKind::Icicle, "main;step;compute"), PointerButton::Secondary, 1);
    window.click_on_text("What if this were balanced?");
    // Each step's 28 ms on rank 2 become the mean of 22, on all four ranks.
    let change = window.picture().change.as_ref().unwrap().shown(NodeId::ROOT);
    assert!(is_close(change, -4.0 * 12.0 * 0.006, 0.01), "{change}");
    assert!(window.shows("Wall time falls by 72.0 ms") && window.shows("EFFICIENCY, before, after"));
    assert!(window.word("run: 914 ms").is_some() && window.word("run (predicted): 842 ms").is_some());

    window.click_on("Remove with compute balanced");
    assert!(window.picture().change.is_none() && window.session().state.data.what_if.is_empty());
}
