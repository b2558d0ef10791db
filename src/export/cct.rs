//! Writes runs as one `.cct` file.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use flate2::write::ZlibEncoder;
use flate2::{Compression, CrcWriter};
use rayon::prelude::*;

use super::strings::Strings;
use super::write_atomically;
use crate::error::{Error, Result};
use crate::import::cct::coding::Encoder;
use crate::import::cct::schema::{Block, CLASSES, Index, KINDS, MAGIC, MetricEntry, RunEntry, VERSION};
use crate::model::{Metric, NodeId, Run, Sample, Sink, Tally, Tree};
use crate::progress::Progress;

/// A chunk ends with the first node that brings it to this many values.
const CHUNK_SAMPLES: usize = 1 << 16;
const STRINGS_PER_BLOCK: usize = 1 << 13;

pub fn check_cct_name(path: &Path) -> Result<()> {
    let is_cct = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("cct"));
    if is_cct { Ok(()) } else { Err(Error::file(path, "the name of a merged file must end in .cct")) }
}

pub fn save_cct(runs: &[Arc<Run>], path: &Path, progress: &Progress) -> Result<()> {
    check_cct_name(path)?;
    progress.expect(runs.iter().map(|run| (run.tree().size() * run.stored_metrics().count()) as u64).sum());
    write_atomically(path, |file| {
        let mut writer = Writer { out: CrcWriter::new(file), offset: 0, strings: Strings::default(), progress };
        writer.write(&[&MAGIC[..], &VERSION.to_le_bytes()].concat())?;
        let runs = runs.iter().map(|run| writer.run(run)).collect::<io::Result<_>>()?;
        let piece = |strings: &[&str]| {
            let mut encoder = Encoder::default().numbers(strings.iter().map(|string| string.len() as u64));
            encoder.0.extend(strings.concat().bytes());
            encoder
        };
        let strings = writer.blocks(writer.strings.all().chunks(STRINGS_PER_BLOCK).map(piece).collect())?;
        let Block(offset, size, inflated) =
            writer.blocks(vec![Encoder(serde_json::to_vec(&Index { strings, runs })?)])?[0];
        writer.write([offset, size, inflated].map(u64::to_le_bytes).as_flattened())?;
        let checksum = writer.out.crc().sum();
        writer.write(&checksum.to_le_bytes())
    })
}

struct Writer<'a, W> {
    out: CrcWriter<W>,
    offset: u64,
    strings: Strings<'a>,
    progress: &'a Progress,
}

