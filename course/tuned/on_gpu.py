"""Runs a plan on a GPU, in as little of Python's time as it can.

It calls the driver's launch function directly, which takes about half as long as a CuPy kernel's call.
"""

import ctypes
import functools
import itertools
import operator
import struct
import threading
from collections.abc import Callable
from typing import Any

import cupy
from cupy.cuda import alloc, driver, get_current_stream, runtime

from course.errors import CourseError
from course.gpu import kernels
from course.tuned import built
from course.tuned.arrays import Array
from course.tuned.launches import Card, Given, Kernel, Launch, Plan


@functools.cache
def card(gpu: int) -> Card:
    device = cupy.cuda.Device(gpu)
    return Card(device.attributes["MultiProcessorCount"], int(device.compute_capability))


@functools.cache
def function_of(kernel: Kernel, gpu: int) -> Any:
    """A function belongs to the GPU that it was loaded on, and lasts while this cache holds it."""
    with cupy.cuda.Device(gpu):
        return kernels.only_function(built.ptx_of(kernel, kernels.architecture()))


def drivers_words(launch: Launch, gpu: int) -> tuple[int, ...]:
    """The function, the grid, the block and the shared memory."""
    with cupy.cuda.Device(gpu):
        function = function_of(launch.kernel, gpu)
        if launch.shared_bytes > function.max_dynamic_shared_size_bytes:
            function.max_dynamic_shared_size_bytes = launch.shared_bytes
        return function.kernel.ptr, *launch.grid, 1, launch.threads, 1, 1, launch.shared_bytes


def starter(plan: Plan, gpu: int) -> Callable[[Array, Array, Array, float, float], None]:
    """A function that starts the plan on the current stream."""
    if not plan.launches:
        return lambda *_: None
    launches = [drivers_words(launch, gpu) for launch in plan.launches]
    scratch_bytes = plan.scratch_bytes

    # A call lists its own values after the members, and `pick` puts each in its Given's place.
    members = [member for argument in plan.arguments for member in argument.members]
    places = [len(members) + x.value if isinstance(x, Given) else i for i, x in enumerate(members)]
    pick = operator.itemgetter(*places)
    packer = struct.Struct("".join(argument.codes for argument in plan.arguments))

    # The driver takes a pointer to each argument, and copies them during the launch.
    packed, in_use = ctypes.create_string_buffer(packer.size), threading.Lock()
    sizes = [struct.calcsize(argument.codes) for argument in plan.arguments]
    addresses = itertools.accumulate(sizes[:-1], initial=ctypes.addressof(packed))
    pointers = (ctypes.c_void_p * len(sizes))(*addresses)

    def start(a: Array, b: Array, c: Array, alpha: float, beta: float) -> None:
        if not runtime.getDevice() == a.data.device_id == b.data.device_id == gpu:
            raise CourseError(f"The arrays must all be on the current GPU, {runtime.getDevice()}.")
        if not driver.ctxGetCurrent():  # a new thread has none yet
            runtime.setDevice(gpu)
            runtime.free(0)
        values = [*members, a.data.ptr, b.data.ptr, c.data.ptr, alpha, beta]
        if scratch_bytes:
            scratch = [alloc(size) for size in scratch_bytes]  # the pool reuses it in stream order
            values += [each.ptr for each in scratch]
        stream = get_current_stream().ptr
        with in_use:
            packer.pack_into(packed, 0, *pick(values))
            for words in launches:
                driver.launchKernel(*words, stream, ctypes.addressof(pointers), 0)

    return start
