//! Waiting, as measured or as a profile suggests it: the rank that comes last to a call spends least time in it, so
//! what the others spend beyond that is time to spare.

use rayon::prelude::*;

use super::Evidence;
use super::columns::{Column, Rows};
use super::subject::{Subject, add_to, greatest};
use crate::error::Result;
use crate::model::{Class, NodeId};
use crate::trace::Pattern;

/// Only so many of the costliest calls are compared over the ranks.
const MOST_SITES: usize = 256;
/// Code that hides MPI calls looks like waiting if some rank spends under this part of the median in it.
const DIP: f64 = 0.5;

impl Evidence<'_> {
    pub(super) fn waiting(&self) -> Result<Column> {
        let patterns = Pattern::ALL.into_iter().filter(|pattern| pattern.is_in_communication());
        let columns: Vec<_> = patterns.map(|pattern| self.basic(pattern.name())).collect::<Result<_>>()?;
        let values = columns.iter().flat_map(|column| column.support().iter().map(|&node| (node, column.at(node))));
        Ok(Column::sparse(self.subject.tree().size(), values, Rows::Time))
    }

    /// Time in communication that is no waiting, as far as can be told.
    pub(super) fn transfer(&self) -> Result<Column> {
        let (mpi, waiting, spare) = (self.basic("mpi")?, self.basic("waiting")?, self.basic("spare")?);
        let left = |&node: &NodeId| (node, (mpi.at(node) - waiting.at(node) - spare.at(node)).max(0.0));
        let column = Column::sparse(self.subject.tree().size(), mpi.support().iter().map(left), Rows::Time);
        Ok(Column { members: mpi.members.clone(), ..column })
    }

    /// Whether the waiting in a class of calls is known in full.
    pub(super) fn measures_waits(&self, class: Class) -> Result<bool> {
        let pattern = match class {
            Class::MpiPointToPoint => Pattern::LateSender,
            Class::MpiCollective => Pattern::WaitAtNxn,
            Class::MpiSynchronisation => Pattern::WaitAtBarrier,
            _ => Pattern::WaitAtSetup,
        };
        let is_hidden = self.subject.run.trace().is_some_and(|trace| trace.gaps.hide(pattern));
        Ok(!is_hidden && self.column(pattern.name())?.is_some())
    }

    pub(super) fn spare(&self) -> Result<Option<Column>> {
        let (subject, tree) = (&self.subject, self.subject.tree());
        if !subject.is_job {
            return Ok(Some(Column::default()));
        } else if !subject.has_each_rank() {
            return Ok(None);
        }
        let (mpi, finalize, waiting) = (self.basic("mpi")?, self.basic("mpi_finalize")?, self.basic("waiting")?);
        let has_mpi = subject.classes.iter().any(|class| class.is_mpi());
        let (starts, ends_together) = (self.basic("mpi_nonblocking")?, !finalize.own.is_empty());
        let columns = if has_mpi { vec![mpi, finalize] } else { vec![self.basic("computation")?] };
        let mut sites = Vec::new();
        for column in &columns {
            for class in Class::ALL {
                if !class.is_mpi() || !self.measures_waits(class)? {
                    let nodes =
                        column.support().iter().filter(|&&node| subject.class(node) == class && starts.at(node) == 0.0);
                    sites.extend(nodes.map(|&node| (node, column.at(node))));
                }
            }
        }
        let at_sites = |&(node, _): &(NodeId, f64)| {
            let spare: f64 = spare_at(subject, node)?.iter().sum();
            Ok((node, (spare * subject.worth(node) - waiting.at(node)).max(0.0)))
        };
        let mut values: Vec<(NodeId, f64)> = costliest(sites).par_iter().map(at_sites).collect::<Result<_>>()?;
        if !ends_together {
            values.push((NodeId::ROOT, subject.share(spare_at(subject, NodeId::ROOT)?.iter().sum())));
        }
        Ok(Some(Column::sparse(tree.size(), values, Rows::Spare)))
    }

    pub(super) fn spare_row(&self, costs: &[(NodeId, f64)]) -> Result<Vec<f64>> {
        let mut row = vec![0.0; self.subject.ranks.len()];
        for (node, _) in costs {
            add_to(&mut row, &spare_at(&self.subject, *node)?);
        }
        Ok(row)
    }
}

fn costliest(mut sites: Vec<(NodeId, f64)>) -> Vec<(NodeId, f64)> {
    if sites.len() > MOST_SITES {
        sites.select_nth_unstable_by(MOST_SITES, |a, b| b.1.total_cmp(&a.1));
        sites.truncate(MOST_SITES);
    }
    sites
}

/// By rank. At the root, it is the time by which a rank ends before the last.
fn spare_at(subject: &Subject, node: NodeId) -> Result<Vec<f64>> {
    if node == NodeId::ROOT {
        let longest = greatest(&subject.lengths);
        // A rank with no data at all was not measured.
        let is_whole = !subject.run.has_trace() || subject.run.metrics()[0].unattributed < 0.01 * subject.rank_time;
        return Ok(subject.lengths.iter().map(|&it| if it > 0.0 && is_whole { longest - it } else { 0.0 }).collect());
    }
    let is_mpi = subject.class(node).is_mpi();
    let nodes: Vec<NodeId> = if is_mpi { subject.tree().subtree(node).map(NodeId::new).collect() } else { vec![node] };
    let row = subject.row(subject.run.main_metric(), &nodes)?;
    let members = members(subject, node)?;
    let taking_part = row.iter().zip(&members).filter(|(_, is_member)| **is_member);
    let least = taking_part.map(|(time, _)| *time).fold(f64::INFINITY, f64::min);
    if !is_mpi {
        let middle = row.len() / 2;
        let median = *row.clone().select_nth_unstable_by(middle, f64::total_cmp).1;
        if least >= DIP * median || least == 0.0 {
            return Ok(vec![0.0; row.len()]);
        }
    }
    Ok(row.iter().map(|time| (time - least).max(0.0)).collect())
}

/// By rank, whether it can be the one that others wait for at `node`. A collective needs only those that call it.
pub(super) fn members(subject: &Subject, node: NodeId) -> Result<Vec<bool>> {
    let is_collective = matches!(subject.class(node), Class::MpiCollective | Class::MpiSynchronisation);
    Ok(match subject.metric(&["visits", "calls"]).filter(|_| is_collective) {
        Some(visits) => subject.row(visits, &[node])?.iter().map(|visits| *visits > 0.0).collect(),
        None => subject.lengths.iter().map(|length| *length > 0.0).collect(),
    })
}
