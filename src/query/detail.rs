//! All there is to know about one node: each metric, and its values over the ranks of each run.

use std::sync::Arc;

use rayon::prelude::*;

use super::part::Part;
use super::{DataChoice, Measure, Range, Reduction, Series, metric_menu, spread};
use crate::error::Result;
use crate::model::{Class, Combine, Location, Metric, NodeId, Run};
use crate::progress::Progress;

pub struct Detail {
    pub measure: Measure,
    pub node: NodeId,
    pub class: Class,
    /// The nodes below it with the most self cost, costliest first.
    pub hottest: Vec<NodeId>,
    pub metrics: Vec<MetricValues>,
    pub runs: Vec<Distribution>,
}

/// Summed over ranks if that is the reduction, and otherwise their mean.
pub struct MetricValues {
    pub metric: Metric,
    pub own: f64,
    pub total: f64,
}

/// One run's values at the node, by rank or thread.
pub struct Distribution {
    pub run: Arc<Run>,
    /// False if the run never took this call path.
    pub is_present: bool,
    pub slots: Arc<[Location]>,
    pub totals: Vec<f64>,
    pub own: Vec<f64>,
    pub range: Range,
    pub own_range: Range,
    /// Combined over the slots.
    pub sum: f64,
    /// How many of the slots have a value.
    pub active: usize,
    pub highest: Option<Location>,
}

/// A run's nodes at the place of a node in the union, and in its whole subtree.
struct Nodes {
    at: Vec<NodeId>,
    under: Vec<NodeId>,
}

impl Nodes {
    fn for_total(&self, metric: &Metric) -> &[NodeId] {
        if metric.accumulates { &self.under } else { &self.at }
    }
}

impl Detail {
    pub fn new(measure: &Measure, node: NodeId, progress: &Progress) -> Result<Self> {
        let (series, profile, tree) = (&measure.series, &measure.series.profile, measure.tree());
        let nodes_of = |run| Nodes {
            at: profile.run_nodes(run, |place| place == node),
            under: profile.run_nodes(run, |place| tree.contains(node, place)),
        };
        let nodes: Vec<Nodes> = (0..profile.runs().len()).into_par_iter().map(nodes_of).collect();
        let distribution = |part: &Part| progress.check().and_then(|()| distribution(series, part, &nodes[part.index]));
        let runs = series.parts.par_iter().map(distribution).collect::<Result<_>>()?;

        let with_data = metric_menu(profile.runs()).into_iter().filter(|entry| entry.has_data);
        let names = with_data
            .map(|entry| &entry.metric.name)
            .chain(measure.choice.derived.iter().map(|derivation| &derivation.name));
        let choices = names.map(|name| DataChoice { metric: Some(name.clone()), ..measure.choice.clone() });
        // A metric whose units clash between the runs has no mean. Choosing it gives the reason.
        let all_series = choices.filter_map(|choice| Series::new(profile, &choice).ok());
        let values = |series: Series| progress.check().and_then(|()| values(series, measure.choice.reduction, &nodes));
        let metrics = all_series.map(values).collect::<Result<_>>()?;
        Ok(Self {
            measure: measure.clone(),
            node,
            class: tree.class(node),
            hottest: measure.hottest(node.index() + 1..tree.subtree(node).end, 6),
            metrics,
            runs,
        })
    }
}

fn distribution(series: &Series, part: &Part, nodes: &Nodes) -> Result<Distribution> {
    let (mut own, mut total) = (part.tally(), part.tally());
    part.gather(&nodes.at, &mut own)?;
    part.gather(nodes.for_total(&series.metric), &mut total)?;
    let (totals, mut active, mut highest) = (part.values(&total), 0, None::<(f64, u32)>);
    part.visit(&total, |slot, value| {
        active += 1;
        highest = highest.filter(|&best| (best.0, slot) > (value, best.1)).or(Some((value, slot)));
    });
    Ok(Distribution {
        run: part.run.clone(),
        is_present: !nodes.under.is_empty(),
        slots: part.slots.clone(),
        own: part.values(&own),
        range: Range::of(&total, part, spread::Nodes::Under(&nodes.at)),
        own_range: Range::of(&own, part, spread::Nodes::At(&nodes.at)),
        sum: part.combine.fold(totals.iter().copied()),
        active,
        highest: highest.map(|(_, slot)| part.slots[slot as usize]),
        totals,
    })
}

fn values(series: Series, reduction: Reduction, nodes: &[Nodes]) -> Result<MetricValues> {
    if let Some((formula, operands)) = series.formula {
        let operands =
            operands.into_iter().map(|operand| values(operand, reduction, nodes)).collect::<Result<Vec<_>>>()?;
        let (own, total) =
            (formula.evaluate(|index| operands[index].own), formula.evaluate(|index| operands[index].total));
        return Ok(MetricValues { metric: series.metric, own, total });
    }
    let combine = series.metric.combine;
    let in_run = |part: &Part, nodes: &[NodeId]| -> Result<f64> {
        let value = if part.has_all_ranks() {
            combine.fold(nodes.iter().filter_map(|node| part.run.own(part.metric).get(node.index()).copied()))
        } else {
            let mut tally = part.tally();
            part.gather(nodes, &mut tally)?;
            combine.fold(tally.entries().map(|(_, value)| value))
        };
        Ok(value * series.weight(part, reduction))
    };
    let mean = |pick: &dyn Fn(&Nodes) -> &[NodeId]| -> Result<f64> {
        let runs = series.parts.iter().map(|part| in_run(part, pick(&nodes[part.index])));
        Ok(Combine::Mean.fold(runs.collect::<Result<Vec<f64>>>()?))
    };
    let (own, total) = (mean(&|nodes| &nodes.at)?, mean(&|nodes| nodes.for_total(&series.metric))?);
    Ok(MetricValues { metric: series.metric, own, total })
}

impl Distribution {
    /// The places of the measured values.
    pub fn highest_first(&self) -> Vec<usize> {
        let mut order = Vec::from_iter((0..self.slots.len()).filter(|&at| !self.totals[at].is_nan()));
        order.sort_by(|&a, &b| self.totals[b].total_cmp(&self.totals[a]));
        order
    }
}
