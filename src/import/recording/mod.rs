//! What `callscape record` writes. `docs/recording-format.md` describes it.

mod clocks;
pub mod codes;
mod computing;
pub mod datatypes;
mod decode;
pub mod events;
pub(crate) mod folder;
mod handles;
mod moments;
pub mod names;
mod operations;
mod records;
mod survey;
pub(crate) mod symbols;
mod tracks;

use std::path::Path;

use rayon::prelude::*;

use super::discover::Finder;
use super::format::{Format, Head, Likeness};
use super::{Job, Options, first_error, otf2};
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::text::{counted, listed};
use events::{Event, Execution, Process, Rank, What};
use folder::{Listing, Manifest, RankFiles, Summary};
use handles::Comms;
use names::CallPath;

pub(super) const FORMAT: Format = Format {
    name: "recording",
    extensions: &[],
    sniff,
    read: |source, job| {
        Ok(vec![Recording::beside(source.path(), job.progress)?.run(FORMAT.about(source), job.progress)?])
    },
};

fn sniff(head: &Head) -> Likeness {
    Likeness::clear_if(head.has_json_key("callscape_recording", ""))
}

/// Reads what the checks need from a recording or an OTF2 trace.
pub fn load_execution(path: &Path, progress: &Progress) -> Result<Execution> {
    let finder =
        Finder::search(&[path.into()], Job { options: &Options::default(), progress }).map(|finder| finder.inputs)?;
    match &finder[..] {
        [input] if input.format.is(&FORMAT) => Recording::beside(input.source.path(), progress)?.execution(progress),
        [input] if input.format.is(&otf2::FORMAT) => otf2::execution(&input.source, progress),
        [_, _, ..] => Err(Error::file(path, "holds several runs; name one of them")),
        _ => Err(Error::file(path, "is neither a recording nor an OTF2 trace; `callscape record` makes one")),
    }
}

struct Recording {
    manifest: Manifest,
    summary: Summary,
    /// In rising order.
    ranks: Vec<(Rank, RankFiles)>,
    world_size: u32,
    comms: Comms,
    warnings: Vec<String>,
}

impl Recording {
    /// Opens the recording whose manifest this is.
    pub fn beside(manifest: &Path, progress: &Progress) -> Result<Self> {
        if !manifest.is_file() {
            return Err(Error::file(manifest, "is only the manifest of a recording; name its folder instead"));
        }
        let manifest = if manifest.is_symlink() { super::discover::resolved(manifest) } else { manifest.into() };
        let folder = manifest.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let (manifest, listing) = (Manifest::read(&manifest)?, Listing::of(folder)?);
        let read = |(&rank, paths): (&Rank, &Vec<_>)| {
            progress.check().and_then(|()| Ok((rank, RankFiles::read(rank, paths, |_| {})?)))
        };
        let mut ranks = first_error(listing.events.par_iter().map(read).collect())?;
        let stopped: Vec<_> =
            ranks.iter().filter(|(_, files)| files.was_stopped).map(|(rank, _)| rank.to_string()).collect();
        ranks.retain(|(_, files)| files.world_size > 0);
        let Some(world_size) = ranks.first().map(|(_, files)| files.world_size) else {
            let cause = if stopped.is_empty() { "no process got through MPI_Init" } else { "the disk was full" };
            return Err(Error::file(folder, format_args!("holds no events: {cause}")));
        };

        let (mut summary, mut warnings) = (listing.read_summaries()?, Vec::new());
        warnings.extend(summary.ending.iter().map(|ending| format!("the program {ending}")));
        let strangers = ranks.extract_if(.., |(_, files)| files.world_size != world_size).count();
        warnings
            .extend((strangers > 0).then(|| format!("left out {} of a second MPI job", counted(strangers, "rank"))));
        if ranks.len() < world_size as usize {
            warnings.push(format!("only {} of its {} are recorded", ranks.len(), counted(world_size as usize, "rank")));
        }
        if !stopped.is_empty() {
            warnings.push(format!("the disk was full, so recording stopped early on rank {}", listed(stopped, 5)));
        }
        let unnamed = listing.without_summary();
        if !unnamed.is_empty() {
            let (names, lost) = symbols::resolve(&unnamed, |_, _| {})?;
            summary.names.add(names);
            summary.lost.extend(lost);
            warnings.push("`record` did not finish, so the names of functions come from this machine's files".into());
        }
        if !summary.lost.is_empty() {
            warnings.push(format!(
                "functions have no names in files that were gone or rebuilt: {}",
                listed(&summary.lost, 3)
            ));
        }
        clocks::align(&mut ranks)?;
        // Times count as on the first rank's host.
        let origin = ranks[0].1.clock_offset;
        ranks.iter_mut().for_each(|(_, files)| files.clock_offset -= origin);
        summary.stopped_at = summary.stopped_at.map(|date| date - origin);
        Ok(Self { manifest, summary, ranks, world_size, comms: Comms::with_world(world_size), warnings })
    }

    /// Shows a rank's events to `sink`, on the clock that all ranks share, and gives its call paths.
    fn decode(
        &self,
        (rank, files): &(Rank, RankFiles),
        progress: &Progress,
        mut sink: impl FnMut(Event),
    ) -> Result<Vec<CallPath>> {
        let mut shift = |event: Event| sink(Event { time: event.time + files.clock_offset, ..event });
        decode::decode((*rank, files), &self.summary.names, &self.comms, progress, &mut shift)
    }

    pub fn execution(self, progress: &Progress) -> Result<Execution> {
        progress.expect(self.ranks.len() as u64);
        let read = |rank: &(Rank, RankFiles)| {
            let mut events = Vec::new();
            let matters = |event: &Event| !matches!(event.what, What::Sample { .. } | What::Leave | What::File { .. });
            let paths = self.decode(rank, progress, |event| events.extend(Some(event).filter(matters)))?;
            progress.advance(1)?;
            Ok((rank.0, Process { events, paths, is_whole: !rank.1.was_stopped }))
        };
        let processes = first_error(self.ranks.par_iter().map(read).collect())?.into_iter().collect();
        let Self { comms, summary, warnings, .. } = self;
        let has_crashed = summary.ending.is_some() && summary.stopped_at.is_none();
        Ok(Execution { processes, comms: comms.all(), has_crashed, is_recording: true, warnings })
    }
}
