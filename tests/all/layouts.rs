//! The geometry of the views.

use std::f32::consts::TAU;

use callscape::import::{Options, load};
use callscape::model::{NodeId, NodePath};
use callscape::progress::Progress;
use callscape::query::{Colouring, Evaluator, Needs, Order, Picture, Reduction, RingLayout, RingSettings, ViewState};
use callscape::views::flame::{self, Direction, Window};
use callscape::views::polymetric::Diagram;
use callscape::views::{Camera, Labels, Outline, Placement, Scene, Sector, Stage, Target, Theme, ring, text_width};
use emath::{Align, Rect, Vec2, vec2};
use proptest::prelude::*;

use crate::reference::random_run;
use crate::support::{Folder, seeded};

const SIZE: Vec2 = vec2(800.0, 600.0);

struct Subject {
    picture: Picture,
    labels: Labels,
    state: ViewState,
}

impl Subject {
    fn of_path(path: std::path::PathBuf, state: ViewState) -> Self {
        let runs = load(&[path], &Options::default(), &Progress::default()).unwrap().runs;
        let picture = Evaluator::new(runs).picture(&state, Needs::Spread, &Progress::default()).unwrap();
        Self { labels: Labels::new(picture.measure.tree()), picture, state }
    }

    fn of_ranks(ranks: &[&str], state: ViewState) -> Self {
        let folder = Folder::new();
        ranks.iter().enumerate().for_each(|(rank, stacks)| drop(folder.write(&format!("{rank}.folded"), stacks)));
        Self::of_path(folder.path(""), state)
    }

    fn new(stacks: &str) -> Self {
        Self::of_ranks(&[stacks], ViewState::default())
    }

    fn stage(&self) -> Stage<'_> {
        Stage {
            picture: &self.picture,
            labels: &self.labels,
            theme: &Theme::LIGHT,
            zoom: self.picture.zoom_root(&self.state.zoom),
            pixel: 1.0,
            is_figure: false,
        }
    }

    fn node(&self, path: &str) -> NodeId {
        self.picture.tree().find(&NodePath::of_names(path.split(';'))).unwrap()
    }

    fn flame(&self, direction: Direction) -> Scene {
        flame::layout(&self.stage(), SIZE, Window::framing(&self.stage(), SIZE.y), direction).scene
    }

    fn ring(&self, layout: RingLayout, depth: Option<u32>) -> Scene {
        ring::layout(&self.stage(), SIZE, RingSettings { layout, depth }, Camera::default())
    }

    fn diagram(&self) -> Diagram {
        Diagram::new(&self.stage(), SIZE, &self.state.polymetric, None)
    }
}

fn reach(scene: &Scene, node: NodeId) -> Option<Outline> {
    scene.hits.iter().find(|hit| hit.target == Target::Node(node)).map(|hit| hit.outline)
}

fn cell(scene: &Scene, node: NodeId) -> Rect {
    let Some(Outline::Box(rect)) = reach(scene, node) else { panic!("no box") };
    rect
}

fn sector(scene: &Scene, node: NodeId) -> Sector {
    let Some(Outline::Sector(sector)) = reach(scene, node) else { panic!("no sector") };
    sector
}

fn label_areas(scene: &Scene) -> Vec<Rect> {
    let area = |label: &callscape::views::Label| {
        let Placement::Straight { anchor, align, .. } = label.placement else { panic!("a curved label") };
        emath::Align2([align, Align::Center]).anchor_size(anchor, vec2(text_width(&label.text, label.size), label.size))
    };
    scene.labels.iter().map(area).collect()
}

#[test]
fn a_callee_spans_its_share_and_the_gap_is_self_cost() {
    let subject = Subject::new("run 60\nrun;calc 20");
    let (run, calc) = (subject.node("run"), subject.node("run;calc"));
    let (icicle, flame) = (subject.flame(Direction::Down), subject.flame(Direction::Up));
    assert_eq!((cell(&icicle, calc).width(), cell(&flame, calc).width()), (200.0, 200.0));
    assert!(cell(&icicle, calc).top() > cell(&icicle, run).top() && cell(&flame, calc).top() < cell(&flame, run).top());
    let angle = |layout| sector(&subject.ring(layout, None), calc).end / TAU;
    assert_eq!([RingLayout::Angle, RingLayout::Area, RingLayout::Equal].map(angle), [0.25, 0.25, 1.0]);
}

