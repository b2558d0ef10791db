//! `callscape indices` on several runs: POP's table, with a column for each.

use std::io::Write;
use std::sync::Arc;

use rayon::prelude::*;
use serde_json::{Value, json};

use super::indices::{efficiencies_as_json, share};
use crate::cli::output;
use crate::error::Result;
use crate::model::{Run, Unit};
use crate::query::tables::{Cell, Kind, Table};
use crate::trace::{Efficiencies, Scalability};

/// Its runs are in the order of their sizes.
pub struct Series<'a> {
    runs: Vec<(&'a Run, Efficiencies, Scalability)>,
    caption: String,
}

impl<'a> Series<'a> {
    pub fn new(runs: &'a [Arc<Run>], is_weak: bool) -> Result<Self> {
        let of_run = |run: &'a Arc<Run>| Ok((&**run, Efficiencies::of(run, None)?));
        let mut runs: Vec<(&Run, Efficiencies)> = runs.par_iter().map(of_run).collect::<Result<_>>()?;
        runs.sort_by_key(|(_, all)| all.loads.threads.len());
        let (first, reference) = runs[0].clone();
        let with_scalability = |(run, all): (&'a Run, Efficiencies)| {
            let scalability = Scalability::new((run, &all), (first, &reference), is_weak);
            (run, all, scalability)
        };
        let caption = format!("{} scaling from {}", if is_weak { "Weak" } else { "Strong" }, first.about.name);
        Ok(Self { runs: runs.into_iter().map(with_scalability).collect(), caption })
    }

    /// Each factor's depth in the tree and its name, with its value in each run.
    fn rows(&self) -> Vec<(usize, &'static str, Vec<Option<f64>>)> {
        type Pick = fn(&Efficiencies, &Scalability) -> Option<f64>;
        let factors: [(usize, &str, Pick); 10] = [
            (0, "Global efficiency", |_, it| Some(it.global_efficiency)),
            (1, "Parallel efficiency", |it, _| Some(it.parallel)),
            (2, "Load balance", |it, _| Some(it.load_balance)),
            (2, "Communication", |it, _| Some(it.communication)),
            (3, "Serialisation", |it, _| it.serialisation),
            (3, "Transfer", |it, _| it.transfer),
            (1, "Computation scalability", |_, it| Some(it.computation_scalability)),
            (2, "Instructions", |_, it| it.instruction_scalability),
            (2, "IPC", |_, it| it.ipc_scalability),
            (2, "Frequency", |_, it| it.frequency_scalability),
        ];
        let values =
            |pick: Pick| self.runs.iter().map(|(_, all, scalability)| pick(all, scalability)).collect::<Vec<_>>();
        let rows = factors.into_iter().map(|(depth, name, pick)| (depth, name, values(pick)));
        rows.filter(|(.., values)| values.iter().any(Option::is_some)).collect()
    }

    pub fn as_json(&self) -> Value {
        let of_run = |(run, all, scalability): &(&Run, Efficiencies, Scalability)| {
            let mut entry = json!(scalability);
            (entry["name"], entry["processes"]) = (run.about.name.clone().into(), run.locations().processes().into());
            let efficiencies = efficiencies_as_json(all);
            efficiencies.as_object().into_iter().flatten().for_each(|(key, value)| entry[key] = value.clone());
            entry
        };
        json!({ "runs": Value::from_iter(self.runs.iter().map(of_run)) })
    }

    pub fn as_table(&self) -> Table {
        let runs = self.runs.iter().map(|(run, ..)| (run.about.name.as_str(), Kind::Share));
        let mut table =
            Table::new("Efficiencies", self.caption.clone(), [("factor", Kind::Words)].into_iter().chain(runs));
        for (_, name, values) in self.rows() {
            table
                .push([Cell::from(name)].into_iter().chain(values.into_iter().map(|it| it.unwrap_or(f64::NAN).into())));
        }
        table
    }

    pub fn print(&self) -> Result<()> {
        let of_runs =
            |cell: fn(&Run, &Efficiencies) -> String| self.runs.iter().map(|(run, all, _)| cell(run, all)).collect();
        let mut rows = vec![
            (of_runs(|run, _| output::name(&run.about.name)), String::new()),
            (of_runs(|_, all| all.loads.threads.len().to_string()), "Threads".into()),
            (of_runs(|_, all| Unit::new("s").format(all.runtime_s)), "Run time".into()),
        ];
        for (depth, name, values) in self.rows() {
            rows.push((values.into_iter().map(share).collect(), format!("{}{name}", "  ".repeat(depth))));
        }
        output::print(|out| {
            writeln!(out, "{}\n", output::name(&self.caption)).and_then(|()| output::write_table(out, &rows))
        })
    }
}
