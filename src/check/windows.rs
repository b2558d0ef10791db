//! A window's life, and the state of each of its members.

use std::collections::BTreeMap;
use std::ops::Range;

use hashbrown::HashMap;

use super::active::{Access, Exposure};
use super::clock::{Clock, Completion};
use super::findings::At;
use super::intervals::Intervals;
use super::locks::{Held, Queue};
use super::meetings::Scope;
use super::replay::{Now, Open, Replay};
use super::rules::Rule;
use super::transfers::Batch;
use crate::import::recording::codes::{Flavour, Flow};
use crate::import::recording::events::{Handle, Rank, Window, WindowId};

/// Where an atomic operation works: in a window, on a rank, at an address.
pub type Bytes = (WindowId, Rank, i64);

/// A call that synchronises, with its assertion.
#[derive(Clone, Copy)]
pub struct Promise {
    pub at: At,
    pub assertion: i64,
}

#[derive(Default)]
pub struct WindowState {
    pub members: HashMap<Rank, Member>,
    /// Each as the first member to arrive gave it.
    pub fences: Vec<Promise>,
    /// By target, or `None` for all: the latest lock of each origin.
    pub lockers: HashMap<Option<Rank>, BTreeMap<Rank, Held>>,
    pub queues: HashMap<Rank, Queue>,
    /// What came before the atomic updates of each address, which those who fetch from it come after.
    pub flags: HashMap<(Rank, i64), Clock>,
}

/// The windows of one rank.
#[derive(Default)]
pub struct Exposed {
    /// Those that it has now, by the numbers of its members.
    live: BTreeMap<usize, WindowId>,
    made: usize,
    regions: Intervals,
}

pub struct Member {
    /// How many windows its rank had made before.
    pub number: usize,
    pub made: At,
    pub freed: Option<At>,
    pub window: Window,
    /// From start to end, each piece of its memory.
    pub regions: BTreeMap<i64, i64>,
    /// Memory of it that the program has freed.
    pub given_up: Vec<(Range<i64>, At)>,
    pub state: Epochs,
}

#[derive(Default)]
pub struct Epochs {
    pub fences: Vec<Promise>,
    /// A transfer that only the next fence will complete.
    pub unfenced: Option<At>,
    /// By target, or `None` for all.
    pub locks: HashMap<Option<Rank>, Held>,
    /// Locks on `MPI_PROC_NULL`.
    pub idle_locks: usize,
    pub access: Option<Access>,
    /// The latest, even if it has ended.
    pub exposure: Option<Exposure>,
    /// By the other side, all that there have been.
    pub posts: HashMap<Rank, Vec<Promise>>,
    pub starts: HashMap<Rank, Vec<Promise>>,
    /// By target, the transfers that are under way.
    pub batches: HashMap<Rank, Vec<Batch>>,
    /// By origin, the transfers that this member's wait will complete.
    pub inbound: HashMap<Rank, Vec<Completion>>,
    /// A store to the window since it was last synchronised.
    pub stored: Option<At>,
}

impl Epochs {
    pub fn any_lock(&self) -> Option<At> {
        self.locks.iter().min_by_key(|(target, _)| **target).map(|(_, held)| held.promise.at)
    }

    pub fn lock_on(&self, target: Rank) -> Option<&Held> {
        self.locks.get(&Some(target)).or_else(|| self.locks.get(&None))
    }

    pub fn open_exposure(&self) -> Option<&Exposure> {
        self.exposure.as_ref().filter(|exposure| exposure.ended.is_none())
    }

    /// The call that opened an epoch of locks, of start or of post.
    pub fn opener(&self) -> Option<At> {
        let active = self.access.as_ref().map(|access| access.at).or(self.open_exposure().map(|exposure| exposure.at));
        self.any_lock().or(active)
    }
}

impl Member {
    fn overlaps(&self, bytes: &Range<i64>) -> bool {
        !bytes.is_empty() && self.regions.range(..bytes.end).next_back().is_some_and(|(_, &end)| end > bytes.start)
    }

    /// Regions that touch count as one.
    pub fn holds(&self, bytes: &Range<i64>) -> bool {
        let mut next = bytes.start;
        while let Some((_, &end)) =
            self.regions.range(..=next).next_back().filter(|&(_, &end)| end > next && next < bytes.end)
        {
            next = end;
        }
        next >= bytes.end
    }
}

