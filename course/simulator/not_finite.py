"""Says where the NaN or infinity in a launch's output was made.

A launch with none pays only for a look at what it wrote. Otherwise it runs again, with steps that
notice when an operation makes such a value from operands that are not, and that follow the value
until it is stored. One that is made and thrown away, as by `d ? x / d : 0`, is passed over.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from course.cuda.debuginfo import Type
from course.device.arguments import pointers_among
from course.device.launch import Launch
from course.errors import UnsupportedError
from course.simulator.engine import state
from course.simulator.execution import Execution
from course.simulator.flow import computed_from, is_formula
from course.simulator.memory import Allocation, Memory
from course.simulator.naming import Array, array_at, who_is
from course.simulator.reruns import arrays_used, bytes_used, rerun, run_until
from course.simulator.steps import Step, calculate, compare, convert, move, require
from course.simulator.unset import any_mark, follow_unset_values

# An array that a kernel may overwrite is saved first, if that takes far less time than the launch.
SAVED_BYTES, SAVED_BYTES_A_THREAD = 2**18, 32
MAX_INSTRUCTIONS = 10**9  # of a launch that is run again
# The second run has no findings of its own, so it borrows two of their kinds.
MADE, STORED = state.ZERO_DIVISOR, state.OVERRUN
FLOATS = {"f16": "half", "bf16": "bfloat16", "f32": "float", "f64": "double"}
VECTORS = {"float3": "f4", "float4": "f4", "double3": "f8", "double4": "f8"}
SPELLINGS = {
    "add": "{} + {}", "sub": "{} - {}", "mul": "{} * {}", "div": "{} / {}",
    "fma": "{} * {} + {}", "rcp": "1 / {}",
}  # fmt: skip

Saved = dict[int, np.ndarray]  # the bytes of some arrays, by slot


class Sighting(NamedTuple):
    array: Array
    address: int
    is_nan: bool

    @property
    def element(self) -> str:
        return self.array.element(self.address)


def is_fresh(allocation: Allocation) -> bool:
    return not (allocation.written_at or allocation.mapped or allocation.variable)


def save_inputs(memory: Memory, launch: Launch, packed: bytes) -> Saved:
    saved: Saved = {}
    room = SAVED_BYTES + SAVED_BYTES_A_THREAD * launch.threads
    writable = [memory.find(at) for _, at, kind in pointers_among(launch, packed) if not kind.const]
    symbols = launch.module.ptx.entries[launch.kernel.symbol].symbols
    for array in [*writable, *map(memory.symbols.get, symbols)]:
        if array and array.space == state.GLOBAL and not is_fresh(array) and array.size <= room:
            saved[array.slot], room = array.data.copy(), room - array.size
    return saved


def real_numbers(data: np.ndarray, kind: Type) -> np.ndarray:
    """Those in the bytes of some elements. There are none in integers, or in an unknown struct."""
    if kind.name.endswith("bfloat16"):  # the top half of a float
        return (data.view(np.uint16).astype(np.uint32) << 16).view(np.float32)
    dtype = np.dtype(VECTORS.get(kind.name) or kind.dtype or "u1")
    return data.view(np.empty(0, dtype).real.dtype) if dtype.kind in "fc" else np.empty(0)


def sightings(run: Execution, action: int, memory: Memory) -> Iterator[Sighting]:
    """In what the launch wrote or read of each array, as `memory` holds it: a NaN, or an infinity."""
    for allocation in arrays_used(run):
        part = bytes_used(run, allocation, action)
        array = array_at(run, allocation.address + part.start) if part.stop else None
        if not array:
            continue
        start, size = part.start, array.type.size
        data = memory.slots[allocation.slot].data[start : part.stop - (part.stop - start) % size]
        if not np.isfinite(values := real_numbers(data, array.type)).all():
            is_nan = bool(np.isnan(values).any())
            first = int(np.argmax(np.isnan(values) if is_nan else np.isinf(values)))
            yield Sighting(
                array, allocation.address + start + first * len(data) // len(values), is_nan
            )


def first_in_output(run: Execution) -> Sighting | None:
    return max(sightings(run, state.WRITE, run.memory), key=lambda each: each.is_nan, default=None)


def is_arithmetic(step: Step) -> bool:
    return is_formula(step) and all(kind in FLOATS for kind in step.types)


@dataclass(frozen=True)
class Search:
    """A rewrite. Its origins are the operations, and a mark names the one that made a value."""

    for_nan: bool  # otherwise for an infinity

    def __call__(self, steps: list[Step]) -> tuple[list[Step], list[Step]]:
        steps, _ = follow_unset_values(steps)
        steps = [step for step in steps if step.name != "require"]
        marked = computed_from(steps, [step.results[0] for step in filter(is_arithmetic, steps)])
        rewritten: list[Step] = []
        origins: list[Step] = []
        for step in steps:
            marks = [f"%made {each}" if each in marked else "0" for each in step.sources]
            results = [f"%made {each}" for each in step.results if each in marked]
            if is_arithmetic(step):
                origins.append(step)
                added = [*self.watch(step, marks, results[0], len(origins))]
            elif is_formula(step):
                added = [*(pass_on(step, marks, result) for result in results), step]
            else:
                used = [require(STORED, mark) for mark in marks if mark != "0"]
                added = [*used, step, *(move(result, "0") for result in results)]
            rewritten += [replace(each, statement=step.statement) for each in added]
        return rewritten, origins

    def test(self, result: str, kind: str, value: str) -> Iterator[Step]:
        if not self.for_nan:  # an infinity minus itself is NaN
            yield calculate("sub", kind, "%difference", value, value)
            value = "%difference"
        yield compare("nan", kind, result, value, value)

    def watch(self, step: Step, marks: list[str], mark: str, origin: int) -> Iterator[Step]:
        operands = [f"%operand {index}" for index in range(len(step.sources))]
        yield move("%was", "0")
        for operand, source, kind in zip(operands, step.sources, step.types[1:], strict=True):
            yield convert("f64", kind, operand, source)
            yield from self.test("%is", "f64", operand)
            yield calculate("or", "pred", "%was", "%was", "%is")
        yield any_mark("%inherited", *marks)
        yield step
        yield from self.test("%is", step.types[0], step.results[0])
        yield calculate("selp", "b64", "%own", str(origin), "0", "%is")
        yield calculate("selp", "b64", "%new", "0", "%own", "%was")
        yield from (require(MADE, "%new", operand) for operand in operands)
        yield calculate("selp", "b64", "%kept", "%inherited", "0", "%is")
        yield any_mark(mark, "%new", "%kept")


def pass_on(step: Step, marks: list[str], result: str) -> Step:
    if step.name == "selp":
        return calculate("selp", "b64", result, *marks[:2], step.sources[2])
    is_from_float = step.types[1] in FLOATS  # a comparison, or a conversion to an integer
    return move(result, "0") if is_from_float else any_mark(result, *marks)


class Making(NamedTuple):
    step: Step
    who: str
    operands: list[float]
    moment: int

    def __str__(self) -> str:
        numbers = [f"{operand:.6g}" for operand in self.operands]
        name, kind = self.step.name.removeprefix("library."), FLOATS[self.step.types[0]]
        if name == "mov":
            action = f"converts {numbers[0]} to {kind}"
        elif name in SPELLINGS:
            action = f"computes {SPELLINGS[name].format(*numbers)} in {kind}"
        else:
            action = f"computes {name}({', '.join(numbers)}) in {kind}"
        return f"at line {self.step.statement.place.line}, where {self.who} {action}"


def makings(again: Execution) -> dict[int, Making]:
    """The first time that each operation made such a value, by its mark."""
    found: dict[int, Making] = {}
    events = again.findings[:, MADE]
    for event in events[events["count"] > 0]:  # one for each operand
        mark, thread, block = int(event["detail"]), int(event["thread"]), int(event["block"])
        who = who_is(again, thread, block)
        making = Making(again.program.origins[mark - 1], who, [], int(event["moment"]))
        found.setdefault(mark, making).operands.append(float(event["address"].view(np.float64)))
    return found


def search(run: Execution, saved: Saved, for_nan: bool) -> Execution:
    again = rerun(run, Search(for_nan))
    for slot in saved.keys() & again.memory.slots.keys():
        again.memory.slots[slot].data[:] = saved[slot]
    return again


def first_stored(again: Execution) -> Making | None:
    if not run_until(again, STORED):
        return None
    events = again.findings[:, STORED]
    return makings(again).get(
        int(min(events[events["count"] > 0], key=lambda e: e["moment"])["detail"])
    )


def can_repeat(run: Execution, saved: Saved) -> bool:
    """Not if the launch has overwritten something that it read, and that was not saved."""
    for array in arrays_used(run):
        is_read = run.machine["has_atomic"] or bytes_used(run, array, state.READ).stop
        is_lost = bytes_used(run, array, state.WRITE).stop and array.slot not in saved
        if is_read and is_lost and not is_fresh(array):
            return False
    return bool(run.machine["work"] <= MAX_INSTRUCTIONS)


def trace_back(run: Execution, saved: Saved, seen: Sighting) -> str:
    """One or two sentences, or none for an infinity that nothing computed, which is surely meant."""
    what = "NaN" if seen.is_nan else "an infinity"
    leaves = f"{run.launch.kernel.name} leaves {what} in {seen.element}."
    if not can_repeat(run, saved):
        return f"{leaves} With smaller arrays, the simulator can say where that was made."
    try:
        again = search(run, saved, seen.is_nan)
        inputs = [each for each in sightings(run, state.READ, again.memory) if each.is_nan]
        given = [each for each in inputs if not is_fresh(each.array.allocation)]
        if not (first := first_stored(again)):
            source = f" It reads one from {given[0].element}." if given else ""
            return leaves + source if seen.is_nan else ""
        text = f"{leaves} The first that it keeps is made {first}."
        if seen.is_nan and any(map(math.isinf, first.operands)):
            run_until(again := search(run, saved, for_nan=False), MADE)
            if earliest := min(makings(again).values(), key=lambda m: m.moment, default=None):
                text += f" The first infinity is made {earliest}."
        return text
    except UnsupportedError:  # the slower run is past the simulator's limits
        return leaves
