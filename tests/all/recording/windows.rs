//! The checks, on a run with very many windows at once.

use std::sync::Arc;
use std::time::{Duration, Instant};

use callscape::check::{Rule, check_execution};
use callscape::import::recording::codes::{Flavour, Movement, Synchronisation, Touch};
use callscape::import::recording::datatypes::Datatype;
use callscape::import::recording::events::*;
use callscape::import::recording::names::CallPath;

const BUFFER: i64 = 1 << 40;
const CALLS: [&str; 6] = ["MPI_Win_create", "MPI_Win_fence", "MPI_Get", "load", "MPI_Win_free", "MPI_Finalize"];

/// One rank makes all its windows, gets from each into the same buffer and loads that, and frees them all. One load
/// comes before its fence.
fn program(windows: u32) -> Execution {
    let mut events = Vec::new();
    let path = |name| CALLS.iter().position(|&call| call == name).unwrap() as PathId;
    let call = |events: &mut Vec<What>, name, what: &dyn Fn(OperationId) -> What| {
        let id = events.len() as OperationId;
        events.extend([
            What::Enter { path: path(name), outcome: Outcome::Returned },
            what(id),
            What::Done(id),
            What::Leave,
        ]);
    };
    let synchronise = |number, kind| {
        let window = Handle::Live((WORLD, number));
        move |id| {
            What::Synchronise(
                id,
                Synchronise { window, kind, target: None, lock: None, assertion: 0, group: None }.into(),
            )
        }
    };
    let int = Arc::new(Datatype::described("MPI_INT".into(), 4, 4, 0..4));
    let buffer = |address| Buffer { address, count: 1, datatype: Some(int.clone()), is_committed: true };
    let load = || What::Accesses {
        path: path("load"),
        touch: Touch::Load,
        ranges: std::iter::once(BUFFER..BUFFER + 4).collect(),
    };
    for number in 0..windows {
        let (id, base, flavour) = (Some((WORLD, number)), 64 * i64::from(number + 1), Flavour::Create);
        let window = Window { id, flavour, base, size: 16, unit: 4, has_valid_info: true, is_mapped: true };
        call(&mut events, "MPI_Win_create", &|id| What::Window(id, window.clone().into()));
    }
    for number in 0..windows {
        let get = Transfer {
            window: Handle::Live((WORLD, number)),
            movement: Movement::Get,
            reduction: None,
            target: Some(0),
            has_request: false,
            buffers: Some(Buffers { target: buffer(0), origin: None, result: Some(buffer(BUFFER)), compare: None }),
        };
        call(&mut events, "MPI_Win_fence", &synchronise(number, Synchronisation::Fence));
        call(&mut events, "MPI_Get", &|id| What::Transfer(id, get.clone().into()));
        events.extend((number == windows / 2).then(load));
        call(&mut events, "MPI_Win_fence", &synchronise(number, Synchronisation::Fence));
        events.push(load());
    }
    (0..windows).for_each(|number| call(&mut events, "MPI_Win_free", &synchronise(number, Synchronisation::Free)));
    call(&mut events, "MPI_Finalize", &What::Finalize);
    let process = Process {
        events: events.into_iter().zip(0..).map(|(what, time)| Event { thread: 0, time, what }).collect(),
        paths: CALLS.map(|call| CallPath { places: Vec::new(), call: call.into() }).into(),
        is_whole: true,
    };
    let comms = vec![Comm { sides: [vec![Some(0)], Vec::new()] }.into()];
    Execution { processes: [(0, process)].into(), comms, is_recording: true, ..Execution::default() }
}

/// The least of a few tries, since the machine may be busy.
fn time_for_each(windows: u32) -> Duration {
    let execution = program(windows);
    let time = |_| {
        let start = Instant::now();
        let report = check_execution(&execution, &Default::default()).unwrap();
        let found: Vec<_> = report.findings.iter().map(|finding| (finding.kind, finding.count)).collect();
        assert_eq!((report.windows, found), (windows as usize, vec![(Rule::Race, 1)]));
        start.elapsed() / windows
    };
    (0..3).map(time).min().unwrap()
}

#[test]
fn forty_times_the_windows_take_about_as_long_each() {
    let [few, many] = [200, 8_000].map(time_for_each);
    assert!(many < 10 * few, "{few:?} and {many:?}");
}
