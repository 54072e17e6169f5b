"""Finishes a launch that the interpreter has begun, or else leaves it just as it was."""

import numpy as np
import psutil
from numba.core import event

from course.simulator.engine import state as engine
from course.simulator.execution import Execution
from course.simulator.fast import worker
from course.simulator.fast.snapshot import PIECE, Snapshot
from course.simulator.fast.stretches import is_supported
from course.simulator.fast.team import Team
from course.simulator.memory import Allocation
from course.system import waiting

SIDES = {engine.READ: engine.WAS_READ, engine.WRITE: engine.WAS_WRITTEN | engine.WAS_UPDATED}


def usable_cores() -> int:
    affinity = getattr(psutil.Process(), "cpu_affinity", None)  # macOS has none
    return len(affinity()) if affinity else psutil.cpu_count() or 1


def finish(run: Execution) -> int | None:
    """`run` is about to start a block, and has found nothing so far.

    If one block stands in the way, this gives its number.
    """
    if not all(map(is_supported, run.program.steps)):
        return None
    with (
        event.install_recorder("numba:compile") as compilations,
        waiting.building("the simulator", 10, lambda: compilations.buffer),
    ):
        worker.build()
    team = Team(run, usable_cores())
    snapshot = Snapshot(filter(run.may_write, team.arrays))
    if not team.run():
        snapshot.restore()
        return team.suspect_block
    worker.add_totals(run, team.totals)
    run.spared_work = max(int(team.totals[worker.WORK]) - team.effort, 0)
    run.flags = team.flags
    for array in team.arrays:
        if any(each.run.memory.regions["is_used"][array.slot] for each in team.workers):
            note_use(run, array)
    run.machine["block"], run.machine["pause"] = team.blocks - 1, engine.FINISHED
    return None


def first_with(flags: np.ndarray, wanted: int) -> int | None:
    for start in range(0, len(flags), PIECE):
        if (piece := flags[start : start + PIECE] & wanted).max():
            return start + int((piece != 0).argmax())
    return None


def note_use(run: Execution, array: Allocation) -> None:
    """Leave its region as the interpreter would have."""
    region, cell_bits = run.memory.regions[array.slot], int(run.machine["global_cell"])
    for side, flags in SIDES.items():
        if (first := first_with(run.flags[array.slot], flags)) is not None:
            if region["launch"] != run.machine["number"]:
                region["launch"], region["history"], region["high"] = run.machine["number"], 0, 0
            last = len(run.flags[array.slot]) - (
                first_with(run.flags[array.slot][::-1], flags) or 0
            )
            region["low"][side] = array.address + (first << cell_bits)
            region["high"][side] = array.address + (last << cell_bits)
