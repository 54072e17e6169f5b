"""Serves a call to any routine in the cuBLAS tables."""

import re
from typing import Any

from course.blas import complaints, limits, mixed
from course.blas.call import Call, calls_in_groups, is_list_for_groups
from course.blas.description import CHOICES, OPERANDS, PARAM_LENGTH, SCALARS, Function, ld_of
from course.blas.mixed import MIXED
from course.blas.routines import FUNCTIONS
from course.cuda.constants import Status
from course.device.findings import Cause
from course.errors import UnsupportedError
from course.simulator.host import captures, cublas_lt, products, registered, scalars
from course.simulator.host.captures import NodeType
from course.simulator.host.handles import Handle, handle_at
from course.simulator.host.session import Pointer, Session

SUFFIXES = re.compile(r"(_v2)?(_64)?$")
MATMUL = "cublasLtMatmul"
MAX_GROUPS = 10_000


def is_routine(name: str) -> bool:
    plain = SUFFIXES.sub("", name).removeprefix("cublas")
    return name == MATMUL or plain in MIXED or plain in FUNCTIONS


def serve(s: Session, words: tuple[int, ...]) -> None:
    if s.function == MATMUL:
        cublas_lt.serve_matmul(s, words)
        return
    is_64 = s.function.endswith("_64")
    s.function = SUFFIXES.sub("", s.function)
    name, handle = s.function.removeprefix("cublas"), handle_at(s, words[0])
    function = mixed_function(s, name, words[1:]) if name in MIXED else FUNCTIONS[name]
    function = function.in_64_bits() if is_64 else function
    given = dict(zip(function.parameters, words[1:], strict=False))
    s.counts.blas_calls += 1
    if function.routine.batch == "groups":
        serve_groups(s, handle, function, given)
    else:
        serve_one(s, handle, function, given)


def mixed_function(s: Session, name: str, words: tuple[int, ...]) -> Function:
    row = MIXED[name]
    given = dict(zip(row.parameters.split(), words, strict=False))
    types = {each: mixed.type_name(each, given[each]) for each in row.type_parameters}
    products.check_types(s, types, row.forms)
    return row.function(name, types)


def pointers_to(
    s: Session, function: Function, given: dict[str, int], names: Any
) -> dict[str, Pointer]:
    given = registered.operands_on_device(s, given, OPERANDS)
    return {
        name: s.pointer(given[name], function.parameters.index(name) + 1, name) for name in names
    }


def as_letter(name: str, value: int) -> Any:
    """A choice that is none of cuBLAS's stays a number, as does every other argument."""
    return dict(enumerate(CHOICES.get(name, ""))).get(value, value)


def why_that_type(function: Function, name: str) -> str:
    """What decides the type of a scalar."""
    if "computeType" in function.parameters:
        return "the compute type"
    row = MIXED.get(function.name)
    return (row.parameter_for(name) if row else "") or "the routine"


def may_round(handle: Handle, given: dict[str, int]) -> bool:
    return handle.uses_tensor_cores or products.lets_floats_round(given.get("computeType", -1))


def serve_one(s: Session, handle: Handle, function: Function, given: dict[str, int]) -> None:
    def later(lane: int) -> None:  # a graph reads scalars on the device when it is launched
        with s.computing():
            serve_one(s, Handle(lane, settings), function, given)

    stream, settings = s.stream(handle.stream), dict(handle.settings)
    if handle.scalars_on_device and captures.defer(s, stream, NodeType.KERNEL, later):
        return
    if "result" in function.dtypes:
        captures.check_no_wait(s, stream)
    pointers = pointers_to(s, function, given, function.dtypes)
    values = {name: as_letter(name, word) for name, word in given.items() if name not in pointers}
    values |= {name: None for name in function.routine.optional if not given[name]}
    on_device = {
        name: handle.scalars_on_device and name in scalars.FOLLOW_POINTER_MODE
        for name in pointers
        if name in SCALARS
    }
    for name in on_device:
        pointer, dtype = pointers[name], function.dtypes[name]
        scalars.check_scalar(
            s, name, pointer, dtype, on_device[name], why_that_type(function, name)
        )
        if function.only_stores(name):
            continue
        if name == "param":
            values[name] = scalars.read_scalars(s, name, pointer, dtype, PARAM_LENGTH)
        else:
            (values[name],) = scalars.read_scalars(s, name, pointer, dtype)
    call = Call(function, values)
    products.announce(s, call, pointers)
    check_arguments(s, call, pointers)
    if in_memory := [name for name in on_device if on_device[name]]:
        s.submit(stream, [scalars.touch_of(function, name, pointers[name]) for name in in_memory])
    for name, value in products.compute(
        s, call, pointers, stream, may_round(handle, given)
    ).items():
        if name == "result" and not on_device[name]:
            s.catch_up_with(s.ordering.streams[stream])
        entries = value if isinstance(value, list) else [value]
        scalars.give_scalars(s, pointers[name], entries, function.dtypes[name], on_device[name])


