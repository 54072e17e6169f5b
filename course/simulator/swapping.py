"""Finds a launch that gives its block first and its grid second, by trying it the other way round."""

import math
from dataclasses import replace

from course.device.findings import Finding, Kind, Space
from course.device.launch import WARP_SIZE, Launch
from course.errors import UnsupportedError
from course.simulator.axes import MAX_BYTES, MAX_THREADS_IN_ALL, footprint_of
from course.simulator.memory import Memory


def exchanged(launch: Launch) -> Launch:
    return replace(launch, grid=launch.block, block=launch.grid)


def is_like_a_block(launch: Launch) -> bool:
    """Does the grid's size look like one for a block: whole warps, or the shape of a shared tile?"""
    module, blocks = launch.module, math.prod(launch.grid)
    symbols = module.ptx.entries[launch.kernel.symbol].symbols
    tiles = [module.variable(s) for s in symbols if module.ptx.data[s].space == "shared"]
    fits_a_tile = any(math.prod(tile.type.shape) == blocks for tile in tiles)
    return blocks > 1 and (fits_a_tile or blocks % WARP_SIZE == 0)


def look_swapped(
    memory: Memory, launch: Launch, packed: bytes, budget: int, findings: list[Finding]
) -> bool:
    """The other way round must have no finding, and write all that this launch did.

    Smaller blocks alone can hide a mistake such as a missing barrier. So the launch must misuse a
    tile, or leave out part of an output that the other way round writes in full.
    """
    is_small = 0 < memory.in_use <= MAX_BYTES and launch.threads <= MAX_THREADS_IN_ALL
    if not is_small or launch.grid == launch.block or not is_like_a_block(launch):
        return False
    misuses_tile = any(
        finding.space == Space.SHARED and finding.kind in (Kind.OUT_OF_BOUNDS, Kind.UNINITIALISED)
        for finding in findings
    )
    try:
        after = footprint_of(memory, packed, budget, exchanged(launch))
        if not after.is_clean or not after.stored.any():
            return False
        before = footprint_of(memory, packed, budget, launch)
    except UnsupportedError:
        return False
    gains = after.is_whole and after.exceeds(before)
    return not before.exceeds(after) and (gains or (misuses_tile and not before.is_clean))
