"""A matrix product as an exercise stores it, which the diagnoses of its result read."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from course.checking.compare import product
from course.checking.exercise import Expected


@dataclass(frozen=True)
class Product:
    """C = alpha A B + beta C. Each is the matrix as mathematics sees it, or a stack of them."""

    a: np.ndarray
    b: np.ndarray
    alpha: complex = 1
    beta: complex = 0
    c: Any = 0
    # Where each element of the result is in the output array's flat memory. None: the output is C.
    places: np.ndarray | None = None
    order: str = "C"  # in which A and B are stored: "C" is row-major, and "F" column-major

    def value(self) -> Expected:
        exact = product(self.a, self.b)
        old = self.beta * self.c if self.beta else 0
        tolerance = 2 * abs(self.alpha) * exact.tolerance + 4 * np.finfo(self.a.dtype).eps * np.abs(
            old
        )
        return Expected(self.alpha * exact.value + old, tolerance)

    def expected(self, output: np.ndarray) -> Expected:
        """For an output array in which everything outside `places` must be left alone."""
        value = self.value()
        if self.places is None:
            return value
        stored, tolerance = (
            np.ma.masked_array(np.zeros(output.size, value.value.dtype), True),
            np.zeros(output.size),
        )
        stored[self.places], tolerance[self.places] = value.value, value.tolerance
        return Expected(stored.reshape(output.shape), tolerance.reshape(output.shape))

    def read(self, output: np.ndarray) -> np.ndarray:
        return output if self.places is None else np.asarray(output.reshape(-1)[self.places])


def places(
    rows: int, columns: int, ld: int | None = None, order: str = "F", offset: int = 0
) -> np.ndarray:
    """Where each element of a stored matrix is."""
    i, j = np.indices((rows, columns))
    return np.asarray(offset + (i + j * (ld or rows) if order == "F" else i * (ld or columns) + j))


MATMUL = "__global__ void matmul(const float* a, const float* b, float* c, int m, int n, int k)"
