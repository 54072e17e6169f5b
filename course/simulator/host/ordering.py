"""Streams, and the work that nobody has waited for yet.

Work is done at once, but counts as unfinished until the program waits for it. The pages of pinned or
managed memory that it uses are locked meanwhile, so the host's first touch comes here as a fault.
"""

import mmap
from collections import defaultdict
from typing import NamedTuple

from course.simulator.host.process import Process, Request
from course.simulator.memory import Allocation

Clock = dict[int, int]  # how much of each stream's work is known to be over
NO_ACCESS, READ_ONLY, READ_WRITE = 0, 1, 3  # as mprotect takes them
MAX_LOCKED_RANGES = 16


class Touch(NamedTuple):
    allocation: Allocation
    start: int
    stop: int
    write: bool


class Work(NamedTuple):
    touch: Touch
    stream: int
    number: int
    exact: bool  # it uses every byte of its range, as a plain copy does
    line: int


def merge(clock: Clock, other: Clock) -> None:
    for stream, number in other.items():
        clock[stream] = max(clock.get(stream, 0), number)


class Ordering:
    def __init__(self, process: Process) -> None:
        self.process = process
        self.streams: dict[int, Clock] = {0: {}}
        self.blocking: set[int] = set()  # streams that take turns with the default one
        self.events: dict[int, Clock | None] = {}
        self.host: Clock = {}
        self.everything: Clock = {}
        self.pending: dict[Allocation, dict[int, dict[Touch, Work]]] = defaultdict(
            lambda: defaultdict(dict)
        )

    def catch_up(self, stream: int) -> Clock:
        """All that new work in this stream would come after."""
        clock = self.streams[stream]
        merge(clock, self.host)
        if stream == 0:
            for other in self.blocking:
                merge(clock, self.streams[other])
        elif stream in self.blocking:
            merge(clock, self.streams[0])
        return clock

    def submit(
        self, stream: int, touches: list[Touch], exact: bool, line: int
    ) -> list[tuple[Touch, Work]]:
        clock = self.catch_up(stream)
        self.everything[stream] = clock[stream] = clock.get(stream, 0) + 1
        # Two strided ranges may overlap and still share no byte, so one of the two must be exact.
        clashes = [
            (touch, work)
            for touch in touches
            for other, works in self.pending[touch.allocation].items()
            if other != stream
            for work in works.values()
            if work.number > clock.get(other, 0)
            and (exact or work.exact)
            and (touch.write or work.touch.write)
            if touch.start < work.touch.stop and work.touch.start < touch.stop
        ]
        for touch in touches:
            works = self.pending[touch.allocation][stream]
            is_new = touch not in works
            works[touch] = Work(touch, stream, clock[stream], exact, line)
            if is_new and touch.allocation.mapped:
                self.lock(touch.allocation)
        return clashes

    def works(self, allocation: Allocation) -> list[Work]:
        return [
            work for works in self.pending.get(allocation, {}).values() for work in works.values()
        ]

    def protect(self, allocation: Allocation, start: int, stop: int, access: int) -> None:
        start -= start % mmap.PAGESIZE
        self.process.ask(Request.PROTECT, allocation.address + start, stop - start, access)

    def lock(self, allocation: Allocation) -> None:
        """Lock just what is still in use. Past a few ranges, lock all and let each fault decide."""
        touches = sorted(
            (work.touch for work in self.works(allocation)), key=lambda touch: touch.write
        )
        if len(touches) > MAX_LOCKED_RANGES:
            self.protect(allocation, 0, allocation.size, NO_ACCESS)
            return
        self.protect(allocation, 0, allocation.size, READ_WRITE)
        for touch in touches:
            self.protect(
                allocation, touch.start, touch.stop, NO_ACCESS if touch.write else READ_ONLY
            )

    def host_waits(self, clock: Clock) -> None:
        merge(self.host, clock)
        for allocation, streams in list(self.pending.items()):
            for stream, works in list(streams.items()):
                streams[stream] = {
                    t: w for t, w in works.items() if w.number > self.host.get(stream, 0)
                }
            if allocation.mapped and allocation.freed_at is None:
                self.lock(allocation)
            if not any(streams.values()):
                del self.pending[allocation]

    def host_touches(self, allocation: Allocation, offset: int) -> Work | None:
        """The work that a faulting access collides with, if any. Its page is then unlocked."""
        works, page = self.works(allocation), offset // mmap.PAGESIZE
        hits = [work for work in works if work.touch.start <= offset < work.touch.stop]
        unreadable = len(works) > MAX_LOCKED_RANGES or any(
            w.touch.write
            and w.touch.start // mmap.PAGESIZE <= page <= (w.touch.stop - 1) // mmap.PAGESIZE
            for w in works
        )
        # Where the page could be read, this access is a write. Elsewhere it may be a harmless read.
        hit = next((work for work in reversed(hits) if work.touch.write or not unreadable), None)
        start, stop = (0, allocation.size) if hit else (offset, offset + 1)
        self.protect(allocation, start, stop, READ_WRITE)
        return hit
