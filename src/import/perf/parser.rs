//! One thread's share of the samples in `perf script` text.

use std::borrow::Cow;

use hashbrown::HashMap;

use super::line::{Call, Header, after_address};
use crate::import::lines::{Block, Fault};
use crate::model::{Frame, FrameId, FrameKind, NodeId, Texts, TreeBuilder};
use crate::text::clipped;

/// Lines that were seen before are looked up whole. Each address makes another, so there is a limit.
const MAX_KNOWN_LINES: usize = 500_000;
/// So many lines are looked up at once.
const BATCH: usize = 128;
const UNKNOWN: &str = "[unknown]";

/// What a sample is of.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Stream {
    pub process: i64,
    pub thread: i64,
    pub command: FrameId,
    pub event: usize,
}

pub struct Event {
    pub name: String,
    pub first_line: u64,
    pub has_period: bool,
}

#[derive(Clone, Copy)]
struct Known {
    frame: FrameId,
    is_inlined: bool,
    has_module: bool,
}

#[derive(Default)]
pub struct Parser {
    pub tree: TreeBuilder,
    pub events: Vec<Event>,
    pub samples: HashMap<Stream, Vec<(NodeId, f64)>>,
    pub metadata: Vec<(u64, String, String)>,
    pub first_not_utf8: Option<u64>,
    /// Lines of perf's own, about lost events and the like: how many, and the first.
    pub remarks: Option<(usize, u64)>,
    /// Set if no blank line follows the file's last stack: its last line, and the name of its outermost frame.
    pub unended: Option<(u64, String)>,
    /// What follows the address on the lines of frames, and what each stands for.
    calls: Texts,
    known: Vec<Known>,
    /// The sample that is being read, with the frame on its first line. Its stack is leaf first.
    open: Option<(Stream, f64, Option<Known>)>,
    stack: Vec<Known>,
    is_in_remark: bool,
    /// With `-F ip,sym`, only blank lines part the samples.
    lacks_headers: bool,
}

/// Frames are indented by a tab, unless an editor has turned that into blanks.
pub fn starts_sample(line: &[u8]) -> bool {
    !matches!(line.first(), None | Some(b'\t' | b'#')) && Header::parse(&String::from_utf8_lossy(line)).is_some()
}

impl Parser {
    pub fn parse(&mut self, block: &Block<'_>) -> Result<(), Fault> {
        let parsed = self.add_lines(block);
        if block.is_last {
            self.check_end(block, parsed)?;
        } else {
            parsed?;
        }
        self.close();
        Ok(())
    }

