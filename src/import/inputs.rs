//! What it takes to open the same runs again.

use std::path::PathBuf;
use std::sync::Arc;

use hashbrown::HashSet;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Loaded, Options, load, load_example, name_apart};
use crate::error::Result;
use crate::model::Run;
use crate::progress::Progress;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Inputs {
    /// Each list was opened at one time, and so is a set of its own. An empty one is the bundled example.
    pub paths: Vec<Vec<PathBuf>>,
    pub options: Options,
    /// Runs that were closed, by name.
    pub without: Vec<String>,
}

impl Inputs {
    pub fn new(paths: Vec<PathBuf>, options: Options) -> Self {
        Self { paths: vec![paths], options, without: Vec::new() }
    }

    pub fn load(&self, progress: &Progress) -> Result<Loaded> {
        self.load_sets(progress).map(|(loaded, _)| loaded)
    }

    /// Also gives the names of the runs that each list of paths stands for.
    pub fn load_sets(&self, progress: &Progress) -> Result<(Loaded, Vec<Vec<String>>)> {
        let read = |paths: &Vec<PathBuf>| {
            if paths.is_empty() { load_example(progress) } else { load(paths, &self.options, progress) }
        };
        let (mut all, mut sets) = (Loaded::default(), Vec::new());
        for loaded in self.paths.par_iter().map(read).collect::<Vec<_>>() {
            let mut loaded = loaded?;
            sets.push(loaded.runs.iter().map(|run| run.about.first_file.clone()).collect::<HashSet<_>>());
            all.runs = with_more_runs(all.runs, loaded.runs);
            all.files.append(&mut loaded.files);
            all.ignored.append(&mut loaded.ignored);
        }
        // Beside other runs, one with no cost is a baseline of 0.
        let is_idle =
            |run: &Arc<Run>| run.about.format == "folded" && run.own(run.main_metric()).iter().all(|own| *own == 0.0);
        if let Some(run) = all.runs.first().filter(|_| all.runs.iter().all(is_idle)) {
            return Err(crate::error::Error::file(&run.about.path, "every count is 0, so there is no cost to show"));
        }
        all.runs.retain(|run| !self.without.contains(&run.about.name));
        let names = |set: &HashSet<PathBuf>| {
            all.runs
                .iter()
                .filter(|run| set.contains(&run.about.first_file))
                .map(|run| run.about.name.clone())
                .collect()
        };
        let names = sets.iter().map(names).collect();
        Ok((all, names))
    }

    /// The names of its files and folders.
    pub fn describe(&self) -> String {
        let name = |path: &PathBuf| path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned();
        let names = self
            .paths
            .iter()
            .flat_map(|paths| paths.iter().map(name).chain(paths.is_empty().then(|| "the example".into())));
        crate::text::listed(names, 2)
    }
}

/// A run that is there already is replaced.
pub fn with_more_runs(mut runs: Vec<Arc<Run>>, more: Vec<Arc<Run>>) -> Vec<Arc<Run>> {
    let fresh: HashSet<_> = more.iter().map(|run| run.about.first_file.clone()).collect();
    runs.retain(|run| !fresh.contains(&run.about.first_file));
    runs.extend(more);
    name_apart(runs)
}
