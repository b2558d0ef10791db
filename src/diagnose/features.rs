//! The features that the evidence supplies itself, and how values read.

use crate::model::Unit;
use crate::text::{percent, significant, times};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
pub enum Style {
    #[serde(rename = "%")]
    Share,
    #[serde(rename = "s")]
    Seconds,
    #[serde(rename = "bytes")]
    Bytes,
    #[serde(rename = "x")]
    Factor,
    #[serde(rename = "flag")]
    Flag,
    #[default]
    #[serde(rename = "")]
    Plain,
}

impl Style {
    pub fn format(self, value: f64) -> String {
        match self {
            Self::Share => percent(value),
            Self::Seconds => Unit::new("s").format(value),
            Self::Bytes => Unit::new("bytes").format(value.round()),
            Self::Flag => if value == 0.0 { "no" } else { "yes" }.into(),
            Self::Factor => times(value),
            Self::Plain if value.abs() < 1.0 => significant(value),
            Self::Plain => Unit::new("").format(value),
        }
    }
}

macro_rules! features {
    ($(#[$doc:meta])* $name:ident { $($variant:ident $text:literal $style:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $($variant,)* }

        impl $name {
            pub const ALL: &[(Self, &str, Style)] = &[$((Self::$variant, $text, Style::$style)),*];
        }
    };
}

features! {
    /// Has a value at each call path, and adds up over them.
    Quantity {
        Share "share" Share,
        Seconds "seconds" Seconds,
        Computation "computation" Share,
        OwnWork "own_work" Share,
        Mpi "mpi" Share,
        PointToPoint "point_to_point" Share,
        Collective "collective" Share,
        Io "io" Share,
        OpenMp "openmp" Share,
        Tool "tool" Share,
        Waiting "waiting" Share,
        Spare "spare" Share,
        Transfer "transfer" Share,
        SleepingWorkers "sleeping_workers" Share,
        IdleWorkers "idle_workers" Share,
        SmallMessageTime "small_message_time" Share,
        SmallMessages "small_messages" Plain,
        SmallMessageBytes "small_message_bytes" Bytes,
        Growth "growth" Share,
        Shrinkage "shrinkage" Share,
        ScalingLoss "scaling_loss" Share,
        Perturbation "perturbation" Share,
    }
}

features! {
    /// Of the whole run.
    Fact {
        Processes "processes" Plain,
        Threads "threads" Plain,
        AllSeconds "all_seconds" Seconds,
        IsJob "is_job" Flag,
        IsInstrumented "is_instrumented" Flag,
        HasMpi "has_mpi" Flag,
        HasWaits "has_waits" Flag,
        WorkShare "work_share" Share,
        ByteTime "byte_time" Seconds,
        CheapestVisit "cheapest_visit" Seconds,
    }
}

features! {
    /// Of one hypothesis: its call paths, its ranks and its cause.
    Trait {
        Severity "severity" Share,
        Position "position" Plain,
        Samples "samples" Plain,
        AffectedRanks "affected_ranks" Plain,
        Explained "explained" Share,
        CauseRanks "late_ranks" Plain,
        CauseRunners "cause_runners" Plain,
        CauseIsMpi "cause_is_mpi" Flag,
        CauseIo "cause_io" Share,
        CauseRatio "cause_ratio" Factor,
        StaticImbalance "static_imbalance" Share,
        StepImbalance "step_imbalance" Share,
        WorkingRanks "working_ranks" Plain,
        Slowdown "slowdown" Factor,
        SlowerWork "slower_work" Share,
        SlowerFunctions "slower_functions" Plain,
        SlowHosts "slow_hosts" Plain,
    }
}

/// What a text may name, besides features.
pub const WORDS: [&str; 9] =
    ["path", "on_ranks", "cause", "on_cause_ranks", "causes", "hosts", "places", "functions", "detail"];
