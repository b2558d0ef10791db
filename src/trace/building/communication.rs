//! Records what a location sends and receives. Each record belongs to the innermost open call.
//!
//! A nonblocking operation has a request, which is any number that is not in use on the location.

use super::TrackBuilder;
use crate::trace::{
    Collective, CollectiveKind, Envelope, MessageEnd, NONE, Participation, Time, Transfer, TransferKind, WindowCall,
};

/// Where an operation that is under way has its record.
#[derive(Clone, Copy)]
pub(super) enum Request {
    Send(usize),
    Receive(usize),
    Collective(usize),
}

impl TrackBuilder {
    #[inline]
    pub fn send(&mut self, time: Time, envelope: Envelope, request: Option<u64>) {
        let started = self.call(time);
        if let Some(request) = request {
            self.requests.insert(request, Request::Send(self.events.sends.len()));
        }
        self.events.sends.push(MessageEnd { started, completed: request.map_or(started, |_| NONE), envelope });
    }

    pub fn complete_send(&mut self, time: Time, request: u64) {
        if let Some(Request::Send(send)) = self.requests.remove(&request) {
            self.events.sends[send].completed = self.call(time);
        }
    }

    pub fn post_receive(&mut self, time: Time, request: u64) {
        let started = self.call(time);
        self.requests.insert(request, Request::Receive(self.events.receives.len()));
        self.events.receives.push(MessageEnd { started, completed: NONE, envelope: Envelope::default() });
    }

    /// In the call that completes it.
    #[inline]
    pub fn receive(&mut self, time: Time, envelope: Envelope, request: Option<u64>) {
        let (completed, receives) = (self.call(time), &mut self.events.receives);
        match request.and_then(|request| self.requests.remove(&request)) {
            Some(Request::Receive(at)) => receives[at] = MessageEnd { completed, envelope, ..receives[at] },
            _ => receives.push(MessageEnd { started: completed, completed, envelope }),
        }
    }

    pub fn cancel(&mut self, request: u64) {
        match self.requests.remove(&request) {
            Some(Request::Send(send)) => self.events.sends[send].started = NONE,
            Some(Request::Receive(receive)) => self.events.receives[receive].started = NONE,
            _ => {}
        }
    }

    pub fn start_collective(&mut self, time: Time, request: u64) {
        let (started, part) = (self.call(time), Participation::new(CollectiveKind::Other, NONE));
        self.requests.insert(request, Request::Collective(self.events.collectives.len()));
        self.events.collectives.push(Collective { started, completed: NONE, part });
    }

    /// In the call that completes it.
    #[inline]
    pub fn collective(&mut self, time: Time, part: Participation, request: Option<u64>) {
        let (completed, collectives) = (self.call(time), &mut self.events.collectives);
        match request.and_then(|request| self.requests.remove(&request)) {
            Some(Request::Collective(at)) => collectives[at] = Collective { completed, part, ..collectives[at] },
            _ => collectives.push(Collective { started: completed, completed, part }),
        }
    }

    pub fn transfer(&mut self, time: Time, kind: TransferKind, peer: u32, window: u32, bytes: u64) {
        let call = self.call(time);
        self.events.transfers.push(Transfer { call, kind, peer, window, bytes });
    }

    /// Outside MPI's functions, it is left out.
    pub fn window_call(&mut self, time: Time, window: u32, peer: u32, is_exclusive: bool) {
        if self.stack.open.last().is_some_and(|open| open.function.is_mpi()) {
            let call = self.call(time);
            self.events.window_calls.push(WindowCall { call, window, peer, is_exclusive });
        }
    }

    pub(super) fn drop_unfinished(&mut self) {
        let (events, [receives, collectives]) = (&mut self.events, &mut self.unfinished);
        events.sends.retain(|send| send.started != NONE);
        events.receives.retain(|receive| {
            *receives += usize::from(receive.started != NONE && receive.completed == NONE);
            receive.completed != NONE
        });
        events.collectives.retain(|collective| {
            *collectives += usize::from(collective.completed == NONE);
            collective.completed != NONE
        });
    }
}
