//! A report's markup. All text passes through [`text`], and the script sets none as HTML.

use std::borrow::Cow;
use std::io::{self, Write};

use super::Report;
use crate::export::figure::{Use, font_faces, svg};
use crate::export::tables::Spelt;
use crate::query::tables::{Cell, Kind, Table};
use crate::text::{clipped, counted, printable};

const STYLE: &str = include_str!("../../../assets/report/report.css");
const SCRIPT: &str = include_str!("../../../assets/report/report.js");
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; font-src data:";
const LONGEST_NAME: usize = 90;
const LONGEST_TEXT: usize = 1000;

pub fn text(text: &str) -> Cow<'_, str> {
    quick_xml::escape::escape(printable(&clipped(text, LONGEST_TEXT)).into_owned())
}

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut body = Vec::new();
    write_body(report, &mut body)?;
    let body = String::from_utf8_lossy(&body);
    let fonts = [false, true].map(|is_bold| font_faces(body.chars().chain(SCRIPT.chars()).chain('0'..='9'), is_bold));
    writeln!(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">")?;
    writeln!(out, r#"<meta http-equiv="Content-Security-Policy" content="{POLICY}">"#)?;
    writeln!(out, r#"<meta name="viewport" content="width=device-width, initial-scale=1">"#)?;
    writeln!(out, "<title>{}</title>\n<style>{}\n{STYLE}</style>\n</head>", text(&report.title), fonts.concat())?;
    writeln!(out, "<body>\n{body}<script>\n{SCRIPT}</script>\n</body>\n</html>")
}

fn write_body(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "<header>\n<h1>{}</h1>\n<p class=\"weak\">{}</p>", text(&report.title), text(&report.subtitle))?;
    write_list("summary", &report.summary, out)?;
    write_list("caveats", &report.caveats, out)?;
    writeln!(out, "</header>\n<main>")?;
    write_explorer(report, out)?;
    super::findings::write(&report.diagnosis, out)?;
    for (number, (title, figure)) in report.figures.iter().enumerate() {
        let picture = svg(figure, Use::Page(&format!("figure{number}-")));
        writeln!(out, "<section>\n<h2>{title}</h2>\n<figure>{picture}</figure>\n</section>")?;
    }
    report.tables.iter().filter(|table| !table.rows.is_empty()).try_for_each(|table| write_table(table, out))?;
    writeln!(out, "</main>\n<footer class=\"weak\">Made by Callscape {}</footer>", env!("CARGO_PKG_VERSION"))?;
    writeln!(out, r#"<div id="tooltip" role="tooltip" hidden></div>"#)
}

pub fn write_list(class: &str, lines: &[String], out: &mut dyn Write) -> io::Result<()> {
    let items: String = lines.iter().map(|line| format!("<li>{}</li>\n", text(line))).collect();
    if lines.is_empty() { Ok(()) } else { writeln!(out, "<ul class=\"{class}\">\n{items}</ul>") }
}

fn write_explorer(Report { explorer, legend, .. }: &Report, out: &mut dyn Write) -> io::Result<()> {
    let limit = (explorer.left_out > 0)
        .then(|| format!(" This file leaves out the {}.", counted(explorer.left_out, "cheapest call path")));
    writeln!(out, "<section>\n<h2>The call tree</h2>\n<div class=\"bar\">")?;
    writeln!(
        out,
        r#"<p class="weak">Click a box to zoom to it, and a caller to zoom out.{}</p>"#,
        limit.unwrap_or_default()
    )?;
    writeln!(out, r#"<span id="matches" class="weak"></span>"#)?;
    writeln!(out, r#"<input id="search" type="search" placeholder="Find a function" aria-label="Find a function">"#)?;
    writeln!(out, "</div>\n<div id=\"icicle\"><noscript>The call tree needs JavaScript.</noscript></div>")?;
    writeln!(out, "<div class=\"legend\">{}</div>", svg(legend, Use::Page("tree-")))?;
    // With no `<` in it, nothing can end the element.
    let data = serde_json::to_string(explorer)?.replace('<', "\\u003c");
    writeln!(out, "<script id=\"tree\" type=\"application/json\">{data}</script>\n</section>")
}

fn write_table(table: &Table, out: &mut dyn Write) -> io::Result<()> {
    let (spelt, is_flat) = (Spelt::new(table, LONGEST_NAME), table.rows[0].level.is_none());
    let class = |field: usize| match table.fields[field].kind {
        Kind::Code => "code",
        Kind::Words | Kind::Formula => "words",
        _ => "number",
    };
    writeln!(out, "<section>\n<h2>{}</h2>\n<p class=\"weak\">{}</p>", table.title, text(&table.caption))?;
    write!(out, "<div class=\"scroll\"><table{}>\n<thead><tr>", if is_flat { " class=\"sortable\"" } else { "" })?;
    for field in 0..table.fields.len() {
        write!(out, r#"<th scope="col" class="{}">{}</th>"#, class(field), text(&spelt.heading(field)))?;
    }
    writeln!(out, "</tr></thead>\n<tbody>")?;
    for row in &table.rows {
        write!(out, "<tr>")?;
        for (field, cell) in row.cells.iter().enumerate() {
            let shown = spelt.pieces(field, cell).join(" › ");
            write!(out, r#"<td class="{}""#, class(field))?;
            match cell {
                Cell::Number(number) if !number.is_nan() => write!(out, r#" data-value="{:e}""#, number.min(f64::MAX))?,
                Cell::Text(whole) | Cell::Path { whole, .. } if *whole != shown => {
                    write!(out, r#" title="{}""#, text(whole))?
                }
                _ => {}
            }
            if let Some(level) = row.level.filter(|_| field == 0) {
                write!(out, r#" style="padding-left:{}px""#, 12 * level.min(40))?;
            }
            write!(out, ">{}</td>", text(&shown))?;
        }
        writeln!(out, "</tr>")?;
    }
    writeln!(out, "</tbody></table></div>\n</section>")
}
