"""Matrix products. Each makes the copies and the cuBLAS call that CuPy would, so that they are counted."""

import math
import re
import string
from typing import Any

import numpy as np

from course.cupy_subset import streams
from course.cupy_subset.array import ndarray, on_device
from course.cupy_subset.creation import asarray, ascontiguousarray, astype, copyto
from course.cupy_subset.errors import lacking, noted, wrong_argument
from course.cupy_subset.memory import require_room
from course.cupy_subset.names import offered

LETTERS = {"e": "H", "f": "S", "d": "D", "F": "C", "D": "Z"}  # cuBLAS's, by NumPy's
# Of CuPy's own code, to make the pointers for a broadcast batch, and to plan an einsum
POINTER_ARRAYS_SECONDS, EINSUM_SECONDS = 35e-6, 90e-6


def count_call(routine: str, dtype: np.dtype[Any], **sizes: Any) -> None:
    if dtype.char in LETTERS:
        streams.launched("blas", LETTERS[dtype.char] + routine, sizes, calling=streams.LIBRARY_CALL)
    else:
        streams.launched_unknown(f"a product of {dtype}", "blas_calls")


def count_product(dtype: np.dtype[Any], m: int, n: int, k: int, count: int = 1) -> None:
    """Of row-major matrices, so cuBLAS sees B first."""
    sizes = {"m": n, "n": m, "k": k, "lda": n, "ldb": k, "ldc": n}
    if count != 1:
        strides = {"strideA": n * k, "strideB": m * k, "strideC": m * n, "batchCount": count}
        count_call("gemmStridedBatched", dtype, **sizes, **strides)
    elif n == 1 and dtype != np.float16:
        count_call("gemv", dtype, m=k, n=m, lda=k, trans="T")
    else:
        count_call("gemm", dtype, **sizes)


