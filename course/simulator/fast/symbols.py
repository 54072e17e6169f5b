"""Stand-ins for numbers. Arithmetic on one writes the LLVM IR that does it for a vector of threads.

They have the types that the interpreter's numbers have in Numba, and mix in the same way.
"""

import itertools
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from course.simulator.fast.llvm import Function, vector_of

# From the lowest: the result of arithmetic has the higher of its operands' kinds.
ELEMENTS = {"bool": "i1", "uint": "i64", "int": "i64", "f32": "float", "f64": "double"}
KINDS = list(ELEMENTS)
FLOATS = ("f32", "f64")
MAX_TRIES = 64  # of one formula, to find all the ways through it


class UndecidedError(Exception):
    """A formula has reached an `if`, where threads may go different ways."""

    def __init__(self, condition: "Symbol") -> None:
        self.condition = condition


class Writer(Function):
    decisions: Iterator[bool] = iter(())  # for the next `if`s of the formula that is running


def arithmetic(on_integers: str, on_floats: str = "", is_reversed: bool = False) -> Any:
    def operate(self: "Symbol", other: Any) -> "Symbol":
        a, b = unified(self, other)[:: -1 if is_reversed else 1]
        if a.kind == "bool" and on_integers not in ("and", "or", "xor"):
            a, b = a.to("int"), b.to("int")
        if not (opcode := on_floats if a.kind in FLOATS else on_integers):
            raise TypeError(f"no such operation on {a.kind}")
        return a.like(f"{opcode} {a}, {b.name}")

    return operate


def comparison(signed: str, unsigned: str, on_floats: str) -> Any:
    def compare(self: "Symbol", other: Any) -> "Symbol":
        is_natural = isinstance(other, int) and other >= 0
        a, b = unified(self, lifted(self.writer, other).to(self.kind) if is_natural else other)
        test = f"icmp {signed if a.kind == 'int' else unsigned}"
        return a.like(f"{f'fcmp {on_floats}' if a.kind in FLOATS else test} {a}, {b.name}", "bool")

    return compare


