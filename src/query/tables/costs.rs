//! The tables of one run, or of the change between two.

use super::{Cell, Kind, Row, Table, caption, filters};
use crate::error::Result;
use crate::model::NodeId;
use crate::progress::Progress;
use crate::query::compare::Change;
use crate::query::{Detail, Distribution, Flow, Measure, Over, Reduction, compared_functions, functions_under};
use crate::text::counted;

pub enum TreeRow {
    Node(NodeId),
    /// Callees that are left out, with their depth and their cost together.
    Others {
        depth: u32,
        count: usize,
        total: f64,
    },
}

/// Depth first, costliest first.
pub fn pruned_tree(measure: &Measure, deepest: u32, min_share: f64) -> Vec<TreeRow> {
    let (tree, column) = (measure.tree(), &measure.column);
    let is_small = |node| measure.series.metric.is_additive() && column.share(column.total(node)).abs() < min_share;
    tree_rows(measure, NodeId::ROOT, |node| tree.depth(node) <= deepest && !is_small(node))
}

/// The `count` nodes under `root` that a walk finds which always opens the costliest.
pub(super) fn costliest_tree(measure: &Measure, root: NodeId, count: usize) -> Vec<TreeRow> {
    // The bits of non-negative numbers sort as the numbers do.
    let keyed = |node| (measure.column.total(node).abs().max(0.0).to_bits(), std::cmp::Reverse(node));
    let mut open = std::collections::BinaryHeap::from_iter(measure.tree().children(root).map(keyed));
    let mut shown = hashbrown::HashSet::new();
    while let Some((_, std::cmp::Reverse(node))) = open.pop().filter(|_| shown.len() < count) {
        shown.insert(node);
        open.extend(measure.tree().children(node).map(keyed));
    }
    tree_rows(measure, root, |node| shown.contains(&node))
}

fn tree_rows(measure: &Measure, root: NodeId, is_shown: impl Fn(NodeId) -> bool) -> Vec<TreeRow> {
    let (tree, column) = (measure.tree(), &measure.column);
    let (mut rows, mut pending) = (Vec::new(), vec![TreeRow::Node(root)]);
    while let Some(row) = pending.pop() {
        if let TreeRow::Node(node) = row {
            let (mut shown, others): (Vec<NodeId>, Vec<NodeId>) = tree.children(node).partition(|&it| is_shown(it));
            if !others.is_empty() {
                let total = others.iter().map(|&other| column.total(other)).sum();
                pending.push(TreeRow::Others { depth: tree.depth(node) + 1, count: others.len(), total });
            }
            shown.sort_by(|a, b| column.total(*b).total_cmp(&column.total(*a)));
            pending.extend(shown.into_iter().rev().map(TreeRow::Node));
        }
        rows.push(row);
    }
    rows.split_off(usize::from(root == NodeId::ROOT))
}

/// A node with its self values and its totals, before and after.
pub type Changed = (NodeId, [[f64; 2]; 2]);

/// By the change in self cost, which counts nothing twice. A function stands as its costliest node.
pub fn greatest_changes(change: &Change, is_by_function: bool, count: usize) -> Result<Vec<Changed>> {
    let mut rows: Vec<Changed> = if is_by_function {
        let costs = compared_functions(change, NodeId::ROOT)?.into_iter();
        costs.map(|cost| (cost.costliest, [true, false].map(|is_self| cost.values(is_self)))).collect()
    } else {
        let nodes = change.sides[1].tree().nodes().skip(1);
        nodes.map(|node| (node, [true, false].map(|is_self| change.values(node, is_self)))).collect()
    };
    rows.retain(|(_, [own, _])| change.between(*own) != 0.0);
    let size = |row: &Changed| change.between(row.1[0]).abs();
    let by_size = |a: &Changed, b: &Changed| size(b).total_cmp(&size(a)).then(a.0.cmp(&b.0));
    if count < rows.len() {
        rows.select_nth_unstable_by(count, by_size);
        rows.truncate(count);
    }
    rows.sort_unstable_by(by_size);
    Ok(rows)
}

fn kind_of(measure: &Measure) -> Kind {
    match measure.choice.reduction {
        Reduction::Imbalance => Kind::Ratio,
        _ => Kind::Amount(measure.series.metric.unit.clone()),
    }
}

fn share(measure: &Measure, value: f64) -> f64 {
    if measure.nests() { measure.column.share(value) } else { f64::NAN }
}

impl Table {
    pub fn functions(measure: &Measure, root: NodeId, count: usize) -> Result<Self> {
        let (tree, frames) = (measure.tree(), measure.tree().frames());
        let under = if root == NodeId::ROOT { String::new() } else { format!(", under {}", tree.label(root)) };
        let fields = [
            ("Function", Kind::Code),
            ("Module", Kind::Code),
            ("Self", kind_of(measure)),
            ("Self", Kind::Share),
            ("Total", kind_of(measure)),
            ("Total", Kind::Share),
        ];
        let mut table = Self::new("Functions", caption(measure, &(measure.heading() + &under)), fields);
        for cost in functions_under(measure, root, count)? {
            let module = if frames.has_namesakes(cost.frame) { frames.get(cost.frame).module } else { "" };
            let numbers = [cost.own, share(measure, cost.own), cost.total, share(measure, cost.total)];
            table.push([frames.label(cost.frame).into(), module.into()].into_iter().chain(numbers.map(Cell::from)));
        }
        Ok(table.without_blanks())
    }

