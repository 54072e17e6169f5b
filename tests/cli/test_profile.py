"""`course profile`, `%%cuda --profile` and a launch's result."""

import json
import re

import numpy as np
import pytest

import course
from course.cli import main
from course.device.estimate import Limit
from course.errors import CourseError
from course.jupyter.launch_profiles import profile
from course.simulator.estimate import launch as model
from course.simulator.host import sampling
from tests.notebooks import run_cell

KERNELS = """
__global__ void by_rows(const float* in, float* out, int n) {
    int i = blockIdx.y * n + blockIdx.x * 256 + threadIdx.x;
    out[i] = in[i] + 1;
}
__global__ void by_columns(const float* in, float* out, int n) {
    int i = (blockIdx.x * 256 + threadIdx.x) * n + blockIdx.y;
    out[i] = in[i] + 1;  // <b>far apart</b>
}
__global__ void count_down(int* steps) { while (atomicSub(steps, 1) > 1) {} }
"""
MAIN = """
#include <cstdio>
#include <cstdlib>
#include <vector>
#include <cublas_v2.h>
int main(int count, char** words) {
    const int n = count > 1 ? atoi(words[1]) : 256;
    const dim3 grid(n / 256, n);
    std::vector<float> host(n * n, 1);
    float *in, *out, one = 1, zero = 0;
    cudaMalloc(&in, 4 * n * n), cudaMalloc(&out, 4 * n * n);
    cudaMemcpy(in, host.data(), 4 * n * n, cudaMemcpyHostToDevice);
    auto check = [&] {
        cudaMemcpy(host.data(), out, 4 * n * n, cudaMemcpyDeviceToHost);
        if (host[n] != 2) puts("wrong"), exit(3);
    };
    %s
    puts("done");
}"""
ROWS, COLUMNS = (f"{name}<<<grid, 256>>>(in, out, n);" for name in ("by_rows", "by_columns"))


