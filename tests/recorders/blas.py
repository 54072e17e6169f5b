"""Records seeded calls on real cuBLAS, and the types that each Ex function accepts.

python -m tests.recorders.blas [FOLDER]      needs a GPU and CuPy
"""

import ctypes
import functools
import gzip
import itertools
import json
import multiprocessing
import os
import signal
import sys
import tempfile
from pathlib import Path

import numpy as np

from course.blas.call import is_list_for_groups
from course.blas.description import CHOICES, OPERANDS, PARAM_LENGTH, SCALARS, is_type
from course.blas.elements import to_elements
from course.blas.mixed import CODES, COMPUTE_TYPES, DATA_TYPES, MIXED
from course.blas.routines import FUNCTIONS
from tests import RECORDED
from tests.recorders.blas_calls import UNTOUCHED, encode, seeded_calls

WORKERS = 6
NOT_SUPPORTED, DEFAULT_ALGO = 15, -1
COMPUTE_VALUES = {name: value for value, name in COMPUTE_TYPES.items()}


@functools.cache
def cublas():
    import cupy
    from cuda.pathfinder import load_nvidia_dynamic_lib

    library = ctypes.CDLL(load_nvidia_dynamic_lib("cublas").abs_path)
    return library, ctypes.c_void_p(cupy.cuda.device.get_cublas_handle())


def invoke(function, words):
    """`words` has a number or an address for each parameter."""
    library, handle = cublas()
    keep = []
    if "group_count" in function.parameters:
        words = words | {"group_count": 1, "group_size": words.get("batchCount")}
        for name in function.parameters:
            if is_list_for_groups(name) and name not in SCALARS:
                keep.append(np.array([words[name]], "i8" if function.is_64 else "i4"))
                words[name] = keep[-1].ctypes.data
    passed = [ctypes.c_int64(words[name]) for name in function.parameters]
    return getattr(library, function.symbol)(handle, *passed)


def type_words(name, form):
    types = zip(MIXED[name].type_parameters, form.split(), strict=True) if form else []
    values = COMPUTE_VALUES | {name: value for value, name in DATA_TYPES.items()}
    return {"algo": DEFAULT_ALGO} | {parameter: values[each] for parameter, each in types}


def statuses_by_form(name):
    """Every mixture of types that is not refused as unsupported."""
    import cupy

    function, host, device = MIXED[name].declared(name), np.zeros(64), cupy.zeros((3, 4096))
    tables = cupy.array([each.data.ptr for each in device], "u8")
    words = {each: 0 if each in CHOICES else 16 for each in function.parameters}
    words |= dict.fromkeys(SCALARS, host.ctypes.data) | {"batchCount": 1, "incx": 1, "incy": 1}
    host[:] = np.frombuffer(b"\x3c" * 8)  # not 0 as any type
    for index, each in enumerate(each for each in OPERANDS if each in function.parameters):
        is_table = function.takes_pointers_to(each)
        words[each] = tables.data.ptr + 8 * index if is_table else device[index].data.ptr
    choices = [
        COMPUTE_VALUES if each == "computeType" else CODES for each in words if is_type(each)
    ]
    forms = [" ".join(types) for types in itertools.product(*choices)]
    statuses = {form: invoke(function, words | type_words(name, form)) for form in forms}
    cupy.cuda.runtime.deviceSynchronize()
    return {form: status for form, status in statuses.items() if status != NOT_SUPPORTED}


def on_gpu(call, memory, form):
    import cupy

    function, arguments = call.function, call.arguments
    buffers = {name: cupy.asarray(array.view("u1")) for name, array in memory.items()}
    tables = {name: cupy.array([x.data.ptr for x in each], "u8") for name, each in buffers.items()}
    scalars = {
        name: to_elements(
            np.full(PARAM_LENGTH if name == "param" else 1, arguments.get(name, UNTOUCHED)), code
        )
        for name, code in function.dtypes.items()
        if name in SCALARS
    }
    words = {
        name: CHOICES[name].index(value) if isinstance(value, str) else value or 0
        for name, value in arguments.items()
    }
    words |= type_words(function.name, form) | {name: x.ctypes.data for name, x in scalars.items()}
    for name in buffers:
        words[name] = (tables if function.takes_pointers_to(name) else buffers)[name].data.ptr
    with tempfile.TemporaryFile() as printed:
        os.dup2(printed.fileno(), 1)
        status = invoke(function, words)
        cupy.cuda.runtime.deviceSynchronize()
        ctypes.CDLL(None).fflush(None)
        printed.seek(0)
        message = printed.read().decode()
    arrays = scalars | {name: buffers[name].get().view(memory[name].dtype) for name in buffers}
    changed = [name for name in memory if arrays[name].tobytes() != memory[name].tobytes()]
    after = {
        name: encode(x)
        for name, x in arrays.items()
        if name in (*function.routine.outputs, *changed)
    }
    return {"status": status, "printed": message, "after": after}


def record(form, call, memory):
    function = call.function
    return {
        "function": function.name,
        **({"form": form} if form else {}),
        **({"is_64": True} if function.is_64 else {}),
        "arguments": {
            name: {"real": value.real, "imag": value.imag} if isinstance(value, complex) else value
            for name, value in call.arguments.items()
        },
        "before": {name: encode(array) for name, array in memory.items()},
    }


def run_jobs(jobs, path):
    with path.open("a", buffering=1) as file:
        for job in jobs:
            signal.alarm(20)
            print(json.dumps(job()), file=file)


def in_children(jobs):
    """Each job's result, or None. An illegal call that cuBLAS lets through can end its process."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, str(index)) for index in range(WORKERS)]
        size = -(-len(jobs) // WORKERS)

        def supervise(share, path):
            path.touch()
            while (done := len(path.read_text().splitlines())) < len(share):
                child = multiprocessing.get_context("fork").Process(
                    target=run_jobs, args=(share[done:], path)
                )
                child.start()
                child.join()
                if child.exitcode:
                    path.write_text(path.read_text() + "null\n")

        workers = [
            multiprocessing.get_context("fork").Process(
                target=supervise, args=(jobs[index * size :][:size], path)
            )
            for index, path in enumerate(paths)
        ]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
        return [json.loads(line) for path in paths for line in path.read_text().splitlines()]


def plan(forms):
    """(name, form, is_64, how many calls)."""
    for name, function in FUNCTIONS.items():
        is_plain = function.routine.level_one and function.routine.has_64
        yield name, "", False, 14 if is_plain else 40
        if function.routine.has_64:
            yield name, "", True, 3
    for name, statuses in forms.items():
        accepted = [form for form in MIXED[name].forms if statuses.get(form) == 0]
        for form in accepted:
            yield name, form, False, 150 if form.endswith("32I") else 4 if len(accepted) > 9 else 14
        yield from ((name, form, True, 3) for form in accepted[:1])


def main(folder):
    import cupy  # noqa: F401  once, and not in every child

    jobs = [functools.partial(statuses_by_form, name) for name in MIXED]
    forms = dict(zip(MIXED, in_children(jobs), strict=True))
    (folder / "cublas-types.json").write_text(json.dumps(forms, indent=0) + "\n")
    calls = [(row[1], *each) for row in plan(forms) for each in seeded_calls(*row)]
    jobs = [functools.partial(on_gpu, call, memory, form) for form, call, memory in calls]
    records = [
        record(*call) | (result or {"status": None})
        for call, result in zip(calls, in_children(jobs), strict=True)
    ]
    (folder / "cublas.json.gz").write_bytes(gzip.compress(json.dumps(records).encode(), 6, mtime=0))


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else RECORDED)
