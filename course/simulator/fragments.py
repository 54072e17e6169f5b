"""Which elements of a matrix each lane holds in a WMMA fragment, on an H100.

A fragment is made of patches of 8 lines. Each line belongs to 4 lanes, which take a few neighbouring
elements each. The lines are the rows of A, the columns of B, and the rows of the sums, just as for
`mma`. That has no shape with 8 rows and 32 columns, so there the whole product is transposed.
"""

from dataclasses import dataclass
from typing import NamedTuple

from course.simulator.translate_tensor import ELEMENT_BYTES, per_register

USUAL_SHAPES = {"m16n16k16": (16, 16, 16), "m32n8k16": (32, 8, 16), "m8n32k16": (8, 32, 16)}
SHAPES = USUAL_SHAPES | {"m16n16k8": (16, 16, 8), "m8n8k4": (8, 8, 4)}
FACTOR_SHAPES = dict.fromkeys(["f16", "bf16", "s8", "u8"], (*USUAL_SHAPES,))
FACTOR_SHAPES |= {"tf32": ("m16n16k8",), "f64": ("m8n8k4",)}
SUM_SHAPES = dict.fromkeys(["f16", "s32"], (*USUAL_SHAPES,))
SUM_SHAPES |= {"f32": (*USUAL_SHAPES, "m16n16k8"), "f64": ("m8n8k4",)}


class Patch(NamedTuple):
    line: int  # its first
    start: int  # along the lines


@dataclass(frozen=True)
class Fragment:
    matrix: str  # a, b, or for the sums c or d
    shape: str
    kind: str  # of its elements

    @property
    def exists(self) -> bool:
        shapes = SUM_SHAPES if self.is_sums else FACTOR_SHAPES
        return self.shape in shapes.get(self.kind, ())

    @property
    def is_sums(self) -> bool:
        return self.matrix in ("c", "d")

    @property
    def is_product_transposed(self) -> bool:
        return self.shape == "m8n32k16"

    @property
    def lines_are_rows(self) -> bool:
        return not self.is_product_transposed if self.is_sums else self.matrix == "a"

    @property
    def rows_and_columns(self) -> tuple[int, int]:
        m, n, k = SHAPES[self.shape]
        return {"a": (m, k), "b": (k, n)}.get(self.matrix, (m, n))

    @property
    def element_bytes(self) -> int:
        return ELEMENT_BYTES[self.kind]

    @property
    def per_lane(self) -> int:
        """The elements that a lane has of each patch."""
        return 2 if self.is_sums else per_register(self.kind)

    @property
    def patches(self) -> list[Patch]:
        """In the order of the registers. An `mma` takes 16 lines at a time, or 8 of its second factor."""
        rows, columns = self.rows_and_columns
        lines, length = (rows, columns) if self.lines_are_rows else (columns, rows)
        is_second_factor = self.matrix == ("a" if self.is_product_transposed else "b")
        together = 8 if is_second_factor else min(lines, 16)
        return [
            Patch(line, start)
            for first in range(0, lines, together)
            for start in range(0, length, 4 * self.per_lane)
            for line in range(first, first + together, 8)
        ]

    @property
    def used_registers(self) -> int:
        return len(self.patches) * self.per_lane // per_register(self.kind)

    @property
    def registers(self) -> int:
        """A factor of halves always has 8, as on the first cards. The spare ones repeat the others."""
        return 8 if self.kind == "f16" and not self.is_sums else self.used_registers
