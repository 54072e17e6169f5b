"""Each way to ask cuBLAS for a product, through CuPy's thinnest binding."""

import functools
from collections.abc import Callable

import cupy
import numpy as np
from cupy_backends.cuda.libs import cublas

from course.blas.datatypes import BY_CODE
from course.tuned.arrays import Array

Work = Callable[[], object]
OP_N, OP_T = 0, 1
ONE_AND_ZERO = {code: np.array([1, 0], code) for code in ("f4", "f8")}


def is_column_major(array: Array) -> bool:
    return bool(array.strides[-2] == array.itemsize and array.strides[-1] != array.itemsize)


def ld(array: Array) -> int:
    rows, columns = array.shape[-2:]
    axis, least = (-1, rows) if is_column_major(array) else (-2, columns)
    return int(max(array.strides[axis] // array.itemsize, least))


def form(name: str, a: Array, b: Array, c: Array, words: Callable[[Array], list[int]]) -> Work:
    """`words` gives the arguments that stand for one matrix."""
    code, by_columns = c.dtype.str[1:], is_column_major(c)
    (m, n), k = c.shape[-2:], b.shape[0]
    if not by_columns:  # cuBLAS then sees the transpose of C, which is B's times A's
        a, b, m, n = b, a, n, m
    operations = [OP_N if is_column_major(each) == by_columns else OP_T for each in (a, b)]
    one = ONE_AND_ZERO[code].ctypes.data
    zero, count = one + c.itemsize, c.shape[:-2]
    arguments = (*operations, m, n, k, one, *words(a), *words(b), zero, *words(c), *count)
    function = getattr(cublas, BY_CODE[code].letter.lower() + name)
    return functools.partial(function, cupy.cuda.get_cublas_handle(), *arguments)


def plain(a: Array, b: Array, c: Array) -> Work:
    return form("gemm", a, b, c, lambda each: [each.data.ptr, ld(each)])


def step_in_bytes(array: Array) -> int:
    """From one matrix of a batch to the next. Every product has the same B."""
    return int(array.strides[0]) if array.ndim == 3 else 0


def strided(a: Array, b: Array, c: Array) -> Work:
    def words(array: Array) -> list[int]:
        return [array.data.ptr, ld(array), step_in_bytes(array) // array.itemsize]

    return form("gemmStridedBatched", a, b, c, words)


def by_pointers(a: Array, b: Array, c: Array) -> Work:
    index = cupy.arange(len(c), dtype=np.int64)
    pointers = {id(each): each.data.ptr + index * step_in_bytes(each) for each in (a, b, c)}
    call = form("gemmBatched", a, b, c, lambda each: [pointers[id(each)].data.ptr, ld(each)])
    return lambda: (call(), pointers)  # which must last as long as the call does


def folded(batch: Array) -> Array:
    """The batch's bytes as one tall row-major matrix."""
    count, rows, columns = batch.shape
    step = columns if is_column_major(batch) else ld(batch)
    strides = (step * batch.itemsize, batch.itemsize)
    return cupy.ndarray((count * rows, columns), batch.dtype, batch.data, strides)


def cublas_forms(a: Array, b: Array, c: Array) -> list[Work]:
    """The last one leaves the product in `c`.

    One folded gemm is right only for a row-major batch. It is a rival in both orders all the same,
    since a program could store its batch that way.
    """
    if c.ndim == 2:
        return [plain(a, b, c)]
    return [plain(folded(a), b, folded(c)), by_pointers(a, b, c), strided(a, b, c)]
