//! Callscape's own format.

mod chunks;
pub mod coding;
mod container;
pub mod schema;

use std::sync::Arc;

use rayon::prelude::*;

use super::Job;
use super::format::{Format, Head, Likeness};
use super::source::Source;
use crate::error::{Error, Result};
use crate::model::{
    About, Frame, Frames, Location, LocationValues, Locations, Measurements, Metric, Run, SoleLocation, Sums, Tree,
};
use chunks::{Chunk, ChunkedValues, Store};
use coding::Decoder;
use container::Container;
use schema::{CLASSES, Index, KINDS, MetricEntry, RunEntry};

pub(super) const FORMAT: Format = Format { name: "cct", extensions: &["cct"], sniff, read };

fn sniff(head: &Head) -> Likeness {
    Likeness::clear_if(head.bytes.starts_with(&schema::MAGIC[..4]))
}

fn read(source: &Source, job: Job<'_>) -> Result<Vec<Run>> {
    let (container, block) = Container::open(source, job.progress)?;
    let index: Index = serde_json::from_slice(&container.inflate(block)?).map_err(|_| container.damaged(block))?;
    if index.runs.is_empty() {
        return Err(Error::file(source.path(), "holds no runs"));
    }
    let split = |decoder: &mut Decoder<'_>| Some((decoder.numbers()?, String::from_utf8(decoder.0.into()).ok()?));
    let pieces = index.strings.par_iter().map(|&block| container.decode(block, split)).collect::<Result<Vec<_>>>()?;
    let mut strings = Vec::new();
    for ((lengths, text), &block) in pieces.iter().zip(&index.strings) {
        let mut rest = text.as_str();
        for &length in lengths {
            let (string, after) = rest.split_at_checked(length as usize).ok_or_else(|| container.damaged(block))?;
            strings.push(string);
            rest = after;
        }
    }
    let store = Arc::new(Store::new(container));
    index.runs.into_par_iter().map(|entry| job.progress.check().and_then(|()| run(entry, &strings, &store))).collect()
}

fn run(entry: RunEntry, strings: &[&str], store: &Arc<Store>) -> Result<Run> {
    let container = &store.container;
    let sums = |metric: &MetricEntry| {
        let sums = Sums::new(container.decode(metric.sums, |decoder| decoder.values())?, metric.combine);
        sums.total();
        Ok(sums)
    };
    let (tree, own) = rayon::join(
        || tree(&entry, strings, container),
        || entry.metrics.par_iter().map(sums).collect::<Result<Vec<Sums>>>(),
    );
    let (tree, own) = (tree?, own?);
    let (all, names, totals) = container.decode(entry.locations, |decoder| locations(decoder, strings))?;
    if own.iter().any(|sums| ![0, tree.size()].contains(&sums.by_node().len())) || entry.main_metric >= own.len() {
        return Err(container.damaged(entry.node_frames));
    }
    let chunks_of_metric = entry.metrics.iter().map(|metric| metric.chunks.iter().map(Chunk::new).collect()).collect();
    let values: Arc<dyn LocationValues> = match all.len() {
        1 => Arc::new(SoleLocation(own.clone())),
        locations => Arc::new(ChunkedValues { store: store.clone(), chunks_of_metric, locations }),
    };
    let RunEntry {
        name,
        origin,
        format,
        shape,
        wall_time,
        metadata,
        states_ranks,
        world_size,
        process_id,
        is_whole,
        files,
        warnings,
        notes,
        ..
    } = entry;
    let (path, first_file, origin) = (container.path.clone(), Default::default(), origin.into());
    let about = About {
        name,
        path,
        first_file,
        origin,
        format,
        shape,
        wall_time,
        metadata,
        states_ranks,
        world_size,
        process_id,
        is_whole,
        rank_files: files.into(),
        doubt: None,
        warnings,
        notes,
        trace_summary: entry.trace,
    };
    let locations = Locations::new(all).with_names(names).with_hosts(entry.hosts).with_resolution(entry.resolution);
    let metrics = entry.metrics.into_iter().map(metric).collect();
    Run::new(
        about,
        Arc::new(tree),
        locations,
        Measurements { metrics, own, values, main: Some((entry.main_metric, totals)) },
    )
}

fn metric(entry: MetricEntry) -> Metric {
    let MetricEntry { description, combine, accumulates, part_of, unattributed, is_preferred, statistics, .. } = entry;
    Metric {
        description,
        combine,
        accumulates,
        part_of,
        unattributed,
        is_preferred,
        holds_totals: entry.holds_totals,
        statistics,
        ..Metric::new(&entry.name, &entry.unit)
    }
}

fn tree(entry: &RunEntry, strings: &[&str], container: &Container) -> Result<Tree> {
    let frames = |decoder: &mut Decoder<'_>| {
        let mut name = 0i64;
        let count = decoder.count()?;
        let frames = decoder.repeat(count, |decoder| {
            name = name.checked_add(decoder.signed()?)?;
            let [module, file, line, kind, class] = [(); 5].map(|()| decoder.number().map(|number| number as usize));
            let frame = Frame {
                module: strings.get(module?)?,
                kind: *KINDS.get(kind?)?,
                class: *CLASSES.get(class?)?,
                ..Frame::named(strings.get(name as usize)?)
            };
            Some(frame.at(strings.get(file?)?, line? as i64))
        });
        Frames::from_sorted(frames?)
    };
    // Each node is stored as the number of levels that it lies above the first callee of the node before.
    let depths = |decoder: &mut Decoder<'_>| {
        let (mut depths, mut below) = (decoder.numbers()?, 0u32);
        for depth in &mut depths {
            *depth = below.checked_sub(*depth)?;
            below = *depth + 1;
        }
        Some(depths)
    };
    let ((frames, depths), node_frames) = rayon::join(
        || (container.decode(entry.frames, frames), container.decode(entry.node_depths, depths)),
        || container.decode(entry.node_frames, |decoder| decoder.numbers()),
    );
    Tree::from_sorted(frames?, node_frames?, depths?).ok_or_else(|| container.damaged(entry.node_frames))
}

/// With their names, and their totals of the main metric.
fn locations(decoder: &mut Decoder<'_>, strings: &[&str]) -> Option<(Vec<Location>, Vec<String>, Vec<f64>)> {
    let (count, mut rank) = (decoder.count().filter(|&count| count > 0)?, 0i64);
    let all = decoder.repeat(count, |decoder| {
        rank = rank.checked_add(decoder.signed()?)?;
        Some(Location { rank: rank.try_into().ok()?, thread: decoder.number()?.try_into().ok()? })
    })?;
    let names = decoder.repeat(count, |decoder| Some((*strings.get(decoder.number()? as usize)?).into()))?;
    Some((all, names, decoder.values().filter(|totals| totals.len() == count)?))
}
