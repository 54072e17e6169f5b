"""--trace says what it shows and what it leaves out, and messages spell pointers as the call does."""

import re

import pytest

from tests.simulator.test_programs import gemm, run


def traced(body):
    return run(body, trace=True).stdout


def test_entries_that_are_left_out_are_announced():
    call = (
        "cublasSgemmStridedBatched(b, N, N, 1, 1, 1, &one, A, 1, 1, A, 1, 0, &zero, C, 1, 1, %d);"
    )
    assert "C, 1 x 1: the first 4 of its 9 entries are shown" in traced(call % 9)
    printed = traced(call % 4)
    assert "C, 1 x 1, entry 3, afterwards" in printed and "are shown" not in printed


def test_an_array_of_pointers_shows_each_entry():
    printed = traced(
        "float v[] = {5, 7}, *x[] = {A + 1, A, C, C + 1}, **X; cudaMemcpy(A, v, 8, IN);"
        "cudaMalloc(&X, 32); cudaMemcpy(X, x, 32, IN);"
        "cublasSgemmBatched(b, N, N, 1, 1, 1, &one, X, 1, X, 1, &zero, X + 2, 1, 2);"
    )
    assert (
        "entry 0, afterwards:\n      49\n    C, 1 x 1, entry 1, afterwards:\n      25\n" in printed
    )


def test_a_large_matrix_shows_its_corner():
    printed = traced(
        "float m[20], *M; for (int i = 0; i < 20; i++) m[i] = i; cudaMalloc(&M, 80); cudaMemcpy(M, m, 80, IN);"
        "cublasSgemm(b, N, N, 2, 1, 10, &one, M, 2, M, 10, &zero, C, 2);"
    )
    rows = "       0   2   4   6   8  10  12  14\n       1   3   5   7   9  11  13  15\n"
    assert f"A, 2 x 10, as cuBLAS reads it (its top left 2 x 8):\n{rows}" in printed


def test_no_argument_has_a_comma_inside():
    printed = traced(
        "static float big[2000]; float* M; cudaMalloc(&M, 8000); cudaMemcpy(M, big, 8000, IN);"
        "auto copy = cudaMemcpy; copy(M, big, 8000, IN); cudaFree(nullptr);"
    )
    assert "cudaMalloc(&M, size=8000)" in printed
    assert "cudaMemcpy(M, big, count=8000, HostToDevice)" in printed
    assert "source=0x" in printed and not re.search(r"\d,\d", printed)


def test_unwritten_elements_are_not_numbers():
    printed = traced(
        "cudaMemcpy(C, h, 12, IN); cublasSgemm(b, N, N, 2, 2, 2, &one, C, 2, A, 2, &zero, A + 8, 2);"
    )
    assert "      0  0\n      0  ?\n      ? marks" in printed and printed.count("? marks") == 1


@pytest.mark.parametrize(
    ("call", "turned"),
    [
        ("cublasSgemm(b, T, N, 2, 2, 2, &one, A, 2, A, 2, &one, A + 8, 2);", ["A"]),
        ("cublasSgemm(b, N, T, 2, 2, 2, &one, A, 2, A, 2, &one, A + 8, 2);", ["B"]),
        ("cublasSgemv(b, T, 2, 2, &one, A, 2, A, 1, &one, A + 8, 1);", ["A"]),
        ("cublasSsyr2k(b, CUBLAS_FILL_MODE_LOWER, T, 2, 2, &one, A, 2, A, 2, &one, A + 8, 2);", ["A", "B"]),
        ("cublasStrmm(b, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, T, CUBLAS_DIAG_UNIT, 2, 2, &one, A, 2, A, 2, C, 2);", ["A"]),
    ],
)  # fmt: skip
def test_an_operand_is_shown_before_its_op(call, turned):
    assert re.findall(r"(\w), 2 x \d, .* before CUBLAS_OP_T transposes it", traced(call)) == turned


@pytest.mark.parametrize(
    ("body", "advice"),
    [
        ("cublasSgemmBatched(b, N, N, 2, 2, 2, &one, &A, 2, &A, 2, &zero, &C, 2, 1);", "one pointer for each product"),
        ("cublasSgemmBatched(b, N, N, 2, 2, 2, &one, (const float* const*)&A, 2, &A, 2, &zero, &C, 2, 1);", "one pointer for each product"),
        (gemm(A="(float*)&A"), "Leave out the &"),
        ("cudaMemcpy(&A, h, 8, IN);", "Leave out the &"),
        ("cudaMemcpy(h, &A, 8, OUT);", "Leave out the &"),
        ("cudaMemset(&A, 0, 8);", "Leave out the &"),
        ("cudaFree(&A);", "Leave out the &"),
    ],
)  # fmt: skip
def test_the_address_of_a_device_pointer_is_not_that_pointer(body, advice):
    finding = run(body).findings[0]
    assert "`&A`" in finding.message and "`A`" not in finding.message
    assert advice in finding.advice


@pytest.mark.parametrize("direction", ["DeviceToDevice", "DeviceToHost"])
def test_a_pointer_that_is_copied_into_a_table_needs_its_ampersand(direction):
    table = "float** X; cudaMalloc(&X, 16);\n"
    finding = run(f"{table}cudaMemcpy(X + 1, &A, 8, cudaMemcpy{direction});").findings[0]
    assert finding.cause == "wrong-direction"
    assert "cudaMemcpyHostToDevice" in finding.advice and "Leave out" not in finding.advice
