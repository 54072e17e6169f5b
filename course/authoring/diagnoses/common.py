"""Misconceptions that several lessons share."""

import numpy as np

from course.authoring.mistakes import finds, is_right, overspends
from course.checking.compare import Cell, output_cells, wrong_outputs
from course.checking.exercise import Misconception, Trial


def has_fractions(trial: Trial) -> bool:
    """Is the result a float, or a sequence with a float in it?"""
    result = trial.output.tolist() if isinstance(trial.output, np.ndarray) else trial.output
    parts = result if isinstance(result, tuple | list) else [result]
    return any(isinstance(part, float) for part in parts)


def has_gaps(trial: Trial) -> bool:
    """Is some wrong element of an output still as it was before, or zero?"""
    for name in wrong_outputs(trial):
        before, after = trial.case.arguments.get(name), trial.outputs[name]
        if isinstance(before, np.ndarray):
            cells = output_cells(trial, name)
            is_blank = (cells == Cell.UNWRITTEN) | (after == before) | (after == 0)
            if is_blank[cells != Cell.RIGHT].any():
                return True
    return False


def swaps(trial: Trial, *pairs: str) -> bool | None:
    """Does exchanging one of these pairs of axes let a launch cover the output?"""
    if not trial.launches or not has_gaps(trial):
        return None
    swapped = trial.swapped_axes()
    return None if swapped is None else swapped in pairs


def operands_exchanged(first: str, second: str, explanation: str) -> Misconception:
    """For a cuBLAS call whose A has to come from the array `first`, and its B from `second`."""

    def shows_in(trial: Trial) -> bool:
        passed = {(arrays.get("A"), arrays.get("B")) for arrays in trial.operands}
        return (second, first) in passed and (first, second) not in passed and not is_right(trial)

    title = f"`{first}` and `{second}` are passed in the wrong order"
    return Misconception("operands-exchanged", title, explanation, shows_in, narrows=True)


AXES_SWAPPED = Misconception(
    "axes-swapped",
    "x and y are swapped",
    "The kernel and its launch disagree about what each axis covers, so part of the output gets no "
    "thread. Launched with the two exchanged, the same kernel covers it. A shape is rows first, but a "
    "grid is x first: compare what the kernel takes from each axis with the grid's size along it.",
    lambda trial: swaps(trial, "xy"),
    everywhere=True,
    narrows=True,
)
Z_SWAPPED = Misconception(
    "z-swapped",
    "z is swapped with another axis",
    "The kernel and its launch disagree about what each axis covers, so part of the output gets no "
    "thread. Compare what the kernel takes from x, y and z with the grid's size along each.",
    lambda trial: swaps(trial, "xz", "yz"),
    everywhere=True,
    narrows=True,
)
HOST_USES_DEVICE = Misconception(
    "host-uses-device",
    "The host follows a device pointer",
    "Host code may keep a device pointer, add to it and pass it on, but `p[i]` and `*p` crash there. "
    "Let a kernel use the elements, or work on a host array and copy it with `cudaMemcpy`.",
    lambda trial: trial.found("pointer-space", cause="host-uses-device"),
    narrows=True,
)
ENDLESS_LOOP = finds(
    "endless-loop",
    "A loop never ends",
    "Its variable does not move, or moves away from its limit.",
    "endless-loop",
)
UNSET_VARIABLE = finds(
    "unset-variable",
    "A variable is used before it has a value",
    "In C++, `float sum;` holds whatever was there before. A sum has to start as `float sum = 0;`.",
    "uninitialised",
    cause="unset-variable",
)
EARLY_RETURN = finds(
    "early-return",
    "Threads outside the output leave too early",
    "A thread has two jobs: it loads part of each tile for the whole block, and it computes its own "
    "output. Threads past the edge have no output, but the others still need their loads.",
    "barrier",
    space="shared",
)
DIVERGENT_BARRIER = finds(
    "divergent-barrier",
    "Only some threads reach a barrier",
    "`__syncthreads()` is a meeting of the whole block. Inside an `if` that only some threads enter, "
    "it can hang the block or let threads through early.",
    "barrier",
)
UNGUARDED_STORE = finds(
    "unguarded-store",
    "Threads outside the output store a result",
    "The grid is rounded up, so the blocks along the edges hang over. Their spare threads must not "
    "write: past the end of a row they hit the next row, and past the last row they leave the array.",
    "out-of-bounds",
    space="global",
    action="writes",
)
OUTPUTS_COLLIDE = finds(
    "outputs-collide",
    "Two threads write the same output",
    "Each element needs exactly one owner. Either the index leaves out part of the thread's position, "
    "or threads past the end of a row spill into the next one.",
    "race",
    space="global",
)
NO_BARRIER_AFTER_LOAD = Misconception(
    "no-barrier-after-load",
    "The tile is read before it is complete",
    "Each thread reads elements that other threads load. Without a barrier between loading and "
    "reading, a fast thread gets there first and reads garbage.",
    lambda trial: trial.found("race", space="shared", action="reads"),
)
NO_BARRIER_AFTER_USE = finds(
    "no-barrier-after-use",
    "The tile is overwritten while it is still in use",
    "A fast thread can go round the loop and load the next tile while a slow one is still reading "
    "this one. The numbers often come out right anyway, which is why this bug survives testing.",
    "race",
    space="shared",
    action="writes",
    other_action="reads",
)
TILE_NOT_PADDED = finds(
    "tile-not-padded",
    "Part of the tile is skipped, not set to zero",
    "A slot that is not written keeps what it had: garbage in the first step, and the previous tile's "
    "number after that. The inner loop adds it in all the same. Store a 0 there, which adds nothing.",
    "uninitialised",
    space="shared",
)
OUTPUT_READ = finds(
    "output-read",
    "The output is read before it is written",
    "Fresh device memory holds garbage, so `+=` adds to garbage. Keep the sum in a local variable, and "
    "store it once, with `=`.",
    "uninitialised",
    space="global",
)
SHARED_COLLIDES = Misconception(
    "shared-collides",
    "Several threads write the same shared element",
    "A `__shared__` variable exists once for the whole block. Each slot of a tile needs just one "
    "writer, and what is a thread's own, such as its sum, must be an ordinary local variable.",
    lambda trial: any(
        (f.kind, f.space) == ("race", "shared") and (f.other_action == f.action or f.is_scalar)
        for f in trial.findings
    ),
)
LEAK = overspends(
    "leak",
    "The numbers are right, but device memory is never freed",
    "Device memory outlives the function that allocated it. Call this often enough and the GPU is full. "
    "Each `cudaMalloc` needs its own `cudaFree`.",
    "bytes_leaked",
)
NOT_WHOLE_NUMBERS = Misconception(
    "not-whole-numbers",
    "The result is a float, and it must be an int",
    "`/` and `np.ceil` give floats, even when the value is whole. Use `//`, `math.ceil` or `int(...)`.",
    has_fractions,
)