impl<'a, W: Write> Writer<'a, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.offset += bytes.len() as u64;
        self.out.write_all(bytes)
    }

    /// Compresses them in parallel.
    fn blocks(&mut self, contents: Vec<Encoder>) -> io::Result<Vec<Block>> {
        let deflate = |content: Encoder| {
            let mut packer = ZlibEncoder::new(Vec::new(), Compression::new(2));
            packer.write_all(&content.0).and_then(|()| packer.finish()).map(|packed| (packed, content.0.len()))
        };
        let packed = contents.into_par_iter().map(deflate).collect::<io::Result<Vec<_>>>()?;
        let write = |(packed, inflated): (Vec<u8>, usize)| {
            let block = Block(self.offset, packed.len() as u64, inflated as u64);
            self.write(&packed).map(|()| block)
        };
        packed.into_iter().map(write).collect()
    }

    fn run(&mut self, run: &'a Run) -> io::Result<RunEntry> {
        let (tree, about) = (run.tree(), run.about.clone());
        let node_frames = Encoder::default().numbers(tree.nodes().map(|node| tree.frame_id(node).index() as u64));
        let below = |node: NodeId| node.index().checked_sub(1).map_or(0, |before| tree.depth(NodeId::new(before)) + 1);
        let node_depths = Encoder::default().numbers(tree.nodes().map(|node| (below(node) - tree.depth(node)).into()));
        let mut contents = vec![self.frames(tree), node_frames, node_depths, self.locations(run)];
        contents
            .extend(run.stored_metrics().map(|(index, _)| Encoder::default().values(run.own(index).iter().copied())));
        let blocks = self.blocks(contents)?;
        let metrics = run
            .stored_metrics()
            .zip(&blocks[4..])
            .map(|((index, metric), &sums)| Ok(entry(metric, sums, self.chunks(run, index)?)));
        Ok(RunEntry {
            metrics: metrics.collect::<io::Result<_>>()?,
            name: about.name,
            origin: about.origin.to_string_lossy().into(),
            format: about.format,
            shape: about.shape,
            wall_time: about.wall_time,
            metadata: about.metadata,
            states_ranks: about.states_ranks,
            world_size: about.world_size,
            process_id: about.process_id,
            is_whole: about.is_whole,
            files: about.rank_files.to_vec(),
            warnings: about.warnings,
            notes: about.notes,
            resolution: run.locations().resolution(),
            hosts: run.locations().hosts().into(),
            frames: blocks[0],
            node_frames: blocks[1],
            node_depths: blocks[2],
            locations: blocks[3],
            main_metric: run.main_metric(),
            trace: run.trace_summary(),
        })
    }

    fn frames(&mut self, tree: &'a Tree) -> Encoder {
        let (mut encoder, mut previous) = (Encoder::default(), 0);
        encoder.number(tree.frames().count() as u64);
        for frame in tree.frames().iter() {
            let [name, module, file] = [frame.name, frame.module, frame.file].map(|text| self.strings.index(text));
            encoder.signed(name as i64 - std::mem::replace(&mut previous, name as i64));
            let codes = [
                KINDS.iter().position(|&kind| kind == frame.kind),
                CLASSES.iter().position(|&class| class == frame.class),
            ];
            let [kind, class] = codes.map(|code| code.expect("each has a code") as u64);
            [module, file, frame.line.unwrap_or(0).into(), kind, class]
                .into_iter()
                .for_each(|number| encoder.number(number));
        }
        encoder
    }

    fn locations(&mut self, run: &'a Run) -> Encoder {
        let (mut encoder, all, mut previous) = (Encoder::default(), run.locations().all(), 0);
        encoder.number(all.len() as u64);
        for location in all {
            encoder.signed(i64::from(location.rank) - std::mem::replace(&mut previous, location.rank.into()));
            encoder.number(location.thread.into());
        }
        (0..all.len()).for_each(|location| encoder.number(self.strings.index(run.locations().name(location))));
        encoder.values(run.location_totals().iter().copied())
    }

    fn chunks(&mut self, run: &Run, metric: usize) -> io::Result<Vec<(u32, Block)>> {
        let (locations, nodes) = (run.locations().all().len(), run.tree().size());
        if locations == 1 || run.own(metric).is_empty() {
            self.progress.advance(nodes as u64).map_err(io::Error::other)?;
            return Ok(Vec::new());
        }
        let (mut tally, slot_of_location) =
            (Tally::new(locations, run.metrics()[metric].combine), Vec::from_iter(0..locations as u32));
        let (mut chunks, mut pending): (Vec<(u32, Block)>, Vec<Vec<Sample>>) = (Vec::new(), Vec::new());
        for node in run.tree().nodes() {
            let sink = &mut Sink { tally: &mut tally, slot_of_location: &slot_of_location };
            self.progress.advance(1).and_then(|()| run.gather(metric, &[node], sink)).map_err(io::Error::other)?;
            if pending.last().is_none_or(|samples| samples.len() >= CHUNK_SAMPLES) {
                if pending.len() == 4 * rayon::current_num_threads() {
                    self.flush(&mut pending, &mut chunks)?;
                }
                pending.push(Vec::new());
            }
            let samples = pending.last_mut().expect("one was just added");
            let start = samples.len();
            samples.extend(tally.entries().map(|(location, value)| Sample { node, location, value }));
            samples[start..].sort_unstable_by_key(|sample| sample.location);
            tally.clear();
        }
        self.flush(&mut pending, &mut chunks).map(|()| chunks)
    }

    fn flush(&mut self, pending: &mut Vec<Vec<Sample>>, chunks: &mut Vec<(u32, Block)>) -> io::Result<()> {
        pending.retain(|samples| !samples.is_empty());
        let blocks = self.blocks(pending.par_iter().map(|samples| Encoder::samples(samples)).collect())?;
        chunks.extend(pending.drain(..).map(|samples| samples[0].node.index() as u32).zip(blocks));
        Ok(())
    }
}

fn entry(metric: &Metric, sums: Block, chunks: Vec<(u32, Block)>) -> MetricEntry {
    let Metric {
        name,
        description,
        unit,
        combine,
        accumulates,
        part_of,
        unattributed,
        is_preferred,
        holds_totals,
        statistics,
        ..
    } = metric.clone();
    let unit = unit.stated().unwrap_or_default().into();
    MetricEntry {
        name,
        description,
        unit,
        combine,
        accumulates,
        part_of,
        unattributed,
        is_preferred,
        holds_totals,
        statistics,
        sums,
        chunks,
    }
}
