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
from course.simulator.engine.numbers import (
    DECODE,
    ROUNDINGS,
    SHUFFLE_MODES,
    TO_NEAREST,
    is_float,
    width,
)
from course.simulator.parameters import with_direct_loads
from course.simulator.parts import ORDERINGS, Parts, Steps, UnknownError, access, address
from course.simulator.steps import (
    HostRequest,
    Step,
    branch,
    calculate,
    compare,
    convert,
    label,
    move,
    require,
)
from course.simulator.translate_groups import translator_for
from course.simulator.translate_tensor import copy_async, ldmatrix, mma, movmatrix
from course.simulator.translate_wmma import without_spare_copies, wmma

APPROXIMATIONS = {
    "ex2": "exp2",
    "lg2": "log2",
    "sin": "sin",
    "cos": "cos",
    "tanh": "tanh",
    "rsqrt": "rsqrt",
}
SYNONYMS = {"setp.lo": "setp.lt", "setp.ls": "setp.le", "setp.hi": "setp.gt", "setp.hs": "setp.ge"}
# Operand types that differ from the instruction's own, T. W is twice as wide.
SIGNATURES = {
    "mul.wide": "W T T", "mad.wide": "W T T W", "shl": "T T u32", "shr": "T T u32",
    "popc": "u32 T", "clz": "u32 T", "bfind": "u32 T",
    "bfe": "T T u32 u32", "bfi": "T T T u32 u32",
}  # fmt: skip
PAIRS = {"f16x2": "f16", "bf16x2": "bf16"}
CONSTANT_END, PRIVATE_END = (
    slot << state.SMALL_BITS for slot in (state.PRIVATE_START, state.SMALL_SLOTS)
)
ADDRESS_RANGES = {
    "shared": (1, state.SHARED_END), "const": (state.SHARED_END, CONSTANT_END),
    "local": (CONSTANT_END, PRIVATE_END), "global": (state.GLOBAL_START, 2**63),
}  # fmt: skip
HOST_FUNCTIONS = {"vprintf": HostRequest.PRINTF, "__assertfail": HostRequest.STOP}
NOT_INLINED = (
    "a call that cannot be inlined: recursion, a function pointer, a virtual function, "
    "or a function that is declared and never defined"
)

# Inline PTX could otherwise steer the engine, and with it reach the memory of this process.
ENGINE_ROWS = re.compile(
    "|".join(rf"{name}\b" for name in (*state.ROW_NAMES, "%traced") if "ctaid" not in name)
)


def rounding_of(parts: Parts) -> int:
    return next(
        (ROUNDINGS.index(word) for word in parts.modifiers if word in ROUNDINGS), TO_NEAREST
    )


def arithmetic(parts: Parts) -> Steps:
    (kind,), (result, *sources) = parts.types, parts.operands
    if kind in PAIRS:
        yield from pair_of_halves(parts)
        return
    manners = (*ROUNDINGS, "approx", "full", "ftz", "sat", "relu")
    exact = [word for word in parts.modifiers if word not in manners]
    name = ".".join([parts.name, *exact])
    name = f"library.{APPROXIMATIONS[name]}" if name in APPROXIMATIONS else SYNONYMS.get(name, name)
    usual = ("pred" if parts.name == "setp" else "T") + " T" * len(sources)
    meaning = {"T": kind, "W": f"{kind[0]}{2 * width(kind)}"}
    types = tuple(meaning.get(word, word) for word in SIGNATURES.get(name, usual).split())
    if (
        "|" in result
        or len(types) != len(parts.operands)
        or ({"sat", "relu"} & set(parts.modifiers) and not is_float(kind))
    ):
        raise UnknownError
    flush = "ftz" in parts.modifiers and kind == "f32"
    if flush:
        for index, source in enumerate(sources):
            sources[index] = f"%t{index}"
            yield calculate("ftz", kind, sources[index], source)
    if name in ("div", "rem") and not is_float(kind):
        yield compare("eq", kind, "%t0", sources[1], "0")
        yield require(state.ZERO_DIVISOR, "%t0")
    yield Step(name, [result], sources, types, rounding=rounding_of(parts))
    if flush and types[0] == kind:
        yield calculate("ftz", kind, result, result)
    yield from limited(parts, kind, result)


