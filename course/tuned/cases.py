"""What `course bench` measures, and its results as plain data."""

import json
import statistics
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from course.blas.datatypes import DTYPES_BY_C_NAME

RECORDING = Path(__file__).with_name("recorded.json")
BATCH_BYTES = 2**29  # of A and C together: ten times an H100's cache
RUNGS = ("naive", "coalesced", "tiled", "register tiles", "vector loads", "warp tiles")

Shape = tuple[int, int, int]  # m, n, k
SHAPES: dict[str, list[Shape]] = {
    "shared-b": [*((n, n, n) for n in range(2, 17)), (3, 14, 9), (11, 2, 16)],
    "shared-b-large": [*((n, n, n) for n in (20, 24, 27, 32, 48, 64, 96, 128)), (29, 18, 31)],
    "ladder": [(4096, 4096, 4096)],
    "ladder-top": [(4096, 4096, 4096), (4097, 3001, 2053), (8192, 1024, 2048), (1000, 1500, 500)],
    "tensor": [*((n, n, n) for n in (2048, 4096, 8192)), (4097, 3001, 2053), (2500, 7001, 3333)],
}


@dataclass(frozen=True)
class Case:
    suite: str
    m: int
    n: int
    k: int
    kind: str = "float"
    rung: int = len(RUNGS)

    @property
    def is_batch(self) -> bool:
        return self.suite.startswith("shared-b")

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
        if self.is_batch:
            return f"{self.kind} {shape}"
        return f"{RUNGS[self.rung - 1]} {shape}" if self.suite == "ladder" else shape


def cases_of(suite: str, shapes: Iterable[Shape] = ()) -> list[Case]:
    kinds = ("float", "double") if suite.startswith("shared-b") else ("float",)
    rungs = range(1, len(RUNGS) + 1) if suite == "ladder" else [len(RUNGS)]
    shapes = list(shapes) or SHAPES[suite]
    return [Case(suite, *shape, kind, rung) for kind in kinds for shape in shapes for rung in rungs]


@dataclass(frozen=True)
class Result:
    case: Case
    ours_ms: float
    cublas_ms: float  # of its fastest form
    floor_ms: float  # the time to copy as many bytes

    @property
    def speedup(self) -> float:
        return self.cublas_ms / self.ours_ms

    def teraflops(self, milliseconds: float) -> float:
        return self.case.flops / milliseconds / 1e9

    def as_row(self) -> dict[str, Any]:
        times = {"ours_ms": self.ours_ms, "cublas_ms": self.cublas_ms, "floor_ms": self.floor_ms}
        rounded = {name: float(f"{value:.5g}") for name, value in times.items()}
        return {"suite": self.case.suite, "case": self.case.name, **rounded}


def mean_speedup(results: Iterable[Result]) -> float:
    return statistics.geometric_mean(result.speedup for result in results)


def recorded(suite: str) -> tuple[str, list[Result]]:
    """Where the results are from, and the results."""
    saved = json.loads(RECORDING.read_text(encoding="utf-8"))
    times = {(row["suite"], row["case"]): row for row in saved["rows"]}
    rows = [(case, times[suite, case.name]) for case in cases_of(suite)]
    results = [
        Result(case, row["ours_ms"], row["cublas_ms"], row["floor_ms"]) for case, row in rows
    ]
    return f"Recorded on an {saved['gpu']}", results
