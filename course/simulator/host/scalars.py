"""The scalars that cuBLAS takes and gives by address, on the host or on the device."""

from typing import Any

import numpy as np

from course.blas.description import PARAM_LENGTH, SCALARS, Function
from course.blas.elements import C_TYPES, to_elements, to_numbers
from course.cuda.constants import Status
from course.cuda.unset_variables import MARK
from course.device.findings import Cause
from course.simulator.host import operands
from course.simulator.host.ordering import Touch
from course.simulator.host.session import Pointer, Refused, Session
from course.simulator.memory import TAG_NAMES, TAGS, UNTYPED

FOLLOW_POINTER_MODE = set(SCALARS) - {"info"}


def check_scalar(
    s: Session, name: str, pointer: Pointer, dtype: str, on_device: bool, why: str
) -> None:
    """`why` is what decides its type."""
    if not pointer.address:
        raise s.refuse(
            Status.INVALID_VALUE,
            Cause.NULL_ARGUMENT,
            f"{name} is a null pointer.",
            f"Pass the address of a {C_TYPES[dtype]}.",
            argument=name,
        )
    s.check_alive(pointer, Status.SUCCESS)
    is_lt = s.function.startswith("cublasLt")
    holder, mode = (
        ("descriptor", "CUBLASLT_POINTER_MODE") if is_lt else ("handle", "CUBLAS_POINTER_MODE")
    )
    if on_device:
        advice = f"The {holder} is in {mode}_DEVICE. Set it back, or put the scalar on the device."
        operands.require_device(s, pointer, name, advice)
    elif pointer.on_device and name not in FOLLOW_POINTER_MODE:
        raise s.refuse(
            Status.EXECUTION_FAILED,
            Cause.SCALAR_ON_DEVICE,
            f"{name} ({pointer.title}) is in device memory. A real program crashes here.",
            f"{s.function} takes it on the host, whatever the pointer mode.",
            pointer.line,
            argument=name,
        )
    elif pointer.on_device:
        s.report(
            Cause.SCALAR_ON_DEVICE,
            f"{name} ({pointer.title}) is in device memory, but the {holder} is in host pointer "
            "mode. A real program crashes here.",
            "Use a host variable, or set the attribute CUBLASLT_MATMUL_DESC_POINTER_MODE."
            if is_lt
            else "Use a host variable, or call cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE).",
            pointer.line,
            argument=name,
        )
        raise Refused(Status.EXECUTION_FAILED)
    element, size = pointer.element, np.dtype(dtype).itemsize
    is_other = pointer.tag != TAGS.get(dtype) or (pointer.lone and element and element.size < size)
    if element and pointer.tag in TAG_NAMES and is_other:
        message = (
            f"{name} ({pointer.variable}) is a {element.name}, but {s.function} uses it as a "
            f"{C_TYPES[dtype]}."
        )
        s.report(
            Cause.MISTYPED_SCALAR,
            message,
            f"Scalars are passed by address, so nothing converts them. Their type must match {why}.",
            argument=name,
        )


def read_scalars(s: Session, name: str, pointer: Pointer, dtype: str, count: int = 1) -> list[Any]:
    size = np.dtype(dtype).itemsize * count
    if count > 1:
        check_room(s, name, pointer, size)
    raw = (
        s.memory.read(pointer.address, size)
        if pointer.allocation
        else s.process.read(pointer.address, size)
    )
    if raw is None or len(raw) < size:
        raise s.refuse(
            Status.EXECUTION_FAILED,
            Cause.BAD_SCALAR_POINTER,
            f"{name} ({pointer.title}) does not point at a {C_TYPES[dtype]}.",
            "Pass its address, with &.",
            pointer.line,
            argument=name,
        )
    allocation = pointer.allocation
    if allocation and not allocation.written[pointer.offset]:
        s.report(
            Cause.UNWRITTEN_SCALAR,
            f"{name} ({pointer.title}) has never been written.",
            "Copy its value to the device.",
            pointer.line,
            argument=name,
        )
    if not allocation and size % 4 == 0 and MARK in np.frombuffer(raw, np.uint32):
        s.report(
            Cause.UNSET_VARIABLE,
            f"{s.function} reads {name} from {pointer.variable}, which has not been given a value.",
            "Variables do not start at zero. Set it where it is declared.",
        )
        raw = bytes(size)  # the mark is a NaN, which would only cause more findings
    return list(to_numbers(np.frombuffer(raw, dtype)).tolist())


def give_scalars(
    s: Session, pointer: Pointer, values: list[Any], dtype: str, on_device: bool
) -> None:
    """An entry that is None is left as it was."""
    size, allocation = np.dtype(dtype).itemsize, pointer.allocation
    is_measured = allocation or len(values) > 1  # the type of one host scalar has been checked
    if is_measured and lacks_room(s, pointer, size * len(values)):
        raise s.refuse(
            Status.SUCCESS,
            Cause.NO_ROOM_FOR_RESULT,
            f"{pointer.title} has no room for the result's {size * len(values)} bytes.",
            "",
            pointer.line,
            array=pointer.name,
        )
    for index, value in enumerate(values):
        if value is None:
            continue
        data = to_elements([value], dtype).view(np.uint8)
        if on_device and allocation:
            part = slice(pointer.offset + index * size, pointer.offset + (index + 1) * size)
            allocation.data[part], allocation.written[part] = data, TAGS.get(dtype, UNTYPED)
            allocation.written_at = s.site.line
        else:
            s.store(pointer.address + index * size, f"{size}s", data.tobytes())


def touch_of(function: Function, name: str, pointer: Pointer) -> Touch:
    """For a scalar that is on the device."""
    assert pointer.allocation
    size = np.dtype(function.dtypes[name]).itemsize * (PARAM_LENGTH if name == "param" else 1)
    is_written = name == "result" or name in function.routine.outputs
    return Touch(pointer.allocation, pointer.offset, pointer.offset + size, is_written)


def lacks_room(s: Session, pointer: Pointer, needed: int) -> bool:
    """Whether its array or variable is known to end within that many bytes."""
    if pointer.allocation:
        return not 0 <= pointer.offset <= pointer.allocation.size - needed
    if pointer.lone and pointer.element:
        return pointer.element.size < needed
    found = s.host_array(pointer.address)
    return bool(found and found[0] < needed)


def check_room(s: Session, name: str, pointer: Pointer, needed: int) -> None:
    if lacks_room(s, pointer, needed):
        raise s.refuse(
            Status.SUCCESS,
            Cause.OPERAND_OVERRUN,
            f"{s.function} needs {needed:,} bytes of {name}, and {pointer.title} has fewer.",
            "",
            pointer.line,
            argument=name,
            array=pointer.name,
            offset=pointer.offset,
            needed=needed,
        )
