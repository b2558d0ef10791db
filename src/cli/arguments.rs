//! The commands, and the options that several of them share.

use std::path::PathBuf;
use std::sync::Arc;

use clap::{Args, Parser, Subcommand};

use super::{export, filters, function, info, merge, ranks, render, scaling, top, tree, window};
use crate::import::{FoldedValues, Grouping, Inputs, Options};
use crate::model::{RankSet, Run};
use crate::progress::Progress;
use crate::query::compare::{Basis, Comparison};
use crate::query::recipe::Palette;
use crate::query::{
    Channel, Colouring, DataChoice, Derivation, Evaluator, Order, Over, RankMode, Reduction, RingLayout, ViewState,
};

/// Merges call-tree profiles from many ranks and runs, and shows where the time went.
///
/// With no command, opens the window.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub window: window::WindowArguments,
}

#[derive(Subcommand)]
pub enum Command {
    /// Say what was loaded
    Info(info::InfoArguments),
    /// List functions by self value
    Top(top::TopArguments),
    /// Print the calling-context tree
    Tree(tree::TreeArguments),
    /// Say what changed between two runs, or two sets of repetitions
    Diff(Box<super::diff::DiffArguments>),
    /// Cluster the ranks, and list a node's value on each
    Ranks(ranks::RanksArguments),
    /// Study a series of runs: its efficiency, and what scales worst
    Scaling(scaling::ScalingArguments),
    /// Say what is wrong, where and why, and what fixing it would gain
    Diagnose(Box<super::diagnose::DiagnoseArguments>),
    /// List the callers and callees of a function
    Calls(function::CallsArguments),
    /// Print a source file with the cost at each line
    Source(function::FunctionArguments),
    /// Draw a figure as PDF, SVG or PNG
    Render(Box<render::RenderArguments>),
    /// Write a summary, figures and tables as one HTML file
    Report(Box<super::report::ReportArguments>),
    /// Save runs and their ranks as one portable .cct file
    Merge(merge::MergeArguments),
    /// Write the tree as folded stacks, pprof, speedscope or CSV, or a trace as OTF2
    Export(export::ExportArguments),
    #[command(flatten)]
    Tracing(super::tracing::Command),
    #[command(flatten)]
    Phases(super::phases::Command),
    #[command(flatten)]
    Recording(super::recording::Command),
    #[command(flatten)]
    Manual(super::manual::Command),
}

/// For the commands that take runs as they are.
#[derive(Args)]
pub struct InputArguments {
    /// Profiles, or folders of them; `-` is standard input
    #[arg(value_name = "PATH", required = true)]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub reading: ReadingArguments,
}

impl InputArguments {
    pub fn inputs(&self) -> Inputs {
        let mut options = Options::default();
        self.reading.apply(&mut options);
        Inputs::new(self.paths.clone(), options)
    }
}

/// Which runs, for those commands.
#[derive(Args)]
#[command(next_help_heading = "What is taken")]
pub struct RunArguments {
    /// Only this run
    #[arg(long, value_name = "NAME")]
    run: Option<String>,
    #[command(flatten)]
    timing: super::tracing::TimingArguments,
}

impl RunArguments {
    fn choice(&self) -> DataChoice {
        let mut choice = DataChoice { run: self.run.clone(), ..DataChoice::default() };
        self.timing.apply(&mut choice);
        choice
    }

    pub fn takes_all(&self) -> bool {
        self.choice() == DataChoice::default()
    }

    pub fn among(&self, runs: Vec<Arc<Run>>) -> crate::error::Result<Vec<Arc<Run>>> {
        Evaluator::new(runs).chosen_runs(&self.choice(), &Progress::default())
    }
}

#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub struct ReadingArguments {
    /// Read single-rank files this way, whatever their names suggest
    #[arg(long = "as", value_name = "WAY")]
    grouping: Option<Grouping>,
    /// How many counts end each line of folded stacks [default: chosen per file]
    #[arg(long, value_name = "COUNT")]
    folded_values: Option<FoldedValues>,
    /// Leave out the files that cannot be read, with a warning for each
    #[arg(long)]
    skip_broken: bool,
    /// Of a Chrome trace that has JavaScript samples too, read the duration events
    #[arg(long)]
    durations: bool,
}

impl ReadingArguments {
    pub fn apply(&self, options: &mut Options) {
        options.grouping = self.grouping.or(options.grouping);
        options.folded_values = self.folded_values.or(options.folded_values);
        options.skips_broken |= self.skip_broken;
        options.prefers_durations |= self.durations;
    }
}

