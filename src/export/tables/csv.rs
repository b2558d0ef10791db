//! A table for a spreadsheet or a script: unrounded, in the unit that the data has.

use std::borrow::Cow;
use std::io::{self, Write};

use crate::query::tables::{Cell, Field, Kind, Table};
use crate::text::printable;

pub fn write(table: &Table, out: &mut dyn Write) -> io::Result<()> {
    let mut sheet = csv::Writer::from_writer(out);
    let heading = |Field { title, kind }: &Field| {
        let unit = match kind {
            Kind::Amount(unit) | Kind::Difference(unit) => unit.stated().unwrap_or_default(),
            Kind::Share | Kind::Growth | Kind::ShareDifference => "fraction",
            _ => "",
        };
        as_text(&super::with_unit(title, unit)).into_owned()
    };
    let depth = table.rows.first().and_then(|row| row.level).map(|_| "Depth".to_owned());
    sheet.write_record(depth.into_iter().chain(table.fields.iter().map(heading))).map_err(plain)?;
    for row in &table.rows {
        let cells = row.cells.iter().map(|cell| match cell {
            Cell::Text(text) | Cell::Path { whole: text, .. } => as_text(text).into_owned(),
            Cell::Number(number) if number.is_finite() => number.to_string(),
            Cell::Number(_) => String::new(),
        });
        sheet.write_record(row.level.map(|level| (level + 1).to_string()).into_iter().chain(cells)).map_err(plain)?;
    }
    sheet.flush()
}

/// Keeps the kind of error, by which a closed pipe is told.
pub fn plain(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        kind => io::Error::other(format!("{kind:?}")),
    }
}

/// An apostrophe keeps a spreadsheet from taking a name for a formula, a number or a date.
pub fn as_text(text: &str) -> Cow<'_, str> {
    let text = printable(text);
    let start = text.trim_start();
    let is_formula = start.starts_with(['=', '+', '-', '@', '\'']);
    let is_value = (start.starts_with(|c: char| c.is_ascii_digit()) && !start.starts_with("0x"))
        || (!start.is_empty() && !start.contains(char::is_alphabetic))
        || ["true", "false"].contains(&&*start.to_lowercase());
    if is_formula || is_value { format!("'{text}").into() } else { text }
}
