"""Launches, streams and events."""

import math
import struct
from dataclasses import replace

import numpy as np

from course.cuda.constants import Error
from course.device.arguments import integers_among, pointers_among
from course.device.findings import Cause, Finding, Kind
from course.device.launch import Launch
from course.device.report import Report
from course.errors import UnsupportedError
from course.simulator.engine import state
from course.simulator.host import queries  # noqa: F401  (it provides calls)
from course.simulator.host.kernels import check_resident, kernel_at
from course.simulator.host.ordering import Clock, Touch, merge
from course.simulator.host.rectangles import FLOATS
from course.simulator.host.session import Pointer, Session, provides
from course.simulator.memory import TAG_NAMES, UNTYPED

NON_BLOCKING = 1  # cudaStreamNonBlocking
LAUNCH_CONFIG = "6IQQQI"  # cudaLaunchConfig_t
LAUNCH_ATTRIBUTE = "i4x3i52x"  # cudaLaunchAttribute: its kind, and the start of its value
COOPERATIVE, CLUSTER_DIMENSION = 2, 4  # those kinds that are more than hints
MAX_LAUNCH_ATTRIBUTES = 64
MAX_TRIED_LAUNCHES = 8
MAX_TRIED_INSTRUCTIONS = 10**8  # of one launch, over all its threads
FAULTS = {
    Kind.NULL_POINTER: Error.IllegalAddress,
    Kind.POINTER_SPACE: Error.IllegalAddress,
    Kind.MISALIGNED: Error.MisalignedAddress,
    Kind.ASSERTION: Error.Assert,
}


class Halt(Exception):
    """A real program would never get past this call."""


def fault_of(finding: Finding) -> Error:
    """The error with which a real GPU would stop. A small overrun usually goes unnoticed there."""
    if finding.cause in (Cause.TRAP, Cause.NOT_COOPERATIVE):
        return Error.LaunchFailure
    return FAULTS.get(finding.kind, Error.Success)


@provides("__cudaRegisterFatBinary", "__cudaRegisterFatBinaryEnd", "__cudaUnregisterFatBinary")
def ignore(s: Session) -> None:
    pass


@provides("__cudaRegisterFunction", "__cudaRegisterVar")
def register(s: Session, binary: int, twin: int, name: int) -> None:
    s.registered[twin] = s.string_at(name)


def pointer_arguments(s: Session, launch: Launch, packed: bytes) -> list[Pointer]:
    pointers = []
    for name, address, element in pointers_among(launch, packed):
        allocation = s.memory.find(address) if address >= state.GLOBAL_START else None
        if allocation and 0 <= address - allocation.address < len(allocation.written):
            pointers.append(Pointer(address, allocation.name or name, element, allocation))
    return pointers


@provides("cudaLaunchKernelExC")
def launch_with_attributes(s: Session, config: int, function: int, arguments: int) -> None:
    *sizes, shared, stream, attributes, count = s.load(config, LAUNCH_CONFIG)
    cooperative = False
    for index in range(min(count, MAX_LAUNCH_ATTRIBUTES)):
        address = attributes + index * struct.calcsize(LAUNCH_ATTRIBUTE)
        kind, *values = s.load(address, LAUNCH_ATTRIBUTE)
        if kind == CLUSTER_DIMENSION and math.prod(values) > 1:
            raise UnsupportedError("The simulator does not support clusters of blocks.")
        if kind == COOPERATIVE:
            cooperative = bool(values[0])
    if not s.fault and not s.sabotage.idle_kernels:
        with s.computing():
            launch_kernel(s, function, *sizes, arguments, shared, stream, cooperative=cooperative)


