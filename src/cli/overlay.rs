//! The options that draw findings on a figure, a report or the window.

use std::path::PathBuf;

use super::diagnose::SearchArguments;
use crate::diagnose::gather;
use crate::error::Result;
use crate::progress::Progress;
use crate::query::{Evaluator, FindingsState, View, ViewState};

#[derive(clap::Args)]
#[command(next_help_heading = "Findings")]
pub struct OverlayArguments {
    /// Draw the findings. A file of them among the PATHs stands in place of the search
    #[arg(long)]
    findings: bool,
    /// Take them from this JSON, as `diagnose --json` writes it
    #[arg(long, value_name = "FILE")]
    findings_from: Vec<PathBuf>,
    /// Only those that hold these words
    #[arg(long, value_name = "WORDS")]
    filter_findings: Option<String>,
    /// Show what proves the finding with this number
    #[arg(long, value_name = "N")]
    finding: Option<usize>,
    #[command(flatten)]
    search: SearchArguments,
}

impl OverlayArguments {
    pub fn are_asked_for(&self) -> bool {
        self.findings || !self.findings_from.is_empty() || self.filter_findings.is_some() || self.names_one()
    }

    pub fn names_one(&self) -> bool {
        self.finding.is_some()
    }

    pub fn apply(&self, state: &mut FindingsState) {
        self.search.apply(&mut state.search);
        if !self.findings_from.is_empty() {
            state.files.clone_from(&self.findings_from);
        }
        self.filter_findings.iter().for_each(|words| state.filter.clone_from(words));
        state.is_hidden &= !self.are_asked_for();
    }

    /// Gives the view that proves the finding, if one is named.
    pub fn choose(&self, evaluator: &mut Evaluator, state: &mut ViewState) -> Result<Option<View>> {
        self.finding.map(|number| gather(evaluator, state, &Progress::default())?.choose(number, state)).transpose()
    }
}
