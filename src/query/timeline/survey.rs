//! What a timeline needs of a trace, whatever its colours are.

use std::sync::Arc;

use rayon::prelude::*;

use super::Activity;
use crate::error::{Error, Result};
use crate::model::RankSet;
use crate::progress::Progress;
use crate::trace::phases::Phases;
use crate::trace::{Envelope, NONE, Span, Time, Trace};

const BATCH: usize = 32;

/// Some sends that follow each other.
struct Batch {
    /// From the first one's start to the latest arrival.
    span: Span,
    /// The latest arrival of this batch and all before it.
    reach: Time,
}

pub struct Survey {
    pub trace: Arc<Trace>,
    /// The tracks of the chosen ranks that have events. A lane is an index into this.
    pub tracks: Vec<usize>,
    pub phases: Arc<Phases>,
    pub activity: Activity,
    /// By lane, its stretches of the critical path. There are none where nothing ever waits.
    pub critical: Vec<Vec<Span>>,
    pub has_waits: bool,
    pub has_messages: bool,
    /// By lane.
    batches: Vec<Vec<Batch>>,
}

#[derive(Clone, Copy)]
pub struct Message {
    /// The sender's lane and the receiver's.
    pub lanes: [usize; 2],
    /// From the start of the send to the end of the receive.
    pub span: Span,
    pub envelope: Envelope,
}

impl Survey {
    /// Takes what it can from surveys that are `known`.
    pub fn of(trace: &Arc<Trace>, ranks: Option<&RankSet>, known: &[Arc<Self>]) -> Result<Arc<Self>> {
        let is_shown = |&track: &usize| {
            !trace.tracks[track].times.is_empty() && ranks.is_none_or(|set| set.contains(trace.rank_of(track as u32)))
        };
        let tracks: Vec<usize> = (0..trace.tracks.len()).filter(is_shown).collect();
        let alike = || known.iter().filter(|survey| Arc::ptr_eq(&survey.trace, trace));
        if tracks.is_empty() {
            return Err(Error::Request("the chosen ranks have no events".into()));
        } else if let Some(same) = alike().find(|survey| survey.tracks == tracks) {
            return Ok(same.clone());
        }
        let phases = match alike().next() {
            Some(survey) => survey.phases.clone(),
            None => Arc::new(Phases::find(trace, trace.span, &Progress::default())?),
        };
        let has_waits = trace.waits().iter().flatten().any(|wait| wait.pattern != crate::trace::Pattern::Idle);
        let mut survey = Self {
            trace: trace.clone(),
            activity: Activity::new(trace, &tracks),
            critical: vec![Vec::new(); tracks.len()],
            has_messages: trace.matching().matched_messages() > 0,
            batches: Vec::new(),
            tracks,
            phases,
            has_waits,
        };
        for segment in trace.critical_path().iter().filter(|_| has_waits) {
            survey.lane_of(segment.track).into_iter().for_each(|lane| survey.critical[lane].push(segment.span));
        }
        let batches = |lane: usize| {
            let (track, mut reach) = (&trace.tracks[survey.tracks[lane]], Time::MIN);
            let batch = |number: usize| {
                let end = survey.batch(lane, number).map(|message| message.span.end).max().unwrap_or(Time::MIN);
                reach = reach.max(end);
                Batch { span: Span::new(track.span_of_call(track.sends[number * BATCH].started).start, end), reach }
            };
            (0..track.sends.len().div_ceil(BATCH)).map(batch).collect()
        };
        survey.batches = (0..survey.tracks.len()).into_par_iter().map(batches).collect();
        Ok(Arc::new(survey))
    }

    pub fn lane_of(&self, track: u32) -> Option<usize> {
        self.tracks.binary_search(&(track as usize)).ok()
    }

    fn batch(&self, lane: usize, batch: usize) -> impl Iterator<Item = Message> {
        let (tracks, sender) = (&self.trace.tracks, self.tracks[lane]);
        (batch * BATCH..tracks[sender].sends.len()).take(BATCH).filter_map(move |index| {
            let (send, partner) = (&tracks[sender].sends[index], self.trace.matching().receive_of(sender, index)?);
            let receiver = &tracks[partner.track as usize];
            let completed = Some(receiver.receives[partner.index as usize].completed).filter(|&call| call != NONE)?;
            let span = Span::new(tracks[sender].span_of_call(send.started).start, receiver.span_of_call(completed).end);
            Some(Message { lanes: [lane, self.lane_of(partner.track)?], span, envelope: send.envelope })
        })
    }

    /// Those from one lane to any that are on their way at some time in `span`.
    pub fn messages(&self, lane: usize, span: Span) -> impl Iterator<Item = Message> {
        let own = &self.batches[lane];
        let near = own.partition_point(|it| it.reach < span.start)..own.partition_point(|it| it.span.start <= span.end);
        let batches = near.filter(move |&batch| own[batch].span.end >= span.start);
        let all = batches.flat_map(move |batch| self.batch(lane, batch));
        all.filter(move |message| message.span.start <= span.end && message.span.end >= span.start)
    }
}
