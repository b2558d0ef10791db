//! Times each view of a loaded million-context tree, from the recipe to the file's bytes.
//!
//!     cargo bench --bench figures -- INPUTS
//!
//! `docs/benchmarks.md` says how to make the folder.

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Instant;

use callscape::error::{Error, Result};
use callscape::export::FigureFormat;
use callscape::import::{Inputs, Options};
use callscape::model::Run;
use callscape::progress::Progress;
use callscape::query::compare::Comparison;
use callscape::query::recipe::{Length, Panel, Recipe};
use callscape::query::{Evaluator, View, ViewState};
use callscape::views::figure::Figure;

const ROUNDS: usize = 5;

/// The median in milliseconds, and the file's size. Each round starts with nothing remembered.
fn time(runs: &[Arc<Run>], state: &ViewState, recipe: &Recipe, format: FigureFormat) -> Result<(f64, usize)> {
    let round = |_| {
        let (mut evaluator, start) = (Evaluator::new(runs.to_vec()), Instant::now());
        let figure = Figure::new(&mut evaluator, state, recipe, &Progress::default())?;
        let (bytes, _) = format.encode(&figure).map_err(Error::Request)?;
        Ok((start.elapsed(), bytes.len()))
    };
    let mut rounds = (0..ROUNDS).map(round).collect::<Result<Vec<_>>>()?;
    rounds.sort();
    Ok((rounds[ROUNDS / 2].0.as_secs_f64() * 1e3, rounds[0].1))
}

fn print_row(title: &str, runs: &[Arc<Run>], state: &ViewState, panels: &[Panel]) -> Result<()> {
    let at = |width| Recipe { panels: panels.into(), width: Some(Length::millimetres(width)), ..Recipe::default() };
    print!("| {title} |");
    for format in [FigureFormat::Svg, FigureFormat::Pdf, FigureFormat::Png] {
        print!(" {:.0} ms |", time(runs, state, &at(180.0), format)?.0);
    }
    println!(" {} kB |", time(runs, state, &at(85.0), FigureFormat::Pdf)?.1.div_ceil(1000));
    Ok(())
}

fn run(inputs: &Path) -> Result<()> {
    let paths = ["before.folded", "after.folded"].map(|name| vec![inputs.join(name)]).into();
    let inputs = Inputs { paths, ..Inputs::new(Vec::new(), Options::default()) };
    let (loaded, sets) = inputs.load_sets(&Progress::default())?;
    println!("| At 180 mm | SVG | PDF | PNG, 300 dpi | PDF at 85 mm |\n|---|--:|--:|--:|--:|");
    for view in [View::Icicle, View::Flame, View::Ring, View::Polymetric, View::Treemap, View::Flow, View::Callers] {
        print_row(view.title(), &loaded.runs[..1], &ViewState::default(), &[Panel::of(view)])?;
    }
    let (mut state, mut comparison) = (ViewState::default(), Comparison::default());
    (comparison.before.runs, comparison.after.runs) = (sets[0].clone(), sets[1].clone());
    state.data.comparison = Some(comparison);
    print_row("The difference of two", &loaded.runs, &state, &[Panel::of(View::Icicle)])?;
    print_row("Both over their difference", &loaded.runs, &state, &Panel::comparison(View::Icicle))
}

fn main() -> ExitCode {
    let Some(inputs) = std::env::args().skip(1).find(|argument| argument != "--bench") else {
        eprintln!("usage: cargo bench --bench figures -- INPUTS");
        return ExitCode::FAILURE;
    };
    run(Path::new(&inputs)).inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
