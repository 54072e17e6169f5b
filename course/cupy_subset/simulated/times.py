"""How long CuPy's own work would take on a GPU."""

import math
from collections.abc import Callable
from typing import Any

from course.blas.call import Call
from course.blas.routines import FUNCTIONS
from course.simulator.estimate import library, transfers
from course.simulator.estimate.card import card

TYPICAL_ERROR = 0.35  # for short operations, whose time depends on the host
BLOCK_THREADS = 128  # of CuPy's element-wise kernels, with one element for each
# Of an LU factorisation, fitted to an H200: a step for each row, and then its arithmetic
ROW_SECONDS, FACTORISING_REACH = 1.9e-6, 0.23
USUAL_ARGUMENTS = {
    **dict.fromkeys(["trans", "transa", "transb", "diag"], "N"),
    **{"side": "L", "uplo": "L", "alpha": 1, "beta": 0, "incx": 1, "incy": 1},
}


def elementwise(elements: int, read: int, written: int) -> float:
    """So many small blocks can take longer to hand out than to run."""
    handing_out = card().launch_seconds + math.ceil(elements / BLOCK_THREADS) * card().block_seconds
    return max(handing_out, transfers.pass_seconds(read, written))


def blas(name: str, sizes: dict[str, Any]) -> float:
    function = FUNCTIONS[name]
    usual = {key: value for key, value in USUAL_ARGUMENTS.items() if key in function.parameters}
    call = Call(function, usual | sizes)
    is_idle = not any(each.read for each in call.used_operands)
    return card().launch_seconds if is_idle else library.estimate_call(call).seconds


def factorising(n: int) -> float:
    return n * ROW_SECONDS + 2 / 3 * n**3 / (FACTORISING_REACH * card().peak_flops["f32"])


FORMULAS: dict[str, Callable[..., float]] = {
    "elementwise": elementwise,
    "pass": transfers.pass_seconds,
    "transfer": transfers.host_copy_seconds,
    "blas": blas,
    "factorising": factorising,
}
