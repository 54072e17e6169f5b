"""Mistakes in a copy's direction, and in what it brings back to the host."""

import math
from enum import IntEnum

import numpy as np

from course.cuda.constants import Error
from course.device.findings import Cause
from course.simulator.host.rectangles import FLOATS, Side
from course.simulator.host.session import Pointer, Refused, Session
from course.simulator.memory import TAG_NAMES, from_line
from course.simulator.sizes import WrongSize, size_advice, wrong_size


class Direction(IntEnum):
    """cudaMemcpyKind, with the names that messages use."""

    HostToHost = 0
    HostToDevice = 1
    DeviceToHost = 2
    DeviceToDevice = 3
    Default = 4  # whichever way the pointers say


def check_direction(s: Session, to: Pointer, source: Pointer, kind: int) -> None:
    if kind not in list(Direction):
        message = f"{kind} is not a direction of copy."
        raise s.refuse(Error.InvalidMemcpyDirection, Cause.BAD_DIRECTION, message)
    direction = Direction(kind)
    sides = [
        (to, "destination", direction in (Direction.HostToDevice, Direction.DeviceToDevice)),
        (source, "source", direction in (Direction.DeviceToHost, Direction.DeviceToDevice)),
    ]
    problems, fails, ampersand = [], False, ""
    for pointer, argument, should_be_on_device in sides:
        if not pointer.address:
            raise s.refuse(
                Error.InvalidValue,
                Cause.NULL_ARGUMENT,
                f"The {argument} of {s.function} is a null pointer.",
                "Was it allocated?",
                argument=argument,
            )
        s.check_alive(pointer, Error.InvalidValue)
        spelt = f", {pointer.title}," if pointer.name else ""
        if should_be_on_device and not pointer.allocation:
            problems.append(f"its {argument}{spelt} is host memory")
            fails, ampersand = True, ampersand or pointer.advice_on_ampersand
        elif not should_be_on_device and pointer.on_device and direction != Direction.Default:
            problems.append(f"its {argument}{spelt} is device memory")
    if not problems:
        return
    if to.holds_pointers and source.on_device and not source.holds_pointers:
        cause = Cause.DATA_FOR_POINTER
        advice = (
            f"This copies the data that {source.title} points at. To copy the pointer itself, pass "
            "its address, with &."
        )
    else:
        cause = Cause.WRONG_DIRECTION
        advice = (
            ampersand
            or "The destination comes first and the source second, and the direction must agree with both."
        )
    message = f"{s.function} is asked to copy {direction.name}, but {' and '.join(problems)}."
    s.report(cause, message, advice, to.line, source.line)
    if fails:
        raise Refused(Error.InvalidValue)


def check_copy_back(s: Session, to: Side, source: Side, tags: np.ndarray) -> None:
    allocation, name = source.pointer.allocation, source.pointer.title
    assert allocation
    wanted, holds = to.pointer.tag, int(tags.max())
    if wanted in FLOATS and holds in TAG_NAMES and holds != wanted:
        s.report(
            Cause.MISTYPED_COPY,
            f"{name} holds {TAG_NAMES[holds]}s{from_line(allocation.written_at)}, and this "
            "copies their bytes into "
            f"{to.pointer.variable}, which holds {TAG_NAMES[wanted]}s.",
            "A copy converts nothing. Give the host array the same type as the device's.",
            allocation.written_at,
            allocation.line,
            array=source.pointer.name,
        )
    element = to.pointer.element.size if to.pointer.element else FLOATS.get(holds, 1)
    is_explained = s.findings and not allocation.written_at  # by the call that failed to write it
    if not is_explained and not tags.all():
        check_written(s, to, source, tags == 0, element)
    check_size_back(s, to, source, element)


def check_written(s: Session, to: Side, source: Side, missing: np.ndarray, element: int) -> None:
    """`missing` marks the bytes that nothing has written. Padding among them is no mistake."""
    allocation = source.pointer.allocation
    assert allocation
    if allocation.excused is not None:
        missing = missing & ~source.rows(allocation.excused, source.pointer.offset)
    if not missing.any():
        return
    holds_structs = to.pointer.element and not to.pointer.element.dtype
    if holds_structs and source.width % element == 0:
        is_wholly_missing = missing.reshape(-1, element).all(axis=1)
        if not is_wholly_missing.any():
            return
    row, column = np.unravel_index(np.argmax(missing), missing.shape)
    first = (source.pointer.offset + row * source.pitch + column) // element
    count = math.ceil(np.count_nonzero(missing) / element)
    unit = "elements" if element > 1 else "bytes"
    if allocation.written_at in s.advice_on_axes:
        advice = s.advice_on_axes.pop(allocation.written_at)
    elif allocation.written.any():
        advice = (
            f"Line {allocation.written_at} wrote only part of it. Check the grid (does it "
            "round up?), the guards and the sizes."
        )
    else:
        advice = "Nothing has written to it. Did the launch or call that should have done so fail?"
    s.report(
        Cause.UNWRITTEN_OUTPUT,
        f"This copies back {count:,} {unit} of {source.pointer.title} that were never written, "
        f"from index {first:,} on.",
        advice,
        allocation.written_at,
        allocation.line,
        array=source.pointer.name,
    )


def check_size_back(s: Session, to: Side, source: Side, element: int) -> None:
    """Copying back only the start is fine, unless the size is one of the classic mistakes."""
    allocation = source.pointer.allocation
    assert allocation
    s.at_exit.pop(allocation, None)
    could_be_whole = not source.pointer.offset and source.height == 1 and to.room == allocation.size
    if not could_be_whole or not s.function.startswith("cuda"):
        return
    mistake = wrong_size(source.width, allocation.size, element)
    if not mistake:
        return
    count = s.argument(2).name.lower()  # as the learner wrote it
    if "/" in count:
        return  # a part, on purpose
    if mistake is WrongSize.IN_ELEMENTS:
        cause = Cause.COPY_BACK_IN_ELEMENTS
        is_likely = "sizeof" not in count and "byte" not in count and source.width > element
    else:
        cause = Cause.HALF_COPIED_BACK
        uses_floats = "sizeof(float)" in s.executable.source.text
        is_likely = element == 8 and uses_floats and "double" not in count
    if is_likely:
        s.at_exit[allocation] = s.finding(
            cause,
            f"This copies back only {source.width:,} of the {allocation.size:,} bytes of "
            f"{source.pointer.title}.",
            size_advice(mistake, source.width, element),
            allocation.line,
            array=source.pointer.name,
        )


def check_symbol_direction(s: Session, kind: int, right: Direction) -> None:
    if kind != right and kind in (
        Direction.HostToHost,
        Direction.HostToDevice,
        Direction.DeviceToHost,
    ):
        raise s.refuse(
            Error.InvalidMemcpyDirection,
            Cause.WRONG_DIRECTION,
            f"{s.function} cannot copy {Direction(kind).name}.",
            "Leave the direction out.",
        )
