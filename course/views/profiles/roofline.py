"""The geometry of a roofline picture. Both axes go by powers of ten."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from course.views.profiles import units
from course.views.profiles.entries import Entry

WIDTH, HEIGHT = 520, 230
LEFT, RIGHT, TOP, BOTTOM = 62, WIDTH - 14, 14, HEIGHT - 38
COLOURS = ("#d55e00", "#0084c8", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")


class Mark(NamedTuple):
    x: float
    y: float
    words: str
    colour: str = ""


class Roofline:
    width, height, left, right, top, bottom = WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM

    def __init__(self, entries: Sequence[Entry]) -> None:
        """Each of them must do some arithmetic."""
        bandwidth = entries[0].profile.card.memory_bandwidth
        peaks = sorted({each.estimate.peak_flops for each in entries})
        self.across = powers_around(
            [*(each.intensity for each in entries), 1, 10 * peaks[-1] / bandwidth]
        )
        self.up = powers_around([*(each.flop_rate for each in entries), 1e12, 1.5 * peaks[-1]])
        first = max(10 ** self.across[0], 10 ** self.up[0] / bandwidth)
        self.foot = Mark(self.x(first), self.y(first * bandwidth), units.byte_rate(bandwidth))
        self.ridges = [
            Mark(self.x(peak / bandwidth), self.y(peak), units.flop_rate(peak)) for peak in peaks
        ]
        self.points = [
            Mark(self.x(each.intensity), self.y(each.flop_rate), each.name, colour)
            for each, colour in zip(entries, COLOURS, strict=False)
        ]
        self.columns = [Mark(self.x(10**p), BOTTOM, units.rounded(10**p)) for p in few(self.across)]
        self.rows = [Mark(LEFT, self.y(10**p), f"{10.0 ** (p - 12):g}") for p in few(self.up)]

    def x(self, intensity: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * part_of(self.across, intensity), 1)

    def y(self, rate: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * part_of(self.up, rate), 1)


def powers_around(numbers: list[float]) -> range:
    return range(
        math.floor(math.log10(min(numbers) / 1.2)), math.ceil(math.log10(max(numbers))) + 1
    )


def few(powers: range) -> range:
    return powers[:: math.ceil(len(powers) / 8)]


def part_of(powers: range, number: float) -> float:
    return (math.log10(number) - powers[0]) / (powers[-1] - powers[0])
