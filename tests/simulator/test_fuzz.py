"""Damaged PTX, notebooks and archives give a clear error or a result, and never a traceback.

Refusing everything would meet that, so each test counts how its seeded cases ended, and each has a
partner that shows the undamaged input to be read rightly.
"""

import io
import json
import random
import re
import zipfile
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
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


# Each of 32 threads adds three products of 1.875, which is the top half of 1.0f read as a half.
# Each group of four also adds the first 0, 1, ... or 7 entries of the table, taken round and round.
TOTAL = 1 + 32 * 3 * 1.875**2 + 4 * (0 + 1 + 3 + 6 + 10 + 11 + 13 + 16)


def run_ptx(tokens):
    module = replace(MODULE, ptx=ptx.parse("".join(tokens), ["k"]))
    launch, x = Launch(module, module.kernels[0], (1, 1, 1), (32, 1, 1)), np.ones(129, "f4")
    return simulate(launch, [x, 4], budget=10**5), x[128]


def test_undamaged_ptx():
    report, total = run_ptx(TOKENS)
    assert (report.findings, report.stdout, total) == ([], "4", TOTAL)


def test_damaged_ptx():
    rng, endings = random.Random(0), Counter()
    numbers = [index for index in PLACES if re.fullmatch(r"%r\d+|\d+", TOKENS[index])]
    for _ in range(1500):
        tokens = list(TOKENS)
        for _ in range(rng.randint(1, 3)):
            if rng.random() < 0.5:  # the syntax often survives this, so it reaches the engine
                tokens[rng.choice(numbers)] = TOKENS[rng.choice(numbers)]
            else:
                tokens[rng.choice(PLACES)] = rng.choice(rng.choice([ODD, TOKENS]))
        try:
            report, total = run_ptx(tokens)
        except CourseError:
            endings["refused"] += 1
            continue
        assert all(finding.message.endswith(".") for finding in report.findings)
        if report.findings:
            endings["findings"] += 1
        else:
            endings["same total" if total == TOTAL else "another total"] += 1
    assert endings["refused"] >= 600 and endings["same total"] >= 200, endings
    assert endings["findings"] >= 60 and endings["another total"] >= 60, endings


VALUES = st.recursive(
    st.none() | st.integers(-1, 5) | st.floats() | st.sampled_from(["", "code", "%%exercise x\n", "\ud800"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["cells", "source", "a"]), inner),
    max_leaves=4,
)  # fmt: skip
VERSIONS = [1, 2, 3, 4]


def small_notebook(version):
    """With one answer, in every place where some version of the format keeps it."""
    text = "%%exercise x\nint y;"
    cell = {"cell_type": "code", "source": [text], "input": text, "code": text, "metadata": {}, "outputs": [{"output_type": "stream", "text": ""}]}  # fmt: skip
    return {"nbformat": version, "nbformat_minor": 0, "metadata": {}, "cells": [cell], "worksheets": [{"cells": [cell]}]}  # fmt: skip


def answers_in(notebook):
    answers = parse_notebook(json.dumps(notebook).encode(), "n")
    return [(answer.exercise, answer.source.text) for answer in answers]


@pytest.mark.parametrize("version", VERSIONS)
def test_an_undamaged_notebook(version):
    assert answers_in(small_notebook(version)) == [("x", "int y;\n")]


def test_a_notebook_with_any_value_in_any_place():
    endings = Counter()

    @settings(max_examples=500)
    @given(st.sampled_from(VERSIONS), st.data())
    def damage(version, data):
        notebook = small_notebook(version)
        (cell,) = notebook["cells"]
        owners = [notebook, cell, cell["outputs"][0], notebook["worksheets"][0]]
        owner = data.draw(st.sampled_from(owners))
        key = data.draw(st.sampled_from(sorted(owner)))
        if data.draw(st.booleans()):
            del owner[key]
        else:
            owner[key] = data.draw(VALUES)
        try:
            answers = answers_in(notebook)
        except CourseError:
            endings["refused"] += 1
            return
        assert all(isinstance(text, str) for _, text in answers)
        endings["answered" if answers else "empty"] += 1

    damage()
    assert endings["answered"] >= 150 and endings["refused"] >= 75, endings


NOTEBOOK = (material.NOTEBOOKS / "05-tiled-kernels.ipynb").read_bytes()
METHODS = [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA]


def archive(method):
    """Ann's notebook is cut short, and Bob's is whole."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as file:
        file.writestr(zipfile.ZipInfo("ann/a.ipynb"), NOTEBOOK[:300], method)
        file.writestr(zipfile.ZipInfo("bob/b.ipynb"), NOTEBOOK, method)
    return buffer.getvalue()


def read_archive(data, folder, whole_class):
    """As the whole class's submissions, or as one student's."""
    folder.mkdir()
    (folder / "ann.zip").write_bytes(data)
    (folder / "zoe.ipynb").touch()  # or a lone archive in the folder would be taken for the class
    found = layout.find_layout(folder / "ann.zip" if whole_class else folder, COURSE)
    students = [student for student in found.students if student.name != "zoe"]
    return [collect.read_student(found.submissions, student, COURSE) for student in students]


def exercises(answers):
    return {(answer.exercise, answer.source.text) for answer in answers}


@pytest.mark.parametrize("whole_class", [False, True])
@pytest.mark.parametrize("method", METHODS)
def test_an_undamaged_archive(tmp_path, method, whole_class):
    students = read_archive(archive(method), tmp_path / "class", whole_class)
    assert len(students) == (2 if whole_class else 1) and students[0].problems
    assert exercises(students[-1].answers) == exercises(parse_notebook(NOTEBOOK, "n")) != set()


def test_a_damaged_archive_is_refused_or_flagged(tmp_path):
    rng, endings = random.Random(0), Counter()
    archives = [archive(method) for method in METHODS]
    intact = exercises(parse_notebook(NOTEBOOK, "n"))
    for case in range(600):
        data = bytearray(rng.choice(archives))
        for _ in range(rng.randint(1, 4)):  # the headers are near the two ends
            data[rng.randint(-200, 400)] = rng.randrange(256)
        try:
            students = read_archive(data, tmp_path / str(case), whole_class=rng.random() < 0.5)
        except CourseError:
            endings["refused"] += 1
            continue
        for student in students:
            assert student.answers or student.problems
            assert exercises(student.answers) <= intact
        endings["answered" if any(student.answers for student in students) else "flagged"] += 1
    assert endings["answered"] >= 100 and endings["flagged"] >= 100, endings
    assert endings["refused"] >= 10, endings
