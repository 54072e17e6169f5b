"""Translates each PTX statement into steps. Whatever is not listed here is refused."""

import re
from collections.abc import Callable
from dataclasses import replace

from course.cuda.ptx import Entry, Statement, items
from course.cuda.ptx import number as literal
from course.errors import UnsupportedError
from course.simulator import layout
from course.simulator.engine import state, warps
from course.simulator.engine.formulas import LIBRARY, formula
from course.simulator.engine.numbers import DECODE, width
from course.simulator.parts import ORDERINGS, Parts, Steps, UnknownError, access, address
from course.simulator.steps import Step, calculate, compare, convert, move, require
from course.simulator.translate_tensor import copy_async, ldmatrix, mma

APPROXIMATIONS = {"ex2": "exp2", "lg2": "log2", **{f: f for f in ("sin", "cos", "tanh", "rsqrt")}}
SYNONYMS = {"setp.lo": "setp.lt", "setp.ls": "setp.le", "setp.hi": "setp.gt", "setp.hs": "setp.ge"}
# Operand types that differ from the instruction's own, T. W is twice as wide.
SIGNATURES = {
    "mul.wide": "W T T", "mad.wide": "W T T W", "shl": "T T u32", "shr": "T T u32",
    "popc": "u32 T", "clz": "u32 T", "bfe": "T T u32 u32", "bfi": "T T T u32 u32",
}  # fmt: skip


# Inline PTX could otherwise steer the engine, and with it reach the memory of this process.
ENGINE_ROWS = re.compile(
    "|".join(rf"{name}\b" for name in (*state.ROW_NAMES, "%traced") if "ctaid" not in name)
)


def arithmetic(p: Parts) -> Steps:
    (kind,), (result, *sources) = p.types, p.operands
    if kind == "f16x2":
        yield from pair_of_halves(p)
        return
    exact = [m for m in p.modifiers if m not in ("rn", "approx", "full", "ftz", "sat")]
    name = ".".join([p.name, *exact])
    name = f"library.{APPROXIMATIONS[name]}" if name in APPROXIMATIONS else SYNONYMS.get(name, name)
    usual = ("pred" if p.name == "setp" else "T") + " T" * len(sources)
    meaning = {"T": kind, "W": f"{kind[0]}{2 * width(kind)}"}
    types = tuple(meaning.get(word, word) for word in SIGNATURES.get(name, usual).split())
    if "|" in result or len(types) != len(p.operands) or ("sat" in p.modifiers and kind[0] != "f"):
        raise UnknownError
    flush = "ftz" in p.modifiers and kind == "f32"
    for index, source in enumerate(sources if flush else []):
        sources[index] = f"%t{index}"
        yield calculate("ftz", kind, sources[index], source)
    if name in ("div", "rem") and kind[0] != "f":
        yield compare("eq", kind, "%t0", sources[1], "0")
        yield require(state.ZERO_DIVISOR, "%t0")
    yield Step(name, [result], sources, types)
    if flush and types[0] == kind:
        yield calculate("ftz", kind, result, result)
    if "sat" in p.modifiers:
        yield calculate("sat", kind, result, result)


def with_carry(p: Parts) -> Steps:
    """The parts of a 128-bit sum or difference."""
    p.allow("cc")
    (result, a, b), kind, name = p.operands, f"u{width(p.types[0])}", p.name[:3]
    yield calculate(name, kind, "%t0", a, b)
    yield calculate(name, kind, "%t1", "%t0", "%carry" if p.name != name else "0")
    if "cc" in p.modifiers:
        wrapped = "lt" if name == "add" else "gt"
        yield compare(wrapped, kind, "%t2", "%t1", "%t0")
        yield compare(wrapped, kind, "%carry", "%t0", a)
        yield calculate("or", "pred", "%carry", "%carry", "%t2")
    yield move(result, "%t1")


