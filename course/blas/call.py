"""One cuBLAS call: whether it is legal, which elements it touches, and what it computes."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from course.blas.routines import CHOICES, Function, Shape

SUCCESS, INVALID_VALUE = 0, 7


@dataclass(frozen=True)
class Illegal:
    parameter: str
    reason: str
    number: int  # as cuBLAS counts: from 1, without the handle or strides
    status: int
    printed: str


@dataclass(frozen=True)
class Operand:
    """Element (i, j) of product b is at `start + b * stride + i * row_step + j * column_step`."""

    name: str
    shape: Shape
    count: int  # of matrices behind one pointer
    rows: int
    columns: int
    stride: int
    row_step: int
    column_step: int
    start: int
    triangle: str  # "L", "U", or "" for the whole matrix
    unit: bool  # its diagonal is taken to be 1
    read: bool
    written: bool

    @property
    def sizes(self) -> tuple[int, int, int]:
        return self.count, self.rows, self.columns

    @property
    def steps(self) -> tuple[int, int, int]:
        return self.stride, self.row_step, self.column_step

    @property
    def span(self) -> range:
        """From the first element that it covers to the last, counted from its pointer."""
        reaches = [(size - 1) * step for size, step in zip(self.sizes, self.steps, strict=True)]
        first = self.start + sum(reach for reach in reaches if reach < 0)
        last = self.start + sum(reach for reach in reaches if reach > 0)
        return range(first, last + 1) if all(self.sizes) else range(0)

    @functools.cached_property
    def used(self) -> Any:
        """Which elements of the stored matrix count: True for all of them."""
        if not self.triangle:
            return np.True_
        lower = np.tri(self.rows, k=-1 if self.unit else 0, dtype=bool)
        return lower if self.triangle == "L" else lower.T

    def view(self, memory: np.ndarray, pointer: int = 0) -> np.ndarray:
        """The stored matrices inside the flat `memory`, where the pointer is at index `pointer`."""
        if self.span:  # as_strided checks nothing
            assert pointer + self.span.start >= 0 and pointer + self.span.stop <= len(memory)
        strides = [step * memory.strides[0] for step in self.steps]
        return np.lib.stride_tricks.as_strided(memory[pointer + self.start :], self.sizes, strides)

    def indices(self) -> np.ndarray:
        """Where each element of each stored matrix is, counted from the pointer."""
        return np.asarray(self.start + np.tensordot(self.steps, np.indices(self.sizes), 1))

    def meaning(self, stored: np.ndarray) -> np.ndarray:
        """The whole matrices that the stored elements stand for."""
        if not self.triangle:
            return stored
        kept, diagonal = np.where(self.used, stored, 0), np.eye(self.rows, dtype=bool)
        if self.shape.structure == "triangular":
            return np.where(diagonal, 1, kept) if self.unit else kept
        if self.shape.structure == "symmetric":
            return np.where(self.used, kept, kept.mT)
        return np.where(diagonal, kept.real, np.where(self.used, kept, kept.mT.conj()))


def printed_title(function: Function) -> str:
    """How cuBLAS names a function when it complains, odd spaces included."""
    letter, upper = function.name[0], function.name.upper()
    if function.base == "trmm":
        return f"{upper} " if letter in "DZ" else upper
    if function.base == "trsmBatched":
        return f"{letter}BATCHED TRSM "
    return function.name if function.routine.batch else upper.ljust(6)


class Call:
    """Choices are letters, as in "N" and "T", and scalars are numbers. Pointers are not needed."""

    def __init__(self, function: Function, arguments: dict[str, Any]) -> None:
        self.function, self.routine, self.arguments = function, function.routine, arguments
        self.p = SimpleNamespace(**arguments)  # as the formulas take them: p.m, p.alpha

    def problems(self) -> Iterator[tuple[str, str]]:
        values = self.arguments
        for name in self.function.parameters:
            value = values.get(name, 0)
            if name in CHOICES:
                if value not in list(CHOICES[name]):
                    yield (
                        name,
                        f"`{name}` is {value!r}, and must be one of {', '.join(CHOICES[name])}",
                    )
            elif self.is_level_one:
                continue
            elif name in ("m", "n", "k", "batchCount") and value < 0:
                yield name, f"`{name}` is {value}, and must be at least 0"
            elif name.startswith("inc") and value == 0:
                yield name, f"`{name}` is 0, and must be another number: 1 for adjacent elements"
            elif name.startswith("ld"):
                matrix = name[2].upper()
                rows, columns, _ = self.routine.shapes(self.p)[matrix]
                if value < (least := max(1, values[rows])):
                    stored = f"{rows} by {columns} ({values[rows]} by {values[columns]})"
                    yield (
                        name,
                        f"`{name}` is {value}, and must be at least {least}: {matrix} is stored as {stored}",
                    )

    @property
    def is_level_one(self) -> bool:
        return "lda" not in self.arguments

    def illegal(self) -> Illegal | None:
        problems = dict(self.problems())
        if not problems:
            return None
        name, function = next(iter(problems)), self.function
        counted = [each for each in function.parameters if not each.startswith("stride")]
        number = counted.index(name) + 1
        if function.base == "gemv":  # cuBLAS 13 notices only this one, and prints nothing
            rows, columns = (self.p.n, self.p.m) if "trans" in problems else (self.p.m, self.p.n)
            noticed = self.p.lda < rows and columns > 1 and self.p.alpha != 0 and not self.is_idle()
            return Illegal(name, problems[name], number, INVALID_VALUE if noticed else SUCCESS, "")
        title = printed_title(function)
        printed = f" ** On entry to {title} parameter number {number} had an illegal value\n"
        return Illegal(name, problems[name], number, INVALID_VALUE, printed)

    def is_idle(self) -> bool:
        """A quick return: nothing is read or written."""
        values = self.arguments
        if min(values.get(name, 1) for name in ("m", "n", "batchCount")) <= 0:
            return True
        if self.is_level_one and "incy" not in values and values["incx"] <= 0:
            return True
        adds_nothing = values.get("alpha") == 0 or values.get("k") == 0
        if self.function.base in ("axpy", "ger", "geru", "gerc"):
            return bool(adds_nothing)
        return bool(adds_nothing and values.get("beta") == 1 and self.function.base != "geam")

    @functools.cached_property
    def operands(self) -> dict[str, Operand]:
        return {
            name: self.operand(name, shape) for name, shape in self.routine.shapes(self.p).items()
        }

    def op_of(self, name: str) -> str:
        """The op that the call applies to an operand: "N", "T" or "C"."""
        has_the_only_op = name == "A" or (name == "B" and self.function.base.endswith("2k"))
        otherwise = self.arguments.get("trans", "N") if has_the_only_op else "N"
        return str(self.arguments.get(f"trans{name.lower()}", otherwise))

    def operand(self, name: str, shape: Shape) -> Operand:
        values, routine, busy = self.arguments, self.routine, not self.is_idle()
        rows, columns = max(values[shape.rows], 0), max(values.get(shape.columns, 1), 0)
        step, stride = values.get(f"inc{name}", 1), values.get(f"stride{name}", 0)
        scale = values.get(routine.scaled_by[name], 1) if name in routine.scaled_by else 1
        needed = name != routine.overwrites and scale != 0
        return Operand(
            name,
            shape,
            values["batchCount"] if routine.batch == "strides" else 1,
            rows,
            columns,
            stride,
            step,
            values.get(f"ld{name.lower()}", 0),
            start=(1 - rows) * step if step < 0 else 0,  # a negative step starts from the far end
            triangle="" if shape.structure == "general" else values["uplo"],
            unit=shape.structure == "triangular" and values["diag"] == "U",
            read=busy and needed and rows * columns > 0,
            written=busy and name in routine.outputs,
        )

    def run(self, stored: dict[str, np.ndarray]) -> Any:
        """Update the views in `stored`, which has those that are read or written; return any `result`."""
        if self.is_idle():
            return 0
        dtype = np.result_type("f4", *set(self.function.dtypes.values()) - {"i4"})
        count = len(next(iter(stored.values())))
        matrices = {
            name: operand.meaning(stored[name].astype(dtype, copy=False))
            if operand.read
            else np.broadcast_to(np.zeros((), dtype), (count, operand.rows, operand.columns))
            for name, operand in self.operands.items()
        }
        with np.errstate(all="ignore"):
            unread = not any(operand.read for operand in self.operands.values())
            computed = (
                matrices[self.routine.outputs[0]]
                if unread
                else self.routine.formula(self.p, **matrices)
            )
            if self.routine.outputs == ("result",):
                return computed
            results = computed if isinstance(computed, tuple) else (computed,)
            for name, result in zip(self.routine.outputs, results, strict=True):
                operand = self.operands[name]
                if operand.shape.structure == "hermitian":
                    result = np.where(np.eye(operand.rows), result.real, result)
                np.copyto(stored[name], result, casting="unsafe", where=operand.used)
        return None
