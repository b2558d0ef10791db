//! Figures: their layout on a page, and their files.

use std::path::Path;

use callscape::import::{Options, load};
use callscape::progress::Progress;
use callscape::query::recipe::{Length, Palette, Panel, Recipe};
use callscape::query::{Evaluator, View, ViewState};
use callscape::views::figure::Figure;
use callscape::views::{Label, Outline, Placement, Target};
use emath::{Pos2, Rect, Vec2, vec2};
use proptest::prelude::*;

use crate::support::{Folder, seeded, succeeded};

pub const HOSTILE: &str = r#"<script>alert("&amp;")</script>\end{x}_$%#~^|`*"#;

pub fn example(run: &str) -> String {
    format!("{}/assets/example/{run}", env!("CARGO_MANIFEST_DIR"))
}

pub fn small() -> Folder {
    let before = "main;solve;smooth 40\nmain;solve;exchange;MPI_Wait 25\nmain;solve 5\nmain;read 29\nmain;tiny 1\n";
    let after = before.replace("smooth 40", "smooth 10").replace("read 29", "read 50");
    Folder::with(&[
        ("before", before),
        ("after", &after),
        ("hostile", &format!("main;{} 9\n", HOSTILE.replace(';', ""))),
    ])
}

/// The radius of discs that cover its capitals.
fn pen(label: &Label) -> f32 {
    (0.36 * label.size).min(label.width() / 2.0)
}

/// Where such discs lie.
fn spine(label: &Label) -> Vec<Pos2> {
    let half = label.width() / 2.0 - pen(label);
    let point = |offset: f32| match label.placement {
        Placement::Straight { angle, .. } => label.middle() + Vec2::angled(angle) * offset,
        Placement::Curved { centre, radius, angle } => {
            centre + radius * vec2((angle + offset / radius).sin(), -(angle + offset / radius).cos())
        }
    };
    (0..=40u8).map(|step| point(half * (f32::from(step) / 20.0 - 1.0))).collect()
}

fn check_layout(figure: &Figure, points: f32, view: View) -> Result<(), TestCaseError> {
    let labels: Vec<&Label> = figure.parts.iter().flat_map(|part| &part.scene.labels).collect();
    let spines: Vec<Vec<Pos2>> = labels.iter().map(|label| spine(label)).collect();
    prop_assert!(labels.len() > 1);
    for (at, (label, spine)) in labels.iter().zip(&spines).enumerate() {
        let (bounds, radius) = (Rect::from_points(spine), pen(label));
        prop_assert!(label.size * figure.paper.unit * 72.0 > points - 0.01, "{label:?} is too small");
        prop_assert!(Rect::from_min_size(Pos2::ZERO, figure.size).expand(1.0).contains_rect(bounds.expand(radius)));
        for (other, others) in labels.iter().zip(&spines).take(at) {
            let least = radius + pen(other) - 0.1;
            let meets = |point: &Pos2| others.iter().any(|it| it.distance(*point) < least);
            let is_near = bounds.expand(least).intersects(Rect::from_points(others));
            prop_assert!(!(is_near && spine.iter().any(meets)), "{label:?} meets {other:?}");
        }
        let marks = figure.parts.iter().flat_map(|part| &part.scene.marks);
        for mark in marks.filter(|mark| matches!(mark.target, Some(Target::Node(_)))) {
            let is_its_own = match mark.outline {
                Outline::Box(_) => matches!(view, View::Icicle | View::Flame),
                _ => view == View::Ring,
            };
            if is_its_own && mark.outline.contains(label.middle()) {
                prop_assert!(spine.iter().all(|&point| mark.outline.contains(point)), "{label:?} leaves its box");
            }
        }
    }
    Ok(())
}

