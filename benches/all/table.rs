//! Markdown tables of figures, and the count of missed targets.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use callscape::text::{counted, significant};

use crate::Result;

static MISSED: AtomicUsize = AtomicUsize::new(0);

/// The first column is text, and the others are figures.
pub fn head(titles: &[&str]) {
    println!("\n| {} |\n|---|{}", titles.join(" | "), "--:|".repeat(titles.len() - 1));
}

pub fn row(title: &str, cells: &[String]) {
    println!("| {title} | {} |", cells.join(" | "));
}

pub fn duration(seconds: f64) -> String {
    if seconds < 1.0 { format!("{} ms", significant(seconds * 1e3)) } else { format!("{} s", significant(seconds)) }
}

pub fn target(text: String, is_met: bool) -> String {
    MISSED.fetch_add((!is_met).into(), Relaxed);
    if is_met { text } else { format!("**missed:** {text}") }
}

/// The cell for a limit in whole milliseconds.
pub fn within(seconds: f64, milliseconds: u32) -> String {
    let text = if milliseconds < 1000 { format!("{milliseconds} ms") } else { format!("{} s", milliseconds / 1000) };
    target(text, seconds * 1e3 < f64::from(milliseconds))
}

/// A row of a time and its limit, if it has one.
pub fn time_row(title: &str, seconds: f64, milliseconds: Option<u32>) {
    row(title, &[duration(seconds), milliseconds.map(|limit| within(seconds, limit)).unwrap_or_default()]);
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// The median time of `work`, each round on something freshly prepared.
pub fn time<S, T>(prepare: impl Fn() -> Result<S>, work: impl Fn(&mut S) -> Result<T>) -> Result<f64> {
    let round = |_| {
        let (mut subject, start) = (prepare()?, std::time::Instant::now());
        let _result = std::hint::black_box(work(&mut subject)?);
        Ok(start.elapsed().as_secs_f64())
    };
    Ok(median((0..7).map(round).collect::<Result<Vec<_>>>()?))
}

pub fn verdict() -> Result {
    match MISSED.load(Relaxed) {
        0 => Ok(()),
        count => Err(format!("missed {}", counted(count, "target")).into()),
    }
}
