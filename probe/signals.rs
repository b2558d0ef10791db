//! What the hooks inside a program tell the probe.

#[repr(u32)]
#[derive(Clone, Copy, PartialEq)]
pub enum Signal {
    /// The program was built with the hooks.
    Hooked,
    /// Its threads synchronise in a way that the hooks do not follow.
    Unfollowed,
    Load,
    Store,
    Free,
    /// What this thread has done so far comes before what a later `Acquire` of the same key is followed by.
    Release,
    Acquire,
    EnterTeam,
    LeaveTeam,
    ArriveAtBarrier,
    LeaveBarrier,
    /// An OpenMP section begins, or with 0, the last one of this thread has ended.
    Section,
}

/// Takes an address or a key, and a length.
pub type Listener = unsafe extern "C" fn(Signal, usize, usize);
pub const LISTENER: &core::ffi::CStr = c"callscape_signal";
