//! What passes between each pair of ranks.

use std::sync::Arc;

use rayon::prelude::*;

use super::{Exchange, Traced, from_to};
use crate::error::{Error, Result};
use crate::model::{NodeId, RankSet, Unit};
use crate::query::{Measure, Subject};
use crate::text::{clipped, counted, percent};
use crate::trace::{Pattern, Span, TransferKind};

/// Of rows, and of columns. More ranks than this share them.
const MOST_GROUPS: usize = 128;

pub struct Matrix {
    pub title: String,
    pub exchange: Exchange,
    pub unit: Unit,
    /// The first rank of each row and column.
    pub first_ranks: Vec<u32>,
    /// Those that are not 0.
    pub cells: Vec<Cell>,
    /// The sums of the rows, and those of the columns. A cell of these has its place in both `from` and `to`.
    pub sums: [Vec<Cell>; 2],
    /// The ends of its scales, which it may share with others.
    pub highest: f64,
    pub highest_sum: f64,
}

pub struct Cell {
    pub from: usize,
    pub to: usize,
    pub value: f64,
    pub is_chosen: bool,
    pub subject: Arc<Subject>,
}

impl Exchange {
    /// What the rows are, and the columns.
    pub fn roles(self) -> [&'static str; 2] {
        if self == Self::Waiting { ["late rank", "waiting rank"] } else { ["sender", "receiver"] }
    }
}

impl Matrix {
    /// Of the calls under `root`. A message counts where and when it is sent.
    pub fn new(measure: &Measure, root: NodeId, exchange: Option<Exchange>) -> Result<Self> {
        let (traced, tree) = (Traced::of(measure)?, measure.tree());
        let (trace, ranks) = (&traced.trace, traced.run.locations().ranks());
        let has_transfers = trace.tracks.iter().any(|track| !track.transfers.is_empty());
        let has_messages = has_transfers || trace.tracks.iter().any(|track| !track.sends.is_empty());
        let exchange = exchange.unwrap_or(if has_messages { Exchange::Bytes } else { Exchange::Waiting });
        let group_size = ranks.len().div_ceil(MOST_GROUPS).max(1);
        let groups: Vec<RankSet> = ranks.chunks(group_size).map(|group| group.iter().copied().collect()).collect();
        let is_inside = |node: NodeId| traced.places[node.index()].is_some_and(|place| tree.contains(root, place));
        let values = tally(&traced, exchange, group_size, &is_inside);

        let (unit, what) = match exchange {
            Exchange::Bytes => {
                (Unit::new("bytes"), if has_transfers { "in messages and one-sided transfers" } else { "in messages" })
            }
            Exchange::Messages => {
                (Unit::new(""), if has_transfers { "messages and one-sided transfers" } else { "messages" })
            }
            Exchange::Waiting => (Unit::new("s"), "of waiting for other ranks"),
        };
        let mut scope = String::new();
        if root != tree.top() {
            scope += &format!(" under {}", clipped(tree.label(root), 60));
        }
        if traced.window() != trace.span {
            scope += &format!(" from {}", from_to(traced.window()));
        }
        if !trace.gaps.is_empty() {
            scope += "; some records are missing";
        }
        let total: f64 = values.iter().sum();
        if total == 0.0 {
            return Err(Error::Request(format!("the trace shows no {}{scope}", exchange.label().to_lowercase())));
        }

        let cell = |from: usize, to: usize, value: f64, title: String| {
            let numbers = format!("{} ({} of all)", unit.format(value), percent(value / total));
            let both = RankSet::union([&groups[from], &groups[to]]);
            let is_chosen = measure.choice.ranks.as_ref().is_none_or(|set| both.iter().any(|rank| set.contains(rank)));
            let subject = Arc::new(Subject { title, numbers, node: None, ranks: Some(both) });
            (value > 0.0).then_some(Cell { from, to, value, is_chosen, subject })
        };
        let (count, names): (_, Vec<String>) = (groups.len(), groups.iter().map(RankSet::describe).collect());
        let words = |from: &str, to: &str| match exchange {
            Exchange::Waiting => format!("{to} waiting for {from}"),
            _ => format!("{from} to {to}"),
        };
        let pairs = (0..values.len()).filter(|&at| values[at] > 0.0).map(|at| (at / count, at % count, values[at]));
        let cells: Vec<Cell> =
            pairs.filter_map(|(from, to, value)| cell(from, to, value, words(&names[from], &names[to]))).collect();
        let row = |at: usize| cell(at, at, values[at * count..][..count].iter().sum(), words(&names[at], "any rank"));
        let column = |at: usize| cell(at, at, values[at..].iter().step_by(count).sum(), words("any rank", &names[at]));
        let grouping = if group_size > 1 { format!(", {} to a row", counted(group_size, "rank")) } else { "".into() };
        let sums: [Vec<Cell>; 2] = [(0..count).filter_map(row).collect(), (0..count).filter_map(column).collect()];
        Ok(Self {
            title: format!("{} {what}{scope}{grouping}", unit.format(total)),
            first_ranks: ranks.iter().copied().step_by(group_size).collect(),
            highest_sum: sums.iter().flatten().map(|sum| sum.value).fold(0.0, f64::max),
            sums,
            highest: values.iter().copied().fold(0.0, f64::max),
            cells,
            exchange,
            unit,
        })
    }
}

/// Row by row.
fn tally(
    traced: &Traced,
    exchange: Exchange,
    group_size: usize,
    is_inside: &(dyn Fn(NodeId) -> bool + Sync),
) -> Vec<f64> {
    let (trace, ranks, window) = (&traced.trace, traced.run.locations().ranks(), traced.window());
    let window = if window.end < trace.span.end { window } else { Span::new(window.start, Span::ALWAYS.end) };
    let (count, waits) = (ranks.len().div_ceil(group_size), (exchange == Exchange::Waiting).then(|| trace.waits()));
    let add_track = |mut values: Vec<f64>, index: usize| {
        let (track, own) = (&trace.tracks[index], trace.tracks[index].location.rank);
        let mut add = |pair: [u32; 2], value: f64| {
            if let [Ok(from), Ok(to)] = pair.map(|rank| ranks.binary_search(&rank)) {
                values[from / group_size * count + to / group_size] += value;
            }
        };
        if waits.is_some() {
            for wait in trace.waits_in(index, window).iter().filter(|wait| Pattern::is_in_communication(wait.pattern)) {
                if is_inside(trace.node_of_wait(index, wait)) {
                    let waited = trace.waited(track, wait, window).map(|(_, time)| time).sum();
                    add([trace.rank_of(wait.cause.track), own], crate::trace::seconds(waited));
                }
            }
            return values;
        }
        let sends = track.sends.iter().map(|send| (send.started, [own, send.envelope.peer], send.envelope.bytes));
        let transfers = track.transfers.iter().map(|one| {
            (one.call, if one.kind == TransferKind::Get { [one.peer, own] } else { [own, one.peer] }, one.bytes)
        });
        for (call, pair, bytes) in sends.chain(transfers) {
            if (window.start..window.end).contains(&track.span_of_call(call).start)
                && is_inside(track.node_of_call(call))
            {
                add(pair, if exchange == Exchange::Bytes { bytes as f64 } else { 1.0 });
            }
        }
        values
    };
    let parts = (0..trace.tracks.len()).into_par_iter().fold(|| vec![0.0; count * count], add_track);
    parts.reduce_with(|a, b| a.iter().zip(b).map(|(a, b)| a + b).collect()).unwrap_or_default()
}
