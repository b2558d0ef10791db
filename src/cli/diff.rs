//! `callscape diff`: what changed between two sets of runs, and whether that fails a gate.

use std::io::{self, Write};
use std::path::PathBuf;

use serde::Serialize;

use super::output::{self, Out};
use super::request::Request;
use super::table::{TableArguments, row_limit};
use crate::error::{Error, Result};
use crate::export::markdown;
use crate::model::NodeId;
use crate::progress::Progress;
use crate::query::Needs;
use crate::query::compare::{Change, Regression, Status};
use crate::query::tables::{Table, greatest_changes};
use crate::text::{parse_percent, percent, signed};

const ROWS: usize = 15;

#[derive(clap::Args)]
#[command(mut_arg("paths", |paths| paths.value_names(["BEFORE", "AFTER"]).help("A profile or a folder for each side")))]
pub struct DiffArguments {
    /// Exit with 1 if the whole run, or a call path that matters, grew by more than this
    #[arg(long, value_name = "PERCENT", value_parser = growth)]
    fail_above: Option<f64>,
    /// What the table lists
    #[arg(long, value_name = "WHAT", default_value = "path")]
    by: Rows,
    /// How many rows to list; 0 is all. JSON has all nodes
    #[arg(short = 'n', value_name = "N", default_value_t = ROWS)]
    count: usize,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Print Markdown, for a pull request
    #[arg(long, conflicts_with_all = ["json", "format", "output"])]
    markdown: bool,
    #[command(flatten)]
    table: TableArguments,
    #[command(flatten)]
    request: Request,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Rows {
    Path,
    Function,
}

/// Unlike a share, it may be over 100%.
fn growth(text: &str) -> Result<f64, &'static str> {
    let large =
        text.trim().trim_end_matches('%').parse::<f64>().ok().filter(|value| value.is_finite() && *value > 100.0);
    large.map_or_else(|| parse_percent(text), |value| Ok(value / 100.0))
}

/// Tells whether the gate holds.
pub fn run(mut arguments: DiffArguments) -> Result<bool> {
    let (format, count) = (arguments.table.format()?, row_limit(arguments.count));
    let request = &mut arguments.request;
    if request.paths.len() > 1 && !request.comparing.baseline.is_empty() {
        return Err(Error::Request("name the earlier side once: as BEFORE, or with --baseline".into()));
    }
    if let ([_, _], None) = (&request.paths[..], request.comparing.baseline.first()) {
        request.comparing.baseline = Vec::<PathBuf>::from([request.paths.remove(0)]);
    }
    let data = request.view(None)?.state.data;
    if request.comparing.baseline.is_empty() && data.comparison.is_none() {
        if data.what_if.is_empty() || request.paths.len() > 1 {
            return Err(Error::Request(
                "name two paths, BEFORE and AFTER; a folder holds the repetitions of a side".into(),
            ));
        }
        request.comparing.against_measured = true;
    }
    let mut opened = request.open(None, None, Needs::Least, arguments.table.file())?;
    let change = opened.evaluator.change(&opened.state.data, &Progress::default())?.expect("it is a comparison");
    if change.values(NodeId::ROOT, false) == [0.0; 2] {
        return Err(Error::Request("there is nothing to compare: neither side has any cost left".into()));
    }
    let regressions = arguments.fail_above.map(|limit| change.regressions(limit));
    let listed = match arguments.by {
        Rows::Function if !arguments.json => {
            opened.evaluator.change_in_place(&opened.state.data, &Progress::default())?
        }
        _ => None,
    };
    let listed = listed.as_ref().unwrap_or(&change);
    if arguments.json {
        print_json(&change, regressions.as_deref())?;
    } else if let Some(format) = format {
        arguments.table.write(format, &Table::changes(listed, matches!(arguments.by, Rows::Function), count)?)?;
        if regressions.iter().flatten().any(|regression| regression.is_certain) {
            output::note("the gate fails; without --format and --output, `diff` says where");
        }
    } else {
        let (style, rows) = (Style { is_markdown: arguments.markdown }, table(listed, arguments.by, count)?);
        output::print(|out| {
            style.write_report(out, &change, &rows)?;
            arguments
                .fail_above
                .zip(regressions.as_ref())
                .map_or(Ok(()), |(limit, found)| style.write_verdict(out, &change, limit, found))
        })?;
    }
    Ok(regressions.is_none_or(|found| !found.iter().any(|regression| regression.is_certain)))
}

