//! Small messages, by the call path that sends them, with the time that they take on both sides.

use rayon::prelude::*;

use super::Evidence;
use super::columns::{Column, Rows};
use crate::diagnose::features::Quantity;
use crate::error::Result;
use crate::model::{Class, NodeId};
use crate::trace::{NONE, Span, Trace, Track, seconds};

/// Shares of all time, messages and bytes.
type Sent = (NodeId, [f64; 3]);
/// Likewise, from the sending node to the one that completes the receive.
type Route = ((NodeId, NodeId), [f64; 3]);

impl Evidence<'_> {
    pub(super) fn small_messages(&self, quantity: Quantity) -> Result<Option<Column>> {
        let subject = &self.subject;
        let (small, longest) = (self.catalog.threshold("small_message"), self.catalog.threshold("message_cost"));
        if self.basic("point_to_point")?.own.is_empty() {
            return Ok(Some(Column::default()));
        }
        let mut members = Vec::new();
        let sent = match subject.traced() {
            Some((trace, window)) => {
                let routes = self.in_trace(trace, window, small, longest);
                members.extend(routes.iter().map(|(nodes, _)| *nodes).filter(|(send, receive)| send != receive));
                Some(routes.into_iter().map(|((send, _), sums)| (send, sums)).collect())
            }
            None => self.in_profile(small, longest)?,
        };
        members.sort_unstable();
        members.dedup();
        let Some(sent) = sent else { return Ok(None) };
        let rows = subject.metric(&["messages", "comms_send", "visits"]).map_or(Rows::Time, Rows::Metric);
        let names = ["small_message_time", "small_messages", "small_message_bytes"];
        let column =
            |which: usize| Column::sparse(subject.tree().size(), sent.iter().map(|it| (it.0, it.1[which])), rows);
        let mut columns = [Column { members, ..column(0) }, column(1), column(2)];
        let wanted = quantity as usize - Quantity::SmallMessageTime as usize;
        let asked = std::mem::take(&mut columns[wanted]);
        let others = names.into_iter().zip(columns).enumerate().filter(|(which, _)| *which != wanted);
        self.columns.borrow_mut().extend(others.map(|(_, (name, column))| (name.into(), Some(column.into()))));
        Ok(Some(asked))
    }

    /// A call's time is shared among its messages by size. Waiting for longer than a message may take is no part of it.
    fn in_trace(&self, trace: &Trace, window: Span, small: f64, longest: f64) -> Vec<Route> {
        let (subject, matching) = (&self.subject, trace.matching());
        trace.waits();
        let per_byte = |(index, track): (usize, &Track)| {
            let mut bytes = vec![0.0f32; track.calls.len()];
            for end in track.sends.iter().chain(&track.receives) {
                calls_of(end).for_each(|call| bytes[call as usize] += end.envelope.bytes as f32 + small as f32);
            }
            let waits = &trace.waits()[index];
            let cost = |(bytes, call): (&f32, u32)| {
                let (span, enter) = (track.span_of_call(call).within(window), track.call(call).enter);
                let from = &waits[waits.partition_point(|wait| wait.call.enter < enter)..];
                let own = from.iter().take_while(|wait| wait.call.enter == enter);
                let waited = seconds(own.map(|wait| wait.span.within(window).length()).sum());
                (span.seconds() - if waited > longest { waited } else { 0.0 }) as f32 / bytes
            };
            bytes.iter().zip(0..).map(|it| if *it.0 > 0.0 { cost(it) } else { 0.0 }).collect::<Vec<f32>>()
        };
        let is_small = |end: &crate::trace::MessageEnd| end.envelope.bytes as f64 <= small;
        if !trace.tracks.iter().any(|track| track.sends.iter().any(is_small)) {
            return Vec::new();
        }
        let costs: Vec<Vec<f32>> = trace.tracks.par_iter().enumerate().map(per_byte).collect();
        let of_end = |track: usize, end: &crate::trace::MessageEnd| {
            let time = calls_of(end).map(|call| f64::from(costs[track][call as usize])).sum::<f64>();
            let time = time * (end.envelope.bytes as f64 + small);
            // With records missing, waiting cannot be told apart.
            if trace.gaps.in_messages.is_empty() { time } else { time.min(longest) }
        };
        let of_track = |(index, track): (usize, &Track)| {
            let mut sums: hashbrown::HashMap<(NodeId, NodeId), [f64; 3]> = hashbrown::HashMap::new();
            for (number, send) in track.sends.iter().enumerate().filter(|(_, send)| is_small(send)) {
                if window.contains(track.span_of_call(send.started).start) {
                    let receive = matching.receive_of(index, number).map(|it| (it.track as usize, it.index as usize));
                    let theirs = receive.map_or(0.0, |(track, at)| of_end(track, &trace.tracks[track].receives[at]));
                    let node = track.node_of_call(send.started);
                    let time = (of_end(index, send) + theirs) / subject.second().unwrap_or(1.0) * subject.worth(node);
                    let completes = |(track, at): (usize, usize)| {
                        trace.tracks[track].node_of_call(trace.tracks[track].receives[at].completed)
                    };
                    let sum = sums.entry((node, receive.map_or(node, completes))).or_default();
                    *sum = [sum[0] + time, sum[1] + 1.0, sum[2] + send.envelope.bytes as f64];
                }
            }
            sums.into_iter().collect::<Vec<Route>>()
        };
        let chosen = trace
            .tracks
            .par_iter()
            .enumerate()
            .filter(|it| (subject.slot_of_location[it.0] as usize) < subject.ranks.len());
        chosen.flat_map_iter(of_track).collect()
    }

    /// The receiving side is taken to cost as much as the sending one, if so much time is spent there.
    fn in_profile(&self, small: f64, longest: f64) -> Result<Option<Vec<Sent>>> {
        let (subject, time) = (&self.subject, self.basic("point_to_point")?);
        let (Some(messages), Some(bytes), Some(second)) =
            (self.column("messages")?, self.column("bytes_sent")?, subject.second())
        else {
            return Ok(None);
        };
        let is_send = |node: &&NodeId| subject.class(**node) == Class::MpiPointToPoint && messages.at(**node) > 0.0;
        let sends = || bytes.support().iter().filter(is_send).copied();
        let elsewhere = time.own.iter().sum::<f64>() - sends().map(|node| time.at(node)).sum::<f64>();
        let all_messages: f64 = sends().map(|node| messages.at(node)).sum();
        let sent = |node: NodeId| {
            let own = time.at(node).min(messages.at(node) * longest / second * subject.worth(node));
            (node, [own + own.min(elsewhere * messages.at(node) / all_messages), messages.at(node), bytes.at(node)])
        };
        Ok(Some(sends().filter(|&node| bytes.at(node) <= small * messages.at(node)).map(sent).collect()))
    }
}

fn calls_of(end: &crate::trace::MessageEnd) -> impl Iterator<Item = u32> {
    std::iter::once(end.started).chain(Some(end.completed).filter(|&call| call != end.started && call != NONE))
}
