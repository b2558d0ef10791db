//! Short, distinct names for runs, taken from their paths.

use std::path::Path;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::packing::unpacked_name;
use super::plan::Plan;
use crate::model::Run;

/// File names that tools choose, and that therefore say nothing about the run.
const GENERIC_STEMS: &[&str] =
    &["profile", "scout", "summary", "trace", "traces", "eztrace_log", "meta", "experiment", "profile.0.0.0"];

/// A run from a `.cct` file keeps its name. The two runs of a folded file bring a word that tells them apart.
pub(super) fn name_runs(plans: &[Plan<'_>], runs: Vec<Vec<Run>>) -> Vec<Arc<Run>> {
    let mut runs_in_folder: HashMap<&Path, usize> = HashMap::new();
    plans.iter().for_each(|plan| *runs_in_folder.entry(plan.folder()).or_default() += 1);
    let mut named = Vec::new();
    for (plan, runs) in plans.iter().zip(runs) {
        let name = name_of(plan, runs_in_folder[plan.folder()] == 1);
        let has_variants = runs.len() > 1;
        for mut run in runs {
            if has_variants {
                run.about.name = format!("{name} ({})", run.about.name);
            } else if run.about.name.is_empty() {
                let variant = run.about.rank_files.first().map_or("", |file| &file.variant);
                run.about.name = if variant.is_empty() { name.clone() } else { format!("{name} ({variant})") };
            }
            named.push(Arc::new(run));
        }
    }
    name_apart(named)
}

fn name_of(plan: &Plan<'_>, is_alone_in_folder: bool) -> String {
    let stems = plan.origins().map(stem);
    let pattern = stems.reduce(|pattern, stem| common_pattern(&pattern, &stem)).unwrap_or_default();
    let stands_for_folder = plan.parts.len() > 1 || plan.first().input.was_found;
    let says_nothing = GENERIC_STEMS.contains(&pattern.to_lowercase().as_str());
    folder_names(plan.folder())
        .pop()
        .filter(|_| is_alone_in_folder && (stands_for_folder || says_nothing))
        .unwrap_or(pattern)
}

fn stem(path: &Path) -> String {
    if path.ends_with("-") {
        return "stdin".into();
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = unpacked_name(&name).trim_end_matches(".speedscope.json");
    let is_extension = |(stem, end): &(&str, &str)| !stem.is_empty() && end.chars().all(char::is_alphabetic);
    name.rsplit_once('.').filter(is_extension).map_or(name, |(stem, _)| stem).into()
}

/// `rank0.a` and `rank12.a` give `rank*.a`.
fn common_pattern(a: &str, b: &str) -> String {
    let pieces = |text: &str| -> Vec<String> {
        let characters: Vec<char> = text.chars().collect();
        let is_number = |c: &char| c.is_ascii_digit() || *c == '*';
        characters.chunk_by(|a, b| is_number(a) == is_number(b)).map(|piece| piece.iter().collect()).collect()
    };
    pieces(a).into_iter().zip(pieces(b)).map(|(a, b)| if a == b { a } else { "*".into() }).collect()
}

/// Outermost first.
fn folder_names(folder: &Path) -> Vec<String> {
    let absolute = std::path::absolute(folder.join(".")).unwrap_or_default();
    let resolved = if absolute.ends_with("..") { absolute.canonicalize().unwrap_or(absolute) } else { absolute };
    resolved.iter().skip(1).map(|name| name.to_string_lossy().into_owned()).collect()
}

/// Makes names distinct: by the innermost folder in which namesakes differ, or else by a number.
pub fn name_apart(mut runs: Vec<Arc<Run>>) -> Vec<Arc<Run>> {
    let mut namesakes: HashMap<String, Vec<usize>> = HashMap::new();
    runs.iter().enumerate().for_each(|(index, run)| namesakes.entry(run.about.name.clone()).or_default().push(index));
    for (name, indices) in namesakes.into_iter().filter(|(_, indices)| indices.len() > 1) {
        let paths: Vec<Vec<String>> = indices.iter().map(|&index| folder_names(&runs[index].about.path)).collect();
        let at = |path: &'_ [String], level: usize| path.iter().nth_back(level).cloned();
        let differ = |&level: &usize| paths.iter().any(|path| at(path, level) != at(&paths[0], level));
        let Some(level) = (0..paths[0].len()).find(differ) else { continue };
        for (&index, path) in indices.iter().zip(&paths) {
            let part = at(path, level).unwrap_or_default();
            Arc::make_mut(&mut runs[index]).about.name = if level == 0 { part } else { format!("{part}/{name}") };
        }
    }
    let mut taken = HashSet::new();
    for run in &mut runs {
        let name = run.about.name.clone();
        for number in 2.. {
            if taken.insert(run.about.name.clone()) {
                break;
            }
            Arc::make_mut(run).about.name = format!("{name} ({number})");
        }
    }
    runs
}
