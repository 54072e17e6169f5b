"""Arrays on their way to the simulator's memory and back."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import course
from course.cuda.compiler import compile_module
from course.cuda.source import Source
from course.device.arrays import unwritten
from course.device.launch import Launch
from course.device.memory import Mirror, upload_arguments
from course.errors import CourseError
from course.simulator.memory import TAG_NAMES, Memory

KERNEL = "__global__ void f(float* x, float* y) {}"


def uploaded(array):
    memory = Memory()
    mirror = Mirror(array, memory.allocate(array.nbytes))
    mirror.upload()
    return memory, mirror


def upload_two(x, y):
    module = compile_module(Source(KERNEL))
    launch = Launch(module, module.kernel("f"), (1, 1, 1), (1, 1, 1))
    return upload_arguments(Memory(), launch, [x, y], {})


@given(st.sampled_from(["f2", "f4", "c16", "u1"]), st.sampled_from("CF"), st.integers(0, 4))
def test_an_array_comes_back_as_it_went(dtype, order, rows):
    original = np.arange(rows * 3).reshape(rows, 3).astype(dtype, order)
    array = original.copy(order)
    _, mirror = uploaded(array)
    array[...] = 99
    assert mirror.download() and np.array_equal(array, original)


@given(st.lists(st.booleans(), max_size=8))
def test_only_elements_that_are_still_poison_are_unwritten(is_set):
    array = unwritten(len(is_set), np.int32)
    array[np.array(is_set, bool)] = -2  # three of its four bytes are those of poison
    written = uploaded(array)[1].buffer.written
    assert (written != 0).tolist() == np.repeat(is_set, 4).tolist()


def test_poison_means_nothing_in_an_ordinary_array():
    assert uploaded(np.full(3, -1, np.int32))[1].buffer.written.all()


def test_a_complex_number_is_tagged_as_its_parts():
    written = uploaded(np.ones(2, np.complex128))[1].buffer.written
    assert {TAG_NAMES[tag] for tag in written} == {"double"}


def test_a_read_only_array_is_left_alone():
    array = np.ones(2, np.float32)
    array.flags.writeable = False
    _, mirror = uploaded(array)
    mirror.buffer.data[:] = 0
    assert mirror.download() and array.tolist() == [1, 1]


def test_a_freed_buffer_says_so():
    memory, mirror = uploaded(np.ones(2, np.float32))
    memory.free(mirror.buffer, 7)
    assert not mirror.download()


def test_an_array_passed_twice_has_one_buffer():
    x = np.ones(4, np.float32)
    packed, (mirror,) = upload_two(x, x.reshape(2, 2))
    assert np.frombuffer(packed, "u8").tolist() == [mirror.buffer.address] * 2


def test_an_array_of_objects_is_refused_before_it_is_copied():
    with pytest.raises(CourseError, match="array of numbers"):
        upload_two(np.ones(4, np.float32), np.array([None]))


def test_a_write_to_a_read_only_array_is_a_finding():
    kernel = course.compile("__global__ void k(float* in, float* out) { *out = *in; }").k[1, 1]
    fixed, free = np.frombuffer(bytes(4), "f4"), np.ones(1, "f4")
    (finding,) = kernel.simulate(free, fixed).findings
    assert (finding.kind, finding.array) == ("input-changed", "out")
    assert kernel.simulate(fixed, free).findings == [] and free[0] == 0
