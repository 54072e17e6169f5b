"""Puts findings at WMMA calls in the terms of those calls, and not of the accesses that they become."""

from dataclasses import replace
from typing import TYPE_CHECKING

from course.cuda.debuginfo import Variable
from course.device.findings import Cause, Finding
from course.simulator.fragments import SHAPES, Fragment
from course.system.words import amount

if TYPE_CHECKING:
    from course.simulator.events import Event

FUNCTIONS = {"load": "load_matrix_sync", "store": "store_matrix_sync", "mma": "mma_sync"}


def opcode_of(e: "Event") -> str:
    return e.run.program.steps[e.site].statement.opcode


def function_of(opcode: str) -> str:
    """Empty for any instruction but WMMA's."""
    name, *words = opcode.split(".")
    return next((FUNCTIONS[word] for word in words if name == "wmma" and word in FUNCTIONS), "")


def lanes_differ(e: "Event") -> Finding:
    first_lane = e.other
    return e.finding(
        Cause.LANES_DIFFER,
        f"{e.who} gives {function_of(opcode_of(e))} another pointer or `ldm` than "
        f"{e.name_thread(first_lane)} does, though they are in one warp.",
        "A warp shares one tile, so all 32 of its threads must pass the same arguments. Choose the "
        "tile by the number of the warp, such as `threadIdx.x / warpSize`, and not of the thread.",
    )


def past_fragment(finding: Finding, e: "Event", variable: Variable) -> Finding:
    """For an index outside `x`, which a learner may take for the whole tile."""
    name = variable.name + "[…]" * len(variable.type.shape)
    message = (
        f"{e.who} uses an index outside `{name}.x`, which holds only this thread's share of the "
        "fragment."
    )
    advice = (
        "The 32 threads of a warp share the tile, so each has 8 elements of a 16 by 16 accumulator. "
        f"The index runs from 0 to `{name}.num_elements - 1`."
    )
    return replace(finding, message=message, advice=advice)


def reworded(finding: Finding, e: "Event") -> Finding:
    function = function_of(opcode_of(e))
    if function and finding.cause == Cause.UNSET_VARIABLE:
        advice = "A fragment starts out as garbage. Set it first, with fill_fragment or load_matrix_sync."
        return replace(finding, advice=advice)
    if function in ("", "mma_sync") or finding.cause not in (
        Cause.MISALIGNED_ACCESS,
        Cause.INDEX_OUTSIDE,
    ):
        return finding
    words = opcode_of(e).split(".")
    matrix = next(word for word in words if word in ("a", "b", "c", "d"))
    (shape,) = SHAPES.keys() & words
    fragment = Fragment(matrix, shape, kind="")
    line = "row" if "row" in words else "column"
    if finding.cause == Cause.INDEX_OUTSIDE:
        rows, columns = fragment.rows_and_columns
        advice = (
            f"{function} takes a whole {rows} by {columns} tile, whose {line}s are `ldm` elements apart. "
            f"Check the tile's start, and that `ldm` is the length of a {line} of the whole matrix. "
            "A matrix that is not made of whole tiles must be padded."
        )
        return replace(finding, advice=advice)
    ins = e.run.code[e.site]
    needed = int(ins["size"] * ins["count"])
    message = (
        f"{e.access} for {function}, in a {line} of the tile that starts "
        f"{amount(e.address % needed, 'byte')} past a multiple of {needed}. "
        "A GPU stops the kernel here, or uses the wrong elements."
    )
    advice = (
        f"Keep the tile's start on a multiple of 32 bytes, and `ldm` a multiple of 16 bytes, "
        f"padding each {line} if need be. That is what CUDA asks for on any card."
    )
    return replace(finding, message=message, advice=advice)
