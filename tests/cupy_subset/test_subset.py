"""What the subset adds to CuPy: findings, estimates and refusals."""

import math

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from course import tuned
from course.errors import UnsupportedError

COPY = "if (i < m * n) y[i] = x[i / n * LD + i % n * STEP];"
with_the_fixtures = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def kernel(cp, parameters, body):
    return cp.RawKernel(
        f'extern "C" __global__ void k({parameters}) {{ int i = threadIdx.x; {body} }}', "k"
    )


def causes(notes):
    return [each.cause for each in notes.findings]


def copied(cp, x, ld="n", step="1", given=(0, 0)):
    body = COPY.replace("LD", ld).replace("STEP", step)
    y = cp.empty(x.shape, cp.float32)
    copy = kernel(cp, "const float* x, float* y, int m, int n, int ld, int step", body)
    copy((1,), (64,), (x, y, *x.shape, *given))
    return y


@with_the_fixtures
@given(
    st.sampled_from("CF"),
    arrays.basic_indices((5, 7), min_dims=2, allow_newaxis=False),
    st.booleans(),
)
def test_a_view_gets_a_finding_just_when_it_is_misread(cp, notes, order, key, is_transposed):
    notes.forget()
    whole = cp.asarray(
        np.arange(35, dtype=np.float32).reshape(7, 5).T
        if order == "F"
        else np.arange(35, dtype=np.float32).reshape(5, 7)
    )
    x = whole[key].T if is_transposed else whole[key]
    steps = [stride // 4 for stride in x.strides]
    assert cp.array_equal(copied(cp, x, "ld", "step", steps), x) and causes(notes) == []
    # A stride of 1 among the arguments may be there to say that the array is transposed.
    if 1 not in x.shape:
        is_right = bool(cp.array_equal(copied(cp, x), x))
        assert ("strided-view" in causes(notes)) != is_right


def test_the_transpose_of_an_upload_is_found(cp, notes):
    copied(cp, cp.asarray(np.random.default_rng(0).random((5, 7), np.float32)).T)
    assert causes(notes) == ["strided-view"]


def test_a_column_of_a_square_matrix_is_found(cp, notes):
    copied(cp, cp.arange(64, dtype=cp.float32).reshape(8, 8)[:, :1])
    assert causes(notes) == ["strided-view"]


def test_a_sum_in_another_order_is_no_mistake(cp, notes):
    x, total = cp.sin(cp.arange(64, dtype=cp.float32)).reshape(8, 8).T, cp.zeros(1, cp.float32)
    kernel(cp, "const float* x, float* sum", "atomicAdd(sum, x[i]);")((1,), (64,), (x, total))
    assert causes(notes) == []


def test_an_empty_grid_runs_one_block_and_is_found(cp, notes):
    kernel(cp, "double* x", "x[i] = 1;")((4 // 32,), (4,), (x := cp.zeros(4),))
    assert causes(notes) == ["empty-launch"] and x.all()


def test_views_that_a_kernel_is_meant_for_are_left_alone(cp, notes):
    a = cp.arange(35, dtype=cp.float32).reshape(5, 7)
    assert cp.array_equal(copied(cp, a[1:, 2:], "ld", given=(7, 0)), a[1:, 2:])
    assert cp.array_equal(copied(cp, cp.asfortranarray(a), "1", "m"), a)
    assert cp.array_equal(copied(cp, cp.asarray(np.asfortranarray(a.get())), "1", "m"), a)
    kernel(cp, "float* x", "x[i] *= 2;")((1,), (35,), (a.T,))
    assert causes(notes) == []


@pytest.mark.parametrize(
    ("parameter", "value", "words"),
    [
        ("float", 2.0, "sees 0 in place of 2. Pass np.float32(2)"),
        ("float", 2.0, "has 4 bytes, and was given a Python float of 8 bytes."),
        ("bool", 2.0, "has 1 byte,"),
        ("float", 3, "Python int"),
        ("double", np.float32(1), "garbage"),
        ("long long", np.int32(1), "garbage"),
        ("int", 2**40, "long long"),
        ("int", 5.0, "np.int32(5)"),
        ("int", -5, None),
        ("unsigned", 2**32 - 1, None),
        ("double", 0.5, None),
        ("bool", True, None),
    ],
)
def test_a_number_must_arrive_whole(cp, notes, parameter, value, words):
    kernel(cp, f"double* x, {parameter} y", "x[i] = y;")((1,), (1,), (x := cp.zeros(1), value))
    if words:
        assert causes(notes) == ["wrong-scalar"] and words in notes.findings[0].sentence()
    else:
        assert causes(notes) == [] and x[0] == value


def test_a_tuple_among_the_arguments_is_to_be_unpacked(cp):
    x = cp.ones((2, 2))
    with pytest.raises(TypeError, match="Unsupported type <class 'tuple'>") as caught:
        kernel(cp, "double* x, int m, int n", "")((1,), (1,), (x, x.shape))
    [note] = caught.value.__notes__
    assert "*x.shape" in note and "asarray" not in note


def test_macros_may_be_options_unless_nvrtc_uses_their_names(cp):
    code, x = 'extern "C" __global__ void k(REAL* x) { *x = m + ON; }', cp.zeros(1)
    cp.RawKernel(code, "k", ("-DREAL=double", "-D m=7", "-DON"))((1,), (1,), (x,))
    assert x[0] == 8
    with pytest.raises(cp.cuda.compiler.CompileException, match=r"-Dwidth .* #define it"):
        cp.RawKernel(code, "k", ("-D width=7",)).compile()


def test_arithmetic_flushes_tiny_floats_and_a_copy_keeps_them(cp):
    tiny = cp.asarray(np.float32([1e-40, np.inf]))
    assert (tiny * 1e20).tolist() == [0, np.inf] and tiny.copy().get()[0] > 0
    assert cp.exp(cp.full(1, -100, cp.float32)).item() == 0 < cp.exp(cp.full(1, -100.0)).item()


def test_an_array_for_a_number_and_doubles_for_floats(cp, notes):
    kernel(cp, "float* x, float y", "x[i] = y;")((1,), (1,), (cp.ones(2), cp.ones(2).sum()))
    assert causes(notes) == ["wrong-dtype", "wrong-scalar"]


def test_empty_memory_is_unwritten_until_something_writes_it(cp, notes):
    add, x = kernel(cp, "int* x", "x[i] += 1;"), cp.empty(4, cp.int32)
    x[:3] = -1
    add((1,), (3,), (x,))
    assert causes(notes) == []
    add((1,), (4,), (x,))
    assert causes(notes) == ["unwritten-read"]


def test_a_large_array_is_updated_in_place(cp, notes):
    x = cp.ones(2**18, cp.float32)
    kernel(cp, "float* x", "x[blockIdx.x * 256 + i] += 1;")((2**10,), (256,), (x,))
    assert causes(notes) == [] and x.min() == x.max() == 2


def test_a_pointer_to_a_freed_array_is_found(cp, notes):
    address = cp.ones(4, cp.float32).data.ptr
    kernel(cp, "float* x", "x[i] = 1;")((1,), (4,), (address,))
    assert notes.findings


@with_the_fixtures
@given(arrays.basic_indices((4, 5, 3)), st.permutations(range(3)))
def test_views_are_numpys(cp, key, axes):
    host = np.arange(60.0).reshape(4, 5, 3).transpose(axes).copy().transpose(np.argsort(axes))
    device = cp.asarray(host.transpose(axes)).transpose(np.argsort(axes).tolist())
    device[key] += 100
    host[key] += 100
    assert np.array_equal(device.get(), host) and np.array_equal(device[key].get(), host[key])


def test_pinned_copies_overlap_with_work_on_another_stream(cp):
    import cupyx
    from cupyx.profiler import benchmark

    a, on_device = cp.ones((1024, 1024), cp.float32), cp.zeros(2**20, cp.float32)
    first, second = cp.cuda.Stream(), cp.cuda.Stream()

    def seconds(host, stream):
        def both():
            on_device.set(host, stream=first)
            with stream:
                a @ a

        return benchmark(both, n_repeat=1, n_warmup=0).gpu_times.item()

    pinned = cupyx.zeros_pinned(2**20, np.float32)
    assert (
        1.3 * seconds(pinned, second)
        < seconds(pinned, first)
        < seconds(np.ones(2**20, "f4"), second)
    )


def test_estimates_are_labelled_and_never_made_up(cp, notes):
    from cupyx.profiler import benchmark

    assert "estimated" in str(benchmark(cp.add, (cp.ones(9), 1), n_repeat=3))
    assert any("not measurements" in str(each) for each in notes.seen)
    assert math.isnan(benchmark(cp.sort, (cp.ones(9),), n_repeat=3).gpu_times.max())
    assert any("no estimate for `sort`" in str(each) for each in notes.seen)


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("cp.ElementwiseKernel", "cupy.ElementwiseKernel"),
        ("cp.linalg.eig", "cupy.linalg.eig"),
        ("np.linalg.eig(cp.eye(2))", "cupy.linalg.eig"),
        ("cp.eye(2).searchsorted", "ndarray.searchsorted"),
        ("from cupy import fft", "cupy.fft"),
        ("import cupyx.scipy.sparse", "cupyx.scipy.sparse"),
        ("cp.RawModule(path='a.cubin')", "path="),
        ("cp.random.default_rng().beta", "Generator.beta"),
    ],
)
def test_what_it_lacks_is_refused_by_name(cp, code, name):
    with pytest.raises((UnsupportedError, ImportError), match=f"subset of CuPy has no `{name}`"):
        exec(code, {"cp": cp, "np": np})


@pytest.mark.parametrize(
    "code",
    [
        "cp.ones((10**5, 10**5))",
        "x[:, None] * x",
        "x[:, None] @ x[None]",
        "cp.outer(x, x)",
        "cp.eye(10**5)",
        "cp.arange(10**11)",
        "cp.tile(x, (10**5, 1))",
    ],
)
def test_a_huge_array_is_refused_at_once(cp, code):
    with pytest.raises(cp.cuda.memory.OutOfMemoryError, match="1 GiB in one array"):
        eval(code, {"cp": cp, "x": cp.ones(10**5)})


def test_the_tuned_kernels_take_its_arrays(cp):
    a, b = cp.random.rand(9, 20, dtype=cp.float32), cp.random.rand(7, 20, dtype=cp.float32).T
    assert cp.allclose(tuned.gemm(a, b, rung=3), a @ b)
