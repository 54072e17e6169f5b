"""Decides whether a launch's reads of unwritten memory matter.

Right kernels make some: a thread past the edge sums a row that nobody loaded and stores nothing, or
a struct is copied with its padding. So the launch runs again with such values followed as unset
ones are. The reads are excused only if they all happen again, and no value is used.

Stores that are skipped at one edge are often skipped at another, where the element still holds the
previous tile's value. So such values are followed too, and their use denies the excuse.
"""

from collections import Counter
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from course.cuda.ptx import Place
from course.device.arguments import pointers_among
from course.device.launch import Launch
from course.errors import UnsupportedError
from course.simulator.engine import state
from course.simulator.execution import Execution
from course.simulator.memory import Memory
from course.simulator.naming import array_at
from course.simulator.reruns import rerun, run_until
from course.simulator.steps import HostRequest
from course.simulator.unset import follow_unwritten_memory

MAX_SAVED = 2**24  # bytes of one array
Tags = dict[int, np.ndarray]  # of some arrays, by slot
# A program may repeat one launch many times, to time it.
ANSWERS: WeakKeyDictionary[Memory, dict[tuple[Any, ...], bool]] = WeakKeyDictionary()


def save_tags(memory: Memory, launch: Launch, packed: bytes) -> Tags:
    """Before a launch. A kernel may load a partly set struct, change it, and store all of it back."""
    tags = {}
    for _, address, element in pointers_among(launch, packed):
        array = memory.find(address) if element.is_struct and not element.const else None
        if array and array.size <= MAX_SAVED and array.written.any() and not array.written.all():
            tags[array.slot] = array.written.copy()
    return tags


def unwritten_reads(run: Execution) -> Counter[Place]:
    counts, reads = run.findings["count"][:, state.UNWRITTEN], Counter[Place]()
    for site in np.flatnonzero(counts):
        reads[run.program.steps[site].statement.place] += int(counts[site])
    return reads


def atomic_meets_garbage(run: Execution) -> bool:
    return bool(run.findings["count"][run.code["action"] != state.READ, state.UNWRITTEN].any())


def are_harmless(run: Execution, tags: Tags) -> bool:
    reads, launch = unwritten_reads(run), run.launch
    if not reads or run.stopped or atomic_meets_garbage(run):
        return False
    answers = ANSWERS.setdefault(run.memory, {})
    key = (launch.kernel.symbol, launch.grid, launch.block, run.arguments, *reads.items())
    if key not in answers:
        try:
            answers[key] = not is_overwritten(run, tags) and stay_unused(run, tags)
        except UnsupportedError:  # the slower run is past the simulator's limits
            answers[key] = False
    return answers[key]


def is_overwritten(run: Execution, tags: Tags) -> bool:
    """As by `sum[i] += x`. A second run could not make that read again."""
    events = run.findings[:, state.UNWRITTEN]
    for site in np.flatnonzero(events["count"]):
        address, ins = int(events["address"][site]), run.code[site]
        array = run.memory.find(address)
        if not array or array.space != state.GLOBAL or array.slot in tags:
            continue
        if array.written[address - array.address :][: ins["size"] * ins["count"]].all():
            return True
    return False


def stay_unused(run: Execution, tags: Tags) -> bool:
    again = rerun(run, follow_unwritten_memory)
    prints = any(step.request is HostRequest.PRINTF for step in again.program.steps)
    for slot, allocation in again.memory.slots.items():
        allocation.written[:] = tags.get(slot, allocation.written)
        array, region = array_at(again, allocation.address), again.memory.regions[slot]
        assert array
        # The arguments of a printf have no name either.
        region["is_piece"] = allocation.space == state.LOCAL and not array.name and not prints
        if region["is_piece"] or (array.type.is_struct and array.type.size > 1):
            region["struct_size"] = array.type.size
    if run_until(again, state.UNSET_VALUE) or again.stopped or atomic_meets_garbage(again):
        return False
    return unwritten_reads(again) >= unwritten_reads(run)
