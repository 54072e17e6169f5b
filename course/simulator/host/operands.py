"""Finds a cuBLAS operand in device memory, and checks it: its place, its size, its contents."""

import itertools
from dataclasses import dataclass

import numpy as np

from course.blas.call import Call, Operand
from course.blas.description import ld_of
from course.blas.elements import C_TYPES
from course.cuda.constants import Error, Status
from course.device.findings import Cause
from course.device.slots import MAX_ALLOCATION
from course.simulator.host import registered
from course.simulator.host.ordering import Touch
from course.simulator.host.patterns import Elements
from course.simulator.host.rectangles import SIZE_CAUSES
from course.simulator.host.session import Pointer, Refused, Session
from course.simulator.memory import TAG_NAMES, TAGS, UNTYPED, Allocation, from_line
from course.simulator.sizes import (
    SIZES,
    WrongSize,
    partly_filled_advice,
    size_advice,
    wrong_size,
)
from course.system.words import amount

MAX_OVERLAP_TESTS = 2000
HOST_ADDRESSES = range(2**32 + 1, 2**48)  # where a 64-bit system puts the stack, and most arrays


def fault(s: Session, error: Error = Error.IllegalAddress) -> Refused:
    """cuBLAS cannot check addresses. The call succeeds, and the GPU faults when it gets there."""
    s.fault = s.fault or error
    return Refused(Status.SUCCESS)


def require_device(
    s: Session, pointer: Pointer, argument: str, advice: str, is_pointer_array: bool = False
) -> Allocation:
    s.check_alive(pointer, Status.SUCCESS)
    if pointer.allocation:
        return pointer.allocation
    if pointer.address:
        cause = Cause.POINTER_ARRAY_ON_HOST if is_pointer_array else Cause.HOST_ARGUMENT
        what = "a host pointer"
        if pointer.is_address_of and pointer.holds_pointers:
            what = "the address of a variable on the host"
            advice = (
                "cuBLAS reads one pointer for each product, from device memory. Fill an array with "
                "them, even if they are all the same."
                if is_pointer_array
                else pointer.advice_on_ampersand
            )
    else:
        cause = Cause.NULL_POINTER_ARRAY if is_pointer_array else Cause.NULL_ARGUMENT
        what = "a null pointer"
    role = f"the array of pointers to {argument}" if is_pointer_array else argument
    message = f"{s.function} needs {role} in device memory, but {pointer.title} is {what}."
    s.report(cause, message, advice, argument=argument, array=pointer.name)
    raise fault(s)


@dataclass
class Located:
    """The matrices behind one pointer."""

    operand: Operand
    pointer: Pointer
    allocation: Allocation
    dtype: np.dtype[np.generic]

    def __post_init__(self) -> None:
        size, span = self.dtype.itemsize, self.operand.span
        self.start, self.stop = (
            self.pointer.offset + index * size for index in (span.start, span.stop)
        )
        self.fits = self.start >= 0 and self.stop <= self.allocation.size
        self.inside = slice(
            *(min(max(end, 0), self.allocation.size) for end in (self.start, self.stop))
        )
        self.data = self.window(self.allocation.data, 0)

    def window(self, memory: np.ndarray, filling: int) -> np.ndarray:
        """The bytes that it spans. Where it leaves the allocation, a copy with made-up bytes there."""
        if self.fits:
            return memory[self.inside]
        padded = np.full(self.stop - self.start, filling, memory.dtype)
        padded[max(-self.start, 0) :][: len(memory[self.inside])] = memory[self.inside]
        return padded

    @property
    def values(self) -> np.ndarray:
        return self.operand.view(self.data.view(self.dtype), -self.operand.span.start)

    def flags(self, window: np.ndarray, byte: int) -> np.ndarray:
        """One byte of each element, from an array that runs parallel to the data."""
        return self.operand.view(window[byte :: self.dtype.itemsize], -self.operand.span.start)

    @property
    def touch(self) -> Touch:
        start, stop = self.inside.start, self.inside.stop
        elements = Elements(self.operand, self.dtype.itemsize) if self.fits else None
        return Touch(self.allocation, start, stop, self.operand.written, elements)

    def finish_writing(self, line: int) -> None:
        allocation, size = self.allocation, self.dtype.itemsize
        tags = self.window(allocation.written, 0)
        tag = UNTYPED if allocation.mapped else TAGS.get(self.dtype.str[1:], UNTYPED)
        marks = self.operand.view(tags.view(f"V{size}"), -self.operand.span.start)
        np.copyto(marks, np.full(size, tag, np.uint8).view(f"V{size}"), where=self.operand.used)
        if not self.fits:  # then the windows are copies
            for memory, window in ((allocation.data, self.data), (allocation.written, tags)):
                memory[self.inside] = window[max(-self.start, 0) :][: len(memory[self.inside])]
        allocation.written_at = line
        # The gaps between its columns, elements and entries are meant to stay unwritten.
        o = self.operand.by_columns
        if (
            o.triangle
            or abs(o.row_step) > 1
            or o.column_step > o.rows
            or o.stride > o.rows * o.columns
        ):
            tail = max(
                o.column_step - o.rows,
                abs(o.row_step) - 1,
                o.stride - o.column_step * o.columns + o.column_step - o.rows,
                o.order**2 - o.rows,  # a packed triangle may be given the room of its whole matrix
            )
            allocation.excuse()[self.inside.start : self.inside.stop + tail * size] = True