def pair_of_halves(p: Parts) -> Steps:
    result, *sources = p.operands
    low, high = result.split("|") if "|" in result else ("%low", "%high")
    for index, source in enumerate(sources):
        yield calculate("shr", "u32", f"%high{index}", source, "16")
    for operands in ([low, *sources], [high, *(f"%high{i}" for i in range(len(sources)))]):
        yield from arithmetic(replace(p, types=["f16"], operands=tuple(operands)))
    if "|" not in result:
        yield calculate("join", "b64", result, low, high, "16")


def mov(p: Parts) -> Steps:
    """A copy, or packing `{a, b}` into one register, or the reverse."""
    results, sources = map(items, p.operands)
    bits = width(p.types[0]) // max(len(results), len(sources))
    if len(sources) > 1:
        yield move("%t0", sources[-1])
        for source in sources[-2::-1]:
            yield calculate("join", "b64", "%t0", source, "%t0", str(bits))
    for index, result in enumerate(results):
        source = "%t0" if len(sources) > 1 else sources[0]
        yield (
            calculate("shr", "b64", result, source, str(index * bits))
            if index
            else move(result, source)
        )


def select(p: Parts) -> Steps:
    yield calculate("selp", "b64", *p.operands)


def cvta(p: Parts) -> Steps:
    yield move(*p.operands)  # all spaces share one range of addresses


def cvt(p: Parts) -> Steps:
    (to, source_type), (result, source, *rest) = p.types, p.operands
    if (p.modifiers, p.types) == (["rna"], ["tf32", "f32"]):
        yield calculate("tf32", "b32", result, source)
        return
    p.allow("rn", "rni", "rzi", "rmi", "rpi", "ftz", "sat")
    if to == "f16x2":
        yield convert("f16", source_type, "%high", source)
        yield convert("f16", source_type, "%low", rest[0])
        yield calculate("join", "b64", result, "%low", "%high", "16")
        return
    if "sat" in p.modifiers and to[0] != "f" and source_type[0] != "f":
        raise UnknownError
    for name in sorted(set(p.modifiers) - {"rn", "sat"}):
        if name != "ftz" or source_type == "f32":
            yield calculate(name, source_type, "%t0", source)
            source = "%t0"
    to_integer = source_type[0] == "f" and to[0] != "f"
    yield Step("clamp" if to_integer else "mov", [result], [source], (to, source_type))
    if "ftz" in p.modifiers and to == "f32":
        yield calculate("ftz", to, result, result)
    if "sat" in p.modifiers and to[0] == "f":
        yield calculate("sat", to, result, result)


def passed(name: str) -> str:
    """The register that stands for a call's parameter or result."""
    if not re.fullmatch(r"(param|retval)\d+", name):
        raise UnknownError
    return f"%{name}"


def load(p: Parts) -> Steps:
    results, (base, offset), kind = items(p.operands[0]), address(p.operands[1]), p.types[0]
    if base in p.entry.parameters:  # the same for every thread, so it becomes a constant
        for index, result in enumerate(results):
            start = p.entry.parameters[base].start + offset + index * width(kind) // 8
            yield move(result, f"argument {start} {width(kind) // 8}")
    elif base.startswith("retval"):
        yield move(results[0], passed(base))
    else:
        yield access(p.modifiers, kind, state.READ, p.operands[1], results)
        if ORDERINGS & set(p.modifiers):
            yield Step("acquire")
    if kind[0] == "s":
        yield from (convert("s64", kind, result, result) for result in results)


def store(p: Parts) -> Steps:
    if "param" in p.modifiers:
        yield move(passed(address(p.operands[0])[0]), p.operands[1])
        return
    if "release" in p.modifiers:
        yield Step("fence")
    yield access(p.modifiers, p.types[0], state.WRITE, p.operands[0], items(p.operands[1]))