impl Replay<'_> {
    pub fn member(&self, window: WindowId, rank: Rank) -> Option<&Member> {
        self.windows.get(&window)?.members.get(&rank)
    }

    pub fn member_mut(&mut self, window: WindowId, rank: Rank) -> Option<&mut Member> {
        self.windows.get_mut(&window)?.members.get_mut(&rank)
    }

    pub fn epochs(&mut self, window: WindowId, rank: Rank) -> Option<&mut Epochs> {
        self.member_mut(window, rank).map(|member| &mut member.state)
    }

    pub fn has_windows(&self, rank: Rank) -> bool {
        self.exposed.get(&rank).is_some_and(|exposed| !exposed.live.is_empty())
    }

    /// The live windows that expose some of these bytes.
    pub fn windows_at(&self, rank: Rank, bytes: Range<i64>) -> impl Iterator<Item = (WindowId, &Member)> {
        let ids =
            self.exposed.get(&rank).map(|it| it.regions.overlapping(bytes).filter_map(|number| it.live.get(&number)));
        ids.into_iter().flatten().filter_map(move |&id| Some((id, self.member(id, rank)?)))
    }

    /// The window that a call names, if it may be used.
    pub fn live(&mut self, now: Now, handle: Handle) -> Option<WindowId> {
        let (fault, freed) = match handle {
            Handle::Live(id) => return self.member(id, now.at.rank).map(|_| id),
            Handle::Freed(id) => {
                ("a window that has been freed", self.member(id, now.at.rank).and_then(|member| member.freed))
            }
            Handle::Null => ("MPI_WIN_NULL, as a freed window's handle is", None),
            Handle::Unknown => ("something that is no window", None),
        };
        let sites: Vec<At> = [now.at].into_iter().chain(freed).collect();
        self.findings.add(Rule::InvalidWindow, &sites, || format!("{{0}} is given {fault}"));
        None
    }

    /// A target's rank in the world. `None` for `MPI_PROC_NULL` too.
    pub fn target(&mut self, now: Now, window: WindowId, target: Option<i64>) -> Option<Rank> {
        let (comm, target) = (&self.execution.comms[window.0 as usize], target?);
        let size = comm.sides[0].len();
        if !(0..size as i64).contains(&target) {
            let target = i32::try_from(target).map_or("a wildcard".into(), |number| format!("rank {number}"));
            let message =
                || format!("{{0}} aims at {target}, but the window has ranks 0 to {}", size.saturating_sub(1));
            self.findings.add(Rule::InvalidRank, &[now.at], message);
        }
        comm.member(target)
    }

    pub fn make_window(&mut self, now: Now, window: &Window) -> Option<Open> {
        let &Window { id, base, size, unit, .. } = window;
        let fault = match id {
            None => Some("a communicator that is not valid".into()),
            Some((comm, _)) if !self.execution.comms[comm as usize].sides[1].is_empty() => {
                Some("an intercommunicator".into())
            }
            _ if size < 0 => Some(format!("a size of {size}")),
            _ if unit <= 0 => Some(format!("a displacement unit of {unit}")),
            _ if !window.has_valid_info => Some("an info that is not valid".into()),
            _ if !window.is_mapped => Some(format!("{size} bytes at {base:#x}, where there is no such memory")),
            _ => None,
        };
        fault
            .into_iter()
            .for_each(|fault| self.findings.add(Rule::WindowArgument, &[now.at], || format!("{{0}} is given {fault}")));

        let (id, rank) = (id.filter(|_| !now.has_failed)?, now.at.rank);
        let bytes = base..base.saturating_add(size);
        // Memory from MPI_Win_allocate_shared is commonly exposed again to the ranks of other hosts.
        let shares = |(_, other): &(WindowId, &Member)| other.window.flavour != Flavour::Shared;
        let overlapped = self.windows_at(rank, bytes.clone()).find(shares).map(|(_, other)| other.made);
        if let Some(other) = overlapped.filter(|_| window.flavour == Flavour::Create) {
            self.findings.add(Rule::OverlappingWindows, &[now.at, other], || {
                "{0} exposes memory that another window has".into()
            });
        }
        let regions = (!bytes.is_empty()).then_some((bytes.start, bytes.end)).into_iter().collect();
        let exposed = self.exposed.entry(rank).or_default();
        let number = exposed.made;
        exposed.made += 1;
        exposed.live.insert(number, id);
        exposed.regions.insert(&bytes, number);
        let member = Member {
            number,
            made: now.at,
            freed: None,
            window: window.clone(),
            regions,
            given_up: Vec::new(),
            state: Epochs::default(),
        };
        self.windows.entry(id).or_default().members.insert(rank, member);
        Some(self.attend(now, Scope::Comm(id.0), Flow::All, None, true))
    }

    pub fn attach(&mut self, now: Now, window: Handle, bytes: &Range<i64>, is_mapped: bool) -> Option<()> {
        let window = self.live(now, window)?;
        let member = self.member_mut(window, now.at.rank)?;
        let fault = match () {
            _ if member.window.flavour != Flavour::Dynamic => "a window that is not dynamic",
            _ if bytes.end < bytes.start => "a negative size",
            _ if !is_mapped => "memory that does not exist",
            _ if member.overlaps(bytes) => "memory that is attached already",
            _ if now.has_failed || member.regions.contains_key(&bytes.start) => return None,
            _ => {
                member.regions.insert(bytes.start, bytes.end);
                let number = member.number;
                self.exposed.get_mut(&now.at.rank)?.regions.insert(bytes, number);
                return None;
            }
        };
        self.findings.add(Rule::WindowArgument, &[now.at], || format!("{{0}} is given {fault}"));
        None
    }

    pub fn detach(&mut self, now: Now, window: Handle, base: i64) -> Option<()> {
        let window = self.live(now, window)?;
        let member = self.member_mut(window, now.at.rank)?;
        let (number, is_dynamic) = (member.number, member.window.flavour == Flavour::Dynamic);
        match is_dynamic.then(|| member.regions.remove(&base)).flatten() {
            Some(end) => self.exposed.get_mut(&now.at.rank)?.regions.remove(&(base..end), number),
            None => {
                self.findings.add(Rule::WindowArgument, &[now.at], || "{0} is given memory that is not attached".into())
            }
        }
        None
    }

    fn judge_closing(&mut self, end: At, window: WindowId) {
        let state = self.member(window, end.rank).map(|member| &member.state);
        if let Some(opener) = state.and_then(Epochs::opener) {
            self.findings.add(Rule::OpenEpoch, &[end, opener], || "{0} comes while the epoch of {1} is open".into());
        } else if let Some(transfer) = state.and_then(|state| state.unfenced) {
            self.findings
                .add(Rule::OpenEpoch, &[end, transfer], || "{0} comes before a fence has completed {1}".into());
        }
    }

    pub fn free_window(&mut self, now: Now, window: WindowId) -> Option<Open> {
        self.judge_closing(now.at, window);
        (!now.has_failed).then_some(())?;
        // So that one fault does not show as races too.
        self.complete_transfers(now, window, None, true);
        self.member_mut(window, now.at.rank)?.freed = Some(now.at);
        let mut open = self.attend(now, Scope::Window(window), Flow::All, None, true);
        if let Open::Meeting(attendance) = &mut open {
            attendance.frees = Some(window);
        }
        Some(open)
    }

    pub fn forget(&mut self, rank: Rank, window: WindowId) {
        let exposed = self.exposed.entry(rank).or_default();
        if let Some(member) = self.windows.get(&window).and_then(|state| state.members.get(&rank)) {
            exposed.live.remove(&member.number);
            member.regions.iter().for_each(|(&start, &end)| exposed.regions.remove(&(start..end), member.number));
        }
        if exposed.live.is_empty() {
            self.memories.remove(&rank);
        } else {
            self.memories.entry(rank).or_default().forget(window);
        }
    }

    /// What ranks that have got to `MPI_Finalize` have left behind.
    pub fn judge_leftovers(&mut self) {
        let mut ends: Vec<At> = self.finalizing.values().copied().collect();
        ends.sort_by_key(|end| end.rank);
        for end in ends {
            let live = self.exposed.get(&end.rank).into_iter().flat_map(|exposed| exposed.live.values());
            let members = live.filter_map(|&id| Some((id, self.member(id, end.rank)?)));
            let unfreed = members.filter(|(_, member)| member.freed.is_none());
            for (window, made) in unfreed.map(|(id, member)| (id, member.made)).collect::<Vec<_>>() {
                self.judge_closing(end, window);
                self.findings.add(Rule::WindowLeak, &[made, end], || "the window of {0} is never freed".into());
            }
        }
    }
}
