//! `callscape report`: one HTML file for a colleague.

use std::path::PathBuf;

use super::arguments::LookArguments;
use super::output;
use super::request::Request;
use crate::error::Result;
use crate::export::Report;
use crate::progress::Progress;
use crate::query::Needs;

#[derive(clap::Args)]
pub struct ReportArguments {
    /// `-` is standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// [default: the run's name]
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    #[command(flatten)]
    request: Request,
    #[command(flatten)]
    look: LookArguments,
}

pub fn run(ReportArguments { output: path, title, request, look }: &ReportArguments) -> Result<()> {
    Report::check_name(path)?;
    let mut opened = request.open(Some(look), Some(&look.place), Needs::Least, Some(path))?;
    opened.figure.title = title.clone().or(opened.figure.title);
    let report = Report::new(&mut opened.evaluator, &opened.state, &opened.figure, &Progress::default())?;
    report.warnings().iter().for_each(|warning| output::warn(warning));
    output::write_to(path, |out| report.write(out))
}
