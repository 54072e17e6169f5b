"""The wait for a whole program."""

from pathlib import Path

import numpy as np

from benchmarks.timing import python, seconds, summary

SAMPLES = Path(__file__).parent.parent / "tests" / "simulator" / "samples"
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


def course_run(text: str, *options: str) -> float:
    return python("-m", "course", "run", *options, input=text.encode())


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
