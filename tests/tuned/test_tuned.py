"""The results of the tuned kernels, on the simulator and on a GPU."""

import itertools
import threading

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from course import tuned
from course.errors import CourseError
from course.tuned import batches, products, simulated
from course.tuned.tilings import PACES, TENSOR_TILINGS
from tests.tuned.products import (
    DEVICES,
    PRODUCTS,
    badly_scaled,
    check,
    job_of,
    on_host,
    on_tensor_cores,
    plan_of,
    with_tiling,
)

SCALARS = st.sampled_from([(1, 0), (-1.5, 0), (0.5, 2), (0, 3), (0, 0)])
seeded = settings(max_examples=8, derandomize=True, deadline=None)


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
@pytest.mark.parametrize(
    ("tiling", "orders", "slices"),
    list(zip(PACES, itertools.cycle(["CCC", "CFC", "FCC", "FFC"]), itertools.cycle([1, 1, 3]))),
)
def test_every_tiling(tiling, orders, slices, library):
    shape = (tiling.rows + 5, tiling.cols + 6, 3 * tiling.step - 3)
    check(with_tiling(tiling, slices), library, shape, (0.5, 2), orders, gap=3)


@pytest.mark.parametrize("library", DEVICES)
@pytest.mark.parametrize("tiling", TENSOR_TILINGS)
def test_every_tiling_on_tensor_cores(tiling, library):
    function = on_tensor_cores(tiling)
    check(function, library, (tiling.rows + 5, tiling.cols + 6, 37), (0.5, 2), gap=3)
    a, b = badly_scaled("along k", 9, 50)  # which the tensor-core kernel hands over to the ladder
    product = function(*map(pytest.importorskip(library).asarray, (a, b)))
    np.testing.assert_allclose(on_host(product), a @ b, atol=1e-4)


@pytest.mark.parametrize("library", DEVICES)
@pytest.mark.parametrize("k", [3_001, 20_000])
def test_a_long_k_is_split_and_gives_the_same_bits_each_time(k, library):
    a, b = badly_scaled("normal", 11, k)
    assert len(plan_of(tuned.RUNGS[6], a, b, a @ b).launches) == 2
    check(tuned.gemm, library, (11, 9, k), (0.5, 2), gap=1)
    a, b = map(pytest.importorskip(library).asarray, (a, b))
    assert (tuned.gemm(a, b) == tuned.gemm(a, b)).all()


@pytest.mark.gpu
def test_threads_and_streams_may_share_a_plan():
    import cupy

    a, b = map(cupy.asarray, badly_scaled("normal", 30, 9000))
    expected, results = tuned.gemm(a, b).get(), cupy.zeros((4, 50, 30, 30), "f4")
    cupy.cuda.Device().synchronize()

    def work(number):
        with cupy.cuda.Stream(non_blocking=True) if number % 2 else cupy.cuda.Stream.null:
            for c in results[number]:
                tuned.gemm(a, b, c, 2**number)

    threads = [threading.Thread(target=work, args=(number,)) for number in range(4)]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    cupy.cuda.Device().synchronize()
    assert all((results[i].get() == 2**i * expected).all() for i in range(4))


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
    "shape",
    [
        (1100, 1, 1, 1),
        (9, 32, 32, 32),
        (50, 13, 7, 5),
        (9, 70, 19, 67),
        (3, 50, 121, 128),
        (3, 40, 19, 130),
    ],
)
def test_whole_and_partial_groups(shape, dtype, library):
    check(tuned.gemm_shared_b, library, shape, (0.5, 2), "FFF", dtype=dtype)


def test_every_small_size_has_a_group_that_fits():
    for m, n, k, size in itertools.product(range(1, 33), range(1, 33), range(1, 33), (4, 8)):
        group, _ = batches.best_group(m, n, k, size)
        staged = max(each + 16 * (each % 64 == 0) for each in (m * k * size, m * n * size))
        assert 0 < group * staged <= 48 * 1024 - k * (n * size + 32)
        assert group * m * k * size % 16 == group * m * n * size % 16 == 0


