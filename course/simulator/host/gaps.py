"""Advice for an output that was left unwritten, wholly or in part."""

from typing import TYPE_CHECKING, NamedTuple

from course.simulator.memory import Allocation

if TYPE_CHECKING:
    from course.simulator.host.session import Session

MAX_LINES = 3


class Stores(NamedTuple):
    """How a launch wrote to one array."""

    launch_line: int
    lines: tuple[int, ...]  # of the kernel's stores
    collision: str  # names two threads that write one element, if any do
    is_swapped: bool = False  # a finding has blamed the order of its grid and block


def explain_gap(s: "Session", allocation: Allocation) -> tuple[str, tuple[int, ...]]:
    """The advice, and the lines of the kernel's stores."""
    line, stores = allocation.written_at, s.stores.get(allocation)
    if not allocation.written.any() and not stores:
        if any((given.get("alpha"), given.get("beta")) == (0, 1) for _, given in s.calls):
            cause = "cuBLAS does nothing when alpha is 0 and beta is 1. Are those two exchanged?"
        else:
            cause = "Did the launch or call that should have done so fail?"
        return f"Nothing has written to it. {cause}", ()
    if not stores or stores.launch_line != line:  # a copy or a library wrote it last
        return f"Line {line} wrote only part of it. Check the sizes there.", ()
    lines = stores.lines[:MAX_LINES]
    if line in s.advice_on_axes:
        return s.advice_on_axes[line], lines
    where = f", at line {' and line '.join(map(format, lines))}" if lines else ""
    advice = f"The launch at line {line} wrote only part of it{where}."
    if stores.is_swapped:
        return f"{advice} Exchange its grid and block first.", lines
    if stores.collision:
        return (
            f"{advice} Other elements were written twice: {stores.collision}. So check how the "
            "store's index is built. Does it use blockIdx, and the right length for a row?"
        ), lines
    return f"{advice} Check the grid (does it round up?), the guards and the store's index.", lines