/// As `diff` does with no options.
pub fn print_summary(change: &Change) -> Result<()> {
    let rows = table(change, Rows::Path, ROWS)?;
    output::print(|out| Style { is_markdown: false }.write_report(out, change, &rows))
}

/// With a heading first.
fn table(change: &Change, by: Rows, count: usize) -> Result<Vec<(Vec<String>, String)>> {
    let tree = change.sides[1].tree();
    let rows = greatest_changes(change, matches!(by, Rows::Function), count)?;
    let row = |(node, [own, total]): (NodeId, [[f64; 2]; 2])| {
        let [before, after] = own.map(|value| change.sides[1].format(value));
        let is_noise = matches!(by, Rows::Path) && change.is_noise(node, true);
        let own_change = format!("{}{}", if is_noise { "~" } else { "" }, change.format(change.between(own)));
        let name = if matches!(by, Rows::Path) { output::short_path(tree, node) } else { tree.label(node).into() };
        (vec![before, after, own_change, Change::growth(own), change.format(change.between(total))], name)
    };
    let word = if change.look.is_share { "change in share" } else { "change" };
    let titles =
        ["self before".into(), "after".into(), word.into(), "percent".into(), format!("total's {word}")].into();
    let subject = match by {
        Rows::Path => "call path",
        Rows::Function if change.is_significant(NodeId::ROOT).is_some() => "function (not tested for significance)",
        Rows::Function => "function",
    };
    Ok([(titles, subject.into())].into_iter().chain(rows.into_iter().map(row)).collect())
}

struct Style {
    is_markdown: bool,
}

impl Style {
    fn name(&self, text: &str) -> String {
        if self.is_markdown { markdown::code(&output::name(text)) } else { output::name(text) }
    }

    fn prose(&self, text: &str) -> String {
        if self.is_markdown { markdown::prose(text) } else { crate::text::printable(text).into() }
    }

    fn write_report(&self, out: &mut Out, change: &Change, rows: &[(Vec<String>, String)]) -> io::Result<()> {
        let (tree, bullet) = (change.sides[1].tree(), if self.is_markdown { "- " } else { "  " });
        let choice = &change.sides[1].choice;
        let filters: Vec<String> = [choice.timing(), choice.filters()].into_iter().flatten().collect();
        let filters = (!filters.is_empty()).then(|| format!(" ({})", filters.join("; ")));
        let sides = change.comparison().describe();
        // What is in brackets says that it is predicted, and how.
        let sides = if choice.what_if.is_empty() { &sides } else { crate::query::measured_name(&sides) };
        let title = self.prose(&format!("{sides}{}", filters.unwrap_or_default()));
        writeln!(out, "{}{title}\n", if self.is_markdown { "### " } else { "" })?;
        change.summary().iter().try_for_each(|line| writeln!(out, "{}", self.prose(line)))?;
        for (position, finding) in change.findings().iter().enumerate() {
            let gap = if position == 0 { "\n" } else { "" };
            writeln!(out, "{gap}{bullet}{} {}", self.name(tree.label(finding.node)), self.prose(&finding.words))?;
        }
        if rows.len() > 1 {
            writeln!(out)?;
            self.write_table(out, rows)?;
        }
        if rows.iter().any(|(cells, _)| cells[2].starts_with('~')) {
            writeln!(out, "\n{}", self.prose("~ is within the noise."))?;
        }
        for (position, (name, [before, after])) in change.metadata().iter().take(12).enumerate() {
            let gap = if position == 0 { "\nThe runs differ in:\n\n" } else { "" };
            let [before, after] = [before, after]
                .map(|value| self.name(&crate::text::clipped(if value.is_empty() { "–" } else { value }, 60)));
            writeln!(out, "{gap}{bullet}{}: {before} → {after}", self.prose(name))?;
        }
        Ok(())
    }

    fn write_table(&self, out: &mut Out, rows: &[(Vec<String>, String)]) -> io::Result<()> {
        if !self.is_markdown {
            return output::write_table(
                out,
                &rows.iter().map(|(cells, name)| (cells.clone(), output::name(name))).collect::<Vec<_>>(),
            );
        }
        writeln!(out, "| {} | {} |\n|---|{}", rows[0].1, rows[0].0.join(" | "), "--:|".repeat(rows[0].0.len()))?;
        rows[1..].iter().try_for_each(|(cells, name)| {
            let cells: Vec<String> = cells.iter().map(|cell| self.prose(cell)).collect();
            writeln!(out, "| {} | {} |", self.name(name).replace('|', "\\|"), cells.join(" | "))
        })
    }