def launch_kernel(s: Session, function: int, *words: int, cooperative: bool = False) -> None:
    from course.simulator.device import run

    gx, gy, gz, bx, by, bz, arguments, shared, stream = words[:9]
    launch = replace(kernel_at(s, function), grid=(gx, gy, gz), block=(bx, by, bz))
    launch = replace(launch, shared_bytes=shared, cooperative=cooperative)
    s.function, queue = launch.kernel.name, s.stream(stream)
    s.trace(f"line {s.site.line}: {s.function}<<<{launch.grid}, {launch.block}, {shared}>>>")
    places = list(launch.module.ptx.entries[launch.kernel.symbol].parameters.values())
    values = read_arguments(s, arguments, [place.stop - place.start for place in places])
    packed = bytearray(places[-1].stop if places else 0)
    for place, value in zip(places, values, strict=True):
        packed[place] = value
    if refusal := launch.refusal(integers_among(launch, bytes(packed))):
        raise s.refuse(Error.InvalidValue, refusal.cause, refusal.message, refusal.advice)
    if cooperative:
        check_resident(s, launch)

    pointers = pointer_arguments(s, launch, bytes(packed))
    # What each array holds now, and the line that wrote it: the kernel may overwrite both.
    before = [
        (p, int(p.allocation.written[p.offset]), p.allocation.written_at)
        for p in pointers
        if p.allocation
    ]
    # The kernel's stores take the type of its pointer, unless two pointers disagree.
    regions = s.memory.regions
    for pointer in pointers:
        assert pointer.allocation
        tags = {p.tag for p in pointers if p.allocation is pointer.allocation}
        typed = len(tags) == 1 and pointer.tag in FLOATS and not pointer.allocation.mapped
        regions["tag"][pointer.allocation.slot] = pointer.tag if typed else UNTYPED
    launch = replace(launch, grid=s.sabotage.grid_of(launch))
    report, work = run(s.memory, launch, bytes(packed), s.budget)

    touches = []
    for slot, allocation in s.memory.slots.items():
        if allocation.space == state.GLOBAL and regions["launch"][slot] == s.memory.launches:
            low, high = (regions[end][slot] - allocation.address for end in ("low", "high"))
            reads = Touch(allocation, int(low[state.READ]), int(high[state.READ]), write=False)
            writes = Touch(allocation, int(low[state.WRITE]), int(high[state.WRITE]), write=True)
            touches += [touch for touch in (reads, writes) if touch.start < touch.stop]
            if writes.start < writes.stop:
                allocation.written_at = s.site.line
            regions["tag"][slot] = UNTYPED
    for pointer, holds, line in before:
        was_read = any(
            t.allocation is pointer.allocation
            and not t.write
            and t.start <= pointer.offset < t.stop
            for t in touches
        )
        if was_read and pointer.tag in FLOATS and holds in TAG_NAMES and holds != pointer.tag:
            s.report_types(pointer, pointer.tag, holds, line)
    if any(touch.write and touch.stop < touch.allocation.size for touch in touches):
        try_other_axes(s, launch, bytes(packed), report)
    s.submit(queue, touches)
    s.counts += report.counts
    s.counts.launches += 1
    if report.teamwork:
        s.launches.append(report.teamwork)
    s.counts.threads += launch.threads
    s.work += work
    s.kernel_output += report.stdout
    for finding in report.findings:
        s.record(
            replace(
                finding, related_lines=tuple(dict.fromkeys([*finding.related_lines, s.site.line]))
            ),
            finding.related_lines,
        )
        hangs = finding.cause in (Cause.ENDLESS_WAIT, Cause.BAD_BARRIER)
        if hangs or finding.kind in (Kind.ENDLESS_LOOP, Kind.OUTPUT):
            raise Halt
        s.fault = s.fault or fault_of(finding)


def try_other_axes(s: Session, launch: Launch, packed: bytes, report: Report) -> None:
    """For a launch whose stores stop short of the end of an array."""
    from course.simulator.axes import find_shortfall

    key = (s.site.line, launch.grid, launch.block)
    if not s.tries_axes or launch.is_a_line or key in s.shortfalls:
        return
    is_quick = report.teamwork and report.teamwork.instructions <= MAX_TRIED_INSTRUCTIONS
    if is_quick and len(s.shortfalls) < MAX_TRIED_LAUNCHES:
        s.shortfalls[key] = shortfall = find_shortfall(s.memory, launch, packed, s.budget)
        if shortfall and shortfall.swapped:
            s.advice_on_axes[s.site.line] = shortfall.advice()


