"""What the engine recorded of one thing that went wrong, with the words for its thread and array."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from course.device.findings import Action, Cause, Finding, Space, other_lines
from course.simulator.engine import state
from course.simulator.execution import Execution
from course.simulator.flow import sources_of
from course.simulator.naming import Array, array_at, position, who_is

ACTIONS = {
    state.READ: Action.READS,
    state.WRITE: Action.WRITES,
    state.ATOMIC: Action.UPDATES,
    state.SWAP: Action.UPDATES,
}


class Stamp(NamedTuple):
    """An earlier access, as the race check recorded it."""

    time: int
    site: int
    action: int
    thread: int


def unpack_stamp(packed: int) -> Stamp:
    time, rest = divmod(packed, 2**state.TIME_SHIFT)
    site, rest = divmod(rest, 2**state.SITE_SHIFT)
    action, thread = divmod(rest, 2**state.ACTION_SHIFT)
    return Stamp(time, site, action, thread)


@dataclass
class Event:
    """The first time that one instruction went wrong in one way.

    The engine has two spare numbers for particulars, `other` and `detail`. Each explainer that
    uses them starts by naming what they hold.
    """

    run: Execution
    site: int
    count: int
    block: int
    thread: int
    address: int = 0
    other: int = 0
    detail: int = 0
    moment: int = 0

    def line_of(self, site: int) -> int:
        return self.run.program.steps[site].statement.place.line

    def name_thread(self, thread: int) -> str:
        return f"thread {position(thread, self.run.launch.block)}"

    @property
    def who(self) -> str:
        return who_is(self.run, self.thread, self.block).capitalize()

    @property
    def action(self) -> Action:
        return ACTIONS[self.run.code["action"][self.site]]

    @property
    def array(self) -> Array:
        array = array_at(self.run, self.address)
        assert array
        symbols = self.run.launch.dynamic_arrays
        if len(symbols) > 1 and array.space == Space.SHARED:  # they are one, with several names
            steps = self.run.program.steps
            for symbol in sorted(sources_of(steps, steps[self.site].sources[0]) & set(symbols)):
                variable = self.run.launch.module.variable(symbol)
                return replace(array, name=variable.name, type=variable.type)
        return array

    @property
    def access(self) -> str:
        """Such as "Thread 3 of block 0 reads `x[3]`"."""
        return f"{self.who} {self.action} {self.array.element(self.address)}"

    def finding(
        self, cause: Cause, message: str, advice: str, *related: int, **facts: Any
    ) -> Finding:
        file, line = self.run.program.steps[self.site].statement.place
        others = other_lines(line, related)
        line = line or self.run.launch.kernel.line
        return Finding(cause, file, line, message, advice, others, self.count, **facts)

    def about_array(
        self, cause: Cause, message: str, advice: str, *related: int, **facts: Any
    ) -> Finding:
        """A finding with the facts that `access` puts into words."""
        array = self.array
        return self.finding(
            cause,
            message,
            advice,
            *related,
            array.allocation.line,
            array=array.name,
            element=array.element(self.address).replace("`", ""),
            is_scalar=array.is_scalar_at(self.address),
            space=Space(array.space),
            action=self.action,
            **facts,
        )
