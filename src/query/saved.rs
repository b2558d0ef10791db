//! A view as a small JSON file that names its inputs by relative path.

use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::ViewState;
use super::recipe::Recipe;
use crate::error::{Error, InFile, Result};
use crate::import::Inputs;

const VERSION: u32 = 1;
const MARK: &str = "\"callscape_view\"";

/// In memory its paths are as usable as any; in the file they start from the file's folder.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SavedView {
    callscape_view: u32,
    pub inputs: Inputs,
    pub state: ViewState,
    /// The window's tiles.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub layout: Option<serde_json::Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub bookmarks: Vec<Bookmark>,
    #[serde(skip_serializing_if = "Recipe::is_plain")]
    pub figure: Recipe,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bookmark {
    pub note: String,
    pub state: ViewState,
}

impl SavedView {
    pub fn new(inputs: Inputs, state: ViewState) -> Self {
        Self { callscape_view: VERSION, inputs, state, ..Self::default() }
    }

    pub fn is_one(path: &Path) -> bool {
        crate::import::first_words(path, 256).is_some_and(|start| start.contains(MARK))
    }

    pub fn read(path: &Path) -> Result<Self> {
        let text = crate::import::read_text(path)?;
        let fail = |error| Error::file(path, format_args!("is not a saved view: {error}"));
        match serde_json::from_str::<serde_json::Value>(&text).map_err(fail)?["callscape_view"].as_u64() {
            Some(version) if version == u64::from(VERSION) => {}
            Some(version) => {
                return Err(Error::file(
                    path,
                    format_args!("is a view of version {version}, which needs a newer Callscape"),
                ));
            }
            None => return Err(Error::file(path, "is not a saved view")),
        }
        let mut view: Self = serde_json::from_str(&text).map_err(fail)?;
        let folder = folder_of(path);
        view.paths().for_each(|path| *path = resolved(&folder.join(&*path)));
        Ok(view)
    }

    /// As it is to stand in the file at `path`.
    pub fn text(&self, path: &Path) -> Result<String> {
        if self.inputs.paths.iter().flatten().any(|input| input == "-") {
            return Err(Error::Request("a saved view names its inputs, and standard input has no name".into()));
        }
        let (mut view, folder) = (self.clone(), folder_of(path));
        view.paths().for_each(|path| *path = relative(&resolved(path), &folder));
        serde_json::to_string_pretty(&view).map(|text| text + "\n").in_file(path)
    }

    fn paths(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let states = [&mut self.state].into_iter().chain(self.bookmarks.iter_mut().map(|bookmark| &mut bookmark.state));
        self.inputs.paths.iter_mut().flatten().chain(states.flat_map(of_state))
    }
}

fn of_state(state: &mut ViewState) -> impl Iterator<Item = &mut PathBuf> {
    state.source_path.iter_mut().chain(&mut state.findings.files).chain(&mut state.findings.search.rules)
}

fn folder_of(file: &Path) -> PathBuf {
    file.canonicalize().unwrap_or_else(|_| resolved(file)).parent().unwrap_or(file).into()
}

/// Its last part stays as it is, since a link's name may say which rank it is.
fn resolved(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let in_folder = absolute
        .parent()
        .zip(absolute.file_name())
        .and_then(|(folder, name)| Some(folder.canonicalize().ok()?.join(name)));
    in_folder.or_else(|| absolute.canonicalize().ok()).unwrap_or(absolute)
}

/// With `/` on every system.
fn relative(path: &Path, folder: &Path) -> PathBuf {
    let shared = path.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
    let steps = folder.components().skip(shared).map(|_| Component::ParentDir).chain(path.components().skip(shared));
    let steps: Vec<_> = steps.map(Component::as_os_str).collect();
    match (shared, steps.is_empty()) {
        (0, _) => path.into(),
        (_, true) => ".".into(),
        _ => steps.join(std::ffi::OsStr::new("/")).into(),
    }
}
