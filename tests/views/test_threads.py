"""The picture of threads over an array."""

import pytest

import course
from course.views.threads import ALONE, IDLE, MISSED, OUTSIDE, SHARED, coverage, threads_over_array

SQUARES = course.load("square_three_ways.cu")


@pytest.mark.parametrize(
    ("kernel", "blocks", "elements", "threads"),
    [
        ("thread_only", 3, [SHARED] * 4 + [MISSED] * 6, [SHARED] * 12),
        ("block_and_thread", 2, [ALONE] * 8 + [MISSED] * 2, [ALONE] * 8),
        ("block_and_thread", 3, [ALONE] * 10 + [OUTSIDE] * 2, [ALONE] * 10 + [OUTSIDE] * 2),
        ("guarded", 3, [ALONE] * 10, [ALONE] * 10 + [IDLE] * 2),
    ],
)
def test_ten_elements_in_blocks_of_four(kernel, blocks, elements, threads):
    found = coverage(SQUARES[kernel], 10, blocks, 4)
    assert list(found.elements.values()) == elements
    assert list(found.threads.values()) == threads


def test_thread_is_joined_to_its_element():
    assert coverage(SQUARES.guarded, 10, 3, 4).writes[2, 1] == {9}


def test_controls_redraw_the_picture():
    controls, picture = threads_over_array(SQUARES.thread_only, SQUARES.guarded).children
    kernel, n, *_ = controls.children
    assert "With several: 4. With none: 6." in picture.value
    kernel.value, n.value = "guarded", 7
    assert "7 of 7. Spare threads that write nothing: 5." in picture.value
