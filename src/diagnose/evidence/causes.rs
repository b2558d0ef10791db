//! Traces a symptom to the call path and the ranks that cause it.

use super::case::{branches, ranked, sum};
use super::subject::add_to;
use super::{Case, Costs, Evidence, once};
use crate::diagnose::catalog::Blame;
use crate::error::Result;
use crate::model::{Class, NodeId, Sample};
use crate::trace::{Pattern, Span, Trace};

/// A cause is the deepest call path with this part of the blame.
const MAIN_PART: f64 = 0.4;
/// A rank is a cause from this part of the worst one's blame.
const BLAMED: f64 = 0.15;
/// Work within this part of its range counts as equal.
const TIE: f64 = 0.1;
/// Of all work.
const EVERYWHERE: f64 = 0.9;

pub struct Cause {
    pub node: NodeId,
    /// Whether it is the node's own code, as opposed to its callees.
    pub is_own: bool,
    /// Where the time is spent, which may be in a library that it calls.
    pub origin: NodeId,
    /// Whether its function does most of the program's work, wherever it is called from.
    pub is_everywhere: bool,
    pub ranks: Vec<u32>,
    /// The part of the symptom that it accounts for.
    pub explained: f64,
    /// The functions that are blamed most, each with its part of the blame.
    pub parts: Vec<(NodeId, f64)>,
    /// The part of the blame that falls on I/O.
    pub io: f64,
}