@pytest.fixture
def run(tmp_path, capfd, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(*words, **bodies):
        for name, body in bodies.items():
            (tmp_path / f"{name}.cu").write_text(KERNELS + MAIN % body if body else KERNELS)
        status = main(["profile", *(f"{name}.cu" for name in bodies), *words])
        out, err = capfd.readouterr()
        return status, out, " ".join(err.split())

    return call


@pytest.fixture
def samples_early(monkeypatch):
    monkeypatch.setattr(sampling, "MAX_WORK", 10**5)
    monkeypatch.setattr(sampling, "LARGE_ARRAY", 10**5)


def test_json_is_all_that_is_printed_and_totals_the_launches(run):
    body = f"for (int i = 0; i < 3; i++) {ROWS} check(); {COLUMNS}"
    status, out, err = run("--json", "--", "512", thrice=body, once=ROWS)
    printed = json.loads(out)
    assert status == 0 and list(printed) == ["device", "kernels"] and "H100" in printed["device"]
    thrice, columns, once = printed["kernels"]
    assert list(once) == ["name", "launches", "estimated_ms", "limit"]
    assert [(k["name"], k["launches"]) for k in (thrice, columns, once)] == [
        ("by_rows", 3),
        ("by_columns", 1),
        ("by_rows", 1),
    ]
    assert thrice["estimated_ms"] == pytest.approx(3 * once["estimated_ms"])
    assert columns["estimated_ms"] > once["estimated_ms"] and once["limit"] in list(Limit)
    assert "done" in err and "typical error" in err and "sample" not in err


def test_a_small_launch_is_checked(run):
    status, _, err = run(main="by_rows<<<grid, 256>>>(in, out + 1, n);")
    assert status == 1 and "1 finding" in err


def test_a_sampled_program_fails_its_own_check_and_is_excused(run, samples_early):
    status, out, err = run(main=f"{ROWS} check(); {COLUMNS}")
    assert status == 0 and "finding" not in err and "wrong" in out
    assert "not computed or checked" in " ".join(out.split())
    assert "status 3" in err and "never launched by_columns" in err
    status, out, err = run("--full", main=f"{ROWS} check(); {COLUMNS}")
    assert (status, err) == (0, "") and "done" in out and "sample" not in out
    assert "out[i] = in[i] + 1;" in out and "Side by side" in out


def test_work_on_other_arrays_is_still_run_and_checked(run, samples_early):
    body = f"""{ROWS}
        cublasHandle_t handle; cublasCreate(&handle);
        cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, in, n, in, n, &zero, out, n);
        float* small; cudaMalloc(&small, 1024);
        by_rows<<<1, 256>>>(in, small, n);
        cudaMemcpy(&one, small, 4, cudaMemcpyDeviceToHost);
        cudaMemcpy(host.data(), in, 4 * n * n, cudaMemcpyDeviceToHost);
        printf("got %g and %g\\n", one, host[7]);
        by_rows<<<1, 256>>>(in, small + 1, n);"""
    status, out, err = run(main=body)
    assert status == 1 and "got 2 and 1" in out and "1 finding" in err
    assert "by_rows and cublasSgemm was only sampled" in " ".join(out.split())


@pytest.mark.parametrize("kernel", ["", "__global__ void gather(int* i) { i[*i] = 0; }"])
def test_a_huge_upload_is_left_out_only_if_no_kernel_can_be_steered_by_it(run, monkeypatch, kernel):
    monkeypatch.setattr(sampling, "HUGE_ARRAY", 10**5)
    monkeypatch.setitem(
        globals(), "KERNELS", KERNELS.partition("__global__ void count")[0] + kernel
    )
    status, out, _ = run(main=f"{ROWS} check();")
    assert status == 0 and ("done" in out) == bool(kernel) == ("sample" not in out)


def test_a_kernel_that_is_steered_by_made_up_data_is_named(run, samples_early):
    _, _, err = run(main=f"{ROWS} {COLUMNS} count_down<<<1, 1>>>((int*)out);")
    assert "addresses of count_down" in err and "by_columns" not in err


def test_a_launch_with_no_estimate_is_not_passed_over(run, monkeypatch):
    monkeypatch.setattr(model, "estimate_launch", lambda *_: 1 / 0)
    status, out, err = run(main=f"{ROWS} check();")
    assert status == 2 and "done" in out and "by_rows" in err


@pytest.mark.parametrize(
    "share",
    ["cudaMallocManaged(&out, 4 * n * n)", "cudaHostRegister(out = host.data(), 4 * n * n, 0)"],
)
def test_made_up_results_reach_the_host_without_a_copy(run, samples_early, share):
    status, _, err = run(main=f"{share}; {ROWS} cudaDeviceSynchronize(); if (out[n] != 2) abort();")
    assert status == 0 and "finding" not in err and "made-up" in err


def test_a_file_of_kernels_is_told_what_it_needs(run):
    status, out, err = run("--json", kernels="")
    assert (status, out) == (2, "") and "add a main()" in err


def test_a_cell_is_profiled():
    error, shown, _ = run_cell(f"%%cuda --profile -- 512\n{KERNELS}{MAIN % COLUMNS}")
    assert not error and "by_columns: about" in shown and "9 | out[i] = in[i] + 1;" in shown
    error, shown, _ = run_cell(f"%%cuda --profile\n{KERNELS}")
    assert not error and "Compiled `by_rows`" in shown and ".profile(...)" in shown


@pytest.fixture(scope="module")
def code():
    return course.compile(KERNELS)


def test_a_result_is_estimated_when_asked_and_from_its_inputs(code, monkeypatch):
    launches, real = [], model.estimate_launch
    monkeypatch.setattr(model, "estimate_launch", lambda *x: launches.append(x) or real(*x))
    steps = np.array([3000], np.int32)
    expected = code.count_down[1, 1].profile(steps).estimated_ms
    assert steps == 3000
    result = code.count_down[1, 1](steps, device="simulator")
    assert steps == 0 and len(launches) == 1
    assert result.estimated_ms == expected > code.count_down[1, 1].profile(steps).estimated_ms
    assert "typical error" in repr(result) and len(launches) == 3


def test_two_launches_side_by_side(code):
    a, out = np.ones((2, 2048, 2048), np.float32)
    slow, fast = (k[(8, 2048), 256].profile(a, out, 2048) for k in (code.by_columns, code.by_rows))
    page = profile(slow, fast)
    gain = float(re.search(r"([\d.]+)x faster than by_columns", repr(page))[1])
    assert gain == pytest.approx(slow.estimated_ms / fast.estimated_ms, rel=0.05)
    assert "threadIdx.x" in page.entries[0].tips[0] and "threadIdx.x" not in page.entries[1].tips[0]
    html = page._repr_html_()
    assert "&lt;b&gt;far apart" in html and html.count("<circle") == 2 and (out == 1).all()


def test_what_cannot_be_profiled_is_refused(code):
    with pytest.raises(CourseError, match="refuses"):
        code.count_down[1, 2048].profile(np.ones(1, np.int32))
    with pytest.raises(CourseError, match="results of launches"):
        profile(code.count_down)
