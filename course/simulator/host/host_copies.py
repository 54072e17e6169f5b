"""Mistakes on the host's side of a copy: freed memory, a container for its data, unset values, a flat copy of rows."""

import numpy as np

from course.device.findings import Cause
from course.simulator.host import unset_marks
from course.simulator.host.host_arrays import array_at
from course.simulator.host.rectangles import FLOATS, Side, host_memory
from course.simulator.host.session import Session
from course.simulator.memory import UNWRITTEN, from_line
from course.system.words import amount

# Objects that hold only a pointer to their elements, and the member that gives it.
CONTAINERS = {
    "vector": "data()",
    "host_vector": "data()",
    "basic_string": "data()",
    "unique_ptr": "get()",
    "shared_ptr": "get()",
}


def check_host_side(s: Session, side: Side, other: Side, argument: str) -> bool:
    """False if the side is not the data that the copy is meant for."""
    pointer = side.pointer
    if pointer.allocation:
        return True
    array = array_at(s, pointer.address)
    if array and array.has_ended:
        s.report(
            Cause.CALL_USES_FREED,
            f"{s.function} uses {pointer.title}, {array.ending()}.",
            array.advice_on_ending(),
            array.ended_at,
            array.site.line,
            array=pointer.name,
        )
    kind = pointer.element.name.partition("<")[0] if pointer.element else ""
    is_template = bool(pointer.element and "<" in pointer.element.name)
    is_same_type = other.pointer.element == pointer.element  # then it is a class made for copying
    if kind in CONTAINERS and is_template and not is_same_type:
        what = f"a {kind} object, which holds only the address of its elements"
        advice = f"Pass `{pointer.name}.{CONTAINERS[kind]}`."
        if not pointer.is_address_of:
            advice = (
                f"Pass the {CONTAINERS[kind]} of the {kind}. The rows of a vector of vectors lie "
                "apart, so copy each by itself, or keep the matrix in one vector."
            )
    elif pointer.holds_pointers and other.pointer.tag in FLOATS:
        what = f"{'a pointer' if pointer.lone else 'pointers'}, and not numbers"
        advice = (
            "To copy the numbers behind a pointer, pass it with no &. For one number, declare a "
            "plain variable, with no *."
            if pointer.is_address_of
            else "The rows of a 2D array made of pointers lie apart, so copy each by itself, or "
            "keep the matrix in one array."
        )
    else:
        return True
    s.report(
        Cause.POINTER_FOR_DATA,
        f"{s.function} {'reads' if argument == 'source' else 'writes'} {amount(side.extent, 'byte')} at "
        f"{pointer.title}, but what lies there is {what}.",
        advice,
        argument=argument,
        array=pointer.name,
        needed=side.extent,
    )
    return False


def host_data(s: Session, to: Side, source: Side) -> tuple[np.ndarray, np.ndarray | int]:
    """The rows that a copy takes from memory that the host can use, and their tags."""
    pointer, origin = source.pointer, source.pointer.allocation
    if origin and unset_marks.is_untouched(origin):
        note = f"Line {s.site.line}: nothing has set {pointer.title}, so this copies zeros only by luck."
        s.notes[note] = None
        return np.zeros((source.height, source.width), np.uint8), pointer.tag
    target = to.pointer.allocation
    if origin:
        whole = origin.data[pointer.offset :][: source.extent]
    elif target and to.is_dense and source.is_dense:  # a large array is spared a stop on the way
        whole = host_memory(s, source, into=target.data[to.pointer.offset :])
    else:
        whole = host_memory(s, source)
    return source.rows(whole), tags_of(s, to, source, whole)


def tags_of(s: Session, to: Side, source: Side, data: np.ndarray) -> np.ndarray | int:
    """Unset elements become unwritten ones, which are a finding only when the device reads them."""
    pointer, allocation = source.pointer, to.pointer.allocation
    marked = unset_marks.marked_bytes(data, pointer.address, s.host, pointer.tag in FLOATS)
    if marked is None or not allocation:
        return pointer.tag
    element = unset_marks.element_size(pointer.element or to.pointer.element)
    rows = np.ascontiguousarray(source.rows(marked))
    unset = unset_marks.in_whole_elements(rows.ravel(), element).reshape(rows.shape)
    if not unset.any():
        return pointer.tag
    what = "bytes"
    if element != unset_marks.UNKNOWN_ELEMENT:
        row, column = np.unravel_index(np.argmax(unset), unset.shape)
        first = (row * source.pitch + column) // element
        what = f"{amount(int(unset.sum()) // element, 'element')}, from index {first:,} on,"
    s.host.advice_on_uploads[allocation.line, s.site.line] = (
        f"Line {s.site.line} copied {what} of {pointer.title} that nothing had set. Give them "
        "values on the host before that copy."
    )
    return np.where(unset, np.uint8(UNWRITTEN), np.uint8(pointer.tag))


def ignores_pitch(s: Session, side: Side) -> bool:
    """Is it a plain copy of just as many bytes as some rows of a pitched array have without their padding?"""
    allocation = side.pointer.allocation
    if not allocation or side.height > 1 or not (width := s.host.row_widths.get(allocation)):
        return False
    is_whole_rows = side.width > width and side.width % width == 0
    is_all_data = side.width == width * (allocation.size // s.pitches[allocation])
    return (
        is_whole_rows
        and width != s.pitches[allocation]
        and (is_all_data or side.width % s.pitches[allocation] != 0)
    )


def advice_on_pitch(s: Session, side: Side) -> str:
    allocation = side.pointer.allocation
    assert allocation
    return (
        f"{side.pointer.title} comes from cudaMallocPitch{from_line(allocation.line)}: its rows of "
        f"{s.host.row_widths[allocation]:,} bytes start a pitch of {s.pitches[allocation]:,} bytes "
        f"apart. Line {s.site.line} copies it as if they followed each other. Use cudaMemcpy2D, "
        "with that pitch."
    )


def note_flat_copy(s: Session, to: Side) -> None:
    if to.pointer.allocation and ignores_pitch(s, to):
        s.host.advice_on_uploads[to.pointer.line, s.site.line] = advice_on_pitch(s, to)
