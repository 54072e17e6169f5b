"""Records how long cuBLAS calls, copies, fills and cuRAND take on a GPU, over seeded random sizes.

python -m tests.recorders.library_times [FOLDER]      needs a GPU, nvcc and CuPy

Times are in microseconds. Each is timed warm and back to back, with the host kept ahead of the card. The rows in even places
may be used to fit constants, and those in odd places only to test them.
"""

import ctypes
import functools
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from course.blas.call import Call
from course.blas.description import CHOICES, OPERANDS, SCALARS, ld_of
from course.blas.elements import to_elements
from tests import RECORDED
from tests.recorders.blas import invoke, type_words
from tests.recorders.blas_calls import function_of

STREAMS = Path(__file__).parents[1] / "simulator" / "timing" / "streams.cu"
HALVES, BFLOATS = "R_16F R_16F R_16F", "R_16BF R_16BF R_16BF"
# How many calls to draw of each function, and with which types if it is told them.
DRAWS = [
    (100, "Sgemm", ""), (60, "Dgemm", ""), (30, "Hgemm", ""), (12, "Cgemm", ""), (12, "Zgemm", ""),
    (24, "GemmEx", "R_16F R_16F R_32F 32F"), (12, "GemmEx", f"{HALVES} 32F"),
    (12, "GemmEx", f"{BFLOATS} 32F"), (24, "GemmEx", "R_32F R_32F R_32F 32F_FAST_TF32"),
    (12, "GemmEx", "R_8I R_8I R_32I 32I"),
    (30, "SgemmStridedBatched", ""), (20, "DgemmStridedBatched", ""), (12, "SgemmBatched", ""),
    (12, "HgemmStridedBatched", ""), (30, "Sgemv", ""), (20, "Dgemv", ""),
    (8, "SgemvStridedBatched", ""),
    *((8, letter + base, "") for letter in "SD" for base in ["syrk", "syr2k", "symm", "trmm", "trsm"]),
    *((6, letter + base, "") for letter in "SD" for base in ["ger", "symv", "trmv", "trsv", "syr", "geam"]),
    *((6, letter + base, "") for letter in "SD" for base in ["axpy", "scal", "copy", "dot", "nrm2", "asum"]),
    (6, "Isamax", ""), (6, "Sdgmm", ""), (6, "StrsmBatched", ""), (6, "SgetrfBatched", ""),
    (6, "DgetrfBatched", ""),
]  # fmt: skip
MAX_ELEMENTS = 2**26  # of one operand
POOL_BYTES = 2**30
DELAY = """extern "C" __global__ void delay(long long ticks) {
    for (long long start = clock64(); clock64() - start < ticks;) {}
}"""
TO_DEVICE, TO_HOST, ON_DEVICE = 1, 2, 3


def call_of(name, form, given):
    """With its matrices packed tightly. `given` has the sizes, the choices and beta."""
    function = function_of(name, form)
    arguments = {p: 1 for p in function.parameters if p.startswith("inc") or p == "alpha"} | given
    draft = Call(function, dict(arguments))
    for operand, shape in function.routine.shapes(draft.p).items():
        rows, columns = draft.size(shape.rows), draft.size(shape.columns)
        placement = {ld_of(operand): rows, f"stride{operand}": rows * columns}
        arguments |= {p: value for p, value in placement.items() if p in function.parameters}
    return Call(function, arguments)


def draw_size(random, low, high, multiple):
    """A power of two, a round number or any number, as programs have them."""
    size = 2 ** random.uniform(low, high)
    step = random.choice([2 ** round(np.log2(size)), 64, 8, 1], p=[0.45, 0.25, 0.15, 0.15])
    step = max(step if step < 2 * size else 1, multiple)
    return int(max(round(size / step), 1) * step)


def draw_arguments(random, name, form):
    function = function_of(name, form)
    parameters = function.parameters
    low, high = (3, 9) if "batchCount" in parameters else (5, 13)
    if function.routine.level_one:
        low, high = 10, 26
    multiple = 16 if "R_8I" in form else 1
    while True:
        sizes = [p for p in parameters if p in ("m", "n", "k")]
        given = {p: draw_size(random, low, high, multiple) for p in sizes}
        if random.random() < 0.4:
            given = dict.fromkeys(sizes, given[sizes[0]])
        if "batchCount" in parameters:
            given["batchCount"] = draw_size(random, 1, 12, 1)
        given |= {
            p: str(random.choice(list(CHOICES[p][:2]), p=[0.7, 0.3]))
            for p in parameters
            if p in CHOICES
        }
        given |= {"beta": int(random.random() < 0.3)} if "beta" in parameters else {}
        operands = call_of(name, form, given).operands.values()
        if all(
            each.rows * each.columns * given.get("batchCount", 1) <= MAX_ELEMENTS
            for each in operands
        ):
            return given


@functools.cache
def delay():
    import cupy

    return cupy.RawKernel(DELAY, "delay")