#[test]
fn equal_values_have_equal_areas_and_the_depth_limit_holds() {
    let subject = Subject::new("r;a;b;c 5\nr;d 5");
    let scene = subject.ring(RingLayout::Area, None);
    let area = |path| {
        Some(sector(&scene, subject.node(path)))
            .map(|s| (s.end - s.start) * (s.outer.powi(2) - s.inner.powi(2)))
            .unwrap()
    };
    assert!((area("r;a;b;c") / area("r;d") - 1.0).abs() < 1e-4);
    let limited = subject.ring(RingLayout::Angle, Some(2));
    assert!(reach(&limited, subject.node("r;a;b")).is_some() && reach(&limited, subject.node("r;a;b;c")).is_none());
}

#[test]
fn maxima_go_to_colour_and_widths_stay_means() {
    let mut state = ViewState::default();
    state.data.reduction = Reduction::Max;
    let subject = Subject::of_ranks(&["run;a 9\nrun;b 1", "run;a 1\nrun;b 9"], state);
    assert_eq!(cell(&subject.flame(Direction::Down), subject.node("run;a")).width(), 400.0);
    assert_eq!(subject.picture.shading.colouring(), Colouring::Value);
    assert_eq!(subject.picture.heading(), "samples, max over 2 ranks; sizes show the mean");
}

#[test]
fn imbalance_shows_in_colour_and_in_the_skyline() {
    let state = ViewState { colouring: Some(Colouring::Imbalance), ..ViewState::default() };
    let subject = Subject::of_ranks(&["r;even 5\nr;odd 1", "r;even 5\nr;odd 1", "r;even 5\nr;odd 10"], state);
    let stage = subject.stage();
    assert_eq!(stage.colour(subject.node("r;even")), Theme::LIGHT.heat(0.0));
    assert_eq!(stage.colour(subject.node("r;odd")), Theme::LIGHT.heat(0.8125));
    assert_eq!(stage.skyline(subject.node("r;odd")).unwrap(), [1.0, 1.0, 10.0]);
}

#[test]
fn many_small_callees_are_one_shape_and_no_self_cost() {
    let stacks: String =
        (0..20_000).map(|callee| format!("r;f{callee} 1\n")).chain(["r;f5_big 20000\n".into()]).collect();
    for (order, crowds) in [(Order::Value, 1), (Order::Name, 2)] {
        let subject = Subject::of_ranks(&[&stacks], ViewState { order, ..ViewState::default() });
        let scene = subject.flame(Direction::Down);
        let count = |target: &Target| if let Target::Crowd { places, .. } = target { places.len() } else { 0 };
        assert_eq!(
            (scene.hits.len(), scene.hits.iter().map(|hit| count(&hit.target)).sum::<usize>()),
            (2 + crowds, 20_000)
        );
        assert!((0..800).all(|x| scene.target_at(emath::pos2(x as f32 + 0.5, 40.0)).is_some()));
        assert!(
            subject.ring(RingLayout::Angle, None).marks.len() < 6
                && subject.ring(RingLayout::Equal, None).marks.len() < 6
        );
    }
}

#[test]
fn a_search_counts_each_stack_once() {
    let subject = Subject::of_ranks(
        &["r;walk;walk 6\nr;Walk;x 2\nr 2"],
        ViewState { search: "^walk".into(), ..ViewState::default() },
    );
    let matches = subject.picture.matches.as_ref().unwrap();
    assert_eq!((matches.contexts, matches.total_share), (3, 0.8));
}

#[test]
fn polymetric_boxes_follow_their_channels() {
    let mut state = ViewState::default();
    (state.polymetric.width, state.polymetric.height) = ("self".parse().unwrap(), "samples:imbalance".parse().unwrap());
    let subject = Subject::of_ranks(&["r;even 50\nr;odd 0", "r;even 50\nr;odd 50"], state);
    let (diagram, size) =
        (subject.diagram(), |diagram: &Diagram, path| diagram.box_of(subject.node(path)).unwrap().size());
    let (root, even, odd) = (size(&diagram, "r"), size(&diagram, "r;even"), size(&diagram, "r;odd"));
    assert!((even.x - root.x - 2.0 * (odd.x - root.x)).abs() < 1e-3);
    assert!(even.y < root.y && root.y < odd.y);
}

