//! Features of the whole run, and of one hypothesis.

use super::case::ranked;
use super::subject::{greatest, mean};
use super::work::mean_of;
use super::{Case, Cause, Evidence, once};
use crate::diagnose::features::{Fact, Trait};
use crate::error::Result;
use crate::model::{Class, Dimension, NodeId};

/// Stands for the samples behind an exact measurement.
pub const COUNTLESS: f64 = 1e15;
/// A function counts as frequent from this part of all visits.
const FREQUENT: f64 = 0.01;
/// Of the usual rank's work. Less is no function to compare ranks by.
const NOTABLE: f64 = 0.05;
/// How much slower than its quick messages a busy network may be.
const CONTENTION: f64 = 4.0;

impl Evidence<'_> {
    pub(super) fn fact(&self, fact: Fact) -> Result<Option<f64>> {
        let subject = &self.subject;
        Ok(match fact {
            Fact::Processes => Some(subject.processes() as f64),
            Fact::Threads => Some(subject.threads),
            Fact::AllSeconds => subject.second().map(|second| second * subject.rank_time),
            Fact::IsJob => Some(subject.is_job.into()),
            Fact::HasMpi => Some(subject.classes.iter().any(|class| class.is_mpi()).into()),
            Fact::HasWaits => Some(
                (self.measures_waits(Class::MpiPointToPoint)? && self.measures_waits(Class::MpiCollective)?).into(),
            ),
            Fact::WorkShare => Some(self.basic("computation")?.own.iter().sum()),
            Fact::IsInstrumented => Some(self.is_instrumented().into()),
            Fact::ByteTime => {
                let fitted = subject.run.trace().map(|trace| CONTENTION * trace.network().seconds_per_byte);
                Some(fitted.filter(|time| *time > 0.0).unwrap_or(1.0 / self.catalog.threshold("least_bandwidth")))
            }
            Fact::CheapestVisit => self.cheapest_visit()?,
        })
    }

    fn is_instrumented(&self) -> bool {
        let (subject, format) = (&self.subject, self.subject.run.about.format.as_str());
        subject.second().is_some()
            && subject.metric(&["visits", "calls"]).is_some()
            && !["callgrind", "chrome-trace", "recording"].contains(&format)
    }

    /// The least self time of one call, among frequent functions. It bounds what a probe costs.
    fn cheapest_visit(&self) -> Result<Option<f64>> {
        let Some((visits, seconds)) = self.column("visits")?.zip(self.column("seconds")?) else { return Ok(None) };
        let least = FREQUENT * visits.own.iter().sum::<f64>();
        let frequent = visits.support().iter().filter(|&&node| visits.at(node) >= least && seconds.at(node) > 0.0);
        let cheapest =
            |nodes: &mut dyn Iterator<Item = &NodeId>| nodes.map(|&it| seconds.at(it) / visits.at(it)).reduce(f64::min);
        let overall = || seconds.own.iter().sum::<f64>() / visits.own.iter().sum::<f64>();
        Ok(Some(cheapest(&mut { frequent }).unwrap_or_else(overall)))
    }

    pub(super) fn of_case(&self, which: Trait, case: &Case) -> Result<Option<f64>> {
        let has_ranks = self.subject.has_each_rank();
        match which {
            Trait::Severity => Ok(Some(case.severity)),
            Trait::Position => Ok(Some(case.position as f64)),
            Trait::Samples => self.samples(case).map(Some),
            Trait::AffectedRanks => Ok(has_ranks.then_some(self.ranks(case)?.len() as f64)),
            Trait::Explained => Ok(has_ranks.then_some(self.cause(case)?.map_or(0.0, |cause| cause.explained))),
            Trait::StepImbalance => {
                Ok(self.around_cause(case)?.steps(case)?.map(|steps| steps.imbalance / case.severity))
            }
            Trait::WorkingRanks => Ok(self.around_cause(case)?.steps(case)?.map(|steps| steps.working_ranks)),
            _ => self
                .cause(case)?
                .filter(|_| has_ranks)
                .map_or(Ok(None), |cause| self.around_cause(case)?.of_cause(which, case, cause)),
        }
    }

    /// How many samples a cost rests on. A sampler's least value is one sample.
    fn samples(&self, case: &Case) -> Result<f64> {
        let (subject, run) = (&self.subject, &self.subject.run);
        let main = &run.metrics()[run.main_metric()];
        let is_sampled =
            ["hpctoolkit", "perf", "pprof", "caliper"].iter().any(|tool| run.about.format.starts_with(tool));
        let one = if is_sampled {
            run.own(run.main_metric()).iter().copied().filter(|own| *own > 0.0).fold(f64::INFINITY, f64::min)
        } else if main.unit.dimension() == Dimension::Count {
            1.0
        } else {
            return Ok(COUNTLESS);
        };
        Ok((case.severity / subject.worth(case.node()) / one).round())
    }

    fn of_cause(&self, which: Trait, case: &Case, cause: &Cause) -> Result<Option<f64>> {
        let subject = &self.subject;
        let times = || self.time_in(cause);
        Ok(match which {
            Trait::CauseRanks => Some(cause.ranks.len() as f64),
            Trait::CauseIsMpi => Some(subject.class(cause.node).is_mpi().into()),
            Trait::CauseIo => Some(cause.io),
            Trait::CauseRunners => Some(subject.ranks_above(&times()?, 0.05).len() as f64),
            Trait::CauseRatio => times().map(|times| Some(greatest(&times) / mean(&times)))?,
            Trait::StaticImbalance => {
                let times = times()?;
                Some(subject.share((greatest(&times) - mean(&times)) * times.len() as f64) / case.severity)
            }
            Trait::SlowHosts => self.slow_hosts(cause).map(|hosts| hosts.len() as f64),
            _ => {
                let &[slowdown, work, functions] = once(&case.slowness, || self.slowness(cause))?;
                Some(match which {
                    Trait::Slowdown => slowdown,
                    Trait::SlowerWork => work,
                    _ => functions,
                })
            }
        })
    }

    /// Holds the work of the late ranks against that of the others, function by function. Gives their slowdown, the
    /// part of the work that has about that slowdown, and the number of its functions.
    fn slowness(&self, cause: &Cause) -> Result<[f64; 3]> {
        let (subject, work) = (&self.subject, self.work()?);
        let [late, usual] = [true, false].map(|wanted| {
            let is_marked = subject.ranks.iter().map(|rank| cause.ranks.binary_search(rank).is_ok() == wanted);
            let times = work.weighed(&mean_of(&is_marked.collect::<Vec<_>>())).into_iter();
            let times = times.filter(|(node, _)| subject.class(*node) == Class::Computation);
            let mut times = ranked(times.map(|(node, time)| (subject.own_code(node), time)));
            times.sort_by_key(|(function, _)| *function);
            times.into_iter().map(|(_, time)| time).collect::<Vec<f64>>()
        });
        let whole: f64 = usual.iter().sum();
        let slowdown = late.iter().sum::<f64>() / whole;
        let is_alike = |(late, usual): &(&f64, &f64)| (0.5..2.0).contains(&((*late / *usual - 1.0) / (slowdown - 1.0)));
        let slower = late.iter().zip(&usual).filter(is_alike).map(|(_, usual)| usual / whole);
        Ok([slowdown, slower.clone().sum(), slower.filter(|part| *part >= NOTABLE).count() as f64])
    }

    /// Those whose ranks are the late ones, all of them and no others. `None` if hosts are not recorded.
    pub fn slow_hosts(&self, cause: &Cause) -> Option<Vec<&str>> {
        let locations = self.subject.run.locations();
        let mut hosts: Vec<&str> = cause.ranks.iter().map(|&rank| locations.host(rank)).collect::<Option<_>>()?;
        hosts.sort_unstable();
        hosts.dedup();
        let is_on_them = |rank: &&u32| locations.host(**rank).is_some_and(|host| hosts.binary_search(&host).is_ok());
        Some(if locations.ranks().iter().filter(is_on_them).count() == cause.ranks.len() { hosts } else { Vec::new() })
    }
}
