//! Collective calls. The k-th on a communicator or a window is the same one on all its members.

use hashbrown::HashMap;

use super::clock::Clock;
use super::findings::At;
use super::replay::{Now, Open, Replay};
use super::rules::Rule;
use super::schedule::Signal;
use crate::import::recording::codes::{Flow, Touch};
use crate::import::recording::events::{Collective, Comm, CommId, Rank, WORLD, WindowId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Scope {
    Comm(CommId),
    Window(WindowId),
    Finalize,
}

pub type MeetingId = (Scope, usize);

pub struct Meeting {
    first: At,
    /// Only the names of blocking calls tell what they are.
    is_blocking: bool,
    /// How many members have yet to enter, and to leave.
    absent: usize,
    unfinished: usize,
    /// Of those whose data others get.
    clock: Option<Clock>,
    /// In a scan, each member's own.
    parts: HashMap<Rank, Clock>,
}

/// One member's part in a meeting.
pub struct Attendance {
    pub id: MeetingId,
    flow: Flow,
    root: Option<Rank>,
    /// The window that it frees.
    pub frees: Option<WindowId>,
    /// It gets no data and is no barrier, so it need not wait for anybody.
    is_empty: bool,
    /// The address and the size of what it receives.
    writes: (i64, u64),
}

impl<'a> Replay<'a> {
    fn comm(&self, scope: Scope) -> &'a Comm {
        let comm = match scope {
            Scope::Comm(comm) | Scope::Window((comm, _)) => comm,
            Scope::Finalize => WORLD,
        };
        &self.execution.comms[comm as usize]
    }

    pub fn attend(&mut self, now: Now, scope: Scope, flow: Flow, root: Option<Rank>, is_blocking: bool) -> Open {
        let (rank, comm) = (now.at.rank, self.comm(scope));
        let attended = self.attended.entry((scope, rank)).or_default();
        let id = (scope, std::mem::replace(attended, *attended + 1));
        let meeting = self.meetings.entry(id).or_insert_with(|| {
            let size = comm.members().count();
            Meeting { first: now.at, is_blocking, absent: size, unfinished: size, clock: None, parts: HashMap::new() }
        });
        meeting.absent = meeting.absent.saturating_sub(1);
        let is_source = flow == Flow::FromRoot && root == Some(rank);
        if flow == Flow::Prefix {
            meeting.parts.insert(rank, self.order.release(now.strand));
        } else if flow != Flow::FromRoot || is_source {
            meeting.clock.get_or_insert_default().join(&self.order.release(now.strand));
        }
        if is_blocking
            && meeting.is_blocking
            && self.findings.call(meeting.first) != self.findings.call(now.at)
            && self.astray.insert(scope)
        {
            self.findings.add(Rule::CollectiveMismatch, &[meeting.first, now.at], || "{0} meets {1}".into());
        }
        if meeting.absent == 0 || is_source {
            self.wake(Signal::Met(id));
        }
        Open::Meeting(Attendance { id, flow, root, frees: None, is_empty: false, writes: (0, 0) })
    }

    pub fn collective(&mut self, now: Now, call: &Collective, is_blocking: bool) -> Open {
        let &Collective { comm, flow, root, sent, received, addresses: [from, to] } = call;
        self.touch_message(now, Touch::Load, from, sent);
        let mut open = self.attend(now, Scope::Comm(comm), flow, root, is_blocking);
        if let Open::Meeting(attendance) = &mut open {
            // What a start begins may be a barrier, and the sizes of loose calls are not known.
            let name = self.findings.call(now.at);
            let may_wait = flow == Flow::Loose || name.ends_with("arrier") || name.starts_with("MPI_Start");
            (attendance.is_empty, attendance.writes) = (received == 0 && !may_wait, (to, received));
        }
        open
    }

    pub fn meeting_obstacle(
        &self,
        rank: Rank,
        &Attendance { id, flow, root, is_empty, .. }: &Attendance,
    ) -> Option<Signal> {
        let meeting = self.meetings.get(&id).filter(|meeting| meeting.absent > 0 && !is_empty)?;
        let waits = match flow {
            Flow::All => true,
            Flow::FromRoot => root.is_some() && meeting.clock.is_none(),
            Flow::ToRoot => root == Some(rank),
            Flow::Prefix | Flow::Loose => false,
        };
        waits.then_some(Signal::Met(id))
    }

    pub fn leave(&mut self, now: Now, &Attendance { id, flow, root, frees, is_empty, writes }: &Attendance) {
        let (rank, comm) = (now.at.rank, self.comm(id.0));
        let Some(meeting) = self.meetings.get_mut(&id) else { return };
        let earlier = comm.members().take_while(|&member| flow == Flow::Prefix && member != rank);
        let all = meeting.clock.iter().filter(|_| flow != Flow::ToRoot || root == Some(rank));
        earlier
            .filter_map(|member| meeting.parts.get(&member))
            .chain(all)
            .filter(|_| !is_empty)
            .for_each(|clock| self.order.acquire(now.strand, clock));
        meeting.unfinished = meeting.unfinished.saturating_sub(1);
        if meeting.unfinished == 0 {
            self.meetings.remove(&id);
        }
        self.touch_message(now, Touch::Store, writes.0, writes.1);
        frees.into_iter().for_each(|window| self.forget(rank, window));
    }

    pub fn absentees(&self, (scope, number): MeetingId) -> impl Iterator<Item = Rank> {
        let is_absent = move |&member: &Rank| self.attended.get(&(scope, member)).is_none_or(|&count| count <= number);
        self.comm(scope).members().filter(is_absent)
    }

    /// A member that has gone on to `MPI_Finalize` will never come. Only the first call that it has missed is told.
    pub fn judge_absences(&mut self) {
        let mut ids: Vec<_> =
            self.meetings.iter().filter(|(_, meeting)| meeting.absent > 0).map(|(&id, _)| id).collect();
        ids.sort_unstable();
        ids.retain(|(scope, _)| self.astray.insert(*scope));
        for id in ids {
            for gone in self.absentees(id).filter_map(|rank| self.finalizing.get(&rank).copied()).collect::<Vec<_>>() {
                let message = || format!("{{0}} is collective, but rank {} ends without this call", gone.rank);
                self.findings.add(Rule::CollectiveMismatch, &[self.meetings[&id].first, gone], message);
            }
        }
    }
}
