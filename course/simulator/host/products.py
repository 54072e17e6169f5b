"""Carries out a legal call of cuBLAS or cuBLASLt on device memory."""

from collections.abc import Collection
from typing import Any

from course.blas import mixed
from course.blas.call import BadPivotError, Call, Operand
from course.blas.description import OPERANDS, SCALARS
from course.cuda.constants import Status
from course.device.findings import Cause
from course.simulator.host import captures, estimates, operands, tracing
from course.simulator.host.captures import NodeType
from course.simulator.host.handles import EMULATION_NOTE, TF32_NOTE
from course.simulator.host.operands import Located
from course.simulator.host.session import Pointer, Session

MAX_RECORDED_CALLS = 1000
MAX_TOUCHES = 1000


def check_types(
    s: Session, types: dict[str, str], forms: Collection[str], status: int = Status.NOT_SUPPORTED
) -> None:
    """`types` has the name of each type that the call gives, and `forms` the mixtures that exist."""
    mixed.refuse_unsupported(types)
    if " ".join(types.values()) not in forms:
        message = f"{s.function} has no form with {mixed.spelled(types)}."
        advice = f"The nearest that it has needs {mixed.spelled(mixed.least_change(types, forms))}."
        raise s.refuse(status, Cause.BAD_TYPE_MIXTURE, message, advice)
    compute = types.get("computeType", "")
    if "FAST" in compute and "32F" in types["Atype"]:
        s.notes[TF32_NOTE] = None
    if "EMULATED" in compute:
        s.notes[EMULATION_NOTE] = None


def lets_floats_round(compute_type: int) -> bool:
    return "FAST" in mixed.type_name("computeType", compute_type)


def announce(s: Session, call: Call, pointers: dict[str, Pointer]) -> None:
    """Keep the call for an exercise's check, and show it in a trace."""
    function, values = call.function, call.arguments
    if len(s.calls) < MAX_RECORDED_CALLS:
        is_gemm_ex = "algo" in function.parameters  # which checks know as the plain routine
        s.calls.append((f"S{function.base}" if is_gemm_ex else function.name, values))
        s.watch_operands({name: pointers[name] for name in pointers if name in OPERANDS})
    if s.settings.trace:
        s.trace(f"line {s.site.line}: {s.function}({tracing.arguments_of(call, pointers)})")


def find(
    s: Session, call: Call, operand: Operand, pointer: Pointer, first: int, is_left_out: bool
) -> list[Located]:
    pointers = [pointer]
    if call.function.takes_pointers_to(operand.name):
        pointers = operands.entries(s, operand, pointer, first, first + call.p.batchCount)
    found = []
    for each in pointers:
        found.append(operands.locate(s, call, operand, each))
        if not is_left_out:
            operands.check_contents(s, call, found[-1])
    return found


def compute(
    s: Session,
    call: Call,
    pointers: dict[str, Pointer],
    stream: int,
    may_round: bool,
    first: int = 0,
) -> dict[str, Any]:
    """Returns the outputs that are scalars. Arrays of pointers are read from the entry `first`.

    `may_round` says that floats may go through tensor cores, which changes only the estimated time.
    """
    used = call.used_operands

    def later(lane: int) -> None:  # with the scalars as they are now
        with s.computing():
            compute(s, call, pointers, lane, may_round, first)

    if used and captures.defer(s, stream, NodeType.KERNEL, later):
        return {"info": 0} if "info" in pointers else {}
    is_left_out = bool(used) and estimates.call_is_left_out(s, call, pointers)
    found = {
        each.name: find(s, call, each, pointers[each.name], first, is_left_out) for each in used
    }
    everything = [located for each in found.values() for located in each]
    operands.check_overlaps(s, call, everything)
    if used:
        touches = {located.touch for located in everything} if len(everything) < MAX_TOUCHES else ()
        cost = estimates.call_cost(s, call, may_round, is_left_out)
        s.submit_computation(stream, list(touches), cost)
    if is_left_out:
        estimates.make_up(s, [each.allocation for each in everything if each.operand.written])
        return {name: 0 for name in call.routine.outputs if name in SCALARS}
    for operand in used if s.settings.trace else ():
        if operand.read:
            tracing.trace_operand(s, found[operand.name], tracing.as_read(call, operand))
    try:
        results = call.run({name: [located.values for located in found[name]] for name in found})
    except BadPivotError as error:
        advice = "Pass the pivots that getrf gave. They count rows from 1."
        raise s.refuse(
            Status.SUCCESS, Cause.ILLEGAL_PARAMETER, str(error), advice, argument="PivotArray"
        ) from None
    for name in (operand.name for operand in used if operand.written):
        for located in found[name]:
            located.finish_writing(s.site.line)
        if s.settings.trace:
            tracing.trace_operand(s, found[name], "afterwards")
    return results
