"""WMMA, the 16-bit types and intrinsics against an H100 with NVIDIA's headers."""

import numpy as np
import pytest

import course
from course.cuda.compiler import compile_module
from course.cuda.source import Source
from course.device.launch import Launch, dim3
from course.gpu.device import run_on_gpu
from course.simulator.device import simulate
from course.simulator.host import programs
from course.system.child import Settings
from tests import RECORDED
from tests.simulator import numerics

ON_THE_GPU = np.load(RECORDED / "numerics.npz")
LAST_PLACES = {"close_maths": 1, "close_library": 4, "close_fast": 16}


def source_of(file):
    text = (numerics.HERE / file).read_text(encoding="utf-8")
    return Source(text, file, flags=(f"-I{numerics.HERE}",))


def module_of(file):
    return compile_module(source_of(file))


def places(bits, kind):
    """Neighbouring floats get neighbouring numbers, and all NaNs the same one."""
    top = 1 << numerics.bits_in(kind) - 1
    infinity = top - (1 << numerics.FORMATS[kind][1])
    size = (bits % top).astype(object)
    return np.where(size > infinity, 2 * top, np.where(bits >= top, -size, size))


@pytest.mark.parametrize("run", [simulate, pytest.param(run_on_gpu, marks=pytest.mark.gpu)])
@pytest.mark.parametrize("name", ON_THE_GPU.files)
def test_same_as_the_gpu(name, run):
    file, kernel = name.split()
    grid, block, arguments = numerics.launch_of(kernel)
    module = module_of(file)
    report = run(Launch(module, module.kernel(kernel), dim3(grid), dim3(block), 0), arguments)
    ours, theirs = numerics.summary(kernel, arguments[-1]), ON_THE_GPU[name]

    assert report.findings == []
    if kernel.startswith("close"):
        family, _, types = kernel.partition("__")
        kind = types.partition("_")[0]
        is_far = abs(places(ours, kind) - places(theirs, kind)) > LAST_PLACES[family]
        assert np.argwhere(is_far).tolist() == []
    else:
        assert np.flatnonzero(ours != theirs).tolist() == []  # the rows that differ


def test_every_kernel_is_recorded():
    written = {f"{file} {k.name}" for file in numerics.FILES for k in module_of(file).kernels}
    assert written == set(ON_THE_GPU.files)


def test_the_host_converts_and_computes_as_the_device_does():
    outcome = programs.run(source_of("both_sides.cu"), Settings())[0]
    assert (outcome.stdout, outcome.findings) == ("0 of 53248 differ\n", [])


def test_many_threads_add_to_one_bfloat16():
    kernel = course.compile("""
        #include <cuda_bf16.h>
        __global__ void count(float* out) {
            __shared__ __nv_bfloat16 totals[2];
            if (threadIdx.x < 2) totals[threadIdx.x] = 0;
            __syncthreads();
            atomicAdd(&totals[threadIdx.x % 3 == 0], 1);
            __syncthreads();
            if (threadIdx.x < 2) out[threadIdx.x] = totals[threadIdx.x];
        }""").count[1, 450]
    out = np.zeros(2, "f4")
    assert simulate(kernel.launch(), [out]).findings == []
    assert out.tolist() == [256, 150]  # 257 is not a bfloat16, and rounds back to 256
