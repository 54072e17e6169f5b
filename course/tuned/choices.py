"""Chooses the tiling and the number of slices of k, by the time that each would take.

The choice depends only on the sizes, the orders and the card, so a product always gives the same bits.
Times are in microseconds. `python -m benchmarks.tilings` fits the constants.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from course.tuned.launches import Card, tiles
from course.tuned.tilings import HOPPER_TILING, PACES, TENSOR_TILINGS, Tiling

PYTHONS_TIME = (8.3, 13.5)  # for a call with one launch, and with two
MOST_PARTIAL_SUMS = 2**28  # 1 GiB
LONGEST_SUM = 4096


@dataclass
class Costs:
    launch: float = 2.43
    transposed_load: float = 2.76e-5  # extra, for an element that is read along k
    tile_element: float = 1.16e-4  # to store one of a layer's sums
    second_pass: float = 2.69
    partial_sum: float = 1.31e-6  # in the second pass


COSTS = Costs()


class Problem(NamedTuple):
    """C is row-major."""

    m: int
    n: int
    k: int
    a_is_column_major: bool = False
    b_is_column_major: bool = False


class Choice(NamedTuple):
    time: float
    tiling: Tiling
    slices: int = 1


def plain_time(problem: Problem, tiling: Tiling, slices: int, processors: int) -> float:
    """On the GPU, where the multiprocessor with the most blocks finishes last."""
    (m, n, k, a_is_column_major, b_is_column_major), pace = problem, PACES[tiling]
    length, area = tiling.slice_length(k, slices), tiling.rows * tiling.cols
    lines_along_k = 0 if a_is_column_major else tiling.rows
    lines_along_k += tiling.cols if b_is_column_major else 0
    one_block = length * (area / pace.speed / 1e6 + lines_along_k * COSTS.transposed_load)
    one_block += area * math.sqrt(tiling.layers) * COSTS.tile_element

    blocks = tiles(tiling.blocks(m, n) * slices, processors)
    waits = tiles(blocks, tiling.resident) * length / tiling.step * pace.wait
    adding = COSTS.second_pass + (slices + 1) * m * n * COSTS.partial_sum if slices > 1 else 0
    return COSTS.launch + blocks * one_block + waits + adding


def longest_sum(problem: Problem, processors: int) -> int:
    """The error of a sum grows with its length. These lengths keep it within twice cuBLAS's,
    which cuts k unless its tiles of 256 x 128 keep nearly every multiprocessor busy."""
    m, n, k, *_ = problem
    waves = tiles(2 * tiles(m, 256) * tiles(n, 256), processors)  # whichever way its tiles lie
    if m * n > 0.9 * waves * processors * 256 * 128:
        return LONGEST_SUM
    return min(max(int(0.7 * (m * n * k) ** (1 / 3)), 256), LONGEST_SUM)


def slice_counts(problem: Problem, tiling: Tiling, processors: int) -> list[int]:
    """Those worth trying: the fewest, and those that just fill each multiprocessor with some blocks."""
    m, n, k, *_ = problem
    if k == 0:
        return [1]
    fewest, blocks = tiles(k, longest_sum(problem, processors) * tiling.layers), tiling.blocks(m, n)
    most = min(max(MOST_PARTIAL_SUMS // (m * n), 1), 2**16 - 1)  # a grid's y has 16 bits
    filling = [int(each * processors / blocks) for each in (0.25, 0.5, 1, 2, 3, 4, 6, 8)]
    wanted = [min(max(count, fewest), most) for count in (*range(fewest, fewest + 4), *filling)]
    return sorted({tiles(k, tiling.slice_length(k, count)) for count in wanted})  # none is empty


def best_plain(problem: Problem, card: Card) -> Choice:
    def as_called(choice: Choice) -> tuple[float, float]:
        """A second launch does not pay where Python takes longer to start it."""
        return max(choice.time, PYTHONS_TIME[choice.slices > 1]), choice.time

    choices = [
        Choice(plain_time(problem, tiling, slices, card.processors), tiling, slices)
        for tiling in PACES
        for slices in slice_counts(problem, tiling, card.processors)
    ]
    return min(choices, key=as_called)


def tensor_time(problem: Problem, tiling: Tiling, processors: int) -> float:
    m, n, k, *_ = problem
    lines = tiles(m, tiling.rows) * tiling.rows + tiles(n, tiling.cols) * tiling.cols
    splitting = 1.7 + k * (4e-6 * lines + 6e-4)  # a block goes along its lines alone
    one_step = 0.40 if tiling == HOPPER_TILING else 0.72  # for a tile of 128 x 128
    one_block = (tiles(k, 32) * one_step + 10) * tiling.rows * tiling.cols / 128**2
    return splitting + tiles(tiling.blocks(m, n), processors) * one_block


def best_tensor(problem: Problem, card: Card) -> Choice:
    tilings = [HOPPER_TILING] if card.capability == 90 else TENSOR_TILINGS
    return min(Choice(tensor_time(problem, each, card.processors), each) for each in tilings)


def tensor_cores_pay(problem: Problem, card: Card) -> bool:
    time = max(best_tensor(problem, card).time, PYTHONS_TIME[1] + 1)  # it has more to allocate
    return card.capability >= 80 and time < best_plain(problem, card).time
