//! Brings the ranks to one clock. Those of a host share one already.

use hashbrown::HashMap;

use super::codes::{Flow, Tag};
use super::events::Rank;
use super::folder::RankFiles;
use super::moments::Moments;
use crate::error::Result;

/// Sets each `clock_offset`. Wall clocks give a first guess, which is moved as little as it takes for no host to leave
/// a collective call of the world before the first host has entered it, or the other way round.
pub fn align(ranks: &mut [(Rank, RankFiles)]) -> Result<()> {
    let Some(((_, first), others)) = ranks.split_first_mut() else { return Ok(()) };
    let mut offsets: HashMap<_, _> = HashMap::from_iter([(first.host.clone(), first.clock_offset)]);
    let reference =
        if others.iter().any(|(_, files)| files.host != first.host) { meetings(first)? } else { Vec::new() };
    for (_, files) in others {
        if !offsets.contains_key(&files.host) {
            offsets.insert(files.host.clone(), files.clock_offset + correction(&reference, &meetings(files)?));
        }
        files.clock_offset = offsets[&files.host];
    }
    Ok(())
}

fn correction(reference: &[[i64; 2]], own: &[[i64; 2]]) -> i64 {
    let pairs = || reference.iter().zip(own);
    let least = pairs().map(|([entry, _], [_, exit])| entry - exit).max().unwrap_or(0);
    let most = pairs().map(|([_, exit], [entry, _])| exit - entry).min().unwrap_or(0);
    // Clocks that drift leave no offset that suits all.
    if least > most { least.midpoint(most) } else { 0.clamp(least, most) }
}

/// By the wall clock, the entry and exit of the first thread's calls in which all ranks wait for each other.
fn meetings(files: &RankFiles) -> Result<Vec<[i64; 2]>> {
    let (mut moments, mut world, mut meetings) = (Moments::new(files.files[0].records())?, None, Vec::new());
    while moments.next.exists() {
        let Moments { present, next, .. } = &moments;
        world = world.or(present.find(Tag::Members).and_then(|words| words.first().copied()));
        if let Some(&[comm, flow, ..]) = present.find(Tag::Collective)
            && (Some(comm), flow) == (world, Flow::All as i64)
            && next.find(Tag::Leave) == Some(&[0])
            && next.find(Tag::Request).is_none()
        {
            meetings.push([present.time, next.time].map(|time| time + files.clock_offset));
        }
        moments.advance()?;
    }
    Ok(meetings)
}

#[test]
fn a_clock_moves_only_as_far_as_barriers_demand() {
    let reference = [[100, 110], [200, 260]];
    assert_eq!(correction(&reference, &[[105, 112], [250, 258]]), 0);
    assert_eq!(correction(&reference, &[[1105, 1112], [1250, 1258]]), -995);
    assert_eq!(correction(&reference, &[[5, 12], [150, 158]]), 88);
    assert_eq!(correction(&[], &[]), 0);
}
