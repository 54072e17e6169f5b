"""Turns Python's values into the bytes that a kernel receives as its arguments."""

import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from course.cuda.debuginfo import Kernel, Member, Type, Variable, pointers_in
from course.device.arrays import as_bytes
from course.device.findings import Cause, Finding
from course.device.launch import Launch
from course.errors import CourseError
from course.system.words import amount


def pack(
    launch: Launch, arguments: Sequence[Any], address_of: Callable[[np.ndarray], int]
) -> bytes:
    """The arguments as the kernel receives them. Arrays become device addresses."""
    parameters = launch.kernel.parameters
    if len(arguments) != len(parameters):
        raise CourseError(
            f"{launch.kernel.declaration} takes {amount(len(parameters), 'argument')}, not {len(arguments)}."
        )
    places = launch.module.ptx.entries[launch.kernel.symbol].parameters.values()
    if len(places) != len(parameters):
        raise CourseError(f"The parameters of {launch.kernel.name} cannot be read from its PTX.")
    packed = bytearray(max((place.stop for place in places), default=0))
    for parameter, value, place in zip(parameters, arguments, places, strict=True):
        packed[place] = encode(parameter, value, address_of).ljust(place.stop - place.start, b"\0")
    return bytes(packed)


def pointer_members(launch: Launch) -> Iterator[Member]:
    """Each pointer among the parameters, in structs too, with its place in the packed arguments."""
    places = launch.module.ptx.entries[launch.kernel.symbol].parameters.values()
    for parameter, place in zip(launch.kernel.parameters, places, strict=False):
        yield from pointers_in(parameter.name, place.start, parameter.type)


def pointers_among(launch: Launch, packed: bytes) -> Iterator[tuple[str, int, Type]]:
    """The name, address and element type of each pointer among the arguments."""
    for name, at, element in pointer_members(launch):
        yield name, int.from_bytes(packed[at : at + 8], "little"), element


def integers_among(launch: Launch, packed: bytes) -> list[int]:
    places = launch.module.ptx.entries[launch.kernel.symbol].parameters.values()
    return [
        int.from_bytes(packed[place], "little", signed=True)
        for parameter, place in zip(launch.kernel.parameters, places, strict=False)
        if not parameter.type.target and np.dtype(parameter.type.dtype or "V1").kind in "iu"
    ]


def type_findings(launch: Launch, arguments: Sequence[Any]) -> list[Finding]:
    """Nothing converts an array on its way to a kernel, which just reads its bytes."""
    return [
        launch.finding(
            Cause.WRONG_DTYPE,
            f"`{p.name}` is a {p.type}, but the array passed for it holds {array.dtype}. "
            "The kernel reads those bytes as they are.",
            f"Convert the array first, with .astype(np.{np.dtype(p.type.target.dtype)}).",
            argument=p.name,
        )
        for p, array in flatten(launch.kernel.parameters, arguments)
        if p.type.target and p.type.target.dtype and isinstance(array, np.ndarray)
        if not can_read_as(array.dtype, np.dtype(p.type.target.dtype))
    ]


def lost_writes(
    launch: Launch, arguments: Sequence[Any], array: np.ndarray, result: np.ndarray | None
) -> list[Finding]:
    """A finding if the device changed its copy of an array that cannot take the change."""
    if array.flags.writeable or result is None or np.array_equal(as_bytes(array), as_bytes(result)):
        return []
    names = [
        parameter.name
        for parameter, value in flatten(launch.kernel.parameters, arguments)
        if isinstance(value, np.ndarray) and value.ctypes.data == array.ctypes.data
    ]
    return [
        launch.finding(
            Cause.INPUT_WRITTEN,
            f"The kernel writes to `{names[-1]}`, but the array passed for it is read-only, and "
            "so still holds its old values.",
            "Pass an array that can be written, such as one made by .copy().",
            array=names[-1],
        )
    ]


def can_read_as(given: np.dtype[Any], wanted: np.dtype[Any]) -> bool:
    """Signs do not matter, a complex number counts as two real ones, and anything is bytes."""

    def scalar(dtype: np.dtype[Any]) -> tuple[str, int]:
        size = dtype.itemsize // 2 if dtype.kind == "c" else dtype.itemsize
        return "float" if dtype.kind in "fc" else "integer", size

    return given.isnative and scalar(wanted) in (scalar(given), ("integer", 1))


def encode(parameter: Variable, value: Any, address_of: Callable[[np.ndarray], int]) -> bytes:
    kind = parameter.type
    if kind.shape and kind.dtype and np.shape(value) == kind.shape:  # an array inside a struct
        return np.array(value, kind.dtype).tobytes()
    wanted = f"`{parameter.name}` is a {kind}"
    if kind.target:
        if value is None:
            return bytes(8)
        if not isinstance(value, np.ndarray) or value.dtype.hasobject:
            is_cupys = hasattr(value, "__cuda_array_interface__")
            given = "a CuPy array, which is for cp.RawKernel" if is_cupys else type(value).__name__
            raise CourseError(f"{wanted}: pass a NumPy array of numbers, not {given}.")
        if not value.flags.forc:
            raise CourseError(f"{wanted}, and this array has gaps. Pass np.ascontiguousarray(...).")
        return address_of(value).to_bytes(8, "little")
    if isinstance(value, tuple) and len(value) == len(kind.members):
        packed = bytearray(kind.size)
        for (name, at, member), part in zip(kind.members, value, strict=True):
            raw = encode(Variable(f"{parameter.name}.{name}", member), part, address_of)
            packed[at : at + len(raw)] = raw
        return bytes(packed)
    if kind.dtype is None:
        if not isinstance(value, np.ndarray | np.void) or value.nbytes != kind.size:
            raise CourseError(f"{wanted}: pass a tuple of its {len(kind.members)} members.")
        return value.tobytes()
    try:
        # NumPy would round a float to an integer, or parse a string. Both of these refuse to.
        number = operator.index(value) if np.dtype(kind.dtype).kind in "iu" else value + 0
        return np.array(number, kind.dtype).reshape(()).tobytes()
    except (TypeError, ValueError, OverflowError):
        raise CourseError(f"{wanted}, which cannot hold {value!r:.60}.") from None


def flatten(
    parameters: Sequence[Variable], arguments: Sequence[Any]
) -> Iterator[tuple[Variable, Any]]:
    """Each parameter with its value, and a struct's members in place of the struct."""
    for parameter, value in zip(parameters, arguments, strict=False):
        if isinstance(value, tuple):
            yield from flatten(
                [Variable(f"{parameter.name}.{m.name}", m.type) for m in parameter.type.members],
                value,
            )
        else:
            yield parameter, value


def distinct_arrays(arguments: Sequence[Any], kernel: Kernel) -> dict[int, np.ndarray]:
    """The arrays that need device memory, by the host address of their first byte."""
    arrays: dict[int, np.ndarray] = {}
    for parameter, value in flatten(kernel.parameters, arguments):
        if parameter.type.target and isinstance(value, np.ndarray) and value.flags.forc:
            known = arrays.get(value.ctypes.data)
            if known is not None and known.nbytes == value.nbytes:
                continue
            if any(np.may_share_memory(value, other) for other in arrays.values()):
                raise CourseError(
                    f"The array for `{parameter.name}` overlaps part of another argument. "
                    "Pass the whole array and an offset, or a copy."
                )
            arrays[value.ctypes.data] = value
    return arrays
