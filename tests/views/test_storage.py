"""The picture of a matrix and its memory."""

import itertools

import numpy as np
import pytest

from course import blas
from course.views.storage import SHAPES, matrix_and_memory, reading


@pytest.mark.parametrize(
    ("shape", "order", "op"), [*itertools.product(SHAPES.values(), "CF", "NT")]
)
def test_the_matrix_shown_is_the_one_that_gemm_multiplies_by(shape, order, op):
    m, k = shape
    shown, c = reading(m, k, order, op), np.empty((m, k), order="F")
    blas.dgemm(op, "N", m, k, k, 1, shown.memory.astype(float), shown.lda, np.eye(k), k, 0, c, m)
    assert np.array_equal(c, shown.memory[shown.after_op])
    assert (shown.outcome == "your matrix") == (order + op in ("FN", "CT"))


def test_row_major_is_misread_as_the_transpose_only_when_square():
    wide = reading(2, 3, "C", "N")
    assert wide.memory[wide.after_op].tolist() == [[1, 3, 5], [2, 4, 6]]
    assert "scramble" in wide.outcome and "transpose" in reading(3, 3, "C", "N").outcome


def test_a_smaller_shape_pulls_the_position_back():
    controls, picture = matrix_and_memory().children
    shape, _, _, position = controls.children
    shape.value = "3 by 4"
    position.value = 11
    shape.value = "2 by 3"
    assert "Position 5 holds 6" in picture.value
