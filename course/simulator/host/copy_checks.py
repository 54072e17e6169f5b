"""Mistakes in a copy's direction, and in what it brings back to the host."""

import math
from enum import IntEnum

import numpy as np

from course.cuda.constants import Error
from course.device.findings import Cause, Finding
from course.simulator.host import thrust, unset_marks
from course.simulator.host.gaps import explain_gap
from course.simulator.host.host_arrays import array_at
from course.simulator.host.host_copies import advice_on_pitch, ignores_pitch
from course.simulator.host.host_facts import CopiedBack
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
    elif to.holds_pointers and to.on_device and source.advice_on_ampersand:
        cause = Cause.WRONG_DIRECTION  # the & is right: a pointer is what this array holds
        advice = (
            f"The pointer {source.variable} is itself kept on the host, wherever it points. "
            "Keep the &, and copy with cudaMemcpyHostToDevice."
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


def check_copy_back(
    s: Session, to: Side, source: Side, data: np.ndarray, tags: np.ndarray
) -> np.ndarray:
    """Gives the data as the host is to get it."""
    allocation, name = source.pointer.allocation, source.pointer.title
    assert allocation
    s.at_exit.pop(allocation, None)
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
        data = check_written(s, to, source, data, tags == 0, element)
    check_size_back(s, to, source, element)
    return data


def check_written(
    s: Session, to: Side, source: Side, data: np.ndarray, missing: np.ndarray, element: int
) -> np.ndarray:
    """`missing` has the bytes that nothing has written. They are a mistake only if the host uses
    them, so they get marks. Where its use could not be seen, the copy is reported at once.
    """
    allocation = source.pointer.allocation
    assert allocation
    if allocation.excused is not None and not ignores_pitch(s, source):
        missing = missing & ~source.rows(allocation.excused, source.pointer.offset)
    if not missing.any():
        return data
    may_be_padding = False
    if to.pointer.element and not to.pointer.element.dtype and source.width % element == 0:
        may_be_padding = not missing.reshape(-1, element).all(axis=1).any()
    finding = unwritten_output(s, source, missing, element)
    copied = CopiedBack(finding, allocation.written_at, may_be_padding)
    number = unset_marks.number_for(s, finding.array)
    was_to_be_written = s.settings.is_check or s.counts.launches or s.counts.blas_calls
    is_all_missing = was_to_be_written and not allocation.written.any()
    if number is not None and not is_all_missing and is_watched(s, to):
        marked = data.copy()
        if unset_marks.put_marks(marked.reshape(-1), to.pointer.address, missing.ravel(), number):
            s.host.copied_back[number] = copied
            if not allocation.written.any():  # harmless only if a later copy brings results
                s.at_exit[allocation] = finding
            return marked
    if not may_be_padding:
        s.advice_on_axes.pop(allocation.written_at, None)  # the finding gives it
        s.record(finding)
    return data


def is_watched(s: Session, to: Side) -> bool:
    """Are the host's loads from there tested for marks? Those of pointers and plain variables are not."""
    pointer, word = to.pointer, unset_marks.WORD
    rows_start_alike = to.height == 1 or to.width % word == to.pitch % word == 0
    is_array = pointer.allocation or array_at(s, pointer.address)
    return bool(is_array) and rows_start_alike and not pointer.holds_pointers


def unwritten_output(s: Session, source: Side, missing: np.ndarray, element: int) -> Finding:
    allocation = source.pointer.allocation
    assert allocation
    row, column = np.unravel_index(np.argmax(missing), missing.shape)
    first = (source.pointer.offset + row * source.pitch + column) // element
    count = math.ceil(np.count_nonzero(missing) / element)
    unit = "elements" if element > 1 else "bytes"
    advice, store_lines = explain_gap(s, allocation)
    if ignores_pitch(s, source):
        advice, store_lines = advice_on_pitch(s, source), ()
    return s.finding(
        Cause.UNWRITTEN_OUTPUT,
        f"This copies back {count:,} {unit} of {source.pointer.title} that were never written, "
        f"from index {first:,} on.",
        advice,
        *store_lines,
        allocation.written_at,
        allocation.line,
        array=source.pointer.name,
    )


def check_size_back(s: Session, to: Side, source: Side, element: int) -> None:
    """Copying back only the start is fine, unless the size is one of the classic mistakes."""
    allocation = source.pointer.allocation
    assert allocation
    if source.pointer.offset:
        s.copied_in_parts.add(allocation)
    is_one_piece = allocation not in s.copied_in_parts and source.height == 1
    could_be_whole = is_one_piece and to.room == allocation.size
    if not could_be_whole or not s.function.startswith("cuda"):
        return
    mistake = wrong_size(source.width, allocation.size, element)
    if not mistake:
        return
    count = s.argument(2).name.lower()  # as the learner wrote it
    if "/" in count or thrust.called_at(s.site):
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
