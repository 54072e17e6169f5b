"""The table of types, held to what the compiler says."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from course.blas.datatypes import BY_LETTER, DTYPES_BY_C_NAME, dtype_named
from course.cuda.compiler import compile_module
from course.cuda.source import Source

HEADERS = "#include <cuComplex.h>\n#include <cuda_fp16.h>\n"


def test_each_c_name_has_the_dtype_that_the_compiler_gives_it():
    names = [*DTYPES_BY_C_NAME, "long long int", "unsigned short int"]
    parameters = ", ".join(f"{name} p{index}" for index, name in enumerate(names))
    kernel = compile_module(Source(f"{HEADERS}__global__ void f({parameters}) {{}}")).kernel("f")
    compiled = [np.dtype(parameter.type.dtype) for parameter in kernel.parameters]
    assert compiled == [dtype_named(name) for name in names]


def test_cuda_data_types_are_those_of_the_header():
    names = {"H": "R_16F", "S": "R_32F", "D": "R_64F", "C": "C_32F", "Z": "C_64F"}
    claims = "".join(
        f"static_assert(CUDA_{names[letter]} == {row.cuda_data_type});\n"
        for letter, row in BY_LETTER.items()
    )
    compile_module(Source(claims + "__global__ void f() {}"))  # a false claim would raise


@pytest.mark.parametrize("name", ["", "void", "float*", "float4", "cublasOperation_t", "f4"])
def test_other_types_have_no_dtype(name):
    assert dtype_named(name) is None


@given(st.sampled_from(list(DTYPES_BY_C_NAME)), st.sampled_from(["const {}", "{} const", " {} "]))
def test_const_and_spaces_make_no_difference(name, form):
    assert dtype_named(form.format(name.replace(" ", "  "))) is DTYPES_BY_C_NAME[name]