@pytest.mark.parametrize("library", DEVICES)
@pytest.mark.parametrize("rung", [2, 6])
@pytest.mark.parametrize("order", "CF")
def test_views_with_no_neighbours_are_copied(order, rung, library):
    xp, values = pytest.importorskip(library), np.random.default_rng(0).random((3, 8, 8), "f4")
    a, b, whole = (xp.array(each, order=order) for each in values)
    tuned.gemm(a[::2, ::2], b[::2, 1::2], whole[::2, ::2], 1, 1, rung)
    tuned.gemm(a[::2, ::2], b[::2, 1::2], whole[1::2, :4], 1, 1, rung)
    product = values[0, ::2, ::2] @ values[1, ::2, 1::2]
    values[2, ::2, ::2] += product
    values[2, 1::2, :4] += product
    np.testing.assert_allclose(on_host(whole), values[2], rtol=1e-5)


def test_reversed_broadcast_and_interleaved_views():
    whole = np.random.default_rng(0).random((6, 12), np.float32)
    a, c, b = whole[::-1, :6], whole[:, 6:], np.broadcast_to(np.arange(6, dtype="f4"), (6, 6))
    for function in (tuned.gemm, tuned.gemm_tensor):
        np.testing.assert_allclose(function(a, b, c), a @ b, rtol=1e-5)
    np.testing.assert_allclose(tuned.gemm_shared_b(a[None, :, ::-1], b)[0], a[:, ::-1] @ b, 1e-5)


KINDS = ["normal", "positive", "tiny and huge", "rows and columns", "elements", "wild elements", "along k"]  # fmt: skip


@pytest.mark.parametrize("library", DEVICES)
@pytest.mark.parametrize("kind", KINDS)
def test_tensor_cores_are_as_accurate_as_sgemm(kind, library):
    xp = pytest.importorskip(library)
    given = badly_scaled(kind, 24 if xp is np else 2048, 2048)
    a, b = (xp.asarray(x.astype("f8")) for x in given)  # CuPy's own conversion drops subnormals
    exact, size = a @ b, abs(a) @ abs(b)
    a, b = map(xp.asarray, given)
    sgemm = tuned.gemm(a, b, rung=4) if xp is np else a @ b
    ours, theirs = (abs(c - exact) / size for c in (PRODUCTS["tensor"](a, b), sgemm))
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
        ours = on_host(PRODUCTS["tensor"](xp.asarray(a), xp.asarray(b)))
        np.testing.assert_allclose(ours, exact, rtol=5e-7)


def counts(job, a, b, c):
    return simulated.run(plan_of(job, a, b, c), a, b, c, 1, 0)[-1].counts


def test_ordinary_data_stays_on_the_tensor_cores():
    def requests(kind):
        a, b = badly_scaled(kind, 8, 256)
        return counts(tuned.TENSOR, a, b, np.empty((8, 8), "f4")).shared_requests

    assert (
        requests("normal")
        == requests("rows and columns")
        == requests("elements")
        < requests("along k") / 2
    )


def test_each_rung_cuts_its_count():
    a, c = np.ones((128, 128), "f4"), np.empty((128, 128), "f4")
    one, two, three, four, five = (counts(tuned.RUNGS[rung], a, a, c) for rung in range(1, 6))
    six = counts(job_of(lambda product, _: products.tiled(product, max(PACES), 1)), a, a, c)
    assert two.load_sectors < one.load_sectors / 6
    assert three.global_loads == two.global_loads / 32
    assert four.shared_requests < three.shared_requests / 3
    assert five.load_requests == four.load_requests / 4
    assert six.bank_conflicts == counts(tuned.TENSOR, a, a, c).bank_conflicts == 0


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
        ((M, M[0]), r"b\[:, None\]"),
        ((M[None], M), "gemm_shared_b"),
        ((M, M, None, np.complex64(1 + 2j)), "alpha must be a real"),
        ((M, M, M.copy(), 1, "2"), "beta must be a real"),
        ((M, M, None, 1, 0, 7), "1 to 6"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(CourseError, match=message):
        tuned.gemm(*arguments)


def test_scalars_may_be_numpys():
    assert (tuned.gemm(M, M, M.copy(), np.float32(2), np.array(3)) == 7).all()


def test_too_long_a_sum_is_not_called_endless():
    a = np.ones((1, 10**6), "f4")
    with pytest.raises(CourseError, match="k is too long"):
        tuned.gemm(a, a.T, rung=4)
