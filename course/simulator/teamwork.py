"""Measures how a finished launch shared its work out. Race records say who wrote each element last."""

import numpy as np

from course.device.launch import MAX_THREADS
from course.device.report import Teamwork
from course.simulator.engine import state
from course.simulator.execution import Execution

SAMPLE = 8192  # race records of each array, from the first element that was written


def last_writes(execution: Execution) -> np.ndarray:
    """The race records of elements in global memory that the launch wrote."""
    memory, cell_bits = execution.memory, int(execution.machine["global_cell"])
    history, found = execution.history, [np.zeros(0, np.int64)]
    for slot, allocation in memory.slots.items():
        region = memory.regions[slot]
        if allocation.space != state.GLOBAL or region["launch"] != memory.launches:
            continue
        first = (region["low"][state.WRITE] - region["start"]) >> cell_bits
        last = (region["high"][state.WRITE] - region["start"]) >> cell_bits
        if first < last:
            # A region's first table is that of the last writes.
            table = history[region["history"] - history.ctypes.data :].view(np.int64)
            records = table[first : min(last, first + SAMPLE)]
            found.append(records[records != 0])
    return np.concatenate(found)


def distinct(numbers: np.ndarray) -> int:
    """How many different numbers there are. None may be negative."""
    return int(np.count_nonzero(np.diff(np.sort(numbers), prepend=-1)))


def measure_teamwork(execution: Execution, stores: int) -> Teamwork:
    launch, machine, writes = execution.launch, execution.machine, last_writes(execution)
    blocks = np.searchsorted(execution.block_starts, writes >> state.TIME_SHIFT, side="right")
    threads = writes & state.THREAD_MASK
    return Teamwork(
        launch.kernel.name,
        launch.grid,
        launch.block,
        instructions=int(machine["thread_steps"]),
        abreast=int(machine["thread_steps"]) / max(int(machine["steps"]), 1),
        stores=stores,
        elements=len(writes),
        writers=distinct(blocks * MAX_THREADS + threads),
        writing_blocks=distinct(blocks),
    )
