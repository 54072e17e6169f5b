"""Reads what a launch has recorded of its accesses to each array in global memory."""

import numpy as np

from course.simulator.engine import state
from course.simulator.execution import Execution
from course.simulator.memory import Allocation

FLAG_OF_TABLE = {
    state.READS: state.WAS_READ,
    state.LAST_WRITES: state.WAS_WRITTEN,
    state.UPDATES: state.WAS_UPDATED,
}


def cell_count(run: Execution, array: Allocation) -> int:
    return (array.size >> int(run.machine["global_cell"])) + 1


def cells_used(run: Execution, array: Allocation, side: int) -> slice:
    """From the first cell that it read, or wrote, to the last. It may be empty."""
    region, cell_bits = run.memory.regions[array.slot], int(run.machine["global_cell"])
    if region["launch"] != run.machine["number"] or not region["high"][side]:
        return slice(0, 0)
    first, last = (int(region[end][side]) - array.address for end in ("low", "high"))
    return slice(first >> cell_bits, last >> cell_bits)


def history_of(run: Execution, array: Allocation) -> np.ndarray:
    """The bytes from its records on. There are none if the interpreter has not used it."""
    region = run.memory.regions[array.slot]
    if region["launch"] != run.machine["number"] or not region["history"]:
        return np.zeros(0, np.uint8)
    return run.history[region["history"] - run.history.ctypes.data :]


def stamps_of(run: Execution, array: Allocation, table: int) -> np.ndarray:
    """One for each cell, from a table such as state.LAST_WRITES; or none, where that is not kept."""
    if array.slot in run.inputs or table >= run.machine["records_per_cell"]:
        return np.zeros(0, np.int64)
    cells = cell_count(run, array)
    return history_of(run, array).view(np.int64)[table * cells :][:cells]


def flags_of(run: Execution, array: Allocation) -> np.ndarray:
    """For each cell, such as state.WAS_READ."""
    if array.slot in run.flags:
        return run.flags[array.slot]
    flags = np.zeros(cell_count(run, array) + state.WORD_BYTES, np.uint8)  # to read in whole words
    if array.slot in run.inputs:
        used = cells_used(run, array, state.READ)
        flags[used] = history_of(run, array)[used]
    for table, flag in FLAG_OF_TABLE.items():
        used = cells_used(run, array, state.READ if table == state.READS else state.WRITE)
        if len(stamps := stamps_of(run, array, table)):
            flags[used] |= (stamps[used] != 0) * np.uint8(flag)
    return flags
