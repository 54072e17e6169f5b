"""What `course bench` measures, and its results as plain data."""

import json
import math
import random
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from course.blas.datatypes import DTYPES_BY_C_NAME

RECORDING = Path(__file__).with_name("recorded.json")
BATCH_BYTES = 2**29  # of A and C together: ten times an H100's cache
RUNGS = ("naive", "coalesced", "tiled", "register tiles", "vector loads", "warp tiles")
FIGURES = ("ours_ms", "cublas_ms", "floor_ms", "error_ratio")

Shape = tuple[int, int, int]  # m, n, k
SHAPES: dict[str, list[Shape]] = {
    "shared-b": [*((n, n, n) for n in range(2, 17)), (3, 14, 9), (11, 2, 16)],
    "shared-b-large": [*((n, n, n) for n in (20, 24, 27, 32, 48, 64, 96, 128)), (29, 18, 31)],
    "shared-b-rows": [(n, n, n) for n in (2, 4, 7, 13, 16, 24, 32, 40, 64, 96, 128)],
    "ladder": [(4096, 4096, 4096)],
    "ladder-top": [(4096, 4096, 4096), (4097, 3001, 2053), (8192, 1024, 2048), (1000, 1500, 500)],
    "tensor": [*((n, n, n) for n in (2048, 4096, 8192)), (4097, 3001, 2053), (2500, 7001, 3333)],
}
DRAWN_SUITES = ("drawn", "drawn-tensor")
SUITES = (*SHAPES, *DRAWN_SUITES)

DRAW_COUNT, SIDES = 200, (8, 65_536)
MOST_MULTIPLY_ADDS, MOST_ELEMENTS = 2**39, 2**29  # 22 ms on an H100, and 2 GiB a matrix
TUNING_SEED, HELD_OUT_SEED = 0, 1


@dataclass(frozen=True)
class Case:
    suite: str
    m: int
    n: int
    k: int
    kind: str = "float"
    rung: int = len(RUNGS)
    orders: str = "CCC"  # of A, B and C, as NumPy names them
    gap: int = 0  # how much each leading dimension is padded

    @property
    def is_batch(self) -> bool:
        return self.suite.startswith("shared-b")

    @property
    def is_drawn(self) -> bool:
        return self.suite in DRAWN_SUITES

    @property
    def itemsize(self) -> int:
        return DTYPES_BY_C_NAME[self.kind].itemsize

    @property
    def count(self) -> int:
        each = self.itemsize * self.m * (self.n + self.k)
        return max(BATCH_BYTES // each, 1) if self.is_batch else 1

    @property
    def flops(self) -> int:
        return 2 * self.count * self.m * self.n * self.k

    @property
    def bytes_moved(self) -> int:
        """With A and B read once, and C written once."""
        return self.itemsize * (self.count * self.m * (self.n + self.k) + self.k * self.n)

    @property
    def name(self) -> str:
        shape = f"{self.m}x{self.n}x{self.k}"
        if self.suite == "ladder":
            return f"{RUNGS[self.rung - 1]} {shape}"
        kind = f"{self.kind} " if self.is_batch else ""
        orders = f" {self.orders}" if self.is_drawn else ""
        return kind + shape + orders + (f" ld+{self.gap}" if self.gap else "")


def drawn(suite: str, seed: int, count: int = DRAW_COUNT) -> list[Case]:
    """Each side is log-uniform, each matrix has either order, and half of the cases are padded."""
    generator = random.Random(seed)
    cases: list[Case] = []
    while len(cases) < count:
        m, n, k = (round(2 ** generator.uniform(*map(math.log2, SIDES))) for _ in range(3))
        orders = "".join(generator.choices("CF", k=3))
        gap = generator.choice([0, generator.randint(1, 32)])
        if m * n * k <= MOST_MULTIPLY_ADDS and max(m * n, m * k, k * n) <= MOST_ELEMENTS:
            cases.append(Case(suite, m, n, k, orders=orders, gap=gap))
    return cases


def cases_of(suite: str, shapes: Sequence[Shape] = (), seed: int = HELD_OUT_SEED) -> list[Case]:
    if suite in DRAWN_SUITES:
        own = [Case(suite, *x, orders=f"{a}{b}C") for x in shapes for a in "CF" for b in "CF"]
        return own or drawn(suite, seed)
    kinds = ("float", "double") if suite.startswith("shared-b") else ("float",)
    rungs = range(1, len(RUNGS) + 1) if suite == "ladder" else [len(RUNGS)]
    orders = "FFF" if suite in ("shared-b", "shared-b-large") else "CCC"
    cases = [
        Case(suite, *shape, kind, rung, orders)
        for kind in kinds
        for shape in shapes or SHAPES[suite]
        for rung in rungs
    ]
    if suite == "shared-b-rows" and not shapes:
        cases += [Case(suite, 13, 13, 13, kind, gap=3) for kind in kinds]
    return cases


@dataclass(frozen=True)
class Result:
    case: Case
    ours_ms: float
    cublas_ms: float  # of its fastest form
    floor_ms: float  # the time to copy as many bytes
    error_ratio: float | None = None  # our error over cuBLAS's, in the drawn suites

    @property
    def speedup(self) -> float:
        return self.cublas_ms / self.ours_ms

    def teraflops(self, milliseconds: float) -> float:
        return self.case.flops / milliseconds / 1e9

    def as_row(self) -> dict[str, Any]:
        figures = {name: getattr(self, name) for name in FIGURES}
        rounded = {name: float(f"{x:.5g}") for name, x in figures.items() if x is not None}
        return {"suite": self.case.suite, "case": self.case.name, **rounded}


def mean_speedup(results: Iterable[Result]) -> float:
    return statistics.geometric_mean(result.speedup for result in results)


def recorded(suite: str) -> tuple[str, list[Result]]:
    """Where the results are from, and the results."""
    saved = json.loads(RECORDING.read_text(encoding="utf-8"))[suite]
    rows = {row["case"]: row for row in saved["rows"]}
    results = [Result(case, *map(rows[case.name].get, FIGURES)) for case in cases_of(suite)]
    return f"Recorded on an {saved['gpu']}", results