impl Evidence<'_> {
    pub fn cause<'c>(&self, case: &'c Case) -> Result<Option<&'c Cause>> {
        let find = || match case.blame.filter(|_| !case.costs.is_empty()) {
            Some(Blame::Delay) => self.by_delays(case),
            Some(Blame::Contrast) => self.by_contrast(case),
            Some(Blame::Iterations) => self.by_iterations(case),
            Some(Blame::Caller) => {
                let (subject, origin) = (&self.subject, case.node());
                let is_call = case.bearer.as_ref().is_some_and(|column| column.is_of_calls);
                let Some(code) =
                    subject.tree().parent(origin).filter(|_| is_call).or(Some(origin)).filter(|it| *it != NodeId::ROOT)
                else {
                    return Ok(None);
                };
                let node = subject.own_code(code);
                Ok(Some(Cause {
                    node,
                    origin,
                    ranks: self.ranks(case)?,
                    parts: vec![(node, 1.0)],
                    is_own: true,
                    is_everywhere: false,
                    explained: 1.0,
                    io: 0.0,
                }))
            }
            None => Ok(None),
        };
        once(&case.cause, find).map(Option::as_ref)
    }

    /// Whether the cost at `node` is part of the cause.
    pub fn is_in(&self, cause: &Cause, node: NodeId) -> bool {
        let subject = &self.subject;
        subject.tree().contains(cause.node, node)
            && (!cause.is_own || node == cause.node || subject.own_code(node) == cause.node)
    }

    /// With no ranks yet. Blame may be negative, where latecomers do less.
    pub(super) fn locate(&self, blame: &Costs) -> Option<Cause> {
        let (subject, tree) = (&self.subject, self.subject.tree());
        let positive = || blame.iter().copied().filter(|(_, blame)| *blame > 0.0);
        let (whole, positive): (f64, Costs) = (positive().map(|(_, blame)| blame).sum(), positive().collect());
        let (mut node, mut under) = (NodeId::ROOT, &positive[..]);
        let own =
            |node: NodeId, under: &[(NodeId, f64)]| under.first().filter(|it| it.0 == node).map_or(0.0, |it| it.1);
        while let Some((callee, costs)) = branches(tree, node, under).max_by(|a, b| sum(a.1).total_cmp(&sum(b.1)))
            && sum(costs) >= (MAIN_PART * whole).max(own(node, under))
        {
            (node, under) = (callee, costs);
        }
        let helper = Some(subject.own_code(node)).filter(|&it| self.is_helper(it)).map(|it| tree.frame_id(it));
        let code = |node: NodeId| match subject.class(node) {
            class if super::columns::communicates(class) => {
                tree.ancestry(node).take_while(|&node| subject.class(node).is_mpi()).last().unwrap_or(node)
            }
            _ => match subject.own_code(node) {
                code if Some(tree.frame_id(code)) == helper => subject.own_code(tree.parent(code).unwrap_or(code)),
                code => code,
            },
        };
        let mut parts = ranked(positive.iter().map(|&(node, blame)| (code(node), blame / whole)));
        let is_own = parts.first()?.0 == code(node)
            && parts[0].1 >= MAIN_PART
            && !subject.class(node).is_mpi()
            && helper.is_none();
        parts.truncate(3);
        let is_io = |(node, _): &&(NodeId, f64)| matches!(subject.class(*node), Class::Io | Class::MpiIo);
        let io = positive.iter().filter(is_io).map(|(_, blame)| blame / whole).sum();
        let (origin, node) = (node, code(node));
        Some(Cause {
            node,
            origin,
            is_own,
            is_everywhere: self.is_everywhere(node),
            ranks: Vec::new(),
            explained: 1.0,
            parts,
            io,
        })
    }

    /// Whether a recording has nearly all work in this function, from several callers. They then say more.
    fn is_helper(&self, function: NodeId) -> bool {
        let tree = self.subject.tree();
        let caller = |node: NodeId| tree.parent(node).map(|caller| tree.frame_id(caller));
        let is_elsewhere =
            |node: NodeId| tree.frame_id(node) == tree.frame_id(function) && caller(node) != caller(function);
        function != NodeId::ROOT
            && self.subject.run.about.format == "recording"
            && tree.nodes().skip(1).any(is_elsewhere)
            && self.is_everywhere(function)
    }

    fn is_everywhere(&self, function: NodeId) -> bool {
        let (subject, tree) = (&self.subject, self.subject.tree());
        let (mut inside, mut all, mut end) = (0.0, 0.0, 0);
        for (node, time) in tree.nodes().zip(subject.run.own(subject.run.main_metric()).iter()).skip(1) {
            if tree.frame_id(node) == tree.frame_id(function) {
                end = end.max(tree.subtree(node).end);
            }
            if !subject.class(node).is_mpi() {
                (inside, all) = (inside + if node.index() < end { *time } else { 0.0 }, all + time);
            }
        }
        inside > EVERYWHERE * all
    }

    /// `table` is by node and location.
    pub(super) fn blamed(&self, table: &[Sample], part: f64) -> Option<Cause> {
        let of_node = |same: &[Sample]| (same[0].node, same.iter().map(|sample| sample.value).sum());
        let blame: Costs = table.chunk_by(|a, b| a.node == b.node).map(of_node).collect();
        let cause = self.locate(&blame)?;
        let (locations, inside) =
            (self.subject.run.locations().all(), table.iter().filter(|it| self.is_in(&cause, it.node)));
        let by_rank = ranked(inside.map(|sample| (locations[sample.location as usize].rank, sample.value)));
        let mut ranks: Vec<u32> = by_rank.iter().filter(|it| it.1 >= part * by_rank[0].1).map(|it| it.0).collect();
        ranks.sort_unstable();
        Some(Cause { ranks, explained: by_rank.iter().map(|it| it.1).sum::<f64>() / sum(&blame), ..cause })
    }

    fn by_delays(&self, case: &Case) -> Result<Option<Cause>> {
        let (subject, nodes) = (&self.subject, case.nodes());
        let Some(pattern) = case.bearer.as_ref().and_then(|column| column.pattern) else { return Ok(None) };
        let Some((trace, window)) = subject.traced() else { return self.by_stated_delays(case, pattern) };
        let is_chosen = |track: usize, wait: &crate::trace::Wait| {
            wait.pattern == pattern
                && (subject.slot_of_location[track] as usize) < subject.ranks.len()
                && nodes.binary_search(&trace.node_of_wait(track, wait)).is_ok()
        };
        let Some(mut cause) = self.blamed(&trace.delays(window, is_chosen).costs(), BLAMED) else { return Ok(None) };
        let partners = partners(trace, window, case.node());
        self.add_ties(case, &mut cause, |rank| partners.binary_search(&rank).is_ok())?;
        Ok(Some(cause))
    }

    /// Of ranks that come late together, only the very last is charged. The others are causes too.
    fn add_ties(&self, case: &Case, cause: &mut Cause, is_partner: impl Fn(u32) -> bool) -> Result<()> {
        let (ranks, waiting) = (&self.subject.ranks, self.ranks(case)?);
        let work = self.time_in(cause)?;
        let of = |some: &[u32]| {
            some.iter().filter_map(|rank| Some(work[ranks.binary_search(rank).ok()?])).collect::<Vec<_>>()
        };
        let (high, low) = (
            of(&cause.ranks).into_iter().fold(f64::INFINITY, f64::min),
            of(&waiting).into_iter().fold(f64::INFINITY, f64::min),
        );
        let is_tied = |&(&rank, &work): &(&u32, &f64)| {
            high > low && work >= high - TIE * (high - low) && is_partner(rank) && waiting.binary_search(&rank).is_err()
        };
        cause.ranks.extend(ranks.iter().zip(&work).filter(is_tied).map(|(rank, _)| *rank));
        cause.ranks.sort_unstable();
        cause.ranks.dedup();
        Ok(())
    }

    /// A report has the delay costs of all calls together. Those nearest to the symptom are taken for its own.
    fn by_stated_delays(&self, case: &Case, pattern: Pattern) -> Result<Option<Cause>> {
        let (subject, tree) = (&self.subject, self.subject.tree());
        let [scalasca, own] = delay_metrics(pattern);
        let names = [scalasca.into(), format!("{scalasca}_longterm"), own.into()];
        let metrics: Vec<usize> = names.iter().filter_map(|name| subject.run.metric_named(name)).collect();
        let mut delays = vec![0.0; tree.size()];
        metrics.iter().try_for_each(|&metric| subject.own(metric).map(|own| add_to(&mut delays, &own)))?;
        let mut totals = delays.clone();
        tree.add_up(&mut totals);
        let waited = case.severity / subject.worth(case.node()) * subject.second().unwrap_or(1.0);
        let around =
            tree.ancestry(case.node()).find(|node| totals[node.index()] >= 0.8 * waited).unwrap_or(NodeId::ROOT);
        let blame: Costs = tree.subtree(around).map(|node| (NodeId::new(node), delays[node])).collect();
        let Some(cause) = self.locate(&blame) else { return self.by_contrast(case) };
        let inside: Costs =
            blame.iter().copied().filter(|&(node, delay)| delay > 0.0 && self.is_in(&cause, node)).collect();
        let (nodes, mut row) = (inside.iter().map(|it| it.0).collect::<Vec<_>>(), vec![0.0; subject.ranks.len()]);
        metrics.iter().try_for_each(|&metric| subject.row(metric, &nodes).map(|own| add_to(&mut row, &own)))?;
        Ok(Some(Cause { ranks: subject.ranks_above(&row, BLAMED), explained: sum(&inside) / sum(&blame), ..cause }))
    }
}

