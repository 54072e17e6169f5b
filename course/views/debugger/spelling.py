"""How the debugger writes numbers, pointers and accesses."""

import numpy as np

from course.simulator.engine import state
from course.simulator.naming import array_at
from course.simulator.replay.run import Run
from course.simulator.replay.session import Session
from course.simulator.replay.state import Values

FEW_DIGITS, FEW_ELEMENTS = 4, 4
VERBS = {state.READ: "reads", state.WRITE: "writes", state.ATOMIC: "updates", state.SWAP: "updates"}


def pointer(run: Run, address: int) -> str:
    array = array_at(run.finished, address)
    if not array or not array.name:
        return f"{address % 2**64:#x}" if address else "nullptr"
    if array.is_scalar_at(address):
        return f"&{array.name}"
    index, bytes_over = divmod(address - array.start, array.type.size)
    if bytes_over:
        return f"(char*){array.name} + {address - array.start}"
    return f"{array.name} {'-' if index < 0 else '+'} {abs(index)}" if index else array.name


def number(run: Run, value: np.generic, is_pointer: bool, is_short: bool = False) -> str:
    """Unless it is short, it has all the digits that are needed to tell it from its neighbours."""
    if is_pointer:
        return pointer(run, int(value.astype("i8")))
    if isinstance(value, np.bool_):
        return "true" if value else "false"
    if isinstance(value, np.float16):  # NumPy would write 2048 as 2.048e+03
        return f"{value:.5g}"
    return f"{value:.{FEW_DIGITS}g}" if is_short and isinstance(value, np.inexact) else str(value)


def element(run: Run, values: Values, at: int, is_short: bool = True) -> str:
    if not values.is_set.flat[at]:
        return "?"
    return number(run, values.numbers.flat[at], values.layout.is_pointer, is_short)


def variable(run: Run, values: Values, thread: int) -> str:
    """In one thread. An array gives its first few elements."""
    if len(values.layout.shape) == 1:
        return element(run, values, thread, is_short=False)
    length = values.layout.size // run.threads
    first = [element(run, values, thread * length + at) for at in range(min(length, FEW_ELEMENTS))]
    return f"{{{', '.join(first)}{', …' if length > FEW_ELEMENTS else ''}}}"


def access(session: Session, made: np.void) -> list[str]:
    """One for each element that it covers, which may be several members of a struct."""
    verb, start = VERBS[made["action"]], int(made["address"])
    if made["is_faulty"]:
        return [f"{verb} {session.name_of(start)}, which it may not"]
    now = "now " if made["action"] in (state.ATOMIC, state.SWAP) else ""
    sentences = {}
    for array in session.run.arrays.values():
        layout = array.layout
        for covered in array.elements_in(np.array([made]))[1].tolist():
            address = array.address_of(covered)
            words, at = f"{verb} {session.name_of(address)}", address - start
            if (
                0 <= at <= made["size"] - layout.dtype.itemsize
            ):  # otherwise it has only a part of it
                value = np.frombuffer(made["value"].tobytes(), layout.dtype, 1, at)[0]
                words += f": {now}{number(session.run, value, layout.is_pointer)}"
            sentences[address] = words
    return [sentences[at] for at in sorted(sentences)] or [f"{verb} {session.name_of(start)}"]
