"""Translates the instructions of tensor-core kernels: mma, ldmatrix, movmatrix and cp.async."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from course.cuda.ptx import items, number
from course.simulator.engine import state
from course.simulator.engine.tensor import FORMATS
from course.simulator.parts import Parts, Steps, UnknownError, access, address
from course.simulator.steps import (
    HostRequest,
    Step,
    branch,
    calculate,
    compare,
    convert,
    label,
    move,
)

WORDS = ["%word0", "%word1", "%word2", "%word3"]
ELEMENT_BYTES = {"s8": 1, "u8": 1, "f16": 2, "bf16": 2, "tf32": 4, "f32": 4, "s32": 4, "f64": 8}
SHAPES = {  # m and k
    "m16n8k32": (16, 32), "m16n8k16": (16, 16), "m16n8k8": (16, 8), "m16n8k4": (16, 4),
    "m8n8k16": (8, 16), "m8n8k4": (8, 4),
}  # fmt: skip
FORMS = {  # the shapes for each type of A, of B and of the sums
    ("f16", "f16", "f32"): ("m16n8k16", "m16n8k8"),
    ("f16", "f16", "f16"): ("m16n8k16", "m16n8k8"),
    ("bf16", "bf16", "f32"): ("m16n8k16", "m16n8k8"),
    ("tf32", "tf32", "f32"): ("m16n8k8", "m16n8k4"),
    ("f64", "f64", "f64"): ("m8n8k4",),
    **{
        (a, b, "s32"): ("m16n8k32", "m16n8k16", "m8n8k16")
        for a in ("s8", "u8")
        for b in ("s8", "u8")
    },
}


def per_register(kind: str) -> int:
    return max(4 // ELEMENT_BYTES[kind], 1)


def split_halves(pairs: Sequence[str], halves: Sequence[str]) -> Steps:
    for pair, low, high in zip(pairs, halves[::2], halves[1::2], strict=True):
        yield move(low, pair)
        yield calculate("shr", "u32", high, pair, "16")


def join_halves(halves: Sequence[str], pairs: Sequence[str]) -> Steps:
    for pair, low, high in zip(pairs, halves[::2], halves[1::2], strict=True):
        yield calculate("join", "b64", pair, low, high, "16")


def product(
    shape: str, types: tuple[str, str, str], operands: Sequence[Sequence[str]], saturates: bool
) -> Step:
    """D = A * B + C, where each element of C and of D has a register to itself."""
    if shape not in FORMS.get(types, ()) or (saturates and types[2] != "s32"):
        raise UnknownError
    (m, k), (d, a, b, c) = SHAPES[shape], operands
    in_warp = state.WARP_SIZE * per_register(types[0])  # the factors that one register holds
    if [len(d), len(a), len(b), len(c)] != [m // 4, m * k // in_warp, 8 * k // in_warp, m // 4]:
        raise UnknownError
    a_format, b_format, sum_format = map(FORMATS.index, types)
    # C always takes four places and B two, so that each operand starts where the engine expects it.
    sources = [*c[:2], *c[-2:], b[0], b[-1], *a]
    return Step(
        "mma", d, sources, m=m, k=k, saturates=saturates,
        a_format=a_format, b_format=b_format, sum_format=sum_format,
    )  # fmt: skip


def mma(parts: Parts) -> Steps:
    sync, aligned, shape, *layouts = (
        word for word in parts.modifiers if word not in ("satfinite", "rn")
    )
    d_type, a_type, b_type, c_type = parts.types
    if [sync, aligned, *layouts] != ["sync", "aligned", "row", "col"] or d_type != c_type:
        raise UnknownError
    d, a, b, c = map(items, parts.operands)
    types, saturates = (a_type, b_type, c_type), "satfinite" in parts.modifiers
    if c_type == "f16":
        yield from split_halves(c, WORDS)
        yield product(shape, types, [WORDS, a, b, WORDS], saturates)
        yield from join_halves(WORDS, d)
    else:
        yield product(shape, types, [d, a, b, c], saturates)


def movmatrix(parts: Parts) -> Steps:
    parts.allow("sync", "aligned", "m8n8", "trans")
    result, source = parts.operands
    yield Step("transpose", [result], [source])


def words(action: int, space: str, where: str, values: list[str], **options: Any) -> Steps:
    """A load or store of 32-bit words. A shared address may come in a 32-bit register."""
    base, offset = address(where)
    if space == "shared":
        yield convert("u64", "u32", "%address", base)
        base = "%address"
    yield replace(access([space], "b32", action, f"[{base}+{offset}]", values), **options)


def ldmatrix(parts: Parts) -> Steps:
    parts.allow("sync", "aligned", "m8n8", "x1", "x2", "x4", "trans", "shared", "shared::cta")
    results, where = items(parts.operands[0]), parts.operands[1]
    in_shared = any(modifier.startswith("shared") for modifier in parts.modifiers)
    if f"x{len(results)}" not in parts.modifiers or parts.types != ["b16"] or not in_shared:
        raise UnknownError
    yield from load_matrices(results, where, "trans" in parts.modifiers, parts.unique_label("read"))


def load_matrices(results: Sequence[str], where: str, transposed: bool, new_label: str) -> Steps:
    readers = 8 * len(results)
    if readers < state.WARP_SIZE:
        yield compare("ge", "u32", "%t0", "%laneid", str(readers))
        yield branch("%t0", new_label)
    yield from words(state.READ, "shared", where, WORDS, by_eights=True)
    yield label(new_label)
    yield Step("deal_rows", results, WORDS, matrices=len(results), transposed=transposed)


def copy_async(parts: Parts) -> Steps:
    _, action, *_ = parts.modifiers
    if action in ("commit_group", "wait_all"):
        yield calculate("add", "u32", "%groups", "%groups", "1")
    if action in ("wait_group", "wait_all"):
        pending = int(parts.operands[0], 0) if parts.operands else 0
        yield Step("wait_for_copies", pending_groups=pending % 2**31)  # never negative, or huge
    if action in ("commit_group", "wait_group", "wait_all"):
        parts.allow("async", action)
        return
    parts.allow(
        "async", "ca", "cg", "shared", "shared::cta", "global", "L2::64B", "L2::128B", "L2::256B"
    )
    to, source, size, *limit = parts.operands
    if size not in (["16"] if action == "cg" else ["4", "8", "16"]) or len(limit) > 1:
        raise UnknownError
    values = WORDS[: int(size) // 4]
    if limit and number(limit[0]) != int(size):
        yield from (move(value, "0") for value in values)
        yield from limited_load(parts, source, values, limit[0])
    else:
        yield from words(state.READ, "global", source, values)
    yield from words(state.WRITE, "shared", to, values, background=True)


def limited_load(parts: Parts, source: str, values: list[str], limit: str) -> Steps:
    """`limit` is a predicate that says to read nothing, or else the bytes to read."""
    done = parts.unique_label("done")
    whole = parts.unique_label("whole")
    size = 4 * len(values)
    if parts.is_predicate(limit):
        yield branch(limit, done)
    else:
        base, offset = address(source)
        yield compare("eq", "u32", "%t0", limit, str(size))
        yield branch("%t0", whole)
        for index, value in enumerate(values):
            yield compare("eq", "u32", "%t0", limit, str(4 * index))
            yield branch("%t0", done)
            where = f"[{base}+{offset + 4 * index}]"
            alignment = size if index == 0 else 0  # the start is aligned as for the whole copy
            if value != values[-1]:
                yield from words(state.READ, "global", where, [value], alignment=alignment)
        yield Step("host_call", request=HostRequest.REFUSE_COPY)
        yield label(whole)
    yield from words(state.READ, "global", source, values)
    yield label(done)
