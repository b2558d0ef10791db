//! The top of POP's tree: how the useful work itself grows from one run of a series to another.

use serde::Serialize;

use super::Efficiencies;
use crate::model::{Class, Run};

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Scalability {
    /// Parallel efficiency times computation scalability.
    pub global_efficiency: f64,
    pub computation_scalability: f64,
    /// These three take PAPI's counts of instructions and cycles. Their product is the computation scalability.
    pub instruction_scalability: Option<f64>,
    pub ipc_scalability: Option<f64>,
    pub frequency_scalability: Option<f64>,
}

impl Scalability {
    /// Of a run with all its ranks, against the one that the series starts with. If the scaling is weak, the problem
    /// grows with the number of threads.
    pub fn new(run: (&Run, &Efficiencies), reference: (&Run, &Efficiencies), is_weak: bool) -> Self {
        let threads = |(_, all): (&Run, &Efficiencies)| all.loads.threads.len() as f64;
        let useful = |one: (&Run, &Efficiencies)| one.1.loads.useful().0 * threads(one);
        let growth = if is_weak { threads(run) / threads(reference) } else { 1.0 };
        let fall = |counter: &str| Some(useful_count(reference.0, counter)? / useful_count(run.0, counter)?);
        let (time, instructions, cycles) =
            (useful(reference) / useful(run), fall("PAPI_TOT_INS"), fall("PAPI_TOT_CYC"));
        Self {
            global_efficiency: run.1.parallel * time * growth,
            computation_scalability: time * growth,
            instruction_scalability: instructions.map(|instructions| instructions * growth),
            ipc_scalability: cycles.zip(instructions).map(|(cycles, instructions)| cycles / instructions),
            frequency_scalability: cycles.map(|cycles| time / cycles),
        }
    }
}

fn useful_count(run: &Run, counter: &str) -> Option<f64> {
    let counts = run.own(run.metric_named(counter)?).iter().zip(run.tree().classes());
    Some(counts.filter(|(_, class)| *class == Class::Computation).map(|(count, _)| count).sum())
        .filter(|sum| *sum > 0.0)
}
