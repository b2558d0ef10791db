"""Writes one-sided/, with OTF2's own library and the records that Score-P has for each call.

Two ranks use fences, locks, and post and start correctly. Then rank 0 puts outside its lock, rank 1 unlocks what it
has not locked, and neither frees the second window.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count

import otf2
from otf2.enums import CollectiveOp, GroupType, LockType, Paradigm, RmaSyncLevel

LEVEL = RmaSyncLevel.PROCESS | RmaSyncLevel.MEMORY
NOBODY = 2**32 - 1

with otf2.writer.open("one-sided", timer_resolution=1000) as trace:
    defs = trace.definitions
    node = defs.system_tree_node("node")
    threads = [defs.location("Master", group=defs.location_group(f"Rank {r}", system_tree_parent=node)) for r in (0, 1)]
    defs.group("all", group_type=GroupType.COMM_LOCATIONS, paradigm=Paradigm.MPI, members=threads)
    both, *alone = (
        defs.group(str(members), group_type=GroupType.COMM_GROUP, paradigm=Paradigm.MPI, members=members)
        for members in ([0, 1], [0], [1])
    )
    world = defs.comm("MPI_COMM_WORLD", both)
    first, second = (defs.rma_win(name, world) for name in ("first", "second"))

    for rank, thread in enumerate(threads):
        events, clock, peer = trace.event_writer_from_location(thread), count(), 1 - rank

        @contextmanager
        def call(name: str, line: int = 0) -> Iterator[int]:
            paradigm = Paradigm.MPI if name.startswith("MPI_") else Paradigm.USER
            file = "halo.c" if line else "MPI"
            region = defs.region(name, paradigm=paradigm, source_file=file, begin_line_number=line)
            events.enter(next(clock), region)
            yield next(clock)
            events.leave(next(clock), region)

        def put(target: int) -> None:
            with call("MPI_Put") as now:
                events.rma_put(now, first, target, 8, now)

        def fence() -> None:
            with call("MPI_Win_fence") as now:
                events.rma_collective_begin(now)
                events.rma_collective_end(now, CollectiveOp.BARRIER, LEVEL, first, NOBODY, 0, 0)

        def synchronise(*names: str) -> None:
            for name in names:
                with call(name) as now:
                    events.rma_group_sync(now, LEVEL, first, alone[peer])

        with call("main", 30):
            for window in (first, second):
                with call("MPI_Win_create") as now:
                    events.rma_collective_begin(now)
                    events.rma_win_create(now, window)
                    events.rma_collective_end(now, CollectiveOp.CREATE_HANDLE, LEVEL, window, NOBODY, 0, 0)
            fence()
            put(peer)
            fence()
            synchronise("MPI_Win_post", "MPI_Win_start")
            put(peer)
            synchronise("MPI_Win_complete", "MPI_Win_wait")
            with call("MPI_Win_lock_all") as now:
                events.rma_request_lock(now, first, NOBODY, 0, LockType.SHARED)
            put(peer)
            with call("MPI_Win_unlock_all") as now:
                events.rma_release_lock(now, first, NOBODY, 0)
            with call("update", 10):
                if rank == 0:
                    with call("MPI_Win_lock") as now:
                        events.rma_request_lock(now, first, 0, 0, LockType.EXCLUSIVE)
                    put(1)
                with call("MPI_Win_unlock") as now:
                    events.rma_release_lock(now, first, 0, 0)
            with call("MPI_Win_free") as now:
                events.rma_collective_begin(now)
                events.rma_win_destroy(now, first)
                events.rma_collective_end(now, CollectiveOp.DESTROY_HANDLE, LEVEL, first, NOBODY, 0, 0)
            with call("MPI_Finalize"):
                pass
