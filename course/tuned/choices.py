from typing import NamedTuple
from course.tuned.launches import Card, tiles
Shape = tuple[int, int, int]  # m, n, k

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

    def blocks(self, m: int, n: int) -> int:
        return tiles(m, self.rows) * tiles(n, self.cols)

    def slice_length(self, k: int, slices: int) -> int:
        return tiles(tiles(k, self.step), slices) * self.step

HOPPER_TILING = Tiling(128, 128, 8, 8, 8, 1)
TENSOR_TILINGS = (Tiling(128, 64, 8, 8, 16, 1), Tiling(96, 64, 12, 4, 16, 1))

def sharers(elements: int, slices: int) -> int:
    """How many threads add up each element of C. Where C is large, one each fills the GPU."""
    if slices <= 8 or elements > 2**17:
        return 1
    return 4 if slices <= 32 or elements > 2**14 else 16

def best_plain(shape, card):
    m,n,k=shape
    if k>1000 and m*n<2**16:
        t=Tiling(32,32,4,4,32,2); return 1, t, tiles(k,t.slice_length(k,8))
    return 1, Tiling(64,64,8,4,16,1), 1
def best_tensor(shape, card):
    return 0, HOPPER_TILING if card.capability==90 else TENSOR_TILINGS[0]
