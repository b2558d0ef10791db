//! The lines of a `.prv` file, sorted out by thread. They are only roughly in the order of time.

use std::collections::BTreeSet;

use hashbrown::HashMap;

use super::header::Header;
use crate::import::lines::{Block, Fault};
use crate::text::clipped;
use crate::trace::Time;

/// Extrae's types of event.
pub mod kind {
    pub const FLUSH: u32 = 40_000_003;
    pub const POINT_TO_POINT: u32 = 50_000_001;
    pub const COLLECTIVE: u32 = 50_000_002;
    pub const ONE_SIDED: u32 = 50_000_004;
    pub const MPI_IO: u32 = 50_000_005;
    pub const SENT: u32 = 50_100_001;
    pub const RECEIVED: u32 = 50_100_002;
    pub const IS_ROOT: u32 = 50_100_003;
    pub const COMMUNICATOR: u32 = 50_100_004;
    pub const PARALLEL: u32 = 60_000_001;
    pub const BARRIER: u32 = 60_000_005;
    pub const OUTLINED: u32 = 60_000_018;
    pub const FUNCTION: u32 = 60_000_019;
    pub const TASK: u32 = 60_000_023;
    pub const FIRST_CALLER: u32 = 70_000_001;
    pub const LAST_CALLER: u32 = 70_000_099;
    // These stand for the other records. The value of a message's item is the message's number.
    pub const STATE: u32 = 0;
    pub const STATE_END: u32 = 1;
    pub const SEND: u32 = 2;
    pub const POST: u32 = 3;
    pub const RECEIVE: u32 = 4;

    pub fn is_call(kind: u32) -> bool {
        matches!(kind, POINT_TO_POINT..=MPI_IO | PARALLEL | BARRIER | OUTLINED | FUNCTION | TASK)
    }

    /// Those between are running totals of the same counters.
    pub fn is_counter(kind: u32) -> bool {
        matches!(kind / 1_000_000, 42 | 44)
    }
}

/// Each counts from 1.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Who {
    pub application: u32,
    pub task: u32,
    pub thread: u32,
}

impl Who {
    pub fn task(self) -> (u32, u32) {
        (self.application, self.task)
    }
}

#[derive(Clone, Copy)]
pub struct Item {
    pub time: Time,
    pub value: u64,
    pub line: u32,
    pub kind: u32,
}

impl Item {
    pub fn is_activity(&self) -> bool {
        self.kind == kind::STATE && self.value == 1 || kind::is_call(self.kind) && self.value != 0
    }
}

pub struct Message {
    pub sender: Who,
    pub receiver: Who,
    pub bytes: u64,
    pub tag: u32,
}

#[derive(Default)]
pub struct Records {
    pub threads: HashMap<Who, Vec<Item>>,
    /// By their lines.
    pub messages: HashMap<u32, Message>,
    /// Application, id and tasks.
    pub communicators: Vec<(u32, u64, Vec<u32>)>,
    pub counters: BTreeSet<u32>,
    pub last: Time,
    pub is_cut: bool,
    pub is_unfinished: bool,
    pub has_samples: bool,
}

impl Records {
    pub fn add(&mut self, header: &Header, block: &Block<'_>) -> Result<(), Fault> {
        let mut fields = Vec::new();
        self.is_unfinished |= block.is_last && !block.text.ends_with(b"\n");
        for (number, line) in block.lines() {
            let added = match line.trim_ascii_start() {
                [] => Ok(()),
                [b'#', comment @ ..] => {
                    self.is_cut |= memchr::memmem::find(comment, b":CUTTER:").is_some();
                    Ok(())
                }
                [b'i', b':', ..] => Ok(()),
                [kind, b':', rest @ ..] => numbers(rest, &mut fields).and_then(|()| {
                    let number = u32::try_from(number).map_err(|_| "it has more than the limit of 4 billion lines")?;
                    self.add_record(header, *kind, &fields, number)
                }),
                _ => Err("expected a record such as `1:1:1:1:1:0:100:1`".into()),
            };
            added.map_err(|cause| (number, cause))?;
        }
        Ok(())
    }

