//! The `.pcf` file names states, events and their values, and the `.row` file the hosts.

use std::path::{Path, PathBuf};

use hashbrown::HashMap;

use crate::error::Result;
use crate::import::format::extension;
use crate::import::packing::unpacked_name;
use crate::import::source::Source;
use crate::progress::Progress;

#[derive(Default)]
pub struct Names {
    states: HashMap<u64, String>,
    /// Each type's label, and its place in `values`.
    kinds: HashMap<u64, (String, usize)>,
    values: Vec<HashMap<u64, String>>,
    hosts: Vec<String>,
}

fn sibling(file: &Path, end: &str) -> Option<PathBuf> {
    let name = file.file_name()?.to_string_lossy();
    let stem = Path::new(unpacked_name(&name)).file_stem()?.to_string_lossy();
    ["", ".gz", ".zst"]
        .into_iter()
        .map(|packing| file.with_file_name(format!("{stem}.{end}{packing}")))
        .find(|it| it.is_file())
}

/// Whether the file only names what is in a `.prv` file beside it.
pub fn is_companion(file: &Path) -> bool {
    matches!(extension(file).as_str(), "pcf" | "row") && sibling(file, "prv").is_some()
}

/// A number, and the rest of the line.
fn numbered(line: &str) -> Option<(u64, &str)> {
    let (number, rest) = line.split_once(char::is_whitespace)?;
    Some((number.parse().ok()?, rest.trim_start()))
}

impl Names {
    pub fn beside(trace: &Path, warnings: &mut Vec<String>) -> Result<Self> {
        let text = |end: &str| {
            let file = sibling(trace, end).or_else(|| sibling(&crate::import::discover::resolved(trace), end));
            file.map(|file| Source::open(&file)?.read_text(&Progress::default(), &mut Vec::new())).transpose()
        };
        let mut names = Self::default();
        names.add_labels(&text("pcf")?.unwrap_or_default());
        if names.kinds.is_empty() && names.states.is_empty() {
            warnings.push("no .pcf file beside it names its events, so calls are known only by their numbers".into());
        }
        let rows = text("row")?.unwrap_or_default();
        let hosts = rows.lines().map(str::trim).skip_while(|line| !line.starts_with("LEVEL NODE")).skip(1);
        names.hosts =
            hosts.take_while(|line| !line.is_empty() && !line.starts_with("LEVEL ")).map(Into::into).collect();
        Ok(names)
    }

    fn add_labels(&mut self, text: &str) {
        let mut section = "";
        for line in text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty()) {
            match (numbered(line), section) {
                (Some((state, name)), "STATES") => _ = self.states.insert(state, name.into()),
                (Some((_colour, rest)), "EVENT_TYPE") => {
                    let place = self.values.len() - 1;
                    self.kinds.extend(numbered(rest).map(|(kind, label)| (kind, (label.into(), place))));
                }
                (Some((value, name)), "VALUES") => _ = self.values.last_mut().map(|all| all.insert(value, name.into())),
                (None, _) if line.starts_with(char::is_alphabetic) => {
                    section = line;
                    self.values.extend((line == "EVENT_TYPE").then(HashMap::new));
                }
                _ => {}
            }
        }
    }

    pub fn of_state(&self, state: u64) -> String {
        let unnamed = || if state == 1 { "Running".into() } else { format!("state {state}") };
        self.states.get(&state).cloned().unwrap_or_else(unnamed)
    }

    /// Extrae shortens a long name, and gives the whole in brackets.
    pub fn of_value(&self, kind: u32, value: u64) -> Option<&str> {
        let name = self.values[self.kinds.get(&u64::from(kind))?.1].get(&value)?;
        let parts = name.strip_suffix(']').and_then(|name| name.split_once(" ["));
        Some(parts.filter(|(short, _)| short.contains("..")).map_or(name.as_str(), |(_, whole)| whole))
    }

    /// Without the description that follows it.
    pub fn of_counter(&self, kind: u32) -> String {
        let name = |(label, _): &(String, usize)| label.split(['(', '[']).next().map(|name| name.trim().to_owned());
        let name = self.kinds.get(&u64::from(kind)).and_then(name).filter(|name| !name.is_empty());
        name.unwrap_or_else(|| format!("counter {kind}"))
    }

    pub fn host(&self, node: usize) -> Option<&str> {
        self.hosts.get(node.checked_sub(1)?).map(String::as_str)
    }
}
