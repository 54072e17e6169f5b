"""Turns the engine's numbers back into the source's words: threads, arrays and indices."""

from dataclasses import dataclass

from course.cuda.debuginfo import Type
from course.device.arguments import pointers_among
from course.device.launch import Dim3
from course.simulator.engine import state
from course.simulator.execution import Execution
from course.simulator.memory import SPACE_NAMES, Allocation
from course.system.words import amount

BYTE = Type("byte", 1)


def coordinates(index: int, size: Dim3) -> Dim3:
    return index % size[0], index // size[0] % size[1], index // size[0] // size[1]


def number_of(place: Dim3, size: Dim3) -> int | None:
    """The reverse of `coordinates`. None where there is no such thread or block."""
    if not all(0 <= index < limit for index, limit in zip(place, size, strict=True)):
        return None
    return place[0] + size[0] * (place[1] + size[1] * place[2])


def position(index: int, size: Dim3) -> str:
    """`5` in a row of threads, `(5, 2)` in a rectangle."""
    x, y, z = coordinates(index, size)
    if size[2] > 1:
        return f"({x}, {y}, {z})"
    return f"({x}, {y})" if size[1] > 1 else str(index)


def who_is(execution: Execution, thread: int, block: int) -> str:
    launch = execution.launch
    return f"thread {position(thread, launch.block)} of block {position(block, launch.grid)}"


@dataclass(frozen=True)
class Array:
    """An allocation, as the kernel knows it."""

    name: str
    type: Type
    start: int
    allocation: Allocation

    @property
    def space(self) -> str:
        return SPACE_NAMES[self.allocation.space]

    @property
    def length(self) -> int:
        return (self.allocation.address + self.allocation.size - self.start) // self.type.size

    @property
    def title(self) -> str:
        if self.name:
            return f"`{self.name}`"
        line = self.allocation.line
        return f"the array allocated at line {line}" if line else f"an array in {self.space} memory"

    def index(self, address: int) -> int:
        return (address - self.start) // self.type.size

    def is_scalar_at(self, address: int) -> bool:
        """Is this a single variable, and the address inside it?"""
        is_single = bool(self.allocation.variable) and not self.type.shape and self.length == 1
        return is_single and self.type != BYTE and self.index(address) == 0

    def element(self, address: int) -> str:
        if not self.name or self.type == BYTE:
            return f"byte {address - self.start:,} of {self.title}"
        if self.is_scalar_at(address):
            return self.title
        return subscript(self.name, self.index(address), self.type.shape)

    def extent(self) -> str:
        if len(self.type.shape) > 1:
            return f"{self.title} is {' by '.join(map(str, self.type.shape))}"
        return f"{self.title} has {amount(self.length, 'element' if self.type != BYTE else 'byte')}"


def subscript(name: str, index: int, shape: tuple[int, ...]) -> str:
    inner = ""
    for size in reversed(shape[1:]):
        index, within = divmod(index, size)
        inner = f"[{within}]{inner}"
    return f"`{name}[{index}]{inner}`"


def array_at(execution: Execution, address: int) -> Array | None:
    allocation = execution.memory.find(address)
    if not allocation:
        return None
    if allocation.variable:
        return Array(
            allocation.variable.name, allocation.variable.type, allocation.address, allocation
        )
    candidates = [
        Array(name or allocation.name, element, start if name else allocation.address, allocation)
        for name, start, element in pointers_among(execution.launch, execution.arguments)
        if execution.memory.find(start) is allocation
    ]
    nameless = Array(allocation.name, BYTE, allocation.address, allocation)
    # Several pointers may share an allocation. Prefer the nearest one that is not past the address.
    before = [array for array in candidates if array.start <= address]
    return min(before or candidates, key=lambda array: abs(address - array.start), default=nameless)


def block_running_at(execution: Execution, stamp: int) -> int:
    return execution.block_at(stamp >> state.TIME_SHIFT)
