"""The glue to Numba: raw pointers, bit casts, and compiling one instruction on first use."""

import functools
import hashlib
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from types import FunctionType
from typing import Any, ParamSpec, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core.caching import FunctionCache
from numba.extending import intrinsic

from course.blas import datatypes
from course.simulator.engine import state
from course.system import waiting

P = ParamSpec("P")
R = TypeVar("R")

OPTIONS = {"error_model": "numpy", "_nrt": False}
HELPER_OPTIONS = {**OPTIONS, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
MACHINE, INSTRUCTION = numba.from_dtype(state.MACHINE), numba.from_dtype(state.INSTRUCTION)


def digest_of(sources: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(sources))).hexdigest()[:10]


# Numba's cache notices changes to one file only, so the whole engine's text goes into each name.
VERSION = digest_of([*Path(__file__).parent.glob("*.py"), Path(datatypes.__file__)])


def compiled(function: Callable[P, R]) -> Callable[P, R]:
    """A helper that only compiled code calls."""
    return cast(Callable[P, R], numba.njit(**HELPER_OPTIONS)(function))


def inlined(function: Callable[P, R]) -> Callable[P, R]:
    """A helper that is too small or too hot to be worth a call."""
    return cast(Callable[P, R], numba.njit(forceinline=True, **HELPER_OPTIONS)(function))


def renamed(function: Any, name: str, **constants: Any) -> Any:
    """A copy of `function` with its own cache file, in which `constants` replace global names."""
    copy = FunctionType(function.__code__, function.__globals__ | constants)
    copy.__qualname__ = re.sub(r"\W", "_", f"{name}_{VERSION}")
    return copy


def cached_build(function: Any, signature: Any) -> Any:
    build = numba.cfunc(signature, cache=True, **OPTIONS)
    try:
        return build(function)
    except Exception:  # a damaged cache raises whatever unpickling it does; a real fault recurs
        FunctionCache(function).flush()
        return build(function)


@waiting.uninterrupted()  # Numba imports much of itself on first use
def instruction(function: Any, name: str, **constants: Any) -> Any:
    """Compile `function(machine, instruction)`, or fetch it from the cache."""
    return cached_build(renamed(function, name, **constants), types.void(MACHINE, INSTRUCTION))


@functools.cache
@waiting.uninterrupted()
def entry_point(function: Any, version: str = "") -> Any:
    """Compile `function(address)` for Python to call. `version` is that of code outside the engine."""
    copy = renamed(function, function.__name__ + version)
    return cached_build(copy, types.void(types.int64)).ctypes


def primitive(result: Any, parameters: list[Any], emit: Callable[..., Any]) -> Any:
    """A function made of LLVM instructions: `emit(builder, result_type, *arguments)`."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return emit(builder, context.get_value_type(result), *arguments)

    typed = (result(*parameters), generate)
    # Numba counts a typer's parameters, so *arguments will not do.
    typers = [lambda _, a: typed, lambda _, a, b: typed, lambda _, a, b, c: typed]
    return intrinsic(typers[len(parameters) - 1])


def view(kind: Any) -> Any:
    """A function that treats an address as a pointer to numbers, or as a record."""
    target = numba.from_dtype(np.dtype(kind))
    pointer = target if isinstance(target, types.Record) else types.CPointer(target)
    return primitive(pointer, [types.int64], lambda builder, to, at: builder.inttoptr(at, to))


def bit_cast(result: Any, source: Any) -> Any:
    return primitive(result, [source], lambda builder, to, value: builder.bitcast(value, to))


def emit_call(builder: Any, nothing: Any, address: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
    builder.call(builder.inttoptr(address, kind.as_pointer()), arguments)
    return nothing(None)


def emit_set_rounding(builder: Any, nothing: Any, mode: Any) -> Any:
    """It holds for all the floating-point arithmetic of this processor, until it is set again."""
    kind = ir.FunctionType(ir.VoidType(), [mode.type])
    builder.call(builder.module.declare_intrinsic("llvm.set.rounding", fnty=kind), [mode])
    return nothing(None)


def fused_multiply_add(kind: Any) -> Any:
    return primitive(kind, [kind] * 3, lambda builder, _, a, b, c: builder.fma(a, b, c))


bytes_at, shorts_at, ints_at, longs_at, doubles_at = map(view, ("u1", "u2", "u4", "i8", "f8"))
machine_at, instruction_at = view(state.MACHINE), view(state.INSTRUCTION)
region_at, finding_at, wipe_at = view(state.REGION), view(state.FINDING), view(state.WIPE)
event_at, entry_at = view(state.EVENT), view(state.ENTRY)
as_float, float_bits = bit_cast(types.float32, types.uint32), bit_cast(types.uint32, types.float32)
as_double, double_bits = bit_cast(types.float64, types.int64), bit_cast(types.int64, types.float64)
fma_float, fma_double = fused_multiply_add(types.float32), fused_multiply_add(types.float64)
count_ones = primitive(types.int64, [types.int64], lambda builder, _, x: builder.ctpop(x))
reverse_bits = primitive(types.int64, [types.int64], lambda builder, _, x: builder.bitreverse(x))
leading_zeros = primitive(
    types.int64, [types.int64], lambda builder, _, x: builder.ctlz(x, ir.IntType(1)(0))
)
set_rounding = primitive(types.void, [types.int32], emit_set_rounding)
call = primitive(types.void, [types.int64, MACHINE, INSTRUCTION], emit_call)

INSTRUCTION_BYTES, FINDING_BYTES = state.INSTRUCTION.itemsize, state.FINDING.itemsize


@inlined
def row(machine: state.Machine, index: int) -> Any:
    """One register, with a value for each thread."""
    return longs_at(machine.registers + index * machine.stride * state.WORD_BYTES)


@inlined
def active_warps(machine: state.Machine) -> range:
    """The first thread of each warp that may have active threads."""
    return range(machine.first // state.WARP_SIZE * state.WARP_SIZE, machine.last, state.WARP_SIZE)


@inlined
def code(machine: state.Machine, site: int) -> state.Instruction:
    return instruction_at(machine.code + site * INSTRUCTION_BYTES)


@compiled
def report(
    machine: state.Machine, site: int, kind: int, thread: int, address: int, other: int, detail: int
) -> None:
    """Count a finding, and keep the particulars of the first one at each site."""
    finding = finding_at(machine.findings + (site * state.FINDING_KINDS + kind) * FINDING_BYTES)
    if finding.count == 0:
        finding.block, finding.thread, finding.address = machine.block, thread, address
        finding.other, finding.detail, finding.moment = other, detail, machine.steps
    finding.count += 1
    machine.finding_count += 1
