"""Streams and events, on a clock that runs on estimates.

Work is done at once and in the order of the calls, and a stream only says when a GPU would have
finished it. Estimates take time too, so the clock stands still until an event is recorded.
"""

import math
import weakref
from typing import Any, Self

from course.cupy_subset.errors import CUDARuntimeError, noted
from course.cupy_subset.link import COUNTS, LINK
from course.cupy_subset.names import offered

# Seconds that CuPy's own code takes for a call, as measured on a server with a Hopper card
OPERATION, LIBRARY_CALL, RAW_LAUNCH, RECORDING = 10e-6, 16e-6, 4.5e-6, 2.5e-6


class Clock:
    def __init__(self) -> None:
        self.now = 0.0  # for the host
        self.free_at = {"compute": 0.0, "to device": 0.0, "to host": 0.0}
        self.events: weakref.WeakSet[Event] = weakref.WeakSet()  # those that hold a time
        self.streams: weakref.WeakSet[Stream] = weakref.WeakSet()
        self.unknown: list[str] = []  # work that has no estimate

    def wait_for_all(self) -> None:
        self.now = max(self.now, *self.free_at.values())


CLOCK = Clock()


@offered("cupy.cuda", "cupy.cuda.stream")
class Event:
    done = True

    def __init__(
        self, block: bool = False, disable_timing: bool = False, interprocess: bool = False
    ) -> None:
        self.has_timing = not disable_timing
        self.time: float | None = None
        self.unknown_before = 0

    def record(self, stream: "Stream | None" = None) -> None:
        CLOCK.now += RECORDING
        self.time = (stream or get_current_stream()).next_start()
        self.unknown_before = len(CLOCK.unknown)
        if self.has_timing:
            CLOCK.events.add(self)

    def synchronize(self) -> None:
        CLOCK.now = max(CLOCK.now, self.time or 0)


@offered("cupy.cuda", "cupy.cuda.stream")
class Stream:
    null: "Stream"
    done = True
    device_id = 0

    def __init__(self, null: bool = False, non_blocking: bool = False) -> None:
        self.ptr, self.is_non_blocking = 0 if null else id(self), non_blocking
        self.end = 0.0
        CLOCK.streams.add(self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Stream) and other.ptr == self.ptr

    def __hash__(self) -> int:
        return id(self)

    def __repr__(self) -> str:
        return f"<Stream {self.ptr} (device 0)>"

    def __enter__(self) -> Self:
        CURRENT.append(self)
        return self

    def __exit__(self, *_: object) -> None:
        CURRENT.pop()

    def use(self) -> Self:
        CURRENT[-1] = self
        return self

    def next_start(self) -> float:
        """The null stream and the blocking ones wait for each other."""
        others = [each for each in CLOCK.streams if not (each.ptr and self.ptr)]
        awaited = [each for each in others if not (each.is_non_blocking or self.is_non_blocking)]
        return max(CLOCK.now, self.end, *(each.end for each in awaited))

    def synchronize(self) -> None:
        CLOCK.now = self.next_start()

    def record(self, event: Event | None = None) -> Event:
        event = event or Event(disable_timing=True)
        event.record(self)
        return event

    def wait_event(self, event: Event) -> None:
        self.end = max(self.end, event.time or 0)

    def add_work(self, seconds: float, calling: float, unit: str = "compute") -> None:
        CLOCK.now += calling
        self.end = CLOCK.free_at[unit] = max(self.next_start(), CLOCK.free_at[unit]) + seconds


Stream.null = Stream(null=True)
CURRENT = [Stream.null]


@offered("cupy.cuda", "cupy.cuda.stream")
def get_current_stream(device_id: int = -1) -> Stream:
    return CURRENT[-1]


@offered("cupy.cuda", "cupy.cuda.stream")
def get_elapsed_time(start_event: Event, end_event: Event) -> float:
    start, end = start_event.time, end_event.time
    if start is None or end is None or not (start_event.has_timing and end_event.has_timing):
        error = CUDARuntimeError("cudaErrorInvalidResourceHandle: invalid resource handle")
        raise noted(error, "Both events must have been recorded, and made without disable_timing.")
    if unknown := CLOCK.unknown[start_event.unknown_before : end_event.unknown_before]:
        LINK.ask("say", f"There is no estimate for `{unknown[0]}`, so this time is NaN.")
        return math.nan
    LINK.ask("label_estimates")
    return 1000 * (end - start)


def launched(kind: str, *facts: Any, calling: float = OPERATION) -> None:
    """Counts one of CuPy's own kernels. `kind` names its formula in `simulated/times.py`."""
    COUNTS["blas_calls" if kind in ("blas", "factorising") else "launches"] += 1
    if CLOCK.events:
        get_current_stream().add_work(LINK.ask("seconds", kind, *facts), calling)


def host_worked(seconds: float) -> None:
    CLOCK.now += seconds


def filled(size: int) -> None:
    """With zeros, which takes no kernel."""
    if CLOCK.events:
        get_current_stream().add_work(LINK.ask("seconds", "pass", 0, size), RAW_LAUNCH)


def launched_unknown(name: str, counter: str = "launches") -> None:
    COUNTS[counter] += 1
    if CLOCK.events:
        CLOCK.unknown.append(name)


def transferred(
    size: int, to_device: bool, is_pinned: bool, stream: Stream | None = None, waits: bool = True
) -> None:
    COUNTS.update(copies=1, bytes_copied=size, bytes_read_back=0 if to_device else size)
    if CLOCK.events:
        stream = stream or get_current_stream()
        seconds = LINK.ask("seconds", "transfer", size, to_device, is_pinned)
        stream.add_work(seconds, RAW_LAUNCH, "to device" if to_device else "to host")
        if waits or not is_pinned:  # the host itself copies from pageable memory
            stream.synchronize()