    fn add_record(&mut self, header: &Header, record: u8, fields: &[u64], line: u32) -> Result<(), String> {
        let who = |[application, task, thread]: [u64; 3]| {
            let [a, b, c] = [application, task, thread].map(|number| u32::try_from(number).unwrap_or(0));
            let who = Some(Who { application: a, task: b, thread: c }).filter(|&who| header.task(who).is_some());
            who.ok_or_else(|| format!("the header has no thread {application}.{task}.{thread}"))
        };
        let time = |time: u64| {
            let time = Time::try_from(time).ok().and_then(|time| time.checked_mul(header.unit));
            let is_plausible = |time: &Time| *time <= header.length.saturating_mul(1000).clamp(1 << 50, 1 << 57);
            time.filter(is_plausible).ok_or("a time lies far beyond the trace's length")
        };
        let item = |at: u64, kind: u32, value: u64| time(at).map(|time| Item { time, value, line, kind });
        match (record, fields) {
            (b'1', &[_, a, b, c, begin, end, state]) if begin <= end => {
                self.last = self.last.max(time(end)?);
                let items = [item(begin, kind::STATE, state)?, item(end, kind::STATE_END, line.into())?];
                self.threads.entry(who([a, b, c])?).or_default().extend(items.into_iter().filter(|_| begin < end));
            }
            (b'1', [_, _, _, _, _, _, _]) => return Err("a state ends before it begins".into()),
            (b'2', &[_, a, b, c, at, ref pairs @ ..]) if pairs.len() % 2 == 0 => {
                let (items, at) = (self.threads.entry(who([a, b, c])?).or_default(), item(at, 0, 0)?);
                self.last = self.last.max(at.time);
                for &[kind, value] in pairs.as_chunks().0 {
                    let kind = u32::try_from(kind).unwrap_or(0);
                    let is_count = kind::is_counter(kind) && value != 0;
                    let is_detail =
                        matches!(kind, kind::SENT..=kind::COMMUNICATOR | kind::FIRST_CALLER..=kind::LAST_CALLER);
                    self.has_samples |= kind == 30_000_000 && value > 2;
                    if is_count || is_detail || kind::is_call(kind) || kind == kind::FLUSH {
                        self.counters.extend(is_count.then_some(kind));
                        items.push(Item { kind, value, ..at });
                    }
                }
            }
            (b'3', &[_, a, b, c, sent, _, _, x, y, z, asked, arrived, bytes, tag]) => {
                let (sender, receiver, number) = (who([a, b, c])?, who([x, y, z])?, line.into());
                self.messages.insert(line, Message { sender, receiver, bytes, tag: tag as u32 });
                self.threads.entry(sender).or_default().push(item(sent, kind::SEND, number)?);
                let items = self.threads.entry(receiver).or_default();
                items.extend((asked < arrived).then_some(item(asked, kind::POST, number)?));
                items.push(item(asked.max(arrived), kind::RECEIVE, number)?);
            }
            (b'4', &[_, a, b, c, at, communicator, sent, received, ..]) => {
                let details = [(kind::COMMUNICATOR, communicator), (kind::SENT, sent), (kind::RECEIVED, received)];
                for (kind, value) in details {
                    self.threads.entry(who([a, b, c])?).or_default().push(item(at, kind, value)?);
                }
            }
            (b'c', &[application, id, size, ref tasks @ ..]) if tasks.len() as u64 == size => {
                self.communicators.push((application as u32, id, tasks.iter().map(|&task| task as u32).collect()));
            }
            (b'1'..=b'4' | b'c', _) => {
                return Err(format!("a record of type {} does not have {} fields", record as char, fields.len() + 1));
            }
            _ => return Err(format!("there is no record of type {}", record.escape_ascii())),
        }
        Ok(())
    }

    pub fn join(mut self, other: Self) -> Self {
        other.threads.into_iter().for_each(|(who, mut items)| self.threads.entry(who).or_default().append(&mut items));
        self.messages.extend(other.messages);
        self.communicators.extend(other.communicators);
        self.counters.extend(other.counters);
        self.last = self.last.max(other.last);
        (self.is_cut, self.has_samples) = (self.is_cut | other.is_cut, self.has_samples | other.has_samples);
        self.is_unfinished |= other.is_unfinished;
        self
    }
}

/// A negative number wraps round.
fn numbers(text: &[u8], numbers: &mut Vec<u64>) -> Result<(), String> {
    numbers.clear();
    for field in text.split(|&byte| byte == b':') {
        let digits = field.strip_prefix(b"-").unwrap_or(field);
        let add = |sum: u64, digit: &u8| sum.checked_mul(10)?.checked_add(char::from(*digit).to_digit(10)?.into());
        let number = digits.iter().try_fold(0, add).filter(|_| !digits.is_empty());
        let number = number
            .ok_or_else(|| format!("`{}` is not a whole number", clipped(&String::from_utf8_lossy(field), 40)))?;
        numbers.push(if digits.len() < field.len() { number.wrapping_neg() } else { number });
    }
    Ok(())
}
