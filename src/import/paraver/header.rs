//! The first line: the unit of time, and which threads there are.

use std::io::{BufRead, BufReader, Read};

use super::records::Who;
use crate::error::{Error, InFile, Result};
use crate::import::source::Source;
use crate::progress::Progress;
use crate::trace::Time;

const MAX_LENGTH: u64 = 256 << 20;
const FORM: &str = "expected `#Paraver (date):length:nodes:applications:tasks(threads:node,...)`";

pub struct Header {
    pub date: String,
    /// Nanoseconds in the file's unit.
    pub unit: Time,
    pub length: Time,
    pub applications: Vec<Vec<Task>>,
}

pub struct Task {
    pub threads: u32,
    /// From 1.
    pub node: usize,
}

impl Header {
    pub fn read(source: &Source) -> Result<Self> {
        let (progress, mut line) = (Progress::default(), Vec::new());
        let mut text = BufReader::new(source.text(&progress)?.take(MAX_LENGTH));
        let mut number = 0;
        while line.trim_ascii().is_empty() && text.read_until(b'\n', &mut line).in_file(source.path())? > 0 {
            number += 1;
        }
        Self::parse(String::from_utf8_lossy(&line).trim())
            .ok_or_else(|| Error::at_line(source.path(), number.max(1), FORM))
    }

    fn parse(line: &str) -> Option<Self> {
        let (date, rest) = line.strip_prefix("#Paraver")?.trim_start().strip_prefix('(')?.split_once("):")?;
        let (length, rest) = rest.split_once(':')?;
        let (length, unit) = match length.split_once('_') {
            Some((length, "ns")) => (length, 1),
            Some((length, "us")) => (length, 1_000),
            Some((length, "ms")) => (length, 1_000_000),
            Some(_) => return None,
            None => (length, 1_000),
        };
        let (_nodes, rest) = rest.split_once(':')?;
        let (count, mut rest) = rest.split_once(':')?;
        let mut applications = Vec::new();
        for _ in 0..count.parse::<u32>().ok()? {
            let ((count, tasks), after) =
                rest.split_once(')').and_then(|(one, after)| Some((one.split_once('(')?, after)))?;
            let task = |task: &str| {
                let (threads, node) = task.split_once(':')?;
                Some(Task { threads: threads.parse().ok()?, node: node.parse().ok()? })
            };
            let tasks: Vec<Task> = tasks.split(',').map(task).collect::<Option<_>>()?;
            // The number of communicators may come between two applications.
            let count = count.rsplit([':', ',']).next()?;
            applications.push(Some(tasks).filter(|tasks| count.parse() == Ok(tasks.len()))?);
            rest = after;
        }
        let length =
            Time::try_from(length.parse::<u64>().ok()?).ok()?.checked_mul(unit).filter(|&time| time < 1 << 57)?;
        Some(Self { date: date.into(), unit, length, applications })
    }

    /// `None` if the header does not have the thread.
    pub fn task(&self, who: Who) -> Option<&Task> {
        let tasks = self.applications.get(who.application.checked_sub(1)? as usize)?;
        tasks.get(who.task.checked_sub(1)? as usize).filter(|task| (1..=task.threads).contains(&who.thread))
    }
}
