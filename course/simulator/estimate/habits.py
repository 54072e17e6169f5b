"""Looks in a kernel's steps for what advice speaks of. No time depends on any of it."""

import numpy as np

from course.cuda.debuginfo import Kernel
from course.device.estimate import Conflict
from course.simulator.engine import state
from course.simulator.estimate.instructions import costs_of, is_remainder
from course.simulator.estimate.work import Work

MANY_TURNS = 8  # of a loop, for each thread


def conflict_among(work: Work, steps: list[int]) -> Conflict | None:
    """That of the step which has the most."""
    outline, sample = work.outline, work.sample
    in_shared = [index for index in steps if sample.counts["shared_requests"][index]]
    index = max(in_shared, key=work.assembly.conflicts.__getitem__, default=None)
    if index is None or not work.assembly.conflicts[index]:
        return None
    loads = (
        step
        for each, step in enumerate(outline.steps)
        if outline.reads[each] and each not in outline.in_registers
    )
    loaded = outline.computed_from(result for step in loads for result in step.results)
    if outline.steps[index].sources[0] in loaded:
        return Conflict.FROM_DATA
    stride = sample.accesses[index]["conflict_stride"]
    if not stride or index not in sample.row_bytes:
        return Conflict.WITHOUT_ROWS
    return Conflict.ALONG_A_ROW if stride % sample.row_bytes[index] else Conflict.DOWN_A_COLUMN


def divisions(work: Work) -> np.ndarray:
    """For each step, the instructions that it issues if it is one."""
    outline = work.outline
    divides = [
        step.name in ("div", "rem") or is_remainder(outline, index)
        for index, step in enumerate(outline.steps)
    ]
    return np.where(divides, work.assembly.issued, 0)


def stray_doubles(work: Work, kernel: Kernel) -> np.ndarray:
    """The same for steps on doubles, where floats are widened and no parameter has a double."""
    types = (each.type.target or each.type for each in kernel.parameters)
    is_meant = any(each.dtype in ("f8", "c16") or "double" in each.name.lower() for each in types)
    widens = any({"f32", "f64"} <= set(step.types) for step in work.outline.steps)
    on_doubles = np.array([cost.unit == "f64" for cost in costs_of(work.outline)])
    return np.where(on_doubles & widens & (not is_meant), work.assembly.issued, 0)


def repeated_stores(work: Work) -> np.ndarray:
    """For each step, its requests if it stores to one global address in every turn of a loop."""
    outline, counts = work.outline, work.sample.counts
    found = np.zeros(len(outline.steps))
    for index, loop in outline.loop_of.items():
        step = outline.steps[index]
        if step.name != "access" or step.action != state.WRITE or step.signal:
            continue
        is_local = step.sources[0] in outline.on_chip
        is_often = counts["warps"][index] >= MANY_TURNS * counts["warps"][0]
        if is_often and not is_local and step.sources[0] not in loop.written:
            found[index] = counts["global_requests"][index]
    return found


def shared_reads(work: Work) -> float:
    counts, steps = work.sample.counts, work.outline.steps
    reading = np.flatnonzero(work.outline.reads & (counts["shared_requests"] > 0))
    return float(sum(counts["lanes"][index] * steps[index].count for index in reading))
