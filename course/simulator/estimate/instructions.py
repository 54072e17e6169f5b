"""What each step costs as NVIDIA's instructions, before any loop is unrolled."""

import functools
from typing import NamedTuple

from course.cuda.ptx import number
from course.simulator.engine import state, warps
from course.simulator.engine.tensor import FORMATS
from course.simulator.estimate.outline import Outline, is_on_integers
from course.simulator.flow import is_formula
from course.simulator.steps import Step

LATENCY = 4  # cycles until the result of an ordinary instruction can be used
SHUFFLE_LATENCY, MMA_LATENCY, SPECIAL_LATENCY = 24, 24, 18
TENSOR_UNITS = {"bf16": "f16", "u8": "s8"}  # formats that run as fast as another


class Cost(NamedTuple):
    slots: float = 0  # instructions that a scheduler issues
    latency: float = 0
    unit: str = ""  # one of a card's peak_flops, or "integer"
    operations: float = 0  # for each lane, of those that its peak counts
    flops: float = 0  # for each lane, as a programmer would count them


FREE = Cost()

# The instructions in the library's functions: for a float, for a double, and how many of the
# latter are on doubles. Other functions count as the first row.
FUNCTIONS = {
    "log": (24, 80, 30), "log2": (29, 85, 32), "exp": (8, 33, 16), "exp2": (4, 26, 15),
    "sin": (28, 48, 18), "cos": (29, 48, 18), "tanh": (16, 62, 24), "pow": (70, 185, 85),
    "sqrt": (10, 23, 8), "rsqrt": (4, 18, 6), "div": (13, 22, 8), "rcp": (10, 18, 6),
}  # fmt: skip
DIVISION_SLOTS = {32: 17, 64: 80}  # a GPU has no instruction to divide whole numbers
KNOWN_DIVISOR_SLOTS = 7  # once a loop has the reciprocal


def integers(slots: float) -> Cost:
    return Cost(slots, LATENCY * slots, "integer")


def is_fused(outline: Outline, step: Step) -> bool:
    """An addition can shift or multiply an operand, and one instruction does any logic on three."""
    users = outline.users[step.results[0]]
    if step.name in ("mul.wide", "shl"):
        return all(user.name == "add" for user in users)
    is_logic = step.name in ("and", "or", "xor", "not")
    return is_logic and len(users) == 1 and users[0].name in ("and", "or", "xor")


def is_remainder(outline: Outline, index: int) -> bool:
    """Our compiler makes a mask of `% (2 * d)` where a loop doubles d, but nvcc divides."""
    step, loop = outline.steps[index], outline.loop_of.get(index)
    if not loop or step.name != "and":
        return False
    body = list(filter(is_formula, outline.steps[loop.top : index]))
    doubled = {s.results[0] for s in body if s.name == "shl" and s.sources[1] == "1"}
    less_one = (s for s in body if s.name == "add" and s.sources[1] == "-1")
    return any(s.sources[0] in doubled and s.results[0] in step.sources for s in less_one)


def integer_cost(outline: Outline, index: int) -> Cost:
    step = outline.steps[index]
    kind, result = step.types[-1], step.results[0]
    is_wide = step.types[1].endswith("64") and result not in outline.on_chip
    if step.name == "mov" or kind == "pred" or result not in outline.unknown:
        return FREE
    if step.name in ("div", "rem"):
        loop = outline.loop_of.get(index)
        is_known = loop and step.sources[1] not in loop.written and not is_wide
        return integers(KNOWN_DIVISOR_SLOTS if is_known else DIVISION_SLOTS[64 if is_wide else 32])
    if is_remainder(outline, index):
        return integers(DIVISION_SLOTS[32])
    if is_fused(outline, step):
        return FREE
    if step.name == "add" and number(step.sources[1]) is not None:
        users = outline.users[result]
        if all(user.name == "access" and user.sources[0] == result for user in users):
            return FREE  # it becomes their offset
    if is_wide and step.name.startswith(("mul.", "mad.")):
        return integers(4)
    if step.name == "selp":
        return integers(2 if result.startswith("%rd") else 1)
    return integers(1.5 if is_wide else 1)


def float_cost(step: Step) -> Cost:
    kind = "f64" if "f64" in step.types else "f32" if "f32" in step.types else "f16"
    opcode, name = step.statement.opcode, step.name.removeprefix("library.")
    if name in ("neg", "abs", "ftz", "sat"):
        return FREE  # an instruction does these to its operands
    is_conversion = name in ("mov", "clamp", "rni", "rzi", "rmi", "rpi")
    if "approx" in opcode or (is_conversion and not {"f16", "bf16"} & set(step.types)):
        return Cost(1 if is_conversion else 2, SPECIAL_LATENCY, "special", 1, not is_conversion)
    if name in FUNCTIONS or name != step.name:
        single, double, on_doubles = FUNCTIONS.get(name, FUNCTIONS["log"])
        if kind == "f64":
            return Cost(double, 5 * double, kind, 2 * on_doubles, 1)
        return Cost(single, 3 * single + SPECIAL_LATENCY, "special", 1, 1)
    flops = 2 if name == "fma" else name in ("add", "sub", "mul")
    if kind == "f16":
        slots = 0.5 if "x2" in opcode else 1  # a pair is two steps
        return Cost(slots, LATENCY, kind, 4 * slots, flops)
    return Cost(1, 2 * LATENCY if kind == "f64" else LATENCY, kind, 2, flops)


def cost_of(outline: Outline, index: int) -> Cost:
    step = outline.steps[index]
    has_helpers = step.statement.opcode.startswith(("wmma", "ldm", "cp.", "mma", "shfl", "redux"))
    if (loop := outline.loop_of.get(index)) and loop.hoisted.intersection(step.results):
        return FREE
    if step.name == "mma":
        name = FORMATS[step.a_format]
        flops = 2 * step.m * 8 * step.k / state.WARP_SIZE
        return Cost(1, MMA_LATENCY, f"tensor {TENSOR_UNITS.get(name, name)}", flops, flops)
    if step.name == "access":
        is_operand = step.space == state.CONSTANT and step.sources[0] not in outline.unknown
        return FREE if is_operand or step.background or index in outline.in_registers else Cost(1)
    if step.name == "meet" and step.statement.opcode.startswith("redux"):
        return Cost(1 / 31, SHUFFLE_LATENCY / 31)  # one instruction is 31 shuffles here
    if step.name in ("meet", "transpose"):
        return Cost(1, LATENCY if step.meeting != warps.SHUFFLE else SHUFFLE_LATENCY)
    if has_helpers or step.atomic or step.name in ("label", "jump", "loop"):
        return FREE
    if is_on_integers(step):
        return FREE if "x2" in step.statement.opcode else integer_cost(outline, index)
    return float_cost(step) if is_formula(step) else Cost(1)


@functools.lru_cache(maxsize=64)
def costs_of(outline: Outline) -> list[Cost]:
    return [cost_of(outline, index) for index in range(len(outline.steps))]
