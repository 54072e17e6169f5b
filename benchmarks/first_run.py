"""The first verdict of each kind after installing, with every cache empty."""

import os
import sys
import tempfile

from benchmarks.timing import printed, run_cell, seconds

VECTOR = "#include <vector>\nstd::vector<int> unused(1);\n"
ANSWERS = {
    "kernel": ("first-index", ""),
    "tensor-core kernel": ("tensor-pipeline", ""),
    "Python function": ("first-blocks", ""),
    "host function": ("order-gemm", ""),
    "host function with a kernel": ("first-copies", ""),
    "host function with the C++ library": ("order-gemm", VECTOR),
    "host function with both": ("first-copies", VECTOR),
}


def measure(kind: str) -> None:
    from tests.built_in import COURSE

    name, extra = ANSWERS[kind]
    cell = f"%%exercise {name}\n{extra}{COURSE.solution(COURSE.find(name))}"
    run_cell("%load_ext course")
    shown: list[str] = []
    taken = seconds(lambda: shown.append(run_cell(cell)))
    assert "PASSED" in shown[0]
    print(f"first verdict on a {kind}: {taken:.1f} s")


def main() -> None:
    for kind in ANSWERS:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as cache:
            empty = {"COURSE_CACHE": cache, "NUMBA_CACHE_DIR": cache}
            print(printed("first_run", kind, env=os.environ | empty))


if __name__ == "__main__":
    measure(sys.argv[1])