    fn add_lines<'a>(&mut self, block: &Block<'a>) -> Result<(), Fault> {
        let mut lines = block.lines().peekable();
        while lines.peek().is_some() {
            let batch = Vec::from_iter(lines.by_ref().take(BATCH));
            let call =
                |&(_, line): &(u64, &'a [u8])| Some(line).filter(|it| it.starts_with(b"\t")).and_then(after_address);
            let calls = Vec::from_iter(batch.iter().map(call));
            let mut found = self.calls.known(&Vec::from_iter(calls.iter().flatten().copied()));
            let known = Vec::from_iter(calls.iter().map(|call| Some(self.known[call.and_then(|_| found.next()?)?])));
            for (&(number, line), known) in batch.iter().zip(known) {
                match known.filter(|_| self.open.is_some()) {
                    Some(known) => self.stack.push(known),
                    None => self.add_line(line, number)?,
                }
            }
        }
        Ok(())
    }

    fn add_line(&mut self, line: &[u8], number: u64) -> Result<(), Fault> {
        match (line.first(), self.open.is_some()) {
            (None, _) if self.lacks_headers => self.close(),
            (None, _) => {}
            (Some(b'\t'), true) => self.add_frame(line, number)?,
            (Some(b'\t'), false) if self.lacks_headers || self.events.is_empty() && !self.is_in_remark => {
                self.lacks_headers = true;
                self.start(&Header::default(), number);
                self.add_frame(line, number)?;
            }
            _ => self.add_other(line, number)?,
        }
        Ok(())
    }

    /// Frames come leaf first, so a stack that is cut short would hang in the wrong place.
    fn check_end(&mut self, block: &Block<'_>, parsed: Result<(), Fault>) -> Result<(), Fault> {
        let Some((number, last_line)) = block.lines().last() else { return parsed };
        let (is_line_ended, cut) = (block.text.ends_with(b"\n"), || (number, "the file is cut short here".into()));
        parsed.map_err(|fault| if fault.0 == number && !is_line_ended { cut() } else { fault })?;
        let Some((_, _, sampled)) = self.open else { return Ok(()) };
        let outermost = self.stack.last().copied().or(sampled);
        // An editor may drop the last line end, but then the line is whole.
        let has_modules = || self.known.iter().any(|known| known.has_module);
        let is_whole = |frame: Known| !last_line.is_empty() && (frame.has_module || !has_modules());
        if !is_line_ended && !outermost.is_some_and(is_whole) {
            return Err(cut());
        }
        let is_stack_ended = last_line.is_empty() || (self.stack.is_empty() && sampled.is_some());
        let name = outermost.map_or(UNKNOWN, |known| self.tree.describe(known.frame).name);
        self.unended = (!is_stack_ended).then(|| (number, name.into()));
        Ok(())
    }

    /// For each sample, the name of the frame below the command's.
    pub fn outermost_names(&self) -> impl Iterator<Item = &str> {
        let outermost = |mut node: NodeId| {
            while self.tree.parent(self.tree.parent(node)) != NodeId::ROOT {
                node = self.tree.parent(node);
            }
            self.tree.name(node)
        };
        self.samples.values().flatten().map(move |&(node, _)| outermost(node))
    }

    fn text<'a>(&mut self, bytes: &'a [u8], number: u64) -> Cow<'a, str> {
        let text = String::from_utf8_lossy(bytes);
        self.first_not_utf8 = self.first_not_utf8.or(matches!(text, Cow::Owned(_)).then_some(number));
        text
    }

    fn add_other(&mut self, line: &[u8], number: u64) -> Result<(), Fault> {
        let text = self.text(line, number);
        if let Some(comment) = text.strip_prefix('#') {
            let entry = comment.split_once(" : ").or(comment.split_once(": ")).filter(|_| self.metadata.len() < 100);
            self.metadata.extend(entry.map(|(key, value)| (number, key.trim().into(), value.trim().into())));
            return Ok(());
        }
        let header = Header::parse(&text).filter(|_| line[0] != b'\t');
        let is_indented = line[0].is_ascii_whitespace();
        let is_remark = ["PERF_RECORD_", "Warning:", "Processed ", "Check IO/CPU", "Failed to open "]
            .iter()
            .any(|mark| text.contains(mark));
        match header {
            _ if is_remark || (is_indented && header.is_none() && self.is_in_remark) => {
                self.close();
                self.remarks.get_or_insert((0, number)).0 += 1;
                self.is_in_remark = true;
            }
            Some(header) => self.start(&header, number),
            None if is_indented && self.open.is_some() => self.add_frame(line, number)?,
            None => {
                return Err((number, format!("`{}` is neither the start of a sample nor a frame", clipped(&text, 60))));
            }
        }
        Ok(())
    }

    fn start(&mut self, header: &Header<'_>, number: u64) {
        self.close();
        let event = self.events.iter().position(|event| event.name == header.event).unwrap_or_else(|| {
            self.events.push(Event {
                name: header.event.into(),
                first_line: number,
                has_period: header.period.is_some(),
            });
            self.events.len() - 1
        });
        let name = if header.command.is_empty() { "[unnamed]" } else { header.command };
        let command = self.tree.frame(Frame { kind: FrameKind::Program, ..Frame::named(name) });
        let sampled = after_address(header.rest.as_bytes())
            .filter(|call| call.ends_with(b")"))
            .map(|call| self.frame(call, number));
        let stream = Stream { process: header.process, thread: header.thread, command, event };
        (self.open, self.is_in_remark) = (Some((stream, header.period.unwrap_or(1.0), sampled)), false);
    }

    fn add_frame(&mut self, line: &[u8], number: u64) -> Result<(), Fault> {
        match (after_address(line), self.stack.last().copied()) {
            (Some(call), _) => {
                let known = self.frame(call, number);
                self.stack.push(known);
            }
            // `-F +srcline` puts a frame's place on a line of its own.
            (None, Some(last)) if line[0] == b' ' => {
                let (place, known) = (self.text(line.trim_ascii(), number), self.tree.describe(last.frame));
                let (name, module) = (known.name.to_owned(), known.module.to_owned());
                let place = place.trim_end_matches(" (inlined)").rsplit_once(':').filter(|(file, _)| *file != "??");
                if let Some((file, line)) = place.and_then(|(file, line)| Some((file, line.parse().ok()?))) {
                    self.tree.frame(Frame { module: &module, ..Frame::named(&name).at(file, line) });
                }
            }
            _ => return Err((number, format!("`{}` is no frame", clipped(&self.text(line.trim_ascii(), number), 60)))),
        }
        Ok(())
    }

    fn frame(&mut self, after_address: &[u8], number: u64) -> Known {
        let text = self.text(after_address, number);
        let Call { symbol, module: stated } = Call::parse(&text);
        let module = match Frame::default().in_module(stated.unwrap_or_default()).module {
            "inlined" | "unknown" | "[unknown]" => "",
            // These are named after the process.
            module if module.starts_with("jitted-") || (module.starts_with("perf-") && module.ends_with(".map")) => {
                "jit"
            }
            module => module,
        };
        let name = match symbol {
            "" | "[unknown]" if !module.is_empty() => &format!("[{}]", module.trim_matches(['[', ']'])),
            "" => UNKNOWN,
            symbol => symbol,
        };
        let frame = self.tree.frame(Frame { module, ..Frame::named(name) });
        let known = Known { frame, is_inlined: stated == Some("inlined"), has_module: stated.is_some() };
        if self.known.len() < MAX_KNOWN_LINES && self.calls.number(&text) == self.known.len() {
            self.known.push(known);
        }
        known
    }

    fn close(&mut self) {
        let Some((stream, period, sampled)) = self.open.take() else { return };
        if self.stack.is_empty() {
            let only = sampled.unwrap_or_else(|| self.frame(b"", 0));
            self.stack.push(only);
        }
        let (mut node, mut container) = (self.tree.child(NodeId::ROOT, stream.command), stream.command);
        for known in self.stack.drain(..).rev() {
            // An inlined function lies in the module of the one that it was inlined into.
            node = if known.is_inlined {
                let (name, module) =
                    (self.tree.describe(known.frame).name.to_owned(), self.tree.describe(container).module.to_owned());
                self.tree.call(node, Frame { module: &module, ..Frame::named(&name) })
            } else {
                container = known.frame;
                self.tree.child(node, known.frame)
            };
        }
        self.samples.entry(stream).or_default().push((node, period));
    }
}
