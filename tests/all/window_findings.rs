//! Findings in the window.

use callscape::app::PaneKind;
use callscape::views::Target;
use eframe::egui::{Key, Modifiers};

use crate::figures::example;
use crate::overlay::{badges, with_findings};
use crate::window_driver::Driver;

fn on_icicle(window: &Driver) -> Vec<String> {
    let name = |target: &Target| target.node().map_or("", |node| window.picture().tree().name(node)).into();
    badges(&window.scene(PaneKind::Icicle), name)
}

#[test]
fn another_tools_findings_are_listed_drawn_and_chosen() {
    let folder = with_findings();
    let mut window = Driver::open(&[folder.path("run")]);
    assert!(!window.shows("Late sender"));
    window.chord(Modifiers::COMMAND, Key::L);
    window.write(folder.path("other.json").to_str().unwrap());
    window.keys(&[Key::Enter]);
    assert_eq!(on_icicle(&window), ["1 MPI_Wait", "1c smooth", "2… read"]);
    assert!(window.scene(PaneKind::Icicle).strokes.is_empty());

    window.click_on("Show finding 1: Late sender");
    assert!(window.selected() == "MPI_Wait" && window.shows("Caused by"));
    assert!(!window.scene(PaneKind::Icicle).strokes.is_empty());
    let scene = window.scene(PaneKind::Icicle);
    let second = scene.hits.iter().find(|hit| matches!(&hit.target, Target::Badge(badge) if badge.numbers == [2]));
    window.click(second.unwrap().outline.middle());
    assert_eq!(window.selected(), "speck");
    window.keys(&[Key::I, Key::Period]);
    assert_eq!(window.session().selection(), Some(window.node("MPI_Wait")));
    window.keys(&[Key::Comma]);
    assert!(on_icicle(&window).is_empty());
}

#[test]
fn each_finding_opens_its_proof_and_leaves_the_list_as_it_is() {
    let mut window = Driver::open(&[example("").into()]);
    let diagnosis = window.session().diagnosis().unwrap();
    assert!(!diagnosis.findings.is_empty());
    for (finding, number) in diagnosis.findings.iter().zip(1..) {
        window.keys(&[Key::Period]);
        assert_eq!(window.session().state.findings.chosen_number(), Some(number));
        assert_eq!(window.session().diagnosis().unwrap(), diagnosis);
        let view = finding.proof.as_ref().unwrap().view;
        window.scene(PaneKind::ALL.into_iter().find(|kind| kind.view() == Some(view)).unwrap());
    }
}

#[test]
fn a_hypothesis_can_be_refined() {
    let mut window = Driver::open(&[example("heat-slow").into()]);
    window.click_on("The diagnosis and its hypotheses");
    let before = window.session().diagnosis().unwrap();
    let place = before.search.iter().position(|hypothesis| hypothesis.can_refine).unwrap();
    window.keys(&vec![Key::ArrowDown; place + 1]);
    window.click_on("Refine");
    let after = window.session().diagnosis().unwrap();
    assert!(after.search.len() > before.search.len());
    assert_eq!(window.session().state.findings.search.refine, [before.search[place].id.clone()]);
}
