"""Work on unordered streams races just where it shares a byte."""

import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from course.cuda.program import build
from course.cuda.source import Source
from course.simulator.host import programs
from course.simulator.host.footprints import touch_of
from course.simulator.host.ordering import Manner, Ordering, Touch
from course.simulator.host.patterns import Rows
from course.simulator.host.run import run_program
from course.simulator.memory import Memory
from course.system.child import Settings

TEXT = (Path(__file__).parent / "runtime" / "races.cu").read_text()
CASES = re.findall(r"    CASE\((\w+)\)", TEXT)
QUICK = settings(derandomize=True, deadline=None, max_examples=150)
ALLOCATION = Memory().allocate(400)


def lines_marked(name):
    return {n for n, line in enumerate(TEXT.splitlines(), 1) if line.endswith(f"  // {name}")}


@pytest.fixture(scope="module")
def findings_of(tmp_path_factory):
    executable = build(Source(TEXT), tmp_path_factory.mktemp("races"))
    return lambda case: run_program(executable, Settings([case])).findings


@pytest.mark.parametrize("case", CASES)
def test_a_race_is_found_at_its_two_lines(case, findings_of):
    lines = lines_marked(case) | (lines_marked("gemm") if case.startswith("cublas") else set())
    found = [(each.kind, {each.line, *each.related_lines[:1]}) for each in findings_of(case)]
    assert found == ([("race", lines)] if lines else [])


@pytest.mark.parametrize(
    ("case", "said", "unsaid"),
    [
        ("two_kernels", "byte 28", "cublasSetStream"),
        ("strides_that_meet", "byte 16", "NonBlocking"),
        ("non_blocking", "cudaStreamNonBlocking", "cublasSetStream"),
        ("cublas_left_behind", "Call cublasSetStream", "graph"),
        ("cublas_in_another_stream", "cublasSetStream last gave", "default"),
        ("two_threads", "own default stream", "NonBlocking"),
        ("branches", "branch of the graph", "another stream"),
        ("graph_and_another_stream", "another stream", "branch"),
        ("freed_too_soon", "frees `a`", "writes"),
    ],
)
def test_the_words_follow_the_evidence(case, said, unsaid, findings_of):
    (finding,) = findings_of(case)
    words = f"{finding.message} {finding.advice}"
    assert said in words and unsaid not in words


@st.composite
def touches(draw):
    """A kernel's or a pitched copy's, with the set of its bytes."""
    first, size = draw(st.integers(0, 20)), draw(st.sampled_from([1, 2, 4, 8]))
    if draw(st.booleans()):
        cells = np.array(draw(st.lists(st.booleans(), min_size=1, max_size=30).filter(any)))
        used = {(first + cell) * size + i for cell in np.flatnonzero(cells) for i in range(size)}
        return touch_of(ALLOCATION, first, cells, size, True, Manner.PLAIN), used
    pitch, height = size + draw(st.integers(0, 9)), draw(st.integers(1, 9))
    used = {first + row * pitch + i for row in range(height) for i in range(size)}
    return Touch(ALLOCATION, first, max(used) + 1, True, Rows(pitch, size)), used


@QUICK
@given(touches(), touches())
def test_the_first_shared_byte(one, other):
    assert one[0].first_shared(other[0]) == min(one[1] & other[1], default=None)


DEFAULT, BLOCKING, NON_BLOCKING = 0, (1, 2), 3
STEP = st.tuples(st.integers(0, 3), st.integers(0, 2), st.booleans())


@QUICK
@given(st.lists(STEP, max_size=12))
def test_clocks_agree_with_following_each_dependency(steps):
    """Each step is a stream, the byte that it uses, and whether it writes."""
    ordering = Ordering(process=None)
    for stream in (*BLOCKING, NON_BLOCKING):
        ordering.add_stream(stream, is_blocking=stream in BLOCKING)
    comes_after = []
    for stream, byte, write in steps:
        done, before = steps[: len(comes_after)], set()
        for index, (other, *_) in enumerate(done):
            if other == stream or (
                DEFAULT in (stream, other) and NON_BLOCKING not in (stream, other)
            ):
                before |= {index, *comes_after[index]}
        comes_after.append(before)
        races = any(
            index not in before and byte == its_byte and (write or it_writes)
            for index, (_, its_byte, it_writes) in enumerate(done)
        )
        assert (
            bool(ordering.submit(stream, [Touch(ALLOCATION, byte, byte + 1, write)], 1, ""))
            == races
        )


def test_host_and_kernel_may_share_system_wide_atomics():
    text = """__global__ void count(int* n) { atomicAdd_system(n, 1); }
    int main() {
        int* n; cudaMallocManaged(&n, 4); *n = 0;
        count<<<1, 4>>>(n);
        __sync_fetch_and_add(n, 1);
    }"""
    assert not programs.run(Source(text), Settings())[0].findings
    (finding,) = programs.run(Source(text.replace("_system", "")), Settings())[0].findings
    assert (finding.kind, finding.line) == ("race", 5)