def limited(parts: Parts, kind: str, result: str) -> Steps:
    if "sat" in parts.modifiers:
        yield calculate("sat", kind, result, result)
    if "relu" in parts.modifiers:
        yield calculate("max.NaN", kind, result, result, "0")


def dp4a(parts: Parts) -> Steps:
    parts.allow()
    result, a, b, c = parts.operands
    is_a_signed, is_b_signed = (str(["u32", "s32"].index(kind)) for kind in parts.types)
    yield calculate("dp4a", "b32", "%t0", a, b, is_a_signed, is_b_signed)
    yield calculate("add", "s32", result, "%t0", c)


def with_carry(parts: Parts) -> Steps:
    """The parts of a 128-bit sum or difference."""
    parts.allow("cc")
    result, a, b = parts.operands
    kind, name = f"u{width(parts.types[0])}", parts.name.removesuffix("c")
    carry_in = "%carry" if parts.name.endswith("c") else "0"
    yield calculate(name, kind, "%t0", a, b)
    yield calculate(name, kind, "%t1", "%t0", carry_in)
    if "cc" in parts.modifiers:
        wrapped = "lt" if name == "add" else "gt"
        yield compare(wrapped, kind, "%t2", "%t1", "%t0")
        yield compare(wrapped, kind, "%carry", "%t0", a)
        yield calculate("or", "pred", "%carry", "%carry", "%t2")
    yield move(result, "%t1")


def pair_of_halves(parts: Parts) -> Steps:
    result, *sources = parts.operands
    low, high = result.split("|") if "|" in result else ("%low", "%high")
    for index, source in enumerate(sources):
        yield calculate("shr", "u32", f"%high{index}", source, "16")
    for operands in ([low, *sources], [high, *(f"%high{i}" for i in range(len(sources)))]):
        yield from arithmetic(
            replace(parts, types=[PAIRS[parts.types[0]]], operands=tuple(operands))
        )
    if "|" not in result:
        yield calculate("join", "b64", result, low, high, "16")


def mov(parts: Parts) -> Steps:
    """A copy, or packing `{a, b}` into one register, or the reverse."""
    results, sources = map(items, parts.operands)
    bits = width(parts.types[0]) // max(len(results), len(sources))
    whole = sources[0]
    if len(sources) > 1:
        whole = "%t0"
        yield move(whole, sources[-1])
        for source in reversed(sources[:-1]):
            yield calculate("join", "b64", whole, source, whole, str(bits))
    for index, result in enumerate(results):
        if index == 0:
            yield move(result, whole)
        else:
            yield calculate("shr", "b64", result, whole, str(index * bits))


def select(parts: Parts) -> Steps:
    yield calculate("selp", "b64", *parts.operands)


def cvta(parts: Parts) -> Steps:
    yield move(*parts.operands)  # all spaces share one range of addresses


def is_in_space(parts: Parts) -> Steps:
    (space,), (result, pointer) = parts.modifiers, parts.operands
    if space not in ADDRESS_RANGES:
        raise UnknownError
    start, end = ADDRESS_RANGES[space]
    yield calculate("add", "s64", "%t0", pointer, str(-start))
    yield compare("lt", "u64", result, "%t0", str(end - start))


