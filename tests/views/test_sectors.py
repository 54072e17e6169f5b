"""The values that the widget on warps and sectors shows."""

import numpy as np
import pytest

import course
from course.views import sectors

AXES = course.load("shape_axes.cu")


@pytest.mark.parametrize(
    ("kernel", "block", "ld", "warp", "counts"),
    [
        ("x_is_col", (32, 8), 32, 0, [1, 4, 4]),
        ("x_is_row", (32, 8), 32, 0, [32, 1, 32]),
        ("x_is_col", (16, 16), 32, 0, [2, 2, 4]),
        ("x_is_col", (32, 8), 33, 1, [1, 4, 5]),
    ],
)
def test_sectors_of_a_b_and_c(kernel, block, ld, warp, counts):
    requests = sectors.requests_of(AXES[kernel], block, ld)[warp][0]
    assert [len(request.sectors) for request in requests] == counts


@pytest.mark.parametrize("kernel", ["x_is_col", "x_is_row"])
def test_pictures_add_up_to_the_simulators_counts(kernel):
    block, ld = (16, 16), 35
    arrays = [np.ones((sectors.SIDE, ld), np.float32) for _ in "abc"]
    counts = AXES[kernel][1, block].simulate(*arrays, sectors.STEPS, ld).counts
    warps = sectors.requests_of(AXES[kernel], block, ld)
    loads = [request for warp in warps for step in warp for request in step if not request.write]
    assert sum(len(request.sectors) for request in loads) == counts.load_sectors
    assert sum(len(warp[0][-1].sectors) for warp in warps) == counts.store_sectors
    for request in loads:
        moved = np.count_nonzero(request.memory(ld) >= sectors.WASTED)
        assert moved * sectors.FLOAT_BYTES == request.bytes_moved
