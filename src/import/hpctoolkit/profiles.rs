//! `profile.db`: each thread's values, sparse, by context and metric.

use hashbrown::HashMap;
use rayon::prelude::*;

use super::fields::{At, Parsed, check_ends};
use super::meta::Meta;
use crate::error::{Error, InFile, Result};
use crate::import::Job;
use crate::import::bytes::Bytes;
use crate::import::format::{Format, Head, Likeness};
use crate::import::source::Source;
use crate::model::{Location, Run, RunBuilder, WallTime};

pub const FORMAT: Format = Format { name: "hpctoolkit-v4", extensions: &[], sniff, read };

const VALUE_SIZE: usize = 10;
const INDEX_SIZE: usize = 12;
const PRECISION: f64 = 1e-12;

fn sniff(head: &Head) -> Likeness {
    Likeness::clear_if(head.bytes.starts_with(b"HPCTOOLKITmeta"))
}

/// A thread, or a stream of a GPU.
struct Profile {
    /// Offsets and counts.
    values: (u64, u64),
    indices: (u64, u64),
    /// By the name of each kind, the logical and the physical id.
    ids: Vec<(String, u64, u64)>,
}

fn read(source: &Source, job: Job<'_>) -> Result<Vec<Run>> {
    let mut builder = RunBuilder::new(FORMAT.about(source));
    let meta = Meta::parse(&source.read_bytes(job.progress)?, &mut builder).in_file(source.path())?;
    let path = super::sibling(source.path(), "profile.db");
    let path = path.ok_or_else(|| Error::file(source.path(), "has no profile.db beside it, which holds the values"))?;
    let bytes = Source::open(&path)?.random_access()?;
    let mut profiles = profiles(&bytes, &meta).in_file(&path)?;
    let locations = locations(&mut profiles, &mut builder);

    job.progress.expect(profiles.iter().map(|profile| profile.values.1).fold(0, u64::saturating_add));
    for (profiles, locations) in profiles.chunks(256).zip(locations.chunks(256)) {
        let parse = |profile: &Profile| {
            job.progress.advance(profile.values.1).and_then(|()| profile.self_values(&bytes, &meta).in_file(&path))
        };
        let parsed = profiles.par_iter().map(parse).collect::<Result<Vec<_>>>()?;
        for (metrics, &location) in parsed.into_iter().zip(locations) {
            metrics.iter().for_each(|(metric, own)| meta.contexts.add_values(own, *metric, location, &mut builder));
        }
    }
    let mut run = builder.finish()?;
    if run.tree().frames().iter().any(|frame| frame.name.contains(char::REPLACEMENT_CHARACTER)) {
        run.about.warnings.push("bytes that are not UTF-8 were replaced".into());
    }
    // The GPU's metrics start with a G.
    if run.metrics()[run.main_metric()].name.starts_with('G') {
        run.about.wall_time = WallTime::Unknown;
    }
    Ok(vec![run])
}

fn slice<'a>(bytes: &'a Bytes, offset: u64, length: u64, buffer: &'a mut Vec<u8>) -> Parsed<&'a [u8]> {
    if length == 0 { Ok(&[]) } else { bytes.slice(offset, length as usize, buffer).map_err(|error| error.to_string()) }
}

