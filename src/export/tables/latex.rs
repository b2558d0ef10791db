//! A `tabular` that needs only booktabs, and that every TeX engine and font encoding sets as it is meant.

use std::io::{self, Write};

use super::Spelt;
use crate::query::tables::{Cell, Kind, Table};
use crate::text::printable;

/// About half the width of a page.
const LONGEST_NAME: usize = 48;
/// In characters. Past it, a call path loses its caller.
const LONGEST_ROW: usize = 118;
const MOST_INDENT: u32 = 16;

pub fn write(table: &Table, out: &mut dyn Write) -> io::Result<()> {
    let (spelt, fields) = (Spelt::new(table, LONGEST_NAME), 0..table.fields.len());
    let line = |cells: Vec<String>| format!("{} \\\\", cells.join(" & "));
    // TeX turns ^^M into the end of a line, even in a comment.
    writeln!(out, "% {}. {}", table.title, printable(&table.caption).replace('^', " "))?;
    let alignments: String = table.fields.iter().map(|field| if field.kind.is_text() { 'l' } else { 'r' }).collect();
    writeln!(out, "% Needs \\usepackage{{booktabs}}.\n\\begin{{tabular}}{{@{{}}{alignments}@{{}}}}\n\\toprule")?;
    let (mut titles, mut rules, mut first) = (Vec::new(), String::new(), 1);
    for alike in table.fields.chunk_by(|a, b| a.title == b.title) {
        let (title, count) = (escaped(&alike[0].title), alike.len());
        if count == 1 {
            titles.push(title);
        } else {
            titles.push(format!("\\multicolumn{{{count}}}{{c}}{{{title}}}"));
            let trim = if first + count > table.fields.len() { "l" } else { "lr" };
            rules += &format!("\\cmidrule({trim}){{{first}-{}}}", first + count - 1);
        }
        first += count;
    }
    writeln!(out, "{}{rules}", line(titles))?;
    if fields.clone().any(|field| !spelt.unit(field).is_empty()) {
        let unit = |field| Some(spelt.unit(field)).filter(|it| !it.is_empty()).map(|it| format!("({})", escaped(it)));
        writeln!(out, "{}", line(fields.map(|field| unit(field).unwrap_or_default()).collect()))?;
    }
    writeln!(out, "\\midrule")?;
    let widest = |field: usize| {
        let cells = table.rows.iter().map(|row| spelt.pieces(field, &row.cells[field]).join(" → ").chars().count());
        cells.fold(table.fields[field].title.len(), usize::max) + 2
    };
    let is_wide = (0..table.fields.len()).map(widest).sum::<usize>() > LONGEST_ROW;
    for row in &table.rows {
        let cell = |(field, cell): (usize, &Cell)| {
            let marked = |text: &String| match table.fields[field].kind {
                _ if text.is_empty() => String::new(),
                Kind::Code => format!("\\texttt{{{}}}", escaped(text)),
                Kind::Formula => formula(text),
                _ => escaped(text),
            };
            let level = row.level.filter(|&level| field == 0 && level > 0).map(|level| level.min(MOST_INDENT));
            let indent = level.map(|level| format!("\\hspace{{{:.1}em}}", 0.7 * level as f32)).unwrap_or_default();
            let pieces = spelt.pieces(field, cell);
            indent
                + &pieces[if is_wide { pieces.len() - 1 } else { 0 }..]
                    .iter()
                    .map(marked)
                    .collect::<Vec<_>>()
                    .join(" $\\to$ ")
        };
        writeln!(out, "{}", line(row.cells.iter().enumerate().map(cell).collect()))?;
    }
    writeln!(out, "\\bottomrule\n\\end{{tabular}}")
}

/// Such as `-1.14 s + 3 s · p^(1/4) · log2(p)^2`.
fn formula(text: &str) -> String {
    let word = |word: &str| match word.strip_prefix("p^") {
        Some(power) => format!("$p^{{{}}}$", power.trim_matches(['(', ')'])),
        None if word == "p" => "$p$".into(),
        None if word.starts_with("log2(p)") => format!("$\\log_2{} p$", &word["log2(p)".len()..]),
        None => escaped(&word.strip_prefix('-').map_or(word.into(), |size| format!("−{size}"))),
    };
    text.split(' ').map(word).collect::<Vec<_>>().join(" ")
}

fn escaped(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for character in printable(text).chars() {
        match character {
            '#' | '$' | '%' | '&' | '_' | '{' | '}' => out.extend(['\\', character]),
            // At the start of a row the line break would take them as its options.
            '[' | '*' | '`' => out.extend(['{', character, '}']),
            // Two of them form a ligature.
            '-' | '\'' | ',' if out.ends_with(character) => out.extend(['{', '}', character]),
            _ => match command(character) {
                Some(command) => out.push_str(command),
                None if is_in_every_font(character) => out.push(character),
                // pdfTeX stops at a character that it has no font for. The newer engines know \Umathcode.
                None => {
                    let code = u32::from(character);
                    out += &format!("{{\\ifdefined\\Umathcode {character}\\else[U+{code:04X}]\\fi}}");
                }
            },
        }
    }
    out
}

fn command(character: char) -> Option<&'static str> {
    Some(match character {
        '\\' => "\\textbackslash{}",
        '^' => "\\textasciicircum{}",
        '~' => "\\textasciitilde{}",
        '<' => "\\textless{}",
        '>' => "\\textgreater{}",
        '|' => "\\textbar{}",
        '"' => "\\texttt{\\char34}",
        '−' => "$-$",
        '–' => "\\textendash{}",
        '…' => "\\dots{}",
        '×' => "$\\times$",
        '÷' => "$\\div$",
        '·' => "$\\cdot$",
        'µ' | 'μ' => "\\textmu{}",
        '→' | '›' => "$\\to$",
        '²' => "\\textsuperscript{2}",
        '³' => "\\textsuperscript{3}",
        '₂' => "\\textsubscript{2}",
        _ => return None,
    })
}

fn is_in_every_font(character: char) -> bool {
    character.is_ascii() || (('À'..='ÿ').contains(&character) && !"ÐÞðþ".contains(character))
}
