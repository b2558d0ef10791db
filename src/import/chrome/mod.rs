//! Chrome's trace events, as browsers, PyTorch and many compilers write them.

mod chunks;
mod event;
mod nesting;
mod samples;

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::Job;
use super::format::{Format, Head, Likeness};
use super::json;
use super::source::Source;
use super::threads::{Id, number_threads};
use crate::error::{InFile, Result};
use crate::model::{About, Location, Metric, Run, RunBuilder};
use crate::text::counted;
use crate::trace::{TraceBuilder, TrackBuilder};
use event::Event;

pub const FORMAT: Format = Format { name: "chrome-trace", extensions: &[], sniff, read };

const WHAT: &str = "JSON of trace events";

type Thread = (Id, Id);

fn sniff(head: &Head) -> Likeness {
    Likeness::clear_if(head.has_json_key("traceEvents", "[") || head.has_json_key("ph", "\""))
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Document<'a> {
    #[serde(borrow)]
    trace_events: Vec<Event<'a>>,
    #[serde(borrow)]
    samples: Option<&'a RawValue>,
    #[serde(borrow)]
    stack_frames: Option<&'a RawValue>,
    #[serde(default, alias = "metadata")]
    other_data: Value,
    /// Only PyTorch writes this and the next two.
    schema_version: Option<Value>,
    distributed_info: Option<Map<String, Value>>,
    #[serde(default)]
    base_time_nanoseconds: Value,
}

fn read(source: &Source, job: Job<'_>) -> Result<Vec<Run>> {
    let mut builder = RunBuilder::new(FORMAT.about(source));
    let text = source.read_text(job.progress, &mut builder.about.warnings)?;
    let trace = add(&text, &mut builder, job).in_file(source.path())?;
    drop(text);
    job.progress.check()?;
    Ok(vec![trace.map_or_else(|| builder.finish(), |(trace, tracks)| trace.finish(tracks))?])
}

/// Durations make a trace. Samples go into the builder.
type Durations = Option<(TraceBuilder, Vec<TrackBuilder>)>;

fn add(text: &str, builder: &mut RunBuilder, job: Job<'_>) -> Result<Durations, String> {
    if !text.trim_start().starts_with('[') {
        return json::parse::<Document<'_>>(text, WHAT)?.add_to(builder, job);
    }
    // The format lets a program that was killed leave its list open.
    let open = text.trim_end().trim_end_matches(',');
    let closed = open.ends_with('}').then(|| format!("{open}]"));
    builder
        .about
        .warnings
        .extend(closed.as_ref().map(|_| "the list of events is not closed, and may be cut short".into()));
    Document { trace_events: json::parse(closed.as_deref().unwrap_or(text), WHAT)?, ..Document::default() }
        .add_to(builder, job)
}

impl Document<'_> {
    fn add_to(&self, builder: &mut RunBuilder, job: Job<'_>) -> Result<Durations, String> {
        let stated = self.other_data.as_object().into_iter().chain(&self.distributed_info).flatten();
        builder.about.metadata = json::metadata(stated);
        let mut durations: BTreeMap<Thread, Vec<&Event<'_>>> = BTreeMap::new();
        for event in self.trace_events.iter().filter(|event| event.is_duration()) {
            durations.entry(event.thread()).or_default().push(event);
        }
        let profiles = chunks::cpu_profiles(&self.trace_events, &mut builder.about.warnings)?;
        let samples = samples::by_thread(self.samples, &self.trace_events)?;
        let (notes, sample_count) = (&mut builder.about.notes, samples.values().map(Vec::len).sum());
        let prefers_samples = !job.options.prefers_durations || durations.is_empty();
        let mut note_choice = |what: &str| {
            let left_out = counted(durations.values().map(Vec::len).sum(), "duration event");
            let note = format!("these are the trace's {what}; --durations reads its {left_out} instead");
            notes.extend((!durations.is_empty()).then_some(note));
        };
        if prefers_samples && !profiles.is_empty() {
            note_choice("JavaScript samples");
            notes.extend((sample_count > 0).then(|| format!("left out: {}", counted(sample_count, "other sample"))));
            let locations = self.locations(profiles.keys().cloned(), builder);
            return profiles
                .iter()
                .try_for_each(|(thread, profile)| profile.add_to(builder, locations[thread]))
                .map(|()| None);
        }
        if prefers_samples && sample_count > 0 {
            note_choice("samples");
            let locations = self.locations(samples.keys().cloned(), builder);
            let threads = samples.iter().map(|(thread, samples)| (locations[thread], &samples[..]));
            return samples::add_threads(threads, self.stack_frames, builder).map(|()| None);
        }
        if durations.values().flatten().any(|event| event.stack_frame.is_some() || event.stack.is_some()) {
            notes.push("events nest by time; the stack traces that they carry are left out".into());
        }
        match self.trace_events.iter().filter(|event| matches!(&*event.phase, "b" | "S")).count() {
            0 => {}
            count => {
                notes.push(format!("left out, since they belong to no stack: {}", counted(count, "asynchronous event")))
            }
        }
        let locations = self.locations(durations.keys().cloned(), builder);
        let track = |thread: &Thread| {
            let (location, name) = builder.declared(locations[thread]);
            TrackBuilder::new(location, name)
        };
        let threads = durations.iter().map(|(thread, events)| (track(thread), &events[..])).collect();
        let mut trace = TraceBuilder::new(About::default());
        (trace.about, trace.origin) = (builder.about.clone(), self.base_time_nanoseconds.as_i64().unwrap_or(0).into());
        (trace.conventions.time, trace.conventions.works_between_calls) = (Metric::new("dur", "us"), false);
        nesting::tracks(threads, &mut trace).map(|tracks| Some((trace, tracks)))
    }

    /// PyTorch gives each device a process id, though all is the work of one rank.
    fn locations(
        &self,
        threads: impl Iterator<Item = Thread>,
        builder: &mut RunBuilder,
    ) -> hashbrown::HashMap<Thread, u32> {
        let stated = |key| u32::try_from(self.distributed_info.as_ref()?.get(key)?.as_u64()?).ok();
        (builder.about.states_ranks, builder.about.world_size) = (stated("rank").is_some(), stated("world_size"));
        let locations = if self.schema_version.is_some() || self.distributed_info.is_some() {
            let mut threads: Vec<Thread> = threads.collect();
            threads.sort_by_key(|(process, _)| std::cmp::Reverse(process.number()));
            let rank = stated("rank").unwrap_or(0);
            threads
                .into_iter()
                .zip(0..)
                .map(|(key, thread)| (key, builder.location(Location { rank, thread })))
                .collect()
        } else {
            number_threads(threads, builder)
        };
        for event in self.trace_events.iter().filter(|event| event.phase == "M" && event.name == "thread_name") {
            if let (Some(&location), Ok(arguments)) = (locations.get(&event.thread()), event.arguments::<Value>()) {
                builder.name_location(location, &json::plain(&arguments["name"]));
            }
        }
        locations
    }
}
