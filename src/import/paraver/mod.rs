//! Paraver's traces, as Extrae writes them: records in a `.prv` file, and their names in a `.pcf` and a `.row` file.

mod frames;
mod header;
mod names;
mod records;
mod thread;

use std::sync::Mutex;

use hashbrown::HashMap;
use rayon::prelude::*;

use super::Job;
use super::format::{Format, Head, Likeness};
use super::lines::LineBlocks;
use super::source::Source;
use crate::error::{Error, Result};
use crate::model::{Location, Metric, Run};
use crate::text::counted;
use crate::trace::{Communicator, NONE, Span, TraceBuilder};
use header::Header;
use names::Names;
pub use names::is_companion;
use records::{Item, Records, Who};
use thread::Context;

pub const FORMAT: Format = Format { name: "paraver", extensions: &["prv"], sniff, read };

fn sniff(head: &Head) -> Likeness {
    Likeness::clear_if(head.text.trim_start().starts_with("#Paraver"))
}

fn read(source: &Source, job: Job<'_>) -> Result<Vec<Run>> {
    let (path, blocks) = (source.path(), LineBlocks::new(source, job.progress)?);
    let header = Header::read(source)?;
    let parts = blocks.parse_in_parallel(|records: &mut Records, block| records.add(&header, block))?;
    let mut records = parts.into_iter().reduce(Records::join).unwrap_or_default();
    let mut builder = TraceBuilder::new(FORMAT.about(source));
    let names = Names::beside(path, &mut builder.about.warnings)?;
    (builder.conventions.works_between_calls, builder.conventions.io_is_useful) = (false, false);
    (builder.conventions.is_cut, builder.span) = (records.is_cut, Some(Span::new(0, header.length)));
    builder.about.metadata.push(("recorded".into(), header.date.clone()));
    let remarks = [
        (records.is_cut, "it was cut from a longer trace, and lacks the messages and calls that cross the cuts"),
        (records.is_unfinished, "its last line has no end, so it may be cut short"),
        (records.last < header.length / 100 * 99, "its records end before the length that it states"),
    ];
    builder.about.warnings.extend(remarks.into_iter().filter(|(applies, _)| *applies).map(|(_, text)| text.into()));
    if records.has_samples {
        builder.about.notes.push("its samples are left out".into());
    }

    let mut threads: Vec<(Who, Vec<Item>)> = std::mem::take(&mut records.threads).into_iter().collect();
    threads.par_iter_mut().for_each(|(_, items)| items.sort_by_key(|item| (item.time, item.line)));
    threads.sort_unstable_by_key(|(who, _)| *who);
    let ranks = number_ranks(&header, &threads, &names, &mut builder);
    threads.retain(|(who, _)| ranks.contains_key(&who.task()));
    if threads.is_empty() {
        return Err(Error::file(path, "holds no states and no calls"));
    }
    let location = |who: &Who| Location { rank: ranks[&who.task()], thread: who.thread - 1 };
    let mut teams = HashMap::new();
    for task in threads.chunk_by(|a, b| a.0.task() == b.0.task()).filter(|task| thread::is_team(task)) {
        let members = task.iter().map(|(who, _)| location(who)).collect();
        teams.insert(
            task[0].0.task(),
            builder.communicator(Communicator { members, is_team: true, name: String::new() }),
        );
    }
    records.communicators.sort_unstable();
    let declare = |(application, id, tasks): &(u32, u64, Vec<u32>)| {
        let members = tasks.iter().filter_map(|&task| ranks.get(&(*application, task)).copied()).map(Location::of_rank);
        let communicator =
            Communicator { name: format!("communicator {id}"), members: members.collect(), is_team: false };
        ((*application, *id), builder.communicator(communicator))
    };
    let communicators = records.communicators.iter().map(declare).collect();
    let counter = |&kind: &u32| (kind, builder.counter(Metric::new(&names.of_counter(kind), "")));
    let counters = records.counters.iter().map(counter).collect();

    let builder = Mutex::new(builder);
    let context = Context { names: &names, ranks: &ranks, communicators, counters, builder: &builder };
    let build = |(who, items): (Who, Vec<Item>)| {
        job.progress.check()?;
        let has_threads = header.task(who).is_some_and(|task| task.threads > 1);
        let team = teams.get(&who.task()).copied().unwrap_or(NONE);
        Ok(thread::build(&context, who, location(&who), has_threads, team, &items, &records.messages))
    };
    let tracks = threads.into_par_iter().map(build).collect::<Result<_>>()?;
    Ok(vec![builder.into_inner().expect("a reader panicked").finish(tracks)?])
}

/// By application and task. Applications that hold only counters have no ranks.
fn number_ranks(
    header: &Header,
    threads: &[(Who, Vec<Item>)],
    names: &Names,
    builder: &mut TraceBuilder,
) -> HashMap<(u32, u32), u32> {
    let mut ranks = HashMap::new();
    for (tasks, application) in header.applications.iter().zip(1..) {
        let mut own = threads.iter().filter(|(who, _)| who.application == application).flat_map(|(_, items)| items);
        if !own.any(Item::is_activity) {
            let tasks = counted(tasks.len(), "task");
            builder
                .about
                .notes
                .push(format!("left out, for lack of states and calls: application {application}, {tasks}"));
            continue;
        }
        for (task, number) in tasks.iter().zip(1..) {
            let rank = ranks.len() as u32;
            ranks.insert((application, number), rank);
            names.host(task.node).into_iter().for_each(|host| builder.set_host(rank, host));
        }
    }
    ranks
}
