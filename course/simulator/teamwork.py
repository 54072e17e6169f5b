"""Measures how a finished launch shared its work out. Race records say who wrote each element last."""

import numpy as np

from course.device.launch import MAX_THREADS
from course.device.report import Teamwork
from course.simulator.engine import state
from course.simulator.execution import Execution
from course.simulator.memory import Allocation
from course.simulator.records import cells_used, stamps_of
from course.simulator.reruns import arrays_used

SAMPLE = 8192  # race records of each array, from the first element that was written


def last_writes_to(execution: Execution, allocation: Allocation) -> np.ndarray:
    """The race records of an array's elements that the launch wrote."""
    written = cells_used(execution, allocation, state.WRITE)
    records = stamps_of(execution, allocation, state.LAST_WRITES)[written][:SAMPLE]
    return np.asarray(records[records != 0])


def last_writes(execution: Execution) -> np.ndarray:
    arrays = [array for array in arrays_used(execution) if array.space == state.GLOBAL]
    return np.concatenate([np.zeros(0, np.int64), *(last_writes_to(execution, a) for a in arrays)])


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
