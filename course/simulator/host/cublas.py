"""Serves a call to any routine in the cuBLAS table."""

from dataclasses import replace
from typing import Any

import numpy as np

from course.blas import routines
from course.blas.call import Call
from course.blas.routines import C_TYPES, CHOICES, FUNCTIONS, MIXED, Function
from course.cuda.constants import Status
from course.device.findings import Cause
from course.errors import UnsupportedError
from course.simulator.host import operands, tracing
from course.simulator.host.handles import TF32_NOTE, Handle, handle_at
from course.simulator.host.session import Pointer, Refused, Session
from course.simulator.memory import TAG_NAMES, TAGS

MAX_RECORDED_CALLS = 1000
SCALARS = ("alpha", "beta", "result")
FIRST_FAST_COMPUTE_TYPE = 74  # CUBLAS_COMPUTE_32F_FAST_16F. From here on, inputs may be rounded.


def is_routine(name: str) -> bool:
    return name in MIXED or name.removeprefix("cublas") in FUNCTIONS


def mixed_function(s: Session, words: dict[str, int]) -> Function:
    a, b, c = (routines.CUDA_DATA_TYPES.get(words[f"{name}type"]) for name in "ABC")
    if a is None or b is None or c is None:
        raise UnsupportedError(
            f"The simulator's {s.function} has half, float, double and complex data, but no other type."
        )
    scalar = routines.MIXTURES.get((a, c, routines.COMPUTE_TYPES.get(words["computeType"], "")))
    if a != b or not scalar:
        message = (
            f"{s.function} has no form for {C_TYPES[a]} times {C_TYPES[b]} into {C_TYPES[c]} with "
            "this compute type."
        )
        advice = "A and B need one type. C and the compute type are the same as that, or float for half inputs."
        raise s.refuse(Status.NOT_SUPPORTED, Cause.BAD_TYPE_MIXTURE, message, advice)
    if words["computeType"] >= FIRST_FAST_COMPUTE_TYPE and a != "f2":
        s.notes[TF32_NOTE] = None
    return replace(
        FUNCTIONS[f"S{MIXED[s.function]}"],
        dtypes={"A": a, "B": b, "C": c, "alpha": scalar, "beta": scalar},
    )


def check_scalar(s: Session, handle: Handle, name: str, pointer: Pointer, dtype: str) -> None:
    if not pointer.address:
        raise s.refuse(
            Status.INVALID_VALUE,
            Cause.NULL_ARGUMENT,
            f"{name} is a null pointer.",
            f"Pass the address of a {C_TYPES[dtype]}.",
            argument=name,
        )
    s.check_alive(pointer, Status.SUCCESS)
    if handle.pointer_mode:
        operands.require_device(
            s,
            pointer,
            name,
            "The handle is in CUBLAS_POINTER_MODE_DEVICE. Set it back, or put the scalar on the device.",
        )
    elif pointer.on_device:
        s.report(
            Cause.SCALAR_ON_DEVICE,
            f"{name} ({pointer.title}) is in device memory, but the handle is in host pointer "
            "mode. A real program crashes here.",
            "Use a host variable, or call cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE).",
            pointer.line,
            argument=name,
        )
        raise Refused(Status.EXECUTION_FAILED)
    element, size = pointer.element, np.dtype(dtype).itemsize
    is_other = pointer.tag != TAGS[dtype] or (pointer.lone and element and element.size < size)
    if element and pointer.tag in TAG_NAMES and is_other:
        message = (
            f"{name} ({pointer.variable}) is a {element.name}, but {s.function} uses it as a "
            f"{C_TYPES[dtype]}."
        )
        why = "the compute type" if s.function in MIXED else "the routine"
        s.report(
            Cause.MISTYPED_SCALAR,
            message,
            f"Scalars are passed by address, so nothing converts them. Their type must match {why}.",
            argument=name,
        )


def read_scalar(s: Session, name: str, pointer: Pointer, dtype: str) -> Any:
    size = np.dtype(dtype).itemsize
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
    if pointer.allocation and not pointer.allocation.written[pointer.offset]:
        s.report(
            Cause.UNWRITTEN_SCALAR,
            f"{name} ({pointer.title}) has never been written.",
            "Copy its value to the device.",
            pointer.line,
            argument=name,
        )
    return np.frombuffer(raw, dtype)[0].item()


def give_result(s: Session, handle: Handle, pointer: Pointer, value: np.ndarray) -> None:
    if not handle.pointer_mode:
        s.ordering.host_waits(s.ordering.streams[s.stream(handle.stream)])
        s.store(pointer.address, f"{value.nbytes}s", value.tobytes())
        return
    allocation, part = pointer.allocation, slice(pointer.offset, pointer.offset + value.nbytes)
    if not allocation or pointer.offset < 0 or part.stop > allocation.size:
        raise s.refuse(
            Status.SUCCESS,
            Cause.NO_ROOM_FOR_RESULT,
            f"{pointer.title} has no room for the result's {value.nbytes} bytes.",
            "",
            pointer.line,
            array=pointer.name,
        )
    allocation.data[part], allocation.written[part] = (
        value.view(np.uint8),
        TAGS[value.dtype.str[1:]],
    )
    allocation.written_at = s.site.line


