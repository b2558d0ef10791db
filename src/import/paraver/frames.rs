//! The function that an event or a state stands for.

use super::names::Names;
use super::records::kind;
use crate::model::{Class, Frame};
use crate::trace::{CollectiveKind, Function, TraceBuilder};

pub const RUNNING: u64 = 1;
/// Kinds of frame that no event stands for.
pub const IMPLICIT_BARRIER: u32 = u32::MAX;
pub const THREAD_STATE: u32 = u32::MAX - 1;

#[derive(Clone, Copy)]
pub struct Known {
    pub function: Function,
    pub collective: Option<CollectiveKind>,
    /// A send that some later call completes. The trace does not say which.
    pub is_immediate: bool,
}

impl Known {
    pub fn new(names: &Names, kind: u32, value: u64, builder: &mut TraceBuilder) -> Self {
        let (name, class) = frame(names, kind, value);
        let function = builder.function(Frame { class: Some(class), ..Frame::named(&name) });
        let collective = CollectiveKind::of_function(&name).unwrap_or(CollectiveKind::Other);
        // Nor does it say which call completes a nonblocking collective.
        let is_immediate = name.to_lowercase().starts_with("mpi_i") || name.starts_with("MPI_Start");
        let is_barrier = matches!(kind, kind::BARRIER | IMPLICIT_BARRIER);
        Self {
            function: if is_barrier { function.as_thread_barrier() } else { function },
            collective: (kind == kind::COLLECTIVE && !is_immediate).then_some(collective),
            is_immediate,
        }
    }
}

fn frame(names: &Names, kind: u32, value: u64) -> (String, Class) {
    let named = |what: &str| names.of_value(kind, value).map_or_else(|| format!("{what} {value}"), String::from);
    match kind {
        kind::STATE | THREAD_STATE => (names.of_state(value), class_of_state(value, kind == THREAD_STATE)),
        kind::FLUSH => ("Flushing traces".into(), Class::Overhead),
        kind::PARALLEL => ("!$omp parallel".into(), Class::Computation),
        kind::BARRIER => ("!$omp barrier".into(), Class::OpenMp),
        IMPLICIT_BARRIER => ("!$omp implicit barrier".into(), Class::OpenMp),
        kind::POINT_TO_POINT..=kind::MPI_IO => match (names.of_value(kind, value), kind) {
            (Some(name), _) => (name.into(), Class::of_mpi_call(name)),
            (None, kind::POINT_TO_POINT) => (named("MPI point-to-point call"), Class::MpiPointToPoint),
            (None, kind::COLLECTIVE) => (named("MPI collective call"), Class::MpiCollective),
            (None, kind::ONE_SIDED) => (named("MPI one-sided call"), Class::MpiOneSided),
            (None, kind::MPI_IO) => (named("MPI I/O call"), Class::MpiIo),
            (None, _) => (named("MPI call"), Class::MpiOther),
        },
        _ => (named("function"), Class::Computation),
    }
}

/// Only running is useful.
fn class_of_state(state: u64, has_threads: bool) -> Class {
    match state {
        RUNNING => Class::Computation,
        3 | 4 | 6 | 8 | 10 | 11 | 16 => Class::MpiPointToPoint,
        13 => Class::MpiCollective,
        0 | 2 | 5 | 7 | 9 if has_threads => Class::OpenMp,
        5 => Class::MpiSynchronisation,
        12 => Class::Io,
        _ => Class::Overhead,
    }
}