def cvt(parts: Parts) -> Steps:
    (to, source_type), (result, source, *rest) = parts.types, parts.operands
    if (parts.modifiers, parts.types) == (["rna"], ["tf32", "f32"]):
        yield calculate("tf32", "b32", result, source)
        return
    parts.allow(*ROUNDINGS, "rni", "rzi", "rmi", "rpi", "ftz", "sat", "relu")
    if to in PAIRS:
        for operands in (("%high", source), ("%low", rest[0])):
            yield from cvt(replace(parts, types=[PAIRS[to], source_type], operands=operands))
        yield calculate("join", "b64", result, "%low", "%high", "16")
        return
    if "sat" in parts.modifiers and not is_float(to) and not is_float(source_type):
        raise UnknownError
    if to == "bf16" and source_type in ("s64", "u64"):
        raise UnknownError  # it would be rounded twice, first to a double
    for name in sorted(set(parts.modifiers) - {*ROUNDINGS, "sat", "relu"}):
        if name != "ftz" or source_type == "f32":
            yield calculate(name, source_type, "%t0", source)
            source = "%t0"
    name = "clamp" if is_float(source_type) and not is_float(to) else "mov"
    yield Step(name, [result], [source], (to, source_type), rounding=rounding_of(parts))
    if (to, source_type) == ("f64", "u64") and "rm" in parts.modifiers:
        yield calculate("abs", to, result, result)  # some processors subtract, and so get -0
    if "ftz" in parts.modifiers and to == "f32":
        yield calculate("ftz", to, result, result)
    if is_float(to):
        yield from limited(parts, to, result)


def passed(name: str) -> str:
    """The register that stands for a call's parameter or result."""
    if not re.fullmatch(r"(param|retval)\d+", name):
        raise UnknownError
    return f"%{name}"


def load(parts: Parts) -> Steps:
    results = items(parts.operands[0])
    base, offset = address(parts.operands[1])
    kind = parts.types[0]
    if base in parts.entry.parameters:  # the same for every thread, so it becomes a constant
        for index, result in enumerate(results):
            start = parts.entry.parameters[base].start + offset + index * width(kind) // 8
            yield move(result, f"argument {start} {width(kind) // 8}")
    elif base.startswith("retval"):
        yield move(results[0], passed(base))
    else:
        yield access(parts.modifiers, kind, state.READ, parts.operands[1], results)
        if ORDERINGS & set(parts.modifiers):
            yield Step("acquire")
    if kind[0] == "s":
        yield from (convert("s64", kind, result, result) for result in results)


def store(parts: Parts) -> Steps:
    if "param" in parts.modifiers:
        yield move(passed(address(parts.operands[0])[0]), parts.operands[1])
        return
    if "release" in parts.modifiers:
        yield Step("fence")
    yield access(
        parts.modifiers, parts.types[0], state.WRITE, parts.operands[0], items(parts.operands[1])
    )


def atomic(parts: Parts) -> Steps:
    result, where, *values = parts.operands if parts.name == "atom" else ("%t0", *parts.operands)
    names = {"add", "min", "max", "and", "or", "xor", "inc", "dec", "exch", "cas"}
    (name,), (kind,) = names & set(parts.modifiers), parts.types
    if kind in PAIRS:
        yield from atomic_on_pair(parts, result, where, *values)
        return
    if {"release", "acq_rel"} & set(parts.modifiers):
        yield Step("fence")
    others = [modifier for modifier in parts.modifiers if modifier != name]
    checks = access(others, kind, state.SWAP if name == "cas" else state.ATOMIC, where, [])
    yield replace(checks, ignores_old_value=name == "exch")
    if kind == "f32" and "shared" not in parts.modifiers:
        name = "add.ftz"  # global memory's adder has no subnormals
    types = (kind,) * (2 + len(values))
    yield Step(name, [result], values, types, atomic=True, size=checks.size)
    yield Step("acquire")


