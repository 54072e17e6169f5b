"""Launches kernels."""

import math
import struct
from dataclasses import replace

import numpy as np

from course.cuda.constants import Error
from course.device.arguments import integers_among, pointers_among
from course.device.findings import Cause
from course.device.launch import Launch
from course.device.report import Report
from course.errors import UnsupportedError
from course.simulator.engine import state
from course.simulator.host import captures, registered
from course.simulator.host.captures import NodeType
from course.simulator.host.estimates import estimate, left_out
from course.simulator.host.faults import Halt as Halt
from course.simulator.host.faults import record_findings
from course.simulator.host.kernels import check_resident, kernel_at
from course.simulator.host.rectangles import FLOATS
from course.simulator.host.session import Pointer, Session, provides
from course.simulator.memory import TAG_NAMES, UNTYPED

LAUNCH_CONFIG = "6IQQQI"  # cudaLaunchConfig_t
LAUNCH_ATTRIBUTE = "i4x3i52x"  # cudaLaunchAttribute: its kind, and the start of its value
COOPERATIVE, CLUSTER_DIMENSION = 2, 4  # those kinds that are more than hints
MAX_LAUNCH_ATTRIBUTES = 64
MAX_TRIED_LAUNCHES = 8
MAX_TRIED_INSTRUCTIONS = 10**8  # of one launch, over all its threads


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
    launch_kernel(s, function, *sizes, arguments, shared, stream, cooperative=cooperative)


def launch_kernel(s: Session, function: int, *words: int, cooperative: bool = False) -> None:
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
        if capture := s.graphs.captures.get(queue):
            capture.is_broken = True
        raise s.refuse(Error.InvalidValue, refusal.cause, refusal.message, refusal.advice)
    if cooperative:
        check_resident(s, launch)

    def task(queue: int) -> None:
        if not s.fault and not s.sabotage.idle_kernels:  # nothing runs behind a fault
            arguments = registered.with_device_addresses(s, bytes(packed))
            with s.computing():
                run_kernel(s, launch, arguments, queue)

    if not captures.defer(s, queue, NodeType.KERNEL, task):
        task(queue)


def run_kernel(s: Session, launch: Launch, packed: bytes, queue: int) -> None:
    from course.simulator.host.launches import run_launch

    pointers = pointer_arguments(s, launch, packed)
    known = estimate(s, launch, packed, pointers) if s.timing.is_on else None
    is_in_graph = queue in s.ordering.lanes
    if left_out(s, launch, packed, pointers, known):
        s.submit_computation(queue, [], s.timing.launch_cost(known, is_in_graph))
        s.counts.launches += 1
        return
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
    report, touches, work, *_ = s.repeats.run(launch, packed, lambda: run_launch(s, launch, packed))

    for touch in touches:
        if touch.write:
            touch.allocation.written_at = s.site.line
    for pointer in pointers:
        assert pointer.allocation
        regions["tag"][pointer.allocation.slot] = UNTYPED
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
        try_other_axes(s, launch, packed, report)
    instructions = report.teamwork.instructions if report.teamwork else 0
    s.submit_computation(queue, touches, s.timing.launch_cost(known, is_in_graph, instructions))
    s.counts += report.counts
    s.counts.launches += 1
    if report.teamwork:
        s.launches.append(report.teamwork)
    s.counts.threads += launch.threads
    s.work += work
    s.kernel_output += report.stdout
    record_findings(s, report.findings)
    if report.is_cut_short:
        raise Halt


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
