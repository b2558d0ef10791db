//! Seeded random sequences of keys and clicks, which must break nothing and be undone.

use std::path::PathBuf;

use eframe::egui::{Key, Modifiers, PointerButton, pos2};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::figures::example;
use crate::support::seeded;
use crate::window_driver::Driver;

const KEYS: &str = "A B C D E F G H I J K L M N O P R S T U V W X Y 0 1 2 3 4 5 6 7 8 9 Period Comma Slash Equals F2 \
                    Enter Enter Backspace Home Escape Escape Up Down Down Down Left Right";

#[derive(Clone, Debug)]
enum Act {
    Key(Modifiers, Key),
    /// Below the top bar, whose menus would write files.
    Click(f32, f32, usize),
    Drag([f32; 4]),
}

fn acts() -> impl Strategy<Value = Act> {
    let keys: Vec<Key> = KEYS.split_whitespace().map(|name| Key::from_name(name).unwrap()).collect();
    let modifiers = prop::sample::select([vec![Modifiers::NONE; 5], vec![Modifiers::SHIFT, Modifiers::ALT]].concat());
    let (x, y) = (0f32..1500.0, 40f32..980.0);
    prop_oneof![
        6 => (modifiers, prop::sample::select(keys)).prop_map(|(modifiers, key)| Act::Key(modifiers, key)),
        3 => (x.clone(), y.clone(), 1..3usize).prop_map(|(x, y, times)| Act::Click(x, y, times)),
        1 => [x.clone(), y.clone(), x, y].prop_map(Act::Drag),
    ]
}

fn wander(input: PathBuf) {
    let steps = std::env::var("WANDER").map_or(120, |steps| steps.parse().unwrap());
    let acts = prop::collection::vec(acts(), steps).new_tree(&mut TestRunner::new(seeded(1))).unwrap().current();
    let mut window = Driver::open(&[input]);
    let (start, mut states) = (window.session().state.clone(), Vec::new());
    for act in acts {
        match act {
            Act::Key(modifiers, key) => window.chord(modifiers, key),
            Act::Click(x, y, times) => window.press(pos2(x, y), PointerButton::Primary, times),
            Act::Drag([x, y, to_x, to_y]) => window.drag(pos2(x, y), pos2(to_x, to_y)),
        }
        assert!(!window.shows("nternal error"), "after {act:?}");
        states.push(window.session().state.clone());
        // A sheet or a field would take all further keys.
        if window.harness.ctx.text_edit_focused() || window.session().runs().is_empty() {
            window.keys(&[Key::Escape]);
            window.chord(Modifiers::COMMAND, if window.session().runs().is_empty() { Key::Z } else { Key::F20 });
        }
    }
    states.dedup();
    assert!(states.len() > steps / 5, "only {} states were reached", states.len());
    window.keys(&[Key::Escape, Key::Escape]);
    (0..states.len() + 4).for_each(|_| window.chord(Modifiers::COMMAND, Key::Z));
    assert!(steps > 120 || window.session().state == start, "{:?}", window.session().state);
}

#[test]
fn two_profiles_survive_random_commands() {
    wander(example("").into());
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn a_trace_survives_random_commands() {
    wander(crate::support::corpus("../traces/planted/halo-waitall"));
}
