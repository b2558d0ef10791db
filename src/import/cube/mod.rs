//! Cube4 (`.cubex`), as Score-P and Scalasca write it: a tar of `anchor.xml` and a matrix for each metric.

mod anchor;
mod archive;
mod calls;
mod dtype;
mod matrix;
mod values;

use std::io::Read;
use std::sync::Arc;

use hashbrown::HashMap;
use rayon::prelude::*;

use super::bytes::Bytes;
use super::format::{Format, Head, Likeness};
use super::source::{self, Source};
use super::{Job, first_error};
use crate::error::{Error, InFile, Result};
use crate::model::{About, Combine, Location, Locations, Measurements, Metric, Run, Sums};
use crate::text::listed;
use anchor::Anchor;
use archive::Member;
use calls::Calls;
use dtype::ValueType;
use matrix::Matrix;
use values::{CubeValues, Series};

pub const FORMAT: Format = Format { name: "cube", extensions: &["cubex"], sniff, read };

fn sniff(head: &Head) -> Likeness {
    if head.bytes.get(257..262) != Some(b"ustar") {
        return Likeness::Unlike;
    }
    let has_cube_member = ["CUBEX.", "anchor.xml"].iter().any(|mark| head.text.contains(mark));
    if has_cube_member { Likeness::Clear } else { Likeness::Faint }
}

fn read(source: &Source, job: Job<'_>) -> Result<Vec<Run>> {
    let path = source.path();
    let mut about = About { states_ranks: true, ..FORMAT.about(source) };
    let bytes = source.random_access()?;
    let members = archive::members(&bytes).in_file(path)?;

    let xml = read_anchor(&bytes, &members, &mut about).in_file(path)?;
    let anchor = anchor::parse(&xml, job.progress);
    job.progress.advance(xml.len() as u64)?;
    let mut anchor = anchor.in_file(path)?;
    let (tree, calls) = Calls::build(&anchor).in_file(path)?;
    let locations = locations(&anchor, &mut about).in_file(path)?;
    let (metrics, series) = metrics(&anchor, &bytes, &members, &calls, &mut about)?;
    about.metadata = std::mem::take(&mut anchor.attributes);
    about.metadata.extend(scorep_settings(path));
    drop(anchor);
    drop(xml);

    let values = CubeValues { path: path.into(), bytes, calls, series, locations: locations.all().len() };
    let summaries = values.series.par_iter().map(|series| values.summarise(series, tree.size(), job.progress));
    let (own, have_wrapped): (Vec<_>, Vec<_>) = first_error(summaries.collect())?.into_iter().unzip();
    for (metric, _) in metrics.iter().zip(have_wrapped).filter(|(_, has_wrapped)| *has_wrapped) {
        about.warnings.push(format!("the counter {} went backwards in places; those values are negative", metric.name));
    }
    let own = own.into_iter().zip(&metrics).map(|(own, metric)| Sums::new(own, metric.combine)).collect();
    Ok(vec![Run::new(
        about,
        Arc::new(tree),
        locations,
        Measurements { metrics, own, values: Arc::new(values), main: None },
    )?])
}

/// Score-P leaves the settings of a measurement beside it.
fn scorep_settings(profile: &std::path::Path) -> Vec<(String, String)> {
    let text = std::fs::read_to_string(profile.with_file_name("scorep.cfg")).unwrap_or_default();
    let settings = text.lines().filter_map(|line| line.split_once('=')).filter(|(key, _)| key.starts_with("SCOREP_"));
    let settings = settings.map(|(key, value)| (key.to_owned(), value.trim().trim_matches('\'').to_owned()));
    settings.filter(|(_, value)| !value.is_empty()).collect()
}

fn read_anchor(bytes: &Bytes, members: &HashMap<String, Member>, about: &mut About) -> Result<String, String> {
    let member = members.get("anchor.xml").ok_or("has no anchor.xml: it is cut short, or is not a Cube file")?;
    let stored = positioned_io::Cursor::new_pos(bytes.clone(), member.offset).take(member.size);
    let xml = super::packing::unpacked(Box::new(stored), member.size)
        .and_then(|(xml, _)| source::read_whole(xml, member.size));
    Ok(source::lossy(xml.map_err(|error| format!("anchor.xml: {error}"))?, &mut about.warnings))
}

