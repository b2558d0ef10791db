//! Findings on simulated programs, on profiles and on the corpus, and the catalog and its strategies.

mod catalog;
mod corpus;
mod profiles;
mod programs;
mod traces;

use std::sync::Arc;

use callscape::diagnose::{Diagnosis, Finding, diagnose};
use callscape::model::Run;
use callscape::progress::Progress;
use callscape::query::{DiagnosisSettings, Evaluator, ViewState};

use crate::support::Folder;

fn diagnosed(run: Run) -> Diagnosis {
    let mut evaluator = Evaluator::new(vec![Arc::new(run)]);
    diagnose(&mut evaluator, &ViewState::default(), &DiagnosisSettings::default(), &Progress::default()).unwrap()
}

fn by_command(folder: &Folder, arguments: &str) -> Diagnosis {
    serde_json::from_value(folder.json(&format!("diagnose {arguments}"))).unwrap()
}

/// The finest rule, the symptom and the cause, such as `late_sender/uneven_work: MPI_Recv [0] < solve [1]`.
fn summary(finding: &Finding) -> String {
    let place = |path: &[String], ranks: &[u32]| format!("{} {ranks:?}", path.last().map_or("", String::as_str));
    let rule = finding.hypothesis.as_ref().unwrap().rsplit('/').next().unwrap();
    let reason = Some(rule).filter(|rule| *rule != finding.kind && !rule.ends_with(|last: char| last.is_ascii_digit()));
    let cause = finding.cause.as_ref().map(|cause| format!(" < {}", place(&cause.path, &cause.ranks)));
    let reason = reason.map(|rule| format!("/{rule}")).unwrap_or_default();
    format!("{}{reason}: {}{}", finding.kind, place(&finding.path, &finding.ranks), cause.unwrap_or_default())
}

fn summaries(diagnosis: &Diagnosis) -> Vec<String> {
    diagnosis.findings.iter().map(summary).collect()
}
