"""The C types in an exercise's signature."""

import pytest

from course.checking import run_host
from course.checking.exercise import RESULT, Case, Exercise, Expected
from course.checking.run_kernel import check_signature
from course.cuda.compiler import compile_module
from course.cuda.source import Source
from course.errors import CourseError, ToolError

HEADERS = "#include <cublas_v2.h>\n"


def exercise_with(signature):
    return Exercise("f", "F", signature, lambda rng: [], [], ["?"], "!")


def check_parameter(wanted, given):
    kernel = compile_module(Source(f"{HEADERS}__global__ void f({given} x) {{}}")).kernel("f")
    check_signature(kernel, exercise_with(f"__global__ void f({wanted} x)"))


@pytest.mark.parametrize(
    ("wanted", "given"),
    [
        ("unsigned int", "unsigned"),
        ("const __half*", "half*"),
        ("size_t", "size_t"),
        ("cuComplex*", "cuComplex*"),
        ("const float* const*", "float**"),
        ("float4*", "const float4*"),
    ],
)
def test_kernel_may_spell_a_type_in_any_way(wanted, given):
    check_parameter(wanted, given)


@pytest.mark.parametrize(
    ("wanted", "given"),
    [("unsigned", "int"), ("float*", "float"), ("float**", "float*"), ("float4*", "int4*")],
)
def test_kernel_with_another_type_is_refused(wanted, given):
    with pytest.raises(CourseError, match="Keep the parameters as they were"):
        check_parameter(wanted, given)


def returned_by_identity(c_type, value):
    signature = f"{c_type} f({c_type} x)"
    source = Source(f"{HEADERS}{signature} {{ return x; }}")
    case = Case("one", {"x": value}, {RESULT: Expected(value)})
    with run_host.running(exercise_with(signature), source, [case]) as trials:
        return next(trials).outputs[RESULT]


@pytest.mark.parametrize(
    ("c_type", "value"),
    [
        ("int64_t", -(2**40)),
        ("unsigned", 2**32 - 1),
        ("cuComplex", 1 - 2j),
        ("cublasOperation_t", 2),
    ],
)
def test_host_function_takes_and_returns_a_scalar(c_type, value):
    assert returned_by_identity(c_type, value) == value


def test_unknown_scalar_is_the_authors_fault():
    with pytest.raises(ToolError, match="`float4`, which a check cannot pass"):
        returned_by_identity("float4", 1)
