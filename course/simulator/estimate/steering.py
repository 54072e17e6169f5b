"""Says whether a kernel's time can depend on the values in its arrays. That of a product cannot."""

import functools

from course.cuda.compiler import Module
from course.errors import UnsupportedError
from course.simulator.engine import state
from course.simulator.estimate.outline import outline_of
from course.simulator.estimate.skeleton import skeleton

IN_MEMORY = (state.GLOBAL, state.ANYWHERE)


@functools.lru_cache(maxsize=256)
def is_steered_by_data(module: Module, symbol: str) -> bool:
    """Its skeleton keeps only the loads that lead to a branch or an address."""
    try:
        steps = skeleton(outline_of(module, symbol))
    except UnsupportedError:
        return True
    return any(
        step.atomic or (step.name == "access" and step.results and step.space in IN_MEMORY)
        for step in steps
    )
