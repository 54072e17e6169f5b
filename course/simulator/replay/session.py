"""A place in a run, and the ways to move it. Each move gives back the session."""

import operator
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from course.device.findings import Finding, Kind
from course.device.launch import Dim3
from course.errors import CourseError
from course.simulator.engine import state
from course.simulator.naming import array_at, coordinates, number_of, position
from course.simulator.replay import search
from course.simulator.replay.layouts import OUTSIDE
from course.simulator.replay.recording import Recording, Step
from course.simulator.replay.run import Array, Run
from course.simulator.replay.search import Spot
from course.simulator.replay.state import Values, lies_in

TOO_LONG = "The recording of a block ends after a while, and that comes later. Use smaller inputs."


def indices(given: Any, shape: tuple[int, ...], what: str) -> tuple[int, ...]:
    try:
        numbers = tuple(map(operator.index, given if np.iterable(given) else [given]))
    except TypeError:
        numbers = None
    if numbers is None or len(numbers) > len(shape):
        raise CourseError(f"{what} needs up to {len(shape)} whole numbers, not {given!r}.")
    return numbers + (0,) * (len(shape) - len(numbers))


def number_in(size: Dim3, given: Any, what: str) -> int:
    x, y, z = indices(given, size, f"A {what}")
    if (number := number_of((x, y, z), size)) is None:
        raise CourseError(f"There is no {what} {given}, since the {what}s are {size}.")
    return number


class Judged(NamedTuple):
    """An output that a check has compared with what it expected."""

    cells: np.ndarray  # a checking.Cell for each element, which is 0 where it is right
    expected: np.ndarray  # masked where it should be left alone


