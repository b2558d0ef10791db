//! Makes one run of the parts that a plan names.

use hashbrown::HashSet;

use super::discover::resolved;
use super::plan::{Part, Plan};
use super::{Grouping, Job, folded};
use crate::error::{Error, Result};
use crate::model::{FrameKind, Location, NodeId, RankFile, Run, RunBuilder};

/// A thousand ranks tend to have a thousand variants of the same warning.
const MAX_WARNINGS: usize = 20;

/// Gives two runs for folded files with two counts.
pub fn assemble(plan: &Plan<'_>, job: Job<'_>) -> Result<Vec<Run>> {
    let first = plan.first();
    let mut runs = match (&plan.parts[..], &first.run) {
        ([_], Some(run)) => vec![run.clone()],
        (parts, _) if parts.iter().all(|part| part.member.run.is_none()) => {
            let files: Vec<_> = parts.iter().map(|part| (part.first_location(), &part.member.input.source)).collect();
            folded::read_ranks(&files, job)?
        }
        _ => vec![join(plan, job)?],
    };
    // What is known of only some of its ranks would misplace the others.
    let has_all_files = plan.parts.iter().all(|part| !part.files.is_empty());
    let has_variants = runs.len() > 1;
    for about in runs.iter_mut().map(|run| &mut run.about) {
        let of_variant = |file: &RankFile| RankFile {
            variant: if has_variants { about.name.clone() } else { file.variant.clone() },
            ..file.clone()
        };
        about.rank_files =
            plan.parts.iter().filter(|_| has_all_files).flat_map(|part| &part.files).map(of_variant).collect();
        about.is_whole |= job.options.grouping == Some(Grouping::Runs);
        (about.origin, about.doubt) = (first.origin.clone(), plan.doubt);
        about.first_file = resolved(first.input.source.path());
        if plan.parts.len() > 1 {
            about.path = plan.folder().into();
        }
    }
    Ok(runs)
}

fn join(plan: &Plan<'_>, job: Job<'_>) -> Result<Run> {
    let trees = plan.parts.iter().filter_map(|part| Some(part.member.run.as_ref()?.tree()));
    let outermost = trees.flat_map(|tree| tree.children(NodeId::ROOT).map(|node| tree.frame(node)));
    let programs: HashSet<&str> =
        outermost.filter(|frame| frame.kind == FrameKind::Program).map(|frame| frame.name).collect();

    let are_traces = plan.parts.iter().all(|part| part.member.run.as_ref().is_some_and(Run::can_be_joined));
    let mut builder = RunBuilder::default();
    for (position, part @ Part { member, .. }) in plan.parts.iter().enumerate() {
        let source = &member.input.source;
        let folded = if member.run.is_none() { folded::read(source, job)? } else { Vec::new() };
        let (([run], []) | ([], [run])) = (member.run.as_slice(), &folded[..]) else {
            return Err(Error::file(source.path(), "holds several runs, so it cannot be one rank"));
        };
        let about = &mut builder.about;
        if position == 0 {
            *about =
                crate::model::About { name: String::new(), process_id: None, trace_summary: None, ..run.about.clone() };
        }
        about.shape = about.shape.max(run.about.shape);
        if run.about.wall_time > about.wall_time {
            about.wall_time = run.about.wall_time;
        }
        for (all, own) in [(&mut about.warnings, &run.about.warnings), (&mut about.notes, &run.about.notes)] {
            let fresh = own.iter().filter(|text| !all.contains(text)).take(MAX_WARNINGS.saturating_sub(all.len()));
            let fresh: Vec<String> = fresh.cloned().collect();
            all.extend(fresh);
        }
        if !are_traces {
            builder.add_ranks(run, placement(part), |name| programs.contains(name))?;
        }
        job.progress.check()?;
    }
    if !are_traces {
        return builder.finish();
    }
    let parts: Vec<_> =
        plan.parts.iter().filter_map(|part| Some((part.member.run.as_ref()?, placement(part)))).collect();
    crate::trace::joined(&builder.about, &parts)
}

/// Moves each location of a member along with the file that it came from.
fn placement(part: &Part<'_>) -> impl Fn(Location) -> Location {
    let start = |file: &RankFile| Location { rank: file.rank, thread: file.thread_offset };
    let mut moves: Vec<_> = part.member.files.iter().map(start).zip(part.files.iter().map(start)).collect();
    moves.sort_unstable();
    move |location| match moves[..moves.partition_point(|(from, _)| *from <= location)].last() {
        Some((from, to)) if from.rank == location.rank => {
            Location { rank: to.rank, thread: to.thread.saturating_add(location.thread - from.thread) }
        }
        _ => location,
    }
}