def atomic_on_pair(parts: Parts, result: str, where: str, pair: str) -> Steps:
    """Each half is an atomic of its own, but the two are aligned as one word."""
    base, offset = address(where)
    single = replace(parts, name="atom", types=[PAIRS[parts.types[0]]])
    for step in atomic(replace(single, operands=("%low", where, pair))):
        yield replace(step, alignment=4) if step.name == "access" else step
    yield calculate("shr", "u32", "%high0", pair, "16")
    yield from atomic(replace(single, operands=("%high", f"[{base}+{offset + 2}]", "%high0")))
    yield calculate("join", "b64", result, "%low", "%high", "16")


def meet(meeting: int, mask: str, value: str = "0", partner: str = "0") -> Step:
    return Step("meet", ["%received"], [mask, value, partner], meeting=meeting)


def barrier(parts: Parts) -> Steps:
    parts.allow("sync", "cta", "aligned", "warp", "red", "popc", "and", "or")
    if "warp" in parts.modifiers:
        yield meet(warps.SYNC, parts.operands[0])
    elif "red" in parts.modifiers:
        result, _, predicate = parts.operands
        yield Step("barrier", [], [predicate])
        yield move(result, "%ballot") if "popc" in parts.modifiers else tally(parts, result)
    elif len(parts.operands) == 1:
        yield Step("barrier", [], ["0"])
    else:
        raise UnknownError


def tally(parts: Parts, result: str) -> Step:
    if {"and", "all"} & set(parts.modifiers):
        return compare("eq", "b64", result, "%ballot", "%members")
    return compare("ne", "b64", result, "%ballot", "0")


def vote(parts: Parts) -> Steps:
    parts.allow("sync", "ballot", "all", "any", "uni")
    result, predicate, mask = parts.operands
    yield meet(warps.VOTE, mask, predicate)
    if "uni" in parts.modifiers:
        yield compare("eq", "b64", "%t0", "%ballot", "%members")
        yield calculate("selp", "b64", result, "%t0", "1", "%ballot")
    else:
        yield move(result, "%ballot") if "ballot" in parts.modifiers else tally(parts, result)


def match(parts: Parts) -> Steps:
    parts.allow("any", "sync")
    result, value, mask = parts.operands
    yield convert("b64", parts.types[0], "%t0", value)
    yield meet(warps.MATCH, mask, "%t0")
    yield move(result, "%matches")


def shuffle(parts: Parts) -> Steps:
    result, value, operand, control, mask = parts.operands
    mode = SHUFFLE_MODES.index(parts.modifiers[-1])
    yield calculate("partner", "s32", "%lane", "%laneid", operand, control, str(mode))
    yield meet(warps.SHUFFLE, mask, value, "%lane")
    result, _, inside = result.partition("|")
    yield move(result, "%received")
    if inside:
        yield compare("ge", "s32", inside, "%lane", "0")


def reduce_warp(parts: Parts) -> Steps:
    """Every member reads every lane in turn, and skips those that are not members."""
    (result, value, mask), name, kind = parts.operands, parts.modifiers[-1], parts.types[0]
    yield move("%total", value)
    for distance in range(1, 32):
        yield calculate("xor", "b32", "%lane", "%laneid", str(distance))
        yield meet(warps.SHUFFLE, mask, value, "%lane")
        yield calculate("bfe", "u32", "%t0", "%members", "%lane", "1")
        yield calculate(name, kind, "%t1", "%total", "%received")
        yield calculate("selp", "b64", "%total", "%t1", "%total", "%t0")
    yield move(result, "%total")


def call(parts: Parts) -> Steps:
    if not parts.operands[-1].startswith("("):  # the list of arguments ends any direct call
        raise UnsupportedError(NOT_INLINED)
    *returned, function, arguments = parts.operands
    results = [passed(name) for operand in returned for name in items(operand)]
    sources = [passed(name) for name in items(arguments)]
    name = function.removeprefix("__library_")
    if function in HOST_FUNCTIONS:
        yield Step("host_call", results, sources, request=HOST_FUNCTIONS[function])
    elif function.startswith("__library_"):  # such as exp for doubles, and expf for floats
        name, kind = (name, "f64") if name in LIBRARY else (name[:-1], "f32")
        yield calculate(f"library.{name}", kind, *results, *sources)
    elif re.fullmatch("malloc|free|_Zn[wa][my]", function):
        raise UnsupportedError("allocating memory inside a kernel")
    else:
        raise UnsupportedError(NOT_INLINED)


