//! What can be said of a transfer from its arguments alone.

use std::ops::Range;

use super::rules::Rule;
use crate::import::recording::codes::{Movement, Reduction};
use crate::import::recording::datatypes::{Basic, Block, Datatype};
use crate::import::recording::events::{Buffer, Buffers, Transfer};
use crate::text::counted;

/// A rule, and what the call does against it.
pub type Fault = (Rule, String);

/// No program has memory below this address.
const FIRST_ADDRESS: i64 = 4096;

impl Buffer {
    /// From its first byte to its last, if it lies at `start`. `None` if it has none, or they are out of all range.
    pub fn span(&self, start: i64) -> Option<Range<i64>> {
        let datatype = self.datatype.as_ref().filter(|_| self.size() > 0)?;
        let reach = datatype.extent.checked_mul(self.count - 1)?;
        let edge = |own: i64, reach| start.checked_add(own)?.checked_add(reach);
        Some(edge(datatype.span.start, reach.min(0))?..edge(datatype.span.end, reach.max(0))?)
    }

    /// `None` if its layout is unknown.
    pub fn blocks(&self, start: i64) -> Option<Vec<Block>> {
        let (datatype, mut blocks) = (self.datatype.as_ref()?, Vec::with_capacity(1));
        datatype.append(start, self.count, datatype.extent, &mut blocks).map(|()| blocks)
    }
}

/// Faults that leave no meaning to the transfer.
pub fn malformed(buffers: &Buffers, is_dynamic: bool) -> Option<Fault> {
    let Buffers { target, origin, result, compare } = buffers;
    let sides = [
        ("origin", origin.as_ref()),
        ("result", result.as_ref()),
        ("compare", compare.as_ref()),
        ("target", Some(target)),
    ];
    let fault = |(side, buffer): (&str, Option<&Buffer>)| {
        let (buffer, is_target) = (buffer?, side == "target");
        let side = if side == "result" && origin.is_none() { "origin" } else { side };
        Some(match buffer {
            Buffer { count: count @ ..0, .. } => (Rule::InvalidCount, format!("has a count of {count} at the {side}")),
            Buffer { count: 0, datatype: None, .. } => return None,
            Buffer { datatype: None, .. } => {
                (Rule::InvalidDatatype, format!("has a null or freed datatype at the {side}"))
            }
            Buffer { is_committed: false, .. } => {
                (Rule::InvalidDatatype, format!("has an uncommitted datatype at the {side}"))
            }
            Buffer { address: address @ ..0, .. } if is_target && !is_dynamic => {
                (Rule::InvalidCount, format!("has a displacement of {address}"))
            }
            _ if !is_target
                && buffer.span(buffer.address).is_some_and(|span| (0..FIRST_ADDRESS).contains(&span.start)) =>
            {
                (Rule::NullBuffer, format!("has a null pointer for the {side} buffer"))
            }
            _ => return None,
        })
    };
    sides.into_iter().find_map(fault)
}

pub fn faults(transfer: &Transfer, buffers: &Buffers) -> impl Iterator<Item = Fault> {
    let sent = buffers.origin.as_ref().and_then(|origin| mismatch(origin, &buffers.target));
    let fetched = buffers.result.as_ref().and_then(|result| mismatch(&buffers.target, result));
    let written = buffers.result.iter().chain(buffers.origin.as_ref().map(|_| &buffers.target));
    let overlap =
        written.into_iter().any(overlaps_itself).then(|| (Rule::OverlappingDatatype, "writes some bytes twice".into()));
    let operation = unsuitable(transfer, &buffers.target).map(|cause| (Rule::InvalidOperation, cause));
    [sent, fetched, overlap, operation].into_iter().flatten()
}

/// As runs of one basic type, each with its bytes. `None` where only sizes can be compared.
fn signature(datatype: &Datatype) -> Option<Vec<(&str, i64)>> {
    let mut runs: Vec<(&str, i64)> = Vec::new();
    for Block { bytes, basic } in datatype.blocks()? {
        // Packed data match anything, and a pair such as MPI_DOUBLE_INT matches its two parts.
        (basic.name != "MPI_PACKED" && !is_pair(basic)).then_some(())?;
        match runs.last_mut() {
            Some((name, length)) if *name == basic.name => *length = length.saturating_add(bytes.end - bytes.start),
            _ => runs.push((&basic.name, bytes.end - bytes.start)),
        }
    }
    Some(runs)
}

