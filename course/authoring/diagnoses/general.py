"""The misconceptions that every simple exercise gets. They assume nothing of what it computes."""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np

from course.authoring.diagnoses import common, products
from course.authoring.mistakes import finds, is_right
from course.checking.compare import Cell, matches, output_cells, wrong_outputs
from course.checking.exercise import Exercise, Expected, Misconception, Trial

A_FEW_SCALARS = 16  # bytes
SMALL_ENOUGH_TO_TRACE = 3000  # elements


def has_array(trial: Trial) -> bool:
    wanted = trial.expected.value
    is_array = isinstance(trial.output, np.ndarray) and isinstance(wanted, np.ndarray)
    return is_array and trial.output.shape == wanted.shape and wanted.size > 0


def is_transposed(trial: Trial) -> bool | None:
    if not has_array(trial) or trial.output.ndim != 2:
        return False
    wanted = trial.expected
    limits = np.broadcast_to(wanted.tolerance, trial.output.shape)
    other = Expected(*(each.T.reshape(each.shape) for each in (wanted.value, limits)))
    return bool(wrong_outputs(trial)) and matches(trial.output, other)


def leaves_gaps(trial: Trial) -> bool:
    return has_array(trial) and set(np.unique(output_cells(trial))) == {Cell.RIGHT, Cell.UNWRITTEN}


def leaves_it_on_the_device(trial: Trial) -> bool:
    has_computed = trial.counts.device_calls and not trial.counts.bytes_read_back
    return bool(
        has_computed and not trial.findings and wrong_outputs(trial) and not trial.case.on_device
    )


def counts_elements(trial: Trial) -> bool:
    """Does the device get about a byte for each element of the arrays on the host?"""
    elements = sum(
        value.size
        for name, value in trial.case.arguments.items()
        if isinstance(value, np.ndarray) and name not in trial.case.on_device
    )
    return (
        elements > A_FEW_SCALARS and 0 <= trial.counts.bytes_allocated - elements <= A_FEW_SCALARS
    )


def loses_precision(trial: Trial) -> bool:
    wanted = trial.expected.value
    if isinstance(wanted, float) and isinstance(trial.output, float):
        return bool(wrong_outputs(trial)) and math.isclose(trial.output, wanted, rel_tol=1e-4)
    return has_array(trial) and products.lost_precision(trial)


def loses_updates(trial: Trial) -> bool:
    """Do two threads write one element of a shared array, with no barrier between?"""
    is_suspect = trial.found("race", space="shared", is_scalar=False) or not trial.findings
    if not is_suspect or not wrong_outputs(trial) or trial.case.size > SMALL_ENOUGH_TO_TRACE:
        return False
    writers = defaultdict(set)
    for access in trial.rerun_traced():
        if access.write and access.space == "shared" and access.shape:
            writers[access.phase, access.array, access.index].add(access.thread)
    return any(len(threads) > 1 for threads in writers.values())


