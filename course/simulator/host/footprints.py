"""The bytes of global memory that a finished launch used, and how. Its records tell."""

from collections.abc import Iterator

import numpy as np

from course.simulator.engine import state
from course.simulator.execution import Execution
from course.simulator.host.ordering import Manner, Touch
from course.simulator.host.patterns import Cells
from course.simulator.memory import Allocation
from course.simulator.records import FLAG_OF_TABLE, cells_used, flags_of, stamps_of
from course.simulator.reruns import arrays_used

MAX_FLAG_BYTES = 16


def touches_of(execution: Execution) -> list[Touch]:
    code = execution.code
    is_shared_use = (code["signal"] != 0) | (code["action"] == state.ATOMIC)
    manners = np.where(is_shared_use, Manner.ATOMIC, Manner.PLAIN)
    manners[code["action"] == state.SWAP] = Manner.SWAP
    return [
        touch
        for allocation in arrays_used(execution)
        if allocation.space == state.GLOBAL
        for touch in touches_in(execution, allocation, manners)
    ]


def touches_in(
    execution: Execution, allocation: Allocation, manners: np.ndarray
) -> Iterator[Touch]:
    """`manners` has one for each instruction."""
    cell_size = 1 << int(execution.machine["global_cell"])
    flags = flags_of(execution, allocation)
    has_signals = execution.code["signal"].any() or Manner.SWAP in manners
    for table, flag in FLAG_OF_TABLE.items():
        side = state.READ if table == state.READS else state.WRITE
        span = cells_used(execution, allocation, side)
        is_used = flags[span] & flag != 0
        used = {Manner.ATOMIC if table == state.UPDATES else Manner.PLAIN: is_used}
        if has_signals and len(stamps := stamps_of(execution, allocation, table)):
            of_cells = manners[(stamps[span] >> state.SITE_SHIFT) % state.MAX_SITES]
            used = {manner: is_used & (of_cells == manner) for manner in Manner}
        for manner, cells in used.items():
            if cells.any():
                is_write = side == state.WRITE
                yield touch_of(allocation, span.start, cells, cell_size, is_write, manner)


def touch_of(
    allocation: Allocation, first: int, cells: np.ndarray, size: int, write: bool, manner: Manner
) -> Touch:
    """`cells` says which are used, from the cell `first` on."""
    low, high = int(cells.argmax()), len(cells) - int(cells[::-1].argmax())
    start, stop, cells = (first + low) * size, (first + high) * size, cells[low:high]
    pattern = None if cells.all() else Cells(np.packbits(cells).tobytes(), size)
    may_be_a_flag = write and manner is Manner.PLAIN and stop - start <= MAX_FLAG_BYTES
    value = allocation.data[start:stop].tobytes() if may_be_a_flag else b""
    return Touch(allocation, start, stop, write, pattern, manner, value)
