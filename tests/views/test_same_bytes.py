"""The widget that reads the same bytes as doubles and as floats."""

import struct

import numpy as np

from course.views.same_bytes import device_memory, draw, readings


def test_both_readings_of_a_whole_copy():
    doubles, floats = readings(device_memory([3, 1, 2, 4], 32))
    assert doubles.product.tolist() == [[3, 2], [1, 4]]
    assert tuple(floats.values) == struct.unpack("8f", struct.pack("4d", 3, 1, 2, 4))
    assert floats.product.tolist() == [[0, 0], [2.125, 1.875]]
    assert doubles.bits(0) == ["0", "10000000000", "1" + "0" * 51]
    assert floats.bits(1) == ["0", "10000000", "0001" + "0" * 19]


def test_half_a_copy_spoils_the_whole_product():
    doubles, _ = readings(device_memory([3, 1, 2, 4], 16))
    assert np.isnan(doubles.product).all()
    shown = draw(**{"doubles": "3, 1, 2, 4", "bytes copied": 16, "look at": 0})
    assert "As doubles they are 3, 1, nan, nan." in shown
