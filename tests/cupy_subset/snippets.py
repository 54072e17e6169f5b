"""Runs the snippets of snippets/*.txt, with whichever CuPy `import cupy` gives.

A snippet is a line, with any indented lines under it. It gives what it prints, and then a
description of its last expression, or of its error.
"""

import ast
import contextlib
import io
import re
import textwrap
import warnings
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).with_name("snippets")
NAMES = """
import numpy as np
import cupy as cp
import cupy.cublas, cupyx, cupyx.scipy.linalg
from cupyx.profiler import benchmark
h = np.arange(12, dtype=np.float32).reshape(3, 4)
a = cp.asarray(h)
f = cp.asarray(h, order="F")
b = cp.asarray(np.arange(8, dtype=np.float32).reshape(4, 2) - 3)
s = cp.asarray(np.array([[4.0, 1, 0], [1, 3, 1], [0, 1, 2]]))
t = cp.asarray(np.arange(24, dtype=np.float32).reshape(2, 3, 4))
v = cp.asarray(np.array([3, 1, 4, 2], np.float32))
i = cp.asarray(np.array([2, 0, 1, 2], np.int32))
z = cp.asarray(np.array([[1 + 2j, 3], [-1j, 2 - 1j]], np.complex64))
def kernel(parameters, body):
    code = f'extern "C" __global__ void k({parameters}) {{ int i = threadIdx.x; {body} }}'
    return cp.RawKernel(code, "k")
scale = kernel("float* x, float by", "x[i] *= by;")
"""


def snippets_in(path):
    found = re.findall(r"(?m)^([^\s#].*)((?:\n+  .*)*)", path.read_text())
    return [first + textwrap.dedent(rest) for first, rest in found]


def all_snippets():
    return [each for path in sorted(FOLDER.glob("*.txt")) for each in snippets_in(path)]


def describe(value, names):
    cp = names["cp"]
    if isinstance(value, tuple | list):
        return f"{type(value).__name__} of {'; '.join(describe(each, names) for each in value)}"
    if not isinstance(value, cp.ndarray | np.ndarray):
        return f"{type(value).__name__} {value!r}"
    place, host = "host", value
    if isinstance(value, cp.ndarray):
        place, host = "device", value.get()
        for name in "afbstviz":
            other = names[name]
            if isinstance(other, cp.ndarray) and value.size and value.data.mem is other.data.mem:
                place += f" at {name} + {value.data.ptr - other.data.ptr}"
    # The stride of an axis of one element means nothing.
    strides = [step for step, size in zip(value.strides, value.shape, strict=True) if size > 1]
    numbers = host.ravel().tolist()[:24]
    shown = " ".join(f"{x + 0:.5g}" if isinstance(x, float | complex) else str(x) for x in numbers)
    return f"{place} {value.dtype} {value.shape} {strides if value.size else []}: {shown}"


def output_of(snippet):
    names, printed = {}, io.StringIO()
    exec(NAMES, names)
    *statements, last = ast.parse(snippet).body
    with contextlib.redirect_stdout(printed), warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        try:
            exec(compile(ast.Module(statements, []), "snippet", "exec"), names)
            if isinstance(last, ast.Expr):
                value = eval(compile(ast.Expression(last.value), "snippet", "eval"), names)
                print(end="" if value is None else describe(value, names))
            else:
                exec(compile(ast.Module([last], []), "snippet", "exec"), names)
        except Exception as error:
            # The words are the compiler's own.
            words = "" if type(error).__name__ == "CompileException" else str(error).strip()
            print(end=f"{type(error).__name__}: {words}")
    kinds = sorted({each.category.__name__ for each in warned})
    return printed.getvalue() + "".join(f" [{kind}]" for kind in kinds)
