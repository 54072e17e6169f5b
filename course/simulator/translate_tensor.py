"""Translates the instructions of tensor-core kernels: mma, ldmatrix and cp.async."""

from course.cuda.ptx import items, number
from course.simulator.engine import state
from course.simulator.parts import Parts, Steps, UnknownError, access, address
from course.simulator.steps import Step, calculate, compare, convert, move

WORDS = ["%word0", "%word1", "%word2", "%word3"]
SHAPES = {  # k, and the bytes of an element
    ("m16n8k16", "f16"): (16, 2), ("m16n8k8", "f16"): (8, 2),
    ("m16n8k8", "tf32"): (8, 4), ("m16n8k4", "tf32"): (4, 4),
}  # fmt: skip


def mma(p: Parts) -> Steps:
    sync, aligned, shape, *layouts = p.modifiers
    kind = p.types[1]
    usual = [sync, aligned, *layouts] == ["sync", "aligned", "row", "col"]
    if not usual or p.types != ["f32", kind, kind, "f32"] or (shape, kind) not in SHAPES:
        raise UnknownError
    (k, size), (d, a, b, c) = SHAPES[shape, kind], map(items, p.operands)
    if [len(d), len(a), len(b), len(c)] != [4, k * size // 8, k * size // 16, 4]:
        raise UnknownError
    yield Step("mma", d, [*c, b[0], b[-1], *a], fields={"count": k, "size": size})


def words(mode: int, space: str, where: str, values: list[str], **fields: int) -> Steps:
    """A load or store of 32-bit words. A shared address may come in a 32-bit register."""
    base, offset = address(where)
    if space == "shared":
        yield convert("u64", "u32", "%address", base)
        base = "%address"
    step = access([space], "b32", mode, f"[{base}+{offset}]", values)
    step.fields |= fields
    yield step


def skip_if(predicate: str, label: str) -> Step:
    return Step("branch", [], [predicate], label=label, fields={"mode": True})


def ldmatrix(p: Parts) -> Steps:
    p.allow("sync", "aligned", "m8n8", "x1", "x2", "x4", "trans", "shared", "shared::cta")
    results, where = items(p.operands[0]), p.operands[1]
    in_shared = any(modifier.startswith("shared") for modifier in p.modifiers)
    if f"x{len(results)}" not in p.modifiers or p.types != ["b16"] or not in_shared:
        raise UnknownError
    yield compare("ge", "u32", "%t0", "%laneid", str(8 * len(results)))  # eight lanes a matrix
    yield skip_if("%t0", p.label("read"))
    yield from words(state.READ, "shared", where, WORDS, by_eights=True)
    yield Step("label", label=p.label("read"))
    fields = {"count": len(results), "mode": int("trans" in p.modifiers)}
    yield Step("deal_rows", results, WORDS, fields=fields)


def copy_async(p: Parts) -> Steps:
    _, action, *_ = p.modifiers
    if action in ("commit_group", "wait_all"):
        yield calculate("add", "u32", "%groups", "%groups", "1")
    if action in ("wait_group", "wait_all"):
        yield Step("wait_for_copies", fields={"count": int((*p.operands, "0")[0], 0) % 2**31})
    if action in ("commit_group", "wait_group", "wait_all"):
        p.allow("async", action)
        return
    p.allow(
        "async", "ca", "cg", "shared", "shared::cta", "global", "L2::64B", "L2::128B", "L2::256B"
    )
    to, source, size, *limit = p.operands
    if size not in (["16"] if action == "cg" else ["4", "8", "16"]) or len(limit) > 1:
        raise UnknownError
    values = WORDS[: int(size) // 4]
    if limit and number(limit[0]) != int(size):
        yield from (move(value, "0") for value in values)
        yield from limited_load(p, source, values, limit[0])
    else:
        yield from words(state.READ, "global", source, values)
    yield from words(state.WRITE, "shared", to, values, background=True)


def limited_load(p: Parts, source: str, values: list[str], limit: str) -> Steps:
    """`limit` is a predicate that says to read nothing, or else the bytes to read."""
    done, whole, size = p.label("done"), p.label("whole"), 4 * len(values)
    if p.is_predicate(limit):
        yield skip_if(limit, done)
    else:
        base, offset = address(source)
        yield compare("eq", "u32", "%t0", limit, str(size))
        yield skip_if("%t0", whole)
        for index, value in enumerate(values):
            yield compare("eq", "u32", "%t0", limit, str(4 * index))
            yield skip_if("%t0", done)
            where, alignment = f"[{base}+{offset + 4 * index}]", 0 if index else size
            if value != values[-1]:
                yield from words(state.READ, "global", where, [value], alignment=alignment)
        yield Step("host_call", label="odd copy")
        yield Step("label", label=whole)
    yield from words(state.READ, "global", source, values)
    yield Step("label", label=done)
