"""The C++ side builds for macOS on Arm and for Windows, from whatever system runs the tests."""

import pytest

from course.cuda import compiler, program, toolchain
from course.cuda.source import Source, read_source
from course.system import material

MAGIC = {"aarch64-macos-none": b"\xcf\xfa\xed\xfe", "x86_64-windows-gnu": b"MZ\x78\x00"}
WITH_CXX = """
#include <iostream>
#include <thrust/device_vector.h>
#include <cublas_v2.h>
__global__ void twice(float* x) { x[threadIdx.x] *= 2; }
int main() {
    thrust::device_vector<float> x(4, 1.0f);
    float* y = new float[4];
    twice<<<1, 4>>>(thrust::raw_pointer_cast(x.data()));
    std::cout << x[0] << std::endl;
    delete[] y;
}
"""


def forget_builds():
    toolchain.library_flags.cache_clear()
    compiler.compile_module.cache_clear()


@pytest.fixture(params=MAGIC)
def target(request, monkeypatch):
    monkeypatch.setattr(toolchain, "TARGET", request.param)
    forget_builds()
    yield request.param
    forget_builds()


@pytest.mark.slow  # each system's libraries are built from source
@pytest.mark.parametrize("name", ["first_program.cu", "C++"])
def test_programs_build(target, name, tmp_path):
    source = Source(WITH_CXX) if name == "C++" else read_source(material.KERNELS / name)
    built = program.build(source, tmp_path)
    assert built.path.read_bytes()[:4] == MAGIC[target]
    assert built.module.kernels and "cudaMalloc" in built.functions
    assert {site.file for site in built.sites} == {"", source.name}
