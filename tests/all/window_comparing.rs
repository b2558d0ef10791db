//! Comparing, through the window.

use callscape::app::PaneKind;
use callscape::model::NodeId;
use callscape::views::{Outline, Target};
use eframe::egui::{Key, Modifiers, Rect};

use crate::exploring::planted;
use crate::support::Folder;
use crate::window_driver::Driver;

impl Driver {
    fn change(&self, path: &str) -> f64 {
        self.picture().change.as_ref().unwrap().shown(self.node(path))
    }

    /// From left to right.
    fn boxes(&self, path: &str) -> Vec<Rect> {
        let marks = self
            .scene(PaneKind::Icicle)
            .marks
            .into_iter()
            .filter(|mark| mark.target == Some(Target::Node(self.node(path))));
        marks.filter_map(|mark| if let Outline::Box(rect) = mark.outline { Some(rect) } else { None }).collect()
    }
}

#[test]
fn two_runs_are_picked_swapped_and_set_side_by_side() {
    let folder =
        Folder::with(&[("one", "run;old 30\nrun;keep 70\nrun;more 10\n"), ("two", "run;keep 20\nrun;more 35\n")]);
    let mut window = Driver::open(&[folder.path("one"), folder.path("two")]);
    window.click_on("one is before");
    assert_eq!((window.change("run;old"), window.change("run")), (-30.0, -55.0));
    assert!(window.shows("change in total samples") && window.shows("significance cannot be shown"));
    assert_eq!(window.table_rows(), ["run", "keep", "old", "more"]);
    window.click_on_text("old in run is gone");
    assert_eq!(window.selected(), "old");
    window.keys(&[Key::E]);
    assert_eq!((window.change("run;old"), window.selected()), (30.0, "old"));
    window.keys(&[Key::E]);
    window.click_on("Self");
    assert_eq!(window.change("run"), 0.0);

    window.keys(&[Key::J]);
    let (keep, more) = (window.boxes("run;keep"), window.boxes("run;more"));
    assert!((keep[0].width() / 70.0 - keep[1].width() / 20.0).abs() < 0.1, "one scale");
    assert!(keep[0].left() < more[0].left() && keep[1].left() < more[1].left(), "one order");
    window.double_click(more[1].center());
    assert_eq!(window.zoomed(), "more");

    window.click_on("Remove one");
    assert!(window.picture().change.is_none());
    window.chord(Modifiers::COMMAND, Key::Z);
    assert!(window.picture().sides.is_some());
}

#[test]
fn chosen_ranks_are_compared_with_the_others_per_rank() {
    let folder = Folder::with(&[("in.cubex", planted(12, |rank| rank / 8))]);
    let mut window = Driver::open(&[folder.path("in.cubex")]);
    window.keys(&[Key::Num7]);
    window.drag(window.bar("8"), window.bar("11"));
    window.keys(&[Key::Y]);
    assert!((window.change("main;MPI_Wait") - 6.2).abs() < 0.2 && window.shows("ranks 0-7 of in"));
    assert!(window.picture().change.as_ref().unwrap().shown(NodeId::ROOT).abs() < 0.3);
}

#[test]
fn a_moved_subtree_was_no_part_of_its_new_callers_total() {
    let folder =
        Folder::with(&[("one", "main;solve;dot 60\nmain;io 40\n"), ("two", "main;timed;solve;dot 61\nmain;io 40\n")]);
    let mut window = Driver::open(&[folder.path("one"), folder.path("two")]);
    window.keys(&[Key::Y]);
    let picture = window.picture();
    let costs =
        callscape::query::compared_functions_in(picture, picture.change.as_ref().unwrap(), NodeId::ROOT).unwrap();
    let totals =
        |name| costs.iter().find(|cost| picture.tree().frames().label(cost.frame) == name).unwrap().values(false);
    assert_eq!((totals("timed"), totals("solve")), ([0.0, 61.0], [60.0, 61.0]));
}
