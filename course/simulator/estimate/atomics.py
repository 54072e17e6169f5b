"""How long a launch's global atomics queue for. Those that meet in L2 are done one after another."""

import numpy as np

from course.device.card import Card
from course.simulator.engine.measures import LINE_BYTES
from course.simulator.estimate.sampling import Block

SLICE_BYTES = 512  # that lie together in one slice of L2
MOSTLY = 0.7


def longest_queue(blocks: list[Block], field: str, lines_a_queue: int, wave: int) -> float:
    """Of a wave, judged by how much some of its blocks put in the same queues."""
    lines = [block.lines[block.lines[field] > 0] for block in blocks]
    numbers = [each["number"] // lines_a_queue for each in lines]
    queues = np.unique(np.concatenate(numbers))
    if not len(queues):
        return 0
    loads = np.array(  # by block and queue
        [
            np.bincount(np.searchsorted(queues, own), each[field], len(queues))
            for own, each in zip(numbers, lines, strict=True)
        ]
    )
    totals = loads.sum(axis=0)
    from_others = (loads * (totals - loads)).sum() / totals.sum()  # that a usual atomic meets
    usual = from_others * (wave - 1) / max(len(blocks) - 1, 1)
    in_most_blocks = totals[(loads > 0).mean(axis=0) > MOSTLY].max(initial=0) * wave / len(blocks)
    return float(max(usual, in_most_blocks, totals.max()))


def queueing_seconds(blocks: list[Block], wave: int, card: Card) -> float:
    """For one wave. A slice updates one sector at a time, and a line one float at an address."""
    if not blocks:
        return 0
    sectors = longest_queue(blocks, "atomic_sectors", SLICE_BYTES // LINE_BYTES, wave)
    floats = longest_queue(blocks, "atomic_repeats", 1, wave)
    return max(sectors * card.integer_atomic_seconds, floats * card.float_atomic_seconds)
