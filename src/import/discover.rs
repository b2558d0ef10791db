//! Finds the profiles among the given files and folders.

use std::path::{Path, PathBuf};

use hashbrown::{HashMap, HashSet};
use rayon::prelude::*;

use super::format::{self, Format, Head, Likeness, READABLE};
use super::numbered::NumberedName;
use super::packing::unpacked_name;
use super::recording::folder::MANIFEST;
use super::source::Source;
use super::{Faults, Job, callgrind, folded, foreign, hpctoolkit, paraver, tau};
use crate::error::{Error, Result, describe};

/// What a tool's folder may hold, richest first after a trace. The rest of such a folder is the tool's own business.
const TOOL_FILES: &[&str] = &[MANIFEST, "scout.cubex", "profile.cubex", "meta.db", "experiment.xml"];

pub struct Input {
    pub source: Source,
    pub format: &'static Format,
    /// Found by looking through a folder, as opposed to named by the user.
    pub was_found: bool,
}

impl Input {
    pub fn is_folded(&self) -> bool {
        self.format.is(&folded::FORMAT)
    }
}

pub struct Finder<'a> {
    job: Job<'a>,
    seen: HashSet<PathBuf>,
    /// For the first file of a known but unreadable format.
    advice: Option<Error>,
    pub inputs: Vec<Input>,
    pub ignored: Vec<PathBuf>,
    pub faults: Faults,
}

impl<'a> Finder<'a> {
    pub fn search(paths: &[PathBuf], job: Job<'a>) -> Result<Self> {
        let (seen, faults) = (HashSet::new(), Faults::new(job.options));
        let mut finder = Self { job, seen, advice: None, inputs: Vec::new(), ignored: Vec::new(), faults };
        let (folders, files): (Vec<bool>, Vec<PathBuf>) =
            paths.iter().map(|path| (path.is_dir(), hpctoolkit::main_file(path))).unzip();
        let mut position = 0;
        for batch in folders.chunk_by(|a, b| !a && !b) {
            let paths = &files[position..position + batch.len()];
            position += batch.len();
            if batch[0] { finder.add_folder(&paths[0])? } else { finder.add_files(paths)? }
        }
        Ok(finder)
    }

    /// Also keeps a link to an enclosing folder from being followed for ever.
    fn is_new(&mut self, path: &Path) -> bool {
        self.seen.insert(resolved(path))
    }

