"""RawKernel and RawModule. A launch is described as plain data, for the simulator to run."""

import functools
import operator
from typing import Any

import numpy as np

from course.cupy_subset import streams
from course.cupy_subset.array import ndarray, on_device
from course.cupy_subset.errors import (
    CompileException,
    CUDADriverError,
    lacking,
    noted,
    unsupported_type,
    wrong_argument,
)
from course.cupy_subset.link import COUNTS, LINK
from course.cupy_subset.memory import ADDRESSED, Memory, MemoryPointer
from course.cupy_subset.names import offered
from course.errors import CompileError

PYTHON_TYPES = {bool: np.bool_, int: np.int64, float: np.float64, complex: np.complex128}
USUAL_SHARED_BYTES = 48 * 1024
HOW_TO_LAUNCH = "A launch takes three tuples, as in `kernel((blocks,), (threads,), (x, y, n))`."


def not_found(note: str) -> CUDADriverError:
    return noted(CUDADriverError("CUDA_ERROR_NOT_FOUND: named symbol not found"), note)


def describe(value: Any) -> dict[str, Any]:
    """One argument. CuPy passes an array's address or a number's bytes, and converts nothing."""
    if isinstance(value, ndarray):
        pointer, memory = value.data, value._memory
        is_as_meant = value.flags.c_contiguous or (
            value.flags.f_contiguous and memory.is_column_major_by_choice
        )
        layout = {"shape": value.shape, "strides": value.strides, "is_as_meant": is_as_meant}
        return {"address": memory.address + pointer.offset, "dtype": value.dtype.str, **layout}
    if value is None or isinstance(value, MemoryPointer):
        value = np.uint64(0 if value is None else value.ptr)
    if isinstance(value, np.ndarray) and value.size != 1:
        raise TypeError(
            f"You are trying to pass a numpy.ndarray of shape {value.shape} as a kernel parameter. "
            "Only numpy.ndarrays of size one can be passed by value. If you meant to pass a pointer "
            "to __global__ memory, you need to pass a cupy.ndarray instead."
        )
    if isinstance(value, np.ndarray | np.number | np.bool_ | np.void):
        called = f"np.{value.dtype}"
    elif type(value) in PYTHON_TYPES:
        called, value = f"Python {type(value).__name__}", PYTHON_TYPES[type(value)](value)
    elif isinstance(value, tuple):
        advice = "A tuple is not one argument. Unpack it with *, as in `(x, *x.shape)`."
        raise noted(TypeError(f"Unsupported type {tuple}"), advice)
    else:
        raise unsupported_type(value)
    return {"bytes": value.tobytes().hex(), "dtype": value.dtype.str, "called": called}


def sizes_of(name: str, sizes: Any) -> list[int]:
    if not isinstance(sizes, tuple):
        error = wrong_argument(name, sizes, "tuple")
        raise noted(error, "A grid or a block is a tuple, such as (4,) or (4, 2).")
    is_whole = [isinstance(size, float) and size.is_integer() for size in sizes]
    return [
        int(n) if whole else operator.index(n)
        for n, whole in zip(sizes[:3], is_whole, strict=False)
    ]


@offered("cupy")
class RawModule:
    def __init__(
        self,
        *,
        code: str | None = None,
        path: str | None = None,
        options: tuple[str, ...] = (),
        backend: str = "nvrtc",
        enable_cooperative_groups: bool = False,
        name_expressions: Any = None,
        **others: Any,
    ) -> None:
        if (code is None) == (path is None):
            raise TypeError("Exactly one of `code` and `path` keyword arguments must be given.")
        if not isinstance(options, tuple):
            error = wrong_argument("options", options, "tuple")
            raise noted(error, 'A tuple of one needs its comma: ("-DN=16",).')
        for name in (name for name, value in {"path": path, **others}.items() if value):
            raise lacking(f"`{name}=` for kernels")
        self.code, self.options, self.backend = code, options, backend
        self.enable_cooperative_groups = enable_cooperative_groups
        self.name_expressions = tuple(name_expressions or ())
        self._unit = [code, options, self.name_expressions, backend]

    @functools.cached_property
    def _contents(self) -> dict[str, Any]:
        try:
            return dict(LINK.ask("compile", self._unit))
        except CompileError as error:
            raise CompileException(str(error)) from None

    @functools.cached_property
    def _variables(self) -> dict[str, ndarray]:
        """Its __device__ and __constant__ data, which lasts from one launch to the next."""
        return {name: on_device(data.copy()) for name, data in self._contents["variables"].items()}

    def compile(self, log_stream: Any = None) -> None:
        _ = self._contents

    def get_function(self, name: str) -> "RawKernel":
        kernel = RawKernel(self.code or "", name, self.options, self.backend)
        kernel._module = self
        kernel.compile()
        return kernel

    def get_global(self, name: str) -> MemoryPointer:
        if name not in self._variables:
            raise not_found(f"This code has no __device__ or __constant__ variable named {name}.")
        return self._variables[name].data


