import math

import pytest

from course.views import banks


@pytest.mark.parametrize("stride", range(1, 33))
def test_unpadded_passes_are_the_common_factor_with_32(stride):
    made = banks.request(stride, 0)
    assert made.words == [thread * stride for thread in range(32)]
    assert made.conflicts + 1 == math.gcd(stride, 32)


def test_the_picture_agrees_with_the_counter_at_every_setting():
    for stride in range(1, 33):
        for padding in range(banks.MAX_PADDING + 1):
            made = banks.request(stride, padding)
            assert len(made.words) == 32 and made.per_bank.max() == made.conflicts + 1


@pytest.mark.parametrize(
    ("padding", "used", "passes"), [(0, 1, "32 passes"), (1, 32, "1 pass:"), (2, 16, "2 passes")]
)
def test_padding_spreads_a_column(padding, used, passes):
    assert f"uses {used} of the 32 banks. Its request takes {passes}" in banks.draw(32, padding)
