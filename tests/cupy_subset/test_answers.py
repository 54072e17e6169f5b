"""A Python answer gets the subset, and its kernels get the simulator's checks."""

import pytest

from course.authoring import RESULT, Budget, Case, Exercise, Expected, matrix
from course.checking.check import check
from course.checking.verdict import Status
from course.cuda.source import Source


def cases(rng):
    stays = [Budget("bytes_read_back", 0, required=True)]
    for m, n in [(3, 4), (600, 7)]:
        a = matrix(rng, n, m + 2)[:, 1:-1].T
        expected = {RESULT: Expected(a.sum(axis=1), 1e-3)}
        yield Case(f"{m} x {n}", {"a": a}, expected, on_device=["a"], budgets=stays)


EXERCISE = Exercise("row-sums", "Row sums", "def row_sums(a)", cases)
WITH_A_KERNEL = '''import cupy as cp
kernel = cp.RawKernel(r"""
extern "C" __global__ void row_sums(const float* a, float* sums, int m, int n, float scale) {
    int row = blockIdx.x * 32 + threadIdx.x;
    if (row >= m) return;
    float sum = 0;
    for (int j = 0; j < n; j++) sum += a[row * n + j];
    sums[row] = scale * sum;
}""", "row_sums")
def row_sums(a):
    (m, n), sums = a.shape, cp.empty(len(a), cp.float32)
    kernel((m // 32 + 1,), (32,), (ARGUMENTS))
    return sums
'''
RIGHT = "a.copy(), sums, m, n, np.float32(1)"


def verdict_with(arguments=RIGHT, *edits):
    text = WITH_A_KERNEL.replace("ARGUMENTS", arguments)
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    return check(EXERCISE, Source(text))


def verdict_on(body):
    return check(EXERCISE, Source(f"import cupy as cp\ndef row_sums(a):\n    {body}"))


def test_an_argument_keeps_its_strides():
    body = "assert isinstance(a, cp.ndarray) and a.strides == (4, 4 * len(a) + 8); return a.sum(1)"
    assert verdict_on(body).status == Status.PASSED


@pytest.mark.parametrize("host", ["a.get()", "cp.asnumpy(a)", "np.array(a.tolist())"])
def test_a_budget_sees_the_host_do_the_work(host):
    verdict = verdict_on(f"return cp.asarray({host}.sum(1))")
    assert not verdict.earned and "Bytes read back" in verdict.failure.overspent[0]


def test_printing_is_no_copy():
    assert verdict_on("print(a, f'{a[0, 0]:.1f}'); return a.sum(1)").status == Status.PASSED


def test_an_error_brings_its_advice():
    [finding] = verdict_on("return a @ np.ones(4)").failure.findings
    assert (finding.line, finding.exception) == (3, "TypeError") and "cp.asarray" in finding.advice


def test_what_it_lacks_is_a_refusal():
    verdict = verdict_on("return cp.fft.fft(a)")
    assert verdict.is_refused and "Line 3" in verdict.problem and "cupy.fft" in verdict.problem


def test_an_answer_may_time_itself():
    body = "from cupyx.profiler import benchmark; benchmark(a.sum, n_repeat=2); return a.sum(1)"
    assert verdict_on(body).status == Status.PASSED


def test_a_right_kernel_passes():
    assert verdict_with().status == Status.PASSED


def test_a_kernels_lines_are_those_of_the_cell():
    findings = verdict_with(RIGHT, ("row >= m", "row > m")).failure.findings
    assert [(each.kind, each.line) for each in findings] == [("out-of-bounds", n) for n in (7, 8)]
    assert [each.line for each in verdict_with(RIGHT, ("sum = 0;", "sum = 0")).errors] == [6]


def test_right_results_show_that_a_transpose_was_meant():
    by_columns = ("row * n + j", "j * m + row")
    verdict = verdict_with("a.T.copy().T, sums, m, n, np.float32(1)", by_columns)
    assert verdict.status == Status.PASSED


def test_one_thread_earns_nothing():
    alone = (
        ("if (row >= m) return;", "if (row) return; for (; row < m; row++) {"),
        ("* sum;", "* sum; }"),
    )
    assert verdict_with(RIGHT, *alone).diagnosis.name == "one-thread"


def test_endless_work_ends():
    assert verdict_with(RIGHT, ("j++", "")).failure.findings[0].kind == "endless-loop"
    again = ("    kernel((m", "    while True: kernel((m")
    assert "300 times" in verdict_with(RIGHT, again).problem


@pytest.mark.parametrize("question", ["'launch', {}, [], {}", "'ran', 1, 2", "'seconds', 'x'"])
def test_nonsense_from_the_answers_process_is_refused(question):
    verdict = verdict_on(f"from course.cupy_subset.link import LINK; LINK.ask({question})")
    assert "interfered" in verdict.problem


def test_the_gaps_of_a_view_must_stay():
    [finding] = verdict_on("a.base[0] = 0; return a.sum(1)").failure.findings
    assert "between its own" in finding.message


def test_an_input_on_the_device_must_stay():
    assert verdict_on("a *= 2; return a.sum(1) / 2").failure.findings[0].kind == "input-changed"
