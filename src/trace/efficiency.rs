//! POP's efficiencies. Each is a share of the run, and 1 is best.

use serde::Serialize;

use super::loads::{Loads, mean_and_max};
use crate::error::Result;
use crate::model::{RankSet, Run};

#[derive(Clone, Debug)]
pub struct Efficiencies {
    /// NaN for a profile that did not measure time.
    pub runtime_s: f64,
    pub load_balance: f64,
    pub communication: f64,
    pub parallel: f64,
    /// Like the next two, it takes a trace whose messages can be matched.
    pub ideal_runtime_s: Option<f64>,
    pub serialisation: Option<f64>,
    pub transfer: Option<f64>,
    /// Set if some rank has several threads.
    pub hybrid: Option<Hybrid>,
    pub loads: Loads,
}

/// MPI's factors count all time outside MPI as useful. OpenMP's are what is left, and may exceed 1.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Hybrid {
    pub mpi_parallel_efficiency: f64,
    pub mpi_load_balance: f64,
    pub mpi_communication_efficiency: f64,
    pub mpi_serialisation_efficiency: Option<f64>,
    pub openmp_parallel_efficiency: f64,
    pub openmp_load_balance: f64,
    pub openmp_communication_efficiency: f64,
    /// In the additive model, what it and MPI's parallel efficiency lack of 1 adds up to what the whole does.
    pub thread_efficiency: f64,
    /// These two split that likewise.
    pub serial_region_efficiency: Option<f64>,
    pub openmp_region_efficiency: Option<f64>,
}

/// A line of the tree. Its value is the product of the lines directly under it.
#[derive(Clone, Copy, Debug)]
pub struct Factor {
    pub depth: usize,
    pub label: &'static str,
    pub meaning: &'static str,
    pub value: Option<f64>,
}

impl Efficiencies {
    /// Of a trace, they are for the run's window.
    pub fn of(run: &Run, ranks: Option<&RankSet>) -> Result<Self> {
        let loads = Loads::of(run, ranks)?;
        let (runtime, (mean, max)) = (loads.runtime, loads.useful());
        let ideal = match run.trace().zip(run.window()) {
            Some((trace, window)) => trace.ideal_runtime_s(window),
            None => run.about.trace_summary.as_ref().and_then(|kept| kept.ideal_runtime_s),
        };
        let ideal = ideal.map(|ideal| ideal.max(max));
        let (load_balance, communication, parallel) = (mean / max, max / runtime, mean / runtime);
        let hybrid = loads.ranks().any(|threads| threads.len() > 1).then(|| {
            let (mean, max) = mean_and_max(loads.ranks().map(|threads| threads[0].outside_mpi));
            let idle = loads.ranks().map(|threads| threads[0].serial * (threads.len() - 1) as f64).sum::<f64>();
            let serial_region = Some(1.0 - idle / loads.threads.len() as f64 / runtime).filter(|it| !it.is_nan());
            let thread_efficiency = 1.0 + parallel - mean / runtime;
            Hybrid {
                mpi_parallel_efficiency: mean / runtime,
                mpi_load_balance: mean / max,
                mpi_communication_efficiency: max / runtime,
                mpi_serialisation_efficiency: ideal.map(|ideal| max / ideal),
                openmp_parallel_efficiency: parallel * runtime / mean,
                openmp_load_balance: load_balance * max / mean,
                openmp_communication_efficiency: communication * runtime / max,
                thread_efficiency,
                serial_region_efficiency: serial_region,
                openmp_region_efficiency: serial_region.map(|serial| 1.0 + thread_efficiency - serial),
            }
        });
        Ok(Self {
            runtime_s: if run.main_metric_is_time() { runtime } else { f64::NAN },
            load_balance,
            communication,
            parallel,
            ideal_runtime_s: ideal,
            serialisation: ideal.map(|ideal| max / ideal),
            transfer: ideal.map(|ideal| ideal / runtime),
            hybrid,
            loads,
        })
    }

    /// The multiplicative tree, parents first.
    pub fn rows(&self) -> Vec<Factor> {
        let row = |depth, label, meaning, value: Option<f64>| Factor {
            depth,
            label,
            meaning,
            value: value.filter(|value| value.is_finite()),
        };
        let ranks = |depth: usize, balance: f64, communication: f64, serialisation| {
            [
                row(depth, "Load balance", "The mean rank's work against the busiest one's", Some(balance)),
                row(
                    depth,
                    "Communication",
                    "The share of the run in which the busiest rank works",
                    Some(communication),
                ),
                row(depth + 1, "Serialisation", "What is left after ranks wait for each other in turn", serialisation),
                row(depth + 1, "Transfer", "What is left after the time that the network takes", self.transfer),
            ]
        };
        let mut rows = vec![row(0, "Parallel efficiency", "The share of all time that is useful", Some(self.parallel))];
        let Some(hybrid) = self.hybrid else {
            rows.extend(ranks(1, self.load_balance, self.communication, self.serialisation));
            return rows;
        };
        rows.push(row(1, "MPI", "The share of the ranks' time outside MPI", Some(hybrid.mpi_parallel_efficiency)));
        let serialisation = hybrid.mpi_serialisation_efficiency;
        rows.extend(ranks(2, hybrid.mpi_load_balance, hybrid.mpi_communication_efficiency, serialisation));
        let (balance, communication) = (hybrid.openmp_load_balance, hybrid.openmp_communication_efficiency);
        rows.extend([
            row(1, "Threads", "How much of that their threads put to use", Some(hybrid.openmp_parallel_efficiency)),
            row(2, "Load balance", "What is left after serial code and uneven threads", Some(balance)),
            row(2, "Communication", "What is left after the threads' synchronisation", Some(communication)),
        ]);
        rows
    }
}