class Session:
    def __init__(
        self, run: Run, wrong: Mapping[str, Judged] | None = None, gives_advice: bool = True
    ) -> None:
        self.run, self.wrong = run, dict(wrong or {})
        self.findings = [finding for finding, _ in run.findings] + run.argument_findings
        if not gives_advice:
            self.findings = [replace(finding, advice="") for finding in self.findings]
        self.spot = Spot(block=0, step=0, thread=0)
        self.rival: Spot | None = None  # the other thread of a race
        self.shown_finding: Finding | None = None
        self.note = ""  # on how it came here
        self.is_at_infinity = False  # `first_nan` has just found one
        self.watched = ""  # the variable or the array whose numbers are shown
        self.element: int | None = None  # of that array; otherwise it follows the thread

    # Where it is

    @property
    def recording(self) -> Recording:
        return self.run.block(self.spot.block).recording

    def step_at(self, spot: Spot) -> Step:
        return self.run.block(spot.block).recording.step(spot.step)

    @property
    def step(self) -> int:
        return self.spot.step

    @property
    def steps(self) -> int:
        return len(self.recording)

    @property
    def line(self) -> int:
        """The one that has just run."""
        return self.step_at(self.spot).line.line

    @property
    def block(self) -> Dim3:
        return coordinates(self.spot.block, self.run.launch.grid)

    @property
    def thread(self) -> Dim3:
        return coordinates(self.spot.thread, self.run.launch.block)

    def who(self, spot: Spot) -> str:
        launch = self.run.launch
        thread, block = position(spot.thread, launch.block), position(spot.block, launch.grid)
        return f"thread {thread} of block {block}"

    # What is there

    def variables_at(self, spot: Spot) -> dict[str, Values]:
        step = self.step_at(spot)
        return self.run.block(spot.block).variables(step, step.end)

    def values_of(self, array: Array) -> Values:
        block, time = self.run.block(self.spot.block), self.step_at(self.spot).end
        return block.array(array.allocation, array.layout, time)

    def __getitem__(self, name: str) -> Any:
        """The thread's variable, or an array. Whatever has not been set is masked."""
        values = self.variables_at(self.spot).get(name)
        if values and not self.stands_for_array(values):
            return values.masked()[self.spot.thread]
        return self.values_of(self.array_named(name)).masked()[()]

    def stands_for_array(self, variable: Values) -> bool:
        """A kernel's pointer gives its name to the array that was passed for it."""
        return variable.layout.is_pointer and variable.layout.name in self.run.arrays

    def over_block(self, name: str) -> np.ma.MaskedArray:
        """A variable in every thread, indexed as [y, x], or [z, y, x], or just [x]."""
        if not (values := self.variables_at(self.spot).get(name)):
            raise self.unknown(name)
        x, y, z = self.run.launch.block
        shape = (z, y, x) if z > 1 else (y, x) if y > 1 else (x,)
        return values.masked().reshape(shape + values.layout.shape[1:])

    def array_named(self, name: str) -> Array:
        if name not in self.run.arrays:
            raise self.unknown(name)
        return self.run.arrays[name]

    def unknown(self, name: str) -> CourseError:
        names = [*self.variables_at(self.spot), *self.run.arrays]
        if members := [each for each in names if each.startswith(f"{name}.")]:
            return CourseError(f"{name} is a struct. Name one of {', '.join(members)}.")
        if name in self.run.arrays:
            return CourseError(f"{name} is an array that all threads share, and not a variable.")
        if name in names:
            return CourseError(f"{name} is a thread's own. This needs a shared or a global array.")
        return CourseError(
            f"Line {self.line} has the variables {', '.join(self.variables_at(self.spot)) or 'none'}, "
            f"and the arrays {', '.join(self.run.arrays) or 'none'}. None is called {name!r}."
        )

    def element_at(self, address: int) -> tuple[Array, int] | None:
        addresses = np.array([address])
        for array in self.run.arrays.values():
            if lies_in(array.allocation, addresses).any():
                element = int(array.layout.elements_at(addresses - array.allocation.address)[0])
                if element != OUTSIDE:
                    return array, element
        return None

    def name_of(self, address: int) -> str:
        """As the kernel would write it, with the row and column where those differ."""
        known = array_at(self.run.finished, address)
        name = known.element(address) if known else f"address {address % 2**64:#x}"
        if not (found := self.element_at(address)):
            return name
        array, element = found
        place = np.unravel_index(element, array.layout.shape)
        is_member = known and array.name.startswith(f"{known.name}.")
        if array.allocation.variable or is_member:
            return f"`{array.name}{''.join(f'[{index}]' for index in place)}`"
        axes = ["entry", "row", "column"][-len(place) :] if len(place) in (2, 3) else []
        words = ", ".join(f"{axis} {index}" for axis, index in zip(axes, place, strict=False))
        return f"{name} ({words})" if words else name

    # Moves

    def moved(self) -> Self:
        """Every move ends here, so that a view can follow."""
        return self

    def arrive(self, spot: Spot, note: str = "", address: int | None = None) -> Self:
        last = len(self.run.block(spot.block).recording) - 1
        self.spot = spot._replace(step=min(max(spot.step, 0), last))
        self.note, self.rival, self.shown_finding = note, None, None
        self.is_at_infinity = False
        if address is not None and (found := self.element_at(address)):
            self.watched, self.element = found[0].name, found[1]
        return self

    def go_to(self, step: int) -> Self:
        return self.arrive(self.spot._replace(step=indices(step, (1,), "A step")[0])).moved()

    def forward(self, lines: int = 1) -> Self:
        return self.go_to(self.step + lines)

    def back(self, lines: int = 1) -> Self:
        return self.go_to(self.step - lines)

    def barrier_steps(self) -> np.ndarray:
        """Those after which every thread is waiting at a barrier."""
        return np.flatnonzero(np.diff(self.recording.barriers))

    def next_barrier(self) -> Self:
        """Or else the end."""
        steps = self.barrier_steps()
        return self.go_to(min(steps[steps > self.step], default=self.steps - 1))

    def previous_barrier(self) -> Self:
        """Or else the start."""
        steps = self.barrier_steps()
        return self.go_to(max(steps[steps < self.step], default=0))

    def run_to(self, line: int) -> Self:
        """The next time that the block runs this line, or after the last time, the first."""
        source = self.step_at(self.spot).line.source
        steps = self.recording.steps_where(lambda mark: (mark.source, mark.line) == (source, line))
        if not len(steps):
            return self.arrive(self.spot, f"No thread of this block runs line {line}.").moved()
        return self.go_to(min(steps[steps > self.step], default=steps[0]))

    def select(self, block: Any = None, thread: Any = None) -> Self:
        """Each is one to three indices, x first."""
        spot, launch = self.spot, self.run.launch
        if block is not None:
            spot = spot._replace(block=number_in(launch.grid, block, "block"))
        if thread is not None:
            spot = spot._replace(thread=number_in(launch.block, thread, "thread"))
        return self.arrive(spot).moved()

    def watch(self, name: str, *index: int) -> Self:
        """Show an array's numbers, around `index` if it is given, or a variable over the block."""
        if name not in self.run.arrays and name not in self.variables_at(self.spot):
            raise self.unknown(name)
        self.element = self.element_of(self.array_named(name), index) if index else None
        self.watched = name
        return self.moved()

    def element_of(self, array: Array, index: tuple[int, ...]) -> int:
        shape = array.layout.shape
        try:
            return int(np.ravel_multi_index(index, shape)) if shape or index else 0
        except (ValueError, TypeError):
            raise CourseError(
                f"`{array.name}` has the shape {shape}, and no element {index}."
            ) from None

    def finding(self, number: int = 1) -> Self:
        """Go to where a finding first happens. They are numbered from 1."""
        if number not in range(1, len(self.findings) + 1):
            raise CourseError(f"There is no finding {number}. The launch has {len(self.findings)}.")
        finding = self.findings[number - 1]
        if number > len(self.run.findings):  # it is about the arguments
            self.arrive(self.spot._replace(step=0))
        else:
            event = self.run.findings[number - 1][1]
            spot = search.spot_of(self.run, event)
            end = Spot(event.block, state.MAX_EVENTS, event.thread)
            is_cut_short = not spot and finding.kind != Kind.ENDLESS_LOOP
            address = event.address if finding.element else None
            self.arrive(spot or end, TOO_LONG if is_cut_short else "", address)
            if spot and finding.kind == Kind.RACE:
                self.rival = search.other_side_of_race(self.run, event)
        self.shown_finding = finding
        return self.moved()

    def other_thread(self) -> Self:
        """Go to the other side of the race that is shown."""
        if not self.rival:
            raise CourseError("Go to a finding that is a race first.")
        self.spot, self.rival = self.rival, self.spot
        return self.moved()

    def who_wrote(self, name: str, *index: int) -> Self:
        """Go to the store that left this element of a global array as it is at the end of the launch.

        For a shared array, it is the latest store up to now.
        """
        array = self.array_named(name)
        element = self.element_of(array, index)
        if array.allocation.space == state.SHARED:
            return self.latest_store(name, *index)
        address, remark = array.address_of(element), self.what_was_expected(name, element)
        block = search.last_writing_block(self.run, array, element)
        if block is None:
            note = f"No thread of any block writes {self.name_of(address)}.{remark}"
            return self.arrive(self.spot, note, address).moved()
        found = search.last_store_in_block(self.run, block, address)
        if not found or not self.run.block(block).recording.trace.is_whole:
            return self.arrive(
                found.spot if found else Spot(block, 0, 0), TOO_LONG, address
            ).moved()
        return self.arrive_at_store(found, address, remark)

    def what_was_expected(self, name: str, element: int) -> str:
        if name not in self.wrong or not self.wrong[name].cells.flat[element]:
            return ""
        expected = self.wrong[name].expected.ravel()[element]
        if expected is np.ma.masked:
            return " It should have been left alone."
        return f" It should be {expected:.7g}."

    def latest_store(self, name: str, *index: int) -> Self:
        """Go back to this block's latest store to an element."""
        array = self.array_named(name)
        address = array.address_of(self.element_of(array, index))
        now = self.step_at(self.spot).end
        if found := search.last_store_in_block(self.run, self.spot.block, address, now):
            return self.arrive_at_store(found, address)
        if array.allocation.space != state.SHARED:
            return self.who_wrote(name, *index)
        note = f"No thread has written {self.name_of(address)} yet."
        return self.arrive(self.spot, note, address).moved()

    def arrive_at_store(self, found: search.Found, address: int, remark: str = "") -> Self:
        who, line = self.who(found.spot).capitalize(), self.step_at(found.spot).line.line
        if found.access["action"] == state.WRITE:
            note = f"{who} wrote {self.name_of(address)} here, at line {line}."
        else:
            note = (
                f"{who} updated {self.name_of(address)} here, at line {line}, as others may have."
            )
        return self.arrive(found.spot, note + remark, address).moved()

    def first_nan(self) -> Self:
        """Go to the launch's first NaN or infinity. From an infinity, go on to the first NaN."""
        only_nan = self.is_at_infinity
        found, is_sure = search.first_not_finite(self.run, only_nan)
        doubt = "" if is_sure else " But some blocks ran for too long to be recorded whole."
        if not found:
            what = "a NaN" if only_nan else "a NaN or an infinity"
            return self.arrive(self.spot, f"No thread meets {what}.{doubt}").moved()
        spot, first = found
        is_nan = bool(np.isnan(first.value))
        place = f"`{first.name}`" if first.address is None else self.name_of(first.address)
        how = f"reads it from {place}" if first.is_read else f"puts it in {place}"
        note = f"The first {'NaN' if is_nan else 'infinity'}: {self.who(spot)} {how}.{doubt}"
        self.arrive(spot, note if is_nan else f"{note} Ask again for the first NaN.", first.address)
        self.is_at_infinity = not is_nan
        return self.moved()