fn is_pair(basic: &Basic) -> bool {
    let first = basic.name.strip_prefix("MPI_").and_then(|name| name.strip_suffix("_INT"));
    basic.name.starts_with("MPI_2")
        || first.is_some_and(|first| ["FLOAT", "DOUBLE", "LONG", "SHORT", "LONG_DOUBLE"].contains(&first))
}

/// The first two basic types that differ, within the shorter of the buffers.
fn first_difference<'a>(from: &'a Buffer, to: &'a Buffer) -> Option<[&'a str; 2]> {
    let (sent, received) = (from.datatype.as_ref()?, to.datatype.as_ref()?);
    (!std::sync::Arc::ptr_eq(sent, received)).then_some(())?;
    let (sent_runs, received_runs) = (signature(sent)?, signature(received)?);
    // Two periodic sequences that agree for the sum of their periods agree for ever.
    let mut left = from.size().min(to.size()).min(sent.size.saturating_add(received.size));
    let endless = |runs: Vec<(&'a str, i64)>| {
        let is_uniform = runs.len() == 1;
        runs.into_iter().map(move |(name, length)| (name, if is_uniform { i64::MAX } else { length })).cycle()
    };
    let mut sides = [endless(sent_runs), endless(received_runs)];
    let mut heads = [("", 0); 2];
    while left > 0 {
        for (head, side) in heads.iter_mut().zip(&mut sides).filter(|(head, _)| head.1 == 0) {
            *head = side.next().filter(|(_, length)| *length > 0)?;
        }
        if heads[0].0 != heads[1].0 {
            return Some(heads.map(|(name, _)| name));
        }
        let step = heads[0].1.min(heads[1].1);
        (heads[0].1, heads[1].1, left) = (heads[0].1 - step, heads[1].1 - step, left - step);
    }
    None
}

/// A transfer is like a message, which may be shorter than the buffer that receives it.
fn mismatch(from: &Buffer, to: &Buffer) -> Option<Fault> {
    if let Some([sent, received]) = first_difference(from, to) {
        return Some((Rule::TypeMismatch, format!("moves {sent} into {received}")));
    }
    let rule = match from.size().cmp(&to.size()) {
        std::cmp::Ordering::Greater => Rule::TypeMismatch,
        std::cmp::Ordering::Less if from.size() > 0 => Rule::ShortTransfer,
        _ => return None,
    };
    Some((rule, format!("moves {} into a buffer of {}", counted(from.size() as usize, "byte"), to.size())))
}

fn overlaps_itself(buffer: &Buffer) -> bool {
    let is_derived = buffer.datatype.as_ref().is_some_and(|datatype| datatype.is_derived());
    let mut blocks = is_derived.then(|| buffer.blocks(0)).flatten().unwrap_or_default();
    blocks.sort_unstable_by_key(|block| block.bytes.start);
    blocks.windows(2).any(|pair| pair[1].bytes.start < pair[0].bytes.end)
}

fn unsuitable(transfer: &Transfer, target: &Buffer) -> Option<String> {
    use Reduction::*;
    match (transfer.movement, transfer.reduction) {
        (Movement::Put | Movement::Get, _) => return None,
        (_, Some(Other)) => return Some("is given an operation that is not predefined".into()),
        (Movement::Accumulate, Some(NoOp)) => {
            return Some("is given MPI_NO_OP, which is only for calls that fetch".into());
        }
        _ => {}
    }
    let datatype = target.datatype.as_ref()?;
    let blocks = datatype.blocks()?;
    let basic = &blocks.first()?.basic;
    if let Some(other) = blocks.iter().find(|block| block.basic != *basic) {
        return Some(format!("has a datatype that mixes {} and {}", basic.name, other.basic.name));
    }
    let is_floating = ["FLOAT", "DOUBLE", "REAL", "COMPLEX"].iter().any(|part| basic.name.contains(part));
    let suits = match transfer.reduction {
        None => !is_floating && !is_pair(basic) && !datatype.is_derived(),
        Some(Replace | NoOp) => true,
        Some(Minloc | Maxloc) => is_pair(basic),
        Some(Land | Band | Lor | Bor | Lxor | Bxor) => !is_floating && !is_pair(basic),
        Some(_) => !is_pair(basic),
    };
    let operation =
        transfer.reduction.map_or("a comparison".into(), |reduction| format!("MPI_{reduction:?}").to_uppercase());
    (!suits).then(|| {
        format!(
            "applies {operation} to {}",
            if datatype.is_derived() { format!("a datatype of {}", basic.name) } else { basic.name.clone() }
        )
    })
}
