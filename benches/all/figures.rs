//! Each view of a loaded million-context tree, from the recipe to the file's bytes.

use std::sync::Arc;

use callscape::export::FigureFormat;
use callscape::import::{Inputs, Options};
use callscape::model::Run;
use callscape::progress::Progress;
use callscape::query::compare::Comparison;
use callscape::query::recipe::{Length, Panel, Recipe};
use callscape::query::{Evaluator, View, ViewState};
use callscape::views::figure::Figure;

use crate::Result;
use crate::table::{duration, head, row, target, time};
use crate::workshop::Workshop;

fn print_row(title: &str, runs: &[Arc<Run>], state: &ViewState, panels: &[Panel]) -> Result {
    let bytes = |millimetres, format: FigureFormat| {
        let recipe =
            Recipe { panels: panels.into(), width: Some(Length::millimetres(millimetres)), ..Recipe::default() };
        let figure = Figure::new(&mut Evaluator::new(runs.to_vec()), state, &recipe, &Progress::default())?;
        Result::Ok(format.encode(&figure)?.0.len())
    };
    let mut cells = Vec::new();
    for (format, limit) in [(FigureFormat::Svg, 0.3), (FigureFormat::Pdf, 1.0), (FigureFormat::Png, 1.0)] {
        let seconds = time(|| Ok(()), |()| bytes(180.0, format))?;
        cells.push(target(duration(seconds), seconds < limit));
    }
    let size = bytes(85.0, FigureFormat::Pdf)?.div_ceil(1000);
    cells.push(target(format!("{size} kB"), size < 1000));
    row(title, &cells);
    Ok(())
}

pub fn run(workshop: &Workshop) -> Result {
    let paths = ["before.folded", "after.folded"].map(|name| vec![workshop.input(name)]).into();
    let inputs = Inputs { paths, ..Inputs::new(Vec::new(), Options::default()) };
    let (loaded, sets) = inputs.load_sets(&Progress::default())?;
    head(&["A million contexts, at 180 mm", "SVG", "PDF", "PNG, 300 dpi", "PDF at 85 mm"]);
    for view in [View::Icicle, View::Flame, View::Ring, View::Polymetric, View::Treemap, View::Flow, View::Callers] {
        print_row(view.title(), &loaded.runs[..1], &ViewState::default(), &[Panel::of(view)])?;
    }
    let mut state = ViewState::default();
    state.data.comparison = Some(Comparison::of_runs(sets[0].clone(), sets[1].clone()));
    print_row("The difference of two", &loaded.runs, &state, &[Panel::of(View::Icicle)])?;
    print_row("Both over their difference", &loaded.runs, &state, &Panel::comparison(View::Icicle))?;
    row("Target", &["300 ms", "1 s", "1 s", "1,000 kB"].map(String::from));
    Ok(())
}
