"""The fast path's glue to Numba."""

from pathlib import Path
from typing import Any

import numba
from numba import types

from course.simulator.engine import native
from course.simulator.engine.native import emit_call, inlined, primitive, view
from course.simulator.engine.numbers import shift_in_zeros
from course.simulator.engine.state import REGION
from course.simulator.fast import state
from course.simulator.fast.state import Group, Stretch, Worker

VERSION = native.digest_of(Path(__file__).parent.glob("*.py"))
ODD_NUMBER = 0x2545F4914F6CDD1D  # whose bits look random

worker_at, stretch_at, group_at = view(state.WORKER), view(state.STRETCH), view(state.GROUP)
entry_at = view(state.ENTRY)
address_of_region = primitive(
    types.int64,
    [numba.from_dtype(REGION)],
    lambda builder, to, region: builder.ptrtoint(region, to),
)
call_compiled = primitive(types.void, [types.int64, types.int64], emit_call)

STRETCH_BYTES, GROUP_BYTES = state.STRETCH.itemsize, state.GROUP.itemsize
ENTRY_BYTES = state.ENTRY.itemsize


def entry_point(function: Any) -> Any:
    return native.entry_point(function, VERSION)


@inlined
def stretch_of(worker: Worker, index: int) -> Stretch:
    return stretch_at(worker.stretches + index * STRETCH_BYTES)


@inlined
def group_of(worker: Worker, index: int) -> Group:
    return group_at(worker.groups + index * GROUP_BYTES)


@inlined
def entry_of(worker: Worker, index: int) -> Any:
    return entry_at(worker.log + index * ENTRY_BYTES)


@inlined
def instruction_of(worker: Worker, index: int) -> Any:
    return native.instruction_at(worker.code + index * native.INSTRUCTION_BYTES)


@inlined
def mixed(digest: int, number: int) -> int:
    """A hash of some numbers, with one more added."""
    product = (digest ^ number) * ODD_NUMBER + 1
    return int(product ^ shift_in_zeros(product, 29))


@inlined
def sign(worker: Worker, number: int) -> None:
    worker.signature = mixed(worker.signature, number)
