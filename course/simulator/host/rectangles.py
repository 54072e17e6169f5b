"""One side of a copy or fill: `height` stretches of `width` bytes, a pitch apart."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from course.cuda.constants import Error
from course.device.arrays import POISON
from course.device.findings import Cause
from course.simulator.host.ordering import Touch
from course.simulator.host.patterns import Rows
from course.simulator.host.session import Pointer, Refused, Session
from course.simulator.memory import TAGGED_TYPES
from course.simulator.sizes import WrongSize, size_advice, wrong_size
from course.system.words import amount

FLOATS = {tag: row.size for tag, row in TAGGED_TYPES.items() if not row.is_integer}  # sizes by tag
SIZE_CAUSES = {WrongSize.IN_ELEMENTS: Cause.SIZE_IN_ELEMENTS, WrongSize.HALF: Cause.HALF_SIZE}


@dataclass(frozen=True)
class Side:
    pointer: Pointer
    pitch: int
    width: int
    height: int
    room: int | None = None  # bytes up to the end of its array, where that is known

    @property
    def extent(self) -> int:
        return (self.height - 1) * self.pitch + self.width

    @property
    def is_dense(self) -> bool:
        return self.extent == self.width * self.height

    def rows(self, memory: np.ndarray, start: int = 0) -> np.ndarray:
        assert 0 <= start <= len(memory) - self.extent
        return np.lib.stride_tricks.as_strided(
            memory[start:], (self.height, self.width), (self.pitch, 1)
        )

    def touches(self, write: bool) -> list[Touch]:
        allocation, start = self.pointer.allocation, self.pointer.offset
        rows = Rows(self.pitch, self.width) if self.height > 1 and self.pitch > self.width else None
        return [Touch(allocation, start, start + self.extent, write, rows)] if allocation else []


def agreeing_advice(function: str) -> str:
    """CUDA's copies are given bytes, but those of cuBLAS are given numbers of elements."""
    if not function.startswith("cublas"):
        return "Make the two sizes agree. Both count bytes."
    sizes = "rows, columns and leading dimensions" if "Matrix" in function else "length and steps"
    return f"Check its {sizes}, which count elements, against the array's size in bytes."


def measure(s: Session, side: Side, argument: Literal["source", "destination"]) -> Side:
    """Find the end of a side's array. CUDA refuses to pass the end of its own, but cannot see the host's."""
    pointer = side.pointer
    if allocation := pointer.allocation:
        room, line, size = (
            allocation.size - pointer.offset if pointer.offset >= 0 else 0,
            allocation.line,
            allocation.size,
        )
    elif pointer.lone and pointer.element:
        room = size = pointer.element.size
        line = 0
    elif found := s.host_array(pointer.address):
        (room, site), size = found, found[0]
        pointer, line = replace(pointer, element=pointer.element or site.element), site.line
    else:
        return side
    if side.extent > room:
        element = pointer.element.size if pointer.element else 1
        mistake = wrong_size(size, side.extent, element) if line else None
        cause = SIZE_CAUSES[mistake] if mistake else Cause.COPY_OVERRUN
        advice = size_advice(mistake, size, element)
        if pointer.holds_pointers:
            cause = Cause.POINTER_FOR_DATA
            advice = (
                f"Here {pointer.variable} holds pointers. To copy the numbers behind a pointer, pass it "
                "with no &. The rows of a 2D array made of pointers need a copy each."
            )
        verb = "reads" if argument == "source" else "writes"
        start = f", starting {amount(pointer.offset, 'byte')} in" if pointer.offset else ""
        message = (
            f"{pointer.has(size, line)}; this call {verb} {amount(side.extent, 'byte')}{start}."
        )
        s.report(
            cause,
            message,
            advice or agreeing_advice(s.function),
            line,
            argument=argument,
            array=pointer.name,
            offset=pointer.offset,
            needed=side.extent,
        )
        if allocation:
            raise Refused(Error.InvalidValue)
    return replace(side, pointer=pointer, room=max(room, 0))


def host_memory(
    s: Session, side: Side, read: bool = True, into: np.ndarray | None = None
) -> np.ndarray:
    """A copy of the bytes that a side covers, with garbage past the end of its array."""
    size = side.extent if side.room is None else min(side.extent, side.room)
    data = s.process.read(side.pointer.address, size, into) if read else np.empty(size, np.uint8)
    if data is None:
        raise bad_host_memory(s, side)
    return (
        data
        if size == side.extent
        else np.pad(data, (0, side.extent - size), constant_values=POISON)
    )


def bad_host_memory(s: Session, side: Side) -> Refused:
    message = (
        f"{side.pointer.title} does not point at {amount(side.extent, 'byte')} of host memory. A real "
        "program crashes here."
    )
    return s.refuse(
        Error.InvalidValue,
        Cause.BAD_HOST_POINTER,
        message,
        "Check the pointer, and the size in bytes.",
        array=side.pointer.name,
    )


def put(s: Session, to: Side, data: np.ndarray | int, tags: np.ndarray | int) -> None:
    allocation = to.pointer.allocation
    assert allocation
    to.rows(allocation.data, to.pointer.offset)[:] = data
    allocation.written_at = s.site.line
    s.timing.note_upload(allocation)
    if to.width * to.height == allocation.size:
        s.sampling.made_up.discard(allocation)
        s.sampling.untagged.pop(allocation, None)
        if s.sampling.spares(allocation) and isinstance(tags, int):
            s.sampling.put_off_tags(allocation, tags)
            return
    s.sampling.set_tags([allocation])
    to.rows(allocation.written, to.pointer.offset)[:] = tags
    if to.pitch > to.width and to.height > 1:
        allocation.excuse()[to.pointer.offset :][: to.height * to.pitch] |= (
            allocation.written[to.pointer.offset :][: to.height * to.pitch] == 0
        )
    if not np.all(tags) or to.width * to.height == allocation.size:
        s.memory.regions["complete"][allocation.slot] = np.all(tags)


def line_of(pointer: Pointer, count: int) -> Side:
    return Side(pointer, count, count, 1)
