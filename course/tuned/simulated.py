"""Runs a plan on the simulator."""

import ctypes
import struct

import numpy as np

from course.cuda.compiler import SIMULATED_ARCHITECTURE, compile_module
from course.cupy_subset import streams
from course.device import launch as device_launch
from course.device.launch import MAX_SHARED_BYTES, dim3
from course.device.report import Report
from course.errors import CourseError
from course.simulator import device
from course.simulator.estimate.guarded import estimate_or_refuse
from course.simulator.memory import Memory
from course.tuned.arrays import Array, Layout, address, on_the_host, reach
from course.tuned.launches import Card, Given, Launch, Plan

CARD = Card(132, SIMULATED_ARCHITECTURE, is_simulated=True)  # as many multiprocessors as an H100


def share(memory: Memory, given: Array) -> int:
    """The simulator works on the array's own bytes, so any view will do."""
    array = on_the_host(given)
    offsets = reach(Layout(array.shape, array.strides, array.dtype))
    low, high = (address(array) + offset for offset in offsets)
    own = np.ctypeslib.as_array((ctypes.c_uint8 * (high - low)).from_address(low))
    allocation = memory.allocate(high - low, own)
    memory.fill(allocation)
    return allocation.address + address(array) - low


def simulate(memory: Memory, planned: Launch, packed: bytes) -> Report:
    module, shared = compile_module(planned.kernel.source()), planned.shared_bytes
    grid, block, limit = dim3(planned.grid), dim3(planned.threads), max(shared, MAX_SHARED_BYTES)
    launch = device_launch.Launch(module, module.kernels[0], grid, block, shared, limit)
    if streams.CLOCK.events:  # the CuPy subset is timing
        seconds = estimate_or_refuse(memory, launch, packed).seconds
        streams.get_current_stream().add_work(seconds, streams.LIBRARY_CALL)
    report = device.run(memory, launch, packed)
    if report.findings:
        first = report.findings[0]
        if first.kind == "endless-loop":  # these loops end, but only after a block's budget
            raise CourseError(
                f"k is too long for {first.file} on the simulator. "
                "Use a smaller one, or gemm's top rung, which splits k."
            )
        raise CourseError(f"{first.file}, line {first.line}: {first.sentence()}")
    return report


def run(plan: Plan, a: Array, b: Array, c: Array, alpha: float, beta: float) -> list[Report]:
    memory = Memory()
    scratch = [memory.allocate(size).address for size in plan.scratch_bytes]
    given = [share(memory, a), share(memory, b), share(memory, c), alpha, beta, *scratch]
    packed = b"".join(
        struct.pack(codes, *(given[x.value] if isinstance(x, Given) else x for x in members))
        for codes, members in plan.arguments
    )
    return [simulate(memory, launch, packed) for launch in plan.launches]
