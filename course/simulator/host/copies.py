"""Copies and fills. Each is a rectangle: `height` stretches of `width` bytes, a pitch apart."""

from dataclasses import dataclass, replace

import numpy as np

from course.cuda.constants import Error
from course.launch import POISON
from course.simulator.host.ordering import Touch
from course.simulator.host.session import Pointer, Refused, Session, provides
from course.simulator.memory import TAG_NAMES, TAGS, UNTYPED, from_line
from course.simulator.sizes import wrong_size

KINDS = ["HostToHost", "HostToDevice", "DeviceToHost", "DeviceToDevice", "Default"]
TO_DEVICE, TO_HOST, EITHER = 1, 2, 4
FRESH = 0xA5A  # what runtime.c fills new host arrays of floats with
FLOATS = {TAGS["f2"]: 2, TAGS["f4"]: 4, TAGS["f8"]: 8}  # the size that goes with each tag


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

    def rows(self, memory: np.ndarray, start: int = 0) -> np.ndarray:
        assert 0 <= start <= len(memory) - self.extent
        return np.lib.stride_tricks.as_strided(
            memory[start:], (self.height, self.width), (self.pitch, 1)
        )

    def touches(self, write: bool) -> list[Touch]:
        allocation, start = self.pointer.allocation, self.pointer.offset
        return [Touch(allocation, start, start + self.extent, write)] if allocation else []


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


def measure(s: Session, side: Side, verb: str) -> Side:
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
        kind, advice = wrong_size(size, side.extent, element) if line else ("out-of-bounds", "")
        if pointer.element and pointer.element.target:
            kind = "out-of-bounds"
            advice = (
                f"Here {pointer.name} holds pointers. To copy the numbers behind a pointer, pass it "
                "with no &. The rows of a 2D array made of pointers need a copy each."
            )
        start = f", starting {pointer.offset:,} bytes in" if pointer.offset else ""
        message = f"{pointer.has(size, line)}; this call {verb} {side.extent:,} bytes{start}."
        s.report(
            kind,
            message,
            advice or "Make the two sizes agree. Both count bytes.",
            line,
            about=pointer.name,
        )
        if allocation:
            raise Refused(Error.InvalidValue)
    return replace(side, pointer=pointer, room=max(room, 0))


def host_memory(s: Session, side: Side, read: bool = True) -> np.ndarray:
    """A copy of the bytes that a side covers, with garbage past the end of its array."""
    size = side.extent if side.room is None else min(side.extent, side.room)
    data = s.process.read(side.pointer.address, size) if read else np.empty(size, np.uint8)
    if data is None:
        raise bad_host_memory(s, side)
    return (
        data
        if size == side.extent
        else np.pad(data, (0, side.extent - size), constant_values=POISON)
    )


def bad_host_memory(s: Session, side: Side) -> Refused:
    message = (
        f"{side.pointer.name} does not point at {side.extent:,} bytes of host memory. A real "
        "program crashes here."
    )
    return s.refuse(
        Error.InvalidValue, "out-of-bounds", message, "Check the pointer, and the size in bytes."
    )


def host_tags(data: np.ndarray, tag: int) -> np.ndarray | int:
    """Elements that still hold the mark of a fresh array were never written."""
    size = FLOATS.get(tag, 0)
    if size < 4 or data.shape[1] % size:
        return tag
    fresh = data.view(f"u{size}") == (FRESH if size == 4 else FRESH << 32 | FRESH)
    return np.repeat(np.where(fresh, 0, tag).astype(np.uint8), size, axis=1) if fresh.any() else tag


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


def transfer(s: Session, to: Side, source: Side, kind: int, stream: int | None) -> None:
    """`stream` is None for a copy that the host waits for."""
    if not to.width or not to.height:
        return
    if min(to.width, to.height) < 0:
        raise s.refuse(
            Error.InvalidValue,
            "invalid-argument",
            f"{s.function} is given a negative size.",
            "Has an int overflowed?",
        )
    check_direction(s, to.pointer, source.pointer, kind)
    for side in (to, source):
        if side.pitch < side.width:
            message = (
                f"The pitch of {side.pointer.name} is {side.pitch:,} bytes, less than the width "
                f"of {side.width:,} bytes."
            )
            status = Error.InvalidPitchValue if side.height > 1 else Error.InvalidValue
            raise s.refuse(
                status, "invalid-argument", message, "Pitches and widths count bytes, not elements."
            )
    to, source = measure(s, to, "writes"), measure(s, source, "reads")
    queue = s.stream(stream or 0)
    s.submit(queue, to.touches(True) + source.touches(False), copy=to.height == 1)
    if not to.pointer.allocation or (
        stream is None and not (to.pointer.on_device and source.pointer.on_device)
    ):
        s.wait(s.ordering.streams[queue])
    s.counts.copies += 1
    s.counts.bytes_copied += to.width * to.height

    tags: np.ndarray | int
    if origin := source.pointer.allocation:
        data, tags = (
            source.rows(part, source.pointer.offset) for part in (origin.data, origin.written)
        )
        if origin.mapped:
            tags = source.pointer.tag
        elif not to.pointer.on_device:
            check_copy_back(s, to, source, np.asarray(tags))
    else:
        data = source.rows(host_memory(s, source))
        tags = host_tags(data, source.pointer.tag)

    if to.pointer.allocation:
        put(s, to, data, UNTYPED if to.pointer.allocation.mapped else tags)
        return
    if to.height > 1:
        whole = host_memory(s, to, read=to.pitch > to.width)
        to.rows(whole)[:], data = data, whole
    if not s.process.write(to.pointer.address, data.reshape(-1)[: to.room]):
        raise bad_host_memory(s, to)


