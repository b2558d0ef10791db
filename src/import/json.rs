//! What the JSON formats share.

use std::fmt::Display;

use serde::Deserialize;
use serde_json::Value;

use super::Job;
use super::format::Format;
use super::source::Source;
use crate::error::{InFile, Result};
use crate::model::{Run, RunBuilder};

/// Each level of a nested tree is scanned once for each level above it. Python itself stops at a thousand.
const MAX_DEPTH: usize = 2000;

/// In one pass, ahead of those scans. A node's own fields may be one object deeper.
pub fn check_depth(text: &str) -> Result<(), String> {
    let (mut bytes, mut depth, mut is_quoted) = (text.bytes(), 0usize, false);
    while let Some(byte) = bytes.next().filter(|_| depth <= MAX_DEPTH + 1) {
        match byte {
            b'"' => is_quoted ^= true,
            b'\\' => _ = bytes.next(),
            b'{' if !is_quoted => depth += 1,
            b'}' if !is_quoted => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    if depth > MAX_DEPTH + 1 { Err(format!("is nested deeper than the limit of {MAX_DEPTH} frames")) } else { Ok(()) }
}

/// Gives `build` the whole text, and makes a run of what it adds.
pub fn read(
    source: &Source,
    format: &Format,
    job: Job<'_>,
    build: impl FnOnce(&str, &mut RunBuilder) -> Result<(), String>,
) -> Result<Vec<Run>> {
    let mut builder = RunBuilder::new(format.about(source));
    let text = source.read_text(job.progress, &mut builder.about.warnings)?;
    build(&text, &mut builder).in_file(source.path())?;
    drop(text);
    job.progress.check()?;
    Ok(vec![builder.finish()?])
}

/// `what` names the format, for the error.
pub fn parse<'a, T: Deserialize<'a>>(text: &'a str, what: &str) -> Result<T, String> {
    serde_json::from_str(text).map_err(|error| {
        let cause = crate::text::clipped(&error.to_string(), 300).into_owned();
        if error.is_eof() { format!("is cut short: {cause}") } else { format!("is not valid {what}: {cause}") }
    })
}

/// For a value inside a file. Lines and columns would count from its own start, so `what` must say where it is.
pub fn parse_part<'a, T: Deserialize<'a>>(text: &'a str, what: impl Display) -> Result<T, String> {
    serde_json::from_str(text).map_err(|error| {
        let cause = error.to_string();
        let cause = cause.rsplit_once(" at line ").map_or(cause.as_str(), |(cause, _)| cause);
        format!("{what} is not valid: {}", crate::text::clipped(cause, 300))
    })
}

/// Text without its quotes, and anything else as JSON.
pub fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}

/// The entries that are a number, a text or a truth value.
pub fn metadata<'a>(entries: impl IntoIterator<Item = (&'a String, &'a Value)>) -> Vec<(String, String)> {
    let is_simple = |(_, value): &(&String, &Value)| !(value.is_null() || value.is_array() || value.is_object());
    entries.into_iter().filter(is_simple).map(|(key, value)| (key.clone(), plain(value))).collect()
}

pub fn entry<T>(table: &[T], index: impl TryInto<usize> + Display + Copy, name: &str) -> Result<T, String>
where
    T: Copy,
{
    let found = index.try_into().ok().and_then(|index| table.get(index));
    found.copied().ok_or_else(|| format!("{name} has no entry {index}"))
}
