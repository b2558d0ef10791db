//! The rows of the tree table.

use std::cmp::Ordering;

use hashbrown::HashMap;

use crate::model::NodeId;
use crate::query::Picture;
use crate::query::compare::Change;
use crate::text::{percent, times};

/// How many callees a node lists before a row offers the rest.
pub const PAGE: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Name,
    Total,
    Share,
    Own,
    Min,
    Mean,
    Max,
    Imbalance,
    Before,
    After,
    Change,
    Growth,
}

impl Field {
    pub fn title(self, picture: &Picture) -> String {
        let title = match self {
            Self::Name => "Call path",
            Self::Total => "Total",
            Self::Share => return format!("% {}", picture.sizes.of_what()),
            Self::Own => picture.measure.own_title(),
            Self::Min => "Min",
            Self::Mean => "Mean",
            Self::Max => "Max",
            Self::Imbalance => "Imbalance",
            Self::Before if picture.change.as_ref().is_some_and(|change| change.look.is_self) => "Self before",
            Self::Before => "Total before",
            Self::After => "After",
            Self::Change if picture.change.as_ref().is_some_and(|change| change.look.is_share) => "Change in share",
            Self::Change => "Change",
            Self::Growth => "Percent",
        };
        title.into()
    }

    pub fn value(self, picture: &Picture, node: NodeId) -> f64 {
        let measure = &picture.measure;
        match self {
            Self::Name => f64::NAN,
            Self::Total => measure.total(node),
            Self::Share => picture.share(node),
            Self::Own => measure.own(node),
            Self::Min => measure.total_range(node).min(),
            Self::Mean => measure.total_range(node).mean(),
            Self::Max => measure.total_range(node).max(),
            Self::Imbalance => measure.total_range(node).imbalance(),
            _ => picture
                .change
                .as_ref()
                .map_or(f64::NAN, |change| self.compared_value(change, change.values(node, change.look.is_self))),
        }
    }

    /// For the fields of a comparison. A change sorts by its size.
    pub fn compared_value(self, change: &Change, values: [f64; 2]) -> f64 {
        match self {
            Self::Before => values[0],
            Self::After => values[1],
            Self::Change => change.between(values).abs(),
            _ => Change::relative(values),
        }
    }

    pub fn compared_text(self, change: &Change, values: [f64; 2]) -> String {
        match self {
            Self::Before | Self::After => change.sides[1].format(self.compared_value(change, values)),
            Self::Change => change.format(change.between(values)),
            _ => Change::growth(values),
        }
    }

    pub fn text(self, picture: &Picture, node: NodeId) -> String {
        let value = self.value(picture, node);
        match self {
            Self::Name => picture.tree().label(node).into(),
            Self::Total | Self::Own => picture.measure.format(value),
            Self::Share => percent(value),
            Self::Min | Self::Mean | Self::Max => picture.measure.series.metric.unit.format(value),
            Self::Imbalance => times(value),
            _ => picture.change.as_ref().map_or(String::new(), |change| {
                let text = self.compared_text(change, change.values(node, change.look.is_self));
                let margin = change.margin(node).filter(|_| self == Self::Change);
                margin.map_or(text.clone(), |margin| {
                    format!("{text} ± {}", change.format(margin).trim_start_matches('+'))
                })
            }),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sort {
    pub field: Field,
    pub is_descending: bool,
}

impl Sort {
    /// Numbers start with the highest, and names with A.
    pub fn by(field: Field) -> Self {
        Self { field, is_descending: field != Field::Name }
    }

    /// What was not measured comes last, in either direction.
    fn compare(self, a: &(f64, NodeId), b: &(f64, NodeId)) -> Ordering {
        let rising = if self.field == Field::Name { a.1.cmp(&b.1) } else { a.0.total_cmp(&b.0) };
        let directed = if self.is_descending { rising.reverse() } else { rising };
        a.0.is_nan().cmp(&b.0.is_nan()).then(directed).then(a.1.cmp(&b.1))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Row {
    pub node: NodeId,
    pub indent: u32,
    pub is_open: bool,
    /// If not zero, this row stands for that many more callees of `node`.
    pub unlisted: usize,
}

/// `open` holds how many callees each open node lists. A callee on the way to `selection` is always listed.
pub fn rows(
    picture: &Picture,
    root: NodeId,
    open: &HashMap<NodeId, usize>,
    sort: Sort,
    selection: Option<NodeId>,
) -> Vec<Row> {
    let row = |node, indent| Row { node, indent, is_open: open.contains_key(&node), unlisted: 0 };
    let (mut rows, mut pending) = (Vec::new(), vec![row(root, 0)]);
    while let Some(current) = pending.pop() {
        rows.push(current);
        let Some(&limit) = open.get(&current.node).filter(|_| current.unlisted == 0) else { continue };
        let callees = picture.tree().children(current.node);
        let mut keyed: Vec<(f64, NodeId)> = callees.map(|node| (sort.field.value(picture, node), node)).collect();
        let count = keyed.len();
        if keyed.len() > limit {
            let (_, _, rest) = keyed.select_nth_unstable_by(limit - 1, |a, b| sort.compare(a, b));
            let leads_to_selection =
                |(_, node): &(f64, NodeId)| selection.is_some_and(|end| picture.tree().contains(*node, end));
            let kept = rest.iter().copied().find(leads_to_selection);
            keyed.truncate(limit);
            keyed.extend(kept);
        }
        keyed.sort_unstable_by(|a, b| sort.compare(a, b));
        let unlisted = count - keyed.len();
        pending.extend((unlisted > 0).then_some(Row { indent: current.indent + 1, unlisted, ..current }));
        pending.extend(keyed.into_iter().rev().map(|(_, node)| row(node, current.indent + 1)));
    }
    rows
}
