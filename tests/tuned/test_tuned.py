"""The ladder, the shared-B kernels and the tensor-core kernel, on the simulator and on a GPU."""

import functools
import itertools
import shutil
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from course import tuned
from course.cuda.compiler import ptx_for_gpu
from course.errors import CourseError, OldCardError
from course.gpu.device import require_instructions
from course.system import material
from course.tuned import calls, plans

PRODUCTS = {f"rung {r}": functools.partial(tuned.gemm, rung=r) for r in range(1, 7)}
PRODUCTS["tensor"] = tuned.gemm_tensor
DEVICES = ["numpy", pytest.param("cupy", marks=pytest.mark.gpu)]
SCALARS = st.sampled_from([(1, 0), (-1.5, 0), (0.5, 2), (0, 3), (0, 0)])
seeded = settings(max_examples=8, derandomize=True, deadline=None)


def on_host(array):
    return array if isinstance(array, np.ndarray) else array.get()


def embedded(xp, values, order, gap):
    """`values` as a view, in memory that is otherwise NaN."""
    flip = (lambda x: x.swapaxes(-1, -2)) if order == "F" else (lambda x: x)
    *outer, length = flip(values).shape
    whole = xp.full((*outer, length + gap), np.nan, values.dtype)
    view = flip(whole[..., gap // 2 : gap // 2 + length])
    view[...] = xp.asarray(values)
    return view, whole


def check(function, library, shape, scalars=(1, 0), orders="CCC", gap=0, dtype="f4"):
    xp, rng, (*batch, m, n, k) = pytest.importorskip(library), np.random.default_rng(0), shape
    a, b, c = (rng.normal(size=s).astype(dtype) for s in [(*batch, m, k), (k, n), (*batch, m, n)])
    alpha, beta = scalars
    exact = alpha * (a.astype("f8") @ b) + beta * c.astype("f8")
    bound = (k + 8) * np.finfo(dtype).eps * (abs(alpha) * (abs(a) @ abs(b)) + abs(beta * c))
    unread = [a if alpha else a * np.nan, b, c if beta else c * np.nan]
    (a, _), (b, _), (c, whole) = map(embedded, [xp] * 3, unread, orders, [gap] * 3)

    assert function(a, b, c, alpha, beta) is c
    assert (abs(on_host(c) - exact) <= bound).all()
    assert np.isnan(on_host(whole)).sum() == whole.size - c.size


@pytest.mark.parametrize("library", DEVICES)
@pytest.mark.parametrize("name", PRODUCTS)
@seeded
@given(st.tuples(*[st.integers(0, 140)] * 3), SCALARS, st.text("CF", min_size=3, max_size=3), st.integers(0, 5))  # fmt: skip
def test_any_product(name, library, shape, scalars, orders, gap):
    check(PRODUCTS[name], library, shape, scalars, orders, gap)


@pytest.mark.parametrize("library", DEVICES)
@pytest.mark.parametrize("name", PRODUCTS)
@pytest.mark.parametrize("shape", [(1, 1, 1), (129, 131, 99), (128, 128, 32), (2, 3, 0)])
def test_edges_of_tiles(name, library, shape):
    check(PRODUCTS[name], library, shape)


@pytest.mark.parametrize("library", DEVICES)
@pytest.mark.parametrize("tiling", plans.TILINGS + plans.TENSOR_TILINGS)
def test_every_tiling(tiling, library, monkeypatch):
    monkeypatch.setattr(plans, "best_tiling", lambda *_: tiling)
    function = tuned.gemm if tiling in plans.TILINGS else tuned.gemm_tensor
    check(function, library, (tiling.rows + 5, tiling.cols + 6, 37), (0.5, 2), gap=3)
    a, b = badly_scaled("along k", 9, 50)  # which the tensor-core kernel hands over to the ladder
    product = function(*map(pytest.importorskip(library).asarray, (a, b)))
    np.testing.assert_allclose(on_host(product), a @ b, atol=1e-4)


def test_tiles_suit_the_size():
    assert plans.best_tiling(plans.TILINGS, 4096, 4096, None).rows == 128
    assert plans.best_tiling(plans.TILINGS, 1000, 1500, None).rows == 96  # 132 tiles


@pytest.mark.parametrize("library", DEVICES)
@settings(seeded, max_examples=25)
@given(
    st.tuples(st.integers(0, 300), *[st.integers(0, 36)] * 3),
    SCALARS,
    st.sampled_from(["FFF", "CCC", "FCC", "CFF"]),
    st.sampled_from([0, 0, 3]),
    st.sampled_from(["f4", "f8"]),
)
def test_any_batch(library, shape, scalars, orders, gap, dtype):
    check(tuned.gemm_shared_b, library, shape, scalars, orders, gap, dtype)


@pytest.mark.parametrize("library", DEVICES)
@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize(
    "shape", [(1100, 1, 1, 1), (9, 32, 32, 32), (50, 13, 7, 5), (9, 70, 19, 67)]
)
def test_whole_and_partial_groups(shape, dtype, library):
    check(tuned.gemm_shared_b, library, shape, (0.5, 2), "FFF", dtype=dtype)


def test_every_small_size_has_a_group_that_fits():
    for m, n, k, size in itertools.product(range(1, 33), range(1, 33), range(1, 33), (4, 8)):
        group, _ = plans.best_group(m, n, k, size)
        staged = max(each + 16 * (each % 64 == 0) for each in (m * k * size, m * n * size))
        assert 0 < group * staged <= 48 * 1024 - k * (n * size + 32)
        assert group * m * k * size % 16 == group * m * n * size % 16 == 0


def test_reversed_broadcast_and_interleaved_views():
    whole = np.random.default_rng(0).random((6, 12), np.float32)
    a, c, b = whole[::-1, :6], whole[:, 6:], np.broadcast_to(np.arange(6, dtype="f4"), (6, 6))
    for function in (tuned.gemm, tuned.gemm_tensor):
        np.testing.assert_allclose(function(a, b, c), a @ b, rtol=1e-5)
    np.testing.assert_allclose(tuned.gemm_shared_b(a[None, :, ::-1], b)[0], a[:, ::-1] @ b, 1e-5)


def badly_scaled(kind, size, k):
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(size, k)), rng.normal(size=(k, size))

    def scales(decades, *shape):
        return 10 ** rng.uniform(-decades, decades, shape)

    inner = scales(15, k)
    a, b = {
        "normal": (a, b),
        "positive": (abs(a), abs(b)),
        "tiny and huge": (a * 1e-36, b * 1e30),
        "rows and columns": (a * scales(15, size, 1), b * scales(15, size)),
        "elements": (a * scales(3, size, k), b * scales(3, k, size)),
        "wild elements": (a * scales(15, size, k), b * scales(15, k, size)),
        "along k": (a * inner, b / inner[:, None]),
    }[kind]
    return a.astype("f4"), b.astype("f4")


KINDS = ["normal", "positive", "tiny and huge", "rows and columns", "elements", "wild elements", "along k"]  # fmt: skip


@pytest.mark.parametrize("library", DEVICES)
@pytest.mark.parametrize("kind", KINDS)
def test_tensor_cores_are_as_accurate_as_sgemm(kind, library):
    xp = pytest.importorskip(library)
    given = badly_scaled(kind, 24 if xp is np else 2048, 2048)
    a, b = (xp.asarray(x.astype("f8")) for x in given)  # CuPy's own conversion drops subnormals
    exact, size = a @ b, abs(a) @ abs(b)
    a, b = map(xp.asarray, given)
    sgemm = tuned.gemm(a, b) if xp is np else a @ b
    ours, theirs = (abs(c - exact) / size for c in (tuned.gemm_tensor(a, b), sgemm))
    assert ours.max() <= 2 * theirs.max()
    assert ours.mean() <= 2 * theirs.mean()


@pytest.mark.parametrize("library", DEVICES)
def test_infinities_and_extremes_behave_as_in_float(library):
    xp, top = pytest.importorskip(library), np.finfo("f4").max
    b = np.array([[1, 0, -2], [1, 1, 0.5]], "f4")
    for row in ([np.inf, 1], [np.nan, 1], [top, 0], [1e-45, 3e-45], [0, 0], [1e30, 1e-30]):
        a = np.array([row, [1, 2]], "f4")
        with np.errstate(all="ignore"):
            exact = (a.astype("f8")[:, :, None] * b).sum(axis=1).astype("f4")
        ours = on_host(tuned.gemm_tensor(xp.asarray(a), xp.asarray(b)))
        np.testing.assert_allclose(ours, exact, rtol=5e-7)


def counts(plan):
    return [calls.simulate(call) for call in plan][-1].counts


def test_ordinary_data_stays_on_the_tensor_cores():
    def requests(kind):
        a, b = badly_scaled(kind, 8, 256)
        return counts(plans.tensor(a, b, np.empty((8, 8), "f4"), 1, 0)).shared_requests

    assert (
        requests("normal")
        == requests("rows and columns")
        == requests("elements")
        < requests("along k") / 2
    )


def test_each_rung_cuts_its_count():
    a, c = np.ones((128, 128), "f4"), np.empty((128, 128), "f4")
    one, two, three, four, five, six = (counts(plans.ladder(a, a, c, 1, 0, r)) for r in range(1, 7))
    assert two.load_sectors < one.load_sectors / 6
    assert three.global_loads == two.global_loads / 32
    assert four.shared_requests < three.shared_requests / 3
    assert five.load_requests == four.load_requests / 4
    assert six.bank_conflicts == counts(plans.tensor(a, a, c, 1, 0)).bank_conflicts == 0


M = np.ones((2, 2), "f4")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((M.tolist(), M), "not a list"),
        ((M, M.astype("f8")), "float32, float64"),
        ((M, np.ones((3, 2), "f4")), r"\(2, 2\) and \(3, 2\)"),
        ((M, M, M), "overlaps"),
        ((M, M, np.ones((2, 3), "f4")), "must have the shape"),
        ((M, M, np.broadcast_to(np.float32(0), (2, 2))), "broadcast"),
        ((M, M, None, 1, 1), "pass a c"),
        ((M, M, None, 1, 0, 7), "1 to 6"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(CourseError, match=message):
        tuned.gemm(*arguments)


def test_only_the_tensor_kernel_is_too_new_for_a_t4():
    older = plans.ladder(M, M, M, 1, 0, 6) + plans.shared_b(M[None], M, M[None], 1, 0)
    for call in older:
        require_instructions(ptx_for_gpu(call.kernel.source(), 75), 75)
    ptx = ptx_for_gpu(plans.tensor(M, M, M, 1, 0)[-1].kernel.source(), 75)
    with pytest.raises(OldCardError, match=r"8\.0, and the card has 7\.5"):
        require_instructions(ptx, 75)


@pytest.mark.gpu
def test_an_old_card_says_so_and_simulates(monkeypatch):
    import cupy

    from course.gpu import kernels

    monkeypatch.setattr(kernels, "architecture", lambda: 75)
    monkeypatch.setattr(calls, "function_of", calls.function_of.__wrapped__)
    check(tuned.gemm, "cupy", (70, 65, 37))
    check(tuned.gemm_shared_b, "cupy", (70, 5, 6, 7), orders="FFF")
    with pytest.warns(match="too old"):
        assert isinstance(tuned.gemm_tensor(cupy.asarray(M), cupy.asarray(M)), cupy.ndarray)
        check(tuned.gemm_tensor, "cupy", (7, 6, 37), (0.5, 2))


def run_each_kernel_on_exact_allocations():
    import cupy

    cupy.cuda.set_allocator(None)  # a pool would hide an overrun
    for function in PRODUCTS.values():
        check(function, "cupy", (129, 131, 99), (0.5, 2))
    for tiling in plans.TILINGS + plans.TENSOR_TILINGS:
        plans.best_tiling = lambda *_, tiling=tiling: tiling
        function = tuned.gemm if tiling in plans.TILINGS else tuned.gemm_tensor
        check(function, "cupy", (133, 134, 37))
        function(*map(cupy.asarray, badly_scaled("along k", 70, 100)))
    for shape in [(50, 13, 7, 5), (9, 32, 32, 32), (9, 70, 19, 67)]:
        for dtype, gap in (("f4", 0), ("f8", 0), ("f4", 3)):
            check(tuned.gemm_shared_b, "cupy", shape, (0.5, 2), "FFF", gap, dtype)


@pytest.mark.gpu
@pytest.mark.skipif(not shutil.which("compute-sanitizer"), reason="needs compute-sanitizer")
@pytest.mark.parametrize("tool", ["memcheck", "racecheck", "initcheck", "synccheck"])
def test_compute_sanitizer_finds_nothing(tool):
    script = "from tests.tuned.test_tuned import *; run_each_kernel_on_exact_allocations()"
    command = ["compute-sanitizer", "--tool", tool, "--target-processes", "application-only", sys.executable, "-c", script]  # fmt: skip
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "SUMMARY: 0 " in done.stdout, done.stdout[:3000]


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
def test_nvcc_accepts_them_unchanged(tmp_path):
    big = np.ones((1, 40, 2), "f4")
    plan = [call for r in range(1, 7) for call in plans.ladder(M, M, M, 1, 0, r)]
    plan += plans.tensor(M, M, M, 1, 0) + plans.shared_b(big, M, big, 1, 0)
    for kernel in (
        call.kernel for call in [*plan, *plans.shared_b(big[:, :3], M, big[:, :3], 1, 0)]
    ):
        (tmp_path / "k.cu").write_text(kernel.source().text)
        folder = (material.KERNELS / kernel.file).parent
        command = ["nvcc", "-arch=sm_80", "-cubin", f"-I{folder}", "k.cu"]
        assert subprocess.run(command, cwd=tmp_path).returncode == 0


def test_a_header_in_the_current_folder_does_not_replace_the_kernels_own(tmp_path, monkeypatch):
    (tmp_path / "gemm.cuh").write_text("#error the wrong one")
    monkeypatch.chdir(tmp_path)
    assert ".entry" in ptx_for_gpu(calls.Kernel("ladder/1_naive.cu").source(), 80)