def microseconds(action):
    import cupy

    def timed(repeats):
        start, stop = cupy.cuda.Event(), cupy.cuda.Event()
        delay()((1,), (1,), (np.int64(200_000 * repeats),))  # while the host queues the repeats
        start.record()
        for _ in range(repeats):
            action()
        stop.record()
        stop.synchronize()
        return cupy.cuda.get_elapsed_time(start, stop) * 1000 / repeats

    action()
    repeats = int(np.clip(2000 / timed(1), 1, 30))
    return round(statistics.median(timed(repeats) for _ in range(3)), 2)


@functools.cache
def pool(code):
    """Random numbers of one type."""
    import cupy

    numbers = np.random.default_rng(0).uniform(-1, 1, 2**20) * (100 if code[0] == "i" else 1)
    block = cupy.asarray(to_elements(numbers, code).view("u1"))
    return cupy.tile(block, POOL_BYTES // block.size)


def time_call(name, form, given):
    import cupy

    call = call_of(name, form, given)
    function, count = call.function, given.get("batchCount", 1)
    words = {p: CHOICES[p].index(x) if p in CHOICES else x for p, x in call.arguments.items()}
    words |= type_words(name, form)
    kept = []
    for p, code in function.dtypes.items():
        if p in SCALARS:
            kept.append(to_elements(np.full(2, call.arguments.get(p, 0)), code))
            if function.base == "scal":  # which would have nothing to do
                kept[-1] *= -1
            words[p] = kept[-1].ctypes.data
        elif p in OPERANDS:
            size = call.operands[p].rows * call.operands[p].columns * np.dtype(code).itemsize
            kept.append(pool(code)[: size * count].copy())
            if function.takes_pointers_to(p):
                kept.append(cupy.asarray(kept[-1].data.ptr + size * np.arange(count, dtype="u8")))
            words[p] = kept[-1].data.ptr
    assert invoke(function, words) == 0
    return microseconds(lambda: invoke(function, words))


def time_transfer(kind, size):
    import cupy
    import cupyx
    from cupy.cuda import runtime

    device = pool("f4").data.ptr
    if kind == "fill":
        target = cupy.empty(size, "u1")
        return microseconds(lambda: runtime.memsetAsync(target.data.ptr, 0, size, 0))
    if kind == "on device":
        target = cupy.empty(size, "u1")
        return microseconds(
            lambda: runtime.memcpyAsync(target.data.ptr, device, size, ON_DEVICE, 0)
        )
    memory, _, direction = kind.partition(" ")
    host = cupyx.empty_pinned(size, "u1") if memory == "pinned" else np.empty(size, "u1")
    host[:] = 1
    target = cupy.empty(size, "u1")
    sides = (target.data.ptr, host.ctypes.data, size, TO_DEVICE)
    if direction == "to host":
        sides = (host.ctypes.data, device, size, TO_HOST)
    if memory == "pinned":
        return microseconds(lambda: runtime.memcpyAsync(*sides, 0))
    return microseconds(lambda: runtime.memcpy(*sides))


def time_generator(name, count):
    import cupy
    from cuda.pathfinder import load_nvidia_dynamic_lib

    curand = ctypes.CDLL(load_nvidia_dynamic_lib("curand").abs_path)
    generator, output = ctypes.c_void_p(), cupy.empty(count, "f8")
    assert curand.curandCreateGenerator(ctypes.byref(generator), 100) == 0
    real = ctypes.c_double if name.endswith("Double") else ctypes.c_float
    words = generator, ctypes.c_void_p(output.data.ptr), ctypes.c_size_t(count), real(0), real(1)
    time = microseconds(lambda: getattr(curand, name)(*words))
    curand.curandDestroyGenerator(generator)
    return time


def time_streams():
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "program")
        subprocess.run(["nvcc", "-O3", "-arch=native", STREAMS, "-o", program], check=True)
        lines = subprocess.check_output([program, "15"], text=True).splitlines()
    return [[name, round(float(ms) * 1000, 2)] for name, ms in (x.split(": ") for x in lines)]


def jobs():
    random = np.random.default_rng(15)
    for count, name, form in DRAWS:
        for _ in range(count):
            yield "cublas", time_call, (name, form, draw_arguments(random, name, form))
    between = [
        f"{memory} to {side}" for memory in ("pinned", "pageable") for side in ("device", "host")
    ]
    for kind in ("fill", "on device", *between):
        for bits in np.linspace(6, 28, 20):
            yield "transfers", time_transfer, (kind, 16 * int(2 ** (bits - random.random()) / 16))
    for ending in ("Uniform", "UniformDouble", "Normal", "NormalDouble"):
        for bits in np.linspace(12, 26, 8):
            yield (
                "curand",
                time_generator,
                (f"curandGenerate{ending}", 2 * int(2 ** (bits - 1 - random.random()))),
            )


if __name__ == "__main__":
    rows = {"streams": [json.dumps(row) for row in time_streams()]}
    path = Path(sys.argv[1] if sys.argv[1:] else RECORDED) / "library-times.json"
    for part, measure, arguments in jobs():
        try:
            rows.setdefault(part, []).append(json.dumps([*arguments, measure(*arguments)]))
        except Exception as error:  # one refusal need not lose the rest
            print(arguments, repr(error))
        parts = [f'"{name}": [\n' + ",\n".join(each) + "\n]" for name, each in rows.items()]
        path.write_text("{" + ",\n".join(parts) + "}\n")
