//! Markdown as GitHub and GitLab read it, in which no name is markup or a mention.

use std::io::{self, Write};

use super::Spelt;
use crate::query::tables::{Cell, Kind, Table};
use crate::text::printable;

const LONGEST_NAME: usize = 120;
const MOST_INDENT: u32 = 30;

/// A span of code.
pub fn code(text: &str) -> String {
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0) + 1);
    format!("{fence} {} {fence}", printable(text))
}

/// A sentence with names in it.
pub fn prose(text: &str) -> String {
    let escape = |c: char| match c {
        '@' => "@\u{2060}".into(),
        _ if "\\`*_{}[]<>#|~&$!".contains(c) => format!("\\{c}"),
        _ => c.to_string(),
    };
    printable(text).chars().map(escape).collect()
}

pub fn write(table: &Table, out: &mut dyn Write) -> io::Result<()> {
    let spelt = Spelt::new(table, LONGEST_NAME);
    let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    if !table.caption.is_empty() {
        writeln!(out, "**{}.** {}\n", table.title, prose(&table.caption))?;
    }
    writeln!(out, "{}", line((0..table.fields.len()).map(|field| prose(&spelt.heading(field))).collect()))?;
    writeln!(
        out,
        "|{}",
        table.fields.iter().map(|it| if it.kind.is_text() { "---|" } else { "--:|" }).collect::<String>()
    )?;
    for row in &table.rows {
        let cell = |(field, cell): (usize, &Cell)| {
            let is_code = table.fields[field].kind == Kind::Code;
            let marked = |text: &String| match is_code && !text.is_empty() {
                true => code(text).replace('|', "\\|"),
                false => prose(text),
            };
            let level = row.level.filter(|_| field == 0).unwrap_or(0).min(MOST_INDENT);
            "&ensp;".repeat(level as usize)
                + &spelt.pieces(field, cell).iter().map(marked).collect::<Vec<_>>().join(" › ")
        };
        writeln!(out, "{}", line(row.cells.iter().enumerate().map(cell).collect()))?;
    }
    Ok(())
}
