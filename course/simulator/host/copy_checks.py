"""Mistakes in a copy's direction, and in what it brings back to the host."""

import numpy as np

from course.cuda.constants import Error
from course.simulator.host.rectangles import FLOATS, Side
from course.simulator.host.session import Pointer, Refused, Session
from course.simulator.memory import TAG_NAMES, from_line
from course.simulator.sizes import wrong_size

KINDS = ["HostToHost", "HostToDevice", "DeviceToHost", "DeviceToDevice", "Default"]
TO_DEVICE, TO_HOST, EITHER = 1, 2, 4


def check_direction(s: Session, to: Pointer, source: Pointer, kind: int) -> None:
    if not 0 <= kind <= EITHER:
        raise s.refuse(
            Error.InvalidMemcpyDirection, "invalid-argument", f"{kind} is not a direction of copy."
        )
    problems, fails = [], False
    for pointer, role, device in ((to, "destination", kind & 1), (source, "source", kind & 2)):
        if not pointer.address:
            raise s.refuse(
                Error.InvalidValue,
                "null-pointer",
                f"The {role} of {s.function} is a null pointer.",
                "Was it allocated?",
            )
        s.check_alive(pointer, Error.InvalidValue)
        if kind != EITHER and (not pointer.allocation if device else pointer.on_device):
            spelt = f", {pointer.name}," if pointer.name.startswith("`") else ""
            problems.append(f"its {role}{spelt} is {'host' if device else 'device'} memory")
            fails |= bool(device)
    if not problems:
        return
    advice = (
        "The destination comes first and the source second, and the direction must agree with both."
    )
    if (
        to.element
        and to.element.target
        and source.on_device
        and not (source.element and source.element.target)
    ):
        advice = (
            f"This copies the data that {source.name} points at. To copy the pointer itself, pass "
            "its address, with &."
        )
    message = f"{s.function} is asked to copy {KINDS[kind]}, but {' and '.join(problems)}."
    s.report("pointer-space", message, advice, to.line, source.line)
    if fails:
        raise Refused(Error.InvalidValue)


def check_copy_back(s: Session, to: Side, source: Side, tags: np.ndarray) -> None:
    allocation, name = source.pointer.allocation, source.pointer.name
    assert allocation
    wanted, holds = to.pointer.tag, int(tags.max())
    if wanted in FLOATS and holds in TAG_NAMES and holds != wanted:
        s.report(
            "type-mismatch",
            f"{name} holds {TAG_NAMES[holds]}s{from_line(allocation.written_at)}, and this "
            "copies their bytes into "
            f"{to.pointer.name}, which holds {TAG_NAMES[wanted]}s.",
            "A copy converts nothing. Give the host array the same type as the device's.",
            *(allocation.written_at, allocation.line),
        )
    explained = s.findings and not allocation.written_at  # by the call that failed to write it
    missing = np.zeros(0, bool) if explained or tags.all() else tags == 0
    if missing.any() and allocation.excused is not None:
        missing &= ~source.rows(allocation.excused, source.pointer.offset)
    element = to.pointer.element.size if to.pointer.element else FLOATS.get(holds, 1)
    # A struct's padding is never written either.
    if missing.any() and not (
        to.pointer.element
        and not to.pointer.element.dtype
        and source.width % element == 0
        and not missing.reshape(-1, element).all(axis=1).any()
    ):
        row, column = np.unravel_index(np.argmax(missing), missing.shape)
        first, unit = (
            (source.pointer.offset + row * source.pitch + column) // element,
            "elements" if element > 1 else "bytes",
        )
        advice = (
            f"Line {allocation.written_at} wrote only part of it. Check the grid (does it "
            "round up?), the guards and the sizes."
            if allocation.written.any()
            else "Nothing has written to it. Did the launch or call that should have done so fail?"
        )
        message = (
            f"This copies back {-(-np.count_nonzero(missing) // element):,} {unit} of {name} that "
            f"were never written, from index {first:,} on."
        )
        s.report(
            "incomplete-output", message, advice, allocation.written_at, allocation.line, about=name
        )

    # Copying back only the start is fine, unless the size is one of the classic mistakes.
    s.at_exit.pop(allocation, None)
    if (
        not source.pointer.offset
        and source.height == 1
        and to.room == allocation.size
        and s.function.startswith("cuda")
    ):
        kind, advice = wrong_size(source.width, allocation.size, element)
        count = s.argument(2)[0].lower()
        in_elements = (
            kind != "type-mismatch"
            and "sizeof" not in count
            and "byte" not in count
            and source.width > element
        )
        as_floats = (
            kind == "type-mismatch"
            and element == 8
            and "sizeof(float)" in s.executable.source.text
            and "double" not in count
        )
        if advice and (in_elements or as_floats) and "/" not in count:
            message = f"This copies back only {source.width:,} of the {allocation.size:,} bytes of {name}."
            s.at_exit[allocation] = s.finding(
                kind if as_floats else "incomplete-output", message, advice, allocation.line
            )


def check_symbol_direction(s: Session, kind: int, right: int) -> None:
    if kind in (0, 3 - right):
        raise s.refuse(
            Error.InvalidMemcpyDirection,
            "pointer-space",
            f"{s.function} cannot copy {KINDS[kind]}.",
            "Leave the direction out.",
        )
