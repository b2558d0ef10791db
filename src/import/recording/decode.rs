//! Turns a rank's records into events, with its threads merged by time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use hashbrown::HashMap;

use super::codes::{Tag, Touch};
use super::events::{CommId, Event, Outcome, PathId, What};
use super::folder::RankFiles;
use super::handles::{Comms, Handles};
use super::moments::{MAX_TIME, Moment, Moments};
use super::names::{CallPath, Names, graft_workers};
use super::operations::{Begun, Operations};
use super::records::text;
use crate::error::Result;
use crate::progress::Progress;

#[derive(Default)]
pub struct Thread {
    stacks: Vec<PathId>,
    is_in_call: bool,
    /// What the present call has begun.
    pub begun: Vec<Begun>,
    /// The communicator that the present call is collective on.
    pub parent: Option<CommId>,
}

struct Decoder<'a> {
    files: &'a RankFiles,
    names: &'a Names,
    paths: Vec<CallPath>,
    path_ids: HashMap<Vec<i64>, PathId>,
    operations: Operations<'a>,
}

/// Shows each event to `sink`, and gives the call paths.
pub fn decode(
    (rank, files): (u32, &RankFiles),
    names: &Names,
    comms: &Comms,
    progress: &Progress,
    sink: &mut dyn FnMut(Event),
) -> Result<Vec<CallPath>> {
    let mut handles = Handles::new(comms, files.world_size);
    files.named_types.iter().for_each(|words| _ = handles.define(Tag::Type, words, None));
    let operations = Operations::new(rank, handles);
    let mut decoder = Decoder { files, names, paths: Vec::new(), path_ids: HashMap::new(), operations };
    let start = |file| Ok((Moments::new(super::records::EventFile::records(file))?, Thread::default()));
    let mut threads = files.files.iter().map(start).collect::<Result<Vec<_>>>()?;
    let mut queue: BinaryHeap<_> = (0..threads.len()).map(|number| Reverse((0, number))).collect();
    let mut found = Vec::new();
    while let Some(Reverse((_, number))) = queue.pop() {
        let (moments, thread) = &mut threads[number];
        let until = queue.peek().map_or(i64::MAX, |Reverse((time, _))| *time);
        while moments.present.exists() && moments.present.time <= until {
            progress.check()?;
            decoder
                .moment(&moments.present, &moments.next, thread, &mut found)
                .ok_or_else(|| moments.records.damaged())?;
            for what in found.drain(..) {
                sink(Event { thread: number as u32, time: moments.present.time, what });
            }
            moments.advance()?;
        }
        queue.extend(moments.present.exists().then_some(Reverse((moments.present.time, number))));
    }
    graft_workers(&mut decoder.paths);
    Ok(decoder.paths)
}

impl Decoder<'_> {
    /// `words` are a name of the given length, and then addresses.
    fn path(&mut self, words: &[i64], name_length: usize) -> Option<PathId> {
        let (name, addresses) = words.split_at_checked(name_length)?;
        Some(*self.path_ids.entry_ref(words).or_insert_with(|| {
            self.paths.push(self.names.call_path(&self.files.modules, addresses, &text(name)));
            self.paths.len() as PathId - 1
        }))
    }

    /// `None` if a record makes no sense.
    fn moment(&mut self, present: &Moment, next: &Moment, thread: &mut Thread, found: &mut Vec<What>) -> Option<()> {
        let (first, _) = present.records().next()?;
        // An error handler has left the call by an exception or a jump.
        if first != Tag::Leave && std::mem::take(&mut thread.is_in_call) {
            found.push(What::Leave);
        }
        let outcome = match next.find(Tag::Leave) {
            Some([0]) => Outcome::Returned,
            None if !next.exists() || next.find(Tag::Exit).is_some() => Outcome::NeverReturned,
            _ => Outcome::Failed,
        };
        for (tag, words) in present.records() {
            let stack = |number: i64| thread.stacks.get(usize::try_from(number).ok()?).copied();
            match (tag, words) {
                (Tag::Thread | Tag::Module, _) => {}
                (Tag::Stack, &[number, length, ref rest @ ..]) if number == thread.stacks.len() as i64 => {
                    thread.stacks.push(self.path(rest, length.try_into().ok()?)?);
                }
                (Tag::Enter, &[number]) => {
                    found.push(What::Enter { path: stack(number)?, outcome });
                    (thread.is_in_call, thread.parent) = (true, None);
                    thread.begun.clear();
                }
                (Tag::Leave, &[_]) if thread.is_in_call => {}
                (Tag::Polls, &[number, count @ 1..=i64::MAX, inside @ 0..=i64::MAX]) if inside <= present.time => {
                    found.push(What::Polls { path: stack(number)?, count: count as u64, inside });
                }
                (Tag::Sample, &[cost @ 0..MAX_TIME, ref addresses @ ..]) => {
                    found.push(What::Sample { path: self.path(addresses, 0)?, cost });
                }
                (Tag::Exit, []) => found.push(What::Exit),
                (Tag::Hooked, &[orders]) => found.push(What::Hooked { orders_threads: orders != 0 }),
                (Tag::Accesses, &[number, touch, ref steps @ ..]) => {
                    let mut end = 0i64;
                    let range = |&[gap, length]: &[i64; 2]| {
                        let start = end.checked_add(gap)?;
                        end = start.checked_add(length)?;
                        Some(start..end)
                    };
                    let ranges = steps.as_chunks().0.iter().map(range).collect::<Option<_>>()?;
                    found.push(What::Accesses { path: stack(number)?, touch: Touch::from_code(touch)?, ranges });
                }
                (Tag::Release, &[key]) => found.push(What::Release(key)),
                (Tag::Acquire, &[key]) => found.push(What::Acquire(key)),
                (Tag::Section, &[number]) => {
                    found.push(What::Section(Some(number as u32).filter(|&number| number > 0)))
                }
                _ if thread.is_in_call => self.operations.record(tag, words, next, thread, found)?,
                _ => return None,
            }
        }
        if first == Tag::Leave {
            if present.find(Tag::Leave) == Some(&[0]) {
                self.operations.end_call(present, thread, found);
            }
            found.push(What::Leave);
            thread.is_in_call = false;
        }
        Some(())
    }
}
