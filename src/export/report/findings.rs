//! The findings of a report, each with all that it says.

use std::io::{self, Write};

use super::html::{text, write_list};
use crate::diagnose::Finding;
use crate::error::Result;
use crate::text::{capitalised, counted};
use crate::views::findings::Overlay;
use crate::views::shortened;

pub fn write(overlay: &Result<Overlay>, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "<section>\n<h2>Findings</h2>")?;
    let Overlay { diagnosis, pins, .. } = match overlay {
        Ok(overlay) => overlay,
        Err(error) => return writeln!(out, "<p>No diagnosis was made: {}.</p>\n</section>", text(&error.to_string())),
    };
    diagnosis.all_clear().iter().try_for_each(|words| writeln!(out, "<p>{words}</p>"))?;
    let shown = &pins[..pins.len().min(super::MOST_FINDINGS)];
    shown.iter().try_for_each(|pin| write_one(pin.number, &diagnosis.findings[pin.number - 1], out))?;
    if shown.len() < diagnosis.findings.len() {
        writeln!(
            out,
            "<p class=\"weak\">Left out: {}.</p>",
            counted(diagnosis.findings.len() - shown.len(), "finding")
        )?;
    }
    writeln!(out, "</section>")
}

fn write_one(number: usize, finding: &Finding, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "<article id=\"finding-{number}\">")?;
    writeln!(out, r##"<a class="badge" href="#icicle" title="Show it in the tree">{number}</a>"##)?;
    let gist = capitalised(&finding.gist(|name| shortened(name, 60)));
    writeln!(out, "<h3>{}</h3>\n<p class=\"weak\">{}</p>", text(&finding.title), text(&gist))?;
    let gain = finding.gain.as_ref().map_or("", |gain| &gain.text);
    for (lead, words) in [("", &*finding.explanation), ("<b>Gain.</b> ", gain), ("<b>Advice.</b> ", &finding.advice)] {
        if !words.is_empty() {
            writeln!(out, "<p>{lead}{}</p>", text(&capitalised(words)))?;
        }
    }
    let paths = [("Shows in", Some(&finding.path)), ("Caused in", finding.cause.as_ref().map(|cause| &cause.path))];
    let paths = paths
        .into_iter()
        .filter_map(|(role, path)| Some(format!("{role} {}", path.filter(|it| !it.is_empty())?.join(" › "))));
    writeln!(out, "<details class=\"weak\"><summary>Evidence</summary>")?;
    write_list("evidence", &Vec::from_iter(paths.chain(finding.evidence.iter().map(|it| capitalised(&it.text)))), out)?;
    if let Some(filter) = &finding.filter_file {
        writeln!(out, "<pre>{}</pre>", filter.lines().map(text).collect::<Vec<_>>().join("\n"))?;
    }
    writeln!(out, "</details>\n</article>")
}