fn random_ranks() -> impl Strategy<Value = Vec<String>> {
    const NAMES: [&str; 8] = [
        "i",
        "solve",
        "MPI_Allreduce",
        "libm.so`WWWWWWWWWWWW",
        "java/util/concurrent/ThreadPoolExecutor$Worker.run_[j]",
        "std::vector<std::pair<int, double>, std::allocator<int> >::push_back(int const&)",
        "größe",
        "do_syscall_64_[k]",
    ];
    let stack = prop::collection::vec(prop::sample::select(&NAMES[..]), 1..14);
    let line = (stack, 0..12u32).prop_map(|(stack, size)| format!("{} {}\n", stack.join(";"), 1 << size));
    prop::collection::vec(prop::collection::vec(line, 1..30).prop_map(|lines| lines.concat()), 2..4)
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn labels_keep_their_size_and_their_distance(
        ranks in random_ranks(), width in 70f32..190.0, points in 6f32..9.0, is_grey: bool, has_height: bool,
    ) {
        let folder = Folder::new();
        ranks.iter().enumerate().for_each(|(rank, stacks)| drop(folder.write(&format!("{rank}.folded"), stacks)));
        let progress = Progress::default();
        let mut evaluator = Evaluator::new(load(&[folder.path("")], &Options::default(), &progress).unwrap().runs);
        let mut state = ViewState::default();
        let first = ranks[0].lines().next().unwrap().rsplit_once(' ').unwrap().0;
        let picture = evaluator.picture(&state, callscape::query::Needs::Least, &progress).unwrap();
        state.set_note(picture.tree().path(picture.hot_path(picture.tree().top()).pop().unwrap()), first);
        use View::*;
        for view in [Icicle, Flame, Ring, Polymetric, Treemap, Flow, Callers, Ranks, HeatMap, Clusters] {
            let recipe = Recipe {
                panels: vec![Panel::of(view)],
                width: Some(Length::millimetres(width)),
                height: has_height.then_some(Length::millimetres(150.0)),
                type_size: Some(points),
                theme: is_grey.then_some(Palette::Grey),
                ..Recipe::default()
            };
            let figure = Figure::new(&mut evaluator, &state, &recipe, &progress).unwrap();
            prop_assert!((figure.inches().x * 25.4 - width).abs() < 0.01);
            prop_assert!(!has_height || (figure.inches().y * 25.4 - 150.0).abs() < 0.01);
            check_layout(&figure, points, view)?;
        }
    }
}

/// `NEW_GOLDEN=1` writes them afresh. Look at them before they are committed.
#[test]
fn figures_match_their_golden_files() {
    let folder = small();
    let cases = [
        (
            "icicle",
            "before --preset ieee --note tiny costs._.little --highlight MPI_Wait --rename smooth Jacobi".into(),
        ),
        (
            "comparison",
            "after --baseline before --width 120mm --theme grey --panel flame,side=before --panel flame".into(),
        ),
        ("views", format!("{} --width 180mm --view ring,treemap,ranks,heat-map --title Heat", example("heat-slow"))),
    ];
    for (name, options) in cases {
        folder.text(&format!("render {options} -o figure.svg"));
        let made = folder.read("figure.svg");
        let made: String = made.lines().filter(|line| !line.starts_with("<style>")).flat_map(|it| [it, "\n"]).collect();
        let golden = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/data/figures/{name}.svg"));
        if std::env::var_os("NEW_GOLDEN").is_some() {
            std::fs::write(&golden, &made).unwrap();
        }
        let golden = std::fs::read_to_string(golden).unwrap();
        made.lines().zip(golden.lines()).for_each(|(made, golden)| assert_eq!(made, golden, "in {name}"));
        assert_eq!(made.lines().count(), golden.lines().count());
    }
}

