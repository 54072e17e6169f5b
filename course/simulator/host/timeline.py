"""When each piece of work would end on a GPU.

It starts when all that its stream's clock has reached is over, and the part of the card that it needs
is free. The host is taken to be ahead of the card, except just after it has waited.
"""

import bisect
import math
from collections import defaultdict
from enum import Enum, auto
from typing import NamedTuple

from course.simulator.estimate.transfers import RESTART_SECONDS
from course.simulator.host.ordering import Clock

MAX_BOOKINGS = 256  # that are remembered for each unit


class Unit(Enum):
    """The parts of a card that can work at the same time."""

    MULTIPROCESSORS = auto()
    TO_DEVICE = auto()
    TO_HOST = auto()


class Cost(NamedTuple):
    unit: Unit
    seconds: float  # NaN where it could not be estimated
    share: float = 1  # of the unit, so that small launches in several streams overlap


class Moment(NamedTuple):
    seconds: float
    costs: int  # how many had been placed by then, in any stream
    unknown: int  # and how many of those had no estimate


class Timeline:
    def __init__(self) -> None:
        self.ends: dict[tuple[int, int], float] = {}  # by stream and number
        self.bookings: dict[Unit, list[tuple[float, float]]] = defaultdict(list)  # in order
        self.host = 0.0  # no new work starts earlier
        self.costs = self.unknown = 0

    def end_of(self, clock: Clock) -> float:
        return max((self.ends.get(work, 0) for work in clock.items()), default=0)

    def moment_of(self, clock: Clock) -> Moment:
        return Moment(self.end_of(clock), self.costs, self.unknown)

    def place(self, stream: int, clock: Clock, cost: Cost | None) -> None:
        """`clock` is the stream's, and already counts this work."""
        end = max(self.host, self.end_of(clock | {stream: clock[stream] - 1}))
        if cost and math.isnan(cost.seconds):
            self.unknown += 1
        elif cost:
            self.costs += 1
            end = self.book(cost.unit, end, cost.seconds * cost.share) + cost.seconds
        self.ends[stream, clock[stream]] = end

    def book(self, unit: Unit, ready: float, seconds: float) -> float:
        """The start of the first gap that is long enough."""
        bookings, start = self.bookings[unit], ready
        index = bisect.bisect_right(bookings, ready, key=lambda booking: booking[1])
        while index < len(bookings) and bookings[index][0] < start + seconds:
            start, index = bookings[index][1], index + 1
        bookings.insert(index, (start, start + seconds))
        if len(bookings) > MAX_BOOKINGS:  # the oldest gap is given up
            bookings[:2] = [(bookings[0][0], bookings[1][1])]
        return start

    def host_waits(self, clock: Clock) -> None:
        if (end := self.end_of(clock)) > self.host:
            self.host = end + RESTART_SECONDS
