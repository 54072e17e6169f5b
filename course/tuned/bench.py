"""Measures one suite, where there is a GPU that can run it."""

from collections.abc import Sequence

from course.gpu import device
from course.tuned import cases
from course.tuned.cases import Result, Shape


def measured(
    suite: str, shapes: Sequence[Shape] = (), seed: int = cases.HELD_OUT_SEED
) -> tuple[str, list[Result]]:
    """Where the results are from, and the results."""
    device.require()
    from tqdm import tqdm

    from course.tuned.measure import measure

    waiting = tqdm(cases.cases_of(suite, shapes, seed), suite, leave=False, disable=None)
    return f"Measured on your {device.status().name}", [measure(case) for case in waiting]