def put(s: Session, to: Side, data: np.ndarray | int, tags: np.ndarray | int) -> None:
    allocation = to.pointer.allocation
    assert allocation
    to.rows(allocation.data, to.pointer.offset)[:] = data
    to.rows(allocation.written, to.pointer.offset)[:] = tags
    allocation.written_at = s.site.line
    if to.pitch > to.width and to.height > 1:
        allocation.excuse()[to.pointer.offset :][: to.height * to.pitch] |= (
            allocation.written[to.pointer.offset :][: to.height * to.pitch] == 0
        )
    if not np.all(tags) or to.width * to.height == allocation.size:
        s.memory.regions["complete"][allocation.slot] = np.all(tags)


def line_of(pointer: Pointer, count: int) -> Side:
    return Side(pointer, count, count, 1)


@provides("cudaMemcpy", "cudaMemcpyAsync")
def copy(
    s: Session, to: int, source: int, count: int, kind: int, stream: int | None = None
) -> None:
    sides = s.pointer(to, 0, "the destination"), s.pointer(source, 1, "the source")
    transfer(s, line_of(sides[0], count), line_of(sides[1], count), kind, stream)


@provides("cudaMemcpy2D", "cudaMemcpy2DAsync")
def copy_2d(
    s: Session,
    to: int,
    to_pitch: int,
    source: int,
    source_pitch: int,
    width: int,
    height: int,
    kind: int,
    stream: int | None = None,
) -> None:
    to_side = Side(s.pointer(to, 0, "the destination"), to_pitch, width, height)
    transfer(
        s,
        to_side,
        Side(s.pointer(source, 2, "the source"), source_pitch, width, height),
        kind,
        stream,
    )


def symbol_pointer(s: Session, symbol: int, offset: int) -> Pointer:
    allocation = s.memory.symbols.get(s.registered.get(symbol, ""))
    if not allocation or not allocation.variable:
        message = f"{s.function} needs a __device__ or __constant__ variable."
        raise s.refuse(
            Error.InvalidSymbol,
            "invalid-argument",
            message,
            "Pass the variable itself: no quotes, and no &.",
        )
    variable = allocation.variable
    allocation.line = variable.line
    return Pointer(allocation.address + offset, f"`{variable.name}`", variable.type, allocation)


def check_symbol_direction(s: Session, kind: int, right: int) -> None:
    if kind in (0, 3 - right):
        raise s.refuse(
            Error.InvalidMemcpyDirection,
            "pointer-space",
            f"{s.function} cannot copy {KINDS[kind]}.",
            "Leave the direction out.",
        )


@provides("cudaMemcpyToSymbol", "cudaMemcpyToSymbolAsync")
def copy_to_symbol(
    s: Session,
    symbol: int,
    source: int,
    count: int,
    offset: int,
    kind: int,
    stream: int | None = None,
) -> None:
    check_symbol_direction(s, kind, TO_DEVICE)
    to = line_of(symbol_pointer(s, symbol, offset), count)
    transfer(s, to, line_of(s.pointer(source, 1, "the source"), count), kind, stream)


@provides("cudaMemcpyFromSymbol", "cudaMemcpyFromSymbolAsync")
def copy_from_symbol(
    s: Session, to: int, symbol: int, count: int, offset: int, kind: int, stream: int | None = None
) -> None:
    check_symbol_direction(s, kind, TO_HOST)
    source = line_of(symbol_pointer(s, symbol, offset), count)
    transfer(s, line_of(s.pointer(to, 0, "the destination"), count), source, kind, stream)


@provides("cudaGetSymbolAddress")
def symbol_address(s: Session, pointer: int, symbol: int) -> None:
    s.store(pointer, "Q", symbol_pointer(s, symbol, 0).address)


@provides("cudaMemset2D")
def fill_2d(
    s: Session, to: int, pitch: int, value: int, width: int, height: int, stream: int = 0
) -> None:
    pointer = s.pointer(to, 0, "the destination")
    if not width or not height:
        return
    if not pointer.allocation:
        raise s.refuse(
            Error.InvalidValue,
            "pointer-space",
            f"{s.function} is given {pointer.name}, which is not device memory.",
            "Use memset for host memory.",
        )
    if not 0 < width <= pitch or height < 0:
        raise s.refuse(
            Error.InvalidValue,
            "invalid-argument",
            f"{s.function} is given a width of {width:,} bytes and a pitch of {pitch:,}.",
        )
    s.check_alive(pointer, Error.InvalidValue)
    side = measure(s, Side(pointer, pitch, width, height), "writes")
    if value == 1 and pointer.tag in FLOATS:
        s.report(
            "type-mismatch",
            f"{s.function} sets each byte of {pointer.name} to 1, which does not make its elements 1.",
            "Fill it with a kernel or a copy.",
        )
    s.submit(s.stream(stream), side.touches(True), copy=height == 1)
    if pointer.allocation.mapped == "pinned" and s.function != "cudaMemsetAsync":
        s.wait(s.ordering.streams[0])
    put(s, side, value & 255, UNTYPED)


@provides("cudaMemset", "cudaMemsetAsync")
def fill(s: Session, to: int, value: int, count: int, stream: int = 0) -> None:
    fill_2d(s, to, count, value, count, 1, stream)
