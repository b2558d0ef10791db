//! `.cali`: a stream of records. Nodes form a tree of attribute values, and each row points into it.

use std::borrow::Cow;

use hashbrown::HashMap;

use super::columns::{self, Column, Threads};
use super::records::{Parsed, Record, split, unescape, whole};
use crate::error::{Error, Result};
use crate::import::Job;
use crate::import::format::{Format, Head, Likeness};
use crate::import::source::Source;
use crate::model::{Frame, NodeId, Run, RunBuilder};
use crate::text::{clipped, counted};

pub const FORMAT: Format = Format { name: "caliper-cali", extensions: &["cali"], sniff, read };

/// The built-in attributes, by id.
const NAME: u64 = 8;
const TYPE: u64 = 9;
const PROPERTIES: u64 = 10;
const FIRST_FREE_ID: u64 = 12;
/// The built-in nodes for the types int, uint and double.
const NUMERIC_TYPES: [u64; 3] = [1, 2, 5];
const HIDDEN: u32 = 128;
const NESTED: u32 = 256;

/// Sampled call stacks say more than annotated regions, so they come first.
const STACKS: &[&str] = &["source.function#callpath.address", "callpath.address"];
const SAMPLED_FUNCTION: &str = "source.function#cali.sampler.pc";

fn sniff(head: &Head) -> Likeness {
    Likeness::clear_if(head.lines().next().is_some_and(|line| line.starts_with("__rec=")))
}

/// What a node and its ancestors say together.
#[derive(Clone, Copy, Default)]
struct Context {
    /// The innermost, by its index.
    region: Option<usize>,
    rank: Option<u32>,
    thread: Option<u64>,
    is_time_series: bool,
    is_numeric: bool,
    properties: u32,
    /// The ids of the nodes that hold them.
    unit: Option<u64>,
    alias: Option<u64>,
}

#[derive(Default)]
struct Node<'a> {
    attribute: u64,
    data: Cow<'a, str>,
    parent: Option<u64>,
    context: Context,
    /// Of an attribute that has come up as a metric.
    column: Option<Option<usize>>,
}

/// A step of a path. It enters the tree only when a row uses it, since rows that are left out declare paths too.
struct Region {
    caller: Option<usize>,
    name: String,
    node: Option<NodeId>,
}

struct Reader<'a> {
    builder: RunBuilder,
    nodes: HashMap<u64, Node<'a>>,
    regions: Vec<Region>,
    /// The attribute that makes the tree, if not the nested ones.
    stack: Option<&'static str>,
    columns: Vec<Column>,
    threads: Threads,
    rows: Vec<(NodeId, u32)>,
    time_series_rows: usize,
}

fn read(source: &Source, job: Job<'_>) -> Result<Vec<Run>> {
    let mut builder = RunBuilder::new(FORMAT.about(source));
    let text = source.read_text(job.progress, &mut builder.about.warnings)?;
    let declares =
        |name: &&str| memchr::memmem::find(text.as_bytes(), format!("attr=8,data={name},").as_bytes()).is_some();
    let built_in = |id| {
        (
            id,
            Node {
                context: Context { is_numeric: NUMERIC_TYPES.contains(&id), ..Context::default() },
                ..Node::default()
            },
        )
    };
    let mut reader = Reader {
        builder,
        nodes: (0..FIRST_FREE_ID).map(built_in).collect(),
        regions: Vec::new(),
        stack: STACKS.iter().copied().find(declares),
        columns: Vec::new(),
        threads: Threads::default(),
        rows: Vec::new(),
        time_series_rows: 0,
    };
    let mut has_globals = false;
    for (line, number) in text.lines().map(str::trim_ascii).zip(1..).filter(|(line, _)| !line.is_empty()) {
        let record = Record::parse(line);
        has_globals |= record.kind == "globals";
        match record.kind {
            "node" => reader.add_node(&record),
            "ctx" => reader.add_row(&record),
            "globals" => reader.add_globals(&record),
            _ => Err(format!("`{}` is no record of a node, a row or globals", clipped(line, 60))),
        }
        .map_err(|cause| Error::at_line(source.path(), number, cause))?;
    }

    let Reader { mut builder, mut columns, threads, rows, time_series_rows, .. } = reader;
    if !has_globals {
        builder
            .about
            .warnings
            .push("the file lacks the record of globals that ends one, so it may be cut short".into());
    }
    if time_series_rows > 0 {
        builder.about.notes.push(format!("left out: {} of a time series", counted(time_series_rows, "row")));
    }
    if columns.is_empty() {
        columns.push(Column::new("samples", None, None));
        rows.into_iter().for_each(|(node, location)| columns[0].push(node, location, 1.0));
    }
    columns::add_all(columns, threads, &mut builder);
    Ok(vec![builder.finish()?])
}

