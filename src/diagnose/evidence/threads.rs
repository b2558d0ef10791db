//! The time that OpenMP's workers lie idle. Those that spin are seen in the runtime, and count there.

use super::Evidence;
use super::columns::Column;
use crate::error::Result;
use crate::model::{Class, NodeId};

impl Evidence<'_> {
    /// The share of all time that workers would lose if they slept whenever the main thread runs alone.
    fn most_idle(&self) -> Result<f64> {
        let (subject, share) = (&self.subject, self.basic("share")?);
        let serial = share.support().iter().filter(|&&node| subject.is_serial(node));
        Ok(serial.map(|&node| share.at(node)).sum::<f64>() * (1.0 - 1.0 / subject.threads))
    }

    /// While the main thread computes or does I/O. Its time in MPI counts for the whole rank already.
    pub(super) fn idle_workers(&self) -> Result<Column> {
        let subject = &self.subject;
        let (metric, factor) = match subject.idle_metric() {
            Some(metric) => (metric, 1.0 / subject.threads),
            None if subject.asleep > 0.0 => {
                let part = (subject.asleep / self.most_idle()?).min(1.0);
                (subject.run.main_metric(), part * (1.0 - 1.0 / subject.threads))
            }
            None => return Ok(Column::default()),
        };
        let counts =
            |node: NodeId| subject.is_serial(node) && matches!(subject.class(node), Class::Computation | Class::Io);
        self.scaled(metric, |node| if counts(node) { subject.share(factor) } else { 0.0 })
    }

    /// Within parallel regions. A sampler does not say where, so it is laid on their work in proportion.
    pub(super) fn sleeping_workers(&self) -> Result<Column> {
        let subject = &self.subject;
        if subject.asleep <= 0.0 {
            return Ok(Column::default());
        }
        let (work, left) = (self.basic("computation")?, (subject.asleep - self.most_idle()?).max(0.0));
        let parallel = || work.support().iter().copied().filter(|&node| !subject.is_serial(node));
        let all: f64 = parallel().map(|node| work.at(node)).sum();
        Ok(Column::sparse(subject.tree().size(), parallel().map(|node| (node, left * work.at(node) / all)), work.rows))
    }
}
