"""The pictures of the tensor-core lesson."""

import numpy as np
import pytest

from course.views import fragments


@pytest.mark.parametrize("inputs", fragments.PER_REGISTER)
def test_layouts_are_those_of_the_ptx_manual(inputs):
    packed, (a, b, c) = fragments.PER_REGISTER[inputs], fragments.layouts(inputs).values()
    row, p = np.indices((16, 8 * packed))
    assert np.array_equal(a, [row % 8 * 4 + p // packed % 4, row // 8 + p // (4 * packed) * 2])
    p, col = np.indices((8 * packed, 8))
    assert np.array_equal(b, [col * 4 + p // packed % 4, p // (4 * packed)])
    row, col = np.indices((16, 8))
    assert np.array_equal(c, [row % 8 * 4 + col // 2, row // 8 * 2 + col % 2])


def test_the_sentence_names_a_lanes_elements():
    assert (
        "Lane 13 holds rows 3, 11 of columns 2, 3, 10, 11 in A; rows 2, 3, 10, 11 of column 3 in B; "
        "and rows 3, 11 of columns 2, 3 in C."
    ) in fragments.draw(13, "half")


def test_errors_are_relative_and_the_worst():
    def spoiled(a, b):
        c = a.astype(np.float64) @ b
        c[3, 5] *= 0.999
        return c

    assert fragments.worst_errors(spoiled) == pytest.approx([1e-3] * len(fragments.LENGTHS))
