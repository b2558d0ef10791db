//! The numbers in a recording's event files. The probe writes them and the library reads them, both from this file.
//! `docs/recording-format.md` lists each record's fields.

pub const VERSION: u8 = 1;
/// Followed by the version, as one byte.
pub const MAGIC: &[u8] = b"callscape-events";
/// Names the folder that the probe writes to.
pub const FOLDER_VARIABLE: &str = "CALLSCAPE_RECORDING";

/// Ranks and tags that are no number, below all that a C `int` can hold.
pub const NO_RANK: i64 = i32::MIN as i64 - 1;
pub const ANY: i64 = NO_RANK - 1;
/// This rank is the root of a collective on an intercommunicator.
pub const OWN_ROOT: i64 = NO_RANK - 2;

/// The bits of an assertion.
pub mod mode {
    pub const NO_CHECK: i64 = 1;
    pub const NO_PRECEDE: i64 = 2;
    pub const NO_PUT: i64 = 4;
    pub const NO_STORE: i64 = 8;
    pub const NO_SUCCEED: i64 = 16;
    /// Any bit that MPI does not define.
    pub const UNDEFINED: i64 = 32;
}

/// Each variant is stored as its position, from 1. New ones go last.
macro_rules! codes {
    ($($(#[$doc:meta])* $name:ident { $first:ident $($rest:ident)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name { $first = 1, $($rest),* }

        impl $name {
            pub fn from_code(code: i64) -> Option<Self> {
                [Self::$first, $(Self::$rest),*].get(usize::try_from(code).ok()?.checked_sub(1)?).copied()
            }
        }
    )*};
}

codes! {
    /// The first byte of a record.
    Tag {
        Thread Module Stack Enter Leave Polls Sample Exit Lost
        Send Receive Probe Status Request Start Awaits Completed FreeRequest Collective File Finalize
        Members Duplicate FreeComm Type Strided Listed Subarray Commit FreeType
        Window NewWindow Attach Detach FreeMemory Transfer Synchronise Forget
        Hooked Accesses Release Acquire Section
    }
    /// Which way the data of a collective call goes. `Loose` ones need not make anybody wait.
    Flow { All FromRoot ToRoot Prefix Loose }
    Flavour { Create Allocate Shared Dynamic }
    Movement { Put Get Accumulate GetAccumulate CompareAndSwap }
    Reduction { Max Min Sum Prod Land Band Lor Bor Lxor Bxor Minloc Maxloc Replace NoOp Other }
    Synchronisation {
        Fence Post Start Complete Wait Lock Unlock LockAll UnlockAll Flush FlushAll FlushLocal FlushLocalAll Sync Free
    }
    Lock { Exclusive Shared }
    Touch { Load Store Free }
}
