"""Damaged PTX, notebooks and archives give a clear error or a result, and never a traceback."""

import contextlib
import io
import json
import re
import zipfile
from dataclasses import replace

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from course.checking.notebook import parse_notebook
from course.classroom import collect, layout
from course.cuda import compiler, ptx
from course.device.launch import Launch
from course.errors import CourseError
from course.simulator.device import simulate
from course.system import material
from tests.built_in import COURSE

SOURCE = compiler.Source(r"""
#include <cuda_pipeline.h>
__constant__ float table[4] = {1, 2, 3, 4};
extern "C" __global__ void k(float* x, int n) {
    __shared__ __align__(16) float s[128];
    int t = threadIdx.x;
    unsigned r;
    float c[4] = {};
    __pipeline_memcpy_async(s + 4 * t, x + 4 * t, 16, n), __pipeline_commit(), __pipeline_wait_prior(0);
    __syncthreads();
    asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(r) : "r"((unsigned)__cvta_generic_to_shared(s + 4 * t)));
    asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%4}, {%4}, {%0,%1,%2,%3};" : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3]) : "r"(r));
    for (int i = 0; i < t / n; i++) c[0] += table[i % 4];
    atomicAdd(x + 128, __shfl_xor_sync(~0u, c[0], 1));
    if (!t) printf("%d", n);
}""")
MODULE, PTX = compiler.compile_module(SOURCE), compiler.ptx_for_gpu(SOURCE, 80)
TOKENS = re.findall(r"[\w%$]+|\s+|.", re.sub(r"//.*", "", PTX))
PLACES = [index for index, token in enumerate(TOKENS) if token.strip()]
ODD = ["", "-1", "0", "99999999999999999999", "0x", "0f7FC00000", "{", "}", "[", "]", ",", ";", "@", "!", "|", ".", '"', "\\", "é", "v4", "v8", "b128", "pred"]  # fmt: skip


@settings(max_examples=1500)
@given(st.lists(st.tuples(st.sampled_from(PLACES), st.sampled_from(ODD) | st.sampled_from(TOKENS)), min_size=1, max_size=3))  # fmt: skip
def test_damaged_ptx(edits):
    tokens = dict(enumerate(TOKENS)) | dict(edits)
    with contextlib.suppress(CourseError):
        module = replace(MODULE, ptx=ptx.parse("".join(tokens.values()), ["k"]))
        launch = Launch(module, module.kernels[0], (1, 1, 1), (32, 1, 1))
        report = simulate(launch, [np.ones(129, "f4"), 4], budget=10**5)
        assert all(finding.message.endswith(".") for finding in report.findings)


NOTEBOOK = (material.NOTEBOOKS / "05-tiled-kernels.ipynb").read_bytes()
VALUES = st.recursive(
    st.none() | st.integers(-1, 5) | st.floats() | st.sampled_from(["", "code", "%%exercise x\n", "\ud800"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["cells", "source", "a"]), inner),
    max_leaves=4,
)  # fmt: skip


@settings(max_examples=500)
@given(st.sampled_from([1, 2, 3, 4]), st.data())
def test_a_notebook_with_any_value_in_any_place(version, data):
    cell = {"cell_type": "code", "source": ["%%exercise x\n"], "input": "", "metadata": {}, "outputs": [{"output_type": "stream", "text": ""}]}  # fmt: skip
    notebook = {"nbformat": version, "nbformat_minor": 0, "metadata": {}, "cells": [cell], "worksheets": [{"cells": [cell]}]}  # fmt: skip
    owner = data.draw(
        st.sampled_from([notebook, cell, cell["outputs"][0], notebook["worksheets"][0]])
    )
    key = data.draw(st.sampled_from(sorted(owner)))
    owner.pop(key) if data.draw(st.booleans()) else owner.update({key: data.draw(VALUES)})
    with contextlib.suppress(CourseError):
        answers = parse_notebook(json.dumps(notebook).encode(), "n")
        assert all(isinstance(answer.source.text, str) for answer in answers)


def archive(method):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as file:
        file.writestr(zipfile.ZipInfo("ann/a.ipynb"), NOTEBOOK[:300], method)
        file.writestr(zipfile.ZipInfo("bob/b.ipynb"), NOTEBOOK, method)
    return buffer.getvalue()


@settings(max_examples=600)
@given(
    st.sampled_from(
        [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA]
    ),
    st.lists(st.tuples(st.integers(-200, 400), st.integers(0, 255)), min_size=1, max_size=4),
    st.booleans(),
)
def test_a_damaged_archive_is_refused_or_flagged(tmp_path_factory, method, damage, whole_class):
    data, folder = bytearray(archive(method)), tmp_path_factory.mktemp("class")
    for at, byte in damage:
        data[at] = byte
    (folder / "ann.zip").write_bytes(data)
    submissions = folder / "ann.zip" if whole_class else folder
    with contextlib.suppress(CourseError):
        for student in layout.find_layout(submissions, COURSE).students:
            collect.read_student(submissions, student, COURSE)
            assert student.answers or student.problems
