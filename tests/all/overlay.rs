//! Findings on figures and in the report.

use callscape::import::{Options, load};
use callscape::progress::Progress;
use callscape::query::recipe::{Panel, Recipe};
use callscape::query::{Evaluator, Transform, View, ViewState};
use callscape::views::figure::Figure;
use callscape::views::{Scene, Target};
use serde_json::json;

use crate::figures::{HOSTILE, example};
use crate::report::in_browser;
use crate::support::Folder;

/// A run, and what another tool says of it.
pub fn with_findings() -> Folder {
    let findings = json!({ "findings": [
        { "kind": "speck", "severity": 0.01, "path": ["main", "read", "speck"], "advice": HOSTILE },
        { "kind": "late_sender", "severity": 0.25, "path": ["main", "solve", "exchange", "MPI_Wait"], "ranks": [1],
          "cause": { "path": ["main", "solve", "smooth"], "ranks": [0] } },
    ]});
    let run = "main;solve;smooth 40\nmain;solve;exchange;MPI_Wait 25\nmain;read 30\nmain;read;speck 0.0001\n";
    Folder::with(&[("run", run), ("other.json", &findings.to_string())])
}

/// Each as its text, `c` for a cause, and the node that it lies on.
pub fn badges(scene: &Scene, name: impl Fn(&Target) -> String) -> Vec<String> {
    let (mut bare, mut all) = (scene.clone(), Vec::new());
    bare.hits.retain(|hit| !matches!(hit.target, Target::Badge(_)));
    for hit in &scene.hits {
        if let Target::Badge(badge) = &hit.target {
            let marks = [if badge.is_of_causes { "c" } else { "" }, if badge.is_rolled_up { "…" } else { "" }].concat();
            all.push(format!(
                "{}{marks} {}",
                badge.numbers[0],
                bare.target_at(hit.outline.middle()).map(&name).unwrap_or_default()
            ));
        }
    }
    all.sort();
    all
}

fn drawn(folder: &Folder, view: View, transforms: &[Transform]) -> (Vec<String>, usize) {
    let (progress, mut state) = (Progress::default(), ViewState::default());
    let mut evaluator = Evaluator::new(load(&[folder.path("run")], &Options::default(), &progress).unwrap().runs);
    (state.findings.files, state.data.transforms) = (vec![folder.path("other.json")], transforms.into());
    let recipe = Recipe { panels: vec![Panel::of(view)], findings: true, callouts: Some(0), ..Recipe::default() };
    let figure = Figure::new(&mut evaluator, &state, &recipe, &progress).unwrap();
    let tree = evaluator.profile(&state.data, &progress).unwrap().tree().clone();
    let scene = &figure.parts[1].scene;
    (badges(scene, |target| target.node().map_or("", |node| tree.name(node)).into()), scene.strokes.len())
}

#[test]
fn badges_lie_on_their_nodes_or_roll_up_to_a_caller() {
    let folder = with_findings();
    for view in [View::Icicle, View::Flame, View::Ring, View::Treemap] {
        let (badges, strokes) = drawn(&folder, view, &[]);
        assert_eq!(badges, ["1 MPI_Wait", "1c smooth", "2… read"], "{view:?}");
        assert!(strokes > 0, "{view:?} has no link");
    }
    assert_eq!(drawn(&folder, View::Polymetric, &[]).0.len(), 3);
}

#[test]
fn badges_follow_filters() {
    let (folder, name) = (with_findings(), |name: &str| Transform::exactly(name));
    let cases = [
        (Transform::Hide(name("MPI_Wait")), vec!["1 exchange", "1c smooth", "2… read"]),
        (Transform::Drop(name("smooth")), vec!["1 MPI_Wait", "2… read"]),
        (Transform::Focus(name("exchange")), vec!["1 MPI_Wait"]),
        (Transform::Collapse(name("solve")), vec!["1 solve", "2… read"]),
        (Transform::Invert, vec!["1 MPI_Wait", "1c smooth", "2… all"]),
    ];
    for (transform, expected) in cases {
        assert_eq!(drawn(&folder, View::Icicle, std::slice::from_ref(&transform)).0, expected, "{transform:?}");
    }
}

#[test]
fn findings_come_from_the_search_or_from_its_json() {
    let (folder, run) = (with_findings(), example("heat-slow"));
    let figure = |options: &str| {
        folder.text(&format!("render {options} -o a.svg"));
        folder.read("a.svg")
    };
    // As PowerShell saves it.
    folder.write("own.json", crate::support::utf16(&folder.text(&format!("diagnose {run} --json"))));
    let searched = figure(&format!("{run} --findings"));
    assert!(searched.contains("<title>Finding 1") && !figure(&run).contains("Finding"));
    assert!(searched == figure(&format!("{run} --findings own.json")));
    assert!(searched == figure(&format!("{run} --findings-from own.json --save-view sub.json")));
    assert!(searched == figure("--view-file sub.json"));
    let filtered = figure("run other.json --filter-findings SPECK");
    assert!(filtered.contains("Finding 2") && !filtered.contains("Finding 1"));
    folder.refuses("render run other.json --finding 3 -o a.svg", &["no finding 3", "2 findings"]);
    folder.refuses("render run --findings-from run -o a.svg", &["run"]);
}

#[test]
#[ignore = "needs Chromium"]
fn a_report_has_the_findings_on_its_tree() {
    let folder = with_findings();
    folder.text("report run other.json -o report.html");
    let steps = r##"
        const badges = all("#icicle .badge").map((badge) => badge.className + " " + badge.innerText);
        all("#finding-1 a")[0].click();
        return [badges, all("#finding-2 p").pop().innerText, !!box("read")];"##;
    let expected = json!([["badge 1", "badge cause 1", "badge 2…"], format!("Advice. {HOSTILE}"), false]);
    assert_eq!(in_browser(&folder, steps), expected);
}