#[test]
fn the_polymetric_view_opens_on_the_significant_nodes() {
    let deep = (0..300).map(|level| format!("level{level}")).collect::<Vec<_>>().join(";");
    let stacks: String = (0..30_000)
        .map(|leaf| format!("r;f{};g{leaf} 1\n", leaf % 300))
        .chain([format!("r;{deep};hot 9000")])
        .collect();
    let subject = Subject::new(&stacks);
    let diagram = subject.diagram();
    assert!(diagram.box_of(subject.node(&format!("r;{deep};hot"))).is_some());
    assert!(diagram.size.x <= SIZE.x && diagram.size.y <= SIZE.y);
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn children_fit_their_parents_and_nothing_overlaps(run in random_run(), by_name: bool) {
        let (folder, order) = (Folder::new(), if by_name { Order::Name } else { Order::Value });
        let subject = Subject::of_path(run.write(&folder, "run"), ViewState { order, ..ViewState::default() });
        let tree = subject.picture.tree();
        let (icicle, ring) = (subject.flame(Direction::Down), subject.ring(RingLayout::Angle, None));
        for (node, parent) in tree.nodes().filter_map(|node| Some((node, tree.parent(node)?))).filter(|(node, _)| *node != tree.top()) {
            if reach(&icicle, node).is_some() {
                let (inner, outer) = (cell(&icicle, node), cell(&icicle, parent));
                prop_assert!(inner.left() >= outer.left() && inner.right() <= outer.right() && inner.top() == outer.bottom());
                prop_assert!((f64::from(inner.width()) - 800.0 * subject.picture.share(node)).abs() <= 1.0);
            }
            if reach(&ring, node).is_some() {
                let (inner, outer) = (sector(&ring, node), sector(&ring, parent));
                prop_assert!(inner.start >= outer.start - 1e-5 && inner.end <= outer.end + 1e-5);
            }
        }
        for area in label_areas(&icicle) {
            prop_assert!(icicle.hits.iter().any(|hit| matches!(hit.outline, Outline::Box(cell) if cell.contains_rect(area))));
        }
        let diagram = subject.diagram();
        let boxes = tree.nodes().filter_map(|node| diagram.box_of(node));
        let areas: Vec<Rect> = boxes.chain(label_areas(&diagram.scene(&subject.stage(), diagram.size, Camera::default()))).collect();
        for (position, area) in areas.iter().enumerate() {
            prop_assert!(!areas[..position].iter().any(|other| other.shrink(0.01).intersects(*area)), "{:?} overlaps", area);
        }
    }
}

#[test]
fn a_magnified_ring_leaves_out_nothing_that_is_in_view() {
    let stacks: String =
        (0..300).map(|leaf| format!("r;a{};b{};c{leaf} {}\n", leaf % 7, leaf % 31, 1 + leaf % 5)).collect();
    let (subject, settings) = (Subject::new(&stacks), RingSettings::default());
    let (whole, mut seen) = (ring::layout(&subject.stage(), SIZE, settings, Camera::default()), 0);
    for step in 0..60u8 {
        let mut camera = Camera::default();
        camera.zoom_about(
            (SIZE * vec2(f32::from(step % 10) / 9.0, f32::from(step / 10) / 5.0)).to_pos2(),
            4.0,
            1.0..=12.0,
        );
        let near = ring::layout(&subject.stage(), SIZE, settings, camera);
        for hit in whole.hits.iter().filter(|hit| hit.target.node().is_some()) {
            if near.bounds().contains(camera.screen_from_world(hit.outline.middle())) {
                assert!(near.outline_of(&hit.target).is_some(), "{:?} at step {step}", hit.target);
                seen += 1;
            }
        }
    }
    assert!(seen > 1000, "{seen}");
}
