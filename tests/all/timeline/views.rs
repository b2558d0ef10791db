//! The timeline and the matrix as layouts and as figures.

use std::sync::Arc;

use callscape::model::{NodeId, NodePath, Run};
use callscape::query::timeline::{Exchange, Layer, Matrix};
use callscape::query::{Colouring, Evaluator, Needs, Picture, Transform, ViewState, Window};
use callscape::trace::Span;
use callscape::views::findings::Overlay;
use callscape::views::timeline::{Frame, Thing, Timeline, Viewport};
use callscape::views::{Labels, Outline, Scene, Stage, Theme};
use emath::{Vec2, pos2, vec2};
use proptest::prelude::*;

use super::programs::{Program, RANKS, saved};
use crate::support::{Folder, is_close, seeded};

const SIZE: Vec2 = vec2(900.0, 320.0);
/// When the steps of a simulated program begin.
const LOOP: i64 = 283_020_000;

struct Shown {
    picture: Picture,
    labels: Labels,
    timeline: Timeline,
}

fn picture(run: Run, state: &ViewState) -> Picture {
    Evaluator::new(vec![Arc::new(run)]).picture(state, Needs::Least, &Default::default()).unwrap()
}

impl Shown {
    fn new(run: Run, adjust: impl FnOnce(&mut ViewState)) -> Self {
        let mut state = ViewState { colouring: Some(Colouring::Class), ..ViewState::default() };
        adjust(&mut state);
        let picture = picture(run, &state);
        let lit = state.selection.map_or(picture.tree().top(), |path| picture.tree().find(&path).unwrap());
        let timeline = Timeline::new(&picture, lit, &state.timeline, &[], &Default::default()).unwrap();
        Self { labels: Labels::new(picture.measure.tree()), picture, timeline }
    }

    fn stage(&self) -> Stage<'_> {
        let (picture, labels, theme) = (&self.picture, &self.labels, &Theme::LIGHT);
        Stage { picture, labels, theme, zoom: picture.tree().top(), pixel: 1.0, is_figure: false }
    }

    fn layout(&self, span: Span) -> (Scene, Frame) {
        self.timeline.layout(&self.stage(), SIZE, &Viewport::of(span), None, true)
    }

    fn node(&self, path: &str) -> NodeId {
        self.picture.tree().find(&NodePath::of_names(path.split(';'))).unwrap()
    }
}

/// The share of a row that has this colour, were it painted.
fn painted((scene, frame): &(Scene, Frame), row: isize, colour: ecolor::Color32) -> f64 {
    let (down, width) = (frame.row(row), frame.plot.width() as usize);
    let mut pixels = vec![false; width * down.span() as usize];
    for mark in &scene.marks {
        let Outline::Box(rect) = mark.outline else { continue };
        let is_underline = rect.height() < 4.0 && rect.bottom() == down.max && mark.fill == Theme::LIGHT.waiting[1];
        if down.contains(rect.center().y) && !is_underline {
            for y in (rect.top() - down.min) as usize..(rect.bottom() - down.min) as usize {
                let [left, right] = [rect.left(), rect.right()].map(|x| y * width + (x - frame.plot.left()) as usize);
                pixels[left..right].fill(mark.fill == colour);
            }
        }
    }
    pixels.iter().filter(|&&has| has).count() as f64 / pixels.len() as f64
}

fn without_critical_path(state: &mut ViewState) {
    state.timeline.hidden = vec![Layer::CriticalPath];
}