def multiplied(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """A GPU adds halves up in floats."""
    wide = np.float32 if a.dtype == np.float16 else a.dtype
    with np.errstate(all="ignore"):
        product = a.astype(wide, copy=False) @ b.astype(wide, copy=False)
        return np.asarray(product, a.dtype, order="C")


def require_arrays(a: Any, b: Any) -> None:
    for name, value in (("a", a), ("b", b)):
        if not isinstance(value, ndarray):
            raise wrong_argument(name, value)


def stored(result: np.ndarray, out: Any) -> ndarray:
    if out is None:
        return on_device(result)
    if not isinstance(out, ndarray):
        raise wrong_argument("out", out)
    if not np.can_cast(result.dtype, out.dtype, "same_kind"):
        raise TypeError(
            f"Cannot cast out dtype from {result.dtype!r} to {out.dtype!r} according to the rule "
            "'same_kind'"
        )
    if out.shape != result.shape:
        error = ValueError("Output array has an invalid size")
        raise noted(error, f"The product is {result.shape}, and `out` is {out.shape}.")
    if out.flags.c_contiguous and out.dtype == result.dtype:
        out._host[...] = result
    else:
        copyto(out, on_device(result))
    return out


def contracted(a: ndarray, b: ndarray, a_axes: list[int], b_axes: list[int]) -> np.ndarray:
    if [a.shape[axis] for axis in a_axes] != [b.shape[axis] for axis in b_axes]:
        raise noted(
            ValueError("Axis dimension mismatch"), f"The shapes are {a.shape} and {b.shape}."
        )
    kind = np.promote_types(a.dtype, b.dtype)
    left = np.moveaxis(astype(a, kind, copy=False)._host, a_axes, range(-len(a_axes), 0))
    right = np.moveaxis(astype(b, kind, copy=False)._host, b_axes, range(len(b_axes)))
    rows, columns = left.shape[: a.ndim - len(a_axes)], right.shape[len(b_axes) :]
    m, n, k = math.prod(rows), math.prod(columns), math.prod(a.shape[axis] for axis in a_axes)
    require_room(m * n * kind.itemsize)
    for matrix in (left, right):
        if not matrix.flags.forc:  # CuPy copies a block, though cuBLAS could take its ld
            ascontiguousarray(on_device(matrix, [a, b]))
    count_product(kind, m, n, k)
    return multiplied(left.reshape(m, k), right.reshape(k, n)).reshape((*rows, *columns))


@offered("cupy")
def dot(a: Any, b: Any, out: Any = None) -> Any:
    if isinstance(a, np.ndarray):
        return a.dot(b, out)
    require_arrays(a, b)
    if out is not None and not out.flags.c_contiguous:
        raise ValueError("Output array must be C-contiguous")
    if not (a.ndim and b.ndim):
        return np.multiply(a, b, out=out)
    if out is not None and out.dtype != (kind := np.promote_types(a.dtype, b.dtype)):
        error = ValueError("Not supported dtype combination.")  # though matmul would convert
        raise noted(error, f"The product is {kind}, and `out` is {out.dtype}.")
    return stored(contracted(a, b, [a.ndim - 1], [max(b.ndim - 2, 0)]), out)


@offered("cupy")
def tensordot(a: Any, b: Any, axes: Any = 2) -> ndarray:
    require_arrays(a, b)
    a_axes, b_axes = axes if np.iterable(axes) else (range(-axes, 0), range(axes))
    return on_device(contracted(a, b, np.ravel(a_axes).tolist(), np.ravel(b_axes).tolist()))


@offered("cupy")
def inner(a: Any, b: Any) -> ndarray:
    return tensordot(a, b, (-1, -1))


@offered("cupy")
def vdot(a: Any, b: Any) -> Any:
    require_arrays(a, b)
    return dot((a.conj() if a.dtype.kind == "c" else a).ravel(), b.ravel())


@offered("cupy")
def matmul(x1: Any, x2: Any, out: Any = None, *, dtype: Any = None) -> ndarray:
    require_arrays(x1, x2)
    if not (x1.ndim and x2.ndim):
        raise ValueError("Scalar operands are not allowed, use '*' instead")
    kind = np.promote_types(x1.dtype, x2.dtype) if dtype is None else np.dtype(dtype)
    if max(x1.ndim, x2.ndim) <= 2:
        a, b = asarray(x1, kind), asarray(x2, kind)
        return stored(contracted(a, b, [a.ndim - 1], [0]), out)
    try:
        count = math.prod(np.broadcast_shapes(x1.shape[:-2], x2.shape[:-2]))
    except ValueError:
        raise ValueError("operands could not be broadcast together with remapped shapes") from None
    m, k = (1, *x1.shape)[-2:]
    rows, n = x2.shape[-2:] if x2.ndim > 1 else (len(x2), 1)
    if rows != k:
        first, second = (",".join(map(str, each.shape)) for each in (x1, x2))
        raise ValueError(f"shapes ({first}) and ({second}) not aligned")
    require_room(count * m * n * kind.itemsize)
    a, b = ascontiguousarray(x1, kind), ascontiguousarray(x2, kind)
    if a.shape[:-2] != b.shape[:-2] and count > 1:
        streams.host_worked(POINTER_ARRAYS_SECONDS)
    count_product(kind, m, n, k, count)
    return stored(multiplied(a._host, b._host), out)


def labels_of(subscripts: str, operands: list[ndarray]) -> tuple[list[str], str]:
    """A letter for each axis of each operand and of the result, with none left implicit."""
    inputs, arrow, output = subscripts.replace(" ", "").partition("->")
    terms = inputs.split(",")
    unused = "".join(letter for letter in string.ascii_letters if letter not in subscripts)
    hidden = [each.ndim - len(term) + 3 for term, each in zip(terms, operands, strict=True)]
    most = max((count for term, count in zip(terms, hidden, strict=True) if "." in term), default=0)
    if not arrow:
        once = [letter for letter in re.findall(r"\w", inputs) if inputs.count(letter) == 1]
        output = "..." + "".join(sorted(once))
    pairs = zip(terms, hidden, strict=True)
    terms = [term.replace("...", unused[most - count : most]) for term, count in pairs]
    return terms, output.replace("...", unused[:most])


def product_order(terms: list[str], output: str) -> tuple[str, str, str]:
    """The batch, rows and columns of CuPy's last product. It starts from the last operand."""
    first, rest = set(terms[0]), set("".join(terms[1:]))
    if not (first & rest) - set(output):
        return "", output, ""
    batch, rows, columns = (
        "".join(sorted(labels & set(output)))
        for labels in (first & rest, rest - first, first - rest)
    )
    return batch, rows, columns


@offered("cupy")
def einsum(subscripts: Any, *given: Any, dtype: Any = None, optimize: Any = False) -> ndarray:
    if not isinstance(subscripts, str):
        raise lacking("`einsum` with lists of axes")
    operands = [asarray(each, dtype) for each in given]
    hosts = [each._host for each in operands]
    if (wanted := subscripts.count(",") + 1) != len(hosts):
        raise ValueError(
            f"{'fewer' if len(hosts) < wanted else 'more'} operands provided to einstein sum "
            "function than specified in the subscripts string"
        )
    # With one element on each axis, NumPy finds any mistake in the subscripts at no cost.
    np.einsum(subscripts, *(np.ones((1,) * each.ndim) for each in hosts))
    terms, output = labels_of(subscripts, operands)
    sizes: dict[str, int] = {}
    for number, (term, host) in enumerate(zip(terms, hosts, strict=True)):
        for label, size in zip(term, host.shape, strict=True):
            if size != 1 and sizes.get(label, 1) not in (1, size):
                raise ValueError(
                    f"Size of label '{label}' for operand {number} ({size}) does not match "
                    f"previous terms ({sizes[label]})."
                )
            sizes[label] = size if size != 1 else sizes.get(label, 1)
    require_room(math.prod(sizes[label] for label in output) * hosts[0].itemsize)
    groups = product_order(terms, output)
    order, summed = "".join(groups), set(sizes) - set(output)
    with np.errstate(all="ignore"):
        result = np.einsum(f"{','.join(terms)}->{order}", *hosts, optimize=len(hosts) > 1)
    if len(hosts) == 1 and not summed:
        return on_device(result, operands)
    if len(hosts) == 2 and summed:
        count, m, n, k = (math.prod(sizes[x] for x in labels) for labels in (*groups, summed))
        streams.host_worked(EINSUM_SECONDS)
        count_product(np.asarray(result).dtype, m, n, k, count)
    else:
        streams.launched_unknown(
            "einsum", "blas_calls" if len(hosts) > 1 and summed else "launches"
        )
    return on_device(np.array(result, order="C")).transpose([order.index(x) for x in output])  # type: ignore[no-any-return]
