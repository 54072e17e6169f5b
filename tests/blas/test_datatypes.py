"""The table of types, held to what the compiler says."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from course.blas.datatypes import BFLOAT16, DTYPES_BY_C_NAME, dtype_named
from course.blas.elements import to_elements, to_numbers
from course.cuda.compiler import compile_module
from course.cuda.source import Source

HEADERS = "#include <cuComplex.h>\n#include <cuda_fp16.h>\n"


def test_each_c_name_has_the_dtype_that_the_compiler_gives_it():
    names = [*DTYPES_BY_C_NAME, "long long int", "unsigned short int"]
    parameters = ", ".join(f"{name} p{index}" for index, name in enumerate(names))
    kernel = compile_module(Source(f"{HEADERS}__global__ void f({parameters}) {{}}")).kernel("f")
    compiled = [np.dtype(parameter.type.dtype) for parameter in kernel.parameters]
    assert compiled == [dtype_named(name) for name in names]


def test_cuda_data_types_have_the_numbers_that_nvidia_gives_them():
    numbers = {"R_16F": 2, "C_64F": 5, "C_8U": 9, "R_16BF": 14, "C_64U": 27, "R_4F_E2M1": 33}
    claims = "".join(f"static_assert(CUDA_{name} == {n});\n" for name, n in numbers.items())
    compile_module(Source(claims + "__global__ void f() {}"))  # a false claim would raise


@given(st.floats(width=32, allow_nan=False, min_value=-(2.0**127), max_value=2.0**127))
def test_a_float_is_rounded_to_the_nearest_bfloat16(value):
    element = to_elements([value], BFLOAT16.dtype)
    bits = int(element.view("u2")[0])
    around = np.array([bits, bits + 1, bits - 1 if bits % 2**15 else bits], "u2")
    error, *others = abs(to_numbers(around.view(BFLOAT16.dtype)).astype(float) - value)
    assert error <= min(others)


def test_a_tie_between_bfloat16s_goes_to_the_even_one():
    rounded = to_numbers(to_elements([257, 259, np.nan], BFLOAT16.dtype))
    np.testing.assert_equal(rounded, [256, 260, np.nan])


@pytest.mark.parametrize("name", ["", "void", "float*", "float4", "cublasOperation_t", "f4"])
def test_other_types_have_no_dtype(name):
    assert dtype_named(name) is None


@given(st.sampled_from(list(DTYPES_BY_C_NAME)), st.sampled_from(["const {}", "{} const", " {} "]))
def test_const_and_spaces_make_no_difference(name, form):
    assert dtype_named(form.format(name.replace(" ", "  "))) is DTYPES_BY_C_NAME[name]
