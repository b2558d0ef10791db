//! Hatchet's JSON, in both forms: nested literals, and the export of a graph with its data frame.

mod export;
mod table;

use std::collections::BTreeMap;

use hashbrown::HashSet;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::format::{Format, Head, Likeness};
use super::source::Source;
use super::{Job, json};
use crate::error::{InFile, Result};
use crate::model::{About, Frame, FrameKind, Location, NodeId, Run, RunBuilder, TreeBuilder};
use export::Export;
use table::Row;

pub const FORMAT: Format = Format { name: "hatchet-json", extensions: &[], sniff, read };

const WHAT: &str = "JSON of Hatchet";

type Fields = Map<String, Value>;

fn sniff(head: &Head) -> Likeness {
    let is_export =
        head.has_json_key("dataframe", "[") || (head.has_json_key("graph", "[") && head.has_json_key("children", "["));
    let is_literal =
        head.has_json_key("metrics", "{") && (head.has_json_key("frame", "{") || head.has_json_key("children", "["));
    Likeness::clear_if(is_export || is_literal)
}

#[derive(Deserialize)]
struct Literal<'a> {
    frame: Option<Fields>,
    name: Option<Value>,
    #[serde(default)]
    metrics: Fields,
    #[serde(default, borrow)]
    children: Vec<&'a RawValue>,
}

fn read(source: &Source, job: Job<'_>) -> Result<Vec<Run>> {
    let mut about = FORMAT.about(source);
    let text = source.read_text(job.progress, &mut about.warnings)?;
    let builders = build(&text, about).in_file(source.path())?;
    builders.into_iter().map(|builder| job.progress.check().and_then(|()| builder.finish())).collect()
}

fn build(text: &str, about: About) -> Result<Vec<RunBuilder>, String> {
    let is_list = text.trim_start().starts_with('[');
    if !is_list && json::parse::<BTreeMap<String, &RawValue>>(text, WHAT)?.contains_key("graph") {
        return json::parse::<Export>(text, WHAT)?.runs(about);
    }
    json::check_depth(text)?;
    let roots = if is_list { json::parse(text, WHAT)? } else { vec![json::parse(text, WHAT)?] };
    let mut builder = RunBuilder::new(about);
    let rows = literal_rows(roots, &mut builder.tree)?;
    table::add(&rows, &table::numeric_columns(&rows), &[], &mut builder)?;
    Ok(vec![builder])
}

fn call(parent: NodeId, fields: &Fields, tree: &mut TreeBuilder) -> NodeId {
    let text = |key: &str| fields.get(key).filter(|value| !value.is_null()).map(json::plain).unwrap_or_default();
    let (file, line, module) = (text("file"), text("line"), text("module"));
    let place = || format!("{}:{line}", file.rsplit('/').next().unwrap_or(&file));
    let (kind, name) = match (text("type").as_str(), text("name")) {
        ("loop", name) if !file.is_empty() || name.is_empty() => (FrameKind::Loop, format!("loop at {}", place())),
        ("statement", _) => (FrameKind::Line, place()),
        (_, name) => (FrameKind::Function, if name.is_empty() { "(unnamed)".into() } else { name }),
    };
    tree.call(parent, Frame { kind, ..Frame::named(&name).in_module(&module).at(&file, line.parse().unwrap_or(0)) })
}

fn literal_rows(roots: Vec<&RawValue>, tree: &mut TreeBuilder) -> Result<Vec<Row>, String> {
    let mut pending: Vec<_> = roots.into_iter().rev().map(|root| (root, NodeId::ROOT, 1)).collect();
    let (mut rows, mut seen) = (Vec::new(), HashSet::new());
    while let Some((raw, parent, depth)) = pending.pop() {
        let literal: Literal<'_> = json::parse_part(raw.get(), format_args!("a node at depth {depth}"))?;
        let fields = literal.frame.or(literal.name.map(|name| Fields::from_iter([("name".into(), name)])));
        let node = call(parent, &fields.ok_or_else(|| format!("a node at depth {depth} has no frame"))?, tree);
        // A node with several callers is written out under each, with all its cost.
        if literal.metrics.get("_hatchet_nid").and_then(Value::as_u64).is_none_or(|id| seen.insert(id)) {
            pending.extend(literal.children.into_iter().rev().map(|child| (child, node, depth + 1)));
            rows.push((node, Location::default(), literal.metrics));
        }
    }
    Ok(rows)
}
