//! A table of the nodes, parents first.

use std::io::{self, Write};

use crate::export::tables::csv::{as_text, plain};
use crate::query::Measure;

const TITLES: &str = "id parent depth name module file line metric unit self total min mean max";

pub fn write(measure: &Measure, out: &mut dyn Write) -> io::Result<()> {
    let (tree, metric) = (measure.tree(), &measure.series.metric);
    let mut table = csv::Writer::from_writer(out);
    table.write_record(TITLES.split(' ')).map_err(plain)?;
    for node in tree.nodes().skip(1) {
        let (frame, range) = (tree.frame(node), measure.total_range(node));
        let place =
            (node.index() - 1, tree.parent(node).and_then(|parent| parent.index().checked_sub(1)), tree.depth(node));
        let numbers = [measure.own(node), measure.total(node), range.min(), range.mean(), range.max()];
        let numbers = numbers.map(|value| Some(value).filter(|value| value.is_finite()));
        let what = [&metric.name, metric.unit.stated().unwrap_or_default()].map(as_text);
        table
            .serialize((place, [tree.label(node), frame.module, frame.file].map(as_text), frame.line, what, numbers))
            .map_err(plain)?;
    }
    table.flush()
}
