//! `callscape check`: faults in one-sided communication, races and deadlock.

use std::io::{self, Write};
use std::path::PathBuf;

use crate::check::{Finding, Level, Report, Site, check};
use crate::cli::output::{self, Out};
use crate::error::Result;
use crate::progress::Progress;
use crate::text::{clipped, counted, printable};

#[derive(clap::Args)]
pub struct CheckArguments {
    /// A recording, or an OTF2 trace
    path: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// Says whether there are no errors.
pub fn run(arguments: &CheckArguments) -> Result<bool> {
    let report = check(&arguments.path, &Progress::default())?;
    report.warnings.iter().for_each(|warning| output::warn(warning));
    if arguments.json {
        output::print_json(&report)?;
    } else {
        output::print(|out| write_report(out, &report))?;
    }
    Ok(report.count(Level::Error) == 0)
}

fn write_report(out: &mut Out, report: &Report) -> io::Result<()> {
    report.findings.iter().try_for_each(|finding| write_finding(out, finding))?;
    let [errors, warnings] = [Level::Error, Level::Warning].map(|level| counted(report.count(level), level.name()));
    let verdict = if report.findings.is_empty() { "No faults".into() } else { format!("{errors} and {warnings}") };
    let (windows, transfers) = (counted(report.windows, "window"), counted(report.transfers, "transfer"));
    writeln!(out, "{verdict} in {}, {windows} and {transfers}", counted(report.ranks, "rank"))?;
    report.notes.iter().try_for_each(|note| writeln!(out, "note: {note}"))
}

fn write_finding(out: &mut Out, finding: &Finding) -> io::Result<()> {
    let times =
        if finding.count > 1 { format!(" ({})", counted(finding.count as usize, "time")) } else { String::new() };
    writeln!(out, "{}[{}]: {}{times}", finding.level.name(), finding.kind.name(), printable(&finding.message))?;
    // Ranks that stand at the same place are told together.
    let mut sites: Vec<Site> = Vec::new();
    for site in &finding.sites {
        match sites
            .iter_mut()
            .find(|known| (&known.path, known.line, &known.call) == (&site.path, site.line, &site.call))
        {
            Some(known) => known.ranks.extend(&site.ranks),
            None => sites.push(site.clone()),
        }
    }
    for site in &sites {
        writeln!(out, "  {}", printable(&site.describe()))?;
        let label = |name: &String| clipped(crate::model::demangle(name).as_ref().unwrap_or(name), 70).into_owned();
        writeln!(out, "    {}", printable(&site.path.iter().map(label).collect::<Vec<_>>().join(" › ")))?;
    }
    writeln!(out, "  rule: {}\n", finding.rule)
}
