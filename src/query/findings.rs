//! Which findings a view asks for, and which of them it shows.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{DiagnosisSettings, ViewState};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FindingsState {
    pub search: DiagnosisSettings,
    /// Findings in the JSON of `diagnose`. They stand in place of the search's own.
    pub files: Vec<PathBuf>,
    /// Words that a finding must hold to be shown.
    pub filter: String,
    /// Whether the window leaves its views without badges.
    pub is_hidden: bool,
    pub chosen: Option<ChosenFinding>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ChosenFinding {
    /// From 1, worst first.
    pub number: usize,
    /// The choice of run that was diagnosed, and the one that proves the finding.
    pub runs: [Option<String>; 2],
}

impl FindingsState {
    pub fn is_plain(&self) -> bool {
        *self == Self::default()
    }

    pub fn chosen_number(&self) -> Option<usize> {
        self.chosen.as_ref().map(|chosen| chosen.number)
    }
}

impl ViewState {
    /// What the findings are of. Going to a finding's proof does not change that.
    pub fn as_diagnosed(&self) -> Self {
        let mut state = self.clone();
        if let Some([diagnosed, _]) = state.findings.chosen.take().map(|it| it.runs).filter(|it| it[1] == self.data.run)
        {
            state.data.run = diagnosed;
        }
        state
    }
}