/// Scalasca's name, and that of a saved trace.
fn delay_metrics(pattern: Pattern) -> [&'static str; 2] {
    let scalasca = match pattern {
        Pattern::LateSender => "delay_latesender",
        Pattern::LateReceiver => "delay_latereceiver",
        Pattern::WaitAtBarrier => "delay_barrier",
        Pattern::WaitAtNxn => "delay_n2n",
        Pattern::LateBroadcast => "delay_12n",
        Pattern::EarlyReduce => "delay_n21",
        Pattern::WaitAtOmpBarrier => return ["delay_ompbarrier", "omp_delay_cost"],
        _ => "",
    };
    [scalasca, if pattern.is_in_communication() { "delay_cost" } else { "" }]
}

/// The ranks of the collective operations in which each rank waits longest at `node`, if that is long. Sorted.
fn partners(trace: &Trace, window: Span, node: NodeId) -> Vec<u32> {
    let longest = |index: usize| {
        let (track, waits) = (&trace.tracks[index], trace.waits_in(index, window).iter());
        let waits: Vec<_> = waits.filter(|wait| trace.node_of_wait(index, wait) == node).collect();
        let wait = waits.iter().max_by_key(|wait| wait.span.length())?;
        let collective = track.collectives.iter().find(|one| track.call(one.completed) == wait.call)?;
        Some((collective.part.communicator, waits.iter().map(|wait| wait.span.seconds()).sum()))
    };
    let used = ranked((0..trace.tracks.len()).filter_map(longest));
    let long =
        used.iter().filter(|it| it.1 >= BLAMED * used[0].1).filter_map(|it| trace.communicators.get(it.0 as usize));
    let mut ranks: Vec<u32> = long.flat_map(|it| &it.members).map(|member| member.rank).collect();
    ranks.sort_unstable();
    ranks
}
