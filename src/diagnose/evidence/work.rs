//! What each rank's main thread does outside MPI, on the large call paths. Small ones count for their callers.

use rayon::prelude::*;

use super::subject::Subject;
use super::{Cause, Costs, Evidence, once};
use crate::error::Result;
use crate::model::{Combine, NodeId, Sink, Tally};
use crate::progress::Progress;

const MOST_CELLS: usize = 1 << 24;
const LANES: usize = 16;
const PATHS: std::ops::RangeInclusive<usize> = 64..=4096;

pub struct Work {
    /// Sorted by node, with the time on each rank.
    pub rows: Vec<(NodeId, Vec<f32>)>,
    ranks: usize,
}

impl Evidence<'_> {
    pub(super) fn work(&self) -> Result<&Work> {
        once(&self.work, || Work::new(&self.subject, self.progress))
    }

    /// By rank, that of the thread that has most.
    pub(super) fn time_in(&self, cause: &Cause) -> Result<Vec<f64>> {
        let (subject, locations) = (&self.subject, self.subject.slot_of_location.len());
        let mut times = self.work()?.total(|node| self.is_in(cause, node));
        if subject.threads > 1.0 {
            let inside = subject.tree().subtree(cause.node).map(NodeId::new);
            let nodes: Vec<NodeId> =
                inside.filter(|&node| !subject.class(node).is_mpi() && self.is_in(cause, node)).collect();
            let (mut tally, slots): (_, Vec<u32>) =
                (Tally::new(locations, Combine::Sum), (0..locations as u32).collect());
            subject.run.gather(
                subject.run.main_metric(),
                &nodes,
                &mut Sink { tally: &mut tally, slot_of_location: &slots },
            )?;
            for (location, time) in tally.entries() {
                let longest = times.get_mut(subject.slot_of_location[location as usize] as usize);
                longest.into_iter().for_each(|longest| *longest = longest.max(time));
            }
        }
        Ok(times)
    }
}

impl Work {
    fn new(subject: &Subject, progress: &Progress) -> Result<Self> {
        let (tree, main, ranks) = (subject.tree(), subject.run.main_metric(), subject.ranks.len());
        let own = subject.own(main)?;
        let is_work = |node: NodeId| !subject.class(node).is_mpi() && own.get(node.index()).is_some_and(|it| *it > 0.0);
        let mut totals: Vec<f64> =
            tree.nodes().map(|node| if is_work(node) { own[node.index()] } else { 0.0 }).collect();
        tree.add_up(&mut totals);
        let most = (MOST_CELLS / ranks).clamp(*PATHS.start(), *PATHS.end());
        let least = if totals.len() > most {
            *totals.clone().select_nth_unstable_by(most, |a, b| b.total_cmp(a)).1
        } else {
            0.0
        };

        let (mut groups, mut group_of) = (vec![(NodeId::ROOT, Vec::new())], vec![0u32; tree.size()]);
        for (index, parent) in tree.edges() {
            let node = NodeId::new(index);
            group_of[index] = group_of[parent];
            if totals[index] > least {
                group_of[index] = groups.len() as u32;
                groups.push((node, Vec::new()));
            }
            groups[group_of[index] as usize].1.extend(is_work(node).then_some(node));
        }
        let row = |tally: &mut Tally, (node, members): &(NodeId, Vec<NodeId>)| {
            progress.check()?;
            tally.clear();
            subject.run.gather(main, members, &mut Sink { tally, slot_of_location: &subject.slot_of_main_thread })?;
            Ok((*node, (0..ranks as u32).map(|slot| tally.get(slot) as f32).collect()))
        };
        let mut rows: Vec<(NodeId, Vec<f32>)> =
            groups.par_iter().map_init(|| Tally::new(ranks, Combine::Sum), row).collect::<Result<_>>()?;
        if let Some((trace, window)) = subject.traced().filter(|_| subject.run.metrics()[main].unattributed > 0.0) {
            for sample in trace.times(window).iter().take_while(|sample| sample.node == NodeId::ROOT) {
                let slot = rows[0].1.get_mut(subject.slot_of_main_thread[sample.location as usize] as usize);
                slot.into_iter().for_each(|time| *time += (sample.value / subject.second().unwrap_or(1.0)) as f32);
            }
        }
        Ok(Self { rows, ranks })
    }

    /// By rank, the time on the call paths that pass.
    pub fn total(&self, counts: impl Fn(NodeId) -> bool) -> Vec<f64> {
        let mut sums = vec![0.0; self.ranks];
        for (_, row) in self.rows.iter().filter(|(node, _)| counts(*node)) {
            sums.iter_mut().zip(row).for_each(|(sum, &time)| *sum += f64::from(time));
        }
        sums
    }

    /// For each call path, the sum over the ranks with these weights.
    pub fn weighed(&self, weights: &[f64]) -> Costs {
        // Several sums at once do not wait for each other.
        let weigh = |row: &[f32]| {
            let mut sums = [0.0; LANES];
            for (times, weights) in row.chunks(LANES).zip(weights.chunks(LANES)) {
                sums.iter_mut()
                    .zip(times)
                    .zip(weights)
                    .for_each(|((sum, &time), weight)| *sum += f64::from(time) * weight);
            }
            sums.iter().sum::<f64>()
        };
        self.rows.par_iter().map(|(node, row)| (*node, weigh(row))).collect()
    }
}

/// The weights that give the mean of the marked ranks.
pub fn mean_of(is_marked: &[bool]) -> Vec<f64> {
    let count = is_marked.iter().filter(|is_marked| **is_marked).count() as f64;
    is_marked.iter().map(|&is_marked| if is_marked { 1.0 / count } else { 0.0 }).collect()
}
