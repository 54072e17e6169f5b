"""Each block's accesses to the arrays that a launch may write: to undo them, and to find overlaps."""

from course.simulator.engine import state as engine
from course.simulator.engine.native import bytes_at, compiled, inlined, machine_at, region_at
from course.simulator.engine.state import WAS_READ, WAS_UPDATED, WAS_WRITTEN, Region
from course.simulator.fast import state
from course.simulator.fast.native import address_of_region, entry_of, worker_at
from course.simulator.fast.state import Worker


@inlined
def copy_bytes(to: int, source: int, length: int) -> None:
    for index in range(length):
        bytes_at(to)[index] = bytes_at(source)[index]


@compiled
def log_access(worker: Worker, region: Region, at: int, length: int, action: int) -> None:
    if worker.log_length == state.MAX_LOG or worker.old_length + length > state.MAX_OLD_BYTES:
        worker.is_suspect = 1
        return
    entry = entry_of(worker, worker.log_length)
    worker.log_length += 1
    entry.block, entry.region, entry.flag = worker.block, address_of_region(region), 1 << action
    entry.at, entry.length, entry.old_at = at, length, worker.old_length
    if action != engine.READ:
        copy_bytes(worker.old_bytes + worker.old_length, region.data + at, length)
        worker.old_length += length


@compiled
def undo_stores(worker: Worker, first_entry: int) -> None:
    for index in range(worker.log_length - 1, first_entry - 1, -1):
        entry = entry_of(worker, index)
        if entry.flag != WAS_READ:
            place = region_at(entry.region).data + entry.at
            copy_bytes(place, worker.old_bytes + entry.old_at, entry.length)


@compiled
def tag_stores(worker: Worker, first_entry: int) -> None:
    for index in range(first_entry, worker.log_length):
        entry = entry_of(worker, index)
        region = region_at(entry.region)
        tags, tag = bytes_at(region.written + entry.at), region.tag
        for at in range(entry.length if entry.flag != WAS_READ else 0):
            tags[at] = tag


@inlined
def rivals_of(flag: int) -> int:
    """Two blocks may both read a cell, or both update it with atomics."""
    every = WAS_READ | WAS_WRITTEN | WAS_UPDATED
    return every if flag == WAS_WRITTEN else every & ~flag


def commit(address: int) -> None:
    """Hold each block in the log to the flags that others have left, and then add its own.

    Only one worker at a time may do this.
    """
    worker = worker_at(address)
    shift, first = machine_at(worker.machine).global_cell, 0
    while first < worker.log_length:
        last, block = first, entry_of(worker, first).block
        while last < worker.log_length and entry_of(worker, last).block == block:
            entry = entry_of(worker, last)
            flags, seen = bytes_at(region_at(entry.region).flags + (entry.at >> shift)), 0
            for cell in range(entry.length >> shift):
                seen |= flags[cell]
            if seen & rivals_of(entry.flag):
                worker.outcome = state.SUSPECT
            last += 1
        for index in range(first, last):
            entry = entry_of(worker, index)
            flags, flag = bytes_at(region_at(entry.region).flags + (entry.at >> shift)), entry.flag
            for cell in range(entry.length >> shift):
                flags[cell] |= flag
        first = last
    worker.log_length = 0
