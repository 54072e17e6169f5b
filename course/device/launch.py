"""A kernel launch and its arguments, as the simulator and the GPU both take them."""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from course.cuda.compiler import Module
from course.cuda.debuginfo import Kernel
from course.device.findings import Cause, Finding
from course.errors import CourseError

Dim3 = tuple[int, int, int]

WARP_SIZE = 32
MAX_THREADS = 1024
MAX_BLOCK, MAX_GRID = (1024, 1024, 64), (2**31 - 1, 65535, 65535)
MAX_SHARED_BYTES = 48 * 1024  # unless the program asks for more with cudaFuncSetAttribute
BLOCK_BUDGET = 10**9  # thread-instructions; a block that needs more is taken to be stuck


@dataclass(frozen=True)
class Sabotage:
    """A change to how a program runs, which shows what its result depends on."""

    one_block: frozenset[tuple[str, int]] = frozenset()  # kernels, and axes of their grids
    idle_cublas: bool = False
    idle_kernels: bool = False
    scrambled_memory: bool = False  # the device computes with other numbers than it was given

    def grid_of(self, launch: "Launch") -> Dim3:
        cut = [(launch.kernel.name, axis) in self.one_block for axis in range(3)]
        return dim3([1 if is_cut else size for is_cut, size in zip(cut, launch.grid, strict=True)])


def dim3(size: Any) -> Dim3:
    try:
        sizes = [operator.index(n) for n in (size if np.iterable(size) else [size])]
        x, y, z = [*sizes, 1, 1][:3] if len(sizes) <= 3 else sizes
    except (TypeError, ValueError):
        raise CourseError(f"A grid or block is one to three whole numbers, not {size!r}.") from None
    return x, y, z


def by(sizes: Dim3) -> str:
    """Such as "16 x 16"."""
    used = 3 if sizes[2] > 1 else 2 if sizes[1] > 1 else 1
    return " x ".join(f"{size:,}" for size in sizes[:used])


@dataclass(frozen=True)
class Launch:
    module: Module
    kernel: Kernel
    grid: Dim3
    block: Dim3
    shared_bytes: int = 0
    shared_limit: int = MAX_SHARED_BYTES
    cooperative: bool = (
        False  # all its blocks are resident at once, so they may wait for each other
    )

    @property
    def threads(self) -> int:
        return math.prod(self.grid + self.block)

    @property
    def is_a_line(self) -> bool:
        """It uses only x."""
        return self.threads == self.grid[0] * self.block[0]

    @property
    def dynamic_arrays(self) -> list[str]:
        """The symbols of the kernel's `extern __shared__` arrays."""
        ptx = self.module.ptx
        shared = (
            s for s in ptx.entries[self.kernel.symbol].symbols if ptx.data[s].space == "shared"
        )
        return [symbol for symbol in shared if ptx.data[symbol].dynamic]

    def advice_on_order(self) -> str:
        """For a launch that gives its block first."""
        return (
            "The grid comes first, then the block. The other way round, this is "
            f"{by(self.block)} blocks of {by(self.grid)} threads."
        )

    def advice_on_size(self, limit: int) -> str:
        """A block's size is nearly always a whole number of warps, and a grid's seldom is."""
        blocks = math.prod(self.grid)
        fits = blocks <= limit and all(
            map(operator.le, self.grid + self.block, MAX_BLOCK + MAX_GRID)
        )
        if fits and blocks % WARP_SIZE == 0:
            return f"The two sizes look swapped. {self.advice_on_order()}"
        return "Use smaller blocks and more of them."

    def finding(self, cause: Cause, message: str, advice: str = "", **facts: Any) -> Finding:
        return Finding(cause, self.kernel.file, self.kernel.line, message, advice, **facts)

    def advice_when_empty(self, integers: Sequence[int]) -> str:
        """With n = 0, even a grid that is rounded up has no blocks."""
        if integers and not any(integers):
            return "Its whole-number arguments are all 0. When there is nothing to do, skip the launch."
        if min(self.grid) >= 1 or min(self.grid) < 0:
            return (
                "Check how each size is worked out. When there is nothing to do, skip the launch."
            )
        round_up = "Use (n + size - 1) / size to round up."
        if integers and all(integers):
            return f"Integer division rounds down. {round_up}"
        return f"When there is nothing to do, skip the launch. Otherwise a division may have rounded down. {round_up}"

    def refusal(self, integers: Sequence[int] = ()) -> Finding | None:
        """Why a GPU would not start this launch, if it would not.

        `integers` are the kernel's whole-number arguments, where those are known.
        """
        entry = self.module.ptx.entries[self.kernel.symbol]
        threads, limit = math.prod(self.block), entry.max_threads or MAX_THREADS
        data = self.module.ptx.data
        shared = sum(data[name].size for name in entry.symbols if data[name].space == "shared")
        if min(self.grid + self.block) < 1:
            cause = Cause.EMPTY_LAUNCH
            problem = (
                f"The grid is {self.grid} and the block is {self.block}; no size may be below 1."
            )
            advice = self.advice_when_empty(integers)
        elif threads > limit:
            cause = Cause.TOO_MANY_THREADS
            source = "its __launch_bounds__ allow" if entry.max_threads else "a GPU allows"
            problem = (
                f"The grid is {self.grid}. A block of {self.block} has {threads:,} threads, "
                f"and {source} {limit:,}."
            )
            advice = self.advice_on_size(limit)
        elif any(map(operator.gt, self.block + self.grid, MAX_BLOCK + MAX_GRID)):
            cause = Cause.DIMENSION_TOO_LARGE
            problem = (
                f"The grid is {self.grid} and the block is {self.block}. "
                f"A grid may be up to {MAX_GRID}, and a block up to {MAX_BLOCK}."
            )
            advice = "Put the longest side along x, which may be the largest."
        elif shared > MAX_SHARED_BYTES or not 0 <= self.shared_bytes <= self.shared_limit - shared:
            cause = Cause.TOO_MUCH_SHARED
            problem = (
                f"Each block asks for {shared + self.shared_bytes:,} bytes of shared memory, "
                f"and the limit is {self.shared_limit:,}."
            )
            advice = "Use smaller tiles."
            if self.shared_bytes < 0:
                advice = "Check how the launch's third setting is worked out."
            elif shared <= self.shared_limit == MAX_SHARED_BYTES:
                advice = "Use smaller tiles, or raise the kernel's limit with cudaFuncSetAttribute."
        else:
            return None
        message = f"A GPU refuses to launch {self.kernel.name}. {problem}"
        return self.finding(cause, message, advice, routine=self.kernel.name)