    pub fn tree(measure: &Measure, rows: Vec<TreeRow>) -> Self {
        let (tree, slowest) = (measure.tree(), format!("Max {}", measure.series.over.label()));
        let fields = [
            ("Call path", Kind::Code),
            ("Total", kind_of(measure)),
            ("Total", Kind::Share),
            (measure.own_title(), kind_of(measure)),
            (&slowest, Kind::Amount(measure.series.metric.unit.clone())),
            ("Imbalance", Kind::Ratio),
        ];
        let mut table = Self::new("Call paths", caption(measure, &measure.heading()), fields);
        let (has_ranks, mut top) = (measure.spread.is_some() && kind_of(measure) != Kind::Ratio, None);
        for row in rows {
            let (depth, name, numbers) = match row {
                TreeRow::Node(node) => {
                    let range = Some(measure.total_range(node)).filter(|_| has_ranks).unwrap_or_default();
                    let (total, own) = (measure.total(node), measure.own(node));
                    let numbers = [total, share(measure, total), own, range.max(), range.imbalance()];
                    (tree.depth(node), tree.label(node).into(), numbers)
                }
                TreeRow::Others { depth, count, total } => {
                    let total = if measure.nests() { total } else { f64::NAN };
                    let numbers = [total, share(measure, total), f64::NAN, f64::NAN, f64::NAN];
                    (depth, format!("({})", counted(count, "other")), numbers)
                }
            };
            let cells = [Cell::Text(name)].into_iter().chain(numbers.map(Cell::from)).collect();
            table.rows.push(Row { level: Some(depth - *top.get_or_insert(depth)), cells });
        }
        table.without_blanks()
    }

    pub fn changes(change: &Change, is_by_function: bool, count: usize) -> Result<Self> {
        let (after, tree) = (&change.sides[1], change.sides[1].tree());
        let unit = &after.series.metric.unit;
        let difference = if change.look.is_share { Kind::ShareDifference } else { Kind::Difference(unit.clone()) };
        let fields = [
            (if is_by_function { "Function" } else { "Call path" }, Kind::Code),
            ("Self before", Kind::Amount(unit.clone())),
            ("Self after", Kind::Amount(unit.clone())),
            ("Change", difference.clone()),
            ("Growth", Kind::Growth),
            ("Total's change", difference),
            ("Remark", Kind::Words),
        ];
        let numbers = [after.series.metric.name.clone(), change.basis()].join(", ");
        let caption =
            format!("{}: {}{}", change.comparison().describe(), numbers.trim_end_matches(", "), filters(after));
        let mut table = Self::new(if is_by_function { "Changes by function" } else { "Changes" }, caption, fields);
        for (node, [own, total]) in greatest_changes(change, is_by_function, count)? {
            let remark = if !is_by_function && change.is_noise(node, true) { "within noise" } else { "" };
            let name = if is_by_function { tree.label(node).into() } else { Cell::of_node(tree, node) };
            let numbers = [own[0], own[1], change.between(own), Change::relative(own), change.between(total)];
            table.push([name].into_iter().chain(numbers.map(Cell::from)).chain([remark.into()]));
        }
        Ok(table.without_blanks())
    }

    /// With no node, of the one with the most self cost.
    pub fn calls(sizes: &Measure, node: Option<NodeId>) -> Self {
        let node = node.filter(|&node| node != NodeId::ROOT).or_else(|| sizes.hottest(0..sizes.tree().size(), 1).pop());
        let flow = Flow::through_function(sizes, node.unwrap_or(NodeId::new(1)));
        let fields =
            [("Function", Kind::Code), ("Role", Kind::Words), ("Cost", kind_of(sizes)), ("Share", Kind::Share)];
        let mut table = Self::new("Callers and callees", caption(sizes, &sizes.heading()), fields);
        for (column, role) in ["caller", "itself", "callee"].into_iter().enumerate() {
            for station in flow.stations.iter().filter(|station| station.column == column) {
                let (name, value) = (station.subject.title.as_str(), station.value);
                table.push([name.into(), role.into(), value.into(), (value / flow.stations[0].value).into()]);
            }
        }
        table
    }

    /// The `count` highest, of the first run on show.
    pub fn ranks(measure: &Measure, node: NodeId, count: usize, progress: &Progress) -> Result<Self> {
        let (detail, metric) = (Detail::new(measure, node, progress)?, &measure.series.metric);
        let ranks @ Distribution { run, slots, totals, own, range, .. } = &detail.runs[0];
        let fields = [
            ("Rank", Kind::Plain),
            ("Thread", Kind::Plain),
            ("Host", Kind::Code),
            ("Total", Kind::Amount(metric.unit.clone())),
            ("Total ÷ mean", Kind::Ratio),
            ("Self", Kind::Amount(metric.unit.clone())),
        ];
        let (name, label) = (measure.choice.renamed(&run.about.name), measure.tree().label(node));
        let mut table = Self::new("Ranks", format!("{name}: {} of {label}{}", metric.name, filters(measure)), fields);
        for at in ranks.highest_first().into_iter().take(count) {
            let thread = if measure.series.over == Over::Threads { slots[at].thread.into() } else { f64::NAN };
            let host = run.locations().host(slots[at].rank).unwrap_or_default();
            let place = [f64::from(slots[at].rank).into(), Cell::Number(thread), host.into()];
            table.push(place.into_iter().chain([totals[at], totals[at] / range.mean(), own[at]].map(Cell::from)));
        }
        Ok(table.without_blanks())
    }
}
