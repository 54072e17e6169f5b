"""The GPU back end. These run only where there is a GPU."""

import subprocess
import sys

import numpy as np
import pytest

import course
from course.cuda.source import Source
from course.gpu import device as gpu
from course.jupyter import programs
from course.system.child import Settings

pytestmark = pytest.mark.gpu

SOURCE = """
__device__ int calls;
__constant__ float factor[1];
__global__ void scale(float* x, size_t at) { x[at + threadIdx.x] *= factor[0]; if (!threadIdx.x) calls++; }
__global__ void hang(volatile int* flag) { while (!*flag) {} }
__global__ void insist(int n) { assert(n > 0); }
__global__ void wait_for_clock(long long* out) { *out = clock64() != 0; }
"""


def assert_still_works():
    code, x = course.compile(SOURCE), np.arange(4, dtype="f4")
    code.factor[0] = 3
    result = code.scale[1, 4](x, 0, device="gpu")
    assert (x.tolist(), code.calls[0], result.findings) == ([0, 3, 6, 9], 1, [])
    assert result.milliseconds > 0 and not result.lines


def test_default_is_to_simulate_and_then_time():
    code, x = course.compile(SOURCE), np.ones(4, "f4")
    code.factor[0] = 2
    result = code.scale[1, 4](x, 0)
    assert (x.tolist(), code.calls[0], result.counts.global_stores) == ([2] * 4, 1, 5)
    assert result.gpu in repr(result)


@pytest.mark.parametrize("name", ["exp", "log", "sin", "tanh", "erf", "tgamma", "cbrt", "rsqrt"])
def test_maths_library_agrees_with_the_simulator(name):
    code = course.compile(f"""__global__ void apply(float* x, double* y) {{
        int i = threadIdx.x;
        x[i] = {name}f(x[i]) + powf(x[i], 1.5f), y[i] = {name}(y[i]) + fmod(y[i], 0.3);
    }}""")
    results = {}
    for device in ("simulator", "gpu"):
        results[device] = np.linspace(1, 9, 32, dtype="f4"), np.linspace(1, 9, 32)
        assert not code.apply[1, 32](*results[device], device=device).findings
    np.testing.assert_allclose(results["gpu"][0], results["simulator"][0], rtol=1e-5)
    np.testing.assert_allclose(results["gpu"][1], results["simulator"][1], rtol=1e-13)


def test_a_whole_program_can_use_the_maths_library():
    text = """__global__ void show(float x) { printf("%.3f", expf(x)); }
    int main() { show<<<1, 1>>>(1); return cudaDeviceSynchronize(); }"""
    outcome, _ = programs.run_on("gpu", Source(text), Settings())
    assert (outcome.exit_status, outcome.stdout) == (0, "2.718")


def test_fault_costs_nothing():
    x = np.ones(4, "f4")
    result = course.compile(SOURCE).scale[1, 4](x, 2**40, device="gpu")
    assert [f.kind for f in result.findings] == ["gpu-fault"]
    assert result.milliseconds is None and x.tolist() == [1] * 4
    assert_still_works()


def test_failed_assertion_costs_nothing():
    (finding,) = course.compile(SOURCE).insist[1, 1](0, device="gpu").findings
    assert "assert" in finding.message.lower()
    assert_still_works()


def test_hang_costs_nothing():
    result = course.compile(SOURCE).hang[1, 1](np.zeros(1, "i4"), device="gpu")
    assert [f.kind for f in result.findings] == ["endless-loop"]
    assert_still_works()


def test_what_the_simulator_refuses_runs_on_the_gpu():
    out = np.zeros(1, "i8")
    assert course.compile(SOURCE).wait_for_clock[1, 1](out).gpu
    assert out[0] == 1


def test_an_old_card_leaves_a_launch_to_the_simulator(monkeypatch, capsys):
    as_a_t4 = (
        "from course.gpu import kernels, worker; kernels.architecture = lambda: 75; worker.serve()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", as_a_t4], **pipes) as worker:
        monkeypatch.setattr(gpu.WORKER, "process", worker)
        a, c = np.ones((16, 16), "f2"), course.unwritten((16, 8))
        result = course.load("half_product.cu").half_product[1, 32](a, a, c, 16, 8, 16)
        assert (c == 16).all() and result.milliseconds is None
        assert "too old" in capsys.readouterr().out
        assert_still_works()


@pytest.mark.gpu
def test_a_write_to_a_read_only_array_is_a_finding():
    kernel = course.compile("__global__ void k(float* in, float* out) { *out = *in; }").k[1, 1]
    fixed, free = np.frombuffer(bytes(4), "f4"), np.ones(1, "f4")
    assert [finding.array for finding in kernel.on_gpu(free, fixed).findings] == ["out"]
    assert kernel.on_gpu(fixed, free).findings == [] and free[0] == 0
