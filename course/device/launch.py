"""A kernel launch and its arguments, as the simulator and the GPU both take them."""

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from course.cuda.compiler import Module
from course.cuda.debuginfo import Kernel, Type, Variable, pointers_in
from course.device.findings import Cause, Finding
from course.errors import CourseError

Dim3 = tuple[int, int, int]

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


@dataclass(frozen=True)
class Launch:
    module: Module
    kernel: Kernel
    grid: Dim3
    block: Dim3
    shared_bytes: int = 0
    shared_limit: int = MAX_SHARED_BYTES

    def finding(self, cause: Cause, message: str, advice: str = "", **facts: Any) -> Finding:
        return Finding(cause, self.kernel.file, self.kernel.line, message, advice, **facts)

    def refusal(self) -> Finding | None:
        """Why a GPU would not start this launch, if it would not."""
        entry = self.module.ptx.entries[self.kernel.symbol]
        threads, limit = math.prod(self.block), entry.max_threads or MAX_THREADS
        data = self.module.ptx.data
        shared = sum(data[name].size for name in entry.symbols if data[name].space == "shared")
        if min(self.grid + self.block) < 1:
            cause = Cause.EMPTY_LAUNCH
            problem = (
                f"The grid is {self.grid} and the block is {self.block}; no size may be below 1."
            )
            advice = "Integer division rounds down. Use (n + size - 1) / size to round up."
        elif threads > limit:
            cause = Cause.TOO_MANY_THREADS
            source = "its __launch_bounds__ allow" if entry.max_threads else "a GPU allows"
            problem = f"A block of {self.block} has {threads:,} threads, and {source} {limit:,}."
            advice = "Use smaller blocks and more of them. The grid comes first, then the block."
        elif any(map(operator.gt, self.block + self.grid, MAX_BLOCK + MAX_GRID)):
            cause = Cause.DIMENSION_TOO_LARGE
            problem = (
                f"The grid is {self.grid} and the block is {self.block}. "
                f"A grid may be up to {MAX_GRID}, and a block up to {MAX_BLOCK}."
            )
            advice = ""
        elif shared > MAX_SHARED_BYTES or not 0 <= self.shared_bytes <= self.shared_limit - shared:
            cause = Cause.TOO_MUCH_SHARED
            problem = (
                f"Each block asks for {shared + self.shared_bytes:,} bytes of shared memory, "
                f"and the limit is {self.shared_limit:,}."
            )
            advice = "Use smaller tiles."
        else:
            return None
        message = f"A GPU refuses to launch {self.kernel.name}. {problem}"
        return self.finding(cause, message, advice, routine=self.kernel.name)

    def pack(self, arguments: Sequence[Any], address_of: Callable[[np.ndarray], int]) -> bytes:
        """The arguments as the kernel receives them. Arrays become device addresses."""
        parameters = self.kernel.parameters
        if len(arguments) != len(parameters):
            raise CourseError(
                f"{self.kernel.declaration} takes {len(parameters)} arguments, not {len(arguments)}."
            )
        places = self.module.ptx.entries[self.kernel.symbol].parameters.values()
        if len(places) != len(parameters):
            raise CourseError(f"The parameters of {self.kernel.name} cannot be read from its PTX.")
        packed = bytearray(max((place.stop for place in places), default=0))
        for parameter, value, place in zip(parameters, arguments, places, strict=True):
            packed[place] = encode(parameter, value, address_of).ljust(
                place.stop - place.start, b"\0"
            )
        return bytes(packed)

    def pointers(self, packed: bytes) -> Iterator[tuple[str, int, Type]]:
        """The name, address and element type of each pointer among the arguments, in structs too."""
        places = self.module.ptx.entries[self.kernel.symbol].parameters.values()
        for parameter, place in zip(self.kernel.parameters, places, strict=False):
            for name, at, element in pointers_in(parameter.name, place.start, parameter.type):
                yield name, int.from_bytes(packed[at : at + 8], "little"), element

    def type_findings(self, arguments: Sequence[Any]) -> list[Finding]:
        """Nothing converts an array on its way to a kernel, which just reads its bytes."""
        return [
            self.finding(
                Cause.WRONG_DTYPE,
                f"`{p.name}` is a {p.type}, but the array passed for it holds {array.dtype}. "
                "The kernel reads those bytes as they are.",
                f"Convert the array first, with .astype(np.{np.dtype(p.type.target.dtype)}).",
                argument=p.name,
            )
            for p, array in flatten(self.kernel.parameters, arguments)
            if p.type.target and p.type.target.dtype and isinstance(array, np.ndarray)
            if not same_bytes(array.dtype, np.dtype(p.type.target.dtype))
        ]


