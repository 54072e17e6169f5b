"""Shows what Thrust and CUB do at the learner's line, and in the learner's terms.

Their algorithms are kernels and copies in the course's headers, which the learner has never seen.
"""

import functools
import re
from dataclasses import replace

from course.cuda.compiler import Module
from course.cuda.debuginfo import Kernel, Type
from course.cuda.ptx import Statement
from course.cuda.sites import Site
from course.cuda.toolchain import is_own_file
from course.device.findings import Cause, Finding, Kind, other_lines
from course.device.launch import Launch

LIBRARY_SYMBOL = re.compile(r"_ZNK?(?=6thrust|3cub)")
CRASHES = (Cause.HOST_USES_DEVICE, Cause.ABORTED)
# In place of advice on indices, bytes and barriers, none of which the learner wrote.
RANGES = (
    "Each range must be as long as the first, and an index must be inside the range that it picks "
    "from. An algorithm never resizes its output."
)
ADVICE: dict[Cause | Kind, str] = {
    Kind.OUT_OF_BOUNDS: RANGES,
    Kind.NULL_POINTER: "An empty vector has no memory. Give it its size first, or resize it.",
    Cause.HALF_SIZE: RANGES,
    Cause.HOST_ADDRESS: (
        "On the device, every range must be device memory. For host arrays, use thrust::host."
    ),
    Cause.WRONG_DIRECTION: (
        "Thrust takes a device_ptr to be device memory, and a plain pointer to be host memory "
        "unless the call starts with thrust::device."
    ),
    Cause.HOST_USES_DEVICE: (
        "Thrust takes a plain pointer to be host memory. Start the call with thrust::device, or "
        "wrap the pointer with thrust::device_pointer_cast."
    ),
    Cause.ABORTED: "Thrust throws an exception when a CUDA call has failed, even an earlier one.",
    **dict.fromkeys(
        [Cause.RACE_IN_BLOCK, Cause.RACE_BETWEEN_BLOCKS],
        "Elements are handled in any order. An output may be the very same range as an input, but "
        "must not overlap it in part, and no two elements may be sent to one place.",
    ),
}


def called_at(site: Site) -> list[str]:
    """Such as ["thrust", "sort"], or nothing where the call is not to Thrust or CUB."""
    start = LIBRARY_SYMBOL.match(site.callee)
    names, rest = [], site.callee[start.end() :] if start else ""
    while length := re.match(r"\d+", rest):  # a symbol gives each name's length, and then the name
        end = length.end() + int(length[0])
        names.append(rest[length.end() : end])
        rest = rest[end:]
    return names


def as_called_at(site: Site, launch: Launch) -> Launch:
    """A learner's own kernel stays as it is."""
    if is_own_file(launch.kernel.file):
        return launch
    module, kernel = moved(launch.module, launch.kernel.symbol, site)
    return replace(launch, module=module, kernel=kernel)


@functools.lru_cache(maxsize=64)
def moved(module: Module, symbol: str, site: Site) -> tuple[Module, Kernel]:
    """The header's statements take the line of the call. They keep their file, to be told by."""

    def at_the_call(statement: Statement) -> Statement:
        if is_own_file(statement.place.file):
            return statement
        return replace(statement, place=statement.place._replace(line=site.line))

    entry, kernel = module.ptx.entries[symbol], module.kernel(symbol)
    entry = replace(entry, body=[at_the_call(statement) for statement in entry.body])
    kernel = replace(
        kernel,
        name="::".join(called_at(site)) or "Thrust",
        line=site.line,
        parameters=tuple(replace(p, name="", type=nameless(p.type)) for p in kernel.parameters),
    )
    return replace(module, ptx=replace(module.ptx, entries={symbol: entry})), kernel


def nameless(kind: Type) -> Type:
    """So that each array goes by the name that it was allocated with."""
    members = tuple(each._replace(name="", type=nameless(each.type)) for each in kind.members)
    return replace(kind, members=members)


def reworded(finding: Finding, site: Site) -> Finding:
    """One in the learner's own functor stays as it is."""
    call = "::".join(called_at(site))
    is_in_header = not is_own_file(finding.file)
    is_on_host = finding.routine.startswith("cuda") or finding.cause in CRASHES
    if not call or not (is_in_header or is_on_host):
        return finding
    advice = ADVICE.get(finding.cause) or ADVICE.get(finding.kind) or finding.advice
    if call == "thrust::device_reference":  # such as `v[i]`
        message = finding.message
        if finding.kind == Kind.OUT_OF_BOUNDS:
            advice = "Check the index against the size."
    elif finding.cause == Cause.NULL_ACCESS:
        message = f"{call} is given a range that starts at a null pointer."
    else:
        message = f"Inside {call}: {finding.message}"
    related = other_lines(finding.line, finding.related_lines)
    return replace(finding, file=site.file, message=message, advice=advice, related_lines=related)
