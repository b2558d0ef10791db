//! Reads Cube's values: once through for the sums, and then row by row as views ask for ranks.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rayon::prelude::*;

use super::calls::Calls;
use super::dtype::{Part, Scalar};
use super::matrix::{Matrix, RowBuffers};
use crate::error::{Error, InFile, Result};
use crate::import::bytes::Bytes;
use crate::model::{Combine, LocationValues, NodeId, Sink, without_rounding_error};
use crate::progress::Progress;

/// Where one metric's values are.
pub struct Series {
    pub name: String,
    /// `None` if it is zero everywhere.
    pub matrix: Option<Arc<Matrix>>,
    pub value_size: usize,
    pub part: Part,
    pub is_inclusive: bool,
}

impl Series {
    fn self_value(&self, total: f64, callees: f64) -> f64 {
        if self.part.scalar == Scalar::Double { without_rounding_error(total, callees) } else { total - callees }
    }

    /// Minima and maxima hold 0 or their starting value where a location never ran the node.
    fn is_recorded(&self, value: f64) -> bool {
        value != 0.0 && (self.part.combine == Combine::Sum || value.abs() < f64::MAX)
    }
}

pub struct CubeValues {
    pub path: PathBuf,
    pub bytes: Bytes,
    pub calls: Calls,
    pub series: Vec<Series>,
    pub locations: usize,
}

#[derive(Default)]
struct Scratch {
    buffers: RowBuffers,
    row: Vec<f64>,
}

impl CubeValues {
    fn stored_row<'a>(
        &'a self,
        series: &Series,
        cnode: usize,
        buffers: &'a mut RowBuffers,
    ) -> Result<(&'a [u8], bool)> {
        let name_metric = |error: io::Error| Error::file(&self.path, format_args!("metric {}: {error}", series.name));
        let Some(matrix) = &series.matrix else { return Ok((&[], false)) };
        Ok((matrix.row(&self.bytes, cnode, buffers).map_err(name_metric)?.unwrap_or_default(), matrix.is_big_endian))
    }

    /// Empty for an absent row.
    fn row<'a>(&self, series: &Series, cnode: usize, scratch: &'a mut Scratch) -> Result<&'a [f64]> {
        let (row, is_big_endian) = self.stored_row(series, cnode, &mut scratch.buffers)?;
        series.part.decode(row, series.value_size, is_big_endian, &mut scratch.row);
        Ok(&scratch.row)
    }

    /// Each node's self value over all locations, and whether a counter had wrapped around.
    pub fn summarise(&self, series: &Series, nodes: usize, progress: &Progress) -> Result<(Vec<f64>, bool)> {
        let Some(matrix) = &series.matrix else { return Ok((Vec::new(), false)) };
        let (combine, has_wrapped) = (series.part.combine, AtomicBool::new(false));
        let summarise_row = |scratch: &mut Scratch, cnode: usize| {
            progress.advance(matrix.stored_size(cnode))?;
            let (row, is_big_endian) = self.stored_row(series, cnode, &mut scratch.buffers)?;
            let (value, wraps) = series.part.quick_sum(row, series.value_size, is_big_endian).unwrap_or_else(|| {
                let wraps = series.part.decode(row, series.value_size, is_big_endian, &mut scratch.row);
                let recorded = scratch.row.iter().copied().filter(|&value| series.is_recorded(value));
                // A NaN in a sum must come through, to be refused.
                (if combine == Combine::Sum { recorded.sum() } else { combine.fold(recorded) }, wraps)
            });
            has_wrapped.fetch_or(wraps, Relaxed);
            if combine == Combine::Sum && !value.is_finite() {
                let cause =
                    format!("metric {}: call path {cnode} holds a value that is not a finite number", series.name);
                return Err(Error::file(&self.path, cause));
            }
            Ok(value)
        };
        let cnodes = 0..self.calls.node.len();
        let stored = cnodes.into_par_iter().map_init(Scratch::default, summarise_row).collect::<Result<Vec<f64>>>()?;

        let mut own = vec![combine.of_nothing(); nodes];
        for (cnode, node) in self.calls.node.iter().enumerate() {
            let callees = self.calls.children(cnode).filter(|_| series.is_inclusive).map(|child| stored[child]).sum();
            own[node.index()] = combine.fold([own[node.index()], series.self_value(stored[cnode], callees)]);
        }
        Ok((own, has_wrapped.into_inner()))
    }

    fn add_rows(
        &self,
        series: &Series,
        cnodes: impl Iterator<Item = usize>,
        scratch: &mut Scratch,
    ) -> Result<Vec<f64>> {
        let mut sums = vec![0.0; self.locations];
        for cnode in cnodes {
            sums.iter_mut().zip(self.row(series, cnode, scratch)?).for_each(|(sum, value)| *sum += value);
        }
        Ok(sums)
    }
}

impl LocationValues for CubeValues {
    fn gather(&self, metric: usize, nodes: &[NodeId], sink: &mut Sink<'_>) -> Result<()> {
        let (series, scratch) = (&self.series[metric], &mut Scratch::default());
        self.bytes.check_unchanged().in_file(&self.path)?;
        let cnodes = nodes.iter().flat_map(|&node| self.calls.cnodes_of(node));
        let mut give = |location: usize, value: f64| {
            if series.is_recorded(value) {
                sink.add(location, value);
            }
        };
        if !series.is_inclusive && series.part.combine == Combine::Sum && nodes.len() > 2 {
            // Adding whole rows is far quicker than giving each value.
            self.add_rows(series, cnodes, scratch)?.into_iter().enumerate().for_each(|(at, value)| give(at, value));
            return Ok(());
        } else if !series.is_inclusive {
            for cnode in cnodes {
                self.row(series, cnode, scratch)?.iter().enumerate().for_each(|(at, &value)| give(at, value));
            }
            return Ok(());
        }
        // Inside the set, what a parent subtracts its child adds again. Only rows on the boundary need reading.
        let is_inside = |cnode: usize| nodes.binary_search(&self.calls.node[cnode]).is_ok();
        let entries = cnodes.clone().filter(|&cnode| !self.calls.parent[cnode].is_some_and(is_inside));
        let exits = cnodes.flat_map(|cnode| self.calls.children(cnode)).filter(|&child| !is_inside(child));
        let (totals, callees) = (self.add_rows(series, entries, scratch)?, self.add_rows(series, exits, scratch)?);
        for (location, (total, callees)) in totals.into_iter().zip(callees).enumerate() {
            give(location, series.self_value(total, callees));
        }
        Ok(())
    }
}
