"""Finds two `extern __shared__` arrays that are used as if they were separate.

They all start at the same byte. It is right to use them in turn, to carve them up by offsets, or to
write through one name and read through another. The mistake is to store through both names in one
place, and then expect to read each value back. The first block's trace shows that.
"""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from course.device.findings import Cause, Finding, Space, other_lines
from course.simulator.engine import state
from course.simulator.execution import Execution, Trace
from course.simulator.flow import accesses_through
from course.simulator.memory import SMALL_SLOT_BYTES

MAX_ACCESSES = 2000  # instructions; a kernel's first pass over its tiles is enough
NEVER = -1


class Use(NamedTuple):
    site: int
    symbol: str
    starts: np.ndarray  # the offset of each element that it accesses


def uses_in(run: Execution, trace: Trace) -> Iterator[Use]:
    steps, symbols = run.program.steps, run.launch.dynamic_arrays
    names: dict[int, list[str]] = {}  # by the site that traces each access
    for symbol in symbols:
        for site in accesses_through(steps, symbol):
            traced = next(at for at in range(site, len(steps)) if steps[at].name == "trace")
            names.setdefault(traced, []).append(symbol)
    ends = [*trace.events["first_entry"].tolist(), len(trace.entries)]
    for site, (first, last) in zip(
        trace.events["site"].tolist(), itertools.pairwise(ends), strict=True
    ):
        if len(names.get(site, ())) == 1:
            entries = trace.entries[first:last]
            addresses = entries["address"][~entries["is_faulty"]]
            offsets = addresses % SMALL_SLOT_BYTES - SMALL_SLOT_BYTES // 2
            is_inside = (offsets >= 0) & (offsets + steps[site].size <= run.launch.shared_bytes)
            yield Use(site, names[site][0], offsets[is_inside])


def lost_value(run: Execution, uses: list[Use], own: str, other: str) -> tuple[int, int] | None:
    """The sites of a read through `own`, and of the store through `other` that replaced its value."""
    size = run.launch.shared_bytes
    is_own = np.zeros(size, bool)  # the byte was stored through `own`, and `other` has not read it
    replaced_at, misread_at = np.full((2, size), NEVER)
    is_read_back = np.zeros(size, bool)  # through `other`, since it replaced the value
    for site, symbol, starts in uses:
        step = run.program.steps[site]
        at = (starts[:, None] + np.arange(step.size)).ravel()
        if step.action != state.WRITE and symbol == own:
            misread_at[at[replaced_at[at] != NEVER]] = site
        elif step.action != state.WRITE and symbol == other:
            is_own[at], is_read_back[at] = False, replaced_at[at] != NEVER
        if len(wrong := at[(misread_at[at] != NEVER) & is_read_back[at]]):
            return int(misread_at[wrong[0]]), int(replaced_at[wrong[0]])
        if step.action != state.READ and symbol == own:
            is_own[at], is_read_back[at] = True, False
            replaced_at[at] = misread_at[at] = NEVER
        elif step.action != state.READ and symbol == other:
            replaced_at[at[is_own[at]]] = site
    return None


def find_overlap(run: Execution, trace: Trace) -> Finding | None:
    uses = list(itertools.islice(uses_in(run, trace), MAX_ACCESSES))
    for pair in itertools.permutations(sorted({use.symbol for use in uses}), 2):
        if sites := lost_value(run, uses, *pair):
            read, store = (run.program.steps[site].statement.place for site in sites)
            own, other = (run.launch.module.variable(symbol).name for symbol in pair)
            return Finding(
                Cause.SHARED_ARRAYS_OVERLAP,
                *read,
                f"This reads `{own}`, and gets what line {store.line} stored in `{other}`. All of a "
                "kernel's `extern __shared__` arrays start at the same byte.",
                f"Declare only `{own}`, and make `{other}` a pointer to the first element after "
                "those that it needs. The launch must give the bytes for both.",
                other_lines(read.line, (store.line,)),
                array=own,
                space=Space.SHARED,
            )
    return None