LOST_UPDATE = Misconception(
    "lost-update",
    "Several threads write the same element of a shared array",
    "Only one of their values survives, wherever the barriers are. If each should have its own element, "
    "mend the index. If all should add to one, use `atomicAdd`.",
    loses_updates,
)
LAUNCH_REFUSED = finds(
    "launch-refused",
    "The GPU refuses the launch",
    "A launch is `<<<blocks, threads>>>`. It needs at least one block, and at most 1,024 threads in each.",
    "launch",
)
MEMORIES_MIXED = finds(
    "memories-mixed",
    "Host memory and device memory are mixed up",
    "A kernel can follow only pointers into device memory, and the host only its own. `cudaMemcpy` "
    "carries data between them, and its direction must agree with both pointers.",
    "pointer-space",
)
SIZE_IN_ELEMENTS = Misconception(
    "size-in-elements",
    "A size counts elements, and it must count bytes",
    "`cudaMalloc` and `cudaMemcpy` know nothing of types. Multiply the count by the size of an element.",
    counts_elements,
)
OUTSIDE_SHARED = finds(
    "outside-shared",
    "An index runs outside an array in shared memory",
    "Work out the largest index that any thread of the block uses, and compare it with the array's length.",
    "out-of-bounds",
    space="shared",
)
OUTSIDE_ARRAY = finds(
    "outside-array",
    "An access is outside its array",
    "Sizes need not be a multiple of the block, so the last block may have threads to spare. Every read "
    "and write needs a test of its own index against its own array's size.",
    "out-of-bounds",
)
SHARED_COLLIDES = replace(
    common.SHARED_COLLIDES,
    explanation="A `__shared__` variable exists once for the whole block. Between two barriers, each "
    "element may have only one writer. What is a thread's own must be an ordinary local variable.",
)
NO_BARRIER_AFTER_LOAD = replace(
    common.NO_BARRIER_AFTER_LOAD,
    title="Shared memory is read before another thread's write is sure to be done",
    explanation="Threads run in no fixed order. Wherever one reads what another has written, the block "
    "needs a `__syncthreads()` between the two, in each round of a loop too.",
)
NO_BARRIER_AFTER_USE = replace(
    common.NO_BARRIER_AFTER_USE,
    title="Shared memory is overwritten while it is still in use",
    explanation="A fast thread can store its next value while a slow one is still reading the old one. "
    "The block needs a `__syncthreads()` between the reads and the next writes.",
)
SHARED_UNSET = finds(
    "shared-unset",
    "An element of shared memory is read, but never set",
    "Shared memory starts out as garbage. A thread with no input of its own must still fill its slot, "
    "with a value that changes nothing, such as 0 in a sum.",
    "uninitialised",
    space="shared",
)
GLOBAL_UNSET = finds(
    "global-unset",
    "Device memory is read before anything is written to it",
    "Fresh device memory holds garbage. An input must be copied there first, and an output must be set "
    "before anything is added to it.",
    "uninitialised",
    space="global",
)
OUTPUTS_COLLIDE = replace(
    common.OUTPUTS_COLLIDE,
    title="Threads race for an element of global memory",
    explanation="Nothing orders these threads, and a barrier cannot order different blocks. Give each "
    "element one owner, or combine the threads' values with an atomic operation.",
)
NOT_COPIED_OUT = Misconception(
    "not-copied-out",
    "The result never leaves the device",
    "The device did some work, but nothing was copied back to the host.",
    leaves_it_on_the_device,
    everywhere=True,
)
NOT_ON_DEVICE = Misconception(
    "not-on-device",
    "The numbers are right, but the device did not compute them",
    "Host code may allocate, copy and convert. The work has to be done by a kernel or by cuBLAS.",
    lambda trial: is_right(trial) and trial.misses_the_point and not trial.counts.device_calls,
)
EDGES_UNWRITTEN = replace(products.EDGES_UNWRITTEN, shows_in=leaves_gaps)
TRANSPOSED = replace(
    products.TRANSPOSED,
    title="Rows and columns are exchanged",
    explanation="The numbers are right, but the one that belongs in row i and column j is in row j and "
    "column i. Check the index of each read and write against its own array's shape.",
    shows_in=is_transposed,
)
PRECISION_LOST = replace(products.PRECISION_LOST, shows_in=loses_precision)
NOT_WHOLE_NUMBERS = replace(
    common.NOT_WHOLE_NUMBERS,
    shows_in=lambda trial: type(trial.expected.value) is int and isinstance(trial.output, float),
)

IN_HOST_CODE = [MEMORIES_MIXED, SIZE_IN_ELEMENTS, LAUNCH_REFUSED]
IN_A_KERNEL = [
    common.AXES_SWAPPED,
    common.Z_SWAPPED,
    common.DIVERGENT_BARRIER,
    OUTSIDE_SHARED,
    OUTSIDE_ARRAY,
    LOST_UPDATE,
    SHARED_COLLIDES,
    NO_BARRIER_AFTER_LOAD,
    NO_BARRIER_AFTER_USE,
    SHARED_UNSET,
    GLOBAL_UNSET,
    common.UNSET_VARIABLE,
    OUTPUTS_COLLIDE,
    EDGES_UNWRITTEN,
]


def suited_to(exercise: Exercise) -> list[Misconception]:
    """Causes come before their effects."""
    if exercise.language == "python":
        own = [NOT_WHOLE_NUMBERS]
    elif exercise.is_kernel:
        own = IN_A_KERNEL
    else:
        own = [*IN_HOST_CODE, *IN_A_KERNEL, NOT_COPIED_OUT, NOT_ON_DEVICE, common.LEAK]
    return [common.ENDLESS_LOOP, *own, TRANSPOSED, PRECISION_LOST]