#[test]
fn area_is_time_and_shapes_are_bounded_at_any_zoom() {
    let shown = Shown::new(Program::new(false).steps([10.0; 20_000]), without_critical_path);
    let (compute, waiting) = (shown.stage().fill(shown.node("main")), Theme::LIGHT.waiting[0]);
    for steps in [20_000, 3000, 700, 300, 8, 1] {
        let drawn = shown.layout(Span::new(LOOP, LOOP + steps * 10_050_000));
        // Rank 0 computes for 8 ms of each step and waits for 2, and rank 2 never waits.
        let shares = [painted(&drawn, 0, compute), painted(&drawn, 0, waiting), painted(&drawn, 2, compute)];
        assert!(
            shares.iter().zip([0.796, 0.199, 0.995]).all(|(is, ought)| (is - ought).abs() < 0.06),
            "{steps}: {shares:?}"
        );
        assert!(drawn.0.marks.len() < 2 * RANKS * SIZE.x as usize, "{} marks", drawn.0.marks.len());
    }
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn nothing_leaves_the_view_and_the_signal_is_exact(start in 0i64..900_000_000, digits in 1.0f64..9.0, height in 20f32..400.0) {
        let shown = Shown::new(Program::new(false).steps([1.0; 500]), |_| {});
        let (span, survey) = (Span::new(start, start + 10f64.powf(digits) as i64), &shown.timeline.survey);
        let (scene, frame) = shown.timeline.layout(&shown.stage(), vec2(500.0, height), &Viewport::of(span), None, false);
        let room = frame.timed().expand(2.1);
        prop_assert!(scene.marks.iter().all(|mark| mark.outline.border().concat().iter().all(|&at| room.contains(at))));
        prop_assert!(scene.strokes.iter().all(|line| line.points.iter().all(|&at| room.contains(at))));
        let [balance, communication] = callscape::trace::phases::efficiencies(&survey.trace, &[span]);
        prop_assert!((survey.activity.during(span) - balance * communication).abs() < 1e-9);
        let stored = Span::new(0, survey.activity.step_near(span.end));
        let [balance, communication] = callscape::trace::phases::efficiencies(&survey.trace, &[stored]);
        prop_assert!((survey.activity.during(stored) - balance * communication).abs() < 1e-9);
    }
}

#[test]
fn messages_show_when_zoomed_in_even_if_both_ends_are_out_of_view() {
    let shown = Shown::new(Program::new(false).steps([10.0; 2000]), |_| {});
    let lines = |start: i64, length: i64| shown.layout(Span::new(LOOP + start, LOOP + start + length)).0.strokes.len();
    // Rank 2 takes its message at 7 ms, which was sent at 5.
    assert_eq!([lines(0, 20_000_000_000), lines(0, 20_100_000), lines(5_500_000, 1000)], [0, 2 * RANKS, 1]);
}

#[test]
fn a_selection_is_lit_however_short_its_calls_are() {
    let send = NodePath::of_names(["main", "step", "MPI_Send"]);
    let shown = Shown::new(Program::new(false).steps([10.0; 5000]), |state| {
        without_critical_path(state);
        state.selection = Some(send);
    });
    let drawn = shown.layout(Span::new(LOOP, LOOP + 5000 * 10_050_000));
    let [send, compute] =
        ["main;step;MPI_Send", "main"].map(|path| painted(&drawn, 1, shown.stage().fill(shown.node(path))));
    assert!(send > 0.05 && compute == 0.0, "{send} and {compute}");
}

#[test]
fn the_pointer_finds_calls_waits_and_iterations_through_filters() {
    let run = || Program::new(false).steps([10.0; 12]);
    let spot = |shown: &Shown, milliseconds: f64, band: Option<usize>| {
        let (_, frame) = shown.layout(Span::new(LOOP, LOOP + 30_150_000));
        let y = band.map_or(frame.row(3).min + 2.0, |band| frame.bands[band].center().y);
        shown.timeline.spot(&shown.stage(), &frame, pos2(frame.x(LOOP + (milliseconds * 1e6) as i64), y))
    };
    let plain = Shown::new(run(), |_| {});
    let wait = spot(&plain, 5.6, None).unwrap();
    assert_eq!(wait.thing, Thing::Call(Some(plain.node("main;step;MPI_Recv"))));
    assert!(wait.numbers.contains("late sender: 1.99 ms for rank 2"), "{}", wait.numbers);
    assert_eq!(spot(&plain, 15.0, Some(1)).unwrap().title, "step, iteration 1");
    assert_eq!(spot(&plain, 15.0, Some(0)).unwrap().title, "step: 12 iterations of 10.0 ms");

    let filtered = |transform| Shown::new(run(), |state| state.data.transforms = vec![transform]);
    assert_eq!(spot(&filtered(Transform::Collapse("^step$".into())), 2.0, None).unwrap().title, "step");
    assert_eq!(spot(&filtered(Transform::Invert), 2.0, None).unwrap().title, "compute");
    assert!(spot(&filtered(Transform::Drop("compute".into())), 2.0, None).is_none());
}

