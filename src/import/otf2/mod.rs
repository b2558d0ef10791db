//! OTF2 archives, as Score-P and EZTrace write them: an anchor, global definitions, and two files for each location.

mod catalogue;
mod definitions;
mod events;
mod local;
mod one_sided;
mod records;

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::format::{Format, Head, Likeness};
use super::source::Source;
use super::{Job, first_error};
use crate::error::{Error, InFile, Result};
use crate::model::Run;
use crate::progress::Progress;
use crate::text::{counted, listed};
use crate::trace::TraceBuilder;
use catalogue::Catalogue;
use definitions::Definitions;
pub(super) use one_sided::execution;
use records::{Fields, Parsed};

pub const FORMAT: Format = Format { name: "otf2", extensions: &["otf2"], sniff, read };

fn sniff(head: &Head) -> Likeness {
    Likeness::clear_if(matches!(head.bytes[..], [3, 0x42 | 0x23, b'O', b'T', b'F', b'2', 0, ..]))
}

struct Anchor {
    event_chunk: u64,
    definition_chunk: u64,
    locations: u64,
    metadata: Vec<(String, String)>,
}

impl Anchor {
    fn parse(bytes: &[u8]) -> Parsed<Self> {
        let [3, order @ (0x42 | 0x23), b'O', b'T', b'F', b'2', 0, rest @ ..] = bytes else {
            return Err("is not the anchor file of an OTF2 trace");
        };
        let mut fields = Fields::new(rest, *order == 0x23);
        let [_layout, _format, major, minor, patch] = fields.array()?;
        let (event_chunk, definition_chunk) = (fields.full()?, fields.full()?);
        match fields.array()? {
            [1, 1] => {}
            [2, _] => return Err("keeps its events in SIONlib containers, which Callscape does not read"),
            [1, _] => return Err("is compressed in a way that Callscape does not read"),
            _ => return Err("was written with no files for its events"),
        }
        if ![event_chunk, definition_chunk].iter().all(|size| (256 << 10..=16 << 20).contains(size)) {
            return Err("states a chunk size that OTF2 does not allow, so it is damaged");
        }
        let (locations, _definitions) = (fields.full()?, fields.full()?);
        let mut metadata = vec![("OTF2 version".into(), format!("{major}.{minor}.{patch}"))];
        for key in ["machine", "creator", "description"] {
            metadata.extend(Some((key.into(), fields.text()?)).filter(|(_, value)| !value.is_empty()));
        }
        Ok(Self { event_chunk, definition_chunk, locations, metadata })
    }
}

/// Also gives the folder of the locations' files.
fn open(source: &Source, progress: &Progress) -> Result<(Anchor, Definitions, PathBuf)> {
    let path = source.path();
    let anchor = Anchor::parse(&source.read_bytes(progress)?).in_file(path)?;
    if !path.is_file() {
        return Err(Error::file(path, "is only the anchor of an OTF2 trace; name the file or its folder instead"));
    }
    // A link to the anchor may lie anywhere.
    let is_beside = |anchor: &Path| anchor.with_extension("def").exists();
    let place = Some(super::discover::resolved(path)).filter(|_| !is_beside(path)).filter(|real| is_beside(real));
    let (global, folder) = ["def", ""].map(|end| place.as_deref().unwrap_or(path).with_extension(end)).into();
    let definitions = Definitions::read(&global, anchor.definition_chunk)?;
    if (definitions.locations.len() as u64) < anchor.locations {
        let (found, stated) = (counted(definitions.locations.len(), "location"), anchor.locations);
        return Err(Error::file(&global, format_args!("defines {found}, but the anchor counts {stated}")));
    }
    Ok((anchor, definitions, folder))
}

fn read(source: &Source, job: Job<'_>) -> Result<Vec<Run>> {
    let (anchor, definitions, folder) = open(source, job.progress)?;
    let mut builder = TraceBuilder::new(FORMAT.about(source));
    builder.about.metadata.clone_from(&anchor.metadata);
    let catalogue = Catalogue::new(&definitions, &mut builder);

    let file = |id: u64, end: &str| folder.join(format!("{id}.{end}"));
    let size = |id: u64| file(id, "evt").metadata().map_or(0, |file| file.len());
    job.progress.expect(catalogue.threads.iter().map(|thread| size(thread.id)).sum());
    // A writer makes these files for all locations or for none. Without its own, a location's ids are wrong.
    let has_local = catalogue.threads.iter().any(|thread| size(thread.id) > 0 && has_records(&file(thread.id, "def")));
    let builder = std::sync::Mutex::new(builder);
    let read_thread = |thread: &catalogue::Thread| {
        let (events, local) = (file(thread.id, "evt"), file(thread.id, "def"));
        if thread.events == 0 && !events.exists() {
            return Ok(events::Outcome::empty(thread));
        }
        let local = match has_local && thread.events > 0 || local.exists() {
            true => local::Local::read(&local, anchor.definition_chunk)?,
            false => local::Local::default(),
        };
        events::read(&events, anchor.event_chunk, thread, &local, &catalogue, &builder, job.progress)
    };
    let outcomes = first_error(catalogue.threads.par_iter().map(read_thread).collect())?;
    let mut builder = builder.into_inner().expect("a reader panicked");
    if outcomes.iter().any(|outcome| outcome.was_paused) {
        builder.about.notes.push("recording was switched off for a while; that time counts for the open call".into());
    }
    if !catalogue.unread_metrics.is_empty() {
        let names = listed(&catalogue.unread_metrics, 3);
        builder.about.notes.push(format!("left out, since they are no counts that belong to calls: {names}"));
    }
    Ok(vec![builder.finish(outcomes.into_iter().map(|outcome| outcome.track).collect())?])
}

fn has_records(local: &Path) -> bool {
    local.metadata().is_ok_and(|file| file.len() > records::EMPTY_FILE)
}
