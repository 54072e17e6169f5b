"""An exercise whose answer is a C++ host function."""

import pytest

from course.authoring import Product
from course.authoring.diagnoses import products
from course.authoring.inputs import matrix
from course.checking.check import check
from course.checking.exercise import Budget, Case, Exercise
from course.checking.verdict import Status
from course.cuda.source import Source
from course.device.arrays import unwritten
from course.rendering import render

SIGNATURE = "void multiply(cublasHandle_t handle, const float* a, const float* d_b, float* c, int m, int n, int k)"
RIGHT = f"""#include <cublas_v2.h>
{SIGNATURE} {{
    float *d_a, *d_c, one = 1, zero = 0;
    cudaMalloc(&d_a, m * k * 4); cudaMalloc(&d_c, m * n * 4);
    cudaMemcpy(d_a, a, m * k * 4, cudaMemcpyHostToDevice);
    cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one, d_b, n, d_a, k, &zero, d_c, n);
    cudaMemcpy(c, d_c, m * n * 4, cudaMemcpyDeviceToHost);
    cudaFree(d_a); cudaFree(d_c);
}}"""


def cases(rng):
    for m, n, k in [(3, 3, 3), (1, 1, 1), (9, 12, 7)]:
        task = Product(matrix(rng, m, k), matrix(rng, k, n))
        arguments = {"a": task.a, "d_b": task.b, "c": unwritten((m, n)), "m": m, "n": n, "k": k}
        yield Case(
            f"{m}, {n}, {k}",
            arguments,
            {"c": task.value()},
            on_device=["d_b"],
            budgets=[Budget("bytes_leaked", 0)],
            facts={"product": task},
        )


EXERCISE = Exercise("multiply", "Multiply", SIGNATURE, cases, [products.OTHER_ORDER], ["?"], "!")


@pytest.mark.parametrize(
    ("old", "new", "status", "words"),
    [
        ("", "", Status.PASSED, ""),
        ("cudaFree(d_a);", "", Status.PARTLY_PASSED, "Bytes leaked: 4"),
        (
            "n, m, k, &one, d_b, n, d_a, k, &zero, d_c, n",
            "m, n, k, &one, d_a, m, d_b, k, &zero, d_c, m",
            Status.FAILED,
            "the result is B·A",
        ),
        ("d_a, k,", "a, k,", Status.FAILED, "Line 7: cublasSgemm needs B in device memory"),
        ("cudaFree(d_c);", "cudaFree((void*)d_b);", Status.FAILED, "freed `d_b`"),
        ("cudaFree(d_c);", "exit(0);", Status.FAILED, "ended before"),
        ("cudaFree(d_c);", "while (one) {}", Status.FAILED, "still running"),
        ("float* c", "double* c", Status.FAILED, "does not define just that"),
        ("one = 1", "one = ", Status.FAILED, "cell:4:"),
    ],
)
def test_verdict(old, new, status, words):
    verdict = check(EXERCISE, Source(RIGHT.replace(old, new), first_line=2))
    assert verdict.status == status and words in render.text("verdict", verdict=verdict)
