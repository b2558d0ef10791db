//! The findings that views and reports show, and the few words in which they list one.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::{Diagnosis, Finding, Place, Verdict};
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::query::{ChosenFinding, Evaluator, View, ViewState};
use crate::text::{clipped, counted, percent};

/// Those of the files that the view names, or else the checks' and then the search's.
pub fn gather(evaluator: &mut Evaluator, state: &ViewState, progress: &Progress) -> Result<Diagnosis> {
    let Some((first, others)) = state.findings.files.split_first() else {
        let mut all = super::diagnose(evaluator, &state.as_diagnosed(), &state.findings.search, progress)?;
        match evaluator.runs().iter().find(|run| run.about.name == all.run).map(|run| super::faults(run, progress)) {
            Some(Ok(faults)) => _ = all.findings.splice(..0, faults),
            Some(Err(Error::Cancelled)) => return Err(Error::Cancelled),
            Some(Err(error)) => all.notes.push(format!("one-sided communication is not checked: {error}")),
            None => {}
        }
        return Ok(all);
    };
    let mut all = Diagnosis::read(first)?;
    for file in others {
        all.findings.append(&mut Diagnosis::read(file)?.findings);
    }
    all.findings.sort_by(|a, b| b.severity.total_cmp(&a.severity));
    Ok(all)
}

impl Diagnosis {
    /// By its start, as any input is told.
    pub fn is_in(path: &Path) -> bool {
        static KEY: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"^\s*\{(?s:.*)"findings"\s*:\s*\["#).expect("it is a valid pattern"));
        crate::import::first_words(path, 4096).is_some_and(|start| KEY.is_match(&start))
    }

    /// What to say if there are no findings at all.
    pub fn all_clear(&self) -> Option<String> {
        let open = self.search.iter().filter(|hypothesis| hypothesis.verdict == Verdict::Unknown).count();
        self.findings.is_empty().then(|| match open {
            0 => "No problem was found.".into(),
            _ => format!("No problem was found. This data leaves {} open.", counted(open, "question")),
        })
    }

    /// Changes `state` so that the view it returns proves the finding with this number.
    pub fn choose(&self, number: usize, state: &mut ViewState) -> Result<View> {
        let known = counted(self.findings.len(), "finding");
        let missing = || Error::Request(format!("there is no finding {number} in a list of {known}"));
        let (finding, diagnosed) =
            (self.findings.get(number.wrapping_sub(1)).ok_or_else(missing)?, state.as_diagnosed());
        state.data.run.clone_from(&diagnosed.data.run);
        let view = finding.show(state);
        state.findings.chosen = Some(ChosenFinding { number, runs: [diagnosed.data.run, state.data.run.clone()] });
        Ok(view)
    }
}

impl Finding {
    /// Whether each of the words stands in its kind, its text or its call paths, in either case.
    pub fn mentions(&self, words: &str) -> bool {
        let paths = self.path.iter().chain(self.cause.iter().flat_map(|cause| &cause.path));
        let texts = || [&self.kind, &self.title, &self.explanation].into_iter().chain(paths.clone());
        words.to_lowercase().split_whitespace().all(|word| texts().any(|text| text.to_lowercase().contains(word)))
    }

    /// How much it matters.
    pub fn weight(&self) -> String {
        match &self.level {
            Some(level) => level.clone(),
            None if self.severity > 0.0 => format!("{} of all time", percent(self.severity)),
            None => String::new(),
        }
    }

    /// Its weight and its places, in a line. `name` shortens a function's name.
    pub fn gist(&self, name: impl Fn(&str) -> String) -> String {
        let place = |place: &Place| {
            let ranks = place.rank_set().map(|ranks| format!("on {}", clipped(&ranks.describe(), 30)));
            Vec::from_iter(place.path.last().map(|last| format!("in {}", name(last))).into_iter().chain(ranks))
                .join(" ")
        };
        let symptom = place(&self.symptom());
        let cause = self.cause.as_ref().map(place).filter(|cause| !cause.is_empty() && *cause != symptom);
        let link = if self.level.is_some() { "and" } else { "caused" };
        let parts = [symptom, cause.map(|cause| format!("{link} {cause}")).unwrap_or_default(), self.weight()];
        Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(", ")
    }
}
