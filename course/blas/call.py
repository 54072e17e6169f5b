"""One cuBLAS call: whether it is legal, which elements it touches, and what it computes."""

import functools
import math
from collections.abc import Iterator
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np

from course.blas import complaints, limits
from course.blas.complaints import BlasError, Illegal, Problem
from course.blas.description import (
    ALGORITHMS,
    CHOICES,
    DERIVED_SIZES,
    INTEGER_OPERANDS,
    OPERANDS,
    SCALARS,
    SIZES,
    Function,
    Shape,
    is_type,
    ld_of,
)
from course.blas.elements import to_elements, to_numbers
from course.blas.operand import Operand
from course.errors import UnsupportedError

__all__ = ["BadPivotError", "Call", "Operand", "calls_in_groups"]

MAX_BAND_ELEMENTS = 2**26  # of the whole matrix, which is what a formula takes


class BadPivotError(BlasError):
    """cuBLAS does not look, and would go outside the matrix."""


class Call:
    """Choices are letters, as in "N" and "T", and scalars are numbers. Pointers are not needed,
    except that an optional one that is null is None."""

    def __init__(self, function: Function, arguments: dict[str, Any]) -> None:
        self.function, self.routine, self.arguments = function, function.routine, arguments
        self.p = SimpleNamespace(**arguments)  # as the formulas take them: p.m, p.alpha

    def size(self, name: str) -> int:
        return int(DERIVED_SIZES[name](self.p) if name in DERIVED_SIZES else self.arguments[name])

    def problems(self) -> Iterator[Problem]:
        if self.routine.level_one:
            return
        shapes = {ld_of(name): (name, shape) for name, shape in self.routine.shapes(self.p).items()}
        for name in (*self.function.parameters, *(["batchCount"] if self.is_a_group else [])):
            value = self.arguments.get(name, 0)
            if name in CHOICES and value not in list(CHOICES[name]):
                yield Problem(
                    name, f"`{name}` is {value!r}, and must be one of {', '.join(CHOICES[name])}"
                )
            elif name in SIZES and value < 0:
                yield Problem(name, f"`{name}` is {value}, and must be at least 0")
            elif name.startswith("inc") and value == 0 and self.function.base != "dgmm":
                yield Problem(
                    name, f"`{name}` is 0, and must be another number: 1 for adjacent elements"
                )
            elif name == "algo" and value not in ALGORITHMS:
                yield Problem(name, f"`algo` is {value}, and must be a cublasGemmAlgo_t")
            elif name in shapes:
                yield from self.problems_with_ld(*shapes[name])
        yield from limits.problems(self.function, self.p)

    @property
    def is_a_group(self) -> bool:
        return self.function.base == "gemmGroupedBatched"

    def problems_with_ld(self, matrix: str, shape: Shape) -> Iterator[Problem]:
        name, rows, columns = ld_of(matrix), self.size(shape.rows), self.size(shape.columns)
        least = rows if self.function.base in complaints.INVERSIONS else max(1, rows)
        if (value := self.arguments[name]) < least:
            stored = f"{shape.rows} by {shape.columns} ({rows} by {columns})"
            yield Problem(
                name,
                f"`{name}` is {value}, and must be at least {least}: {matrix} is stored as {stored}",
            )

    def illegal(self) -> Illegal | None:
        problems = list(self.problems())
        return (
            complaints.about(self.function, self.p, problems, self.is_idle()) if problems else None
        )

    def is_idle(self) -> bool:
        """A quick return: nothing is read or written."""
        values = self.arguments
        if min(values.get(name, 1) for name in ("m", "n", "batchCount")) <= 0:
            return True
        if values.get("nrhs") == 0 and "A" not in self.routine.outputs:
            return True
        if self.routine.level_one and "incy" not in values and values.get("incx", 1) <= 0:
            return True
        adds_nothing = values.get("alpha") == 0 or (
            values.get("k") == 0 and "C" in self.function.dtypes
        )
        if self.routine.adds_to_output:
            return bool(adds_nothing)
        always_runs = (
            self.routine.overwrites or self.is_a_group or self.function.base in ("symv", "hemv")
        )
        return bool(adds_nothing and values.get("beta") == 1 and not always_runs)

    @functools.cached_property
    def operands(self) -> dict[str, Operand]:
        return {
            name: self.operand(name, shape) for name, shape in self.routine.shapes(self.p).items()
        }

    @functools.cached_property
    def used_operands(self) -> list[Operand]:
        return [operand for operand in self.operands.values() if operand.read or operand.written]

    def is_null(self, name: str) -> bool:
        return name in self.routine.optional and self.arguments.get(name, True) is None

    def op_of(self, name: str) -> str:
        """The op that the call applies to an operand: "N", "T" or "C"."""
        is_like_a = name == "B" and self.function.base.endswith(("2k", "kx"))
        otherwise = self.arguments.get("trans", "N") if name in ("A", "AP") or is_like_a else "N"
        return str(self.arguments.get(f"trans{name.lower()}", otherwise))

    def operand(self, name: str, shape: Shape) -> Operand:
        values, routine = self.arguments, self.routine
        busy = not self.is_idle() and not self.is_null(name)
        rows, columns = max(self.size(shape.rows), 0), max(self.size(shape.columns), 0)
        step = values.get(f"inc{name}", 1)
        stride = rows if name in INTEGER_OPERANDS else values.get(f"stride{name}", 0)
        is_strided = routine.batch and not self.function.takes_pointers_to(name)
        scale = values.get(routine.scaled_by[name], 1) if name in routine.scaled_by else 1
        needed = name not in routine.overwrites and scale != 0
        operand = Operand(
            name,
            shape,
            values["batchCount"] if is_strided else 1,
            rows,
            columns,
            stride,
            step,
            values.get(ld_of(name), 0),
            start=(1 - rows) * step if step < 0 else 0,  # a negative step starts from the far end
            triangle="" if shape.structure == "general" else values["uplo"],
            unit=shape.structure == "triangular" and values.get("diag") == "U",
            read=busy and needed and rows * columns > 0,
            written=busy and name in routine.outputs,
        )
        if values.get(f"order{name}") == "ROW":
            return replace(operand, row_step=operand.column_step, column_step=1, row_major=True)
        if shape.storage == "full":
            return operand
        above = values.get("k", 0) if operand.triangle == "U" else values.get("ku", 0)
        return replace(operand, order=max(values.get("m", values["n"]), 0), above=above)

    @functools.cached_property
    def dtype(self) -> np.dtype[Any]:
        """What it is computed in: at least single precision. Doubles hold sums of ints exactly."""
        dtypes = self.function.dtypes
        data = [
            dtypes[name] for name in dtypes if name in OPERANDS and name not in INTEGER_OPERANDS
        ]
        return np.result_type("f4", *(code for code in data if np.dtype(code).itemsize > 2))

    def zeros_for(self, operand: Operand) -> np.ndarray:
        """For one that is not read. A size that no used operand has may be huge, and 1 serves as well."""
        real_sizes = {size for each in self.used_operands for size in each.shape[:2]}
        sizes = zip(operand.shape[:2], operand.whole, strict=True)
        whole = (size if name in real_sizes else min(size, 1) for name, size in sizes)
        count = self.arguments["batchCount"] if self.routine.batch else 1
        return np.broadcast_to(np.zeros((), self.dtype), (count, *whole))

    def matrices_of(self, operand: Operand, stored: dict[str, list[np.ndarray]]) -> Any:
        if self.is_null(operand.name):
            return None
        if operand.shape.storage == "band" and math.prod(operand.whole) > MAX_BAND_ELEMENTS:
            raise UnsupportedError(
                f"The simulator's band matrices may stand for {MAX_BAND_ELEMENTS:,} elements at most."
            )
        if not operand.read:
            return self.zeros_for(operand)
        views = stored[operand.name]
        stack = to_numbers(views[0] if len(views) == 1 else np.concatenate(views))
        if operand.name == "PivotArray":
            check_pivots(stack)
            return stack
        return operand.meaning(stack.astype(self.dtype, copy=False))

    def run(self, stored: dict[str, list[np.ndarray]]) -> dict[str, Any]:
        """`stored` has a view for each pointer of each used operand. Updates those of the outputs,
        and returns the outputs that are scalars."""
        outputs = self.routine.outputs
        if self.is_idle():
            return {name: 0 for name in outputs if name in SCALARS}
        with np.errstate(all="ignore"):
            matrices = [self.matrices_of(operand, stored) for operand in self.operands.values()]
            if self.operands and not any(operand.read for operand in self.operands.values()):
                computed = matrices[
                    list(self.operands).index(outputs[0])
                ]  # zeros, whatever alpha is
            else:
                computed = self.routine.formula(self.p, *matrices)
        results = dict(zip(outputs, computed if len(outputs) > 1 else [computed], strict=True))
        for operand in (operand for operand in self.used_operands if operand.written):
            views = stored[operand.name]
            stack = to_elements(operand.as_stored(results[operand.name]), views[0].dtype)
            for index, view in enumerate(views):
                np.copyto(view, stack[index] if len(views) > 1 else stack, where=operand.used)
        return {name: value for name, value in results.items() if name in SCALARS}


def check_pivots(pivots: np.ndarray) -> None:
    n = pivots.shape[1]
    for entry, row, _ in np.argwhere((pivots < 1) | (pivots > n))[:1]:
        raise BadPivotError(
            f"Pivot {row} of matrix {entry} is {pivots[entry, row, 0]}, and must be a row from 1 to {n}."
        )


def calls_in_groups(function: Function, arguments: dict[str, Any]) -> list[Call]:
    """A grouped batch has a list where a plain one has an argument, and is one batch after another."""
    batched = replace(function, routine=replace(function.routine, batch="pointers"))
    lists = [name for name in function.parameters if is_list_for_groups(name)]
    return [
        Call(batched, {name: arguments[name][group] for name in lists} | {"batchCount": size})
        for group, size in enumerate(arguments["group_size"][: arguments["group_count"]])
    ]


def is_list_for_groups(name: str) -> bool:
    return name not in (*OPERANDS, "group_count") and not is_type(name)