#[test]
fn where_ranks_share_a_row_the_busiest_shows() {
    let shown = Shown::new(Program::new(false).steps([10.0; 12]), |_| {});
    let (_, frame) =
        shown.timeline.layout(&shown.stage(), vec2(500.0, 30.0), &Viewport::of(shown.timeline.window), None, false);
    assert_eq!((frame.lanes_per_row, frame.rows), (2, vec![0, 2]));
}

#[test]
fn the_matrix_adds_up_what_passes_in_the_window_under_the_zoom_root() {
    let mut state = ViewState::default();
    state.data.window = Some(Window::Between([0.28302, 0.28302 + 3.0 * 0.01005]));
    let picture = picture(Program::new(false).steps([10.0; 12]), &state);
    let cells = |root: &[&str], exchange| {
        let root = picture.tree().find(&NodePath::of_names(root.iter().copied())).unwrap();
        let matrix = Matrix::new(&picture.measure, root, exchange).map_err(|error| error.to_string())?;
        Ok::<Vec<_>, String>(matrix.cells.iter().map(|cell| (cell.from, cell.to, cell.value)).collect())
    };
    assert_eq!(cells(&["main"], None).unwrap(), [(0, 1, 3000.0), (1, 2, 6000.0), (2, 3, 9000.0), (3, 0, 12000.0)]);
    assert_eq!(cells(&["main"], Some(Exchange::Messages)).unwrap()[3], (3, 0, 3.0));
    let [(2, 3, waiting)] = cells(&["main", "step", "MPI_Recv"], Some(Exchange::Waiting)).unwrap()[..] else {
        panic!()
    };
    assert!(is_close(waiting, 3.0 * 0.00199, 1e-9));
    assert!(cells(&["main", "step", "edge"], None).unwrap_err().contains("no bytes under edge"));
}

#[test]
fn both_are_figures_alone_and_in_a_comparison() {
    let folder = saved(&Program::new(false).steps([10.0; 12]), "run");
    let words = |options: &str| {
        folder.text(&format!("render run {options} -o out.svg"));
        folder.read("out.svg")
    };
    let narrow = words("--view timeline --width 85mm --between 0.28..0.31");
    for word in [r#"width="85mm""#, ">step: 12 × 10.0 ms<", ">rank 0<", ">critical path<", ">message<", "<polyline"] {
        assert!(narrow.contains(word), "{word} is missing");
    }
    let bare = words("--view timeline --between 0.28..0.31 --without messages,waits,critical-path,phases");
    assert!(
        bare.contains(">compute<") && !["<polyline", ">waiting<", ">phase<"].iter().any(|word| bare.contains(word))
    );
    assert!(words("--view matrix --width 180mm").contains("<title>rank 3 to rank 0\n48.0 kB (40.0% of all)"));
    assert!(words("--view matrix --matrix waiting").contains("rank 3 waiting for rank 2"));
    folder.warnings("export run --balance compute --format otf2 -o even");
    let both = words("--baseline even --view timeline");
    assert!(both.contains("step: 12 × 10.0 ms") && both.contains("step: 12 × 8.55 ms"));

    let profile = Folder::with(&[("stacks", "main;solve 3\n")]);
    profile.refuses("render stacks --view timeline -o out.svg", &["needs a trace"]);
}

#[test]
fn a_finding_sits_on_its_ranks_with_its_cause_just_before() {
    let finding = r#"{"findings": [{"kind": "late_sender", "path": ["main", "step", "MPI_Recv"], "ranks": [3],
        "cause": {"path": ["main", "step", "compute"], "ranks": [2]}, "time": {"start_s": 0.33, "end_s": 0.36}}]}"#;
    let shown = Shown::new(Program::new(false).steps([10.0; 12]), |_| {});
    let overlay = Overlay::new(&Arc::new(serde_json::from_str(finding).unwrap()), &shown.picture, &Default::default());
    let (mut scene, frame) = shown.layout(Span::new(LOOP, LOOP + 12 * 10_050_000));
    shown.timeline.add_findings(&mut scene, &shown.stage(), &frame, &overlay);
    let [symptom, cause] = [0, 1].map(|badge| scene.hits[badge].outline.middle());
    assert!(frame.row(3).contains(symptom.y) && frame.row(2).contains(cause.y));
    let [symptom, cause] = [symptom, cause].map(|badge| frame.time(badge.x));
    assert!((330_000_000..360_000_000).contains(&symptom) && (symptom - cause).abs() < 3_000_000, "{symptom}, {cause}");
}
