"""Runs the first and the last block of a launch with every check, where the rest is left out."""

import math
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from course.device.arguments import pointers_among
from course.device.findings import Finding, Kind
from course.device.launch import Launch
from course.errors import UnsupportedError
from course.simulator.engine import state
from course.simulator.estimate.steering import is_steered_by_data
from course.simulator.execution import Execution
from course.simulator.explain import explain, merge_key
from course.simulator.memory import UNTYPED, Allocation, Memory, slot_of
from course.simulator.ranges import rewrite_for
from course.simulator.reruns import arrays_used, bytes_used
from course.simulator.unused_reads import save_tags

MAX_WORK, MAX_WORK_A_THREAD = 5 * 10**7, 4 * 10**5  # instructions, after which a block is stopped
MAX_COPIED = 2**25  # bytes, in all
# Values can cause these even where they steer no branch and no address.
FROM_VALUES = (Kind.UNINITIALISED, Kind.DIVISION_BY_ZERO)


class Scratch(Memory):
    """Another memory's arrays, for a launch that must not change them."""

    def __init__(self, memory: Memory, arguments: set[int], made_up: Collection[Allocation]):
        """`arguments` are the slots that most deserve a copy."""
        super().__init__()
        self.in_use, self.symbols = memory.in_use, memory.symbols
        self.made_up = {array.slot for array in made_up}
        self.borrowed: list[Allocation] = []
        for array in sorted(memory.slots.values(), key=lambda a: (a.slot not in arguments, a.size)):
            if array.space in (state.GLOBAL, state.CONSTANT) and array.freed_at is None:
                twin = replace(array)
                if memory.regions["complete"][array.slot] or array.slot in self.made_up:
                    twin.written = np.broadcast_to(np.uint8(UNTYPED), array.size)
                self.borrowed.append(self.place(twin))

    def copy_lent_arrays(self, except_in: set[int]) -> None:
        """Each that the launch may write to becomes a copy, or a blank if that would take long."""
        room = MAX_COPIED
        for array in (each for each in self.borrowed if each.slot not in except_in):
            is_complete = array.is_lent
            if array.size <= room or array.space == state.CONSTANT:
                room -= array.size
                array.data, array.written = array.data.copy(), array.written.copy()
            else:
                array.data, array.written = np.zeros((2, array.size), np.uint8)
                self.made_up.add(array.slot)
                is_complete = True
            self.place(array, is_complete)
        self.borrowed = [each for each in self.borrowed if each.slot in except_in]


def may_have_read(run: Execution, array: Allocation) -> bool:
    """Constant memory keeps no record, and an atomic is recorded as a write."""
    is_unrecorded = array.space == state.CONSTANT or run.machine["has_atomic"]
    return bool(is_unrecorded or bytes_used(run, array, state.READ).stop)


def findings_in_block(
    memory: Memory, launch: Launch, packed: bytes, block: int, made_up: Collection[Allocation]
) -> list[Finding] | None:
    """Only those that the whole launch would have too. None if the block's run shows nothing."""
    arguments = {slot_of(address) for _, address, _ in pointers_among(launch, packed)}
    scratch = Scratch(memory, arguments, made_up)
    budget = min(MAX_WORK, MAX_WORK_A_THREAD * math.prod(launch.block))
    run = Execution(scratch, launch, packed, budget, rewrite=rewrite_for(launch))
    tags = save_tags(scratch, launch, packed)
    run.keep_to(range(block, block + 1))
    run.run(may_refuse=False)

    unknown = [a for a in arrays_used(run) if a.slot in scratch.made_up and may_have_read(run, a)]
    if unknown and (
        any(array.space == state.CONSTANT for array in unknown)
        or is_steered_by_data(launch.module, launch.kernel.symbol)
    ):
        return None
    was_stopped = bool(run.stopped and run.stopped[0] == Kind.ENDLESS_LOOP)
    if unknown or was_stopped:  # only a whole run can show whether such a read is harmless
        run.findings["count"][:, state.UNWRITTEN] = 0
    doubtful = (Kind.ENDLESS_LOOP, *(FROM_VALUES if unknown else ()))
    return [each for each in explain(run, tags) if each.kind not in doubtful]


def check_end_blocks(
    memory: Memory, launch: Launch, packed: bytes, made_up: Collection[Allocation] = ()
) -> list[Finding] | None:
    """None if they cannot be checked alone. `memory` is left as it was."""
    if launch.cooperative:
        return None
    merged: dict[object, Finding] = {}
    for block in sorted({0, math.prod(launch.grid) - 1}):
        try:
            findings = findings_in_block(memory, launch, packed, block, made_up)
        except UnsupportedError:
            findings = None
        if findings is None:
            return list(merged.values()) or None
        for finding in findings:
            merged.setdefault(merge_key(finding), finding)
    return list(merged.values())