def one_step(make: Callable[..., Step]) -> Callable[[Parts], Steps]:
    """The translator of a statement that is just `make(*operands)`."""
    return lambda parts: iter([make(*parts.operands)])


def fence(_: Parts) -> Steps:
    yield Step("fence")


def leave(_: Parts) -> Steps:
    yield Step("leave")


TRANSLATORS: dict[str, Callable[[Parts], Steps]] = {
    "mov": mov, "selp": select, "cvt": cvt, "cvta": cvta, "addc": with_carry, "subc": with_carry,
    "ld": load, "ldu": load, "st": store, "atom": atomic, "red": atomic,
    "bar": barrier, "barrier": barrier, "membar": fence, "fence": fence,
    "shfl": shuffle, "vote": vote, "match": match, "redux": reduce_warp,
    "mma": mma, "wmma": wmma, "ldmatrix": ldmatrix, "movmatrix": movmatrix, "cp": copy_async,
    "dp4a": dp4a, "isspacep": is_in_space,
    "ret": leave, "exit": leave, "call": call,
    "activemask": one_step(lambda result: Step("active_mask", [result])),
    "trap": one_step(lambda: Step("host_call", request=HostRequest.STOP)),
    "bra": one_step(lambda to: Step("jump", jumps_to=to)),
    # Not PTX. These come from layout.py,
    "label": one_step(label),
    "loop": one_step(lambda to: Step("loop", jumps_to=to)),
    # this from cuda/marks.py,
    "mark": one_step(lambda number, value: Step("trace", [], [value], count=1, mark=int(number))),
    # and these from cuda/instrument.py.
    "unset": one_step(lambda result, key: Step("unset", [result], variable_key=key)),
    "blank": one_step(lambda result, key: Step("blank", [result], variable_key=key)),
    "row": one_step(lambda index, row, *_: require(state.PAST_ROW, index, row)),
    "use": one_step(lambda value: require(state.UNSET_VALUE, "0", value)),
    "overrun": one_step(lambda offset, key: require(state.OVERRUN, key, offset)),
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
    usual = TRANSLATORS.get(name, with_carry if carries else arithmetic)
    steps = list((translator_for(parts) or usual)(parts))
    writes_to_literal = any(
        literal(result) is not None for step in steps for result in step.results
    )
    if writes_to_literal or not all(map(is_runnable, steps)):
        raise UnknownError
    if not statement.guard:
        return steps
    predicate, negated = statement.guard.lstrip("!"), statement.guard[0] == "!"
    if name == "bra":
        return [branch(predicate, steps[0].jumps_to, jump_if=not negated)]
    skip = parts.unique_label("skip")
    return [branch(predicate, skip, jump_if=negated), *steps, label(skip)]


def translate(entry: Entry) -> list[Step]:
    steps = []
    for number, statement in enumerate(layout.arrange(with_direct_loads(entry))):
        try:
            new = translate_statement(statement, entry, number)
        except UnsupportedError as what:
            raise refusal(statement, what.reason) from None
        except (UnknownError, ValueError, IndexError, TypeError):  # or the operands do not fit
            raise refusal(statement, f"the PTX instruction `{statement.opcode}`") from None
        for step in new:
            step.statement = statement
        steps += new
    return without_spare_copies(steps)


def refusal(statement: Statement, what: str) -> UnsupportedError:
    file, line = statement.place
    needs = f"needs {what}. The simulator does not support that, so it cannot run this kernel."
    return UnsupportedError(f"The code {needs}", file=file, line=line, text=f"Line {line} {needs}")