def serve_groups(s: Session, handle: Handle, function: Function, given: dict[str, int]) -> None:
    count = given["group_count"]
    if count < 0:
        message = f"`group_count` of {s.function} is {count}, and must be at least 0."
        s.process.print(complaints.printed(function, complaints.number_of(function, "group_count")))
        raise s.refuse(
            Status.INVALID_VALUE, Cause.ILLEGAL_PARAMETER, message, argument="group_count"
        )
    if handle.scalars_on_device:
        message = (
            f"{s.function} takes its scalars on the host, and the handle is in device pointer mode."
        )
        advice = "Call cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST) first."
        raise s.refuse(Status.NOT_SUPPORTED, Cause.BAD_POINTER_MODE, message, advice)
    if count > MAX_GROUPS:
        raise UnsupportedError(f"The simulator's {s.function} takes {MAX_GROUPS:,} groups at most.")
    if count == 0:
        return
    lists: dict[str, Any] = {"group_count": count}
    names = filter(is_list_for_groups, function.parameters)
    for name, pointer in pointers_to(s, function, given, names).items():
        integer = "i8" if function.is_64 and name not in CHOICES else "i4"
        dtype, title = function.dtypes.get(name, integer), f"the array of {name}"
        scalars.check_scalar(s, title, pointer, dtype, False, why_that_type(function, name))
        lists[name] = [
            as_letter(name, x) for x in scalars.read_scalars(s, title, pointer, dtype, count)
        ]
    pointers = pointers_to(s, function, given, (x for x in function.dtypes if x in OPERANDS))
    calls, first = calls_in_groups(function, lists), 0
    for call in calls:
        check_arguments(s, call, pointers)
    for call in calls:
        products.announce(s, call, pointers)
        products.compute(
            s, call, pointers, s.stream(handle.stream), may_round(handle, given), first
        )
        first += call.p.batchCount


def check_arguments(s: Session, call: Call, pointers: dict[str, Pointer]) -> None:
    if illegal := call.illegal():
        s.process.print(illegal.printed)
        if "info" in pointers:
            scalars.give_scalars(s, pointers["info"], [illegal.info], "i4", on_device=False)
        result = (
            "The call does nothing."
            if illegal.status
            else "cuBLAS does not notice, and its result is undefined."
        )
        raise s.refuse(
            illegal.status,
            Cause.ILLEGAL_PARAMETER,
            f"Parameter {illegal.number} of {s.function} is illegal: {illegal.reason}. {result}",
            advice_on_ld(call) if illegal.parameter.startswith("ld") else "",
            argument=illegal.parameter,
        )
    if call.function.base == "geam":
        check_in_place(s, call, pointers)
    if limits.multiplies_integers(call.function, call.p) and call.routine.batch != "pointers":
        check_int8_alignment(s, pointers)


def check_int8_alignment(s: Session, pointers: dict[str, Pointer]) -> None:
    for name in (name for name in "AB" if pointers[name].address % limits.INT8_GROUP):
        message = (
            f"{pointers[name].title} is not at a multiple of {limits.INT8_GROUP} bytes, as it must "
            "be for a product of integers."
        )
        raise s.refuse(
            Status.NOT_SUPPORTED,
            Cause.MISALIGNED_OPERAND,
            message,
            argument=name,
            array=pointers[name].name,
        )


def advice_on_ld(call: Call) -> str:
    if any(shape.storage == "band" for shape in call.routine.shapes(call.p).values()):
        return (
            "Band storage has a row for each diagonal, and lda is the distance between its columns."
        )
    return "A leading dimension is the distance between columns as the matrix is stored, whatever the op."


def check_in_place(s: Session, call: Call, pointers: dict[str, Pointer]) -> None:
    """geam may write C over an input that has just C's layout."""
    for name in call.routine.in_place:
        as_it_is = call.op_of(name) == "N" and call.arguments[ld_of(name)] == call.p.ldc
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
