"""Translates WMMA into the loads, stores and `mma` instructions that an H100 makes of it.

They therefore have the ordinary checks and counts, and need just the alignment that it needs.
"""

from collections.abc import Sequence
from typing import TypeVar

from course.cuda.ptx import items
from course.simulator.engine import state
from course.simulator.fragments import SHAPES, Fragment
from course.simulator.parts import SPACES, Parts, Steps, UnknownError, access, address
from course.simulator.steps import Step, calculate, convert, move
from course.simulator.translate_tensor import (
    join_halves,
    load_matrices,
    product,
    split_halves,
)

T = TypeVar("T")

SUMS = [f"%sum{index}" for index in range(8)]
PAIRS = [f"%pair{index}" for index in range(4)]
BYTES = [f"%byte{index}" for index in range(4)]


def in_groups(things: Sequence[T], size: int) -> list[Sequence[T]]:
    return [things[start : start + size] for start in range(0, len(things), size)]


def registers_of(fragment: Fragment, operand: str) -> list[str]:
    registers = items(operand)
    if not fragment.exists or len(registers) != fragment.registers:
        raise UnknownError
    return registers


def transposes(results: Sequence[str], sources: Sequence[str]) -> Steps:
    for result, source in zip(results, sources, strict=True):
        yield Step("transpose", [result], [source])


