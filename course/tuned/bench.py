"""Measures one suite, where there is a GPU that can run it."""

from collections.abc import Sequence

from course.gpu import device
from course.tuned import cases
from course.tuned.cases import Result, Shape


def measured(suite: str, shapes: Sequence[Shape] = ()) -> tuple[str, list[Result]]:
    """Where the results are from, and the results."""
    device.require()
    from tqdm import tqdm

    from course.gpu.kernels import architecture
    from course.tuned.measure import measure

    if suite == "tensor":  # an old card would fall back to the simulator, which must not be timed
        device.require_instructions(" cp.async", architecture())
    waiting = tqdm(cases.cases_of(suite, shapes), suite, leave=False, disable=None)
    return f"Measured on your {device.status().name}", [measure(case) for case in waiting]
