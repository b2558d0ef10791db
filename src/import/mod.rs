//! Turns paths into runs. Each format is a sniffer and a parser; this layer also decides which files belong together.

mod assemble;
mod clues;
mod discover;
mod example;
mod foreign;
mod format;
mod inputs;
mod member;
mod naming;
pub(crate) mod numbered;
mod overwriting;
mod plan;
mod rank_sets;

mod bytes;
mod call_graph;
mod json;
mod lines;
mod packing;
mod source;
mod threads;
mod xml;

mod caliper;
mod callgrind;
pub(crate) mod cct;
mod chrome;
mod cpuprofile;
mod cube;
mod firefox;
mod folded;
mod hatchet;
mod hpctoolkit;
mod otf2;
mod paraver;
mod perf;
pub(crate) mod pprof;
pub mod recording;
mod speedscope;
mod tau;

use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;

use example::load_example;
pub use folded::FoldedValues;
pub use format::READABLE;
pub use inputs::{Inputs, with_more_runs};
use naming::name_apart;
pub use overwriting::check_not_input;
pub(crate) use source::decoded;

use crate::error::{Error, Result};
use crate::model::{Run, with_breakdown};
use crate::progress::Progress;
use crate::text::listed;
use discover::{Finder, Input};
use member::Member;

/// How to read a set of single-rank files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Grouping {
    /// As the ranks of one run
    Ranks,
    /// As a run each
    Runs,
}

/// Overrules what would be taken from the files' names and contents.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub struct Options {
    pub grouping: Option<Grouping>,
    pub folded_values: Option<FoldedValues>,
    /// Leaves out the files that cannot be read, with a warning.
    pub skips_broken: bool,
    /// Reads the durations of a Chrome trace that has JavaScript samples too.
    pub prefers_durations: bool,
    /// What is about to be written. A folder that holds an earlier one of it is read without that.
    #[serde(skip)]
    pub output: Option<PathBuf>,
}

#[derive(Clone, Default)]
pub struct Loaded {
    pub runs: Vec<Arc<Run>>,
    /// The files that were read.
    pub files: Vec<PathBuf>,
    /// Files in the given folders that are not profiles.
    pub ignored: Vec<PathBuf>,
}

impl Loaded {
    /// Says which files were passed over, if any were.
    pub fn ignored_note(&self) -> Option<String> {
        let names = self.ignored.iter().map(|path| path.file_name().unwrap_or_default().to_string_lossy());
        (!self.ignored.is_empty()).then(|| format!("not read as profiles: {}", listed(names, 5)))
    }
}

/// What a parser needs apart from its file.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    options: &'a Options,
    progress: &'a Progress,
}

/// The errors of the files that the user asked to skip.
struct Faults {
    may_skip: bool,
    skipped: Vec<Error>,
}

impl Faults {
    fn new(options: &Options) -> Self {
        Self { may_skip: options.skips_broken, skipped: Vec::new() }
    }

    fn count(&self) -> usize {
        self.skipped.len()
    }

    /// Fails with the error of the first file, whichever thread failed first, unless files may be skipped.
    fn sift<T>(&mut self, results: Vec<Result<T>>) -> Result<Vec<T>> {
        let (is_set, mut good) = (results.len() > 1, Vec::with_capacity(results.len()));
        for result in results {
            match result {
                Ok(value) => good.push(value),
                Err(error @ Error::File { .. }) if self.may_skip => self.skipped.push(error),
                Err(error) => return Err(if is_set { error.in_set() } else { error }),
            }
        }
        Ok(good)
    }

    fn warnings(&self) -> impl Iterator<Item = String> {
        const LISTED: usize = 10;
        let rest = self.count().checked_sub(LISTED).filter(|&rest| rest > 0).map(|rest| format!("skipped {rest} more"));
        self.skipped.iter().take(LISTED).map(|error| format!("skipped {error}")).chain(rest)
    }
}

/// Reads files and folders, in parallel. One bad file fails the whole call.
pub fn load(paths: &[PathBuf], options: &Options, progress: &Progress) -> Result<Loaded> {
    let job = Job { options, progress };
    let Finder { inputs, ignored, faults, .. } = Finder::search(paths, job)?;
    let runs = read_inputs(&inputs, faults, job);
    // This comes first, as it would be the cause of any other error.
    first_error(inputs.par_iter().map(|input| input.source.check_unchanged()).collect())?;
    Ok(Loaded { runs: runs?, files: inputs.iter().map(|input| input.source.path().into()).collect(), ignored })
}

fn read_inputs(inputs: &[Input], mut faults: Faults, job: Job<'_>) -> Result<Vec<Arc<Run>>> {
    job.progress.expect(inputs.iter().map(|input| input.source.size()).sum());
    let members = members(inputs, &mut faults, job)?;
    if members.is_empty() {
        return Err(faults.skipped.pop().unwrap_or_else(|| Error::Request("there is no profile to read".into())));
    }
    let plans = plan::plan(&members, job.options.grouping)?;
    let assemble = |plan| assemble::assemble(plan, job)?.into_iter().map(with_breakdown).collect();
    let runs = first_error(plans.par_iter().map(assemble).collect());
    let mut runs: Vec<Vec<Run>> =
        runs.map_err(|error| if members.len() > 1 && !faults.may_skip { error.in_set() } else { error })?;
    runs[0][0].about.warnings.extend(faults.warnings());
    Ok(naming::name_runs(&plans, runs))
}

/// Only its contents tell whether a file is a single rank. Folded stacks never say, and so they wait until the ranks
/// of a run are known and can share one tree.
fn members<'a>(inputs: &'a [Input], faults: &mut Faults, job: Job<'_>) -> Result<Vec<Member<'a>>> {
    let member = Member::new;
    let read = |input: &'a Input| match input.is_folded() {
        true if !job.options.skips_broken => Ok(vec![member(input, None)]),
        true => folded::read(&input.source, job).map(|_| vec![member(input, None)]),
        false => Ok((input.format.read)(&input.source, job)?.into_iter().map(|run| member(input, Some(run))).collect()),
    };
    let (of_tau, others): (Vec<&Input>, Vec<&Input>) = inputs.iter().partition(|input| input.format.is(&tau::FORMAT));
    let parsed = others.into_par_iter().map(read).collect();
    let mut members: Vec<Member<'a>> = faults.sift(parsed)?.into_iter().flatten().collect();
    members.extend(tau::read_folders(&of_tau, faults, job)?.into_iter().map(|(input, run)| member(input, Some(run))));
    members.sort_by_key(|member| std::ptr::from_ref(member.input));
    Ok(members)
}

/// The error of the first file, whichever thread failed first.
fn first_error<T>(results: Vec<Result<T>>) -> Result<Vec<T>> {
    results.into_iter().collect()
}

/// The start of a plain file as text, for telling Callscape's own small files from profiles.
pub fn first_words(path: &std::path::Path, bytes: u64) -> Option<String> {
    use std::io::Read;
    let file = path.is_file().then(|| std::fs::File::open(path).ok()).flatten()?;
    let mut start = Vec::new();
    decoded(file).take(bytes).read_to_end(&mut start).ok()?;
    Some(String::from_utf8_lossy(&start).into())
}

/// One of those small files, whole.
pub fn read_text(path: &std::path::Path) -> Result<String> {
    let text = std::fs::File::open(path).and_then(|file| std::io::read_to_string(decoded(file)));
    text.map_err(|error| crate::error::Error::file(path, crate::error::describe(&error)))
}