class Transfer:
    """One load or store. Memory has `runs` of neighbouring elements: rows, or else columns."""

    def __init__(self, parts: Parts, shape: str) -> None:
        action, matrix, *_ = parts.modifiers
        parts.allow(
            action,
            matrix,
            shape,
            "sync",
            "aligned",
            "row",
            "col",
            "global",
            "shared",
            "shared::cta",
        )
        (kind,), (layout,) = parts.types, {"row", "col"} & set(parts.modifiers)
        if (action, matrix) not in (("load", "a"), ("load", "b"), ("load", "c"), ("store", "d")):
            raise UnknownError
        self.parts, self.fragment = parts, Fragment(matrix, shape, kind)
        self.action = state.READ if action == "load" else state.WRITE
        self.spaces = [word for word in parts.modifiers if word in SPACES]
        self.is_shared = any(SPACES[word] == state.SHARED for word in self.spaces)
        first, second, *stride = parts.operands
        operand, self.where = (first, second) if action == "load" else (second, first)
        self.registers = registers_of(self.fragment, operand)
        rows, columns = self.fragment.rows_and_columns
        (self.stride,) = stride or [str(columns if layout == "row" else rows)]
        self.is_transposed = (layout == "row") != self.fragment.lines_are_rows
        self.size = self.fragment.element_bytes
        self.found_runs = {0}  # those in which the lane's start has been worked out
        # Where each patch starts in memory: in which run, and how many bytes along it.
        self.corners = [
            (start, line * self.size) if self.is_transposed else (line, start * self.size)
            for line, start in self.fragment.patches
        ]

    def steps(self) -> Steps:
        base, offset = address(self.where)
        yield convert("u64", "u32", "%matrix", base) if self.is_shared else move("%matrix", base)
        if offset:
            yield calculate("add", "s64", "%matrix", "%matrix", str(offset))
        yield Step("mul.wide", ["%pitch"], [self.stride, str(self.size)], ("u64", "u32", "u32"))
        yield Step("agree", [], ["%matrix", "%pitch"])
        used = self.registers[: self.fragment.used_registers]
        keeps_neighbours = (
            self.size == 2 or not self.is_transposed
        )  # 16 bits can be transposed after
        if keeps_neighbours and self.is_shared and self.size <= 2 and not self.fragment.is_sums:
            yield from self.by_ldmatrix(used)
        elif keeps_neighbours:
            yield from self.by_neighbours(used)
        else:
            yield from self.by_elements(used)
        for index in range(len(used), len(self.registers)):
            yield move(self.registers[index], used[index % len(used)])

    def find_own_start(self, run: str, place: str, place_bytes: int) -> Steps:
        yield calculate("mad.lo", "s64", "%own", run, "%pitch", "%matrix")
        yield calculate("mad.lo", "s64", "%own", place, str(place_bytes), "%own")

    def split_lane(self) -> Steps:
        yield calculate("shr", "u32", "%line", "%laneid", "2")
        yield calculate("and", "b32", "%quarter", "%laneid", "3")

    def reach(self, run: int, offset: int, size: int, values: Sequence[str]) -> Steps:
        """One access, that far from the lane's own start."""
        start = f"%own{run}" if run else "%own"
        if run not in self.found_runs:
            self.found_runs.add(run)
            yield calculate("mad.lo", "s64", start, str(run), "%pitch", "%own")
        yield access(self.spaces, f"b{8 * size}", self.action, f"[{start}+{offset}]", list(values))

    def by_ldmatrix(self, registers: Sequence[str]) -> Steps:
        """Lane 8i + r reads the 16 bytes of run r of patch i."""
        for first in range(0, len(registers), 4):
            runs, offsets = zip(*self.corners[first : first + 4], strict=True)
            yield calculate("and", "b32", "%t0", "%laneid", "24")
            for name, table in (("%run", runs), ("%offset", offsets)):  # a byte for each patch
                yield calculate(
                    "bfe", "u32", name, str(int.from_bytes(table, "little")), "%t0", "8"
                )
            yield calculate("and", "b32", "%t0", "%laneid", "7")
            yield calculate("add", "u32", "%run", "%run", "%t0")
            yield from self.find_own_start("%run", "%offset", 1)
            new_label = self.parts.unique_label(f"read {first}")
            yield from load_matrices(
                registers[first : first + 4], "[%own]", self.is_transposed, new_label
            )

    def by_neighbours(self, registers: Sequence[str]) -> Steps:
        """A lane moves its part of each patch in one access."""
        yield from self.split_lane()
        yield from self.find_own_start("%line", "%quarter", self.fragment.per_lane * self.size)
        if self.is_transposed and self.action == state.WRITE:
            yield from transposes(PAIRS, registers)
            registers = PAIRS
        groups = in_groups(registers, len(registers) // len(self.corners))
        for (run, offset), values in zip(self.corners, groups, strict=True):
            yield from self.reach(run, offset, max(self.size, 4), values)
        if self.is_transposed and self.action == state.READ:
            yield from transposes(registers, registers)

    def by_elements(self, registers: Sequence[str]) -> Steps:
        """A lane's elements lie in different runs, so each has its own access."""
        per_lane = self.fragment.per_lane
        yield from self.split_lane()
        yield calculate("mul.lo", "s32", "%run", "%quarter", str(per_lane))
        yield from self.find_own_start("%run", "%line", self.size)
        groups = in_groups(registers, len(registers) // len(self.corners))
        for (run, offset), values in zip(self.corners, groups, strict=True):
            for index, element in enumerate(BYTES if self.size == 1 else values):
                yield from self.reach(run + index, offset, self.size, [element])
            if self.size == 1:
                yield move(values[0], BYTES[-1])
                for byte in reversed(BYTES[:-1]):
                    yield calculate("join", "b64", values[0], byte, values[0], "8")


def multiply(parts: Parts, shape: str) -> Steps:
    parts.allow("mma", shape, "sync", "aligned", "row", "col", "satfinite", "rn")
    types = parts.types
    if len(types) == 2:  # halves are not named
        types = [types[0], "f16", "f16", types[1]]
    fragments = [Fragment(matrix, shape, kind) for matrix, kind in zip("dabc", types, strict=True)]
    d, a, b, c = (
        registers_of(fragment, operand)[: fragment.used_registers]
        for fragment, operand in zip(fragments, parts.operands, strict=True)
    )
    d_type, a_type, b_type, c_type = types
    if d_type != c_type and {d_type, c_type} != {"f16", "f32"}:
        raise UnknownError
    m, n, k = SHAPES[shape]
    if fragments[0].is_product_transposed:
        m, n, a, b, a_type, b_type = n, m, b, a, b_type, a_type
    sum_type = c_type if c_type == d_type else "f32"
    # One tile's sums must not overwrite what a later tile needs.
    is_d_free = len(set(d) - {*a, *b}) == len(d) and (d == c or set(d).isdisjoint(c))
    sums_in_d = is_d_free and "f16" not in (c_type, d_type)
    sums = d if sums_in_d else SUMS[: m * n // state.WARP_SIZE]
    if c_type == "f16":
        yield from split_halves(c, sums)
        c = sums
    if c_type != sum_type:
        yield from (convert(sum_type, c_type, each, each) for each in sums)

    rows, depth = min(m, 16), 4 if a_type == "tf32" else k  # of one mma
    a_tiles, b_tiles = in_groups(a, len(a) * rows // m), in_groups(b, len(b) * 8 // n)
    pairs = [(a_tile, b_tile) for a_tile in a_tiles for b_tile in b_tiles]
    tiles = zip(pairs, in_groups(c, rows // 4), in_groups(sums, rows // 4), strict=True)
    for (a_tile, b_tile), addends, results in tiles:
        a_parts, b_parts = (in_groups(tile, len(tile) * depth // k) for tile in (a_tile, b_tile))
        for a_part, b_part in zip(a_parts, b_parts, strict=True):
            operands, saturates = [results, a_part, b_part, addends], "satfinite" in parts.modifiers
            yield product(f"m{rows}n8k{depth}", (a_type, b_type, sum_type), operands, saturates)
            addends = results

    if d_type != sum_type:
        yield from (convert(d_type, sum_type, each, each) for each in sums)
    if not sums_in_d:
        yield from join_halves(sums, d) if d_type == "f16" else map(move, d, sums)


def wmma(parts: Parts) -> Steps:
    (shape,) = SHAPES.keys() & parts.modifiers
    return multiply(parts, shape) if parts.modifiers[0] == "mma" else Transfer(parts, shape).steps()


def without_spare_copies(steps: list[Step]) -> list[Step]:
    """Loading a factor of halves also fills its spare registers, which few kernels ever read."""
    read = {source for step in steps for source in step.sources}

    def is_spare(step: Step) -> bool:
        is_copy = step.name == "mov" and step.statement.opcode.startswith("wmma.load")
        return is_copy and step.results[0] not in read

    return [step for step in steps if not is_spare(step)]
