"""Which kernel each product gets, on cards that need not be here."""

import gzip
import json
import statistics

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from course import tuned
from course.tuned import choices
from course.tuned.choices import Problem
from course.tuned.launches import Card
from course.tuned.tilings import Tiling
from tests import RECORDED
from tests.tuned.products import HOPPER, TURING, plan_of

SIDES = st.floats(0, 24).map(lambda power: round(2**power))


def files(job, shape, card, order="C", dtype="f4"):
    """Only the layouts matter, so the arrays have no memory."""
    *batch, m, n, k = shape
    size = np.dtype(dtype).itemsize

    def array(*sizes):
        rows, columns = sizes[-2:]
        steps = (rows * columns, *((columns, 1) if order == "C" else (1, rows)))[-len(sizes) :]
        return np.lib.stride_tricks.as_strided(np.empty(0, dtype), sizes, np.multiply(steps, size))

    plan = plan_of(job, array(*batch, m, k), array(k, n), array(*batch, m, n), card)
    return [launch.kernel.file.split("/")[1].removesuffix(".cu") for launch in plan.launches]


@given(SIDES, SIDES, SIDES, st.booleans(), st.booleans(), st.sampled_from([HOPPER, TURING]))
def test_slices_cover_k_and_fit_in_the_grid_and_in_memory(m, n, k, flip_a, flip_b, card):
    _, tiling, slices = choices.best_plain(Problem(m, n, k, flip_a, flip_b), card)
    length = tiling.slice_length(k, slices)
    assert (slices - 1) * length < k <= slices * length
    assert slices == 1 or (slices < 2**16 and slices * m * n <= choices.MOST_PARTIAL_SUMS)


@pytest.mark.parametrize(
    ("shape", "theirs"), [((1371, 3458, 1330), 268), ((157, 2327, 43872), 479)]
)
def test_sums_are_short_enough_for_twice_the_error_of_cublas(shape, theirs):
    """`theirs` is the length of cuBLAS's sums, from its error on an H200. Errors go as the root."""
    _, tiling, slices = choices.best_plain(Problem(*shape), HOPPER)
    assert shape[2] / slices / tiling.layers < 4 * theirs


@pytest.mark.parametrize("shape", [(2048, 2048, 2048), (4096, 4096, 4096), (8192, 1024, 2048)])
def test_a_product_that_fills_the_gpu_is_not_split(shape):
    assert choices.best_plain(Problem(*shape), HOPPER).slices == 1


def test_the_choice_is_near_the_best_recorded_time():
    losses = []
    for row in json.loads(gzip.decompress((RECORDED / "tilings.json.gz").read_bytes()))["rows"]:
        times = {(Tiling(*tiling), slices): time for tiling, slices, time in row["times"]}
        chosen = choices.best_plain(Problem(*row["problem"]), HOPPER)[1:]
        if chosen in times and min(times.values()) > choices.PYTHONS_TIME[1]:
            losses.append(times[chosen] / min(times.values()))
    assert len(losses) > 200
    assert statistics.geometric_mean(losses) < 1.05 and max(losses) < 1.5


@pytest.mark.parametrize(
    ("shape", "card", "expected"),
    [
        ((4096, 4096, 4096), HOPPER, ["split", "hopper"]),
        ((4096, 4096, 4096), Card(108, 80), ["split", "multiply"]),
        ((4096, 4096, 4096), Card(148, 100), ["split", "multiply"]),
        ((4096, 4096, 1024), TURING, ["6_warp_tiles"]),
        ((128, 128, 65536), HOPPER, ["partial_products", "add_partials"]),
        ((64, 64, 64), HOPPER, ["6_warp_tiles"]),
    ],
)
def test_tensor_cores_are_used_where_they_pay(shape, card, expected):
    assert files(tuned.TENSOR, shape, card) == expected


@pytest.mark.parametrize(
    ("size", "order", "dtype", "card", "expected"),
    [
        (13, "C", "f4", TURING, "small"),
        (32, "C", "f4", HOPPER, "small"),
        (32, "C", "f8", HOPPER, "medium"),
        (32, "C", "f8", TURING, "small"),
        (57, "F", "f4", HOPPER, "medium"),
        (128, "C", "f8", HOPPER, "medium"),
        (57, "C", "f4", TURING, "6_warp_tiles"),
        (57, "F", "f8", Card(128, 89), "large"),
        (129, "F", "f4", HOPPER, "large"),
    ],
)
def test_a_batch_gets_a_kernel_that_suits_the_card(size, order, dtype, card, expected):
    assert files(tuned.SHARED_B, (1000, size, size, size), card, order, dtype) == [expected]