impl<'a> Reader<'a> {
    fn node(&self, id: u64) -> Parsed<&Node<'a>> {
        self.nodes.get(&id).ok_or_else(|| format!("node {id} is used before it is declared"))
    }

    fn add_node(&mut self, record: &Record<'a>) -> Parsed<()> {
        let (id, attribute) = (whole(record.id, "id")?, whole(record.attributes, "attr")?);
        let parent = Some(record.parent)
            .filter(|parent| !parent.is_empty())
            .map(|parent| whole(parent, "parent"))
            .transpose()?;
        let mut context = parent.map_or(Ok(Context::default()), |parent| self.node(parent).map(|node| node.context))?;
        let data = unescape(record.data);
        match (attribute, &*self.node(attribute)?.data) {
            (PROPERTIES, _) => context.properties = whole(&data, "an attribute's properties")?,
            (TYPE, _) => context.is_numeric = ["int", "uint", "double"].contains(&&*data),
            (NAME, _) => {}
            (_, "attribute.unit" | "time.unit") => context.unit = Some(id),
            (_, "attribute.alias") => context.alias = Some(id),
            _ => self.apply(attribute, &data, &mut context)?,
        }
        self.nodes.insert(id, Node { attribute, data, parent, context, column: None });
        Ok(())
    }

    fn apply(&mut self, attribute: u64, value: &str, context: &mut Context) -> Parsed<()> {
        let attribute = &self.nodes[&attribute];
        let (name, is_nested) = (&*attribute.data, attribute.context.properties & (NESTED | HIDDEN) == NESTED);
        if self.stack.map_or(is_nested || name == SAMPLED_FUNCTION, |stack| name == stack) {
            let name = if value.is_empty() { "[unnamed]" } else { value }.into();
            self.regions.push(Region { caller: context.region, name, node: None });
            context.region = Some(self.regions.len() - 1);
        } else if name == columns::RANK {
            context.rank = Some(whole(value, name)?);
        } else if columns::THREADS.contains(&name) {
            context.thread = Some(whole(value, name)?);
        }
        context.is_time_series |= name == "spot.channel" && value == "timeseries";
        Ok(())
    }

    /// `path`, followed by the regions that lead to `region`.
    fn extend(&mut self, path: NodeId, region: Option<usize>) -> NodeId {
        let callers = std::iter::successors(region, |&index| self.regions[index].caller);
        let fresh: Vec<usize> =
            callers.take_while(|&index| path != NodeId::ROOT || self.regions[index].node.is_none()).collect();
        let known = fresh.last().map_or(region, |&index| self.regions[index].caller);
        let mut node = known.and_then(|index| self.regions[index].node).unwrap_or(path);
        for index in fresh.into_iter().rev() {
            node = self.builder.tree.call(node, Frame::named(&self.regions[index].name));
            if path == NodeId::ROOT {
                self.regions[index].node = Some(node);
            }
        }
        node
    }

    fn add_row(&mut self, record: &Record<'a>) -> Parsed<()> {
        let (mut context, mut regions, declared) = (Context::default(), Vec::new(), self.regions.len());
        for reference in split(record.references, b'=') {
            let more = self.node(whole(reference, "ref")?)?.context;
            regions.push(more.region);
            (context.rank, context.thread) = (more.rank.or(context.rank), more.thread.or(context.thread));
            context.is_time_series |= more.is_time_series;
        }
        if context.is_time_series {
            self.time_series_rows += 1;
            return Ok(());
        }
        let mut values = Vec::new();
        for entry in record.entries() {
            let (attribute, value) = entry?;
            match self.column(attribute)? {
                Some(column) => {
                    let number = fast_float2::parse::<f64, _>(value);
                    values.push((column, number.map_err(|_| format!("`{}` is not a number", clipped(value, 40)))?));
                }
                None => self.apply(attribute, &unescape(value), &mut context)?,
            }
        }
        let path =
            regions.into_iter().chain([context.region]).fold(NodeId::ROOT, |path, region| self.extend(path, region));
        self.regions.truncate(declared);
        let location = self.threads.location(context.rank, context.thread.unwrap_or(0));
        self.rows.extend(self.columns.is_empty().then_some((path, location)));
        values.into_iter().for_each(|(column, value)| self.columns[column].push(path, location, value));
        Ok(())
    }

    /// `None` for an attribute that is no metric.
    fn column(&mut self, id: u64) -> Parsed<Option<usize>> {
        let attribute = self.node(id)?;
        if let Some(known) = attribute.column {
            return Ok(known);
        }
        let Context { is_numeric, properties, unit, alias, .. } = attribute.context;
        let is_metric = is_numeric && properties & HIDDEN == 0 && !columns::is_label(&attribute.data);
        let text = |id: Option<u64>| Some(&*self.nodes.get(&id?)?.data);
        let column = is_metric.then(|| Column::new(&attribute.data, text(unit), text(alias)));
        let index = is_metric.then_some(self.columns.len());
        self.columns.extend(column);
        self.nodes.entry(id).or_default().column = Some(index);
        Ok(index)
    }

    fn add_globals(&mut self, record: &Record<'a>) -> Parsed<()> {
        let mut entries = Vec::new();
        for reference in split(record.references, b'=') {
            let mut next = Some(whole(reference, "ref")?);
            // A node that is declared anew can make a circle.
            while let Some(id) = next.filter(|_| entries.len() < self.nodes.len()) {
                let node = self.node(id)?;
                entries.push((node.attribute, node.data.clone()));
                next = node.parent;
            }
        }
        for entry in record.entries() {
            entries.push(entry.map(|(attribute, value)| (attribute, unescape(value)))?);
        }
        for (attribute, value) in entries.into_iter().rev() {
            let key = self.node(attribute)?.data.to_string();
            self.builder.about.metadata.push((key, value.into_owned()));
        }
        Ok(())
    }
}