    fn write_verdict(&self, out: &mut Out, change: &Change, limit: f64, found: &[Regression]) -> io::Result<()> {
        let (bold, bullet) = if self.is_markdown { ("**", "- ") } else { ("", "  ") };
        let (certain, doubtful): (Vec<_>, Vec<_>) = found.iter().partition(|regression| regression.is_certain);
        let (verdict, words, listed) = match (certain.is_empty(), doubtful.is_empty()) {
            (false, _) => ("Failed:", "these grew by more than", certain),
            (true, false) => (
                "Passed, in doubt:",
                "it takes more runs to tell whether it is noise that these grew by more than",
                doubtful,
            ),
            (true, true) => ("Passed:", "nothing that matters grew by more than", certain),
        };
        writeln!(
            out,
            "\n{bold}{verdict}{bold} {words} {}.{}",
            percent(limit),
            if listed.is_empty() { "" } else { "\n" }
        )?;
        listed.into_iter().try_for_each(|Regression { node, values, unit, .. }| {
            let name = match *node {
                None => "the longest thread".into(),
                Some(NodeId::ROOT) => "the whole run".into(),
                Some(node) => self.name(&output::short_path(change.sides[1].tree(), node)),
            };
            let size = signed(values[1] - values[0], |size| unit.format(size));
            writeln!(out, "{bullet}{name}: {} ({})", self.prose(&size), Change::growth(*values))
        })
    }
}

#[derive(Serialize)]
struct Node<'a> {
    id: usize,
    parent: Option<usize>,
    name: &'a str,
    before: f64,
    after: f64,
    change: f64,
    self_before: f64,
    self_after: f64,
    status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    significant: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    interval: Option<[f64; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    moved_from: Option<Vec<&'a str>>,
}

fn print_json(change: &Change, regressions: Option<&[Regression]>) -> Result<()> {
    use serde_json::{Value, json};
    #[derive(Serialize)]
    struct Report<'a> {
        #[serde(flatten)]
        head: Value,
        nodes: Vec<Node<'a>>,
    }
    let (tree, metric, id) =
        (change.sides[1].tree(), &change.sides[1].series.metric, |node: NodeId| node.index().checked_sub(1));
    let node = |node: NodeId| {
        let ([before, after], [self_before, self_after]) = (change.values(node, false), change.values(node, true));
        let (difference, noise) = (change.difference(node, false), change.noise_of_total(node));
        Node {
            id: node.index() - 1,
            parent: tree.parent(node).and_then(id),
            name: tree.name(node),
            before,
            after,
            change: difference,
            self_before,
            self_after,
            status: change.status(node),
            significant: noise.map(|(is_significant, _)| is_significant),
            interval: noise.map(|(_, margin)| [difference - margin, difference + margin]),
            moved_from: change.moves.iter().find(|(moved, _)| *moved == node).map(|(_, from)| from.names().collect()),
        }
    };
    let ([before, after], comparison) = (change.values(NodeId::ROOT, false), change.comparison());
    let findings = change.findings().into_iter().map(|finding| {
        json!({ "id": id(finding.node), "change": finding.change, "text": format!("{} {}", tree.label(finding.node), finding.words) })
    });
    let regression = |&Regression { node, values: [before, after], is_certain, .. }: &Regression| {
        let of = node.map_or("longest_thread", |node| if node == NodeId::ROOT { "run" } else { "path" });
        json!({ "of": of, "id": node.and_then(id), "before": before, "after": after, "fails": is_certain })
    };
    let head = json!({
        "metric": metric.name, "unit": metric.unit.stated(), "basis": change.basis(), "before": before, "after": after,
        "runs": { "before": comparison.before.runs, "after": comparison.after.runs },
        "summary": change.summary(), "findings": Value::from_iter(findings),
        "regressions": regressions.map(|found| found.iter().map(regression).collect::<Vec<_>>()),
    });
    output::print_json(&Report { head, nodes: tree.nodes().skip(1).map(node).collect() })
}
