"""Records seeded calls, legal and illegal, on real cuBLAS.

    python -m tests.recorders.blas [FOLDER]      needs a GPU and CuPy

Every element that the course believes to be unread holds NaN, so a wrong belief shows in the result.
"""

import ctypes
import gzip
import json
import os
import random
import sys
import tempfile
from pathlib import Path

import numpy as np

from course.blas.call import Call
from course.blas.routines import CHOICES, FUNCTIONS
from tests import RECORDED

ROOM = 3  # spare elements after each operand


def random_arguments(rng, function):
    def scalar(name):
        value = rng.choice([0, 1, 1, -1, 2, 3])
        return (
            complex(value, rng.choice([0, 0, 1, -2])) if function.dtypes[name][0] == "c" else value
        )

    values = {}
    for name in function.parameters:
        if name in CHOICES:
            values[name] = rng.choice(CHOICES[name])
        elif name in ("m", "n", "k", "batchCount"):
            values[name] = rng.choice(
                [0, 1, 1, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5][: 9 if name == "batchCount" else 13]
            )
        elif name in ("alpha", "beta"):
            values[name] = scalar(name)
        elif name.startswith("inc"):
            values[name] = rng.choice([1, 1, 1, 2, 3, -1, -2])
    for name, shape in function.routine.shapes(Call(function, values).p).items():
        if shape.columns:
            ld = values[f"ld{name.lower()}"] = max(1, values[shape.rows]) + rng.choice([0, 0, 1, 2])
            if function.routine.batch == "strides":
                shared = name != "C" and rng.random() < 0.3
                values[f"stride{name}"] = (
                    0 if shared else ld * values[shape.columns] + rng.choice([0, 1])
                )
    return values


def spoil(rng, function, values):
    name = rng.choice(
        [n for n in values if n not in ("alpha", "beta") and not n.startswith("stride")]
    )
    if name in CHOICES:
        values[name] = 7
    elif name.startswith("ld"):
        values[name] = rng.choice([values[name] - 1, values[name] - 1, values[name] - 3, 0])
    elif name.startswith("inc"):
        # With a step of 0, a Level 1 output is a race that has no one right answer.
        values[name] = 0 if "lda" in values or name[-1] not in function.routine.outputs else 1
    else:
        values[name] = -1


def random_memory(rng, call, operand, legal):
    """Small whole numbers, so that results are exact. A diagonal holds powers of two."""
    dtype = np.dtype(call.function.dtypes[operand.name])
    batch = max(call.arguments["batchCount"], 1) if call.routine.batch == "pointers" else 1
    size = operand.span.stop + ROOM if legal else 160
    memory = np.full((batch, size), np.nan, dtype)
    for entry in (
        memory
        if legal and (operand.read or (operand.name in call.routine.outputs and call.is_idle()))
        else []
    ):
        for (_, i, j), at in np.ndenumerate(operand.indices()):
            if np.broadcast_to(operand.used, operand.sizes[1:])[i, j]:
                entry[at] = rng.randint(-3, 3) + (
                    1j * rng.randint(-2, 2) if dtype.kind == "c" else 0
                )
                if i == j and operand.shape.structure == "triangular":
                    entry[at] = rng.choice([1, -1, 2, -2])
    return memory


def seeded_calls():
    rng = random.Random(1)
    for function in FUNCTIONS.values():
        for _ in range(50 if "lda" in function.parameters else 14):
            values = random_arguments(rng, function)
            for _ in range(rng.choice([0, 0, 0, 0, 0, 1, 1, 2])):
                spoil(rng, function, values)
            call = Call(function, values)
            legal = not call.illegal()
            yield (
                call,
                {
                    name: random_memory(rng, call, operand, legal)
                    for name, operand in call.operands.items()
                },
            )


def encode(array):
    """Runs of NaN make up most of the data, and gzip takes care of them."""
    return np.asarray(array).view(array.real.dtype).astype(float).tolist()


def on_gpu(library, handle, call, memory):
    import cupy

    function, buffers = call.function, {name: cupy.asarray(array) for name, array in memory.items()}
    result = np.full(1, -1, function.dtypes.get("result", "f4"))
    keep, passed = [], []
    for name in function.parameters:
        value = call.arguments.get(name)
        if name in buffers and function.routine.batch == "pointers":
            keep.append(cupy.array([entry.data.ptr for entry in buffers[name]], "u8"))
            value = keep[-1].data.ptr
        elif name in buffers:
            value = buffers[name].data.ptr
        elif name in function.dtypes:
            keep.append(result if name == "result" else np.array([value], function.dtypes[name]))
            value = keep[-1].ctypes.data
        elif isinstance(value, str):
            value = CHOICES[name].index(value)
        passed.append(ctypes.c_int64(value))
    with tempfile.TemporaryFile() as printed:
        os.dup2(printed.fileno(), 1)
        status = getattr(library, function.symbol)(handle, *passed)
        cupy.cuda.runtime.deviceSynchronize()
        ctypes.CDLL(None).fflush(None)
        printed.seek(0)
        message = printed.read().decode()
    after = {
        name: result if name == "result" else buffers[name].get()
        for name in function.routine.outputs
    }
    return {
        "status": status,
        "printed": message,
        "after": {name: encode(a) for name, a in after.items()},
    }


def main(folder):
    import cupy
    from cuda.pathfinder import load_nvidia_dynamic_lib

    library = ctypes.CDLL(load_nvidia_dynamic_lib("cublas").abs_path)
    handle = ctypes.c_void_p(cupy.cuda.device.get_cublas_handle())
    records = [
        {
            "function": call.function.name,
            "arguments": {
                k: [v.real, v.imag] if isinstance(v, complex) else v
                for k, v in call.arguments.items()
            },
            "before": {name: encode(array) for name, array in memory.items()},
            **on_gpu(library, handle, call, memory),
        }
        for call, memory in seeded_calls()
    ]
    (folder / "cublas.json.gz").write_bytes(gzip.compress(json.dumps(records).encode(), mtime=0))


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else RECORDED)
