"""What a simple exercise gets for free: sizes, tolerances and diagnoses."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from course.authoring import Budget, ceil_div, forbid, matches, simple_exercise
from course.authoring.diagnoses import general
from course.authoring.sizes import allowed_values, sizes_for_cases
from course.checking.check import check
from course.cuda.source import Source
from tests.packs import SUMS_SOLUTION

SUMS = simple_exercise(
    "sums", "", "__global__ void block_sums(const float* x, float* sums, int n)",
    sizes={"n": (1, 3000)}, inputs=lambda n: {"x": n}, launch=lambda n: (ceil_div(n, 128), 128),
    reference=lambda x: np.add.reduceat(x, range(0, len(x), 128)),
)  # fmt: skip
TOTAL = simple_exercise(
    "total", "", "double total(const double* x, int n)",
    sizes={"n": (1, 3000)}, inputs=lambda n: {"x": n}, reference=lambda x: x.sum(),
)  # fmt: skip
TOTAL_SOLUTION = """
__global__ void add(const double* x, double* sum, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) atomicAdd(sum, x[i]);
}
double total(const double* x, int n) {
    double *d_x, *d_sum, sum = 0;
    cudaMalloc(&d_x, n * sizeof(double)); cudaMalloc(&d_sum, 8); cudaMemset(d_sum, 0, 8);
    cudaMemcpy(d_x, x, n * sizeof(double), cudaMemcpyHostToDevice);
    add<<<(n + 255) / 256, 256>>>(d_x, d_sum, n);
    cudaMemcpy(&sum, d_sum, 8, cudaMemcpyDeviceToHost);
    cudaFree(d_x); cudaFree(d_sum);
    return sum;
}"""
COPY = simple_exercise(
    "copy", "", "__global__ void copy(const int* a, int* b, int m, int n)",
    sizes={"m": (1, 99), "n": (1, 99)}, inputs=lambda m, n: {"a": (m, n)}, reference=lambda a: a,
    launch=lambda m, n: (m, 128),
)  # fmt: skip
COPY_SOLUTION = """__global__ void copy(const int* a, int* b, int m, int n) {
    int i = blockIdx.x, j = threadIdx.x;
    if (j < n) b[i * n + j] = a[i * n + j];
}"""
STATS = simple_exercise(
    "stats", "", "def stats(x, k)", sizes={"n": (2, 500), "k": [1, 2]}, inputs=lambda n: {"x": n},
    reference=lambda x, k: (int(np.argmax(x)), x.mean() * k, np.cumsum(x)),
)  # fmt: skip
STATS_SOLUTION = (
    "def stats(x, k):\n    return np.argmax(x), k * sum(x) / len(x), np.add.accumulate(x)"
)
HALF = simple_exercise(
    "half", "", "def half(n)", sizes={"n": (2, 99, 2)}, reference=lambda n: n // 2
)
SOLUTIONS = {
    "sums": SUMS_SOLUTION,
    "total": TOTAL_SOLUTION,
    "copy": COPY_SOLUTION,
    "stats": STATS_SOLUTION,
}
SOLUTIONS["half"] = "def half(n):\n    return n // 2"

ALONE = "if (t == 0) { float s = 0; for (int j = i; j < min(n, i + 128); j++) s += x[j]; sums[blockIdx.x] = s; } return; part[t] ="
SLIPS = [
    (SUMS, "", "", None), (TOTAL, "", "", None), (COPY, "", "", None), (STATS, "", "", None), (HALF, "", "", None),
    (SUMS, "half /= 2", "half /= 1", "endless-loop"),
    (SUMS, "__syncthreads();", "if (t < half) __syncthreads(); if (half == 1) __syncthreads();", "divergent-barrier"),
    (SUMS, "part[128]", "part[64]", "outside-shared"),
    (SUMS, "i < n ?", "i <= n ?", "outside-array"),
    (SUMS, "part[t] = i", "part[t / 2] = i", "lost-update"),
    (SUMS, "if (t == 0) sums", "__shared__ float s; s = t; if (t == 0) sums[blockIdx.x] = s; else if (n < 0) sums", "shared-collides"),
    (STATS, "np.add.accumulate(x)", "np.cumsum(x).tolist()", None),
    (TOTAL, "    add<<<(n + 255) / 256, 256>>>(d_x, d_sum, n);\n    cudaMemcpy(&sum, d_sum, 8, cudaMemcpyDeviceToHost);", "add<<<1, 32>>>(d_x, d_sum, 1); cudaMemcpy(&sum, d_sum, 8, cudaMemcpyDeviceToHost); for (int i = 1; i < n; i++) sum += x[i];", "host-computes"),
    (SUMS, "__syncthreads();", "", "no-barrier-after-load"),
    (SUMS, "if (t < half) part[t] += part[t + half];", "float s = part[t] + part[t ^ half]; part[t] = s;", "no-barrier-after-use"),
    (SUMS, "part[t] = i < n ? x[i] : 0.0f;", "if (i < n) part[t] = x[i];", "shared-unset"),
    (SUMS, "sums[blockIdx.x] =", "sums[blockIdx.x] +=", "global-unset"),
    (SUMS, "part[t] = i < n ? x[i] : 0.0f;", "float v; if (i < n) v = x[i]; part[t] = v;", "unset-variable"),
    (SUMS, "sums[blockIdx.x]", "sums[0]", "outputs-collide"),
    (SUMS, "if (t == 0)", "if (t == 0 && i + 128 <= n)", "edges-unwritten"),
    (SUMS, "part[t] = i", ALONE + " i", "one-thread"),
    (COPY, "b[i * n + j]", "b[j * m + i]", "transposed"),
    (TOTAL, "(d_x, d_sum, n)", "(x, d_sum, n)", "memories-mixed"),
    (TOTAL, "n * sizeof(double)", "n", "size-in-elements"),
    (TOTAL, "(n + 255) / 256, 256", "1, n", "launch-refused"),
    (TOTAL, "cudaMemcpy(&sum, d_sum, 8, cudaMemcpyDeviceToHost);", "", "not-copied-out"),
    (TOTAL, "cudaFree(d_x);", "", "leak"),
    (TOTAL, "sum, x[i])", "sum, (float)x[i])", "precision-lost"),
    (TOTAL, "sum = 0;", "sum = 0; for (int i = 0; i < n; i++) sum += x[i]; return sum;", "not-on-device"),
    (TOTAL, "if (i < n) atomicAdd(sum, x[i]);", "if (!i) for (; i < n; i++) *sum += x[i];", "one-thread"),
    (TOTAL, "return sum;", "sum = 0; for (int i = 0; i < n; i++) sum += x[i]; return sum;", "host-computes"),
    (HALF, "//", "/", "not-whole-numbers"),
]  # fmt: skip


@pytest.mark.parametrize(
    ("exercise", "old", "new", "diagnosis"), SLIPS, ids=[f"{s[0].id} {s[3]}" for s in SLIPS]
)
def test_verdicts(exercise, old, new, diagnosis):
    assert old in SOLUTIONS[exercise.id]
    verdict = check(exercise, Source(SOLUTIONS[exercise.id].replace(old, new)), strict=True)
    assert (verdict.diagnosis and verdict.diagnosis.name) == diagnosis, verdict
    assert (verdict.status == "passed") == (diagnosis is None), verdict


def test_each_general_diagnosis_is_tried_above():
    offered = {idea.name for each in (TOTAL, HALF) for idea in general.suited_to(each)}
    needing_a_grid = {"axes-swapped", "z-swapped"}  # tests/simulator/test_axes.py tries these
    assert offered <= {slip[3] for slip in SLIPS} | needing_a_grid


def test_a_maximum_that_starts_from_zero_fails():
    exercise = simple_exercise(
        "max", "", "__global__ void block_sums(const float* x, float* sums, int n)",
        sizes={"n": (1, 128)}, inputs=lambda n: {"x": n}, launch=lambda: (1, 128), reference=lambda x: x.max(),
    )  # fmt: skip
    text = SUMS_SOLUTION.replace("+= part[t + half]", "= fmaxf(part[t], part[t + half])")
    assert "negative" in check(exercise, Source(text)).failure.label
    assert check(exercise, Source(text.replace("0.0f", "-INFINITY"))).earned


RULES = st.tuples(st.integers(0, 300), st.integers(0, 5000), st.integers(1, 40)).map(
    lambda rule: (rule[0], rule[0] + rule[1], rule[2])
) | st.lists(st.integers(1, 999), min_size=1, max_size=5)


@given(st.dictionaries(st.sampled_from("mnkpq"), RULES, min_size=1), st.integers(0, 99))
def test_sizes_keep_to_their_rules_and_reach_both_ends(rules, seed):
    allowed = {name: allowed_values(name, rule) for name, rule in rules.items()}
    sizes = sizes_for_cases(allowed, np.random.default_rng(seed))
    assert len(sizes) == len(sizes_for_cases(allowed, np.random.default_rng(0)))
    for name, values in allowed.items():
        used = {each[name] for each in sizes}
        assert {values[0], values[-1]} <= used <= set(values)


def in_order(terms):
    return np.cumsum(terms, axis=-1, dtype=terms.dtype)[..., -1]


COMPUTATIONS = {  # the reference, and the same in the working precision and the worst order
    "sum": (lambda a: a.sum(1), in_order),
    "squares": (lambda a: (a * a).sum(1), lambda a: in_order(a * a)),
    "product": (lambda a: a @ a[0], lambda a: in_order(a * a[0])),
    "softmax": (lambda a: np.exp(a[:, 0]) / np.exp(a).sum(1), lambda a: np.exp(a[:, 0]) / in_order(np.exp(a))),
    "threshold": (lambda a: (a * (a >= 1)).sum(1), lambda a: in_order(a * (a >= 1))),
}  # fmt: skip


@given(
    st.sampled_from(sorted(COMPUTATIONS)),
    st.sampled_from(["float", "double"]),
    st.integers(0, 10**6),
)
def test_tolerances_allow_rounding_and_not_a_dropped_term(name, kind, seed):
    reference, working = COMPUTATIONS[name]
    exercise = simple_exercise(
        "x", "", f"void f(const {kind}* a, {kind}* y, int m, int n)",
        sizes={"m": (1, 300), "n": (2, 2000)}, inputs=lambda m, n: {"a": (m, n)}, reference=reference,
    )  # fmt: skip
    cases = exercise.cases(np.random.default_rng(seed))
    assert all(matches(working(case.arguments["a"]), case.expected["y"]) for case in cases)
    ragged = next(case for case in cases if case.arguments["m"] == 70)
    assert not matches(working(ragged.arguments["a"][:, :-1]), ragged.expected["y"])
    coarser = np.float16 if kind == "float" else np.float32
    assert not matches(working(ragged.arguments["a"].astype(coarser)), ragged.expected["y"])


START = "__global__ void f(const float* in, float* sums, int n) { __shared__ float s[THREADS]; int t = threadIdx.x, i = blockIdx.x * THREADS + t; float v = i < n ? in[i] : 0;"
LOAD, STORE = "s[t] = v; __syncthreads();", "if (t == 0) sums[blockIdx.x] = s[0]; }"
METHODS = {
    "sequential": (LOAD + "for (int k = THREADS / 2; k; k /= 2) { if (t < k) s[t] += s[t + k]; __syncthreads(); }", True),
    "interleaved": (LOAD + "for (int k = 1; k < THREADS; k *= 2) { if (t % (2 * k) == 0) s[t] += s[t + k]; __syncthreads(); }", True),
    "shuffles": ("if (!t) s[0] = 0; __syncthreads(); for (int k = 16; k; k /= 2) v += __shfl_down_sync(~0u, v, k); if (t % 32 == 0) atomicAdd(s, v); __syncthreads();", True),
    "atomics": ("if (!t) s[0] = 0; __syncthreads(); atomicAdd(s, v); __syncthreads();", False),
    "serial": (LOAD + "if (!t) for (int j = 1; j < THREADS; j++) s[0] += s[j];", False),
    "barrier in the if": (LOAD + "for (int k = THREADS / 2; k; k /= 2) if (t < k) { s[t] += s[t + k]; __syncthreads(); }", False),
}  # fmt: skip


@pytest.mark.parametrize("threads", [128, 256, 1024])
@pytest.mark.parametrize("method", METHODS)
def test_the_manuals_budgets_tell_a_tree_from_lazier_methods(method, threads):
    def budgets(n):
        warps = ceil_div(n, threads) * threads // 32
        return [
            Budget("atomics", warps),
            Budget("shared_requests", 24 * warps),
            *forbid("barriers_missed"),
        ]

    exercise = simple_exercise(
        "f", "", "__global__ void f(const float* in, float* sums, int n)",
        sizes={"n": (1, 3000)}, inputs=lambda n: {"in": n}, launch=lambda n: (ceil_div(n, threads), threads),
        reference=lambda in_, n: np.add.reduceat(in_, range(0, n, threads)), budgets=budgets,
    )  # fmt: skip
    body, is_wanted = METHODS[method]
    verdict = check(exercise, Source(f"#define THREADS {threads}\n{START}{body}{STORE}"))
    assert (verdict.status == "passed") == is_wanted, verdict
    assert is_wanted or verdict.failure.overspent


def test_a_missing_header_is_named_without_the_checks_own_errors():
    exercise = simple_exercise(
        "f", "", "float f(cublasHandle_t h, const float* d_x, int n)",
        sizes={"n": (1, 99)}, inputs=lambda n: {"d_x": n}, reference=lambda d_x: d_x @ d_x,
    )  # fmt: skip
    text = exercise.signature + "{ float r; cublasSdot(h, n, d_x, 1, d_x, 1, &r); return r; }"
    problem = check(exercise, Source(text)).problem
    assert (
        "#include <cublas_v2.h>" in problem
        and "not support" not in problem
        and "the check" not in problem
    )
    assert check(exercise, Source(f"#include <cublas_v2.h>\n{text}")).earned
