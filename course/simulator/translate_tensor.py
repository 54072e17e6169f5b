"""Translates the instructions of tensor-core kernels: mma, ldmatrix and cp.async."""

from dataclasses import replace
from typing import Any

from course.cuda.ptx import items, number
from course.simulator.engine import state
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
SHAPES = {  # k, and the bytes of an element
    ("m16n8k16", "f16"): (16, 2), ("m16n8k8", "f16"): (8, 2),
    ("m16n8k8", "tf32"): (8, 4), ("m16n8k4", "tf32"): (4, 4),
}  # fmt: skip


def mma(parts: Parts) -> Steps:
    sync, aligned, shape, *layouts = parts.modifiers
    kind = parts.types[1]
    usual = [sync, aligned, *layouts] == ["sync", "aligned", "row", "col"]
    if not usual or parts.types != ["f32", kind, kind, "f32"] or (shape, kind) not in SHAPES:
        raise UnknownError
    k, size = SHAPES[shape, kind]
    d, a, b, c = map(items, parts.operands)  # the registers of D = A * B + C
    if [len(d), len(a), len(b), len(c)] != [4, k * size // 8, k * size // 16, 4]:
        raise UnknownError
    # B always takes two places, so that A starts where the engine expects it.
    yield Step("mma", d, [*c, b[0], b[-1], *a], k=k, size=size)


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
    yield compare("ge", "u32", "%t0", "%laneid", str(8 * len(results)))  # eight lanes a matrix
    yield branch("%t0", parts.unique_label("read"))
    yield from words(state.READ, "shared", where, WORDS, by_eights=True)
    yield label(parts.unique_label("read"))
    transposed = "trans" in parts.modifiers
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