/// In the order of their ids, which is the order of values in a row.
fn locations(anchor: &Anchor<'_>, about: &mut About) -> Result<Locations, String> {
    let processes = || anchor.groups.iter().filter(|group| !group.is_helper);
    let mut rank_of_name: HashMap<&str, u32> = HashMap::new();
    if processes().count() < anchor.groups.len() {
        rank_of_name.extend(processes().map(|group| (&*group.name, group.rank)));
        about.notes.push("accelerators and counter groups count as threads of the process that created them".into());
    }
    let mut last_process = processes().next().map_or(0, |group| group.rank);
    let rank_of = |group: &anchor::LocationGroup<'_>| {
        if !group.is_helper {
            last_process = group.rank;
        }
        let creator = group.mentions.iter().find_map(|name| rank_of_name.get(name.as_str()));
        creator.filter(|_| group.is_helper).copied().unwrap_or(last_process)
    };
    let ranks: Vec<u32> = anchor.groups.iter().map(rank_of).collect();

    let mut all = vec![None; anchor.locations.len()];
    for entry in &anchor.locations {
        let location = Location { rank: ranks[entry.group], thread: entry.thread };
        if all.get_mut(entry.id as usize).is_none_or(|place| place.replace(location).is_some()) {
            return Err(format!("anchor.xml: the location Id {} is used twice or lies past the last", entry.id));
        }
    }
    if all.is_empty() {
        return Err("anchor.xml: there are no locations".into());
    }
    let hosts = processes().map(|group| (group.rank, anchor.hosts[group.host].as_str())).collect();
    Ok(Locations::new(all.into_iter().flatten().collect()).with_hosts(hosts))
}

fn metrics(
    anchor: &Anchor<'_>,
    bytes: &Bytes,
    members: &HashMap<String, Member>,
    calls: &Calls,
    about: &mut About,
) -> Result<(Vec<Metric>, Vec<Series>)> {
    let (exclusive_walk, inclusive_walk) = ((0..calls.node.len()).collect::<Vec<_>>(), calls.inclusive_walk());
    let (mut metrics, mut series, mut derived) = (Vec::new(), Vec::new(), Vec::new());
    for entry in &anchor.metrics {
        if entry.kind.contains("DERIVED") {
            derived.push(&*entry.name);
            continue;
        }
        let Some(value_type) = ValueType::parse(&entry.dtype) else {
            about
                .warnings
                .push(format!("metric {} is left out: its type, {}, cannot be read", entry.name, entry.dtype));
            continue;
        };
        let member = |ending: &str| {
            let name = format!("{}.{ending}", entry.id);
            members.get(&name).or_else(|| members.get(&format!("ghost_{name}"))).copied()
        };
        let is_inclusive = entry.kind == "INCLUSIVE";
        let walk = if is_inclusive { &inclusive_walk } else { &exclusive_walk };
        let fail = |cause: &dyn std::fmt::Display| Error::file(&about.path, format!("metric {}: {cause}", entry.name));
        let matrix = match (member("index"), member("data")) {
            (None, Some(_)) => return Err(fail(&"it has data but no index")),
            (None, None) => None,
            (Some(index), data) => {
                let matrix = Matrix::open(bytes, index, data, walk, value_type.size * anchor.locations.len());
                Some(Arc::new(matrix.map_err(|error| fail(&error))?)).filter(|matrix| !matrix.is_empty())
            }
        };
        for part in value_type.parts {
            let name = format!("{}{}", entry.name, part.suffix);
            let is_additive = part.combine == Combine::Sum;
            metrics.push(Metric {
                description: entry.description.to_string(),
                combine: part.combine,
                accumulates: is_additive || !is_inclusive,
                part_of: entry.parent.map(|parent| anchor.metrics[parent].name.to_string()),
                ..Metric::new(&name, part.unit.unwrap_or(&entry.unit))
            });
            let is_inclusive = is_inclusive && is_additive;
            series.push(Series { name, matrix: matrix.clone(), value_size: value_type.size, part, is_inclusive });
        }
    }
    if !derived.is_empty() {
        about.warnings.push(format!("metrics that are CubePL formulas are left out: {}", listed(derived, 5)));
    }
    Ok((metrics, series))
}