#[derive(Args)]
#[command(next_help_heading = "What is shown")]
pub struct DataArguments {
    /// One run, by the name that `info` gives it [default: the mean of all]
    #[arg(long, value_name = "NAME")]
    pub run: Option<String>,
    /// The file's own name for it [default: time, or what stands for it]
    #[arg(long, value_name = "NAME")]
    metric: Option<String>,
    /// A metric for --metric to name, such as 'ipc = PAPI_TOT_INS / PAPI_TOT_CYC'
    #[arg(long, value_name = "NAME = FORMULA")]
    derive: Vec<Derivation>,
    /// How the ranks' values become one [default: sum]
    #[arg(long, value_name = "HOW")]
    pub reduce: Option<Reduction>,
    /// What mean, min, max and imbalance are taken over [default: ranks]
    #[arg(long, value_name = "WHAT")]
    over: Option<Over>,
    /// Only these ranks, such as 0-3,8
    #[arg(long, value_name = "LIST")]
    ranks: Option<RankSet>,
    /// Only the ranks of this cluster, as `callscape ranks` numbers them
    #[arg(long, value_name = "N", conflicts_with = "ranks")]
    pub cluster: Option<u32>,
    /// Show a function, a module or a run under another name
    #[arg(long, num_args = 2, value_names = ["NAME", "NEW_NAME"], value_parser = clap::builder::NonEmptyStringValueParser::new())]
    rename: Vec<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Comparing")]
pub struct ComparingArguments {
    /// Compare with this run, or this folder of repetitions
    #[arg(long, value_name = "PATH")]
    pub baseline: Vec<PathBuf>,
    /// Compare what --balance or the like predicts with the run as it was measured
    #[arg(long, conflicts_with = "baseline")]
    pub against_measured: bool,
    /// Show the change in each node's share of its run
    #[arg(long)]
    share: bool,
    /// Colour by the change in self cost, not in the total
    #[arg(long)]
    self_change: bool,
    /// Draw both sides, in place of their difference
    #[arg(long)]
    side_by_side: bool,
}

impl ComparingArguments {
    /// `reduction` is the one that was asked for, if any.
    pub fn apply(&self, data: &mut DataChoice, reduction: Option<Reduction>) -> crate::error::Result<()> {
        let refuse = |cause: &str| Err(crate::error::Error::Request(cause.into()));
        let Some(Comparison { look, basis, .. }) = &mut data.comparison else {
            let is_asked = self.share || self.self_change || self.side_by_side;
            return if is_asked { refuse("there is nothing to compare with; name a --baseline") } else { Ok(()) };
        };
        (look.is_share, look.is_self) = (look.is_share || self.share, look.is_self || self.self_change);
        look.is_side_by_side |= self.side_by_side;
        *basis = match (reduction, data.over) {
            _ if data.run.is_some() && !self.against_measured => {
                return refuse("--run does not apply to a comparison; name the run's own path");
            }
            (None, _) => *basis,
            (Some(Reduction::Sum), _) => Some(Basis::Summed),
            (Some(Reduction::Mean), Over::Ranks) => Some(Basis::PerRank),
            (Some(Reduction::Mean), Over::Threads) => Some(Basis::PerThread),
            _ => return refuse("a comparison is of sums or of means"),
        };
        Ok(())
    }
}

/// An option that was given overrules the saved view.
fn overrule<T: Clone>(saved: &mut T, given: &Option<T>) {
    given.iter().for_each(|given| saved.clone_from(given));
}

impl DataArguments {
    pub fn apply(&self, data: &mut DataChoice) {
        data.run = self.run.clone().or(data.run.take());
        data.metric = self.metric.clone().or(data.metric.take());
        data.ranks = self.ranks.clone().or(data.ranks.take());
        for derivation in &self.derive {
            match data.derived.iter_mut().find(|known| known.name == derivation.name) {
                Some(known) => known.clone_from(derivation),
                None => data.derived.push(derivation.clone()),
            }
        }
        data.renames.extend(self.rename.chunks_exact(2).map(|pair| (pair[0].clone(), pair[1].clone())));
        overrule(&mut data.reduction, &self.reduce);
        overrule(&mut data.over, &self.over);
    }
}

#[derive(Args)]
#[command(next_help_heading = "Where")]
pub struct PlaceArguments {
    /// Start from this node, given as 'main;solve' or by a function's name
    #[arg(long, value_name = "CALL_PATH")]
    pub zoom: Option<String>,
    /// The node to mark or to study, given likewise
    #[arg(long, value_name = "CALL_PATH")]
    pub select: Option<String>,
    /// Put your own words on a node
    #[arg(long, num_args = 2, value_names = ["CALL_PATH", "TEXT"], allow_hyphen_values = true)]
    pub note: Vec<String>,
    /// Outline the path to this node
    #[arg(long, value_name = "CALL_PATH")]
    pub highlight: Vec<String>,
}

#[derive(Args)]
#[command(next_help_heading = "How it looks")]
pub struct LookArguments {
    /// What colour stands for [default: what suits the data]
    #[arg(long, alias = "color", value_name = "BY")]
    colour: Option<Colouring>,
    /// The order of siblings [default: value]
    #[arg(long, value_name = "BY")]
    order: Option<Order>,
    /// Highlight the frames that match a regular expression
    #[arg(long, value_name = "PATTERN")]
    search: Option<String>,
    /// Levels below the zoom root
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub depth: Option<u32>,
    /// The ring chart's layout [default: angle]
    #[arg(long, value_name = "LAYOUT")]
    layout: Option<RingLayout>,
    /// Polymetric: [METRIC:]total, self, min, mean, max or imbalance [default: total]
    #[arg(long, value_name = "CHANNEL")]
    box_width: Option<Channel>,
    /// Polymetric: as --box-width [default: self]
    #[arg(long, value_name = "CHANNEL")]
    box_height: Option<Channel>,
    /// Polymetric: as --box-width [default: as --colour]
    #[arg(long, alias = "box-color", value_name = "CHANNEL")]
    box_colour: Option<Channel>,
    /// Ranks: how their values are laid out [default: order]
    #[arg(long, value_name = "MODE")]
    chart: Option<RankMode>,
    /// Ranks: the second metric of the scatter plot
    #[arg(long, value_name = "METRIC")]
    against: Option<String>,
    /// Ranks and scaling: self values in place of totals
    #[arg(long = "self")]
    own: bool,
    /// Timeline: what to leave out, with commas between
    #[arg(long, value_name = "LAYERS", value_delimiter = ',')]
    without: Vec<crate::query::timeline::Layer>,
    /// Matrix: what passes between ranks [default: bytes]
    #[arg(long, value_name = "WHAT")]
    matrix: Option<crate::query::timeline::Exchange>,
    /// A folder in which to look for source files
    #[arg(long, value_name = "FOLDER")]
    source_path: Vec<PathBuf>,
    /// [default: print or light for a figure, the last one for the window]
    #[arg(long)]
    pub theme: Option<Palette>,
    #[command(flatten)]
    pub place: PlaceArguments,
    #[command(flatten)]
    series: scaling::SeriesArguments,
    #[command(flatten)]
    pub findings: super::overlay::OverlayArguments,
}

impl PlaceArguments {
    pub fn names_nodes(&self) -> bool {
        self.zoom.is_some() || self.select.is_some() || !self.note.is_empty() || !self.highlight.is_empty()
    }
}

impl LookArguments {
    pub fn apply(&self, state: &mut ViewState) {
        let (boxes, chart) = (&mut state.polymetric, &mut state.rank_chart);
        overrule(&mut state.order, &self.order);
        overrule(&mut state.search, &self.search);
        overrule(&mut state.ring.layout, &self.layout);
        overrule(&mut boxes.width, &self.box_width);
        overrule(&mut boxes.height, &self.box_height);
        overrule(&mut chart.mode, &self.chart.or(self.against.as_ref().map(|_| RankMode::Scatter)));
        overrule(&mut state.zoom, &self.place.zoom.as_deref().map(filters::path));
        state.selection = self.place.select.as_deref().map(filters::path).or(state.selection.take());
        (state.colouring, state.ring.depth) = (self.colour.or(state.colouring), self.depth.or(state.ring.depth));
        boxes.colour = self.box_colour.clone().or(boxes.colour.take());
        (chart.against, chart.shows_self) =
            (self.against.clone().or(chart.against.take()), chart.shows_self || self.own);
        state.timeline.hidden.extend(&self.without);
        state.timeline.matrix = self.matrix.or(state.timeline.matrix);
        self.series.apply(&mut state.scaling);
        self.findings.apply(&mut state.findings);
        state.scaling.shows_self |= self.own;
        state.source_path.extend(self.source_path.iter().cloned());
    }
}
