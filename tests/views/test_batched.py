"""The values that the widgets of the lesson on batched gemm show."""

import numpy as np

from course.views.batched import LAYOUTS, stacked, strips


def test_copying_from_the_pointer_stores_a_number():
    a, b, _ = strips("pointers, copied from d_B", 2)
    assert a.slots[2] == "d_A + 18" and a.used == list(range(18, 27))
    assert b.slots == ["0x3ff0000000000000"] * 4 and not b.used


def test_only_a_stride_of_zero_stays_inside_b():
    assert strips("strideB = 0", 3)[1].used == list(range(9))
    assert [strips("strideB = 9", i)[1].overruns for i in range(4)] == [False, True, True, True]


def test_steps_between_the_rows_of_each_layout():
    steps = [set(np.diff(stacked(layout)[:, 0])) for layout in LAYOUTS]
    assert steps == [{1, 7}, {3}, {3, 4}, {1}]