def locate(s: Session, call: Call, operand: Operand, pointer: Pointer) -> Located:
    advice = "Allocate it with cudaMalloc, and copy the values there."
    allocation, dtype = (
        require_device(s, pointer, operand.name, advice),
        np.dtype(call.function.dtypes[operand.name]),
    )
    if pointer.address % dtype.itemsize:
        message = (
            f"{pointer.title} is not at a multiple of {dtype.itemsize} bytes, as a "
            f"{C_TYPES[dtype.str[1:]]} must be."
        )
        s.report(
            Cause.MISALIGNED_OPERAND,
            message,
            "Was an offset counted in bytes?",
            pointer.line,
            argument=operand.name,
            array=pointer.name,
        )
        raise fault(s, Error.MisalignedAddress)
    start, stop = (
        pointer.offset + index * dtype.itemsize for index in (operand.span.start, operand.span.stop)
    )
    if start < 0 or stop > allocation.size:
        report_overrun(s, call, operand, pointer)
        if stop - start > MAX_ALLOCATION // 4:
            raise fault(s)
    return Located(operand, pointer, allocation, dtype)


def room_for_one(operand: Operand) -> int:
    """The elements that one matrix or vector of a batch takes up, with its padding."""
    o = operand.by_columns
    return o.column_step * o.columns if o.shape.columns else abs(o.row_step) * o.rows