def atomic(p: Parts) -> Steps:
    result, where, *values = p.operands if p.name == "atom" else ("%t0", *p.operands)
    names = {"add", "min", "max", "and", "or", "xor", "inc", "dec", "exch", "cas"}
    (name,), (kind,) = names & set(p.modifiers), p.types
    if {"release", "acq_rel"} & set(p.modifiers):
        yield Step("fence")
    others = [modifier for modifier in p.modifiers if modifier != name]
    claim = access(others, kind, state.SWAP if name == "cas" else state.ATOMIC, where, [])
    claim.fields["target"] = name == "exch"
    yield claim
    if kind == "f32" and "shared" not in p.modifiers:
        name = "add.ftz"  # global memory's adder has no subnormals
    types = (kind,) * (2 + len(values))
    yield Step(name, [result], values, types, atomic=True, fields={"size": width(kind) // 8})
    yield Step("acquire")


def meet(mode: int, mask: str, value: str = "0", partner: str = "0") -> Step:
    return Step("meet", ["%received"], [mask, value, partner], fields={"mode": mode})


def barrier(p: Parts) -> Steps:
    p.allow("sync", "cta", "aligned", "warp", "red", "popc", "and", "or")
    if "warp" in p.modifiers:
        yield meet(warps.SYNC, p.operands[0])
    elif "red" in p.modifiers:
        result, _, predicate = p.operands
        yield Step("barrier", [], [predicate])
        yield move(result, "%ballot") if "popc" in p.modifiers else tally(p, result)
    else:
        (_,) = p.operands  # a barrier for part of the block has a second operand
        yield Step("barrier", [], ["0"])


def tally(p: Parts, result: str) -> Step:
    if {"and", "all"} & set(p.modifiers):
        return compare("eq", "b64", result, "%ballot", "%members")
    return compare("ne", "b64", result, "%ballot", "0")


def vote(p: Parts) -> Steps:
    p.allow("sync", "ballot", "all", "any", "uni")
    result, predicate, mask = p.operands
    yield meet(warps.VOTE, mask, predicate)
    if "uni" in p.modifiers:
        yield compare("eq", "b64", "%t0", "%ballot", "%members")
        yield calculate("selp", "b64", result, "%t0", "1", "%ballot")
    else:
        yield move(result, "%ballot") if "ballot" in p.modifiers else tally(p, result)


def match(p: Parts) -> Steps:
    p.allow("any", "sync")
    result, value, mask = p.operands
    yield convert("b64", p.types[0], "%t0", value)
    yield meet(warps.MATCH, mask, "%t0")
    yield move(result, "%matches")


def shuffle(p: Parts) -> Steps:
    result, value, operand, control, mask = p.operands
    mode = ["up", "down", "bfly", "idx"].index(p.modifiers[-1])
    yield calculate("partner", "s32", "%lane", "%laneid", operand, control, str(mode))
    yield meet(warps.SHUFFLE, mask, value, "%lane")
    result, _, inside = result.partition("|")
    yield move(result, "%received")
    if inside:
        yield compare("ge", "s32", inside, "%lane", "0")


def reduce_warp(p: Parts) -> Steps:
    """Every member reads every lane in turn, and skips those that are not members."""
    (result, value, mask), name, kind = p.operands, p.modifiers[-1], p.types[0]
    yield move("%total", value)
    for distance in range(1, 32):
        yield calculate("xor", "b32", "%lane", "%laneid", str(distance))
        yield meet(warps.SHUFFLE, mask, value, "%lane")
        yield calculate("bfe", "u32", "%t0", "%members", "%lane", "1")
        yield calculate(name, kind, "%t1", "%total", "%received")
        yield calculate("selp", "b64", "%total", "%t1", "%total", "%t0")
    yield move(result, "%total")


def call(p: Parts) -> Steps:
    *returned, function, arguments = p.operands if p.operands[-1][0] == "(" else ("?", "")
    results = [passed(name) for operand in returned for name in items(operand)]
    sources = [passed(name) for name in items(arguments)]
    name = function.removeprefix("__library_")
    if function in ("vprintf", "__assertfail"):
        yield Step("host_call", results, sources, label=function)
    elif name != function:
        name, kind = (name, "f64") if name in LIBRARY else (name[:-1], "f32")
        yield calculate(f"library.{name}", kind, *results, *sources)
    elif re.fullmatch("malloc|free|_Zn[wa][my]", function):
        raise UnsupportedError("allocating memory inside a kernel")
    else:
        raise UnsupportedError(
            "a call that cannot be inlined: recursion, a function pointer, a virtual function, "
            "or a function that is declared and never defined"
        )


def simple(name: str) -> Callable[[Parts], Steps]:
    return lambda p: iter([Step(name, label=p.operands[0] if p.operands else p.name)])


TRANSLATORS: dict[str, Callable[[Parts], Steps]] = {
    "mov": mov, "selp": select, "cvt": cvt, "cvta": cvta, "addc": with_carry, "subc": with_carry,
    "ld": load, "ldu": load, "st": store, "atom": atomic, "red": atomic,
    "bar": barrier, "barrier": barrier, "membar": simple("fence"), "fence": simple("fence"),
    "shfl": shuffle, "vote": vote, "match": match, "redux": reduce_warp,
    "mma": mma, "ldmatrix": ldmatrix, "cp": copy_async,
    "activemask": lambda p: iter([Step("active_mask", p.operands)]),
    "label": simple("label"), "bra": simple("jump"), "loop": simple("loop"),
    "ret": simple("leave"), "exit": simple("leave"), "trap": simple("host_call"), "call": call,
    "unset": lambda p: iter([Step("unset", p.operands[:1], label=p.operands[1])]),
    "use": lambda p: iter([require(state.UNSET_VALUE, "0", p.operands[0])]),
    "overrun": lambda p: iter([require(state.OVERRUN, p.operands[1], p.operands[0])]),
}  # fmt: skip


def is_runnable(step: Step) -> bool:
    if not step.types:
        return True
    found = formula(step.name, *step.types[:2]) if set(step.types) <= DECODE.keys() else None
    return found is not None and found.__code__.co_argcount == len(step.types) - 1


def translate_statement(statement: Statement, entry: Entry, number: int) -> list[Step]:
    name, *rest = statement.opcode.split(".")
    types = [part for part in rest if re.fullmatch(r"pred|(?:[bsuf]|bf|tf)\d+(?:x2)?", part)]
    modifiers = [part for part in rest if part not in types]
    if ENGINE_ROWS.search(" ".join(statement.operands)):
        raise UnsupportedError("a PTX register whose name the simulator keeps for itself")
    parts = Parts(name, modifiers, types, statement.operands, entry, number)
    carries = "cc" in modifiers and name in ("add", "sub")
    steps = list(TRANSLATORS.get(name, with_carry if carries else arithmetic)(parts))
    to_literal = any(literal(result) is not None for step in steps for result in step.results)
    if to_literal or not all(map(is_runnable, steps)):
        raise UnknownError
    if not statement.guard:
        return steps
    predicate, negated = statement.guard.lstrip("!"), statement.guard[0] == "!"
    if name == "bra":
        return [Step("branch", [], [predicate], label=steps[0].label, fields={"mode": not negated})]
    skip = parts.label("skip")
    around = Step("branch", [], [predicate], label=skip, fields={"mode": negated})
    return [around, *steps, Step("label", label=skip)]


def translate(entry: Entry) -> list[Step]:
    steps = []
    for number, statement in enumerate(layout.arrange(entry.body)):
        try:
            new = translate_statement(statement, entry, number)
        except UnsupportedError as what:
            raise refusal(statement, what.reason) from None
        except (UnknownError, ValueError, IndexError, TypeError):  # or the operands do not fit
            raise refusal(statement, f"the PTX instruction `{statement.opcode}`") from None
        for step in new:
            step.statement = statement
        steps += new
    return steps


def refusal(statement: Statement, what: str) -> UnsupportedError:
    file, line = statement.place
    needs = f"needs {what}. The simulator does not support that, so it cannot run this kernel."
    return UnsupportedError(f"The code {needs}", file=file, line=line, text=f"Line {line} {needs}")
