//! Turns a thread's durations into calls: each lies under the innermost one that contains it.

use super::event::Event;
use crate::model::{Class, Frame};
use crate::text::counted;
use crate::trace::{self, Function, Time, TraceBuilder, TrackBuilder};

/// Tools that round starts and lengths apart let a callee outlast its caller by this many nanoseconds.
const SLACK: i128 = 1000;
/// How far from a trace's middle its time axis reaches.
const REACH: i128 = trace::Span::ALWAYS.end as i128 / 16;

struct Span<'a> {
    event: &'a Event<'a>,
    start: i128,
    end: i128,
}

struct Open {
    function: Function,
    end: i128,
    /// Its time up to here has been given to itself or to callees.
    counted_until: i128,
}

#[derive(Default)]
struct Oddities {
    unbegun: usize,
    unended: usize,
    overlapping: usize,
}

/// A track shows one call at a time, whereas events that overlap all count in full.
struct Lane {
    track: TrackBuilder,
    origin: i128,
    now: Option<Time>,
}

impl Lane {
    /// Counts the innermost call's own time up to `until`, while the track goes on to `time`.
    fn advance(&mut self, open: Option<&Open>, until: i128, time: i128) -> Time {
        let time = (time - self.origin).clamp(-REACH, REACH) as Time;
        let before = self.now.unwrap_or(time);
        if let Some(open) = open {
            self.track.lengthen(((until - open.counted_until).max(0) - i128::from((time - before).max(0))) as f64);
        }
        *self.now.insert(time.max(before))
    }
}

/// Fills each thread's track. The builder learns what time 0 stands for.
pub fn tracks<'a>(
    threads: Vec<(TrackBuilder, &'a [&'a Event<'a>])>,
    builder: &mut TraceBuilder,
) -> Result<Vec<TrackBuilder>, String> {
    let middle = threads.iter().max_by_key(|(_, events)| events.len()).map(|(_, events)| events[events.len() / 2]);
    let (origin, mut oddities, mut tracks) =
        (middle.and_then(|it| it.start).unwrap_or(0), Oddities::default(), Vec::new());
    builder.origin += origin;
    for (track, events) in threads {
        let mut spans = spans(events, &mut oddities)?;
        spans.sort_by_key(|span| (span.start, std::cmp::Reverse(span.end)));
        let (mut lane, mut stack) = (Lane { track, origin, now: None }, Vec::<Open>::new());
        for span in spans {
            while let Some(open) = stack.pop_if(|open| span.start >= open.end || span.end > open.end + SLACK) {
                oddities.overlapping += usize::from(span.start + SLACK < open.end);
                let time = lane.advance(Some(&open), open.end, open.end.min(span.start));
                lane.track.leave(time, open.function);
            }
            let time = lane.advance(stack.last(), span.start, span.start);
            stack.last_mut().into_iter().for_each(|caller| caller.counted_until = caller.counted_until.max(span.end));
            let name = if span.event.name.is_empty() { "(unnamed)" } else { &span.event.name };
            let class = span.event.is_recording().then_some(Class::Overhead);
            let function = builder.function(Frame { module: &span.event.category, class, ..Frame::named(name) });
            lane.track.enter(time, function);
            stack.push(Open { function, end: span.end, counted_until: span.start });
        }
        for open in stack.into_iter().rev() {
            let time = lane.advance(Some(&open), open.end, open.end);
            lane.track.leave(time, open.function);
        }
        tracks.push(lane.track);
    }
    let remarks = [
        (oddities.unbegun, "left out, for an end with no beginning"),
        (oddities.unended, "ended with their thread's last event, for lack of an end"),
        (oddities.overlapping, "not nested, since they only overlap, and so counted side by side"),
    ];
    let warnings = remarks.into_iter().filter(|(count, _)| *count > 0);
    builder.about.warnings.extend(warnings.map(|(count, what)| format!("{what}: {}", counted(count, "event"))));
    Ok(tracks)
}

/// Pairs beginnings with ends.
fn spans<'a>(events: &[&'a Event<'a>], oddities: &mut Oddities) -> Result<Vec<Span<'a>>, String> {
    let timed = |&event: &&'a Event<'a>| match (event.start, event.duration) {
        (None, _) => Err(format!("the event `{}` has no ts", event.name)),
        (_, Some(..-1000)) => Err(format!("the event `{}` has a negative dur", event.name)),
        // Some tools mark an unfinished event with a length of -1.
        (Some(start), duration) => Ok((start, duration.filter(|&duration| duration >= 0 && event.phase == "X"), event)),
    };
    let mut events = events.iter().map(timed).collect::<Result<Vec<_>, String>>()?;
    events.sort_by_key(|(start, ..)| *start);
    let last = events.iter().map(|(start, duration, _)| start + duration.unwrap_or(0)).max().unwrap_or(0);
    let (mut spans, mut open): (Vec<Span<'a>>, Vec<usize>) = (Vec::new(), Vec::new());
    for (start, duration, event) in events {
        match (&*event.phase, duration) {
            ("E", _) => match open.pop() {
                Some(begun) => spans[begun].end = start,
                None => oddities.unbegun += 1,
            },
            (phase, duration) => {
                open.extend((phase == "B").then_some(spans.len()));
                oddities.unended += usize::from(phase == "X" && duration.is_none());
                spans.push(Span { event, start, end: duration.map_or(last, |duration| start + duration) });
            }
        }
    }
    oddities.unended += open.len();
    Ok(spans)
}