def same_bytes(given: np.dtype[Any], wanted: np.dtype[Any]) -> bool:
    """Signs aside, can `wanted` read `given`? A complex number counts as two real ones."""

    def part(dtype: np.dtype[Any]) -> tuple[bool, int]:
        return dtype.kind in "fc", dtype.itemsize // (2 if dtype.kind == "c" else 1)

    return given.isnative and (part(given) == part(wanted) or part(wanted) == (False, 1))


def encode(parameter: Variable, value: Any, address_of: Callable[[np.ndarray], int]) -> bytes:
    kind = parameter.type
    if kind.shape and kind.dtype and np.shape(value) == kind.shape:  # an array inside a struct
        return np.array(value, kind.dtype).tobytes()
    wanted = f"`{parameter.name}` is a {kind}"
    if kind.target:
        if value is None:
            return bytes(8)
        if not isinstance(value, np.ndarray) or value.dtype.hasobject:
            raise CourseError(
                f"{wanted}: pass a NumPy array of numbers, not {type(value).__name__}."
            )
        if not value.flags.forc:
            raise CourseError(f"{wanted}, and this array has gaps. Pass np.ascontiguousarray(...).")
        return address_of(value).to_bytes(8, "little")
    if isinstance(value, tuple) and len(value) == len(kind.members):
        packed = bytearray(kind.size)
        for (name, at, member), part in zip(kind.members, value, strict=True):
            raw = encode(Variable(f"{parameter.name}.{name}", member), part, address_of)
            packed[at : at + len(raw)] = raw
        return bytes(packed)
    if kind.dtype is None:
        if not isinstance(value, np.ndarray | np.void) or value.nbytes != kind.size:
            raise CourseError(f"{wanted}: pass a tuple of its {len(kind.members)} members.")
        return value.tobytes()
    try:
        number = operator.index(value) if kind.dtype[0] in "iu" else value + 0
        return np.array(number, kind.dtype).reshape(()).tobytes()
    except (TypeError, ValueError, OverflowError):
        raise CourseError(f"{wanted}, which cannot hold {value!r:.60}.") from None


def flatten(
    parameters: Sequence[Variable], arguments: Sequence[Any]
) -> Iterator[tuple[Variable, Any]]:
    for parameter, value in zip(parameters, arguments, strict=False):
        if isinstance(value, tuple):
            yield from flatten(
                [Variable(f"{parameter.name}.{m.name}", m.type) for m in parameter.type.members],
                value,
            )
        else:
            yield parameter, value


def distinct_arrays(arguments: Sequence[Any], kernel: Kernel) -> dict[int, np.ndarray]:
    """The arrays that need device memory, by the host address of their first byte."""
    arrays: dict[int, np.ndarray] = {}
    for parameter, value in flatten(kernel.parameters, arguments):
        if parameter.type.target and isinstance(value, np.ndarray) and value.flags.forc:
            known = arrays.get(value.ctypes.data)
            if known is not None and known.nbytes == value.nbytes:
                continue
            if any(np.may_share_memory(value, other) for other in arrays.values()):
                raise CourseError(
                    f"The array for `{parameter.name}` overlaps part of another argument. "
                    "Pass the whole array and an offset, or a copy."
                )
            arrays[value.ctypes.data] = value
    return arrays
