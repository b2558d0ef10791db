//! Finds what is wrong with a run, where and why, by a search through hypotheses.
//!
//! The knowledge is a [`Catalog`] of rules, the control is one of its strategies, and `evidence` answers for the
//! inputs. `search` needs nothing but those three.

mod catalog;
mod evidence;
mod faults;
mod features;
mod filter;
mod finding;
mod grouping;
mod history;
mod inputs;
mod search;
mod showing;
mod wording;

pub use catalog::{Catalog, Strategy};
pub use faults::faults;
pub use finding::{
    Diagnosis, Experiment, Finding, Gain, Hypothesis, Observation, Place, Proof, Stretch, Symptom, Verdict,
};
pub use inputs::key;
pub use showing::gather;

use crate::error::Result;
use crate::progress::Progress;
use crate::query::tables::{Cell, Kind, Table};
use crate::query::{DiagnosisSettings, Evaluator, ViewState};
use catalog::Report;
use evidence::{Evidence, Others, Subject};
use inputs::Inputs;
use search::{MOST_HYPOTHESES, Search};

/// Only the worst findings get a replay, as each takes as long as the trace.
const MOST_REPLAYS: usize = 5;

/// Of `state`, only its [`key`] counts: filters and the metric on show change nothing.
pub fn diagnose(
    evaluator: &mut Evaluator,
    state: &ViewState,
    settings: &DiagnosisSettings,
    progress: &Progress,
) -> Result<Diagnosis> {
    let catalog = &Catalog::load(&settings.rules)?;
    let inputs = Inputs::new(evaluator, state, progress)?;
    let name = settings.strategy.as_deref().unwrap_or(inputs.strategy());
    let (strategy, run) = (catalog.strategy(name)?, &inputs.run);
    let evidence = Evidence::new(catalog, Subject::new(run.clone(), inputs.ranks.clone())?, &inputs.others, progress);
    let search = Search::run(&evidence, strategy, &settings.refine)?;

    let main = &run.metrics()[run.main_metric()].name;
    let stand_in = run.wall_time().is_none().then(|| format!("Shares of all time are shares of {main}."));
    let (run, notes) = (run.about.name.clone(), inputs.notes.iter().cloned().chain(stand_in).collect());
    let mut diagnosis = Diagnosis { run, strategy: name.into(), notes, ..Diagnosis::default() };
    for group in grouping::groups(&search)? {
        let mut finding = wording::finding(&search, &group, diagnosis.findings.len() < MOST_REPLAYS)?;
        if let Some(proof) = finding.proof.as_mut().filter(|_| evaluator.runs().len() > 1) {
            proof.run = Some(diagnosis.run.clone());
        }
        match group.lead().rule().report {
            Report::Problem => diagnosis.findings.push(finding),
            Report::HotSpot => diagnosis.hot_spots.push(finding),
            Report::Improvement => diagnosis.improvements.push(finding),
        }
    }
    if let Some((run, ranks)) = inputs.baseline.clone().filter(|_| strategy.follows_up) {
        let earlier = Evidence::new(catalog, Subject::new(run, ranks)?, &Others::None, progress);
        let search = Search::run(&earlier, strategy, &[])?;
        for group in grouping::groups(&search)? {
            let told = wording::finding(&search, &group, false)?;
            history::follow_up(&mut diagnosis, (&group, told), [&earlier, &evidence])?;
        }
    }
    if search.tested.len() >= MOST_HYPOTHESES {
        diagnosis.notes.push(format!("The search stopped at its limit of {MOST_HYPOTHESES} hypotheses."));
    }
    let is_untested = |id: &&String| search.tested.iter().all(|one| one.hypothesis.id != **id);
    let untested = settings.refine.iter().filter(is_untested);
    diagnosis.notes.extend(untested.map(|id| format!("There is no hypothesis `{id}` to refine.")));
    diagnosis.search = search.into_tree();
    Ok(diagnosis)
}

/// The findings, a row each.
pub fn table(diagnosis: &Diagnosis) -> Table {
    let fields = [
        ("Finding", Kind::Words),
        ("Severity", Kind::Share),
        ("Call path", Kind::Code),
        ("Ranks", Kind::Words),
        ("Cause", Kind::Code),
        ("Ranks of cause", Kind::Words),
        ("Gain", Kind::Share),
    ];
    let mut table = Table::new("Findings", format!("{}: findings, as shares of all time", diagnosis.run), fields);
    for finding in &diagnosis.findings {
        let cells = |place: Place| {
            let ranks = place.rank_set().map(|ranks| ranks.to_string()).unwrap_or_default();
            [Cell::path(&place.path), Cell::Text(ranks)]
        };
        let places = [finding.symptom(), finding.cause.clone().unwrap_or_default()].into_iter().flat_map(cells);
        let gain = finding.gain.as_ref().map_or(f64::NAN, |gain| gain.share);
        table.push(
            [finding.title.as_str().into(), finding.severity.into()].into_iter().chain(places).chain([gain.into()]),
        );
    }
    table.without_blanks()
}
