//! From a loop's markers to the times at which its iterations start and end.

use std::ops::Range;

use super::train::{FILLING, PACE_CHANGE};
use super::{Call, median, within};
use crate::trace::{Span, Time};

/// A marker may lie anywhere in its iteration. The calls before the first one show where, and those after the last one
/// whether another iteration follows. `is_last` says that no marker follows that could belong to another phase.
pub fn iterations(calls: &[Call], markers: &[usize], is_last: bool, stretch: &Span) -> Vec<Span> {
    let room = within(calls, stretch);
    let period = median(markers.windows(2).map(|pair| (calls[pair[1]].start - calls[pair[0]].start) as f64));
    let back = calls_before_marker(calls, [markers[0], markers[1]], period, &room);
    let mut heads = vec![markers[0] - back];
    heads.extend(markers.windows(2).map(|pair| pair[1].saturating_sub(back).max(pair[0] + 1)));

    let (before, last, marker) = (heads[heads.len() - 2], heads[heads.len() - 1], markers[markers.len() - 1]);
    let limit = (calls[last].start - calls[before].start) as f64 * PACE_CHANGE;
    let recurs = |&call: &usize| {
        let is_in_time = (is_last && !calls[marker].is_mpi) || (calls[call].end - calls[last].start) as f64 <= limit;
        call < marker || (calls[call].node == calls[call - (last - before)].node && is_in_time)
    };
    let mut tail = last..last + (last..room.end.min(2 * last - before)).take_while(recurs).count();
    let end_of = |tail: &Range<usize>| calls[tail.clone()].iter().map(|call| call.end).max().unwrap_or_default();
    let is_whole = 2 * tail.len() > last - before
        || (end_of(&tail) - calls[last].start) as f64 >= period / 2.0
        || (tail.contains(&marker) && !calls[marker].is_mpi && tail.len() > 1);

    let lead_in = |head: usize| (calls[head].start - calls[head].since.max(stretch.start)) as f64;
    let usual_lead_in = |heads: &[usize]| median(heads[1..].iter().map(|&head| lead_in(head)));
    // Calls left over at the end belong to the loop if they come in step, and their like at the start did not.
    let is_in_step = |call: usize, twin: usize| {
        calls[call].node == calls[twin].node && (lead_in(call) - lead_in(twin)).abs() < period / 8.0
    };
    if calls[heads[0]].is_mpi && !is_in_step(heads[0], heads[1]) {
        let spare = if is_whole { tail.end } else { last };
        let continuing = (spare..room.end).take_while(|&call| is_in_step(call, call - (last - before)));
        let left_over = continuing.take(last - before).count() % (last - before);
        heads.iter_mut().for_each(|head| *head = (*head + left_over).min(room.end - 1));
        tail.end += if is_whole { left_over } else { 0 };
    }
    let end = end_of(&tail);

    // Where only MPI calls are recorded, an iteration starts with the work before its first call.
    let (first, unseen) = (&calls[heads[0]], usual_lead_in(&heads[..heads.len() - 1]));
    let starts_unseen = first.is_mpi && lead_in(heads[0]) >= FILLING * unseen;
    let start_of = |&head: &usize| if starts_unseen { calls[head].since } else { calls[head].start };
    let mut bounds: Vec<Time> = heads.iter().map(start_of).collect();
    bounds[0] = bounds[0].max(first.start - (unseen * PACE_CHANGE) as Time).max(stretch.start);
    let next = calls.get(tail.end).map_or(Time::MAX, |call| call.start).max(end);
    bounds.extend(is_whole.then_some(if starts_unseen { end } else { (end + unseen as Time).min(next) }));
    let clipped = bounds.windows(2).map(|pair| Span::new(pair[0], pair[1].min(stretch.end)));
    clipped.filter(|iteration| iteration.length() > 0).collect()
}

/// How many calls come before the first marker just as they come before the second.
fn calls_before_marker(calls: &[Call], [first, second]: [usize; 2], period: f64, room: &Range<usize>) -> usize {
    let recurs = |&back: &usize| {
        let ahead = |marker: usize| (calls[marker].start - calls[marker - back].start) as f64;
        let twin = &calls[second - back];
        twin.node == calls[first - back].node
            && twin.start >= calls[first].end
            && (ahead(first) - ahead(second)).abs() < period / 2.0
    };
    (1..=(second - first - 1).min(first - room.start)).take_while(recurs).count()
}
