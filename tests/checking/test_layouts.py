"""An array's matrix is found inside its storage."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from course.authoring import Case, Expected, places
from course.checking.drawing import usual_cases
from course.checking.layouts import matrix_of, memory_indices
from course.errors import CourseError
from tests.built_in import COURSE

SIDES = st.integers(1, 5)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(SIDES, SIDES, st.integers(0, 3), st.sampled_from("CF"), st.sampled_from("CF"))
def test_a_layout_counts_in_memory(rows, columns, gap, order, array_order):
    lines, length = (rows, columns) if order == "C" else (columns, rows)
    where = places(rows, columns, length + gap, order)
    memory = np.arange(lines * (length + gap)) * 10.0
    array = memory.reshape((lines, length + gap), order=array_order)
    case = Case("", {"a": array}, {"a": Expected(array)}, layouts={"a": where})
    assert np.array_equal(matrix_of(case, "a", np.ascontiguousarray(array)), where * 10)
    assert np.array_equal(matrix_of(case, "a", memory_indices(array)), where)


@pytest.mark.parametrize(
    "name", ["shape-ld", "shape-either-order", "batch-strides", "batch-on-chip", "hunt-kernel"]
)
def test_the_matrices_of_a_stored_product_multiply(name):
    for case in usual_cases(COURSE.find(name).cases, 0)[:6]:
        arrays = {k: v for k, v in case.arguments.items() if isinstance(v, np.ndarray)}
        a, b, c = (matrix_of(case, key, value) for key, value in arrays.items())
        ((output, expected),) = case.expected.items()
        beta = case.arguments.get("beta", 0)
        wanted = case.arguments.get("alpha", 1) * (a @ b) + (beta * c if beta else 0)
        found = matrix_of(case, output, expected.value)
        assert found.shape == wanted.shape and np.allclose(found, wanted, atol=1e-3)


@pytest.mark.parametrize(
    ("name", "array", "shape"),
    [
        ("ld-copy", "a", (3, 2)),
        ("ld-copy", "b", (3, 2)),
        ("ld-blocks", "b", (4, 3)),
        ("ld-head", "c", (3, 4)),
        ("level3-herk", "c", (3, 3)),
        ("tiled-guards", "tile_a", (16, 16)),
        ("hunt-update", "a", (6, 7)),
    ],
)
def test_shapes_in_the_first_case(name, array, shape):
    case = usual_cases(COURSE.find(name).cases, 0)[0]
    assert matrix_of(case, array, case.arguments[array]).shape == shape


def test_a_layout_must_stay_inside_its_array():
    with pytest.raises(CourseError, match="layout of `a`"):
        Case("", {"a": np.zeros(4)}, {"a": Expected(np.zeros(4))}, layouts={"a": places(2, 3)})
