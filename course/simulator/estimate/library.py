"""How long a call to cuBLAS or cuRAND would take. The constants are fitted to an H100.

A product is cut into tiles, which the multiprocessors take in waves, and cuBLAS is assumed to choose
the best tile. Every other routine is a pass over its operands. Solvers add a chain of dependent steps.
"""

import math
import re
from typing import NamedTuple

import numpy as np

from course.blas.call import Call
from course.blas.description import SIZES
from course.blas.operand import Operand
from course.device.estimate import Limit
from course.device.profile import CallEstimate
from course.simulator.estimate import transfers
from course.simulator.estimate.card import card


class Arithmetic(NamedTuple):
    unit: str  # of the card's peak rates
    reach: float  # the best speed, as a part of that peak
    start: float  # seconds that even the smallest product takes, beyond a launch
    smaller: float  # the speed of a tile, as a part of that of one twice its area
    edge: float  # a tile's first loads and last stores, in steps along k
    least: float = 0  # seconds of a multiprocessor for one product of a batch, however small


FLOATS = Arithmetic("f32", 0.814, 2.6e-6, 0.79, 8.2, 2.8e-7)
DOUBLES = Arithmetic("tensor f64", 1.86, 2.7e-6, 0.91, 18, 7e-7)
HALVES = Arithmetic("tensor f16", 1.45, 1.6e-6, 0.66, 180)
TF32 = Arithmetic("tensor tf32", 1.32, 2.3e-6, 0.84, 210)
BYTES = Arithmetic("tensor s8", 1.0, 2.0e-6, 0.7, 100)
BY_TYPE = {"f4": FLOATS, "c8": FLOATS, "f8": DOUBLES, "c16": DOUBLES, "i1": BYTES}
TILES = ((128, 128), (128, 64), (64, 64), (64, 32), (32, 32), (32, 16), (16, 16))
SPLITS = (1, 2, 4, 8, 16, 32)  # of k, among blocks
SPLIT_SECONDS = 3.3e-6  # to add up their results
# Tensor cores are fed 16 bytes at a time, and take bytes only with k running along memory.
ALIGNMENT = 16
MISALIGNED_SLOWDOWN = 4.7
WRONG_WAY_SLOWDOWN = 13
GEMM_ERROR, VECTOR_ERROR, OTHER_ERROR = 0.12, 0.1, 0.3

GENERAL_PRODUCTS = ("gemm", "matmul")
SYMMETRIC_PRODUCTS = ("symm", "hemm", "syr2k", "her2k")
HALF_PRODUCTS = ("syrk", "herk", "syrkx", "herkx", "trmm", "trsm")
FACTORISATIONS = {"getrf": 1 / 3, "getri": 2 / 3, "matinv": 1, "geqrf": 2 / 3, "gels": 2 / 3, "getrs": 0}  # fmt: skip
FACTORISING_REACH = 0.023  # of the peak
STRUCTURE_SECONDS = 7.2e-6  # that a product with a triangle or a symmetric matrix adds
# Seconds for each row of a triangle, which must wait for the row before it
STEP_SECONDS = {
    **dict.fromkeys(["trsv", "tbsv", "tpsv", "trmv", "tbmv", "tpmv"], 6.5e-8),
    **dict.fromkeys(["symv", "hemv", "sbmv", "hbmv", "spmv", "hpmv"], 6e-9),
    **dict.fromkeys(FACTORISATIONS, 1.5e-6),
    **dict.fromkeys(["symm", "hemm", "trmm"], 3e-8),
    "trsm": 3e-7,
}
MATRIX_SECONDS = 6.4e-7  # that a pass over a matrix adds to one over a vector
RESULT_SECONDS = 2.8e-5  # to add up the blocks' parts of one number, and bring it to the host
CYCLES_A_NUMBER = {  # of one multiprocessor
    "curandGenerateUniform": 1.0,
    "curandGenerateUniformDouble": 3.0,
    "curandGenerateNormal": 4.0,
    "curandGenerateNormalDouble": 9.5,
}


def family_of(call: Call) -> str:
    return re.sub("(3m)?(Strided|Grouped)?(Batched)?$", "", call.function.base)


def batch_of(call: Call) -> int:
    return int(call.arguments.get("batchCount", 1))


def data_type(call: Call) -> str:
    return call.function.dtypes[next(iter(call.operands))]


def elements_of(call: Call, operand: Operand) -> float:
    """In all of a batch."""
    is_half = operand.triangle and operand.shape.storage == "full"
    is_one_for_all = operand.count > 1 and not operand.stride
    count = 1 if is_one_for_all else batch_of(call)
    return count * operand.rows * operand.columns / (2 if is_half else 1)


def size_of(call: Call, operand: Operand) -> float:
    return elements_of(call, operand) * np.dtype(call.function.dtypes[operand.name]).itemsize


def bytes_of(call: Call) -> float:
    return sum(size_of(call, each) * (each.read + each.written) for each in call.used_operands)


def as_product(call: Call) -> tuple[int, int, int] | None:
    """The m, n and k of a gemm that has the same work, if it is such a routine."""
    family, p = family_of(call), call.p
    if family not in (*GENERAL_PRODUCTS, *SYMMETRIC_PRODUCTS, *HALF_PRODUCTS):
        return None
    m = p.m if "m" in call.arguments else p.n
    k = p.k if "k" in call.arguments else call.operands["A"].rows
    if not call.operands["A"].read:
        return None
    return m, p.n, math.ceil(k / 2) if family in HALF_PRODUCTS else k


