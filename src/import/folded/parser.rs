//! One thread's share of the lines of folded stacks.

use crate::error::Result;
use crate::import::format::READABLE;
use crate::import::lines::{Block, Fault, LineBlocks};
use crate::model::{Frame, FrameId, NodeId, TreeBuilder};
use crate::text::{clipped, printable};

const MAX_DEPTH: usize = 2_000_000;

/// Which number at the end of a line is its count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Column {
    Only,
    FirstOfTwo,
    SecondOfTwo,
}

/// What one block of lines held.
#[derive(Default)]
pub struct Batch {
    pub file: usize,
    pub first_line: u64,
    pub counts: Vec<(NodeId, f64)>,
    /// Whether some line ends in just one number.
    pub has_lone_number: bool,
    pub unit: Option<String>,
    pub comments: usize,
    pub first_comment: Option<u64>,
    pub first_not_utf8: Option<u64>,
}

#[derive(Default)]
pub struct Parser {
    pub tree: TreeBuilder,
    pub batches: Vec<Batch>,
    buffer: Vec<u8>,
}

impl Parser {
    /// Takes blocks until there are none left, or until the first bad line.
    pub fn parse(&mut self, blocks: &LineBlocks<'_>, file: usize, column: Column) -> Result<Option<Fault>> {
        blocks.take_all(&mut self.buffer, |block| {
            let mut batch = Batch { file, first_line: block.first_line, ..Batch::default() };
            parse_block(block, column, &mut self.tree, &mut batch).map(|()| self.batches.push(batch))
        })
    }
}

/// A line's stack, as the frames that it shares with the line before and the number of its own.
struct Line {
    number: u64,
    shared: usize,
    fresh: usize,
    count: f64,
}

fn parse_block(block: &Block<'_>, column: Column, tree: &mut TreeBuilder, batch: &mut Batch) -> Result<(), Fault> {
    let (lines, names) = split_block(block, column, batch)?;
    let known = tree.known_functions(&names);
    let mut frames = names.into_iter().zip(known);
    let mut stack = vec![NodeId::ROOT];
    for line in lines {
        stack.truncate(line.shared + 1);
        let mut node = stack[line.shared];
        for (name, frame) in frames.by_ref().take(line.fresh) {
            let frame = frame.unwrap_or_else(|| new_frame(name, tree, line.number, batch));
            node = tree.child(node, frame);
            stack.push(node);
        }
        batch.counts.push((node, line.count));
    }
    Ok(())
}

/// Tools sort their lines, so most of a stack repeats the one before. Only the rest of its names are listed.
fn split_block<'a>(block: &Block<'a>, column: Column, batch: &mut Batch) -> Result<(Vec<Line>, Vec<&'a [u8]>), Fault> {
    let (mut lines, mut names) = (Vec::new(), Vec::new());
    let (mut previous, mut frame_ends): (&[u8], Vec<usize>) = (&[], Vec::new());
    for (number, line) in block.lines() {
        // Files joined with `cat` bring their byte-order marks along.
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii_start();
        if line.is_empty() {
            continue;
        }
        if is_comment(line) {
            note_comment(line, number, batch);
            continue;
        }
        let fault = |cause| (number, explain(line, number, cause));
        let (stack, count) = split_line(line, column).map_err(fault)?;
        batch.has_lone_number = batch.has_lone_number || split_number(stack).is_none();

        let same = common_prefix(previous, stack);
        let is_shared = |&end: &usize| end < same || (end == same && stack.get(end).is_none_or(|&next| next == b';'));
        let shared = frame_ends.partition_point(is_shared);
        frame_ends.truncate(shared);
        let mut start = frame_ends.last().map_or(0, |end| end + 1);
        while start < stack.len() {
            let end = memchr::memchr2(b';', b'\r', &stack[start..]).map_or(stack.len(), |length| start + length);
            if stack.get(end).is_some_and(|&byte| byte != b';') {
                return Err(fault("holds a carriage return with no line feed"));
            }
            if frame_ends.len() == MAX_DEPTH {
                return Err((number, "holds a stack deeper than the limit of 2,000,000 frames".into()));
            }
            names.push(&stack[start..end]);
            frame_ends.push(end);
            start = end + 1;
        }
        lines.push(Line { number, shared, fresh: frame_ends.len() - shared, count });
        previous = stack;
    }
    Ok((lines, names))
}

#[cold]
fn new_frame(name: &[u8], tree: &mut TreeBuilder, line: u64, batch: &mut Batch) -> FrameId {
    let text = std::str::from_utf8(name).map(Into::into).unwrap_or_else(|_| {
        batch.first_not_utf8.get_or_insert(line);
        String::from_utf8_lossy(name)
    });
    tree.frame(Frame::named(if text.is_empty() { "[unnamed]" } else { &text }))
}

fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    const STRIDE: usize = 32;
    let strides = a.as_chunks::<STRIDE>().0.iter().zip(b.as_chunks::<STRIDE>().0).take_while(|(a, b)| a == b).count();
    let skipped = strides * STRIDE;
    skipped + a[skipped..].iter().zip(&b[skipped..]).take_while(|(a, b)| a == b).count()
}

pub fn is_comment(line: &[u8]) -> bool {
    line.strip_prefix(b"#").is_some_and(|rest| rest.starts_with(b" ") || split_number(line).is_none())
}

fn note_comment(line: &[u8], number: u64, batch: &mut Batch) {
    if let Some(unit) = line.strip_prefix(b"# unit:") {
        batch.unit.get_or_insert_with(|| String::from_utf8_lossy(unit.trim_ascii()).into_owned());
    } else {
        batch.comments += 1;
        batch.first_comment.get_or_insert(number);
    }
}

/// The text before the last blank, and the number after it.
pub fn split_number(line: &[u8]) -> Option<(&[u8], f64)> {
    let blank = line.iter().rposition(|&byte| byte == b' ' || byte == b'\t')?;
    Some((line[..blank].trim_ascii_end(), fast_float2::parse(&line[blank + 1..]).ok()?))
}

fn split_line(line: &[u8], column: Column) -> Result<(&[u8], f64), &'static str> {
    let checked = |count: f64| match count {
        count if !count.is_finite() => Err("has a count that is not a finite number"),
        count if count < 0.0 => Err("has a negative count"),
        count => Ok(count),
    };
    let (stack, last) = split_number(line).ok_or("does not end in a blank and a count")?;
    let (stack, count) = match column {
        Column::Only => (stack, last),
        _ => {
            let (stack, first) = split_number(stack).ok_or("does not end in two counts")?;
            (stack, if column == Column::FirstOfTwo { first } else { last })
        }
    };
    Ok((stack, checked(count)?))
}

#[cold]
fn explain(line: &[u8], number: u64, cause: &str) -> String {
    let text = String::from_utf8_lossy(line);
    // The end of a long line is where the fault is.
    let reversed: String = text.chars().rev().take(61).collect();
    let end: String = clipped(&reversed, 60).chars().rev().collect();
    let hint = if number == 1 && !text.contains(';') { format!("; Callscape reads {READABLE}") } else { String::new() };
    format!("`{}` {cause}{hint}", printable(&end))
}
