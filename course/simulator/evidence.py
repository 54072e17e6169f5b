"""Advice that depends on more than one access: on the launch, its arguments, or the kernel's code."""

import itertools
import math

from course.device.arguments import integers_among, pointer_members, pointers_among
from course.device.launch import Dim3
from course.simulator.engine import state
from course.simulator.execution import Execution
from course.simulator.flow import sources_of
from course.simulator.naming import Array, coordinates
from course.simulator.reruns import bytes_used
from course.simulator.sizes import partly_filled_advice, size_advice, wrong_size
from course.system.words import amount

MAX_FACTORS = 8  # of a kernel's whole-number arguments, from which a size may be made


def pointer_behind(run: Execution, site: int, address: int) -> str:
    """The name of the kernel's parameter that an access most likely went through, if any."""
    used = sources_of(run.program.steps, run.program.steps[site].sources[0])
    loaded = {name for name, at, _ in pointer_members(run.launch) if f"argument {at} 8" in used}
    candidates = [
        (abs(address - start), name)
        for name, start, _ in pointers_among(run.launch, run.arguments)
        if name in loaded and not run.memory.find(start)
    ]
    return min(candidates)[1] if candidates else ""


def likely_counts(run: Execution) -> set[int]:
    """How many elements the launch may mean an array to have."""
    sizes = [size for size in integers_among(run.launch, run.arguments) if size > 1][:MAX_FACTORS]
    factors = [
        *itertools.combinations_with_replacement([1, *sizes], 2),
        *itertools.combinations(sizes, 3),
    ]
    return {run.launch.threads, *map(math.prod, factors)}


def wrong_size_of(run: Execution, array: Array, counts: set[int]) -> str:
    """Advice, if the array's size is a classic mistake for one of these numbers of elements."""
    size, element = array.allocation.size, array.type.size
    for count in sorted(counts):
        if mistake := wrong_size(size, count * element, element):
            return size_advice(mistake, size, element)
    return ""


def overrun_advice(run: Execution, site: int, array: Array, address: int, strays: int) -> str:
    """For an access outside its array, which `site` made `strays` times."""
    allocation = array.allocation
    if address < allocation.address:
        return "The index is negative. Guard the access, or check what the index subtracts."
    if is_dynamic(run, array):
        return dynamic_advice(run, array)
    if allocation.variable:
        return "Check the index against the size in the array's declaration."
    guard = "Check how the index is built, and guard the access with an `if` on each of its parts."
    if not allocation.line:
        return guard
    # A size that lacks its sizeof leaves at least half of the accesses outside.
    accesses = int(run.code["counts"][site, state.ACCESSES])
    if 2 * strays >= accesses and (
        advice := wrong_size_of(run, array, {accesses, *likely_counts(run)})
    ):
        return f"Check the size at line {allocation.line}. {advice}"
    return f"{guard} If they are right, line {allocation.line} asks for too few elements."


def is_dynamic(run: Execution, array: Array) -> bool:
    variable, module = array.allocation.variable, run.launch.module
    return any(module.variable(symbol) == variable for symbol in run.launch.dynamic_arrays)


def dynamic_advice(run: Execution, array: Array) -> str:
    setting = "The launch's third setting, after grid and block, sets this array's size in bytes"
    if not array.allocation.size:
        return f"{setting}, and this launch gives none."
    block = run.launch.block
    counts = {*block, math.prod(block), 2 * math.prod(block), *likely_counts(run)}
    advice = wrong_size_of(run, array, counts) or "Check it, and the index."
    return f"{setting}, and is {array.allocation.size:,} here. {advice}"


def fresh_memory_advice(run: Execution, array: Array, address: int) -> str:
    """For a read of global memory that nothing had written."""
    allocation, element = array.allocation, array.type.size
    writes = bytes_used(run, allocation, state.WRITE)
    at = address - allocation.address
    is_updated = writes.start <= at < writes.stop
    if not allocation.written_at:
        if is_updated:
            return (
                "New device memory holds garbage, not zeros. Give it its first values before the "
                "kernel reads it or adds to it, or keep the sum in a variable and store that with `=`."
            )
        return "New device memory holds garbage. Copy or store values there before reading it."
    # The kernel's own stores hide where the earlier ones ended.
    if not writes.stop and (advice := partly_filled_advice(allocation, element)):
        return advice
    if (mistake := wrong_size(at, allocation.size, element)) is not None:
        advice = size_advice(mistake, at, element)
        return f"Line {allocation.written_at} seems to have filled only its first {amount(at, 'byte')}. {advice}"
    return (
        f"Line {allocation.written_at} wrote to the array, but not to this element. Check what that "
        "line covers, and this index."
    )


def unused_axes(run: Execution, site: int, register: str, sizes: Dim3, *pair: int) -> list[str]:
    """The axes along which two threads or blocks differ, and which an access's address ignores."""
    steps = run.program.steps
    used = sources_of(steps, steps[site].sources[0])
    if any(step.name == "access" and used.intersection(step.results) for step in steps):
        return []  # the index comes from memory
    first, second = (coordinates(each, sizes) for each in pair)
    differing = (axis for axis, a, b in zip("xyz", first, second, strict=True) if a != b)
    return [axis for axis in differing if f"{register}.{axis}" not in used]
