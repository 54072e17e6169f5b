"""Doubles and floats on the device. A is m x k, B is k x n, and all are column-major."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from course.authoring import (
    BLAS_LONG,
    JUST_LONG,
    NO_LEAK,
    RESULT,
    Budget,
    Case,
    Exercise,
    Expected,
    Lesson,
    Misconception,
    Product,
    Trial,
    draw,
    drawn_shapes,
    finds,
    gives,
    label,
    matches,
    matrix,
    overspends,
    unwritten,
)
from course.authoring.diagnoses import common, products

from . import mistakes, tolerances

# (m, n, k). Each is in turn the largest, so that none can stand in for another in a size.
SHAPES = [(2, 3, 4), (1, 1, 1), (1, 9, 70), (11, 1, 7), (19, 23, 37), (5, 12, 3)]


def received(doubles: np.ndarray) -> np.ndarray:
    """What as many floats hold, when they are filled with the first bytes of `doubles`."""
    return doubles.ravel("F").view(np.float32)[: doubles.size]


def byte_cases(rng: np.random.Generator) -> Iterator[Case]:
    fixed = [[3, 1, 2, 4], [7], [0.1, -5, 1 / 3], matrix(rng, 10)]
    # These start as floats, since the lower half of any other double might read as NaN.
    drawn = [matrix(rng, n) for (n,) in drawn_shapes(rng, steps=[1])]
    for values in [*fixed, *drawn]:
        x = np.array(values, np.float64)
        yield Case(f"n = {x.size}", {"x": x}, {RESULT: Expected(received(x))})


BYTES = Exercise(
    "types-bytes",
    "Read the same bytes",
    "def received(x)",
    lambda rng: list(byte_cases(rng)),
    [
        gives(
            "values-converted",
            "The values are converted, and a copy never does that",
            "`astype` works out new bytes for the same numbers. `cudaMemcpy` keeps the bytes, so the "
            "numbers change.",
            lambda trial: Expected(trial["x"], 1e-6 * abs(trial["x"])),
        ),
        gives(
            "all-bytes-read",
            "There are twice as many floats as `out` holds",
            "n doubles have the bytes of 2n floats, but this copy stops after n of them.",
            lambda trial: trial["x"].view(np.float32),
        ),
        gives(
            "one-float-a-double",
            "Each float comes from a double of its own",
            "A `float*` moves on by 4 bytes, so floats 0 and 1 are the two halves of double 0.",
            lambda trial: trial["x"].view(np.float32)[1::2],
        ),
        gives(
            "upper-halves-skipped",
            "Every other float is skipped",
            "The copy takes one unbroken stretch of bytes, so floats 0 and 1 are the two halves of "
            "double 0.",
            lambda trial: trial["x"].view(np.float32)[::2],
        ),
        gives(
            "whole-doubles-only",
            "A float is missing when n is odd",
            "The copy counts bytes, so it can stop in the middle of a double. Read the bytes as floats "
            "first, and then take as many as fit.",
            lambda trial: trial["x"][: trial["x"].size // 2].view(np.float32),
        ),
    ],
    [
        "Which of `astype` and `view` keeps the bytes as they are?",
        "The bytes of n doubles make how many floats? How many of them fit in `out`, and which "
        "ones?",
    ],
    "The first half of the doubles arrives, and each is cut in two. A small whole number has a "
    "lower half of zero. So when you see a 0 in every other place, suspect doubles that were read "
    "as floats.",
)


def product_of(rng: np.random.Generator, m: int, n: int, k: int, dtype: Any) -> Product:
    a, b = matrix(rng, k, m, dtype=dtype).T, matrix(rng, n, k, dtype=dtype).T
    return Product(a, b, order="F")


def drawn_products(
    rng: np.random.Generator, dtype: Any = np.float64, long: tuple[int, int] = BLAS_LONG
) -> list[Product]:
    # Each case costs a process, so only the shapes with a long side are added.
    shapes = [*SHAPES, *drawn_shapes(rng, long=long)[1:]]
    return [product_of(rng, m, n, k, dtype) for m, n, k in shapes]


def fresh_result(task: Product) -> np.ndarray:
    return unwritten((task.b.shape[1], len(task.a)), task.a.dtype).T


def product_case(task: Product, arguments: dict[str, Any], **more: Any) -> Case:
    """A call with `arguments` and then m, n and k, which leaves the product in `c`."""
    (m, k), n = task.a.shape, task.b.shape[1]
    return Case(
        label(m, n, k),
        arguments | {"m": m, "n": n, "k": k},
        {"c": task.value()},
        facts={"product": task},
        **more,
    )


def uses_cublas(calls: int = 1) -> Budget:
    return Budget("blas_calls", sys.maxsize, required=True, least=calls)


def copy_cases(rng: np.random.Generator) -> Iterator[Case]:
    for task in drawn_products(rng):
        arguments = {"a": task.a, "b": task.b, "c": fresh_result(task)}
        yield product_case(task, arguments, budgets=[uses_cublas(), NO_LEAK])


COPIES = Exercise(
    "types-copies",
    "Allocate, copy and read back",
    "void multiply(cublasHandle_t handle, const double* a, const double* b, double* c, "
    "int m, int n, int k)",
    lambda rng: list(copy_cases(rng)),
    [
        mistakes.SGEMM_ON_DOUBLES,
        mistakes.SCALAR_MISTYPED,
        Misconception(
            "counted-in-elements",
            "A size counts elements, not bytes",
            "`cudaMalloc` and `cudaMemcpy` do not know the type. Multiply each count by `sizeof(double)`.",
            lambda trial: (
                mistakes.falls_short(trial, "bytes_allocated", 1)
                or mistakes.falls_short(trial, "bytes_copied", 1)
            ),
            everywhere=True,
        ),
        Misconception(
            "allocated-as-floats",
            "A device array has room for only half its doubles",
            "Its size allows 4 bytes an element, and a double takes 8. The pointer's type does not "
            "change what `cudaMalloc` gives.",
            lambda trial: (
                bool(trial.findings) and mistakes.falls_short(trial, "bytes_allocated", 4)
            ),
            everywhere=True,
        ),
        Misconception(
            "copied-as-floats",
            "Only half of an input reaches the device",
            "A copy of 4 bytes an element moves the first half of the doubles, and reports success. "
            "The rest is garbage, which spreads to every sum that it is part of.",
            lambda trial: (
                trial.found("uninitialised") and mistakes.falls_short(trial, "bytes_copied", 4)
            ),
        ),
        Misconception(
            "read-back-as-floats",
            "The result is right on the device, and is read back as floats",
            "Its bytes pass through a float array, which cuts each double in two. Turning those floats "
            "into doubles afterwards cannot mend that. Copy straight into `c`.",
            lambda trial: np.array_equal(trial.output.ravel("F"), received(trial.expected.value)),
        ),
        Misconception(
            "half-copied-back",
            "Only half of the result comes back",
            "The last copy still allows 4 bytes an element, so it stops halfway through `c`.",
            lambda trial: (
                products.only_unwritten(trial) and mistakes.falls_short(trial, "bytes_copied", 4)
            ),
        ),
        Misconception(
            "one-double-copied-back",
            "Only one element of the result comes back",
            "The last copy moves 8 bytes. Here `c` is a pointer, so `sizeof(c)` is 8 however large the "
            "matrix is. Multiply the number of elements by the size of one.",
            lambda trial: products.only_unwritten(trial) and trial.counts.bytes_read_back == 8,
        ),
        mistakes.HOST_MATRIX,
        mistakes.NOT_COPIED_BACK,
        mistakes.NO_CUBLAS,
        *mistakes.WRONG_RESULTS,
        common.LEAK,
    ],
    [
        "Find every `float` in the function. Is any of the data really a float?",
        "`cublasDgemm` writes doubles. Which host array already has the right type to receive them?",
        "There are three allocations and three copies. How many bytes does one element take in "
        "each? Once they are right, is `out` still needed?",
    ],
    "The allocation, the copy and the receiving array each state the type again, and nothing checks "
    "that they agree. `sizeof(*a)` in place of `sizeof(double)` at least follows the pointer's type.",
    points=2,
)


def update_cases(rng: np.random.Generator) -> Iterator[Case]:
    # Floats hold these exactly.
    scalars = [(2, 3), (-1, 0.5), (0.75, -2), (1.5, 1), (-0.25, 1.25), (3, -1)]
    tasks = drawn_products(rng)
    scalars += [(draw(rng, (1, 32)) / 8, draw(rng, (-32, -1)) / 8) for _ in tasks[len(scalars) :]]
    for plain, (alpha, beta) in zip(tasks, scalars, strict=True):
        c = matrix(rng, plain.b.shape[1], len(plain.a), dtype=np.float64).T
        task = replace(plain, alpha=alpha, beta=beta, c=c)
        arguments = {"alpha": alpha, "a": task.a, "b": task.b, "beta": beta, "c": c}
        yield product_case(task, arguments, on_device=["a", "b", "c"], budgets=[uses_cublas()])


GEMM = Exercise(
    "types-gemm",
    "Match the routine and its scalars",
    "void update(cublasHandle_t handle, float alpha, const double* a, const double* b, float beta, "
    "double* c, int m, int n, int k)",
    lambda rng: list(update_cases(rng)),
    [
        mistakes.SGEMM_ON_DOUBLES,
        mistakes.SCALAR_MISTYPED,
        mistakes.NO_CUBLAS,
        products.BETA_IGNORED,
        products.ALPHA_IGNORED,
        products.computes(
            "scalars-ignored",
            "alpha and beta are both ignored",
            "The result is the plain product, as with 1 and 0. Your two doubles must get their values "
            "from the caller's `alpha` and `beta`.",
            lambda task: replace(task, alpha=1, beta=0).value(),
        ),
        *mistakes.WRONG_RESULTS,
    ],
    [
        "Delete the casts. What does the compiler say, and which routine would take these matrices?",
        "How many bytes does `cublasDgemm` read at `&alpha`? How many does a float have?",
        "A pointer cast keeps the bytes, but an assignment converts the value. What could you "
        "assign each scalar to, so that it has an address of the right type?",
    ],
    "One letter fixes the type of five arguments: A, B, C, alpha and beta. An assignment converts a "
    "value, and a pointer cast only stops the compiler from objecting.",
    points=2,
)


def argument_cases(rng: np.random.Generator) -> Iterator[Case]:
    # No float equals these factors or the large integer, so their values show their types.
    for x, factor in [
        (np.array([0.3, 1, 2, 4]), 0.1),
        (np.array([2**24 + 1]), 1 / 3),
        (matrix(rng, 6), -2.7),
        (rng.random(70), 1e-3),
        *((rng.normal(size=n), rng.uniform(-9, 9)) for (n,) in drawn_shapes(rng, steps=[1])),
    ]:
        yield Case(
            f"{x.size} of {x.dtype}, times {factor:.3g}",
            {"x": x, "factor": factor},
            {RESULT: Expected((x.astype(np.float32), np.float32(factor)))},
        )


def is_pair(result: Any) -> bool:
    return isinstance(result, tuple | list) and len(result) == 2


def returns(trial: Trial, position: int, value: Any) -> bool:
    """Is the result a pair, with `value` in that position where something else belongs?"""
    return (
        is_pair(trial.output)
        and matches(trial.output[position], Expected(value))
        and not matches(trial.output[position], Expected(trial.expected.value[position]))
    )


def is_scaled(trial: Trial) -> bool:
    if not is_pair(trial.output):
        return False
    scaled = trial["x"] * trial["factor"]
    return matches(trial.output[0], Expected(scaled, 1e-6 * abs(scaled)))


def factor_is_array(trial: Trial) -> bool:
    if not is_pair(trial.output):
        return False
    array, factor = trial.output
    return matches(array, Expected(trial.expected.value[0])) and isinstance(factor, np.ndarray)


DTYPE = Exercise(
    "types-dtype",
    "Convert at the border",
    "def arguments_for(x, factor)",
    lambda rng: list(argument_cases(rng)),
    [
        Misconception(
            "array-viewed",
            "The array is relabelled, not converted",
            "`view` is NumPy's pointer cast: it keeps the bytes, and so does to the numbers just what "
            "the kernel would have done. `astype` keeps the numbers.",
            lambda trial: returns(trial, 0, trial["x"].view(np.float32)),
        ),
        Misconception(
            "array-not-float32",
            "The array still has elements of 8 bytes",
            "Python's `float` is C's `double`, and whole numbers become int64. A C `float` is `np.float32`.",
            lambda trial: returns(trial, 0, trial["x"]),
        ),
        Misconception(
            "scalar-not-float32",
            "The factor is still a double",
            "A Python float has 8 bytes, and the kernel would read the lower 4. Make it a NumPy scalar "
            "of the kernel's type.",
            lambda trial: is_pair(trial.output) and type(trial.output[1]) is float,
        ),
        Misconception(
            "scalar-is-array",
            "The factor is an array, not a scalar",
            "An array goes to a kernel as a pointer, even if it holds one number. Call the NumPy type "
            "itself to make a scalar.",
            factor_is_array,
        ),
        Misconception(
            "already-scaled",
            "The array is already multiplied by the factor",
            "That is the kernel's job, so it would be done twice. Change only the types.",
            is_scaled,
        ),
    ],
    [
        "Which NumPy type is C's `float`? Do you want to keep the numbers, or the bytes?",
        "There are two arguments. A NumPy type can be called, as `np.int32(5)` is, to make a scalar.",
    ],
    "Convert once, where the data leaves Python, and every caller is safe. `np.ascontiguousarray(x, "
    "np.float32)` also closes the gaps in a sliced array, and copies only when it must.",
)


def helper_cases(rng: np.random.Generator) -> Iterator[Case]:
    for task in drawn_products(rng):
        (m, k), n = task.a.shape, task.b.shape[1]
        single = product_of(rng, m, n, k, np.float32)
        arrays = {"a": task.a, "b": task.b, "c": fresh_result(task)}
        arrays |= {"x": single.a, "y": single.b, "z": fresh_result(single)}
        case = product_case(task, arrays, budgets=[uses_cublas(2), NO_LEAK])
        yield replace(case, expected=case.expected | {"z": single.value()})


HELPER = Exercise(
    "types-helper",
    "Let the compiler choose",
    "void multiply_both(cublasHandle_t handle, const double* a, const double* b, double* c, "
    "const float* x, const float* y, float* z, int m, int n, int k)",
    lambda rng: list(helper_cases(rng)),
    [
        mistakes.SGEMM_ON_DOUBLES,
        mistakes.DGEMM_ON_FLOATS,
        mistakes.SCALAR_MISTYPED,
        mistakes.A_FIRST,
        common.operands_exchanged("x", "y", mistakes.IN_ORDER),
        mistakes.HOST_MATRIX,
        mistakes.NOT_COPIED_BACK,
        finds(
            "freed-twice",
            "Device memory is freed twice",
            "A `DeviceArray`'s destructor frees its memory at the closing brace. You need no "
            "`cudaFree` of your own.",
            "double-free",
        ),
        finds(
            "not-uploaded",
            "cuBLAS reads device memory that was never filled",
            "A new `DeviceArray` holds garbage. Upload both inputs in full, and keep beta at 0.",
            "uninitialised",
        ),
        finds(
            "wrong-count",
            "An array is given the wrong number of elements",
            "`DeviceArray` counts elements, and multiplies by `sizeof(T)` itself. A has m k of them, B "
            "has k n, and C has m n.",
            "out-of-bounds",
        ),
        mistakes.NO_CUBLAS,
        *mistakes.WRONG_RESULTS,
        common.LEAK,
    ],
    [
        "Which words of the `gemm` for floats depend on the type? Change those in a copy of it.",
        "`multiply` needs three arrays of `T`. How many elements has each, and which way does it travel?",
        "See how `main` in the program above makes an array, fills it and reads it back. `gemm` "
        "takes plain device pointers: which member holds one? Do you need to free anything?",
    ],
    "`multiply` names no type but `T`, so its sizes, its copies and its routine cannot disagree. "
    "`thrust::device_vector<T>`, which comes with CUDA, is a complete form of `DeviceArray<T>`.",
    points=3,
)


def reference_cases(rng: np.random.Generator) -> Iterator[Case]:
    for single in drawn_products(rng, np.float32, JUST_LONG):
        task = replace(single, a=single.a.astype(np.float64), b=single.b.astype(np.float64))
        c = fresh_result(task)
        yield product_case(
            task,
            {"a": single.a, "b": single.b, "c": c},
            on_device=["a", "b"],
            budgets=[Budget("bytes_read_back", c.nbytes, required=True), NO_LEAK],
        )


REFERENCE = Exercise(
    "types-reference",
    "Floats in, doubles out",
    "void reference(cublasHandle_t handle, const float* a, const float* b, double* c, "
    "int m, int n, int k)",
    lambda rng: list(reference_cases(rng)),
    [
        mistakes.DGEMM_ON_FLOATS,
        mistakes.SGEMM_ON_DOUBLES,
        mistakes.SCALAR_MISTYPED,
        finds(
            "types-disagree",
            "Two steps disagree about an array's type",
            "Follow each array from its allocation to its last use. An element of `a` or `b` has 4 "
            "bytes, and one of `c` has 8. No copy turns one into the other.",
            "type-mismatch",
        ),
        mistakes.HOST_MATRIX,
        mistakes.NOT_COPIED_BACK,
        finds(
            "not-all-converted",
            "cuBLAS reads doubles that were never filled",
            "Every element of both inputs must be converted. A is m by k and B is k by n, so "
            "each launch needs its own count and its own grid. Keep beta at 0, too.",
            "uninitialised",
            cause="unwritten-operand",
        ),
        common.UNSET_VARIABLE,
        *mistakes.WRONG_RESULTS,
        overspends(
            "inputs-copied",
            "The answer is right, but it copies more than the result",
            "The inputs are already on the device, and a kernel can convert them there. A trip to the "
            "host and back is far slower.",
            "bytes_read_back",
        ),
        common.LEAK,
    ],
    [
        "Neither `cudaMemcpy` nor a pointer cast converts. What does, and how can it run on the device?",
        "`cublasDgemm` needs arrays of doubles. Could a small kernel fill them from the floats? "
        "How many threads would A need, and how many would B?",
        "If your own kernel does the sums, take care: a float times a float is rounded to a "
        "float, even on its way into a double. At which moment must the numbers become doubles?",
    ],
    "A double can hold any float exactly, so converting to doubles loses nothing. It has to come "
    "before the arithmetic. Once a product or a sum has been rounded, converting it brings no "
    "digits back.",
    points=4,
)

LESSON = Lesson(
    "03-double-and-float",
    "Doubles and floats",
    [BYTES, COPIES, GEMM, DTYPE, HELPER, tolerances.TOLERANCE, REFERENCE],
)
