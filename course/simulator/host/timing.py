"""Estimates a program's work, for its events and for its profile."""

import math
import time
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from course.device.estimate import Estimate
from course.device.launch import Launch
from course.device.profile import CallEstimate, Profile, Timed
from course.errors import CourseError
from course.simulator.estimate import transfers
from course.simulator.estimate.card import card
from course.simulator.host.timeline import Cost, Moment, Timeline, Unit
from course.simulator.memory import Allocation, Memory

MAX_ESTIMATES = 64  # of one kernel with one grid and block. Later launches borrow the last.
SAMPLED_BYTES = 1021  # of an upload, by which other data is told from the same again
HOST_SECONDS = 0.01  # less than this between two events may be just the simulator's own calls


@dataclass
class Known:
    """What has been worked out for a launch."""

    estimate: Estimate
    timed: Timed
    instructions: int = 0  # that it took when it first ran in full

    @property
    def work(self) -> float:
        """In instructions over all threads, as far as the sample tells."""
        return sum(line.instructions * line.active_lanes for line in self.estimate.lines)


class Record(NamedTuple):
    """Of an event."""

    moment: Moment
    line: int
    real_time: float


class Timing:
    def __init__(self) -> None:
        self.has_events = False  # whose times the program asks for
        self.is_profile = False
        self.timeline: Timeline | None = None  # from the first record of such an event
        self.records: dict[int, Record] = {}
        self.launches: dict[tuple[object, ...], Known | None] = {}
        self.latest: dict[tuple[object, ...], Known | None] = {}  # by kernel, grid and block
        self.estimates_made: Counter[tuple[object, ...]] = Counter()
        self.calls: dict[CallEstimate, Timed] = {}
        self.uploads: dict[Allocation, bytes] = {}
        self.errors: dict[str, float] = {}  # the typical one, for each sort of work that was timed
        self.problems: dict[str, None] = {}
        self.has_given_times = False
        self.timed: list[Timed] = []
        self.copies, self.copied_bytes, self.copy_seconds = 0, 0, 0.0

    @property
    def is_on(self) -> bool:
        return self.is_profile or self.timeline is not None

    def note_upload(self, array: Allocation) -> None:
        if self.is_on:
            self.uploads[array] = array.data[:: array.size // SAMPLED_BYTES | 1].tobytes()

    def know(
        self, memory: Memory, launch: Launch, packed: bytes, arrays: list[Allocation]
    ) -> Known | None:
        """For a launch that is about to run. None if it cannot be estimated."""
        from course.simulator.estimate.guarded import estimate_or_refuse

        kernel = launch.kernel
        shape = kernel.symbol, kernel.name, launch.grid, launch.block, launch.shared_bytes
        key = *shape, packed, *map(self.uploads.get, arrays)
        if key in self.launches:
            return self.launches[key]
        if self.estimates_made[shape] < MAX_ESTIMATES:
            self.estimates_made[shape] += 1
            try:
                estimate = estimate_or_refuse(memory, launch, packed)
                self.latest[shape] = Known(estimate, Timed(estimate))
            except CourseError as error:
                self.latest[shape] = None
                self.problems[str(error)] = None
            self.launches[key] = self.latest[shape]
        return self.latest[shape]

    def count(self, timed: Timed, seconds: float) -> None:
        if not timed.launches:
            self.timed.append(timed)
        timed.launches += 1
        timed.seconds += seconds

    def launch_cost(self, known: Known | None, is_in_graph: bool, instructions: int = 0) -> Cost:
        """`instructions` are those that it took, if it ran. Other data may have changed them."""
        if not known:
            return Cost(Unit.MULTIPROCESSORS, math.nan)
        gpu, estimate = card(), known.estimate
        known.instructions = known.instructions or instructions
        change = instructions / known.instructions - 1 if instructions else 0
        seconds = estimate.seconds + change * max(estimate.seconds - gpu.launch_seconds, 0)
        self.count(known.timed, seconds)
        self.errors["kernels"] = gpu.typical_error
        seconds -= transfers.GRAPH_SAVING * gpu.launch_seconds if is_in_graph else 0
        share = min(math.prod(estimate.grid) / gpu.multiprocessors, 1)
        return Cost(Unit.MULTIPROCESSORS, seconds, share)

    def call_cost(self, library: str, estimate: CallEstimate, was_sampled: bool) -> Cost:
        timed = self.calls.setdefault(estimate, Timed(estimate))
        timed.was_sampled |= was_sampled
        self.count(timed, estimate.seconds)
        self.errors[library] = max(self.errors.get(library, 0), estimate.typical_error)
        return Cost(Unit.MULTIPROCESSORS, estimate.seconds, estimate.share)

    def copy_cost(self, size: int, to_device: bool, is_pinned: bool) -> Cost:
        seconds = transfers.host_copy_seconds(size, to_device, is_pinned)
        self.copies += 1
        self.copied_bytes += size
        self.copy_seconds += seconds
        error = transfers.TYPICAL_ERROR if is_pinned else transfers.PAGEABLE_ERROR
        self.errors["copies"] = max(self.errors.get("copies", 0), error)
        return Cost(Unit.TO_DEVICE if to_device else Unit.TO_HOST, seconds)

    def pass_cost(self, read: int, written: int) -> Cost:
        """Of a fill, or a copy within the device."""
        self.errors.setdefault("copies" if read else "fills", transfers.TYPICAL_ERROR)
        return Cost(Unit.MULTIPROCESSORS, transfers.pass_seconds(read, written))

    def record(self, event: int, moment: Moment, line: int) -> None:
        self.records[event] = Record(moment, line, time.perf_counter())

    def seconds_between(self, start_event: int, end_event: int) -> float:
        start, end = self.records[start_event], self.records[end_event]
        if start.moment.unknown != end.moment.unknown:
            return math.nan
        real_seconds = end.real_time - start.real_time
        if start.moment.costs == end.moment.costs and real_seconds > HOST_SECONDS:
            note = (
                f"Only the host works between the events of lines {start.line} and {end.line}, so "
                "their time is measured on this computer. The checks slow that code down."
            )
            self.problems[note] = None
            return real_seconds
        self.has_given_times = True
        if start_event == end_event:
            return 0
        seconds = end.moment.seconds - start.moment.seconds
        return seconds + (transfers.EVENT_SECONDS if seconds > 0 else transfers.EMPTY_EVENT_SECONDS)

    def label(self) -> str:
        """What a program that has printed such times is told."""
        if self.is_profile:
            return "The times that the program gets from its events are estimates too."
        errors = self.errors or {"kernels": card().typical_error}
        typical = ", and ".join(
            f"{error:.0%} for {' and '.join(work for work in errors if errors[work] == error)}"
            for error in sorted(set(errors.values()))
        )
        return (
            f"The times from cudaEventElapsedTime are estimates for an {card().name}, not "
            f"measurements. Their typical error is {typical}. They leave out the host's own code."
        )

    def profile(self) -> Profile:
        copies = self.copies, self.copied_bytes, self.copy_seconds, self.errors.get("copies", 0)
        return Profile(card(), self.timed, *copies)
