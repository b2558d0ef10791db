//! The rules that a program can break.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Error,
    Warning,
}

impl Level {
    pub fn name(self) -> &'static str {
        if self == Self::Error { "error" } else { "warning" }
    }
}

macro_rules! rules {
    ($($rule:ident $name:literal $level:ident $text:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
        pub enum Rule { $(#[serde(rename = $name)] $rule),* }

        impl Rule {
            pub const ALL: &[Self] = &[$(Self::$rule),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$rule => $name),* }
            }

            pub fn level(self) -> Level {
                match self { $(Self::$rule => Level::$level),* }
            }

            /// What a program must keep to.
            pub fn text(self) -> &'static str {
                match self { $(Self::$rule => $text),* }
            }
        }
    };
}

// Causes come before their likely effects.
rules! {
    WindowArgument "window_argument" Error
        "A window needs a valid communicator and info, memory that exists, a size from 0 and a unit from 1."
    InvalidWindow "invalid_window" Error "A call needs a window that has been made and not yet freed."
    InvalidRank "invalid_rank" Error "A target is a rank of the window's group, or MPI_PROC_NULL."
    InvalidCount "invalid_count" Error "Counts and displacements are not negative."
    NullBuffer "null_buffer" Error "A buffer that holds data is not null."
    InvalidDatatype "invalid_datatype" Error "A datatype is valid and committed."
    TypeMismatch "type_mismatch" Error "Both sides of a transfer have the same type signature, and the data fit."
    OutOfBounds "out_of_bounds" Error "A transfer stays inside the target's window."
    InvalidOperation "invalid_operation" Error
        "An accumulate applies a predefined operation to one basic type that suits it."
    OverlappingDatatype "overlapping_datatype" Error "A datatype that is written to names no byte twice."
    InvalidLock "invalid_lock" Error "A lock is MPI_LOCK_SHARED or MPI_LOCK_EXCLUSIVE."
    InvalidAssertion "invalid_assertion" Error "A call takes only the assertions that MPI defines for it."
    BrokenAssertion "broken_assertion" Error "What an assertion promises is kept."
    AssertionMismatch "assertion_mismatch" Error
        "All ranks give MPI_MODE_NOPRECEDE or MPI_MODE_NOSUCCEED, or none. Start and post agree on MPI_MODE_NOCHECK."
    NoEpoch "no_epoch" Error "A transfer lies in an access epoch that covers its target."
    UnpairedEpoch "unpaired_epoch" Error "Start and complete, post and wait, and lock and unlock come in pairs."
    MixedEpochs "mixed_epochs" Error "An epoch is closed before one of another kind begins on the same window."
    OpenEpoch "open_epoch" Error "All epochs are closed before the window is freed or MPI ends."
    GroupMismatch "group_mismatch" Error "The groups of start and post lie in the window's group, and name each other."
    LockOnExposedWindow "lock_on_exposed_window" Error "A window is not locked and exposed at the same time."
    FlushWithoutLock "flush_without_lock" Error "A flush needs a lock on its target."
    UseAfterFree "use_after_free" Error "A transfer reaches only memory that is still allocated."
    CollectiveMismatch "collective_mismatch" Error "All members make the same collective calls, in the same order."
    WindowLeak "window_leak" Error "Each window is freed before MPI_Finalize."
    Race "race" Error "Of two accesses to the same bytes, one a write, the first completes before the second begins."
    Deadlock "deadlock" Error "Ranks do not wait for each other in a circle."
    OverlappingWindows "overlapping_windows" Warning "Windows that share memory cannot safely be used at the same time."
    FreedMemory "freed_memory" Warning "A window's memory stays allocated until the window is freed."
    RepeatedGet "repeated_get" Warning "A get completes before the same one is issued again."
    ShortTransfer "short_transfer" Warning "Both sides of a transfer are meant to be equally long."
    NeedsLock "needs_lock" Warning "MPI defines request-based transfers and MPI_Win_sync only under a lock."
    FailedCall "failed_call" Warning "One-sided calls are meant to succeed."
    Unfinished "unfinished" Warning "Each rank gets through MPI_Finalize."
}
