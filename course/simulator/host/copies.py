"""The runtime's copies and fills."""

import numpy as np

from course.cuda.constants import Error
from course.device.arrays import POISON
from course.device.findings import Cause
from course.simulator.host import captures, estimates, oversights, registered
from course.simulator.host.captures import NodeType
from course.simulator.host.copy_checks import (
    Direction,
    check_copy_back,
    check_direction,
    check_symbol_direction,
)
from course.simulator.host.host_copies import (
    check_host_side,
    host_data,
    note_flat_copy,
)
from course.simulator.host.rectangles import (
    FLOATS,
    Side,
    bad_host_memory,
    host_memory,
    line_of,
    measure,
    put,
)
from course.simulator.host.session import Pointer, Session, provides
from course.simulator.host.timeline import Cost
from course.simulator.memory import UNTYPED
from course.system.words import amount


def transfer(s: Session, to: Side, source: Side, kind: int, stream: int | None) -> None:
    """`stream` is None for a copy that the host waits for."""
    if not to.width or not to.height:
        return
    if min(to.width, to.height) < 0:
        raise s.refuse(
            Error.InvalidValue,
            Cause.BAD_SIZE,
            f"{s.function} is given a negative size.",
            "Has an int overflowed?",
        )
    check_direction(s, to.pointer, source.pointer, kind)
    for side in (to, source):
        if side.pitch < side.width:
            message = (
                f"The pitch of {side.pointer.title} is {amount(side.pitch, 'byte')}, less than the width "
                f"of {amount(side.width, 'byte')}."
            )
            status = Error.InvalidPitchValue if side.height > 1 else Error.InvalidValue
            raise s.refuse(
                status,
                Cause.BAD_PITCH,
                message,
                "Pitches and widths count bytes, not elements.",
                array=side.pointer.name,
            )
    reaches_data = check_host_side(s, to, source, "destination")
    has_data = check_host_side(s, source, to, "source")
    if not reaches_data:
        return  # it would wreck the container, and lead to other findings
    to = measure(s, to, "destination")
    if not has_data:
        if to.pointer.allocation:
            put(s, to, POISON, UNTYPED)
        return
    source = measure(s, source, "source")
    queue = s.stream(stream or 0)
    if captures.defer(s, queue, NodeType.COPY, lambda lane: transfer(s, to, source, kind, lane)):
        return
    s.submit(queue, to.touches(write=True) + source.touches(write=False), cost_of(s, to, source))
    count_if_pinned(s, to, source, queue)
    if not to.pointer.allocation or (
        stream is None and not (to.pointer.on_device and source.pointer.on_device)
    ):
        s.wait(s.ordering.streams[queue])
    s.counts.copies += 1
    s.counts.bytes_copied += to.width * to.height
    if source.pointer.on_device and not to.pointer.on_device:
        s.counts.bytes_read_back += to.width * to.height

    if estimates.write_is_left_out(s, to.pointer.allocation, to.width * to.height):
        return
    tags: np.ndarray | int
    origin = source.pointer.allocation
    if origin and origin in s.sampling.made_up:
        data, tags = source.rows(origin.data, source.pointer.offset), UNTYPED
        s.sampling.has_reached_the_host |= not to.pointer.on_device
        if s.sampling.spares(origin) and data.size == origin.size and not to.pointer.on_device:
            estimates.make_up(s, [to.pointer.allocation] if to.pointer.allocation else [])
            return  # what the host has there is as good
    elif origin and not origin.mapped:
        s.sampling.set_tags([origin])
        data, tags = (
            source.rows(part, source.pointer.offset) for part in (origin.data, origin.written)
        )
        if not to.pointer.on_device:
            data = check_copy_back(s, to, source, data, np.asarray(tags))
    else:
        data, tags = host_data(s, to, source)
        oversights.note_results_lost(s, to, source, tags)

    if target := to.pointer.allocation:
        note_flat_copy(s, to)
        put(s, to, data, UNTYPED if target.mapped else tags)
        if origin in s.sampling.made_up:
            estimates.make_up(s, [target])
        return
    if to.height > 1:
        whole = host_memory(s, to, read=to.pitch > to.width)
        to.rows(whole)[:], data = data, whole
    if not s.process.write(to.pointer.address, data.reshape(-1)[: to.room]):
        raise bad_host_memory(s, to)


def is_pinned(s: Session, pointer: Pointer) -> bool:
    if pointer.allocation:
        return pointer.allocation.mapped == "pinned"
    return registered.registration_at(s, pointer.address) is not None


