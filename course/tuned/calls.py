"""Runs a planned launch on whichever device holds its arrays."""

import ctypes
import functools
import struct
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from course.cuda.compiler import compile_module
from course.cuda.source import Source, read_source
from course.cupy_subset import streams
from course.device.launch import MAX_SHARED_BYTES, Launch, dim3
from course.device.report import Report
from course.errors import CourseError
from course.system import material
from course.tuned.arrays import Array, address, layout, on_the_host, reach

Struct = tuple[str, Sequence[Any]]  # its format for `struct`, where P is an array, and its members


class Kernel(NamedTuple):
    file: str  # under kernels/
    instance: str = ""  # of a template, such as "f<float, 3>(Batch<float>)"
    shared_bytes: int = 0

    def source(self) -> Source:
        source = read_source(material.KERNELS / self.file)
        wanted = f"\ntemplate __global__ void {self.instance};" if self.instance else ""
        return replace(source, text=source.text + wanted, name=self.file)


class Call(NamedTuple):
    kernel: Kernel
    blocks: int
    threads: int
    arguments: Sequence[Struct]
    on_gpu: bool


def pack(codes: str, members: Sequence[Any], address_of: Callable[[Array], int]) -> bytes:
    pairs = zip(codes, members, strict=True)
    return struct.pack(codes, *[address_of(each) if code == "P" else each for code, each in pairs])


def simulate(call: Call) -> Report:
    from course.simulator import device
    from course.simulator.estimate.guarded import estimate_or_refuse
    from course.simulator.memory import Memory

    memory = Memory()

    def share(given: Array) -> int:
        """The simulator works on the array's own bytes, so any view will do."""
        array = on_the_host(given)
        low, high = (address(array) + offset for offset in reach(layout(array)))
        own = np.ctypeslib.as_array((ctypes.c_uint8 * (high - low)).from_address(low))
        allocation = memory.allocate(high - low, own)
        memory.fill(allocation)
        return allocation.address + address(array) - low

    module, shared = compile_module(call.kernel.source()), call.kernel.shared_bytes
    grid, block = dim3(call.blocks), dim3(call.threads)
    launch = Launch(module, module.kernels[0], grid, block, shared, max(shared, MAX_SHARED_BYTES))
    packed = b"".join(pack(*each, share) for each in call.arguments)
    if streams.CLOCK.events:  # the CuPy subset is timing
        seconds = estimate_or_refuse(memory, launch, packed).seconds
        streams.get_current_stream().add_work(seconds, streams.LIBRARY_CALL)
    return device.run(memory, launch, packed)


@functools.cache
def function_of(kernel: Kernel, card: int) -> Any:
    """`card` only keys the cache: a function belongs to the GPU that it was loaded on."""
    from course.gpu import kernels

    return kernels.only_function(kernel.source(), kernel.shared_bytes)


@functools.lru_cache(maxsize=64)
def by_value(packed: bytes) -> np.ndarray:
    """CuPy passes a NumPy array of one element by value."""
    return np.frombuffer(packed, f"V{len(packed)}")


def start_on_gpu(call: Call) -> None:
    function = function_of(call.kernel, sys.modules["cupy"].cuda.runtime.getDevice())
    arguments = tuple([by_value(pack(*each, address)) for each in call.arguments])
    function((call.blocks,), (call.threads,), arguments, shared_mem=call.kernel.shared_bytes)


def run(calls: Sequence[Call]) -> None:
    for call in (each for each in calls if each.blocks):
        if call.on_gpu:
            start_on_gpu(call)
        elif findings := simulate(call).findings:
            first = findings[0]
            raise CourseError(f"{first.file}, line {first.line}: {first.sentence()}")
