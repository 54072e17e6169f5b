"""One block's trace, cut into steps. A step is one line, run by some of the threads together."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from course.cuda.marks import LineMark, Mark
from course.simulator.engine import state
from course.simulator.execution import Printed, Trace
from course.simulator.steps import Step as EngineStep

NO_ACCESS = -1  # the action of a mark
ACCESS = np.dtype(
    [(name, "i8") for name in ("time", "site", "thread", "address", "size", "action", "value")]
    + [("is_faulty", "?")]
)


@dataclass(frozen=True)
class Step:
    lines: list[LineMark]  # all of one line, but perhaps in different scopes
    is_running: np.ndarray  # for each thread
    start: int  # the times of its entries
    end: int
    accesses: np.ndarray
    printed: list[Printed]
    barriers: int  # that the block has passed before it

    @property
    def line(self) -> LineMark:
        return self.lines[0]


class Recording:
    """A time is the index of an entry, and a moment is the engine's own count of instructions."""

    def __init__(
        self, trace: Trace, code: Sequence[EngineStep], marks: list[Mark], threads: int
    ) -> None:
        self.trace, self.threads = trace, threads
        self.events, self.entries = trace.events, trace.entries
        self.bounds = np.append(self.events["first_entry"], len(self.entries))
        # Each of these is by site.
        numbered = dict(enumerate(marks))
        self.marks = [None if step.mark is None else numbered.get(step.mark) for step in code]
        self.sizes = np.array([step.size for step in code])
        self.actions = np.array([step.action if step.size else NO_ACCESS for step in code])

    def events_where(self, is_wanted: Callable[[Mark], bool]) -> np.ndarray:
        by_site = np.array([mark is not None and is_wanted(mark) for mark in self.marks])
        return np.flatnonzero(by_site[self.events["site"]])

    def events_of(self, mark: Mark) -> np.ndarray:
        return self.events_where(lambda other: other == mark)

    def times_of(self, events: np.ndarray) -> np.ndarray:
        """Of all the entries of these events."""
        starts, counts = self.bounds[events], self.bounds[events + 1] - self.bounds[events]
        earlier = np.cumsum(counts) - counts
        return np.asarray(np.repeat(starts - earlier, counts) + np.arange(counts.sum()))

    def accesses_among(self, events: np.ndarray) -> np.ndarray:
        events = events[self.actions[self.events["site"][events]] != NO_ACCESS]
        times = self.times_of(events)
        sites = np.repeat(
            self.events["site"][events], self.bounds[events + 1] - self.bounds[events]
        )
        accesses = np.empty(len(times), ACCESS)
        accesses["time"], accesses["site"] = times, sites
        accesses["size"], accesses["action"] = self.sizes[sites], self.actions[sites]
        for field in ("thread", "address", "value", "is_faulty"):
            accesses[field] = self.entries[field][times]
        return accesses

    @functools.cached_property
    def stores(self) -> np.ndarray:
        """All that changed memory, atomics included."""
        is_store = self.actions[self.events["site"]] != state.READ
        stores = self.accesses_among(np.flatnonzero(is_store))
        return np.asarray(stores[~stores["is_faulty"]])

    @functools.cached_property
    def first_events(self) -> np.ndarray:
        """Of each step. A line's marks make one step, until a barrier or a loop comes between."""
        events = self.events_where(lambda mark: isinstance(mark, LineMark))
        firsts, place, seen = [], None, set[int]()
        for event, (site, _, epoch, _) in zip(
            events.tolist(), self.events[events].tolist(), strict=True
        ):
            mark = self.marks[site]
            assert isinstance(mark, LineMark)
            if place != (mark.line, mark.scopes[0], epoch) or mark.starts_turn or id(mark) in seen:
                firsts.append(event)
                place, seen = (mark.line, mark.scopes[0], epoch), set()
            seen.add(id(mark))
        return np.array(firsts, int)

    @functools.cached_property
    def barriers(self) -> np.ndarray:
        """For each step, how many barriers the block has passed before it."""
        epochs = self.events["epoch"][self.first_events]
        return np.cumsum(np.diff(epochs, prepend=epochs[:1]) != 0)

    def __len__(self) -> int:
        return len(self.first_events)

    def step(self, number: int) -> Step:
        first, *after = self.first_events[number : number + 2]
        last = after[0] if after else len(self.events)
        marks = [self.marks[site] for site in self.events["site"][first:last]]
        start, end = int(self.bounds[first]), int(self.bounds[last])
        is_running = np.zeros(self.threads, bool)
        is_running[self.entries["thread"][start:end]] = True
        moments = self.events["moment"]
        until = moments[last] if after else np.inf if self.trace.is_whole else moments[-1]
        return Step(
            [mark for mark in marks if isinstance(mark, LineMark)],
            is_running,
            start,
            end,
            self.accesses_among(np.arange(first, last)),
            [each for each in self.trace.printed if moments[first] < each.moment < until],
            int(self.barriers[number]),
        )

    def step_at_time(self, time: int) -> int:
        return max(int(np.searchsorted(self.bounds[self.first_events], time, "right")) - 1, 0)

    def step_at_moment(self, moment: int) -> int:
        moments = self.events["moment"][self.first_events]
        return max(int(np.searchsorted(moments, moment, "right")) - 1, 0)

    def reaches(self, moment: int) -> bool:
        """Was this moment of the block recorded?"""
        return self.trace.is_whole or bool(moment <= self.events["moment"][-1])

    def steps_where(self, is_wanted: Callable[[LineMark], bool]) -> np.ndarray:
        events = self.events_where(lambda mark: isinstance(mark, LineMark) and is_wanted(mark))
        return np.flatnonzero(np.isin(self.first_events, events))
