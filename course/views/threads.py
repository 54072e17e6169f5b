"""A widget that lays threads and blocks over an array, and shows which element each one wrote."""

import functools
from collections import Counter
from dataclasses import dataclass
from typing import Any

import ipywidgets
import numpy as np

from course.errors import CourseError
from course.rendering import grids, render
from course.views.widgets import choice, explorer, slider

MAX_BLOCKS, MAX_THREADS, MAX_ELEMENTS = 5, 6, 24
MAX_SLOTS = MAX_BLOCKS * MAX_THREADS  # the picture has room for this many threads, and elements
ALONE, SHARED, OUTSIDE, IDLE, MISSED = range(5)
SHADES = [
    grids.Shade("one thread, one element", grids.SKY, ""),
    grids.Shade("several threads, one element", grids.YELLOW, ""),
    grids.Shade("outside the array", grids.RED, ""),
    grids.Shade("spare thread that writes nothing", grids.GREY, ""),
    grids.Shade("element with no thread", grids.PINK, ""),
]


@dataclass(frozen=True)
class Coverage:
    """What one launch wrote to an array of `n` elements."""

    n: int
    writes: dict[tuple[int, int], set[int]]  # the indices, by (blockIdx.x, threadIdx.x)

    @functools.cached_property
    def writers(self) -> Counter[int]:
        return Counter(index for indices in self.writes.values() for index in indices)

    def element_state(self, index: int) -> int:
        if not 0 <= index < self.n:
            return OUTSIDE
        return {0: MISSED, 1: ALONE}.get(self.writers[index], SHARED)

    @property
    def elements(self) -> dict[int, int]:
        """The state of each element, and of each place outside the array that was written."""
        return {i: self.element_state(i) for i in sorted({*range(self.n), *self.writers})}

    @property
    def threads(self) -> dict[tuple[int, int], int]:
        """Each thread takes the worst state among the elements that it wrote."""
        return {
            thread: max(map(self.element_state, indices), default=IDLE)
            for thread, indices in self.writes.items()
        }

    @property
    def slots(self) -> int:
        """How many places the picture needs, side by side."""
        return min(max(len(self.writes), max(self.elements) + 1), MAX_SLOTS)

    def sentence(self) -> str:
        elements, threads = Counter(self.elements.values()), Counter(self.threads.values())
        counts = {
            "Elements with exactly one thread": f"{elements[ALONE]} of {self.n}",
            "With several": elements[SHARED],
            "With none": elements[MISSED],
            "Threads that write outside the array": threads[OUTSIDE],
            "Spare threads that write nothing": threads[IDLE],
        }
        return " ".join(f"{what}: {count}." for what, count in counts.items() if count)


def coverage(kernel: Any, n: int, blocks: int, threads: int) -> Coverage:
    """Trace each block in turn. Pointers get arrays of n floats, and numbers get n."""
    parameters = kernel.kernel.parameters
    arrays = [parameter.name for parameter in parameters if parameter.type.target]
    if not arrays:
        raise CourseError("This picture needs a kernel that takes an array.")
    writes: dict[tuple[int, int], set[int]] = {at: set() for at in np.ndindex(blocks, threads)}
    for block in range(blocks):
        arguments = [np.ones(n, np.float32) if each.type.target else n for each in parameters]
        for access in kernel[blocks, threads].simulate(*arguments, trace=(block, 0, 0)).trace:
            if access.write and access.array == arrays[-1]:
                writes[block, access.thread[0]].add(access.index)
    return Coverage(n, writes)


def threads_over_array(*kernels: Any) -> ipywidgets.Widget:
    """Sliders for the launch, over real runs of kernels whose last array is their output."""
    by_name = {kernel.kernel.name: kernel for kernel in kernels}

    @functools.cache
    def picture(name: str, n: int, blocks: int, threads: int) -> str:
        return render.html(
            "threads",
            launch=f"{name}<<<{blocks}, {threads}>>>",
            coverage=coverage(by_name[name], n, blocks, threads),
            size=threads,
            shades=SHADES,
        )

    def draw(n: int, blocks: int, threads: int, kernel: str = next(iter(by_name))) -> str:
        return picture(kernel, n, blocks, threads)

    controls = {
        "n": slider(10, 1, MAX_ELEMENTS),
        "blocks": slider(3, 1, MAX_BLOCKS),
        "threads": slider(4, 1, MAX_THREADS),
    }
    menu = {"kernel": choice(list(by_name))} if len(by_name) > 1 else {}
    return explorer(draw, menu | controls)
