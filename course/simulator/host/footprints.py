"""The bytes of global memory that a finished launch used, and how. Its race records tell."""

from collections.abc import Iterator

import numpy as np

from course.simulator.engine import state
from course.simulator.execution import Execution
from course.simulator.host.ordering import Manner, Touch
from course.simulator.host.patterns import Cells
from course.simulator.memory import Allocation

MAX_FLAG_BYTES = 16


def touches_of(execution: Execution) -> list[Touch]:
    memory, code = execution.memory, execution.code
    is_shared_use = (code["signal"] != 0) | (code["action"] == state.ATOMIC)
    manners = np.where(is_shared_use, Manner.ATOMIC, Manner.PLAIN)
    manners[code["action"] == state.SWAP] = Manner.SWAP
    return [
        touch
        for slot, allocation in memory.slots.items()
        if allocation.space == state.GLOBAL and memory.regions["launch"][slot] == memory.launches
        for touch in touches_in(execution, allocation, manners)
    ]


def touches_in(
    execution: Execution, allocation: Allocation, manners: np.ndarray
) -> Iterator[Touch]:
    """`manners` has one for each instruction."""
    region, history = execution.memory.regions[allocation.slot], execution.history
    cell_size = 1 << int(execution.machine["global_cell"])
    length = allocation.size // cell_size + 1
    tables = history[region["history"] - history.ctypes.data :].view(np.int64)
    wanted = [(state.READS, state.READ), (state.LAST_WRITES, state.WRITE)]
    if execution.machine["has_atomic"]:
        wanted.append((state.UPDATES, state.WRITE))
    are_all_plain = not manners.any()
    for table, side in wanted:
        first = int(region["low"][side] - region["start"]) // cell_size
        last = int(region["high"][side] - region["start"]) // cell_size
        if first >= last:
            continue
        stamps = tables[table * length :][first:last]
        used = {Manner.PLAIN: stamps != 0}
        if not are_all_plain:
            of_cells = manners[(stamps >> state.SITE_SHIFT) % state.MAX_SITES]
            used = {manner: (stamps != 0) & (of_cells == manner) for manner in Manner}
        for manner, cells in used.items():
            if cells.any():
                yield touch_of(allocation, first, cells, cell_size, side == state.WRITE, manner)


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
