"""Seeded cuBLAS calls, legal and illegal, for `blas.py` to record.

Every element that the course believes to be unread holds NaN, so a wrong belief shows in the result.
"""

import functools
import random
from dataclasses import replace

import numpy as np

from course.blas.call import Call
from course.blas.description import CHOICES, PARAM_LENGTH, SCALARS, SIZES, ld_of
from course.blas.elements import to_elements, to_numbers
from course.blas.mixed import MIXED
from course.blas.routines import FUNCTIONS

ROOM = 3  # spare elements after each operand
NO_INTEGER = 77  # what an array of integers has in place of NaN
UNTOUCHED = -9  # what a scalar holds before cuBLAS stores to it
ROTATED = [0, 1, -1, 2, 3, -4, 0.5, 7, 1e-9, 1e9]


@functools.cache
def function_of(name, form="", is_64=False):
    """A grouped batch is recorded with one group, which makes it a plain batch."""
    if name in MIXED:
        types = dict(zip(MIXED[name].type_parameters, form.split(), strict=True))
        function = MIXED[name].function(name, types)
    else:
        function = FUNCTIONS[name]
    if function.routine.batch == "groups":
        routine = replace(function.routine, batch="pointers")
        function = replace(function, routine=routine)
    return function.in_64_bits() if is_64 else function


def random_scalar(rng, function, name):
    if name == "param":
        return [rng.choice([-2, -1, 0, 1]), *(rng.randint(-3, 3) for _ in range(PARAM_LENGTH - 1))]
    value = rng.choice(ROTATED if function.base.endswith("g") else [0, 1, 1, -1, 2, 3])
    return complex(value, rng.choice([0, 0, 1, -2])) if function.dtypes[name][0] == "c" else value


def random_arguments(rng, function):
    values = {}
    for name in function.routine.parameters.replace("group_size", "batchCount").split():
        if name in CHOICES:
            is_usual = function.base == "gelsBatched" and rng.random() < 0.85
            values[name] = "N" if is_usual else rng.choice(CHOICES[name])
        elif name in SIZES:
            sizes = [0, 1, 1, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5]
            is_small = name in ("batchCount", "kl", "ku") or (
                function.base[1:2] == "b" and name == "k"
            )
            if function.dtypes.get("C") == "i4" and not is_small:
                sizes = [2, 3, 4, 4, 8]  # what int8 can do depends on multiples of 4
            values[name] = rng.choice(sizes[:9] if is_small else sizes)
        elif name in SCALARS and not function.only_stores(name):
            values[name] = random_scalar(rng, function, name)
        elif name.startswith("inc"):
            values[name] = rng.choice([1, 1, 1, 2, 3, -1, -2])
        elif name in function.routine.optional and rng.random() < 0.25:
            values[name] = None
    call = Call(function, dict(values))
    for name, shape in function.routine.shapes(call.p).items():
        rows, columns = call.size(shape.rows), call.size(shape.columns)
        if shape.columns:
            values[ld_of(name)] = max(1, rows) + rng.choice([0, 0, 1, 2])
            if "i1" in function.dtypes.values() and rng.random() < 0.9:
                values[ld_of(name)] = 8
        if f"stride{name}" in function.parameters:
            whole = (
                values[ld_of(name)] * columns if shape.columns else rows * abs(values[f"inc{name}"])
            )
            is_shared = name not in function.routine.outputs and rng.random() < 0.3
            stride = (
                0
                if is_shared
                else whole + rng.choice([0, 0, 1] if function.dtypes[name] == "i1" else [0, 1])
            )
            values[f"stride{name}"] = stride
    return values