    /// Beside `out-01` and `out-02` for its threads, callgrind leaves an empty `out`.
    fn without_placeholders<'p>(&mut self, files: &'p [PathBuf]) -> Vec<&'p PathBuf> {
        let is_placeholder = |path: &&PathBuf| {
            let is_its_part = |other: &&PathBuf| {
                let rest = other.as_os_str().as_encoded_bytes().strip_prefix(path.as_os_str().as_encoded_bytes());
                matches!(rest, Some([b'-' | b'.', digit, ..]) if digit.is_ascii_digit())
            };
            let is_callgrind =
                |other: &PathBuf| named_file(other).is_ok_and(|input| input.format.is(&callgrind::FORMAT));
            path.metadata().is_ok_and(|file| file.is_file() && file.len() == 0)
                && files.iter().find(is_its_part).is_some_and(is_callgrind)
        };
        let (placeholders, rest): (Vec<_>, Vec<_>) = files.iter().partition(is_placeholder);
        self.ignored.extend(placeholders.into_iter().cloned());
        rest
    }

    fn add_files(&mut self, paths: &[PathBuf]) -> Result<()> {
        let fresh: Vec<PathBuf> = paths.iter().filter(|path| self.is_new(path)).cloned().collect();
        let fresh = self.without_placeholders(&fresh);
        let inputs = fresh.par_iter().map(|path| self.job.progress.check().and_then(|()| named_file(path))).collect();
        self.inputs.extend(self.faults.sift(inputs)?);
        Ok(())
    }

    fn add_folder(&mut self, root: &Path) -> Result<()> {
        let (inputs, ignored, faults) = (self.inputs.len(), self.ignored.len(), self.faults.count());
        let (was_seen, mut doubtful, mut had_files) = (self.seen.contains(&resolved(root)), Vec::new(), false);
        let mut pending = vec![root.to_path_buf()];
        self.advice = None;
        while let Some(folder) = pending.pop() {
            if !self.is_new(&folder) {
                continue;
            }
            let (folders, mut files): (Vec<_>, Vec<_>) = entries(&folder)?.into_iter().partition(|path| path.is_dir());
            had_files |= !files.is_empty();
            let is_anchor = |file: &PathBuf| format::extension(file) == "otf2";
            let tool_file = || TOOL_FILES.iter().find_map(|name| files.iter().find(|file| file_name(file) == *name));
            match files.iter().find(|file| is_anchor(file)).or_else(tool_file).cloned() {
                // A second profile under a name of the user's choosing is a run of its own.
                Some(richest) => files.retain(|file| *file == richest || is_anchor(file) || is_renamed_cube(file)),
                None => pending.extend(folders.into_iter().rev()),
            }
            // Sockets and pipes would block; a broken link is reported on opening.
            files.retain(|file| (file.is_file() || !file.exists()) && !hpctoolkit::is_companion(file));
            files.retain(|file| !paraver::is_companion(file));
            let output = self.job.options.output.as_deref().map(resolved);
            files.retain(|file| {
                let file = resolved(file);
                Some(&file) != output.as_ref() && self.seen.insert(file)
            });
            self.sort_files(&files, &mut doubtful)?;
        }
        if self.inputs.len() == inputs && self.advice.is_none() {
            self.inputs.append(&mut doubtful);
        }
        self.ignored.extend(doubtful.iter().map(|input| input.source.path().to_path_buf()));
        let has_nothing = self.inputs.len() == inputs && self.faults.count() == faults;
        if has_nothing && !was_seen && (self.ignored.len() > ignored || !had_files) {
            let plain = || Error::file(root, format_args!("holds no profile; Callscape reads {READABLE}"));
            self.faults.sift::<()>(vec![Err(self.advice.take().unwrap_or_else(plain))])?;
        }
        Ok(())
    }

    /// Sorts the files of one folder into profiles, doubtful ones and the rest.
    fn sort_files(&mut self, files: &[PathBuf], doubtful: &mut Vec<Input>) -> Result<()> {
        let progress = self.job.progress;
        let sniff = |path: &PathBuf| {
            progress.check()?;
            let source = Source::open(path)?;
            let (head, format, likeness) = Head::identify(&source)?;
            let advice = (likeness < Likeness::Clear).then(|| foreign::advice(path, &head)).flatten();
            Ok((source, format, likeness, NumberedName::of_file(path).words, advice))
        };
        let sniffed = self.without_placeholders(files).into_par_iter().map(sniff).collect();
        let sniffed = self.faults.sift(sniffed)?;

        // A file that is named like a profile beside it is one too. If it is broken, that must be an error.
        let clear = sniffed.iter().filter(|(_, _, likeness, ..)| *likeness == Likeness::Clear);
        let format_of_pattern: HashMap<_, _> = clear.map(|(_, format, _, words, _)| (words.clone(), *format)).collect();
        for (source, format, likeness, words, advice) in sniffed {
            let known = (likeness == Likeness::Clear)
                .then_some(format)
                .or_else(|| format_of_pattern.get(&words).copied())
                .or_else(|| by_name(&source));
            match known {
                Some(format) => self.inputs.push(Input { source, format, was_found: true }),
                None if likeness == Likeness::Possible => doubtful.push(Input { source, format, was_found: true }),
                None => {
                    self.advice = self.advice.take().or(advice.map(|advice| Error::file(source.path(), advice)));
                    self.ignored.push(source.path().into());
                }
            }
        }
        Ok(())
    }
}

pub fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}

/// In lower case, and without the ending of compression.
pub fn file_name(path: &Path) -> String {
    unpacked_name(&path.file_name().unwrap_or_default().to_string_lossy()).to_lowercase()
}

fn by_name(source: &Source) -> Option<&'static Format> {
    match file_name(source.path()).as_str() {
        MANIFEST => Some(&super::recording::FORMAT),
        "meta.db" => Some(&hpctoolkit::DATABASE),
        "experiment.xml" => Some(&hpctoolkit::XML),
        _ if tau::numbers_in_name(source.path()).is_some() => Some(&tau::FORMAT),
        _ => format::by_extension(source),
    }
}

fn named_file(path: &Path) -> Result<Input> {
    let source = Source::open(path)?;
    let (head, format, likeness) = Head::identify(&source)?;
    if head.is_whole && head.text.trim().is_empty() {
        return Err(Error::file(path, "is empty"));
    }
    let is_by_lines = head.is_text() && !head.is_json() && !head.text.trim_start().starts_with('<');
    if is_by_lines && head.text.trim_end().contains('\r') && !head.text.contains('\n') {
        return Err(Error::file(
            path,
            "ends its lines in a carriage return with no line feed; convert it with mac2unix",
        ));
    }
    let format = match (likeness, foreign::advice(path, &head), by_name(&source)) {
        (Likeness::Clear | Likeness::Possible, ..) => format,
        (_, Some(advice), _) => return Err(Error::file(path, advice)),
        (_, _, Some(format)) => format,
        (Likeness::Faint, ..) => format,
        _ => return Err(Error::file(path, format_args!("is in no format that Callscape reads: {READABLE}"))),
    };
    Ok(Input { source, format, was_found: false })
}

fn is_renamed_cube(file: &Path) -> bool {
    let name = file_name(file);
    let is_tool_output = ["scout", "profile", "summary", "trace", "scout+profile"].map(|stem| format!("{stem}.cubex"));
    name.ends_with(".cubex") && !is_tool_output.contains(&name)
}

/// Without hidden files, and with `p8` before `p27`.
pub fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let listing = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = listing.map_err(|error| Error::file(folder, describe(&error)))?;
    paths.retain(|path| !path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".")));
    paths.sort_by_cached_key(|path| (NumberedName::of_file(path).natural_order(), path.clone()));
    Ok(paths)
}
