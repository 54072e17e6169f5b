"""Estimated times beside an H100's, on launches that played no part in calibration."""

import itertools
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from course.simulator.estimate.launch import estimate_launch
from tests.recorded.launches import SETS
from tests.recorded.launches.loading import Recorded, load

CLOSE = 0.35  # an error up to this counts as close
CLEARLY_SLOWER = 1.5  # two variants that differ by this factor must come out in the right order


@dataclass(frozen=True)
class Comparison:
    name: str
    job: str
    recorded: float  # seconds
    estimated: float
    limit: str = ""

    @property
    def error(self) -> float:
        return abs(self.estimated - self.recorded) / self.recorded


@dataclass(frozen=True)
class Score:
    median_error: float
    share_close: float
    pairs: list[tuple[str, str]]  # variants of one job: the faster, then the clearly slower
    misordered: list[tuple[str, str]]  # those of them whose estimates tie, or say the opposite


def compare(recorded: Recorded) -> Comparison:
    estimate = estimate_launch(*recorded.prepare())
    return Comparison(
        recorded.name, recorded.job, recorded.seconds, estimate.seconds, estimate.limit
    )


def score(comparisons: Sequence[Comparison]) -> Score:
    pairs = [
        (fast, slow)
        for fast, slow in itertools.permutations(comparisons, 2)
        if fast.job == slow.job and slow.recorded >= CLEARLY_SLOWER * fast.recorded
    ]
    return Score(
        statistics.median(each.error for each in comparisons),
        statistics.mean(each.error <= CLOSE for each in comparisons),
        [(fast.name, slow.name) for fast, slow in pairs],
        [(fast.name, slow.name) for fast, slow in pairs if not fast.estimated < slow.estimated],
    )


def show(set_name: str) -> None:
    print(f"{set_name + ' set':44} {'recorded us':>12} {'estimated us':>12} {'error':>7}  limit")
    comparisons = []
    for each in map(compare, load(set_name)):
        comparisons.append(each)
        times = f"{each.recorded * 1e6:12,.1f} {each.estimated * 1e6:12,.1f}"
        signed_error = each.estimated / each.recorded - 1
        print(f"{each.name:44} {times} {signed_error:+7.0%}  {each.limit}", flush=True)
    result = score(comparisons)
    in_order = len(result.pairs) - len(result.misordered)
    print(
        f"{set_name} set ({len(comparisons)}): median error {result.median_error:.1%}, "
        f"{result.share_close:.0%} within {CLOSE:.0%}; of {len(result.pairs)} pairs that differ "
        f"by {CLEARLY_SLOWER}x, {in_order} are in the right order"
    )
    for fast, slow in result.misordered:
        print(f"  wrong order: {fast} is faster than {slow}")


def main() -> None:
    for set_name in SETS:
        show(set_name)