#[test]
fn a_recipe_gives_the_same_bytes_and_takes_new_data() {
    let folder = small();
    for ending in ["svg", "pdf", "png"] {
        let options = "--view icicle,ring --width 120mm --dpi 100 --note smooth hot --title T";
        folder.text(&format!("render before {options} --save-view fig.json -o one.{ending}"));
        succeeded(
            folder
                .command(&format!("render --view-file fig.json -o two.{ending}"))
                .env("RAYON_NUM_THREADS", "5")
                .output()
                .unwrap(),
        );
        let [one, two] = ["one", "two"].map(|name| std::fs::read(folder.path(&format!("{name}.{ending}"))).unwrap());
        assert!(one == two, "{ending}");
    }
    folder.text("render after --view-file fig.json -o new.svg");
    let figure = folder.read("new.svg");
    assert!([r#"width="120mm""#, ">hot<", "total 50 ", r#"<g id="panel-b">"#].iter().all(|part| figure.contains(part)));
    assert!(folder.warnings("render hostile --view-file fig.json -o new.svg").contains("note on smooth is left out"));
}

#[test]
fn a_png_records_its_resolution() {
    let folder = small();
    folder.text("render before --width 2in --height 144pt --type-size 5 --dpi 150 -o a.png");
    let decoder = png::Decoder::new(std::io::Cursor::new(std::fs::read(folder.path("a.png")).unwrap()));
    let info = decoder.read_info().unwrap().info().clone();
    assert_eq!((info.width, info.height, info.pixel_dims.unwrap().xppu), (300, 300, 5906));
}

#[test]
fn grey_keeps_the_sign_of_a_change() {
    let folder = small();
    folder.text("render after --baseline before --theme grey --width 85mm -o a.svg");
    let figure = folder.read("a.svg");
    for colour in regex::Regex::new(r##"="#(..)(..)(..)""##).unwrap().captures_iter(&figure) {
        assert!(colour[1] == colour[2] && colour[2] == colour[3], "{}", &colour[0]);
    }
    let is_hatched = |name: &str| {
        figure.split(&format!("<title>{name}\n")).nth(1).unwrap().lines().nth(1).unwrap().contains("url(#")
    };
    assert!(is_hatched("smooth") && !is_hatched("read"));
}

#[test]
fn absurd_figures_are_refused_and_leave_the_old_file() {
    let folder = small();
    folder.write("a.png", "old");
    folder.refuses("render before --width 14mm -o a.png", &["too small", "7 pt"]);
    folder.refuses("render before --width 900mm --height 900mm --dpi 4800 -o a.png", &["400 million"]);
    folder.refuses("render before --type-size 0.1 -o a.png", &["3 to 72"]);
    folder.refuses("render before --panel icicle,side=before -o a.png", &["comparison"]);
    folder.refuses("render before -o missing/a.pdf", &["missing/a.pdf", "cannot be written"]);
    assert_eq!(folder.read("a.png"), "old");
}

#[test]
#[ignore = "needs poppler-utils"]
fn a_pdf_is_vectors_and_real_text_in_embedded_fonts() {
    let folder = small();
    folder.text("render hostile --width 180mm --title Größe -o a.pdf");
    let tool = |name: &str, before: &[&str], after: &[&str]| {
        succeeded(std::process::Command::new(name).args(before).arg(folder.path("a.pdf")).args(after).output().unwrap())
    };
    let fonts = tool("pdffonts", &[], &[]);
    assert_eq!(
        fonts.lines().filter(|line| line.contains("+Inter") && line.contains("yes yes yes")).count(),
        2,
        "{fonts}"
    );
    assert_eq!((fonts.lines().count(), tool("pdfimages", &["-list"], &[]).lines().count()), (4, 2));
    let text = tool("pdftotext", &[], &["-"]);
    assert!(text.contains("Größe") && text.contains(&HOSTILE.replace(';', "")), "{text}");
    assert!(tool("pdfinfo", &[], &[]).contains("510.2"));
}

#[test]
fn a_side_of_a_comparison_is_as_it_ran() {
    let folder = Folder::with(&[
        ("old", "main;wrap 40\nmain;wrap;write 10\nmain;b 50\n"),
        ("new", "main;write 10\nmain;b 50\n"),
    ]);
    folder.text("render new --baseline old --panel icicle,side=before -o a.svg");
    assert!(folder.read("a.svg").contains("<title>wrap\ntotal 50 "));
    assert!(folder.text("diff old new --by function --format csv").contains("wrap,40,0,-40,-1,-50"));
}

#[test]
fn the_users_words_are_kept_or_said_to_be_missing() {
    let folder = small();
    folder.text("render before --width 60mm --rename smooth Smooth._.the._.whole._.grid(s) -o a.svg");
    assert!(folder.read("a.svg").contains(">Smooth") && !folder.read("a.svg").contains(">grid<"));
    assert!(folder.warnings("render before --zoom solve --note read HELLO -o a.svg").contains("outside the zoom"));
    assert!(!folder.read("a.svg").contains("HELLO"));
    assert!(folder.warnings("render before --view flow --highlight read -o a.svg").contains("only a view of the tree"));
    folder.refuses("render before -o b.svg --save-view b.svg", &["both the output and the saved view"]);
    folder.refuses("report before -o b.pdf", &[".html"]);
}