@offered("cupy")
class RawKernel:
    def __init__(
        self,
        code: str,
        name: str,
        options: tuple[str, ...] = (),
        backend: str = "nvrtc",
        **others: Any,
    ) -> None:
        self._module = RawModule(code=code, options=options, backend=backend, **others)
        self.code, self.name, self.options, self.backend = code, name, options, backend
        self.__name__ = name
        self.max_dynamic_shared_size_bytes = USUAL_SHARED_BYTES

    def __getattr__(self, name: str) -> Any:
        if name in ("shared_size_bytes", "max_threads_per_block"):
            return self._facts()[name]
        raise lacking(f"`RawKernel.{name}`")

    def _facts(self) -> dict[str, Any]:
        contents = self._module._contents
        if self.name in contents["kernels"]:
            return dict(contents["kernels"][self.name])
        if self.name in contents["mangled"]:
            raise not_found(
                f"C++ gives {self.name} another name in the compiled code. Start its definition "
                'with `extern "C" __global__`, or list it in a RawModule\'s `name_expressions`.'
            )
        names = ", ".join([*contents["kernels"], *contents["mangled"]]) or "none"
        raise not_found(f"This code has no kernel named {self.name}. Its kernels are: {names}.")

    def compile(self, log_stream: Any = None) -> None:
        self._facts()

    def __getitem__(self, _: Any) -> None:
        error = TypeError("'cupy._core.raw.RawKernel' object is not subscriptable")
        raise noted(error, HOW_TO_LAUNCH)

    def __call__(
        self, grid: Any, block: Any, args: Any, *more: Any, shared_mem: int = 0, stream: Any = None
    ) -> None:
        if more:
            words = f"__call__() takes exactly 3 positional arguments ({3 + len(more)} given)"
            raise noted(TypeError(words), HOW_TO_LAUNCH)
        symbol, args = self._facts()["symbol"], list(args)
        launch = {
            "unit": self._module._unit,
            "symbol": symbol,
            "grid": sizes_of("grid", grid),
            "block": sizes_of("block", block),
            "shared_bytes": operator.index(shared_mem),
            "most_shared_bytes": self.max_dynamic_shared_size_bytes,
            "is_cooperative": self._module.enable_cooperative_groups,
            "arguments": [describe(each) for each in args],
            "is_timed": bool(streams.CLOCK.events),
        }
        given = [each._memory for each in args if isinstance(each, ndarray)]
        lent = [each for each in ADDRESSED.values() if each.has_lent_its_address]
        variables = {name: each._host for name, each in self._module._variables.items()}
        outcome = LINK.ask("launch", launch, described([*given, *lent]), variables)
        if refusal := outcome.get("refusal"):
            raise noted(CUDADriverError("CUDA_ERROR_INVALID_VALUE: invalid argument"), refusal)
        print(outcome["stdout"], end="")
        COUNTS["launches"] += 1
        (stream or streams.get_current_stream()).add_work(outcome["seconds"], streams.RAW_LAUNCH)


def described(memories: list[Memory]) -> list[list[Any]]:
    distinct = [each for each in dict.fromkeys(memories) if each.size]
    return [[each.address, each.data, each.started_unset] for each in distinct]