def check_arguments(s: Session, call: Call, names: list[str], pointers: dict[str, Pointer]) -> None:
    if illegal := call.illegal():
        if s.function in MIXED:
            number = [name for name in names if not name.startswith("stride")].index(
                illegal.parameter
            ) + 1
            illegal = replace(
                illegal,
                number=number,
                printed=f" ** On entry to GEMM_EX  parameter number {number} had an illegal value\n",
            )
        s.process.print(illegal.printed)
        advice = (
            "A leading dimension is the distance between columns as the matrix is stored, whatever the op."
            if illegal.parameter.startswith("ld")
            else ""
        )
        result = (
            "The call does nothing."
            if illegal.status
            else "cuBLAS does not notice, and its result is undefined."
        )
        raise s.refuse(
            illegal.status,
            Cause.ILLEGAL_PARAMETER,
            f"Parameter {illegal.number} of {s.function} is illegal: {illegal.reason}. {result}",
            advice,
            argument=illegal.parameter,
        )
    if call.function.base == "geam":
        check_in_place(s, call, pointers)


def check_in_place(s: Session, call: Call, pointers: dict[str, Pointer]) -> None:
    """geam may write C over an input that has just C's layout."""
    for name in "AB":
        as_it_is = (
            call.arguments[f"trans{name.lower()}"] == "N"
            and call.arguments[f"ld{name.lower()}"] == call.p.ldc
        )
        if pointers[name].address == pointers["C"].address and not as_it_is and not call.is_idle():
            message = (
                f"{s.function} can write C over {name} only with no transpose and the same "
                "leading dimension."
            )
            raise s.refuse(
                Status.INVALID_VALUE,
                Cause.OUTPUT_OVERLAPS_INPUT,
                message,
                "Give the result memory of its own.",
                argument="C",
            )


def serve(s: Session, words: tuple[int, ...]) -> None:
    handle = handle_at(s, words[0])
    if s.function in MIXED:
        names = routines.mixed_parameters(s.function)
        function = mixed_function(s, dict(zip(names, words[1:], strict=False)))
    else:
        function = FUNCTIONS[s.function.removeprefix("cublas")]
        names = function.parameters
    values: dict[str, Any] = dict(zip(names, words[1:], strict=False))
    pointers = {
        name: s.pointer(values.pop(name), names.index(name) + 1, name) for name in function.dtypes
    }
    for name in values.keys() & CHOICES.keys():
        values[name] = dict(enumerate(CHOICES[name])).get(values[name], values[name])
    s.counts.blas_calls += 1
    for name in (name for name in SCALARS if name in pointers):
        check_scalar(s, handle, name, pointers[name], function.dtypes[name])
        if name != "result":
            values[name] = read_scalar(s, name, pointers[name], function.dtypes[name])
    call = Call(function, values)
    if len(s.calls) < MAX_RECORDED_CALLS:
        s.calls.append((function.name, values))
        s.watch_operands({name: pointers[name] for name in pointers if name not in SCALARS})
    shown = (
        f"{name}={values[name] if name in values else pointers[name].title.strip('`')}"
        for name in function.parameters
    )
    s.trace(f"line {s.site.line}: {s.function}({', '.join(shown)})" if s.settings.trace else "")
    check_arguments(s, call, names, pointers)
    result = compute(s, call, pointers, s.stream(handle.stream))
    if "result" in pointers:
        give_result(s, handle, pointers["result"], np.array([result], function.dtypes["result"]))


def compute(s: Session, call: Call, pointers: dict[str, Pointer], stream: int) -> Any:
    used = [operand for operand in call.operands.values() if operand.read or operand.written]
    batched = call.routine.batch == "pointers"
    found = {
        operand.name: [
            operands.locate(s, call, operand, pointer)
            for pointer in (
                operands.entries(s, operand, pointers[operand.name], call.p.batchCount)
                if batched
                else [pointers[operand.name]]
            )
        ]
        for operand in used
    }
    everything = [located for each in found.values() for located in each]
    operands.check_overlaps(s, call, everything)
    s.submit(
        stream, list({located.touch for located in everything}) if len(everything) < 1000 else []
    )
    stored = {
        name: np.concatenate([x.values for x in each]) if batched else each[0].values
        for name, each in found.items()
    }
    for operand in used if s.settings.trace else ():
        if operand.read:
            tracing.trace_operand(s, found[operand.name], tracing.as_read(call, operand))
    result = call.run(stored)
    for name in (operand.name for operand in used if operand.written):
        for index, located in enumerate(found[name]):
            if batched:
                located.values[:] = stored[name][index]
            located.finish_writing(s.site.line)
        if s.settings.trace:
            tracing.trace_operand(s, found[name], "afterwards")
    return result
