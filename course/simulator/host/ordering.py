"""Streams, and the work that nobody has waited for yet.

Work is done at once, but counts as unfinished until the program waits for it. Two pieces of work race
if they share a byte, one of them changes it, and neither stream's clock has reached the other. The
pages of pinned or managed memory that work uses are locked, so the host's first touch comes here too.
"""

import itertools
import mmap
from collections import defaultdict
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from course.simulator.host.patterns import Pattern
from course.simulator.host.process import Process, Request
from course.simulator.memory import Allocation

Clock = dict[int, int]  # how much of each stream's work is known to be over
NO_ACCESS, READ_ONLY, READ_WRITE = 0, 1, 3  # as mprotect takes them
MAX_LOCKED_RANGES = 16
FIRST_LANE, MAX_LANES = -1, 256  # each makes every clock longer
MAX_COMPARED = 1024  # of one stream's latest uses of one array, so that a long queue stays quick


class Manner(IntEnum):
    PLAIN = 0
    ATOMIC = 1  # or volatile: meant for use from several places at once
    SWAP = 2  # atomicCAS, whose loop starts with a plain read


class Touch(NamedTuple):
    allocation: Allocation
    start: int
    stop: int
    write: bool
    pattern: Pattern | None = None  # where it does not use every byte of its range
    manner: Manner = Manner.PLAIN
    value: bytes = b""  # what a kernel left there, if that is only a few bytes

    def flags(self, start: int, stop: int) -> np.ndarray:
        """Whether it uses each of these bytes, which are inside its range."""
        if not self.pattern:
            return np.ones(stop - start, bool)
        return self.pattern.flags(start - self.start, stop - self.start)

    def first_shared(self, other: "Touch") -> int | None:
        """The first byte that both use."""
        start, stop = max(self.start, other.start), min(self.stop, other.stop)
        if start >= stop:
            return None
        if not self.pattern and not other.pattern:
            return start
        shared = self.flags(start, stop) & other.flags(start, stop)
        return start + int(shared.argmax()) if shared.any() else None

    def minds_order_with(self, other: "Touch") -> bool:
        """The rules are those for the threads of one kernel."""
        if not self.write and not other.write:
            return False
        if self.manner != Manner.PLAIN and other.manner != Manner.PLAIN:
            return False
        if Manner.SWAP in (self.manner, other.manner) and self.write != other.write:
            return False
        return not (self.value and self == other)  # such as a flag that both set


class Work(NamedTuple):
    touch: Touch
    stream: int
    number: int
    line: int
    function: str

    @property
    def is_cublas(self) -> bool:
        return self.function.startswith("cublas")


class Race(NamedTuple):
    now: Work
    earlier: Work
    offset: int  # of the first byte that both use


def merge(clock: Clock, other: Clock) -> None:
    for stream, number in other.items():
        clock[stream] = max(clock.get(stream, 0), number)


class Ordering:
    def __init__(self, process: Process) -> None:
        self.process = process
        self.streams: dict[int, Clock] = {0: {}}
        self.blocking: set[int] = set()  # streams that take turns with the default one
        # The streams in which the branches of a graph run, each with the one that it was launched in.
        self.lanes: dict[int, int] = {}
        self.lane_numbers: dict[tuple[int, int], int] = {}
        self.events: dict[int, Clock | None] = {}
        self.host: Clock = {}  # for all its threads, since they may tell each other what they know
        self.everything: Clock = {}
        self.pending: dict[Allocation, dict[int, dict[Touch, Work]]] = defaultdict(
            lambda: defaultdict(dict)
        )

    def add_stream(self, stream: int, is_blocking: bool) -> None:
        self.streams[stream] = {}
        if is_blocking:
            self.blocking.add(stream)

    def remove_stream(self, stream: int) -> None:
        clock = self.streams.pop(stream)
        if stream in self.blocking:
            self.blocking.remove(stream)
            merge(self.streams[0], clock)

    def lane(self, stream: int, index: int) -> int:
        """A graph is over before the next one in its stream starts, so they can use the same lanes."""
        if (stream, index) not in self.lane_numbers:
            if len(self.lanes) == MAX_LANES:
                return FIRST_LANE  # sharing it may hide a race, but can make none
            lane = self.lane_numbers[stream, index] = FIRST_LANE - len(self.lanes)
            self.lanes[lane] = stream
            self.add_stream(lane, is_blocking=False)
        return self.lane_numbers[stream, index]

    def launched_in(self, stream: int) -> int:
        """The program's own stream that a lane is a part of."""
        while stream in self.lanes:
            stream = self.lanes[stream]
        return stream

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

    def submit(self, stream: int, touches: list[Touch], line: int, function: str) -> list[Race]:
        """It gives one race for each array that has any."""
        clock = self.catch_up(stream)
        self.everything[stream] = clock[stream] = clock.get(stream, 0) + 1
        races: dict[Allocation, Race] = {}
        for touch in sorted(touches, key=lambda touch: not touch.write):
            work = Work(touch, stream, clock[stream], line, function)
            if touch.allocation not in races and (race := self.race_of(work, clock)):
                races[touch.allocation] = race
            works = self.pending[touch.allocation][stream]
            is_new = works.pop(touch, None) is None  # and so they stay in order
            works[touch] = work
            if is_new and touch.allocation.mapped:
                self.lock(touch.allocation)
        return list(races.values())

    def race_of(self, work: Work, clock: Clock) -> Race | None:
        touch = work.touch
        for stream, works in self.pending[touch.allocation].items():
            for earlier in itertools.islice(reversed(works.values()), MAX_COMPARED):
                if earlier.number <= clock.get(stream, 0):
                    break
                other = earlier.touch
                ranges_meet = touch.start < other.stop and other.start < touch.stop
                if ranges_meet and touch.minds_order_with(other):
                    offset = touch.first_shared(other)
                    if offset is not None:
                        return Race(work, earlier, offset)
        return None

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
        byte = Touch(allocation, offset, offset + 1, write=False)
        hits = [work for work in works if work.touch.first_shared(byte) is not None]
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
