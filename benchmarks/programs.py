"""The wait for a whole program, and for each exercise's check.

python benchmarks/programs.py
"""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from course.checking.check import check
from course.cuda.compiler import Source
from course.lessons import catalogue

SAMPLES = Path(__file__).parent.parent / "tests" / "samples"
LARGE = """#include <cublas_v2.h>
#include <vector>
int main() {
    const int n = 2048;
    const double one = 1, zero = 0;
    std::vector<double> a(n * n), c(n * n);
    for (int i = 0; i < n * n; i++) a[i] = i % 7 - 3;
#ifndef HOST_ONLY
    double *A, *B, *C;
    cublasHandle_t handle;
    cublasCreate(&handle);
    for (double** p : {&A, &B, &C}) cudaMalloc(p, 8 * n * n);
    for (double* p : {A, B}) cudaMemcpy(p, a.data(), 8 * n * n, cudaMemcpyHostToDevice);
    cublasDgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, A, n, B, n, &zero, C, n);
    cudaMemcpy(c.data(), C, 8 * n * n, cudaMemcpyDeviceToHost);
#endif
    printf("%g", a[rand() % n] + c[rand() % n]);
}"""


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def course_run(text: str, *options: str) -> float:
    command = [sys.executable, "-m", "course", "run", *options]
    return seconds(
        lambda: subprocess.run(command, input=text.encode(), capture_output=True, check=True)
    )


def check_seconds(name: str) -> float:
    exercise = catalogue.find(name)
    edited = Source(catalogue.solution(exercise) + "\n" * next(EDITS))
    return seconds(lambda: check(exercise, edited))


EDITS = iter(range(10**6))


def summary(title: str, times: dict[str, float]) -> None:
    slowest = max(times, key=times.__getitem__)
    median = statistics.median(times.values())
    print(
        f"{title} ({len(times)}): median {median:.2f} s, slowest {times[slowest]:.2f} s ({slowest})"
    )


def main() -> None:
    programs = {path.name: path.read_text() for path in sorted(SAMPLES.glob("*.fixed.cu"))}
    summary(
        "course run",
        {name: min(course_run(text) for _ in range(2)) for name, text in programs.items()},
    )

    a = np.ones((2048, 2048))
    whole, host = (
        min(course_run(LARGE, *flags) for _ in range(3)) for flags in ([], ["-DHOST_ONLY"])
    )
    product = min(seconds(lambda: a @ a.copy()) for _ in range(3))
    print(f"2048 Dgemm: {whole:.2f} s; without CUDA {host:.2f} s; NumPy's product {product:.2f} s")

    times: dict[str, dict[str, float]] = {}
    for name, exercise in catalogue.EXERCISES.items():
        kind = (
            "kernel"
            if exercise.is_kernel
            else "host function"
            if exercise.language == "cuda"
            else "Python"
        )
        times.setdefault(kind, {})[name] = min(check_seconds(name) for _ in range(2))
    for kind, each in times.items():
        summary(f"check of an edited {kind} answer", each)


if __name__ == "__main__":
    main()