@dataclass(eq=False)
class Symbol:
    writer: Writer
    kind: str
    name: str  # in the IR
    __array_ufunc__ = None  # so that NumPy's numbers leave arithmetic with a symbol to it

    @property
    def type(self) -> str:
        return vector_of(ELEMENTS[self.kind])

    def __str__(self) -> str:
        return f"{self.type} {self.name}"

    def like(self, instruction: str, kind: str = "") -> "Symbol":
        return Symbol(self.writer, kind or self.kind, self.writer.value(instruction))

    def to(self, kind: str) -> "Symbol":
        if kind == "bool" and self.kind != "bool":
            return self != 0  # type: ignore[no-any-return]
        if ELEMENTS[kind] == ELEMENTS[self.kind]:
            return Symbol(self.writer, kind, self.name)
        if self.kind in FLOATS and kind not in FLOATS:
            opcode = "fptosi" if kind == "int" else "fptoui"
            whole = self.like(f"{opcode} {self} to {vector_of('i64')}", kind)
            return whole.like(f"freeze {whole}")  # or one that is out of range would be undefined
        if self.kind in FLOATS:
            opcode = "fpext" if kind == "f64" else "fptrunc"
        elif kind in FLOATS:
            opcode = "sitofp" if self.kind == "int" else "uitofp"
        else:
            opcode = "zext"
        return self.like(f"{opcode} {self} to {vector_of(ELEMENTS[kind])}", kind)

    def call(self, name: str, *others: "Symbol") -> "Symbol":
        """An intrinsic of floats."""
        arguments = [(each.type, each.name) for each in (self, *others)]
        suffix = self.type[1:].split()[0] + self.kind
        return self.like(self.writer.intrinsic(self.type, f"{name}.v{suffix}", *arguments))

    __add__ = __radd__ = arithmetic("add", "fadd")
    __mul__ = __rmul__ = arithmetic("mul", "fmul")
    __sub__, __rsub__ = arithmetic("sub", "fsub"), arithmetic("sub", "fsub", is_reversed=True)
    __truediv__, __rtruediv__ = arithmetic("", "fdiv"), arithmetic("", "fdiv", is_reversed=True)
    __and__ = __rand__ = arithmetic("and")
    __or__ = __ror__ = arithmetic("or")
    __xor__ = __rxor__ = arithmetic("xor")
    __eq__, __ne__ = comparison("eq", "eq", "oeq"), comparison("ne", "ne", "une")
    __lt__, __le__ = comparison("slt", "ult", "olt"), comparison("sle", "ule", "ole")
    __gt__, __ge__ = comparison("sgt", "ugt", "ogt"), comparison("sge", "uge", "oge")

    # Every side of an `if` is worked out for every thread, so shifts and divisions must be safe.
    def __lshift__(self, count: Any) -> "Symbol":
        return self.like(f"shl {self}, {(lifted(self.writer, count) & 63).name}")

    def __rlshift__(self, number: int) -> "Symbol":
        return lifted(self.writer, number) << self

    def __rshift__(self, count: Any) -> "Symbol":
        opcode = "lshr" if self.kind == "uint" else "ashr"
        return self.like(f"{opcode} {self}, {(lifted(self.writer, count) & 63).name}")

    def __floordiv__(self, other: "Symbol") -> "Symbol":
        if (self.kind, lifted(self.writer, other).kind) != ("uint", "uint"):
            raise TypeError("only unsigned numbers are divided")
        return self.like(f"udiv {self}, {where(other == 0, 1, other).name}")

    def __mod__(self, other: Any) -> "Symbol":
        if isinstance(other, int) and other.bit_count() == 1:
            return self & (other - 1)  # type: ignore[no-any-return]
        return self - self // other * other  # type: ignore[no-any-return]

    def __invert__(self) -> "Symbol":
        return (self ^ -1).to(self.kind)  # type: ignore[no-any-return]

    def __neg__(self) -> "Symbol":
        return self.like(f"fneg {self}") if self.kind in FLOATS else 0 - self

    def __abs__(self) -> "Symbol":
        return self.call("fabs") if self.kind in FLOATS else where(self < 0, -self, self)

    def __bool__(self) -> bool:
        decision = next(self.writer.decisions, None)
        if decision is None:
            raise UndecidedError(self.to("bool"))
        return decision


def lifted(writer: Writer, number: Any) -> Symbol:
    """A symbol as it is, or a plain number as a constant."""
    if isinstance(number, Symbol):
        return number
    if isinstance(number, bool):
        return Symbol(writer, "bool", f"splat (i1 {int(number)})")
    if isinstance(number, np.float32):
        return lifted(writer, float(number)).to("f32")
    if isinstance(number, float):
        return Symbol(writer, "f64", f"splat (double 0x{struct.pack('>d', number).hex()})")
    return Symbol(writer, "int", f"splat (i64 {(int(number) + 2**63) % 2**64 - 2**63})")


def unified(a: Symbol, other: Any) -> tuple[Symbol, Symbol]:
    b = lifted(a.writer, other)
    kind = max(a.kind, b.kind, key=KINDS.index)
    if kind == "f32" and {a.kind, b.kind} - {"f32", "bool"}:
        kind = "f64"
    return a.to(kind), b.to(kind)


def where(condition: Symbol, if_true: Any, if_false: Any) -> Symbol:
    a, b = unified(lifted(condition.writer, if_true), if_false)
    return a.like(f"select {condition}, {a}, {b}")


def every_way(writer: Writer, run: Callable[[], Any]) -> Symbol:
    """Take each `if` both ways, and let each thread pick its own result."""
    tries = itertools.count()

    def result_after(*decisions: bool) -> Symbol:
        if next(tries) > MAX_TRIES:
            raise TypeError("the formula has too many branches")
        writer.decisions = iter(decisions)
        try:
            return lifted(writer, run())
        except UndecidedError as undecided:
            sides = [result_after(*decisions, side) for side in (True, False)]
            return where(undecided.condition, *sides)

    return result_after()
