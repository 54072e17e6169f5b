"""A kernel's attributes, and how many of its blocks a multiprocessor holds at once."""

import math
from collections.abc import Mapping

from course.cuda.compiler import SIMULATED_ARCHITECTURE
from course.cuda.constants import Error
from course.cuda.properties import SIMULATED
from course.device.findings import Cause
from course.device.launch import MAX_SHARED_BYTES, MAX_THREADS, Launch
from course.simulator.host import thrust
from course.simulator.host.session import Session, provides

MAX_DYNAMIC_SHARED, CARVEOUT = 8, 9  # of cudaFuncAttribute
LARGE_GPU = 132  # multiprocessors, as in an H100
NO_PREFERENCE = -1
SHARED_UNIT = 128  # a block's shared memory is a whole number of these
REGISTERS_NOTE = (
    "The simulator has no registers or local frames to count. cudaFuncGetAttributes gives 0 for "
    "them, and a GPU's occupancy may be lower than the simulator's."
)


def kernel_at(s: Session, address: int) -> Launch:
    module, symbol = s.executable.module, s.registered.get(address)
    kernel = next((k for k in module.kernels if k.symbol == symbol), None) if module else None
    if not module or not kernel:
        raise s.refuse(
            Error.InvalidDeviceFunction,
            Cause.NOT_A_KERNEL,
            f"{s.function} needs a __global__ function.",
        )
    limit = s.preferences.get(("shared limit", address), MAX_SHARED_BYTES)
    return thrust.as_called_at(s.site, Launch(module, kernel, (1, 1, 1), (1, 1, 1), 0, limit))


def static_shared(launch: Launch) -> int:
    data = launch.module.ptx.data
    return sum(
        data[n].size
        for n in launch.module.ptx.entries[launch.kernel.symbol].symbols
        if data[n].space == "shared"
    )


def max_threads(launch: Launch) -> int:
    return launch.module.ptx.entries[launch.kernel.symbol].max_threads or MAX_THREADS


@provides("cudaFuncSetAttribute")
def set_attribute(s: Session, function: int, attribute: int, value: int) -> None:
    total = static_shared(kernel_at(s, function)) + value
    most = SIMULATED["MaxSharedMemoryPerBlockOptin"]
    if attribute == CARVEOUT:
        s.preferences["carveout", function] = value
    elif attribute == MAX_DYNAMIC_SHARED:
        if not 0 <= total <= most:
            message = f"A block can have at most {most:,} bytes of shared memory, not {total:,}."
            raise s.refuse(Error.InvalidValue, Cause.TOO_MUCH_SHARED, message)
        s.preferences["shared limit", function] = total


@provides("cudaFuncSetCacheConfig", "cudaFuncSetSharedMemConfig")
def hint(s: Session, function: int) -> None:
    kernel_at(s, function)


@provides("cudaFuncGetAttributes")
def get_attributes(s: Session, attributes: int, function: int) -> None:
    launch = kernel_at(s, function)
    s.notes[REGISTERS_NOTE] = None
    constant_bytes = local_bytes = registers = cache_mode = 0
    sizes = static_shared(launch), constant_bytes, local_bytes
    versions = SIMULATED_ARCHITECTURE, SIMULATED_ARCHITECTURE  # of the PTX and of the binary
    max_dynamic_shared = launch.shared_limit - static_shared(launch)
    carveout = s.preferences.get(("carveout", function), NO_PREFERENCE)
    numbers = max_threads(launch), registers, *versions, cache_mode, max_dynamic_shared, carveout
    s.store(attributes, "3Q7i", *sizes, *numbers)  # the start of a cudaFuncAttributes


def blocks_that_fit(threads: int, shared: int, device: Mapping[str, int] = SIMULATED) -> int:
    """On one multiprocessor of a device with these attributes, if it has enough registers."""
    warps = math.ceil(threads / device["WarpSize"])
    shared_units = math.ceil((shared + device["ReservedSharedMemoryPerBlock"]) / SHARED_UNIT)
    return min(
        device["MaxBlocksPerMultiprocessor"],
        device["MaxThreadsPerMultiProcessor"] // device["WarpSize"] // warps,
        device["MaxSharedMemoryPerMultiprocessor"] // SHARED_UNIT // shared_units,
    )


def resident_blocks(launch: Launch, threads: int, dynamic_shared: int) -> int:
    shared = static_shared(launch) + dynamic_shared
    can_launch = threads <= MAX_THREADS and 0 <= shared <= launch.shared_limit
    return blocks_that_fit(threads, shared) if can_launch else 0


def check_positive(s: Session, number: int, what: str) -> None:
    if number < 1:
        message = f"{s.function} is given {number} for {what}, which must be at least 1."
        raise s.refuse(Error.InvalidValue, Cause.EMPTY_LAUNCH, message)


@provides(
    "cudaOccupancyMaxActiveBlocksPerMultiprocessor",
    "cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags",
)
def occupancy(s: Session, result: int, function: int, count: int, size: int) -> None:
    launch = kernel_at(s, function)
    check_positive(s, count, "the block's size")
    s.notes[REGISTERS_NOTE] = None
    s.store(result, "i", resident_blocks(launch, threads=count, dynamic_shared=size))


@provides("cudaOccupancyAvailableDynamicSMemPerBlock")
def available_shared(s: Session, result: int, function: int, count: int, size: int) -> None:
    launch = kernel_at(s, function)
    check_positive(s, count, "the number of blocks")
    check_positive(s, size, "the block's size")
    if count > (most := resident_blocks(launch, threads=size, dynamic_shared=0)):
        message = f"A multiprocessor holds only {most} such blocks, and not {count:,}."
        raise s.refuse(Error.InvalidValue, Cause.GRID_NOT_RESIDENT, message)
    s.store(result, "Q", min(share_of_each(count), launch.shared_limit) - static_shared(launch))


def share_of_each(blocks: int, device: Mapping[str, int] = SIMULATED) -> int:
    """Bytes of a multiprocessor's shared memory. Like CUDA, this overlooks those that it reserves."""
    return device["MaxSharedMemoryPerMultiprocessor"] // SHARED_UNIT // blocks * SHARED_UNIT


def check_resident(s: Session, launch: Launch) -> None:
    """The blocks of a cooperative launch wait for each other, so all must fit at once."""
    each = resident_blocks(launch, math.prod(launch.block), launch.shared_bytes)
    multiprocessors, blocks = SIMULATED["MultiProcessorCount"], math.prod(launch.grid)
    if blocks <= each * multiprocessors:
        return
    if not s.knows_the_device and blocks <= each * LARGE_GPU:  # it was written for a larger one
        s.notes[
            f"Line {s.site.line}: this cooperative launch works only on a GPU with at least "
            f"{math.ceil(blocks / each)} multiprocessors. Size its grid from multiProcessorCount."
        ] = None
    else:
        raise s.refuse(
            Error.CooperativeLaunchTooLarge,
            Cause.GRID_NOT_RESIDENT,
            f"A cooperative launch needs all its blocks on the device at once. This grid has "
            f"{blocks:,}, and each of the simulator's {multiprocessors} multiprocessors holds {each}.",
            "Multiply the answer of cudaOccupancyMaxActiveBlocksPerMultiprocessor by "
            "multiProcessorCount, launch no more blocks than that, and let each loop over the work.",
        )
