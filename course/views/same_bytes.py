"""A widget that reads one stretch of device memory both as doubles and as floats."""

from dataclasses import dataclass
from typing import Any

import ipywidgets
import numpy as np

from course import blas
from course.device.arrays import as_bytes, unwritten
from course.rendering import grids, render
from course.views.widgets import choice, explorer, slider

EXAMPLES: dict[str, list[float]] = {
    "3, 1, 2, 4": [3, 1, 2, 4],
    "1, 0, 0, 1": [1, 0, 0, 1],
    "0.1, 0.2, 0.3, 0.4": [0.1, 0.2, 0.3, 0.4],
    "-1, 10, 100, 1000": [-1, 10, 100, 1000],
}
FIELDS = [
    grids.Shade("sign", grids.PINK, ""),
    grids.Shade("exponent", grids.YELLOW, ""),
    grids.Shade("fraction", grids.SKY, ""),
]


@dataclass(frozen=True)
class Reading:
    """The memory as one type, and its product with the identity by that type's gemm."""

    name: str
    routine: str
    values: np.ndarray
    product: np.ndarray

    def bits(self, index: int) -> list[str]:
        """The sign, exponent and fraction of one element."""
        size = self.values.itemsize
        digits = f"{self.values.view(f'u{size}')[index]:0{8 * size}b}"
        fraction_start = 1 + np.finfo(self.values.dtype).nexp
        return [digits[0], digits[1:fraction_start], digits[fraction_start:]]


def device_memory(values: list[float], copied: int) -> np.ndarray:
    memory = as_bytes(unwritten(len(values), np.float64))
    memory[:copied] = as_bytes(np.array(values, np.float64))[:copied]
    return memory


def read(memory: np.ndarray, name: str, routine: str, dtype: Any) -> Reading:
    a, c = memory.view(dtype), np.zeros((2, 2), dtype, order="F")
    getattr(blas, routine)("N", "N", 2, 2, 2, 1, a, 2, np.eye(2, dtype=dtype), 2, 0, c, 2)
    return Reading(name, routine, a, c)


def readings(memory: np.ndarray) -> list[Reading]:
    return [read(memory, "double", "Dgemm", np.float64), read(memory, "float", "Sgemm", np.float32)]


def draw(**at: Any) -> str:
    copied = at["bytes copied"]
    memory = device_memory(EXAMPLES[at["doubles"]], copied)
    return render.html(
        "same_bytes",
        memory=memory,
        copied=copied,
        readings=readings(memory),
        chosen=at["look at"],
        fields=FIELDS,
    )


def read_both_ways() -> ipywidgets.Widget:
    """Four doubles are copied into fresh device memory, wholly or in part."""
    copied = slider(32, 0, 32)
    copied.step = 4
    controls = {"doubles": choice(list(EXAMPLES)), "bytes copied": copied}
    return explorer(draw, controls | {"look at": slider(0, 0, 3)})
