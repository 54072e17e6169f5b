"""Measures the table of the GPU in this computer, with the kernels in card.cu."""

import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cupy
import cupyx  # type: ignore[import-not-found]
import numpy as np

from course.cuda.source import read_source
from course.device.card import Card
from course.gpu import kernels
from course.gpu.stopwatch import seconds_of
from course.gpu.worker import card_name

THREADS, LINE_WORDS = 256, 32
LARGE = 2**28  # bytes: far more than any L2 holds
HOST_BYTES = 2**26
SPECIAL_LANES = 16  # in a multiprocessor, for functions such as ex2
OPERATIONS = {  # of one lane in one update
    "f32": 2, "f64": 2, "f16": 4, "special": 1,
    "tensor f16": 128, "tensor tf32": 64, "tensor s8": 256, "tensor f64": 16,
}  # fmt: skip


def time_kernel(name: str, blocks: int, *arguments: Any, threads: int = THREADS) -> float:
    function = kernels.load(read_source(Path(__file__).with_suffix(".cu"))).get_function(name)
    typed = tuple(np.int32(each) if isinstance(each, int) else each for each in arguments)
    return seconds_of(lambda: function((blocks,), (threads,), typed))


def latency_seconds(kernel: str, size: int) -> float:
    """Of one load, among those that go round `size` bytes a line at a time, in a random order."""
    order = np.random.default_rng(0).permutation(size // 4 // LINE_WORDS) * LINE_WORDS
    ring = cupy.zeros(size // 4, np.uint32)
    ring[cupy.asarray(order)] = cupy.asarray(np.roll(order, 1))
    steps = 2**14
    return time_kernel(kernel, 1, ring, steps, cupy.zeros(1, np.uint32), threads=1) / steps


def peak_flops(multiprocessors: int) -> dict[str, float]:
    peaks: dict[str, float] = {}
    blocks, turns = 16 * multiprocessors, 64
    for unit, operations in OPERATIONS.items():
        if unit.startswith("tensor") and kernels.architecture() < 80:
            peaks[unit] = peaks["f64" if unit.endswith("f64") else "f16"]  # it lacks these forms
        else:
            data = cupy.zeros(8 * THREADS * 16, np.uint8)
            seconds = time_kernel(unit.replace(" ", "_"), blocks, turns, data)
            peaks[unit] = blocks * THREADS * turns * 128 * operations / seconds
    return peaks


def host_seconds(copy: Callable[[], object]) -> float:
    """By the host's clock, since it does part of the work."""
    times = []
    for _ in range(9):
        start = time.perf_counter()
        copy()
        cupy.cuda.Device().synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def copy_seconds(host: np.ndarray) -> tuple[float, float]:
    """To the device, and back."""
    host[:] = 1
    device, runtime = cupy.empty_like(host), cupy.cuda.runtime
    here, there, size = host.ctypes.data, device.data.ptr, host.nbytes
    return (
        host_seconds(lambda: runtime.memcpy(there, here, size, runtime.memcpyHostToDevice)),
        host_seconds(lambda: runtime.memcpy(here, there, size, runtime.memcpyDeviceToHost)),
    )


def measure_card(typical_error: float) -> Card:
    facts = cupy.cuda.Device().attributes
    multiprocessors, l2_bytes = facts["MultiProcessorCount"], facts["L2CacheSize"]
    peaks = peak_flops(multiprocessors)  # first, so that the clock has risen for the rest
    clock = (
        peaks["special"] / multiprocessors / SPECIAL_LANES
    )  # the driver gives only a nominal one
    source, target = (cupy.random.random(LARGE // 4, np.float32) for _ in range(2))
    cached = 2 ** (l2_bytes // 3).bit_length() // 2  # bytes: a power of two that L2 keeps
    blocks, threads = 2**15, 2**15 * THREADS
    reading = time_kernel("read_l2", blocks, source, cached // 16 - 1, target)
    writing = time_kernel("write_l2", blocks, target, cached // 4 - 1, 1)
    scattering = time_kernel("write_l2", blocks, target, cached // 4 - 1, LINE_WORDS + 8)
    pageable = copy_seconds(np.empty(HOST_BYTES, np.uint8))
    pinned = copy_seconds(cupyx.empty_pinned(HOST_BYTES, np.uint8))
    return Card(
        name=card_name(),
        multiprocessors=multiprocessors,
        clock=clock,
        most_threads=facts["MaxThreadsPerMultiProcessor"],
        most_blocks=facts.get("MaxBlocksPerMultiprocessor", 16),
        registers=facts["MaxRegistersPerMultiprocessor"],
        shared_bytes=facts["MaxSharedMemoryPerMultiprocessor"],
        l2_bytes=l2_bytes,
        memory_bandwidth=2 * LARGE / time_kernel("copy", LARGE // 16 // THREADS, source, target),
        l2_bandwidth=threads * 8 * 16 / reading,
        l2_write_bandwidth=threads * 8 * 4 / writing,
        l2_line_writes=threads * 8 / scattering,
        shared_latency=clock * latency_seconds("chase_shared", 4096),
        l1_latency=clock * latency_seconds("chase", 4096),
        l2_latency=clock * latency_seconds("chase", min(cached, 2**20)),
        memory_latency=clock * latency_seconds("chase", LARGE),
        launch_seconds=time_kernel("nothing", 1, threads=32),
        block_seconds=time_kernel("nothing", 2**20, threads=32) / 2**20,
        integer_atomic_seconds=time_kernel("add_integers", 4096, target, 0) / (4096 * THREADS),
        float_atomic_seconds=time_kernel("add_floats", 4096, source, 0) / (4096 * THREADS),
        peak_flops=peaks,
        pageable_to_device=HOST_BYTES / pageable[0],
        pageable_to_host=HOST_BYTES / pageable[1],
        pinned_to_device=HOST_BYTES / pinned[0],
        pinned_to_host=HOST_BYTES / pinned[1],
        copy_seconds=statistics.mean(copy_seconds(np.empty(4, np.uint8))),
        typical_error=typical_error,
    )