/// Without the summaries.
fn profiles(bytes: &Bytes, meta: &Meta) -> Parsed<Vec<Profile>> {
    let [mut header, mut footer, mut infos, mut tuples] = Default::default();
    let header = slice(bytes, 0, 0x30, &mut header)?;
    check_ends(header, slice(bytes, bytes.size() - 8, 8, &mut footer)?, "prof")?;
    let section = |field, buffer| {
        let (size, start) = (At::start(header).number(field, 8)?, At::start(header).number(field + 8, 8)?);
        Parsed::Ok(At::part(slice(bytes, start, size, buffer)?, start))
    };
    let (infos, tuples) = (section(0x10, &mut infos)?, section(0x20, &mut tuples)?);
    let mut profiles = Vec::new();
    for info in infos.follow(0)?.elements(infos.number(8, 4)?, infos.number(0xc, 1)?)?.skip(1) {
        if infos.number(0xc, 1)? >= 0x2c && info.number(0x28, 4)? & 1 == 1 {
            continue;
        }
        let tuple = tuples.to(info.number(0x20, 8)?);
        let id = |id: At<'_>| {
            let kind = meta.kinds.get(id.number(0, 1)? as usize).cloned().unwrap_or_default();
            Ok((kind, id.number(4, 4)?, id.number(8, 8)?))
        };
        profiles.push(Profile {
            values: (info.number(8, 8)?, info.number(0, 8)?),
            indices: (info.number(0x18, 8)?, info.number(0x10, 4)?),
            ids: tuple.plus(8).elements(tuple.number(0, 2)?.min(16), 16)?.map(id).collect::<Parsed<_>>()?,
        });
    }
    let claimed = profiles.iter().map(|profile| profile.values.1).fold(0, u64::saturating_add);
    if claimed > bytes.size() / VALUE_SIZE as u64 {
        Err("is damaged: it names more values than it can hold".into())
    } else {
        Ok(profiles)
    }
}

/// Sorts the profiles by rank, with the CPU's threads before the GPU's streams.
fn locations(profiles: &mut [Profile], builder: &mut RunBuilder) -> Vec<u32> {
    let has_ranks = profiles.iter().any(|profile| profile.id("RANK").is_some());
    builder.about.states_ranks = has_ranks;
    let rank = |profile: &Profile| profile.id(if has_ranks { "RANK" } else { "NODE" }).unwrap_or(0) as u32;
    profiles.sort_by_key(|profile| {
        (rank(profile), profile.id("THREAD").unwrap_or(u64::MAX), profile.id("GPUCONTEXT"), profile.id("GPUSTREAM"))
    });
    let mut locations = Vec::new();
    for (process, number) in profiles.chunk_by(|a, b| rank(a) == rank(b)).zip(0..) {
        let rank = if has_ranks { rank(&process[0]) } else { number };
        for (profile, thread) in process.iter().zip(0..) {
            let location = builder.location(Location { rank, thread });
            let of_gpu = profile.ids.iter().filter(|(kind, ..)| kind.starts_with("GPU"));
            let name: Vec<String> =
                of_gpu.map(|(kind, id, _)| format!("GPU {} {id}", kind[3..].to_lowercase())).collect();
            builder.name_location(location, &name.join(", "));
            if let Some((.., host)) = profile.ids.iter().find(|(kind, ..)| kind == "NODE") {
                builder.set_host(rank, &format!("node {host:#x}"));
            }
            locations.push(location);
        }
    }
    locations
}

impl Profile {
    fn id(&self, kind: &str) -> Option<u64> {
        self.ids.iter().find(|(known, ..)| known == kind).map(|(_, logical, _)| *logical)
    }

    /// By metric and context. Contexts that `meta.db` does not list count through the totals of those that it does.
    fn self_values(&self, bytes: &Bytes, meta: &Meta) -> Parsed<HashMap<usize, Vec<(usize, f64)>>> {
        let [mut values, mut indices] = Default::default();
        let values =
            slice(bytes, self.values.0, self.values.1 * VALUE_SIZE as u64, &mut values)?.as_chunks::<VALUE_SIZE>().0;
        let indices =
            slice(bytes, self.indices.0, self.indices.1 * INDEX_SIZE as u64, &mut indices)?.as_chunks::<INDEX_SIZE>().0;
        let (mut totals, mut end) = (HashMap::<usize, Vec<_>>::new(), values.len());
        for &[a, b, c, d, start @ ..] in indices.iter().rev() {
            let start = u64::from_le_bytes(start) as usize;
            let row = values.get(start..end).ok_or("is damaged: a profile's index is out of order")?;
            end = start;
            let Some(&context) = meta.context_of_id.get(&u32::from_le_bytes([a, b, c, d])) else { continue };
            for &[low, high, value @ ..] in row {
                if let Some(&metric) = meta.metrics.get(&u16::from_le_bytes([low, high])) {
                    totals.entry(metric).or_default().push((context, f64::from_le_bytes(value)));
                }
            }
        }
        totals.values_mut().for_each(|totals| meta.contexts.subtract_children(totals, PRECISION));
        Ok(totals)
    }
}
