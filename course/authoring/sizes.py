"""From an author's rule for each size to the sizes of an exercise's cases."""

import bisect
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from course.authoring.inputs import MIDDLING, SHORT, draw
from course.device.launch import MAX_THREADS
from course.errors import CourseError

Sizes = dict[str, int]

# Each has a value for the first size, the second and so on. No size can then stand in for another.
READABLE, RAGGED, EXACT, BESIDE_A_LONG_ONE = (
    (5, 3, 4, 2),
    (70, 37, 66, 11),
    (64, 32, 96, 16),
    (7, 3, 5, 2),
)
EDGES = (33, 256, 257)  # past a warp, and on and past a usual block


def allowed_values(name: str, rule: Any) -> Sequence[int]:
    """In rising order."""
    numbers = [rule] if isinstance(rule, int) else rule
    values: Sequence[int] = []
    if isinstance(rule, range) and rule.step > 0:
        values = rule
    elif isinstance(numbers, list | tuple) and all(isinstance(each, int) for each in numbers):
        if isinstance(numbers, list):
            values = sorted(numbers)
        elif len(numbers) == 2 or (len(numbers) == 3 and numbers[2] > 0):
            values = range(numbers[0], numbers[1] + 1, *numbers[2:])
    if not values:
        raise CourseError(
            f"The rule for `{name}` is {rule!r}. Give (least, most), (least, most, step), a list of "
            "whole numbers, or a function of the other sizes."
        )
    return values


def nearest(values: Sequence[int], target: int) -> int:
    """The least value from `target` up, or else the largest."""
    return values[min(bisect.bisect_left(values, target), len(values) - 1)]


def fixed_targets(allowed: Mapping[str, Sequence[int]]) -> Iterator[Sizes]:
    def each_from(targets: Sequence[int]) -> Sizes:
        return {name: targets[index % len(targets)] for index, name in enumerate(allowed)}

    yield each_from(READABLE)
    yield {name: values[0] for name, values in allowed.items()}
    yield each_from(RAGGED)
    yield each_from(EXACT)
    for name, values in allowed.items():
        yield each_from(RAGGED) | {name: values[0]}
        for target in values if isinstance(values, list) else (*EDGES, values[-1]):
            yield each_from(BESIDE_A_LONG_ONE) | {name: target}


def drawn_targets(
    allowed: Mapping[str, Sequence[int]], rng: np.random.Generator
) -> Iterator[Sizes]:
    def each_from(usual: tuple[int, int]) -> Sizes:
        return {
            name: int(rng.choice(values))
            if isinstance(values, list)
            else values[0] - 1 + draw(rng, usual)
            for name, values in allowed.items()
        }

    yield each_from(MIDDLING)
    for name, values in allowed.items():
        if not isinstance(values, list):
            most = values[-1]
            least = max(most // 2, MAX_THREADS + 1) if most > MAX_THREADS else most // 2
            yield each_from(SHORT) | {name: draw(rng, (least, most))}


def sizes_for_cases(allowed: Mapping[str, Sequence[int]], rng: np.random.Generator) -> list[Sizes]:
    """Fixed ones, with the readable one first, and then as many drawn ones for any seed."""

    def allowed_near(targets: Sizes) -> Sizes:
        return {name: nearest(allowed[name], target) for name, target in targets.items()}

    fixed = [allowed_near(targets) for targets in fixed_targets(allowed)]
    distinct = [sizes for index, sizes in enumerate(fixed) if sizes not in fixed[:index]]
    return distinct + [allowed_near(targets) for targets in drawn_targets(allowed, rng)]