def overrun_cause(
    s: Session, operand: Operand, allocation: Allocation, size: int
) -> tuple[Cause, str]:
    """The likeliest reason why an operand of `size`-byte elements does not fit, and its advice."""
    per_entry = room_for_one(operand)
    if operand.count > 1 and operand.stride == per_entry * size:
        advice = f"stride{operand.name} looks like a number of bytes. It counts elements."
        return Cause.STRIDE_IN_BYTES, advice

    is_pitch = s.pitches.get(allocation) == operand.column_step
    fits_as_bytes = per_entry * operand.count == allocation.size
    if (is_pitch or fits_as_bytes) and operand.column_step >= operand.rows * size:
        advice = (
            f"{ld_of(operand.name)} = {operand.column_step} looks like a pitch in bytes. "
            f"It counts elements: divide by {size}."
        )
        return Cause.LD_IN_BYTES, advice

    # The learner may have allocated just the elements used, or the last column's padding too.
    used = len(operand.span)
    padded = max(used, per_entry * operand.count)
    mistakes = {wrong_size(allocation.size, count * size, size) for count in (used, padded)}
    if not allocation.line:
        mistake = None  # the learner did not choose the size
    elif WrongSize.HALF in mistakes and SIZES[size // 2] in s.executable.source.text:
        mistake = WrongSize.HALF
    elif WrongSize.IN_ELEMENTS in mistakes:
        mistake = WrongSize.IN_ELEMENTS
    else:
        mistake = None
    cause = SIZE_CAUSES[mistake] if mistake else Cause.OPERAND_OVERRUN
    return cause, size_advice(mistake, allocation.size, size)


def report_overrun(s: Session, call: Call, operand: Operand, pointer: Pointer) -> None:
    allocation, dtype = pointer.allocation, call.function.dtypes[operand.name]
    assert allocation
    size, count, ld = np.dtype(dtype).itemsize, len(operand.span), ld_of(operand.name)
    needed = count * size
    cause, advice = overrun_cause(s, operand.by_columns, allocation, size)
    rows, columns = operand.shape.rows, operand.shape.columns
    layout = f"{rows} = {amount(operand.rows, 'element')}, {operand.row_step} apart"
    if columns:
        layout = (
            f"{rows} = {amount(operand.rows, 'row')} by {columns} = {amount(operand.columns, 'column')}, with {ld} = "
            f"{operand.by_columns.column_step}"
        )
    layout += (
        f", {operand.count} times at a stride of {operand.stride}" if operand.count > 1 else ""
    )
    start = f", starting {amount(pointer.offset, 'byte')} in" if pointer.offset else ""
    noun = "complex number" if dtype[0] == "c" else C_TYPES[dtype]
    s.report(
        cause,
        f"{pointer.has(allocation.size, allocation.line)}; this call "
        f"{'writes' if operand.written else 'reads'} {amount(count, noun)}, "
        f"{amount(needed, 'byte')}{start}.",
        advice or f"{s.function} takes {operand.name} to be {layout}.",
        allocation.line,
        argument=operand.name,
        array=pointer.name,
        offset=pointer.offset,
        needed=needed,
    )


def check_contents(s: Session, call: Call, located: Located) -> None:
    operand, pointer, allocation = located.operand, located.pointer, located.allocation
    wanted = TAGS.get(located.dtype.str[1:], UNTYPED)  # int8 is often kept in wider types
    if (
        wanted != UNTYPED
        and pointer.tag in TAG_NAMES
        and pointer.tag != wanted
        and not (operand.read and allocation.written_at)
    ):
        s.report_types(pointer, wanted, pointer.tag, pointer.line, operand.name)
    if not operand.read:
        return
    window = located.window(allocation.written, wanted)
    if window.min() == window.max() and window[0] in (wanted, UNTYPED):
        return
    last_byte = located.dtype.itemsize - 1
    tags = np.where(operand.used, located.flags(window, last_byte), wanted)
    others = set(np.unique(tags).tolist()) - {0, UNTYPED, wanted}
    if others and wanted != UNTYPED:
        s.report_types(pointer, wanted, others.pop(), allocation.written_at, operand.name)
    if not tags.all():
        _, row, column = np.argwhere(tags == 0)[0]
        if operand.name in ("C", "y") and "beta" in call.arguments:
            advice = (
                f"beta is {call.p.beta:g}, so the old {operand.name} is added in. Use beta = 0 "
                f"for a fresh {operand.name}, or set its values first."
            )
        elif operand.name == "PivotArray":
            advice = "getrf fills it. If getrf was given no pivots, pass none here either."
        elif partly_filled := partly_filled_advice(allocation, located.dtype.itemsize):
            advice = partly_filled
        elif allocation.written_at:
            advice = (
                f"Line {allocation.written_at} last wrote to it. Were all the values that it "
                "copied set, and is the layout the same?"
            )
        else:
            advice = "Copy its values to the device first."
        message = (
            f"{s.function} reads {amount(int((tags == 0).sum()), 'element')} of {pointer.title} "
            f"that nothing has written, the first in row {row}, column {column} of {operand.name}."
        )
        s.report(
            Cause.UNWRITTEN_OPERAND,
            message,
            advice,
            allocation.line,
            allocation.written_at,
            argument=operand.name,
            array=pointer.name,
        )


def entries(s: Session, operand: Operand, table: Pointer, first: int, count: int) -> list[Pointer]:
    """The pointers in an array of pointers, from `first` up to `count`."""
    advice = "The GPU reads that array too. Build it on the host, then copy it into memory from cudaMalloc."
    allocation = require_device(s, table, operand.name, advice, is_pointer_array=True)
    raw = s.memory.read(table.address, 8 * count)
    if len(raw) < 8 * count:
        message = (
            f"{table.title} has {amount(allocation.size, 'byte')}{from_line(allocation.line)}; {count} "
            f"pointers need {8 * count:,}."
        )
        s.report(
            Cause.POINTER_ARRAY_SHORT,
            message,
            "Allocate batchCount * sizeof(pointer) bytes for it.",
            allocation.line,
            argument=operand.name,
            array=table.name,
            offset=table.offset,
            needed=8 * count,
        )
        raise fault(s)
    pointers = []
    for index, address in enumerate(np.frombuffer(raw, np.int64)[first:].tolist(), first):
        pointer = s.pointer(registered.on_device(s, address), -1, f"entry {index} of {table.title}")
        if not pointer.allocation:
            report_entry(s, operand, table, index, address)
            raise fault(s)
        pointers.append(pointer)
    return pointers


def report_entry(s: Session, operand: Operand, table: Pointer, entry: int, address: int) -> None:
    """Say what an entry of an array of pointers holds in place of a device address."""
    allocation = table.allocation
    assert allocation
    tag, bits = allocation.written[table.offset + 8 * entry], f"{address % 2**64:#x}"
    if not tag:
        cause, holds = Cause.UNWRITTEN_ENTRY, "nothing: it was never written"
        advice = "Copy all batchCount pointers into the array."
    elif tag in TAG_NAMES or not (address in HOST_ADDRESSES or s.host_array(address)):
        what = f"the bits of a {TAG_NAMES[tag]}" if tag in TAG_NAMES else "data"
        cause, holds = Cause.ENTRY_NOT_ADDRESS, f"{bits}, which is {what} and not an address"
        advice = (
            "It must hold pointers. To copy the pointer `p` into it, copy from `&p`, not from `p`."
        )
    else:
        cause, holds = Cause.ENTRY_ON_HOST, f"{bits}, a host address"
        advice = "Each entry must come from cudaMalloc."
    s.report(
        cause,
        f"Entry {entry} of {table.title} holds {holds}.",
        advice,
        allocation.written_at,
        allocation.line,
        argument=operand.name,
        array=table.name,
        entry=entry,
    )


def check_overlaps(s: Session, call: Call, found: list[Located]) -> None:
    def clash(a: Located, b: Located) -> bool:
        x, y = a.operand, b.operand
        same = a.pointer.address == b.pointer.address and (x.sizes, x.steps_taken) == (
            y.sizes,
            y.steps_taken,
        )
        if same and x.name != y.name and (y.name if x.written else x.name) in call.routine.in_place:
            return False
        return (x.written or y.written) and np.shares_memory(a.values, b.values)

    advice = (
        "cuBLAS reads and writes in no fixed order, so the result is garbage. Give each output "
        "memory of its own."
    )
    open_ones: list[Located] = []
    tests = itertools.count()
    for located in sorted(
        found, key=lambda each: each.pointer.address + each.start - each.pointer.offset
    ):
        operand = located.operand
        if (
            operand.written
            and operand.count > 1
            and np.shares_memory(located.values[:1], located.values[1:])
        ):
            message = (
                f"stride{operand.name} is {operand.stride}, so the outputs in "
                f"{located.pointer.title} overlap each other."
            )
            s.report(
                Cause.OUTPUTS_OVERLAP,
                message,
                f"Each one needs {amount(room_for_one(operand), 'element')}.",
                located.pointer.line,
                argument=operand.name,
                array=located.pointer.name,
            )
        open_ones = [
            o for o in open_ones if o.allocation is located.allocation and o.stop > located.start
        ][-8:]
        for other in open_ones:
            if (
                (operand.written or other.operand.written)
                and next(tests) < MAX_OVERLAP_TESTS
                and clash(other, located)
            ):
                output, second = (located, other) if operand.written else (other, located)
                if second.operand.written:
                    cause, role = Cause.OUTPUTS_OVERLAP, "another output"
                else:
                    cause, role = Cause.OUTPUT_OVERLAPS_INPUT, f"the input {second.operand.name}"
                message = (
                    f"The output {output.operand.name} ({output.pointer.title}) shares memory with "
                    f"{role} ({second.pointer.title})."
                )
                s.report(
                    cause,
                    message,
                    advice,
                    located.pointer.line,
                    argument=output.operand.name,
                    array=output.pointer.name,
                )
                return
        open_ones.append(located)
