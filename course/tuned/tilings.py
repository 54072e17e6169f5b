"""The tilings that the top rung and the tensor-core kernels are built for."""

from typing import NamedTuple

from course.tuned.launches import tiles


class Tiling(NamedTuple):
    """As in ladder/tiling.cuh."""

    rows: int
    cols: int
    tall: int
    wide: int
    step: int
    layers: int

    @property
    def name(self) -> str:
        return f"Tiling<{', '.join(map(str, self))}>"

    @property
    def threads(self) -> int:
        return self.rows // self.tall * (self.cols // self.wide) * self.layers

    @property
    def resident(self) -> int:
        return (512 if self.tall * self.wide > 32 else 768) // self.threads

    def blocks(self, m: int, n: int) -> int:
        return tiles(m, self.rows) * tiles(n, self.cols)

    def slice_length(self, k: int, slices: int) -> int:
        return tiles(tiles(k, self.step), slices) * self.step


class Pace(NamedTuple):
    speed: float  # millions of multiply-adds a microsecond, on a busy multiprocessor
    wait: float  # microseconds in each step that other blocks do not hide


PACES = {
    Tiling(128, 128, 8, 8, 8, 1): Pace(0.215, 0.166),
    Tiling(64, 128, 8, 8, 16, 1): Pace(0.224, 0.303),
    Tiling(128, 64, 8, 8, 16, 1): Pace(0.223, 0.298),
    Tiling(96, 128, 12, 4, 16, 1): Pace(0.213, 0.369),
    Tiling(64, 64, 8, 8, 16, 2): Pace(0.21, 0.202),
    Tiling(48, 64, 12, 4, 16, 2): Pace(0.197, 0.198),
    Tiling(96, 32, 12, 4, 16, 2): Pace(0.188, 0.176),
    Tiling(32, 128, 8, 8, 16, 2): Pace(0.198, 0.22),
    Tiling(32, 32, 8, 4, 32, 4): Pace(0.144, 0.124),
    Tiling(16, 128, 8, 4, 32, 2): Pace(0.134, 0.257),
    Tiling(128, 16, 8, 4, 32, 2): Pace(0.131, 0.21),
    Tiling(16, 16, 4, 4, 64, 8): Pace(0.0768, 0.109),
    Tiling(8, 64, 4, 4, 32, 4): Pace(0.0758, 0.109),
}

# A tensor-core kernel takes its tile and threads from one of these, and falls back on it.
HOPPER_TILING = Tiling(128, 128, 8, 8, 8, 1)
TENSOR_TILINGS = (Tiling(128, 64, 8, 8, 16, 1), Tiling(96, 64, 12, 4, 16, 1))
