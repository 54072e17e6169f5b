"""CuPy's errors, in its words. A note under each says in ours what to do."""

import difflib
from typing import TypeVar

import numpy as np

from course.cupy_subset.names import OFFERED
from course.errors import UnsupportedError

Error = TypeVar("Error", bound=BaseException)
MOVE_IT = "That is on the host, and CuPy copies nothing unasked. Move it with cp.asarray(...)."

SLIPS = {  # from PyTorch
    **dict.fromkeys(["ndarray.cpu", "ndarray.numpy"], ".get()"),
    "cupy.cuda.synchronize": "cupy.cuda.Device().synchronize()",
}


class LackingError(UnsupportedError, AttributeError):
    """It is an AttributeError too, so that `hasattr` works."""


class OutOfMemoryError(UnsupportedError, MemoryError):
    pass


class CompileException(Exception):
    pass


class CUDADriverError(RuntimeError):
    pass


class CUDARuntimeError(RuntimeError):
    pass


class CUBLASError(RuntimeError):
    pass


def lacking(what: str) -> LackingError:
    """`what` may be a slip, which CuPy lacks too."""
    name = what.strip("`")
    if "__" in name or "._" in name:  # Python and IPython probe for these all the time
        return LackingError(f"There is no {what}.")
    close = SLIPS.get(name) or "".join(difflib.get_close_matches(name, OFFERED, 1, cutoff=0.9))
    advice = f"Did you mean `{close}`?" if close else "docs/cupy.md lists what it has."
    return LackingError(f"The course's subset of CuPy has no {what}. {advice}")


def noted(error: Error, note: str) -> Error:
    error.add_note(note)
    return error


def unsupported_type(value: object) -> TypeError:
    error = TypeError(f"Unsupported type {type(value)}")
    return noted(error, MOVE_IT) if is_host_data(value) else error


def wrong_argument(name: str, value: object, wanted: str = "") -> TypeError:
    kind = type(value)
    given = f"{kind.__module__}.{kind.__name__}".removeprefix("builtins.")
    expected = wanted or "cupy._core.core._ndarray_base"
    error = TypeError(f"Argument '{name}' has incorrect type (expected {expected}, got {given})")
    return noted(error, MOVE_IT) if is_host_data(value) and not wanted else error


def is_host_data(value: object) -> bool:
    return type(value).__name__ in ("ndarray", "list", "tuple")


def require_broadcast(*shapes: tuple[int, ...]) -> tuple[int, ...]:
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        listed = " ".join(map(str, shapes))
        raise ValueError(f"operands could not be broadcast together with shapes {listed}") from None