def spoil(rng, function, values):
    names = [
        name for name in values if name not in function.dtypes and not name.startswith("stride")
    ]
    if not names:
        return
    name = rng.choice(names)
    if name in CHOICES:
        values[name] = 7
    elif name.startswith("ld"):
        values[name] = rng.choice([values[name] - 1, values[name] - 1, values[name] - 3, 0])
    elif name.startswith("inc"):
        # With a step of 0, a Level 1 output is a race that has no one right answer.
        is_a_race = function.routine.level_one and name[-1] in function.routine.outputs
        values[name] = 1 if is_a_race else 0
    else:
        values[name] = -1


def random_element(rng, call, operand, i, j):
    """Small whole numbers, so that results are exact. A diagonal holds powers of two."""
    base, is_complex = call.function.base, call.function.dtypes[operand.name][0] == "c"
    if operand.name == "PivotArray":
        return rng.randint(i + 1, call.p.n)
    is_factorised = operand.name == "A" and base in ("getrsBatched", "getriBatched")
    if i == j and (operand.shape.structure == "triangular" or is_factorised):
        return 0 if base == "getriBatched" and rng.random() < 0.05 else rng.choice([1, -1, 2, -2])
    if operand.name == "A" and base.startswith(("getrf", "matinv", "geqrf", "gels")):
        # No two are alike, since rounding would choose between equal pivots.
        return round(rng.uniform(-3, 3), 2) + (
            1j * round(rng.uniform(-3, 3), 2) if is_complex else 0
        )
    return rng.randint(-3, 3) + (1j * rng.randint(-2, 2) if is_complex else 0)


def random_memory(rng, call, operand, legal):
    """A row for each pointer."""
    code = call.function.dtypes[operand.name]
    has_many = call.function.takes_pointers_to(operand.name)
    count = max(call.arguments["batchCount"], 1) if has_many else 1
    size = max(operand.span.stop, 0) + ROOM if legal else 160
    if has_many and np.dtype(code).itemsize < 4:
        size += -size % 16  # cuBLAS may take such pointers to be aligned
    memory = np.full(
        (count, size), NO_INTEGER if code[0] == "i" else np.nan, "c16" if code[0] == "c" else "f8"
    )
    is_left = operand.name in call.routine.outputs and call.is_idle()
    if operand.name == "PivotArray" and not legal:
        memory[:] = 1
    # With alpha = 0, some of the kernels behind these read their inputs and some do not.
    may_be_read = call.function.name in MIXED or call.function.base == "gemvBatched"
    is_left = is_left or (may_be_read and not operand.written)
    if not legal or not (operand.read or is_left):
        return to_elements(memory, code)
    is_full = operand.shape.storage == "full"
    rows, columns = np.indices(operand.sizes[1:]) if is_full else operand.places
    used = np.broadcast_to(operand.used, operand.sizes[1:])
    for entry in memory:
        is_singular = call.function.base.startswith(("getrf", "matinv")) and rng.random() < 0.15
        zero_column = rng.randrange(max(operand.columns, 1)) if is_singular else -1
        for (_, i, j), at in np.ndenumerate(operand.indices()):
            if used[i, j]:
                element = random_element(rng, call, operand, rows[i, j], columns[i, j])
                entry[at] = 0 if j == zero_column else element
    return to_elements(memory, code)


def seeded_calls(name, form, is_64, count):
    rng, function = random.Random(f"{name} {form} {is_64}"), function_of(name, form, is_64)
    for _ in range(count):
        values = random_arguments(rng, function)
        for _ in range(rng.choice([0, 0, 0, 0, 0, 1, 1, 2])):
            spoil(rng, function, values)
        call = Call(function, values)
        legal = not call.illegal()
        operands = {name: each for name, each in call.operands.items() if not call.is_null(name)}
        yield call, {name: random_memory(rng, call, each, legal) for name, each in operands.items()}


def encode(array):
    """Runs of NaN make up most of the data, and gzip takes care of them."""
    numbers = to_numbers(np.asarray(array))
    return numbers.view(numbers.real.dtype).astype(float).tolist()


def decode(values, code):
    numbers = np.array(values, float)
    return to_elements(numbers.view(complex) if code[0] == "c" else numbers, code)