def flops_of(call: Call) -> float:
    """A complex multiply-add is four real ones."""
    family = family_of(call)
    if sizes := as_product(call):
        multiply_adds = float(math.prod(sizes) * batch_of(call))
    elif family in FACTORISATIONS:
        for_each_element = FACTORISATIONS[family] * call.p.n + call.arguments.get("nrhs", 0)
        multiply_adds = for_each_element * elements_of(call, call.operands["A"])
    elif family in ("copy", "swap", "tpttr", "trttp"):
        multiply_adds = 0
    else:
        multiply_adds = max(elements_of(call, each) for each in call.used_operands)
    return multiply_adds * (8 if data_type(call).startswith("c") else 2)


def arithmetic_of(call: Call, may_round: bool) -> Arithmetic:
    arithmetic = BY_TYPE.get(data_type(call), HALVES)
    return TF32 if may_round and arithmetic is FLOATS else arithmetic


def slowdown_of(call: Call, arithmetic: Arithmetic) -> float:
    if arithmetic is BYTES and (call.op_of("A") == "N" or call.op_of("B") != "N"):
        return WRONG_WAY_SLOWDOWN
    size = np.dtype(data_type(call)).itemsize
    steps = (each.by_columns.column_step * size for each in call.used_operands)
    is_misaligned = any(step % ALIGNMENT for step in steps)
    return MISALIGNED_SLOWDOWN if is_misaligned and arithmetic in (HALVES, TF32) else 1


def product_seconds(call: Call, sizes: tuple[int, int, int], arithmetic: Arithmetic) -> float:
    gpu, (m, n, k) = card(), sizes
    rate = arithmetic.reach * gpu.peak_flops[arithmetic.unit] / slowdown_of(call, arithmetic)
    flops_a_step = 8 if data_type(call).startswith("c") else 2

    splits = SPLITS if family_of(call) in GENERAL_PRODUCTS else SPLITS[:1]

    def seconds(halvings: int, split: int) -> float:
        long, short = TILES[halvings]
        tiles = math.ceil(max(m, n) / long) * math.ceil(min(m, n) / short) * batch_of(call)
        waves = math.ceil(tiles * split / gpu.multiprocessors)
        flops = long * short * (flops_a_step * k / split + 2 * arithmetic.edge)
        speed = rate / gpu.multiprocessors * arithmetic.smaller**halvings
        return waves * flops / speed + (SPLIT_SECONDS if split > 1 else 0)

    best = min(seconds(halvings, split) for halvings in range(len(TILES)) for split in splits)
    return max(best, batch_of(call) / gpu.multiprocessors * arithmetic.least)


def estimate_call(call: Call, may_round: bool = False) -> CallEstimate:
    """`may_round` lets floats go through tensor cores. The call must use some operand."""
    gpu, family, used = card(), family_of(call), call.used_operands
    arithmetic, sizes, flops = arithmetic_of(call, may_round), as_product(call), flops_of(call)
    read = sum(size_of(call, each) for each in used if each.read)
    written = sum(size_of(call, each) for each in used if each.written)
    distinct = sum(size_of(call, each) for each in used)
    moving = transfers.moving_seconds(read, written, distinct)

    peak = gpu.peak_flops["f64" if arithmetic is DOUBLES else "f32"]
    computing, waiting, error = 0.0, transfers.START_SECONDS, VECTOR_ERROR
    if sizes:
        peak = gpu.peak_flops[arithmetic.unit] * max(arithmetic.reach, 1)
        computing, waiting = product_seconds(call, sizes, arithmetic), arithmetic.start
        error = GEMM_ERROR
        if family not in GENERAL_PRODUCTS:
            waiting, error = waiting + STRUCTURE_SECONDS, OTHER_ERROR
    elif family in FACTORISATIONS:
        computing = flops / (FACTORISING_REACH * peak)
    elif "result" in call.function.dtypes:
        waiting += RESULT_SECONDS
    elif not call.routine.level_one:
        waiting += MATRIX_SECONDS
    if family in STEP_SECONDS:
        order = max(each.whole[1] for each in call.operands.values() if each.name in ("A", "AP"))
        waiting, error = waiting + order * STEP_SECONDS[family], OTHER_ERROR

    bounds = {
        Limit.L2 if transfers.is_cached(distinct) else Limit.MEMORY: moving,
        Limit.ARITHMETIC: computing,
        Limit.LATENCY: gpu.launch_seconds + waiting,
    }
    seconds = bounds[Limit.LATENCY] + max(moving, computing)
    return CallEstimate(
        f"cublas{call.function.name}",
        ", ".join(f"{name} = {call.arguments[name]:,}" for name in SIZES if name in call.arguments),
        seconds,
        max(bounds, key=lambda limit: bounds[limit]),
        flops,
        peak,
        read + written,
        error,
        share=max(moving, flops / peak) / seconds,
    )


def estimate_generator(name: str, count: int, size: int) -> CallEstimate:
    gpu = card()
    cycles = count * CYCLES_A_NUMBER.get(name.replace("Log", ""), 1)
    computing = cycles / gpu.multiprocessors / gpu.clock
    start = transfers.pass_seconds(0, 0)
    limit = Limit.ARITHMETIC if computing > start else Limit.LATENCY
    peak = gpu.peak_flops["f32"]
    sizes = f"{count:,} numbers"
    return CallEstimate(name, sizes, start + computing, limit, 0, peak, size, gpu.typical_error)
