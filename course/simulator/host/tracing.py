"""What --trace prints: each call's arguments, and the matrices that cuBLAS uses."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from course.blas import mixed
from course.blas.call import Call, Operand
from course.blas.description import is_type
from course.blas.elements import to_numbers
from course.simulator.host.copy_checks import Direction
from course.simulator.host.operands import Located
from course.simulator.host.session import Pointer, Session

MAX_SIDE, MAX_ENTRIES = 8, 4
UNUSED, UNWRITTEN = ".", "?"
STORAGE = {
    "full": "",
    "band": ", with a row for each diagonal",
    "packed": ", with the triangle's columns end to end",
}
# The handlers' parameters that are plain numbers. The rest are addresses and handles.
NUMBERS = {
    *("size", "count", "width", "height", "offset", "to_pitch", "source_pitch", "value"),
    *("rows", "columns", "lda", "ldb", "n", "incx", "incy"),
    *("attribute", "device", "error", "flags", "kind", "mode", "number", "status"),
    *("setting", "ld", "data_type", "compute_type", "scale_type", "requested"),
}


def spell(s: Session, parameter: str, index: int, word: int) -> str:
    if parameter == "kind" and word in list(Direction):
        return Direction(word).name
    is_pitch = parameter == "pitch" and s.function != "cudaMallocPitch"  # which gives one back
    if parameter in NUMBERS or is_pitch:
        return f"{parameter}={word}"
    if not word:
        return f"{parameter}=0"
    return s.argument(index).spelling or f"{parameter}={word % 2**64:#x}"


def trace_call(s: Session, parameters: Sequence[str], words: Sequence[int]) -> None:
    arguments = (spell(s, parameters[index], index, word) for index, word in enumerate(words))
    s.trace(f"line {s.site.line}: {s.function}({', '.join(arguments)})")


def arguments_of(call: Call, pointers: dict[str, Pointer]) -> str:
    def spelled(name: str) -> Any:
        if name not in call.arguments:
            return pointers[name].title.strip("`")
        value = call.arguments[name]
        if is_type(name):
            return mixed.c_name(name, mixed.type_name(name, value))
        return "null" if value is None else value

    names = [
        name for name in call.function.parameters if name in call.arguments or name in pointers
    ]
    return ", ".join(f"{name}={spelled(name)}" for name in names)


def as_read(call: Call, operand: Operand) -> str:
    """A matrix is shown as it is stored, so say what an op is still to do."""
    op = call.op_of(operand.name)
    how = f"as cuBLAS reads it{STORAGE[operand.shape.storage]}"
    if op == "N":
        return how
    return f"{how}, before CUBLAS_OP_{op} transposes it"


def trace_operand(s: Session, found: Sequence[Located], when: str) -> None:
    """`found` has all the pointers of one operand."""
    operand = found[0].operand
    count = len(found) * operand.count
    title = f"    {operand.name}, {operand.rows} x {operand.columns}"
    rows, columns = min(operand.rows, MAX_SIDE), min(operand.columns, MAX_SIDE)
    if (rows, columns) != (operand.rows, operand.columns):
        when += f" (its top left {rows} x {columns})"
    for entry in range(min(count, MAX_ENTRIES)):
        located, index = found[entry // operand.count], entry % operand.count
        cells = corner_of(located, index)
        width = max(map(len, cells.flat))
        lines = ["      " + "  ".join(cell.rjust(width) for cell in row) for row in cells]
        if UNWRITTEN in cells:
            lines.append(
                f"      {UNWRITTEN} marks an element that was never written, or is outside its array"
            )
        which = f", entry {entry}" if count > 1 else ""
        s.trace("\n".join([f"{title}{which}, {when}:", *lines]))
    if count > MAX_ENTRIES:
        s.trace(f"{title}: the first {MAX_ENTRIES} of its {count:,} entries are shown")


def corner_of(located: Located, index: int) -> np.ndarray:
    """The top left of one matrix, as text."""
    operand, corner = located.operand, np.s_[index, :MAX_SIDE, :MAX_SIDE]
    tags = located.window(located.allocation.written, 0)
    is_written = located.flags(tags, located.dtype.itemsize - 1)[corner] != 0
    is_used = np.broadcast_to(operand.used, operand.sizes)[corner]
    numbers = [[f"{value:.5g}" for value in row] for row in to_numbers(located.values[corner])]
    return np.where(is_used, np.where(is_written, numbers, UNWRITTEN), UNUSED)