def read_arguments(s: Session, array: int, sizes: list[int]) -> list[bytes]:
    table = s.process.read(array, 8 * len(sizes))
    addresses = [] if table is None else table.view(np.int64).tolist()
    values = [
        s.process.read(address, size) for address, size in zip(addresses, sizes, strict=False)
    ]
    if table is None or any(value is None for value in values):
        raise s.refuse(
            Error.InvalidValue,
            Cause.BAD_ARGUMENT_ARRAY,
            "cudaLaunchKernel needs an array that holds the address of each argument.",
        )
    return [value.tobytes() for value in values if value is not None]


@provides("cudaDeviceGetStreamPriorityRange")
def priority_range(s: Session, least: int, greatest: int) -> None:
    s.store(least, "i", 0)
    s.store(greatest, "i", 0)


@provides("cudaStreamCreate", "cudaStreamCreateWithFlags", "cudaStreamCreateWithPriority")
def create_stream(s: Session, stream: int, flags: int = 0) -> None:
    number = next(s.numbers)
    s.store(stream, "Q", number)
    s.ordering.streams[number] = {}
    if not flags & NON_BLOCKING:
        s.ordering.blocking.add(number)


@provides("cudaStreamDestroy")
def destroy_stream(s: Session, stream: int) -> None:
    if not s.stream(stream):
        raise s.refuse(
            Error.InvalidResourceHandle,
            Cause.BAD_STREAM,
            "The default stream cannot be destroyed.",
        )
    clock = s.ordering.streams.pop(stream)
    if stream in s.ordering.blocking:
        s.ordering.blocking.remove(stream)
        merge(s.ordering.streams[0], clock)


@provides("cudaStreamSynchronize", "cudaStreamQuery")
def wait_for_stream(s: Session, stream: int) -> None:
    s.wait(s.ordering.catch_up(s.stream(stream)))


@provides("cudaDeviceSynchronize")
def wait_for_device(s: Session) -> None:
    s.wait(s.ordering.everything)


def recorded(s: Session, event: int) -> Clock | None:
    if event not in s.ordering.events:
        message = f"{s.function} is given an event that was never created, or has been destroyed."
        raise s.refuse(
            Error.InvalidResourceHandle, Cause.BAD_EVENT, message, "Call cudaEventCreate first."
        )
    return s.ordering.events[event]


@provides("cudaEventCreate", "cudaEventCreateWithFlags")
def create_event(s: Session, event: int) -> None:
    s.store(event, "Q", number := next(s.numbers))
    s.ordering.events[number] = None


@provides("cudaEventDestroy")
def destroy_event(s: Session, event: int) -> None:
    recorded(s, event)
    del s.ordering.events[event]


@provides("cudaEventRecord")
def record_event(s: Session, event: int, stream: int) -> None:
    recorded(s, event)
    s.submit(s.stream(stream), [])
    s.ordering.events[event] = dict(s.ordering.streams[s.stream(stream)])


@provides("cudaEventSynchronize", "cudaEventQuery")
def wait_for_event(s: Session, event: int) -> None:
    s.wait(recorded(s, event) or {})


@provides("cudaStreamWaitEvent")
def stream_waits(s: Session, stream: int, event: int) -> None:
    merge(s.ordering.streams[s.stream(stream)], recorded(s, event) or {})


@provides("cudaEventElapsedTime")
def elapsed_time(s: Session, milliseconds: int, start: int, end: int) -> None:
    clocks = [recorded(s, start), recorded(s, end)]
    if None in clocks:
        raise s.refuse(
            Error.InvalidResourceHandle,
            Cause.BAD_EVENT,
            "One of these events was never recorded.",
            "Call cudaEventRecord on both.",
        )
    if any(
        s.ordering.host.get(stream, 0) < number
        for clock in clocks
        for stream, number in (clock or {}).items()
    ):
        message = "Nothing has waited for these events, so on a GPU the time may not be known yet."
        raise s.refuse(
            Error.NotReady,
            Cause.EVENTS_NOT_AWAITED,
            message,
            "Call cudaEventSynchronize on the second one first.",
        )
    s.notes[
        "The simulator cannot tell how long a GPU would take, so cudaEventElapsedTime gives NaN."
    ] = None
    s.store(milliseconds, "f", math.nan)
