"""Makes vector code of the interpreter's own formulas, by running them on symbols.

A formula that does something for which symbols have no stand-in is left to the interpreter's step.
"""

import functools
import math
from collections.abc import Callable
from types import CellType, FunctionType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from course.simulator.engine import native
from course.simulator.engine.formulas import formula
from course.simulator.engine.numbers import (
    FLOAT_NAN,
    TO_NEAREST,
    from_bfloat,
    from_half,
    to_bfloat,
    to_half,
    width,
)
from course.simulator.fast.llvm import vector_of
from course.simulator.fast.symbols import FLOATS, Symbol, Writer, every_way, lifted, where
from course.simulator.steps import Step


class Register(NamedTuple):
    bits: Symbol
    # The float that the bits were made from. Using it spares the test for NaN at each step.
    number: Symbol | None = None


def converter(kind: str, plain: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda x: x.to(kind) if isinstance(x, Symbol) else plain(x)


def fused_multiply_add(a: Symbol, b: Symbol, c: Symbol) -> Symbol:
    return a.call("fma", b, c)


def narrowed(bits: Symbol, size: int) -> str:
    return bits.writer.value(f"trunc {bits} to {vector_of(f'i{size}')}")


def float_of(bits: Symbol) -> Symbol:
    return bits.like(
        f"bitcast {vector_of('i32')} {narrowed(bits, 32)} to {vector_of('float')}", "f32"
    )


def double_of(bits: Symbol) -> Symbol:
    return bits.like(f"bitcast {bits} to {vector_of('double')}", "f64")


def bits_of(number: Symbol) -> Symbol:
    return number.like(f"bitcast {number.to('f64')} to {vector_of('i64')}", "int")


def copy_sign(size: Any, sign: Symbol) -> Symbol:
    if not isinstance(size, int):
        raise TypeError("the sign of a NaN is not followed")
    return where(bits_of(sign) < 0, -size, size)


def smallest(*numbers: Any) -> Any:
    """Python's own would take a branch for each comparison."""
    return functools.reduce(lambda a, b: chosen(b < a, b, a), numbers)


def largest(*numbers: Any) -> Any:
    return functools.reduce(lambda a, b: chosen(b > a, b, a), numbers)


def chosen(condition: Symbol | bool, if_true: Any, if_false: Any) -> Any:
    if isinstance(condition, Symbol):
        return where(condition, if_true, if_false)
    return if_true if condition else if_false


def plain_double(bits: int) -> float:
    return memoryview(bits.to_bytes(8, "little")).cast("d")[0]


STAND_INS: dict[str, Any] = {
    "int": lambda x: x.to("int") if isinstance(x, Symbol) and x.kind != "uint" else x,
    "float": converter("f64", float),
    "np": SimpleNamespace(
        int64=converter("int", int),
        uint64=converter("uint", int),
        uint32=lambda x: x & 0xFFFFFFFF,
        float32=converter("f32", np.float32),
        float64=converter("f64", float),
        sqrt=lambda x: x.call("sqrt"),
        rint=lambda x: x.call("rint"),
        trunc=lambda x: x.call("trunc"),
        floor=lambda x: x.call("floor"),
        ceil=lambda x: x.call("ceil"),
    ),
    "min": smallest,
    "max": largest,
    "math": SimpleNamespace(
        isnan=lambda x: x != x,
        isinf=lambda x: abs(x) == math.inf,
        sqrt=lambda x: x.call("sqrt"),
        copysign=copy_sign,
        nan=math.nan,
        inf=math.inf,
    ),
    "double_bits": bits_of,
    "as_float": float_of,
    "as_double": lambda bits: double_of(bits) if isinstance(bits, Symbol) else plain_double(bits),
}


def on_symbols(thing: Any) -> Any:
    """A copy of a function in which all that it calls takes symbols. Anything else stays as it is."""
    if thing is native.fma_float or thing is native.fma_double:
        return fused_multiply_add
    function = getattr(thing, "py_func", thing)  # that Numba was given
    if not isinstance(function, FunctionType):
        return thing
    used = function.__globals__.keys() & function.__code__.co_names
    names = {name: on_symbols(function.__globals__[name]) for name in used} | STAND_INS
    cells = tuple(CellType(on_symbols(cell.cell_contents)) for cell in function.__closure__ or ())
    return FunctionType(function.__code__, names, closure=cells)


@functools.cache
def symbolic_formula(name: str, result: str, source: str) -> Any:
    return on_symbols(formula(name, result, source))


HALVES = {"f16": on_symbols(from_half), "bf16": on_symbols(from_bfloat)}
TO_HALVES = {"f16": on_symbols(to_half), "bf16": on_symbols(to_bfloat)}


def as_integer(number: Symbol, kind: str) -> Symbol:
    """What is left of it in a register of that type."""
    if kind == "pred":
        return number.to("bool").to("int")
    bits, size = number.to("int"), width(kind)
    if size == 64:
        return bits
    opcode = "sext" if kind[0] == "s" else "zext"
    return bits.like(f"{opcode} {vector_of(f'i{size}')} {narrowed(bits, size)} to {bits.type}")


def decoded(register: Register, kind: str) -> Symbol:
    bits = register.bits
    if kind in HALVES:
        return every_way(bits.writer, lambda: HALVES[kind](bits))
    if kind == "f32":
        return float_of(bits) if register.number is None else register.number
    if kind == "f64":
        return double_of(bits)
    return bits.to("uint") if kind == "u64" else as_integer(bits, kind)


def encoded(number: Symbol, kind: str) -> Register:
    if kind in HALVES:
        return Register(every_way(number.writer, lambda: TO_HALVES[kind](number)))
    if kind not in FLOATS:
        return Register(as_integer(number, kind))
    number = number.to(kind)
    if kind == "f64":
        return Register(number.like(f"bitcast {number} to {vector_of('i64')}", "int"))
    word = number.writer.value(f"bitcast {number} to {vector_of('i32')}")
    bits = number.like(f"zext {vector_of('i32')} {word} to {vector_of('i64')}", "int")
    return Register(where(number != number, FLOAT_NAN, bits), number)


def calculate(step: Step, operands: list[Register]) -> Register:
    result, *kinds = step.types
    if step.name == "mov" and step.types == ("b64", "b64"):
        return operands[0]
    if step.types == ("f32", "f64") or step.rounding != TO_NEAREST:
        raise TypeError("these keep the bits of a NaN, or set the processor's rounding")
    if result == "f64":  # which would keep those bits too
        operands = [Register(each.bits) for each in operands]
    numbers = [decoded(each, kind) for each, kind in zip(operands, kinds, strict=True)]
    function = symbolic_formula(step.name, result, kinds[0])
    return encoded(every_way(numbers[0].writer, lambda: function(*numbers)), result)


@functools.cache
def can_calculate(name: str, types: tuple[str, ...], rounding: int) -> bool:
    operand = Register(lifted(Writer("trial"), 1))
    try:
        calculate(Step(name, types=types, rounding=rounding), [operand] * (len(types) - 1))
    except (TypeError, AttributeError, NotImplementedError):
        return False
    return True


def has_vector_form(step: Step) -> bool:
    return can_calculate(step.name, step.types, step.rounding)
