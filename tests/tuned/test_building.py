"""The tuned kernels under NVIDIA's tools, and on cards of other ages."""

import itertools
import shutil
import subprocess
import sys

import numpy as np
import pytest

from course import tuned
from course.cuda.compiler import ptx_for_gpu
from course.gpu.device import require_instructions
from course.system import cache, material
from course.tuned import built, simulated
from course.tuned.launches import Kernel
from course.tuned.tilings import PACES, TENSOR_TILINGS
from tests.tuned import products
from tests.tuned.products import HOPPER, TURING, check, plan_of

M, WIDE, LARGE = (np.empty(shape, "f4") for shape in [(2, 2), (2, 50_000), (2048, 2048)])
BATCH, LARGE_B = np.empty((3, 130, 130), "f4").swapaxes(1, 2), np.empty((130, 130), "f4")


def kernels_for(card):
    plans = [plan_of(job, M, M, M, card) for job in tuned.RUNGS.values()]
    plans.append(plan_of(tuned.RUNGS[6], WIDE, WIDE.T, M, card))
    plans.append(plan_of(tuned.TENSOR, LARGE, LARGE, LARGE, card))
    for size in (3, 40, 130):
        batch = BATCH[:, :size, :size]
        plans.append(plan_of(tuned.SHARED_B, batch, LARGE_B[:size, :size], batch, card))
    return {launch.kernel for plan in plans for launch in plan.launches}


def test_a_t4_can_run_every_kernel_that_it_is_given():
    for kernel in kernels_for(TURING):
        assert not kernel.target
        ptx = built.ptx_of(kernel, 75)
        require_instructions(ptx, 75)
        assert "__library_" not in ptx


def test_hoppers_kernels_have_its_instructions():
    own = {each.file: each for each in kernels_for(HOPPER) if each.target}
    for file, instruction in {"tensor/hopper.cu": "wgmma", "shared_b/medium.cu": "m16n8k8"}.items():
        assert instruction in built.ptx_of(own[file], 80)


def test_a_kernel_is_built_again_only_if_it_changed_or_its_copy_is_damaged(tmp_path, monkeypatch):
    builds, kernel = [], Kernel("ladder/1_naive.cu")
    monkeypatch.setattr(built, "ptx_for_gpu", lambda *_: builds.append(1) or f"build {len(builds)}")
    monkeypatch.setattr(cache, "CACHE", tmp_path)
    monkeypatch.setattr(material, "KERNELS", shutil.copytree(material.KERNELS, tmp_path / "own"))
    assert built.ptx_of(kernel, 80) == built.ptx_of(kernel, 80) == "build 1"
    (kept,) = (tmp_path / "tuned").iterdir()
    kept.write_bytes(kept.read_bytes()[:-1])
    assert built.ptx_of(kernel, 80) == "build 2"
    assert built.ptx_of(kernel, 75) == "build 3"
    (material.KERNELS / "common.cuh").write_text("// edited")
    assert built.ptx_of(kernel, 80) == "build 4"


def run_each_kernel_on_exact_allocations():
    import cupy

    cupy.cuda.set_allocator(None)  # a pool would hide an overrun
    for function in products.PRODUCTS.values():
        check(function, "cupy", (129, 131, 299), (0.5, 2))
    every_order = itertools.cycle(["CCC", "CFC", "FCC", "FFC"])
    for tiling, orders, slices in zip(PACES, every_order, itertools.cycle([1, 3])):
        shape = (tiling.rows + 5, tiling.cols + 6, 3 * tiling.step - 3)
        check(products.with_tiling(tiling, slices), "cupy", shape, (0.5, 2), orders)
    for function in map(products.on_tensor_cores, [None, *TENSOR_TILINGS]):
        check(function, "cupy", (133, 134, 37), orders="FFC")
        function(*map(cupy.asarray, products.badly_scaled("along k", 70, 100)))
    for shape in [(50, 13, 7, 5), (9, 32, 32, 32), (9, 70, 19, 67), (3, 40, 19, 130)]:
        for dtype, gap in (("f4", 0), ("f8", 0), ("f4", 3)):
            check(tuned.gemm_shared_b, "cupy", shape, (0.5, 2), "FFF", gap, dtype)


@pytest.mark.gpu
@pytest.mark.skipif(not shutil.which("compute-sanitizer"), reason="needs compute-sanitizer")
@pytest.mark.parametrize("tool", ["memcheck", "racecheck", "initcheck", "synccheck"])
def test_compute_sanitizer_finds_nothing(tool):
    script = "from tests.tuned.test_building import *; run_each_kernel_on_exact_allocations()"
    command = ["compute-sanitizer", "--tool", tool, "--target-processes", "application-only", sys.executable, "-c", script]  # fmt: skip
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "SUMMARY: 0 " in done.stdout, done.stdout[:3000]


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
def test_nvcc_accepts_them_unchanged(tmp_path):
    for kernel in kernels_for(HOPPER) | kernels_for(simulated.CARD):
        (tmp_path / "k.cu").write_text(kernel.source().text)
        folder = (material.KERNELS / kernel.file).parent
        command = ["nvcc", f"-arch=sm_{kernel.target or 80}", "-cubin", f"-I{folder}", "k.cu"]
        assert subprocess.run(command, cwd=tmp_path).returncode == 0


def test_a_header_in_the_current_folder_does_not_replace_the_kernels_own(tmp_path, monkeypatch):
    (tmp_path / "gemm.cuh").write_text("#error the wrong one")
    monkeypatch.chdir(tmp_path)
    assert ".entry" in ptx_for_gpu(Kernel("ladder/1_naive.cu").source(), 80)
