"""The bytes that a launch moves to and from the card's memory.

A block's neighbours show how much of its data they share. That says how much a wave of blocks
uses, and how much the whole grid does.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields

import numpy as np

from course.device.card import Card
from course.device.launch import Dim3
from course.simulator.engine import state
from course.simulator.engine.measures import BANK_BYTES, BANKS, LINE_BYTES, SECTOR_BYTES
from course.simulator.estimate.fitted import FITTED
from course.simulator.estimate.sampling import Block, Sample
from course.simulator.memory import Allocation, Memory

BURST_BYTES = 64  # the least that the card's memory reads or writes


@dataclass
class Footprint:
    """The distinct bytes of one array that are used by a block, by a wave, and by the grid."""

    a_block: float
    a_wave: float
    grid: float
    blocks: float  # the sum over all the blocks
    waves: float  # and over all the waves


@dataclass
class Traffic:
    used_bytes: float
    fetched_part: (
        float  # of the sectors that a block misses: the others are in L1 from other blocks
    )
    read_bytes: float  # from the card's memory
    written_bytes: float


def widened(words: np.ndarray, unit: int) -> np.ndarray:
    """A bit for each piece of `unit` bytes in a line that has any of these words."""
    size = unit // BANK_BYTES
    for shift in range(size.bit_length() - 1):
        words = words | words >> 2**shift
    return np.asarray(words & sum(1 << first for first in range(0, BANKS, size)))


def lines_in(block: Block, array: Allocation) -> np.ndarray:
    ends = [array.address // LINE_BYTES, (array.address + array.size - 1) // LINE_BYTES + 1]
    return block.lines[slice(*np.searchsorted(block.lines["number"], ends))]


def wave_shape(grid: Dim3, blocks: int) -> Sequence[float]:
    """Blocks start in order, with x changing fastest."""
    return [min(max(blocks / math.prod(grid[:axis]), 1), grid[axis]) for axis in range(3)]


def footprint(
    sample: Sample, grid: Dim3, wave: int, array: Allocation, use: str, unit: int
) -> Footprint:
    def weigh(lines: np.ndarray, words: np.ndarray) -> float:
        return float(np.bitwise_count(words) @ lines["weight"]) * unit

    total = 0.0
    for block in sample.blocks:
        lines = lines_in(block, array)
        total += block.weight * weigh(lines, widened(lines[use], unit))
    own = lines_in(sample.centre, array)
    pieces = widened(own[use], unit)
    own_bytes, new = weigh(own, pieces), [1.0, 1.0, 1.0]  # the part that a neighbour adds
    for axis, neighbour in sample.neighbours.items() if own_bytes else ():
        other = lines_in(neighbour, array)
        _, here, there = np.intersect1d(own["number"], other["number"], True, True)
        shared = pieces[here] & widened(other[use][there], unit)
        new[axis] = 1 - weigh(own[here], shared) / own_bytes

    def distinct(shape: Sequence[float]) -> float:
        growth = math.prod(1 + (count - 1) * part for count, part in zip(shape, new, strict=True))
        return min(total / math.prod(grid) * growth, max(array.size, unit))

    a_wave, waves = distinct(wave_shape(grid, wave)), max(math.prod(grid) / wave, 1)
    return Footprint(total / math.prod(grid), a_wave, distinct(grid), total, waves * a_wave)


def missing(working_bytes: float, card: Card) -> float:
    """The part of some data that has left L2 by the time that it is used again."""
    return float(
        np.interp(working_bytes / card.l2_bytes, [FITTED.l2_keeps, FITTED.l2_loses], [0, 1])
    )


@dataclass
class Use:
    """Of one array, in the units that matter."""

    words_read: Footprint
    bursts_read: Footprint
    lines_read: Footprint
    words_written: Footprint
    sectors_written: Footprint
    lines_written: Footprint


def use_of(array: Allocation, sample: Sample, grid: Dim3, wave: int) -> Use:
    def in_units(use: str, *units: int) -> Iterator[Footprint]:
        """A neighbour may share a whole line by chance, so a larger unit never gives fewer bytes."""
        least = [0.0] * len(fields(Footprint))
        for unit in units:
            own = footprint(sample, grid, wave, array, use, unit)
            least = list(map(max, least, vars(own).values()))
            yield Footprint(*least)

    return Use(
        *in_units("read", BANK_BYTES, BURST_BYTES, LINE_BYTES),
        *in_units("written", BANK_BYTES, SECTOR_BYTES, LINE_BYTES),
    )


def uses_of(memory: Memory, sample: Sample, grid: Dim3, wave: int) -> list[Use]:
    lines = np.concatenate([block.lines["number"] for block in sample.blocks])
    slots = np.unique((lines * LINE_BYTES - state.GLOBAL_START) >> state.GLOBAL_BITS)
    arrays = (memory.slots.get(state.SMALL_SLOTS + slot) for slot in slots.tolist() if slot >= 0)
    return [use_of(array, sample, grid, wave) for array in arrays if array]


def missed_once(use: Use, resident: int) -> float:
    """The bytes that blocks fetch, when those on one multiprocessor share L1."""
    read = use.bursts_read
    chance = min(read.a_block / read.grid, 1) if read.grid else 1  # that another block wants a byte
    return read.blocks * (1 - (1 - chance) ** resident) / (chance * resident)


def room_in_l2(use: Use) -> float:
    written = max(use.sectors_written.grid, use.lines_written.grid * BURST_BYTES / LINE_BYTES)
    return use.bursts_read.grid + FITTED.output_room * max(written - use.bursts_read.grid, 0)


def traffic_of(uses: list[Use], fetched_bytes: float, resident: int, card: Card) -> Traffic:
    """The launch is taken to be warm: what fits in L2 is there from the last time."""
    cold = missing(sum(map(room_in_l2, uses)), card)

    def moved(pieces: Footprint, lines: Footprint) -> float:
        """A later wave finds an array's bytes again only if L2 has room for it."""
        again = max(1 - FITTED.l2_keeps * card.l2_bytes / max(pieces.grid, 1), 0)
        whole = max(1, FITTED.line_bytes / LINE_BYTES * lines.waves / max(pieces.waves, 1))
        return whole * (cold * pieces.grid + again * max(pieces.waves - pieces.grid, 0))

    read = written = 0.0
    for use in uses:
        stored = moved(use.sectors_written, use.lines_written)
        has_gaps = use.words_written.waves < 0.7 * use.sectors_written.waves  # to fill from memory
        read += max(moved(use.bursts_read, use.lines_read), stored * has_gaps)
        written += stored
    once = sum(use.bursts_read.blocks for use in uses)
    a_wave = sum(use.bursts_read.a_wave + use.sectors_written.a_wave for use in uses)
    read += max(fetched_bytes - once, 0) * missing(a_wave, card)  # a block's second look
    shared = once - sum(missed_once(use, resident) for use in uses)
    return Traffic(
        sum(use.words_read.grid + use.words_written.grid for use in uses),
        1 - shared / max(fetched_bytes, once, 1),
        read,
        written,
    )
