//! `callscape render`: views as a figure.

use std::path::PathBuf;

use super::arguments::LookArguments;
use super::output;
use super::request::Request;
use crate::error::Result;
use crate::export::{FigureFormat, save_figure};
use crate::progress::Progress;
use crate::query::recipe::{Length, Panel, Preset, Recipe};
use crate::query::{Needs, View};
use crate::views::figure::{Figure, Paper};

#[derive(clap::Args)]
#[command(mut_arg("scale", super::tracing::Scale::of_figure))]
pub struct RenderArguments {
    /// Ends in .pdf, .svg or .png
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    figure: FigureArguments,
    #[command(flatten)]
    request: Request,
    #[command(flatten)]
    look: LookArguments,
}

#[derive(clap::Args)]
#[command(next_help_heading = "The figure")]
struct FigureArguments {
    /// Several, with commas between them, make a panel each [default: icicle]
    #[arg(long, value_delimiter = ',')]
    view: Vec<View>,
    /// A panel with its own side, run, metric, colour, zoom, select or title, such as icicle,side=before
    #[arg(long, value_name = "VIEW[,KEY=VALUE]...", conflicts_with = "view")]
    panel: Vec<Panel>,
    /// Panels in a row [default: 2, or 1 in a narrow figure]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=26))]
    columns: Option<u32>,
    /// A width and a type size
    #[arg(long, value_name = "NAME")]
    preset: Option<Preset>,
    /// In pixels, or for print with a unit: 85mm, 7in, 500pt [default: 1200, or 180mm for PDF]
    #[arg(long, value_name = "LENGTH")]
    width: Option<Length>,
    /// As --width [default: what suits the view]
    #[arg(long, value_name = "LENGTH")]
    height: Option<Length>,
    /// No label is smaller [default: 7 for print]
    #[arg(long, alias = "font-size", value_name = "POINTS", value_parser = points)]
    type_size: Option<f32>,
    /// A PNG's resolution [default: 300 for print, or else 96]
    #[arg(long, value_name = "N")]
    dpi: Option<f32>,
    /// '' is none [default: none for print, or else the run's name]
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// In place of the line that says what the numbers are; '' is none
    #[arg(long, value_name = "TEXT")]
    subtitle: Option<String>,
    /// The most nodes in a panel that are named from outside [default: 4 to 7]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=50))]
    callouts: Option<u32>,
}

fn points(text: &str) -> Result<f32, &'static str> {
    text.trim_end_matches("pt").trim().parse().map_err(|_| "expected a number of points")
}

impl FigureArguments {
    fn apply(&self, recipe: &mut Recipe) {
        self.preset.iter().for_each(|preset| preset.apply(recipe));
        let panels: Vec<Panel> = self.view.iter().copied().map(Panel::of).chain(self.panel.iter().cloned()).collect();
        *recipe = Recipe {
            panels: if panels.is_empty() { std::mem::take(&mut recipe.panels) } else { panels },
            columns: self.columns.or(recipe.columns),
            width: self.width.or(recipe.width),
            height: self.height.or(recipe.height),
            type_size: self.type_size.or(recipe.type_size),
            dpi: self.dpi.or(recipe.dpi),
            title: self.title.clone().or(recipe.title.take()),
            subtitle: self.subtitle.clone().or(recipe.subtitle.take()),
            callouts: self.callouts.or(recipe.callouts),
            theme: recipe.theme,
            depth: recipe.depth,
            findings: recipe.findings,
        };
    }
}

pub fn run(RenderArguments { output: path, figure, request, look }: &RenderArguments) -> Result<()> {
    let (format, mut view) = (FigureFormat::of_path(path)?, request.view(Some(look))?);
    let recipe = &mut view.figure;
    recipe.dpi = request.timing.pixels().map(|pixels| 96.0 * f32::from(pixels)).or(recipe.dpi);
    figure.apply(recipe);
    (recipe.theme, recipe.depth) = (look.theme.or(recipe.theme), look.depth.or(recipe.depth));
    recipe.width = recipe.width.or((format == FigureFormat::Pdf).then_some(Length::millimetres(180.0)));
    // A slip should not wait for the inputs to load.
    Paper::new(recipe)?;
    let mut opened = request.open_view(view, Some(look), Some(&look.place), Needs::Least, Some(path))?;
    let figure = Figure::new(&mut opened.evaluator, &opened.state, &opened.figure, &Progress::default())?;
    save_figure(&figure, path)?.iter().for_each(|warning| output::warn(warning));
    Ok(())
}
