//! `callscape whatif`: how long a changed run would take.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::json;

use crate::cli::output;
use crate::cli::request::Request;
use crate::error::{Error, Result};
use crate::export::{check_cct_name, save_cct};
use crate::model::{Run, Unit};
use crate::progress::Progress;
use crate::query::{DataChoice, Needs};
use crate::text::{percent, printable, signed, times};
use crate::trace::{Efficiencies, WhatIf};

#[derive(clap::Args)]
pub struct WhatIfArguments {
    /// Save the predicted run as a .cct file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    request: Request,
}

pub fn run(arguments: &WhatIfArguments) -> Result<()> {
    arguments.output.iter().try_for_each(|path| check_cct_name(path))?;
    let view = arguments.request.view(None)?;
    if view.state.data.ranks.is_some() {
        return Err(Error::Request("a prediction is of all ranks; --scale FUNCTION=0.5@0-3 changes only some".into()));
    }
    let mut opened = arguments.request.open_view(view, None, None, Needs::Least, arguments.output.as_deref())?;
    let (data, progress) = (&opened.state.data, Progress::default());
    let as_measured = DataChoice { what_if: Vec::new(), ..data.clone() };
    let shown = super::sole_run(&opened.measure)?;
    let measured = super::sole_run(&opened.evaluator.measure(&as_measured, Needs::Least, &progress)?)?.clone();
    let trace = measured.needed_trace("a prediction")?;
    // With no change, the replay is still made, as a check of itself.
    let mut predicted = if data.what_if.is_empty() { measured.predicted(&[])? } else { Run::clone(shown) };
    if let (Some(window), []) = (&data.window, &data.what_if[..]) {
        predicted = predicted.during(window.span(&predicted)?)?;
    }
    if !trace.can_be_replayed() || trace.gaps.lacks_send_ends && !trace.is_nearly_all_matched() {
        output::warn("the waiting in calls that are not matched cannot be replayed, so the prediction is unsure");
    }
    let doubt = trace.doubt(measured.window().unwrap_or(trace.span));
    for warning in &doubt.warnings {
        output::warn(warning);
    }
    if let Some(path) = &arguments.output {
        predicted.about.name += "-predicted";
        save_cct(&[Arc::new(predicted.clone())], path, &progress)?;
    }
    let runs = [&*measured, &predicted];
    let [before, after] = runs.map(|run| run.window().map_or(f64::NAN, |window| window.seconds()));
    let efficiencies = runs.map(|run| Efficiencies::of(run, None).ok());
    let (network, changes) = (trace.network(), WhatIf::describe_all(&data.what_if));
    if arguments.json {
        let [measured, predicted] =
            efficiencies.each_ref().map(|it| it.as_ref().map(super::indices::efficiencies_as_json));
        let warnings = [runs[0].warnings(), doubt.warnings].concat();
        return output::print_json(&json!({
            "measured_s": before, "predicted_s": after, "speedup": before / after, "changes": changes,
            "measured": measured, "predicted": predicted, "network": super::indices::network_as_json(network),
            "unfollowed_share": doubt.unfollowed, "inferred_share": doubt.inferred, "warnings": warnings,
        }));
    }
    let second = Unit::new("s");
    let mut rows = vec![(vec!["measured".into(), "predicted".into()], String::new())];
    rows.push(([before, after].map(|time| second.format(time)).into(), "Run time".into()));
    if let [Some(measured), Some(predicted)] = &efficiencies {
        for (one, other) in measured.rows().iter().zip(predicted.rows()) {
            let cells = [one.value, other.value].map(|value| percent(value.unwrap_or(f64::NAN)));
            rows.push((cells.into(), format!("{}{}", "  ".repeat(one.depth), one.label)));
        }
    }
    output::print(|out| {
        let place = data.window.as_ref().map(|window| format!(", {}", window.describe())).unwrap_or_default();
        writeln!(out, "{}", printable(&format!("{}{place}, with {changes}", measured.about.name)))?;
        let change = signed(after - before, |size| second.format(size));
        writeln!(
            out,
            "{change} ({}), a speedup of {}\n",
            signed(after / before - 1.0, percent),
            times(before / after)
        )?;
        output::write_table(out, &rows)?;
        if data.what_if.iter().any(|what_if| matches!(what_if, WhatIf::Latency(_) | WhatIf::Bandwidth(_))) {
            writeln!(out, "\n{}", super::indices::describe_network(network))?;
        }
        if data.what_if.contains(&WhatIf::NoOverhead(None)) {
            writeln!(out, "\nRecording an event is taken to have cost {}.", second.format(trace.probe_cost_s()))?;
        }
        Ok(())
    })
}