def count_if_pinned(s: Session, to: Side, source: Side, queue: int) -> None:
    ends, size = (to.pointer, source.pointer), to.width * to.height
    if any(end.on_device for end in ends) and any(is_pinned(s, end) for end in ends):
        s.counts.pinned_bytes_copied += size
        s.counts.bytes_overlapped += s.overlaps.add_copy(queue, s.ordering.streams[queue], size)


def cost_of(s: Session, to: Side, source: Side) -> Cost | None:
    def is_on_device(pointer: Pointer) -> bool:  # where managed memory is taken to stay
        return bool(pointer.allocation and pointer.allocation.mapped != "pinned")

    to_device, from_device = is_on_device(to.pointer), is_on_device(source.pointer)
    size = to.width * to.height
    if not s.timing.is_on or not (to_device or from_device):
        return None
    if to_device and from_device:
        return s.timing.pass_cost(read=size, written=size)
    host = source.pointer if to_device else to.pointer
    return s.timing.copy_cost(size, to_device, is_pinned(s, host))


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
            Cause.BAD_SYMBOL,
            message,
            "Pass the variable itself: no quotes, and no &.",
        )
    variable = allocation.variable
    allocation.line = variable.line
    return Pointer(allocation.address + offset, variable.name, variable.type, allocation)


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
    check_symbol_direction(s, kind, Direction.HostToDevice)
    to = line_of(symbol_pointer(s, symbol, offset), count)
    oversights.note_size_in_elements(s, to)
    transfer(s, to, line_of(s.pointer(source, 1, "the source"), count), kind, stream)


@provides("cudaMemcpyFromSymbol", "cudaMemcpyFromSymbolAsync")
def copy_from_symbol(
    s: Session, to: int, symbol: int, count: int, offset: int, kind: int, stream: int | None = None
) -> None:
    check_symbol_direction(s, kind, Direction.DeviceToHost)
    source = line_of(symbol_pointer(s, symbol, offset), count)
    transfer(s, line_of(s.pointer(to, 0, "the destination"), count), source, kind, stream)


@provides("cudaGetSymbolAddress")
def symbol_address(s: Session, pointer: int, symbol: int) -> None:
    s.store(pointer, "Q", symbol_pointer(s, symbol, 0).address)


@provides("cudaMemset2D", "cudaMemset2DAsync")
def fill_2d(
    s: Session, to: int, pitch: int, value: int, width: int, height: int, stream: int = 0
) -> None:
    side = Side(s.pointer(to, 0, "the destination"), pitch, width, height)
    fill_side(s, side, bytes([value % 256]), stream)


def fill_side(s: Session, side: Side, element: bytes, stream: int) -> None:
    """Only in a graph can the element have more than one byte."""
    pointer, pitch, width, height = side.pointer, side.pitch, side.width, side.height
    if not width or not height:
        return
    if not pointer.allocation:
        raise s.refuse(
            Error.InvalidValue,
            Cause.HOST_ARGUMENT,
            f"{s.function} is given {pointer.title}, which is not device memory.",
            pointer.advice_on_ampersand or "Use memset for host memory.",
            argument="destination",
            array=pointer.name,
        )
    if not 0 < width <= pitch or height < 0:
        raise s.refuse(
            Error.InvalidValue,
            Cause.BAD_PITCH,
            f"{s.function} is given a width of {amount(width, 'byte')} and a pitch of {pitch:,}.",
        )
    s.check_alive(pointer, Error.InvalidValue)
    side = measure(s, side, "destination")
    queue = s.stream(stream)
    if captures.defer(s, queue, NodeType.FILL, lambda lane: fill_side(s, side, element, lane)):
        return
    if element == b"\x01" and pointer.tag in FLOATS:
        s.report(
            Cause.MEMSET_TO_ONE,
            f"{s.function} sets each byte of {pointer.title} to 1, which does not make its elements 1.",
            "Fill it with a kernel or a copy.",
            array=pointer.name,
        )
    cost = s.timing.pass_cost(read=0, written=width * height) if s.timing.is_on else None
    s.submit(queue, side.touches(write=True), cost)
    if pointer.allocation.mapped == "pinned" and s.function in ("cudaMemset", "cudaMemset2D"):
        s.wait(s.ordering.streams[queue])
    if estimates.write_is_left_out(s, pointer.allocation, width * height):
        return
    row = np.resize(np.frombuffer(element, np.uint8), width) if element[1:] else element[0]
    put(s, side, row, UNTYPED)


@provides("cudaMemset", "cudaMemsetAsync")
def fill(s: Session, to: int, value: int, count: int, stream: int = 0) -> None:
    fill_2d(s, to, count, value, count, 1, stream)
