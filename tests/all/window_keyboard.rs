//! The window by keyboard alone, on a small screen, and at rest.

use std::path::Path;
use std::time::Duration;

use eframe::egui::{Event, Key, Modifiers, vec2};
use egui_kittest::kittest::Queryable;

use crate::support::Folder;
use crate::window_driver::Driver;

fn example(name: &str) -> Driver {
    Driver::open(&[Path::new(env!("CARGO_MANIFEST_DIR")).join("assets").join(name)])
}

fn key(key: Key, modifiers: Modifiers) -> Event {
    Event::Key { key, physical_key: None, pressed: true, repeat: false, modifiers }
}

#[test]
fn ranks_times_metrics_and_runs_are_chosen_by_typing() {
    let mut window = example("example-trace");
    window.command("choose ranks");
    window.enter("1-2,5");
    assert_eq!(window.picture().measure.choice.ranks.as_ref().unwrap().to_string(), "1-2,5");
    window.command("stretch of time");
    window.enter("2..1");
    assert!(window.shows("it must end after it starts"));
    window.keys(&[Key::Escape]);
    window.command("stretch of time");
    window.enter("100ms..0.2");
    assert_eq!(window.picture().measure.choice.window, Some(callscape::query::Window::Between([0.1, 0.2])));
    window.command("metric: late_sender");
    assert_eq!(window.picture().measure.series.metric.name, "late_sender");
    let mut window = example("example");
    assert!(window.shows("Of heat-tuned"));
    window.command("run: slow");
    assert_eq!(window.session().state.data.run.as_deref(), Some("heat-slow"));
}

#[test]
fn what_is_typed_before_a_field_is_there_goes_into_it() {
    let mut window = example("example/heat-slow");
    let letter = |name: &str| [key(Key::from_name(name).unwrap(), Modifiers::NONE), Event::Text(name.into())];
    let events = &mut window.harness.input_mut().events;
    events.push(key(Key::K, Modifiers::COMMAND));
    events.extend(["m", "i"].into_iter().flat_map(letter));
    window.harness.step();
    window.harness.input_mut().events.extend(letter("n"));
    window.settle();
    window.enter(" over");
    let data = &window.session().state.data;
    assert_eq!((data.reduction, data.transforms.len()), (callscape::query::Reduction::Min, 0));
}

#[test]
fn a_whole_burst_of_typing_in_one_frame_is_taken_in_turn() {
    let (mut window, text) = (example("example/heat-slow"), |text: &str| Event::Text(text.into()));
    let [palette, enter, down] =
        [key(Key::K, Modifiers::COMMAND), key(Key::Enter, Modifiers::NONE), key(Key::ArrowDown, Modifiers::NONE)];
    let burst = [palette.clone(), text("choose ranks"), enter.clone(), text("0-3"), enter.clone()];
    window.harness.input_mut().events.extend(burst);
    window.settle();
    window.harness.input_mut().events.extend([palette, text("metric: "), down.clone(), down, enter]);
    window.settle();
    let data = &window.session().state.data;
    assert_eq!((data.ranks.as_ref().unwrap().to_string(), data.metric.as_deref()), ("0-3".into(), Some("mpi")));
}

#[test]
fn letters_work_while_a_button_has_the_focus() {
    let mut window = example("example/heat-slow");
    window.keys(&[Key::Tab, Key::H]);
    assert_eq!(window.selected(), "MPI_Waitall");
}

#[test]
fn an_idle_window_asks_for_no_frame_even_with_a_field_in_focus() {
    let mut window = example("example-trace");
    window.chord(Modifiers::COMMAND, Key::F);
    window.harness.run_steps(40);
    assert!(window.harness.output().viewport_output.values().all(|output| output.repaint_delay == Duration::MAX));
}

#[test]
fn the_switches_of_a_comparison_stay_whole_on_a_small_screen() {
    let mut window = example("example");
    window.keys(&[Key::Y]);
    for width in (1000..1400).step_by(50) {
        window.harness.set_size(vec2(width as f32, 720.0));
        window.settle();
        for label in ["Side by side", "Share", "Summed", "Per rank"] {
            let rect = window.harness.get_by_label(label).rect();
            assert!(rect.height() < 26.0 && rect.right() < width as f32 - 240.0, "{label} at {width}: {rect:?}");
        }
    }
}

#[test]
fn an_inverted_tree_gives_its_hot_spots_their_shares() {
    let folder = Folder::with(&[("a.folded", "run;one;leaf 30\nrun;two;leaf 45\nrun 25\n")]);
    let mut window = Driver::open(&[folder.path("a.folded")]);
    window.keys(&[Key::I]);
    assert!(window.shows("Hot spot leaf 75.0%"));
}
